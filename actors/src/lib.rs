//! The agents (NPCs, vehicles, clusters, alert proxies and the commons), the context in which they
//! take their turns, and the contract that tasks implement.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`. It
//! uses no thread, file or wall clock. It has only the few tasks that the runtime itself needs, and
//! the rest are in `townsfolk-behaviours`.

pub mod alert;
pub mod blackboard;
pub mod bus_lines;
pub mod claims;
pub mod cluster;
pub mod commons;
pub mod directory;
pub mod npc;
pub mod perception;
mod reasons;
pub mod routine;
pub mod scenario {
    //! Whether a place may be used, and by whom.

    pub mod admission;
    pub mod models;
}
pub mod static_data;
pub mod task;
pub mod turn;
pub mod vehicle;
pub mod watchdog_slot;
