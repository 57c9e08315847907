//! Hazards: places of lasting danger, such as a fire, which routes go round if they can.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::geometry::{self, Bounds};
use townsfolk_messages::Tick;

/// The most hazards that a town has. Beyond that, the one that would end first is dropped.
pub const MAX_HAZARDS: usize = 256;

/// The metres that a person would walk elsewhere to avoid one metre of a hazard. Its inner half counts
/// that much again, and its core a third time, so someone who must pass keeps to the edge.
const COST_PER_METRE: f32 = 20.0;

/// A hazard concerns ground that is within this many metres of its height.
const HEIGHT_RANGE: f32 = 2.5;

/// A disc that routes avoid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hazard {
    pub centre: Vec3,
    pub radius: f32,
    /// The tick at which the hazard ends.
    pub until: Tick,
}

impl Hazard {
    pub fn bounds(&self) -> Bounds {
        geometry::bounds([self.centre.truncate()], self.radius)
    }

    pub fn covers(&self, position: Vec3) -> bool {
        let offset = position - self.centre;
        offset.z.abs() <= HEIGHT_RANGE && offset.truncate().length() <= self.radius
    }

    /// Returns what the hazard adds to the cost of a straight walk.
    pub(crate) fn cost_of(&self, [from, to]: [Vec3; 2]) -> f32 {
        let (direction, length) = (to - from).truncate().normalize_and_length();
        let offset = (self.centre - from).truncate();
        let along = offset.dot(direction);
        let height = from.z + (to.z - from.z) * (along / length.max(0.01)).clamp(0.0, 1.0);
        if (height - self.centre.z).abs() > HEIGHT_RANGE {
            return 0.0;
        }
        let metres_within = |radius: f32| {
            let half = (radius * radius - offset.perp_dot(direction).powi(2)).max(0.0).sqrt();
            ((along + half).min(length) - (along - half).max(0.0)).max(0.0)
        };
        [1.0, 0.5, 0.2].map(|share| metres_within(share * self.radius)).iter().sum::<f32>()
            * COST_PER_METRE
    }
}
