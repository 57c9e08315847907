//! Evaluates the content's conditions and access rules against the blackboard and the game clock.

use townsfolk_content::{Condition, ConditionContext, FactValue, MAX_DENSITY, Scope};
use townsfolk_messages::{
    AgentId, Name, Tick,
    calendar::Date,
    identity::Identity,
    intent::{self, Passage},
};
use townsfolk_world::{
    World,
    places::links::{self, AccessRule},
};

use super::{Blackboard, FactOwner};

/// The world, the blackboard and the game clock at one moment, optionally with one person.
/// Conditions and access rules are evaluated against it.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub world: &'a World,
    pub blackboard: &'a Blackboard,
    /// Seconds on the game clock.
    pub time: u64,
    /// The person whom conditions are about, if any.
    pub agent: Option<AgentId>,
    pub identity: Option<&'a Identity>,
}

impl<'a> Situation<'a> {
    /// The situation at the tick `now`, for nobody in particular.
    pub fn new(world: &'a World, blackboard: &'a Blackboard, now: Tick) -> Self {
        Self { world, blackboard, time: blackboard.clock.time(now), agent: None, identity: None }
    }

    /// The same situation, with conditions now about this agent.
    pub fn about(self, agent: AgentId, identity: Option<&'a Identity>) -> Self {
        Self { agent: Some(agent), identity, ..self }
    }

    pub fn date(&self) -> Date {
        townsfolk_world::time::clock::date(self.time, &self.world.settings.time)
    }

    /// The factor on population density that a district adds to the world's own. With no district,
    /// it is the world's own factor.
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
            .chain(self.blackboard.densities.get(&district.cloned()).copied())
            .product::<f32>()
            .min(MAX_DENSITY)
    }

    /// Whether a condition is absent or holds.
    pub fn meets(&self, when: Option<&Condition>) -> bool {
        when.is_none_or(|when| when.holds(self))
    }

    /// Whether the person may go through a link in this direction now. The link's owner may pass
    /// even when it is locked.
    pub fn may_pass(&self, passage: Passage) -> bool {
        let id = intent::link_of(passage);
        let Some(link) = &self.world.places.get(id).link else { return false };
        let rules = links::access_rules(link);
        let is_reversed = passage.is_reversed();
        !(link.is_one_way && is_reversed)
            && rules[usize::from(is_reversed)].iter().all(|rule| self.satisfies(rule))
            && (!self.blackboard.closures.is_locked(id, self.world)
                || rules.iter().flatten().any(|rule| self.owns(rule)))
    }

    /// Whether the person may go into a building by its door. Only a link there can bar the way.
    pub fn may_enter(&self, door: glam::Vec3) -> bool {
        /// The metres from a building's door within which a link is that door.
        const DOORWAY: f32 = 2.0;
        let mut passages = self.world.doors_at(door, DOORWAY).peekable();
        passages.peek().is_none() || passages.any(|passage| self.may_pass(passage))
    }

    /// Whether the rule names the person, or the person's faction, as the owner.
    fn owns(&self, rule: &AccessRule) -> bool {
        let names =
            self.identity.map_or([None; 2], |who| [who.name.as_deref(), who.faction.as_deref()]);
        rule.owner.is_some() && names.contains(&rule.owner.as_deref())
    }

    /// Whether the person is the rule's owner or meets its access condition.
    pub(crate) fn satisfies(&self, rule: &AccessRule) -> bool {
        self.owns(rule) || rule.access.as_ref().is_some_and(|access| access.holds(self))
    }

    /// The value of a fact. A faction fact is read for `faction`, or by default for the person's
    /// own. A person without a faction gets the fact's default.
    pub(crate) fn fact_value(
        self,
        scope: Scope,
        faction: Option<&str>,
        name: &str,
    ) -> Option<&'a FactValue> {
        let own = self.identity.and_then(|identity| identity.faction.as_deref());
        let owner = match scope {
            Scope::World => FactOwner::World,
            Scope::Faction => FactOwner::Faction(faction.or(own).unwrap_or_default()),
            Scope::Agent => FactOwner::Agent(self.agent?),
        };
        self.blackboard.fact(owner, name, self.world)
    }
}

impl ConditionContext for Situation<'_> {
    fn fact(&self, scope: Scope, faction: Option<&str>, name: &str) -> Option<&FactValue> {
        self.fact_value(scope, faction, name)
    }

    fn identity(&self) -> Option<&Identity> {
        self.identity
    }

    fn date(&self) -> Date {
        Self::date(self)
    }
}
