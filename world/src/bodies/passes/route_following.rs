//! Moves mid and far bodies along their routes, and decides for every loaded walker whether it has
//! arrived or is stuck.

use super::{giving_way, vehicle_avoidance};
use glam::Vec3;
use townsfolk_messages::{
    Generational, Tick,
    intent::{MoveEnd, MoveReport},
};

use super::{RoadWatch, detour, kerb_check, stopping_spot, tier_assignment};
use crate::{
    bodies::{Bodies, MoveContext, MoveResults, Pose, trip::Trip},
    ground::Terrain,
    lod::tier::Tier,
    nav::SegmentKind,
};

/// How many metres before a link the actor is told of it, so that the walker can join the back of
/// the link's queue.
const LINK_NOTICE_DISTANCE: f32 = 12.0;

/// How many metres nearer to its next corner a walker must get for that to count as progress.
const MIN_PROGRESS: f32 = 0.2;

/// How many metres a walker must get from its stuck anchor to show that it is not going round in
/// circles. Passing corners and planning new routes do not count.
const MIN_DISPLACEMENT: f32 = 2.0;

/// How many times longer than usual a walker waits when other walkers hold it up, since they will
/// probably move on.
const CROWDED_PATIENCE_FACTOR: f32 = 6.0;

/// The seconds without progress after which a walker that is close enough to its target stops.
const NEAR_ENOUGH_AFTER: f32 = 1.5;

/// A person within this many metres of a target is at that target.
const ARMS_LENGTH: f32 = 1.0;

/// This many people who stand together are a knot.
const KNOT: usize = 3;

/// The ticks between checks of the tier and region of a body that moves in every tick.
pub(super) const TIER_REASSIGN_TICKS: u64 = 8;

/// The most seconds between two updates of a far body. `regions::MAX_STRAY` allows for this.
const LONGEST_SLEEP: f32 = 1.0;

/// Moves one loaded body up to the current tick, unless the crowd has already moved it, and ends
/// its trip if it has arrived or is stuck.
#[inline]
pub(super) fn step_trip(
    bodies: &mut Bodies,
    index: usize,
    context: &MoveContext,
    terrain: &mut Terrain,
    traffic: Option<&impl RoadWatch>,
    results: &mut MoveResults,
) {
    let id = bodies.ids[index];
    let size = bodies.move_states[index].size;
    let pose = &mut bodies.poses[index];
    let Some(trip) = bodies.move_states[index].trip.as_deref_mut() else { return };
    if trip.passive_motion.is_some() {
        results.passive_bodies.push(id);
        return;
    }
    if trip.kerb_wait_until > context.now {
        pose.due = trip.kerb_wait_until;
        return;
    }
    let is_behind = pose.as_of < context.now;
    move_along_route(pose, trip, context);
    if is_behind && trip.corners.last().is_some_and(|corner| corner.kind == SegmentKind::Open) {
        pose.position = terrain.follow_slope(pose.position);
    }
    if pose.tier <= Tier::Mid && trip.is_walk() {
        let radius = context.world.settings.body_radius(size);
        vehicle_avoidance::undo_step_into_vehicle(pose, trip, radius, &results.vehicles);
    }
    if let Some(traffic) = traffic {
        kerb_check::undo_dangerous_step(pose, trip, traffic, context.now);
    }
    let position = pose.position;
    let is_tier_reassignment_due = pose.tier == Tier::Far
        || trip.corners.is_empty()
        || (context.now.0 + u64::from(id.index())).is_multiple_of(TIER_REASSIGN_TICKS);
    bodies.mark_pose_changed(index);

    if is_tier_reassignment_due {
        tier_assignment::reassign_one(bodies, index, context);
        results.check_migration(id, position, context);
        context.on_terrain(size, terrain, |terrain| {
            stopping_spot::retarget_if_taken(bodies, index, context, terrain);
            vehicle_avoidance::plan_way_round(bodies, index, context, &results.vehicles, terrain);
            if detour::try_detour(bodies, index, context, terrain) {
                results
                    .blocked
                    .extend(giving_way::blocker_of(bodies, index, context).map(|it| (id, it)));
            }
        });
    }
    if let Some(end) = check_progress(bodies, index, context, results) {
        bodies.end_trip(index, end, context, results);
    }
}

/// Moves a pose up to the current tick if it is behind, and schedules its next update. A far body
/// sleeps until it reaches its next corner.
#[inline]
fn move_along_route(pose: &mut Pose, trip: &mut Trip, context: &MoveContext) {
    let now = context.now;
    let step = context.world.clock.step();
    pose.as_of = pose.as_of.max(trip.kerb_wait_until.previous());
    if pose.as_of < now {
        pose.previous = pose.at_tick_start(now, step);
        let seconds_to_corner = trip.follow(pose, now.since(pose.as_of) as f32 * step);
        pose.due = match seconds_to_corner.filter(|_| pose.tier == Tier::Far) {
            Some(LONGEST_SLEEP..) => {
                context.slow_tick.round_down(now, now + (LONGEST_SLEEP / step) as u64)
            }
            // The body wakes in the first tick in which it would pass the corner.
            seconds => now + seconds.map_or(0, |seconds| (seconds / step) as u64) + 1,
        };
        pose.as_of = now;
        trip.reset_progress(now);
    }
    pose.due = pose.due.max(now + 1);
    if trip.corners.is_empty() && trip.planned_for.is_none() {
        pose.velocity = Vec3::ZERO;
        pose.due = Tick::NEVER;
    }
}

/// Tells the actor when its body comes near a link, and returns how the trip ends if it is over.
#[inline]
fn check_progress(
    bodies: &mut Bodies,
    index: usize,
    context: &MoveContext,
    results: &mut MoveResults,
) -> Option<MoveEnd> {
    let here = bodies.poses[index].position;
    let state = &mut bodies.move_states[index];
    let trip = state.trip.as_deref_mut();
    let trip = trip.filter(|trip| trip.planned_for.is_some() || !trip.corners.is_empty())?;
    if let Some((passage, false)) = trip.link.filter(|_| trip.planned_for.is_some())
        && trip.remaining_within(here, LINK_NOTICE_DISTANCE).is_some()
    {
        trip.link = Some((passage, true));
        let report = MoveReport { revision: state.revision, end: MoveEnd::AtLink(passage) };
        results.reports.push((bodies.ids[index], report, trip.cause));
    }
    let Some(corner) = trip.corners.last() else { return Some(MoveEnd::Arrived) };
    record_progress(trip, here.distance(corner.position), context.now);
    let is_held_up =
        context.now.since(trip.progress.0) as f32 * context.world.clock.step() > NEAR_ENOUGH_AFTER;
    let outcome = check_patience(trip, here, context);
    let trip = bodies.move_states[index].trip.as_deref()?;
    match is_held_up && is_among_those_at_its_target(bodies, trip, here, context) {
        true => Some(MoveEnd::Arrived),
        false => outcome,
    }
}

/// Whether a walker is as near to its target as it may stop, with no wall in between, and other people
/// keep it from the target itself.
pub(super) fn is_among_those_at_its_target(
    bodies: &Bodies,
    trip: &Trip,
    here: Vec3,
    context: &MoveContext,
) -> bool {
    let world = context.world;
    let seconds_held_up = context.now.since(trip.progress.0) as f32 * world.clock.step();
    // Earlier arrivals may fill the near side of the target, so the arrival radius grows with the
    // wait, up to twice its size.
    let near_enough =
        trip.within * (1.0 + (seconds_held_up / world.settings.walking.patience).min(1.0));
    let distance = here.distance(trip.target);
    // A region does not know who stands deep in the next one, so there a knot of people counts too.
    let is_target_taken = || {
        let count = |spot: Vec3, reach: f32| {
            let near = bodies.standers_near(spot, reach, context).into_iter();
            near.filter(|it| it.position.distance(spot) <= reach).count()
        };
        count(trip.target, ARMS_LENGTH) > 0
            || world.regions.at(trip.target) != context.region
                && count(here, 2.0 * ARMS_LENGTH) >= KNOT
    };
    trip.link.is_none()
        && distance <= near_enough
        && trip.remaining_within(here, 1.5 * near_enough + ARMS_LENGTH).is_some()
        && (distance <= ARMS_LENGTH || trip.was_crowded || is_target_taken())
}

/// Restarts the stuck timer if the body, `distance` metres from its next corner, has got nearer.
#[inline]
fn record_progress(trip: &mut Trip, distance: f32, now: Tick) {
    if distance < trip.progress.1 - MIN_PROGRESS {
        // The first measurement on a new route is not progress: the body may still be stuck.
        if std::mem::replace(&mut trip.progress.1, distance) != f32::MAX {
            trip.progress.0 = now;
            trip.was_crowded = false;
        }
    }
}

/// Returns `Stuck` for a body that has been held up for too long, or is going round in circles.
#[inline]
fn check_patience(trip: &mut Trip, here: Vec3, context: &MoveContext) -> Option<MoveEnd> {
    let now = context.now;
    let step = context.world.clock.step();
    let patience = context.world.settings.walking.patience;
    let seconds_held_up = now.since(trip.progress.0) as f32 * step;
    let longest_wait = patience * if trip.was_crowded { CROWDED_PATIENCE_FACTOR } else { 1.0 };
    trip.stuck_anchor.take_if(|(_, anchor)| anchor.distance(here) > MIN_DISPLACEMENT);
    let seconds_at_anchor = now.since(trip.stuck_anchor.get_or_insert((now, here)).0) as f32 * step;
    let is_circling = seconds_at_anchor > patience * (CROWDED_PATIENCE_FACTOR + 2.0);
    (seconds_held_up > longest_wait || is_circling).then_some(MoveEnd::Stuck)
}
