//! The task contract: what a behaviour is told, and what it answers.

mod boxed;
mod context;
mod host;
mod plain;
mod registry;

use std::borrow::Cow;

pub(crate) use boxed::Saved;
pub use boxed::TaskBox;
pub use context::{Body, Claims, MAX_SPREAD, Places, Senses, TaskContext, Ways};
pub use host::{Facts, Host};
pub use plain::{Controlled, Idle, Steered};
pub use registry::Registry;
use serde::{Serialize, de::DeserializeOwned};
use townsfolk_messages::{
    AgentId,
    claim::{ClaimId, Refused},
    intent::MoveEnd,
    note::Note,
    order::{Exit, Outcome},
    request::{Answer, RequestId},
};
use townsfolk_world::places::ScenarioPoint;

/// A behaviour: a serialisable struct that is told what happens, and answers with its next step.
///
/// Its fields are its parameters and its whole state. Give the fields that are not parameters
/// `#[serde(default)]` and list them in [`STATE`](Self::STATE), and it can be named in content and in orders.
///
/// However a task ends, the runtime releases its claims, withdraws its requests and stops its
/// movement. A panic in a task undoes the turn and restarts the agent. To keep the town deterministic, a task reads nothing but
/// its own fields, its signal and its context.
pub trait Task: Serialize + DeserializeOwned + Send + 'static {
    /// The name under which it is registered, ordered, saved and reported.
    const NAME: &'static str;

    /// The fields that are state and not parameters. Content and orders may not set them, and
    /// frames do not show them. Every other field should stay as it was given.
    const STATE: &'static [&'static str] = &[];

    /// Reacts to one signal.
    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step;

    /// A word for the stage that it is at, shown to the game.
    fn phase(&self) -> &'static str {
        ""
    }

    /// Says what is wrong with its parameters, before an order or a world is accepted.
    fn check(&self, _places: Places) -> Result<(), String> {
        Ok(())
    }

    /// If this is interrupted, the task to take up when the response is over. It starts afresh,
    /// and holds no claim.
    fn resume(&self) -> Option<Self> {
        None
    }
}

/// Numbers for a task that designers set in the content's table `[task.NAME]`.
pub trait Tuning: DeserializeOwned + Clone + Send + Sync + 'static {
    /// The name of its table.
    const NAME: &'static str;

    /// Says what is wrong with it in this world.
    fn check(&self, _places: Places) -> Result<(), String> {
        Ok(())
    }
}

/// What a task is told.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Signal {
    /// It has begun. This is always the first signal.
    Started,
    /// The time that it asked to wait is up.
    Deadline,
    /// Its move has ended.
    Moved(MoveEnd),
    /// Its claim was granted, and this point is reserved for it.
    Granted(ClaimId, ScenarioPoint),
    /// Its claim was refused.
    Refused(ClaimId, Refused),
    /// The owner wants the point back. It should release the claim, or end, before the owner's
    /// patience runs out.
    Revoked(ClaimId),
    /// Its request has been answered, by the host or in the host's place.
    Answered(RequestId, Answer),
    /// The host let its request's deadline pass.
    Unanswered(RequestId),
    /// The task that it ran has ended.
    ChildEnded(Exit),
    /// It is a response, and has been set off again: see [`Senses::interrupt`].
    Provoked,
    /// A note has come, from an agent or from the host. It is offered to each running task,
    /// outermost first, until one answers with anything but [`Step::keep_waiting`].
    Note(Note, Option<AgentId>),
}

/// What a task does next. There is no way to wait without a deadline.
#[must_use]
pub struct Step(pub(crate) Next);

pub(crate) enum Next {
    KeepWaiting,
    Wait(f32),
    Run(TaskBox),
    End(Exit),
    Fault(String),
}

impl Step {
    /// Sleeps until a signal comes, or at most `seconds`, and then gets [`Signal::Deadline`].
    pub fn wait(seconds: f32) -> Self {
        Self(Next::Wait(seconds))
    }

    /// Goes on with the wait, or the child, that it has: the answer to a signal of no interest.
    ///
    /// After [`Signal::Deadline`] this fails the task as `timed_out`, and after
    /// [`Signal::ChildEnded`] it ends the task as the child ended. After [`Signal::Started`] it
    /// is a fault.
    #[inline]
    pub fn keep_waiting() -> Self {
        Self(Next::KeepWaiting)
    }

    /// Runs another registered task, and gets [`Signal::ChildEnded`]. Signals about its own claims
    /// and notes still reach it; any answer but `keep_waiting` cancels the child.
    pub fn run(child: impl Task) -> Self {
        Self(Next::Run(TaskBox::new(child)))
    }

    /// Ends as succeeded.
    pub fn succeed(reason: impl Into<Cow<'static, str>>) -> Self {
        Self(Next::End(Exit::new(Outcome::Succeeded, reason)))
    }

    /// Ends as failed.
    pub fn fail(reason: impl Into<Cow<'static, str>>) -> Self {
        Self(Next::End(Exit::new(Outcome::Failed, reason)))
    }

    /// Reports a bug. The turn is undone and the agent restarted, as after a panic.
    pub fn fault(reason: impl Into<String>) -> Self {
        Self(Next::Fault(reason.into()))
    }
}
