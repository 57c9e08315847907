//! Configures and starts a town, either fresh or from a save.

use std::{sync::Arc, time::Duration};

use townsfolk_actors::task::TaskRegistry;
use townsfolk_content::ContentError;
use townsfolk_messages::event::EventData;
use townsfolk_supervisors::{Service, ServiceConfig, save::InitialState};

use crate::{
    Error, Save, Stall, Town, World,
    command::check_range,
    current_world::CurrentWorld,
    task::{Task, Tuning},
    watchdog::{Watchdog, WatchdogConfig},
};

/// The most worker threads that a town may have.
const MAX_WORKERS: usize = 256;
/// The highest value that [`TownBuilder::command_capacity`] accepts.
const MAX_COMMAND_CAPACITY: usize = 1 << 20;

/// Configures and starts a [`Town`]. Get one from [`Town::builder`].
#[must_use]
pub struct TownBuilder {
    world: World,
    tasks: TaskRegistry,
    seed: u64,
    config: ServiceConfig,
    /// The save to continue from.
    save: Option<Save>,
    watchdog: Option<WatchdogConfig>,
}

impl Town {
    /// Returns a builder for a town in `world`.
    pub fn builder(world: &World) -> TownBuilder {
        TownBuilder::new(world)
    }
}

impl TownBuilder {
    fn new(world: &World) -> Self {
        let config = ServiceConfig {
            workers: 1,
            is_audited: false,
            command_capacity: 8192,
            event_capacity: 1 << 18,
            on_thread_start: None,
        };
        Self {
            world: world.clone(),
            tasks: built_in_tasks(),
            seed: 0,
            config,
            save: None,
            watchdog: None,
        }
    }

    /// Returns the errors in the tasks that a world names, assuming that only the built-in tasks
    /// are registered.
    pub(crate) fn check_tasks(world: townsfolk_world::World) -> Vec<ContentError> {
        built_in_tasks().join(Arc::new(world), 0).err().unwrap_or_default()
    }

    /// Sets the seed of every random choice. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Sets the number of worker threads, from 1 (the default) to 256. The simulation gives the
    /// same result with any number.
    pub fn workers(mut self, workers: usize) -> Self {
        self.config.workers = workers;
        self
    }

    /// Turns on the audit, which checks the town's internal invariants: those of the agents that
    /// changed at every tick, and all of them every 300 ticks. Each finding is an
    /// [`EventKind::Violation`](crate::EventKind::Violation).
    pub fn audited(mut self, is_audited: bool) -> Self {
        self.config.is_audited = is_audited;
        self
    }

    /// Sets how many commands may wait for the next tick. The default is 8,192, and the maximum is
    /// 2²⁰.
    pub fn command_capacity(mut self, commands: usize) -> Self {
        self.config.command_capacity = commands;
        self
    }

    /// Sets how many events may wait unread before new ones are lost. The default is 262,144.
    pub fn event_capacity(mut self, events: usize) -> Self {
        self.config.event_capacity = events;
        self
    }

    /// Runs `hook` at the start of each of the town's threads, with the thread's number, counted
    /// from 0. A game can use it to name the thread or to set its priority and affinity. If the
    /// hook panics, the town does not start.
    pub fn on_thread_start(mut self, hook: impl Fn(usize) + Send + Sync + 'static) -> Self {
        self.config.on_thread_start = Some(Arc::new(hook));
        self
    }

    /// Registers one of the game's own tasks. It replaces any built-in task of the same name.
    pub fn task<T: Task>(mut self) -> Self {
        self.tasks.add::<T>();
        self
    }

    /// Declares that the task `name` no longer exists. An order, a world or a save that still uses
    /// the name gets a task that fails as `retired`, followed by the task `replacement`.
    pub fn retire(mut self, name: &str, replacement: &str) -> Self {
        self.tasks.retired.insert(name.into(), replacement.into());
        self
    }

    /// Reads the content's table `[task.NAME]` as a `T`, which tasks then get from
    /// [`TaskContext::tuning`](crate::task::TaskContext::tuning).
    pub fn tuning<T: Tuning>(mut self) -> Self {
        self.tasks.add_tuning::<T>();
        self
    }

    /// Continues from a save. The town uses the save's seed, and the save's chunks in place of the
    /// world's.
    ///
    /// The content and the tasks may have been patched since the save was taken. [`Town::losses`]
    /// lists whatever could not be carried over.
    pub fn load(mut self, save: &Save) -> Self {
        self.save = Some(save.clone());
        self
    }

    /// Calls `hook`, on a thread of its own, when one tick has run for longer than `after` in real
    /// time. The hook is called again if different tasks come to hold that tick up. See also
    /// [`Town::abandon`].
    pub fn watchdog(mut self, after: Duration, hook: impl FnMut(Stall) + Send + 'static) -> Self {
        self.watchdog = Some(WatchdogConfig { after, hook: Box::new(hook) });
        self
    }

    /// Starts a town that advances only when [`Town::step`] is called.
    pub fn lockstep(self) -> Result<Town, Error> {
        let Self { world, tasks, seed, config, save, watchdog: watchdog_config } = self;
        check_range("workers", config.workers, 1, MAX_WORKERS).map_err(Error::Invalid)?;
        check_range("command capacity", config.command_capacity, 1, MAX_COMMAND_CAPACITY)
            .map_err(Error::Invalid)?;
        let (current_world, state, losses) = match &save {
            Some(save) => save.open(world, tasks, config.workers)?,
            None => {
                let world = world.numbered(|it| it.numbered_afresh())?;
                let static_data = world.build_static_data(tasks, seed)?;
                let state = InitialState::fresh(&static_data.world);
                (CurrentWorld { world, static_data }, state, Vec::new())
            }
        };
        let unread = save.as_ref().map_or(Vec::new(), |save| save.unread().to_vec());
        let results =
            unread.iter().filter(|it| matches!(it.data, EventData::Finished { .. })).count();
        let service = Service::start(
            (current_world.static_data.clone(), current_world.world.source.clone()),
            config,
            state,
            unread,
        )
        .map_err(Error::service)?;
        let watchdog = watchdog_config
            .map(|watchdog_config| Watchdog::start(watchdog_config, service.host_channel.clone()))
            .transpose()?;
        let mut town = Town::new(service, current_world, watchdog, losses);
        town.sender.unread_results = results;
        save.iter().try_for_each(|save| town.resend(save.queued()).map(drop))?;
        Ok(town)
    }

    /// Starts a town that advances by itself, in real time.
    pub fn background(self) -> Result<Town, Error> {
        self.lockstep().inspect(Town::resume)
    }
}

fn built_in_tasks() -> TaskRegistry {
    let mut tasks = TaskRegistry::default();
    townsfolk_behaviours::register(&mut tasks);
    tasks
}
