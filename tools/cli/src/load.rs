//! Loads a `WORLD` argument.

use std::path::Path;

use townsfolk::WorldBuilder;
use townsfolk_import::{Import, Options};

use crate::failure::{self, Failure};

/// Opens a folder, or imports a file and says what came of it. With no path, the bundled town.
pub fn world(path: Option<&Path>) -> Result<WorldBuilder, Failure> {
    match path {
        None => Ok(WorldBuilder::bundled()),
        Some(folder) if folder.is_dir() => Ok(WorldBuilder::open(folder)?),
        Some(file) => import(file, &Options::default()).map(|import| import.world),
    }
}

/// Imports a file, and says what came of it.
pub fn import(file: &Path, options: &Options) -> Result<Import, Failure> {
    let import = townsfolk_import::import(file, options)
        .map_err(|error| Failure::Input(error.to_string()))?;
    eprint!("{}", failure::plain(&import.summary.to_string()));
    Ok(import)
}
