//! Starts and cancels tasks as the host orders, and follows the host's steering.

use actix::Handler;
use townsfolk_messages::{
    channel::{self, Channel, Origin, TaskKey},
    intent::{Intent, IntentRevision},
    order::{Cancel, Order},
};

use crate::{
    npc::{EndReason, Npc, TaskAuthority, systems::awareness},
    task::{Signal, Steered, Task, TaskBox, build_task},
    turn::TurnContext,
};

impl Handler<Order> for Npc {
    type Result = ();

    /// An ordered physical reaction interrupts the NPC, which later resumes what it was doing. Any
    /// other order replaces the channel's tasks for good.
    fn handle(&mut self, Order { ticket, task, channel }: Order, turn: &mut TurnContext) {
        let Self { runner, record } = self;
        let task = build_task(&turn.static_data, &task);
        let is_physical = task.task().is_physical();
        let rank = channel::rank(if is_physical { Origin::Physical } else { Origin::Order }, 0);
        if is_physical {
            runner.interrupt_primary(
                rank,
                EndReason::Ordered.interrupted_by(task.task().name()),
                record,
                turn,
            );
        } else {
            runner.end_channel(channel, &EndReason::Ordered.cancelled(), record, turn);
            if channel == Channel::Primary {
                runner.drop_pending_tasks(record, turn);
            }
        }
        let authority = TaskAuthority { order: Some((ticket, turn.now)), ..rank.into() };
        runner.start_task(channel, task, authority, record, turn);
    }
}

impl Handler<Cancel> for Npc {
    type Result = ();

    /// Ends the tasks of one channel, or of all. Cancelling the primary channel also drops the
    /// threat, and brings round someone who is knocked out.
    fn handle(&mut self, Cancel(channel): Cancel, turn: &mut TurnContext) {
        let Self { runner, record } = self;
        let exit = EndReason::Cancelled.cancelled();
        match channel {
            None => runner.end_side_channels(|_| true, &exit, record, turn),
            Some(Channel::Primary) => {}
            Some(side) => return runner.end_channel(side, &exit, record, turn),
        }
        awareness::stand_down(record, turn);
        if record.perception.is_some() {
            record.edit_perception(turn).senseless_until = None;
        }
        runner.restart_primary(&exit, record, turn);
    }
}

impl Handler<IntentRevision> for Npc {
    type Result = ();

    /// Starts the task `steered`, or gives the new intent to the one that is running.
    fn handle(&mut self, IntentRevision { intent, .. }: IntentRevision, turn: &mut TurnContext) {
        let Self { runner, record } = self;
        let task = TaskBox::new(Steered::new(intent));
        if !record.tasks.is_running(Steered::NAME) {
            runner.end_channel(Channel::Primary, &EndReason::Steered.cancelled(), record, turn);
            runner.drop_pending_tasks(record, turn);
            let rank = channel::rank(Origin::Order, 0);
            return runner.start_task(Channel::Primary, task, rank.into(), record, turn);
        }
        runner.replace_primary_state(task, turn.cause);
        let is_at_a_link = runner.primary_tasks().count() > 1;
        if is_at_a_link && matches!(intent, Intent::Move { .. }) {
            // The NPC keeps its place in the link's queue, and follows the new intent once it is
            // across. For now it only needs to be published again.
            turn.effects_mut();
        } else {
            runner.signal(TaskKey::PRIMARY, Signal::Started, record, turn);
        }
    }
}
