//! Moves the walkers in the near tier, which avoid each other and follow the ground exactly.
//!
//! The pass copies the near bodies into the [`Crowd`], aims each walker at its next corner, lets
//! the crowd step, and copies the results back.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};
use townsfolk_content::{BodySize, geometry};
use townsfolk_messages::{Generational, Tick};

use crate::{
    bodies::{
        Bodies, MoveContext, Pose,
        crowd::{AVOIDANCE_RANGE, Crowd, CrowdAgent, CrowdRole, cell_of},
        trip::{PassiveMotion, Trip},
    },
    ground::Terrain,
    lod::tier::Tier,
    math,
    nav::{self, Corner, SegmentKind},
    packed,
};

/// The most seconds in one step of the crowd. A longer tick is split into several substeps.
const LONGEST_STEP: f32 = 0.101;

/// Within this many metres of its goal, a walker goes straight there without steering.
const HOMING_RANGE: f32 = 0.5;

/// Within this many metres, a corner counts as passed even if the next corner is not yet visible.
const CORNER_REACHED: f32 = 0.1;

/// The fraction of its radius that a walker needs as clearance to cut a corner that it is close to.
const CORNER_RADIUS_FACTOR: f32 = 0.65;

/// The seconds between a walker's searches for a shortcut.
const SHORTCUT_INTERVAL: f32 = 0.2;

/// How many metres ahead a walker checks that no wall has come between it and its next corner.
const WALL_CHECK_DISTANCE: f32 = 2.0;

/// The seconds for which one direction has priority where two crowds press against each other.
/// Then the opposite direction has it.
const PRIORITY_PERIOD: f64 = 60.0;

/// The fastest that a walker turns, in radians a second.
const TURN_RATE: f32 = 8.0;

/// The `body_index` of a crowd agent that is only an obstacle, and is not moved by this pass.
const NO_BODY: u32 = u32::MAX;

/// One of the crowd steps into which a tick is split.
#[derive(Clone, Copy)]
struct Substep {
    /// The length of the substep.
    seconds: f32,
    /// Whether it is the first substep of the tick.
    is_first: bool,
    /// [`SHORTCUT_INTERVAL`] in ticks.
    shortcut_ticks: u32,
}

/// Moves the near walkers through the current tick.
pub(super) fn step_crowd(
    bodies: &mut Bodies,
    context: &MoveContext,
    crowd: &mut Crowd,
    terrain: &mut Terrain,
) {
    crowd.agents.clear();
    if bodies.tier_counts()[Tier::Near as usize] == 0 {
        return;
    }
    add_moving_bodies(bodies, context, crowd);
    if crowd.agents.iter().all(|agent| agent.body_index == NO_BODY) {
        return;
    }
    add_standing_bodies(bodies, context, crowd);
    add_ghosts(bodies, context, crowd);

    let clock = &context.world.clock;
    let radius = context.world.settings.walking.radius;
    let substeps = (clock.step() / LONGEST_STEP).ceil();
    let seconds = clock.step() / substeps;
    let periods = (clock.seconds(context.now) / PRIORITY_PERIOD) as u64;
    let priority_direction = Vec2::from_angle(0.4 + (periods % 2) as f32 * PI);
    let shortcut_ticks = clock.ticks(SHORTCUT_INTERVAL).max(1) as u32;
    for number in 0..substeps as u32 {
        let substep = Substep { seconds, is_first: number == 0, shortcut_ticks };
        for_each_walker(bodies, crowd, |bodies, agent| {
            context.on_terrain(agent.size, terrain, |terrain| {
                aim_at_next_corner(bodies, agent, substep, context, terrain)
            });
        });
        crowd.step(seconds, radius, priority_direction, |agent, reach, walls| {
            context.on_terrain(agent.size, terrain, |it| agent.list_walls(reach, it, walls))
        });
        for_each_walker(bodies, crowd, |bodies, agent| {
            context
                .on_terrain(agent.size, terrain, |it| apply_crowd_move(bodies, agent, seconds, it));
        });
    }
}

/// Whether the crowd moves this body in tick `now`.
fn is_in_the_crowd(pose: &Pose, trip: &Trip, now: Tick) -> bool {
    trip.kerb_wait_until.max(trip.squeeze_until) <= now
        && pose.tier == Tier::Near
        && trip.crossing.is_none()
        && !trip.corners.is_empty()
}

/// Makes a crowd agent that keeps its velocity, and that other agents avoid.
fn passive_agent(
    pose: &Pose,
    size: Option<BodySize>,
    role: CrowdRole,
    context: &MoveContext,
) -> CrowdAgent {
    let step = context.world.clock.step();
    let position = pose.position_at(context.now.previous(), step);
    let velocity = pose.velocity_at(context.now).truncate();
    // The host reports a body's position at the end of the tick, and the crowd needs its start.
    let start =
        if pose.is_hosted { position.truncate() - velocity * step } else { position.truncate() };
    CrowdAgent {
        position: start,
        velocity,
        height: position.z,
        size,
        radius: context.world.settings.body_radius(size),
        desired_direction: velocity.normalize_or_zero(),
        desired_speed: velocity.length(),
        role,
        avoids_walls: false,
        is_crowded: false,
        body_index: NO_BODY,
    }
}

/// Adds the near bodies that have a trip, except for carried bodies.
fn add_moving_bodies(bodies: &Bodies, context: &MoveContext, crowd: &mut Crowd) {
    for index in (0..bodies.moving_count()).filter(|&it| bodies.poses[it].tier == Tier::Near) {
        bodies.prefetch_trips(|ahead| Some(index + ahead));
        let pose = &bodies.poses[index];
        let state = &bodies.move_states[index];
        if matches!(state.passive_motion(), Some(PassiveMotion::Carried { .. })) {
            continue;
        }
        let is_walking =
            state.trip.as_ref().is_some_and(|trip| is_in_the_crowd(pose, trip, context.now));
        let body_index = if is_walking { index as u32 } else { NO_BODY };
        crowd.agents.push(CrowdAgent {
            body_index,
            ..passive_agent(pose, state.size, CrowdRole::Fixed, context)
        });
    }
}

/// Adds the standing bodies that are in or beside the grid cell of any agent.
fn add_standing_bodies(bodies: &Bodies, context: &MoveContext, crowd: &mut Crowd) {
    if bodies.standing().is_empty() {
        return;
    }
    let overhang = bodies.standing().overhang();
    let cells = crowd.agents.iter().map(|agent| {
        let cell = cell_of(agent.position);
        let beyond = (overhang + agent.extra_range()) / AVOIDANCE_RANGE;
        (cell.y, cell.x, 1 + beyond.ceil() as i32)
    });
    let mut cells: Vec<_> = cells.collect();
    cells.sort_unstable();
    cells.dedup();
    let rows = cells.iter().flat_map(|&(row, column, span)| {
        (row - span..=row + span).map(move |row| (row, [column - span, column + span]))
    });
    let mut ids: Vec<_> =
        rows.flat_map(|(row, columns)| bodies.standing().in_row(row, columns)).collect();
    ids.sort_unstable();
    ids.dedup();
    crowd.agents.extend(ids.into_iter().filter_map(|id| bodies.find(id)).map(|index| {
        let size = bodies.move_states[index].size;
        passive_agent(&bodies.poses[index], size, CrowdRole::Fixed, context)
    }));
}

/// Adds the neighbouring regions' ghost bodies that are within range of the crowd's bounding box.
fn add_ghosts(bodies: &Bodies, context: &MoveContext, crowd: &mut Crowd) {
    let range =
        AVOIDANCE_RANGE + crowd.agents.iter().map(CrowdAgent::extra_range).fold(0.0, f32::max);
    let bounds = geometry::bounds(crowd.agents.iter().map(|agent| agent.position), range);
    for region in context.world.regions.neighbours(context.region) {
        let ghosts = context.ghosts.get(region.index()).into_iter().flatten();
        let in_range = ghosts.flat_map(|ghosts| ghosts.iter()).filter(|(id, pose, size)| {
            let body =
                geometry::bounds([pose.position.truncate()], size.map_or(0.0, BodySize::radius));
            geometry::overlap(bounds, body) && bodies.find(*id).is_none()
        });
        crowd.agents.extend(
            in_range.map(|(_, pose, size)| passive_agent(pose, *size, CrowdRole::Ghost, context)),
        );
    }
}

/// Calls `work` for each agent that this pass moves. The agents are in grid order and their bodies
/// are not, so the bodies are prefetched.
#[inline]
fn for_each_walker(
    bodies: &mut Bodies,
    crowd: &mut Crowd,
    mut work: impl FnMut(&mut Bodies, &mut CrowdAgent),
) {
    for current in 0..crowd.agents.len() {
        let body_ahead =
            |ahead: usize| crowd.agents.get(current + ahead).map(|it| it.body_index as usize);
        if let Some((pose, state)) =
            body_ahead(10).and_then(|it| bodies.poses.get(it).zip(bodies.move_states.get(it)))
        {
            packed::prefetch(pose);
            packed::prefetch(&state.trip);
        }
        bodies.prefetch_trips(body_ahead);
        if crowd.agents[current].body_index != NO_BODY {
            work(bodies, &mut crowd.agents[current]);
        }
    }
}

/// Drops the corners that a walker no longer needs, and sets its desired velocity towards the next.
#[inline]
fn aim_at_next_corner(
    bodies: &mut Bodies,
    agent: &mut CrowdAgent,
    substep: Substep,
    context: &MoveContext,
    terrain: &mut Terrain,
) {
    let MoveContext { world, now, .. } = *context;
    let index = agent.body_index as usize;
    let id = bodies.ids[index];
    let pose = &mut bodies.poses[index];
    let Some(trip) = bodies.move_states[index].trip.as_deref_mut() else { return };
    let here = agent.position.extend(agent.height);
    let radius = agent.radius;
    if substep.is_first {
        pose.begin_tick(now, world.clock.step());
        pose.due = now + 1;
    }

    let corner_count = trip.corners.len();
    let is_search_due = substep.is_first
        && (now.0 as u32).wrapping_add(id.index()).is_multiple_of(substep.shortcut_ticks);
    if is_search_due || is_close_to_corner(&trip.corners, here) || trip.progress.1 == f32::MAX {
        take_shortcuts(&mut trip.corners, here, radius, terrain);
    }
    drop_reached_corners(&mut trip.corners, here, trip.speed * substep.seconds);
    if trip.corners.len() < corner_count {
        trip.reset_progress(now);
    }
    let Some(&corner) = trip.corners.last() else {
        agent.role = CrowdRole::Fixed;
        agent.velocity = Vec2::ZERO;
        return;
    };
    set_desired_velocity(agent, corner, trip, substep.seconds);

    // A slow walker may have been pushed behind a wall, and then it needs a new route.
    if is_search_due
        && agent.avoids_walls
        && trip.planned_for.is_some()
        && pose.velocity.truncate().dot(agent.desired_direction) < 0.5 * trip.speed
    {
        let ahead = terrain.follow_slope(here.move_towards(corner.position, WALL_CHECK_DISTANCE));
        if terrain.walk_cost(here, ahead, radius / 2.0).is_none() {
            trip.planned_for = None;
            bodies.route_queue.push(id);
        }
    }
}

/// Whether the next corner is within [`HOMING_RANGE`].
#[inline]
fn is_close_to_corner(corners: &[Corner], here: Vec3) -> bool {
    corners.last().is_some_and(|corner| corner.position.distance(here) < HOMING_RANGE)
}

/// Skips up to three corners, for as long as the walker can go straight to the corner after.
#[inline]
fn take_shortcuts(corners: &mut Vec<Corner>, here: Vec3, radius: f32, terrain: &mut Terrain) {
    for _ in 0..3 {
        // A walker that is close to a corner needs less clearance to skip it. Two walkers that
        // both had to reach the exact corner would jam a doorway.
        let factor = if is_close_to_corner(corners, here) { CORNER_RADIUS_FACTOR } else { 1.0 };
        if !nav::try_shortcut(here, corners, terrain, factor * radius) {
            break;
        }
    }
}

/// Drops the corners that the walker has reached, or will reach within `stride` metres. The route's
/// end is always kept.
#[inline]
fn drop_reached_corners(corners: &mut Vec<Corner>, here: Vec3, stride: f32) {
    let is_reached = |corner: &mut Corner| {
        let is_detour = matches!(corner.kind, SegmentKind::Detour | SegmentKind::RoundVehicle);
        let range = if is_detour { HOMING_RANGE / 2.0 } else { CORNER_REACHED };
        corner.position.distance(here) < range.max(stride)
    };
    while corners.len() > 1 && corners.pop_if(is_reached).is_some() {}
}

/// Points an agent at `corner`. It slows on a slope, and so as not to overshoot its goal.
#[inline]
fn set_desired_velocity(agent: &mut CrowdAgent, corner: Corner, trip: &Trip, seconds: f32) {
    let here = agent.position.extend(agent.height);
    let (direction, distance) = (corner.position - here).truncate().normalize_and_length();
    let is_homing =
        distance < HOMING_RANGE && (trip.corners.len() == 1 || corner.kind == SegmentKind::Free);
    let slope_factor = (distance / corner.position.distance(here).max(1e-6)).max(0.7);
    agent.desired_direction = direction;
    agent.avoids_walls = !corner.kind.ignores_walls();
    agent.desired_speed =
        (trip.speed * slope_factor).min(if is_homing { distance / seconds } else { f32::MAX });
    agent.role = if is_homing { CrowdRole::Homing } else { CrowdRole::Walking };
}

/// Copies an agent's new position to its body, and works out the body's height and heading.
#[inline]
fn apply_crowd_move(
    bodies: &mut Bodies,
    agent: &mut CrowdAgent,
    seconds: f32,
    terrain: &mut Terrain,
) {
    let index = agent.body_index as usize;
    let pose = &mut bodies.poses[index];
    let Some(trip) = bodies.move_states[index].trip.as_deref_mut() else { return };
    let Some(&corner) = trip.corners.last() else { return };

    let to_corner = agent.position.distance(corner.position.truncate());
    let ground = height_to_follow(agent, corner.position.z, to_corner, seconds, terrain);
    // The vertical speed is limited, so a kerb or the side of a ramp takes a few ticks to climb.
    let height = agent.height
        + (ground - agent.height).clamp(-1.5 * trip.speed * seconds, 1.5 * trip.speed * seconds);
    trip.was_crowded |= agent.is_crowded;
    pose.velocity = agent.velocity.extend((height - agent.height) / seconds);
    pose.position = agent.position.extend(height);
    agent.height = height;

    // The desired velocity is mixed in, so that a push does not turn a person round.
    let facing = agent.velocity + agent.desired_direction * 0.5 * agent.desired_speed;
    if facing != Vec2::ZERO {
        let turn = math::wrap_angle(math::fast_angle(facing) - pose.heading);
        pose.heading =
            math::wrap_angle(pose.heading + turn.clamp(-TURN_RATE * seconds, TURN_RATE * seconds));
    }
    if agent.role == CrowdRole::Homing && to_corner < 0.01 {
        pose.position = corner.position;
        agent.height = corner.position.z;
        trip.corners.pop();
    }
}

/// Returns the height of the ground under an agent. An agent that is off the ground, or ignores
/// walls, gets the height of the straight line to its corner, which is `to_corner` metres away.
#[inline]
fn height_to_follow(
    agent: &CrowdAgent,
    corner_height: f32,
    to_corner: f32,
    seconds: f32,
    terrain: &mut Terrain,
) -> f32 {
    let tile = terrain.tile(agent.position);
    let level = tile.uniform.map(|(height, _)| height).filter(|&height| height == agent.height);
    let ground = level
        .or_else(|| Some(tile.sample(agent.position.extend(agent.height), corner_height)?.height))
        .or_else(|| terrain.slope_height(agent.position.extend(agent.height)));
    ground.filter(|_| agent.avoids_walls).unwrap_or_else(|| {
        corner_height
            + (agent.height - corner_height) * to_corner
                / (to_corner + agent.desired_speed * seconds).max(1e-6)
    })
}
