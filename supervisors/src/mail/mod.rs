//! Batched, ordered, bounded mail.
//!
//! A worker's [`Post`] keeps one lane per destination region. At the barrier each lane goes whole
//! to its region, whose [`Inbox`] orders the mail by recipient, then sender, then sending order.
//! A sender is in one region in any tick, so that order is the same for any number of workers.

mod backlog;
mod inbox;

use std::iter::once_with;

pub use backlog::Backlog;
pub use inbox::{Inbox, NOBODY};
use townsfolk_messages::{
    RegionId, cause,
    fault::Fault,
    id::HOST,
    mail::{Envelope, Mail},
};

pub type Lane = Vec<Envelope>;

/// Envelopes' worth of emptied lanes that a worker keeps for reuse: 24 MB.
const MAX_SPARE: usize = 500_000;

const BLANK: Envelope =
    Envelope { to: HOST, from: HOST, cause: cause::RUNTIME, mail: Mail::Fault(Fault) };

pub struct Post {
    lanes: Vec<Lane>,
    used: Vec<RegionId>,
    spare: Vec<Lane>,
    spare_capacity: usize,
}

impl Post {
    pub fn new(regions: usize) -> Self {
        Self {
            lanes: vec![Lane::new(); regions],
            used: Vec::new(),
            spare: Vec::new(),
            spare_capacity: 0,
        }
    }

    /// Takes the envelope's mail, and leaves a blank. Copied straight from memory to memory, one
    /// envelope need not wait for the last to reach its lane.
    #[inline]
    pub fn send(&mut self, region: RegionId, envelope: &mut Envelope) {
        if self.lanes[region.index()].is_empty() {
            self.open_lane(region);
        }
        let lane = &mut self.lanes[region.index()];
        // A store that misses the cache holds up every load that must wait for it.
        prefetch_index::prefetch_index(&**lane, lane.len() + 3);
        lane.extend(once_with(|| std::mem::replace(envelope, BLANK)));
    }

    fn open_lane(&mut self, region: RegionId) {
        let lane = self.spare.pop().unwrap_or_default();
        self.spare_capacity -= lane.capacity();
        self.lanes[region.index()] = lane;
        self.used.push(region);
    }

    pub fn collect(&mut self) -> Vec<(RegionId, Lane)> {
        let take = |region: RegionId| (region, std::mem::take(&mut self.lanes[region.index()]));
        self.used.drain(..).map(take).collect()
    }

    pub fn recycle(&mut self, lane: Lane) {
        if self.spare.len() < self.lanes.len() && self.spare_capacity + lane.capacity() <= MAX_SPARE
        {
            self.spare_capacity += lane.capacity();
            self.spare.push(lane);
        }
    }
}
