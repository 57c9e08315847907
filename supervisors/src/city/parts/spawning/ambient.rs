//! Keeps the wanted number of passers-by on the loaded streets. They appear and vanish out of view.

use std::{collections::BTreeSet, sync::Arc};

use actix::MailboxError;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::{
    directory::{AgentSource, Directory},
    scenario::models,
};
use townsfolk_messages::{
    AgentId, Cause, Random, RegionId, order::TaskSpec, reason::DespawnReason,
};
use townsfolk_world::{World, lod::observer};

use super::{
    groups,
    person::{self, IdentityCache},
    streets::StreetSampler,
};
use crate::{
    PersonSpawn,
    city::{
        context::{CityContext, RandomStream, RemovedAgent, SpawnOrigin},
        parts::{despawner::Despawner, streaming::Streaming, triggers::Triggers},
    },
};

/// The ticks between attempts, while there are too few passers-by or too many.
const RETRY_INTERVAL_TICKS: u64 = 8;
/// The most passers-by who are spawned in one tick, while anyone is watching.
const MAX_SPAWNS_PER_TICK: u32 = 256;
/// How many spots are drawn for each passer-by who is lacking.
const SPOT_TRIES_PER_SPAWN: u32 = 4;
/// The seconds in which every unseen passer-by is replaced, if districts differ in density. People
/// walk, and would otherwise even the densities out.
const TURNOVER_SECONDS: f32 = 60.0;
/// The metres by which a body may be outside the region that holds it.
const MAX_STRAY_DISTANCE: f32 = 10.0;

/// The passers-by, and how many there should be.
#[derive(Default, Serialize, Deserialize)]
pub struct AmbientSpawner {
    members: BTreeSet<AgentId>,
    /// The number before densities: `population.people`, or what the host has set instead.
    base_count: u32,
    /// How many passers-by there should be now.
    target: u32,
    /// Whether a passer-by has despawned since the last update.
    has_lost_one: bool,
    /// The passers-by whom the host holds on to. They are never culled.
    retained: BTreeSet<AgentId>,
    /// The people in the crews of vehicles. They have the same source as passers-by, and are not counted.
    #[serde(default)]
    crews: BTreeSet<AgentId>,
}

/// What the other spawners still need, which comes before new passers-by.
pub struct OtherDemand {
    /// The room under the limit on people that the spawn rules need for their minima.
    pub reserved: u32,
    /// Whether clusters are waiting for the people that they have asked for.
    pub has_waiting_requests: bool,
}

impl AmbientSpawner {
    pub fn new(world: &World) -> Self {
        Self { base_count: world.settings.population.people, ..Self::default() }
    }

    pub fn target(&self) -> u32 {
        self.target
    }

    /// How many passers-by are lacking.
    pub fn vacancies(&self) -> u32 {
        self.target.saturating_sub(self.count())
    }

    fn count(&self) -> u32 {
        self.members.len() as u32
    }

    pub fn set_base_count(&mut self, count: u32) {
        self.base_count = count;
    }

    pub fn set_retained(&mut self, person: AgentId, is_retained: bool) {
        if is_retained {
            self.retained.insert(person);
        } else {
            self.retained.remove(&person);
        }
    }

    /// Counts a person as a passer-by whom another spawner has spawned.
    pub fn add_member(&mut self, person: AgentId) {
        self.members.insert(person);
    }

    /// Notes that a person is in a crew, or has left it and so is a passer-by.
    pub fn set_in_crew(&mut self, person: AgentId, is_in_crew: bool) {
        let Self { members, crews, .. } = self;
        let (from, to) = if is_in_crew { (members, crews) } else { (crews, members) };
        from.remove(&person);
        to.insert(person);
    }

    pub fn note_removal(&mut self, removed: &RemovedAgent) {
        self.has_lost_one |= removed.source == AgentSource::Ambient;
        self.members.remove(&removed.id);
        self.retained.remove(&removed.id);
        self.crews.remove(&removed.id);
    }

    /// After a panic, reads the passers-by back from the directory.
    pub fn rebuild(&mut self, directory: &Directory) {
        let passers_by =
            directory.ids().filter(|&(_, source)| source == Some(AgentSource::Ambient));
        self.members = passers_by.map(|(id, _)| id).filter(|it| !self.crews.contains(it)).collect();
        self.crews.retain(|&person| directory.holding_region(person).is_some());
        self.retained.retain(|&person| directory.holding_region(person).is_some());
    }

    /// Works out the target, fills the regions that have just loaded, and culls or tops up the
    /// rest.
    pub async fn top_up_or_cull(
        &mut self,
        context: &mut CityContext<'_>,
        identities: &mut IdentityCache,
        despawner: &mut Despawner<'_>,
        triggers: &Triggers,
        demand: OtherDemand,
    ) -> Result<(), MailboxError> {
        let is_retry_due = std::mem::take(&mut self.has_lost_one)
            || context.now.0.is_multiple_of(RETRY_INTERVAL_TICKS);
        let is_due = triggers.is_recount_due()
            || !triggers.loaded_regions.is_empty()
            || is_retry_due && self.count() != self.target;
        if !is_due {
            return Ok(());
        }
        let will_be_loaded = despawner.streaming().will_be_loaded();
        let streets =
            StreetSampler::new(context.situation(), |region| will_be_loaded[region.index()]);
        let random = &mut context.random(RandomStream::Ambient);
        self.target = self.target_count(context, &streets, demand.reserved);

        let quota = self.quota_of_new_regions(&streets, &triggers.loaded_regions, random);
        self.despawn_left_behind(context, despawner, quota.len());
        let mut regions = quota.into_iter().take(self.vacancies() as usize);
        while let Some(region) = regions.next() {
            let world = context.world();
            if let Some(spot) = streets.spot_in(region, world, random)
                && (triggers.has_observer_jumped || !despawner.streaming().is_in_view(spot, world))
            {
                let most = 1 + regions.len() as u32;
                let count = self.spawn_group(context, identities, spot, most, random).await?;
                regions.by_ref().take(count.saturating_sub(1) as usize).for_each(drop);
            }
        }

        if let Some(surplus @ 1..) = self.count().checked_sub(self.target) {
            self.cull(
                context,
                despawner,
                surplus,
                DespawnReason::OverBudget,
                triggers.is_instant,
                random,
            );
        } else if triggers.is_new_second && !streets.is_uniform() {
            self.recycle_passers_by(context, despawner.streaming(), random);
        }

        // Regions that have yet to load get their share first, and so do places that have asked.
        let streaming = despawner.streaming();
        if !streaming.is_loading() && !demand.has_waiting_requests {
            self.top_up(context, identities, streaming, &streets, triggers.is_instant, random)
                .await?;
        }
        Ok(())
    }

    /// How many passers-by there should be, within what the limit on people leaves over.
    fn target_count(&self, context: &CityContext, streets: &StreetSampler, reserved: u32) -> u32 {
        // A district's density scales the part that goes by the kilometre. It does not change
        // `base_count`, but only where those people are.
        let per_km = context.world().settings.population.per_km;
        let usual =
            f64::from(self.base_count) + f64::from(per_km * streets.weighted_length() / 1000.0);
        let wanted = (usual * f64::from(context.situation().density(None))).round() as u32;
        let others = context.population.people() - self.count() + reserved;
        wanted.min(context.population.limit().saturating_sub(others))
    }

    /// Lists each region that has just loaded once for every passer-by in its share.
    fn quota_of_new_regions(
        &self,
        streets: &StreetSampler,
        loaded: &[RegionId],
        random: &mut Random,
    ) -> Vec<RegionId> {
        let quota = |&region: &RegionId| {
            let count = self.target as f32 * streets.share(region) + random.between(0.0, 1.0);
            std::iter::repeat_n(region, count as usize)
        };
        loaded.iter().flat_map(quota).collect()
    }

    /// Makes room for `wanted` new passers-by, at the cost of regions that are unloaded or soon
    /// will be.
    fn despawn_left_behind(
        &mut self,
        context: &mut CityContext,
        despawner: &mut Despawner,
        wanted: usize,
    ) {
        if wanted == 0 {
            return;
        }
        let lacking = (wanted + self.members.len()).saturating_sub(self.target as usize);
        let streaming = despawner.streaming();
        let is_left_behind = |&person: &AgentId| {
            let region = context.directory.holding_region(person);
            region.is_some_and(|region| {
                streaming.is_due_to_unload(region) || !streaming.is_loaded(region)
            })
        };
        let unretained = self.members.difference(&self.retained).copied();
        for person in unretained.filter(is_left_behind).take(lacking).collect::<Vec<_>>() {
            self.despawn(context, despawner, person, DespawnReason::Recycled);
        }
    }

    /// Recycles one second's share of the passers-by, so that their density follows the districts'.
    fn recycle_passers_by(
        &self,
        context: &mut CityContext,
        streaming: &Streaming,
        random: &mut Random,
    ) {
        let count = (self.count() as f32 / TURNOVER_SECONDS + random.between(0.0, 1.0)) as usize;
        for person in self.expendable(context, streaming, random).into_iter().take(count) {
            person::despawn_if_unseen(context, person, DespawnReason::Recycled);
        }
    }

    /// Fills the vacancies at random spots that are out of view, or with `is_instant` anywhere.
    async fn top_up(
        &mut self,
        context: &mut CityContext<'_>,
        identities: &mut IdentityCache,
        streaming: &Streaming,
        streets: &StreetSampler,
        is_instant: bool,
        random: &mut Random,
    ) -> Result<(), MailboxError> {
        let world = context.world();
        let observers = streaming.observer_list();
        let is_unwatched = is_instant || observers.is_empty();
        let mut lacking = self.vacancies();
        if !is_unwatched {
            lacking = lacking.min(MAX_SPAWNS_PER_TICK);
        }
        for _ in 0..lacking * SPOT_TRIES_PER_SPAWN {
            if let Some(spot) = streets.spot(world, random)
                && (is_unwatched || !observer::is_in_view(spot, observers, world))
            {
                lacking -= self.spawn_group(context, identities, spot, lacking, random).await?;
            }
            if lacking == 0 {
                break;
            }
        }
        Ok(())
    }

    /// Spawns a passer-by, who may come with a group, and returns how many people that makes. There are none if
    /// the spot is in an unloaded region, which happens because a street can run on past its region's border.
    async fn spawn_group(
        &mut self,
        context: &mut CityContext<'_>,
        identities: &mut IdentityCache,
        spot: Vec3,
        most: u32,
        random: &mut Random,
    ) -> Result<u32, MailboxError> {
        let Some(leader) = self.spawn(context, identities, spot, None, random).await? else {
            return Ok(0);
        };
        let mut count = 1;
        for (spot, behaviour) in groups::companions(context, leader, spot).take(most as usize - 1) {
            count += u32::from(
                self.spawn(context, identities, spot, Some(behaviour), random).await?.is_some(),
            );
        }
        Ok(count)
    }

    /// Spawns a passer-by with a random model, unless its region is unloaded or the budgets have no room.
    async fn spawn(
        &mut self,
        context: &mut CityContext<'_>,
        identities: &mut IdentityCache,
        position: Vec3,
        behaviour: Option<Arc<TaskSpec>>,
        random: &mut Random,
    ) -> Result<Option<AgentId>, MailboxError> {
        let group = context.budget_group_at(position, None);
        if !context.is_loaded(context.world().regions.at(position))
            || !context.admit_people(&group, 1).await?
        {
            return Ok(None);
        }
        let model = models::choose(&[], None, context.situation(), random).ok().flatten();
        let identity = identities.get(&context.world().settings, model, None);
        let id = context.ids.allocate();
        let spawn =
            PersonSpawn { id, position, heading: None, identity, behaviour, routine_state: None };
        person::spawn(context, spawn, None, &SpawnOrigin::new(AgentSource::Ambient, group));
        self.members.insert(id);
        Ok(Some(id))
    }

    /// Despawns up to `count` passers-by. Those whose whole region is beyond sight go at once. For
    /// the rest, their regions decide in this tick, by whether they are in view. With `is_instant`,
    /// all go at once.
    pub fn cull(
        &mut self,
        context: &mut CityContext,
        despawner: &mut Despawner,
        count: u32,
        reason: DespawnReason,
        is_instant: bool,
        random: &mut Random,
    ) {
        let world = context.world();
        let streaming = despawner.streaming();
        let observers = streaming.observer_list();
        let reach = world.settings.sight.range.max(world.settings.sight.close) + MAX_STRAY_DISTANCE;
        let is_beyond_sight = |region| {
            is_instant
                || observers.iter().all(|it| world.regions.distance(region, it.position) > reach)
        };
        let (beyond_sight, within_sight): (Vec<_>, Vec<_>) =
            self.expendable(context, streaming, random).into_iter().partition(|&person| {
                context.directory.holding_region(person).is_some_and(is_beyond_sight)
            });
        let count = count as usize;
        for person in within_sight.into_iter().take(count.saturating_sub(beyond_sight.len())) {
            person::despawn_if_unseen(context, person, reason);
        }
        for person in beyond_sight.into_iter().take(count) {
            self.despawn(context, despawner, person, reason);
        }
    }

    /// The passers-by who are neither retained nor pinned, in the order in which to give them up:
    /// starting from a random one, and with those who hold a point last.
    fn expendable(
        &self,
        context: &CityContext,
        streaming: &Streaming,
        random: &mut Random,
    ) -> Vec<AgentId> {
        let unretained = self.members.difference(&self.retained).copied();
        let mut people: Vec<_> = unretained.filter(|it| !streaming.pinned().contains(it)).collect();
        let first = random.below(people.len());
        let holders: BTreeSet<_> = context.host_index.holders().collect();
        people.rotate_left(first);
        people.sort_by_key(|person| holders.contains(person));
        people
    }

    fn despawn(
        &mut self,
        context: &mut CityContext,
        despawner: &mut Despawner,
        person: AgentId,
        reason: DespawnReason,
    ) {
        if let Some(removed) = despawner.despawn(context, person, reason, Cause::default()) {
            self.note_removal(&removed);
        }
    }
}
