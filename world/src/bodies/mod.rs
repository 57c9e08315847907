//! The bodies of one region, in packed arrays with those that move at the front.

mod body;
mod hosted;
mod mover;

use std::{collections::VecDeque, ops::Range};

pub use body::{Body, Pose};
use body::{Course, Trip};
use glam::Vec3;
pub use mover::{Moved, Surroundings};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, Cause, Tick,
    intent::{Gait, Intent, IntentRevision},
};

use crate::tier::Tier;

/// Changes are tracked for this many neighbouring bodies together.
pub const PAGE: usize = 64;
/// Metres. A target that has moved no farther keeps its route.
const SAME_TARGET: f32 = 1.0;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Bodies {
    ids: Vec<AgentId>,
    poses: Vec<Pose>,
    courses: Vec<Course>,
    /// The first this many have a trip. No tick looks at the rest.
    moving: usize,
    /// Those whose trips await a route, oldest first.
    unplanned: VecDeque<AgentId>,
    census: [u32; 4],
    #[serde(skip)]
    index: FxHashMap<AgentId, u32>,
    #[serde(skip)]
    changed_pages: Vec<Changed>,
    /// Those that were put somewhere in this tick, and whose tier and region may be wrong.
    #[serde(skip)]
    placed: Vec<AgentId>,
}

/// What has changed in a page of bodies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Changed {
    pub poses: bool,
    /// Who is there, in which tier, or what else is published beside the poses.
    pub profiles: bool,
}

const ALL_CHANGED: Changed = Changed { poses: true, profiles: true };

impl Bodies {
    /// Rebuilds what is not saved.
    pub fn reindex(&mut self) {
        self.index = self.ids.iter().copied().zip(0..).collect();
        self.changed_pages = vec![ALL_CHANGED; self.ids.len().div_ceil(PAGE)];
    }

    pub fn insert(&mut self, body: Body) {
        let at = self.ids.len();
        let trip = body.course.trip.as_ref().map(|trip| trip.planned_for.is_none());
        self.census[body.pose.tier as usize] += 1;
        self.index.insert(body.id, at as u32);
        self.ids.push(body.id);
        self.poses.push(body.pose);
        self.courses.push(body.course);
        self.changed_pages.resize(self.ids.len().div_ceil(PAGE), ALL_CHANGED);
        self.changed_pages[at / PAGE] = ALL_CHANGED;
        // It may have been teleported again on its way here.
        self.placed.extend((body.pose.teleports > 0 || body.pose.is_hosted).then_some(body.id));
        if let Some(is_unplanned) = trip {
            self.set_moving(at);
            self.unplanned.extend(is_unplanned.then_some(body.id));
        }
    }

    pub fn remove(&mut self, id: AgentId) -> Option<Body> {
        let at = self.set_still(self.find(id)?);
        self.swap(at, self.ids.len() - 1);
        self.index.remove(&id);
        self.ids.pop();
        let (pose, course) = (self.poses.pop()?, self.courses.pop()?);
        self.census[pose.tier as usize] -= 1;
        self.changed_pages.truncate(self.ids.len().div_ceil(PAGE));
        Some(Body { id, pose, course })
    }

    pub fn pose(&self, id: AgentId) -> Option<&Pose> {
        Some(&self.poses[self.find(id)?])
    }

    pub fn count(&self) -> usize {
        self.ids.len()
    }

    /// How many bodies are in each tier.
    pub fn census(&self) -> [u32; 4] {
        self.census
    }

    pub fn range(&self, range: Range<usize>) -> impl Iterator<Item = (AgentId, &Pose)> {
        self.ids[range.clone()].iter().copied().zip(&self.poses[range])
    }

    /// Gives a body a new intent, from tick `now` on. An old revision is ignored.
    pub fn revise(&mut self, id: AgentId, new: IntentRevision, cause: Cause, now: Tick, step: f32) {
        let Some(at) = self.find(id).filter(|&at| new.revision > self.courses[at].revision) else {
            return;
        };
        let (pose, course) = (&mut self.poses[at], &mut self.courses[at]);
        pose.position = pose.position_at(now.previous(), step);
        pose.as_of = now.previous().max(pose.as_of);
        course.revision = new.revision;
        self.mark(at);
        match new.intent {
            Intent::Move { target, gait } => self.set_off(at, target, gait, cause, now),
            Intent::Stand { heading } => {
                let pose = self.halt(at, now, step);
                pose.heading = heading.unwrap_or(pose.heading);
            }
            _ => {}
        }
    }

    /// Stops a body where it is, and ends its trip without a report.
    fn halt(&mut self, at: usize, now: Tick, step: f32) -> &mut Pose {
        let at = self.set_still(at);
        self.mark(at);
        self.courses[at].trip = None;
        let pose = &mut self.poses[at];
        pose.hold(now, step);
        (pose.velocity, pose.due) = (Vec3::ZERO, Tick::NEVER);
        pose
    }

    fn set_off(&mut self, at: usize, target: Vec3, gait: Gait, cause: Cause, now: Tick) {
        let before = self.courses[at].trip.take();
        let was_queued = before.as_ref().is_some_and(|trip| trip.planned_for.is_none());
        let (mut corners, planned_for) =
            before.map_or((Vec::new(), None), |trip| (trip.corners, trip.planned_for));
        let planned_for = planned_for.filter(|planned| planned.distance(target) <= SAME_TARGET);
        if let Some(end) = corners.first_mut().filter(|_| planned_for.is_some()) {
            *end = target;
        }
        self.poses[at].due = if corners.is_empty() { Tick::NEVER } else { now };
        self.courses[at].trip = Some(Box::new(Trip { target, gait, cause, corners, planned_for }));
        self.unplanned.extend((planned_for.is_none() && !was_queued).then_some(self.ids[at]));
        self.set_moving(at);
    }

    pub fn set_tier(&mut self, id: AgentId, tier: Tier) {
        if let Some(at) = self.find(id) {
            self.set_tier_at(at, tier);
        }
    }

    /// Notes that something which is published with this body has changed.
    pub fn touch(&mut self, id: AgentId) {
        if let Some(at) = self.find(id) {
            self.changed_pages[at / PAGE].profiles = true;
        }
    }

    /// The pages that have changed since the last call, in order.
    pub fn take_changed_pages(&mut self) -> Vec<(usize, Changed)> {
        let pages = self.changed_pages.iter_mut().map(std::mem::take).enumerate();
        pages.filter(|(_, changed)| changed.poses || changed.profiles).collect()
    }

    fn find(&self, id: AgentId) -> Option<usize> {
        self.index.get(&id).map(|&at| at as usize)
    }

    fn mark(&mut self, at: usize) {
        self.changed_pages[at / PAGE].poses = true;
    }

    fn set_tier_at(&mut self, at: usize, tier: Tier) {
        let before = std::mem::replace(&mut self.poses[at].tier, tier);
        if before != tier {
            self.census[before as usize] -= 1;
            self.census[tier as usize] += 1;
            self.changed_pages[at / PAGE] = ALL_CHANGED;
        }
    }

    fn set_moving(&mut self, at: usize) {
        if at >= self.moving {
            self.swap(at, self.moving);
            self.moving += 1;
        }
    }

    /// Takes a body out of the moving ones, and returns its new index.
    fn set_still(&mut self, at: usize) -> usize {
        if at >= self.moving {
            return at;
        }
        if self.courses[at].trip.as_ref().is_some_and(|trip| trip.planned_for.is_none()) {
            let id = self.ids[at];
            self.unplanned.retain(|&queued| queued != id);
        }
        self.moving -= 1;
        self.swap(at, self.moving);
        self.moving
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.ids.swap(a, b);
        self.poses.swap(a, b);
        self.courses.swap(a, b);
        for at in [a, b] {
            self.index.insert(self.ids[at], at as u32);
            self.changed_pages[at / PAGE] = ALL_CHANGED;
        }
    }
}
