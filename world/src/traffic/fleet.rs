//! Every vehicle as others may see it: tasks, tactics and frames.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use townsfolk_content::Side;
use townsfolk_messages::{
    AgentId, Tick,
    driving::{Manoeuvre, StopReason},
    vehicle::{Goal, Helm},
};

use super::{
    car::{Car, Keeper, Kit, Stance, Status},
    outline::Outline,
};
use crate::tier::Tier;

/// Metres from a vehicle's side at which someone stands to use a door.
const DOOR: f32 = 0.55;

#[derive(Clone, Debug)]
pub struct CarView {
    pub id: AgentId,
    pub kit: Arc<Kit>,
    pub helm: Arc<Helm>,
    pub stance: Stance,
    pub status: Status,
    pub tier: Tier,
    pub is_hosted: bool,
    /// Whether it stands, and outside any junction.
    pub is_at_rest: bool,

    pub is_on_a_lane: bool,
    pub stop_reason: Option<StopReason>,
    /// Whom it was brought for.
    pub owner: Option<AgentId>,
}

/// In the order of their ids.
#[derive(Debug, Default)]
pub struct Fleet(Vec<CarView>);

impl Fleet {
    pub(super) fn of(cars: &[Car]) -> Self {
        let view = |car: &Car| CarView {
            id: car.id,
            kit: car.kit.clone(),
            helm: car.helm.clone(),
            stance: car.stance,
            status: car.status,
            tier: car.tier,
            is_hosted: car.is_hosted,
            is_at_rest: car.is_standing()
                && car.track.as_ref().is_none_or(|track| track.passes.is_empty()),

            is_on_a_lane: car.track.is_some(),
            stop_reason: match car.goal() {
                Goal::Halt(reason) => Some(reason),
                Goal::Manoeuvre(Manoeuvre::Stop, _) => Some(StopReason::Ordered),
                _ => None,
            },
            owner: if let Keeper::Lent(owner) = car.keeper { owner } else { None },
        };
        Self(cars.iter().map(view).collect())
    }

    pub fn all(&self) -> &[CarView] {
        &self.0
    }

    pub fn get(&self, id: AgentId) -> Option<&CarView> {
        self.0.binary_search_by_key(&id, |car| car.id).ok().map(|at| &self.0[at])
    }
}

impl CarView {
    pub fn outline(&self) -> Outline {
        Outline {
            middle: self.stance.position,
            facing: self.stance.facing,
            half: Vec2::new(self.kit.handling.length, self.kit.handling.width) / 2.0,
        }
    }

    /// Metres ahead of its middle, and 1 on the left or -1 on the right. Seats are in pairs from the front, and the wheel is away from the kerb.
    fn layout(&self, seat: u16, side: Side) -> (f32, f32) {
        let (length, rows) =
            (self.kit.handling.length, f32::from(self.kit.handling.seats.div_ceil(2)));
        let ahead = (length - 3.0).max(0.0) * (0.5 - (f32::from(seat / 2) + 0.5) / rows);
        (ahead, if seat.is_multiple_of(2) == (side == Side::Left) { -1.0 } else { 1.0 })
    }

    /// Where a seat is at the end of a tick.
    pub fn seat(&self, seat: u16, tick: Tick, side: Side) -> Vec3 {
        let ((position, facing), (ahead, left)) = (self.stance.at(tick), self.layout(seat, side));
        position
            + (facing * ahead + facing.perp() * left * self.kit.handling.width / 4.0).extend(0.0)
    }

    /// The corners of a walk from `from` to a door, round the vehicle's nearer end if that is on its far side.
    pub fn way_to_door(&self, from: Vec3, seat: u16, side: Side) -> Vec<Vec3> {
        let (Outline { middle, facing, half }, (_, left)) =
            (self.outline(), self.layout(seat, side));
        let (apart, berth) = ((from - middle).truncate(), half + DOOR);
        let corner = |left: f32| {
            middle
                + (facing * berth.x.copysign(apart.dot(facing)) + facing.perp() * left * berth.y)
                    .extend(0.0)
        };
        let corners = [-left, left]
            .map(corner)
            .into_iter()
            .filter(|_| facing.perp_dot(apart) * left < half.y);
        corners.chain([self.door(seat, side)]).collect()
    }

    /// Where someone stands to get into a seat.
    pub fn door(&self, seat: u16, side: Side) -> Vec3 {
        let (facing, (ahead, left)) = (self.stance.facing, self.layout(seat, side));
        self.stance.position
            + (facing * ahead + facing.perp() * left * (self.kit.handling.width / 2.0 + DOOR))
                .extend(0.0)
    }
}
