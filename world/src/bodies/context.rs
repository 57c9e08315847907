//! The inputs and the outputs of the passes that move a region's bodies.

use crate::outline::VehicleOutline;
use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use townsfolk_content::{BodySize, geometry::Bounds};
use townsfolk_messages::{
    AgentId, Cause, RegionId, Tick, impact::FlightReport, intent::MoveReport,
};

use super::{crowd::Crowd, pose::Pose};
use crate::{
    World, ground::Terrain, lod::observer::Observer, nav::Closures, time::slow_tick::SlowTick,
};

/// Read-only copies of the near bodies along one region's border, as that region last published
/// them. Walkers in the neighbouring regions avoid these copies.
pub type GhostBodies = Arc<[(AgentId, Pose, Option<BodySize>)]>;

/// Everything outside a region's bodies that the movement passes read during one tick.
#[derive(Clone, Copy)]
pub struct MoveContext<'a> {
    /// The static world.
    pub world: &'a World,
    /// The tick that is being simulated.
    pub now: Tick,
    /// The region that owns the bodies.
    pub region: RegionId,
    /// The ticks at which the region does its infrequent work.
    pub slow_tick: SlowTick,
    /// How many times faster the game clock runs than simulated time. It is at least 1.
    pub time_scale: f32,
    /// The observers, whose distance decides each body's tier.
    pub observers: &'a [Observer],
    /// How many bodies the region may have in the near tier, and how many in the mid tier.
    pub tier_budget: [u32; 2],
    /// The areas in which the host has not yet confirmed that collision is loaded, by name.
    pub unconfirmed_areas: &'a BTreeMap<String, Bounds>,
    /// The locked links and the blocked areas.
    pub closures: &'a Closures,
    /// The ghost bodies of every region, indexed by region id.
    pub ghosts: &'a [Option<GhostBodies>],
    /// Finds the region of an agent that carries a body.
    pub locator: &'a dyn AgentLocator,
    /// Finds the vehicles that people must go round.
    pub vehicles: &'a dyn VehicleLocator,
}

impl MoveContext<'_> {
    /// Runs `work` on the ground as it is for a body of this size. `usual` is the ground for an
    /// ordinary person, which the passes keep at hand.
    #[inline]
    pub(super) fn on_terrain<T>(
        &self,
        size: Option<BodySize>,
        usual: &mut Terrain,
        work: impl FnOnce(&mut Terrain) -> T,
    ) -> T {
        match size {
            None => work(usual),
            _ => work(&mut self.closures.terrain_for(size, self.world)),
        }
    }
}

/// Looks up which region an agent is in.
pub trait AgentLocator {
    /// Returns the region that an agent is in or is migrating to, or `None` if it has despawned.
    fn region_of(&self, agent: AgentId) -> Option<RegionId>;
}

/// A vehicle, as an obstacle to people on foot.
#[derive(Clone, Copy)]
pub struct SolidVehicle {
    pub outline: VehicleOutline,
    /// The speed in metres a second, which is negative in reverse.
    pub speed: f32,
    /// Whether it is fast enough to hurt, and is not driven by the town's rules of the road.
    pub is_reckless: bool,
}

/// Looks up the vehicles in an area.
pub trait VehicleLocator {
    /// Lists the vehicles whose centres are within `bounds` at the end of a tick, in no particular order.
    fn list_within(&self, bounds: Bounds, now: Tick, found: &mut Vec<SolidVehicle>);
}

/// What the movement passes produce in one tick, and the scratch memory that they reuse.
#[derive(Default)]
pub struct MoveResults {
    /// Reports for actors whose trips have ended or have come near a link.
    pub reports: Vec<(AgentId, MoveReport, Cause)>,
    /// The bodies that have crossed a border, each with the region that it should be handed to.
    pub migrations: Vec<(AgentId, RegionId)>,
    /// Reports for actors whose thrown bodies are falling or have come to rest.
    pub flights: Vec<(AgentId, FlightReport, Cause)>,
    /// The people of other regions who are in the way of someone in this one.
    pub in_the_way: Vec<(AgentId, super::Passer)>,
    /// Scratch: the thrown and carried bodies that are still to be moved in this tick.
    pub(super) passive_bodies: Vec<AgentId>,
    /// Scratch: the vehicles in and round the region.
    pub(super) vehicles: super::passes::NearbyVehicles,
    /// Scratch: the walkers that are held up by somebody who stands, each with that person.
    pub(super) blocked: Vec<(AgentId, super::queries::Stander)>,
    /// Scratch: the working memory of local avoidance.
    pub(super) crowd: Crowd,
}

impl MoveResults {
    /// Records a migration if a body at `position` has left the context's region.
    #[inline]
    pub(super) fn check_migration(&mut self, id: AgentId, position: Vec3, context: &MoveContext) {
        let target = context.world.regions.handover_target(context.region, position);
        self.migrations.extend(target.map(|region| (id, region)));
    }
}
