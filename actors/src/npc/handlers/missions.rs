//! Stops an NPC's tasks when a mission takes control of it, and resumes them when the lease ends.

use std::sync::Arc;

use townsfolk_messages::{
    channel::{Channel, Origin, Rank},
    order::{Exit, Outcome},
};

use crate::{
    npc::{EndReason, Npc, TaskAuthority, follow_up::EndedLease, interrupts::SuspendedTask},
    task::TaskRegistry,
    turn::TurnContext,
};

/// Ends the NPC's tasks, except for a physical reaction. If it was under no mission before, the
/// task to resume afterwards is saved in the lease.
pub(super) fn on_lease_taken(npc: &mut Npc, is_first: bool, turn: &mut TurnContext) {
    if is_first && let Err(problem) = park_task(npc, turn) {
        return turn.report_fault(problem);
    }
    let Npc { runner, record } = npc;
    let exit = EndReason::Mission.interrupted();
    runner.end_side_channels(|_| true, &exit, record, turn);
    if !record.is_incapacitated() {
        runner.restart_primary(&exit, record, turn);
    }
}

/// Saves the suspended task in the lease. With none, it saves the primary task, if that is the
/// NPC's own activity or a point is being kept for it.
fn park_task(Npc { runner, record }: &mut Npc, turn: &mut TurnContext) -> Result<(), String> {
    let keeps_a_point = record.claims.iter().any(|held| held.kept_until.is_some());
    let is_own_activity =
        record.tasks.primary_origin().is_some_and(|origin| origin < Origin::Order);
    let task = match runner.take_suspended() {
        Some(suspended) => Some(suspended.task),
        None => runner.task_to_resume().filter(|_| keeps_a_point || is_own_activity),
    };
    let saved = task.map(|task| task.save()).transpose()?;
    if let Some(lease) = &mut record.edit_host_bindings(turn).lease
        && let Some(saved) = saved
    {
        lease.parked_task = Some(Arc::new(saved));
    }
    Ok(())
}

/// Cancels the mission's orders, and resumes the task that the mission interrupted. That task gets
/// the kept point if it claims it at once. A response or a physical reaction is left to finish
/// first.
pub(super) fn on_lease_ended(
    Npc { runner, record }: &mut Npc,
    lease: EndedLease,
    turn: &mut TurnContext,
) {
    let loaded = lease.parked_task.map(|saved| TaskRegistry::of(&turn.static_data).load(&saved));
    let parked = match loaded.transpose() {
        Ok(parked) => parked,
        Err(problem) => return turn.report_fault(problem),
    };
    let exit = Exit::new(Outcome::Cancelled, lease.reason.name());
    runner.end_side_channels(|rank| rank.origin == Origin::Order, &exit, record, turn);
    if record.tasks.primary_origin().is_some_and(|origin| origin > Origin::Order) {
        runner.interrupts_mut().suspended = parked.map(|task| SuspendedTask {
            children: Vec::new(),
            task,
            rank: Rank::default(),
            interrupted_by: Origin::Order,
        });
    } else if let Some(task) = parked {
        runner.end_channel(Channel::Primary, &exit, record, turn);
        runner.start_task(Channel::Primary, task, TaskAuthority::default(), record, turn);
    } else {
        runner.restart_primary(&exit, record, turn);
    }
    record.edit(turn).claims.stop_keeping_points(turn);
}
