//! The reasons that an agent gives for ending a task or a request, or for refusing a command.
//!
//! Each has a fixed word, which the game sees as [`Exit::reason`].

use townsfolk_messages::order::{Exit, Outcome};

/// Why the runtime, and not the task itself, has ended a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndReason {
    /// The NPC has begun to run, on being spawned or loaded. Any primary task that it still has
    /// makes way for what it does by default.
    Started,
    /// The NPC's code has failed, and its supervisor is restarting it from its record.
    Restarted,
    /// The host has begun to steer the NPC.
    Steered,
    /// The host has ordered another task.
    Ordered,
    /// The host has cancelled the task.
    Cancelled,
    /// A mission has taken control of the NPC.
    Mission,
    /// The host has moved the NPC off its scenario point or out of its vehicle.
    Teleported,
    /// The NPC is responding to a stimulus.
    Stimulus,
    /// The NPC has accepted an invitation.
    Invited,
    /// The NPC's routine has moved on to another appointment.
    Rescheduled,
    /// The NPC has been struck.
    Impact,
    /// The NPC has died, so it can go on with nothing that it was doing.
    Died,
    /// The NPC has been brought back to life, and starts afresh.
    Revived,
    /// The task that started this one has ended, or has gone on to another step.
    ParentMovedOn,
    /// A primary task has started another task on this side channel.
    Replaced,
    /// The task ignored its deadline.
    TimedOut,
}

impl EndReason {
    fn name(self) -> &'static str {
        match self {
            Self::Started => "started",
            Self::Restarted => "restarted",
            Self::Steered => "steered",
            Self::Ordered => "ordered",
            Self::Cancelled => "cancelled",
            Self::Mission => "mission",
            Self::Teleported => "teleported",
            Self::Stimulus => "stimulus",
            Self::Invited => "invited",
            Self::Rescheduled => "rescheduled",
            Self::Impact => "impact",
            Self::Died => "died",
            Self::Revived => "revived",
            Self::ParentMovedOn => "parent_moved_on",
            Self::Replaced => "replaced",
            Self::TimedOut => "timed_out",
        }
    }

    /// An exit with this reason and the given outcome.
    pub(crate) fn exit(self, outcome: Outcome) -> Exit {
        Exit::new(outcome, self.name())
    }

    pub(crate) fn cancelled(self) -> Exit {
        self.exit(Outcome::Cancelled)
    }

    pub(crate) fn interrupted(self) -> Exit {
        self.exit(Outcome::Interrupted)
    }

    /// The exit of a task that the stimulus, the weapon or the task with this name has interrupted.
    pub(crate) fn interrupted_by(self, name: &str) -> Exit {
        let mut exit = self.interrupted();
        exit.by = Some(name.into());
        exit
    }
}

/// How a request to the host has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RequestEnd {
    Answered,
    /// The agent no longer needs the answer.
    Withdrawn,
    /// The deadline passed with no answer.
    TimedOut,
}

impl From<RequestEnd> for Exit {
    fn from(end: RequestEnd) -> Self {
        match end {
            RequestEnd::Answered => Self::new(Outcome::Succeeded, "answered"),
            RequestEnd::Withdrawn => Self::new(Outcome::Cancelled, "withdrawn"),
            RequestEnd::TimedOut => Self::new(Outcome::Failed, "timed_out"),
        }
    }
}

/// Why an agent has refused one of the host's commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandError {
    Dead,
    /// The NPC is off balance or down, or is running a physical reaction.
    Incapacitated,
    /// A mission holds the lease, and the command came from no mission.
    Controlled,
    /// The command came from a mission that does not hold the lease.
    NotInControl,
    /// The mission that holds the lease has the same priority or a higher one.
    Outranked,
    /// The host already moves the body.
    AlreadyTaken,
    /// The host does not move the body.
    NotTaken,
    /// The NPC is in a vehicle.
    Aboard,
    /// The answer is not one that the question can have.
    WrongAnswer,
    /// The pose report or the answer has come too late, or twice.
    Stale,
    /// The NPC has no routine override from that quest.
    UnknownQuest,
    TooManyOverrides,
    /// The NPC has fewer of the item than are to be taken.
    TooFew,
    /// The NPC would have too many of the item, or too many different items.
    TooMany,
    /// The command is for a person, and the agent is a vehicle.
    NotAPerson,
}

impl CommandError {
    /// The word that the game sees.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dead => "dead",
            Self::Incapacitated => "incapacitated",
            Self::Controlled => "controlled",
            Self::NotInControl => "not_in_control",
            Self::Outranked => "outranked",
            Self::AlreadyTaken => "already_taken",
            Self::NotTaken => "not_taken",
            Self::Aboard => "aboard",
            Self::WrongAnswer => "wrong_answer",
            Self::Stale => "stale",
            Self::UnknownQuest => "unknown_quest",
            Self::TooManyOverrides => "too_many_overrides",
            Self::TooFew => "too_few",
            Self::TooMany => "too_many",
            Self::NotAPerson => "not_a_person",
        }
    }
}

impl From<CommandError> for Exit {
    /// A stale command counts as cancelled, and every other as failed.
    fn from(error: CommandError) -> Self {
        let is_stale = error == CommandError::Stale;
        Self::new(if is_stale { Outcome::Cancelled } else { Outcome::Failed }, error.name())
    }
}
