//! Decides who is spawned, where and when. Each source of people has a spawner in a file of its
//! own:
//!
//! - `authored`: the named people of the content's `person` list.
//! - `rules`: those whom the spawn rules of the districts and of the world keep.
//! - `residents`: the generated residents, with their homes and workplaces.
//! - `requests`: those whom places ask for, to use their points.
//! - `ambient`: the passers-by who fill the streets.
//! - `crews`: the stand-ins of vehicles, who become people near an observer.
//!
//! They all ask the population supervisor first, and then call [`person::spawn`].

mod ambient;
mod authored;
mod crews;
mod groups;
mod person;
mod requests;
mod residents;
mod rules;
mod streets;

use actix::MailboxError;
use ambient::AmbientSpawner;
use authored::AuthoredSpawner;
use glam::Vec3;
use person::IdentityCache;
use requests::RequestQueue;
use residents::ResidentSpawner;
use rules::RuleSpawner;
use serde::{Deserialize, Serialize};
use townsfolk_actors::directory::AgentSource;
use townsfolk_messages::{
    AgentId, Cause,
    ecology::SpawnRequest,
    fault::Supervisor,
    interrupt::Interrupt,
    vehicle::{Jolt, OUSTED_STIMULUS},
};
use townsfolk_world::World;

use super::{
    despawner::Despawner, streaming::Streaming, supervision::Part, traffic::crews::StandIn,
    triggers::Triggers,
};
use crate::{
    PersonSpawn,
    city::{
        context::{CityContext, CommandFailure, RemovedAgent, SpawnOrigin},
        world_summary::WorldSummary,
    },
};

/// The spawners of people.
#[derive(Serialize, Deserialize)]
pub struct Spawning {
    authored: AuthoredSpawner,
    rules: RuleSpawner,
    residents: ResidentSpawner,
    requests: RequestQueue,
    ambient: AmbientSpawner,
    #[serde(skip)]
    identities: IdentityCache,
}

impl Spawning {
    pub fn new(world: &World) -> Self {
        Self {
            authored: AuthoredSpawner::new(world),
            rules: RuleSpawner::default(),
            residents: ResidentSpawner::default(),
            requests: RequestQueue::default(),
            ambient: AmbientSpawner::new(world),
            identities: IdentityCache::default(),
        }
    }

    /// Runs the spawners that work at every tick. Those whose people the world depends on go first,
    /// and the passers-by get what room is left.
    pub async fn run_spawners(
        &mut self,
        context: &mut CityContext<'_>,
        despawner: &mut Despawner<'_>,
        triggers: &Triggers,
    ) -> Result<(), MailboxError> {
        let identities = &mut self.identities;
        if triggers.is_recount_due() {
            self.rules
                .enforce_rules(context, identities, despawner.streaming(), triggers.is_instant)
                .await?;
        }
        self.residents.spawn_next_residents(context, identities).await?;
        self.requests.answer_requests(context, identities, despawner, &mut self.ambient).await?;
        let demand = ambient::OtherDemand {
            reserved: self.rules.shortfall(),
            has_waiting_requests: !self.requests.is_empty(),
        };
        self.ambient.top_up_or_cull(context, identities, despawner, triggers, demand).await
    }

    /// Spawns the authored people who are due. Those with a spawn condition are considered only if
    /// `tests_conditions`. With `is_instant`, they may appear in plain view.
    pub async fn spawn_authored(
        &mut self,
        context: &mut CityContext<'_>,
        streaming: &Streaming,
        tests_conditions: bool,
        is_instant: bool,
    ) -> Result<(), MailboxError> {
        self.authored.spawn_due_people(context, streaming, tests_conditions, is_instant).await
    }

    /// Carries out the host's `spawn` command.
    pub async fn spawn_for_host(
        &mut self,
        context: &mut CityContext<'_>,
        spawn: PersonSpawn,
        cause: Cause,
    ) -> Result<Result<(), CommandFailure>, MailboxError> {
        let identity = spawn.identity.as_deref();
        let name = identity.and_then(|it| it.name.as_deref());
        if name.is_some_and(|name| context.is_name_taken(name)) {
            return Ok(Err(CommandFailure::NameTaken));
        }
        let archetype = identity.and_then(|it| it.archetype.clone());
        let group = context.budget_group_at(spawn.position, archetype);
        if !context.admit_people(&group, 1).await? {
            return Ok(Err(CommandFailure::OverBudget));
        }
        let origin = SpawnOrigin { cause, ..SpawnOrigin::new(AgentSource::Host, group) };
        person::spawn(context, spawn, None, &origin);
        Ok(Ok(()))
    }

    /// Makes people of stand-ins, in their seats, as far as the budgets have room.
    pub async fn seat_crews(
        &mut self,
        context: &mut CityContext<'_>,
        stand_ins: Vec<StandIn>,
    ) -> Result<(), MailboxError> {
        for stand_in in stand_ins {
            let person = crews::spawn_seated(context, &mut self.identities, &stand_in).await?;
            person.into_iter().for_each(|it| self.ambient.set_in_crew(it, true));
        }
        Ok(())
    }

    /// Makes a passer-by of a stand-in who gets out at `door`, and has it react to that and to any blow.
    pub async fn spawn_ejected(
        &mut self,
        context: &mut CityContext<'_>,
        (stand_in, door): (StandIn, Vec3),
        jolt: Option<Jolt>,
        cause: Cause,
    ) -> Result<(), MailboxError> {
        if let Some(person) =
            crews::spawn_on_foot(context, &mut self.identities, &stand_in, door, cause).await?
        {
            self.ambient.add_member(person);
            jolt.into_iter().for_each(|it| context.send(person, it, cause));
            context.send(
                person,
                Interrupt::new(OUSTED_STIMULUS, stand_in.pose.position, 1.0),
                cause,
            );
        }
        Ok(())
    }

    /// Counts someone who has left a crew as a passer-by.
    pub fn note_left_crew(&mut self, context: &CityContext, person: AgentId) {
        if context.directory.source(person) == Some(AgentSource::Ambient) {
            self.ambient.set_in_crew(person, false);
        }
    }

    /// Whether residents have yet to be spawned, and the town has room for more.
    pub fn is_housing_residents(&self, context: &CityContext) -> bool {
        self.residents.is_housing(context)
    }

    /// Sets how many passers-by there should be, before densities.
    pub fn set_ambient_count(&mut self, count: u32) {
        self.ambient.set_base_count(count);
    }

    /// Sets whether the host holds on to a passer-by, which keeps it from being culled.
    pub fn set_retained(&mut self, person: AgentId, is_retained: bool) {
        self.ambient.set_retained(person, is_retained);
    }

    /// Takes the clusters' requests for people. They are answered from the next tick on.
    pub fn queue_requests(&mut self, requests: Vec<SpawnRequest>) {
        self.requests.extend(requests);
    }

    /// Makes every pending respawn due `ticks` sooner, because the host has skipped that much time.
    pub fn bring_respawns_forward(&mut self, ticks: u64) {
        self.authored.bring_respawns_forward(ticks);
        self.rules.bring_respawns_forward(ticks);
    }

    /// Notes that an agent has despawned, and schedules its respawn if it has one.
    pub fn note_removal(&mut self, context: &CityContext, removed: &RemovedAgent) {
        match removed.source {
            AgentSource::Authored => self.authored.note_removal(context, removed),
            AgentSource::Rule => self.rules.note_removal(context, removed),
            _ => {}
        }
        self.ambient.note_removal(removed);
    }

    /// Takes up the current world's people and settings, in place of the `old` world's.
    pub fn change_world(&mut self, context: &CityContext, old: &WorldSummary) {
        self.identities = IdentityCache::default();
        let ambient_people = context.world().settings.population.people;
        if old.ambient_people != ambient_people {
            self.ambient.set_base_count(ambient_people);
        }
        self.change_people(context, &old.person_names);
    }

    /// Takes up the current world's authored people. `old_names` is the old world's list.
    pub fn change_people(&mut self, context: &CityContext, old_names: &[String]) {
        self.authored.change_world(context, old_names);
    }
}

impl Part for Spawning {
    const NAME: Supervisor = Supervisor::Spawning;

    /// Reads back from the directory who exists. The population supervisor counts afresh too, since
    /// it may have admitted someone who was then never spawned.
    fn restart(&mut self, context: &mut CityContext) {
        self.identities = IdentityCache::default();
        self.authored.rebuild(context);
        self.rules.rebuild(context.directory);
        self.ambient.rebuild(context.directory);
        context.start_population();
    }
}
