//! The limits with which a level is baked.

use glam::Vec2;
use townsfolk_content::check_position;

use crate::{Triangle, normal};

/// How many cells the ground is shrunk away from walls and ledges. One cell leaves room for small
/// bodies, and keeps a thin wall from vanishing when the outlines on its two sides are simplified.
pub(crate) const EROSION_CELLS: u16 = 1;

/// The limits with which a level is baked. There is no radius: the ground reaches almost to the
/// walls, and each body keeps its own distance from them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BakeOptions {
    /// The steepest slope that can be walked, from 0 to 80 degrees. The default is 45.
    pub slope: f32,
    /// The highest step that can be climbed, from 0 to 2 metres. The default is 0.6.
    pub step: f32,
    /// The least headroom over walkable ground, from 0.2 to 6 metres. The default is 1.8.
    pub height: f32,
    /// The width of a voxel, from 0.05 to 1 metre. The default is 0.1, which keeps doorways of
    /// 0.9 m open. Doubling it makes baking four times as fast.
    pub cell: f32,
    /// The south-west and north-east corners of the part to bake. Triangles beyond them only shape
    /// the ground within, so parts that are baked separately join along their common border.
    pub bounds: Option<[Vec2; 2]>,
}

impl Default for BakeOptions {
    fn default() -> Self {
        Self { slope: 45.0, step: 0.6, height: 1.8, cell: 0.1, bounds: None }
    }
}

impl BakeOptions {
    /// Refuses a value that is out of range.
    pub(crate) fn check(&self) -> Result<(), String> {
        for (name, value, least, most, unit) in [
            ("slope", self.slope, 0.0, 80.0, "degrees"),
            ("step", self.step, 0.0, 2.0, "metres"),
            ("height", self.height, 0.2, 6.0, "metres"),
            ("cell", self.cell, 0.05, 1.0, "metres"),
        ] {
            if !(least..=most).contains(&value) {
                return Err(format!("the {name} is {value}; give from {least} to {most} {unit}"));
            }
        }
        self.bounds.iter().flatten().try_for_each(|corner| check_position(corner.extend(0.0)))
    }

    /// Returns how many metres the baked ground stands back from the walls.
    pub(crate) fn inset(&self) -> f32 {
        f32::from(EROSION_CELLS) * self.cell
    }

    /// Whether a triangle faces up and is no steeper than the limit, give or take rounding.
    pub(crate) fn is_floor(&self, triangle: Triangle) -> bool {
        normal(triangle).normalize_or_zero().z >= (self.slope + 0.1).to_radians().cos()
    }
}
