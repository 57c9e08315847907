//! Adds agents to the shared tables and removes them again: the directory, the names, the players
//! and the count of people. Every spawn and despawn passes through here.

use glam::Vec3;
use townsfolk_actors::directory::{AgentSource, BudgetGroup};
use townsfolk_messages::{
    AgentId, Cause, Generational, Name,
    event::EventData,
    id::HOST_ALLOCATED,
    reason::{DespawnReason, SpawnReason},
};
use townsfolk_world::bodies::Body;

use super::CityContext;
use crate::{
    ledger::LedgerAccount,
    region::{Agent, AgentSlot, MigratingAgent, RegionCommand},
};

/// Where a new agent comes from.
pub struct SpawnOrigin {
    pub source: AgentSource,
    pub budget_group: BudgetGroup,
    /// The reason that the `Spawned` event gives.
    pub reason: SpawnReason,
    pub cause: Cause,
}

impl SpawnOrigin {
    /// An origin with no cause, and with the usual reason for its source.
    pub fn new(source: AgentSource, budget_group: BudgetGroup) -> Self {
        let reason = match source {
            AgentSource::Ambient | AgentSource::Vehicle => SpawnReason::Ambient,
            AgentSource::Host => SpawnReason::Host,
            AgentSource::Authored => SpawnReason::Authored,
            AgentSource::Resident => SpawnReason::Resident,
            AgentSource::Rule => SpawnReason::Rule,
            AgentSource::Place => SpawnReason::Place,
            AgentSource::Service => SpawnReason::Service,
        };
        Self { source, budget_group, reason, cause: Cause::default() }
    }

    /// The origin of an agent that is no person, and so counts against no district or archetype.
    pub fn unbudgeted(source: AgentSource, cause: Cause) -> Self {
        Self { cause, ..Self::new(source, BudgetGroup::default()) }
    }
}

/// What the shared tables knew of an agent that has just been removed from them.
pub struct RemovedAgent {
    pub id: AgentId,
    pub source: AgentSource,
    pub budget_group: BudgetGroup,
    pub name: Option<Name>,
    pub reason: DespawnReason,
}

impl CityContext<'_> {
    /// Adds a person, whom the population supervisor has admitted.
    pub fn add_person(&mut self, agent: Agent, body: Body, origin: &SpawnOrigin) {
        self.population.add_person();
        self.add_agent(body.id, agent, body.pose.position, Some(body), None, origin);
    }

    /// Adds an agent that has no body in its region: a cluster, a vehicle, a proxy or the commons.
    /// An agent that grants claims brings its `account` for the region's ledger.
    pub fn add_bodiless_agent(
        &mut self,
        id: AgentId,
        agent: Agent,
        position: Vec3,
        account: Option<LedgerAccount>,
        origin: &SpawnOrigin,
    ) {
        self.add_agent(id, agent, position, None, account, origin);
    }

    /// Enters an agent in the directory, tells the host, and sends the agent to its region.
    fn add_agent(
        &mut self,
        id: AgentId,
        agent: Agent,
        position: Vec3,
        body: Option<Body>,
        account: Option<LedgerAccount>,
        origin: &SpawnOrigin,
    ) {
        let region = self.world().regions.at(position);
        self.directory_mut().insert(id, origin.source, &origin.budget_group, region);
        let spawned = EventData::Spawned { kind: agent.kind(), reason: origin.reason };
        self.outbox.emit(Some(id), origin.cause, spawned);
        let slot = AgentSlot::new(id, origin.source, agent);
        let arrival = MigratingAgent { slot, body, account, backlog: Default::default() };
        self.outbox.command(region, RegionCommand::Admit(Box::new(arrival)));
    }

    pub fn is_name_taken(&self, name: &str) -> bool {
        self.blackboard.agent_named(name).is_some()
    }

    pub fn register_name(&mut self, id: AgentId, name: &Name) {
        self.host_index.names.insert_mut(id, name.clone());
        self.blackboard_mut().names.insert_mut(name.clone(), id);
    }

    pub fn register_player(&mut self, id: AgentId, position: Vec3) {
        self.players.insert(id, position);
        self.blackboard_mut().players.push(id);
    }

    /// Removes an agent from the shared tables, and frees its id. Returns `None` if it was gone.
    pub fn remove_agent(&mut self, id: AgentId, reason: DespawnReason) -> Option<RemovedAgent> {
        let source = self.directory.source(id)?;
        let budget_group = self.directory.budget_group(id)?.clone();
        self.directory_mut().retire(id);
        let name = self.host_index.name(id).cloned();
        if let Some(name) = &name {
            self.host_index.names.remove_mut(&id);
            self.blackboard_mut().names.remove_mut(name);
        }
        if self.players.remove(&id).is_some() {
            self.blackboard_mut().players.retain(|&player| player != id);
        }
        if self.blackboard.has_facts_about(id) {
            self.blackboard_mut().remove_facts_about(id);
        }
        if source.is_a_person() {
            self.population.remove_person(budget_group.clone());
        }
        if id.index() >= HOST_ALLOCATED {
            self.host_channel.free_id(id);
        } else {
            self.ids.recycle(id, source);
        }
        Some(RemovedAgent { id, source, budget_group, name, reason })
    }

    /// Marks as spent the id that the host allocated for a spawn that has failed, and gives the
    /// id's index back to the host.
    pub fn discard_host_id(&mut self, id: AgentId) {
        self.directory_mut().retire(id);
        self.host_channel.free_id(id);
    }
}
