//! The record's list of running tasks: their names and ranks, without their state.

use std::ops::Deref;

use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;
use townsfolk_messages::{
    Tag, Tick, Ticket,
    channel::{Channel, Origin, Rank, TaskKey},
    event::EventData,
};

use crate::turn::TurnContext;

/// What the record knows of one running task. The task's own state is in the task runner.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenTask {
    pub name: Tag,
    pub key: TaskKey,
    pub started: Tick,
    /// When the task expects to be done, or `Tick::NEVER` if it has not said.
    pub expected_end: Tick,
    pub authority: TaskAuthority,
}

/// The rank with which a task runs, and who asked for it. The task's successor inherits it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskAuthority {
    pub rank: Rank,
    /// The ticket of the host's order that the task carries out, and when that order took effect.
    pub order: Option<(Ticket, Tick)>,
    /// For a task on a side channel, the primary task that started it. It ends when that task does.
    pub owner: Option<TaskKey>,
}

impl From<Rank> for TaskAuthority {
    fn from(rank: Rank) -> Self {
        Self { rank, ..Self::default() }
    }
}

/// An NPC's running tasks, sorted by key: by channel, and within a channel from the outermost in.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct OpenTasks(ThinVec<OpenTask>);

impl Deref for OpenTasks {
    type Target = [OpenTask];

    fn deref(&self) -> &[OpenTask] {
        &self.0
    }
}

impl OpenTasks {
    pub(crate) fn find(&self, key: TaskKey) -> Option<&OpenTask> {
        self.iter().find(|task| task.key == key)
    }

    pub(crate) fn find_mut(&mut self, key: TaskKey) -> Option<&mut OpenTask> {
        self.0.iter_mut().find(|task| task.key == key)
    }

    /// The rank of the tasks on a channel, or `None` if the channel is free.
    pub(crate) fn rank(&self, channel: Channel) -> Option<Rank> {
        self.find(TaskKey::root(channel)).map(|task| task.authority.rank)
    }

    /// What began the primary task.
    pub(crate) fn primary_origin(&self) -> Option<Origin> {
        self.rank(Channel::Primary).map(|rank| rank.origin)
    }

    /// Whether the outermost primary task has this name.
    pub(crate) fn is_running(&self, name: &str) -> bool {
        self.first().is_some_and(|task| task.name == Tag::new(name))
    }

    /// Gives every task on a channel this rank.
    pub(crate) fn set_rank(&mut self, channel: Channel, rank: Rank) {
        for task in self.0.iter_mut().filter(|task| task.key.channel() == channel) {
            task.authority.rank = rank;
        }
    }

    /// Gives the tasks these names, in order.
    pub(crate) fn set_names(&mut self, names: impl Iterator<Item = Tag>) {
        for (task, name) in self.0.iter_mut().zip(names) {
            task.name = name;
        }
    }

    /// Adds a task, tells the host that it has started, and returns its index.
    pub(crate) fn open(
        &mut self,
        name: Tag,
        key: TaskKey,
        authority: TaskAuthority,
        turn: &mut TurnContext,
    ) -> usize {
        let index = self.partition_point(|task| task.key < key);
        let task = OpenTask { name, key, started: turn.now, expected_end: Tick::NEVER, authority };
        self.0.reserve_exact(1);
        self.0.insert(index, task);
        turn.emit_event(EventData::TaskStarted {
            task: name,
            channel: key.channel(),
            origin: authority.rank.origin,
        });
        index
    }

    pub(crate) fn remove(&mut self, index: usize) -> OpenTask {
        self.0.remove(index)
    }
}
