//! Small scenes, played through the public API.

mod cast;
mod claims;
mod content;
mod determinism;
mod embedding;
mod mail;
mod properties;
mod scene;
mod streaming;
mod supervision;
mod tasks;
