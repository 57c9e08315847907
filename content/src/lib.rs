//! What designers write: the schema, its reader and checks, the defaults and the bundled town.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`.
//! It describes a world, and derives nothing from it: no routes, no regions, no agents.
//!
//! A [`Draft`] gathers files and calls, and validation turns it into [`Content`]. `layout` and
//! `settings` define the types, `files` reads and writes them, `checks` finds what is wrong with
//! them, and `problems` reports that with a file and a line.

mod body_size;
mod checks;
mod condition;
mod draft;
mod facts;
mod files;
pub mod geometry;
mod layout;
mod limits;
mod names;
mod problems;
mod schedule;
mod serde_defaults;
mod settings;
mod source;
mod tags;
mod task_schema;
mod text;
mod tree;

pub use body_size::{BodySize, MAX_BODY_RADIUS, MAX_BODY_SIZES, USUAL_HEIGHT};
pub use condition::{Condition, ConditionContext};
pub use draft::{Content, Draft, ListFiles, SettingsTree, built_in_kinds};
pub use facts::{FactSettings, FactValue, FactValues, Scope};
pub use files::{
    csv::{formulas::escape_formulas, rows::read_rows},
    folder::world_paths,
    reimport::{WrittenImport, write_import},
    replace::{SaveError, write_folder},
    schedules::read_schedules,
    schema::schema,
    starter::starter,
};
pub use layout::*;
pub use limits::*;
pub use names::{check_agent_name, check_name, closest_name, list_choices, look_up, suggest};
pub use problems::{ContentError, Problem, ProblemLog, Problems, Severity, without_type_names};
pub use schedule::*;
pub use settings::*;
pub use source::Location;
pub use tags::{TagHierarchy, tag_is_within};
pub use text::{decode_text, decode_with_note};
pub use toml::Value as SettingValue;
