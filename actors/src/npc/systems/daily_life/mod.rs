//! The systems for an NPC's day: its routine, the overrides of that, and what it owns.

pub(crate) mod overrides;
pub(crate) mod possessions;
pub mod routine;
