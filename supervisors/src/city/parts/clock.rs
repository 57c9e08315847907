//! The host's control of the game clock, and the clock's periodic event.

use serde::{Deserialize, Serialize};
use townsfolk_messages::{Cause, event::EventData, fault::Supervisor, time::SECONDS_PER_DAY};

use super::supervision::Part;
use crate::{TimeSkip, city::context::CityContext, region::RegionCommand};

/// Changes the game clock, and emits a `Clock` event every `time.interval` minutes of game time.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ClockControl {
    /// The number of the interval that the host was last told of.
    last_interval: Option<u64>,
}

impl ClockControl {
    /// Tells the host if the game clock has passed into another interval, and returns whether it
    /// has.
    pub fn announce_new_interval(&mut self, context: &mut CityContext) -> bool {
        let situation = context.situation();
        let interval = situation.time / (u64::from(situation.world.settings.time.interval) * 60);
        let is_new = self.last_interval != Some(interval);
        if is_new {
            let date = situation.date();
            context.outbox.announce(EventData::Clock(date));
            self.last_interval = Some(interval);
        }
        is_new
    }

    /// Sets the game clock's speed, pauses it, or lets it run. `None` leaves a value as it is.
    pub fn set_rate(
        &mut self,
        context: &mut CityContext,
        scale: Option<f64>,
        is_paused: Option<bool>,
    ) {
        let now = context.now;
        let clock = &mut context.blackboard_mut().clock;
        clock.set(now, 0, scale.unwrap_or(clock.scale), is_paused.unwrap_or(clock.is_paused));
        context.command_all(|| RegionCommand::ClockRateChanged);
    }

    /// Moves the game clock ahead. Returns how many ticks the skipped time would have taken.
    pub fn skip_time(&mut self, context: &mut CityContext, skip: TimeSkip, cause: Cause) -> u64 {
        let now = context.now;
        let world = context.world();
        let clock = &mut context.blackboard_mut().clock;
        let since = clock.time(now);
        let day = u64::from(SECONDS_PER_DAY);
        let seconds = match skip {
            TimeSkip::By(seconds) => seconds,
            TimeSkip::To(time) => (u64::from(time.seconds()) + day - since % day) % day,
        };
        clock.set(now, seconds, clock.scale, clock.is_paused);
        let ticks = world.clock.ticks(clock.to_simulated_seconds(seconds));
        context.command_all(|| RegionCommand::SkipTime { since, cause });
        ticks
    }
}

impl Part for ClockControl {
    const NAME: Supervisor = Supervisor::Clock;

    /// The clock may have changed before the regions were told, so they all set their routines'
    /// alarms again.
    fn restart(&mut self, context: &mut CityContext) {
        context.command_all(|| RegionCommand::ClockRateChanged);
    }
}
