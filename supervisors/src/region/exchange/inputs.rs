//! The state of the town that every region reads during a tick.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use townsfolk_actors::{
    blackboard::Blackboard, directory::Directory, perception::PerceptionTargets,
};
use townsfolk_messages::{RegionId, Tick};
use townsfolk_traffic::{Fleet, TrafficHazards};
use townsfolk_world::{
    World,
    bodies::{GhostBodies, MoveContext},
    lod::observer::Observer,
};

use crate::{DebugSettings, city::TierAllowances};

/// The read-only data that is the same for every region in one tick. Its large parts are shared
/// with the city, not copied.
#[derive(Serialize, Deserialize)]
pub struct TickInputs {
    pub now: Tick,
    /// Which region each agent is in.
    pub directory: Arc<Directory>,
    /// The facts, the game clock and the other town-wide state.
    pub blackboard: Arc<Blackboard>,
    pub observers: Arc<[Observer]>,
    /// Each region's share of the near and the mid tier's budget.
    pub allowances: Arc<TierAllowances>,
    /// The bodies along each region's border as it last reported them, by region id.
    pub ghost_bodies: Arc<Vec<Option<GhostBodies>>>,
    /// The people who can be seen in each region as it last reported them, by region id.
    pub perception_targets: Arc<Vec<Option<Arc<PerceptionTargets>>>>,
    /// Whether any region has a target. If none has, nobody needs to look around.
    pub has_perception_targets: bool,
    /// Every vehicle, after this tick's traffic step.
    pub fleet: Arc<Fleet>,
    /// What pedestrians need to know of the traffic. This is `None` if there are no vehicles.
    pub traffic_hazards: Option<TrafficHazards>,
    pub debug_settings: Arc<DebugSettings>,
    /// Whether the host will get a frame of this tick, so that reports must have a view.
    pub is_published: bool,
    /// Whether reports must have audit snapshots.
    pub is_audited: bool,
}

impl TickInputs {
    /// Returns what the bodies of `region` need to know in order to move in this tick.
    pub fn move_context<'a>(&'a self, world: &'a World, region: RegionId) -> MoveContext<'a> {
        MoveContext {
            world,
            now: self.now,
            region,
            slow_tick: world.slow_tick(region),
            time_scale: self.blackboard.clock.to_simulated_seconds(1).recip(),
            observers: &self.observers,
            tier_budget: self.allowances.for_region(region),
            unconfirmed_areas: &self.blackboard.awaiting_collision,
            closures: &self.blackboard.closures,
            ghosts: &self.ghost_bodies,
            locator: &*self.directory,
            vehicles: &*self.fleet,
        }
    }
}
