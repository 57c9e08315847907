//! What a region tells the city at the end of its tick.

use std::sync::Arc;
use townsfolk_messages::routine::TravelMode;

use serde::{Deserialize, Serialize};
use townsfolk_actors::perception::PerceptionTargets;
use townsfolk_content::geometry::Bounds;
use townsfolk_messages::{
    AgentId, Cause, RegionId, Tick,
    city_request::CityRequest,
    ecology::SpawnRequest,
    event::{EventData, RawEvent},
    perception::SightQuery,
    reason::DespawnReason,
};
use townsfolk_traffic::RoadUsers;
use townsfolk_world::bodies::GhostBodies;

use crate::{
    Totals,
    history::TickHistory,
    publication::RegionView,
    region::{AuditSnapshot, MigratingAgent},
};

/// Everything that one region's tick has produced, apart from its mail.
#[derive(Default, Serialize, Deserialize)]
pub struct RegionReport {
    /// The events for the host, in order.
    pub events: Vec<RawEvent>,
    /// What this tick adds to the town's running counts.
    pub totals: Totals,
    /// The agents that will move to another region at the end of the next tick. Mail that is sent
    /// in that tick is routed to the new region already.
    pub leaving: Vec<(AgentId, RegionId)>,
    /// The agents that move to another region now, each with its destination.
    pub departures: Vec<(RegionId, Box<MigratingAgent>)>,
    /// The agents that were despawned.
    pub removed: Vec<(AgentId, DespawnReason)>,
    /// The dead who have lain long enough to be removed.
    pub expired_corpses: Vec<AgentId>,
    /// The people whose walks have failed, each with the reason.
    pub failed_walks: Vec<(AgentId, std::borrow::Cow<'static, str>)>,
    /// The people of other regions who are in the way of someone in this one.
    pub in_the_way: Vec<(AgentId, townsfolk_world::bodies::Passer)>,
    /// What may count as troubles.
    pub incidents: Vec<crate::troubles::Incident>,
    /// The people who have got out of a vehicle.
    pub alighted: Vec<AgentId>,
    /// The people who are on or next to a road, whom the traffic must avoid.
    pub road_users: RoadUsers,
    /// The clusters' requests for people to be spawned.
    pub requisitions: Vec<SpawnRequest>,
    /// What agents have asked the city to do, each with the agent and the cause.
    pub city_requests: Vec<(AgentId, CityRequest, Cause)>,
    /// The sight lines that the host is to test.
    pub sight_queries: Vec<SightQuery>,
    /// The alert proxies whose targets have left the region, each with the region that it should
    /// move to.
    pub relocations: Vec<(AgentId, RegionId)>,
    /// The passers-by whose bindings to the host may have changed, and whether each is now exempt
    /// from removal.
    pub retention_changes: Vec<(AgentId, bool)>,
    /// The next tick in which the region has work, unless a command or mail comes sooner.
    pub next_work: Tick,
    /// The number of people in each tier, from near to unloaded.
    pub tier_counts: [u32; 4],
    /// How many people the region would put in the near and the mid tier if it had no limit.
    pub desired_tier_counts: [u32; 2],
    /// A box round the loaded walkers and their routes, if there are any.
    pub route_bounds: Option<Bounds>,
    /// The near bodies along the region's border, which people in neighbouring regions avoid.
    pub ghost_bodies: Option<GhostBodies>,
    pub perception: PerceptionSummary,
    /// The region's people for the frame. This is `None` if the tick is not published.
    pub view: Option<RegionView>,
    /// The agents that have changed, if the audit is on. The publish phase turns this into
    /// `audit_snapshots`.
    pub changed: Vec<AgentId>,
    /// A snapshot of each agent that has changed, if the audit is on.
    pub audit_snapshots: Vec<AuditSnapshot>,
    pub failure: Option<RegionFailure>,
    /// The tick's turns and events, if a history is kept.
    pub history: Option<Box<TickHistory>>,
}

/// A panic in the region's own code, outside any agent's turn.
#[derive(Serialize, Deserialize)]
pub struct RegionFailure {
    /// The panic's message.
    pub reason: String,
    /// Whether the region finished its tick all the same. If not, the service must stop.
    pub is_recovered: bool,
}

impl RegionReport {
    /// Adds an event for the host, counts it in the totals, and records it in the history.
    pub fn push_event(&mut self, event: RawEvent) {
        match event.data {
            EventData::TaskStarted { .. } => self.totals.tasks_started += 1,
            EventData::TaskEnded { .. } => self.totals.tasks_ended += 1,
            EventData::ClaimGranted { .. } => self.totals.claims_granted += 1,
            EventData::ClaimEnded { .. } => self.totals.claims_ended += 1,
            EventData::Restarted { .. } => self.totals.restarts += 1,
            EventData::Travelled(TravelMode::Bus) => self.totals.arrivals_by_bus += 1,
            EventData::Travelled(TravelMode::Car) => self.totals.arrivals_by_car += 1,
            EventData::Travelled(_) => self.totals.arrivals_on_foot += 1,
            EventData::Quarantined { .. } => self.totals.quarantines += 1,
            _ => {}
        }
        self.history.iter_mut().for_each(|history| history.push((&event).into()));
        self.events.push(event);
    }
}

/// What the city and the other regions need to know of one region for the sense phase.
#[derive(Default, Serialize, Deserialize)]
pub struct PerceptionSummary {
    /// The people in the region who can be seen, or `None` if there are none.
    pub targets: Option<Arc<PerceptionTargets>>,
    /// Whether anyone in the region looks around. If so, it is stepped whenever the town has
    /// targets.
    pub has_perceivers: bool,
}
