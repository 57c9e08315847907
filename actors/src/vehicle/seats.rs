//! A vehicle's seats and doors: it grants seats by the claim protocol, and stops to let people in
//! and out.

use actix::Handler;
use townsfolk_messages::{
    AgentId, Tick,
    claim::{ClaimEnd, Grant, GrantId, Occupy, Refusal, Refused, Release, Revoke},
    driving::StopReason,
    grant_table::{GrantChange, LedgerWrite},
    token::{Token, TokenClaim},
    vehicle::{DRIVER_SEAT, DoorOpened, Halted, HoldUp, LetMeOut, OpenDoor, Oust},
};

use super::{ALIGHTING_SECONDS, POLL_INTERVAL, VehicleActor};
use crate::{task::BoardingTuning, turn::TurnContext};

/// How long a vehicle waits for someone who has pulled its occupant out, in seconds.
const CARJACK_SECONDS: f32 = 5.0;
/// How long a vehicle stands for someone who is coming to do so, in seconds.
const HOLD_UP_SECONDS: f32 = 12.0;

impl VehicleActor {
    /// The person who is sitting in a seat. One who has only reserved it does not count.
    pub(super) fn occupant(&self, seat: u16) -> Option<AgentId> {
        self.grant_table
            .entries
            .get(usize::from(seat))?
            .filter(|it| it.is_occupied)
            .map(|it| it.holder)
    }

    pub(super) fn is_aboard(&self, person: AgentId) -> bool {
        self.grant_table.grants().any(|(_, it)| it.holder == person && it.is_occupied)
    }

    fn is_at_rest(turn: &TurnContext) -> bool {
        turn.fleet().get(turn.agent).is_some_and(|it| it.is_at_rest)
    }

    /// The person who is pulling someone out, and has yet to claim a seat.
    fn carjacker(&self, now: Tick) -> Option<AgentId> {
        self.record.carjacker.filter(|it| it.1 > now).map(|it| it.0)
    }

    /// The grants of a wreck's seats that have yet to be revoked. A player stays until the game says so.
    fn seats_to_evacuate(&self, turn: &TurnContext) -> impl Iterator<Item = (GrantId, AgentId)> {
        let grants = self.grant_table.grants().take_while(|_| self.is_wrecked());
        let open = grants.filter(|(_, it)| {
            it.revoke_by.is_none() && !turn.blackboard.players.contains(&it.holder)
        });
        open.map(|(grant, it)| (grant, it.holder)).collect::<Vec<_>>().into_iter()
    }

    pub(super) fn has_people_to_evacuate(&self, turn: &TurnContext) -> bool {
        self.seats_to_evacuate(turn).next().is_some()
    }

    /// Turns everyone out of a wreck, once it has come to rest.
    pub(super) fn empty_a_wreck(&mut self, turn: &mut TurnContext) {
        if self.is_wrecked() && Self::is_at_rest(turn) {
            let seats: Vec<_> = self.seats_to_evacuate(turn).collect();
            seats
                .into_iter()
                .for_each(|(grant, holder)| self.revoke(grant, holder, Refused::Ousted, turn));
        }
    }

    /// Has whoever holds a seat get out in fright.
    pub(super) fn turn_out_of(&mut self, seat: u16, turn: &mut TurnContext) {
        let held =
            self.grant_table.grants().find(|it| it.0.slot == seat && it.1.revoke_by.is_none());
        if let Some((grant, entry)) = held {
            self.revoke(grant, entry.holder, Refused::Ousted, turn);
        }
    }

    pub(super) fn revoke(
        &mut self,
        grant: GrantId,
        holder: AgentId,
        reason: Refused,
        turn: &mut TurnContext,
    ) {
        let by = turn.tick_after(turn.static_data.world.settings.claims.revoke_grace);
        self.write_grant(grant, holder, GrantChange::Revoke { by }, turn);
        turn.send(holder, Revoke { grant, has_ended: false, reason });
    }

    /// The reason to halt while someone gets in or out, if there is one.
    pub(super) fn temporary_stop(&self, now: Tick) -> Option<StopReason> {
        let is_awaited = self.carjacker(now).is_some()
            || self.grant_table.grants().any(|(_, entry)| !entry.is_occupied)
            || self.is_crew_driving() && self.seat_of_absent_crew().is_some();
        is_awaited
            .then_some(StopReason::Boarding)
            .or((!self.record.alighting.is_empty()).then_some(StopReason::Alighting))
    }

    /// A bit mask of the seats that someone is getting into or out of.
    pub(super) fn open_doors(&self) -> u64 {
        let is_getting_out =
            |person| self.record.alighting.iter().any(|it| it.0 == person && it.1.is_some());
        let open = self.grant_table.grants().filter(|(grant, entry)| match entry.is_occupied {
            true => is_getting_out(entry.holder),
            false => self.record.opened_doors.contains(grant),
        });
        open.fold(0, |doors, (grant, _)| doors | 1 << grant.slot)
    }

    /// Changes a grant in the vehicle's own table, and in the ledger if the change took effect.
    fn write_grant(
        &mut self,
        grant: GrantId,
        holder: AgentId,
        change: GrantChange,
        turn: &mut TurnContext,
    ) {
        let write = LedgerWrite { grant, holder, change };
        if self.grant_table.write(write) {
            turn.write_ledger(write);
        }
    }

    /// Decides which seat a claim gets, or why it is refused. A claim for any seat gets the first
    /// free passenger seat.
    fn choose_seat(&self, wanted: Option<u16>, turn: &TurnContext) -> Result<u16, Refused> {
        let seats = self.grant_table.entries.len() as u16;
        let is_free = |&seat: &u16| {
            self.grant_table.entries[usize::from(seat)].is_none()
                && !self.record.crew.has_stand_in(seat)
        };
        match wanted {
            _ if turn.directory().holding_region(turn.sender).is_none()
                || wanted >= Some(seats) =>
            {
                Err(Refused::Gone)
            }
            _ if self.is_wrecked() => Err(Refused::Damaged),
            _ if self.carjacker(turn.now).is_some_and(|it| it != turn.sender) => {
                Err(Refused::Taken)
            }
            _ if !Self::is_at_rest(turn) => Err(Refused::Moving),
            Some(seat) => Some(seat).filter(is_free).ok_or(Refused::Taken),
            None => (DRIVER_SEAT + 1..seats).find(is_free).ok_or(Refused::Taken),
        }
    }

    /// The people in the seats other than the driver's, who are not of the crew.
    pub(super) fn passengers(&self) -> Vec<AgentId> {
        let seats = DRIVER_SEAT + 1..self.grant_table.entries.len() as u16;
        let occupants = seats.filter_map(|seat| self.occupant(seat));
        occupants.filter(|&it| self.record.crew.seat_of(it).is_none()).collect()
    }

    /// Tells the passengers that they have arrived, and waits for them to get out.
    pub(super) fn drop_off(&mut self, turn: &mut TurnContext) {
        for passenger in self.passengers() {
            turn.send(passenger, Halted { is_drop_off: true });
            self.edit_record(turn).alighting.retain(|it| it.0 != passenger);
            let until = turn.tick_after(ALIGHTING_SECONDS);
            self.edit_record(turn).alighting.push((passenger, Some(until)));
        }
    }

    /// Ends the revoked grants whose deadline has passed. Tells the people who want to get out once
    /// the vehicle has stopped, and stops waiting for those who take too long.
    pub(super) fn update_alighting(&mut self, turn: &mut TurnContext) {
        for (grant, entry) in self
            .grant_table
            .grants()
            .filter(|(_, it)| it.revoke_by.is_some_and(|by| by <= turn.now))
            .collect::<Vec<_>>()
        {
            self.write_grant(grant, entry.holder, GrantChange::End(ClaimEnd::RevokeExpired), turn);
            turn.send(entry.holder, Revoke { grant, has_ended: true, reason: Refused::Ousted });
        }
        if self.record.alighting.is_empty() {
            return;
        }
        let mut alighting = std::mem::take(&mut self.edit_record(turn).alighting);
        alighting.retain(|&(person, until)| {
            self.is_aboard(person) && until.unwrap_or(self.record.alighting_lapses) > turn.now
        });
        let is_at_rest = Self::is_at_rest(turn);
        let door = turn.static_data.tuning::<BoardingTuning>().map_or(0.0, |it| it.door);
        // The door has been open for long enough once no more than this is left of the wait.
        let opened_by = turn.tick_after((ALIGHTING_SECONDS - door).max(2.0 * POLL_INTERVAL));
        for (person, until) in alighting.iter_mut().filter(|_| is_at_rest) {
            match *until {
                _ if self.is_traffic_at_door_of(*person, turn) => {}
                None => {
                    *until = Some(turn.tick_after(ALIGHTING_SECONDS));
                    turn.send(*person, Halted { is_drop_off: false });
                }
                Some(until) if until <= opened_by => turn.send(*person, DoorOpened),
                Some(_) => {}
            }
        }
        self.record.alighting = alighting;
    }

    /// Whether a vehicle is coming that could not stop for someone who got out now.
    fn is_traffic_at_door_of(&self, person: AgentId, turn: &TurnContext) -> bool {
        let (world, fleet) = (&turn.static_data.world, turn.fleet());
        let seat = self.grant_table.grants().find(|it| it.1.holder == person).map(|it| it.0.slot);
        fleet.get(turn.agent).zip(seat).is_some_and(|(own, seat)| {
            fleet.is_too_late_to_stop_for(own.door(seat, world), turn.now, world)
        })
    }
}

impl Handler<TokenClaim> for VehicleActor {
    type Result = ();

    fn handle(&mut self, TokenClaim { claim, token }: TokenClaim, turn: &mut TurnContext) {
        match if let Token::Seat(_, wanted) = token {
            self.choose_seat(wanted, turn)
        } else {
            Err(Refused::Gone)
        } {
            Ok(slot) => {
                let grant =
                    GrantId { slot, sequence: self.grant_table.last_sequence.wrapping_add(1) };
                self.write_grant(grant, turn.sender, GrantChange::GrantToken(token), turn);
                turn.send(turn.sender, Grant { claim, grant });
                if self.record.carjacker.is_some() {
                    self.edit_record(turn).carjacker = None;
                }
            }
            Err(reason) => turn.send(turn.sender, Refusal { claim, reason }),
        }
        self.finish_turn(turn);
    }
}

impl Handler<Occupy> for VehicleActor {
    type Result = ();

    fn handle(&mut self, Occupy { grant }: Occupy, turn: &mut TurnContext) {
        self.write_grant(grant, turn.sender, GrantChange::Occupy, turn);
        self.finish_turn(turn);
    }
}

impl Handler<Release> for VehicleActor {
    type Result = ();

    fn handle(&mut self, Release { grant, reason }: Release, turn: &mut TurnContext) {
        self.write_grant(grant, turn.sender, GrantChange::End(reason), turn);
        self.finish_turn(turn);
    }
}

impl Handler<LetMeOut> for VehicleActor {
    type Result = ();

    fn handle(&mut self, _: LetMeOut, turn: &mut TurnContext) {
        let person = turn.sender;
        let is_open = self.record.alighting.iter().any(|it| it.0 == person && it.1.is_some());
        if is_open && Self::is_at_rest(turn) {
            turn.send(person, Halted { is_drop_off: false });
        } else {
            let patience =
                turn.static_data.tuning::<BoardingTuning>().map_or(0.0, |it| it.patience);
            let lapses = turn.tick_after(patience);
            let record = self.edit_record(turn);
            record.alighting_lapses = lapses;
            record.alighting.retain(|it| it.0 != person);
            record.alighting.push((person, None));
        }
        self.finish_turn(turn);
    }
}

impl Handler<OpenDoor> for VehicleActor {
    type Result = ();

    fn handle(&mut self, _: OpenDoor, turn: &mut TurnContext) {
        let opened = self.grant_table.grants().filter(|(grant, entry)| {
            !entry.is_occupied
                && (entry.holder == turn.sender || self.record.opened_doors.contains(grant))
        });
        self.edit_record(turn).opened_doors = opened.map(|it| it.0).collect();
        self.finish_turn(turn);
    }
}

impl Handler<Oust> for VehicleActor {
    type Result = ();

    fn handle(&mut self, Oust(seat): Oust, turn: &mut TurnContext) {
        if Self::is_at_rest(turn) {
            self.edit_record(turn).carjacker =
                Some((turn.sender, turn.tick_after(CARJACK_SECONDS)));
            self.turn_out_of(seat, turn);
            self.eject_crew(seat, None, turn);
        }
        self.finish_turn(turn);
    }
}

impl Handler<HoldUp> for VehicleActor {
    type Result = ();

    fn handle(&mut self, _: HoldUp, turn: &mut TurnContext) {
        self.edit_record(turn).carjacker = Some((turn.sender, turn.tick_after(HOLD_UP_SECONDS)));
        self.finish_turn(turn);
    }
}
