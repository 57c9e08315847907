//! Gathers a world's content from files and API calls, and lays it over the default settings.

mod declare;
mod parts;
mod save;
mod validate;

pub use declare::built_in_kinds;
pub use parts::SettingsTree;
pub use save::ListFiles;
pub use validate::Content;

use std::{path::Path, sync::Arc};

use serde::de::DeserializeOwned;

use crate::{
    files::{
        decode::decode_with_recovery,
        defaults::DEFAULTS,
        folder::{WorldFile, read_noting_encoding, world_files},
        reimport::has_imported_settings,
        size_check::ItemCounts,
        toml::parse::parse,
    },
    layout::{Layout, each_list},
    names::{closest_name, suggest},
    problems::{ContentError, ItemOrigin, Problem, ProblemLog, Problems},
    settings::{FORMAT, Settings},
    source::SourceFile,
    tree::{Entry, Node, Value},
};

const BUNDLED_TOWN: &str = include_str!("../../data/town.toml");

/// A world's content while it is being gathered, before it has been validated.
#[derive(Clone, Debug)]
pub struct Draft {
    pub layout: Layout,
    /// The settings so far: the defaults, with each file and call laid over them.
    pub(crate) settings: Node,
    /// The source files, and the problems that reading them has found.
    pub(crate) log: ProblemLog,
}

impl Default for Draft {
    fn default() -> Self {
        Self { layout: Layout::default(), settings: DEFAULTS.clone(), log: ProblemLog::default() }
    }
}

impl Draft {
    /// Returns a draft of Millbrook, the bundled town.
    pub fn bundled() -> Self {
        let mut draft = Self::default();
        draft.add_toml("the bundled town", BUNDLED_TOWN).expect("the bundled town is sound");
        draft
    }

    /// Reads a world folder. If part of it is unreadable, the error also lists the problems that
    /// validation finds in the rest.
    pub fn open(folder: &Path) -> Result<Self, Problems> {
        let draft = Self::open_leniently(folder)?;
        draft.refuse_unreadable().map(|()| draft)
    }

    /// Reads as much of a world folder as it can, and logs an error for each unreadable part. It
    /// fails only if the folder as a whole cannot be read.
    pub fn open_leniently(folder: &Path) -> Result<Self, Problems> {
        let mut draft = Self::default();
        let read = world_files(folder, &mut draft.log).and_then(|files| {
            for (source, file) in draft.load_files(&files)? {
                draft.add_file(source, file)?;
                // Settings that an import wrote count as defaults: other files may override them
                // without a fault.
                if file.path == files[0].path && has_imported_settings(folder) {
                    draft.settings.clear_spans();
                }
            }
            Ok(())
        });
        read.map_err(|error| draft.log.errors_with([error]))?;
        Ok(draft)
    }

    /// Adds the lists in `text`, and lays its settings over those gathered so far.
    pub fn add_toml(&mut self, name: &str, text: &str) -> Result<(), Problems> {
        let source = self.add_source(name, text.into());
        ItemCounts::of(&self.layout)
            .add_toml(source, &self.log.sources[source].text)
            .and_then(|()| self.read_toml(source, false))
            .map_err(|error| self.log.errors_with([error]))?;
        self.refuse_unreadable()
    }

    /// Sets `key` in the settings table `table`.
    pub fn set(&mut self, table: &str, key: &str, value: impl Into<toml::Value>) {
        set_key(&mut self.settings, table, key, value.into());
    }

    /// Lists the settings that a file or a call has set, each as `table.key`.
    pub fn given_settings(&self) -> Vec<String> {
        let mut keys = Vec::new();
        for table in self.settings.entries() {
            for Entry { key, key_span, node } in table.node.entries() {
                let default = DEFAULTS.get(&table.key).and_then(|table| table.get(key));
                if key_span.is_some() || node.span.is_some() || default != Some(node) {
                    keys.push(format!("{}.{key}", table.key));
                }
            }
        }
        keys
    }

    /// Validates the draft, and returns its content or all of its errors.
    pub fn finish(self) -> Result<Content, Problems> {
        let (content, log) = self.validate();
        content.filter(|_| !log.has_errors()).ok_or_else(|| log.errors())
    }

    /// Returns notes on what the reader skipped or had to guess, such as a file's encoding.
    pub fn notes(&self) -> Vec<Problem> {
        self.log.notes()
    }

    /// Fails if anything could not be read. The failure lists the errors from validation too.
    fn refuse_unreadable(&self) -> Result<(), Problems> {
        if self.log.has_errors()
            || <Settings as serde::Deserialize>::deserialize(&self.settings).is_err()
        {
            return Err(self.clone().validate().1.errors());
        }
        Ok(())
    }

    fn add_source(&mut self, name: &str, text: String) -> usize {
        self.log.sources.push(Arc::new(SourceFile::new(name, text)));
        self.log.sources.len() - 1
    }

    /// Loads the text of each file, and checks all of them against the size limits before any is
    /// parsed. Returns the readable files, each with its index in the log's sources.
    fn load_files<'a>(
        &mut self,
        files: &'a [WorldFile],
    ) -> Result<Vec<(usize, &'a WorldFile)>, ContentError> {
        let mut counts = ItemCounts::of(&self.layout);
        let mut loaded = Vec::new();
        for file in files {
            let text = match read_noting_encoding(&file.path, &mut self.log) {
                Ok(text) => text,
                Err(error) => {
                    self.log.error(error);
                    self.log.has_gaps = true;
                    continue;
                }
            };
            let source = self.add_source(&file.path.display().to_string(), text);
            let text = &self.log.sources[source].text;
            match file.table {
                Some(table) => counts.add_table(table, source, text)?,
                None => counts.add_toml(source, text)?,
            }
            loaded.push((source, file));
        }
        Ok(loaded)
    }

    fn add_file(&mut self, source: usize, file: &WorldFile) -> Result<(), ContentError> {
        if self.log.is_full() {
            return Ok(());
        }
        let Some(table) = file.table else { return self.read_toml(source, true) };
        let text = self.log.sources[source].clone();
        if !text.text.trim().is_empty() {
            table.read(source, &text.text, &mut self.log, |row, log| {
                add_item(&mut self.layout, table.list, row, log)
            });
        }
        Ok(())
    }

    /// Adds the lists and settings of one TOML source. It fails only if the file has another format
    /// version, because reading on would then be guesswork.
    fn read_toml(&mut self, source: usize, is_in_folder: bool) -> Result<(), ContentError> {
        let (tree, syntax_errors) = parse(source, &self.log.sources[source].text);
        syntax_errors.into_iter().for_each(|error| self.log.syntax_error(error));
        check_format(&tree)?;
        let Value::Table(entries) = tree.value else { return Ok(()) };
        for mut entry in entries {
            if !self.check_top_level_key(&mut entry) {
                continue;
            }
            match Layout::KEYS.iter().find(|&&list| list == entry.key) {
                Some(list) => self.add_list(list, entry),
                None => self.add_settings(entry, is_in_folder),
            }
        }
        Ok(())
    }

    /// Logs an error for an unknown top-level key, and corrects the key if it is a likely typo.
    /// Returns whether the entry now has a known key.
    fn check_top_level_key(&mut self, entry: &mut Entry) -> bool {
        let keys =
            || Layout::KEYS.into_iter().chain(DEFAULTS.entries().iter().map(|entry| &*entry.key));
        if keys().any(|key| key == entry.key) {
            return true;
        }
        let plural = Layout::KEYS.into_iter().find(|list| crate::files::plural(list) == entry.key);
        let is_list = matches!(entry.node.value, Value::List(_));
        let meant = plural.filter(|_| is_list).or_else(|| closest_name(&entry.key, keys()));
        let home = DEFAULTS.entries().iter().find(|table| table.node.get(&entry.key).is_some());
        let remedy = match (meant, home) {
            (Some(meant), _) => format!("did you mean `{meant}`?"),
            (_, Some(table)) => format!("put it under [{}]", table.key),
            _ => suggest(&entry.key, keys()),
        };
        let problem = format!("unknown key `{}`; {remedy}", entry.key);
        self.log.error(ContentError::new("", problem).at(entry.key_span));
        self.log.has_gaps |= is_list && meant.is_none();
        meant.map(|meant| entry.key = meant.into()).is_some()
    }

    fn add_list(&mut self, list: &'static str, entry: Entry) {
        let Value::List(items) = entry.node.value else {
            let problem =
                format!("it must be a list; write [[{list}]] above each, or {list} = [{{ ... }}]");
            self.log.has_gaps = true;
            return self.log.error(ContentError::new(list, problem).at(entry.key_span));
        };
        items.into_iter().for_each(|item| add_item(&mut self.layout, list, item, &mut self.log));
    }

    /// Lays one top-level table over the settings. Two files of a folder that give one key
    /// different values are a fault.
    fn add_settings(&mut self, entry: Entry, is_in_folder: bool) {
        let log = &mut self.log;
        self.settings.overlay(Value::Table(vec![entry]).into(), &mut |old, new| {
            if let Some(span) = new.key_span.filter(|_| {
                is_in_folder
                    && old.span.is_some()
                    && *old != new.node
                    && !log.overlaps_syntax_error(new.key_span)
            }) {
                let problem =
                    format!("{} overrides this; keep one of the two", log.file_and_line(span));
                log.fault(ContentError::new(&new.key, problem).at(old.span));
            }
        });
    }
}

fn set_key(settings: &mut Node, table: &str, key: &str, value: toml::Value) {
    let value: Value = value.try_into().expect("a tree holds any TOML value");
    let table = Entry::new(table, Value::Table(vec![Entry::new(key, value)]));
    settings.overlay(Value::Table(vec![table]).into(), &mut |_, _| ());
}

fn check_format(tree: &Node) -> Result<(), ContentError> {
    let Some(&Node { value: Value::Int(format), span }) = tree.get("format") else {
        return Ok(());
    };
    let problem = format!(
        "it has format {format}, and this version reads {FORMAT}; use the Townsfolk that wrote it"
    );
    if format == FORMAT.into() { Ok(()) } else { Err(ContentError::new("", problem).at(span)) }
}

fn add_item(layout: &mut Layout, list: &'static str, mut tree: Node, log: &mut ProblemLog) {
    each_list!(layout, |key, items| if key == list {
        read_item(items, list, std::mem::take(&mut tree), log);
    });
}

/// Decodes one item of a layout list, appends it to `items`, and logs where it was written.
fn read_item<T: DeserializeOwned>(
    items: &mut Vec<T>,
    list: &'static str,
    mut tree: Node,
    log: &mut ProblemLog,
) {
    if log.is_full() {
        return;
    }
    let name = tree.get("name").and_then(Node::text).map(String::from);
    let subject = name.as_ref().map_or(list.into(), |name| format!("{list} `{name}`"));
    let written = tree.entries().len();
    let item = decode_with_recovery(&mut tree, &Node::default(), &subject, log);
    if item.is_none() || tree.entries().len() < written {
        log.note_gap(list);
    }
    let Some(item) = item else { return log.removed_names.extend(name) };
    let values = tree.entries().iter().filter_map(|e| Some((e.key.as_str().into(), e.node.span?)));
    let origins = log.origins.entry(list).or_default();
    origins.resize_with(items.len(), ItemOrigin::default);
    origins.push(ItemOrigin { name: None, span: tree.span, value_spans: values.collect() });
    items.push(item);
}
