//! Clears the way for a walker that cannot get round somebody who stands, and for a body that the host
//! moves.
//!
//! Whoever can, steps aside, waits and steps back. That is a trip of the body's own, so no task is
//! interrupted. A walker squeezes past someone who cannot, and takes another route round a player.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::geometry;
use townsfolk_messages::{AgentId, Cause, intent::Gait};

use super::detour::BLOCKER_GAP;
use crate::{
    bodies::{
        Bodies, MoveContext,
        queries::{ELBOW_ROOM, Stander},
        trip::{GivingWay, Trip},
    },
    ground::Terrain,
    lod::tier::Tier,
    nav::{Corner, SegmentKind},
};

/// The most metres that a person backs away along a passage, in search of room to step aside.
const MAX_RETREAT: u8 = 8;

/// The same for a body that the host moves, which cannot squeeze past and may have no other route.
const MAX_RETREAT_FOR_HOSTED: u8 = 50;

/// A person keeps clear of the other's route for this many metres beyond its longest retreat.
const ROUTE_MARGIN: f32 = 3.0;

/// The seconds for which a person stays aside after the other should have passed.
const COURTESY: f32 = 2.5;

/// The seconds without progress after which a walker squeezes past, or takes another route.
const PATIENCE: f32 = 2.5;

/// The seconds for which a walker waits at a link while someone gets out of it.
const WAIT_AT_A_DOOR: f32 = 1.2;

/// The metres for which a walker squeezes past others.
const SQUEEZE_LENGTH: f32 = 1.3;

/// A hosted body must be faster than this, in metres a second, for people to make way.
const PURPOSEFUL_SPEED: f32 = 0.3;

/// Someone who wants to get past.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Passer {
    /// The next segments of its route.
    route: Vec<[Vec3; 2]>,
    radius: f32,
    speed: f32,
    /// The most metres that others back away for it.
    max_retreat: u8,
}

/// Returns the nearest person who stands right in front of a walker.
pub(super) fn blocker_of(bodies: &Bodies, index: usize, context: &MoveContext) -> Option<Stander> {
    let corner = bodies.move_states[index].trip.as_ref()?.corners.last()?;
    let forward = (corner.position - bodies.poses[index].position).truncate().try_normalize()?;
    first_in_front(bodies, index, forward, context)
}

fn radius_of(bodies: &Bodies, index: usize, context: &MoveContext) -> f32 {
    context.world.settings.body_radius(bodies.move_states[index].size)
}

fn first_in_front(
    bodies: &Bodies,
    index: usize,
    forward: Vec2,
    context: &MoveContext,
) -> Option<Stander> {
    let here = bodies.poses[index].position;
    let radius = radius_of(bodies, index, context);
    let offset = |other: &Stander| (other.position - here).truncate();
    let is_in_the_way = |other: &Stander| {
        let contact = radius + other.radius;
        offset(other).dot(forward) > 0.0
            && offset(other).perp_dot(forward).abs() < contact
            && offset(other).length() < contact + BLOCKER_GAP
    };
    let near = bodies.standers_near(here, 2.0 * radius + BLOCKER_GAP, context).into_iter();
    near.filter(is_in_the_way).min_by_key(|other| offset(other).length_squared().to_bits())
}

/// Has the `blocker` step aside for the `walker`, or else gets the walker past in another way. A blocker
/// from another region is added to `abroad`.
pub(super) fn clear_the_way(
    bodies: &mut Bodies,
    walker: AgentId,
    blocker: Stander,
    context: &MoveContext,
    abroad: &mut Vec<(AgentId, Passer)>,
) {
    let Some(index) = bodies.find(walker) else { return };
    let Some(trip) = &bodies.move_states[index].trip else { return };
    let mut left = f32::from(MAX_RETREAT) + ROUTE_MARGIN;
    let route = trip.segments(bodies.poses[index].position).take_while(|[from, to]| {
        let is_near = left > 0.0;
        left -= from.distance(*to);
        is_near
    });
    let radius = radius_of(bodies, index, context);
    let passer =
        Passer { route: route.collect(), radius, speed: trip.speed, max_retreat: MAX_RETREAT };
    if trip.giving_way.is_none() && ask_to_step_aside(bodies, blocker, passer, context, abroad) {
        return;
    }
    let clock = &context.world.clock;
    let Some(trip) = &mut bodies.move_states[index].trip else { return };
    let held_up_for = context.now.since(trip.progress.0);
    if held_up_for < clock.ticks(PATIENCE) || trip.planned_for.is_none() {
        return;
    }
    if !blocker.is_hosted {
        if trip.target.distance(blocker.position) > radius + blocker.radius / 2.0 {
            trip.squeeze_until = context.now + clock.ticks(SQUEEZE_LENGTH / trip.speed);
        }
    } else if trip.avoid(blocker.position) {
        bodies.route_queue.push(walker);
    }
}

/// Has anyone who stands in a link step aside for a near walker who is about to cross it. The walker waits
/// a moment for that.
pub(super) fn clear_doorways(
    bodies: &mut Bodies,
    context: &MoveContext,
    abroad: &mut Vec<(AgentId, Passer)>,
) {
    for walker in std::mem::take(&mut bodies.new_crossings) {
        let Some(index) = bodies.find(walker).filter(|&it| bodies.poses[it].tier == Tier::Near)
        else {
            continue;
        };
        let Some(trip) = &bodies.move_states[index].trip else { continue };
        let Some([from, to]) = trip.crossing.as_ref().map(|it| it.ends) else { continue };
        let radius = radius_of(bodies, index, context);
        let beyond = to + (to - from).with_z(0.0).normalize_or_zero() * ROUTE_MARGIN;
        let passer = Passer {
            route: vec![[from, beyond]],
            radius,
            speed: trip.speed,
            max_retreat: MAX_RETREAT,
        };
        let mut near =
            bodies.standers_near(to, from.distance(to).min(ROUTE_MARGIN), context).into_iter();
        let blocker = near.find(|it| {
            geometry::segment_distance([from, to].map(Vec3::truncate), [it.position.truncate(); 2])
                < radius + it.radius
        });
        if blocker.is_some_and(|it| ask_to_step_aside(bodies, it, passer, context, abroad))
            && let Some(index) = bodies.find(walker)
            && let Some(trip) = &mut bodies.move_states[index].trip
        {
            trip.kerb_wait_until = context.now + context.world.clock.ticks(WAIT_AT_A_DOOR);
            trip.reset_progress(trip.kerb_wait_until);
        }
    }
}

/// Has people step aside for each hosted body that has walked up against them in this tick.
pub(super) fn make_way_for_hosted(
    bodies: &mut Bodies,
    context: &MoveContext,
    abroad: &mut Vec<(AgentId, Passer)>,
) {
    for at in 0..bodies.placed.len() {
        let Some(index) = bodies.find(bodies.placed[at]) else { continue };
        let pose = bodies.poses[index];
        let (forward, speed) = pose.velocity.truncate().normalize_and_length();
        if pose.is_hosted
            && speed > PURPOSEFUL_SPEED
            && bodies.move_states[index].grid_entry.is_some()
            && let Some(other) = first_in_front(bodies, index, forward, context)
        {
            let max_retreat = MAX_RETREAT_FOR_HOSTED;
            let ahead = forward * (f32::from(max_retreat) + ROUTE_MARGIN);
            let route = vec![[pose.position, pose.position + ahead.extend(0.0)]];
            let passer =
                Passer { route, radius: radius_of(bodies, index, context), speed, max_retreat };
            ask_to_step_aside(bodies, other, passer, context, abroad);
        }
    }
}

/// Returns whether the blocker is known to be stepping aside.
fn ask_to_step_aside(
    bodies: &mut Bodies,
    blocker: Stander,
    passer: Passer,
    context: &MoveContext,
    abroad: &mut Vec<(AgentId, Passer)>,
) -> bool {
    match bodies.find(blocker.id) {
        _ if blocker.is_hosted => false,
        Some(index) => step_aside(bodies, index, &passer, context),
        None => {
            abroad.push((blocker.id, passer));
            false
        }
    }
}

/// Sends a standing body to the nearest spot that is clear of the passer's route. Returns false if it
/// cannot move, or there is no such spot.
pub(super) fn step_aside(
    bodies: &mut Bodies,
    index: usize,
    passer: &Passer,
    context: &MoveContext,
) -> bool {
    let pose = bodies.poses[index];
    let state = &bodies.move_states[index];
    let is_standing = state.grid_entry.is_some() && !state.is_posed;
    if pose.is_hosted || pose.tier != Tier::Near || !is_standing {
        return false;
    }
    let terrain = &mut context.closures.terrain_for(state.size, context.world);
    let Some([turn, spot]) = find_room(bodies, index, passer, context, terrain) else {
        return false;
    };
    let corners = |spots: [Vec3; 2]| spots.map(|it| Corner::new(it, SegmentKind::Detour)).to_vec();
    let seconds = (pose.position.distance(spot) + 1.0) / passer.speed + COURTESY;
    let giving_way = GivingWay {
        way_back: corners([pose.position, turn]),
        until: context.now + context.world.clock.ticks(seconds),
        heading: pose.heading,
    };
    start(bodies, index, corners([spot, turn]), giving_way, passer.speed, context);
    true
}

/// Returns the point to which a body backs away, and the spot beside it at which it is out of the way.
fn find_room(
    bodies: &Bodies,
    index: usize,
    passer: &Passer,
    context: &MoveContext,
    terrain: &mut Terrain,
) -> Option<[Vec3; 2]> {
    let here = bodies.poses[index].position;
    let radius = radius_of(bodies, index, context);
    let room = radius + passer.radius + ELBOW_ROOM;
    let &[from, to] = passer.route.first()?;
    let forward = (to - from).with_z(0.0).try_normalize()?;
    let side = forward.truncate().perp().extend(0.0);
    let side = side * 1f32.copysign(side.dot(here - from));
    let is_clear_of_the_route = |spot: &Vec3| {
        let distance = |line: &[Vec3; 2]| {
            geometry::segment_distance(line.map(Vec3::truncate), [spot.truncate(); 2])
        };
        passer.route.iter().all(|line| distance(line) >= room)
            && context.world.roads.lanes_under(*spot, radius).next().is_none()
    };
    // Someone who stands in a doorway is in the line of the wall, and first steps through.
    let first = u8::from(terrain.standing_room(here, 0.8 * radius).is_none());
    let start = terrain.standing_room(here + forward * f32::from(first), 0.8 * radius)?;
    for metres in first..=passer.max_retreat {
        let turn = terrain.standing_room(here + forward * f32::from(metres), 0.8 * radius)?;
        terrain.walk_cost(start, turn, 0.8 * radius)?;
        let room = [1.1, -1.1, 1.8, -1.8].into_iter().find_map(|width| {
            let spot = terrain.standing_room(turn + side * width * room, radius);
            let spot = spot
                .filter(is_clear_of_the_route)
                .filter(|&it| !bodies.is_spot_taken(it, radius))?;
            terrain.walk_cost(turn, spot, 0.8 * radius).map(|_| [turn, spot])
        });
        if room.is_some() {
            return room;
        }
    }
    None
}

/// Starts one of the two trips of giving way, along `corners`, at a walk or at `least_speed`.
fn start(
    bodies: &mut Bodies,
    index: usize,
    corners: Vec<Corner>,
    giving_way: GivingWay,
    least_speed: f32,
    context: &MoveContext,
) {
    let target = corners[0].position;
    let state = &mut bodies.move_states[index];
    let [walk, run] =
        [Gait::Walk, Gait::Run].map(|it| state.speed(it, &context.world.settings.walking));
    let speed = least_speed.min(run).max(walk);
    let is_the_way_back = giving_way.way_back.is_empty();
    let mut trip = Trip::new(target, speed, Cause::default(), context.now);
    if is_the_way_back {
        trip.kerb_wait_until = giving_way.until;
        trip.reset_progress(giving_way.until.max(context.now));
    }
    trip.within = 2.0 * ELBOW_ROOM;
    trip.corners = corners;
    trip.planned_for = Some(target);
    trip.giving_way = Some(Box::new(giving_way));
    state.trip = Some(Box::new(trip));
    let pose = &mut bodies.poses[index];
    pose.begin_tick(context.now, context.world.clock.step());
    pose.velocity = Vec3::ZERO;
    pose.due = context.now + 1;
    bodies.mark_pose_changed(index);
    bodies.set_moving(index);
}

/// Sends a body that has stepped aside back to its spot, or stops it there.
pub(in crate::bodies) fn end_giving_way(
    bodies: &mut Bodies,
    index: usize,
    mut giving_way: GivingWay,
    context: &MoveContext,
) {
    let way_back = std::mem::take(&mut giving_way.way_back);
    let id = bodies.ids[index];
    let is_planned =
        bodies.move_states[index].trip.as_ref().is_some_and(|it| it.planned_for.is_some());
    if !is_planned {
        bodies.route_queue.cancel(id);
    }
    match way_back.is_empty() {
        true => {
            bodies.halt(index, context.now, context.world.clock.step()).heading = giving_way.heading
        }
        false => start(bodies, index, way_back, giving_way, 0.0, context),
    }
}
