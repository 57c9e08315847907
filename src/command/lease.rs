//! Leases, by which a mission script takes control of a person.

use serde::{Deserialize, Serialize};

use super::{Command, Subject};
use crate::{Channel, TaskSpec};

/// A mission's control of one person. Its methods build the commands that the mission needs.
///
/// A person under a lease stands and awaits orders, takes them from that mission only, and is never
/// removed by the runtime. The lease survives panics and unloading, and ends when its time runs
/// out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Lease {
    pub(super) agent: Subject,
    pub(super) mission: String,
    pub(super) seconds: f32,
    #[serde(default)]
    pub(super) priority: u8,
    #[serde(default)]
    pub(super) allows: Vec<String>,
    #[serde(default)]
    pub(super) keep_seat: bool,
}

impl Lease {
    /// Describes a lease that ends `seconds` after it was last taken or renewed.
    pub fn new(agent: impl Into<Subject>, mission: impl Into<String>, seconds: f32) -> Self {
        let agent = agent.into();
        let mission = mission.into();
        Self { agent, mission, seconds, priority: 0, allows: Vec::new(), keep_seat: false }
    }

    /// Sets the priority, which is 0 by default. Only a mission with a higher priority can take the
    /// person away.
    pub fn priority(self, priority: u8) -> Self {
        Self { priority, ..self }
    }

    /// Lets stimuli with this tag or one below it, such as `Stimulus.Threat`, interrupt the person.
    /// By default no stimulus can.
    pub fn allow(mut self, tag: impl Into<String>) -> Self {
        self.allows.push(tag.into());
        self
    }

    /// Keeps the person's scenario point reserved, so that the person can go back to it afterwards.
    pub fn keep_seat(self) -> Self {
        Self { keep_seat: true, ..self }
    }

    /// Returns the command that takes control of the person. That command fails as `outranked` if
    /// another mission has the person and its priority is not lower.
    pub fn take(&self) -> Command {
        Command::TakeControl(self.clone())
    }

    /// Returns the command that orders the person to run `task`, in the mission's name.
    pub fn order(&self, task: impl Into<TaskSpec>) -> Command {
        Command::Order {
            agent: self.agent.clone(),
            task: task.into(),
            channel: Channel::Primary,
            mission: Some(self.mission.clone()),
        }
    }

    /// Returns the command that restarts the lease's timer.
    pub fn renew(&self) -> Command {
        Command::Renew { agent: self.agent.clone(), mission: self.mission.clone(), seconds: None }
    }

    /// Returns the command that ends the lease.
    pub fn hand_back(&self) -> Command {
        Command::HandBack { agent: self.agent.clone(), mission: self.mission.clone() }
    }
}
