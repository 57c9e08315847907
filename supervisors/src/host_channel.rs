//! The queues and shared values through which the host's thread and the service communicate.
//!
//! No lock here is held for the length of a tick, so the host never waits for one.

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
use townsfolk_actors::watchdog_slot::WatchdogSlot;
use townsfolk_messages::{
    AgentId, Cause, Tag, Tick,
    event::{EventData, RawEvent},
    request::RequestId,
};

use crate::{
    DebugSettings, Instruction, QueuedCommand, ResendableCommand, ServiceConfig,
    event_queue::EventQueue,
    history::{HistoryLog, TickHistory},
    publication::Publication,
};

/// Once this many changes of world are queued, a batch with another one is refused. Each holds a
/// whole world in memory.
const MAX_QUEUED_WORLD_CHANGES: usize = 64;

/// The commands that wait for the next tick.
#[derive(Default)]
struct CommandQueue {
    commands: Vec<QueuedCommand>,
    /// How many of the commands change the world.
    world_changes: usize,
    /// How many commands ticks have taken from the queue so far.
    taken: u64,
    /// The end of the commands that belong in a save that is about to be taken. Later commands wait
    /// until it has been.
    held_from: Option<QueuePosition>,
}

/// A place in the command queue, as the number of commands that were ever queued before it.
#[derive(Clone, Copy, Default)]
pub struct QueuePosition(u64);

impl CommandQueue {
    /// Returns how many of the queued commands come before `position`.
    fn count_before(&self, position: QueuePosition) -> usize {
        position.0.saturating_sub(self.taken) as usize
    }
}

fn count_world_changes(commands: &[QueuedCommand]) -> usize {
    commands.iter().filter(|it| matches!(it.instruction, Instruction::ChangeWorld(_))).count()
}

/// Both ends of a queue.
type Queue<T> = (Sender<T>, Receiver<T>);

/// Work that the library has the service's thread do on each publication, just before the host can
/// see it.
type PublishHook = Box<dyn Fn(&Arc<Publication>) + Send + Sync>;

/// Carries commands to the service, and events, frames and status back to the host.
pub struct HostChannel {
    command_queue: Mutex<CommandQueue>,
    /// The most commands that may be queued.
    command_capacity: usize,
    pub(crate) events: EventQueue,
    /// See [`Publication::unread_requests`].
    pub(crate) unread_requests: Arc<BTreeSet<(RequestId, u32)>>,
    /// The ids that the host allocated and that are no longer in use.
    freed_ids: Queue<AgentId>,
    /// The newest publication.
    latest: Mutex<Arc<Publication>>,
    pub publish_hook: OnceLock<PublishHook>,
    debug_settings: Mutex<Arc<DebugSettings>>,
    history: Mutex<HistoryLog>,
    /// The real time that each tick took, in nanoseconds.
    tick_nanos: Mutex<Histogram<u64>>,
    /// The bits of an `f64`: simulated seconds per real second.
    speed: AtomicU64,
    /// The number of the tick that is running, or 0 between ticks.
    pub(crate) running_tick: AtomicU64,
    /// For each worker, the task that it is running.
    pub(crate) watchdog_slots: Vec<Arc<WatchdogSlot>>,
    /// Whether the town advances by itself.
    pub(crate) is_running: AtomicBool,
    /// Whether the town runs slower than its set speed.
    pub(crate) is_behind: AtomicBool,
    /// Why the service has stopped by itself.
    pub(crate) failure: OnceLock<String>,
}

impl HostChannel {
    /// Creates the channel. `unread` has the unread events of the save that the town is loaded
    /// from.
    pub(crate) fn new(config: &ServiceConfig, unread: Vec<RawEvent>) -> Self {
        let requested = |event: &RawEvent| match &event.data {
            EventData::Requested { request, .. } => Some((request.id, request.revision)),
            _ => None,
        };
        let unread_requests = Arc::new(unread.iter().filter_map(requested).collect());
        let events = EventQueue::new(config.event_capacity);
        events.push_or_drop(unread);
        Self {
            command_queue: Mutex::default(),
            command_capacity: config.command_capacity,
            events,
            unread_requests,
            running_tick: AtomicU64::new(0),
            watchdog_slots: (0..config.workers).map(|_| Arc::default()).collect(),
            freed_ids: unbounded(),
            latest: Mutex::default(),
            publish_hook: OnceLock::new(),
            debug_settings: Mutex::default(),
            history: Mutex::default(),
            tick_nanos: Mutex::new(Histogram::new(2).expect("two figures are supported")),
            speed: AtomicU64::new(1f64.to_bits()),
            is_running: AtomicBool::new(false),
            is_behind: AtomicBool::new(false),
            failure: OnceLock::new(),
        }
    }

    /// Queues all of `batch` for the same tick. If there is no room, it queues nothing and returns
    /// `false`.
    pub fn submit(&self, batch: &mut Vec<QueuedCommand>) -> bool {
        let world_changes = count_world_changes(batch);
        let mut queue = self.command_queue.lock();
        let has_room = queue.commands.len() + batch.len() <= self.command_capacity
            && (world_changes == 0 || queue.world_changes < MAX_QUEUED_WORLD_CHANGES);
        if has_room {
            queue.commands.append(batch);
            queue.world_changes += world_changes;
        }
        has_room
    }

    /// Queues commands that were accepted earlier, whatever the capacity. They come from a save or a
    /// recording, or have waited for a build.
    pub fn resubmit(&self, batch: &mut Vec<QueuedCommand>) {
        let mut queue = self.command_queue.lock();
        queue.world_changes += count_world_changes(batch);
        queue.commands.append(batch);
    }

    /// Whether the queue would take another change of world.
    pub fn has_room_for_world(&self) -> bool {
        self.command_queue.lock().world_changes < MAX_QUEUED_WORLD_CHANGES
    }

    /// Returns the tick that is running, with the agent and the task that each worker is in.
    pub fn running_tasks(&self) -> Option<(Tick, Vec<(AgentId, Tag)>)> {
        let tick = Some(self.running_tick.load(Relaxed)).filter(|&tick| tick > 0)?;
        Some((
            Tick(tick),
            self.watchdog_slots.iter().filter_map(|watchdog_slot| watchdog_slot.read()).collect(),
        ))
    }

    pub fn command_capacity(&self) -> usize {
        self.command_capacity
    }

    /// Takes the unread events. If any were lost, a `Gap` event follows them.
    pub fn take_events(&self) -> impl Iterator<Item = RawEvent> + use<> {
        let (events, lost) = self.events.take();
        let gap = (lost > 0).then(|| RawEvent {
            tick: self.latest().tick,
            agent: None,
            cause: Cause::default(),
            data: EventData::Gap { lost },
        });
        events.chain(gap)
    }

    /// Takes the ids whose indices the host may use again.
    pub fn take_freed_ids(&self) -> impl Iterator<Item = AgentId> {
        self.freed_ids.1.try_iter()
    }

    pub fn latest(&self) -> Arc<Publication> {
        self.latest.lock().clone()
    }

    pub fn debug_settings(&self) -> Arc<DebugSettings> {
        self.debug_settings.lock().clone()
    }

    pub fn change_debug_settings(&self, change: impl FnOnce(&mut DebugSettings)) {
        change(Arc::make_mut(&mut self.debug_settings.lock()));
    }

    pub fn history(&self) -> HistoryLog {
        self.history.lock().clone()
    }

    pub fn clear_history(&self) {
        self.history.lock().keep_newest_pages(0);
    }

    /// Adds to the history log, if one is kept. `is_a_tick` is false for what happens between
    /// ticks.
    pub(crate) fn add_history(&self, tick_history: TickHistory, is_a_tick: bool) {
        let capacity = self.debug_settings().history_capacity;
        let mut history = self.history.lock();
        if capacity > 0 {
            history.metrics.ticks += u64::from(is_a_tick);
            history.add(tick_history, capacity);
        }
    }

    pub fn workers(&self) -> usize {
        self.watchdog_slots.len()
    }

    /// Returns a quantile of the real time that ticks have taken so far.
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

    /// Returns why the service has stopped by itself, if it has.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    /// Takes the commands for the tick that is starting. Any that are queued later belong to the
    /// next.
    pub(crate) fn take_commands(&self) -> Vec<QueuedCommand> {
        let queue = &mut *self.command_queue.lock();
        let count = queue.held_from.map_or(queue.commands.len(), |end| queue.count_before(end));
        queue.taken += count as u64;
        let later = queue.commands.split_off(count);
        queue.world_changes = count_world_changes(&later);
        std::mem::replace(&mut queue.commands, later)
    }

    /// Keeps the commands that are queued from now on out of any tick, so that a pending save has
    /// none of them. Returns where those begin.
    pub(crate) fn hold_commands(&self) -> QueuePosition {
        let mut queue = self.command_queue.lock();
        let end = QueuePosition(queue.taken + queue.commands.len() as u64);
        queue.held_from = Some(end);
        end
    }

    /// Ends the hold, and returns the commands before `end` that are still queued.
    pub(crate) fn release_commands(&self, end: QueuePosition) -> Vec<ResendableCommand> {
        let mut queue = self.command_queue.lock();
        queue.held_from = None;
        queue.commands[..queue.count_before(end)].iter().map(QueuedCommand::to_resendable).collect()
    }

    /// Tells the host that one of its ids is no longer in use.
    pub(crate) fn free_id(&self, id: AgentId) {
        let _ = self.freed_ids.0.send(id);
    }

    /// Runs the publish hook, and then makes `publication` the one that the host sees.
    pub(crate) fn publish(&self, publication: Publication) {
        let publication = Arc::new(publication);
        self.publish_hook.get().inspect(|hook| hook(&publication));
        // Binding the old publication to a name frees it after the lock has been released.
        let _previous = std::mem::replace(&mut *self.latest.lock(), publication);
    }

    pub(crate) fn record_tick_time(&self, took: Duration) {
        let _ = self.tick_nanos.lock().record(took.as_nanos() as u64);
    }
}
