//! Lane queues, which far vehicles ride without their drivers' attention.
//!
//! A queue is first in, first out. Its *storage limit* is the room on its link, and its *discharge
//! limit* is the headway at which its junction lets vehicles through: a grant covers both. So only
//! the vehicle that comes to the end of the lane has anything to decide. Any other is moved a whole
//! *leg* at once, and sleeps until it gets there. One that stands sleeps until the queue moves.
//!
//! A leg is worked out by the laws of car following, so a trip takes as long as in any other tier.

use townsfolk_world::math::FastClamp;

use crate::{
    avoidance::{Leader, following_acceleration, free_acceleration},
    kinematics::{Ego, HARMLESS_SPEED, STANDING},
    network::Edges,
    path::Path,
    routing::{JunctionClaims, SpeedLimits},
};

/// The most beats in a leg.
const LONGEST_LEG: u16 = 8;
/// The most by which the speed may change within a leg, in metres a second. The vehicle is shown at
/// its mean speed, and goes on from that if it is woken.
const SPEED_CHANGE: f32 = 3.5;
/// The most metres by which the middle of a leg may lie off the straight line between its ends.
const MOST_BOW: f32 = 0.1;

/// A stretch of a lane that a far vehicle covers in one step.
#[derive(Clone, Copy, Debug)]
pub struct Leg {
    pub beats: u16,
    /// The mean speed, in metres a second.
    pub speed: f32,
    /// The speed at the end, in metres a second.
    pub final_speed: f32,
}

/// A vehicle's place in the queue of its lane. Distances are in metres from the vehicle.
pub struct QueuePlace<'a> {
    /// The vehicle, in a step of one beat.
    pub ego: &'a Ego<'a>,
    pub path: &'a Path,
    pub edges: &'a Edges,
    pub limits: &'a SpeedLimits,
    /// The vehicle ahead.
    pub leader: Option<Leader>,
    /// Whether nobody ahead has yet to claim the next junction.
    pub is_head: bool,
    pub to_stop_line: f32,
}

impl QueuePlace<'_> {
    /// Returns the leg that begins with one beat at `speed`, unless it would end with that beat.
    pub fn leg(&self, speed: f32) -> Option<Leg> {
        let seconds = self.ego.seconds;
        // The leader may be woken and stopped anywhere, so a leg ends short of where it is now.
        let room = self.leader.map_or(f32::MAX, |it| it.gap - it.least_gap);
        // A holder of a grant that is this slow may have to give it back.
        let slowest = if self.path.is_on_resting_link() { 2.0 * STANDING } else { HARMLESS_SPEED };
        let mut leg = Leg { beats: 1, speed, final_speed: speed };
        let mut metres = speed * seconds;
        // The vehicle joins the queue of the next edge only when it wakes.
        while leg.beats < LONGEST_LEG
            && metres < self.path.rest_of_edge()
            && let Some(next) = self.next_speed(&leg, metres)
            && speed.at_most(next) > slowest
            && (next - speed).abs() < SPEED_CHANGE
            && metres + next * seconds < room
            && self.path.bow(metres + next * seconds, self.ego.style, self.edges) < MOST_BOW
        {
            metres += next * seconds;
            let beats = leg.beats + 1;
            leg = Leg { beats, speed: metres / (f32::from(beats) * seconds), final_speed: next };
        }
        (leg.beats > 1).then_some(leg)
    }

    /// Returns the speed for the beat after a leg of so many metres, unless the driver must be awake
    /// by then.
    fn next_speed(&self, leg: &Leg, metres: f32) -> Option<f32> {
        let ego = Ego { speed: leg.final_speed, ..*self.ego };
        let to_line = self.to_stop_line - metres;
        if self.is_head && to_line < JunctionClaims::claiming_distance(&ego) {
            return None;
        }
        let cap = self.limits.cap_at(self.path.odometer() + f64::from(metres), &ego)?;
        let cruise = self.limits.cruise;
        let following = self.leader.map_or(f32::MAX, |it| {
            let gap = it.gap + it.speed * f32::from(leg.beats) * ego.seconds - metres;
            following_acceleration(ego.style, ego.speed, gap, it.speed, it.least_gap)
        });
        let acceleration = free_acceleration(ego.style, ego.speed, cruise).at_most(following);
        let speed = (ego.speed + acceleration * ego.seconds).at_most(cruise.at_least(ego.speed));
        Some(speed.at_most(cap).at_most(ego.approach_speed(to_line, 0.0)))
    }
}
