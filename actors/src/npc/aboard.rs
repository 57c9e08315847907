//! An NPC in a vehicle. Its seat is in its record, so whatever task comes next finds it there; and
//! one that needs its feet gets them once the vehicle has stopped.

use std::sync::Arc;

use actix::Handler;
use townsfolk_messages::{
    channel::{Channel, Origin, TaskKey},
    claim::{ClaimEnd, ClaimId, Occupy, Refused, Release, Revoke},
    impact::Blow,
    intent::Intent,
    interrupt::Interrupt,
    motion::{MotionIntent, Posture},
    token::Token,
    vehicle::{DriveIntent, Driven, Errand, Halted, LetMeOut, OUSTED},
};

use super::{Npc, Record};
use crate::{
    claims::Holding,
    task::{self, Seat, Signal, VehicleNews},
    turn::Turn,
};

fn needs_its_feet(motion: &MotionIntent) -> bool {
    !matches!(motion.intent, Intent::Stand { .. })
        || matches!(motion.posture, Posture::HandsUp | Posture::Lying)
}

impl Record {
    pub fn berth(&self) -> Option<Seat> {
        self.holdings
            .iter()
            .filter(|held| held.is_berth())
            .find_map(|held| Some(task::seat(held.owner, held.grant?.slot)))
    }

    pub(crate) fn take_berth(&mut self, claim: ClaimId, turn: &mut Turn) -> bool {
        let is_granted = |held: &Holding| {
            held.claim == claim && !held.is_revoked && matches!(held.token, Some(Token::Seat(..)))
        };
        let Some((owner, grant)) = self
            .holdings
            .iter()
            .filter(|held| is_granted(held))
            .find_map(|held| Some((held.owner, held.grant?)))
        else {
            return false;
        };
        self.leave_berth(turn);
        self.go_outside(turn);
        for held in self.edit(turn).holdings.iter_mut().filter(|held| held.claim == claim) {
            (held.is_occupied, held.task) = (true, None);
        }
        turn.send(owner, Occupy { grant });
        true
    }

    pub(crate) fn leave_berth(&mut self, turn: &mut Turn) {
        let Some(at) = self.holdings.iter().position(Holding::is_berth) else { return };
        let Holding { owner, grant, .. } = self.edit(turn).holdings.remove(at);
        grant
            .into_iter()
            .for_each(|grant| turn.send(owner, Release { grant, reason: ClaimEnd::Released }));
    }

    /// Gives up its seat, if that is the grant which the turn's sender has revoked. It needs no mind.
    pub fn yield_berth(&mut self, Revoke { grant, ended, .. }: Revoke, turn: &mut Turn) {
        let is_it = |held: &Holding| {
            held.is_berth() && (held.owner, held.grant) == (turn.sender, Some(grant))
        };
        let Some(at) = self.holdings.iter().position(is_it) else { return };
        self.edit(turn).holdings.remove(at);
        if !ended {
            turn.send(turn.sender, Release { grant, reason: ClaimEnd::Revoked });
        }
    }

    /// Returns whether the body can follow an intent now. If not, the vehicle is asked to stop.
    pub(super) fn make_way_for(&mut self, motion: &MotionIntent, turn: &mut Turn) -> bool {
        let Some(seat) = self.berth() else { return true };
        let can_leave = motion.rank.origin == Origin::Physical
            || turn.fleet().get(seat.vehicle).is_none_or(|it| it.is_at_rest);
        match (needs_its_feet(motion), can_leave) {
            (true, true) => self.leave_berth(turn),
            (true, false) => turn.send(seat.vehicle, LetMeOut),
            (false, _) => {}
        }
        self.berth().is_none()
    }

    pub(crate) fn intend_to_drive(&mut self, errand: Errand, task: TaskKey, turn: &mut Turn) {
        let Some(seat) = self.berth() else { return };
        self.edit(turn).last_request = self.last_request.wrapping_add(1);
        let number = self.last_request;
        self.edit_ties(turn).driving = Some((task, seat.vehicle, number));
        turn.send(seat.vehicle, Arc::new(DriveIntent(number, Some(errand))));
    }

    /// Withdraws the intent of a task that has ended.
    pub(super) fn stop_driving(&mut self, task: TaskKey, turn: &mut Turn) {
        if let Some((_, vehicle, number)) =
            self.ties.as_ref().and_then(|ties| ties.driving).filter(|it| it.0 == task)
        {
            self.edit_ties(turn).driving = None;
            turn.send(vehicle, Arc::new(DriveIntent(number, None)));
        }
    }
}

impl Npc {
    /// It has been put out of its seat.
    pub(super) fn find_itself_outside(&mut self, reason: Refused, turn: &mut Turn) {
        self.offer(Some(Channel::Primary), || Signal::Vehicle(VehicleNews::Unseated), turn);
        self.record.intend_again(turn);
        if reason == Refused::Ousted {
            let position =
                turn.fleet().get(turn.sender).map_or(turn.position(), |it| it.stance.position);
            self.consider(Interrupt::new(OUSTED, position, 1.0), turn);
        }
    }
}

impl Handler<Driven> for Npc {
    type Result = ();

    /// Only the task, the vehicle and the number of its own intent will do.
    fn handle(&mut self, Driven(number, end): Driven, turn: &mut Turn) {
        if let Some((task, ..)) = self
            .record
            .ties
            .as_ref()
            .and_then(|ties| ties.driving)
            .filter(|it| (it.1, it.2) == (turn.sender, number))
        {
            self.record.edit_ties(turn).driving = None;
            self.signal(task, Signal::Vehicle(VehicleNews::Ended(end)), turn);
        }
    }
}

impl Handler<Halted> for Npc {
    type Result = ();

    fn handle(&mut self, Halted { is_drop_off }: Halted, turn: &mut Turn) {
        let news =
            Signal::Vehicle(if is_drop_off { VehicleNews::DropOff } else { VehicleNews::Halted });
        if self.record.berth().is_some_and(|seat| seat.vehicle == turn.sender)
            && !self.offer(Some(Channel::Primary), || news.clone(), turn)
            && needs_its_feet(&self.record.motion())
        {
            self.record.intend_again(turn);
        }
    }
}

impl Handler<Blow> for Npc {
    type Result = ();

    /// A vehicle passes over someone for several ticks, and strikes once.
    fn handle(&mut self, blow: Blow, turn: &mut Turn) {
        if !self.record.is_incapacitated() && self.record.berth().is_none() {
            let impact = self.record.suffer(&blow, turn);
            self.take_impact(impact, turn);
        }
    }
}
