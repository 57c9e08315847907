//! The settings for who lives in a world: archetypes, districts, densities and spawn rules.

use std::collections::BTreeMap;

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{Name, order::TaskSpec};

use super::PopulationSettings;
use crate::{
    condition::Condition,
    layout::{BuildingUse, Point, Respawn, points},
    names::{check_identifier, suggest_or_declare},
    problems::ContentError,
    serde_defaults::one,
    tags::tag_is_within,
    task_schema::TaskSchema,
};

/// A type of person or creature. Its name is all that is needed to spawn one.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Archetype {
    /// The archetype's tags. They do not have to be declared in `population.tags`.
    #[serde(default)]
    pub tags: Vec<String>,
    /// The archetype's faction, from `population.factions`.
    pub faction: Option<String>,
    /// The models that its members may have. By default a person may have any model, and a creature
    /// has none.
    #[serde(default)]
    pub models: Vec<String>,
    /// The name of the routine that its members follow.
    pub routine: Option<Name>,
    /// The task that its members run while they have no routine. The default is
    /// `population.behaviour`.
    #[schemars(with = "Option<TaskSchema>")]
    pub behaviour: Option<TaskSpec>,
    /// The archetype's row in the `perception` table. The default is `senses.perception`.
    pub perception: Option<String>,
    /// The archetype's row in the `fighter` table. The default is `combat.fighter`.
    pub fighter: Option<String>,
    /// Whether its members are creatures. A creature uses only the places whose `for` matches one
    /// of its tags.
    #[serde(default)]
    pub creature: bool,
    /// A factor on its members' speeds.
    #[serde(default = "one")]
    pub pace: f32,
    /// The radius of its members' bodies, in metres. The default is `walking.radius`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radius: Option<f32>,
    /// The height of its members' bodies, in metres. The default is 1.8.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub height: Option<f32>,
    /// The maximum number of its members, however they were spawned.
    pub limit: Option<u32>,
    /// How common the archetype is among `population.residents`, relative to the other archetypes.
    #[serde(default)]
    pub residents: f32,
    /// The uses of the buildings in which a resident of this archetype may work.
    #[serde(default)]
    pub works_in: Vec<BuildingUse>,
    /// The items that each member starts with, as a count for each item name. The game chooses the
    /// names.
    #[serde(default)]
    pub possessions: BTreeMap<Name, u32>,
}

/// An area with a population of its own.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct District {
    /// The district's corners, in order round it.
    #[serde(deserialize_with = "points")]
    #[schemars(with = "Vec<Point>")]
    pub outline: Vec<Vec3>,
    /// The maximum number of people who have been spawned in the district or assigned to it.
    pub limit: Option<u32>,
    /// Factors on how many people are out in the district.
    #[serde(default)]
    pub density: Vec<Density>,
    /// Rules for the archetypes that the district keeps spawned.
    #[serde(default)]
    pub spawn: Vec<SpawnRule>,
}

/// A factor on how many people are out and about.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Density {
    /// The factor, from 0 to 100.
    pub factor: f32,
    /// The factor applies only while this condition holds.
    pub when: Option<Condition>,
}

/// A rule that keeps a number of people of one archetype spawned.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpawnRule {
    /// The name of the archetype to spawn.
    pub archetype: Name,
    /// The minimum number, whatever the density. Passers-by give up their room under the population
    /// limits to reach it.
    #[serde(default)]
    pub min: u32,
    /// The number that there are at a density of 1 or more.
    pub max: u32,
    /// How one who dies, or is removed at the end of a quarantine, is replaced. Without this,
    /// nobody is replaced.
    pub respawn: Option<Respawn>,
}

impl PopulationSettings {
    /// Refuses a faction that `population.factions` does not list.
    pub fn check_faction(&self, name: &str) -> Result<(), String> {
        let refuse = || {
            let how = format!("`factions = [{name:?}]` under [population]");
            let remedy = suggest_or_declare(name, &self.factions, &how);
            format!("no faction `{name}` in population.factions; {remedy}")
        };
        self.factions.iter().any(|known| known == name).then_some(()).ok_or_else(refuse)
    }

    /// Refuses a tag that is neither in `population.tags` nor an ancestor of a tag there.
    pub fn check_tag(&self, name: &str) -> Result<(), String> {
        let refuse = || {
            let how = format!("`tags = [{name:?}]` under [population]");
            format!(
                "no tag `{name}` in population.tags; {}",
                suggest_or_declare(name, &self.tags, &how)
            )
        };
        self.tags.iter().any(|known| tag_is_within(known, name)).then_some(()).ok_or_else(refuse)
    }

    /// Returns an error for each faction or tag that could not be written in a condition.
    pub(crate) fn check_names(&self) -> impl Iterator<Item = ContentError> {
        let factions = self.factions.iter().map(|name| ("population.factions", name.as_str()));
        let words = self.tags.iter().flat_map(|tag| tag.split('.')).map(|w| ("population.tags", w));
        factions
            .chain(words)
            .filter_map(|(key, word)| Some(ContentError::new(key, check_identifier(word).err()?)))
    }
}
