//! What the traffic does to a region's people.

use std::sync::Arc;

use townsfolk_actors::task::Seat;
use townsfolk_messages::{AgentId, Cause, event::What, id::HOST, impact::Blow, mail::Envelope};
use townsfolk_world::traffic::Outline;

use super::turns::Turns;

impl Turns<'_> {
    pub fn sweep(&mut self, outline: &Outline, blow: &Arc<Blow>, cause: Cause) {
        for to in self.turn.bodies.under(outline, &self.round.surroundings(self.region)) {
            self.send(Envelope { to, from: HOST, cause, mail: blow.clone().into() });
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
