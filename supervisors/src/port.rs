//! What the host's thread and the service share. No lock here is held while a tick runs.

use std::{
    collections::BTreeSet,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use hdrhistogram::Histogram;
use parking_lot::Mutex;
use townsfolk_messages::{
    AgentId, Cause, Tick,
    event::{Event, What},
};

use crate::{Request, publication::Publication};

/// The agents whose turns have spans.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    pub everyone: bool,
    pub agents: BTreeSet<AgentId>,
}

impl Watch {
    #[inline]
    pub(crate) fn covers(&self, agent: AgentId) -> bool {
        self.everyone || !self.agents.is_empty() && self.agents.contains(&agent)
    }
}

type Channel<T> = (Sender<T>, Receiver<T>);

pub struct Port {
    requests: Channel<Request>,
    /// A batch per tick. `unread` bounds it, and the host bounds its unread results.
    events: Channel<Vec<Event>>,
    unread: AtomicUsize,
    event_capacity: usize,
    lost: AtomicU64,
    /// The ids that the host allocated and that are now spent.
    spent: Channel<AgentId>,
    latest: Mutex<Arc<Publication>>,
    watch: Mutex<Arc<Watch>>,
    tick_nanos: Mutex<Histogram<u64>>,
    speed: AtomicU64,
    pub(crate) is_running: AtomicBool,
    pub(crate) is_behind: AtomicBool,
    pub(crate) failure: OnceLock<String>,
}

impl Port {
    pub(crate) fn new(request_capacity: usize, event_capacity: usize) -> Self {
        Self {
            requests: bounded(request_capacity),
            events: unbounded(),
            unread: AtomicUsize::new(0),
            event_capacity,
            lost: AtomicU64::new(0),
            spent: unbounded(),
            latest: Mutex::default(),
            watch: Mutex::default(),
            tick_nanos: Mutex::new(Histogram::new(2).expect("two figures are supported")),
            speed: AtomicU64::new(1f64.to_bits()),
            is_running: AtomicBool::new(false),
            is_behind: AtomicBool::new(false),
            failure: OnceLock::new(),
        }
    }

    /// Returns false if the queue is full.
    pub fn submit(&self, request: Request) -> bool {
        self.requests.0.try_send(request).is_ok()
    }

    /// The events so far. If any were lost, a gap follows them.
    pub fn take_events(&self) -> Vec<Event> {
        let mut events = Vec::new();
        for mut batch in self.events.1.try_iter().take(self.events.1.len()) {
            self.unread.fetch_sub(batch.len(), Relaxed);
            events.append(&mut batch);
        }
        events.extend(self.take_gap(self.latest().tick));
        events
    }

    fn take_gap(&self, tick: Tick) -> Option<Event> {
        let lost = self.lost.swap(0, Relaxed);
        (lost > 0).then(|| Event {
            tick,
            agent: None,
            cause: Cause::default(),
            what: What::Gap { lost },
        })
    }

    pub fn spent_ids(&self) -> impl Iterator<Item = AgentId> {
        self.spent.1.try_iter()
    }

    pub fn latest(&self) -> Arc<Publication> {
        self.latest.lock().clone()
    }

    pub fn watch(&self) -> Arc<Watch> {
        self.watch.lock().clone()
    }

    pub fn change_watch(&self, change: impl FnOnce(&mut Watch)) {
        change(Arc::make_mut(&mut self.watch.lock()));
    }

    /// The wall time within which this fraction of the ticks so far have run.
    pub fn tick_time(&self, quantile: f64) -> Duration {
        Duration::from_nanos(self.tick_nanos.lock().value_at_quantile(quantile))
    }

    pub fn speed(&self) -> f64 {
        f64::from_bits(self.speed.load(Relaxed))
    }

    pub fn set_speed(&self, speed: f64) {
        self.speed.store(speed.to_bits(), Relaxed);
    }

    pub fn is_running(&self) -> bool {
        self.is_running.load(Relaxed)
    }

    pub fn is_behind(&self) -> bool {
        self.is_behind.load(Relaxed)
    }

    /// Why the service has stopped by itself, if it has.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    /// The requests that are waiting now; later ones belong to the next tick.
    pub(crate) fn take_requests(&self) -> Vec<Request> {
        self.requests.1.try_iter().take(self.requests.1.len()).collect()
    }

    pub(crate) fn give_events(&self, mut events: Vec<Event>) {
        let room = self.event_capacity.saturating_sub(self.unread.load(Relaxed));
        if events.len() > room {
            let (before, mut place) = (events.len(), 0..);
            events.retain(|event| place.next() < Some(room) || event.what.is_lossless());
            events.shrink_to_fit();
            self.lost.fetch_add((before - events.len()) as u64, Relaxed);
        }
        if !events.is_empty() {
            self.unread.fetch_add(events.len(), Relaxed);
            let _ = self.events.0.send(events);
        }
    }

    pub(crate) fn give_back(&self, id: AgentId) {
        let _ = self.spent.0.send(id);
    }

    pub(crate) fn publish(&self, publication: Publication) {
        let publication = Arc::new(publication);
        // Bound to a name, so that it is freed after the lock is let go.
        let _previous = std::mem::replace(&mut *self.latest.lock(), publication);
    }

    pub(crate) fn record_tick(&self, took: Duration) {
        let _ = self.tick_nanos.lock().record(took.as_nanos() as u64);
    }
}
