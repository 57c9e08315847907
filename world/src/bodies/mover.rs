//! The pass that plans routes and carries bodies along them.

use glam::Vec3;
use townsfolk_messages::{
    AgentId, Cause, Generational, RegionId, Tick,
    intent::{MoveEnd, MoveReport},
};

use super::Bodies;
use crate::{
    World,
    nav::Router,
    tier::{self, Tier},
};

/// A body that moves every tick has its tier and region looked at once in this many.
const REVIEW_TICKS: u64 = 8;
/// Seconds that a far body may sleep. `space::MAX_STRAY` allows for it.
const LONGEST_SLEEP: f32 = 1.0;

pub struct Surroundings<'a> {
    pub world: &'a World,
    pub now: Tick,
    pub region: RegionId,
    pub observers: &'a [Vec3],
}

/// What a pass found.
#[derive(Debug, Default)]
pub struct Moved {
    pub reports: Vec<(AgentId, MoveReport, Cause)>,
    /// Bodies that have walked into another region.
    pub strays: Vec<(AgentId, RegionId)>,
}

impl Bodies {
    /// Moves every body that is due, and returns the next tick at which one will be.
    pub fn advance(
        &mut self,
        around: &Surroundings,
        router: &mut Router,
        moved: &mut Moved,
    ) -> Tick {
        self.plan(around, router, moved);
        let mut next = if self.unplanned.is_empty() { Tick::NEVER } else { around.now + 1 };
        // Backwards, because a body that arrives changes places with the last that moves.
        for at in (0..self.moving).rev() {
            if self.poses[at].due <= around.now && !self.step(at, around, moved) {
                self.end_trip(at, MoveEnd::Arrived, moved);
            } else {
                next = next.min(self.poses[at].due);
            }
        }
        self.review_placed(around, moved);
        next
    }

    /// Gives the bodies that were put somewhere their tiers, and finds those that must change region.
    pub fn review_placed(&mut self, around: &Surroundings, moved: &mut Moved) {
        if self.placed.is_empty() {
            return;
        }
        while let Some(id) = self.placed.pop() {
            let Some(at) = self.find(id) else { continue };
            if self.poses[at].tier != Tier::Unloaded {
                self.review_tier(at, around);
            }
            let to = around.world.regions.leaves(around.region, self.poses[at].position);
            moved.strays.extend(to.map(|to| (id, to)));
        }
        moved.strays.sort_unstable();
        moved.strays.dedup_by_key(|&mut (id, _)| id);
    }

    /// Gives every body its tier afresh, as when observers have moved.
    pub fn review_tiers(&mut self, around: &Surroundings) {
        (0..self.ids.len()).for_each(|at| self.review_tier(at, around));
    }

    /// Gives one body its tier, as when it has arrived or been loaded.
    pub fn review_tier_of(&mut self, id: AgentId, around: &Surroundings) {
        if let Some(at) = self.find(id) {
            self.review_tier(at, around);
        }
    }

    fn review_tier(&mut self, at: usize, around: &Surroundings) {
        let pose = &mut self.poses[at];
        let position = pose.position_at(around.now, around.world.clock.step());
        let distance = tier::distance_to_nearest(position, around.observers);
        let tier = tier::at_distance(distance, pose.tier, &around.world.settings.tiers);
        if tier != Tier::Far && !pose.is_hosted && pose.due != Tick::NEVER {
            pose.due = pose.due.min(around.now + 1);
        }
        self.set_tier_at(at, tier);
    }

    fn plan(&mut self, around: &Surroundings, router: &mut Router, moved: &mut Moved) {
        for _ in 0..around.world.settings.walking.routes_per_tick {
            let Some(at) = self.unplanned.pop_front().and_then(|id| self.find(id)) else { return };
            let (pose, course) = (&mut self.poses[at], &mut self.courses[at]);
            let Some(trip) = &mut course.trip else { continue };
            pose.hold(around.now, around.world.clock.step());
            match router.route(&around.world.ways, pose.position, trip.target, course.side) {
                Some(corners) => {
                    (trip.corners, trip.planned_for) = (corners, Some(trip.target));
                    trip.corners.reverse();
                    (pose.as_of, pose.due) = (around.now.previous(), around.now);
                }
                None => self.end_trip(at, MoveEnd::NoPath, moved),
            }
        }
    }

    /// Brings one body up to the present, and returns whether it has farther to go.
    fn step(&mut self, at: usize, around: &Surroundings, moved: &mut Moved) -> bool {
        let Surroundings { world, now, .. } = *around;
        let (id, pose, course) = (self.ids[at], &mut self.poses[at], &mut self.courses[at]);
        let Some(gait) = course.trip.as_ref().map(|trip| trip.gait) else { return false };
        let speed = course.speed(gait, &world.settings.walking);
        let step = world.clock.step();
        let seconds = now.since(pose.as_of) as f32 * step;
        pose.before = pose.before(now, step);
        let to_corner = course.trip.as_mut().and_then(|trip| trip.follow(pose, speed, seconds));
        let is_far = pose.tier == Tier::Far;
        let sleep = to_corner.filter(|_| is_far).map_or(0.0, |seconds| seconds.min(LONGEST_SLEEP));
        (pose.as_of, pose.due) = (now, now + ((sleep / step) as u64).max(1));
        let is_waiting =
            to_corner.is_none() && course.trip.as_ref().is_some_and(|t| t.planned_for.is_none());
        if is_waiting {
            (pose.velocity, pose.due) = (Vec3::ZERO, Tick::NEVER);
        }
        let position = pose.position;
        self.mark(at);
        let is_its_turn = (now.0 + u64::from(id.index())).is_multiple_of(REVIEW_TICKS);
        if is_far || is_its_turn || to_corner.is_none() {
            self.review_tier(at, around);
            moved.strays.extend(world.regions.leaves(around.region, position).map(|to| (id, to)));
        }
        to_corner.is_some() || is_waiting
    }

    fn end_trip(&mut self, at: usize, end: MoveEnd, moved: &mut Moved) {
        let (pose, course) = (&mut self.poses[at], &mut self.courses[at]);
        (pose.velocity, pose.due) = (Vec3::ZERO, Tick::NEVER);
        if let Some(trip) = course.trip.take() {
            let report = MoveReport { revision: course.revision, end };
            moved.reports.push((self.ids[at], report, trip.cause));
        }
        self.set_still(at);
    }
}
