//! Every vehicle, as tasks, tactics and frames see it.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use rpds::RedBlackTreeSetSync;
use serde::{Deserialize, Serialize};
use townsfolk_content::{
    Side,
    geometry::{self, Bounds},
};
use townsfolk_messages::{AgentId, Tick, driving::StopReason, vehicle::DriveCommand};
use townsfolk_world::{lod::tier::Tier, outline::VehicleOutline};

use crate::{
    control::STEEPEST_SLOPE,
    kinematics::{HARMLESS_SPEED, KinematicState},
    occupancy::Locations,
    status::DriveStatus,
    vehicle::{SeatLayout, VehicleBody, VehicleRecord, VehicleSpec},
};

/// One vehicle, as it was published.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CarView {
    pub id: AgentId,
    pub spec: Arc<VehicleSpec>,
    pub drive_command: Arc<DriveCommand>,
    pub kinematics: KinematicState,
    pub status: DriveStatus,
    pub tier: Tier,
    pub is_hosted: bool,
    /// Whether the vehicle stands, outside any junction.
    pub is_at_rest: bool,
    /// Whether the vehicle follows a lane, or stands in one.
    pub is_on_a_lane: bool,
    pub stop_reason: Option<StopReason>,
    /// The agent that the vehicle was brought for.
    pub owner: Option<AgentId>,
}

/// The vehicles of one sector. A page is shared between ticks for as long as none of them changes.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FleetPage {
    views: Vec<CarView>,
    /// Bounds round the vehicles' positions.
    bounds: Bounds,
}

impl FleetPage {
    pub fn of(bodies: &[VehicleBody]) -> Self {
        let views: Vec<_> = bodies.iter().map(CarView::of).collect();
        Self {
            bounds: geometry::bounds(views.iter().map(|it| it.kinematics.position.truncate()), 0.0),
            views,
        }
    }

    /// Replaces the view with this index, or adds it if it is the next.
    pub fn set(&mut self, index: usize, body: &VehicleBody) {
        let position = body.record.kinematics.position.truncate();
        self.bounds = [self.bounds[0].min(position), self.bounds[1].max(position)];
        match self.views.get_mut(index) {
            Some(view) => *view = CarView::of(body),
            None => self.views.push(CarView::of(body)),
        }
    }

    pub fn swap_remove(&mut self, index: usize) {
        self.views.swap_remove(index);
    }
}

/// All the vehicles at the end of one step.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Fleet {
    pub(crate) pages: Vec<Arc<FleetPage>>,
    pub(crate) locations: Locations,
    pub(crate) ids: RedBlackTreeSetSync<AgentId>,
}

impl Fleet {
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Returns every vehicle, in the order of their ids.
    pub fn all(&self) -> impl ExactSizeIterator<Item = &CarView> {
        self.ids.iter().map(|&id| self.get(id).expect("every id has a location"))
    }

    /// Returns every vehicle, sector by sector. This is much faster than [`all`](Self::all).
    pub fn unordered(&self) -> impl Iterator<Item = &CarView> {
        self.pages.iter().flat_map(|page| &page.views)
    }

    pub fn get(&self, id: AgentId) -> Option<&CarView> {
        let at = self.locations.get(id)?;
        Some(&self.pages[usize::from(at.sector)].views[at.index as usize])
    }

    /// Returns the vehicles within `radius` metres of a position, at any height, in the order of
    /// their ids.
    pub fn around(&self, centre: Vec3, radius: f32) -> impl Iterator<Item = &CarView> + use<'_> {
        let centre = centre.truncate();
        let pages = self
            .pages
            .iter()
            .filter(|page| geometry::overlap(page.bounds, [centre - radius, centre + radius]));
        let views = pages.flat_map(|page| &page.views);
        let mut near: Vec<_> = views
            .filter(|it| {
                it.kinematics.position.truncate().distance_squared(centre) <= radius * radius
            })
            .collect();
        near.sort_unstable_by_key(|it| it.id);
        near.into_iter()
    }
}

impl CarView {
    fn of(body: &VehicleBody) -> Self {
        let record @ &VehicleRecord { id, kinematics, status, tier, is_hosted, .. } = &body.record;
        Self {
            id,
            spec: record.spec.clone(),
            drive_command: record.drive_command.clone(),
            kinematics,
            status,
            tier,
            is_hosted,
            is_at_rest: body.is_at_rest(),
            is_on_a_lane: body.is_on_a_lane(),
            stop_reason: record.stop_reason(body.due()),
            owner: record.owner.borrower(),
        }
    }

    pub fn outline(&self) -> VehicleOutline {
        self.kinematics.outline(&self.spec.handling)
    }

    fn seats(&self, drive_on: Side) -> SeatLayout<'_> {
        SeatLayout { handling: &self.spec.handling, drive_on }
    }

    /// Returns where a person stands to get into a seat.
    pub fn door(&self, seat: u16, drive_on: Side) -> Vec3 {
        self.seats(drive_on).door(self.outline(), seat)
    }

    /// Returns the corners of a walk from a position to a seat's door.
    pub fn way_to_door(&self, from: Vec3, seat: u16, drive_on: Side) -> Vec<Vec3> {
        self.seats(drive_on).way_to_door(self.outline(), from, seat)
    }

    /// Whether the vehicle would come within `berth` metres of a point, on any slope, if it went
    /// straight on from the end of a tick for so many seconds. A vehicle that is only held up is
    /// taken to creep on.
    pub fn would_pass(&self, point: Vec3, berth: f32, tick: Tick, seconds: f32) -> bool {
        let speed = self.kinematics.speed;
        let is_held_up = self.status.blocker.is_some() && speed >= 0.0;
        let metres = seconds * if is_held_up { speed.max(HARMLESS_SPEED) } else { speed };
        let (position, facing) = self.kinematics.at(tick);
        let most = STEEPEST_SLOPE * position.distance(point);
        let climb = (point.z - position.z).max(-most).min(most);
        let swept = VehicleOutline {
            middle: position + (facing * metres / 2.0).extend(climb),
            facing,
            half: self.outline().half + Vec2::X * metres.abs() / 2.0,
        };
        swept.touches(point, berth)
    }
}
