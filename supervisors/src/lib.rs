//! Who owns and restarts: the city, population and region supervisors, and the tick that they run.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`.
//! It names no behaviour: tasks reach it only through the registry.

mod audit;
pub mod chronicle;
mod city;
mod crew;
mod desk;
mod events;
mod instruction;
mod ledger;
mod mail;
mod population;
mod port;
pub mod publication;
mod region;
mod restart;
pub mod save;
mod service;
mod totals;

pub use crew::worker_of;
pub use instruction::{
    FactHolder, Instruction, MAX_CHUNKS, MAX_OBSERVERS, Receipt, Revision, Skip, Spawn, Submission,
    Target, VehicleSpawn, Words,
};
pub use port::{Port, Sieve, Watch};
pub use service::{Config, Promise, Service, ServiceError, ThreadHook};
pub use totals::Totals;
