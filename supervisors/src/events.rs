//! The queue of events that await the host.

use std::collections::HashSet;

use parking_lot::Mutex;
use townsfolk_messages::event::{Event, What};

/// The fewest unread events about requests at which those that have ended are swept out.
const FEWEST_TO_SWEEP: usize = 1 << 14;

/// Unread deaths that are kept beyond the capacity.
const MOST_DEATHS: usize = 1 << 20;

/// Beyond its capacity it takes only what is lossless. Each such event follows from a command, and
/// the host bounds its unread results; or from a request, and those are swept; or is a death.
pub struct EventQueue {
    capacity: usize,
    /// No lock is held for longer than a swap or a push.
    unread: Mutex<Unread>,
}

#[derive(Default)]
struct Unread {
    batches: Vec<Vec<Event>>,
    count: usize,
    lost: u64,
    /// Events about requests since the last sweep.
    about_requests: usize,
    deaths: usize,
}

impl EventQueue {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, unread: Mutex::default() }
    }

    /// The events so far, and how many were lost.
    pub fn take(&self) -> (Vec<Vec<Event>>, u64) {
        let unread = std::mem::take(&mut *self.unread.lock());
        (unread.batches, unread.lost)
    }

    pub fn give(&self, mut events: Vec<Event>) {
        if events.is_empty() {
            return;
        }
        let (count, mut deaths) = {
            let unread = self.unread.lock();
            (unread.count, unread.deaths)
        };
        let (offered, room, earlier) = (events.len(), self.capacity.saturating_sub(count), deaths);
        if offered > room {
            let mut place = 0..;
            events.retain(|event| match event.what {
                _ if place.next() < Some(room) => true,
                What::Died { .. } => {
                    deaths += 1;
                    deaths <= MOST_DEATHS
                }
                _ => event.what.is_lossless(),
            });
            events.shrink_to_fit();
        }
        let about_requests = events.iter().filter(|event| event.what.request().is_some()).count();

        let mut unread = self.unread.lock();
        unread.lost += (offered - events.len()) as u64;
        unread.count += events.len();
        unread.about_requests += about_requests;
        unread.deaths += deaths - earlier;
        unread.batches.extend((!events.is_empty()).then_some(events));
        if unread.about_requests > self.capacity.max(FEWEST_TO_SWEEP) {
            let taken = std::mem::take(&mut *unread);
            drop(unread);
            let swept = sweep(taken);
            // Only the service gives, so the queue is still empty.
            *self.unread.lock() = swept;
        }
    }
}

/// Drops what the host can no longer act on: revisions that have been replaced, and every word of
/// a request that has ended since the host last heard of it, but for an end that it awaits.
fn sweep(Unread { batches, count, lost, deaths, .. }: Unread) -> Unread {
    let mut events: Vec<Event> = batches.into_iter().flatten().collect();
    let opened = events.iter().filter_map(|event| match &event.what {
        What::Requested { request, is_new: true } => Some(request.id),
        _ => None,
    });
    let (unheard, mut seen) = (opened.collect::<HashSet<_>>(), HashSet::new());
    events.reverse();
    events.retain_mut(|event| match &mut event.what {
        What::RequestEnded { request, .. } => seen.insert(*request) && !unheard.contains(request),
        What::Requested { request, is_new } => {
            *is_new = unheard.contains(&request.id);
            seen.insert(request.id)
        }
        _ => true,
    });
    events.reverse();
    let lost = lost + (count - events.len()) as u64;
    Unread { count: events.len(), batches: vec![events], lost, about_requests: 0, deaths }
}
