//! The scenario cluster: the actor that owns a place's points, or a link's tokens, and answers
//! claims on them.

use actix::{Actor, Handler, Supervised};
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, PlaceId, Tick,
    claim::{Claim, ClaimEnd, Evict, Grant, GrantId, Occupy, Refusal, Refused, Release, Revoke},
    fault::{self, Fault},
    time::Wake,
};

use crate::{
    claims::{Book, Change, LedgerWrite},
    gate::Gate,
    turn::Turn,
};

#[derive(Debug, Serialize, Deserialize)]
pub struct Cluster {
    pub place: PlaceId,
    /// Its own working copy. A failure discards it, and the ledger's takes its place.
    pub book: Book,
    /// A link's queue.
    gate: Option<Box<Gate>>,
}

impl Cluster {
    pub fn new(place: PlaceId) -> Self {
        Self { place, book: Book::default(), gate: None }
    }

    fn write(&mut self, grant: GrantId, holder: AgentId, change: Change, turn: &mut Turn) {
        let write = LedgerWrite { grant, holder, change };
        if self.book.write(write) {
            turn.write_ledger(write);
        }
    }

    fn choose_slot(
        &mut self,
        Claim { slot: wanted, queuing, .. }: Claim,
        turn: &mut Turn,
    ) -> Result<u16, Refused> {
        let world = &turn.stage.world;
        if !world.places.get(self.place).is_open(world.clock.time_of_day(turn.now)) {
            return Err(Refused::Closed);
        }
        if turn.directory().home(turn.sender).is_none() {
            return Err(Refused::Gone);
        }
        let entries = &self.book.entries;
        if let Some(queuing) = queuing {
            let tokens = [entries.iter().flatten().count(), entries.len()];
            self.gate
                .get_or_insert_default()
                .admit(turn.sender, queuing, tokens, turn.now, world)
                .map_err(Refused::Queued)?;
        }
        if let Some(slot) = wanted {
            let entry = entries.get(usize::from(slot)).ok_or(Refused::Gone)?;
            return if entry.is_none() { Ok(slot) } else { Err(Refused::Taken) };
        }
        let first = turn.random.below(entries.len());
        let free = (first..entries.len()).chain(0..first).find(|&slot| entries[slot].is_none());
        free.map(|slot| slot as u16).ok_or(Refused::Taken)
    }

    fn watch_deadlines(&self, turn: &mut Turn) {
        let deadlines = self.book.grants().filter_map(|(_, entry)| entry.revoke_by);
        turn.more().wake = Some(deadlines.min().map_or(Tick::NEVER, |by| by.max(turn.now + 1)));
    }
}

impl Actor for Cluster {
    type Context = Turn;

    fn started(&mut self, turn: &mut Turn) {
        self.book = turn.book.take().expect("an owner starts with its ledger");
        self.watch_deadlines(turn);
    }
}

impl Supervised for Cluster {
    fn restarting(&mut self, _: &mut Turn) {
        (self.book, self.gate) = (Book::default(), None);
    }
}

impl Handler<Claim> for Cluster {
    type Result = ();

    fn handle(&mut self, asked @ Claim { claim, .. }: Claim, turn: &mut Turn) {
        match self.choose_slot(asked, turn) {
            Ok(slot) => {
                let grant = GrantId { slot, sequence: self.book.last_sequence.wrapping_add(1) };
                self.write(grant, turn.sender, Change::Grant, turn);
                turn.send(turn.sender, Grant { claim, grant });
            }
            Err(reason) => turn.send(turn.sender, Refusal { claim, reason }),
        }
    }
}

impl Handler<Occupy> for Cluster {
    type Result = ();

    fn handle(&mut self, Occupy { grant }: Occupy, turn: &mut Turn) {
        self.write(grant, turn.sender, Change::Occupy, turn);
    }
}

impl Handler<Release> for Cluster {
    type Result = ();

    fn handle(&mut self, Release { grant, reason }: Release, turn: &mut Turn) {
        self.write(grant, turn.sender, Change::End(reason), turn);
    }
}

impl Handler<Evict> for Cluster {
    type Result = ();

    fn handle(&mut self, _: Evict, turn: &mut Turn) {
        let by = turn.after(turn.stage.world.settings.claims.revoke_grace);
        let held: Vec<_> =
            self.book.grants().filter(|(_, entry)| entry.revoke_by.is_none()).collect();
        for (grant, entry) in held {
            self.write(grant, entry.holder, Change::Revoke { by }, turn);
            turn.send(entry.holder, Revoke { grant, ended: false });
        }
        self.watch_deadlines(turn);
    }
}

impl Handler<Wake> for Cluster {
    type Result = ();

    fn handle(&mut self, _: Wake, turn: &mut Turn) {
        let is_late = |by: Tick| by <= turn.now;
        let late: Vec<_> =
            self.book.grants().filter(|(_, e)| e.revoke_by.is_some_and(is_late)).collect();
        for (grant, entry) in late {
            self.write(grant, entry.holder, Change::End(ClaimEnd::RevokeExpired), turn);
            turn.send(entry.holder, Revoke { grant, ended: true });
        }
        self.watch_deadlines(turn);
    }
}

impl Handler<Fault> for Cluster {
    type Result = ();

    fn handle(&mut self, _: Fault, _: &mut Turn) {
        fault::inject();
    }
}
