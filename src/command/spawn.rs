//! The description of a person that the game spawns.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::point;

use crate::TaskSpec;

/// A person to spawn. Unlike a passer-by, this person is kept while its region is unloaded.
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
    /// Describes a person at `position`, with the world's default behaviour.
    pub fn at(position: Vec3) -> Self {
        Self { position, ..Self::default() }
    }

    /// Sets the way that the person faces, in radians anticlockwise from east.
    pub fn heading(self, radians: f32) -> Self {
        Self { heading: Some(radians), ..self }
    }

    /// Sets the task that the person runs when it has nothing else to do, and after a restart.
    pub fn behaviour(self, task: impl Into<TaskSpec>) -> Self {
        Self { behaviour: Some(task.into()), ..self }
    }

    /// Sets a name by which commands and frames can find the person. No place and no living person
    /// may have that name already.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Attaches a number of the game's own, such as an entity id. Frames show it.
    pub fn game_tag(self, game_tag: u64) -> Self {
        Self { game_tag, ..self }
    }

    /// Puts the person in one of `population.factions`.
    pub fn faction(self, faction: impl Into<String>) -> Self {
        Self { faction: Some(faction.into()), ..self }
    }

    /// Gives the person one of `population.tags`.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.push(tag.into());
        self
    }

    /// Gives the person one of the world's archetypes. The person follows that archetype's routine,
    /// unless it is given a behaviour of its own.
    pub fn archetype(self, name: impl Into<String>) -> Self {
        Self { archetype: Some(name.into()), ..self }
    }

    /// Makes the person follow one of the world's routines.
    pub fn routine(self, name: impl Into<String>) -> Self {
        Self { routine: Some(name.into()), ..self }
    }

    /// Sets the building, room or place where the person lives.
    pub fn home(self, name: impl Into<String>) -> Self {
        Self { home: Some(name.into()), ..self }
    }

    /// Sets the building, room or place where the person works.
    pub fn work(self, name: impl Into<String>) -> Self {
        Self { work: Some(name.into()), ..self }
    }

    /// Marks the person as essential. The runtime never removes an essential person, and restarts
    /// it after a quarantine.
    pub fn essential(self) -> Self {
        Self { essential: true, ..self }
    }

    /// Marks the person as a player. A player is essential, responds to no stimulus and does
    /// nothing unless ordered. The game moves its body from the start.
    pub fn player(self) -> Self {
        Self { player: true, ..self }
    }
}

impl From<Spawn> for super::Command {
    fn from(spawn: Spawn) -> Self {
        Self::Spawn(spawn)
    }
}
