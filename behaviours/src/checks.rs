//! Validation of the parameters that many tasks share.

use glam::Vec3;
pub use townsfolk_actors::task::up_to;
use townsfolk_content::{MAX_DURATION, check_position};

/// Refuses a number of seconds that is negative or too long.
pub fn duration(value: impl Into<Option<f32>>) -> Result<(), String> {
    up_to("seconds", value, MAX_DURATION)
}

/// Refuses a position that no world can contain.
pub fn position(position: Option<Vec3>) -> Result<(), String> {
    position.map_or(Ok(()), check_position)
}
