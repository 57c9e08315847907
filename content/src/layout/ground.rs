//! What people walk on. Pieces that touch or overlap at about one height are one surface.

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    one,
    position::{points, rings},
};
use crate::layout::Point;

/// A strip that people walk along. Ways join wherever they meet or cross at one height.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WayDef {
    /// For messages.
    pub name: Option<String>,
    /// Its middle line.
    #[serde(deserialize_with = "points")]
    #[schemars(with = "Vec<Point>")]
    pub points: Vec<Vec3>,
    /// Metres.
    pub width: f32,
    /// How many metres a walker would go round to avoid one metre of it: 1 or more.
    #[serde(default = "one")]
    pub cost: f32,
    /// Whether it leads through any obstacle or building in its path, as an archway does.
    #[serde(default)]
    pub passage: bool,
}

impl WayDef {
    /// An ordinary way.
    pub fn new(points: Vec<Vec3>, width: f32) -> Self {
        Self { name: None, points, width, cost: 1.0, passage: false }
    }
}

/// Open ground, such as a square or a lawn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AreaDef {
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
    /// As for a way. Of areas that overlap, the later one's cost applies.
    #[serde(default = "one")]
    pub cost: f32,
    /// Whether its cost also applies to the ways that cross it, as a puddle's would.
    #[serde(default)]
    pub covers: bool,
}

impl AreaDef {
    /// Ordinary ground with no holes.
    pub fn new(outline: Vec<Vec3>) -> Self {
        Self { name: None, outline, holes: Vec::new(), cost: 1.0, covers: false }
    }
}

/// Walkable triangles, as an engine exports its navigation mesh. Floors may lie over each other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MeshDef {
    /// For messages.
    pub name: Option<String>,
    /// The corners.
    #[serde(deserialize_with = "points")]
    #[schemars(with = "Vec<Point>")]
    pub vertices: Vec<Vec3>,
    /// Three indices into `vertices` each, from 0, in either order.
    pub triangles: Vec<[u32; 3]>,
    /// Metres by which the engine has already drawn it back from the walls.
    #[serde(default)]
    pub inset: f32,
    /// As for a way.
    #[serde(default = "one")]
    pub cost: f32,
}

impl MeshDef {
    /// A mesh that reaches right up to its walls.
    pub fn new(vertices: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { name: None, vertices, triangles, inset: 0.0, cost: 1.0 }
    }
}
