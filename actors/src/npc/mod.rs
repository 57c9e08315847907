//! The NPC actor: a durable [`Record`], a disposable mind, and a handler for each message.

mod asks;
mod claimant;
mod directed;
mod holdings;
mod hosted;
mod lease;
mod mind;
mod profile;
mod record;

use std::sync::Arc;

use actix::{Actor, Handler, Supervised};
pub use asks::Ask;
pub use directed::Reaction;
pub use lease::Lease;
use mind::{Mind, Response};
pub use profile::Profile;
pub use record::{OpenTask, Record, Ties};
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    Cause, Tag,
    claim::ClaimEnd,
    fault::{self, Fault},
    id::HOST,
    identity::Identity,
    intent::{Intent, IntentRevision, MoveReport},
    interrupt::Interrupt,
    note::Note,
    order::{Cancel, Exit, Order, Outcome, TaskSpec},
    time::Wake,
};

use crate::{
    task::{Registry, Signal, Steered, Task, TaskBox},
    turn::Turn,
};

/// The task that shows while an NPC waits to be restarted. No code runs behind it.
pub const RECOVERING: &str = "recovering";

#[derive(Serialize, Deserialize)]
pub struct Npc {
    mind: Mind,
    /// Boxed, because most turns never read it, and delivery is bound by memory traffic.
    pub record: Box<Record>,
}

impl Npc {
    /// A player's body is the host's from the start.
    pub fn new(identity: Identity, behaviour: Option<Arc<TaskSpec>>) -> Self {
        let ties =
            identity.is_player.then(|| Box::new(Ties { hosted: Some(0), ..Ties::default() }));
        let identity = (identity != Identity::default()).then(|| Arc::new(identity));
        let record = Box::new(Record { identity, behaviour, ties, ..Record::default() });
        Self { mind: Mind::default(), record }
    }

    /// Makes the tasks of a deserialised NPC runnable.
    pub fn revive(&mut self, registry: &Registry) -> Result<(), String> {
        self.mind.revive(registry)
    }

    /// What set its present task going.
    pub fn cause(&self) -> Cause {
        self.mind.cause
    }

    /// Reads what a turn will read first, to draw it into the processor's cache.
    #[inline]
    pub fn warm(&self) {
        std::hint::black_box((
            self.mind.stack.first().map(TaskBox::tag),
            self.mind.response.is_some(),
        ));
    }

    /// Ends every task and frees every claim from the record alone, so it cannot fail. Returns the
    /// mind, whose tasks may yet panic as they are dropped.
    pub fn wind_down(
        &mut self,
        exit: &Exit,
        claims: ClaimEnd,
        turn: &mut Turn,
    ) -> impl Sized + use<> {
        while !self.record.tasks.is_empty() {
            self.record.close_task(exit, claims, turn);
        }
        self.record.release(|holding| holding.is_kept, claims, turn);
        // Answers on their way will find no claim, and a grant will be returned.
        self.record.holdings = Vec::new();
        std::mem::take(&mut self.mind)
    }

    /// Shows an NPC that has wound down as waiting for its restart.
    pub fn show_recovering(&mut self, turn: &mut Turn) {
        self.record.open_task(Tag::new(RECOVERING), turn);
    }

    fn is_doing(&self, task: &str) -> bool {
        self.record.tasks.first().is_some_and(|open| open.name == Tag::new(task))
    }
}

impl Actor for Npc {
    type Context = Turn;

    fn started(&mut self, turn: &mut Turn) {
        self.fall_back(&Exit::new(Outcome::Cancelled, "started"), turn);
    }
}

impl Supervised for Npc {
    fn restarting(&mut self, turn: &mut Turn) {
        self.wind_down(&Exit::new(Outcome::Succeeded, "restarted"), ClaimEnd::HolderFailed, turn);
    }
}

impl Handler<Wake> for Npc {
    type Result = ();

    fn handle(&mut self, _: Wake, turn: &mut Turn) {
        self.signal(self.mind.stack.len() - 1, Signal::Deadline, turn);
    }
}

impl Handler<MoveReport> for Npc {
    type Result = ();

    fn handle(&mut self, report: MoveReport, turn: &mut Turn) {
        if report.revision == self.record.revision
            && let Some(mover) = self.record.edit(turn).mover.take()
        {
            self.signal(mover.depth.into(), Signal::Moved(report.end), turn);
        }
    }
}

impl Handler<Interrupt> for Npc {
    type Result = ();

    fn handle(&mut self, interrupt: Interrupt, turn: &mut Turn) {
        let row = turn.stage.response(interrupt.kind, &turn.situation(&self.record));
        let Some(row) = row.filter(|_| self.record.may_respond_to(interrupt.kind, turn)) else {
            return;
        };
        let is_same = self.is_doing(row.task.name());
        let resume = match &mut self.mind.response {
            Some(response) if is_same => {
                response.interrupt = interrupt;
                response.priority = response.priority.max(row.priority);
                self.mind.cause = turn.cause;
                self.signal(0, Signal::Provoked, turn);
                return;
            }
            Some(response) if response.priority >= row.priority => return,
            Some(response) => response.resume.take(),
            // The host learns that its order was interrupted, and decides what follows.
            None if self.record.order.is_some() => None,
            None => self.mind.resume(),
        };
        let (task, priority) = (turn.stage.build(&row.task), row.priority);
        self.replace(&Exit::new(Outcome::Interrupted, "stimulus"), task, turn);
        self.mind.response = Some(Box::new(Response { interrupt, priority, resume }));
        self.signal(0, Signal::Started, turn);
    }
}

impl Handler<IntentRevision> for Npc {
    type Result = ();

    fn handle(&mut self, IntentRevision { intent, .. }: IntentRevision, turn: &mut Turn) {
        let task = TaskBox::new(Steered::new(intent));
        if self.is_doing(Steered::NAME) {
            (self.mind.stack[0], self.mind.cause) = (task, turn.cause);
            if self.mind.stack.len() > 1 && matches!(intent, Intent::Move { .. }) {
                // It keeps its place at the door, and follows the new intent from the other side.
                turn.more();
                return;
            }
        } else {
            self.replace(&Exit::new(Outcome::Cancelled, "steered"), task, turn);
        }
        self.signal(0, Signal::Started, turn);
    }
}

impl Handler<Note> for Npc {
    type Result = ();

    #[inline]
    fn handle(&mut self, note: Note, turn: &mut Turn) {
        let from = (turn.sender != HOST).then_some(turn.sender);
        for depth in 0..self.mind.stack.len() {
            if self.signal(depth, Signal::Note(note, from), turn) {
                break;
            }
        }
    }
}

impl Handler<Order> for Npc {
    type Result = ();

    fn handle(&mut self, order: Order, turn: &mut Turn) {
        let task = turn.stage.build(&order.task);
        self.replace(&Exit::new(Outcome::Cancelled, "ordered"), task, turn);
        self.record.order = Some(order.ticket);
        self.signal(0, Signal::Started, turn);
    }
}

impl Handler<Cancel> for Npc {
    type Result = ();

    fn handle(&mut self, _: Cancel, turn: &mut Turn) {
        self.fall_back(&Exit::new(Outcome::Cancelled, "cancelled"), turn);
    }
}

impl Handler<Fault> for Npc {
    type Result = ();

    fn handle(&mut self, _: Fault, _: &mut Turn) {
        fault::inject();
    }
}
