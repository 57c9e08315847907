//! Writes an import into a folder in which a designer may have worked since the last one.

use std::{collections::BTreeMap, fs, path::Path};

use super::{
    SaveError, WORLD_FILE,
    folder::{read_text, world_paths},
    names_in,
    replace::exchange,
    write_folder,
};
use crate::SCHEMA_FILE;

const SUMS_FILE: &str = "import.sums";
const SUMS_HEAD: &str =
    "# What `townsfolk import` wrote. By this it tells which files you have changed.\n";

/// By file name, the checksums of what the last import made.
struct Sums(BTreeMap<String, String>);

/// Version control may change a file's line ends, and that is no edit.
fn checksum(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

fn checksum_of(path: &Path) -> Option<String> {
    read_text(path).ok().map(|text| checksum(&text))
}

impl Sums {
    fn of(files: &[(String, String)]) -> Self {
        Self(files.iter().map(|(name, text)| (name.clone(), checksum(text))).collect())
    }

    fn read(folder: &Path) -> Self {
        let text = fs::read_to_string(folder.join(SUMS_FILE)).unwrap_or_default();
        let rows = text.lines().filter_map(|line| line.split_once("  "));
        Self(rows.map(|(sum, name)| (name.into(), sum.into())).collect())
    }

    fn text(&self) -> String {
        let rows = self.0.iter().map(|(name, sum)| format!("{sum}  {name}\n"));
        std::iter::once(SUMS_HEAD.to_owned()).chain(rows).collect()
    }
}

/// Whether the folder's `world.toml` is just as an import wrote it.
pub(crate) fn has_imported_settings(folder: &Path) -> bool {
    let sums = Sums::read(folder);
    sums.0
        .get(WORLD_FILE)
        .is_some_and(|sum| checksum_of(&folder.join(WORLD_FILE)).as_ref() == Some(sum))
}

/// What becomes of a file that is in the folder.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Kept,
    Replaced,
    /// The import has to replace it, and that would lose someone's work.
    Contested,
}

fn fate(path: &Path, name: &str, [last, next]: [&Sums; 2], may_overwrite: bool) -> Fate {
    let (was, will_be) = (last.0.get(name), next.0.get(name));
    let is_untouched = || checksum_of(path).is_some_and(|sum| [was, will_be].contains(&Some(&sum)));
    match () {
        () if was.or(will_be).is_none() && name != SUMS_FILE => Fate::Kept,
        () if path.is_dir() => Fate::Contested,
        () if may_overwrite || [SCHEMA_FILE, SUMS_FILE].contains(&name) => Fate::Replaced,
        () if is_untouched() => Fate::Replaced,
        () if was == will_be => Fate::Kept,
        () => Fate::Contested,
    }
}

/// Puts `files` in place of the last import's, and returns the designer's own that stay part of
/// the world. Only with `may_overwrite` is any of their work lost.
pub fn write_import(
    folder: &Path,
    mut files: Vec<(String, String)>,
    may_overwrite: bool,
) -> Result<Vec<String>, SaveError> {
    let (last, next) = (Sums::read(folder), Sums::of(&files));
    files.push((SUMS_FILE.into(), next.text()));
    let names = names_in(folder).unwrap_or_default();
    if last.0.is_empty() && !names.iter().any(|name| name.eq_ignore_ascii_case(WORLD_FILE)) {
        return write_folder(folder, &files).map(|()| Vec::new());
    }
    let judge = |name: &String| {
        fate(&folder.join(name), &name.to_ascii_lowercase(), [&last, &next], may_overwrite)
    };
    let fates: Vec<_> = names.iter().map(judge).collect();
    let [mut kept, replaced, contested] =
        [Fate::Kept, Fate::Replaced, Fate::Contested].map(|wanted| {
            let chosen = names.iter().zip(&fates).filter(|(_, fate)| **fate == wanted);
            chosen.map(|(name, _)| name.clone()).collect::<Vec<_>>()
        });
    if !contested.is_empty() {
        let why = format!(
            "your work in {} would be lost; move it to a TOML file of your own, such as mine.toml, \
             and give --replace, or choose a new folder",
            contested.join(", ")
        );
        return Err(SaveError::refused(folder, why));
    }
    files.retain(|(name, _)| !kept.iter().any(|own| own.eq_ignore_ascii_case(name)));
    exchange(folder, &replaced, &files).map_err(|error| SaveError::failed(folder, error))?;
    let world = world_paths(folder);
    kept.retain(|name| world.contains(&folder.join(name)));
    Ok(kept)
}
