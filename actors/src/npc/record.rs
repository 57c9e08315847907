//! The part of an NPC that outlives a failure.
//!
//! A turn changes it only through [`Record::edit`], so a failed turn can be undone. It lists the
//! running tasks and the claims, so both can be ended without running any task's code.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_messages::{
    PlaceId, Tag, Tick, Ticket,
    claim::{Claim, ClaimEnd, ClaimId, Occupy, Refused, Release},
    event::What,
    intent::{Intent, IntentRevision},
    order::{Exit, TaskSpec},
};

use crate::{claims::Holding, turn::Turn};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// What it does when it has nothing else to do, if not the world's default.
    pub behaviour: Option<Arc<TaskSpec>>,
    /// The running tasks, outermost first. A task is known by its depth here.
    pub tasks: SmallVec<[OpenTask; 2]>,
    /// The order that the outermost task carries out.
    pub order: Option<Ticket>,
    pub holdings: Vec<Holding>,
    last_claim: u32,
    /// That of the body's newest intent.
    pub(super) revision: u32,
    /// The task whose move is under way.
    pub(super) mover: Option<u8>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct OpenTask {
    pub name: Tag,
    pub started: Tick,
}

impl Record {
    pub(super) fn edit(&mut self, turn: &mut Turn) -> &mut Self {
        if turn.backup.is_none() {
            turn.more();
            turn.backup = Some(self.clone());
        }
        self
    }

    pub(super) fn open_task(&mut self, name: Tag, turn: &mut Turn) {
        self.edit(turn).tasks.push(OpenTask { name, started: turn.now });
        turn.tell_host(What::TaskStarted { task: name });
    }

    /// Ends the innermost task: the one path by which claims, movement and orders are let go.
    pub(super) fn close_task(&mut self, exit: &Exit, claims: ClaimEnd, turn: &mut Turn) {
        let Some(task) = self.edit(turn).tasks.pop() else { return };
        let depth = self.tasks.len() as u8;
        self.release(|holding| holding.task == Some(depth), claims, turn);
        if self.mover == Some(depth) {
            self.intend(Intent::Stand { heading: None }, depth, turn);
        }
        turn.tell_host(What::TaskEnded { task: task.name, exit: exit.clone() });
        if let Some(ticket) = self.order.take_if(|_| depth == 0) {
            turn.tell_host(What::Finished { ticket, exit: exit.clone() });
        }
    }

    pub(crate) fn intend(&mut self, intent: Intent, depth: u8, turn: &mut Turn) {
        self.edit(turn).revision += 1;
        self.mover = matches!(intent, Intent::Move { .. }).then_some(depth);
        turn.effects.intent =
            Some((IntentRevision { revision: self.revision, intent }, turn.cause));
    }

    pub(crate) fn claim(
        &mut self,
        place: PlaceId,
        slot: Option<u16>,
        depth: u8,
        turn: &mut Turn,
    ) -> Result<ClaimId, Refused> {
        if self.holdings.len() >= turn.stage.world.settings.claims.per_agent {
            return Err(Refused::TooMany);
        }
        self.edit(turn).last_claim = self.last_claim.wrapping_add(1);
        let (claim, owner) = (ClaimId(self.last_claim), turn.directory().owner(place));
        self.holdings.reserve_exact(1);
        self.holdings.push(Holding {
            claim,
            owner,
            place,
            task: Some(depth),
            grant: None,
            is_occupied: false,
            is_revoked: false,
        });
        turn.send(owner, Claim { claim, slot });
        Ok(claim)
    }

    pub(crate) fn occupy(&mut self, claim: ClaimId, turn: &mut Turn) {
        let holding = self.edit(turn).holdings.iter_mut().find(|holding| holding.claim == claim);
        if let Some(holding) = holding.filter(|holding| !holding.is_occupied)
            && let Some(grant) = holding.grant
        {
            holding.is_occupied = true;
            turn.send(holding.owner, Occupy { grant });
        }
    }

    /// Gives up the chosen claims. One that awaits its answer stays listed, with no task.
    pub(crate) fn release(
        &mut self,
        chosen: impl Fn(&Holding) -> bool,
        reason: ClaimEnd,
        turn: &mut Turn,
    ) {
        self.edit(turn).holdings.retain_mut(|holding| {
            if !chosen(holding) {
                return true;
            }
            holding.task = None;
            let Some(grant) = holding.grant else { return true };
            let reason = if holding.is_revoked { ClaimEnd::Revoked } else { reason };
            turn.send(holding.owner, Release { grant, reason });
            false
        });
    }
}
