use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::point;

use crate::TaskSpec;

/// A person to spawn. Unlike an ambient one, it is kept as a record while its region is unloaded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Spawn {
    #[serde(deserialize_with = "point")]
    pub(super) position: Vec3,
    pub(super) heading: Option<f32>,
    pub(super) behaviour: Option<TaskSpec>,
    pub(super) name: Option<String>,
    #[serde(default)]
    pub(super) game_tag: u64,
    pub(super) faction: Option<String>,
    #[serde(default)]
    pub(super) tags: Vec<String>,
    #[serde(default)]
    pub(super) essential: bool,
    #[serde(default)]
    pub(super) player: bool,
    pub(super) archetype: Option<String>,
    pub(super) routine: Option<String>,
    pub(super) home: Option<String>,
    pub(super) work: Option<String>,
}

impl Spawn {
    /// A person at `position`, with the world's default behaviour.
    pub fn at(position: Vec3) -> Self {
        Self { position, ..Self::default() }
    }

    /// Which way it faces, in radians anticlockwise from east.
    pub fn heading(self, radians: f32) -> Self {
        Self { heading: Some(radians), ..self }
    }

    /// What it does when it has nothing else to do, and after a restart.
    pub fn behaviour(self, task: TaskSpec) -> Self {
        Self { behaviour: Some(task), ..self }
    }

    /// A name by which commands and frames find it. No place and no living person may have it.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// A number of the game's own, such as an entity's, which frames carry.
    pub fn game_tag(self, game_tag: u64) -> Self {
        Self { game_tag, ..self }
    }

    /// One of `population.factions`.
    pub fn faction(self, faction: impl Into<String>) -> Self {
        Self { faction: Some(faction.into()), ..self }
    }

    /// Adds one of `population.tags`.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.push(tag.into());
        self
    }

    /// One of the world's archetypes. It follows that one's routine, unless it has a behaviour of its own.
    pub fn archetype(self, name: impl Into<String>) -> Self {
        Self { archetype: Some(name.into()), ..self }
    }

    /// One of the world's routines.
    pub fn routine(self, name: impl Into<String>) -> Self {
        Self { routine: Some(name.into()), ..self }
    }

    /// The building, room or place where it lives.
    pub fn home(self, name: impl Into<String>) -> Self {
        Self { home: Some(name.into()), ..self }
    }

    /// And where it works.
    pub fn work(self, name: impl Into<String>) -> Self {
        Self { work: Some(name.into()), ..self }
    }

    /// The runtime never removes it: after a quarantine it is restarted.
    pub fn essential(self) -> Self {
        Self { essential: true, ..self }
    }

    /// A player: it is essential, the host has its body from the start, it responds to no stimulus,
    /// and it does nothing unless ordered.
    pub fn player(self) -> Self {
        Self { player: true, ..self }
    }
}

impl From<Spawn> for super::Command {
    fn from(spawn: Spawn) -> Self {
        Self::Spawn(spawn)
    }
}
