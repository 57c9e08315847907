//! Answers the questions that agents ask about a person. The region does so, in order that unloaded and failed
//! people can be found too.

use std::sync::Arc;

use townsfolk_messages::{
    contact::{self, Located, Observe, Observed},
    impact::Footing,
    mail::Envelope,
};

use super::TurnRunner;
use crate::region::AgentSlot;

impl TurnRunner<'_> {
    /// Tells the sender where a person is.
    pub(super) fn answer_locate(&mut self, slot: &AgentSlot, envelope: &Envelope) {
        self.report.totals.delivered += 1;
        let now = self.turn.now;
        let step = self.turn.static_data.world.clock.step();
        let found = slot.agent.npc().zip(self.turn.bodies.pose(slot.id)).map(|(npc, pose)| {
            let vitals = npc.record.vitals;
            contact::sighting(
                pose.position_at(now.previous(), step),
                vitals.footing == Footing::Down,
                vitals.is_dead(),
            )
        });
        self.send(envelope.reply(Located(found)));
    }

    /// Tells the sender what a person is doing. A person who is calm and acts by itself waits if it is asked to.
    pub(super) fn answer_observe(&mut self, slot: &AgentSlot, envelope: &Envelope, asked: Observe) {
        self.report.totals.delivered += 1;
        let found = slot.agent.npc().zip(self.turn.bodies.pose(slot.id));
        let found = found.map(|(npc, pose)| (npc.record.observation(pose, self.turn), npc));
        if asked.wait > 0.0
            && found
                .as_ref()
                .is_some_and(|(seen, npc)| !seen.is_responding && npc.record.is_autonomous())
        {
            let context = self.move_context();
            self.turn.bodies.hold(slot.id, asked.wait, &context);
        }
        self.send(envelope.reply(Observed(found.map(|it| Arc::new(it.0)))));
    }
}
