//! Spawns the people whom clusters ask for. It is a bridge to the population and no source of its
//! own: they count as passers-by, and when the streets are full they replace some who are out of sight.

use std::collections::BTreeSet;

use actix::MailboxError;
use townsfolk_actors::{cluster::assignment, directory::Source};
use townsfolk_messages::{
    AgentId, Cause, Random,
    ecology::{Generation, Requisition, Supplied},
    id::HOST,
    mail::Envelope,
};

use super::{Purpose, Town, spawning::FirstTask};
use crate::{
    Spawn,
    population::{CountAmbient, Room},
    region::Dismissal,
};

/// Ids that are drawn in search of those who can be spared.
const DRAWS: usize = 512;

impl Town {
    pub(super) async fn meet_requisitions(&mut self) -> Result<(), MailboxError> {
        if self.state.requisitions.is_empty() {
            return Ok(());
        }
        let (mut busy, mut random) =
            (self.state.register.holders().collect(), self.random(Purpose::Recycling));
        for requisition in std::mem::take(&mut self.state.requisitions) {
            let (to, cause) = (requisition.cluster, Cause::default());
            let Some(home) =
                self.state.directory.home(to).filter(|&home| self.state.streaming.is_loaded(home))
            else {
                continue;
            };
            let has_room =
                self.make_room(requisition.members.len() as u32, &busy, &mut random).await?;
            if has_room {
                busy.extend(self.generate(requisition).await?);
            }
            let result = if has_room { Generation::Admitted } else { Generation::OverBudget };
            self.state
                .post(home, Envelope { to, from: HOST, cause, mail: Supplied(result).into() });
        }
        Ok(())
    }

    /// For all of `count`, or it changes nothing.
    async fn make_room(
        &mut self,
        count: u32,
        busy: &BTreeSet<AgentId>,
        random: &mut Random,
    ) -> Result<bool, MailboxError> {
        let vacancies =
            self.state.ambient_wanted.saturating_sub(self.population.send(CountAmbient).await?);
        let lacking =
            count.saturating_sub(vacancies.min(self.population.send(Room).await?)) as usize;
        let (state, world, observers) =
            (&self.state, &self.stage.world, self.state.streaming.positions());
        let is_unseen = |id| {
            let is_far = |home| {
                observers
                    .iter()
                    .all(|&at| world.regions.distance(home, at) >= world.settings.ecology.unseen)
            };
            self.looks() == 0 || state.directory.home(id).is_some_and(is_far)
        };
        let mut spare = BTreeSet::new();
        for id in (0..DRAWS).filter_map(|_| state.directory.draw(random.bits() as u32)) {
            if spare.len() == lacking {
                break;
            } else if state.directory.source(id) == Some(Source::Ambient)
                && !state.spared.contains(&id)
                && !busy.contains(&id)
                && is_unseen(id)
            {
                spare.insert(id);
            }
        }
        let has_room = spare.len() == lacking;
        spare
            .into_iter()
            .filter(|_| has_room)
            .for_each(|id| self.despawn(id, Dismissal::Recycled, Cause::default()));
        Ok(has_room)
    }

    async fn generate(
        &mut self,
        Requisition { place, members, .. }: Requisition,
    ) -> Result<Vec<AgentId>, MailboxError> {
        let world = self.stage.world.clone();
        let place = world.places.get(place);
        let is_member = world.settings.scenario[&place.kind].gathering.is_some();
        let admitted = self.admit(Source::Ambient, members.len() as u32).await?;
        let spawn = |(point, model)| {
            let (id, at) = (self.state.ids.allocate(), place.points[usize::from(point)]);
            let identity = self.identity_of(model);
            let person = self.create(&Spawn {
                id,
                position: at.position,
                heading: Some(at.heading),
                identity,
                behaviour: None,
            });
            let first = FirstTask {
                behaviour: None,
                assignment: Some(assignment(place, point, is_member).into()),
            };
            self.hand_over(person, first, Source::Ambient, Cause::default());
            id
        };
        Ok(members.into_iter().take(admitted as usize).map(spawn).collect())
    }
}
