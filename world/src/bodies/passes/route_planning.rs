//! Plans routes for the bodies in the route queue, within a budget of work for each tick.

use crate::nav::{Corner, Hazard, SegmentKind};
use glam::Vec3;
use townsfolk_content::geometry;
use townsfolk_messages::{
    AgentId, Tick,
    intent::{MoveEnd, Passage},
};

use super::unloaded_walking::region_entry_corners;
use crate::{
    bodies::{Bodies, MoveContext, MoveResults, trip::Trip},
    ground::Terrain,
    lod::tier::Tier,
    nav::{NoRoute, PathQuery, Pathfinder},
};

/// The most metres that a body walks when it is given a direction and no target.
const MAX_HEADING_DISTANCE: f32 = 50.0;

/// The planning budget for one tick, in routes, that all the remote regions of a large world share.
const REMOTE_ROUTES_PER_TICK: f32 = 256.0;

/// The metres round a person who will not make way that a walker's next route avoids.
const BLOCKER_BERTH: f32 = 2.0;

/// The metres from which a walker sees that a player stands in a doorway.
const DOORWAY_LOOKOUT: f32 = 6.0;

/// The seconds for which it then avoids that doorway.
const DOORWAY_MEMORY: f32 = 60.0;

/// The number of corners on such a route that the walker does not cut.
const FIXED_CORNERS: usize = 6;

/// Keeps a walker from cutting the first corners of a route, which would lead back to its blocker.
fn without_early_shortcuts(mut corners: Vec<Corner>) -> Vec<Corner> {
    for corner in corners.iter_mut().rev().take(FIXED_CORNERS) {
        if matches!(corner.kind, SegmentKind::Open | SegmentKind::Way) {
            corner.kind = SegmentKind::Detour;
        }
    }
    corners
}

/// Whether a region is remote, which means that it has no body in the near or the mid tier.
fn is_remote(bodies: &Bodies) -> bool {
    bodies.tier_counts()[..=Tier::Mid as usize] == [0; 2]
}

/// Returns how much planning the region may do in this tick, in routes of average length.
fn planning_budget(bodies: &Bodies, context: &MoveContext) -> usize {
    let budget = context.world.settings.walking.routes_per_tick as usize;
    if !is_remote(bodies) {
        return budget;
    }
    let shared = (REMOTE_ROUTES_PER_TICK * context.time_scale) as usize;
    budget.min(context.slow_tick.budget_share(context.now, shared))
}

/// Returns the next tick at which the region can plan a queued route.
pub(super) fn next_planning_tick(bodies: &Bodies, context: &MoveContext) -> Tick {
    match bodies.route_queue.is_empty() {
        true => Tick::NEVER,
        false if is_remote(bodies) => context.slow_tick.next_tick_with_budget(context.now + 1),
        false => context.now + 1,
    }
}

/// Plans the queued routes, the oldest first, until this tick's budget is spent. A trip for which
/// there is no route ends with a report.
pub(super) fn plan_routes(
    bodies: &mut Bodies,
    context: &MoveContext,
    pathfinder: &mut Pathfinder,
    may_pass: &dyn Fn(AgentId, Passage) -> bool,
    terrain: &mut Terrain,
    results: &mut MoveResults,
) {
    let MoveContext { world, now, closures, .. } = *context;
    let budget = planning_budget(bodies, context);
    let mut work = 0;
    while work < budget {
        let Some(index) = bodies.route_queue.pop().and_then(|id| bodies.find(id)) else { return };
        let id = bodies.ids[index];
        let in_a_doorway = player_in_a_doorway(bodies, index, context);
        let pose = &mut bodies.poses[index];
        let state = &mut bodies.move_states[index];
        let Some(trip) = &mut state.trip else { continue };
        // The way round may have other doors, and the walker plans again after each.
        state.blocked_doorway.take_if(|it| it.1 <= now);
        if let Some(spot) = in_a_doorway {
            state.blocked_doorway = Some(Box::new((spot, now + world.clock.ticks(DOORWAY_MEMORY))));
        }
        let in_a_doorway = state.blocked_doorway.as_ref().map(|it| it.0);
        pose.begin_tick(now, world.clock.step());
        if let Some(direction) = trip.direction.take() {
            let radius = world.settings.body_radius(state.size) * 0.8;
            trip.target = context.on_terrain(state.size, terrain, |terrain| {
                terrain.farthest_walkable(pose.position, direction, MAX_HEADING_DISTANCE, radius)
            });
        }
        let with_blocker = trip.blocked_at.as_deref().copied().or(in_a_doorway).map(|centre| {
            let mut closures = closures.clone();
            closures.hazards.push(Hazard { centre, radius: BLOCKER_BERTH, until: now });
            closures
        });
        let query = PathQuery {
            from: pose.position,
            to: trip.target,
            lateral_offset: state.lateral_offset,
            size: state.size,
            closures: with_blocker.as_ref().unwrap_or(closures),
            may_pass: &|passage| may_pass(id, passage),
        };
        let route = match pose.tier {
            Tier::Unloaded => pathfinder
                .coarse_path(&query, world)
                .map(|route| region_entry_corners(query.from, &route, context.region, world)),
            _ if with_blocker.is_some() => {
                let terrain = &mut query.closures.terrain_for(query.size, world);
                pathfinder.route(&query, terrain, world).map(without_early_shortcuts)
            }
            _ => context.on_terrain(query.size, terrain, |it| pathfinder.route(&query, it, world)),
        };
        match route {
            Ok(corners) => {
                trip.set_route(corners);
                pose.as_of = now.previous();
                pose.due = now;
                bodies.cover_route_of(index);
            }
            Err(NoRoute::Barred) => bodies.end_trip(index, MoveEnd::Barred, context, results),
            Err(_) => bodies.end_trip(index, MoveEnd::NoPath, context, results),
        }
        work += pathfinder.take_work();
    }
}

/// Returns where a body that the host moves stands in a link near a walker, unless the walker is going to
/// that body. Such a body will not make way, so another door is better.
fn player_in_a_doorway(bodies: &Bodies, index: usize, context: &MoveContext) -> Option<Vec3> {
    let pose = Some(&bodies.poses[index]).filter(|it| it.tier == Tier::Near)?;
    let target = bodies.move_states[index].trip.as_ref()?.target;
    let near = bodies.standers_near(pose.position, DOORWAY_LOOKOUT, context).into_iter();
    let mut players =
        near.filter(|it| it.is_hosted && it.position.distance(target) > BLOCKER_BERTH);
    let found = players.find(|player| {
        let spot = player.position.truncate();
        let mut links = context.world.ground.layers.links(geometry::bounds([spot], BLOCKER_BERTH));
        links.any(|it| {
            geometry::segment_distance([it.from, it.to].map(Vec3::truncate), [spot; 2])
                < 2.0 * player.radius
        })
    });
    found.map(|it| it.position)
}

/// Queues for a new route each loaded walker that `is_chosen` by its trip and position, except
/// walkers whose actors are already dealing with a link. The walkers keep their corners.
pub(super) fn requeue(bodies: &mut Bodies, is_chosen: impl Fn(&Trip, Vec3) -> bool) {
    for index in 0..bodies.moving_count() {
        if bodies.poses[index].tier != Tier::Unloaded
            && let Some(trip) = &mut bodies.move_states[index].trip
            && trip.is_walk()
            && !trip.has_reported_link()
            && is_chosen(trip, bodies.poses[index].position)
            && trip.planned_for.take().is_some()
        {
            bodies.route_queue.push(bodies.ids[index]);
        }
    }
    bodies.refit_route_bounds();
}

/// Stops and queues each loaded walker that `is_blocked`, by its id, trip and position.
pub(super) fn requeue_blocked(
    bodies: &mut Bodies,
    context: &MoveContext,
    is_blocked: impl Fn(AgentId, &Trip, Vec3) -> bool,
) {
    for index in 0..bodies.moving_count() {
        let id = bodies.ids[index];
        let pose = &mut bodies.poses[index];
        let trip = bodies.move_states[index].trip.as_mut();
        let Some(trip) = trip.filter(|trip| trip.is_walk() && pose.tier != Tier::Unloaded) else {
            continue;
        };
        if is_blocked(id, trip, pose.position) {
            pose.begin_tick(context.now, context.world.clock.step());
            pose.velocity = Vec3::ZERO;
            pose.due = Tick::NEVER;
            trip.corners = Vec::new();
            if trip.planned_for.take().is_some() {
                bodies.route_queue.push(id);
            }
            bodies.mark_pose_changed(index);
        }
    }
    bodies.refit_route_bounds();
}
