//! What a turn asks its region to do, apart from sending mail.

use glam::Vec3;
use townsfolk_messages::{
    Cause, Tick,
    channel::{Channel, TaskKey},
    city_request::CityRequest,
    ecology::SpawnRequest,
    event::RawEvent,
    grant_table::LedgerWrite,
    motion::MotionIntent,
    order::TaskSpec,
};

/// The effects of one turn other than mail. The region applies them when it commits the turn.
#[derive(Debug, Default)]
pub struct TurnEffects {
    /// Whether any other field may be set. Most turns only send mail, and their commit skips the
    /// rest.
    pub is_dirty: bool,
    /// Events for the host.
    pub events: Vec<RawEvent>,
    /// Changes to the grants that the agent owns.
    pub ledger_writes: Vec<(LedgerWrite, Cause)>,
    /// The new motion intent for the agent's body.
    pub intent: Option<(MotionIntent, Cause)>,
    /// A cluster's request for people to be spawned.
    pub requisition: Option<SpawnRequest>,
    /// Requests that the city handles when it commits the tick.
    pub city_requests: Vec<(CityRequest, Cause)>,
    /// The new position of an agent that has no body, which decides the region that it lives in.
    pub relocation: Option<Vec3>,
    /// How many walks reached their destination.
    pub trips_walked: u8,
    /// How many walks failed.
    pub trips_failed: u8,
    /// Why the last of those failed.
    pub walk_failure: &'static str,
    /// Whether the agent has lain dead for long enough to be removed.
    pub wants_despawn: bool,
    /// Whether the agent's body was teleported.
    pub has_teleported: bool,
    /// Tasks that are yet to be started on side channels, each with the key of the task that asked.
    pub(crate) side_tasks: Vec<(TaskKey, Channel, TaskSpec)>,
    /// How many tasks have been started on side channels.
    pub side_tasks_started: u8,
    /// The new time for the agent's one timer. `None` leaves the timer as it is.
    pub wake_at: Option<Tick>,
    /// How many notes were dropped because the agent had used up its allowance.
    pub notes_dropped: u32,
    /// Why the agent cannot go on. A turn that ends with a fault is discarded, as after a panic.
    pub fault: Option<String>,
}
