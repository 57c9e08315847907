//! The reasons for which the city fails one of the host's commands.

use townsfolk_messages::order::{Exit, Outcome};

/// Why the city could not carry out a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandFailure {
    /// The agent no longer exists.
    Gone,
    /// No agent, area or volume has this name.
    UnknownName,
    UnknownObserver,
    NotAPerson,
    NotAVehicle,
    /// A living agent already has the name that the spawn asks for.
    NameTaken,
    /// The population supervisor did not admit the spawn.
    OverBudget,
    /// The road has no free space for the vehicle.
    NoRoom,
    /// The host already controls the vehicle's body.
    AlreadyTaken,
    /// The host does not control the vehicle's body.
    NotTaken,
    /// The answer is not of the kind that the request asked for.
    WrongAnswer,
    TooManyObservers,
    TooManyPins,
    /// Too many areas await the host's collision.
    TooManyAreas,
    TooManyBlocks,
    TooManyExclusions,
    TooManyRestrictions,
    /// The command was queued in a save, and no longer fits the world that the save was loaded
    /// into.
    Obsolete,
    /// The command waited for a world to be built, and then proved to be invalid.
    Refused,
    /// The part of the city that carried out the command panicked, and was restarted.
    PartFailed,
}

impl CommandFailure {
    /// The word that the game sees.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gone => "gone",
            Self::UnknownName => "unknown_name",
            Self::UnknownObserver => "unknown_observer",
            Self::NotAPerson => "not_a_person",
            Self::NotAVehicle => "not_a_vehicle",
            Self::NameTaken => "name_taken",
            Self::OverBudget => "over_budget",
            Self::NoRoom => "no_room",
            Self::AlreadyTaken => "already_taken",
            Self::NotTaken => "not_taken",
            Self::WrongAnswer => "wrong_answer",
            Self::TooManyObservers => "too_many_observers",
            Self::TooManyPins => "too_many_pins",
            Self::TooManyAreas => "too_many_areas",
            Self::TooManyBlocks => "too_many_blocks",
            Self::TooManyExclusions => "too_many_exclusions",
            Self::TooManyRestrictions => "too_many_restrictions",
            Self::Obsolete => "obsolete",
            Self::Refused => "refused",
            Self::PartFailed => "part_failed",
        }
    }
}

impl From<CommandFailure> for Exit {
    fn from(failure: CommandFailure) -> Self {
        Self::new(Outcome::Failed, failure.name())
    }
}
