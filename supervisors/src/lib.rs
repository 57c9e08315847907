//! The supervisors, which own the agents and restart them after a panic, and the tick that they
//! run.
//!
//! The city runs the serial parts of a tick. Between those, a pool of workers steps the regions in
//! parallel. The library starts it all as a [`Service`], and talks to it through a [`HostChannel`].
//! "The host" is the game that embeds the town.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`. It
//! knows no particular task; tasks reach it only through the registry.

mod audit;
mod city;
mod config;
mod debug_settings;
mod error;
mod event_queue;
pub mod history;
mod host_channel;
mod instruction;
mod ledger;
mod mail;
mod population;
pub mod publication;
mod region;
mod restart;
pub mod save;
mod service;
mod totals;
pub mod troubles;
mod workers;

pub use config::{ServiceConfig, ThreadHook};
pub use debug_settings::{DebugSettings, TurnSpanFilter};
pub use error::ServiceError;
pub use host_channel::HostChannel;
pub use instruction::{
    CheckedVehicleSpawn, CommandTarget, FactHolder, Instruction, MAX_CHUNKS, MAX_OBSERVERS,
    OpaquePayload, PersonSpawn, QueuedCommand, ResendableCommand, TimeSkip, WorldChange,
};
pub use service::{PendingReply, Service};
pub use totals::Totals;
pub use workers::preferred_worker_of;
