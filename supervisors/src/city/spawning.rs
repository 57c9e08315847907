//! Brings agents into the town and takes them out. Each spawn is admitted by the population first.

use std::sync::Arc;

use actix::MailboxError;
use glam::Vec3;
use townsfolk_actors::{claims::Book, cluster::Cluster, directory::Source, npc::Npc};
use townsfolk_messages::{AgentId, Cause, PlaceId, Random, RegionId, event::What};
use townsfolk_world::bodies::Body;

use super::{Purpose, Town};
use crate::{
    Spawn,
    ledger::Account,
    population::{Admit, CountAmbient, Left},
    region::{Agent, Directive, Dismissal, Resident, Traveller},
};

impl Town {
    async fn admit(&self, source: Source, count: u32) -> Result<u32, MailboxError> {
        self.population.send(Admit { source, count }).await
    }

    /// Gives every place its cluster.
    pub(super) async fn open_places(&mut self) -> Result<(), MailboxError> {
        let world = self.stage.world.clone();
        let admitted = self.admit(Source::Place, world.places.all().len() as u32).await?;
        for (id, place) in (0..admitted).map(PlaceId).zip(world.places.all()) {
            let agent = Agent::Cluster(Cluster::new(id));
            let resident = Resident::new(self.state.ids.allocate(), Source::Place, true, agent);
            let account = Some(Account { place: id, book: Book::with_slots(place.points.len()) });
            let traveller =
                Traveller { resident, body: None, account, waiting: Default::default() };
            self.bring_in(traveller, place.position, Cause::default());
        }
        Ok(())
    }

    /// Returns false if the budget has no room.
    pub(super) async fn spawn_for_host(
        &mut self,
        spawn: Spawn,
        cause: Cause,
    ) -> Result<bool, MailboxError> {
        let is_admitted = self.admit(Source::Host, 1).await? == 1;
        if is_admitted {
            self.spawn_person(spawn, Source::Host, cause);
        } else {
            Arc::make_mut(&mut self.state.directory).retire(spawn.id);
            self.port.give_back(spawn.id);
        }
        Ok(is_admitted)
    }

    /// Keeps the wanted number of ambient people on the loaded streets.
    pub(super) async fn hold_population(&mut self) -> Result<(), MailboxError> {
        let (present, wanted) =
            (self.population.send(CountAmbient).await?, self.state.ambient_wanted);
        if present > wanted {
            let ambient =
                self.state.directory.ids().filter(|&(_, source)| source == Some(Source::Ambient));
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
                is_essential: false,
                behaviour: None,
            };
            self.spawn_person(spawn, Source::Ambient, Cause::default());
        }
        Ok(())
    }

    fn spawn_person(&mut self, spawn: Spawn, source: Source, cause: Cause) {
        let Spawn { id, position, is_essential, behaviour } = spawn;
        let mut random = Random::keyed([self.stage.seed, Purpose::Body as u64, id.to_bits()]);
        let body = Some(Body::new(id, position, &self.stage.world.settings.walking, &mut random));
        let resident = Resident::new(id, source, is_essential, Agent::Npc(Npc::new(behaviour)));
        self.bring_in(
            Traveller { resident, body, account: None, waiting: Default::default() },
            position,
            cause,
        );
    }

    fn bring_in(&mut self, traveller: Traveller, position: Vec3, cause: Cause) {
        let (resident, home) = (&traveller.resident, self.stage.world.regions.at(position));
        Arc::make_mut(&mut self.state.directory).insert(resident.id, resident.source, home);
        let reason = match resident.source {
            Source::Ambient => "ambient",
            Source::Host => "host",
            Source::Place => "place",
        };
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

    /// Strikes an agent from the directory and the budgets, if it is still there.
    pub(super) fn retire(&mut self, agent: AgentId) {
        let Some(source) = self.state.directory.source(agent) else { return };
        Arc::make_mut(&mut self.state.directory).retire(agent);
        self.population.do_send(Left(source));
        if source == Source::Host {
            self.port.give_back(agent);
        } else {
            self.state.ids.recycle(agent);
        }
    }
}
