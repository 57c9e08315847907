//! When each region does what need not be done at every tick. In a large world they take turns, so
//! that no tick has it all, and a quiet region is left alone in between.

use townsfolk_messages::{RegionId, Tick};

use crate::{World, traffic::LOOK_EVERY};

/// Regions from which a world is large.
const LARGE: usize = 128;

#[derive(Clone, Copy)]
pub struct Beat {
    period: u64,
    phase: u64,
    /// The regions that have each tick for their beat, in a large world.
    company: Option<usize>,
}

impl World {
    /// Whether its regions take turns, and have rations.
    pub fn is_large(&self) -> bool {
        self.regions.count() >= LARGE
    }

    pub fn beat(&self, region: RegionId) -> Beat {
        let (period, count) = (self.clock.ticks(LOOK_EVERY).max(1), self.regions.count());
        let company = self.is_large().then(|| count.div_ceil(period as usize));
        Beat { period, phase: company.map_or(0, |_| region.0.into()), company }
    }

    /// The regions whose beat it is.
    pub fn on_the_beat(&self, now: Tick) -> impl Iterator<Item = RegionId> + use<> {
        let (beat, all) = (self.beat(RegionId(0)), self.regions.ids());
        match (beat.company, beat.next(now).since(now) as usize) {
            (Some(_), first) => all.skip(first).step_by(beat.period as usize),
            (None, wait) => all.skip(if wait == 0 { 0 } else { usize::MAX }).step_by(1),
        }
    }
}

impl Beat {
    /// The ticks since the last beat, which are 0 on one.
    fn since(self, tick: Tick) -> u64 {
        (tick + self.phase).0 % self.period
    }

    pub fn is_at(self, tick: Tick) -> bool {
        self.since(tick) == 0
    }

    /// The first from this tick on.
    fn next(self, tick: Tick) -> Tick {
        tick + (self.period - self.since(tick)) % self.period
    }

    /// The last up to `tick`, if that is after `now`; or else `tick`.
    pub fn last(self, now: Tick, tick: Tick) -> Tick {
        Some(Tick(tick.0.saturating_sub(self.since(tick)))).filter(|&it| it > now).unwrap_or(tick)
    }

    /// The region's share of work of which the whole world may do `most` in a tick. A small world has no such limit.
    pub fn ration(self, now: Tick, most: usize) -> usize {
        self.company
            .map_or(usize::MAX, |company| if self.is_at(now) { most.div_ceil(company) } else { 0 })
    }

    /// The first tick from this one on in which it has a share.
    pub fn next_ration(self, tick: Tick) -> Tick {
        if self.company.is_some() { self.next(tick) } else { tick }
    }
}
