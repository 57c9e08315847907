//! Keeps people on foot out of the way of the traffic, and tells the traffic where they are.
//!
//! A few times a second, each walker looks along its route and may wait. A walker can also turn or
//! be pushed between two of those checks, so every single step is tested as well.

use glam::Vec3;
use townsfolk_messages::{AgentId, Tick};

use crate::{
    bodies::{Bodies, MoveContext, Pose, Presence, trip::Trip},
    lod::tier::Tier,
    time::slow_tick::KERB_CHECK_INTERVAL,
};

/// A walker that has not waited for this many seconds counts its next wait from zero.
const FORGET_WAIT_AFTER: f64 = 2.0;

/// The seconds after the end of a wait in which a walker gets off the kerb.
const SETTING_OFF: f64 = 1.2;

/// A person's walk, as the traffic sees it.
pub struct Walk<'a> {
    /// The desired speed, in metres a second.
    pub speed: f32,
    /// The seconds for which the person has waited for traffic at this place.
    pub waited: f32,
    /// Whether the person has waited, and has just been let go.
    pub is_setting_off: bool,
    here: Vec3,
    trip: &'a Trip,
}

impl Walk<'_> {
    /// Returns the point that is so many metres along the route, or else the route's end.
    #[inline]
    pub fn ahead(&self, mut metres: f32) -> Vec3 {
        let mut reached = self.here;
        for corner in self.trip.corners.iter().rev() {
            let length = reached.distance(corner.position);
            if length > metres {
                return reached.lerp(corner.position, metres / length);
            }
            metres -= length;
            reached = corner.position;
        }
        reached
    }
}

/// The traffic, as the people on foot deal with it.
pub trait RoadWatch {
    /// Tells the traffic of a person, and returns whether that person must wait. `walk` is `None`
    /// for someone who stands still or is moved by something else, and who therefore cannot wait.
    fn check(&mut self, who: AgentId, position: Vec3, velocity: Vec3, walk: Option<&Walk>) -> bool;

    /// Whether a step leads into the way of a vehicle that could not stop.
    fn is_dangerous(&self, step: [Vec3; 2]) -> bool;

    /// Asks the processor to load what a check at this position reads first.
    fn prefetch(&self, position: Vec3);
}

/// Checks the road for everyone who is loaded and outdoors, and stops those who must wait until the
/// next check.
pub(super) fn check_traffic(
    bodies: &mut Bodies,
    watch: &mut impl RoadWatch,
    context: &MoveContext,
) {
    let MoveContext { world, now, .. } = *context;
    let [forget_after, setting_off] =
        [FORGET_WAIT_AFTER, SETTING_OFF].map(|seconds| world.clock.ticks(seconds));
    for index in 0..bodies.count() {
        if let Some(soon) =
            bodies.poses.get(index + 4).filter(|_| index + 4 < bodies.moving_count())
        {
            watch.prefetch(soon.position);
            bodies.prefetch_trips(|ahead| Some(index + ahead));
        }
        let pose = &mut bodies.poses[index];
        let state = &mut bodies.move_states[index];
        if pose.tier == Tier::Unloaded
            || matches!(state.presence, Presence::Indoors | Presence::Aboard)
        {
            continue;
        }
        let id = bodies.ids[index];
        let here = pose.position_at(now.previous(), world.clock.step());
        let mut velocity = pose.velocity_at(now);
        let trip = state.trip.as_deref_mut();
        let Some(trip) = trip.filter(|it| it.is_walk() && !it.corners.is_empty()) else {
            watch.check(id, here, velocity, None);
            continue;
        };
        if trip.kerb_wait_until + forget_after < now {
            trip.kerb_checks = 0;
        }
        let walk = Walk {
            speed: trip.speed,
            waited: f32::from(trip.kerb_checks) * KERB_CHECK_INTERVAL,
            is_setting_off: trip.kerb_checks > 0
                && (trip.kerb_wait_until + 1..trip.kerb_wait_until + setting_off).contains(&now),
            here,
            trip,
        };
        // The pose of a walker that has been waiting does not show yet where it is going.
        if walk.waited > 0.0 {
            velocity = walk.ahead(walk.speed) - here;
        }
        if watch.check(id, here, velocity, Some(&walk)) {
            trip.kerb_wait_until = now + world.clock.ticks(KERB_CHECK_INTERVAL).max(1);
            trip.kerb_checks = trip.kerb_checks.saturating_add(1);
            pose.begin_tick(now, world.clock.step());
            stand(pose, trip, now, trip.kerb_wait_until);
            bodies.mark_pose_changed(index);
        }
    }
}

/// Takes back the step that a walker has made in this tick, if it was a dangerous one.
#[inline]
pub(super) fn undo_dangerous_step(
    pose: &mut Pose,
    trip: &mut Trip,
    watch: &impl RoadWatch,
    now: Tick,
) {
    if watch.is_dangerous([pose.previous.0, pose.position])
        && trip.is_walk()
        && !trip.corners.is_empty()
    {
        pose.position = pose.previous.0;
        stand(pose, trip, now, now + 1);
    }
}

/// Has a walker who is in no lane stand for so many seconds, as it would at a kerb.
pub(super) fn hold(bodies: &mut Bodies, id: AgentId, seconds: f32, context: &MoveContext) {
    let MoveContext { world, now, .. } = *context;
    let Some(index) = bodies.find(id) else { return };
    let pose = &mut bodies.poses[index];
    let here = pose.position_at(now.previous(), world.clock.step());
    if let Some(trip) = bodies.move_states[index].trip.as_deref_mut()
        && trip.is_walk()
        && !trip.corners.is_empty()
        && pose.tier != Tier::Unloaded
        && world.roads.lanes_under(here, world.settings.walking.radius).next().is_none()
    {
        trip.kerb_wait_until = now + world.clock.ticks(seconds).max(1);
        pose.begin_tick(now, world.clock.step());
        stand(pose, trip, now, trip.kerb_wait_until);
        bodies.mark_pose_changed(index);
    }
}

/// Stops a walker until a tick. That does not count towards its being stuck.
fn stand(pose: &mut Pose, trip: &mut Trip, now: Tick, until: Tick) {
    trip.reset_progress(now);
    trip.stuck_anchor = None;
    pose.velocity = Vec3::ZERO;
    pose.due = until;
}
