//! Builds a running town's new worlds off the game's thread and off the tick.
//!
//! A batch that changes the world or a block is *deferred*: it waits in the backlog, as does any later batch
//! that [depends on it](footprint). The [build thread](thread) takes the batches in order, builds
//! their world, and only then puts them in the town's command queue. A recording notes each command
//! in the tick that takes it from that queue, so a replay does not depend on how long a build took.

mod blocks;
mod footprint;
mod saving;
mod thread;

use std::{
    collections::VecDeque,
    sync::Arc,
    thread::{Builder, JoinHandle},
};

pub(crate) use blocks::{BlockChanges, BlockPreparer};
use crossbeam_channel::Sender;
pub(crate) use footprint::{Footprint, Mentions};
use parking_lot::{Condvar, Mutex, MutexGuard};
pub(crate) use saving::DeferredCommands;
use townsfolk_supervisors::{HostChannel, ResendableCommand};

use crate::{Command, Error, World, current_world::CurrentWorld};

/// The most reloads that may wait to be built. Each may hold a whole world in memory.
const MAX_WAITING_RELOADS: usize = 64;

/// Commands that will take effect in one tick, once their world has been built.
pub(crate) struct DeferredBatch {
    /// The commands. Each payload is a [`Command`], or the [`World`] that was given to `set_world`.
    pub commands: Vec<ResendableCommand>,
    /// What the commands will change.
    pub footprint: Footprint,
    /// Set if the sender waits to hear whether the batch is valid. An invalid batch is then dropped,
    /// and has no results.
    pub reply: Option<Sender<Error>>,
}

/// Returns a deferred command as the game sent it, or `None` if it was a call of `set_world`.
fn command_in(deferred: &ResendableCommand) -> Option<&Command> {
    deferred.payload.downcast_ref()
}

/// Returns the world of a deferred command that is known to be a call of `set_world`.
fn world_in(deferred: &ResendableCommand) -> &World {
    deferred.payload.downcast_ref().expect("a deferred payload is a command or a world")
}

impl DeferredBatch {
    fn changes_world(&self) -> bool {
        self.commands.iter().any(|it| command_in(it).is_none_or(Command::changes_world))
    }

    /// Whether the batch has a `set_world` or a `configure`.
    fn is_reload(&self) -> bool {
        self.commands.iter().any(|it| command_in(it).is_none_or(Command::is_configure))
    }
}

/// The state that the game's thread and the build thread share.
///
/// Both hold its lock while they queue commands. So a command that skips the backlog always takes
/// effect in the world against which it was checked.
pub(crate) struct Backlog {
    /// The world that the commands in the town's queue lead to.
    pub current_world: CurrentWorld,
    /// What all the waiting batches will change.
    pub footprint: Footprint,
    /// The number of commands that were dropped with a reply, since the game's thread last looked.
    pub dropped_commands: usize,
    /// The deferred batches, oldest first. Those that are being built are still here.
    batches: VecDeque<Arc<DeferredBatch>>,
    /// The number of commands in those batches.
    command_count: usize,
    is_stopping: bool,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    /// Adds a batch, unless too much is waiting already.
    pub fn push(&mut self, batch: DeferredBatch, host_channel: &HostChannel) -> Result<(), Error> {
        let reloads = || self.batches.iter().filter(|it| it.is_reload()).count();
        if self.command_count + batch.commands.len() > host_channel.command_capacity()
            || batch.changes_world() && !host_channel.has_room_for_world()
            || batch.is_reload() && reloads() >= MAX_WAITING_RELOADS
        {
            return Err(Error::QueueFull);
        }
        self.command_count += batch.commands.len();
        self.footprint.include(&batch.footprint);
        self.batches.push_back(Arc::new(batch));
        Ok(())
    }

    /// Removes the `count` oldest batches.
    fn pop(&mut self, count: usize) {
        self.command_count -=
            self.batches.drain(..count).map(|it| it.commands.len()).sum::<usize>();
        self.footprint = Footprint::default();
        self.batches.iter().for_each(|batch| self.footprint.include(&batch.footprint));
    }
}

/// The backlog, with the signal that it has changed.
struct SharedBacklog {
    backlog: Mutex<Backlog>,
    changed: Condvar,
}

/// A town's backlog and build thread. Dropping this waits for the build that is under way.
pub(crate) struct WorldBuilds {
    shared: Arc<SharedBacklog>,
    /// The build thread, once a batch has needed it.
    thread: Option<JoinHandle<()>>,
}

impl WorldBuilds {
    pub fn new(current_world: CurrentWorld) -> Self {
        let backlog = Mutex::new(Backlog {
            current_world,
            footprint: Footprint::default(),
            dropped_commands: 0,
            batches: VecDeque::new(),
            command_count: 0,
            is_stopping: false,
        });
        Self { shared: Arc::new(SharedBacklog { backlog, changed: Condvar::new() }), thread: None }
    }

    pub fn lock(&self) -> MutexGuard<'_, Backlog> {
        self.shared.backlog.lock()
    }

    /// Has the build thread look at the backlog, and starts that thread if there is none.
    pub fn wake(&mut self, host_channel: &Arc<HostChannel>) -> Result<(), Error> {
        self.shared.changed.notify_all();
        if self.thread.is_none() {
            let shared = self.shared.clone();
            let host_channel = host_channel.clone();
            let builder = Builder::new().name("townsfolk-build".into());
            let started = builder.spawn(move || thread::run(&shared, &host_channel));
            self.thread = Some(started.map_err(|error| {
                let mut backlog = self.lock();
                let count = backlog.batches.len();
                backlog.dropped_commands += backlog.command_count;
                backlog.pop(count);
                Error::Invalid(format!("cannot start a thread to build the world: {error}"))
            })?);
        }
        Ok(())
    }

    /// Waits until every batch has left the backlog, except those whose senders still wait.
    pub fn wait(&self) {
        let has_work = |it: &mut Backlog| it.batches.iter().any(|batch| batch.reply.is_none());
        self.shared.changed.wait_while(&mut self.lock(), has_work);
    }

    /// Detaches the thread, so that dropping this does not wait for it.
    pub fn abandon(&mut self) {
        self.thread = None;
    }
}

impl Drop for WorldBuilds {
    fn drop(&mut self) {
        self.lock().is_stopping = true;
        self.shared.changed.notify_all();
        self.thread.take().into_iter().for_each(|thread| _ = thread.join());
    }
}
