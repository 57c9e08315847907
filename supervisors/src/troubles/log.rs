//! The troubles so far: a count of each kind, the latest ones, and tallies by cause and place.

use std::{borrow::Cow, sync::Arc};

use rpds::{QueueSync, RedBlackTreeMapSync};
use townsfolk_messages::Tick;

use super::{Incident, TroubleKind};

/// The number of the latest troubles that are kept.
const MAX_RECENT: usize = 1000;

/// The most tallies. When there are that many, the smaller half is dropped.
const MAX_TALLIES: usize = 4096;

/// The side of the squares by which troubles are grouped, in metres.
const CELL_SIZE: f32 = 32.0;

/// An incident that counts as a trouble, with its tick.
pub type LoggedTrouble = Arc<(Incident, Tick)>;

/// The number of troubles of one kind and reason in one square, and the latest of them.
pub type TroubleTally = (u64, LoggedTrouble);

/// The troubles since the town was started or loaded. Every frame shares it, so clones are cheap.
#[derive(Clone, Default)]
pub struct TroubleLog {
    counts: [u64; TroubleKind::ALL.len()],
    /// The oldest comes first.
    recent: QueueSync<LoggedTrouble>,
    tallies: RedBlackTreeMapSync<(TroubleKind, Cow<'static, str>, [i32; 2]), TroubleTally>,
}

impl TroubleLog {
    pub(super) fn add(&mut self, incident: Incident, now: Tick) {
        self.counts[incident.kind as usize] += 1;
        let cell = (incident.position.truncate() / CELL_SIZE).round().as_ivec2().to_array();
        let key = (incident.kind, incident.reason.clone(), cell);
        let trouble = Arc::new((incident, now));
        if self.recent.len() == MAX_RECENT {
            self.recent.dequeue_mut();
        }
        self.recent.enqueue_mut(trouble.clone());
        if self.tallies.size() == MAX_TALLIES {
            let mut all: Vec<_> =
                self.tallies.iter().map(|(key, it)| (key.clone(), it.clone())).collect();
            all.sort_by_key(|it| it.1.0);
            self.tallies = all.into_iter().skip(MAX_TALLIES / 2).collect();
        }
        let count = self.tallies.get(&key).map_or(0, |it| it.0) + 1;
        self.tallies.insert_mut(key, (count, trouble));
    }

    pub fn count(&self, kind: TroubleKind) -> u64 {
        self.counts[kind as usize]
    }

    /// Returns the latest troubles, the oldest first.
    pub fn recent(&self) -> impl Iterator<Item = &LoggedTrouble> {
        self.recent.iter()
    }

    pub fn tallies(&self) -> impl Iterator<Item = &TroubleTally> {
        self.tallies.values()
    }
}
