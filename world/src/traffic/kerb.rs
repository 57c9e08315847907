//! What people and the traffic know of each other. They look a few times a second.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, Tick};

use super::{
    Traffic,
    car::{Car, STANDING},
    chart::{NO_LANE, REACH, Spot},
};
use crate::World;

/// Seconds between looks.
pub const LOOK_EVERY: f32 = 0.3;
/// Seconds ahead at which drivers see that someone is about to step out.
const FORESIGHT: [f32; 2] = [1.0, 2.0];
/// Metres beyond a crossing's edge that still count as on it.
const VERGE: f32 = 1.0;
/// Metres from the middle of a lane at which a car passes someone.
const CLEAR_OF_IT: f32 = 1.4;
/// Metres round a vehicle that keeps to no lane within which it is told of everyone.
const ROAMING: f32 = 25.0;
/// Further seconds for which the road must be clear, for someone to cross against the light.
const AGAINST_THE_LIGHT: f32 = 5.0;
/// Seconds for which someone waits: for a light or for moving traffic, and for a vehicle that stands in the way.
const PATIENCE: [f32; 2] = [120.0, 6.0];

/// Someone on a lane, about to be, or near a vehicle that is off the road.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub(super) who: AgentId,
    pub(super) position: Vec3,
    pub(super) lane: u32,
    pub(super) along: f32,
    /// Absent while it has yet to get there.
    pub(super) offset: Option<f32>,
    /// Along the lane.
    pub(super) speed: f32,
    pub(super) is_crossing: bool,
}

/// The stretches of lane that vehicles are on, or could not stop short of.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Danger {
    /// By lane, each with the speed of its vehicle.
    stretches: Vec<(u32, [f32; 2], f32)>,
    roamers: Vec<Vec3>,
}

impl Traffic {
    pub fn danger(&self, world: &World) -> Danger {
        let (chart, mut danger) = (world.roads.chart(), Danger::default());
        for car @ Car { stance, .. } in &self.cars {
            let Some(track) = &car.track else {
                danger
                    .roamers
                    .extend((!car.is_halted() && !car.is_hosted).then_some(stance.position));
                continue;
            };
            let reach = car.half()
                + stance.speed
                    * (stance.speed / (2.0 * world.settings.traffic.braking) + 2.0 * LOOK_EVERY);
            let lanes = track.onward(chart).take_while(|it| {
                it.1 < (reach + AGAINST_THE_LIGHT * stance.speed).min(track.resting(chart).1)
            });
            danger.stretches.extend(lanes.map(|(lane, start)| {
                (lane, [-start - car.half() - 0.5, reach - start + 0.5], stance.speed)
            }));
        }
        danger.stretches.sort_by_key(|it| it.0);
        danger
    }
}

impl World {
    fn lanes_under(&self, position: Vec3) -> impl Iterator<Item = Spot> {
        self.roads.spots(position, REACH).filter(move |spot| {
            spot.foot.truncate().distance(position.truncate())
                < self.roads.lanes[spot.lane as usize].width / 2.0
        })
    }

    fn crossing_at(&self, spot: &Spot) -> Option<usize> {
        let crossings = self.roads.lanes[spot.lane as usize].crossings.iter();
        { crossings }
            .find(|&&(crossing, along)| {
                (along - spot.along).abs() < self.roads.crossings[crossing].width / 2.0 + VERGE
            })
            .map(|it| it.0)
    }
}

impl Danger {
    /// Whether someone who has waited so many seconds should not step on to another lane at `ahead`. One
    /// who is in the road already stops only for what could not stop.
    pub(crate) fn holds(
        &self,
        [here, ahead]: [Vec3; 2],
        waited: f32,
        now: Tick,
        world: &World,
    ) -> bool {
        let is_unsafe = |spot: Spot| {
            let on_it = self.stretches[self.stretches.partition_point(|it| it.0 < spot.lane)..]
                .iter()
                .take_while(|it| it.0 == spot.lane);
            { on_it }.any(|&(_, [from, to], speed)| {
                let is_at_the_kerb = || world.lanes_under(here).next().is_none();
                match (from..to + AGAINST_THE_LIGHT * speed).contains(&spot.along) {
                    true if spot.along > to => {
                        world
                            .crossing_at(&spot)
                            .is_some_and(|crossing| !world.may_cross(crossing, now))
                            && is_at_the_kerb()
                    }
                    true if speed < STANDING => waited < PATIENCE[1] && is_at_the_kerb(),
                    true => world
                        .lanes_under(here)
                        .all(|own| own.lane != spot.lane || own.offset.abs() > CLEAR_OF_IT),
                    false => false,
                }
            })
        };
        waited < PATIENCE[0] && world.lanes_under(ahead).any(is_unsafe)
    }

    pub(crate) fn mark(
        &self,
        who: AgentId,
        position: Vec3,
        velocity: Vec3,
        world: &World,
        marks: &mut Vec<Mark>,
    ) {
        let first = marks.len();
        let later = FORESIGHT
            .into_iter()
            .filter(|_| velocity != Vec3::ZERO)
            .map(|seconds| (position + velocity * seconds, false));
        for (point, is_now) in [(position, true)].into_iter().chain(later) {
            for spot in world.lanes_under(point) {
                let (speed, is_crossing) =
                    (velocity.truncate().dot(spot.direction), world.crossing_at(&spot).is_some());
                let offset =
                    spot.offset + velocity.truncate().perp_dot(spot.direction) * LOOK_EVERY;
                let is_inbound = offset.abs() < spot.offset.abs() - 0.1;
                if marks[first..].iter().all(|it| it.lane != spot.lane)
                    && (is_now || is_crossing || is_inbound)
                {
                    // One who is on the way across is taken to be in the middle of it.
                    let offset = is_now.then_some(if is_inbound { 0.0 } else { spot.offset });
                    marks.push(Mark {
                        who,
                        position,
                        lane: spot.lane,
                        along: spot.along,
                        offset,
                        speed: if is_crossing { 0.0 } else { speed },
                        is_crossing,
                    });
                }
            }
        }
        if marks.len() == first
            && self.roamers.iter().any(|roamer| roamer.distance(position) < ROAMING)
        {
            marks.push(Mark {
                who,
                position,
                lane: NO_LANE,
                along: 0.0,
                offset: None,
                speed: 0.0,
                is_crossing: false,
            });
        }
    }
}
