//! Saves and recordings, as the game sees them. `docs/saves.md` describes both file formats.

mod background;
mod container;
mod loading;
mod recorded_command;
mod recorder;
mod replay;
mod saving;

use std::{fmt, io::Read, path::Path, sync::Arc};

pub(crate) use background::SaveThread;
pub use background::Saving;
pub(crate) use container::FileKind;
pub use container::replace as replace_file;
use container::{BUILD, pack_json, unpack_json};
pub(crate) use recorded_command::{RecordedAction, RecordedCommand};
pub use replay::{Recording, Replay};
use serde::{Deserialize, Serialize};
use townsfolk_content::Settings;
use townsfolk_messages::event::RawEvent;
use townsfolk_supervisors::save::{Format, ReadError, SaveBlock, SaveHeader, Snapshot};

use crate::{Error, Tick, world::Additions};

/// The most data that a game can attach to a save.
const MAX_NOTE_BYTES: usize = 256 << 20;

/// A town's whole state between two ticks. Pass it to
/// [`TownBuilder::load`](crate::TownBuilder::load) to continue from there. Clones are cheap.
#[derive(Clone)]
pub struct Save {
    manifest: Arc<SaveManifest>,
    /// The format of the blocks. A save that was read keeps its own, and is migrated as it is loaded.
    format: Format,
    /// The encoded manifest, header, city and regions, in that order.
    blocks: Arc<[SaveBlock]>,
    /// The game's own data.
    note: Arc<[u8]>,
}

/// The first block of a save, which is JSON. It has what the library needs before it decodes the
/// state.
#[derive(Serialize, Deserialize)]
struct SaveManifest {
    /// The build of Townsfolk that wrote the save.
    build: String,
    world: WorldIdentity,
    tick: Tick,
    seed: u64,
    state_hash: u64,
    /// The number of region blocks.
    regions: usize,
    additions: Additions,
    /// The commands that had been sent but had not taken effect.
    queued: Vec<RecordedCommand>,
    /// The lossless events that the game had not read when it asked for the save.
    #[serde(default)]
    unread: Vec<RawEvent>,
}

/// The settings that no patch may change. A save loads only into a world that has the same ones.
#[derive(Serialize, Deserialize)]
struct WorldIdentity {
    name: Option<String>,
    /// The latitude and longitude, in degrees.
    origin: Option<[f64; 2]>,
    /// The side of a region, in metres.
    region_size: f32,
    ticks_per_second: u32,
}

impl WorldIdentity {
    fn of(settings: &Settings) -> Self {
        Self {
            name: settings.world.name.clone(),
            origin: settings.world.origin,
            region_size: settings.regions.size,
            ticks_per_second: settings.time.ticks_per_second,
        }
    }
}

impl Save {
    /// Adds the manifest and the header to the blocks of a snapshot.
    fn assemble(snapshot: Snapshot) -> Result<Self, String> {
        let Snapshot { static_data, tick, hash, blocks, world_source: source, queued, unread } =
            snapshot;
        let manifest = SaveManifest {
            build: BUILD.into(),
            world: WorldIdentity::of(&static_data.world.settings),
            tick,
            seed: static_data.seed,
            state_hash: hash,
            regions: blocks.len() - 1,
            additions: recorded_command::world_source_in(&source).additions.clone(),
            queued: queued.iter().map(|command| RecordedCommand::of(command, None)).collect(),
            unread,
        };
        let first = [pack_json(&manifest)?, SaveHeader::pack(&static_data.world)?];
        let blocks = first.into_iter().chain(blocks).collect();
        Ok(Self {
            manifest: Arc::new(manifest),
            format: Format::CURRENT,
            blocks,
            note: Arc::default(),
        })
    }

    /// Reads all but the prelude, and leaves whatever follows.
    fn read_blocks(input: &mut dyn Read, format: Format) -> Result<Self, ReadError> {
        let mut blocks = vec![SaveBlock::read(input)?];
        let manifest: SaveManifest = unpack_json(&blocks[0])?;
        for _ in 0..manifest.regions.saturating_add(2) {
            blocks.push(SaveBlock::read(input)?);
        }
        let note = SaveBlock::read(input)?.unpack()?.into();
        Ok(Self { manifest: Arc::new(manifest), format, blocks: blocks.into(), note })
    }

    /// Reads a save from an input that must hold nothing else.
    fn read_whole(input: &mut dyn Read) -> Result<Self, String> {
        let format = FileKind::Save.check_prelude(input)?;
        let save =
            Self::read_blocks(input, format).and_then(|save| match input.read(&mut [0])? {
                0 => Ok(save),
                _ => Err(ReadError::malformed("something follows its end")),
            });
        save.map_err(|problem| problem.to_string())
    }

    fn write_blocks(&self, output: &mut Vec<u8>) {
        let note = SaveBlock::pack(&self.note).expect("a note's size is checked");
        self.blocks.iter().chain([&note]).for_each(|block| output.extend(block.bytes()));
    }

    /// Reads a save from the bytes that [`to_bytes`](Self::to_bytes) returned, and checks every
    /// checksum.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self, Error> {
        Self::read_whole(&mut bytes).map_err(|problem| FileKind::Save.load_error(None, problem))
    }

    /// Reads a save from a file, and checks every checksum.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::read_whole(&mut FileKind::Save.open(path)?)
            .map_err(|problem| FileKind::Save.load_error(Some(path), problem))
    }

    /// Returns the bytes of the save's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = FileKind::Save.prelude(self.format as u32);
        self.write_blocks(&mut bytes);
        bytes
    }

    /// Writes the save to a file, atomically. After a crash or an error, the file is either
    /// unchanged or complete.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        container::replace(path, &self.to_bytes())
            .map_err(|error| Error::Save(format!("cannot write {}: {error}", path.display())))
    }

    /// Attaches up to 256 MiB of the game's own data, so that the game's state and the town's are
    /// written together.
    pub fn with_note(self, note: &[u8]) -> Result<Self, Error> {
        check_note(note).map(|()| Self { note: note.into(), ..self })
    }

    /// Returns the data that the game has attached.
    pub fn note(&self) -> &[u8] {
        &self.note
    }

    /// Returns the tick at whose end the save was taken.
    pub fn tick(&self) -> Tick {
        self.manifest.tick
    }

    /// Returns the seed of the saved town.
    pub fn seed(&self) -> u64 {
        self.manifest.seed
    }

    /// Returns what [`Town::state_hash`](crate::Town::state_hash) was when the save was taken.
    pub fn state_hash(&self) -> u64 {
        self.manifest.state_hash
    }

    pub(crate) fn queued(&self) -> &[RecordedCommand] {
        &self.manifest.queued
    }

    pub(crate) fn unread(&self) -> &[RawEvent] {
        &self.manifest.unread
    }
}

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Save").field("tick", &self.tick()).finish_non_exhaustive()
    }
}

fn check_note(note: &[u8]) -> Result<(), Error> {
    let refuse = || Error::Invalid(format!("a note holds at most {} MiB", MAX_NOTE_BYTES >> 20));
    if note.len() > MAX_NOTE_BYTES { Err(refuse()) } else { Ok(()) }
}
