//! A person's identity: the names, tags and flags by which the game and the content know it.

use serde::{Deserialize, Serialize};

use crate::{AgentId, Name, Random};

/// The names, tags and flags by which the game and the content know a person.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The unique name by which commands and tasks can refer to the person.
    pub name: Option<Name>,
    /// A number for the game's own use, which the runtime only stores.
    pub game_tag: u64,
    pub model: Option<Name>,
    pub archetype: Option<Name>,
    pub faction: Option<Name>,
    pub tags: Vec<Name>,
    /// Whether the game needs the person, so that the runtime never kills or despawns it by itself.
    pub is_essential: bool,
    pub is_player: bool,
    /// Whether the person is an animal or the like, which uses only the places that are meant for
    /// it.
    pub is_creature: bool,
    /// The seed of the person's looks, unless that follows from its id.
    #[serde(default)]
    pub appearance: Option<u32>,
}

/// Returns the seed of an agent's looks.
pub fn appearance(agent: AgentId, identity: Option<&Identity>) -> u32 {
    let own = identity.and_then(|it| it.appearance);
    own.unwrap_or_else(|| Random::keyed([agent.to_bits()]).bits() as u32)
}

/// A change to a person's identity and equipment. An absent field stays as it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IdentityChange {
    pub game_tag: Option<u64>,
    /// The new faction. An empty name means no faction.
    pub faction: Option<Name>,
    pub tags: Option<Vec<Name>>,
    pub is_essential: Option<bool>,
    /// The share of a blow's damage that the person is spared, from 0 to 1.
    pub armour: Option<f32>,
    pub is_armed: Option<bool>,
}

impl Identity {
    /// Applies a change. Armour and weapons are not part of the identity, so the caller applies
    /// those.
    pub fn amend(&mut self, change: IdentityChange) {
        self.game_tag = change.game_tag.unwrap_or(self.game_tag);
        self.is_essential = change.is_essential.unwrap_or(self.is_essential);
        if let Some(faction) = change.faction {
            self.faction = (!faction.is_empty()).then_some(faction);
        }
        if let Some(tags) = change.tags {
            self.tags = tags;
        }
    }
}
