//! Blows, health, and the data that passes between a physical reaction and the physics.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::AgentId;

/// Where a blow lands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it")]
pub enum BodyPart {
    Head,
    #[default]
    Torso,
    Arm,
    Leg,
}

/// A blow as its attacker describes it, before the victim's state is taken into account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blow {
    /// The name of the weapon's row in the `weapon` settings.
    pub weapon: String,
    /// The direction of the push as a unit vector, or zero for a push from the front.
    pub direction: Vec3,
    /// Where the blow lands, if the attacker says.
    pub position: Option<Vec3>,
    pub part: Option<BodyPart>,
    /// The velocity of whatever struck, in metres a second.
    pub velocity: Option<Vec3>,
    /// The factors on the weapon's push and on its damage, in that order.
    pub force: [f32; 2],
    /// The share of health that the blow takes, in place of the weapon's own damage.
    pub damage: Option<f32>,
    /// Whether the blow kills regardless of its damage.
    pub is_fatal: bool,
    /// Whether the victim is on stairs. If absent, the runtime works that out.
    pub is_on_stairs: Option<bool>,
    pub attacker: Option<AgentId>,
}

impl Blow {
    /// A blow to the torso, with the weapon's usual force.
    pub fn plain(weapon: String, direction: Vec3) -> Self {
        Self {
            weapon,
            direction,
            position: None,
            part: None,
            velocity: None,
            force: [1.0; 2],
            damage: None,
            is_fatal: false,
            is_on_stairs: None,
            attacker: None,
        }
    }
}

/// A blow together with the state of the person who took it. A physical reaction chooses its
/// parameters from this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Impact {
    /// The name of the weapon's row in the `weapon` settings.
    pub weapon: String,
    /// Where the blow landed.
    pub position: Vec3,
    /// The direction of the push, as a unit vector.
    pub direction: Vec3,
    /// The strength of the push in metres a second. It depends on the weapon, the attacker's action
    /// and strength, and the body part that was hit.
    pub push: f32,
    /// The speed at which whatever struck was approaching the person, in metres a second.
    pub closing_speed: f32,
    /// The body part that was hit.
    pub part: BodyPart,
    /// Who dealt the blow.
    pub attacker: Option<AgentId>,
    /// The person's armour, from 0 to 1.
    pub armour: f32,
    /// Whether the blow killed the person.
    pub is_fatal: bool,
    /// Whether the person is a player.
    pub is_player: bool,
    /// Whether the person holds a weapon.
    pub is_armed: bool,
    /// Whether the person is on stairs.
    pub is_on_stairs: bool,
    /// Whether the person was on the ground already.
    pub is_down: bool,
}

#[doc(hidden)]
impl From<&Blow> for Impact {
    /// Copies what the blow says. The fields that depend on the victim are left at zero.
    fn from(blow: &Blow) -> Self {
        Self {
            weapon: blow.weapon.clone(),
            position: blow.position.unwrap_or_default(),
            direction: blow.direction,
            push: 0.0,
            closing_speed: 0.0,
            part: blow.part.unwrap_or_default(),
            attacker: blow.attacker,
            armour: 0.0,
            is_fatal: false,
            is_player: false,
            is_armed: false,
            is_on_stairs: false,
            is_down: false,
        }
    }
}

/// What the physics is to do with a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PhysicsMode {
    /// Absorb the push on the spot. Answer `balanced`, `staggering` or `toppled`.
    Balance,
    /// Take steps to stay up. Answer `balanced` or `toppled`.
    Stumble,
    /// Go down, and protect the body. Answer `settled`.
    Fall,
    /// Lie with the given stiffness. Answer `settled`.
    Limp,
    /// Give the body back to animation. Answer `done`.
    Blend,
}

/// The parameters of a physical reaction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Shove {
    /// The change of the body's velocity, in metres a second.
    pub push: Vec3,
    /// The body part to which the push is applied.
    pub part: BodyPart,
    /// The greatest push that leaves the person on its feet, in metres a second.
    pub balance: f32,
    /// Muscle tone, from 0 to 1.
    pub stiffness: f32,
    /// Whether a hand keeps hold of a weapon.
    pub keeps_weapon: bool,
}

impl Default for Shove {
    fn default() -> Self {
        Self {
            push: Vec3::ZERO,
            part: BodyPart::Torso,
            balance: 3.0,
            stiffness: 0.7,
            keeps_weapon: false,
        }
    }
}

/// The built-in mover's report on a body that has been thrown.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlightReport {
    /// The revision of the intent that threw the body.
    pub revision: u32,
    /// The downward speed in metres a second: the present speed in flight, or at rest that of the
    /// hardest landing.
    pub speed: f32,
    /// Whether the body has stopped moving.
    pub is_at_rest: bool,
}

/// A [`Blow`] from a vehicle, as mail.
pub type RunOver = Arc<Blow>;

messages!(FlightReport, Blow);

/// A person's state of health.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Vitals {
    /// The share of its health that the person has lost, from 0 to 1. At 1 the person is dead.
    pub harm: f32,
    /// The share of a blow's damage that the person is spared, from 0 to 1.
    pub armour: f32,
    /// Whether the person holds a weapon.
    pub is_armed: bool,
    /// Whether animation or physics controls the body.
    pub footing: Footing,
}

impl Vitals {
    /// The health that the person has left, from 1 down to 0.
    pub fn health(&self) -> f32 {
        1.0 - self.harm
    }

    /// Whether the person has no health left.
    pub fn is_dead(&self) -> bool {
        self.harm >= 1.0
    }
}

/// Whether animation or physics controls a body, and whether the body is upright.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Footing {
    /// Animation controls the body.
    #[default]
    Steady,
    /// Physics controls the body, which is still on its feet.
    Unsteady,
    /// The body is on the ground, or falling to it.
    Down,
}
