//! The systems between an NPC and the host: commands, requests, missions and the body's hand-over.

pub(crate) mod answers;
pub mod commands;
pub mod host_body;
pub(crate) mod lease;
pub(crate) mod requests;
