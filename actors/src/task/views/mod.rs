//! The views that a [`TaskContext`](super::TaskContext) hands out, one subject to a module.
//!
//! A view checks what a task gives it, and then calls the NPC's [systems](crate::npc::systems).

mod body;
mod buses;
mod claims;
mod combat;
mod cover;
mod crew;
mod day;
mod facts;
mod health;
mod host;
mod others;
mod senses;
mod vehicles;
mod ways;

pub(super) use body::check_intent;
pub use body::{Body, MAX_SPREAD};
pub use buses::{Buses, RideState};
pub use claims::Claims;
pub use combat::{Combat, Tactic, Wielding};
pub use cover::Cover;
pub use crew::Crew;
pub use day::{Day, Duty, Site};
pub use facts::Facts;
pub use health::Health;
pub use host::Host;
pub use others::Others;
pub use senses::{Senses, Threat};
pub use vehicles::Vehicles;
pub use ways::Ways;
