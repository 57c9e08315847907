//! The ground that a vehicle covers.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::chart::SAME_LEVEL;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub middle: Vec3,
    pub facing: Vec2,
    /// Half its length and half its width.
    pub half: Vec2,
}

impl Outline {
    /// Metres that it reaches from its middle in a direction.
    pub(super) fn extent(&self, direction: Vec2) -> f32 {
        self.half.x * self.facing.dot(direction).abs()
            + self.half.y * self.facing.perp_dot(direction).abs()
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let apart = other.middle - self.middle;
        apart.z.abs() < SAME_LEVEL
            && [self.facing, self.facing.perp(), other.facing, other.facing.perp()].into_iter().all(
                |axis| apart.truncate().dot(axis).abs() < self.extent(axis) + other.extent(axis),
            )
    }

    /// Whether it touches someone of this radius.
    pub fn touches(&self, position: Vec3, radius: f32) -> bool {
        self.overlaps(&Self { middle: position, facing: self.facing, half: Vec2::splat(radius) })
    }
}
