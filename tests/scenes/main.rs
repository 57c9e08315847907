//! Small scenes, played through the public API.

mod bodies;
mod cast;
mod claims;
mod commands;
mod content;
mod determinism;
mod embedding;
mod facts;
mod folders;
mod frames;
mod mail;
mod missions;
mod properties;
mod requests;
mod road_properties;
mod roads;
mod scene;
mod streaming;
mod supervision;
mod tasks;
mod unreliable_host;
