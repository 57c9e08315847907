//! Applies the content's restart policy to a history of failures.

use townsfolk_content::{AgentRestart, RegionRestart};
use townsfolk_messages::Tick;
use townsfolk_world::clock::Clock;

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Restart,
    BackOff { until: Tick },
    Quarantine { until: Tick },
}

/// Adds a failure, forgets those before the window, and returns how many are left.
fn count(failures: &mut Vec<Tick>, now: Tick, window: u64) -> u32 {
    failures.retain(|&failure| now.since(failure) <= window);
    failures.push(now);
    failures.len() as u32
}

pub fn judge_agent(
    failures: &mut Vec<Tick>,
    now: Tick,
    policy: &AgentRestart,
    clock: &Clock,
) -> Verdict {
    let count = count(failures, now, clock.ticks(policy.window));
    if count > policy.limit {
        failures.clear();
        return Verdict::Quarantine { until: now + clock.ticks(policy.quarantine).max(1) };
    }
    let doubled = |doublings: u32| policy.back_off * 2f32.powi(doublings.min(64) as i32);
    match count.checked_sub(2).map_or(0, |n| clock.ticks(doubled(n).min(policy.back_off_max))) {
        0 => Verdict::Restart,
        ticks => Verdict::BackOff { until: now + ticks },
    }
}

/// Whether the service can go on after this failure of a region.
pub fn tolerate_region(
    failures: &mut Vec<Tick>,
    now: Tick,
    policy: &RegionRestart,
    clock: &Clock,
) -> bool {
    count(failures, now, clock.ticks(policy.window)) <= policy.limit
}
