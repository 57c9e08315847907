//! The errors that the public API returns.

use std::fmt;

use townsfolk_content::{Problems, SaveError};
use townsfolk_messages::{AgentId, Tick};
use townsfolk_supervisors::ServiceError;

/// The reason why a call was refused. An occupied bench or a stale id is not an error: it shows in
/// the command's result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The world's content has errors. Each problem names its file, its line and a remedy.
    #[error("{0}")]
    Content(Problems),
    /// A command or an argument is invalid, and nothing was changed. The text names the value.
    #[error("{0}")]
    Invalid(String),
    /// The queue of commands for the next tick is full. No command was queued.
    #[error("the command queue is full; send again after the next tick")]
    QueueFull,
    /// Too many earlier commands have results that the game has not read. No command was queued.
    #[error("too many results are unread; drain the events first")]
    ResultsUnread,
    /// A world, a save or a recording could not be written. An earlier world or save at that path
    /// is unchanged.
    #[error("{0}")]
    Save(String),
    /// A save or a recording is damaged, has a newer format, or belongs to another world. Or else a
    /// compiled world is damaged, or comes from another version.
    #[error("{0}")]
    Load(String),
    /// A replay has reached a state that differs from the recorded one.
    #[error("{0}")]
    Diverged(Divergence),
    /// The town has stopped for good, for this reason.
    #[error("the service has stopped: {0}")]
    Stopped(String),
}

impl Error {
    pub(crate) fn save(error: SaveError) -> Self {
        match error {
            SaveError::Refused(reason) => Self::Invalid(reason),
            SaveError::Failed(reason) => Self::Save(reason),
        }
    }

    pub(crate) fn service(error: ServiceError) -> Self {
        match error {
            ServiceError::Stopped(reason) => Self::Stopped(reason),
            ServiceError::Save(reason) => Self::Save(reason),
        }
    }
}

/// The point at which a replay first differed from its recording.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// The first tick whose state hash differs.
    pub tick: Tick,
    /// The last tick whose state hash matched.
    pub agreed: Option<Tick>,
    /// The agents whose state differs, in the order of their ids. If the list is empty, the
    /// difference is in the town's own state.
    pub agents: Vec<AgentId>,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the replay differs at tick {}, in ", self.tick.0)?;
        match &self.agents[..] {
            [] => write!(f, "no agent but the town's own state")?,
            [agent] => write!(f, "agent {agent}")?,
            [agent, more @ ..] => write!(f, "agent {agent} and {} more", more.len())?,
        }
        match self.agreed {
            Some(Tick(agreed)) if agreed + 1 < self.tick.0 => write!(
                f,
                "; it agreed at tick {agreed}, and a recording with a hash at every tick would narrow that down"
            ),
            _ => Ok(()),
        }
    }
}
