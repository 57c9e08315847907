//! Checks the host's commands to an NPC, and applies them to its record and its body.
//!
//! This is the first of a command's two turns. See [`FollowUp`] for the second.

use std::sync::Arc;

use townsfolk_messages::{
    Ticket,
    agent_command::{AgentCommand, AgentCommandEnvelope},
    city_request::CityRequest,
    order::{Cancel, Order},
    perception::FactionMember,
    reason::{BodyReturn, LeaseEnd, OverrideEnd},
};

use super::{answers, host_body, lease};
use crate::{
    npc::{
        CommandError, FollowUp, NpcRecord,
        systems::{awareness, crimes, health, overrides, possessions, routine},
    },
    turn::TurnContext,
};

/// Applies a command as far as that can be done without running any task, and returns what is left
/// for the tasks to do.
pub fn apply_to_record(
    record: &mut NpcRecord,
    AgentCommandEnvelope { mission, command }: &AgentCommandEnvelope,
    ticket: Ticket,
    turn: &mut TurnContext,
) -> Result<Option<FollowUp>, CommandError> {
    if command.needs_task_runner() || mission.is_some() {
        lease::authorise(record, mission.as_deref())?;
    }
    check_can_act(record, command, turn)?;
    Ok(match *command {
        AgentCommand::Order(ref task, channel) => {
            Some(FollowUp::Order(Order { ticket, task: task.clone(), channel }))
        }
        AgentCommand::Cancel(channel) => Some(FollowUp::Cancel(Cancel(channel))),
        AgentCommand::Steer(intent) => Some(FollowUp::Steer(intent)),

        AgentCommand::Strike(ref blow) => {
            Some(FollowUp::Struck(health::apply_blow(record, blow, turn)))
        }
        AgentCommand::SetHealth(value) => health::set_health(record, value, turn),

        AgentCommand::TakeControl(ref terms) => lease::take(record, terms, turn)?,
        AgentCommand::HandBack => lease::end(record, LeaseEnd::HandedBack, turn),
        AgentCommand::RenewLease(seconds) => {
            lease::renew(record, seconds, turn);
            None
        }

        AgentCommand::Teleport(to, heading) => host_body::teleport(record, to, heading, turn),
        AgentCommand::TakeBody => host_body::give_to_host(record, turn)?,
        AgentCommand::ReportPose(ref report) => host_body::report_pose(record, report, turn)?,
        AgentCommand::ReturnBody => {
            host_body::take_back(record, BodyReturn::Host, turn)?;
            None
        }

        AgentCommand::Answer { request, revision, answer } => {
            answers::accept(record, request, revision, answer, turn)?
        }
        AgentCommand::ExtendRequest { request, seconds } => {
            answers::extend_deadline(record, request, seconds, turn)?;
            None
        }

        AgentCommand::OverrideRoutine(ref new) => {
            overrides::add(record, new, turn)?;
            routine::replan_if_due(record, true, turn)
        }
        AgentCommand::EndOverride(ref quest) => {
            if !overrides::end(record, |it| it.quest == *quest, OverrideEnd::Host, turn) {
                return Err(CommandError::UnknownQuest);
            }
            routine::replan_if_due(record, true, turn)
        }
        AgentCommand::GiveItem(ref item, count) => {
            possessions::add_or_remove(record, item, count, turn)?;
            None
        }

        AgentCommand::PerformAction(act, victim) => {
            let victim =
                victim.map(|agent| FactionMember { agent, faction: turn.faction_of(agent) });
            crimes::emit_action(record, act, victim, turn);
            None
        }
        AgentCommand::SetConcealment(is_stealthy, is_crouched, visibility) => {
            let concealment = &mut record.edit_perception(turn).concealment;
            concealment.is_stealthy = is_stealthy.unwrap_or(concealment.is_stealthy);
            concealment.is_crouched = is_crouched.unwrap_or(concealment.is_crouched);
            concealment.visibility = visibility.unwrap_or(concealment.visibility);
            None
        }
        AgentCommand::SetWanted(level) => {
            record.edit_perception(turn).is_perception_target = true;
            turn.send_to_city(CityRequest::SetWanted(level, turn.position()));
            None
        }
        AgentCommand::Calm { forgets } => {
            awareness::stand_down(record, turn);
            record.edit_perception(turn).crimes.retain(|_| !forgets);
            None
        }
        AgentCommand::AmendIdentity(ref amendment) => {
            let identity = record.edit(turn).identity.get_or_insert_default();
            Arc::make_mut(identity).amend(amendment.clone());
            record.vitals.armour = amendment.armour.unwrap_or(record.vitals.armour);
            record.vitals.is_armed = amendment.is_armed.unwrap_or(record.vitals.is_armed);
            None
        }
    })
}

/// Checks that the NPC is in a state to follow a command.
///
/// A dead NPC cannot run tasks, be struck, be leased or perform an action. An incapacitated NPC
/// can have its tasks cancelled, or be ordered another physical reaction, but can run nothing else.
fn check_can_act(
    record: &NpcRecord,
    command: &AgentCommand,
    turn: &TurnContext,
) -> Result<(), CommandError> {
    let runs_tasks = command.needs_task_runner();
    let needs_life = runs_tasks
        || matches!(
            command,
            AgentCommand::Strike(_)
                | AgentCommand::TakeControl(_)
                | AgentCommand::PerformAction(..)
                | AgentCommand::SetWanted(1..)
        );
    match command {
        _ if needs_life && record.vitals.is_dead() => Err(CommandError::Dead),
        AgentCommand::Cancel(_) => Ok(()),
        AgentCommand::Order(task, _) if turn.static_data.tasks.is_physical(task) => Ok(()),
        _ if runs_tasks && record.is_incapacitated() => Err(CommandError::Incapacitated),
        _ => Ok(()),
    }
}

/// Ends the lease on an NPC that is being despawned, takes its body back, and tells the host of
/// both.
pub fn end_host_bindings(record: &mut NpcRecord, turn: &mut TurnContext) {
    lease::end(record, LeaseEnd::Despawned, turn);
    // The only error is that the host did not have the body.
    let _ = host_body::take_back(record, BodyReturn::Despawned, turn);
}
