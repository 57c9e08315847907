//! The scenario cluster: the actor that owns a place's points, or a link's tokens, and answers
//! claims on them.

mod assets;
mod gate;
mod gathering;
mod queue;
mod supply;

use actix::{Actor, Handler, Supervised};
use gate::Gate;
pub use gathering::Gathering;
use serde::{Deserialize, Serialize};
pub use supply::assignment;
use townsfolk_content::{Formation, ScenarioKind};
use townsfolk_messages::{
    AgentId, PlaceId, Tick,
    claim::{Claim, ClaimEnd, Evict, Grant, GrantId, Occupy, Refusal, Refused, Release, Revoke},
    ecology::Review,
    fault::{self, Fault},
    time::Wake,
};
use townsfolk_world::World;

use crate::{
    claims::{Book, Change, LedgerWrite},
    turn::Turn,
};

#[derive(Debug, Serialize, Deserialize)]
pub struct Cluster {
    pub place: PlaceId,
    /// Its own working copy. A failure discards it, and the ledger's takes its place.
    pub book: Book,
    /// A link's queue.
    gate: Option<Box<Gate>>,
    /// Until when a player's influence keeps passers-by from gathering here.
    cordoned: Tick,
    /// Those who have asked for a gathering of late, and until when they count.
    conveners: Box<[(AgentId, Tick)]>,
    /// Absent while it rests. Like an NPC's record, it outlives a failure.
    pub gathering: Option<Box<Gathering>>,
}

impl Cluster {
    pub fn new(place: PlaceId) -> Self {
        Self {
            place,
            book: Book::default(),
            gate: None,
            cordoned: Tick(0),
            conveners: Box::default(),
            gathering: None,
        }
    }

    /// A link has none.
    fn kind<'a>(&self, world: &'a World) -> Option<&'a ScenarioKind> {
        world.settings.scenario.get(&world.places.get(self.place).kind)
    }

    fn is_queue(&self, world: &World) -> bool {
        self.kind(world).is_some_and(|kind| kind.formation == Formation::Queue)
    }

    fn write(&mut self, grant: GrantId, holder: AgentId, change: Change, turn: &mut Turn) {
        let write = LedgerWrite { grant, holder, change };
        if self.book.write(write) {
            turn.write_ledger(write);
        }
    }

    fn is_moving_up(&self, turn: &Turn) -> bool {
        self.is_queue(&turn.stage.world)
            && self.book.grants().any(|(_, entry)| entry.holder == turn.sender)
    }

    fn choose_slot(
        &mut self,
        asked @ Claim { slot: wanted, queuing, .. }: Claim,
        turn: &mut Turn,
    ) -> Result<u16, Refused> {
        // Those who are in a queue when it closes are still served.
        let (world, now) = (&turn.stage.world, turn.circumstances());
        let open = if self.is_moving_up(turn) {
            now.tenable_points(self.place)
        } else {
            now.open_points(self.place)
        }?;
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
        self.admit_member(&asked, turn)?;
        let is_free =
            |slot: usize| entries[slot].is_none() && !self.is_set_aside(slot as u16, &asked);
        if let Some(slot) = wanted {
            return match usize::from(slot) {
                at if at >= entries.len() => Err(Refused::Gone),
                at if at >= open => Err(Refused::Damaged),
                at => is_free(at).then_some(slot).ok_or(Refused::Taken),
            };
        }
        let free = if self.is_queue(world) {
            (self.tail()..open).find(|&slot| is_free(slot))
        } else {
            let first = turn.random.below(open);
            (first..open).chain(0..first).find(|&slot| is_free(slot))
        };
        free.map(|slot| slot as u16).ok_or(Refused::Taken)
    }

    /// Asks for the chosen points back.
    fn revoke(&mut self, chosen: impl Fn(u16) -> bool, reason: Refused, turn: &mut Turn) {
        let by = turn.after(turn.stage.world.settings.claims.revoke_grace);
        let held: Vec<_> = self
            .book
            .grants()
            .filter(|(grant, entry)| entry.revoke_by.is_none() && chosen(grant.slot))
            .collect();
        for (grant, entry) in held {
            self.write(grant, entry.holder, Change::Revoke { by }, turn);
            turn.send(entry.holder, Revoke { grant, ended: false, reason });
        }
    }

    /// Sends off whoever may no longer stay.
    fn review(&mut self, turn: &mut Turn) {
        let tenable = turn.circumstances().tenable_points(self.place);
        let (first_lost, reason) =
            tenable.map_or_else(|reason| (0, reason), |points| (points, Refused::Damaged));
        if self.gathering.as_ref().is_some_and(|it| {
            first_lost == 0 || it.points.iter().any(|&at| usize::from(at) >= first_lost)
        }) {
            self.break_up(reason, turn);
        }
        self.revoke(|slot| usize::from(slot) >= first_lost, reason, turn);
    }

    /// Ends a turn in which something may have changed.
    fn carry_on(&mut self, turn: &mut Turn) {
        self.advance(turn);
        let deadlines = self.book.grants().filter_map(|(_, entry)| entry.revoke_by);
        let next = deadlines.chain(self.gathering.as_ref().map(|it| it.next_look(turn.now))).min();
        turn.more().wake = Some(next.map_or(Tick::NEVER, |by| by.max(turn.now + 1)));
    }
}

impl Actor for Cluster {
    type Context = Turn;

    fn started(&mut self, turn: &mut Turn) {
        self.book = turn.book.take().expect("an owner starts with its ledger");
        self.release_members(Refused::Disbanded, turn);
        if self.book.grants().next().is_some() {
            self.review(turn);
        }
        self.carry_on(turn);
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
        if self.gathering.is_some() || self.is_queue(&turn.stage.world) {
            self.carry_on(turn);
        }
    }
}

impl Handler<Release> for Cluster {
    type Result = ();

    fn handle(&mut self, Release { grant, reason }: Release, turn: &mut Turn) {
        self.write(grant, turn.sender, Change::End(reason), turn);
        if self.gathering.is_some() {
            self.carry_on(turn);
        }
    }
}

impl Handler<Evict> for Cluster {
    type Result = ();

    fn handle(&mut self, _: Evict, turn: &mut Turn) {
        self.break_up(Refused::Revoked, turn);
        self.revoke(|_| true, Refused::Revoked, turn);
        self.carry_on(turn);
    }
}

impl Handler<Review> for Cluster {
    type Result = ();

    fn handle(&mut self, Review { is_under_influence }: Review, turn: &mut Turn) {
        if is_under_influence {
            self.cordoned = turn.after(turn.stage.world.settings.ecology.interval) + 1;
            self.break_up(Refused::Excluded, turn);
        }
        self.review(turn);
        self.carry_on(turn);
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
            turn.send(entry.holder, Revoke { grant, ended: true, reason: Refused::Revoked });
        }
        self.carry_on(turn);
    }
}

impl Handler<Fault> for Cluster {
    type Result = ();

    fn handle(&mut self, _: Fault, _: &mut Turn) {
        fault::inject();
    }
}
