//! The people that a world names, and the factions and tags that anyone may have.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{identity::Identity, order::TaskSpec};

use crate::{
    Condition, ContentError, PopulationSettings, Settings, check_agent_name, check_position,
    facts::check_word, listed, point, settings::within,
};

/// Someone who is spawned once, at the start or when a condition first holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PersonDef {
    /// Unique in the world.
    pub name: String,
    /// Where they appear.
    #[serde(deserialize_with = "point")]
    pub at: Vec3,
    /// Degrees anticlockwise from east.
    pub facing: Option<f32>,
    /// What they do when left alone; by default, `population.behaviour`.
    pub behaviour: Option<TaskSpec>,
    /// A condition that they wait for.
    pub when: Option<Condition>,
    /// Whether the runtime must never remove them.
    #[serde(default)]
    pub essential: bool,
    /// A number of the game's own, such as the model to draw.
    #[serde(default)]
    pub game_tag: u64,
    /// One of `population.factions`.
    pub faction: Option<String>,
    /// Some of `population.tags`.
    #[serde(default)]
    pub tags: Vec<String>,
}

impl PersonDef {
    /// Someone who is there from the start, and behaves as everyone does.
    pub fn new(name: impl Into<String>, at: Vec3) -> Self {
        Self {
            name: name.into(),
            at,
            facing: None,
            behaviour: None,
            when: None,
            essential: false,
            game_tag: 0,
            faction: None,
            tags: Vec::new(),
        }
    }

    #[doc(hidden)]
    pub fn identity(&self) -> Identity {
        Identity {
            name: Some(self.name.as_str().into()),
            game_tag: self.game_tag,
            faction: self.faction.as_deref().map(Into::into),
            tags: self.tags.iter().map(|tag| tag.as_str().into()).collect(),
            is_essential: self.essential,
            is_player: false,
        }
    }

    pub(crate) fn check(&self, settings: &Settings) -> Result<(), ContentError> {
        let subject = format!("person `{}`", self.name);
        within(&format!("{subject}, facing"), self.facing.unwrap_or(0.0), -360.0, 360.0)?;
        let check = || {
            check_agent_name("person", &self.name)?;
            check_position(self.at)?;
            self.faction.iter().try_for_each(|name| settings.population.check_faction(name))?;
            self.tags.iter().try_for_each(|tag| settings.population.check_tag(tag))?;
            self.when.iter().try_for_each(|when| when.check(settings, false))
        };
        check().map_err(|problem| ContentError::new(subject, problem))
    }
}

/// Whether the tag called `name` is `ancestor`, or lies within it.
pub(crate) fn lies_within(name: &str, ancestor: &str) -> bool {
    name.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl PopulationSettings {
    pub fn check_faction(&self, name: &str) -> Result<(), String> {
        let refuse =
            || format!("no faction `{name}` in population.factions; {}", listed(&self.factions));
        self.factions.iter().any(|known| known == name).then_some(()).ok_or_else(refuse)
    }

    pub fn check_tag(&self, name: &str) -> Result<(), String> {
        let refuse = || format!("no tag `{name}` in population.tags; {}", listed(&self.tags));
        self.tags.iter().any(|known| lies_within(known, name)).then_some(()).ok_or_else(refuse)
    }

    pub(crate) fn check_names(&self) -> Result<(), ContentError> {
        let factions = self.factions.iter().try_for_each(|name| check_word(name));
        factions.map_err(|problem| ContentError::new("population.factions", problem))?;
        let tags = self.tags.iter().flat_map(|tag| tag.split('.')).try_for_each(check_word);
        tags.map_err(|problem| ContentError::new("population.tags", problem))
    }
}
