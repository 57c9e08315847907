//! The systems for what an NPC has noticed: its awareness of a threat, and its memory of crimes.

pub(crate) mod awareness;
pub(crate) mod crimes;
