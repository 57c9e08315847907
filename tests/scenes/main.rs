//! Small scenes, played through the public API.

mod bodies;
mod cast;
mod claims;
mod commands;
mod content;
mod crowds;
mod determinism;
mod embedding;
mod facts;
mod faults;
mod folders;
mod frames;
mod links;
mod mail;
mod missions;
mod navigation;
mod properties;
mod requests;
mod road_properties;
mod roads;
mod scene;
mod streaming;
mod supervision;
mod tasks;
mod unreliable_host;
