//! Loads a `WORLD` argument, and other files that a command reads.

use std::{fs::File, io::Read, path::Path};

use townsfolk::{Problem, WorldBuilder, tooling};
use townsfolk_import::{Import, Options, Summary};

use crate::{console, failure::Failure};

/// Opens a world folder or a compiled world, or imports a file and prints the import's summary.
/// With no path, it returns the bundled town.
pub fn world(path: Option<&Path>) -> Result<WorldBuilder, Failure> {
    match path {
        None => Ok(WorldBuilder::bundled()),
        Some(folder) if folder.is_dir() => {
            let world = WorldBuilder::open(folder)?;
            tell_notes(&tooling::notes(&world));
            Ok(world)
        }
        Some(file) if tooling::is_compiled(file) => Ok(WorldBuilder::open(file)?),
        Some(file) => {
            let import = import(file, &Options::default())?;
            print_import_summary(&import.summary);
            Ok(import.world)
        }
    }
}

pub fn import(file: &Path, options: &Options) -> Result<Import, Failure> {
    townsfolk_import::import(file, options).map_err(|error| Failure::Input(error.to_string()))
}

/// The text of a file or a pipe, unless it has more than `max_bytes`. If its encoding had to be
/// guessed, a note says how it was read.
pub fn text(path: &Path, max_bytes: u64) -> Result<String, Failure> {
    let bytes = bytes(path, max_bytes)?;
    let (text, note) = tooling::decode_with_note(&bytes);
    if let Some(note) = note {
        console::notify(format_args!("note: {}: {note}", path.display()));
    }
    Ok(text.into_owned())
}

/// The bytes of a file or a pipe, unless there are more than `max_bytes`.
fn bytes(path: &Path, max_bytes: u64) -> Result<Vec<u8>, Failure> {
    let refuse = |problem: String| Failure::Input(format!("{}: {problem}", path.display()));
    let too_large = || refuse(format!("it is over {} MiB", max_bytes >> 20));
    if path.metadata().is_ok_and(|file| file.len() > max_bytes) {
        return Err(too_large());
    }
    // A pipe has no length until it is read.
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes));
    let length = read.map_err(|error| refuse(format!("cannot read it: {error}")))?;
    if length as u64 > max_bytes { Err(too_large()) } else { Ok(bytes) }
}

/// Says in a line each what the reader passed over or had to guess.
pub fn tell_notes(notes: &[Problem]) {
    for note in notes {
        console::notify(format_args!("note: {}", note.message.replace('\n', " ")));
    }
}

pub fn print_import_summary(summary: &Summary) {
    console::notify(summary.to_string().trim_end());
}
