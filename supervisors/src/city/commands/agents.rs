//! Carries out the host's commands that address one agent, by id, by name or by place.

use std::sync::Arc;

use townsfolk_actors::{blackboard::FactOwner, directory::AgentSource};
use townsfolk_content::FactValue;
use townsfolk_messages::{
    AgentId, RegionId,
    agent_command::{AgentCommand, AgentCommandEnvelope},
    fault::{Fault, FaultSite},
    mail::Mail,
    reason::{DespawnReason, WantedReason},
    tag::Tag,
    vehicle::TakeWheel,
};

use super::{CommandResult, CommandRunner, Handled};
use crate::{
    CommandTarget, FactHolder,
    city::{context::CommandFailure, parts::Parts},
    region::RegionCommand,
};

impl CommandRunner<'_, '_> {
    /// The living agent that a command addresses, and the region that holds it.
    fn find(&self, target: &CommandTarget) -> Result<(AgentId, RegionId), CommandFailure> {
        let context = &*self.context;
        let id = match target {
            CommandTarget::Agent(id) => *id,
            CommandTarget::Place(place) => context.directory.owner(*place),
            CommandTarget::Named(name) => {
                context.blackboard.agent_named(name).ok_or(CommandFailure::UnknownName)?
            }
        };
        Ok((id, context.directory.holding_region(id).ok_or(CommandFailure::Gone)?))
    }

    fn find_person(&self, target: &CommandTarget) -> Result<(AgentId, RegionId), CommandFailure> {
        let (id, region) = self.find(target)?;
        let is_a_person = self.context.directory.source(id).is_some_and(AgentSource::is_a_person);
        is_a_person.then_some((id, region)).ok_or(CommandFailure::NotAPerson)
    }

    fn find_vehicle(&self, target: &CommandTarget) -> Result<AgentId, CommandFailure> {
        let (id, _) = self.find(target)?;
        self.parts.traffic.get(id).map(|_| id).ok_or(CommandFailure::NotAVehicle)
    }

    pub(super) fn mail(&mut self, target: &CommandTarget, mail: Mail) -> CommandResult {
        let is_for_a_person = matches!(mail, Mail::Npc(_));
        let (to, region) =
            if is_for_a_person { self.find_person(target)? } else { self.find(target)? };
        self.context.outbox.post(region, to, mail, self.cause);
        Ok(Handled::Mailed)
    }

    /// A vehicle's orders and damage go to its actor, and commands for its body go to the traffic.
    pub(super) fn command_agent(
        &mut self,
        target: &CommandTarget,
        envelope: Arc<AgentCommandEnvelope>,
    ) -> CommandResult {
        let Ok(vehicle) = self.find_vehicle(target) else {
            return self.command_person(target, envelope);
        };
        if matches!(
            envelope.command,
            AgentCommand::Order(..)
                | AgentCommand::Cancel(_)
                | AgentCommand::Strike(_)
                | AgentCommand::SetHealth(_)
                | AgentCommand::SetWanted(_)
        ) {
            return self.mail(target, Mail::Host(envelope));
        }
        let Parts { traffic, streaming, .. } = self.parts;
        traffic.try_run(self.context, |it, context| {
            it.command_body(context, streaming, vehicle, &envelope.command, self.cause)
        })?;
        Ok(Handled::Done(Some(vehicle)))
    }

    /// Mails a command to a person. A reply to a request may also go to a cluster.
    fn command_person(
        &mut self,
        target: &CommandTarget,
        mut envelope: Arc<AgentCommandEnvelope>,
    ) -> CommandResult {
        let is_a_reply = matches!(
            envelope.command,
            AgentCommand::Answer { .. } | AgentCommand::ExtendRequest { .. }
        );
        let (to, region) = if is_a_reply { self.find(target)? } else { self.find_person(target)? };
        let context = &mut *self.context;
        let command = &mut Arc::make_mut(&mut envelope).command;
        if let AgentCommand::Steer(intent) = command {
            intent.revision = self.number;
        }
        // A passer-by is kept from now on. At the end of the tick its region says whether the host
        // really holds it.
        if command.may_retain_agent() && context.directory.source(to) == Some(AgentSource::Ambient)
        {
            self.parts.spawning.run(context, |it, _| it.set_retained(to, true));
        }
        if let Some(position) = command.position() {
            if let Some(player_position) = context.players.get_mut(&to) {
                *player_position = position;
            }
            // Even a person who is put back inside its region is an outlier, if its hand-off to
            // another region has begun.
            if context.world().regions.at(position) != region
                || context.directory.route(to) != region
            {
                self.parts.streaming.run(context, |it, context| it.add_outlier(to, context.now));
            }
        }
        context.outbox.post(region, to, Mail::Host(envelope), self.cause);
        Ok(Handled::Mailed)
    }

    pub(super) fn perform_action(
        &mut self,
        performer: &CommandTarget,
        action: Tag,
        victim: Option<CommandTarget>,
    ) -> CommandResult {
        let victim = victim.map(|it| self.find_person(&it)).transpose()?.map(|(id, _)| id);
        let command = AgentCommand::PerformAction(action, victim);
        self.command_person(performer, Arc::new(AgentCommandEnvelope { mission: None, command }))
    }

    pub(super) fn take_wheel(&mut self, target: &CommandTarget, is_taken: bool) -> CommandResult {
        self.find_vehicle(target)?;
        self.mail(target, TakeWheel(is_taken).into())
    }

    pub(super) fn despawn(&mut self, target: &CommandTarget) -> CommandResult {
        let (agent, _) = self.find(target)?;
        if self.context.directory.source(agent) == Some(AgentSource::Service) {
            return Err(CommandFailure::NotAPerson);
        }
        self.parts.despawn(self.context, agent, DespawnReason::Host, self.cause);
        Ok(Handled::Done(Some(agent)))
    }

    pub(super) fn pardon(&mut self, target: &CommandTarget) -> CommandResult {
        let (agent, _) = self.find_person(target)?;
        let pardoned = self.parts.pardon(self.context, agent, WantedReason::Pardoned, self.cause);
        pardoned.ok_or(CommandFailure::PartFailed)?;
        Ok(Handled::Done(Some(agent)))
    }

    pub(super) fn pin(&mut self, target: &CommandTarget, is_pinned: bool) -> CommandResult {
        let (agent, region) = self.find_person(target)?;
        let streaming = &mut self.parts.streaming;
        streaming.try_run(self.context, |it, context| {
            it.set_pinned(context, agent, region, is_pinned)
        })?;
        Ok(Handled::Done(Some(agent)))
    }

    pub(super) fn set_fact(
        &mut self,
        holder: &FactHolder,
        name: String,
        value: FactValue,
    ) -> CommandResult {
        let owner = match holder {
            FactHolder::World => FactOwner::World,
            FactHolder::Faction(faction) => FactOwner::Faction(faction),
            FactHolder::Agent(target) => FactOwner::Agent(self.find_person(target)?.0),
        };
        self.context.blackboard_mut().set_fact(owner, name, value);
        Ok(Handled::Done(if let FactOwner::Agent(agent) = owner { Some(agent) } else { None }))
    }

    /// Makes an agent panic `times` times, at once or when it next reaches `site`.
    pub(super) fn inject_fault(
        &mut self,
        target: &CommandTarget,
        site: FaultSite,
        times: u32,
    ) -> CommandResult {
        let (agent, region) = self.find(target)?;
        let outbox = &mut self.context.outbox;
        if site == FaultSite::Now {
            (0..times).for_each(|_| outbox.post(region, agent, Mail::Fault(Fault), self.cause));
        } else if site == FaultSite::Drive {
            self.find_vehicle(target)?;
            let Parts { traffic, streaming, .. } = self.parts;
            traffic.run_command(self.context, |it, context| {
                it.inject_driving_fault(context, streaming, agent, times)
            })?;
        } else {
            outbox.command(region, RegionCommand::InjectAgentFault { agent, site, times });
        }
        Ok(Handled::Done(Some(agent)))
    }
}
