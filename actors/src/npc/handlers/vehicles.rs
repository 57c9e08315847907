//! Passes news from the vehicle that an NPC is in to its tasks.

use actix::Handler;
use townsfolk_messages::{
    channel::{self, Channel, Origin},
    claim::Refused,
    interrupt::Interrupt,
    order::TaskSpec,
    vehicle::{DoorOpened, Driven, Halted, OUSTED_STIMULUS},
};

use super::responses;
use crate::{
    npc::{
        EndReason, Npc,
        systems::{driving, motion, presence},
    },
    task::{LEAVE_VEHICLE, Signal, VehicleNews, build_task},
    turn::TurnContext,
};

/// Offers news to the primary tasks, and returns whether one took it.
fn offer_news(npc: &mut Npc, news: VehicleNews, turn: &mut TurnContext) -> bool {
    npc.runner.offer_signal(Some(Channel::Primary), || Signal::Vehicle(news), &mut npc.record, turn)
}

/// Puts an NPC that has lost its vehicle seat back on foot. One who was pulled out also responds to
/// that.
pub(super) fn on_seat_revoked(npc: &mut Npc, reason: Refused, turn: &mut TurnContext) {
    offer_news(npc, VehicleNews::Unseated, turn);
    motion::reissue(&mut npc.record, turn);
    if reason == Refused::Ousted {
        let vehicle = turn.fleet().get(turn.sender);
        let position = vehicle.map_or(turn.position(), |vehicle| vehicle.kinematics.position);
        responses::respond_to(npc, Interrupt::new(OUSTED_STIMULUS, position, 1.0), turn);
    }
}

impl Handler<Driven> for Npc {
    type Result = ();

    /// Tells the driver's task that its drive order has ended.
    fn handle(&mut self, Driven(number, end): Driven, turn: &mut TurnContext) {
        if let Some(task) = driving::finish_order(&mut self.record, number, turn) {
            let signal = Signal::Vehicle(VehicleNews::Ended(end));
            self.runner.signal(task, signal, &mut self.record, turn);
        }
    }
}

impl Handler<Halted> for Npc {
    type Result = ();

    /// A passenger with nothing else to do gets out at a drop-off. An intent that was waiting for the stop
    /// asks again, in case the vehicle has failed.
    fn handle(&mut self, Halted { is_drop_off }: Halted, turn: &mut TurnContext) {
        let news = if is_drop_off { VehicleNews::DropOff } else { VehicleNews::Halted };
        let Some(seat) = self.record.vehicle_seat().filter(|it| it.vehicle == turn.sender) else {
            return;
        };
        if offer_news(self, news, turn) {
            return;
        }
        let is_idle = self.record.tasks.primary_origin() == Some(Origin::Default)
            && self.record.lease().is_none();
        if presence::must_be_on_foot(&self.record.motion.current()) {
            if presence::is_recovering(seat.vehicle, turn) {
                motion::reissue(&mut self.record, turn);
            }
        } else if is_drop_off && is_idle {
            let task = build_task(&turn.static_data, &TaskSpec::named(LEAVE_VEHICLE));
            let rank = channel::rank(Origin::Invitation, 0);
            let exit = EndReason::Invited.interrupted_by(LEAVE_VEHICLE);
            self.runner.interrupt_primary(rank, exit, &mut self.record, turn);
            self.runner.start_task(Channel::Primary, task, rank.into(), &mut self.record, turn);
        }
    }
}

impl Handler<DoorOpened> for Npc {
    type Result = ();

    /// Gets the NPC out, if an intent is waiting for that.
    fn handle(&mut self, _: DoorOpened, turn: &mut TurnContext) {
        if self.record.vehicle_seat().is_some_and(|seat| seat.vehicle == turn.sender)
            && presence::must_be_on_foot(&self.record.motion.current())
        {
            presence::leave_vehicle_seat(&mut self.record, turn);
            motion::reissue(&mut self.record, turn);
        }
    }
}
