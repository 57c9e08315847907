//! The ground that people walk on: ways, areas and meshes. Pieces that touch or overlap at about
//! the same height form one surface.

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Point, points, rings};
use crate::serde_defaults::one;

/// A strip that people walk along. Ways join wherever they meet or cross at one height.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WayDef {
    /// A name to show in messages.
    pub name: Option<String>,
    /// The points of the way's centre line.
    #[serde(deserialize_with = "points")]
    #[schemars(with = "Vec<Point>")]
    pub points: Vec<Vec3>,
    /// The way's width, in metres.
    pub width: f32,
    /// The path cost, 1 or more: how many metres of detour a walker accepts to avoid one metre of
    /// this way.
    #[serde(default = "one")]
    pub cost: f32,
    /// Whether the way leads through any obstacle or building in its path, as an archway does.
    #[serde(default)]
    pub passage: bool,
}

impl WayDef {
    /// Makes an unnamed way with a cost of 1. `width` is in metres.
    pub fn new(points: Vec<Vec3>, width: f32) -> Self {
        Self { name: None, points, width, cost: 1.0, passage: false }
    }
}

/// Open ground, such as a square or a lawn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AreaDef {
    /// A name to show in messages.
    pub name: Option<String>,
    /// The area's corners, clockwise or anticlockwise.
    #[serde(deserialize_with = "points")]
    #[schemars(with = "Vec<Point>")]
    pub outline: Vec<Vec3>,
    /// The outlines of the area's holes.
    #[serde(default, deserialize_with = "rings")]
    #[schemars(with = "Vec<Vec<Point>>")]
    pub holes: Vec<Vec<Vec3>>,
    /// The path cost of one metre, 1 or more, as for a way. Where areas overlap, the later area's
    /// cost applies.
    #[serde(default = "one")]
    pub cost: f32,
    /// Whether the area's cost also applies to the ways that cross it, as a puddle's would.
    #[serde(default)]
    pub covers: bool,
}

impl AreaDef {
    /// Makes an unnamed area with no holes and a cost of 1.
    pub fn new(outline: Vec<Vec3>) -> Self {
        Self { name: None, outline, holes: Vec::new(), cost: 1.0, covers: false }
    }
}

/// Walkable triangles, as an engine exports its navigation mesh. Floors may lie over each other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MeshDef {
    /// A name to show in messages.
    pub name: Option<String>,
    /// The positions of the triangles' corners.
    #[serde(deserialize_with = "points")]
    #[schemars(with = "Vec<Point>")]
    pub vertices: Vec<Vec3>,
    /// Each triangle as three indices into `vertices`, counted from 0. Either winding is accepted.
    pub triangles: Vec<[u32; 3]>,
    /// The distance, in metres, by which the engine has already shrunk the mesh away from the
    /// walls.
    #[serde(default)]
    pub inset: f32,
    /// The path cost of one metre, 1 or more, as for a way.
    #[serde(default = "one")]
    pub cost: f32,
}

impl MeshDef {
    /// Makes an unnamed mesh that reaches right up to its walls.
    pub fn new(vertices: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { name: None, vertices, triangles, inset: 0.0, cost: 1.0 }
    }
}

/// A level's solid triangles: its walls, floors, ceilings and props. They block sight and sound
/// from both sides, limit headroom, and make the ground beneath them indoors. They are not ground:
/// people walk on the mesh that was baked from them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SolidDef {
    /// A name to show in messages.
    pub name: Option<String>,
    /// The positions of the triangles' corners.
    #[serde(deserialize_with = "points")]
    #[schemars(with = "Vec<Point>")]
    pub vertices: Vec<Vec3>,
    /// Each triangle as three indices into `vertices`, counted from 0. Either winding is accepted.
    pub triangles: Vec<[u32; 3]>,
}

impl SolidDef {
    /// Makes an unnamed solid.
    pub fn new(vertices: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { name: None, vertices, triangles }
    }
}
