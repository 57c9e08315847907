//! The file layout that saves, recordings and compiled worlds share: a prelude with a magic number
//! and a format version, followed by blocks.

use std::{
    fs::{self, File},
    io::{self, BufReader, Read, Write},
    path::Path,
};

use serde::{Serialize, de::DeserializeOwned};
use townsfolk_supervisors::save::{Format, ReadError, SaveBlock};

use crate::Error;

/// Identifies this build of Townsfolk. State hashes can be compared only within one build.
pub(super) const BUILD: &str = env!("TOWNSFOLK_BUILD");

/// The kinds of file that use this layout.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileKind {
    Save,
    Recording,
    CompiledWorld,
}

impl FileKind {
    const ALL: [Self; 3] = [Self::Save, Self::Recording, Self::CompiledWorld];

    /// Returns the bytes with which every file of this kind starts.
    pub fn magic(self) -> &'static [u8; 8] {
        match self {
            Self::Save => b"TOWNSAVE",
            Self::Recording => b"TOWNTAPE",
            Self::CompiledWorld => b"TOWNWRLD",
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Save => "save",
            Self::Recording => "recording",
            Self::CompiledWorld => "compiled world",
        }
    }

    /// Returns the magic number, followed by a format's number.
    pub fn prelude(self, format: u32) -> Vec<u8> {
        [&self.magic()[..], &format.to_le_bytes()].concat()
    }

    /// Reads a prelude, and returns the number of its format.
    pub fn read_prelude(self, input: &mut dyn Read) -> Result<u32, String> {
        let mut found = Vec::new();
        input.take(12).read_to_end(&mut found).map_err(|error| ReadError::Io(error).to_string())?;
        let kind = Self::ALL.into_iter().find(|kind| found.starts_with(kind.magic()));
        match kind {
            _ if found.is_empty() => Err("it is empty".into()),
            Some(other) if other != self => Err(format!("it is a {}", other.name())),
            None if !self.magic().starts_with(&found) => {
                Err(format!("it is no Townsfolk {}", self.name()))
            }
            _ => match found.get(8..).map(<[u8; 4]>::try_from) {
                Some(Ok(number)) => Ok(u32::from_le_bytes(number)),
                _ => Err(ReadError::CutShort.to_string()),
            },
        }
    }

    /// Reads the prelude of a save or a recording, and refuses a format that is too new.
    pub fn check_prelude(self, input: &mut dyn Read) -> Result<Format, String> {
        let number = self.read_prelude(input)?;
        let newest = Format::CURRENT as u32;
        Format::from_number(number).ok_or_else(|| format!(
            "it has format {number}, and this version reads up to {newest}; use the Townsfolk that wrote it"
        ))
    }

    /// Returns the error that tells the game why a file of this kind cannot be loaded.
    pub fn load_error(self, path: Option<&Path>, problem: impl ToString) -> Error {
        let path = path.map_or(String::new(), |path| format!(" {}", path.display()));
        Error::Load(format!("cannot load the {}{path}: {}", self.name(), problem.to_string()))
    }

    pub fn open(self, path: &Path) -> Result<BufReader<File>, Error> {
        File::open(path).map(BufReader::new).map_err(|error| self.load_error(Some(path), error))
    }
}

pub(super) fn pack_json(value: &impl Serialize) -> Result<SaveBlock, String> {
    SaveBlock::pack(&serde_json::to_vec(value).map_err(|error| error.to_string())?)
}

pub(super) fn unpack_json<T: DeserializeOwned>(block: &SaveBlock) -> Result<T, ReadError> {
    serde_json::from_slice(&block.unpack()?).map_err(ReadError::malformed)
}

/// Replaces a file atomically, by writing a temporary file and renaming it. After a crash or an
/// error, the file is either unchanged or has all the bytes.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A rename would turn a symbolic link, a device or a pipe into a plain file. So a link is
    // followed, and anything that is not a plain file is written in place.
    let real = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) || real.is_symlink() {
        return fs::write(path, bytes);
    }
    let folder = real.parent().ok_or(io::ErrorKind::NotFound)?;
    let mut new = tempfile::Builder::new()
        .prefix(".townsfolk-")
        .suffix(".part")
        .make_in(folder, |path| File::create_new(path))?;
    let file = new.as_file_mut();
    file.write_all(bytes)?;
    old.into_iter().try_for_each(|old| file.set_permissions(old.permissions()))?;
    file.sync_all()?;
    new.persist(&real)?;
    // Not every system can sync a folder, and the file is whole either way.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
