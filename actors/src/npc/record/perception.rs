//! What an NPC remembers of what it has perceived, and how easily others perceive it.

use serde::{Deserialize, Serialize};
use townsfolk_messages::AgentId;
use townsfolk_messages::{
    Tag, Tick,
    perception::{Concealment, CrimeMemory},
};

use super::awareness::ThreatAwareness;

/// The state of an NPC's perception and combat. Most NPCs have none.
///
/// The awareness ends with a failure or an unload. The other fields outlast both.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PerceptionMemory {
    pub awareness: Option<ThreatAwareness>,
    /// The crimes that the NPC has seen or been told of, the worst first.
    pub crimes: Vec<CrimeMemory>,
    /// How hard the NPC is to see, as the host has set it.
    pub concealment: Concealment,
    /// Whether others may have a reason to look for this NPC, such as an action that it performed.
    pub is_perception_target: bool,
    /// The people whom the NPC has attacked before they attacked it, each with when it last did.
    #[serde(default)]
    victims: Vec<(AgentId, Tick)>,
    /// The last person who attacked the NPC first, with when it last did.
    #[serde(default)]
    pub(crate) aggressor: Option<(AgentId, Tick)>,
    /// When the NPC last wounded a person with a weapon, other than in defence.
    #[serde(default)]
    pub(crate) last_assault: Option<Tick>,
    /// The last few bodies that the NPC knows of, the latest last.
    #[serde(default)]
    pub(crate) known_bodies: Vec<AgentId>,
    /// The tick at which the NPC next heals and restocks, and the game time since which it has not.
    #[serde(default)]
    pub(crate) recovery: Option<(Tick, u64)>,
    /// Weapons and combat rules that the NPC has used, each with when it may be used again.
    combat_cooldowns: Vec<(Tag, Tick)>,
}

/// The most victims, and the most bodies, that an NPC remembers.
const REMEMBERED: usize = 16;

impl PerceptionMemory {
    /// Whether the NPC has started a fight with someone, and attacked that person at `since` or later.
    pub(crate) fn has_attacked(&self, other: AgentId, since: Tick) -> bool {
        self.victims.iter().any(|&(victim, tick)| victim == other && tick >= since)
    }

    pub(crate) fn note_victim(&mut self, victim: AgentId, now: Tick) {
        self.victims.retain(|it| it.0 != victim);
        self.victims.drain(..self.victims.len().saturating_sub(REMEMBERED - 1));
        self.victims.push((victim, now));
    }

    /// Remembers a body, and returns whether it is news.
    pub(crate) fn note_body(&mut self, body: AgentId) -> bool {
        let is_new = !self.known_bodies.contains(&body);
        if is_new {
            self.known_bodies.drain(..self.known_bodies.len().saturating_sub(REMEMBERED - 1));
            self.known_bodies.push(body);
        }
        is_new
    }

    /// Whether a weapon or a combat rule may be used now.
    pub(crate) fn is_off_cooldown(&self, name: Tag, now: Tick) -> bool {
        self.combat_cooldowns.iter().all(|&(other, until)| other != name || until <= now)
    }

    /// Bars a weapon or a combat rule until the given tick, and drops the cooldowns that are over.
    pub(crate) fn start_cooldown(&mut self, name: Tag, until: Tick, now: Tick) {
        self.combat_cooldowns.retain(|&(_, until)| until > now);
        self.combat_cooldowns.push((name, until));
    }
}
