//! The threads of one town. Its actix system has a thread of its own, so it can be started from
//! anywhere, even inside another runtime.

use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, atomic::Ordering::Relaxed},
    thread::{self, JoinHandle},
};

use actix::{Actor, Addr, Arbiter, MailboxError, System};
use crossbeam_channel::bounded;
use townsfolk_actors::stage::Stage;
use townsfolk_messages::{Ticket, fault};

use crate::{
    Port, Snapshot,
    city::{Call, City, CityState, Reply, Town},
    region::RegionState,
};

/// Runs on each of a service's threads before anything else, with the thread's number.
pub type ThreadHook = Arc<dyn Fn(usize) + Send + Sync>;

#[derive(Clone)]
pub struct Config {
    pub workers: usize,
    pub is_audited: bool,
    pub command_capacity: usize,
    pub event_capacity: usize,
    pub on_thread_start: Option<ThreadHook>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum ServiceError {
    #[error("{0}")]
    Stopped(String),
    #[error("{0}")]
    Snapshot(String),
}

impl From<MailboxError> for ServiceError {
    fn from(_: MailboxError) -> Self {
        Self::Stopped("a supervisor panicked".into())
    }
}

impl From<io::Error> for ServiceError {
    fn from(error: io::Error) -> Self {
        Self::Stopped(format!("cannot start a thread: {error}"))
    }
}

pub struct Service {
    pub port: Arc<Port>,
    /// Where the host's own numbering stood when the service began.
    pub last_ticket: Ticket,
    pub host_indices: u32,
    city: Addr<City>,
    thread: Option<JoinHandle<()>>,
}

type State = (CityState, Vec<RegionState>);

/// Readies the thread that calls it. Its runtime has timers only: with no I/O driver, a service
/// opens no file and installs no signal handler.
fn runtime(worker: usize, hook: Option<&ThreadHook>) -> io::Result<tokio::runtime::Runtime> {
    catch_unwind(AssertUnwindSafe(|| hook.inspect(|hook| hook(worker)))).map_err(|panic| {
        io::Error::other(format!("its start hook panicked: {}", fault::describe(&*panic)))
    })?;
    tokio::runtime::Builder::new_current_thread().enable_time().build()
}

impl Service {
    /// Starts paused, either afresh or from a snapshot.
    pub fn start(
        stage: Arc<Stage>,
        config: Config,
        from: Option<&Snapshot>,
    ) -> Result<Self, ServiceError> {
        let fresh = || {
            (
                CityState::new(&stage.world),
                stage.world.regions.ids().map(|_| RegionState::default()).collect(),
            )
        };
        let state = from.map_or_else(|| Ok(fresh()), |snapshot| snapshot.open(&stage));
        Self::start_from(stage, config, state.map_err(ServiceError::Snapshot)?)
    }

    pub(crate) fn start_from(
        stage: Arc<Stage>,
        config: Config,
        state: State,
    ) -> Result<Self, ServiceError> {
        let port = Arc::new(Port::new(config.command_capacity, config.event_capacity));
        let (last_ticket, shared) = (state.0.last_ticket, port.clone());
        let (reply, started) = bounded(1);
        let serve = move || serve(stage, shared, config, state, &reply);
        let thread = thread::Builder::new().name("townsfolk-0".into()).spawn(serve)?;
        match started.recv().unwrap_or(Err(MailboxError::Closed.into())) {
            Ok((city, host_indices)) => {
                Ok(Self { port, last_ticket, host_indices, city, thread: Some(thread) })
            }
            Err(error) => {
                let _ = thread.join();
                Err(error)
            }
        }
    }

    fn call<T>(&self, call: impl FnOnce(Reply<T>) -> Call) -> Result<T, ServiceError> {
        self.check()?;
        let (reply, answer) = bounded(1);
        self.city.do_send(call(reply));
        answer.recv().unwrap_or_else(|_| self.check().and(Err(MailboxError::Closed.into())))
    }

    /// An error if the service has stopped by itself.
    pub fn check(&self) -> Result<(), ServiceError> {
        self.port.failure().map_or(Ok(()), |reason| Err(ServiceError::Stopped(reason.into())))
    }

    pub fn step(&self, ticks: u64) -> Result<(), ServiceError> {
        self.call(|reply| Call::Step(ticks, reply))
    }

    pub fn snapshot(&self) -> Result<Snapshot, ServiceError> {
        self.call(Call::Snapshot)
    }

    /// The violations not yet reported, and the number of grants in the ledgers.
    pub fn audit(&self) -> Result<(Vec<String>, u64), ServiceError> {
        self.call(Call::Audit)
    }

    pub fn set_running(&self, is_running: bool) {
        if !self.port.is_running.swap(is_running, Relaxed) && is_running {
            self.city.do_send(Call::Resume);
        }
    }

    /// Ends the tick in hand, and joins every thread.
    pub fn stop(&mut self) -> Result<(), ServiceError> {
        if let Some(thread) = self.thread.take() {
            self.set_running(false);
            self.city.do_send(Call::Stop);
            let _ = thread.join();
        }
        self.check()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

/// The life of the service's first thread, which is also its first worker.
fn serve(
    stage: Arc<Stage>,
    port: Arc<Port>,
    config: Config,
    state: State,
    reply: &Reply<(Addr<City>, u32)>,
) {
    let runner = match runtime(0, config.on_thread_start.as_ref()) {
        Ok(runtime) => System::with_tokio_rt(|| runtime),
        Err(error) => return drop(reply.send(Err(error.into()))),
    };
    let mut arbiters = Vec::new();
    let started = runner.block_on(async {
        for worker in 1..config.workers {
            let builder = Arbiter::builder().name(move |_, _| format!("townsfolk-{worker}"));
            let hook = config.on_thread_start.clone();
            arbiters.push(builder.runtime(move || runtime(worker, hook.as_ref())).try_build()?);
        }
        let handles: Vec<_> = std::iter::once(Arbiter::current())
            .chain(arbiters.iter().map(Arbiter::handle))
            .collect();
        let town = Town::found(stage, port, &handles, state, config.is_audited).await?;
        let host_indices = town.host_indices();
        Ok((City::new(town).start(), host_indices))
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
