//! Compiled worlds: files that hold a world's content together with what is slow to derive from it.
//! `docs/compiling.md` describes the format.

mod block;
mod read;
mod write;

use std::{fs::File, io::Read, path::Path, sync::Arc};

use block::Block;
pub(super) use read::read;
use townsfolk_content::{Draft, Layout, ProblemLog, Problems, SettingsTree};
use townsfolk_traffic::DrivingNetwork;
use townsfolk_world::compiled::{CompiledGraphs, CompiledParts};

use crate::save::FileKind;

const KIND: FileKind = FileKind::CompiledWorld;

/// The number in the file's prelude. It promises only that the first block is [`VERSION`].
const FORMAT: u32 = 1;

/// The version of Townsfolk, with a hash of its sources. Any change to the code may change what is
/// derived, so a file is read only by the version that wrote it.
const VERSION: &str = env!("TOWNSFOLK_SOURCES");

/// A draft whose large parts are still compressed. Clones are cheap.
#[derive(Clone)]
pub(super) struct PackedDraft {
    pub settings: SettingsTree,
    layout: Block<Layout>,
    /// The source texts, and where in them each item was written.
    sources: Block<ProblemLog>,
}

/// What was derived from a draft, still compressed. Clones are cheap.
#[derive(Clone)]
pub(super) struct DerivedBlocks {
    /// The file's path, for error messages.
    path: Arc<Path>,
    faults: Block<Problems>,
    parts: Block<CompiledParts>,
    graphs: Block<CompiledGraphs>,
    driving_network: Block<DrivingNetwork>,
}

impl PackedDraft {
    pub fn unpack(&self) -> Draft {
        let sound = "this version wrote the block, and its checksum is right";
        let layout = self.layout.unpack().expect(sound);
        Draft::from_parts(layout, self.settings.clone(), self.sources.unpack().expect(sound))
    }
}

/// Whether `path` is a file that starts as a compiled world does. It may still be damaged.
pub fn is_compiled(path: &Path) -> bool {
    let mut start = [0; 8];
    // Reading from a pipe would take bytes away from its next reader.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *KIND.magic()
}
