//! The passes that update a region's bodies in each tick. [`Bodies::advance`] runs them in order.
//!
//! The passes keep no state of their own. Each is a function over the arrays of [`Bodies`].

mod crowd_walking;
mod detour;
mod giving_way;
mod kerb_check;
mod nearby_vehicles;
mod passive_motion;
mod route_following;
mod route_planning;
mod stopping_spot;
mod tier_assignment;
mod unloaded_walking;
mod vehicle_avoidance;

use crate::outline::VehicleOutline;
pub use giving_way::Passer;
pub(super) use giving_way::end_giving_way;
use glam::Vec3;
pub use kerb_check::{RoadWatch, Walk};
pub(super) use nearby_vehicles::NearbyVehicles;
use townsfolk_messages::{AgentId, Tick, intent::Passage};

use super::{
    area_set::AreaSet,
    context::{MoveContext, MoveResults},
    store::Bodies,
    tier_sweep::TierReview,
};
use crate::{ground::Terrain, lod::tier::Tier, nav::Pathfinder};

impl Bodies {
    /// Moves every body that is due in this tick, and returns the next tick at which one will be.
    ///
    /// `may_pass` says whether an agent may go through a link. `traffic` is `None` in a town
    /// without vehicles.
    pub fn advance(
        &mut self,
        context: &MoveContext,
        pathfinder: &mut Pathfinder,
        may_pass: &dyn Fn(AgentId, Passage) -> bool,
        traffic: Option<&impl RoadWatch>,
        results: &mut MoveResults,
    ) -> Tick {
        let terrain = &mut context.closures.terrain(context.world);
        route_planning::plan_routes(self, context, pathfinder, may_pass, terrain, results);
        giving_way::clear_doorways(self, context, &mut results.in_the_way);
        crowd_walking::step_crowd(self, context, &mut results.crowd, terrain);
        results.vehicles.refill(self, vehicle_avoidance::WALKING_MARGIN, context);
        self.step_trips(context, terrain, traffic, results);
        for (walker, blocker) in results.blocked.drain(..) {
            giving_way::clear_the_way(self, walker, blocker, context, &mut results.in_the_way);
        }
        giving_way::make_way_for_hosted(self, context, &mut results.in_the_way);
        passive_motion::step_passive(self, context, terrain, results);
        let next_planning = route_planning::next_planning_tick(self, context);
        let moving = &self.poses[..self.moving_count()];
        let next_due = moving.iter().map(|pose| pose.due).fold(next_planning, Tick::min);
        self.recheck_placed_bodies(context, results);
        next_due
    }

    /// Updates the trip of every body that is due, or that the crowd has moved in this tick.
    fn step_trips(
        &mut self,
        context: &MoveContext,
        terrain: &mut Terrain,
        traffic: Option<&impl RoadWatch>,
        results: &mut MoveResults,
    ) {
        let now = context.now;
        // The loop runs backwards, because a body that arrives is swapped with the last moving one.
        for index in (0..self.moving_count()).rev() {
            self.prefetch_trips(|ahead| {
                index.checked_sub(ahead).filter(|&other| self.poses[other].due <= now + 1)
            });
            let pose = &self.poses[index];
            if pose.tier == Tier::Unloaded {
                unloaded_walking::step_unloaded(self, index, context, results);
            } else if pose.due <= now || pose.as_of == now {
                route_following::step_trip(self, index, context, terrain, traffic, results);
            }
        }
    }

    /// Checks the tier and the region of each body that was placed directly, as by a teleport.
    pub fn recheck_placed_bodies(&mut self, context: &MoveContext, results: &mut MoveResults) {
        if self.placed.is_empty() {
            return;
        }
        while let Some(id) = self.placed.pop() {
            let Some(index) = self.find(id) else { continue };
            if self.poses[index].tier != Tier::Unloaded {
                tier_assignment::reassign_one(self, index, context);
            }
            results.check_migration(id, self.poses[index].position, context);
        }
        results.migrations.sort_unstable();
        results.migrations.dedup_by_key(|&mut (id, _)| id);
    }

    /// Assigns one body's tier, for example when it has just been loaded.
    pub fn reassign_tier_of(&mut self, id: AgentId, context: &MoveContext) {
        if let Some(index) = self.find(id) {
            tier_assignment::reassign_one(self, index, context);
        }
    }

    /// Assigns the bodies' tiers again. If very many bodies stand still, only a slice of those is
    /// reviewed, so that the work depends on the number of moving bodies.
    pub fn reassign_tiers(&mut self, reason: TierReview, context: &MoveContext) {
        tier_assignment::reassign_many(self, reason, context);
    }

    /// Has every body check its region, and has every loaded walker plan a new route. The walkers
    /// follow their old routes until the new ones are ready.
    pub fn replan_all(&mut self) {
        self.placed.extend(&self.ids);
        route_planning::requeue(self, |_, _| true);
    }

    /// Has each body that is in one of the `areas` check its tier and its region.
    pub fn recheck_placement_within(&mut self, areas: &AreaSet) {
        let bodies = self.ids.iter().zip(&self.poses);
        let inside = bodies.filter(|(_, pose)| areas.contains(pose.position.truncate()));
        self.placed.extend(inside.map(|it| it.0));
    }

    /// Has each loaded walker plan a new route if it is in one of the `areas`, or if its route leads
    /// into one. The walkers follow their old routes until the new ones are ready.
    pub fn replan_within(&mut self, areas: &AreaSet) {
        route_planning::requeue(self, |trip, here| {
            areas.contains(here.truncate())
                || areas.contains(trip.target.truncate())
                || trip.leads_through(here, areas)
        });
    }

    /// Stops each loaded walker whose route leads through one of the `blocked` areas, and has it
    /// plan a new route.
    pub fn replan_blocked(&mut self, blocked: &AreaSet, context: &MoveContext) {
        route_planning::requeue_blocked(self, context, |_, trip, here| {
            trip.leads_through(here, blocked)
        });
    }

    /// Stops each loaded walker whose route leads to a link that it may no longer pass, and has it
    /// plan a new route.
    pub fn replan_barred(
        &mut self,
        context: &MoveContext,
        may_pass: &dyn Fn(AgentId, Passage) -> bool,
    ) {
        route_planning::requeue_blocked(self, context, |id, trip, _| {
            trip.link.is_some_and(|(passage, is_reported)| !is_reported && !may_pass(id, passage))
        });
    }

    /// Has a person step aside for someone in another region, if it can.
    pub fn make_way(&mut self, id: AgentId, passer: &Passer, context: &MoveContext) {
        if let Some(index) = self.find(id) {
            giving_way::step_aside(self, index, passer, context);
        }
    }

    /// Pushes everyone whom a slow or standing vehicle overlaps up to `metres` out of it.
    pub fn push_out_of(&mut self, outline: &VehicleOutline, metres: f32, context: &MoveContext) {
        for id in self.touched_by_vehicle(outline, context) {
            vehicle_avoidance::push_out(self, id, outline, metres, context);
        }
    }

    /// Pushes people out of the standing vehicles that they are in. Returns those who must dive from a
    /// vehicle that comes at them, each with the position of that vehicle.
    pub fn mind_vehicles(
        &mut self,
        context: &MoveContext,
        results: &mut MoveResults,
    ) -> Vec<(AgentId, Vec3)> {
        results.vehicles.refill(self, vehicle_avoidance::DIVING_MARGIN, context);
        vehicle_avoidance::mind_vehicles(self, context, &results.vehicles)
    }

    /// Makes walkers wait at the kerb if it is not safe to cross, and tells the traffic where
    /// people are.
    pub fn check_traffic(&mut self, watch: &mut impl RoadWatch, context: &MoveContext) {
        kerb_check::check_traffic(self, watch, context);
    }

    /// Has a walker stand for so many seconds, unless it is in a lane.
    pub fn hold(&mut self, id: AgentId, seconds: f32, context: &MoveContext) {
        kerb_check::hold(self, id, seconds, context);
    }
}
