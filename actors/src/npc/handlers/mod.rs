//! An NPC's message handlers, one protocol to a module.

mod claims;
mod combat;
mod impacts;
mod missions;
mod movement;
mod orders;
mod perception;
mod responses;
mod social;
mod vehicles;

use actix::Handler;
use townsfolk_messages::{
    channel::{Channel, Origin},
    fault::{self, Fault},
    time::Wake,
};

use super::{EndReason, FollowUp, Npc};
use crate::{task::Signal, turn::TurnContext};

impl Handler<Wake> for Npc {
    type Result = ();

    fn handle(&mut self, _: Wake, turn: &mut TurnContext) {
        self.runner.signal_deadlines(&mut self.record, turn);
    }
}

impl Handler<Fault> for Npc {
    type Result = ();

    /// Panics on purpose, to test recovery.
    fn handle(&mut self, _: Fault, _: &mut TurnContext) {
        fault::inject();
    }
}

/// Takes a follow-up to the code that handles it.
pub(super) fn run_follow_up(npc: &mut Npc, follow_up: FollowUp, turn: &mut TurnContext) {
    match follow_up {
        FollowUp::Order(order) => npc.handle(order, turn),
        FollowUp::Cancel(cancel) => npc.handle(cancel, turn),
        FollowUp::Steer(intent) => npc.handle(intent, turn),
        FollowUp::Struck(impact) => impacts::react_to_impact(npc, impact, turn),
        FollowUp::LeaseTaken { is_first } => missions::on_lease_taken(npc, is_first, turn),
        FollowUp::LeaseEnded(lease) => missions::on_lease_ended(npc, lease, turn),
        FollowUp::Rescheduled => on_rescheduled(npc, turn),
        FollowUp::DiedOrRevived(reason) => {
            npc.runner.restart_primary(&reason.interrupted(), &mut npc.record, turn);
        }
        FollowUp::Unseated => {
            npc.runner.restart_primary(&EndReason::Teleported.cancelled(), &mut npc.record, turn);
        }
        FollowUp::Signal(task, signal) => {
            npc.runner.signal(task, signal, &mut npc.record, turn);
        }
    }
}

/// Tells the primary tasks that the routine has a new appointment. If none takes the signal, the
/// NPC's own activity is cancelled. An order or a response goes on, and the routine follows it.
fn on_rescheduled(Npc { runner, record }: &mut Npc, turn: &mut TurnContext) {
    let is_own_activity =
        record.tasks.primary_origin().is_some_and(|origin| origin <= Origin::Scenario);
    let is_taken =
        runner.offer_signal(Some(Channel::Primary), || Signal::Rescheduled, record, turn);
    if !is_taken && is_own_activity && record.lease().is_none() {
        runner.restart_primary(&EndReason::Rescheduled.cancelled(), record, turn);
    }
}
