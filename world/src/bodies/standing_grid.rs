//! A sparse uniform grid of the bodies that stand still. Walkers use it to go round those bodies,
//! and to avoid stopping on top of them.

use std::collections::{BTreeMap, BTreeSet};

use townsfolk_content::{
    BodySize, MAX_BODY_RADIUS,
    geometry::{self, Bounds},
};
use townsfolk_messages::{AgentId, id::HOST};

use super::{
    crowd::{AVOIDANCE_RANGE, cell_of},
    pose::Pose,
};
use crate::lod::tier::Tier;

/// The distance in metres from a region's border within which a body matters to the next region.
/// It is the avoidance range, plus the distance that a walker goes before it is handed over.
const BORDER_WIDTH: f32 = AVOIDANCE_RANGE + 3.0;

/// The most bodies that a query returns from one cell. It bounds the work when many share a spot.
const MAX_PER_CELL: usize = 12;

/// The most standing bodies that a region publishes to its neighbours.
const MAX_STANDING_GHOSTS: usize = 2048;

/// The row and column of a grid cell.
type GridCell = [i32; 2];

/// Where the grid lists one body. The body keeps this, so that it can be removed without a search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct GridEntry {
    cell: GridCell,
    /// Whether the body is also in the list of near bodies at the region's border.
    is_at_border: bool,
    /// Whether the body has a size of its own.
    is_sized: bool,
}

/// The standing bodies of one region, by grid cell.
#[derive(Debug, Default)]
pub(super) struct StandingGrid {
    /// The region's square, without the strip along its border.
    interior: Bounds,
    /// The bodies in each cell that has any.
    cells: BTreeMap<GridCell, BTreeSet<AgentId>>,
    /// The standing bodies in the near tier that are outside `interior`.
    at_border: BTreeSet<AgentId>,
    /// How many of the bodies have a size of their own.
    sized_count: usize,
}

impl StandingGrid {
    /// Makes an empty grid for the region with these bounds.
    pub fn new([low, high]: Bounds) -> Self {
        Self { interior: [low + BORDER_WIDTH, high - BORDER_WIDTH], ..Self::default() }
    }

    /// Whether no body is standing.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Whether a body is in the near tier, and close enough to the border to matter beyond it.
    pub fn is_at_border(&self, pose: &Pose) -> bool {
        pose.tier == Tier::Near && !geometry::overlap(self.interior, [pose.position.truncate(); 2])
    }

    /// Returns the entry that a standing body with this pose should have.
    pub fn entry_for(&self, pose: &Pose, size: Option<BodySize>) -> GridEntry {
        let cell = cell_of(pose.position.truncate());
        GridEntry {
            cell: [cell.y, cell.x],
            is_at_border: self.is_at_border(pose),
            is_sized: size.is_some(),
        }
    }

    /// Replaces a body's `old` entry with `new`. `None` means that the body is not in the grid.
    pub fn replace(&mut self, id: AgentId, old: Option<GridEntry>, new: Option<GridEntry>) {
        if let Some(GridEntry { cell, is_sized, .. }) = old {
            self.sized_count -= usize::from(is_sized);
            self.at_border.remove(&id);
            if self.cells.get_mut(&cell).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
                self.cells.remove(&cell);
            }
        }
        if let Some(GridEntry { cell, is_at_border, is_sized }) = new {
            self.sized_count += usize::from(is_sized);
            self.cells.entry(cell).or_default().insert(id);
            self.at_border.extend(is_at_border.then_some(id));
        }
    }

    /// Returns the bodies in one row of cells, from column `first` to column `last` inclusive.
    pub fn in_row(&self, row: i32, [first, last]: [i32; 2]) -> impl Iterator<Item = AgentId> {
        self.cells
            .range([row, first]..=[row, last])
            .flat_map(|(_, ids)| ids.range(..HOST).take(MAX_PER_CELL))
            .copied()
    }

    /// Returns the metres by which a search must be widened, to find a large body whose centre is
    /// outside it.
    pub fn overhang(&self) -> f32 {
        if self.sized_count > 0 { MAX_BODY_RADIUS } else { 0.0 }
    }

    /// Returns the bodies in the cells that overlap `bounds`, and the large ones that reach them.
    pub fn in_bounds(&self, [low, high]: Bounds) -> impl Iterator<Item = AgentId> {
        let [low, high] = [low - self.overhang(), high + self.overhang()].map(cell_of);
        (low.y..=high.y).flat_map(move |row| self.in_row(row, [low.x, high.x]))
    }

    /// Returns the standing bodies that neighbouring regions need to know of.
    pub fn border_bodies(&self) -> impl Iterator<Item = AgentId> {
        self.at_border.iter().take(MAX_STANDING_GHOSTS).copied()
    }
}
