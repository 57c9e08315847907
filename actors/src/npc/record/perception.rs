//! What an NPC remembers of what it has perceived, and how easily others perceive it.

use crate::npc::interrupts::Departure;
use glam::Vec3;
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
    /// The people whom the NPC has attacked before they attacked it.
    #[serde(default)]
    victims: Vec<Attack>,
    /// The last person who attacked the NPC first.
    #[serde(default)]
    pub(crate) aggressor: Option<Attack>,
    /// When the NPC last wounded a person with a weapon, other than in defence.
    #[serde(default)]
    pub(crate) last_assault: Option<Tick>,
    /// The last person whose drawn weapon the NPC has looked into and let be, with when it did.
    #[serde(default)]
    pub(crate) tolerated: Option<(AgentId, Tick)>,
    /// The tick at which the NPC comes round, while it is knocked out.
    #[serde(default)]
    pub(crate) senseless_until: Option<Tick>,
    /// The post that the NPC was away from when its tasks were last shut down, and where it then stood.
    #[serde(default)]
    pub(crate) left_post: Option<(Departure, Vec3)>,
    /// The last few bodies that the NPC knows of, the latest last.
    #[serde(default)]
    pub(crate) known_bodies: Vec<AgentId>,
    /// The tick at which the NPC next heals and restocks, and the game time since which it has not.
    #[serde(default)]
    pub(crate) recovery: Option<(Tick, u64)>,
    /// Weapons and combat rules that the NPC has used, each with when it may be used again.
    combat_cooldowns: Vec<(Tag, Tick)>,
}

/// An attack between the NPC and another person.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attack {
    pub other: AgentId,
    pub tick: Tick,
    pub is_unarmed: bool,
}

/// The most victims, and the most bodies, that an NPC remembers.
const REMEMBERED: usize = 16;

impl PerceptionMemory {
    /// The NPC's last attack on someone with whom it has started a fight, if that was at `since` or later.
    pub(crate) fn attack_on(&self, other: AgentId, since: Tick) -> Option<Attack> {
        self.victims.iter().copied().find(|it| it.other == other && it.tick >= since)
    }

    pub(crate) fn note_victim(&mut self, attack: Attack) {
        self.victims.retain(|it| it.other != attack.other);
        self.victims.drain(..self.victims.len().saturating_sub(REMEMBERED - 1));
        self.victims.push(attack);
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
