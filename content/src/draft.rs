//! Gathers a world's content from files and calls, over the defaults, and checks the whole.

use std::{collections::BTreeSet, fs, path::Path};

use serde::de::DeserializeOwned;
use toml::{Table, Value};
use townsfolk_messages::Tag;

use crate::{
    ContentError, FORMAT, Layout, PersonDef, PlaceDef, Settings, Tags, decode_text,
    files::{WORLD_FILE, is_toml, node::Node, plural, write},
    listed,
};

const DEFAULTS: &str = include_str!("../data/defaults.toml");
const BUNDLED_TOWN: &str = include_str!("../data/town.toml");
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Content that is still being gathered.
#[derive(Clone, Debug)]
pub struct Draft {
    settings: Table,
    pub layout: Layout,
}

/// Content that has passed its checks.
#[derive(Clone, Debug)]
pub struct Content {
    pub settings: Settings,
    pub tags: Tags,
    pub layout: Layout,
}

impl Default for Draft {
    fn default() -> Self {
        let settings = DEFAULTS.parse().expect("the defaults are TOML");
        Self { settings, layout: Layout::default() }
    }
}

impl Draft {
    pub fn bundled() -> Self {
        let mut draft = Self::default();
        draft.add_toml("the bundled town", BUNDLED_TOWN).expect("the bundled town is sound");
        draft
    }

    /// Reads the `world.toml` in `folder`, and then its other TOML files by name.
    pub fn open(folder: &Path) -> Result<Self, ContentError> {
        let listing = fs::read_dir(folder).map_err(|e| ContentError::new(folder.display(), e))?;
        let names = listing.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
        let others: BTreeSet<_> = names.filter(|n| is_toml(n) && n != WORLD_FILE).collect();
        let mut draft = Self::default();
        for name in [WORLD_FILE.to_owned()].into_iter().chain(others) {
            let path = folder.join(name);
            let name = path.display().to_string();
            let unreadable = |error| ContentError::new(&name, error);
            if fs::metadata(&path).map_err(unreadable)?.len() > MAX_FILE_BYTES {
                return Err(ContentError::new(name, format!("over {} MiB", MAX_FILE_BYTES >> 20)));
            }
            draft.add_toml(&name, &decode_text(&fs::read(&path).map_err(unreadable)?))?;
        }
        Ok(draft)
    }

    /// The names and texts of the files that hold this content.
    pub fn files(&self) -> Vec<(String, String)> {
        let defaults = Node::of(&Self::default().settings);
        let settings = write::settings("", &Node::of(&self.settings), Some(&defaults));
        let mut files = vec![(WORLD_FILE.to_owned(), format!("format = {FORMAT}\n{settings}"))];
        macro_rules! lists { ($($list:ident),+) => { [$((stringify!($list), write::without_defaults(&self.layout.$list))),+] }; }
        let lists = lists!(
            way, area, mesh, obstacle, building, room, link, road, lane, junction, turn, crossing,
            place, person
        );
        for (list, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
            files.push((format!("{}.toml", plural(list)), write::list(list, items)));
        }
        files
    }

    /// Adds the ways, places and people in `text`, and lays its settings over those gathered so far.
    /// On an error the draft is unchanged.
    pub fn add_toml(&mut self, source: &str, text: &str) -> Result<(), ContentError> {
        let refuse = |problem: String| ContentError::new(source, problem.trim_end());
        let mut table: Table = text.parse().map_err(|error| refuse(format!("{error}")))?;
        if let Some(format) = table.get("format").filter(|f| **f != Value::from(FORMAT)) {
            return Err(refuse(format!("it has format {format}, and this version reads {FORMAT}")));
        }
        let layout: Layout = toml::from_str(text).map_err(|error| refuse(format!("{error}")))?;
        table.retain(|key, _| !Layout::KEYS.contains(&key));
        let mut settings = self.settings.clone();
        overlay(&mut settings, table);
        read::<Settings>(settings.clone()).map_err(|error| refuse(error.to_string()))?;
        self.settings = settings;
        self.layout.append(layout);
        Ok(())
    }

    /// Sets `key` in the settings table `table`.
    pub fn set(&mut self, table: &str, key: &str, value: impl Into<Value>) {
        let entry = Table::from_iter([(key.to_owned(), value.into())]);
        overlay(&mut self.settings, Table::from_iter([(table.to_owned(), entry.into())]));
    }

    pub fn finish(self) -> Result<Content, ContentError> {
        let settings: Settings = read(self.settings)?;
        settings.check()?;
        self.layout.way.iter().enumerate().try_for_each(|(index, way)| way.check(index))?;
        check_places(&self.layout.place, &settings)?;
        check_people(&self.layout.person, &self.layout.place, &settings)?;
        let tags = gather_tags(&settings)?;
        Ok(Content { settings, tags, layout: self.layout })
    }
}

fn overlay(base: &mut Table, top: Table) {
    for (key, value) in top {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(top)) => overlay(base, top),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

fn read<T: DeserializeOwned>(table: Table) -> Result<T, ContentError> {
    serde_path_to_error::deserialize(table)
        .map_err(|error| ContentError::new(error.path(), error.inner().message()))
}

fn check_places(places: &[PlaceDef], settings: &Settings) -> Result<(), ContentError> {
    let mut names = BTreeSet::new();
    for place in places {
        place.check()?;
        let refuse = |problem| Err(ContentError::new(format!("place `{}`", place.name), problem));
        if !names.insert(&place.name) {
            return refuse("another place has this name".to_owned());
        }
        if !settings.scenario.contains_key(&place.kind) {
            return refuse(format!(
                "no kind `{}`; {}",
                place.kind,
                listed(settings.scenario.keys())
            ));
        }
    }
    Ok(())
}

fn check_people(
    people: &[PersonDef],
    places: &[PlaceDef],
    settings: &Settings,
) -> Result<(), ContentError> {
    let mut names: BTreeSet<_> = places.iter().map(|place| &place.name).collect();
    for person in people {
        person.check(settings)?;
        if !names.insert(&person.name) {
            return Err(ContentError::new(
                format!("person `{}`", person.name),
                "a place or another person has this name",
            ));
        }
    }
    Ok(())
}

fn gather_tags(settings: &Settings) -> Result<Tags, ContentError> {
    let mut tags = Tags::default();
    let stimuli = settings.stimulus.values().map(|kind| &kind.tag);
    for name in stimuli.chain(settings.scenario.values().map(|kind| &kind.tag)) {
        tags.add(name)?;
    }
    match settings.response.keys().find(|name| tags.name(Tag::new(name)) != Some(name)) {
        Some(name) => {
            Err(ContentError::new(format!("response.\"{name}\""), "no stimulus has this tag"))
        }
        None => Ok(tags),
    }
}
