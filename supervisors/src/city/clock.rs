//! What the host does to the game clock, and what the clock tells the host.

use std::sync::Arc;

use townsfolk_messages::{Cause, event::What, time::SECONDS_PER_DAY};

use super::town::Town;
use crate::{instruction::Skip, region::Directive};

impl Town {
    pub(super) fn direct_all(&mut self, directive: impl Fn() -> Directive) {
        self.stage.world.regions.ids().for_each(|region| self.state.direct(region, directive()));
    }

    pub(super) fn set_clock(&mut self, scale: Option<f64>, is_paused: Option<bool>) {
        let clock = &mut Arc::make_mut(&mut self.state.board).clock;
        clock.set(
            self.state.tick,
            0,
            scale.unwrap_or(clock.scale),
            is_paused.unwrap_or(clock.is_paused),
        );
        self.direct_all(|| Directive::Rewind);
    }

    pub(super) fn skip_time(&mut self, skip: Skip, cause: Cause) {
        let clock = &mut Arc::make_mut(&mut self.state.board).clock;
        let (since, day) = (clock.time(self.state.tick), u64::from(SECONDS_PER_DAY));
        let seconds = match skip {
            Skip::By(seconds) => seconds,
            Skip::To(time) => (u64::from(time.seconds()) + day - since % day) % day,
        };
        clock.set(self.state.tick, seconds, clock.scale, clock.is_paused);
        self.state.muster.hasten(self.stage.world.clock.ticks(clock.lived(seconds)));
        self.direct_all(|| Directive::Skip { since, cause });
    }

    /// Tells the host when the clock has passed into another interval.
    pub(super) fn chime(&mut self) {
        let situation = self.situation();
        let interval = situation.time / (u64::from(situation.world.settings.time.interval) * 60);
        if self.state.interval != Some(interval) {
            self.tell_host(None, Cause::default(), What::Clock(situation.date()));
            self.state.interval = Some(interval);
            self.sweep_pardons();
        }
    }
}
