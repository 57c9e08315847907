//! The messages between an attacker and its victim, and the results of attacks.

use std::sync::Arc;

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Tag;

/// The topic of the note that tells a fighter's tasks that it has defended itself. The note's value
/// is 0 for a dodge and 1 for a block.
pub const DEFENDED: Tag = Tag::new("combat.defended");

/// The topic of the note that wakes a person who is knocked out.
pub const ROUSE: Tag = Tag::new("rouse");

/// The way in which a person is fighting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CombatMode {
    /// The person is not fighting.
    #[default]
    None,
    /// The person fights at close quarters.
    Melee,
    /// The person fights from a distance.
    Ranged,
    /// The person uses an ability, or runs a task that its combat style names.
    Override,
    /// The person has nothing to fight with, or is withdrawing from the fight.
    Fallback,
}

/// How an attack ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AttackResult {
    /// The attack landed.
    Hit,
    /// The attack went wide, fell short, or hit a wall.
    Missed,
    /// The victim parried the attack.
    Blocked,
    /// The victim got out of the way.
    Dodged,
}

/// An attack, as it is sent to its victim. The victim works out the result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttackAttempt {
    /// The name of the weapon's row in the `weapon` settings.
    pub weapon: String,
    /// The attacker's position.
    pub from: Vec3,
    /// The probability that the attack is on target, from 0 to 1.
    pub hit_chance: f32,
}

/// An [`AttackAttempt`] as mail, behind a pointer to keep envelopes small.
pub type Attack = Arc<AttackAttempt>;

/// Tells an attacker that it has hurt the sender. The attacker then shows its action to bystanders,
/// because only the attacker knows its own position and concealment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wounded {
    /// The tag of the name of the victim's faction.
    pub faction: Option<Tag>,
    /// Whether the victim died.
    pub is_fatal: bool,
    /// Whether the blow was dealt without a weapon.
    #[serde(default)]
    pub is_unarmed: bool,
    /// Whether the victim is a creature.
    #[serde(default)]
    pub is_a_creature: bool,
    /// Whether the victim had struck first, and is no keeper of order.
    #[serde(default)]
    pub is_self_defence: bool,
}

messages!(AttackAttempt, Wounded);
