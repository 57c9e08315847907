//! The tasks of a frightened person. The task `fear`, in [`selector`], chooses among them.

pub mod brace;
pub mod confront;
pub mod evade;
pub mod flee;
pub mod flee_tuning;
pub mod selector;
pub mod stare;
pub mod surrender;
pub mod take_cover;
pub mod threat;
pub mod watch_then_flee;
