//! Townsfolk's C API. `docs/c.md` is its guide.
//!
//! cbindgen generates `include/townsfolk.h` from these sources, and csbindgen generates the C#
//! declarations. The doc comments of exported items appear in both.
#![expect(
    clippy::missing_safety_doc,
    reason = "the header's preamble has the one contract: a pointer is null or valid"
)]

mod agents;
mod commands;
mod events;
mod feeds;
mod frames;
mod log_buffer;
mod logs;
mod physics;
mod pointers;
mod roads;
mod saves;
mod service;
mod space;
mod status;
mod towns;
mod worlds;
