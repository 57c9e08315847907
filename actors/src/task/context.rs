//! The context that a task is given at each step. It hands out narrow views of the agent and the
//! world.

use glam::Vec3;
use townsfolk_messages::{
    AgentId, Random, Tick, TimeOfDay,
    calendar::Date,
    channel::{Channel, Rank, TaskKey},
    intent::{Gait, Passage},
    note::Note,
    order::TaskSpec,
};

use super::{
    Body, Buses, Claims, Combat, Crew, Day, Facts, Health, Host, Others, Places, Senses, Step,
    TRAVERSE, Tuning, Vehicles, Ways,
};
use crate::{
    npc::{InterruptState, NpcRecord},
    turn::TurnContext,
};

/// Everything that a task can read and do during one step.
pub struct TaskContext<'a> {
    pub(crate) turn: &'a mut TurnContext,
    pub(crate) record: &'a mut NpcRecord,
    /// The task that is being stepped.
    pub(crate) key: TaskKey,
    pub(crate) interrupts: &'a mut Option<Box<InterruptState>>,
}

impl TaskContext<'_> {
    /// The agent that runs the task.
    #[inline]
    pub fn agent(&self) -> AgentId {
        self.turn.agent
    }

    /// The present tick.
    pub fn tick(&self) -> Tick {
        self.turn.now
    }

    /// Simulated seconds from the end of `tick` to the present.
    pub fn seconds_since(&self, tick: Tick) -> f32 {
        self.turn.now.since(tick) as f32 * self.turn.static_data.world.clock.step()
    }

    /// The time on the game clock.
    pub fn time_of_day(&self) -> TimeOfDay {
        self.date().time_of_day
    }

    /// The day, weekday and season on the game clock.
    pub fn date(&self) -> Date {
        self.turn.world_situation().date()
    }

    /// The view of the agent's routine and possessions.
    pub fn day(&mut self) -> Day<'_> {
        Day { turn: self.turn, record: self.record, key: self.key }
    }

    /// Random numbers that are the same in every run with this seed.
    #[inline]
    pub fn random(&mut self) -> &mut Random {
        &mut self.turn.random
    }

    /// The content's tuning of type `T`.
    ///
    /// # Panics
    /// If the town was built without that tuning.
    pub fn tuning<T: Tuning>(&self) -> T {
        let tuning = self.turn.static_data.tuning::<T>().cloned();
        tuning.unwrap_or_else(|| panic!("the tuning `{}` is not registered", T::NAME))
    }

    /// Sends a note, which arrives in the next tick. Returns false, and counts the note as
    /// dropped, if the agent has used up its allowance (`mail.notes_per_tick`).
    #[inline]
    pub fn send(&mut self, to: AgentId, note: Note) -> bool {
        self.others().send_limited(to, note)
    }

    /// The rank with which the task runs: what began it, and its priority.
    pub fn rank(&self) -> Rank {
        self.record.task(self.key).map(|task| task.authority.rank).unwrap_or_default()
    }

    /// Says that the task should be done in about `seconds`. Frames use this to show its progress.
    pub fn expect(&mut self, seconds: f32) {
        let expected = self.turn.tick_after(seconds.clamp(0.0, 1e9));
        if let Some(task) = self.record.edit(self.turn).tasks.find_mut(self.key) {
            task.expected_end = expected;
        }
    }

    /// Starts a task on a side channel after this step, unless that channel runs something of
    /// higher rank. The new task ends when this one does, at the latest.
    ///
    /// It is a fault to call this from a side channel, or to name the primary channel.
    pub fn alongside(&mut self, channel: Channel, task: TaskSpec) {
        if channel == Channel::Primary || self.key.channel() != Channel::Primary {
            return self
                .turn
                .report_fault("only a primary task may start another, and only beside itself");
        }
        self.turn.effects_mut().side_tasks.push((self.key, channel, task));
    }

    /// The channel that the task runs on.
    pub fn channel(&self) -> Channel {
        self.key.channel()
    }

    /// The view through which the task moves the agent's body.
    pub fn body(&mut self) -> Body<'_> {
        Body { turn: self.turn, record: self.record, key: self.key }
    }

    /// The view through which the task claims places.
    pub fn claims(&mut self) -> Claims<'_> {
        Claims { turn: self.turn, record: self.record, key: self.key }
    }

    /// The step that runs the task `traverse` as a child, to cross a link that a move has reached.
    pub fn traverse(&self, passage: Passage, gait: Gait) -> Step {
        let spec = TaskSpec::named(TRAVERSE)
            .with("link", &self.places().link(passage).name)
            .with("reverse", passage.is_reversed())
            .with("gait", gait);
        Step::start(spec)
    }

    /// Whether the region at `position` is loaded.
    pub fn is_loaded(&self, position: Vec3) -> bool {
        self.turn
            .blackboard
            .is_unloaded
            .get(self.turn.static_data.world.regions.at(position).index())
            != Some(&true)
    }

    /// The view through which the task makes requests to the host.
    pub fn host(&mut self) -> Host<'_> {
        Host { turn: self.turn, record: self.record, key: self.key }
    }

    /// The facts that the host has set.
    pub fn facts(&self) -> Facts<'_> {
        Facts(self.record.situation(self.turn))
    }

    /// The view of what the agent has perceived.
    pub fn senses(&mut self) -> Senses<'_> {
        Senses { interrupts: self.interrupts, turn: self.turn, record: self.record, key: self.key }
    }

    /// The view through which the task fights.
    pub fn combat(&mut self) -> Combat<'_> {
        Combat { turn: self.turn, record: self.record, key: self.key }
    }

    /// The view of the vehicles, and of the agent's seat in one.
    pub fn vehicles(&mut self) -> Vehicles<'_> {
        Vehicles { turn: self.turn, record: self.record, key: self.key }
    }

    /// The view of the bus lines and their buses.
    pub fn buses(&self) -> Buses<'_> {
        Buses(self.turn)
    }

    /// The view of the agent's part in a vehicle's crew.
    pub fn crew(&mut self) -> Crew<'_> {
        Crew { turn: self.turn, record: self.record }
    }

    /// The view through which the task finds other people and sends them messages.
    pub fn others(&mut self) -> Others<'_> {
        Others(self.turn)
    }

    /// The view of the agent's health.
    pub fn health(&mut self) -> Health<'_> {
        Health { turn: self.turn, record: self.record }
    }

    /// The world's places.
    pub fn places(&self) -> Places<'_> {
        Places::new(&self.turn.static_data.world)
    }

    /// The view through which the task searches for somewhere to go, such as cover or an escape.
    pub fn ways(&mut self) -> Ways<'_> {
        Ways { turn: self.turn, record: self.record }
    }
}
