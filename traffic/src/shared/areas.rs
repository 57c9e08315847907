//! Coarse areas of the map, by which a driver sees that a closure is nowhere near its route.

use glam::Vec3Swizzles;
use serde::{Deserialize, Serialize};
use townsfolk_world::{math::grid_cell, roads::Lane};

/// The side of an area, in metres. Squares that are eight apart count as the same area.
const SIDE: f32 = 512.0;

/// One of 64 areas.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Area(u8);

impl Area {
    pub const COUNT: usize = 64;

    /// Returns the area in which a lane starts.
    pub fn of(lane: &Lane) -> Self {
        let cell = grid_cell(lane.line.points()[0].xy(), SIDE);
        Self((cell.x.rem_euclid(8) * 8 + cell.y.rem_euclid(8)) as u8)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// Some areas.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct AreaSet(u64);

impl AreaSet {
    /// Returns the index of each area.
    pub fn indices(self) -> impl Iterator<Item = usize> {
        let rests = std::iter::successors(Some(self.0), |&bits| Some(bits & bits.wrapping_sub(1)));
        rests.take_while(|&bits| bits != 0).map(|bits| bits.trailing_zeros() as usize)
    }
}

impl Extend<Area> for AreaSet {
    fn extend<I: IntoIterator<Item = Area>>(&mut self, areas: I) {
        areas.into_iter().for_each(|it| self.0 |= 1 << it.0);
    }
}

impl FromIterator<Area> for AreaSet {
    fn from_iter<I: IntoIterator<Item = Area>>(areas: I) -> Self {
        let mut set = Self::default();
        set.extend(areas);
        set
    }
}
