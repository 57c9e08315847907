//! Stores a region's bodies as a structure of arrays, and keeps the indexes over them up to date.
//!
//! The arrays are partitioned: bodies that have a trip come first, so that a tick never reads the
//! bodies that stand still. A body's index therefore changes whenever it starts or stops moving.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use townsfolk_content::geometry::Bounds;
use townsfolk_messages::AgentId;

use super::{
    body::{Body, MoveState, Presence},
    changes::{ChangeTracker, PageChanges},
    near_index::NearIndex,
    pose::Pose,
    route_bounds::RouteBounds,
    route_queue::RouteQueue,
    standing_grid::StandingGrid,
    tier_sweep::TierSweep,
};
use crate::{lod::tier::Tier, packed};

/// The bodies of one region. `ids`, `poses` and `move_states` are parallel arrays.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Bodies {
    /// The agent that each body belongs to.
    pub(super) ids: Vec<AgentId>,
    /// Each body's pose.
    pub(super) poses: Vec<Pose>,
    /// Each body's traits and trip.
    pub(super) move_states: Vec<MoveState>,
    /// The number of bodies that have a trip. They are at the front of the arrays.
    moving: usize,
    /// The bodies that wait for a route.
    pub(super) route_queue: RouteQueue,
    /// The number of bodies in each tier, indexed by `Tier`.
    tier_counts: [u32; 4],
    /// The number of bodies that would be near, mid and far if there were no tier budgets.
    desired_tier_counts: [u32; 3],
    /// The progress of tier reviews through the bodies that stand still.
    pub(super) sweep: TierSweep,
    /// Each body's index in the arrays.
    #[serde(skip)]
    index: FxHashMap<AgentId, u32>,
    /// The pages of the arrays that have changed since they were last published.
    #[serde(skip)]
    changes: ChangeTracker,
    /// The bodies that stand still outdoors, by position.
    #[serde(skip)]
    standing: StandingGrid,
    /// The bodies in the near tier.
    #[serde(skip)]
    near: NearIndex,
    /// A box round the loaded walkers' routes.
    #[serde(skip)]
    pub(super) route_bounds: RouteBounds,
    /// The bodies whose tier and region must be checked before this tick ends, for example because
    /// they were teleported.
    #[serde(skip)]
    pub(super) placed: Vec<AgentId>,
    /// The bodies that have been told to cross a link since the last step.
    #[serde(default)]
    pub(super) new_crossings: Vec<AgentId>,
}

impl Bodies {
    /// Rebuilds the indexes, which are not saved. `bounds` is the region's square.
    pub fn reindex(&mut self, bounds: Bounds) {
        self.index = self.ids.iter().copied().zip(0..).collect();
        self.changes = ChangeTracker::all_changed(self.count());
        self.standing = StandingGrid::new(bounds);
        self.near = self
            .range(0..self.count())
            .filter(|(_, pose)| pose.tier == Tier::Near)
            .map(|(id, _)| id)
            .collect();
        for index in 0..self.count() {
            self.move_states[index].grid_entry = None;
            self.update_standing(index);
        }
        self.refit_route_bounds();
    }

    /// Adds a body that has just spawned or has come from another region.
    pub fn insert(&mut self, Body { id, pose, move_state }: Body) {
        let index = self.count();
        let has_trip = move_state.trip.is_some();
        let needs_route = move_state.trip.as_ref().is_some_and(|trip| trip.planned_for.is_none());
        self.tier_counts[pose.tier as usize] += 1;
        self.desired_tier_counts[move_state.desired_tier as usize] += 1;
        self.index.insert(id, index as u32);
        if pose.tier == Tier::Near {
            self.near.set(id, true);
        }
        self.sweep.count_new_standing_body();
        packed::push(&mut self.ids, id);
        packed::push(&mut self.poses, pose);
        packed::push(&mut self.move_states, move_state);
        self.changes.resize(self.count());
        self.changes.mark_all(index);
        // The body may have been teleported again while it was being handed to this region.
        self.placed.extend((pose.teleports > 0 || pose.is_hosted).then_some(id));
        if has_trip {
            self.set_moving(index);
        } else {
            self.update_standing(index);
        }
        if needs_route {
            self.route_queue.push(id);
        }
    }

    /// Takes a body out of the region. It keeps its trip, so that it can walk on in another.
    pub fn remove(&mut self, id: AgentId) -> Option<Body> {
        let index = self.set_still(self.find(id)?);
        self.swap(index, self.count() - 1);
        self.index.remove(&id);
        self.near.set(id, false);
        self.ids.pop();
        let pose = self.poses.pop()?;
        let mut move_state = self.move_states.pop()?;
        packed::trim(&mut self.ids);
        packed::trim(&mut self.poses);
        packed::trim(&mut self.move_states);
        packed::trim_index(&mut self.index);
        self.standing.replace(id, move_state.grid_entry.take(), None);
        self.tier_counts[pose.tier as usize] -= 1;
        self.desired_tier_counts[move_state.desired_tier as usize] -= 1;
        self.changes.resize(self.count());
        Some(Body { id, pose, move_state })
    }

    /// Returns the number of bodies, in all tiers.
    pub fn count(&self) -> usize {
        self.ids.len()
    }

    /// Returns an agent's pose, if its body is in this region.
    pub fn pose(&self, id: AgentId) -> Option<&Pose> {
        Some(&self.poses[self.find(id)?])
    }

    /// Returns all the poses, in the order of the arrays.
    pub fn poses(&self) -> &[Pose] {
        &self.poses
    }

    /// Returns the ids and poses in a range of the arrays.
    pub fn range(&self, range: Range<usize>) -> impl Iterator<Item = (AgentId, &Pose)> {
        self.ids[range.clone()].iter().copied().zip(&self.poses[range])
    }

    /// Returns the saved state of one body, for hashing.
    pub fn state(&self, id: AgentId) -> Option<impl Serialize> {
        self.find(id).map(|index| (&self.poses[index], &self.move_states[index]))
    }

    /// Returns the bodies in the near tier whose [sense phase](super::sense_phase) is in `phases`.
    pub fn near_in_phases(&self, phases: RangeInclusive<u8>) -> impl Iterator<Item = AgentId> {
        self.near.in_phases(phases)
    }

    /// Returns the number of bodies in each tier, indexed by `Tier`.
    pub fn tier_counts(&self) -> [u32; 4] {
        self.tier_counts
    }

    /// Returns how many bodies would be near, and how many mid, if there were no tier budgets.
    pub fn desired_tier_counts(&self) -> [u32; 2] {
        [self.desired_tier_counts[0], self.desired_tier_counts[1]]
    }

    /// Whether the near tier or the mid tier has more bodies than `budget` allows.
    pub fn is_over_budget(&self, budget: [u32; 2]) -> bool {
        self.tier_counts[0] > budget[0] || self.tier_counts[1] > budget[1]
    }

    /// Whether some standing bodies have not had a tier review since an observer last moved.
    pub fn is_sweep_unfinished(&self) -> bool {
        self.sweep.is_unfinished()
    }

    /// Sets whether a body asks for the near tier at any distance from the observers.
    pub fn pin(&mut self, id: AgentId, is_pinned: bool) {
        if let Some(index) = self.find(id) {
            self.move_states[index].is_pinned = is_pinned;
            self.placed.push(id);
        }
    }

    /// Records that the data published with a body has changed, and updates the body's presence.
    pub fn mark_profile_changed(&mut self, id: AgentId, presence: Presence) {
        let Some(index) = self.find(id) else { return };
        if std::mem::replace(&mut self.move_states[index].presence, presence) != presence {
            self.update_standing(index);
            self.placed.push(id);
        }
        self.changes.mark_profile(index);
    }

    /// Returns what has changed in each page since the last call of [`Self::clear_changes`].
    pub fn changed_pages(&self) -> &[PageChanges] {
        self.changes.pages()
    }

    /// Resets the dirty flags, after the changes have been published.
    pub fn clear_changes(&mut self) {
        self.changes.clear();
    }

    /// Returns the index of an agent's body in the arrays.
    pub(super) fn find(&self, id: AgentId) -> Option<usize> {
        self.index.get(&id).map(|&index| index as usize)
    }

    /// Returns the number of bodies that have a trip. They are at the front of the arrays.
    #[inline]
    pub(super) fn moving_count(&self) -> usize {
        self.moving
    }

    /// Returns the grid of the bodies that stand still.
    pub(super) fn standing(&self) -> &StandingGrid {
        &self.standing
    }

    /// Prefetches the heap data of the bodies that a loop will reach soon: the trip of the body
    /// six iterations ahead, and the next corner of the body three ahead. `upcoming` gives the
    /// index of the body that is a given number of iterations ahead.
    #[inline]
    pub(super) fn prefetch_trips(&self, upcoming: impl Fn(usize) -> Option<usize>) {
        let trip = |ahead| self.move_states.get(upcoming(ahead)?)?.trip.as_deref();
        if let Some(trip) = trip(6) {
            packed::prefetch(trip);
            packed::prefetch(&trip.corners);
        }
        trip(3).and_then(|trip| trip.corners.last()).into_iter().for_each(packed::prefetch);
    }

    /// Records that a pose must be published again.
    #[inline]
    pub(super) fn mark_pose_changed(&mut self, index: usize) {
        self.changes.mark_pose(index);
    }

    /// Sets a body's tier, and updates the counts and indexes that depend on it.
    pub(super) fn set_tier(&mut self, index: usize, tier: Tier) {
        let previous = std::mem::replace(&mut self.poses[index].tier, tier);
        if previous != tier {
            self.tier_counts[previous as usize] -= 1;
            self.tier_counts[tier as usize] += 1;
            self.near.set(self.ids[index], tier == Tier::Near);
            self.changes.mark_all(index);
            self.update_standing(index);
            if previous == Tier::Unloaded {
                self.cover_route_of(index);
            }
        }
    }

    /// Sets the tier that a body would have without budgets, and updates the counts.
    pub(super) fn set_desired_tier(&mut self, index: usize, tier: Tier) {
        let previous = std::mem::replace(&mut self.move_states[index].desired_tier, tier);
        self.desired_tier_counts[previous as usize] -= 1;
        self.desired_tier_counts[tier as usize] += 1;
    }

    /// Moves a body that has a new trip into the moving partition. This may change its index.
    pub(super) fn set_moving(&mut self, index: usize) {
        self.cover_route_of(index);
        if index >= self.moving {
            self.swap(index, self.moving);
            self.moving += 1;
            self.update_standing(self.moving - 1);
        }
    }

    /// Moves a body out of the moving partition, and returns its new index.
    pub(super) fn set_still(&mut self, index: usize) -> usize {
        if index >= self.moving {
            return index;
        }
        if self.move_states[index].trip.as_ref().is_some_and(|trip| trip.planned_for.is_none()) {
            self.route_queue.cancel(self.ids[index]);
        }
        self.moving -= 1;
        self.sweep.count_new_standing_body();
        self.swap(index, self.moving);
        self.update_standing(self.moving);
        self.moving
    }

    /// Updates a body's entry in the standing grid. Call it whenever a body starts or stops moving,
    /// and whenever a standing body's position, tier or presence changes.
    pub(super) fn update_standing(&mut self, index: usize) {
        let pose = &self.poses[index];
        let state = &mut self.move_states[index];
        let is_standing = index >= self.moving
            && pose.tier != Tier::Unloaded
            && state.presence == Presence::Outdoors;
        let entry = is_standing.then(|| self.standing.entry_for(pose, state.size));
        if state.grid_entry != entry {
            let old = std::mem::replace(&mut state.grid_entry, entry);
            self.standing.replace(self.ids[index], old, entry);
        }
    }

    /// Exchanges the places of two bodies in the arrays.
    fn swap(&mut self, a: usize, b: usize) {
        self.ids.swap(a, b);
        self.poses.swap(a, b);
        self.move_states.swap(a, b);
        for index in [a, b] {
            self.index.insert(self.ids[index], index as u32);
            // The swap may have moved the body to an index that the tier sweep has already passed.
            self.placed.extend(self.sweep.is_unfinished().then_some(self.ids[index]));
            self.changes.mark_all(index);
        }
    }
}
