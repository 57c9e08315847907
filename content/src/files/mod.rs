//! A world's files: their names, and how they are read and written.

pub(crate) mod node;
mod replace;
pub(crate) mod write;

pub use replace::{SaveError, write_folder};

use crate::Layout;

pub(crate) const WORLD_FILE: &str = "world.toml";

/// The name, without its ending, of the file for a list.
pub(crate) fn plural(list: &str) -> String {
    match list {
        "person" => "people".into(),
        "mesh" => "meshes".into(),
        _ => format!("{list}s"),
    }
}

pub(crate) fn is_toml(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".toml")
}

/// Whether saving a world may replace a file of this name.
fn is_saved_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let stem = name.strip_suffix(".toml");
    name == WORLD_FILE || Layout::KEYS.iter().any(|list| stem == Some(&plural(list)))
}
