//! Reads a compiled file, and puts its world together.

use std::{io::Read, path::Path};

use townsfolk_supervisors::save::ReadError;
use townsfolk_traffic::DrivingNetwork;

use super::{Block, DerivedBlocks, FORMAT, KIND, PackedDraft, VERSION};
use crate::{
    Error, World, WorldBuilder,
    world::{BaseContent, WorldProblems, WorldSource},
};

fn refuse(path: &Path, problem: impl ToString) -> Error {
    let problem = problem.to_string();
    KIND.load_error(Some(path), format!("{problem}; compile it again from its source"))
}

/// Reads a whole file, and verifies its version and all of its checksums.
pub(in crate::world) fn read(path: &Path) -> Result<BaseContent, Error> {
    let input = &mut KIND.open(path)?;
    check_version(input).map_err(|problem| refuse(path, problem))?;
    read_blocks(input, path).map_err(|problem| refuse(path, problem))
}

fn check_version(input: &mut dyn Read) -> Result<(), String> {
    let format = KIND.read_prelude(input)?;
    if format != FORMAT {
        return Err(format!("it has format {format}, and this version reads {FORMAT}"));
    }
    let version = Block::<String>::read(input).and_then(|block| block.unpack());
    match version.map_err(|error| error.to_string())? {
        version if version == VERSION => Ok(()),
        other => Err(format!(
            "it was compiled by Townsfolk {}, and this is {VERSION}",
            other.escape_debug()
        )),
    }
}

fn read_blocks(input: &mut dyn Read, path: &Path) -> Result<BaseContent, ReadError> {
    let draft = PackedDraft {
        settings: Block::read(input)?.unpack()?,
        layout: Block::read(input)?,
        sources: Block::read(input)?,
    };
    let derived = DerivedBlocks {
        path: path.into(),
        faults: Block::read(input)?,
        parts: Block::read(input)?,
        graphs: Block::read(input)?,
        driving_network: Block::read(input)?,
    };
    match input.read(&mut [0])? {
        0 => Ok(BaseContent::compiled(draft, derived)),
        _ => Err(ReadError::malformed("there is more after its end")),
    }
}

impl World {
    /// Opens a world folder, or a file that [`compile`](Self::compile) wrote. To change the world
    /// before it is built, use [`WorldBuilder::open`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        WorldBuilder::open(path)?.build()
    }

    /// Puts a world together from compiled content. Returns `None` if the content must be built in
    /// the ordinary way, because it is not compiled or because it has errors, which that way reports.
    pub(in crate::world) fn from_compiled(base: &mut BaseContent) -> Result<Option<Self>, Error> {
        let Some((draft, derived)) = base.take_compiled() else { return Ok(None) };
        let DerivedBlocks { path, faults, parts, graphs, driving_network } = derived;
        let damaged = |error| refuse(&path, error);
        let unpacked_graphs = graphs.unpack().map_err(damaged)?;
        drop(graphs);
        let unpacked_parts = parts.unpack().map_err(damaged)?;
        drop(parts);
        let layout = draft.layout.unpack().map_err(damaged)?;
        let content = draft.settings.with_checked_layout(layout);
        let built = content.and_then(|it| {
            townsfolk_world::World::from_compiled(it, unpacked_parts, unpacked_graphs).ok()
        });
        let Some(built) = built else { return Ok(None) };
        DrivingNetwork::provide(&built, move || driving_network.unpack().ok());
        if built.settings.traffic.vehicles > 0 {
            // The network is unpacked now, and not during a tick.
            DrivingNetwork::of(&built);
        }
        let problems = WorldProblems::with_faults(faults.unpack().map_err(damaged)?);
        Ok(Some(Self::new(built, problems, WorldSource::new(base.clone(), Default::default()))))
    }
}
