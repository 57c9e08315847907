//! One square of the ground, with its patches and walls sorted into a small uniform grid of cells.

use glam::{IVec2, Vec2, Vec3};
use townsfolk_content::geometry::{self, Bounds};

use super::{
    STEP_HEIGHT,
    patch::{Patch, SurfaceKind},
    wall::Wall,
};
use crate::math;

/// The side of a tile, in metres.
pub const TILE_SIZE: f32 = 16.0;

/// Each cell lists every patch and wall that is within this many metres of it.
pub const MARGIN: f32 = 1.0;

/// The metres beyond a cell from which patches are really gathered. It is a little more than
/// [`MARGIN`], because a wall is found by probing the ground on both sides of it.
const CELL_REACH: f32 = MARGIN + 0.1;

/// The number of cells along each side of a tile.
const CELLS_PER_SIDE: usize = 4;

/// Returns the key, which is the column and row, of the tile that contains a point.
#[inline]
pub fn tile_at(point: Vec2) -> IVec2 {
    math::grid_cell(point, TILE_SIZE)
}

/// Returns the keys of the tiles that `bounds` overlaps or comes within `MARGIN` of, row by row.
pub fn tiles_over([low, high]: Bounds) -> impl Iterator<Item = IVec2> {
    let low = tile_at(low - MARGIN);
    let high = tile_at(high + MARGIN);
    (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
}

/// Returns a tile's square, grown by `margin` metres on every side.
pub fn tile_bounds(key: IVec2, margin: f32) -> Bounds {
    [key.as_vec2() * TILE_SIZE - margin, (key + 1).as_vec2() * TILE_SIZE + margin]
}

/// The walkable ground at one point.
#[derive(Clone, Copy, Debug)]
pub struct GroundSample {
    /// The height of the ground, in metres.
    pub height: f32,
    /// The cost of walking one metre here.
    pub cost: f32,
    /// The kind of floor whose cost applies.
    pub kind: SurfaceKind,
}

/// The geometry of one square of the ground. It never changes once it is built.
pub struct Tile {
    /// The south-west corner.
    origin: Vec2,
    /// The patches that reach the tile or its margin, except those that block only sight.
    pub(super) patches: Vec<Patch>,
    /// The segments at which walkable ground ends.
    pub walls: Vec<Wall>,
    /// The segments at which open ground changes its cost. The cheaper ground is to the left of
    /// each.
    pub cost_borders: Vec<Wall>,
    /// The height and the cost of the ground, if both are the same on every floor of the tile.
    pub uniform: Option<(f32, f32)>,
    /// The gradient of the steepest open ground, in metres of rise per metre.
    pub steepest: f32,
    /// Whether a solid may stand across a way here. Solids make no walls, so walks are tested against them.
    pub(super) has_ways_among_solids: bool,
    /// The cells, row by row.
    cells: [TileCell; CELLS_PER_SIDE * CELLS_PER_SIDE],
}

/// The geometry in and near one cell of a tile.
#[derive(Default)]
struct TileCell {
    /// The indices of the floor patches, in the tile's `patches`.
    floors: Vec<u32>,
    /// The indices of the patches that can block floors.
    solids: Vec<u32>,
    /// Copies of the nearby walls.
    walls: Vec<Wall>,
}

/// Returns the bounds, grown by [`CELL_REACH`], of one cell of the tile that starts at `origin`.
fn cell_bounds(origin: Vec2, cell: usize) -> Bounds {
    let low = origin
        + Vec2::new((cell % CELLS_PER_SIDE) as f32, (cell / CELLS_PER_SIDE) as f32) * TILE_SIZE
            / CELLS_PER_SIDE as f32;
    [low - CELL_REACH, low + TILE_SIZE / CELLS_PER_SIDE as f32 + CELL_REACH]
}

impl Tile {
    /// Sorts the patches that reach a tile into its cells. Call [`Self::set_walls`] next.
    pub(super) fn without_walls(key: IVec2, mut patches: Vec<Patch>) -> Self {
        let [origin, _] = tile_bounds(key, 0.0);
        patches.retain(|patch| {
            patch.surface.kind != SurfaceKind::SightBlocker
                && patch.touches(tile_bounds(key, CELL_REACH))
        });
        // The tile must not depend on the order in which the patches were found.
        patches.sort_unstable_by(Patch::total_cmp);
        let mut floors = patches
            .iter()
            .filter(|patch| patch.surface.kind.is_floor())
            .map(|patch| patch.level_height().zip(Some(patch.surface.cost_or_height)));
        let uniform =
            floors.next().flatten().filter(|&first| floors.all(|other| other == Some(first)));
        let cells = std::array::from_fn(|cell| {
            let bounds = cell_bounds(origin, cell);
            let inside =
                (0..patches.len() as u32).filter(|&index| patches[index as usize].touches(bounds));
            let (floors, solids) =
                inside.partition(|&index| patches[index as usize].surface.kind.is_floor());
            TileCell { floors, solids, walls: Vec::new() }
        });
        let open = patches.iter().filter(|patch| patch.surface.kind.is_open());
        let steepest = open.map(Patch::gradient).fold(0.0, f32::max);
        Self {
            origin,
            steepest,
            has_ways_among_solids: false,
            patches,
            walls: Vec::new(),
            cost_borders: Vec::new(),
            uniform,
            cells,
        }
    }

    /// Stores the tile's walls and cost borders, and sorts the walls into the cells.
    pub(super) fn set_walls(&mut self, walls: Vec<Wall>, cost_borders: Vec<Wall>) {
        for (index, cell) in self.cells.iter_mut().enumerate() {
            let bounds = cell_bounds(self.origin, index);
            cell.walls
                .extend(walls.iter().filter(|wall| geometry::clip(wall.line(), bounds).is_some()));
        }
        self.walls = walls;
        self.cost_borders = cost_borders;
    }

    /// Returns the cell that contains a point, or the nearest cell if the point is outside the
    /// tile.
    #[inline]
    fn cell(&self, point: Vec2) -> &TileCell {
        let cell = ((point - self.origin) * (CELLS_PER_SIDE as f32 / TILE_SIZE))
            .as_ivec2()
            .clamp(IVec2::ZERO, IVec2::splat(CELLS_PER_SIDE as i32 - 1));
        &self.cells[cell.y as usize * CELLS_PER_SIDE + cell.x as usize]
    }

    /// Returns a list that includes every wall within [`MARGIN`] of `point`, at any height.
    #[inline]
    pub fn walls_near(&self, point: Vec2) -> &[Wall] {
        &self.cell(point).walls
    }

    /// Returns every unblocked floor above or below `point`, with its height there.
    pub fn floors(&self, point: Vec2) -> impl Iterator<Item = (&Patch, f32)> {
        let cell = self.cell(point);
        let floors = cell.floors.iter().map(|&at| &self.patches[at as usize]);
        floors.filter_map(move |floor| {
            let height = floor.height_at(point)?;
            let blocks = |&at: &u32| {
                self.patches[at as usize].blocks(floor.surface.kind, point.extend(height))
            };
            (!cell.solids.iter().any(blocks)).then_some((floor, height))
        })
    }

    /// Returns the ground within a step of `point`'s height. Where a ramp leaves a floor there are
    /// two such surfaces, and the one nearer to the height `heading_for` is chosen.
    pub fn sample(&self, point: Vec3, heading_for: f32) -> Option<GroundSample> {
        let floors = self
            .floors(point.truncate())
            .filter(|(_, height)| (height - point.z).abs() <= STEP_HEIGHT);
        let found = floors.map(|(floor, height)| (floor.surface, height)).reduce(
            |(a, first), (b, second)| {
                let is_over =
                    (b.kind, b.rank, -b.cost_or_height) > (a.kind, a.rank, -a.cost_or_height);
                let is_nearer = (second - heading_for).abs() < (first - heading_for).abs();
                (if is_over { b } else { a }, if is_nearer { second } else { first })
            },
        );
        found.map(|(surface, height)| GroundSample {
            height,
            cost: surface.cost_or_height,
            kind: surface.kind,
        })
    }
}
