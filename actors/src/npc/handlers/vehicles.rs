//! Passes news from the vehicle that an NPC is in to its tasks.

use actix::Handler;
use townsfolk_messages::{
    channel::Channel,
    claim::Refused,
    interrupt::Interrupt,
    vehicle::{Driven, Halted, OUSTED_STIMULUS},
};

use super::responses;
use crate::{
    npc::{
        Npc,
        systems::{driving, motion, presence},
    },
    task::{Signal, VehicleNews},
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

    /// If no task takes the news, an intent that was waiting for the stop now gets the NPC out.
    fn handle(&mut self, Halted { is_drop_off }: Halted, turn: &mut TurnContext) {
        let news = if is_drop_off { VehicleNews::DropOff } else { VehicleNews::Halted };
        if self.record.vehicle_seat().is_some_and(|seat| seat.vehicle == turn.sender)
            && !offer_news(self, news, turn)
            && presence::must_be_on_foot(&self.record.motion.current())
        {
            motion::reissue(&mut self.record, turn);
        }
    }
}
