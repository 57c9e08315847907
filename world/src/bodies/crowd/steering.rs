//! Chooses one walker's velocity from its neighbours and the walls.
//!
//! The speed is limited by a time headway behind the person in front, and by Weidmann's relation
//! between speed and density. The walker steers sideways by a force that grows as the time to a
//! collision shrinks. In a jam, walkers without priority back away from those who have it.

use glam::Vec2;

use super::agent::{AVOIDANCE_RANGE, CrowdAgent};
use crate::ground::Wall;

/// The seconds that a walker takes to reach the velocity that it wants.
const RELAXATION_TIME: f32 = 0.15;

/// A collision that is `t` seconds ahead accelerates a walker sideways by
/// `STEERING / (t² + SOFTENING)` m/s².
const STEERING: f32 = 1.5;

/// The term, in seconds squared, that keeps the steering force finite as a collision comes close.
const SOFTENING: f32 = 0.3;

/// The gap in metres that people try to keep between their bodies as they pass.
const PASSING_ROOM: f32 = 0.12;

/// The metres between the centres of a follower and its leader when both stand still, if they are
/// ordinary people.
const STANDSTILL_GAP: f32 = 0.37;

/// A follower's speed is at most `(distance - STANDSTILL_GAP) / TIME_HEADWAY`. This is in seconds.
const TIME_HEADWAY: f32 = 0.5;

/// A person ahead can be a walker's leader if they are within this many body radii of its line.
const FOLLOWING_HALF_WIDTH: f32 = 1.4;

/// Two walkers meet head on unless the cosine of the angle between their directions is above this.
pub const COS_UNOPPOSED: f32 = -0.7;

/// Two walkers go the same way if the cosine of the angle between their directions is above this.
const COS_SAME_DIRECTION: f32 = 0.5;

/// The fraction of the steering force that applies between walkers who go the same way.
const STEERING_SAME_DIRECTION: f32 = 0.3;

/// The fraction of the steering force that a walker keeps even when it cannot move forward.
const STEERING_HELD_UP: f32 = 0.2;

/// The constants of Weidmann's speed-density curve: its steepness, and the density at which a
/// crowd jams, in people per square metre.
const WEIDMANN: [f32; 2] = [1.913, 5.4];

/// Density never slows a walker to less than this fraction of its desired speed.
const MIN_SPEED_FRACTION: f32 = 0.15;

/// The fraction of its desired speed at which a blocked walker steps aside.
const SIDESTEP_SPEED_FRACTION: f32 = 0.6;

/// A walker is jammed if it moves at less than this fraction of its desired speed, and has more
/// than [`JAM_NEIGHBOURS`] neighbours.
const JAM_SPEED_FRACTION: f32 = 0.6;

/// The number of neighbours above which a slow walker counts as jammed.
const JAM_NEIGHBOURS: usize = 12;

/// A jammed walker backs away from oncoming walkers with priority within this many metres.
const RETREAT_RANGE: f32 = 1.8;

/// The fraction of its desired speed at which a jammed walker backs away.
const RETREAT_SPEED_FRACTION: f32 = 0.5;

/// The nearest person who is directly in front of a walker.
struct Leader {
    /// The squared distance between their centres, in square metres.
    distance_squared: f32,
    /// The metres between their centres when both stand still.
    standstill_gap: f32,
    /// How many metres to the right of the walker's line the leader is.
    to_the_right: f32,
    /// Whether the leader is moving, and not towards the walker. If not, the walker steps aside.
    is_converging: bool,
}

/// Returns the fraction of its desired speed that a walker keeps when this many people are in the
/// half circle ahead of it.
pub fn speed_fraction_at_density(ahead: usize) -> f32 {
    // Half of the walker's own space is in that half circle too.
    let density =
        (ahead as f32 + 0.5) / (AVOIDANCE_RANGE * AVOIDANCE_RANGE * std::f32::consts::FRAC_PI_2);
    let [steepness, jam] = WEIDMANN;
    (1.0 - (-steepness * (density.recip() - jam.recip())).exp()).max(MIN_SPEED_FRACTION)
}

/// Returns the velocity of `own` for the next `seconds`.
///
/// `neighbours` are the agents ahead of it, and `in_range` counts its neighbours in all directions.
/// `speed_by_density` is a table of [`speed_fraction_at_density`]. `radius` is an ordinary person's.
#[inline]
pub fn choose_velocity<'a>(
    own: &CrowdAgent,
    (neighbours, in_range): (impl Iterator<Item = &'a CrowdAgent>, usize),
    walls: &[Wall],
    speed_by_density: &[f32],
    priority_direction: Vec2,
    seconds: f32,
    radius: f32,
) -> Vec2 {
    let forward = own.desired_direction;
    let right = -forward.perp();
    let expected_velocity = own.velocity.lerp(forward * own.desired_speed, 0.5);
    let is_jammed = own.velocity.dot(forward) < JAM_SPEED_FRACTION * own.desired_speed
        && in_range > JAM_NEIGHBOURS;
    let mut force = Vec2::ZERO;
    let mut retreat = Vec2::ZERO;
    let mut count_ahead = 0;
    let mut leader = Leader {
        distance_squared: f32::MAX,
        standstill_gap: 0.0,
        to_the_right: 0.0,
        is_converging: true,
    };
    for other in neighbours {
        let offset = other.position - own.position;
        let to_the_right = offset.dot(right);
        if is_jammed
            && other.is_steered()
            && other.desired_direction.dot(forward) < 0.0
            && offset.length() < RETREAT_RANGE
        {
            // The walker with priority ignores the other, who backs away.
            if (other.desired_direction - forward).dot(priority_direction) < 0.0 {
                continue;
            }
            retreat -= offset.normalize_or_zero();
        }
        count_ahead += 1;
        // When two paths converge, only the walker behind gives way. Otherwise both would wait.
        let alignment = other.desired_direction.dot(forward);
        let is_converging = (alignment > COS_UNOPPOSED) & (other.desired_speed > 0.0);
        let is_avoided = !(is_converging & (offset.dot(forward + other.desired_direction) <= 0.0));
        let distance_squared = offset.length_squared();
        let contact = own.radius + other.radius;
        // The next two conditions are rarely true. They use `&`, so that each is a single branch,
        // which the processor predicts well.
        if is_avoided
            & (to_the_right.abs() < FOLLOWING_HALF_WIDTH * contact / 2.0)
            & (other.velocity.dot(forward) > -0.2)
            & (distance_squared < leader.distance_squared)
        {
            let standstill_gap = STANDSTILL_GAP + (contact - 2.0 * radius);
            leader = Leader { distance_squared, standstill_gap, to_the_right, is_converging };
        }
        // Solve the quadratic for the time at which the two come within `reach` of each other.
        let closing = expected_velocity - other.velocity;
        let reach = contact + PASSING_ROOM;
        let approach = offset.dot(closing);
        let closing_squared = closing.length_squared();
        let discriminant =
            approach * approach - closing_squared * (distance_squared - reach * reach);
        if is_avoided & (approach.min(discriminant) > 0.0) {
            let time = ((approach - discriminant.sqrt()) / closing_squared).max(0.0);
            let closest_offset = offset - closing * (approach / closing_squared);
            let is_same_way = alignment > COS_SAME_DIRECTION && is_converging;
            let share = if is_same_way { STEERING_SAME_DIRECTION } else { 1.0 };
            // The small bias makes two walkers who are exactly in line both keep to their right.
            force += (right * 0.05 - closest_offset).normalize_or_zero()
                * (share * STEERING / (time * time + SOFTENING));
        }
    }

    let headway_speed =
        (leader.distance_squared.sqrt() - leader.standstill_gap).max(0.0) / TIME_HEADWAY;
    let speed = headway_speed.min(own.desired_speed * speed_by_density[count_ahead]);
    let mut wanted = forward * speed;
    if !leader.is_converging & (headway_speed < own.desired_speed) {
        let sidestep =
            own.desired_speed * SIDESTEP_SPEED_FRACTION * (1.0 - headway_speed / own.desired_speed);
        wanted += right * sidestep.copysign(0.02 - leader.to_the_right);
    }
    // Only the sideways part of the force is used. The headway and the density set the speed.
    let force = deflect_from_walls(force, own, walls);
    let sideways = (force.dot(right) * RELAXATION_TIME)
        .clamp(-0.7 * own.desired_speed, 0.7 * own.desired_speed);
    wanted += right * sideways * (speed / own.desired_speed).max(STEERING_HELD_UP);
    if retreat != Vec2::ZERO {
        wanted = retreat.normalize_or_zero() * own.desired_speed * RETREAT_SPEED_FRACTION;
    }
    let wanted = wanted.clamp_length_max(own.desired_speed);
    own.velocity.lerp(wanted, (seconds / RELAXATION_TIME).min(1.0))
}

/// Removes from a steering force the part that would push the agent into a wall beside it.
#[inline]
fn deflect_from_walls(mut force: Vec2, own: &CrowdAgent, walls: &[Wall]) -> Vec2 {
    let radius = own.radius;
    for wall in walls {
        let (away, distance) =
            wall.offset(own.with_height(own.position)).unwrap_or_default().normalize_and_length();
        let nearness = (1.0 - (distance - wall.clearance(radius)) / radius).clamp(0.0, 1.0);
        force -= away * force.dot(away).min(0.0) * nearness;
    }
    force
}
