//! What the `townsfolk` program and the bindings need beyond the public API. This interface is not
//! stable.

use std::path::Path;

#[cfg(feature = "bake")]
pub use townsfolk_bake::Columns;
use townsfolk_content::write_import;
pub use townsfolk_content::{
    MAX_ITEMS, WrittenImport, built_in_kinds, closest_name, decode_with_note, escape_formulas,
    geometry, read_rows, read_schedules, without_type_names,
};

pub use crate::prepared::{PreparedBatch, UnpreparedBatch};
pub use crate::save::replace_file;
use crate::{Error, Problem, Problems, WorldBuilder};

/// Saves an imported world over an earlier import. Returns what became of the designer's own files,
/// and the faults that the world was made to accept.
pub fn save_import(
    world: WorldBuilder,
    folder: &Path,
    may_replace: bool,
) -> Result<(WrittenImport, Problems), Error> {
    // A world that is too large to save is refused before the longer work of building it.
    world.0.check_size().map_err(Error::Content)?;
    let lists = world.0.list_files().map_err(Error::save)?;
    // A map's edge cuts lanes off and leaves islands. Those faults are accepted, because they tell
    // the world's editor nothing new.
    let faults = match world.clone().build()? {
        built if built.origin().is_some() => built.faults(),
        _ => Problems::default(),
    };
    let causes = faults.iter().map(|fault| {
        fault.message.split_once(": ").map_or(&*fault.message, |(_, cause)| cause).to_owned()
    });
    let files = world.accept_faults(causes).0.files_with(lists);
    let written = files.and_then(|files| write_import(folder, files, may_replace));
    Ok((written.map_err(Error::save)?, faults))
}

/// Returns notes on whatever was skipped or guessed in reading a world's files.
pub fn notes(world: &WorldBuilder) -> Vec<Problem> {
    world.0.notes()
}

/// Declares the kinds, facts, factions and tags that places and links use without a declaration.
/// Returns what it has declared.
pub fn declare_unknown(world: &mut WorldBuilder) -> Vec<String> {
    world.0.declare_unknown()
}

/// Returns a builder's layout, so that the caller can take things out of it.
pub fn layout_mut(world: &mut WorldBuilder) -> &mut crate::layout::Layout {
    &mut world.0.layout
}

/// Returns a world's settings.
pub fn settings(world: &crate::World) -> &townsfolk_content::Settings {
    &world.built.settings
}
