//! Task specifications, the host's orders to run them, and the exits with which tasks end.

use std::{borrow::Cow, fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Name, Ticket, channel::Channel};

/// A task as content and commands give it: its registered name, and its parameters.
///
/// It reads from `"wander"`, or from `{"name": "go_to", "to": "forge"}`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct TaskSpec {
    name: String,
    #[serde(flatten)]
    parameters: serde_json::Map<String, serde_json::Value>,
}

impl TaskSpec {
    /// The task called `name`, with no parameters yet.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), parameters: serde_json::Map::new() }
    }

    /// Sets one parameter. A value that is not data, such as NaN, is refused when the task is
    /// ordered.
    #[must_use]
    pub fn with(mut self, parameter: &str, value: impl Serialize) -> Self {
        self.parameters.insert(parameter.into(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// The task's registered name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The parameters that were set.
    pub fn parameters(&self) -> &serde_json::Map<String, serde_json::Value> {
        &self.parameters
    }
}

impl TryFrom<serde_json::Value> for TaskSpec {
    type Error = &'static str;

    fn try_from(value: serde_json::Value) -> Result<Self, Self::Error> {
        use serde_json::Value;
        match value {
            Value::String(name) => Ok(Self::named(name)),
            Value::Object(mut parameters) => match parameters.remove("name") {
                Some(Value::String(name)) => Ok(Self { name, parameters }),
                _ => Err("a task needs a `name`"),
            },
            _ => Err("a task is a name, or a table with a `name` and its parameters"),
        }
    }
}

/// The host's order to an NPC to drop what it is doing on a channel and run a task there.
#[derive(Clone, Debug)]
pub struct Order {
    pub ticket: Ticket,
    pub task: Arc<TaskSpec>,
    pub channel: Channel,
}

/// The host's order to an NPC to drop what it is doing, on one channel or on all, and return to its
/// default behaviour.
#[derive(Clone, Copy, Debug)]
pub struct Cancel(pub Option<Channel>);

messages!(Order, Cancel);

/// The four ways in which a task or a command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The task or command did what it set out to do.
    Succeeded,
    /// The task or command could not do what it set out to do.
    Failed,
    /// Whoever started the task or command no longer wanted it.
    Cancelled,
    /// Something more urgent took its place.
    Interrupted,
}

impl Outcome {
    /// The outcome as a word, as JSON shows it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Interrupted => "interrupted",
        }
    }
}

/// How a task or a command ended, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exit {
    /// Whether it succeeded, failed, was cancelled or was interrupted.
    pub outcome: Outcome,
    /// A word that a program can match, such as `arrived` or `no_path`.
    pub reason: Cow<'static, str>,
    /// What interrupted the task: the tag of a stimulus, or the name of a weapon or of another task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<Name>,
}

/// The result of a command that was carried out, and has nothing more to say.
pub const DONE: Exit =
    Exit { outcome: Outcome::Succeeded, reason: Cow::Borrowed("done"), by: None };

impl Exit {
    /// An exit with this outcome and reason.
    pub fn new(outcome: Outcome, reason: impl Into<Cow<'static, str>>) -> Self {
        Self { outcome, reason: reason.into(), by: None }
    }

    /// Whether the outcome is [`Outcome::Succeeded`].
    pub fn succeeded(&self) -> bool {
        self.outcome == Outcome::Succeeded
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.outcome.name(), self.reason)
    }
}
