//! The stable ids of the graph's tiles and nodes, which follow from their positions.

use glam::{IVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::geometry::Bounds;

use crate::{ground::TILE_SIZE, math::grid_cell};

/// The number of ground tiles along each side of a navigation tile.
const GROUND_TILES_PER_SIDE: i32 = 4;

/// The side of a navigation tile, in metres.
pub const NAVIGATION_TILE_SIZE: f32 = TILE_SIZE * GROUND_TILES_PER_SIDE as f32;

/// The id of a navigation tile. Keys sort row by row, from the south-west.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TileKey {
    row: i32,
    column: i32,
}

impl From<IVec2> for TileKey {
    fn from(cell: IVec2) -> Self {
        Self { row: cell.y, column: cell.x }
    }
}

impl TileKey {
    /// Returns the key of the tile that contains a point.
    #[inline]
    pub fn at(point: Vec2) -> Self {
        grid_cell(point, NAVIGATION_TILE_SIZE).into()
    }

    /// Returns the keys of the tiles that `bounds` overlaps, in order.
    pub fn over(bounds: Bounds) -> impl Iterator<Item = Self> + Clone {
        let [low, high] = bounds.map(Self::at);
        (low.row..=high.row)
            .flat_map(move |row| (low.column..=high.column).map(move |column| Self { row, column }))
    }

    /// Returns how many tiles `bounds` overlaps.
    pub fn count_over(bounds: Bounds) -> usize {
        let [low, high] = bounds.map(|corner| Self::at(corner).cell().as_i64vec2());
        (high - low + 1).element_product() as usize
    }

    /// Returns the tile that contains a ground tile, and the ground tile's number within it.
    pub fn of_ground_tile(ground_tile: IVec2) -> (Self, u32) {
        let side = IVec2::splat(GROUND_TILES_PER_SIDE);
        let within = ground_tile.rem_euclid(side);
        (ground_tile.div_euclid(side).into(), (within.y * GROUND_TILES_PER_SIDE + within.x) as u32)
    }

    /// Returns the tile's column and row.
    pub fn cell(self) -> IVec2 {
        IVec2::new(self.column, self.row)
    }

    pub fn bounds(self) -> Bounds {
        [0, 1].map(|corner| (self.cell() + corner).as_vec2() * NAVIGATION_TILE_SIZE)
    }

    /// Returns the keys of the tiles that are exactly `distance` columns or rows away, in order.
    pub fn ring(self, distance: i32) -> impl Iterator<Item = Self> {
        (-distance..=distance).flat_map(move |y| {
            let stride = if y.abs() == distance { 1 } else { 2 * distance as usize };
            let columns = (-distance..=distance).step_by(stride);
            columns.map(move |x| Self { row: self.row + y, column: self.column + x })
        })
    }

    /// Returns the keys of this tile and the eight round it, in order.
    pub fn with_neighbours(self) -> impl Iterator<Item = Self> {
        (0..9).map(move |at| Self { row: self.row + at / 3 - 1, column: self.column + at % 3 - 1 })
    }
}

/// The id of a node, which is its position in whole centimetres.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeKey([i32; 3]);

impl NodeKey {
    #[inline]
    pub fn at(position: Vec3) -> Self {
        Self((position * 100.0).round().as_ivec3().to_array())
    }

    /// Returns the key of the tile that has the node.
    #[inline]
    pub fn tile(self) -> TileKey {
        let side = (NAVIGATION_TILE_SIZE * 100.0) as i32;
        TileKey { row: self.0[1].div_euclid(side), column: self.0[0].div_euclid(side) }
    }
}
