//! What designers write: the schema, its reader and checks, the defaults and the bundled town.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`.
//! It describes a world, and derives nothing from it: no routes, no regions, no agents.

mod draft;
mod error;
mod layout;
mod settings;
mod tags;
mod text;

pub use draft::{Content, Draft};
pub use error::ContentError;
pub use layout::{EXTENT, PlaceDef, WayDef, check_position, optional_point, point};
pub use settings::*;
pub use tags::Tags;
pub use text::decode_text;
