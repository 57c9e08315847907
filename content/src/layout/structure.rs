//! What stands on the ground, and the links through and over it.

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    point,
    position::{points, rings},
    yes,
};
use crate::{Condition, layout::Point};

/// Something in the way of walking, of sight, or both. It stands at its lowest corner's height.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ObstacleDef {
    /// For messages.
    pub name: Option<String>,
    /// Its corners, in either order.
    #[serde(deserialize_with = "points")]
    #[schemars(with = "Vec<Point>")]
    pub outline: Vec<Vec3>,
    /// The outlines of its holes.
    #[serde(default, deserialize_with = "rings")]
    #[schemars(with = "Vec<Vec<Point>>")]
    pub holes: Vec<Vec<Vec3>>,
    /// With this, `outline` is the open middle line of a wall or a fence, so many metres thick.
    pub thickness: Option<f32>,
    /// Metres up to which it blocks sight. Water has 0.
    pub height: f32,
    /// Whether it blocks walking. A bush or a curtain does not.
    #[serde(default = "yes")]
    pub solid: bool,
}

impl ObstacleDef {
    /// A solid block.
    pub fn new(outline: Vec<Vec3>, height: f32) -> Self {
        Self { name: None, outline, holes: Vec::new(), thickness: None, height, solid: true }
    }
}

/// What a building is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BuildingUse {
    /// People live there.
    Home,
    /// People work there.
    Workplace,
    /// People work and buy there.
    Shop,
    /// Nobody has business there.
    #[default]
    Other,
}

/// A solid block with a name, a use and entrances. Rooms within its outline can be walked in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct BuildingDef {
    /// Unique in the world. Going to it means going to its first door.
    pub name: String,
    /// Its corners, in either order.
    #[serde(deserialize_with = "points")]
    #[schemars(with = "Vec<Point>")]
    pub outline: Vec<Vec3>,
    /// The outlines of its holes.
    #[serde(default, deserialize_with = "rings")]
    #[schemars(with = "Vec<Vec<Point>>")]
    pub holes: Vec<Vec<Vec3>>,
    /// Metres.
    pub height: f32,
    /// What it is for.
    #[serde(default, rename = "use")]
    pub purpose: BuildingUse,
    /// Where one stands, just outside, to go in.
    #[serde(default, deserialize_with = "points")]
    #[schemars(with = "Vec<Point>")]
    pub doors: Vec<Vec3>,
}

impl BuildingDef {
    /// A building with no use and no door.
    pub fn new(name: impl Into<String>, outline: Vec<Vec3>, height: f32) -> Self {
        Self {
            name: name.into(),
            outline,
            holes: Vec::new(),
            height,
            purpose: BuildingUse::Other,
            doors: Vec::new(),
        }
    }
}

/// A floor with walls all round. Doors lead through them, and ways inside it serve as stairs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RoomDef {
    /// Unique in the world.
    pub name: String,
    /// Its corners, in either order.
    #[serde(deserialize_with = "points")]
    #[schemars(with = "Vec<Point>")]
    pub outline: Vec<Vec3>,
    /// The outlines of its holes.
    #[serde(default, deserialize_with = "rings")]
    #[schemars(with = "Vec<Vec<Point>>")]
    pub holes: Vec<Vec<Vec3>>,
    /// The person or faction that may always pass, even through a lock. Without `access`, nobody else may.
    pub owner: Option<String>,
    /// A condition on who else may come in.
    pub access: Option<Condition>,
}

impl RoomDef {
    /// A room that anyone may enter.
    pub fn new(name: impl Into<String>, outline: Vec<Vec3>) -> Self {
        Self { name: name.into(), outline, holes: Vec::new(), owner: None, access: None }
    }
}

/// How a link is crossed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LinkKind {
    /// At a walk. Any choke point can be given one, to have people queue for it.
    #[default]
    Door,
    /// By climbing.
    Ladder,
    /// In a leap.
    Jump,
}

/// A straight connection between two spots on the ground, which people claim and queue for.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LinkDef {
    /// Unique in the world.
    pub name: String,
    /// How it is crossed.
    #[serde(default)]
    pub kind: LinkKind,
    /// Where one stands at one end, clear of the walls.
    #[serde(deserialize_with = "point")]
    #[schemars(with = "Point")]
    pub from: Vec3,
    /// And at the other.
    #[serde(deserialize_with = "point")]
    #[schemars(with = "Point")]
    pub to: Vec3,
    /// Whether it leads only from `from` to `to`.
    #[serde(default)]
    pub one_way: bool,
    /// How many may use it at once, all in one direction: 1 to 64. By default, 1.
    pub capacity: Option<u16>,
    /// Metres across which a door closes the ground half-way between its ends. By default, 2.
    pub width: Option<f32>,
    /// Whether it starts locked.
    #[serde(default)]
    pub locked: bool,
    /// The person or faction that may always pass, even through a lock. Without `access`, nobody else may.
    pub owner: Option<String>,
    /// A condition on who else may go from `from` to `to`. Anyone may come back.
    pub access: Option<Condition>,
}

impl LinkDef {
    /// An open link for one at a time, both ways.
    pub fn new(name: impl Into<String>, kind: LinkKind, from: Vec3, to: Vec3) -> Self {
        Self {
            name: name.into(),
            kind,
            from,
            to,
            one_way: false,
            capacity: None,
            width: None,
            locked: false,
            owner: None,
            access: None,
        }
    }
}
