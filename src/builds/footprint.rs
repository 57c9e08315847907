//! Decides which commands must wait for a world that is still being built.
//!
//! A command waits if it mentions something that a waiting chunk adds or removes, or the subject of
//! a command that already waits. Any other goes ahead, so that streaming does not hold up the game.

use glam::Vec2;
use rustc_hash::FxHashSet;
use serde_json::Value;
use townsfolk_actors::blackboard::Blackboard;
use townsfolk_content::geometry::{self, Bounds};

use crate::{AgentId, Chunk, Command, Subject, World};

/// The keys of a command's JSON that say whom or what the command is for.
const SUBJECT_KEYS: [&str; 6] = ["agent", "vehicle", "victim", "name", "link", "place"];

/// The subject that all commands about observers share.
const OBSERVERS: &str = "set_observer";

/// The names and positions in one command.
#[derive(Default)]
pub(crate) struct Mentions {
    /// Whom or what the command is for. A command with no such field has its own name here, so that
    /// two commands of that kind keep their order.
    subjects: Vec<String>,
    /// Every other text in the command.
    names: Vec<String>,
    /// The positions at which the command needs ground.
    positions: Vec<Vec2>,
    /// Whether the command only reports what is happening in the game, whatever the world is like.
    is_report: bool,
}

impl Mentions {
    /// Reads a command. `blackboard` gives the ids of the people that the command names.
    pub fn of(command: &Command, blackboard: &Blackboard) -> Self {
        let report = |subjects| Self { subjects, is_report: true, ..Self::default() };
        let mut mentions = match command {
            Command::Pose(pose) => report(vec![match &pose.agent {
                Subject::Id(id) => id.to_string(),
                Subject::Name(name) => name.clone(),
            }]),
            Command::SetObserver { .. }
            | Command::SetView { .. }
            | Command::RemoveObserver { .. } => report(vec![OBSERVERS.into()]),
            Command::Answer { .. } | Command::Extend { .. } => report(Vec::new()),
            _ => Self::in_json(&serde_json::to_value(command).unwrap_or_default()),
        };
        if matches!(command, Command::Stimulus { .. } | Command::Strike(_)) {
            mentions.positions.clear();
        }
        let ids = mentions.subjects.iter().filter_map(|name| blackboard.agent_named(name));
        let ids: Vec<_> = ids.map(|id| id.to_string()).collect();
        mentions.subjects.extend(ids);
        mentions
    }

    fn in_json(command: &Value) -> Self {
        let text = |key: &str| command[key].as_str().map(String::from);
        let subjects = SUBJECT_KEYS.into_iter().filter_map(text).collect();
        let mut mentions = Self { subjects, ..Self::default() };
        if mentions.subjects.is_empty() && command["command"] != "spawn" {
            mentions.subjects.extend(text("command"));
        }
        mentions.add(command);
        mentions
    }

    fn add(&mut self, value: &Value) {
        match value {
            Value::String(text) => {
                // `bench/0` names a point of the place `bench`.
                self.names.extend(text.rsplit_once('/').map(|(place, _)| place.into()));
                self.names.push(text.clone());
            }
            Value::Array(items) => match [0, 1].map(|at| value[at].as_f64()) {
                [Some(x), Some(y)] => self.positions.push(Vec2::new(x as f32, y as f32)),
                _ => items.iter().for_each(|item| self.add(item)),
            },
            Value::Object(fields) => fields.values().for_each(|field| self.add(field)),
            _ => {}
        }
    }

    fn has_any_of(&self, names: &FxHashSet<String>) -> bool {
        self.subjects.iter().chain(&self.names).any(|name| names.contains(name))
    }
}

/// What some waiting commands will change.
#[derive(Default)]
pub(crate) struct Footprint {
    /// Whether any of the content may change, as it may in a reload.
    is_everything: bool,
    /// The names of the chunks that change, and of all that is in them before and after.
    chunk_names: FxHashSet<String>,
    /// The bounds of those chunks, before and after.
    areas: Vec<Bounds>,
    /// Whom or what the other commands are for.
    subjects: FxHashSet<String>,
}

impl Footprint {
    /// Adds a change of the content as a whole.
    pub fn add_reload(&mut self) {
        self.is_everything = true;
    }

    /// Adds the replacement of the chunk `name` of `world` with `new`, or its removal.
    pub fn add_chunk(&mut self, name: &str, new: Option<&Chunk>, world: &World) {
        self.chunk_names.insert(name.into());
        for chunk in new.into_iter().chain(world.source.additions.chunks.get(name)) {
            self.is_everything |= chunk.has_schedules();
            self.chunk_names.extend(chunk.names().cloned());
            self.areas.push(chunk.bounds());
        }
    }

    /// Adds a command that does not change the world, and that spawns the agent `spawned`, if any.
    pub fn add_command(&mut self, mentions: Mentions, spawned: Option<AgentId>) {
        self.subjects.extend(mentions.subjects);
        self.subjects.extend(spawned.map(|id| id.to_string()));
    }

    /// Adds all that `other` has.
    pub fn include(&mut self, other: &Self) {
        self.is_everything |= other.is_everything;
        self.chunk_names.extend(other.chunk_names.iter().cloned());
        self.areas.extend(&other.areas);
        self.subjects.extend(other.subjects.iter().cloned());
    }

    /// Whether the settings may change.
    pub fn is_everything(&self) -> bool {
        self.is_everything
    }

    pub fn has_a_change_of_world(&self) -> bool {
        self.is_everything || !self.chunk_names.is_empty()
    }

    /// Whether a chunk of this name may come or go.
    pub fn may_change_chunk(&self, name: &str) -> bool {
        self.is_everything || self.chunk_names.contains(name)
    }

    /// Whether the changes may decide if a command is valid.
    pub fn affects_check(&self, mentions: &Mentions) -> bool {
        !mentions.is_report && (self.is_everything || mentions.has_any_of(&self.chunk_names))
    }

    /// Whether a command must take effect after the waiting ones.
    pub fn holds_back(&self, mentions: &Mentions) -> bool {
        let is_inside = |&at: &Vec2| self.areas.iter().any(|&it| geometry::overlap(it, [at; 2]));
        self.affects_check(mentions)
            || mentions.has_any_of(&self.chunk_names)
            || mentions.has_any_of(&self.subjects)
            || mentions.positions.iter().any(is_inside)
    }
}
