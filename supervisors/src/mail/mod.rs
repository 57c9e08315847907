//! Carries mail between agents in batches, in a deterministic order and within bounds.
//!
//! A worker's [`OutgoingMail`] has one batch for each destination region. At the barrier, each
//! batch goes whole to its region, whose [`Inbox`] sorts the mail by recipient, then by sender,
//! then by sending order. A sender is in only one region in any tick, so that order is the same for
//! any number of workers.

mod backlog;
mod inbox;

use std::iter::once_with;

pub use backlog::ClaimBacklog;
pub use inbox::{Inbox, NOT_IN_TABLE};
use townsfolk_messages::{
    RegionId, cause,
    fault::Fault,
    id::HOST,
    mail::{Envelope, Mail},
};

/// The mail from one worker, or from the city, to one region.
pub type MailBatch = Vec<Envelope>;

/// The total capacity of the empty batches that a worker keeps for reuse, in envelopes. This is 24
/// MB.
const MAX_SPARE_CAPACITY: usize = 500_000;

/// What is left in place of an envelope that has been moved into a batch. It is never delivered.
const PLACEHOLDER: Envelope =
    Envelope { to: HOST, from: HOST, cause: cause::RUNTIME, mail: Mail::Fault(Fault) };

/// The mail that one worker's regions have sent in the current tick.
pub struct OutgoingMail {
    /// The batch for each destination, by region id.
    batches: Vec<MailBatch>,
    /// The regions whose batches have mail.
    destinations: Vec<RegionId>,
    /// Empty batches whose memory can be reused.
    spare_batches: Vec<MailBatch>,
    /// The total capacity of `spare_batches`, in envelopes.
    spare_capacity: usize,
}

impl OutgoingMail {
    pub fn new(regions: usize) -> Self {
        Self {
            batches: vec![MailBatch::new(); regions],
            destinations: Vec::new(),
            spare_batches: Vec::new(),
            spare_capacity: 0,
        }
    }

    /// Makes room for mail to this many regions in all.
    pub fn add_regions(&mut self, count: usize) {
        self.batches.resize_with(count, MailBatch::new);
    }

    /// Moves an envelope into the batch for `region`, and leaves a placeholder.
    ///
    /// Taking it by reference lets it be copied straight from memory to memory, so the processor
    /// need not finish one envelope before it starts the next.
    #[inline]
    pub fn send(&mut self, region: RegionId, envelope: &mut Envelope) {
        if self.batches[region.index()].is_empty() {
            self.start_batch(region);
        }
        let batch = &mut self.batches[region.index()];
        // Prefetch the end of the batch, because a store that misses the cache stalls the loads
        // that depend on it.
        prefetch_index::prefetch_index(&**batch, batch.len() + 3);
        batch.extend(once_with(|| std::mem::replace(envelope, PLACEHOLDER)));
    }

    fn start_batch(&mut self, region: RegionId) {
        let batch = self.spare_batches.pop().unwrap_or_default();
        self.spare_capacity -= batch.capacity();
        self.batches[region.index()] = batch;
        self.destinations.push(region);
    }

    /// Takes the batches that have mail, each with its destination.
    pub fn take_batches(&mut self) -> Vec<(RegionId, MailBatch)> {
        let take = |region: RegionId| (region, std::mem::take(&mut self.batches[region.index()]));
        self.destinations.drain(..).map(take).collect()
    }

    /// Keeps an empty batch for reuse, unless enough are kept already.
    pub fn recycle(&mut self, batch: MailBatch) {
        if self.spare_batches.len() < self.batches.len()
            && self.spare_capacity + batch.capacity() <= MAX_SPARE_CAPACITY
        {
            self.spare_capacity += batch.capacity();
            self.spare_batches.push(batch);
        }
    }
}
