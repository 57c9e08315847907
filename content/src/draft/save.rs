//! Turns a draft into the texts of a world folder's files.

use super::Draft;
use crate::{
    files::{
        SCHEMA_FILE, WORLD_FILE,
        csv::{places::places_csv, table::CSV_TABLES},
        defaults::DEFAULTS,
        folder::{MAX_FILE_BYTES, MAX_WORLD_BYTES},
        plural,
        replace::SaveError,
        schema::schema,
        toml::write,
    },
    layout::each_list,
    settings::FORMAT,
};

/// The names and texts of the files that hold a draft's lists.
pub struct ListFiles(Vec<(String, String)>);

fn schema_line() -> String {
    format!("#:schema ./{SCHEMA_FILE}\n")
}

fn too_large() -> SaveError {
    let [file, world] = [MAX_FILE_BYTES >> 20, MAX_WORLD_BYTES >> 20];
    SaveError::Refused(format!(
        "the world is too large to read back: a file may have {file} MiB, and all {world} MiB"
    ))
}

fn check_sizes(files: &[(String, String)]) -> Result<(), SaveError> {
    let sizes = || files.iter().map(|(_, text)| text.len() as u64);
    let fits =
        sizes().all(|bytes| bytes <= MAX_FILE_BYTES) && sizes().sum::<u64>() <= MAX_WORLD_BYTES;
    if fits { Ok(()) } else { Err(too_large()) }
}

/// Joins the lines of a TOML file. It fails as soon as the file is too large to be read back.
fn toml_file(lines: impl Iterator<Item = String>) -> Result<String, SaveError> {
    let mut text = schema_line();
    for line in lines {
        text += &line;
        if text.len() as u64 > MAX_FILE_BYTES {
            return Err(too_large());
        }
    }
    Ok(text)
}

impl Draft {
    /// Returns TOML with everything that this draft has added to `base`, an earlier state of the
    /// same draft. The text is empty if nothing has changed.
    pub fn toml_added_since(&self, base: &Self) -> String {
        let mut known = Vec::new();
        let mut text = String::new();
        each_list!(&base.layout, |_list, items| known.push(items.len()));
        let mut known = known.into_iter();
        each_list!(&self.layout, |list, items| {
            let added = &items[known.next().unwrap_or(0)..];
            if !added.is_empty() {
                text.extend(write::list(list, added));
            }
        });
        text += &write::settings("", &self.settings, Some(&base.settings));
        if text.is_empty() { text } else { format!("format = {FORMAT}\n{text}") }
    }

    /// Returns the names and texts of the world's files, for [`write_folder`](crate::write_folder).
    pub fn files(&self) -> Result<Vec<(String, String)>, SaveError> {
        self.files_with(self.list_files()?)
    }

    /// Makes the files for the layout's lists. This first half of [`Self::files`] shows whether the
    /// world is small enough to save.
    pub fn list_files(&self) -> Result<ListFiles, SaveError> {
        let meshes =
            self.layout.mesh.iter().map(|it| write::min_mesh_bytes(&it.vertices, &it.triangles));
        let solids =
            self.layout.solid.iter().map(|it| write::min_mesh_bytes(&it.vertices, &it.triangles));
        if meshes.sum::<u64>().max(solids.sum()) > MAX_FILE_BYTES {
            return Err(too_large());
        }
        let places = &self.layout.place;
        let table = places_csv(places).filter(|_| !places.is_empty());
        let has_table = table.is_some();
        let mut files = Vec::from_iter(table.map(|text| (CSV_TABLES[0].file.into(), text)));
        each_list!(&self.layout, |list, items| {
            let is_in_table = has_table && list == CSV_TABLES[0].list;
            if !items.is_empty() && !is_in_table {
                files
                    .push((format!("{}.toml", plural(list)), toml_file(write::list(list, items))?));
            }
            check_sizes(&files)?;
        });
        Ok(ListFiles(files))
    }

    /// Adds the settings and the schema to `lists`. This is the second half of [`Self::files`].
    pub fn files_with(&self, lists: ListFiles) -> Result<Vec<(String, String)>, SaveError> {
        let settings = write::settings("", &self.settings, Some(&DEFAULTS));
        let world = format!("{}format = {FORMAT}\n{settings}", schema_line());
        let mut files = vec![(WORLD_FILE.into(), world)];
        files.extend(lists.0);
        check_sizes(&files)?;
        files.push((SCHEMA_FILE.into(), schema()));
        Ok(files)
    }
}
