//! The town under test. Every command and step goes through the harness, which checks the outcome.

mod save_and_load;

use std::{collections::BTreeMap, path::Path};

use townsfolk::{
    Command, Error, Event, Frame, Ticket, Town, TownBuilder, Vec3, World, WorldBuilder,
};
use townsfolk_messages::Random;

use super::{
    Abort, StressRun,
    event_model::EventModel,
    picker::{Picker, PickerState},
    unreliable_host::UnreliableHost,
    violation,
};

/// Each town gets a random number of workers up to this.
const MAX_WORKERS: usize = 3;
/// Ticks between the state hashes in a recording.
const HASH_EVERY: u64 = 300;
/// Ticks between two passes that drop the undo commands of despawned agents.
const PRUNE_EVERY: u64 = 300;

/// Owns the town under test and the run's one random stream.
pub struct Harness<'a> {
    town: Town,
    /// The town's frame after the last step.
    frame: Frame,
    /// After a load, the town that the save was taken from.
    original: Option<OriginalTown>,
    /// The content of the world in which the run began.
    content: &'a WorldBuilder,
    /// While a reload waits for its tick, a world with the content that the town is still in.
    world_before_reload: Option<World>,
    /// The file to record the run to.
    recording: Option<&'a Path>,
    random: Random,
    model: EventModel,
    host: UnreliableHost,
    picker_state: PickerState,
    /// The commands that undo the lasting faults. The key is a command's debug text, so that each
    /// is kept once.
    undo_commands: BTreeMap<String, Command>,
    counts: CommandCounts,
}

/// A town that was saved. For a while it runs beside the town that was loaded from the save, gets
/// the same commands, and must give the same events.
struct OriginalTown {
    town: Town,
    /// The tick at which the state hashes of the two towns are compared, and this one is dropped.
    until_tick: u64,
}

/// The counts of commands that go into a [`StressRun`], which describes them.
#[derive(Default)]
struct CommandCounts {
    sent: u64,
    refused: u64,
    accepted: BTreeMap<String, u64>,
    tasks: BTreeMap<String, u64>,
    channels: BTreeMap<String, u64>,
}

impl<'a> Harness<'a> {
    pub fn new(
        world: &World,
        content: &'a WorldBuilder,
        seed: u64,
        min_panics_per_second: u32,
        recording: Option<&'a Path>,
    ) -> Result<Self, Error> {
        let mut random = Random::keyed([seed]);
        let mut town = town_builder(world, &mut random).seed(seed).lockstep()?;
        if let Some(path) = recording {
            town.start_recording(path, HASH_EVERY)?;
        }
        Ok(Self {
            frame: town.frame(),
            town,
            original: None,
            world_before_reload: None,
            content,
            recording,
            model: EventModel::default(),
            host: UnreliableHost::new(&mut random),
            random,
            picker_state: PickerState::new(world.busiest_place(), min_panics_per_second),
            undo_commands: BTreeMap::new(),
            counts: CommandCounts::default(),
        })
    }

    /// Closes the recording, and completes `run` with what the harness has counted.
    pub fn finish(mut self, run: StressRun) -> Result<StressRun, Error> {
        match self.town.stop_recording() {
            Ok(()) | Err(Error::Stopped(_)) => {}
            Err(error) => return Err(error),
        }
        let CommandCounts { sent, refused, accepted, tasks, channels } = self.counts;
        Ok(StressRun {
            commands: sent,
            refused,
            accepted,
            tasks,
            channels,
            panics: self.model.panics().clone(),
            ticks: self.frame.tick().0,
            ..run
        })
    }

    pub fn town(&self) -> &Town {
        &self.town
    }

    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    pub fn model(&self) -> &EventModel {
        &self.model
    }

    /// Where the first observer starts, and where it returns for the recovery.
    pub fn observer_home(&self) -> Vec3 {
        self.picker_state.observer_home()
    }

    pub fn random(&mut self) -> &mut Random {
        &mut self.random
    }

    /// Lends the random stream to a [`Picker`], which draws agents, places and values from the town.
    pub fn picker(&mut self) -> Picker<'_> {
        Picker::new(&self.town, &self.frame, &self.model, &mut self.random, &mut self.picker_state)
    }

    /// Sends a command. It is no violation if the town refuses it.
    pub fn send(&mut self, command: impl Into<Command>) -> Result<(), Abort> {
        let command = command.into();
        let json = serde_json::json!(command);
        if !self.submit(json.to_string(), |town| town.send(command.clone()))? {
            return Ok(());
        }
        let count = |counts: &mut BTreeMap<String, u64>, name: &serde_json::Value| {
            *counts.entry(name.as_str().unwrap_or_default().into()).or_default() += 1;
        };
        count(&mut self.counts.accepted, &json["command"]);
        if matches!(command, Command::Order { .. }) {
            count(&mut self.counts.tasks, &json["task"]["name"]);
            count(&mut self.counts.channels, &json["channel"]);
        }
        Ok(())
    }

    /// Sends a command with a lasting effect, and keeps `undo` for the recovery phase.
    pub fn send_with_undo(
        &mut self,
        command: impl Into<Command>,
        undo: Command,
    ) -> Result<(), Abort> {
        self.undo_commands.insert(format!("{undo:?}"), undo);
        self.send(command)
    }

    /// Removes and returns the undo commands that `is_wanted` selects.
    pub fn take_undo_commands(&mut self, is_wanted: impl Fn(&Command) -> bool) -> Vec<Command> {
        self.undo_commands.extract_if(.., |_, it| is_wanted(it)).map(|it| it.1).collect()
    }

    /// Hot-reloads the content, with some of its places, links and buildings left out.
    pub fn reload_with_less_content(&mut self) -> Result<(), Abort> {
        let content = self.content;
        let world = self.picker().world_with_less_content(content);
        self.world_before_reload.get_or_insert_with(|| self.town.world().clone());
        let set_world = |town: &mut Town| town.set_world(world.as_ref().map_err(Clone::clone)?);
        self.submit("a reload".into(), set_world).map(drop)
    }

    /// Calls `send` on the town, and also on the original town while there is one. Returns whether
    /// the town accepted the command.
    fn submit(
        &mut self,
        description: String,
        send: impl Fn(&mut Town) -> Result<Ticket, Error>,
    ) -> Result<bool, Abort> {
        self.counts.sent += 1;
        match send(&mut self.town) {
            Ok(ticket) => self.model.expect_result(ticket, description),
            Err(Error::Invalid(_) | Error::Content(_) | Error::QueueFull) => {
                self.counts.refused += 1;
                return Ok(false);
            }
            Err(error) => return Err(error.into()),
        }
        if let Some(original) = &mut self.original {
            send(&mut original.town)?;
        }
        Ok(true)
    }

    /// Sends the host's due answers, steps the town, and checks the events that result.
    pub fn step(&mut self, ticks: u64) -> Result<(), Abort> {
        for answer in self.host.take_due_answers(self.frame.tick()) {
            self.send(answer)?;
        }
        let stepped = self.town.step(ticks);
        self.world_before_reload = None;
        let events = self.town.drain_events();
        self.frame = self.town.frame();
        self.handle_events(&events)?;
        stepped?;
        if self.frame.tick().0 % PRUNE_EVERY < ticks {
            self.prune_undo_commands();
        }
        self.step_original(ticks, &events)
    }

    /// Steps the original town, if there is one, and checks that it gives the same `events`.
    fn step_original(&mut self, ticks: u64, events: &[Event]) -> Result<(), Abort> {
        let Some(original) = &mut self.original else { return Ok(()) };
        let now = self.frame.tick().0;
        original.town.step(ticks)?;
        let is_due = now >= original.until_tick;
        if original.town.drain_events() != events
            || is_due && original.town.state_hash()? != self.town.state_hash()?
        {
            return violation(format!(
                "by tick {now} a town that was loaded differs from the one that was saved"
            ));
        }
        self.original.take_if(|_| is_due);
        Ok(())
    }

    /// Checks events against the model, and lets the host schedule its answers to them.
    fn handle_events(&mut self, events: &[Event]) -> Result<(), Abort> {
        let found: Vec<_> = events.iter().filter_map(|event| self.model.apply(event)).collect();
        events.iter().for_each(|event| self.host.handle_event(event, &mut self.random));
        if found.is_empty() { Ok(()) } else { Err(Abort::Violations(found)) }
    }

    /// Drops the undo commands that name a despawned agent. Otherwise the simulator's own memory
    /// would grow throughout the run.
    fn prune_undo_commands(&mut self) {
        let is_gone = |word: &str| word.parse().is_ok_and(|id| !self.model.is_alive(id));
        self.undo_commands
            .retain(|text, _| !text.split(|c: char| !c.is_alphanumeric()).any(is_gone));
    }

    /// Runs the town's full audit, and compares the town with the model of its events.
    pub fn audit(&mut self) -> Result<(), Abort> {
        let audit = self.town.audit()?;
        let mut found = audit.violations;
        found.extend(self.model.discrepancies(&self.frame, audit.claims_held));
        if found.is_empty() { Ok(()) } else { Err(Abort::Violations(found)) }
    }
}

/// An audited town that loses no event, with a random number of workers.
fn town_builder(world: &World, random: &mut Random) -> TownBuilder {
    let workers = 1 + random.below(MAX_WORKERS);
    Town::builder(world).workers(workers).audited(true).event_capacity(usize::MAX)
}
