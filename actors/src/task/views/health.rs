//! The view through which a task reads and lowers its agent's health.

use townsfolk_messages::impact::Vitals;

use crate::{
    npc::{NpcRecord, systems::health},
    turn::TurnContext,
};

/// The agent's health.
pub struct Health<'a> {
    pub(in crate::task) turn: &'a mut TurnContext,
    pub(in crate::task) record: &'a mut NpcRecord,
}

impl Health<'_> {
    /// The content's usual reaction to a blow. A task that takes [`Signal::Hit`](crate::task::Signal::Hit)
    /// can run it as a child, and so outlast the blow.
    pub fn reaction(&self) -> townsfolk_messages::order::TaskSpec {
        self.turn.static_data.world.settings.health.reaction.clone()
    }

    /// The agent's health, armour and footing.
    pub fn vitals(&self) -> Vitals {
        self.record.vitals
    }

    /// Notes for how many more seconds the agent is unconscious, so that it stays down across an unload or
    /// a failure. 0 says that it has come round.
    pub fn set_unconscious(&mut self, seconds: f32) {
        let until = (seconds > 0.0).then(|| self.turn.tick_after(seconds));
        self.record.edit_perception(self.turn).senseless_until = until;
    }

    /// Takes away this fraction of full health, which may kill the agent. It does nothing if the
    /// host owns health.
    pub fn hurt(&mut self, damage: f32) {
        if damage > 0.0 {
            health::apply_simulated_damage(self.record, damage, None, self.turn);
        }
    }
}
