//! A task's answer to a signal.

use std::borrow::Cow;

use townsfolk_messages::order::{Exit, Outcome, TaskSpec};

use super::{Task, TaskBox};

/// What a task does next: wait, run a child task, or end. There is no way to wait without a
/// deadline.
#[must_use]
pub struct Step(pub(crate) StepKind);

/// The contents of a [`Step`], which only the task runner can see.
pub(crate) enum StepKind {
    KeepWaiting,
    /// Wait for this many seconds.
    Wait(f32),
    /// Run a child, with an optional deadline in seconds for the parent.
    Run(NextTask, Option<f32>),
    /// End, with an optional successor.
    End(Exit, Option<NextTask>),
    /// Fail the whole turn.
    Fault(String),
}

/// A child or a successor that a task has asked for.
pub(crate) enum NextTask {
    /// A task that the caller has built.
    Typed(TaskBox),
    /// A task that has yet to be built from its name and parameters.
    Named(Box<TaskSpec>),
}

impl Step {
    /// Sleeps until a signal comes. If none has come after `seconds`, the task gets
    /// [`Signal::Deadline`](super::Signal::Deadline).
    pub fn wait(seconds: f32) -> Self {
        Self(StepKind::Wait(seconds))
    }

    /// Ignores the signal, and goes on with the present wait or child.
    ///
    /// After [`Signal::Deadline`](super::Signal::Deadline) this fails the task as `timed_out`.
    /// After [`Signal::ChildEnded`](super::Signal::ChildEnded) it ends the task with the child's
    /// exit. After [`Signal::Started`](super::Signal::Started) it is a fault.
    #[inline]
    pub fn keep_waiting() -> Self {
        Self(StepKind::KeepWaiting)
    }

    /// Runs another registered task as a child, and gets
    /// [`Signal::ChildEnded`](super::Signal::ChildEnded) when that ends.
    ///
    /// Meanwhile the parent still gets notes, and signals about its own claims. Any answer to those
    /// but [`keep_waiting`](Self::keep_waiting) cancels the child.
    pub fn run(child: impl Task) -> Self {
        Self(StepKind::Run(NextTask::Typed(TaskBox::new(child)), None))
    }

    /// Like [`run`](Self::run), for a child that is given by its name and parameters. Naming a task
    /// that does not exist is a fault.
    pub fn start(child: TaskSpec) -> Self {
        Self(StepKind::Run(NextTask::Named(Box::new(child)), None))
    }

    /// Makes [`Signal::Deadline`](super::Signal::Deadline) come within `seconds`, even while a
    /// child runs.
    pub fn within(self, seconds: f32) -> Self {
        Self(match self.0 {
            StepKind::Wait(wait) => StepKind::Wait(wait.min(seconds)),
            StepKind::Run(child, _) => StepKind::Run(child, Some(seconds)),
            other => other,
        })
    }

    /// Runs `successor` in this task's place once it has ended. Only a step that ends the task can
    /// have a successor.
    ///
    /// The parent hears only of the end of the last task in such a chain. So does the host, if it
    /// ordered the task, unless an earlier task in the chain fails.
    pub fn then(self, successor: impl Task) -> Self {
        self.followed_by(NextTask::Typed(TaskBox::new(successor)))
    }

    /// Like [`then`](Self::then), for a successor that is given by its name and parameters.
    pub fn then_start(self, successor: TaskSpec) -> Self {
        self.followed_by(NextTask::Named(Box::new(successor)))
    }

    fn followed_by(self, successor: NextTask) -> Self {
        match self.0 {
            StepKind::End(exit, _) => Self(StepKind::End(exit, Some(successor))),
            _ => Self::fault("only a task that ends can have a successor"),
        }
    }

    /// Ends the task as succeeded. The reason is a word that a program can match.
    pub fn succeed(reason: impl Into<Cow<'static, str>>) -> Self {
        Self(StepKind::End(Exit::new(Outcome::Succeeded, reason), None))
    }

    /// Ends the task as failed. The reason is a word that a program can match.
    pub fn fail(reason: impl Into<Cow<'static, str>>) -> Self {
        Self(StepKind::End(Exit::new(Outcome::Failed, reason), None))
    }

    /// Reports a bug. The turn is undone and the agent is restarted, as after a panic.
    pub fn fault(reason: impl Into<String>) -> Self {
        Self(StepKind::Fault(reason.into()))
    }
}
