//! Decides, from the content's response table, whether an interrupt starts a task now, later or
//! never.

use townsfolk_messages::{
    channel::{Channel, Verdict},
    event::EventData,
    interrupt::Interrupt,
};

use crate::{
    npc::{
        EndReason, Npc,
        runner::{response_rank, response_row_for},
    },
    static_data::ResponseRow,
    task::{Signal, build_task},
    turn::TurnContext,
};

/// Responds to an interrupt, and tells the host if that starts no task. Returns whether the
/// response table has a row for the interrupt.
pub(super) fn respond_to(npc: &mut Npc, interrupt: Interrupt, turn: &mut TurnContext) -> bool {
    let outcome = respond_silently(npc, interrupt, turn);
    if let Some(Err(verdict)) = outcome {
        turn.emit_event(EventData::Adjudicated { stimulus: interrupt.kind, verdict });
    }
    outcome.is_some()
}

/// Whether the response table has a row for this NPC and this kind of stimulus.
pub(super) fn has_row_for(
    npc: &Npc,
    stimulus: townsfolk_messages::Tag,
    turn: &TurnContext,
) -> bool {
    response_row_for(&npc.record, stimulus, turn).is_some()
}

/// Responds to an interrupt without telling the host. Returns `None` if the response table has no
/// row for the interrupt, and otherwise what [`adjudicate`] returns.
pub(super) fn respond_silently(
    npc: &mut Npc,
    interrupt: Interrupt,
    turn: &mut TurnContext,
) -> Option<Result<(), Verdict>> {
    let tag = response_row_for(&npc.record, interrupt.kind, turn)?;
    let static_data = turn.static_data.clone();
    Some(adjudicate(npc, static_data.response_row(tag), interrupt, turn))
}

/// Starts or retriggers a row's response. The error says why no task has heard of the interrupt.
fn adjudicate(
    npc: &mut Npc,
    row: &ResponseRow,
    interrupt: Interrupt,
    turn: &mut TurnContext,
) -> Result<(), Verdict> {
    let task = row.response.task.as_ref().ok_or(Verdict::Declined)?;
    if !npc.record.may_respond_to(interrupt.kind, turn) {
        return Err(Verdict::Suppressed);
    }
    if retrigger(npc, row, interrupt, turn) {
        return Ok(());
    }
    let Npc { runner, record } = npc;
    if runner.interrupts().is_some_and(|state| state.suppresses(row, interrupt.kind, turn)) {
        return Err(Verdict::Suppressed);
    }
    if row.response.chance < 1.0 && !turn.random.chance(row.response.chance) {
        return Err(Verdict::Declined);
    }
    let channel = row.response.channel;
    let rank = response_rank(row);
    let is_outranked = record.tasks.rank(channel) >= Some(rank)
        || record.tasks.rank(Channel::Primary) > Some(rank);
    if is_outranked || record.is_incapacitated() {
        let is_queued = runner.interrupts_mut().queue(row, interrupt, turn.cause, turn);
        return Err(if is_queued { Verdict::Queued } else { Verdict::Suppressed });
    }
    let stimulus = turn.static_data.world.tags.name(interrupt.kind);
    let exit = EndReason::Stimulus.interrupted_by(stimulus.unwrap_or_default());
    let left_place = if channel == Channel::Primary {
        runner.interrupt_primary(rank, exit, record, turn)
    } else {
        runner.end_channel(channel, &exit, record, turn);
        None
    };
    runner.interrupts_mut().begin_response(channel, row.tag, interrupt, left_place);
    runner.start_task(channel, build_task(&turn.static_data, task), rank.into(), record, turn);
    Ok(())
}

/// If the row's task is already running as a response, gives it the new interrupt instead of
/// starting it again, and raises its rank to the row's. Returns whether it was running.
fn retrigger(
    npc: &mut Npc,
    row: &ResponseRow,
    interrupt: Interrupt,
    turn: &mut TurnContext,
) -> bool {
    let Npc { runner, record } = npc;
    let interrupts = runner.existing_interrupts_mut();
    let Some(active) = interrupts.and_then(|state| state.response_with_same_task(row, turn)) else {
        return false;
    };
    let channel = row.response.channel;
    let rank = response_rank(row);
    active.interrupt = interrupt;
    if record.tasks.rank(channel) < Some(rank) {
        active.row = Some(row.tag);
        record.edit(turn).tasks.set_rank(channel, rank);
    }
    runner.set_cause(channel, turn.cause);
    runner.offer_signal(Some(channel), || Signal::Provoked, record, turn);
    true
}
