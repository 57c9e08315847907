//! What the host has set for all to read: facts, closures, the state of places, names, and which
//! requests it answers. It is frozen while regions run.

use std::{collections::BTreeMap, mem::discriminant, sync::Arc};

use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize};
use townsfolk_content::{Circumstances, Condition, FactValue, MAX_DENSITY, Scope, Sheet};
use townsfolk_messages::{
    AgentId, Name, Tag, Tick,
    calendar::Date,
    identity::Identity,
    intent::{self, Passage},
    perception::{Clue, Relation},
    request::{Question, QuestionKind},
};
use townsfolk_world::{
    World,
    clock::GameClock,
    links::{self, Rule},
    nav::Closures,
    plane::Bounds,
    sense::OpenDoors,
};

use crate::scenario::admission::Availability;

/// Every frame shares it, so a copy must be cheap however many agents have facts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Board {
    pub served: Vec<QuestionKind>,
    pub clock: GameClock,
    /// The host's factors on density, by district; that of the whole world has no name.
    pub densities: BTreeMap<Option<Name>, f32>,
    /// The areas in which the host has yet to confirm collision.
    pub unconfirmed: Arc<BTreeMap<String, Bounds>>,
    pub closures: Arc<Closures>,
    pub availability: Arc<Availability>,
    pub names: RedBlackTreeMapSync<Name, AgentId>,
    pub players: Vec<AgentId>,
    /// Whether each revision of a motion intent is an event.
    pub reports_motion: bool,
    /// By region id; empty while all are loaded.
    pub is_unloaded: Arc<Vec<bool>>,
    pub doors: Arc<OpenDoors>,
    /// The host's word on how one faction regards another, by the tags of their names.
    pub relations: Arc<BTreeMap<(Tag, Tag), Relation>>,
    /// When each culprit last answered for its crimes, in ticks and on the game clock.
    pub pardons: RedBlackTreeMapSync<AgentId, (Tick, u64)>,
    pub difficulty: Option<f32>,
    world: Arc<Sheet>,
    factions: BTreeMap<Name, Arc<Sheet>>,
    agents: RedBlackTreeMapSync<AgentId, Sheet>,
}

/// Whose fact.
#[derive(Clone, Copy, Debug)]
pub enum Holder<'a> {
    World,
    Faction(&'a str),
    Agent(AgentId),
}

impl Board {
    /// The present value of a declared fact.
    pub fn fact<'a>(
        &'a self,
        holder: Holder,
        name: &str,
        world: &'a World,
    ) -> Option<&'a FactValue> {
        let (scope, sheet) = match holder {
            Holder::World => (Scope::World, Some(&*self.world)),
            Holder::Faction(faction) => (Scope::Faction, self.factions.get(faction).map(|s| &**s)),
            Holder::Agent(agent) => (Scope::Agent, self.agents.get(&agent)),
        };
        // A reload may have changed its type since it was set.
        let default = world.settings.fact.sheet(scope).get(name)?;
        let set = sheet.and_then(|sheet| sheet.get(name));
        set.filter(|it| discriminant(*it) == discriminant(default)).or(Some(default))
    }

    pub fn set(&mut self, holder: Holder, name: String, value: FactValue) {
        match holder {
            Holder::World => _ = Arc::make_mut(&mut self.world).insert(name, value),
            Holder::Faction(faction) => {
                Arc::make_mut(self.factions.entry(faction.into()).or_default()).insert(name, value);
            }
            Holder::Agent(agent) => {
                let mut sheet = self.agents.get(&agent).cloned().unwrap_or_default();
                sheet.insert(name, value);
                self.agents.insert_mut(agent, sheet);
            }
        }
    }

    pub fn named(&self, name: &str) -> Option<AgentId> {
        self.names.get(name).copied()
    }

    pub fn is_pardoned(&self, clue: &Clue) -> bool {
        clue.target
            .agent()
            .and_then(|agent| self.pardons.get(&agent))
            .is_some_and(|pardoned| clue.since <= pardoned.0)
    }

    pub(crate) fn difficulty(&self, world: &World) -> f32 {
        self.difficulty.unwrap_or(world.settings.combat.difficulty)
    }

    pub fn knows(&self, agent: AgentId) -> bool {
        self.agents.contains_key(&agent)
    }

    pub fn forget(&mut self, agent: AgentId) {
        self.agents.remove_mut(&agent);
    }

    /// Whether this question goes to the host, and not to the built-in answers.
    pub(crate) fn serves(&self, question: &Question) -> bool {
        self.served.contains(&match question {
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

/// The facts and the clock at one tick, as they bear on one person or on nobody.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub world: &'a World,
    pub board: &'a Board,
    /// On the game clock.
    pub time: u64,
    pub agent: Option<AgentId>,
    pub identity: Option<&'a Identity>,
}

impl<'a> Situation<'a> {
    /// For nobody in particular.
    pub fn new(world: &'a World, board: &'a Board, now: Tick) -> Self {
        Self { world, board, time: board.clock.time(now), agent: None, identity: None }
    }

    pub fn about(self, agent: AgentId, identity: Option<&'a Identity>) -> Self {
        Self { agent: Some(agent), identity, ..self }
    }

    pub fn date(&self) -> Date {
        townsfolk_world::clock::date(self.time, &self.world.settings.time)
    }

    /// The factor on how many are about in a district, beyond the world's own; or with none, that.
    pub fn density(&self, district: Option<&Name>) -> f32 {
        let settings = &self.world.settings;
        let factors = district.map_or(Some(&settings.population.density), |name| {
            Some(&settings.district.get(name)?.density)
        });
        let factors = factors
            .into_iter()
            .flatten()
            .filter(|it| self.meets(it.when.as_ref()))
            .map(|it| it.factor);
        factors
            .chain(self.board.densities.get(&district.cloned()).copied())
            .product::<f32>()
            .min(MAX_DENSITY)
    }

    /// Whether a condition is absent or holds.
    pub fn meets(&self, when: Option<&Condition>) -> bool {
        when.is_none_or(|when| when.holds(self))
    }

    /// Whether the person may go this way through a link now. Its owner has a key to its lock.
    pub fn may_pass(&self, passage: Passage) -> bool {
        let id = intent::link_of(passage);
        let Some(link) = &self.world.places.get(id).link else { return false };
        let (rules, is_reversed) = (links::rules(link), passage.is_reversed());
        !(link.is_one_way && is_reversed)
            && rules[usize::from(is_reversed)].iter().all(|rule| self.satisfies(rule))
            && (!self.board.closures.is_locked(id, self.world)
                || rules.iter().flatten().any(|rule| self.owns(rule)))
    }

    fn owns(&self, rule: &Rule) -> bool {
        let names =
            self.identity.map_or([None; 2], |who| [who.name.as_deref(), who.faction.as_deref()]);
        rule.owner.is_some() && names.contains(&rule.owner.as_deref())
    }

    pub(crate) fn satisfies(&self, rule: &Rule) -> bool {
        self.owns(rule) || rule.access.as_ref().is_some_and(|access| access.holds(self))
    }

    /// Someone without a faction has every faction fact's default.
    pub(crate) fn value(
        self,
        scope: Scope,
        faction: Option<&str>,
        name: &str,
    ) -> Option<&'a FactValue> {
        let own = self.identity.and_then(|identity| identity.faction.as_deref());
        let holder = match scope {
            Scope::World => Holder::World,
            Scope::Faction => Holder::Faction(faction.or(own).unwrap_or_default()),
            Scope::Agent => Holder::Agent(self.agent?),
        };
        self.board.fact(holder, name, self.world)
    }
}

impl Circumstances for Situation<'_> {
    fn fact(&self, scope: Scope, faction: Option<&str>, name: &str) -> Option<&FactValue> {
        self.value(scope, faction, name)
    }

    fn identity(&self) -> Option<&Identity> {
        self.identity
    }

    fn date(&self) -> Date {
        Self::date(self)
    }
}
