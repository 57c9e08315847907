//! What designers write: the schema, its reader and checks, the defaults and the bundled town.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`.
//! It describes a world, and derives nothing from it: no routes, no regions, no agents.

mod condition;
mod draft;
mod error;
mod facts;
mod files;
mod layout;
mod names;
mod people;
mod settings;
mod tags;
mod text;

pub use condition::{Circumstances, Condition};
pub use draft::{Content, Draft};
pub use error::ContentError;
pub use facts::{FactSettings, FactValue, Scope, Sheet};
pub use files::{SaveError, write_folder};
pub use layout::*;
pub use names::{check_agent_name, check_name, listed};
pub use people::PersonDef;
pub use settings::*;
pub use tags::Tags;
pub use text::decode_text;
