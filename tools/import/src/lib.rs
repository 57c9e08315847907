//! Makes worlds from maps and levels, through the public world builder.
//!
//! This crate is internal to Townsfolk and promises no stable interface: use the `townsfolk`
//! program.

mod grid;
mod moving_ai;
mod osm;
mod source;
mod summary;

use std::path::{Path, PathBuf};

pub use grid::{MAX_GRID, grid};
pub use osm::LatLon;
use source::Source;
pub use summary::Summary;
use townsfolk::{WorldBuilder, decode_text};

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct ImportError {
    pub path: PathBuf,
    pub problem: String,
}

pub struct Import {
    pub world: WorldBuilder,
    /// The point from which x and y are metres east and north.
    pub origin: Option<LatLon>,
    pub summary: Summary,
}

/// Reads a map or a level, whose kind is told by its content.
pub fn import(path: &Path) -> Result<Import, ImportError> {
    let imported = Source::read(path).and_then(|source| match source {
        Source::Grid(bytes) => moving_ai::import(&decode_text(&bytes)),
        Source::Other => osm::import(path),
    });
    imported.map_err(|problem| ImportError { path: path.into(), problem })
}

/// How many ambient people suit so many square metres of open ground.
fn people_for(area: f32) -> u32 {
    const AREA_PER_PERSON: f32 = 100.0;
    const MOST: u32 = 5000;
    ((area / AREA_PER_PERSON) as u32).clamp(1, MOST)
}
