//! The city's part of the chronicle: commands, its own events, and the time that its steps take.

use std::time::Instant;

use townsfolk_messages::id::HOST;

use super::Town;
use crate::{
    Instruction, Submission,
    chronicle::{Happening, Record},
};

impl Town {
    /// Takes up, for one whole tick, what the host wants to look at.
    pub(super) fn open_annal(&mut self, commands: &[Submission]) {
        self.watch = self.port.watch();
        self.annal = self.watch.is_chronicled().then(|| self.annal.take().unwrap_or_default());
        let Some(annal) = &mut self.annal else { return };
        for Submission { ticket, instruction, words } in commands {
            let words = (!matches!(instruction, Instruction::Revise(_))).then(|| words.clone());
            let (tick, cause, happening) =
                (self.state.tick, (*ticket).into(), Happening::Command(words));
            annal.push(Record { tick, agent: HOST, cause, turn: 0, happening });
        }
    }

    /// Counts the time since `lap` to a phase, and begins another lap.
    pub(super) fn spend(&mut self, phase: &str) {
        if let Some(annal) = &mut self.annal {
            let began = std::mem::replace(&mut self.lap, Instant::now());
            annal.spend(phase, self.lap - began);
        }
    }

    pub(super) fn close_annal(&mut self, is_a_tick: bool) {
        if let Some(annal) = self.annal.as_mut().map(std::mem::take) {
            self.port.add_annal(annal, is_a_tick);
        }
    }
}
