//! The settings for stimuli and the responses to them, and for weapons, hits and health.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{channel::Channel, impact::BodyPart, order::TaskSpec};

use super::Wield;
use crate::{condition::Condition, serde_defaults::one, task_schema::TaskSchema};

/// A kind of event that people nearby notice, such as a gunshot.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StimulusKind {
    /// The stimulus's tag, such as `Stimulus.Threat.Gunshot`.
    pub tag: String,
    /// The radius within which people notice the stimulus, in metres.
    pub radius: f32,
    /// The stimulus's rank. When there are too many stimuli at once, only the strongest count.
    pub strength: f32,
    /// The name of the weapon that strikes everyone within `blast` of the stimulus.
    pub weapon: Option<String>,
    /// The distance, in metres, at which that weapon's blow has faded to nothing.
    #[serde(default)]
    pub blast: f32,
    /// How far hearing the stimulus from close by raises awareness, which is full at 1.
    #[serde(default)]
    pub threat: f32,
    /// The seconds for which routes avoid the stimulus's radius after it has occurred.
    #[serde(default)]
    pub hazard: f32,
}

/// A row of the response table, which says how people respond to the stimuli with one tag.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Response {
    /// The task to run. A row without a task means that people do not respond.
    #[schemars(with = "Option<TaskSchema>")]
    pub task: Option<TaskSpec>,
    /// The response's priority. It interrupts any running response with a lower priority.
    #[serde(default)]
    pub priority: u8,
    /// The row applies only to people for whom this condition holds.
    pub when: Option<Condition>,
    /// Whether people who sit in a vehicle ignore the stimulus.
    #[serde(default)]
    pub on_foot: bool,
    /// The chance, from 0 to 1, that a person responds at all.
    #[serde(default = "one")]
    pub chance: f32,
    /// The channel that the task runs on: `primary`, `secondary`, `movement` or `animation`.
    #[serde(default)]
    pub channel: Channel,
    /// Seconds for which the response may still start, while something of higher priority holds it
    /// back.
    #[serde(default)]
    pub waits: f32,
    /// Seconds after the response ends before it can start again.
    #[serde(default)]
    pub cooldown: f32,
    /// The tags of the stimuli that are ignored while the response runs.
    #[serde(default)]
    pub suppresses: Vec<String>,
}

/// The damage and the push of a weapon's blows.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Weapon {
    /// Whether a blow is only the action `brawled`, and not `dealt_damage`.
    #[serde(default)]
    pub unarmed: bool,
    /// The share of full health that a blow takes.
    pub damage: f32,
    /// The extra share of full health that a blow takes for each metre a second of closing speed.
    #[serde(default)]
    pub damage_per_speed: f32,
    /// The share of a vehicle's full health that a blow takes.
    #[serde(default)]
    pub vehicle_damage: f32,
    /// The speed that a blow adds to the victim's body, in metres a second.
    pub push: f32,
    /// The task that takes over the victim's body. The default is `health.reaction`.
    #[schemars(with = "Option<TaskSchema>")]
    pub reaction: Option<TaskSpec>,
    /// A kind of stimulus that the victim responds to afterwards.
    pub stimulus: Option<String>,
    /// How people fight with the weapon. Without this, only the game can deal its blows.
    pub wield: Option<Wield>,
}

/// Factors on the effects of a blow.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HitFactors {
    /// A factor on how hard the blow pushes.
    pub push: f32,
    /// A factor on how much health the blow takes.
    pub damage: f32,
}

/// The factors on a blow for each body part that it can hit.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BodyPartFactors {
    pub(crate) head: HitFactors,
    pub(crate) torso: HitFactors,
    pub(crate) arm: HitFactors,
    pub(crate) leg: HitFactors,
}

impl BodyPartFactors {
    /// Returns the factors for a blow to `part`.
    pub fn of(&self, part: BodyPart) -> HitFactors {
        match part {
            BodyPart::Head => self.head,
            BodyPart::Arm => self.arm,
            BodyPart::Leg => self.leg,
            _ => self.torso,
        }
    }
}

/// Who keeps people's health: `town` or `host`. With `host`, blows do no damage except what the
/// game reports.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HealthOwner {
    Town,
    Host,
}

/// Who keeps health, and how people react to blows.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HealthSettings {
    pub owner: HealthOwner,
    pub corpse: f32,
    /// The share of full health that a person other than a player regains in a game hour, outside a fight.
    pub healing: f32,
    #[schemars(with = "TaskSchema")]
    pub reaction: TaskSpec,
    #[schemars(with = "TaskSchema")]
    pub when_unsteady: TaskSpec,
    #[schemars(with = "TaskSchema")]
    pub when_down: TaskSpec,
    pub part: BodyPartFactors,
    pub action: BTreeMap<String, HitFactors>,
}
