//! Panics on request, for proving that supervision works.

use serde::{Deserialize, Serialize};

/// Makes its handler panic.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fault;

messages!(Fault);

/// Where an agent is made to panic. Except for `Now`, the panic comes after the agent's own work,
/// so that the turn has effects to throw away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FaultSite {
    /// In a handler, at once.
    #[default]
    Now,
    /// In the handler of its next message.
    Message,
    /// When its timer next runs out.
    Timer,
    /// When it next starts: on its spawn, or when its region loads.
    Start,
    /// In its next restart.
    Restart,
}

/// The steps of a region's tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Phase {
    /// Last tick's mail and due timers reach their agents.
    Deliver,
    /// Bodies follow their intents.
    Move,
    /// Stimuli become interrupts.
    Sense,
    /// The tick's results leave the region.
    Publish,
}

/// The supervisors of which a town has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Supervisor {
    /// The owner of the budgets. It is restarted, and counts everyone afresh.
    Population,
    /// The root. Its failure stops the service.
    City,
}

/// What an injected panic says.
pub const INJECTED: &str = "injected fault";

/// Unwinds as a panic does, but without running the game's panic hook.
pub fn inject() -> ! {
    std::panic::resume_unwind(Box::new(INJECTED))
}

/// The text that a caught panic carried.
pub fn describe(panic: &(dyn std::any::Any + Send)) -> String {
    let text = panic.downcast_ref::<&str>().copied();
    let text = text.or_else(|| panic.downcast_ref::<String>().map(String::as_str));
    text.unwrap_or("a panic without a message").to_owned()
}
