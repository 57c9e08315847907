//! Chooses which regions load and unload.
//!
//! Regions within sight of an observer load at once. Those further out load a few each tick,
//! nearest first, for as long as `regions.limit` and the far tier's budget have room. Hysteresis in
//! distance, time and budget keeps a region at the edge from loading and unloading over and over.

use townsfolk_content::Settings;
use townsfolk_messages::{RegionId, Tick};
use townsfolk_world::World;

use super::{RESELECT_INTERVAL_TICKS, Streaming};
use crate::city::{context::CityContext, regions::RegionSummary};

/// The fraction of the far budget up to which further regions load. Loaded regions may use it all.
const LOADING_BUDGET_FRACTION: f32 = 0.9;

/// Estimates how many residents each region would add to the far tier if it were loaded.
pub struct ResidentLoad<'a> {
    summaries: &'a [RegionSummary],
    /// How many residents each person who exists now stands for, once all residents are spawned.
    residents_per_person: f32,
    /// Whether the town has more residents than the far tier's budget.
    pub is_limited: bool,
    /// Whether it is limited, and residents are still being spawned.
    pub is_growing: bool,
}

impl<'a> ResidentLoad<'a> {
    pub fn new(context: &CityContext, summaries: &'a [RegionSummary], is_housing: bool) -> Self {
        let settings = &context.world().settings;
        let residents = settings.population.residents;
        let is_limited = residents > settings.tiers.far_budget;
        let people = context.population.people().max(1);
        let residents_per_person = if is_limited { residents as f32 / people as f32 } else { 0.0 };
        Self { summaries, residents_per_person, is_limited, is_growing: is_limited && is_housing }
    }

    fn residents_in(&self, region: RegionId) -> f32 {
        let people: u32 = self.summaries[region.index()].tier_counts.iter().sum();
        self.residents_per_person * people as f32
    }
}

/// How urgently a region is wanted.
#[derive(Clone, Copy, PartialEq)]
enum LoadNeed {
    /// The region must be loaded in this tick.
    AtOnce,
    /// The region joins the queue to load. The value is the bit pattern of its distance in
    /// metres, which sorts as the distance does.
    Queued(u32),
    /// The region may unload, after `regions.unload_after`.
    None,
    /// The host has forced the region to unload.
    Forbidden,
}

impl Streaming {
    /// Chooses afresh which regions should be loaded, if that is due. Returns the regions that it
    /// has loaded or unloaded at once.
    pub(super) fn reselect_regions_if_due(
        &mut self,
        context: &CityContext,
        load: &ResidentLoad,
    ) -> Option<Vec<RegionId>> {
        let now = context.now;
        let world = context.world();
        let held = self.held_regions(context);
        let must_load =
            |region: &RegionId| !self.is_loaded(*region) && !self.forced.contains_key(region);
        if now < self.next_review && !held.iter().any(must_load) {
            return None;
        }
        let unloads_at_once = self.last_review == Tick(0) || load.is_growing;
        self.last_review = now;
        self.next_review =
            if held.is_empty() { Tick::NEVER } else { now + RESELECT_INTERVAL_TICKS };

        let mut needs: Vec<_> =
            world.regions.ids().map(|id| self.load_need_of(id, world)).collect();
        for region in held.iter().filter(|region| !self.forced.contains_key(region)) {
            needs[region.index()] = LoadNeed::AtOnce;
        }
        self.fill_load_queue(&mut needs, world, load);

        let old_unload_at = std::mem::take(&mut self.unload_at);
        let unload_delay = world.clock.ticks(world.settings.regions.unload_after);
        let mut changed = Vec::new();
        for region in world.regions.ids() {
            match (needs[region.index()], self.is_loaded(region)) {
                (LoadNeed::None, true) if !unloads_at_once => {
                    let due = old_unload_at.get(&region).copied().unwrap_or(now + unload_delay);
                    self.unload_at.insert(region, due);
                }
                (LoadNeed::AtOnce, false) | (LoadNeed::None | LoadNeed::Forbidden, true) => {
                    changed.push(region)
                }
                _ => {}
            }
        }
        self.toggle_loaded(&changed);
        Some(changed)
    }

    /// Loads and unloads up to `regions.per_tick` of the regions that wait for each. Returns them.
    pub(super) fn advance_queues(&mut self, now: Tick, world: &World) -> Vec<RegionId> {
        let most = world.settings.regions.per_tick;
        let mut changed = self.load_queue.split_off(self.load_queue.len().saturating_sub(most));
        let due = self.unload_at.extract_if(.., |_, &mut due| due <= now);
        changed.extend(due.take(most).map(|(region, _)| region));
        self.toggle_loaded(&changed);
        changed
    }

    fn toggle_loaded(&mut self, regions: &[RegionId]) {
        regions.iter().for_each(|region| self.is_loaded[region.index()] ^= true);
    }

    /// The regions that must be loaded for one person's sake. They hold a pinned person or are
    /// about to, or they are passing an outlier on: a player who travels far is never unloaded on
    /// the way.
    fn held_regions(&self, context: &CityContext) -> Vec<RegionId> {
        let directory = &**context.directory;
        let mut held = self.regions_with_outliers(directory);
        held.retain(|&region| self.is_loaded(region));
        for &person in &self.pinned {
            if let Some(holding_region) = directory.holding_region(person) {
                held.extend([holding_region, directory.route(person)]);
            }
        }
        held
    }

    /// Whether the observers or the host call for a region to be loaded.
    pub(super) fn is_wanted(&self, region: RegionId, world: &World) -> bool {
        matches!(self.load_need_of(region, world), LoadNeed::AtOnce | LoadNeed::Queued(_))
    }

    fn load_need_of(&self, region: RegionId, world: &World) -> LoadNeed {
        let Settings { regions, tiers, sight, .. } = &*world.settings;
        let margin = if self.is_loaded(region) { regions.unload_margin } else { 0.0 };
        let mut nearest = f32::INFINITY;
        // The weighted distance counts a region outside an observer's view cone as further away.
        let mut nearest_weighted = f32::INFINITY;
        for observer in self.observers.values() {
            let distance = world.regions.distance(region, observer.position);
            let weighted =
                observer.weighted_distance(distance, world.regions.centre(region), tiers);
            nearest = nearest.min(distance);
            nearest_weighted = nearest_weighted.min(weighted);
        }
        let urgent_radius = tiers.mid.max(tiers.near).max(sight.range).max(sight.close);
        match self.forced.get(&region) {
            Some(true) => LoadNeed::AtOnce,
            Some(false) => LoadNeed::Forbidden,
            None if !regions.by_observers => LoadNeed::None,
            None if self.observers.is_empty() || nearest <= urgent_radius + margin => {
                LoadNeed::AtOnce
            }
            None if nearest_weighted <= regions.load_radius + margin => {
                LoadNeed::Queued((nearest_weighted - margin).max(0.0).to_bits())
            }
            None => LoadNeed::None,
        }
    }

    /// Queues the nearest regions whose need is [`LoadNeed::Queued`], as many as the limits have
    /// room for. The need of the rest becomes [`LoadNeed::None`].
    fn fill_load_queue(&mut self, needs: &mut [LoadNeed], world: &World, load: &ResidentLoad) {
        let mut at_once = Vec::new();
        let mut queued = Vec::new();
        for region in world.regions.ids() {
            match needs[region.index()] {
                LoadNeed::AtOnce => at_once.push(region),
                LoadNeed::Queued(distance) => queued.push((distance, region)),
                LoadNeed::None | LoadNeed::Forbidden => {}
            }
        }
        queued.sort_unstable();
        let room = world.settings.regions.limit.saturating_sub(at_once.len());
        let admitted = room.min(self.count_within_far_budget(&at_once, &queued, world, load));
        for (_, region) in queued.drain(admitted..) {
            needs[region.index()] = LoadNeed::None;
        }
        let farthest_first = queued.into_iter().rev().map(|(_, region)| region);
        self.load_queue = farthest_first.filter(|&region| !self.is_loaded(region)).collect();
    }

    /// How many of the regions `queued` fit the far budget, beside those that load `at_once`.
    fn count_within_far_budget(
        &self,
        at_once: &[RegionId],
        queued: &[(u32, RegionId)],
        world: &World,
        load: &ResidentLoad,
    ) -> usize {
        let budget = world.settings.tiers.far_budget as f32;
        let mut residents: f32 = at_once.iter().map(|&region| load.residents_in(region)).sum();
        let fits = |&&(_, region): &&(u32, RegionId)| {
            residents += load.residents_in(region);
            residents <= budget * if self.is_loaded(region) { 1.0 } else { LOADING_BUDGET_FRACTION }
        };
        queued.iter().take_while(fits).count()
    }
}
