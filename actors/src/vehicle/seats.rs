//! A vehicle's side of the claim protocol.

use actix::Handler;
use townsfolk_messages::{
    AgentId,
    alert::Dispatch,
    claim::{ClaimEnd, Grant, GrantId, Occupy, Refusal, Refused, Release, Revoke},
    driving::StopReason,
    token::{Token, TokenClaim},
    vehicle::{Halted, LetMeOut, OpenDoor, Oust, WHEEL},
};

use super::{DOORS_OPEN, Vehicle};
use crate::{
    claims::{Change, LedgerWrite},
    turn::Turn,
};

impl Vehicle {
    pub(super) fn occupant(&self, seat: u16) -> Option<AgentId> {
        self.book.entries.get(usize::from(seat))?.filter(|it| it.is_occupied).map(|it| it.holder)
    }

    fn is_aboard(&self, person: AgentId) -> bool {
        self.book.grants().any(|(_, it)| it.holder == person && it.is_occupied)
    }

    fn is_at_rest(turn: &Turn) -> bool {
        turn.fleet().get(turn.agent).is_some_and(|it| it.is_at_rest)
    }

    pub(super) fn hold(&self) -> Option<StopReason> {
        let is_awaited = self.book.grants().any(|(_, entry)| !entry.is_occupied);
        is_awaited
            .then_some(StopReason::Boarding)
            .or((!self.log.alighting.is_empty()).then_some(StopReason::Alighting))
    }

    /// A bit for each seat that someone is getting into, or out of.
    pub(super) fn open_doors(&self) -> u64 {
        let is_getting_out =
            |person| self.log.alighting.iter().any(|it| it.0 == person && it.1.is_some());
        let open = self.book.grants().filter(|(grant, entry)| match entry.is_occupied {
            true => is_getting_out(entry.holder),
            false => self.log.opened.contains(grant),
        });
        open.fold(0, |doors, (grant, _)| doors | 1 << grant.slot)
    }

    fn write(&mut self, grant: GrantId, holder: AgentId, change: Change, turn: &mut Turn) {
        let write = LedgerWrite { grant, holder, change };
        if self.book.write(write) {
            turn.write_ledger(write);
        }
    }

    fn choose_seat(&self, wanted: Option<u16>, turn: &Turn) -> Result<u16, Refused> {
        let seats = self.book.entries.len() as u16;
        let is_free = |&seat: &u16| {
            self.book.entries[usize::from(seat)].is_none()
                && !(seat == WHEEL && self.log.has_stand_in)
        };
        match wanted {
            _ if turn.directory().home(turn.sender).is_none() || wanted >= Some(seats) => {
                Err(Refused::Gone)
            }
            _ if !Self::is_at_rest(turn) => Err(Refused::Moving),
            Some(seat) => Some(seat).filter(is_free).ok_or(Refused::Taken),
            None => (WHEEL + 1..seats).find(is_free).ok_or(Refused::Taken),
        }
    }

    /// Tells its passengers that they are there.
    pub(super) fn drop_off(&mut self, turn: &mut Turn) {
        for passenger in (WHEEL + 1..self.book.entries.len() as u16)
            .filter_map(|seat| self.occupant(seat))
            .collect::<Vec<_>>()
        {
            turn.send(passenger, Halted { is_drop_off: true });
            let until = turn.after(DOORS_OPEN);
            self.edit(turn).alighting.push((passenger, Some(until)));
        }
    }

    /// Tells those who want to get out when they can, and waits no longer for those who are overdue.
    pub(super) fn see_to_doors(&mut self, turn: &mut Turn) {
        for (grant, entry) in self
            .book
            .grants()
            .filter(|(_, it)| it.revoke_by.is_some_and(|by| by <= turn.now))
            .collect::<Vec<_>>()
        {
            self.write(grant, entry.holder, Change::End(ClaimEnd::RevokeExpired), turn);
            turn.send(entry.holder, Revoke { grant, ended: true, reason: Refused::Ousted });
        }
        if self.log.alighting.is_empty() {
            return;
        }
        let mut alighting = std::mem::take(&mut self.edit(turn).alighting);
        alighting.retain(|&(person, until)| {
            self.is_aboard(person) && until.is_none_or(|until| until > turn.now)
        });
        for (person, until) in &mut alighting {
            if until.is_none() && Self::is_at_rest(turn) {
                *until = Some(turn.after(DOORS_OPEN));
                turn.send(*person, Halted { is_drop_off: false });
            }
        }
        self.log.alighting = alighting;
    }
}

impl Handler<TokenClaim> for Vehicle {
    type Result = ();

    fn handle(&mut self, TokenClaim { claim, token }: TokenClaim, turn: &mut Turn) {
        match if let Token::Seat(_, wanted) = token {
            self.choose_seat(wanted, turn)
        } else {
            Err(Refused::Gone)
        } {
            Ok(slot) => {
                let grant = GrantId { slot, sequence: self.book.last_sequence.wrapping_add(1) };
                self.write(grant, turn.sender, Change::Lend(token), turn);
                turn.send(turn.sender, Grant { claim, grant });
            }
            Err(reason) => turn.send(turn.sender, Refusal { claim, reason }),
        }
        self.carry_on(turn);
    }
}

impl Handler<Occupy> for Vehicle {
    type Result = ();

    fn handle(&mut self, Occupy { grant }: Occupy, turn: &mut Turn) {
        self.write(grant, turn.sender, Change::Occupy, turn);
        self.carry_on(turn);
    }
}

impl Handler<Release> for Vehicle {
    type Result = ();

    fn handle(&mut self, Release { grant, reason }: Release, turn: &mut Turn) {
        self.write(grant, turn.sender, Change::End(reason), turn);
        self.carry_on(turn);
    }
}

impl Handler<LetMeOut> for Vehicle {
    type Result = ();

    fn handle(&mut self, _: LetMeOut, turn: &mut Turn) {
        let (person, log) = (turn.sender, self.edit(turn));
        log.alighting.retain(|it| it.0 != person);
        log.alighting.push((person, None));
        self.carry_on(turn);
    }
}

impl Handler<OpenDoor> for Vehicle {
    type Result = ();

    fn handle(&mut self, _: OpenDoor, turn: &mut Turn) {
        let opened = self.book.grants().filter(|(grant, entry)| {
            !entry.is_occupied && (entry.holder == turn.sender || self.log.opened.contains(grant))
        });
        self.edit(turn).opened = opened.map(|it| it.0).collect();
        self.carry_on(turn);
    }
}

impl Handler<Oust> for Vehicle {
    type Result = ();

    fn handle(&mut self, Oust(seat): Oust, turn: &mut Turn) {
        let held = self
            .book
            .grants()
            .find(|(grant, entry)| grant.slot == seat && entry.revoke_by.is_none());
        match held {
            _ if !Self::is_at_rest(turn) => {}
            Some((grant, entry)) => {
                self.write(
                    grant,
                    entry.holder,
                    Change::Revoke {
                        by: turn.after(turn.stage.world.settings.claims.revoke_grace),
                    },
                    turn,
                );
                turn.send(entry.holder, Revoke { grant, ended: false, reason: Refused::Ousted });
            }
            None if seat == WHEEL && self.log.has_stand_in => {
                self.edit(turn).has_stand_in = false;
                turn.dispatch(Dispatch::Eject);
            }
            None => {}
        }
        self.carry_on(turn);
    }
}
