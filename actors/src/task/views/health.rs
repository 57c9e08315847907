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
    /// The agent's health, armour and footing.
    pub fn vitals(&self) -> Vitals {
        self.record.vitals
    }

    /// Takes away this fraction of full health, which may kill the agent. It does nothing if the
    /// host owns health.
    pub fn hurt(&mut self, damage: f32) {
        if damage > 0.0 {
            health::apply_simulated_damage(self.record, damage, None, self.turn);
        }
    }
}
