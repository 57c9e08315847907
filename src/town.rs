//! The game's handle to a running town: it sends commands, reads frames and events, and controls
//! time.

use std::{borrow::Cow, collections::VecDeque, fmt, sync::Arc, time::Duration};

use crossbeam_channel::Sender;
use townsfolk_actors::task::TaskRegistry;
use townsfolk_messages::{
    event::{self, EventData},
    id::HOST,
};
use townsfolk_supervisors::Service;

use crate::{
    AgentId, Batch, Command, Error, Event, Frame, Loss, Spawn, Subject, TaskSpec, Ticket, World,
    batch::CommandSender,
    builds::{BlockPreparer, WorldBuilds},
    command::{VehicleSpawn, check_range},
    current_world::CurrentWorld,
    frame::ReadAhead,
    ids::HostIdAllocator,
    save::{RecordedCommand, SaveThread},
    watchdog::Watchdog,
};

/// A running town, which has threads of its own. Dropping it stops and joins them.
///
/// Most methods return at once. The only ones that wait for the simulation are
/// [`step`](Self::step), [`save`](Self::save), [`state_hash`](Self::state_hash),
/// [`audit`](Self::audit), [`shut_down`](Self::shut_down),
/// [`start_recording`](Self::start_recording) and [`stop_recording`](Self::stop_recording). For
/// the calls that build a world, see [`send`](Self::send).
pub struct Town {
    /// The simulation's threads. This field comes first so that it is dropped first, while the
    /// watchdog still runs.
    pub(crate) service: Service,
    /// The changes of world that are yet to be built.
    pub(crate) builds: WorldBuilds,
    /// The backlog's world, as of the last call that has [refreshed](Self::refresh_world) it.
    pub(crate) current_world: CurrentWorld,
    pub(crate) sender: CommandSender,
    /// The events that `next_event` has taken from the service but has not returned yet.
    pub(crate) buffered_events: VecDeque<event::RawEvent>,
    pub(crate) read_ahead: Arc<ReadAhead>,
    pub(crate) save_thread: SaveThread,
    _watchdog: Option<Watchdog>,
    /// What could not be carried over from a save or a recording.
    losses: Vec<Loss>,
}

/// The result of [`Town::audit`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Audit {
    /// The broken invariants that had not been reported before.
    pub violations: Vec<String>,
    /// The number of grants that are in force.
    pub claims_held: u64,
}

impl fmt::Debug for Town {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Town").field("tick", &self.frame().tick()).finish_non_exhaustive()
    }
}

impl Town {
    pub(crate) fn new(
        service: Service,
        current_world: CurrentWorld,
        watchdog: Option<Watchdog>,
        losses: Vec<Loss>,
    ) -> Self {
        let sender =
            CommandSender::new(HostIdAllocator::new(service.host_ids_used), service.last_ticket);
        let read_ahead = Arc::<ReadAhead>::default();
        let shared = read_ahead.clone();
        service.host_channel.publish_hook.get_or_init(|| {
            Box::new(move |publication| {
                shared.prepare(&Frame::new(publication.clone(), shared.clone()))
            })
        });
        Self {
            service,
            builds: WorldBuilds::new(current_world.clone()),
            current_world,
            sender,
            buffered_events: VecDeque::new(),
            read_ahead,
            save_thread: SaveThread::default(),
            _watchdog: watchdog,
            losses,
        }
    }

    /// Queues the commands of a save or a recording. Returns a loss for each one that is no longer
    /// valid.
    pub(crate) fn resend(&mut self, commands: &[RecordedCommand]) -> Result<&[Loss], Error> {
        let known = self.losses.len();
        self.losses.extend(self.sender.resend(
            commands,
            &mut self.builds.lock().current_world,
            &self.service.host_channel,
        )?);
        self.refresh_world();
        Ok(&self.losses[known..])
    }

    /// Returns what the town had to give up when it [loaded](crate::TownBuilder::load) a save,
    /// because a patch has removed it from the world or the game.
    pub fn losses(&self) -> &[Loss] {
        &self.losses
    }

    /// Returns the world that the town will be in once all commands sent so far have taken effect.
    ///
    /// It lacks any change that is still [being built](Self::send). It has a change once the game
    /// has read that command's result, or has called [`wait_for_builds`](Self::wait_for_builds).
    pub fn world(&self) -> &World {
        &self.current_world.world
    }

    /// Waits until every change of world that was sent has been built or refused. Those changes, and
    /// the commands that waited for them, then take effect in the next tick.
    pub fn wait_for_builds(&mut self) {
        self.builds.wait();
        self.refresh_world();
    }

    /// Takes up what the build thread has done.
    fn refresh_world(&mut self) {
        let mut backlog = self.builds.lock();
        let dropped = std::mem::take(&mut backlog.dropped_commands);
        self.sender.unread_results = self.sender.unread_results.saturating_sub(dropped);
        if !Arc::ptr_eq(&self.current_world.static_data, &backlog.current_world.static_data) {
            self.current_world = backlog.current_world.clone();
        }
    }

    /// Queues a change to another world, such as one that was [revised](World::revised) on another
    /// thread. The town keeps whatever still exists in the new world, and revokes claims on
    /// whatever does not. On an error, the town stays in its current world.
    ///
    /// If the town's world has changed since `world` was derived from it, both sets of changes are
    /// kept. Merging them takes one more build, which is made as [`send`](Self::send) describes.
    /// Passing a world that the town was in earlier takes the town back to that world.
    pub fn set_world(&mut self, world: &World) -> Result<Ticket, Error> {
        self.batch(|batch| batch.set_world(world))
    }

    /// Queues a command for the next tick. Its result will be a `Finished` event with the returned
    /// ticket.
    ///
    /// `SetChunk`, `RemoveChunk` and `Configure` need a new world. A town that advances by itself
    /// builds it on a thread of its own, and the command takes effect in the first tick after that.
    /// So do the later commands that depend on it. A problem that only the build finds is reported
    /// by [`EventKind::CommandRefused`](crate::EventKind::CommandRefused). Any other town builds the
    /// world before this returns, unless an earlier build is still under way. `Block` and `Unblock`
    /// wait for that thread too, while it remakes the navigation tiles round them.
    pub fn send(&mut self, command: impl Into<Command>) -> Result<Ticket, Error> {
        self.batch(|batch| batch.send(command))
    }

    /// Queues the spawn of a person. The returned id can be used in commands at once. The result is
    /// a `Finished` event with that id as its `agent`, even if the spawn fails.
    pub fn spawn(&mut self, spawn: Spawn) -> Result<AgentId, Error> {
        self.batch(|batch| batch.spawn(spawn))
    }

    /// Queues the spawn of a vehicle. The id and the result work as they do for
    /// [`spawn`](Self::spawn).
    pub fn spawn_vehicle(&mut self, spawn: VehicleSpawn) -> Result<AgentId, Error> {
        self.batch(|batch| batch.spawn_vehicle(spawn))
    }

    /// Queues an order for `agent` to run `task`. The command's result is that task's exit.
    pub fn order(
        &mut self,
        agent: impl Into<Subject>,
        task: impl Into<TaskSpec>,
    ) -> Result<Ticket, Error> {
        self.batch(|batch| batch.order(agent, task))
    }

    /// Queues all commands that `fill` adds, so that they take effect in the same tick. Each has
    /// its own result. On an error none is queued, and their tickets and ids will be given out
    /// again.
    pub fn batch<T>(
        &mut self,
        fill: impl FnOnce(&mut Batch) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.batch_with_reply(None, fill)
    }

    /// Does what [`batch`](Self::batch) does. With a `reply`, any new world is left to the build
    /// thread, which sends its error there, or drops `reply` once the commands are queued.
    pub(crate) fn batch_with_reply<T>(
        &mut self,
        reply: Option<Sender<Error>>,
        fill: impl FnOnce(&mut Batch) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.service.check().map_err(Error::service)?;
        let host_channel = &self.service.host_channel;
        let defers_builds = reply.is_some() || host_channel.is_running();
        let mut backlog = self.builds.lock();
        let mut batch = self.sender.begin_batch(&mut backlog, host_channel, defers_builds);
        let filled = fill(&mut batch)?;
        let is_deferred = batch.submit(reply)?;
        drop(backlog);
        if is_deferred {
            self.builds.wake(host_channel)?;
        }
        self.refresh_world();
        Ok(filled)
    }

    /// Checks a command as [`send`](Self::send) would, without sending it.
    pub fn check(&self, command: &Command) -> Result<(), Error> {
        self.check_all([command]).map_err(|(_, error)| error)
    }

    /// Checks several commands without sending them, each against the world that the earlier ones
    /// lead to. The error has the index of the first invalid command.
    ///
    /// Any new world is built on the calling thread. If a command is invalid while a build is under
    /// way, the call waits for that build and checks again.
    pub fn check_all<'a>(
        &self,
        commands: impl IntoIterator<Item = &'a Command>,
    ) -> Result<(), (usize, Error)> {
        let commands: Vec<_> = commands.into_iter().collect();
        let check_from = |start: &CurrentWorld| {
            let mut world = Cow::Borrowed(start);
            commands.iter().enumerate().try_for_each(|(at, &command)| {
                let resolved = CurrentWorld::resolve(&mut world, command.clone(), HOST);
                resolved.map(drop).map_err(|error| (at, error))
            })
        };
        let start = self.builds.lock().current_world.clone();
        check_from(&start).or_else(|error| {
            self.builds.wait();
            let built = self.builds.lock().current_world.clone();
            match Arc::ptr_eq(&built.static_data, &start.static_data) {
                true => Err(error),
                false => check_from(&built),
            }
        })
    }

    /// Returns every registered task, sorted by name, with the parameters of its
    /// [example](crate::task::Task::EXAMPLE).
    pub fn tasks(&self) -> Vec<TaskSpec> {
        TaskRegistry::of(&self.current_world.static_data).examples()
    }

    /// Returns the newest frame.
    pub fn frame(&self) -> Frame {
        Frame::new(self.service.host_channel.latest(), self.read_ahead.clone())
    }

    /// Takes all unread events, in the order in which they took effect.
    pub fn drain_events(&mut self) -> Vec<Event> {
        let taken = std::mem::take(&mut self.buffered_events);
        let events = taken.into_iter().chain(self.service.host_channel.take_events());
        self.refresh_world();
        events.map(|event| self.hand_out_event(event)).collect()
    }

    /// Takes the oldest unread event. The others stay unread, so a save still has those among them
    /// that are lossless.
    pub fn next_event(&mut self) -> Option<Event> {
        if self.buffered_events.is_empty() {
            self.buffered_events = self.service.host_channel.take_events().collect();
            self.refresh_world();
        }
        self.buffered_events.pop_front().map(|event| self.hand_out_event(event))
    }

    /// Converts an event for the game, and counts it as read.
    fn hand_out_event(&mut self, event: event::RawEvent) -> Event {
        if matches!(event.data, EventData::Finished { .. }) {
            // The count may be 0 already: a loaded town also finishes the orders that were under
            // way when it was saved.
            self.sender.unread_results = self.sender.unread_results.saturating_sub(1);
        }
        Event::new(event, &self.current_world.static_data)
    }

    /// Runs `ticks` ticks as fast as it can, and returns when they are done. It first waits for any
    /// world that is being built, so every command sent so far takes effect in the first tick.
    pub fn step(&mut self, ticks: u64) -> Result<(), Error> {
        self.wait_for_builds();
        let blocks = std::mem::take(&mut self.sender.queued_blocks);
        if blocks.is_a_burst() {
            BlockPreparer::default().prepare(blocks, &self.service.host_channel);
        }
        self.service.step(ticks).map_err(Error::service)
    }

    /// Stops the town from advancing by itself, after the current tick. Commands wait for the next
    /// tick, so stop sending poses during a pause, or the queue fills up.
    pub fn pause(&self) {
        self.service.set_running(false);
    }

    /// Makes the town advance by itself, in real time.
    pub fn resume(&self) {
        self.service.set_running(true);
    }

    /// Returns whether the town advances by itself.
    pub fn is_running(&self) -> bool {
        self.service.host_channel.is_running()
    }

    /// Returns how many simulated seconds pass in one real second while the town advances by
    /// itself.
    pub fn speed(&self) -> f64 {
        self.service.host_channel.speed()
    }

    /// Sets how many simulated seconds pass in one real second, from 0.001 to 1,000,000.
    pub fn set_speed(&self, speed: f64) -> Result<(), Error> {
        self.service
            .host_channel
            .set_speed(check_range("speed", speed, 1e-3, 1e6).map_err(Error::Invalid)?);
        Ok(())
    }

    /// Returns whether the town runs slower than its set speed, because its ticks take too long.
    pub fn is_behind(&self) -> bool {
        self.service.host_channel.is_behind()
    }

    /// Returns an error if the town has stopped by itself.
    pub fn status(&self) -> Result<(), Error> {
        self.service.check().map_err(Error::service)
    }

    /// Returns a quantile of the real time that ticks have taken so far. For example, 0.5 gives the
    /// median.
    pub fn tick_time(&self, quantile: f64) -> Duration {
        self.service.host_channel.tick_time(quantile.clamp(0.0, 1.0))
    }

    /// Returns a hash of the town's whole state between two ticks. Hashes can be compared between
    /// runs of the same build.
    pub fn state_hash(&self) -> Result<u64, Error> {
        self.service.hash().map_err(Error::service)
    }

    /// Checks all of the town's internal invariants, between two ticks.
    pub fn audit(&self) -> Result<Audit, Error> {
        let (violations, claims_held) = self.service.audit().map_err(Error::service)?;
        Ok(Audit { violations, claims_held })
    }

    /// Stops the town and joins its threads. It returns an error if the town had stopped by itself,
    /// or if its recording could not be written.
    pub fn shut_down(mut self) -> Result<(), Error> {
        self.service.stop().map_err(Error::service)
    }

    /// Gives up a town that is stuck in a tick, where dropping it would wait for ever. Its threads
    /// and memory remain until that tick or the process ends.
    pub fn abandon(mut self) {
        self.service.abandon();
        self.builds.abandon();
        self.save_thread.abandon();
    }
}
