//! The tasks that involve another person, and their helpers.

mod abreast;
pub mod converse;
pub mod face;
pub mod follow;
pub mod heartbeat;
pub mod lead;
pub mod person_tracker;
pub mod wait_for_player;
