//! A world's residents through part of their day, with an observer who keeps moving.

use std::hash::{BuildHasher, RandomState};

use townsfolk::{Error, Event, EventKind, WorldBuilder};
use townsfolk_messages::Generational;

use super::{Run, circle, start, timing::Timing, warm_up};
use crate::memory;

/// Simulated seconds for which the town runs with no residents, and in which they move in.
const BASELINE: u32 = 60;
const MOVING_IN: u32 = 10;
/// Metres of the observer's circle.
const ROUND: f32 = 200.0;

/// By id, a hash of where each person was last due.
struct Venues(Vec<u16>, RandomState);

impl Venues {
    /// How many of the events send someone from one venue to another.
    fn departures(&mut self, events: &[Event]) -> u64 {
        let is_one = |event: &&Event| {
            let (EventKind::Activity { activity, .. }, Some(agent)) = (&event.kind, event.agent)
            else {
                return false;
            };
            let (at, venue) = (agent.index() as usize, self.1.hash_one(&activity.venue) as u16 | 1);
            self.0.resize(self.0.len().max(at + 1), 0);
            ![0, venue].contains(&std::mem::replace(&mut self.0[at], venue))
        };
        events.iter().filter(is_one).count() as u64
    }
}

/// First comes the same town with no residents, so that the world's shared caches are not counted against them.
pub fn commute(content: WorldBuilder, seconds: u32, workers: usize) -> Result<Vec<Run>, Error> {
    let world = content.clone().build()?;
    let (middle, mut venues) = (world.busiest_place(), Venues(Vec::new(), RandomState::new()));
    let empty = world.revised(content.residents(0))?;
    // It is kept to the end, so that the residents get none of its memory.
    let (timing, mut baseline) = (
        Timing::new("no residents", seconds.min(BASELINE), memory()),
        start(&empty, workers, middle)?,
    );
    warm_up(&mut baseline, MOVING_IN)?;
    let alone = timing.all(&mut baseline, |town, _| circle(town, 0, middle, ROUND))?;

    let (before, mut town) = (memory(), start(&world, workers, middle)?);
    circle(&mut town, 0, middle, ROUND)?;
    for _ in 0..world.ticks(MOVING_IN.into()) {
        town.step(1)?;
        venues.departures(&town.drain_events());
    }
    let mut departures = 0;
    let run = Timing::new("commute", seconds, before).all(&mut town, |town, events| {
        departures += venues.departures(events);
        circle(town, 0, middle, ROUND)
    })?;
    Ok(vec![alone, Run { departures: Some(departures), ..run }])
}
