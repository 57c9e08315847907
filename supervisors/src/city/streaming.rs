//! Which regions are loaded: those near an observer, or all if there is none.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{ObserverId, RegionId, Tick};
use townsfolk_world::World;

use crate::MAX_OBSERVERS;

/// While observers only move, regions and tiers are reviewed once in this many ticks.
const REVIEW_TICKS: u64 = 8;

/// Metres. An observer that moves this far at once has been teleported, and is reviewed at once.
const JUMP: f32 = 20.0;

#[derive(Serialize, Deserialize)]
pub struct Streaming {
    pub observers: Arc<BTreeMap<ObserverId, Vec3>>,
    is_loaded: Vec<bool>,
    forced: BTreeMap<RegionId, bool>,
    last_review: Tick,
    next_review: Tick,
}

impl Streaming {
    pub fn new(regions: usize) -> Self {
        let (observers, forced, last_review) = Default::default();
        Self {
            observers,
            is_loaded: vec![true; regions],
            forced,
            last_review,
            next_review: Tick::NEVER,
        }
    }

    pub fn positions(&self) -> Vec<Vec3> {
        self.observers.values().copied().collect()
    }

    pub fn is_loaded(&self, region: RegionId) -> bool {
        self.is_loaded[region.index()]
    }

    /// Adds, moves or removes an observer. Returns false if there would be too many.
    pub fn set_observer(&mut self, id: ObserverId, position: Option<Vec3>) -> bool {
        let is_known = self.observers.contains_key(&id);
        let before = match position {
            Some(_) if !is_known && self.observers.len() == MAX_OBSERVERS => return false,
            Some(position) => Arc::make_mut(&mut self.observers).insert(id, position),
            None => Arc::make_mut(&mut self.observers).remove(&id),
        };
        let is_a_step = before.zip(position).is_some_and(|(from, to)| from.distance(to) < JUMP);
        let delay = if is_a_step { REVIEW_TICKS } else { 0 };
        self.next_review = self.next_review.min(self.last_review + delay);
        true
    }

    pub fn force(&mut self, region: RegionId, is_loaded: Option<bool>) {
        match is_loaded {
            Some(is_loaded) => self.forced.insert(region, is_loaded),
            None => self.forced.remove(&region),
        };
        self.next_review = self.last_review;
    }

    /// If a review is due, the regions that it loads or unloads. Those in `overhanging` are
    /// passing someone on, and wait for that: a player who travels far is never unloaded on the way.
    pub fn review(
        &mut self,
        now: Tick,
        world: &World,
        overhanging: &[RegionId],
    ) -> Option<Vec<RegionId>> {
        if now < self.next_review {
            return None;
        }
        (self.last_review, self.next_review) =
            (now, if overhanging.is_empty() { Tick::NEVER } else { now + REVIEW_TICKS });

        let (regions, tiers) = (&world.settings.regions, &world.settings.tiers);
        let radius = regions.load_radius.max(tiers.mid).max(tiers.near);
        let should_load = |region: RegionId| {
            let reach = radius + if self.is_loaded(region) { regions.unload_margin } else { 0.0 };
            let is_seen =
                self.observers.values().any(|&at| world.regions.distance(region, at) <= reach)
                    || self.is_loaded(region) && overhanging.contains(&region);
            self.forced.get(&region).copied().unwrap_or(is_seen || self.observers.is_empty())
        };
        let changed: Vec<_> =
            world.regions.ids().filter(|&id| should_load(id) != self.is_loaded(id)).collect();
        changed.iter().for_each(|region| self.is_loaded[region.index()] ^= true);
        Some(changed)
    }
}
