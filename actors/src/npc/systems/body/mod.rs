//! The systems for an NPC's body: how it moves, where it is, and what hurts it.

pub(crate) mod driving;
pub(crate) mod health;
pub(crate) mod motion;
pub(crate) mod physics;
pub mod presence;
pub(crate) mod recovery;
