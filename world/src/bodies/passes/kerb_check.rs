//! Decides when a walker waits at the kerb for traffic, and tells the traffic where people are.

use glam::Vec3;
use townsfolk_messages::AgentId;

use crate::{
    bodies::{Bodies, MoveContext, Presence},
    lod::tier::Tier,
    time::slow_tick::KERB_CHECK_INTERVAL,
};

/// How many metres beyond its next few strides a walker checks the road.
const LOOK_AHEAD: f32 = 0.5;

/// People at this speed or faster, in metres a second, run into the road without checking it.
const MAX_SPEED_TO_CHECK_TRAFFIC: f32 = 2.2;

/// The seconds after its last wait at a kerb from which a walker's count of checks starts again.
const FORGET_WAIT_AFTER: f64 = 2.0;

/// The traffic, as the people on foot deal with it.
pub trait RoadWatch {
    /// Whether a person who has waited so many seconds must not step from `here` to `ahead` yet.
    fn must_wait(&mut self, who: AgentId, step: [Vec3; 2], seconds_waited: f32) -> bool;

    /// Tells the traffic where a person is, and where it is going.
    fn note_person(&mut self, who: AgentId, position: Vec3, velocity: Vec3);

    /// Asks the processor to load what a check at this position reads first.
    fn prefetch(&self, position: Vec3);
}

/// Checks the road ahead of every loaded walker, and tells the traffic of everyone outdoors.
pub(super) fn check_traffic(
    bodies: &mut Bodies,
    watch: &mut impl RoadWatch,
    context: &MoveContext,
) {
    let MoveContext { world, now, .. } = *context;
    for index in 0..bodies.count() {
        if let Some(soon) =
            bodies.poses.get(index + 4).filter(|_| index + 4 < bodies.moving_count())
        {
            watch.prefetch(soon.position);
            bodies.prefetch_trips(|ahead| Some(index + ahead));
        }
        let pose = &bodies.poses[index];
        if pose.tier == Tier::Unloaded
            || matches!(bodies.move_states[index].presence, Presence::Indoors | Presence::Aboard)
        {
            continue;
        }
        let here = pose.position_at(now.previous(), world.clock.step());
        let velocity = pose.velocity_at(now);
        let velocity = wait_if_unsafe(bodies, index, here, watch, context).unwrap_or(velocity);
        watch.note_person(bodies.ids[index], here, velocity);
    }
}

/// Stops a walker until its next check if the road ahead is unsafe.
///
/// Returns the velocity that drivers should expect of a walker that is waiting or has just been
/// waiting, since its pose does not show that yet.
#[inline]
fn wait_if_unsafe(
    bodies: &mut Bodies,
    index: usize,
    here: Vec3,
    watch: &mut impl RoadWatch,
    context: &MoveContext,
) -> Option<Vec3> {
    let MoveContext { world, now, .. } = *context;
    let trip = bodies.move_states[index].trip.as_mut();
    let trip =
        trip.filter(|trip| trip.speed < MAX_SPEED_TO_CHECK_TRAFFIC && trip.crossing.is_none())?;
    let direction = (trip.corners.last()?.position - here).normalize_or_zero();
    let ahead = here + direction * (LOOK_AHEAD + 1.5 * trip.speed * KERB_CHECK_INTERVAL);
    let seconds_waited = f32::from(trip.kerb_checks) * KERB_CHECK_INTERVAL;
    if watch.must_wait(bodies.ids[index], [here, ahead], seconds_waited) {
        let next_check = now + world.clock.ticks(KERB_CHECK_INTERVAL).max(1);
        trip.kerb_wait_until = next_check;
        trip.kerb_checks += 1;
        trip.reset_progress(now);
        trip.stuck_anchor = None;
        let pose = &mut bodies.poses[index];
        pose.begin_tick(now, world.clock.step());
        pose.velocity = Vec3::ZERO;
        pose.due = next_check;
        bodies.mark_pose_changed(index);
        Some(Vec3::ZERO)
    } else if trip.kerb_wait_until + world.clock.ticks(FORGET_WAIT_AFTER) < now {
        trip.kerb_checks = 0;
        None
    } else {
        Some(direction * trip.speed)
    }
}
