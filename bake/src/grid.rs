//! Sorts a level's triangles into the square tiles that are baked separately.

use std::collections::BTreeMap;

use glam::{IVec2, Vec2, Vec3};
use townsfolk_content::geometry::{self, Bounds};

use crate::{BakeError, BakeOptions, Triangle, normal, options::EROSION_CELLS};

/// The cells along each side of a tile. In a larger tile, Recast's limit of 127 vertices for one
/// polygon would be too low to follow hills.
const TILE_CELLS: i32 = 160;
/// The cells round a tile that are rasterised too, so that its edge is not taken for a ledge.
pub const BORDER_CELLS: u16 = EROSION_CELLS + 4;
/// The maximum number of tiles, which bounds the time that baking takes. With the default cells
/// they cover 4.2 km².
const MAX_TILES: usize = 16_384;
/// The maximum number of pairs of a triangle and a tile that its bounding box overlaps.
const MAX_OVERLAPS: u64 = 200_000_000;

/// One tile, and the triangles that reach it or its border.
pub struct TileInput {
    /// The south-west and north-east corners, in cells from the origin.
    pub cells: [IVec2; 2],
    /// The indices of the triangles.
    pub triangles: Vec<u32>,
}

/// Returns the tiles that have a floor, row by row.
pub fn tiles(triangles: &[Triangle], options: &BakeOptions) -> Result<Vec<TileInput>, BakeError> {
    let grid = Grid::new(options);
    let overlaps = triangles.iter().map(|&triangle| {
        let [low, high] = grid.tile_range(triangle);
        (high - low + 1).max(IVec2::ZERO).as_u64vec2().element_product()
    });
    if overlaps.sum::<u64>() > MAX_OVERLAPS {
        return Err(too_large(options));
    }
    let mut tiles = BTreeMap::<_, Vec<u32>>::new();
    for &floor in triangles.iter().filter(|&&triangle| options.is_floor(triangle)) {
        for key in grid.tiles_under(floor) {
            tiles.entry([key.y, key.x]).or_default();
            if tiles.len() > MAX_TILES {
                return Err(too_large(options));
            }
        }
    }
    for (index, &triangle) in (0..).zip(triangles) {
        for key in grid.tiles_under(triangle) {
            tiles.entry([key.y, key.x]).and_modify(|listed| listed.push(index));
        }
    }
    let input = |([y, x], triangles): ([i32; 2], _)| TileInput {
        cells: grid.cells(IVec2::new(x, y)),
        triangles,
    };
    Ok(tiles.into_iter().map(input).filter(|it| it.cells[0].cmplt(it.cells[1]).all()).collect())
}

fn too_large(options: &BakeOptions) -> BakeError {
    let square_kilometres = MAX_TILES as f32 * (TILE_CELLS as f32 * options.cell / 1000.0).powi(2);
    BakeError::TooLarge(format!(
        "it covers over {square_kilometres:.1} km², which is too much to bake with cells of {} m",
        options.cell
    ))
}

/// The grid of tiles. It starts at the origin, so that separate bakes have the same cells.
struct Grid {
    /// The width of a cell, in metres.
    cell: f32,
    /// The corners of the part to bake, in cells.
    limits: [IVec2; 2],
}

impl Grid {
    fn new(options: &BakeOptions) -> Self {
        let in_cells = |corner: Vec2| (corner / options.cell).round().as_ivec2();
        let limits = options.bounds.map_or([IVec2::MIN, IVec2::MAX], |it| it.map(in_cells));
        Self { cell: options.cell, limits }
    }

    /// Returns the corners of a tile, in cells.
    fn cells(&self, key: IVec2) -> [IVec2; 2] {
        [(key * TILE_CELLS).max(self.limits[0]), ((key + 1) * TILE_CELLS).min(self.limits[1])]
    }

    /// Returns the width of a tile's border, in metres.
    fn border(&self) -> f32 {
        f32::from(BORDER_CELLS) * self.cell
    }

    /// Returns the first and the last tile that a triangle's bounding box reaches.
    fn tile_range(&self, triangle: Triangle) -> [IVec2; 2] {
        let bounds = geometry::bounds(triangle.map(Vec3::truncate), self.border());
        let [low, high] = bounds.map(|corner| (corner / self.cell).floor().as_ivec2());
        [low.max(self.limits[0]), high.min(self.limits[1])]
            .map(|cell| cell.div_euclid(IVec2::splat(TILE_CELLS)))
    }

    /// Returns the tiles that a triangle reaches, counting their borders.
    fn tiles_under(&self, triangle: Triangle) -> impl Iterator<Item = IVec2> {
        let [low, high] = self.tile_range(triangle);
        let keys =
            (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)));
        keys.filter(move |&key| {
            let corners = self.cells(key).map(|corner| corner.as_vec2() * self.cell);
            !is_beyond_a_side(triangle, geometry::bounds(corners, self.border()))
        })
    }
}

/// Whether a box lies wholly outside one of a triangle's sides, as seen from above.
fn is_beyond_a_side([a, b, c]: Triangle, [low, high]: Bounds) -> bool {
    let winding = normal([a, b, c]).z.signum();
    let corners = [low, high, Vec2::new(low.x, high.y), Vec2::new(high.x, low.y)];
    [[a, b], [b, c], [c, a]].into_iter().any(|[from, to]| {
        let side = (to - from).truncate() * winding;
        corners.iter().all(|&corner| side.perp_dot(corner - from.truncate()) < 0.0)
    })
}
