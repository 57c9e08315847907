//! People among vehicles: at the kerb, under the wheels, and in a seat.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, Tick};

use super::{Bodies, Presence, Surroundings};
use crate::{
    tier::Tier,
    traffic::{Danger, LOOK_EVERY, Mark, Outline},
};

/// Metres ahead, beyond its next strides, at which a walker looks at the road.
const LOOK_AHEAD: f32 = 0.5;
/// Metres a second above which someone is in too much of a hurry to.
const HEEDLESS: f32 = 2.2;

/// Where a vehicle has carried someone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Carriage {
    pub position: Vec3,
    pub velocity: Vec3,
    pub heading: f32,
    pub tier: Tier,
}

impl Bodies {
    /// Holds those at the kerb who must wait, and returns whom drivers must heed.
    pub fn watch_roads(&mut self, danger: &Danger, around: &Surroundings) -> Vec<Mark> {
        let (Surroundings { world, now, .. }, mut marks) = (*around, Vec::new());
        for at in 0..self.count() {
            if let Some(soon) = self.poses.get(at + 4).filter(|_| at + 4 < self.moving) {
                world.fetch_kerb(soon.position);
                self.fetch_trips(|ahead| Some(at + ahead));
            }
            let (pose, course) = (&mut self.poses[at], &mut self.courses[at]);
            if pose.tier == Tier::Unloaded
                || matches!(course.presence, Presence::Indoors | Presence::Aboard)
            {
                continue;
            }
            let (here, mut velocity) =
                (pose.position_at(now.previous(), world.clock.step()), pose.velocity_at(now));
            if let Some(trip) =
                course.trip.as_mut().filter(|trip| trip.speed < HEEDLESS && trip.crossing.is_none())
                && let Some(corner) = trip.corners.last()
            {
                let way = (corner.position - here).normalize_or_zero();
                let ahead = here + way * (LOOK_AHEAD + 1.5 * trip.speed * LOOK_EVERY);
                if danger.holds([here, ahead], f32::from(trip.looks) * LOOK_EVERY, now, world) {
                    (trip.held_until, trip.looks) =
                        (now + world.clock.ticks(LOOK_EVERY).max(1), trip.looks + 1);
                    (trip.headway, trip.outset) = ((now, f32::MAX), None);
                    pose.hold(now, world.clock.step());
                    (pose.velocity, pose.due, velocity) = (Vec3::ZERO, trip.held_until, Vec3::ZERO);
                    self.mark(at);
                } else if trip.held_until + world.clock.ticks(2.0) < now {
                    trip.looks = 0;
                } else {
                    velocity = way * trip.speed;
                }
            }
            danger.mark(self.ids[at], here, velocity, world, &mut marks);
        }
        marks
    }

    /// Those on their feet whom an outline touches.
    pub fn under(&self, outline: &Outline, around: &Surroundings) -> Vec<AgentId> {
        let afoot = self.range(0..self.count()).zip(&self.courses).filter(|((_, pose), course)| {
            pose.tier != Tier::Unloaded && course.presence == Presence::Outdoors
        });
        afoot
            .filter(|((_, pose), _)| {
                outline.touches(
                    pose.position_at(around.now, around.world.clock.step()),
                    around.world.settings.walking.radius,
                )
            })
            .map(|((id, _), _)| id)
            .collect()
    }

    /// Puts someone who is in a vehicle where that has taken it.
    pub fn convey(
        &mut self,
        id: AgentId,
        Carriage { position, velocity, heading, tier }: Carriage,
        around: &Surroundings,
    ) {
        let Some(at) = self.find(id).filter(|&at| self.courses[at].presence == Presence::Aboard)
        else {
            return;
        };
        let pose = self.halt(at, around.now, around.world.clock.step());
        (pose.position, pose.velocity, pose.heading) = (position, velocity, heading);
        if let Some(at) = self.find(id) {
            self.set_tier_at(at, tier.min(Tier::Far));
            self.set_wish(at, tier.min(Tier::Far));
        }
        self.placed.push(id);
    }

    /// Puts someone who has left a vehicle at its door.
    pub fn set_down(&mut self, id: AgentId, position: Vec3, now: Tick, step: f32) {
        if let Some(at) = self.find(id) {
            self.halt(at, now, step).position = position;
        }
    }
}
