//! The files that hold a draft.

use super::{
    SaveError, WORLD_FILE,
    folder::{MAX_FILE_BYTES, MAX_WORLD_BYTES},
    plural,
    table::{TABLES, places_csv},
    write,
};
use crate::{Draft, FORMAT, SCHEMA_FILE, draft::DEFAULTS, layout::each_list, schema};

impl Draft {
    /// The TOML that makes this of `base`, from which it has grown. It is empty if they are alike.
    pub fn beyond(&self, base: &Self) -> String {
        let (mut known, mut text) = (Vec::new(), String::new());
        each_list!(&base.layout, |_list, items| known.push(items.len()));
        let mut known = known.into_iter();
        each_list!(&self.layout, |list, items| {
            let added = &items[known.next().unwrap_or(0)..];
            if !added.is_empty() {
                text += &write::list(list, &write::without_defaults(added));
            }
        });
        text += &write::settings("", &self.settings, Some(&base.settings));
        if text.is_empty() { text } else { format!("format = {FORMAT}\n{text}") }
    }

    /// The names and texts of the files, for [`write_folder`](super::write_folder).
    pub fn files(mut self) -> Result<Vec<(String, String)>, SaveError> {
        let head = format!("#:schema ./{SCHEMA_FILE}\n");
        let settings = write::settings("", &self.settings, Some(&DEFAULTS));
        let mut files = vec![(WORLD_FILE.into(), format!("{head}format = {FORMAT}\n{settings}"))];
        if let Some(text) = places_csv(&self.layout.place).filter(|_| !self.layout.place.is_empty())
        {
            files.push((TABLES[0].file.into(), text));
            self.layout.place.clear();
        }
        each_list!(&mut self.layout, |list, items| if !items.is_empty() {
            let text = write::list(list, &write::without_defaults(items));
            files.push((format!("{}.toml", plural(list)), format!("{head}{text}")));
        });
        let sizes = || files.iter().map(|(_, text): &(String, String)| text.len() as u64);
        if sizes().any(|bytes| bytes > MAX_FILE_BYTES) || sizes().sum::<u64>() > MAX_WORLD_BYTES {
            let [file, world] = [MAX_FILE_BYTES >> 20, MAX_WORLD_BYTES >> 20];
            return Err(SaveError::Refused(format!(
                "the world is too large to read back: a file may have {file} MiB, and all {world} MiB"
            )));
        }
        files.push((SCHEMA_FILE.into(), schema()));
        Ok(files)
    }
}
