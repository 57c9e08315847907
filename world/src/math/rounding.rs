//! Rounds floats to integers by adding a magic number, since `floor` is a library call on older
//! processors.

use glam::{IVec2, Vec2};

/// The number 1.5 × 2²³. Adding it to a float leaves no bits for a fraction, so the low bits of the
/// sum hold that float rounded to an integer.
const ROUNDER: f32 = 12_582_912.0;

/// The greatest magnitude that can be rounded by adding [`ROUNDER`].
const MAX_ROUNDABLE: f32 = 4e6;

/// Returns the column and row of the cell that contains `point`, in a grid of `size`-metre squares.
#[inline]
pub fn grid_cell(point: Vec2, size: f32) -> IVec2 {
    let floor = |it: f32| {
        let it = if it > -MAX_ROUNDABLE { it } else { -MAX_ROUNDABLE };
        let it = if it < MAX_ROUNDABLE { it } else { MAX_ROUNDABLE };
        let rounded = it + ROUNDER;
        rounded.to_bits() as i32 - ROUNDER.to_bits() as i32 - i32::from(it < rounded - ROUNDER)
    };
    IVec2::new(floor(point.x / size), floor(point.y / size))
}
