//! What the traffic does to a region's people, and what the region does for a vehicle that cannot answer.

use std::sync::Arc;

use townsfolk_actors::task::Seat;
use townsfolk_messages::{
    AgentId, Cause, alert::Dispatch, event::What, id::HOST, impact::Blow, mail::Envelope,
};
use townsfolk_world::traffic::Outline;

use super::{
    roster::{Agent, Life, Resident},
    turns::Turns,
};

impl Turns<'_> {
    pub fn sweep(&mut self, outline: &Outline, blow: &Arc<Blow>, cause: Cause) {
        for to in self.turn.bodies.under(outline, &self.round.surroundings(self.region)) {
            self.send(Envelope { to, from: HOST, cause, mail: blow.clone().into() });
        }
    }

    /// A drive outlasts a failure, so its withdrawal must not be lost to one.
    pub fn withdraw_intent(&mut self, resident: &mut Resident, driver: AgentId, intent: u32) {
        if let Agent::Vehicle(vehicle) = &mut resident.agent {
            vehicle.withdraw(driver, intent, self.turn);
            self.commit(resident);
        }
    }

    /// Has a vehicle that waits to be restarted stand, with its seats as the ledger has them.
    pub fn pull_up(&mut self, resident: &Resident) {
        if matches!(resident.agent, Agent::Vehicle(_))
            && matches!(resident.life, Life::BackingOff | Life::Quarantined)
            && let Some(book) = self.ledger.book(resident.id)
        {
            let word = Dispatch::PullUp(book.takers());
            self.report.dispatches.push((resident.id, word, self.turn.cause));
        }
    }

    /// Follows a turn in which someone has taken a seat, or left one. Whoever leaves is put at the door.
    pub fn change_seat(
        &mut self,
        person: AgentId,
        [before, after]: [Option<Seat>; 2],
        has_teleported: bool,
    ) {
        let (world, cause) = (&self.round.stage.world, self.turn.cause);
        let Some(Seat { vehicle, index, .. }) = after.or(before) else { return };
        self.tell_host(person, cause, What::Seated { vehicle, seat: after.map(|it| it.index) });
        if after.is_none() {
            let door = self
                .round
                .fleet
                .get(vehicle)
                .map(|it| it.door(index, world.settings.world.drive_on))
                .filter(|_| !has_teleported);
            let spot = door
                .or(self.turn.bodies.pose(person).map(|pose| pose.position))
                .unwrap_or_default();
            self.turn.bodies.set_down(person, spot, self.round.now, world.clock.step());
            self.report.alighted.push(person);
        }
    }
}
