//! What the vehicles of one sector send during a step.

use serde::{Deserialize, Serialize};
use townsfolk_messages::AgentId;

use crate::{
    events::{TrafficEvent, VehicleEvent},
    junctions::{CrossingCall, PathClaim, PathRelease},
    kinematics::Ego,
    network::{EdgeId, Edges, Renumbering},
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
    /// Readdresses a sector's mail for a new network. Mail is dropped if its junction has changed, or
    /// if its sender `is_reclaiming` its ways.
    pub fn renumber(
        &mut self,
        ids: &Renumbering,
        edges: &Edges,
        is_reclaiming: impl Fn(AgentId) -> bool,
    ) {
        let is_kept =
            |sender, edge: EdgeId| !is_reclaiming(sender) && ids.is_unchanged(edges[edge].group);
        self.claims.retain_mut(|it| it.renumber(ids).is_some() && is_kept(it.vehicle, it.via[0].0));
        self.releases
            .retain_mut(|it| ids.apply([&mut it.edge]).is_some() && is_kept(it.vehicle, it.edge));
        self.calls = self.calls.iter().filter_map(|it| it.renumbered(ids)).collect();
    }

    pub fn tell(&mut self, ego: &Ego, event: TrafficEvent) {
        self.events.push((ego.id, ego.cause, event));
    }
}
