//! What the host's thread and the service share. No lock here is held while a tick runs.

use std::{
    collections::BTreeSet,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use crossbeam_channel::{Receiver, Sender, unbounded};
use hdrhistogram::Histogram;
use parking_lot::Mutex;
use townsfolk_messages::{
    AgentId, Cause,
    event::{Event, What},
};

use crate::{Submission, events::EventQueue, publication::Publication};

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

/// The library's own work on each publication, done by the service just before the host can see it.
type Preview = Box<dyn Fn(&Arc<Publication>) + Send + Sync>;

pub struct Port {
    commands: Mutex<Vec<Submission>>,
    command_capacity: usize,
    pub(crate) events: EventQueue,
    /// The ids that the host allocated and that are now spent.
    spent: Channel<AgentId>,
    latest: Mutex<Arc<Publication>>,
    pub preview: OnceLock<Preview>,
    watch: Mutex<Arc<Watch>>,
    tick_nanos: Mutex<Histogram<u64>>,
    speed: AtomicU64,
    pub(crate) is_running: AtomicBool,
    pub(crate) is_behind: AtomicBool,
    pub(crate) failure: OnceLock<String>,
}

impl Port {
    pub(crate) fn new(command_capacity: usize, event_capacity: usize) -> Self {
        Self {
            commands: Mutex::default(),
            command_capacity,
            events: EventQueue::new(event_capacity),
            spent: unbounded(),
            latest: Mutex::default(),
            preview: OnceLock::new(),
            watch: Mutex::default(),
            tick_nanos: Mutex::new(Histogram::new(2).expect("two figures are supported")),
            speed: AtomicU64::new(1f64.to_bits()),
            is_running: AtomicBool::new(false),
            is_behind: AtomicBool::new(false),
            failure: OnceLock::new(),
        }
    }

    /// Takes all of `batch`, for one and the same tick; or none, if the queue has no room for it.
    pub fn submit(&self, batch: &mut Vec<Submission>) -> bool {
        let mut commands = self.commands.lock();
        let has_room = commands.len() + batch.len() <= self.command_capacity;
        if has_room {
            commands.append(batch);
        }
        has_room
    }

    pub fn command_capacity(&self) -> usize {
        self.command_capacity
    }

    /// The events so far. If any were lost, a gap follows them.
    pub fn take_events(&self) -> impl Iterator<Item = Event> + use<> {
        let (batches, lost) = self.events.take();
        let gap = (lost > 0).then(|| Event {
            tick: self.latest().tick,
            agent: None,
            cause: Cause::default(),
            what: What::Gap { lost },
        });
        batches.into_iter().flatten().chain(gap)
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

    /// The commands that are waiting now; later ones belong to the next tick.
    pub(crate) fn take_commands(&self) -> Vec<Submission> {
        std::mem::take(&mut self.commands.lock())
    }

    pub(crate) fn give_back(&self, id: AgentId) {
        let _ = self.spent.0.send(id);
    }

    pub(crate) fn publish(&self, publication: Publication) {
        let publication = Arc::new(publication);
        self.preview.get().inspect(|preview| preview(&publication));
        // Bound to a name, so that it is freed after the lock is let go.
        let _previous = std::mem::replace(&mut *self.latest.lock(), publication);
    }

    pub(crate) fn record_tick(&self, took: Duration) {
        let _ = self.tick_nanos.lock().record(took.as_nanos() as u64);
    }
}
