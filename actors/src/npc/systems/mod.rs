//! The rules by which an NPC's [record](super::NpcRecord) changes, one subject to a module.
//!
//! As in an entity component system, the record's parts hold the data, and a system is a set of
//! functions that works across those parts. No system runs a task's code. So systems work the same
//! for an NPC that is running, unloaded or waiting for a restart. When the tasks must hear of a
//! change, the system returns a [`FollowUp`](super::FollowUp).
//!
//! The folders group the systems by subject. `alarms` and `task_cleanup` span all subjects.

pub mod alarms;
pub(crate) mod body;
mod daily_life;
mod host;
pub(crate) mod task_cleanup;
mod threats;

pub use body::presence;
pub(crate) use body::{driving, health, motion, physics};
pub use daily_life::routine;
pub(crate) use daily_life::{overrides, possessions};
pub(crate) use host::{answers, lease, requests};
pub use host::{commands, host_body};
pub(crate) use threats::{awareness, crimes};
