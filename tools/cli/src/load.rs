//! Loads a `WORLD` argument.

use std::path::Path;

use townsfolk::WorldBuilder;
use townsfolk_import::LatLon;

use crate::failure::{self, Failure};

/// Opens a folder, or imports a file and says what came of it. With no path, the bundled town.
pub fn world(path: Option<&Path>) -> Result<(WorldBuilder, Option<LatLon>), Failure> {
    match path {
        None => Ok((WorldBuilder::bundled(), None)),
        Some(folder) if folder.is_dir() => Ok((WorldBuilder::open(folder)?, None)),
        Some(file) => {
            let import = townsfolk_import::import(file)
                .map_err(|error| Failure::Input(error.to_string()))?;
            eprint!("{}", failure::plain(&import.summary.to_string()));
            Ok((import.world, import.origin))
        }
    }
}
