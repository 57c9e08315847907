//! Turns ticks into seconds and into the time of day, and back.

use townsfolk_content::TimeSettings;
use townsfolk_messages::{Tick, TimeOfDay, time::SECONDS_PER_DAY};

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    ticks_per_second: f64,
    start: TimeOfDay,
    scale: f64,
}

impl Clock {
    pub fn new(time: &TimeSettings) -> Self {
        Self {
            ticks_per_second: time.ticks_per_second.into(),
            start: time.start,
            scale: time.scale,
        }
    }

    /// The length of a tick in seconds.
    pub fn step(&self) -> f32 {
        self.ticks_per_second.recip() as f32
    }

    /// Simulated seconds from the start to the end of `tick`.
    pub fn seconds(&self, tick: Tick) -> f64 {
        tick.0 as f64 / self.ticks_per_second
    }

    /// The nearest whole number of ticks; 0 for what is negative or not a number.
    pub fn ticks(&self, seconds: impl Into<f64>) -> u64 {
        (seconds.into() * self.ticks_per_second).round() as u64
    }

    pub fn time_of_day(&self, tick: Tick) -> TimeOfDay {
        TimeOfDay::from_seconds(self.game_seconds(tick))
    }

    /// The day on the game clock. The first is 1, and it changes at midnight.
    pub fn day(&self, tick: Tick) -> u64 {
        1 + self.game_seconds(tick) / u64::from(SECONDS_PER_DAY)
    }

    /// Since the first day's midnight.
    fn game_seconds(&self, tick: Tick) -> u64 {
        let passed = (self.seconds(tick) * self.scale) as u64;
        u64::from(self.start.seconds()).saturating_add(passed)
    }
}
