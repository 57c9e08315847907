//! The part of an NPC that outlives a failure.
//!
//! A turn changes it only through [`Record::edit`], so a failed turn can be undone. It lists the
//! running tasks, the claims and the requests, so all can be ended without running any task's code.

use std::{cell::OnceCell, sync::Arc};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_messages::{
    Tag, Tick, Ticket,
    claim::ClaimEnd,
    event::What,
    identity::Identity,
    intent::{Intent, IntentRevision},
    order::{Exit, TaskSpec},
};

use super::{Ask, Lease, Profile};
use crate::{claims::Holding, turn::Turn};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// Absent for a nameless passer-by.
    pub identity: Option<Arc<Identity>>,
    /// What it does when it has nothing else to do, if not the world's default.
    pub behaviour: Option<Arc<TaskSpec>>,
    /// The running tasks, outermost first. A task is known by its depth here.
    pub tasks: SmallVec<[OpenTask; 2]>,
    /// The order that the outermost task carries out.
    pub order: Option<Ticket>,
    pub holdings: Vec<Holding>,
    pub ties: Option<Box<Ties>>,
    pub(super) last_claim: u32,
    pub(super) last_request: u32,
    /// That of the body's newest intent.
    pub(super) revision: u32,
    pub(super) mover: Option<Mover>,
    /// Made when a frame first needs it, and dropped by any change.
    #[serde(skip)]
    pub(super) profile: OnceCell<Arc<Profile>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenTask {
    pub name: Tag,
    pub started: Tick,
}

/// The move that is under way, and the task whose it is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Mover {
    pub depth: u8,
    pub intent: Intent,
}

/// What binds an NPC to the host. Most have none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ties {
    pub lease: Option<Lease>,
    /// While the host has the body, the oldest revision for which its reports count.
    pub hosted: Option<u32>,
    pub asks: Vec<Ask>,
}

impl Record {
    pub(super) fn edit(&mut self, turn: &mut Turn) -> &mut Self {
        if turn.backup.is_none() {
            turn.more();
            turn.backup = Some(self.clone());
        }
        self
    }

    pub(super) fn edit_ties(&mut self, turn: &mut Turn) -> &mut Ties {
        self.edit(turn).ties.get_or_insert_default()
    }

    /// Follows every committed turn that may have changed the NPC.
    pub fn settle(&mut self) {
        self.profile.take();
        self.ties.take_if(|ties| **ties == Ties::default());
    }

    pub fn is_player(&self) -> bool {
        self.identity.as_ref().is_some_and(|identity| identity.is_player)
    }

    /// Whether the host counts on it, so that the runtime must not remove it.
    pub fn is_held(&self) -> bool {
        let is_essential = self.identity.as_ref().is_some_and(|identity| identity.is_essential);
        is_essential || self.lease().is_some() || self.hosted().is_some()
    }

    /// When its lease or one of its requests next runs out.
    pub fn alarm(&self) -> Tick {
        let deadlines = self.asks().iter().map(|ask| ask.deadline);
        deadlines.chain(self.lease().map(|lease| lease.until)).min().unwrap_or(Tick::NEVER)
    }

    pub(super) fn open_task(&mut self, name: Tag, turn: &mut Turn) {
        self.edit(turn).tasks.push(OpenTask { name, started: turn.now });
        turn.tell_host(What::TaskStarted { task: name });
    }

    /// Ends the innermost task: the one path by which claims, movement, requests and orders are
    /// let go.
    pub(super) fn close_task(&mut self, exit: &Exit, claims: ClaimEnd, turn: &mut Turn) {
        let Some(task) = self.edit(turn).tasks.pop() else { return };
        let depth = self.tasks.len() as u8;
        self.release(|holding| holding.task == Some(depth), claims, turn);
        if self.mover.is_some_and(|mover| mover.depth == depth) {
            self.intend(Intent::Stand { heading: None }, depth, turn);
        }
        self.withdraw(|ask| ask.task == depth, turn);
        turn.tell_host(What::TaskEnded { task: task.name, exit: exit.clone() });
        if let Some(ticket) = self.order.take_if(|_| depth == 0) {
            turn.tell_host(What::Finished { ticket, applied: task.started, exit: exit.clone() });
        }
    }

    /// Gives the body's newest intent to whoever moves it.
    pub(crate) fn intend(&mut self, intent: Intent, depth: u8, turn: &mut Turn) {
        self.edit(turn).revision += 1;
        self.mover = None;
        if let Intent::Move { target, .. } | Intent::Cross { to: target, .. } = intent {
            self.mover = Some(Mover { depth, intent });
            self.leave_seats(target, turn);
        }
        if self.hosted().is_some() {
            self.ask_to_move(intent, depth, turn);
        } else {
            let revision = IntentRevision { revision: self.revision, intent };
            turn.effects.intent = Some((revision, turn.cause));
        }
    }

    /// States the present intent afresh, because the body or its mover has changed.
    pub(super) fn intend_again(&mut self, turn: &mut Turn) {
        match self.mover {
            Some(Mover { depth, intent }) => self.intend(intent, depth, turn),
            None => self.intend(Intent::Stand { heading: None }, 0, turn),
        }
    }
}
