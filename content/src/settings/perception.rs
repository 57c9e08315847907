//! The settings for what people notice, how much it alarms them, and whom they count as friends.

use std::collections::BTreeMap;

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use townsfolk_messages::Tag;

use crate::{
    condition::Condition,
    layout::{Point, points},
    serde_defaults::{one, yes},
};

/// The tags under which the response table lists each [`AwarenessResponse`], in the order of that
/// enum's variants.
pub const AWARENESS_RESPONSE_TAGS: [&str; 7] = [
    "Awareness.Investigate",
    "Awareness.Afraid",
    "Awareness.Angry",
    "Awareness.Flee",
    "Awareness.Challenge",
    "Awareness.Report",
    "Awareness.Stare",
];

/// What a person wants to do about a threat at some level of awareness. Each choice but `nothing`
/// selects an `Awareness` row of the response table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AwarenessResponse {
    Investigate,
    Afraid,
    Angry,
    Flee,
    Challenge,
    Report,
    Stare,
    Nothing,
}

impl AwarenessResponse {
    /// Returns the tag of the matching row in the response table, or `None` for `Nothing`.
    pub fn tag(self) -> Option<Tag> {
        AWARENESS_RESPONSE_TAGS.get(self as usize).map(|name| Tag::new(name))
    }
}

/// How one type of person senses threats and responds to them.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Perception {
    /// The sight range, in metres.
    #[serde(default = "default_sight")]
    pub sight: f32,
    /// The full angle of the view cone, in degrees.
    #[serde(default = "default_cone")]
    pub cone: f32,
    /// A factor on how much a sound alarms the person.
    #[serde(default = "one")]
    pub hearing: f32,
    /// Whether the person sees those who are in stealth.
    #[serde(default)]
    pub perceives_stealth: bool,
    /// The person's response on becoming curious.
    pub on_curious: AwarenessResponse,
    /// The person's response on becoming suspicious.
    pub on_suspicious: AwarenessResponse,
    /// The person's response on becoming alert.
    pub on_alert: AwarenessResponse,
    /// The name of the `sensitivity` profile for what the person perceives first-hand.
    pub broadcast: String,
    /// The name of the `sensitivity` profile for what others tell the person.
    pub receiving: String,
    /// The person's weight among the members of a shared alert.
    #[serde(default = "one")]
    pub influence: f32,
    /// Whether the person treats a player as an enemy, unless the player is of the same or a
    /// friendly faction.
    #[serde(default)]
    pub hostile: bool,
    /// Whether the person reports witnessed crimes to someone who keeps order.
    #[serde(default)]
    pub reports: bool,
    /// Whether the person takes crime reports and challenges culprits, as a guard does. Such a
    /// person's own actions are never crimes.
    #[serde(default)]
    pub keeps_order: bool,
    /// The metres from where it was interrupted at which the person gives up a chase. By default there
    /// is no limit.
    pub chase: Option<f32>,
    /// The tags of stimuli whose rows in the response table do not apply to the person.
    #[serde(default)]
    pub ignores: Vec<String>,
}

fn default_sight() -> f32 {
    25.0
}

fn default_cone() -> f32 {
    140.0
}

/// A sensitivity profile, which scales the threat of each action that a person perceives.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sensitivity {
    /// The share of a threat that is passed on to others. In a `receiving` profile, it is the share
    /// that is taken in.
    #[serde(default = "one")]
    pub propagation: f32,
    /// Threat factors by action tag. The most specific tag applies, and an action with no matching
    /// tag counts in full.
    #[serde(default)]
    pub event: BTreeMap<String, RelationFactors>,
}

/// A factor that can depend on how the perceiver's faction regards the other person's.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RelationFactors {
    /// The factor for any relation that has no factor of its own here.
    #[serde(default = "one")]
    pub multiplier: f32,
    /// The factor for someone of the same faction.
    pub own: Option<f32>,
    /// The factor for someone of a friendly faction.
    pub friendly: Option<f32>,
    /// The factor for someone of an enemy faction.
    pub enemy: Option<f32>,
}

impl RelationFactors {
    /// Returns the factors for the relations own, friendly, neutral and enemy, in that order.
    pub fn factors(&self) -> [f32; 4] {
        [self.own, self.friendly, None, self.enemy].map(|it| it.unwrap_or(self.multiplier))
    }
}

/// Something that a person can be perceived to do, such as stealing, or to be, such as an enemy.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Action {
    /// The action's tag, such as `Action.Crime.Stole`.
    pub tag: String,
    /// How far the action can raise awareness, which is full at 1. A value above 1 only makes it
    /// outrank other threats.
    pub threat: f32,
    /// Whether witnesses remember the action as a crime, and how someone who keeps order responds
    /// to it.
    #[serde(default)]
    pub crime: Crime,
    /// The kind of stimulus that the action makes, through which it is heard.
    pub stimulus: Option<String>,
    /// Whether the action can be seen.
    #[serde(default = "yes")]
    pub visible: bool,
}

/// How serious a crime an action is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Crime {
    #[default]
    None,
    /// Someone who keeps order challenges the culprit first.
    Petty,
    /// Someone who keeps order fights the culprit.
    Grave,
}

/// How a faction regards other factions. They regard it in the same way, unless their own rows say
/// otherwise.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Affiliation {
    /// The friendly factions. Harm to their members counts as harm to this faction.
    #[serde(default)]
    pub friends: Vec<String>,
    /// The enemy factions. Their members are a threat on sight.
    #[serde(default)]
    pub enemies: Vec<String>,
}

/// A volume that obscures sight, or that only some people may enter.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Zone {
    /// The zone's corners, in order round it.
    #[serde(deserialize_with = "points")]
    #[schemars(with = "Vec<Point>")]
    pub outline: Vec<Vec3>,
    /// The zone's height above its lowest corner, in metres.
    #[serde(default = "default_height")]
    pub height: f32,
    /// A factor, from 0 to 1, on the range of sight into the zone and through it.
    #[serde(default = "one")]
    pub visibility: f32,
    /// Whether those in the zone are seen as far by night as by day.
    #[serde(default)]
    pub lit: bool,
    /// The condition that a person must meet to be in the zone. Anyone else is trespassing.
    pub access: Option<Condition>,
    /// The zone is active only while this condition holds.
    pub when: Option<Condition>,
}

fn default_height() -> f32 {
    2.5
}
