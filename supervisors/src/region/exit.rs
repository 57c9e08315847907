//! The results that a region itself gives to commands and tasks.

use townsfolk_messages::order::{DONE, Exit, Outcome};

/// Why the region has ended a command or a task. It converts to the [`Exit`] that the game sees.
#[derive(Clone, Copy)]
pub enum RegionExit {
    /// The command was carried out.
    Done,
    /// A newer intent for the same person came in the same tick.
    Superseded,
    /// The agent panicked.
    Panicked,
    /// The region's own code panicked.
    RegionFailed,
    /// The agent was despawned while the task ran.
    Despawned,
    /// The agent's region was unloaded while the task ran.
    Unloaded,
    /// The game clock jumped ahead while the task ran.
    TimeSkipped,
    /// The command's recipient does not exist.
    RecipientGone,
    /// The command needs a running recipient, and this one is unloaded.
    RecipientUnloaded,
    /// The command's recipient is quarantined.
    RecipientQuarantined,
    /// The command's recipient has failed, and has not been restarted yet.
    RecipientRecovering,
}

impl From<RegionExit> for Exit {
    fn from(exit: RegionExit) -> Self {
        let (outcome, reason) = match exit {
            RegionExit::Done => return DONE,
            RegionExit::Superseded => (Outcome::Cancelled, "superseded"),
            RegionExit::Panicked => (Outcome::Failed, "panicked"),
            RegionExit::RegionFailed => (Outcome::Failed, "region_failed"),
            RegionExit::Despawned => (Outcome::Cancelled, "despawned"),
            RegionExit::Unloaded => (Outcome::Cancelled, "unloaded"),
            RegionExit::TimeSkipped => (Outcome::Cancelled, "time_skipped"),
            RegionExit::RecipientGone => (Outcome::Failed, "gone"),
            RegionExit::RecipientUnloaded => (Outcome::Failed, "unloaded"),
            RegionExit::RecipientQuarantined => (Outcome::Failed, "quarantined"),
            RegionExit::RecipientRecovering => (Outcome::Failed, "recovering"),
        };
        Self::new(outcome, reason)
    }
}
