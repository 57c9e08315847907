//! Starts and stops the threads of one town, and makes blocking calls to its city.
//!
//! The actix system runs on a thread of its own, so a town can be started from anywhere, even
//! inside another async runtime.

use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, atomic::Ordering::Relaxed},
    thread::{self, JoinHandle},
};

use actix::{Actor, Addr, Arbiter, MailboxError, System};
use crossbeam_channel::{Receiver, bounded};
use townsfolk_actors::static_data::StaticData;
use townsfolk_messages::{Ticket, event::RawEvent, fault};

use crate::{
    HostChannel, OpaquePayload, ServiceConfig, ServiceError, ThreadHook,
    city::{City, CityCall, ReplayWriterFactory, Reply, Simulation},
    save::{InitialState, Snapshot, StateHashes},
};

/// The host's handle to a town's threads. Dropping it stops and joins them.
pub struct Service {
    pub host_channel: Arc<HostChannel>,
    /// The last ticket that the host had given out when the service started. It is 0 unless the
    /// town was loaded.
    pub last_ticket: Ticket,
    /// The number of id indices that the host had used when the service started.
    pub host_ids_used: u32,
    city: Addr<City>,
    /// The main thread, until it has been joined or abandoned.
    thread: Option<JoinHandle<()>>,
}

/// The city's reply to a call, which any thread can wait for.
pub struct PendingReply<T>(Receiver<Result<T, ServiceError>>, Arc<HostChannel>);

impl<T> PendingReply<T> {
    /// Blocks until the city replies or the service stops.
    pub fn wait(self) -> Result<T, ServiceError> {
        let stopped = |_| check(&self.1).and(Err(MailboxError::Closed.into()));
        self.0.recv().unwrap_or_else(stopped)
    }
}

fn check(host_channel: &HostChannel) -> Result<(), ServiceError> {
    host_channel.failure().map_or(Ok(()), |reason| Err(ServiceError::Stopped(reason.into())))
}

/// Runs the host's start hook on the calling thread, and builds that thread's runtime.
///
/// The runtime has timers but no I/O driver, so a service opens no file and installs no signal
/// handler.
fn build_runtime(worker: usize, hook: Option<&ThreadHook>) -> io::Result<tokio::runtime::Runtime> {
    catch_unwind(AssertUnwindSafe(|| hook.inspect(|hook| hook(worker)))).map_err(|panic| {
        io::Error::other(format!("its start hook panicked: {}", fault::describe(&*panic)))
    })?;
    tokio::runtime::Builder::new_current_thread().enable_time().build()
}

impl Service {
    /// Starts a paused town. `world_source` is returned in every snapshot of this world. `unread`
    /// has the unread events of a save, which the host gets before any others.
    pub fn start(
        (static_data, world_source): (Arc<StaticData>, OpaquePayload),
        config: ServiceConfig,
        state: InitialState,
        unread: Vec<RawEvent>,
    ) -> Result<Self, ServiceError> {
        let host_channel = Arc::new(HostChannel::new(&config, unread));
        let last_ticket = state.city.last_ticket;
        let shared = host_channel.clone();
        let (reply, started) = bounded(1);
        let serve =
            move || run_main_thread((static_data, world_source), shared, config, state, &reply);
        let thread = thread::Builder::new().name("townsfolk-0".into()).spawn(serve)?;
        match started.recv().unwrap_or(Err(MailboxError::Closed.into())) {
            Ok((city, host_ids_used)) => {
                Ok(Self { host_channel, last_ticket, host_ids_used, city, thread: Some(thread) })
            }
            Err(error) => {
                let _ = thread.join();
                Err(error)
            }
        }
    }

    /// Sends a call to the city, without waiting for the reply.
    fn send_call<T>(&self, call: impl FnOnce(Reply<T>) -> CityCall) -> PendingReply<T> {
        let (reply, answer) = bounded(1);
        self.city.do_send(call(reply));
        PendingReply(answer, self.host_channel.clone())
    }

    /// Sends a call to the city, and waits for the reply.
    fn call<T>(&self, call: impl FnOnce(Reply<T>) -> CityCall) -> Result<T, ServiceError> {
        self.check()?;
        self.send_call(call).wait()
    }

    /// Returns an error if the service has stopped by itself.
    pub fn check(&self) -> Result<(), ServiceError> {
        check(&self.host_channel)
    }

    /// Runs `ticks` ticks, and waits for them.
    pub fn step(&self, ticks: u64) -> Result<(), ServiceError> {
        self.call(|reply| CityCall::Step(ticks, reply))
    }

    /// Requests a snapshot at the next barrier.
    ///
    /// It will have the commands that have been submitted, whether carried out or queued, and no
    /// later ones. It will also have the lossless events that the host has not read by now. Those
    /// start with the lossless ones in `taken`, which have left the queue already.
    pub fn snapshot(&self, taken: Vec<RawEvent>) -> Result<PendingReply<Snapshot>, ServiceError> {
        self.check()?;
        let until = self.host_channel.hold_commands();
        let unread = self.host_channel.events.tap(taken);
        Ok(self.send_call(|reply| CityCall::Snapshot(until, unread, reply)))
    }

    /// Returns the hash of the town's whole state.
    pub fn hash(&self) -> Result<u64, ServiceError> {
        self.call(CityCall::Hash)
    }

    /// Returns the hash of the whole state, and a short hash of each agent.
    pub fn state_hashes(&self) -> Result<StateHashes, ServiceError> {
        self.call(CityCall::StateHashes)
    }

    pub fn begin_recording(&self, open: ReplayWriterFactory) -> Result<(), ServiceError> {
        self.call(|reply| CityCall::BeginRecording(open, reply))
    }

    pub fn end_recording(&self) -> Result<(), ServiceError> {
        self.call(CityCall::EndRecording)
    }

    /// Runs a full audit. Returns the violations that had not been reported yet, and the number of
    /// grants in force.
    pub fn audit(&self) -> Result<(Vec<String>, u64), ServiceError> {
        self.call(CityCall::Audit)
    }

    /// Makes the town advance by itself, or pauses it after the current tick.
    pub fn set_running(&self, is_running: bool) {
        if !self.host_channel.is_running.swap(is_running, Relaxed) && is_running {
            self.city.do_send(CityCall::Resume);
        }
    }

    /// Finishes the current tick and any recording, and joins every thread.
    pub fn stop(&mut self) -> Result<(), ServiceError> {
        let Some(thread) = self.thread.take() else { return self.check() };
        self.set_running(false);
        let ended = self.end_recording();
        self.city.do_send(CityCall::Stop);
        let _ = thread.join();
        self.check().and(ended)
    }

    /// Tells the town to stop if its current tick ever ends, and does not wait for that.
    pub fn abandon(&mut self) {
        self.set_running(false);
        self.city.do_send(CityCall::Stop);
        self.thread = None;
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

/// The body of the service's first thread, which runs the city and is also the first worker. It
/// starts the other threads, and joins them at the end.
fn run_main_thread(
    world: (Arc<StaticData>, OpaquePayload),
    host_channel: Arc<HostChannel>,
    config: ServiceConfig,
    state: InitialState,
    reply: &Reply<(Addr<City>, u32)>,
) {
    let runner = match build_runtime(0, config.on_thread_start.as_ref()) {
        Ok(runtime) => System::with_tokio_rt(|| runtime),
        Err(error) => return drop(reply.send(Err(error.into()))),
    };
    let mut arbiters = Vec::new();
    let started = runner.block_on(async {
        for worker in 1..config.workers {
            let builder = Arbiter::builder().name(move |_, _| format!("townsfolk-{worker}"));
            let hook = config.on_thread_start.clone();
            arbiters
                .push(builder.runtime(move || build_runtime(worker, hook.as_ref())).try_build()?);
        }
        let handles: Vec<_> = std::iter::once(Arbiter::current())
            .chain(arbiters.iter().map(Arbiter::handle))
            .collect();
        let simulation =
            Simulation::new(world, host_channel, &handles, state, config.is_audited).await?;
        let host_ids_used = simulation.host_ids_used();
        Ok((City::new(simulation).start(), host_ids_used))
    });
    let is_started = started.is_ok();
    let _ = reply.send(started);
    if is_started {
        let _ = runner.run();
    }
    for arbiter in arbiters {
        arbiter.stop();
        let _ = arbiter.join();
    }
}
