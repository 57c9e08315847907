//! World streaming: the observers, and which regions are loaded because of them.
//!
//! A region is loaded if it is near an observer, if the host forces it, or if it holds someone who
//! is pinned. With no observer, all regions are loaded. `selection` makes the choice.

mod selection;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, OnceLock},
};

use glam::Vec3;
use selection::ResidentLoad;
use serde::{Deserialize, Serialize};
use townsfolk_actors::directory::Directory;
use townsfolk_content::geometry::{self, Bounds};
use townsfolk_messages::{
    AgentId, ObserverId, RegionId, Tick, event::EventData, fault::Supervisor,
};
use townsfolk_world::{
    World,
    changes::WorldDiff,
    lod::observer::{self, Observer, ViewCone},
};

use super::{supervision::Part, triggers::Triggers};
use crate::{
    MAX_CHUNKS, MAX_OBSERVERS,
    city::{
        context::{CityContext, CommandFailure},
        regions::RegionSummary,
    },
    region::RegionCommand,
};

/// While observers move without jumping, the regions to load are reselected, and tiers are
/// reassigned, once in this many ticks.
pub const RESELECT_INTERVAL_TICKS: u64 = 8;
/// An observer that moves this many metres at once has been teleported, and the regions to load are
/// reselected at once.
const JUMP_DISTANCE: f32 = 20.0;
/// The ticks within which a teleported person reaches the right region. That allows for two
/// hand-offs, since one may have been under way.
const OUTLIER_TICKS: u64 = 4;
/// The most people who are pinned at once. Each keeps a region loaded.
const MAX_PINNED: usize = 1024;

/// The observers, and the load state of every region.
#[derive(Serialize, Deserialize)]
pub struct Streaming {
    /// Frames share this map.
    observers: Arc<BTreeMap<ObserverId, Observer>>,
    /// The same observers as a list, unless they have changed since it was last asked for.
    #[serde(skip)]
    observer_list: OnceLock<Arc<[Observer]>>,
    /// Whether each region is loaded, by region id.
    is_loaded: Vec<bool>,
    /// The regions that the host has forced to be loaded (`true`) or unloaded (`false`).
    forced: Arc<BTreeMap<RegionId, bool>>,
    /// The regions that are queued to load, with the nearest last.
    load_queue: Vec<RegionId>,
    /// The loaded regions that are no longer wanted, and the tick from which each may unload.
    unload_at: BTreeMap<RegionId, Tick>,
    /// The tick of the last reselection, which is the choice of the regions that should be loaded.
    last_review: Tick,
    /// The tick at which the next reselection is due.
    next_review: Tick,
    /// Whether an observer has appeared or been teleported since the last reselection.
    has_observer_jumped: bool,
    /// The last tick that called for everyone's tier to be reassigned at once, however many
    /// people there are.
    last_full_review: Tick,
    /// The people whom the host holds in the near tier.
    pinned: BTreeSet<AgentId>,
    /// The *outliers*: people whom the host has lately put outside their regions, and when it did.
    outliers: BTreeMap<AgentId, Tick>,
}

impl Streaming {
    /// All regions start loaded.
    pub fn new(region_count: usize) -> Self {
        Self {
            observers: Arc::default(),
            observer_list: OnceLock::new(),
            is_loaded: vec![true; region_count],
            forced: Arc::default(),
            load_queue: Vec::new(),
            unload_at: BTreeMap::new(),
            last_review: Tick(0),
            next_review: Tick(0),
            has_observer_jumped: false,
            last_full_review: Tick(0),
            pinned: BTreeSet::new(),
            outliers: BTreeMap::new(),
        }
    }

    pub fn observers(&self) -> &Arc<BTreeMap<ObserverId, Observer>> {
        &self.observers
    }

    pub fn observer_list(&self) -> &Arc<[Observer]> {
        self.observer_list.get_or_init(|| self.observers.values().copied().collect())
    }

    fn observers_mut(&mut self) -> &mut BTreeMap<ObserverId, Observer> {
        self.observer_list.take();
        Arc::make_mut(&mut self.observers)
    }

    /// Whether any observer could see someone at `position`.
    pub fn is_in_view(&self, position: Vec3, world: &World) -> bool {
        observer::is_in_view(position, self.observer_list(), world)
    }

    /// Where the players are. In a game that spawns no player, the observers stand for them.
    pub fn player_positions(&self, context: &CityContext) -> Vec<Vec3> {
        match context.players.is_empty() {
            true => self.observers.values().map(|observer| observer.position).collect(),
            false => context.players.values().copied().collect(),
        }
    }

    pub fn is_loaded(&self, region: RegionId) -> bool {
        self.is_loaded[region.index()]
    }

    /// The regions that the host has forced to be loaded (`true`) or unloaded (`false`).
    pub fn forced(&self) -> &Arc<BTreeMap<RegionId, bool>> {
        &self.forced
    }

    /// Whether the region is still loaded, but no longer wanted.
    pub fn is_due_to_unload(&self, region: RegionId) -> bool {
        self.unload_at.contains_key(&region)
    }

    /// Whether any region is queued to load.
    pub fn is_loading(&self) -> bool {
        !self.load_queue.is_empty()
    }

    /// By region id, whether the region will be loaded once all pending loads and unloads are done.
    pub fn will_be_loaded(&self) -> Vec<bool> {
        let mut will_be_loaded = self.is_loaded.clone();
        for region in self.load_queue.iter().chain(self.unload_at.keys()) {
            will_be_loaded[region.index()] ^= true;
        }
        will_be_loaded
    }

    pub fn last_reselection(&self) -> Tick {
        self.last_review
    }

    pub fn last_full_tier_reassignment(&self) -> Tick {
        self.last_full_review
    }

    pub fn pinned(&self) -> &BTreeSet<AgentId> {
        &self.pinned
    }

    /// The regions that hold an outlier. A search by position must include these, however far off.
    pub fn regions_with_outliers(&self, directory: &Directory) -> Vec<RegionId> {
        let homes = self.outliers.keys().filter_map(|&agent| directory.holding_region(agent));
        homes.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Adds or moves an observer, or with `None` removes it.
    pub fn set_observer(
        &mut self,
        id: ObserverId,
        position: Option<Vec3>,
    ) -> Result<(), CommandFailure> {
        let old = self.observers.get(&id).copied();
        if position.is_some() && old.is_none() && self.observers.len() == MAX_OBSERVERS {
            return Err(CommandFailure::TooManyObservers);
        }
        let observers = self.observers_mut();
        match position {
            Some(position) => {
                observers.insert(id, Observer { position, cone: old.and_then(|it| it.cone) })
            }
            None => observers.remove(&id),
        };
        let is_a_step =
            old.zip(position).is_some_and(|(old, new)| old.position.distance(new) < JUMP_DISTANCE);
        self.has_observer_jumped |= !is_a_step && position.is_some();
        self.reselect_within(if is_a_step { RESELECT_INTERVAL_TICKS } else { 0 });
        Ok(())
    }

    pub fn set_view_cone(
        &mut self,
        id: ObserverId,
        cone: Option<ViewCone>,
    ) -> Result<(), CommandFailure> {
        self.reselect_within(RESELECT_INTERVAL_TICKS);
        let observer = self.observers_mut().get_mut(&id);
        observer.ok_or(CommandFailure::UnknownObserver)?.cone = cone;
        Ok(())
    }

    /// Forces a region to be loaded or unloaded, or with `None` leaves it to the observers again.
    pub fn force_region(&mut self, region: RegionId, is_loaded: Option<bool>) {
        let forced = Arc::make_mut(&mut self.forced);
        match is_loaded {
            Some(is_loaded) => forced.insert(region, is_loaded),
            None => forced.remove(&region),
        };
        self.has_observer_jumped |= is_loaded == Some(true);
        self.reselect_soon();
    }

    /// Like [`force_region`](Self::force_region), for every region that overlaps `area`.
    pub fn force_area(&mut self, world: &World, area: Bounds, is_loaded: Option<bool>) {
        for region in world.regions.ids() {
            if geometry::overlap(world.regions.bounds(region), area) {
                self.force_region(region, is_loaded);
            }
        }
    }

    /// Pins a person, who is in `region`, to the near tier, or unpins it.
    pub fn set_pinned(
        &mut self,
        context: &mut CityContext,
        person: AgentId,
        region: RegionId,
        is_pinned: bool,
    ) -> Result<(), CommandFailure> {
        if !is_pinned {
            self.pinned.remove(&person);
        } else if self.pinned.len() < MAX_PINNED || self.pinned.contains(&person) {
            self.pinned.insert(person);
        } else {
            return Err(CommandFailure::TooManyPins);
        }
        context.outbox.command(region, RegionCommand::Pin(person, is_pinned));
        self.reselect_and_reassign_all_tiers(context.now);
        Ok(())
    }

    /// Notes an area in which the host has no collision yet. With `None`, the host confirms that
    /// the area of this name now has it.
    pub fn await_collision(
        &mut self,
        context: &mut CityContext,
        name: String,
        area: Option<Bounds>,
    ) -> Result<(), CommandFailure> {
        let old = context.blackboard.awaiting_collision.get(&name).copied();
        if old.into_iter().chain(area).any(|it| self.may_have_near_bodies_in(it, context)) {
            self.reselect_and_reassign_all_tiers(context.now);
        }
        let areas = Arc::make_mut(&mut context.blackboard_mut().awaiting_collision);
        match area {
            Some(_) if areas.len() >= MAX_CHUNKS && !areas.contains_key(&name) => {
                return Err(CommandFailure::TooManyAreas);
            }
            Some(area) => _ = areas.insert(name, area),
            None => _ = areas.remove(&name).ok_or(CommandFailure::UnknownName)?,
        }
        Ok(())
    }

    /// Whether anyone in an area may be in the near tier, or may want to be.
    fn may_have_near_bodies_in(&self, [low, high]: Bounds, context: &CityContext) -> bool {
        let regions = context.world().regions.around_including(
            low.midpoint(high).extend(0.0),
            (high - low).max_element() / 2.0,
            &self.regions_with_outliers(context.directory),
        );
        regions.into_iter().any(|region| self.is_loaded(region))
    }

    /// Notes that the host has put a person outside the region that holds it.
    pub fn add_outlier(&mut self, person: AgentId, now: Tick) {
        self.outliers.insert(person, now);
    }

    /// Forgets the outliers who have had the time to reach the right region.
    pub fn forget_old_outliers(&mut self, now: Tick) {
        self.outliers.retain(|_, &mut since| now.since(since) < OUTLIER_TICKS);
    }

    /// Unpins an agent that is about to despawn.
    pub fn forget_agent(&mut self, agent: AgentId) {
        self.pinned.remove(&agent);
    }

    /// Takes in the regions that a change of world has added. They start unloaded. A reselection
    /// has tiers reassigned all over the town, so there is none unless it may load something.
    pub fn change_world(&mut self, context: &mut CityContext, diff: &WorldDiff) {
        let world = context.world();
        let old_count = self.is_loaded.len();
        self.is_loaded.resize(world.regions.count(), false);
        let mut may_load = diff.has_new_settings;
        for region in world.regions.ids().skip(old_count) {
            apply_load_state(context, region, false);
            may_load |= self.is_wanted(region, world);
        }
        if may_load {
            self.reselect_soon();
        }
    }

    /// Loads and unloads the regions that are due, and notes in `triggers` which have loaded.
    /// `is_housing` says whether residents are still being spawned.
    pub fn load_and_unload_regions(
        &mut self,
        context: &mut CityContext,
        summaries: &[RegionSummary],
        is_housing: bool,
        triggers: &mut Triggers,
    ) {
        let world = context.world();
        let load = ResidentLoad::new(context, summaries, is_housing);
        if load.is_growing || load.is_limited && triggers.is_new_second {
            self.reselect_soon();
        }
        let changed_at_once = self.reselect_regions_if_due(context, &load);
        if changed_at_once.is_some() && std::mem::take(&mut self.has_observer_jumped) {
            triggers.has_observer_jumped = true;
            self.last_full_review = context.now;
        }
        let changed_in_turn = self.advance_queues(context.now, world);
        for region in changed_at_once.into_iter().flatten().chain(changed_in_turn) {
            let is_loaded = self.is_loaded(region);
            let centre = world.regions.centre(region);
            apply_load_state(context, region, is_loaded);
            if is_loaded {
                triggers.loaded_regions.push(region);
                context.outbox.announce(EventData::RegionLoaded { centre });
            } else {
                context.outbox.announce(EventData::RegionUnloaded { centre });
            }
        }
        if triggers.is_new_second {
            let is_wanted =
                |centre: glam::Vec2| self.is_loaded(world.regions.at(centre.extend(0.0)));
            world.walkables().for_each(|it| it.ground.trim_tiles(is_wanted));
        }
    }

    /// Has the next reselection come no later than `ticks` after the last.
    fn reselect_within(&mut self, ticks: u64) {
        self.next_review = self.next_review.min(self.last_review + ticks);
    }

    fn reselect_soon(&mut self) {
        self.next_review = self.last_review;
    }

    fn reselect_and_reassign_all_tiers(&mut self, now: Tick) {
        self.last_full_review = now;
        self.reselect_soon();
    }
}

impl Part for Streaming {
    const NAME: Supervisor = Supervisor::Streaming;

    /// Keeps what the host has set, and reads back from the blackboard what each region was last
    /// told. The next reselection works out afresh what should load.
    fn restart(&mut self, context: &mut CityContext) {
        self.is_loaded = context.world().regions.ids().map(|id| context.is_loaded(id)).collect();
        self.load_queue.clear();
        self.unload_at.retain(|&region, _| context.is_loaded(region));
        self.pinned.retain(|&person| context.is_alive(person));
        self.reselect_and_reassign_all_tiers(context.now);
    }
}

/// Tells a region that it is loaded or unloaded, and notes that on the blackboard.
fn apply_load_state(context: &mut CityContext, region: RegionId, is_loaded: bool) {
    let world = context.world();
    context.outbox.command(region, RegionCommand::SetLoaded(is_loaded));
    let is_unloaded = Arc::make_mut(&mut context.blackboard_mut().is_unloaded);
    is_unloaded.resize(world.regions.count(), false);
    is_unloaded[region.index()] = !is_loaded;
    if !is_loaded {
        world.walkables().for_each(|it| it.ground.unload_tiles(world.regions.bounds(region)));
    }
}
