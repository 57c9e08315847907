//! Schedules the work that a region need not do in every tick.
//!
//! Each region does such work on its *slow tick*, which comes a few times a second. In a large
//! world the regions' slow ticks are staggered, so that no tick has all the work, and a quiet
//! region can be skipped between its slow ticks.

use townsfolk_messages::{RegionId, Tick};

use crate::World;

/// The seconds between a pedestrian's checks for traffic. It is also the period of a region's slow
/// tick.
pub const KERB_CHECK_INTERVAL: f32 = 0.3;
/// A world with at least this many regions counts as large.
const LARGE_WORLD_REGIONS: usize = 128;

/// The schedule of one region's slow ticks.
#[derive(Clone, Copy)]
pub struct SlowTick {
    /// The number of ticks from one slow tick to the next.
    period: u64,
    /// The offset in ticks that staggers this region against the others. It is 0 in a small world.
    phase: u64,
    /// How many regions have their slow tick in any one tick. It is `None` in a small world, where
    /// all have it together.
    regions_per_tick: Option<usize>,
}

impl World {
    /// Whether the world is so large that its regions' slow ticks are staggered, and their work is
    /// budgeted.
    pub fn is_large(&self) -> bool {
        self.regions.count() >= LARGE_WORLD_REGIONS
    }

    /// Returns the schedule of a region's slow ticks.
    pub fn slow_tick(&self, region: RegionId) -> SlowTick {
        let period = self.clock.ticks(KERB_CHECK_INTERVAL).max(1);
        let count = self.regions.count();
        let regions_per_tick = self.is_large().then(|| count.div_ceil(period as usize));
        SlowTick {
            period,
            phase: regions_per_tick.map_or(0, |_| region.0.into()),
            regions_per_tick,
        }
    }

    /// Returns the regions whose slow tick falls on `now`.
    pub fn regions_on_slow_tick(&self, now: Tick) -> impl Iterator<Item = RegionId> + use<> {
        let schedule = self.slow_tick(RegionId(0));
        let all = self.regions.ids();
        match (schedule.regions_per_tick, schedule.first_from(now).since(now) as usize) {
            (Some(_), first) => all.skip(first).step_by(schedule.period as usize),
            (None, wait) => all.skip(if wait == 0 { 0 } else { usize::MAX }).step_by(1),
        }
    }
}

impl SlowTick {
    /// Returns the ticks from the last slow tick to `tick`, which is 0 if `tick` is a slow tick.
    fn ticks_since_last(self, tick: Tick) -> u64 {
        (tick + self.phase).0 % self.period
    }

    /// Whether `tick` is a slow tick of this region.
    pub fn falls_on(self, tick: Tick) -> bool {
        self.ticks_since_last(tick) == 0
    }

    /// Returns the first slow tick that is not before `tick`.
    fn first_from(self, tick: Tick) -> Tick {
        tick + (self.period - self.ticks_since_last(tick)) % self.period
    }

    /// Rounds `tick` down to a slow tick. Returns `tick` unchanged if that slow tick is not after
    /// `now`.
    pub fn round_down(self, now: Tick, tick: Tick) -> Tick {
        Some(Tick(tick.0.saturating_sub(self.ticks_since_last(tick))))
            .filter(|&it| it > now)
            .unwrap_or(tick)
    }

    /// Returns the region's share in tick `now` of a budget of `most` units of work per tick for
    /// the whole world. The share is 0 between slow ticks. A small world has no limit.
    pub fn budget_share(self, now: Tick, most: usize) -> usize {
        self.regions_per_tick.map_or(usize::MAX, |regions_per_tick| {
            if self.falls_on(now) { most.div_ceil(regions_per_tick) } else { 0 }
        })
    }

    /// Returns the first tick, from `tick` on, in which the region has a share of a budget.
    pub fn next_tick_with_budget(self, tick: Tick) -> Tick {
        if self.regions_per_tick.is_some() { self.first_from(tick) } else { tick }
    }
}
