//! The rectangle that a vehicle covers on the ground, and overlap tests by the separating axis
//! theorem.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::roads::SAME_LEVEL;

/// A vehicle touches only those whose feet are within this many metres of its own height. That is well
/// short of `SAME_LEVEL`, so that on a ramp it hits nobody whom its driver takes to be on another level.
const TOUCHING_HEIGHT: f32 = 1.2;

/// The oriented rectangle that a vehicle covers on the ground.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct VehicleOutline {
    /// The rectangle's centre.
    pub middle: Vec3,
    /// The unit vector along the rectangle's length.
    pub facing: Vec2,
    /// Half the length and half the width, in metres.
    pub half: Vec2,
}

impl VehicleOutline {
    /// Returns how many metres the outline reaches from its centre in a direction.
    pub fn extent(&self, direction: Vec2) -> f32 {
        self.half.x * self.facing.dot(direction).abs()
            + self.half.y * self.facing.perp_dot(direction).abs()
    }

    /// Returns the point that is so many metres ahead of the centre, and so many to its left.
    #[inline]
    pub fn point(&self, ahead: f32, left: f32) -> Vec3 {
        self.middle + (self.facing * ahead + self.facing.perp() * left).extend(0.0)
    }

    /// Returns the four corners, in order round the outline.
    pub fn corners(&self) -> [Vec3; 4] {
        [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]]
            .map(|[ahead, left]| self.point(ahead * self.half.x, left * self.half.y))
    }

    /// Returns the outline with a margin of so many metres on every side.
    pub fn grown(self, margin: f32) -> Self {
        Self { half: self.half + margin, ..self }
    }

    /// Returns the fewest metres by which two outlines would have to move to be apart, seen from
    /// above. It is negative if they are apart already.
    #[inline]
    pub fn depth_from_above(&self, other: &Self) -> f32 {
        let apart = (other.middle - self.middle).truncate();
        let turn =
            Vec2::new(self.facing.dot(other.facing), self.facing.perp_dot(other.facing)).abs();
        let [own, theirs] = [[self, other], [other, self]].map(|[one, two]| {
            let reach = Vec2::new(two.half.dot(turn), two.half.dot(Vec2::new(turn.y, turn.x)));
            let apart = Vec2::new(one.facing.dot(apart), one.facing.perp_dot(apart));
            (one.half + reach - apart.abs()).min_element()
        });
        own.min(theirs)
    }

    /// Returns a position as metres ahead of the centre, and metres to its left.
    #[inline]
    pub fn to_local(&self, position: Vec3) -> Vec2 {
        let apart = (position - self.middle).truncate();
        Vec2::new(self.facing.dot(apart), self.facing.perp_dot(apart))
    }

    /// Returns the point in the outline that is nearest to a position.
    pub fn nearest_point(&self, position: Vec3) -> Vec3 {
        let local = self.to_local(position).clamp(-self.half, self.half);
        self.point(local.x, local.y)
    }

    /// Returns the metres by which a position is inside the outline. It is negative outside.
    #[inline]
    pub fn depth_of(&self, position: Vec3) -> f32 {
        match (position.z - self.middle.z).abs() <= TOUCHING_HEIGHT {
            true => (self.half - self.to_local(position).abs()).min_element(),
            false => f32::NEG_INFINITY,
        }
    }

    /// Returns the fractions of a line at which it enters the outline and leaves it, seen from above.
    pub fn crossing_of(&self, line: [Vec3; 2]) -> Option<[f32; 2]> {
        townsfolk_content::geometry::clip(
            line.map(|end| self.to_local(end)),
            [-self.half, self.half],
        )
    }

    /// Whether two outlines are on the same level and overlap.
    pub fn overlaps(&self, other: &Self) -> bool {
        (other.middle.z - self.middle.z).abs() <= SAME_LEVEL && self.depth_from_above(other) > 0.0
    }

    /// Whether the outline touches a person of this radius.
    pub fn touches(&self, position: Vec3, radius: f32) -> bool {
        self.overlaps(&Self { middle: position, facing: self.facing, half: Vec2::splat(radius) })
    }
}
