//! Divides the world into square regions, which are the units of streaming and of parallel work.
//!
//! Only a grid cell that contains a way or a place is a region. A flood fill gives every other cell
//! to the nearest region, so the cost of a sparse map depends on what it contains and not on its
//! extent.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use glam::{IVec2, Vec2, Vec3};
use rustc_hash::FxHashSet;
use townsfolk_content::ContentError;
use townsfolk_messages::{PlaceId, Random, RegionId};

use super::region_cell::RegionCell;
pub(crate) use super::region_cell::RegionContents;
use crate::{
    build::Changes,
    math::grid_cell,
    nav::{NavigationGraph, TileKey},
    places::Place,
};

/// How many metres past a border a body must be before it changes region. This keeps a body that
/// walks along the border from being handed back and forth.
const BORDER_SLACK: f32 = 2.0;
/// The most metres that a body can be outside its region. It allows for `BORDER_SLACK`, and for a
/// far body that runs for a second between updates.
pub const MAX_STRAY: f32 = 40.0;

/// The grid of regions, and what each region contains. Clones share the contents.
#[derive(Clone)]
pub struct Regions {
    /// The side of a grid cell, in metres.
    size: f32,
    /// The column and row of the grid's south-west cell.
    first_cell: IVec2,
    /// The number of columns and rows in the grid.
    grid_size: IVec2,
    /// The region that each grid cell belongs to, row by row.
    owners: Arc<[RegionId]>,
    /// Each region's data, indexed by region id.
    regions: Vec<Arc<RegionCell>>,
}

impl Regions {
    /// Makes a region of each cell that contains a way or a place. The `earlier` cells get the
    /// first ids, in their order, so that ids are stable when a town switches worlds.
    pub(crate) fn build(
        size: f32,
        contents: &RegionContents,
        earlier: &[IVec2],
    ) -> Result<Self, ContentError> {
        let places = contents.places.iter().map(|place| place.position);
        let known: FxHashSet<_> = earlier.iter().collect();
        let occupied =
            occupied_cells(size, contents.navigation, contents.navigation.tile_keys(), places);
        let new = occupied.filter(|cell| !known.contains(cell));
        let empty = Self {
            size,
            first_cell: IVec2::ZERO,
            grid_size: IVec2::ZERO,
            owners: [].into(),
            regions: Vec::new(),
        };
        empty.with_cells(earlier.iter().copied().chain(new).collect(), contents)
    }

    /// Returns the regions of a world that is derived from this one's. Only the cells with changed
    /// streets or places are looked at.
    pub(crate) fn updated(
        &self,
        contents: &RegionContents,
        changes: &Changes,
    ) -> Result<Self, ContentError> {
        let ids = contents.places.ids_that_differ(&changes.earlier.places);
        let positions: Vec<_> = ids.map(|id| contents.places.get(id).position).collect();
        let tiles = changes.graph.streets.iter().copied();
        let mut touched: FxHashSet<_> =
            occupied_cells(self.size, &changes.earlier.navigation, tiles.clone(), []).collect();
        let occupied: Vec<_> =
            occupied_cells(self.size, contents.navigation, tiles, positions).collect();
        touched.extend(&occupied);
        let mut regions = self.clone();
        for (cell, region) in
            touched.into_iter().filter_map(|cell| Some((cell, self.with_cell(cell)?)))
        {
            regions.regions[region.index()] = Arc::new(RegionCell::new(cell, self.size, contents));
        }
        regions.with_cells(
            occupied.into_iter().filter(|&cell| self.with_cell(cell).is_none()).collect(),
            contents,
        )
    }

    /// Adds a region for each of some cells that have none.
    fn with_cells(
        mut self,
        cells: Vec<IVec2>,
        contents: &RegionContents,
    ) -> Result<Self, ContentError> {
        let count = self.regions.len() + cells.len();
        if count > usize::from(u16::MAX) {
            let problem = format!("it makes {count} regions, of at most {}; raise it", u16::MAX);
            return Err(ContentError::new("regions.size", problem));
        }
        if !cells.is_empty() {
            self.regions.extend(
                cells.into_iter().map(|cell| Arc::new(RegionCell::new(cell, self.size, contents))),
            );
            let cells = self.cells();
            self.first_cell = cells.iter().copied().fold(IVec2::MAX, IVec2::min);
            self.grid_size = cells.into_iter().fold(IVec2::MIN, IVec2::max) - self.first_cell + 1;
            self.owners = self.flood_owners().into();
        }
        Ok(self)
    }

    /// Returns the region whose own cell this is, if there is one.
    fn with_cell(&self, cell: IVec2) -> Option<RegionId> {
        Some(self.owners[self.grid_index(cell)]).filter(|&owner| self.cell(owner) == cell)
    }

    /// Returns each region's own cell, in the order of the ids.
    pub(crate) fn cells(&self) -> Vec<IVec2> {
        self.regions.iter().map(|region| region.cell).collect()
    }

    /// Gives each grid cell to the nearest region, by a breadth-first flood fill.
    fn flood_owners(&self) -> Vec<RegionId> {
        let mut owners = vec![None; self.grid_size.element_product() as usize];
        let mut open: VecDeque<_> = self.ids().map(|id| (self.cell(id), id)).collect();
        while let Some((cell, id)) = open.pop_front() {
            let owner = &mut owners[self.grid_index(cell)];
            if owner.is_none() {
                *owner = Some(id);
                open.extend(
                    [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|to| (cell + to, id)),
                );
            }
        }
        owners.into_iter().flatten().collect()
    }

    /// Returns a cell's index in `owners`. A cell outside the grid is clamped to the grid.
    fn grid_index(&self, cell: IVec2) -> usize {
        let cell = (cell - self.first_cell).clamp(IVec2::ZERO, self.grid_size - 1);
        (cell.y * self.grid_size.x + cell.x) as usize
    }

    /// Returns the cell that contains a position, clamped to the grid.
    fn cell_at(&self, position: Vec2) -> IVec2 {
        grid_cell(position, self.size).clamp(self.first_cell, self.first_cell + self.grid_size - 1)
    }

    /// Returns the number of regions.
    pub fn count(&self) -> usize {
        self.regions.len()
    }

    /// Returns every region id, in order.
    pub fn ids(&self) -> impl Iterator<Item = RegionId> + use<> {
        (0..self.regions.len() as u16).map(RegionId)
    }

    /// Returns the column and row of a region's own cell.
    pub fn cell(&self, region: RegionId) -> IVec2 {
        self.regions[region.index()].cell
    }

    /// Returns the centre of a region's own cell.
    pub fn centre(&self, region: RegionId) -> Vec2 {
        (self.cell(region).as_vec2() + 0.5) * self.size
    }

    /// Returns the minimum and maximum corners of a region's own cell.
    pub fn bounds(&self, region: RegionId) -> [Vec2; 2] {
        [0, 1].map(|corner| (self.cell(region) + corner).as_vec2() * self.size)
    }

    /// Returns the other regions that own any of the eight cells round a region's own cell.
    pub fn neighbours(&self, region: RegionId) -> Vec<RegionId> {
        let cells =
            (-1..=1).flat_map(|y| (-1..=1).map(move |x| self.cell(region) + IVec2::new(x, y)));
        let mut found: Vec<_> = cells
            .map(|cell| self.owners[self.grid_index(cell)])
            .filter(|&other| other != region)
            .collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Returns the region that a position belongs to.
    pub fn at(&self, position: Vec3) -> RegionId {
        self.owners[self.grid_index(self.cell_at(position.truncate()))]
    }

    /// Returns the region to which a body of region `home` should be handed, if `position` is
    /// clearly outside `home`.
    pub fn handover_target(&self, home: RegionId, position: Vec3) -> Option<RegionId> {
        let region = self.at(position);
        let around = [Vec3::X, Vec3::Y, Vec3::NEG_X, Vec3::NEG_Y];
        let is_clear = |side: &Vec3| self.at(position + *side * BORDER_SLACK) != home;
        (region != home && around.iter().all(is_clear)).then_some(region)
    }

    /// Returns the metres from `position` to the nearest point of a region's own cell.
    pub fn distance(&self, region: RegionId, position: Vec3) -> f32 {
        let outside = (position.truncate() - self.centre(region)).abs() - self.size / 2.0;
        outside.max(Vec2::ZERO).length()
    }

    /// Returns, sorted by id, every region that may have a body within `radius` metres of
    /// `position`.
    pub fn around(&self, position: Vec3, radius: f32) -> Vec<RegionId> {
        self.around_including(position, radius, &[])
    }

    /// Returns the regions of [`Self::around`] together with `more`, sorted and without repeats.
    pub fn around_including(
        &self,
        position: Vec3,
        radius: f32,
        more: &[RegionId],
    ) -> Vec<RegionId> {
        let low = self.cell_at(position.truncate() - (radius + MAX_STRAY));
        let high = self.cell_at(position.truncate() + (radius + MAX_STRAY));
        let cells = (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y)));
        let mut regions: Vec<_> = cells.map(|cell| self.owners[self.grid_index(cell)]).collect();
        regions.extend(more);
        regions.sort_unstable();
        regions.dedup();
        regions
    }

    /// Returns the places that load and unload with a region.
    pub fn places(&self, region: RegionId) -> &[PlaceId] {
        &self.regions[region.index()].places
    }

    /// Returns the metres of street in a region on which people may spawn.
    pub fn way_length(&self, region: RegionId) -> f32 {
        self.regions[region.index()].street_metres
    }

    /// Returns the index of each district that has streets in a region, with the metres of those.
    pub fn district_streets(&self, region: RegionId) -> &[(usize, f32)] {
        &self.regions[region.index()].district_streets
    }

    /// Returns a position that is drawn uniformly from a region's streets, or `None` if it has
    /// none.
    pub fn random_spot(
        &self,
        region: RegionId,
        navigation: &NavigationGraph,
        random: &mut Random,
    ) -> Option<Vec3> {
        self.regions[region.index()].random_spot(self.size, navigation, random)
    }

    /// Returns a point on a way near the middle of the busiest region. A region scores one for each
    /// metre of street, and ten for each scenario point.
    pub fn busiest_spot(&self, navigation: &NavigationGraph, places: &[&Place]) -> Vec3 {
        let mut scores: Vec<f32> = self.ids().map(|region| self.way_length(region)).collect();
        for place in places {
            scores[self.at(place.position).index()] += 10.0 * place.points.len() as f32;
        }
        let busiest = self
            .ids()
            .max_by_key(|&id| (scores[id.index()].to_bits(), self.cell(id).y, self.cell(id).x));
        let busiest = busiest.unwrap_or_default();
        let inside = places.iter().filter(|place| self.at(place.position) == busiest);
        let middle = self.centre(busiest).extend(0.0);
        let (sum, count) =
            inside.fold((middle, 1.0), |(sum, n), place| (sum + place.position, n + 1.0));
        navigation.nearest(sum / count).position
    }
}

/// Returns, row by row, the cells that contain the middle of an edge of some `tiles`, or a position.
fn occupied_cells(
    size: f32,
    navigation: &NavigationGraph,
    tiles: impl Iterator<Item = TileKey>,
    positions: impl IntoIterator<Item = Vec3>,
) -> impl Iterator<Item = IVec2> {
    let middles = tiles.flat_map(|key| navigation.edges_in(key)).map(|edge| edge.middle());
    let cells: FxHashSet<_> =
        middles.chain(positions).map(|it| grid_cell(it.truncate(), size)).collect();
    let sorted: BTreeSet<_> = cells.into_iter().map(|cell| (cell.y, cell.x)).collect();
    sorted.into_iter().map(|(y, x)| IVec2::new(x, y))
}
