//! Fault injection: panics on request, which test that supervision works.

use serde::{Deserialize, Serialize};

/// A message that makes its recipient panic.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fault;

messages!(Fault);

/// The point at which an agent is made to panic. Except with `Now`, the panic comes after the
/// agent's own work, so that the turn has effects to discard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FaultSite {
    /// The agent panics at once, in a message handler.
    #[default]
    Now,
    /// The agent panics when it handles its next message.
    Message,
    /// The agent panics when its timer next runs out.
    Timer,
    /// The agent panics when it next starts, which is on its spawn or when its region loads.
    Start,
    /// The agent panics during its next restart.
    Restart,
    /// A vehicle panics in its driving, at its next step. Other agents do not drive.
    Drive,
}

/// The steps of a tick in which a region can be made to panic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Phase {
    /// The last tick's mail, and the timers that are due, reach their agents.
    Deliver,
    /// Bodies follow their intents.
    Move,
    /// Stimuli become interrupts.
    Sense,
    /// The tick's results leave the region.
    Publish,
    /// The vehicles of the region's sector drive. A sector is a block of regions.
    Traffic,
    /// The nearest junction answers a vehicle's claim.
    Junction,
}

/// The supervisors of which a town has exactly one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Supervisor {
    /// The owner of the population budgets. After a failure it is restarted, and counts everyone
    /// again.
    Population,
    /// The root supervisor. Its failure stops the service.
    City,
    /// The part of the city that spawns people. Like each part below, it is restarted after a
    /// failure, with the event `PartRestarted`.
    Spawning,
    /// The part of the city that keeps the observers, and loads and unloads regions.
    Streaming,
    /// The part of the city that shares the tiers' budgets out between the regions.
    Budgets,
    /// The part of the city that decides which places are open for use.
    Places,
    /// The part of the city that keeps the table of alerts.
    Alerts,
    /// The part of the city that keeps wanted levels, and sends patrols.
    Police,
    /// The part of the city that asks the game about lines of sight.
    SightLines,
    /// The part of the city that writes recordings. Its failure ends the recording that is under
    /// way.
    Recording,
    /// The part of the city that sets and skips the game clock, and announces its intervals.
    Clock,
    /// The part of the city that keeps locks, blocked areas and open doors.
    Closures,
    /// The part of the city that spreads stimuli, actions and calls for backup to the regions.
    Stimuli,
    /// The part of the city that decides which vehicles should be spawned.
    Vehicles,
    /// The part of the city that deals out the panics that `set_faults` asks for.
    Faults,
    /// The part of the city that puts vehicles on the roads, and passes commands on to them.
    Traffic,
}

/// The message of an injected panic.
pub const INJECTED: &str = "injected fault";

/// Unwinds as a panic does, but without running the game's panic hook.
pub fn inject() -> ! {
    std::panic::resume_unwind(Box::new(INJECTED))
}

/// Returns the message of a caught panic.
pub fn describe(panic: &(dyn std::any::Any + Send)) -> String {
    let text = panic.downcast_ref::<&str>().copied();
    let text = text.or_else(|| panic.downcast_ref::<String>().map(String::as_str));
    text.unwrap_or("a panic without a message").to_owned()
}
