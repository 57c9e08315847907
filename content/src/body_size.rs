//! The sizes of the bodies that walk.

use std::{collections::BTreeSet, num::NonZeroU16};

use serde::{Deserialize, Serialize};

use crate::settings::{Archetype, Settings};

/// The height of an ordinary person, in metres.
pub const USUAL_HEIGHT: f32 = 1.8;
/// The largest radius that a body may have, in metres.
pub const MAX_BODY_RADIUS: f32 = 2.0;
/// The most sizes that a world may have besides the usual one. Each has a navigation graph.
pub const MAX_BODY_SIZES: usize = 8;

/// The size of a body that is not an ordinary person's, as an upright cylinder. Wherever a size is
/// optional, `None` stands for `walking.radius` and [`USUAL_HEIGHT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BodySize {
    radius_cm: NonZeroU16,
    height_cm: NonZeroU16,
}

impl BodySize {
    fn new(radius: f32, height: f32) -> Self {
        let centimetres = |metres: f32| {
            NonZeroU16::new((metres * 100.0).round() as u16).unwrap_or(NonZeroU16::MIN)
        };
        Self { radius_cm: centimetres(radius), height_cm: centimetres(height) }
    }

    /// Returns the radius, in metres.
    pub fn radius(self) -> f32 {
        f32::from(self.radius_cm.get()) / 100.0
    }

    /// Returns the height, in metres.
    pub fn height(self) -> f32 {
        f32::from(self.height_cm.get()) / 100.0
    }
}

impl Settings {
    /// Returns the size of an archetype's members, unless that is the usual one.
    pub fn body_size(&self, archetype: &Archetype) -> Option<BodySize> {
        let radius = archetype.radius.unwrap_or(self.walking.radius);
        let size = BodySize::new(radius, archetype.height.unwrap_or(USUAL_HEIGHT));
        (size != BodySize::new(self.walking.radius, USUAL_HEIGHT)).then_some(size)
    }

    /// Returns the sizes that the archetypes have besides the usual one, from the narrowest.
    pub fn body_sizes(&self) -> BTreeSet<BodySize> {
        self.archetype.values().filter_map(|it| self.body_size(it)).collect()
    }

    /// Returns the radius of a body of this size, in metres.
    #[inline]
    pub fn body_radius(&self, size: Option<BodySize>) -> f32 {
        size.map_or(self.walking.radius, BodySize::radius)
    }
}
