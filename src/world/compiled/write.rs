//! Writes a compiled file.

use std::path::Path;

use townsfolk_content::Draft;
use townsfolk_traffic::DrivingNetwork;

use super::{
    FORMAT, KIND, VERSION,
    block::{pack, pack_named},
    is_compiled,
};
use crate::{Error, World, save::replace_file};

/// The endings of the files that a world folder is read from.
const SOURCE_ENDINGS: [&str; 2] = ["toml", "csv"];

impl World {
    /// Writes the world to one file, which [`open`](Self::open) loads much faster than a folder.
    ///
    /// The file is a cache, which only this version of Townsfolk reads, so keep the world's source.
    /// It may replace an earlier compiled world, and nothing else. After an error, an earlier file
    /// is unchanged. A world that has chunks is refused.
    pub fn compile(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let describe = |problem| format!("cannot write {}: {problem}", path.display());
        self.check_compilable(path).map_err(|problem| Error::Invalid(describe(problem)))?;
        self.compiled_bytes(self.source.draft()?)
            .and_then(|bytes| replace_file(path, &bytes).map_err(|error| error.to_string()))
            .map_err(|problem| Error::Save(describe(problem)))
    }

    fn check_compilable(&self, path: &Path) -> Result<(), String> {
        if let Some(name) = self.chunks().next() {
            return Err(format!(
                "the world has the chunk `{name}`; compile it without chunks, and add them once it is open"
            ));
        }
        let has_ending =
            |ending| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
        if let Some(ending) = SOURCE_ENDINGS.into_iter().find(|&ending| has_ending(ending)) {
            return Err(format!(
                "a .{ending} file would be taken for a world's source; choose another name"
            ));
        }
        match path.metadata() {
            Ok(found) if found.is_dir() => Err("it is a folder; name a file".into()),
            Ok(found) if found.is_file() && found.len() > 0 && !is_compiled(path) => {
                Err("it exists, and is no compiled world; choose another name".into())
            }
            _ => Ok(()),
        }
    }

    fn compiled_bytes(&self, draft: Draft) -> Result<Vec<u8>, String> {
        let (layout, settings, sources) = draft.into_parts();
        let network = DrivingNetwork::of(&self.built);
        let blocks = [
            pack(&VERSION)?,
            pack(&settings)?,
            pack_named(&layout)?,
            pack(&sources)?,
            pack(&self.faults())?,
            pack(&self.built.compiled_parts())?,
            pack(&self.built.compiled_graphs())?,
            pack(&network)?,
        ];
        let mut bytes = KIND.prelude(FORMAT);
        blocks.iter().for_each(|block| bytes.extend(block.bytes()));
        Ok(bytes)
    }
}
