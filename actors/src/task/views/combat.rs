//! The view through which a task fights. It turns a fighter's style and weapons into a tactic, by
//! rules that are tried in order and a weighted random choice of weapon.

use crate::npc::Attack;
use crate::npc::systems::body::recovery;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use townsfolk_content::{CombatStyle, StyleRule, StyleTrigger, WeaponChoice, Wield};
use townsfolk_messages::{
    AgentId, Tag,
    channel::TaskKey,
    combat::{AttackAttempt, CombatMode},
    order::TaskSpec,
    perception::FactionMember,
    request::Question,
};

use crate::{
    npc::{
        NpcRecord,
        systems::{crimes, possessions, requests},
    },
    perception::SenseProfile,
    turn::TurnContext,
};

/// How an agent should fight until it next decides.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tactic {
    /// The combat mode that the task should be in.
    pub mode: CombatMode,
    /// The weapon to attack with.
    pub weapon: Option<Wielding>,
    /// A task to run instead of attacking.
    pub task: Option<TaskSpec>,
    /// The least and the greatest distance to keep from the target while shooting, in metres.
    pub distance: [f32; 2],
    /// Seconds from the end of one attack to the start of the next.
    pub pause: f32,
    /// Whether to circle the target between attacks.
    pub strafes: bool,
    /// Whether to shoot from cover.
    pub takes_cover: bool,
}

/// A weapon in a fighter's hands.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wielding {
    /// The weapon's name in the `weapon` settings.
    pub name: String,
    /// The animation of an attack.
    pub cue: String,
    /// How far the weapon reaches, in metres.
    pub reach: f32,
    /// Seconds from the start of an attack to the blow.
    pub windup: f32,
    /// Seconds from the blow to the end of the attack.
    pub recovery: f32,
    /// Whether the weapon is shot or thrown.
    pub is_ranged: bool,
}

/// The agent's combat style and weapons. This view never picks a target: see
/// [`Senses::threat`](crate::task::Senses::threat) for that.
pub struct Combat<'a> {
    pub(in crate::task) turn: &'a mut TurnContext,
    pub(in crate::task) record: &'a mut NpcRecord,
    pub(in crate::task) key: TaskKey,
}

impl Combat<'_> {
    /// Whether a weapon or a rule of the style may be used now.
    fn is_off_cooldown(&self, name: Tag) -> bool {
        let memory = self.record.perception.as_ref();
        memory.is_none_or(|memory| memory.is_off_cooldown(name, self.turn.now))
    }

    fn start_cooldown(&mut self, name: Tag, seconds: f32) {
        if seconds > 0.0 {
            let until = self.turn.tick_after(seconds);
            self.record.edit_perception(self.turn).start_cooldown(name, until, self.turn.now);
        }
    }

    fn has_item(&self, item: &str) -> bool {
        possessions::has(self.record, item)
    }

    /// Draws one of `choices` at random, by weight. Only weapons count that pass `suits`, are owned
    /// or natural, have ammunition, and are off cooldown.
    fn choose_weapon(
        &mut self,
        choices: &[WeaponChoice],
        suits: impl Fn(&Wield) -> bool,
    ) -> Option<Wielding> {
        let static_data = self.turn.static_data.clone();
        let wield = |choice: &WeaponChoice| {
            static_data.world.settings.weapon[&choice.weapon].wield.as_ref()
        };
        let is_usable = |choice: &WeaponChoice| {
            let is_at_hand = |it: &Wield| {
                (it.natural || self.has_item(&choice.weapon))
                    && it.ammunition.as_ref().is_none_or(|item| self.has_item(item))
            };
            wield(choice).is_some_and(|it| suits(it) && is_at_hand(it))
                && self.is_off_cooldown(Tag::new(&choice.weapon))
        };
        let weights: Vec<_> =
            choices.iter().map(|it| if is_usable(it) { it.weight } else { 0.0 }).collect();
        let choice = &choices[self.turn.random.weighted(weights)?];
        let &Wield { reach, windup, recovery, ranged, ref cue, .. } = wield(choice)?;
        Some(Wielding {
            name: choice.weapon.clone(),
            cue: cue.as_ref().unwrap_or(&choice.weapon).clone(),
            reach,
            windup,
            recovery,
            is_ranged: ranged,
        })
    }

    /// The first rule of the style that is triggered, is off cooldown and passes its chance. A
    /// rule's cooldown starts even if its chance fails.
    fn triggered_rule<'a>(
        &mut self,
        style: &'a CombatStyle,
        distance: f32,
    ) -> Option<&'a StyleRule> {
        let seconds_since_hurt =
            self.record.awareness().and_then(|awareness| awareness.last_hurt).map(|tick| {
                self.turn.now.since(tick) as f32 * self.turn.static_data.world.clock.step()
            });
        for (index, rule) in style.rules.iter().enumerate() {
            let is_triggered = match rule.on {
                StyleTrigger::Damage => {
                    seconds_since_hurt.is_some_and(|seconds| seconds <= rule.value)
                }
                StyleTrigger::LowHealth => self.record.vitals.health() < rule.value,
                StyleTrigger::Nearer => distance < rule.value,
                StyleTrigger::Farther => distance > rule.value,
            };
            if !is_triggered {
                continue;
            }
            let name = Tag::new(&format!("rule {index}"));
            if self.is_off_cooldown(name) {
                self.start_cooldown(name, rule.cooldown);
                if self.turn.random.chance(rule.chance) {
                    return Some(rule);
                }
            }
        }
        None
    }

    /// Picks the combat mode and its weapon. A triggered rule sets the mode. With no rule, an
    /// ability that reaches the target comes first, and then a weapon that suits the distance.
    fn choose_mode(
        &mut self,
        style: &CombatStyle,
        rule: Option<&StyleRule>,
        distance: f32,
    ) -> (CombatMode, Option<Wielding>) {
        let prefers_ranged = match rule.map(|rule| rule.then) {
            Some(CombatMode::Melee) => false,
            Some(CombatMode::Ranged) => true,
            Some(mode) => return (mode, None),
            None => match self.choose_weapon(&style.abilities, |it| distance <= it.reach) {
                Some(ability) => return (CombatMode::Override, Some(ability)),
                None => distance > style.ranged_beyond,
            },
        };
        let weapon = self
            .choose_weapon(&style.weapons, |it| it.ranged == prefers_ranged)
            .or_else(|| self.choose_weapon(&style.weapons, |_| true));
        let mode = match &weapon {
            Some(weapon) if weapon.is_ranged => CombatMode::Ranged,
            Some(_) => CombatMode::Melee,
            None => CombatMode::Fallback,
        };
        (mode, weapon)
    }

    /// Decides how to fight a target that is `distance` metres away. Frames show the chosen mode
    /// and weapon until the task ends.
    pub fn tactic(&mut self, distance: f32) -> Tactic {
        let static_data = self.turn.static_data.clone();
        let SenseProfile { style, fighter, .. } =
            static_data.sense_profiles.of(self.record.identity.as_deref());
        let settings = &static_data.world.settings.combat;
        let rule = self.triggered_rule(style, distance);
        let (mode, weapon) = self.choose_mode(style, rule, distance);
        let task = match mode {
            CombatMode::Fallback => Some(style.fallback.as_ref().unwrap_or(&settings.fallback)),
            _ => rule.and_then(|rule| rule.task.as_ref()),
        };
        let combat = Some((self.key, mode, weapon.as_ref().map(|it| it.name.clone())));
        if self.record.awareness().is_some_and(|awareness| awareness.combat != combat)
            && let Some(awareness) = self.record.edit_awareness(self.turn)
        {
            awareness.combat = combat;
        }
        let [shortest, longest] = settings.pause.ends();
        let aggression =
            (fighter.aggression * self.turn.blackboard.difficulty(&static_data.world)).min(1.0);
        let pause =
            (longest + (shortest - longest) * aggression) * self.turn.random.between(0.7, 1.3);
        Tactic {
            mode,
            weapon,
            task: task.cloned(),
            distance: style.distance.ends(),
            pause,
            strafes: style.strafes,
            takes_cover: style.takes_cover,
        }
    }

    /// The tactic by which the agent leaves a fight.
    pub fn withdrawal(&self) -> Tactic {
        let static_data = &self.turn.static_data;
        let style = &static_data.sense_profiles.of(self.record.identity.as_deref()).style;
        let task = style.fallback.as_ref().unwrap_or(&static_data.world.settings.combat.fallback);
        Tactic { mode: CombatMode::Fallback, task: Some(task.clone()), ..Tactic::default() }
    }

    /// Attacks someone with a weapon, which uses its ammunition and starts its cooldown. The host
    /// resolves the attack if it serves attacks, and otherwise the victim does. Returns false, and
    /// does nothing, if the agent does not have the weapon or its ammunition.
    pub fn attack(&mut self, target: AgentId, weapon: &str) -> bool {
        let static_data = self.turn.static_data.clone();
        let settings = &static_data.world.settings;
        let SenseProfile { style, fighter, .. } =
            static_data.sense_profiles.of(self.record.identity.as_deref());
        let Some(wield) = settings
            .weapon
            .get(weapon)
            .and_then(|it| it.wield.as_ref())
            .filter(|it| it.natural || self.has_item(weapon))
        else {
            return false;
        };
        if wield.ammunition.as_deref().is_some_and(|item| {
            possessions::add_or_remove(self.record, &item.into(), -1, self.turn).is_err()
        }) {
            return false;
        }
        let choice = style.abilities.iter().chain(&style.weapons).find(|it| it.weapon == weapon);
        self.start_cooldown(Tag::new(weapon), choice.map_or(0.0, |it| it.cooldown));
        if wield.ammunition.is_some() {
            recovery::begin(self.record, self.turn);
        }
        // A swing that misses starts a fight too.
        if crimes::aggression(self.record, self.turn).is_none_or(|it| it.other != target) {
            let attack = Attack {
                other: target,
                tick: self.turn.now,
                is_unarmed: settings.weapon[weapon].unarmed,
            };
            self.record.edit_perception(self.turn).note_victim(attack);
        }
        if let Some(action) = &wield.action {
            let victim = FactionMember { agent: target, faction: self.turn.faction_of(target) };
            crimes::emit_action(
                self.record,
                Tag::new(&settings.action[action].tag),
                Some(victim),
                self.turn,
            );
        }
        let skill = (fighter.skill * self.turn.blackboard.difficulty(&static_data.world)).min(1.0);
        let [worst, best] = settings.combat.aim.ends();
        let chance = ((worst + (best - worst) * skill) * wield.accuracy).min(1.0);
        let question = Question::Attack { target, weapon: weapon.into(), chance };
        if self.turn.blackboard.is_answered_by_host(&question) {
            requests::withdraw(
                self.record,
                |open| matches!(open.question, Question::Attack { .. }),
                self.turn,
            );
            requests::start(self.record, question, 1, self.key, self.turn);
        } else {
            self.turn.send(
                target,
                Arc::new(AttackAttempt {
                    weapon: weapon.into(),
                    from: self.turn.position(),
                    hit_chance: chance,
                }),
            );
        }
        true
    }
}
