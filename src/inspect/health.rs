//! Performance figures and budget use of a running town.

use std::collections::BTreeMap;

use serde::Serialize;
use townsfolk_supervisors::{HostChannel, history::PHASES};

use crate::{Frame, Tier, TierCounts, Totals};

/// A town's performance figures. The counts are cumulative, so subtract two readings to get a rate.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Health {
    /// The number of worker threads.
    pub workers: usize,
    /// Whether the town runs slower than its set speed.
    pub is_behind: bool,
    /// Why the town has stopped by itself, if it has.
    pub failure: Option<String>,
    /// The real time that a tick takes, in seconds: the median, the 99th percentile and the
    /// longest.
    pub tick_seconds: [f64; 3],
    /// The number of ticks for which [history](super::Window::keep_history) has been kept.
    /// `phase_seconds` and `messages` cover only those ticks.
    pub ticks_measured: u64,
    /// The real time spent in each phase of the tick, in seconds, summed over the workers.
    pub phase_seconds: Vec<(&'static str, f64)>,
    /// The number of messages that have reached a region, by type. The type `Wake` counts timers.
    pub messages: BTreeMap<&'static str, u64>,
    /// The running counts since the town began.
    pub totals: Totals,
    /// The number of people in each tier.
    pub tiers: TierCounts,
    /// The limits on people and vehicles, and how much of each is in use.
    pub budgets: Vec<Budget>,
}

/// One limit on the number of people or vehicles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Budget {
    /// The setting that gives the limit, such as `tiers.near_budget`.
    pub name: &'static str,
    /// The current number.
    pub used: u32,
    /// The highest number allowed.
    pub limit: u32,
}

impl Health {
    pub(super) fn of(host_channel: &HostChannel, frame: &Frame) -> Self {
        let metrics = host_channel.history().metrics;
        let tiers = frame.tiers();
        let settings = &frame.static_data.world.settings;
        let fleet = &frame.publication.fleet;
        let near_vehicles = fleet.unordered().filter(|it| it.tier == Tier::Near).count() as u32;
        let budgets = [
            ("population.limit", tiers.total(), frame.publication.population_limit),
            ("tiers.near_budget", tiers.near, settings.tiers.near_budget),
            ("tiers.mid_budget", tiers.mid, settings.tiers.mid_budget),
            ("tiers.far_budget", tiers.total() - tiers.unloaded, settings.tiers.far_budget),
            ("traffic.limit", fleet.all().len() as u32, settings.traffic.limit),
            ("traffic.near_budget", near_vehicles, settings.traffic.near_budget),
        ];
        Self {
            workers: host_channel.workers(),
            is_behind: host_channel.is_behind(),
            failure: host_channel.failure().map(Into::into),
            tick_seconds: [0.5, 0.99, 1.0].map(|share| host_channel.tick_time(share).as_secs_f64()),
            ticks_measured: metrics.ticks,
            phase_seconds: PHASES
                .into_iter()
                .zip(metrics.phase_times.0.map(|it| it.as_secs_f64()))
                .collect(),
            messages: metrics.message_counts,
            totals: frame.totals(),
            tiers,
            budgets: budgets.map(|(name, used, limit)| Budget { name, used, limit }).into(),
        }
    }
}
