//! Carries out the host's commands to agents, and runs the alarms that end leases and requests.
//!
//! A command to a person takes two turns. The first changes only the record and the body, runs no
//! task's code, and so cannot fail. In the second the person's tasks react, which may fail.

use townsfolk_actors::{
    directory::AgentSource,
    npc::{FollowUp, systems},
    turn::{TurnContext, TurnTrigger},
    vehicle::VehicleActor,
};
use townsfolk_messages::{
    Cause,
    agent_command::{AgentCommand, AgentCommandEnvelope},
    fault::FaultSite,
    mail::Envelope,
};

use super::TurnRunner;
use crate::region::{Agent, AgentSlot, LifecycleState, exit::RegionExit};

impl TurnRunner<'_> {
    /// Carries out a command from the host, and reports its result unless that is a task's exit.
    pub fn run_command(
        &mut self,
        slot: &mut AgentSlot,
        envelope: &Envelope,
        host_command: &AgentCommandEnvelope,
    ) {
        if matches!(slot.agent, Agent::Cluster(_) | Agent::Vehicle(_))
            && slot.lifecycle == LifecycleState::Running
        {
            return self.run_owner_command(slot, envelope, &host_command.command);
        }
        if matches!(
            (&slot.agent, &host_command.command),
            (Agent::Vehicle(_), AgentCommand::Cancel(_))
        ) {
            return self.command_stopped_vehicle(slot, envelope, VehicleActor::cancel);
        }
        self.stop_unloaded_walk(slot);
        let can_apply =
            slot.lifecycle == LifecycleState::Running || !host_command.command.needs_task_runner();
        let (Agent::Npc(npc), Some(ticket), true) =
            (&mut slot.agent, envelope.command(), can_apply)
        else {
            self.resume_unloaded_routine(slot, true);
            return self.dead_letter(envelope, Some(slot.lifecycle));
        };
        self.report.totals.delivered += 1;
        self.turn.sender = envelope.from;
        self.turn.cause = envelope.cause;
        let _span = self.turn_span(|| host_command.command.name());
        let applied =
            systems::commands::apply_to_record(&mut npc.record, host_command, ticket, self.turn);
        self.commit(slot);
        self.resume_unloaded_routine(slot, true);
        let failure = match applied {
            Ok(follow_up) => self.run_follow_up(slot, follow_up),
            Err(refusal) => {
                self.report_retention(slot);
                return self.finish_command(envelope, refusal);
            }
        };
        if failure.is_some() && host_command.command.needs_task_runner() {
            self.finish_command(envelope, RegionExit::Panicked);
        } else if !matches!(host_command.command, AgentCommand::Order(..)) {
            self.finish_command(envelope, RegionExit::Done);
        }
        self.report_retention(slot);
        failure.into_iter().for_each(|reason| self.handle_failure(slot, reason));
    }

    /// Has a running cluster or vehicle handle a command.
    fn run_owner_command(
        &mut self,
        slot: &mut AgentSlot,
        envelope: &Envelope,
        command: &AgentCommand,
    ) {
        self.report.totals.delivered += 1;
        self.turn.sender = envelope.from;
        self.turn.cause = envelope.cause;
        let _span = self.turn_span(|| command.name());
        let mut exit = None;
        let handled = self.try_turn(slot, FaultSite::Message, |agent, turn| {
            exit = match (agent, envelope.command()) {
                (Agent::Cluster(cluster), _) => Some(cluster.handle_host_command(command, turn)),
                (Agent::Vehicle(vehicle), Some(ticket)) => {
                    vehicle.handle_host_command(command, ticket, turn)
                }
                _ => None,
            };
        });
        let exit = if handled.is_ok() { exit } else { Some(RegionExit::Panicked.into()) };
        exit.into_iter().for_each(|exit| self.finish_command(envelope, exit));
        handled.unwrap_or_else(|reason| self.handle_failure(slot, reason));
    }

    /// Applies a command to the record of a vehicle that is not running. The vehicle acts on it
    /// once it has restarted.
    pub fn command_stopped_vehicle(
        &mut self,
        slot: &mut AgentSlot,
        envelope: &Envelope,
        change: impl FnOnce(&mut VehicleActor, &mut TurnContext),
    ) {
        let Agent::Vehicle(vehicle) = &mut slot.agent else {
            return self.dead_letter(envelope, Some(slot.lifecycle));
        };
        self.report.totals.delivered += 1;
        self.turn.sender = envelope.from;
        self.turn.cause = envelope.cause;
        change(vehicle, self.turn);
        self.commit(slot);
        self.finish_command(envelope, RegionExit::Done);
    }

    /// Handles everything that a person's alarm is due for: an expired lease or request, or a look
    /// at its routine.
    pub fn run_alarm(&mut self, slot: &mut AgentSlot) {
        self.turn.begin_agent(slot.id, TurnTrigger::Alarm);
        while let Agent::Npc(npc) = &mut slot.agent
            && npc.record.next_alarm() <= self.turn.now
        {
            self.turn.sender = slot.id;
            self.turn.cause = Cause::default();
            let _span = self.turn_span(|| "Alarm");
            let follow_up = systems::alarms::handle_one_due_alarm(&mut npc.record, self.turn);
            self.commit(slot);
            self.run_follow_up(slot, follow_up)
                .into_iter()
                .for_each(|reason| self.handle_failure(slot, reason));
        }
        self.report_retention(slot);
    }

    /// Lets a person's tasks react to a change in its record. Returns the panic's message if they
    /// fail.
    ///
    /// A person who is not running has no tasks, and will start from the changed record later.
    pub fn run_follow_up(
        &mut self,
        slot: &mut AgentSlot,
        follow_up: Option<FollowUp>,
    ) -> Option<String> {
        if matches!(follow_up, Some(FollowUp::Rescheduled | FollowUp::LeaseEnded(_))) {
            self.stop_unloaded_walk(slot);
            self.resume_unloaded_routine(slot, true);
        }
        let follow_up = follow_up.filter(|_| slot.lifecycle == LifecycleState::Running)?;
        let react = |agent: &mut Agent, turn: &mut TurnContext| {
            if let Agent::Npc(npc) = agent {
                npc.run_follow_up(follow_up, turn);
            }
        };
        self.try_turn(slot, FaultSite::Message, react).err()
    }

    /// Tells the city whether a passer-by is now exempt from being removed.
    pub fn report_retention(&mut self, slot: &AgentSlot) {
        if slot.source == AgentSource::Ambient {
            self.report.retention_changes.push((slot.id, slot.is_retained()));
        }
    }
}
