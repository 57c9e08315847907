//! The blackboard: the shared state that every agent may read, such as facts, closures, the
//! availability of places, and names. Only the city changes it, and never while regions run.

mod availability;
mod situation;

use std::{collections::BTreeMap, mem::discriminant, sync::Arc};

use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize};
use townsfolk_content::{FactValue, FactValues, Scope, geometry::Bounds};
use townsfolk_messages::{
    AgentId, Name, Tag, Tick,
    perception::{Relation, ThreatInfo},
    request::{Question, QuestionKind},
};
use townsfolk_world::{World, nav::Closures, sense::OpenDoors, time::clock::GameClock};

pub use self::{availability::PlaceAvailability, situation::Situation};

/// The state that the host and the city set for all agents to read. Every frame shares it, so a
/// clone must be cheap however many agents have facts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Blackboard {
    /// The kinds of question that the host has chosen to answer.
    pub host_answers: Vec<QuestionKind>,
    pub clock: GameClock,
    /// The host's factors on population density, by district. The factor for the whole world has
    /// the key `None`.
    pub densities: BTreeMap<Option<Name>, f32>,
    /// The areas whose collision geometry the host has yet to confirm, by name.
    pub awaiting_collision: Arc<BTreeMap<String, Bounds>>,
    /// The locked links and the blocked areas.
    pub closures: Arc<Closures>,
    /// What the host has said about which places may be used.
    pub availability: Arc<PlaceAvailability>,
    /// The agents that have names.
    pub names: RedBlackTreeMapSync<Name, AgentId>,
    pub players: Vec<AgentId>,
    /// Whether each revision of a motion intent raises an event.
    pub reports_motion: bool,
    /// Whether each region is unloaded, indexed by region id. It is empty while all are loaded.
    pub is_unloaded: Arc<Vec<bool>>,
    /// The doors that are open, which sight passes through.
    pub doors: Arc<OpenDoors>,
    /// The host's overrides of how one faction regards another, by the tags of their names.
    pub relations: Arc<BTreeMap<(Tag, Tag), Relation>>,
    /// When each culprit was last pardoned, as a tick and as seconds on the game clock.
    pub pardons: RedBlackTreeMapSync<AgentId, (Tick, u64)>,
    /// The host's override of `combat.difficulty`.
    pub difficulty: Option<f32>,
    /// Whether the town runs buses on its lines.
    #[serde(default)]
    pub has_buses: bool,
    /// The facts that have been set. Any other has the default that the content declares.
    world_facts: Arc<FactValues>,
    faction_facts: BTreeMap<Name, Arc<FactValues>>,
    agent_facts: RedBlackTreeMapSync<AgentId, FactValues>,
}

/// What a fact is about: the world, a faction or an agent.
#[derive(Clone, Copy, Debug)]
pub enum FactOwner<'a> {
    World,
    Faction(&'a str),
    Agent(AgentId),
}

impl Blackboard {
    /// The present value of a declared fact.
    pub fn fact<'a>(
        &'a self,
        owner: FactOwner,
        name: &str,
        world: &'a World,
    ) -> Option<&'a FactValue> {
        let (scope, facts) = match owner {
            FactOwner::World => (Scope::World, Some(&*self.world_facts)),
            FactOwner::Faction(faction) => {
                (Scope::Faction, self.faction_facts.get(faction).map(|s| &**s))
            }
            FactOwner::Agent(agent) => (Scope::Agent, self.agent_facts.get(&agent)),
        };
        // Ignore a value of the wrong type: a reload may have changed the fact's type since it was
        // set.
        let default = world.settings.fact.defaults(scope).get(name)?;
        let set = facts.and_then(|facts| facts.get(name));
        set.filter(|it| discriminant(*it) == discriminant(default)).or(Some(default))
    }

    pub fn set_fact(&mut self, owner: FactOwner, name: String, value: FactValue) {
        match owner {
            FactOwner::World => _ = Arc::make_mut(&mut self.world_facts).insert(name, value),
            FactOwner::Faction(faction) => {
                Arc::make_mut(self.faction_facts.entry(faction.into()).or_default())
                    .insert(name, value);
            }
            FactOwner::Agent(agent) => {
                let mut facts = self.agent_facts.get(&agent).cloned().unwrap_or_default();
                facts.insert(name, value);
                self.agent_facts.insert_mut(agent, facts);
            }
        }
    }

    pub fn agent_named(&self, name: &str) -> Option<AgentId> {
        self.names.get(name).copied()
    }

    /// Whether the threat's target has been pardoned since it performed its action.
    pub fn is_pardoned(&self, threat_info: &ThreatInfo) -> bool {
        threat_info
            .target
            .agent()
            .and_then(|agent| self.pardons.get(&agent))
            .is_some_and(|pardoned| threat_info.acted_at <= pardoned.0)
    }

    pub(crate) fn difficulty(&self, world: &World) -> f32 {
        self.difficulty.unwrap_or(world.settings.combat.difficulty)
    }

    pub fn has_facts_about(&self, agent: AgentId) -> bool {
        self.agent_facts.contains_key(&agent)
    }

    pub fn remove_facts_about(&mut self, agent: AgentId) {
        self.agent_facts.remove_mut(&agent);
    }

    /// Whether this question goes to the host, and not to the built-in answers.
    pub(crate) fn is_answered_by_host(&self, question: &Question) -> bool {
        self.host_answers.contains(&match question {
            Question::Play { .. } => QuestionKind::Play,
            Question::AssetLoaded { .. } => QuestionKind::AssetLoaded,
            Question::LineClear { .. } => QuestionKind::LineClear,
            Question::Traverse { .. } => QuestionKind::Traverse,
            Question::Physics { .. } => QuestionKind::Physics,
            Question::Action { .. } => QuestionKind::Action,
            Question::Attack { .. } => QuestionKind::Attack,
            Question::Challenge { .. } => QuestionKind::Challenge,
            _ => return true,
        })
    }
}
