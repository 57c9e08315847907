//! What all parts of the city share. A part keeps its own state to itself, and reaches the rest of
//! the town through a [`CityContext`]: it reads and edits the shared tables, and writes to the
//! outbox.

mod admission;
mod agents;
mod command_failure;
mod event_log;
mod host_index;
mod ids;
mod outbox;

use std::{collections::BTreeMap, sync::Arc};

pub use admission::PopulationClient;
pub use agents::{RemovedAgent, SpawnOrigin};
pub use command_failure::CommandFailure;
pub use event_log::EventLog;
use glam::Vec3;
pub use host_index::HostIndex;
pub use ids::IdAllocator;
pub use outbox::Outbox;
use townsfolk_actors::{
    blackboard::{Blackboard, Situation},
    directory::Directory,
    static_data::StaticData,
};
use townsfolk_messages::{AgentId, Cause, Random, RegionId, Tick, mail::Mail};
use townsfolk_world::World;

use crate::{HostChannel, region::RegionCommand};

/// The keys that keep the city's streams of random numbers apart. The values must never change,
/// since they decide what a seed gives.
pub enum RandomStream {
    /// Where passers-by appear, and which of them are removed.
    Ambient = 1,
    /// The individual speed of a person or a vehicle.
    Body,
    /// Which agents `set_faults` makes panic.
    Faults,
    /// Which passers-by make room for the people that places ask for.
    Recycling,
    /// The people of spawn rules.
    Rules,
    /// The residents' archetypes, homes and workplaces.
    Housing,
    /// The models of ambient vehicles.
    Vehicles,
    /// Who is in a vehicle's crew.
    Crews,
    /// Which bays have a parked car, and of what model.
    Bays,
    /// The size of a passer-by's group.
    Groups,
    /// Where new patrols come from.
    Approaches,
}

/// The members of a [`CityContext`] that belong to the running process, and are not saved.
pub struct CityRuntime {
    pub static_data: Arc<StaticData>,
    pub host_channel: Arc<HostChannel>,
    pub log: EventLog,
    pub troubles: crate::troubles::TroubleWatch,
}

/// The shared state of the city, borrowed for one step of a tick.
pub struct CityContext<'a> {
    pub now: Tick,
    pub static_data: &'a StaticData,
    pub(super) host_channel: &'a HostChannel,
    pub directory: &'a mut Arc<Directory>,
    pub ids: &'a mut IdAllocator,
    pub blackboard: &'a mut Arc<Blackboard>,
    pub host_index: &'a mut HostIndex,
    /// Where the host last put each player.
    pub players: &'a mut BTreeMap<AgentId, Vec3>,
    pub population: &'a mut PopulationClient,
    pub outbox: Outbox<'a>,
}

impl<'a> CityContext<'a> {
    pub fn world(&self) -> &'a World {
        &self.static_data.world
    }

    /// The facts and the game clock as they stand now, for conditions that concern no one person.
    pub fn situation(&self) -> Situation<'_> {
        Situation::new(self.world(), self.blackboard, self.now)
    }

    /// The blackboard, for editing. It is copied first if a published frame still shares it.
    pub fn blackboard_mut(&mut self) -> &mut Blackboard {
        Arc::make_mut(self.blackboard)
    }

    /// The directory, for editing. It is copied first if a published frame still shares it.
    pub fn directory_mut(&mut self) -> &mut Directory {
        Arc::make_mut(self.directory)
    }

    /// This tick's random numbers for one purpose. Each call starts the same sequence afresh.
    pub fn random(&self, stream: RandomStream) -> Random {
        self.random_for(stream, self.now.0)
    }

    /// Random numbers that depend on `key` and the seed, and not on the tick.
    pub fn random_for(&self, stream: RandomStream, key: u64) -> Random {
        Random::keyed([self.static_data.seed, stream as u64, key])
    }

    pub fn is_alive(&self, agent: AgentId) -> bool {
        self.directory.holding_region(agent).is_some()
    }

    /// Whether the last thing that the region was told is that it is loaded.
    pub fn is_loaded(&self, region: RegionId) -> bool {
        self.blackboard.is_unloaded.get(region.index()) != Some(&true)
    }

    /// The region that holds the agent, if the agent is alive and that region is loaded.
    pub fn loaded_region_of(&self, agent: AgentId) -> Option<RegionId> {
        self.directory.holding_region(agent).filter(|&region| self.is_loaded(region))
    }

    /// Sends mail to an agent, unless the agent is gone.
    pub fn send(&mut self, to: AgentId, mail: impl Into<Mail>, cause: Cause) {
        if let Some(region) = self.directory.holding_region(to) {
            self.outbox.post(region, to, mail, cause);
        }
    }

    /// Sends a command to every region.
    pub fn command_all(&mut self, command: impl Fn() -> RegionCommand) {
        for region in self.world().regions.ids() {
            self.outbox.command(region, command());
        }
    }

    /// Sends a command to each of `regions` that is loaded.
    pub fn command_loaded(
        &mut self,
        regions: impl IntoIterator<Item = RegionId>,
        command: impl Fn() -> RegionCommand,
    ) {
        for region in regions {
            if self.is_loaded(region) {
                self.outbox.command(region, command());
            }
        }
    }
}
