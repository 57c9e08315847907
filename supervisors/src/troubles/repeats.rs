//! Counts how often the same incident has happened to the same agent.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use townsfolk_messages::Tick;
use townsfolk_world::time::clock::Clock;

use super::{Incident, TroubleKind};

/// Two incidents of a loop are at the same link if they are within this many metres.
const SAME_LINK: f32 = 4.0;

/// The counter drops its finished series whenever it has this many more than it last kept.
const PRUNE_EVERY: usize = 128;

/// Returns how many incidents of a kind make one trouble, and within how many seconds. Further ones in
/// that time are part of the same trouble.
fn threshold(kind: TroubleKind) -> Option<(u32, f32)> {
    match kind {
        TroubleKind::RepeatedFailure => Some((5, 60.0)),
        TroubleKind::Loop => Some((6, 120.0)),
        TroubleKind::HornStorm => Some((3, 60.0)),
        TroubleKind::InsideWall | TroubleKind::InsideVehicle => Some((1, 60.0)),
        TroubleKind::Fallback | TroubleKind::NothingToDo => Some((1, 600.0)),
        TroubleKind::FailedWalk | TroubleKind::LongStand => None,
    }
}

/// Like incidents of one agent, since the first of them.
struct Series {
    count: u32,
    ends: Tick,
    position: glam::Vec3,
}

#[derive(Default)]
pub(super) struct RepeatCounter {
    /// The series, by a hash of their agent, kind and reason.
    series: FxHashMap<u64, Series>,
    kept_at_last_pruning: usize,
}

impl RepeatCounter {
    /// Counts an incident, and returns whether it is the one that makes a trouble.
    pub fn is_a_trouble(&mut self, incident: &Incident, now: Tick, clock: &Clock) -> bool {
        let Some((enough, seconds)) = threshold(incident.kind) else { return true };
        if self.series.len() > 2 * self.kept_at_last_pruning + PRUNE_EVERY {
            self.series.retain(|_, it| it.ends > now);
            self.kept_at_last_pruning = self.series.len();
        }
        let fresh =
            || Series { count: 0, ends: now + clock.ticks(seconds), position: incident.position };
        let key = FxBuildHasher.hash_one((incident.agent, incident.kind, &incident.reason));
        let series = self.series.entry(key).or_insert_with(fresh);
        let is_elsewhere = incident.kind == TroubleKind::Loop
            && series.position.distance(incident.position) > SAME_LINK;
        if series.ends <= now || is_elsewhere {
            *series = fresh();
        }
        series.count += 1;
        series.count == enough
    }
}
