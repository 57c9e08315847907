//! The history of edits by which one world was derived from another.
//!
//! Two worlds that were derived from the same one are like two branches in version control. Their
//! histories show which of the other's edits each one lacks, so that a town can merge the two.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use rpds::QueueSync;

/// The most edits that a history keeps. That is enough to add and remove every chunk while one
/// world is being built.
const MAX_EDITS: usize = 2 * townsfolk_supervisors::MAX_CHUNKS;

/// The part of a world that one edit has changed.
#[derive(Clone)]
pub(crate) enum EditedPart {
    /// The chunk of this name was added, replaced or removed.
    Chunk(Arc<str>),
    /// The content below the chunks was reloaded or configured.
    Content,
    /// A load or a replay has replaced both the content and the chunks.
    Everything,
}

/// One change by which a world was derived from another.
#[derive(Clone)]
struct Edit {
    /// The edit's id. It is unique among all related worlds, and later edits have higher numbers.
    number: u64,
    part: EditedPart,
}

/// The edits that have led to a world, in the order in which they were applied.
#[derive(Clone, Default)]
pub(crate) struct EditHistory {
    /// The number of the newest edit in any related world. Two worlds are related if they share
    /// this counter.
    counter: Arc<AtomicU64>,
    /// The queue is persistent, so a copy of the history shares it.
    edits: QueueSync<Edit>,
    /// The highest number that was dropped to make room. All edits up to that number count as
    /// applied.
    forgotten: u64,
}

impl EditHistory {
    /// Returns a copy of this history with one more edit.
    pub fn with_edit(&self, part: EditedPart) -> Self {
        let mut history = self.clone();
        history.add_edit(part);
        history
    }

    pub fn add_edit(&mut self, part: EditedPart) {
        self.push(Edit { number: self.counter.fetch_add(1, Relaxed) + 1, part });
    }

    /// Applies the edits that only `other` has on top of this history. Returns the resulting
    /// history, and the parts to take from the other world. If `other` was merged in before, its
    /// parts are taken again.
    ///
    /// Returns `None` if the other world should be taken as it is. That is so if it is unrelated,
    /// if it has all of this history's edits, or if this history has passed through it.
    pub fn merge(&self, other: &Self) -> Option<(Self, Vec<EditedPart>)> {
        if !Arc::ptr_eq(&self.counter, &other.counter) {
            return None;
        }
        let is_in_other = other.membership();
        let first_missed = self.edits.iter().position(|edit| !is_in_other(edit))?;
        let is_in_self = self.membership();
        let new: Vec<_> = other.edits.iter().filter(|edit| !is_in_self(edit)).collect();
        if new.is_empty() {
            // If `other` was merged in earlier, later edits may have overwritten its own.
            let own = self.edits.iter().skip(first_missed).filter(|edit| is_in_other(edit));
            let parts: Vec<_> = own.map(|edit| edit.part.clone()).collect();
            return (!parts.is_empty()).then(|| (self.clone(), parts));
        }
        let mut merged = self.clone();
        new.iter().for_each(|&edit| merged.push(edit.clone()));
        Some((merged, new.into_iter().map(|edit| edit.part.clone()).collect()))
    }

    /// Returns a test for whether this history has an edit.
    fn membership(&self) -> impl Fn(&Edit) -> bool {
        let numbers: BTreeSet<_> = self.edits.iter().map(|edit| edit.number).collect();
        move |edit| edit.number <= self.forgotten || numbers.contains(&edit.number)
    }

    fn push(&mut self, edit: Edit) {
        self.edits.enqueue_mut(edit);
        if self.edits.len() > MAX_EDITS
            && let Some(oldest) = self.edits.peek()
        {
            self.forgotten = self.forgotten.max(oldest.number);
            self.edits.dequeue_mut();
        }
    }
}
