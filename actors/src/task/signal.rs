//! The signals that a task is given.

use townsfolk_messages::{
    AgentId,
    claim::{ClaimId, Refused},
    contact::{Observation, Sighting},
    driving::DriveEnd,
    intent::MoveEnd,
    note::Note,
    order::Exit,
    request::{Answer, RequestId},
};
use townsfolk_world::places::ScenarioPoint;

/// An event that a task is told of.
///
/// Some signals are *offered*. They go to each running task in turn, from the outermost in, until
/// one answers with anything but [`Step::keep_waiting`](super::Step::keep_waiting).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Signal {
    /// The task has begun. This is always its first signal.
    Started,
    /// The time that the task asked to wait is up.
    Deadline,
    /// The task's move has ended.
    Moved(MoveEnd),
    /// The task's claim was granted, and this point is reserved for it.
    Granted(ClaimId, ScenarioPoint),
    /// The task's claim was refused.
    Refused(ClaimId, Refused),
    /// The owner wants its point back. The task should release the claim, or end, within
    /// `claims.revoke_grace`.
    Revoked(ClaimId, Refused),
    /// The task's request has been answered, by the host or with the built-in answer.
    Answered(RequestId, Answer),
    /// The host let the deadline of the task's request pass.
    Unanswered(RequestId),
    /// The child task that this task was running has ended.
    ChildEnded(Exit),
    /// The response that the task is part of has been triggered again: see
    /// [`Senses::interrupt`](super::Senses::interrupt). This signal is offered to that channel.
    Provoked,
    /// The person has been struck: see [`Senses::impact`](super::Senses::impact). This signal is
    /// offered to the primary channel, and if no task takes it, a physical reaction interrupts them
    /// all. A task that takes it may change its own parameters.
    Hit,
    /// The answer to [`Others::locate`](super::Others::locate): where that person is, or `None` if
    /// there is no such person. This signal is offered to each channel.
    Located(AgentId, Option<Sighting>),
    /// The answer to [`Others::observe`](super::Others::observe): what that person is doing, or `None`
    /// if there is no such person. This signal is offered to each channel.
    Observed(AgentId, Option<std::sync::Arc<Observation>>),
    /// The person's routine has a new [duty](super::Day::duty). This signal is offered to the
    /// primary channel.
    Rescheduled,
    /// A note has come from an agent, or from the host if the sender is `None`. This signal is
    /// offered to the tasks of all channels, until one takes it.
    Note(Note, Option<AgentId>),
    /// The [awaited place](super::Task::awaited_place) has granted the person a part in a gathering. To
    /// take it, run this task as a child. This signal is offered to the primary channel.
    Invited(std::sync::Arc<townsfolk_messages::order::TaskSpec>),
    /// There is news of the vehicle that the person is in. The end of a drive goes to the task that
    /// asked for it, and other news is offered to the primary channel.
    Vehicle(VehicleNews),
}

/// What a task is told of the vehicle that its person is in.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum VehicleNews {
    /// The drive that the task asked for is over.
    Ended(DriveEnd),
    /// The vehicle has stopped, after [`Vehicles::ask_to_stop`](super::Vehicles::ask_to_stop).
    Halted,
    /// The vehicle has come to where its passengers are to get out.
    DropOff,
    /// The person is no longer in the vehicle, because someone pulled it out or the vehicle is
    /// gone.
    Unseated,
}
