//! What the vehicles of one sector send during a step.

use serde::{Deserialize, Serialize};

use crate::{
    events::{TrafficEvent, VehicleEvent},
    junctions::{CrossingCall, PathClaim, PathRelease},
    kinematics::Ego,
    shared::DelayReport,
};

/// The messages and reports of a sector's vehicles.
#[derive(Default, Serialize, Deserialize)]
pub struct Outbox {
    pub events: Vec<VehicleEvent>,
    pub claims: Vec<PathClaim>,
    pub releases: Vec<PathRelease>,
    /// The walkers' calls for the sector's own lights.
    pub calls: Vec<CrossingCall>,
    pub delays: Vec<DelayReport>,
}

impl Outbox {
    pub fn tell(&mut self, ego: &Ego, event: TrafficEvent) {
        self.events.push((ego.id, ego.cause, event));
    }
}
