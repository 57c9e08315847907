//! The parts of the city. Each owns its state privately, and works through a [`CityContext`].
//!
//! Every part is in a [`Supervised`], and so is restarted when it panics.

pub mod alerts;
pub mod budgets;
mod clock;
mod closures;
mod despawner;
mod faults;
pub mod places;
pub mod police;
pub mod recording;
mod sight_lines;
mod spawning;
mod stimuli;
mod streaming;
mod supervision;
pub mod traffic;
mod triggers;

use actix::MailboxError;
use alerts::{AlertTable, Voices};
use budgets::TierBudgets;
use clock::ClockControl;
use closures::ClosureControl;
use despawner::Despawner;
use faults::FaultScatterer;
use places::PlaceControl;
use police::Police;
use serde::{Deserialize, Serialize};
use sight_lines::SightLineRequests;
use spawning::Spawning;
use stimuli::StimulusSpreader;
use streaming::Streaming;
pub use supervision::Supervised;
use townsfolk_actors::directory::AgentSource;
use townsfolk_messages::{
    AgentId, Cause,
    reason::{DespawnReason, WantedReason},
};
use townsfolk_world::World;
use traffic::{CityTraffic, VehicleSpawner};
pub use triggers::Triggers;

use super::context::{CityContext, RemovedAgent};

/// The parts of the city. The methods here are the operations that span several parts.
#[derive(Serialize, Deserialize)]
pub struct Parts {
    pub spawning: Supervised<Spawning>,
    pub streaming: Supervised<Streaming>,
    pub budgets: Supervised<TierBudgets>,
    pub places: Supervised<PlaceControl>,
    pub alerts: Supervised<AlertTable>,
    pub voices: Supervised<Voices>,
    pub police: Supervised<Police>,
    pub sight_lines: Supervised<SightLineRequests>,
    pub traffic: Supervised<CityTraffic>,
    pub vehicles: Supervised<VehicleSpawner>,
    pub clock: Supervised<ClockControl>,
    pub faults: Supervised<FaultScatterer>,
    #[serde(skip)]
    pub closures: Supervised<ClosureControl>,
    #[serde(skip)]
    pub stimuli: Supervised<StimulusSpreader>,
}

impl Parts {
    pub fn new(world: &World) -> Self {
        Self {
            spawning: Supervised::new(Spawning::new(world)),
            streaming: Supervised::new(Streaming::new(world.regions.count())),
            budgets: Supervised::default(),
            places: Supervised::default(),
            alerts: Supervised::default(),
            voices: Supervised::default(),
            police: Supervised::default(),
            sight_lines: Supervised::default(),
            traffic: Supervised::default(),
            vehicles: Supervised::new(VehicleSpawner::new(world)),
            clock: Supervised::default(),
            faults: Supervised::default(),
            closures: Supervised::default(),
            stimuli: Supervised::default(),
        }
    }

    /// Spawns the authored people who are due. See [`Spawning::spawn_authored`].
    pub async fn spawn_authored(
        &mut self,
        context: &mut CityContext<'_>,
        tests_conditions: bool,
        is_instant: bool,
    ) -> Result<(), MailboxError> {
        let streaming = &self.streaming;
        let spawned = self.spawning.run_async(context, async |it, context| {
            it.spawn_authored(context, streaming, tests_conditions, is_instant).await
        });
        spawned.await.map(drop)
    }

    /// Spawns and despawns people, so that every source has as many as it should.
    pub async fn spawn_people(
        &mut self,
        context: &mut CityContext<'_>,
        triggers: &Triggers,
    ) -> Result<(), MailboxError> {
        let mut despawner = Despawner::new(&mut self.streaming, &mut self.alerts, &mut self.police);
        let updated = self.spawning.run_async(context, async |it, context| {
            it.run_spawners(context, &mut despawner, triggers).await
        });
        updated.await.map(drop)
    }

    /// Despawns an agent of any kind, unless it is gone already.
    pub fn despawn(
        &mut self,
        context: &mut CityContext,
        agent: AgentId,
        reason: DespawnReason,
        cause: Cause,
    ) {
        if let Some(removed) = self.despawner().despawn(context, agent, reason, cause) {
            self.finish_removal(context, &removed);
        }
    }

    /// Forgets an agent that its own region has despawned.
    pub fn forget_agent(
        &mut self,
        context: &mut CityContext,
        agent: AgentId,
        reason: DespawnReason,
    ) {
        if let Some(removed) = self.despawner().forget(context, agent, reason) {
            self.finish_removal(context, &removed);
        }
    }

    /// Pardons a culprit. Returns `None` if the police panicked. See [`Police::pardon`].
    pub fn pardon(
        &mut self,
        context: &mut CityContext,
        culprit: AgentId,
        reason: WantedReason,
        cause: Cause,
    ) -> Option<()> {
        self.police
            .run(context, |it, context| it.pardon(context, &self.alerts, culprit, reason, cause))
    }

    fn despawner(&mut self) -> Despawner<'_> {
        Despawner::new(&mut self.streaming, &mut self.alerts, &mut self.police)
    }

    /// Tells the parts that spawn agents that one has gone.
    fn finish_removal(&mut self, context: &mut CityContext, removed: &RemovedAgent) {
        self.spawning.run(context, |it, context| it.note_removal(context, removed));
        if removed.source == AgentSource::Vehicle {
            // A crew is part of its vehicle, whether or not it has become people.
            let crew = self.traffic.get(removed.id).into_iter().flat_map(traffic::crews::seated);
            for (_, person) in crew.collect::<Vec<_>>() {
                self.despawn(context, person, DespawnReason::Crew, Cause::default());
            }
            self.traffic.run(context, |it, context| {
                it.remove_vehicle(context, &self.streaming, removed.id)
            });
        }
    }
}
