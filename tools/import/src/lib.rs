//! Makes worlds from maps and levels, through the public world builder.
//!
//! This crate is internal to Townsfolk and promises no stable interface: use the `townsfolk`
//! program.

mod bus_lines;
mod geometry;
mod grid;
mod input_file;
mod level;
mod moving_ai;
mod osm;
mod summary;
mod union_find;

pub use grid::{MAX_GRID, grid};
pub use level::{Axis, Engine, LevelKind};
pub use osm::LatLon;
pub use summary::Summary;

use std::path::{Path, PathBuf};

use townsfolk::{WorldBuilder, decode_text, layout::Side};

use crate::input_file::{FileFormat, InputFile};

/// Why a file could not be imported.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct ImportError {
    pub path: PathBuf,
    pub problem: String,
}

/// An imported world, and a summary of what went into it.
pub struct Import {
    pub world: WorldBuilder,
    /// For a map, the point on the earth from which x and y are metres east and north.
    pub origin: Option<LatLon>,
    pub summary: Summary,
}

/// The facts about a file that the file itself does not give.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    /// The side of the road that traffic keeps to. For a map, it is detected if it is not given.
    pub drive_on: Option<Side>,
    /// For a mesh, the axis that points up.
    pub up: Option<Axis>,
    /// For a mesh, the length of the file's unit in metres.
    pub unit: Option<f32>,
    /// For a mesh, the distance in metres by which it is already shrunk away from the walls.
    pub inset: Option<f32>,
    /// For a level, the editor whose export is to be undone.
    pub from: Option<Engine>,
    /// For a level, whether it is raw or baked. It is told from the triangles if it is not given.
    pub kind: Option<LevelKind>,
    /// For raw geometry, the steepest walkable slope in degrees.
    pub slope: Option<f32>,
    /// For raw geometry, the highest step in metres.
    pub step: Option<f32>,
    /// For raw geometry, the least headroom in metres.
    pub height: Option<f32>,
    /// For raw geometry, the width of a voxel in metres.
    pub cell: Option<f32>,
}

/// Imports a map or a level. The file's format is detected from its content.
pub fn import(path: &Path, options: &Options) -> Result<Import, ImportError> {
    let folder = path.parent().unwrap_or(path);
    let imported = input_file::read_file(path).and_then(|bytes| convert(bytes, folder, options));
    imported.map_err(|problem| ImportError { path: path.into(), problem })
}

/// Imports a file's bytes. `folder` is where a glTF file's buffers are looked for.
fn convert(bytes: Vec<u8>, folder: &Path, options: &Options) -> Result<Import, String> {
    let InputFile { format: kind, bytes } = InputFile::new(bytes)?;
    let is_mesh = matches!(kind, FileFormat::Gltf | FileFormat::Obj);
    if !is_mesh && *options != (Options { drive_on: options.drive_on, ..Options::default() }) {
        return Err(
            "it is not a mesh, so --up, --unit, --from and the other flags for levels do not apply"
                .into(),
        );
    }
    let is_in_centimetres = matches!(kind, FileFormat::Obj) && options.from == Some(Engine::Unreal);
    let options = &Options { unit: options.unit.or(is_in_centimetres.then_some(0.01)), ..*options };
    let mut import = match kind {
        FileFormat::OsmXml => {
            osm::import(&osm::formats::xml::read(&decode_text(&bytes))?, options.drive_on)
        }
        FileFormat::OsmPbf => osm::import(&osm::formats::pbf::read(&bytes)?, options.drive_on),
        FileFormat::Gltf => level::import(level::gltf::read(&bytes, folder, options)?, options),
        FileFormat::Obj => level::import(level::obj::read(&decode_text(&bytes), options)?, options),
        FileFormat::Grid => moving_ai::import(&decode_text(&bytes)),
    }?;
    import.world = options.drive_on.into_iter().fold(import.world, WorldBuilder::drive_on);
    Ok(import)
}

/// Starts a city's world. Conversations, card games and queues are scattered over its streets,
/// because maps do not record them.
fn city() -> WorldBuilder {
    const STREET_LIFE: &str =
        "scenario = { conversation.scatter = 150, card_game.scatter = 500, queue.scatter = 700 }";
    WorldBuilder::new().toml(STREET_LIFE).expect("the settings are sound")
}

/// Returns a suitable number of ambient people for `area` square metres of walkable ground.
fn people_for(area: f32) -> u32 {
    const AREA_PER_PERSON: f32 = 100.0;
    const MOST: u32 = 5000;
    ((area / AREA_PER_PERSON) as u32).clamp(1, MOST)
}

#[cfg(test)]
mod tests;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
