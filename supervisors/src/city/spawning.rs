//! Brings agents into the town and takes them out. Each spawn is admitted by the population first.

use std::sync::Arc;

use actix::MailboxError;
use glam::Vec3;
use townsfolk_actors::{
    board::Situation, claims::Book, cluster::Cluster, directory::Source, npc::Npc, scenario::models,
};
use townsfolk_messages::{
    AgentId, Cause, PlaceId, Random, RegionId, event::What, identity::Identity, order::TaskSpec,
};
use townsfolk_world::bodies::Body;

use super::{Purpose, Town};
use crate::{
    Spawn,
    ledger::Account,
    population::{Admit, CountAmbient, Left},
    region::{Agent, Directive, Dismissal, Resident, Traveller},
};

/// What a new person does when left alone, if not as everyone does; and what it does before that.
pub(super) struct FirstTask {
    pub behaviour: Option<Arc<TaskSpec>>,
    pub assignment: Option<Arc<TaskSpec>>,
}

fn reason(source: Source) -> &'static str {
    match source {
        Source::Ambient => "ambient",
        Source::Host => "host",
        Source::Authored => "authored",
        Source::Place => "place",
    }
}

impl Town {
    pub(super) async fn admit(&self, source: Source, count: u32) -> Result<u32, MailboxError> {
        self.population.send(Admit { source, count }).await
    }

    /// Gives every place its cluster.
    pub(super) async fn open_places(&mut self) -> Result<(), MailboxError> {
        let world = self.stage.world.clone();
        let admitted = self.admit(Source::Place, world.places.all().len() as u32).await?;
        for (id, place) in (0..admitted).map(PlaceId).zip(world.places.all()) {
            let agent = Agent::Cluster(Cluster::new(id));
            let resident = Resident::new(self.state.ids.allocate(), Source::Place, agent);
            let account = Some(Account { place: id, book: Book::with_slots(place.points.len()) });
            let traveller =
                Traveller { resident, body: None, account, waiting: Default::default() };
            self.bring_in(traveller, place.position, reason(Source::Place), Cause::default());
        }
        Ok(())
    }

    /// Says why a person who is wanted by the host or by the world cannot be spawned now.
    async fn objection(
        &self,
        name: Option<&str>,
        source: Source,
    ) -> Result<Option<&'static str>, MailboxError> {
        if name.is_some_and(|name| self.state.board.named(name).is_some()) {
            return Ok(Some("name_taken"));
        }
        Ok((self.admit(source, 1).await? == 0).then_some("over_budget"))
    }

    pub(super) async fn spawn_for_host(
        &mut self,
        spawn: Spawn,
        cause: Cause,
    ) -> Result<Result<AgentId, &'static str>, MailboxError> {
        let id = spawn.id;
        if let Some(reason) = self.objection(spawn.identity.name.as_deref(), Source::Host).await? {
            Arc::make_mut(&mut self.state.directory).retire(id);
            self.port.give_back(id);
            return Ok(Err(reason));
        }
        self.spawn_person(spawn, Source::Host, cause);
        Ok(Ok(id))
    }

    /// Spawns those of the world's people who have no condition, and with `are_conditions_tried`
    /// those whose condition holds. Anyone who cannot be spawned yet waits for a later call.
    pub(super) async fn spawn_authored(
        &mut self,
        are_conditions_tried: bool,
    ) -> Result<(), MailboxError> {
        let (world, board) = (&*self.stage.world.clone(), &*self.state.board.clone());
        let situation =
            Situation { world, board, now: self.state.tick, agent: None, identity: None };
        for index in std::mem::take(&mut self.state.unborn) {
            let person = &world.people[index];
            let is_due = person
                .when
                .as_ref()
                .is_none_or(|when| are_conditions_tried && when.holds(&situation));
            if !is_due || self.objection(Some(&person.name), Source::Authored).await?.is_some() {
                self.state.unborn.push(index);
                continue;
            }
            let spawn = Spawn {
                id: self.state.ids.allocate(),
                position: person.at,
                heading: person.facing.map(f32::to_radians),
                identity: person.identity(),
                behaviour: person.behaviour.clone().map(Arc::new),
            };
            self.spawn_person(spawn, Source::Authored, Cause::default());
        }
        Ok(())
    }

    /// Keeps the wanted number of ambient people on the loaded streets.
    pub(super) async fn hold_population(&mut self) -> Result<(), MailboxError> {
        let (present, wanted) =
            (self.population.send(CountAmbient).await?, self.state.ambient_wanted);
        // Looking for a surplus takes a pass over every id, so it is not done for the spared alone.
        if present > wanted && present as usize > self.state.spared.len() {
            let ambient = self.state.directory.ids().filter(|(id, source)| {
                *source == Some(Source::Ambient) && !self.state.spared.contains(id)
            });
            let surplus: Vec<_> = ambient.rev().take((present - wanted) as usize).collect();
            surplus
                .into_iter()
                .for_each(|(id, _)| self.despawn(id, Dismissal::OverBudget, Cause::default()));
        } else if present < wanted {
            self.fill_streets(wanted - present).await?;
        }
        Ok(())
    }

    async fn fill_streets(&mut self, count: u32) -> Result<(), MailboxError> {
        let world = self.stage.world.clone();
        let mut length = 0.0;
        let mut streets: Vec<(RegionId, f32)> = Vec::new();
        for region in world.regions.ids().filter(|&region| self.state.streaming.is_loaded(region)) {
            length += world.regions.way_length(region);
            streets.extend((world.regions.way_length(region) > 0.0).then_some((region, length)));
        }
        if streets.is_empty() {
            return Ok(());
        }
        let mut random = self.random(Purpose::Fill);
        for _ in 0..self.admit(Source::Ambient, count).await? {
            let along = random.between(0.0, length);
            let (region, _) =
                streets[streets.partition_point(|&(_, end)| end < along).min(streets.len() - 1)];
            let position =
                world.regions.spot_in(region, &world.ways, &mut random).expect("it has ways");
            let spawn = Spawn {
                id: self.state.ids.allocate(),
                position,
                heading: None,
                identity: self.identity_of(
                    models::choose(None, self.situation(), &mut random).ok().flatten(),
                ),
                behaviour: None,
            };
            self.spawn_person(spawn, Source::Ambient, Cause::default());
        }
        Ok(())
    }

    /// What holds now, for nobody in particular.
    pub(super) fn situation(&self) -> Situation<'_> {
        Situation {
            world: &self.stage.world,
            board: &self.state.board,
            now: self.state.tick,
            agent: None,
            identity: None,
        }
    }

    pub(super) fn identity_of(&self, model: Option<Arc<str>>) -> Identity {
        model
            .map(|name| self.stage.world.settings.model[&*name].identity(&name))
            .unwrap_or_default()
    }

    fn spawn_person(&mut self, spawn: Spawn, source: Source, cause: Cause) {
        let person = self.create(&spawn);
        self.hand_over(
            person,
            FirstTask { behaviour: spawn.behaviour, assignment: None },
            source,
            cause,
        );
    }

    /// Makes a person and registers its name. It has nothing to do yet.
    pub(super) fn create(&mut self, spawn: &Spawn) -> (Npc, Body) {
        let &Spawn { id, position, heading, ref identity, .. } = spawn;
        if let Some(name) = &identity.name {
            self.state.register.names.insert_mut(id, name.clone());
            Arc::make_mut(&mut self.state.board).names.insert_mut(name.clone(), id);
        }
        if identity.is_player {
            self.state.players.insert(id, position);
            Arc::make_mut(&mut self.state.board).players.push(id);
        }
        let mut random = Random::keyed([self.stage.seed, Purpose::Body as u64, id.to_bits()]);
        let mut body =
            Body::new(id, position, heading, &self.stage.world.settings.walking, &mut random);
        body.pose.is_hosted = identity.is_player;
        (Npc::new(identity.clone()), body)
    }

    /// The one way by which a person, however it was made, gets its first task and enters the town.
    pub(super) fn hand_over(
        &mut self,
        (mut npc, body): (Npc, Body),
        first: FirstTask,
        source: Source,
        cause: Cause,
    ) {
        let (position, reason) = (
            body.pose.position,
            if first.assignment.is_some() { "scenario" } else { reason(source) },
        );
        (npc.record.behaviour, npc.record.assignment) = (first.behaviour, first.assignment);
        let resident = Resident::new(body.id, source, Agent::Npc(npc));
        self.bring_in(
            Traveller { resident, body: Some(body), account: None, waiting: Default::default() },
            position,
            reason,
            cause,
        );
    }

    fn bring_in(
        &mut self,
        traveller: Traveller,
        position: Vec3,
        reason: &'static str,
        cause: Cause,
    ) {
        let (resident, home) = (&traveller.resident, self.stage.world.regions.at(position));
        Arc::make_mut(&mut self.state.directory).insert(resident.id, resident.source, home);
        self.tell_host(
            Some(resident.id),
            cause,
            What::Spawned { kind: resident.agent.kind(), reason },
        );
        self.state.direct(home, Directive::Admit(Box::new(traveller)));
    }

    pub(super) fn despawn(&mut self, agent: AgentId, reason: Dismissal, cause: Cause) {
        if let Some(home) = self.state.directory.home(agent) {
            self.state.direct(home, Directive::Despawn { agent, reason, cause });
            self.retire(agent);
        }
    }

    /// Strikes an agent from the directory, the budgets and the register, if it is still there.
    pub(super) fn retire(&mut self, agent: AgentId) {
        let Some(source) = self.state.directory.source(agent) else { return };
        Arc::make_mut(&mut self.state.directory).retire(agent);
        if let Some(name) = self.state.register.names.get(&agent).cloned() {
            self.state.register.names.remove_mut(&agent);
            Arc::make_mut(&mut self.state.board).names.remove_mut(&name);
        }
        if self.state.players.remove(&agent).is_some() {
            Arc::make_mut(&mut self.state.board).players.retain(|&player| player != agent);
        }
        self.state.spared.remove(&agent);
        if self.state.board.knows(agent) {
            Arc::make_mut(&mut self.state.board).forget(agent);
        }
        self.population.do_send(Left(source));
        if source == Source::Host {
            self.port.give_back(agent);
        } else {
            self.state.ids.recycle(agent);
        }
    }
}
