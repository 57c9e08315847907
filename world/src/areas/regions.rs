//! Divides the world into square regions, which are the units of streaming and of parallel work.
//!
//! Only a grid cell that contains a way or a place is a region. A flood fill gives every other cell
//! to the nearest region, so the cost of a sparse map depends on what it contains and not on its
//! extent.

use std::collections::VecDeque;

use glam::{IVec2, Vec2, Vec3};
use rustc_hash::FxHashSet;
use townsfolk_content::ContentError;
use townsfolk_messages::{PlaceId, Random, RegionId};

use crate::{nav::NavigationGraph, places::PlaceTable};

/// How many metres past a border a body must be before it changes region. This keeps a body that
/// walks along the border from being handed back and forth.
const BORDER_SLACK: f32 = 2.0;
/// The most metres that a body can be outside its region. It allows for `BORDER_SLACK`, and for a
/// far body that runs for a second between updates.
pub const MAX_STRAY: f32 = 40.0;

/// The grid of regions, and what each region contains.
pub struct Regions {
    /// The side of a grid cell, in metres.
    size: f32,
    /// The column and row of the grid's south-west cell.
    first_cell: IVec2,
    /// The number of columns and rows in the grid.
    grid_size: IVec2,
    /// The region that each grid cell belongs to, row by row.
    owners: Vec<RegionId>,
    /// Each region's data, indexed by region id.
    regions: Vec<RegionCell>,
}

/// The static contents of one region.
struct RegionCell {
    /// The column and row of the region's own grid cell.
    cell: IVec2,
    /// The navigation edges on which people may spawn, each with the running total of street metres
    /// up to and including it.
    edges: Vec<(u32, f32)>,
    /// The places in the region, not counting links.
    places: Vec<PlaceId>,
}

impl Regions {
    /// Makes a region of each cell that contains a way or a place. The `earlier` cells get the
    /// first ids, in their order, so that ids are stable when a town switches worlds.
    pub(crate) fn build(
        size: f32,
        navigation: &NavigationGraph,
        places: &PlaceTable,
        earlier: &[IVec2],
    ) -> Result<Self, ContentError> {
        let cell_of = |position: Vec3| (position.truncate() / size).floor().as_ivec2();
        let middles = navigation.edges().iter().map(|edge| navigation.middle(edge));
        let things = middles.chain(places.all().iter().map(|place| place.position));
        let mut cells = Vec::from_iter(things.map(cell_of).collect::<FxHashSet<_>>());
        cells.sort_unstable_by_key(|cell| (cell.y, cell.x));
        let known: FxHashSet<_> = earlier.iter().collect();
        let cells: Vec<_> = earlier
            .iter()
            .chain(cells.iter().filter(|cell| !known.contains(cell)))
            .copied()
            .collect();
        if cells.len() > usize::from(u16::MAX) {
            let problem =
                format!("it makes {} regions, of at most {}; raise it", cells.len(), u16::MAX);
            return Err(ContentError::new("regions.size", problem));
        }
        let first = cells.iter().copied().fold(IVec2::MAX, IVec2::min);
        let span = cells.iter().copied().fold(IVec2::MIN, IVec2::max) - first + 1;
        let regions = cells
            .into_iter()
            .map(|cell| RegionCell { cell, edges: Vec::new(), places: Vec::new() })
            .collect();
        let mut this =
            Self { size, first_cell: first, grid_size: span, owners: Vec::new(), regions };
        this.owners = this.flood_owners();
        for (index, edge) in
            (0..).zip(navigation.edges()).filter(|(_, edge)| navigation.street_metres(edge) > 0.0)
        {
            let region = this.at(navigation.middle(edge));
            let length = this.way_length(region) + navigation.street_metres(edge);
            this.regions[region.index()].edges.push((index, length));
        }
        for (place, id) in places.all().iter().zip(0..).filter(|(place, _)| place.is_usable()) {
            let region = this.at(place.position);
            this.regions[region.index()].places.push(PlaceId(id));
        }
        Ok(this)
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
        crate::math::grid_cell(position, self.size)
            .clamp(self.first_cell, self.first_cell + self.grid_size - 1)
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
        self.regions[region.index()].edges.last().map_or(0.0, |&(_, length)| length)
    }

    /// Returns a position that is drawn uniformly from a region's streets, or `None` if it has
    /// none.
    pub fn random_spot(
        &self,
        region: RegionId,
        navigation: &NavigationGraph,
        random: &mut Random,
    ) -> Option<Vec3> {
        let edges = &self.regions[region.index()].edges;
        let along = random.between(0.0, self.way_length(region));
        let &(edge, _) = edges.get(edges.partition_point(|&(_, end)| end < along))?;
        Some(navigation.random_spot_on(edge, random))
    }

    /// Returns a point on a way near the middle of the busiest region. A region scores one for each
    /// metre of street, and ten for each scenario point.
    pub fn busiest_spot(&self, navigation: &NavigationGraph, places: &PlaceTable) -> Vec3 {
        let mut scores: Vec<f32> = self.ids().map(|region| self.way_length(region)).collect();
        for place in places.all() {
            scores[self.at(place.position).index()] += 10.0 * place.points.len() as f32;
        }
        let busiest = self.ids().max_by(|a, b| scores[a.index()].total_cmp(&scores[b.index()]));
        let busiest = busiest.unwrap_or_default();
        let inside = places.all().iter().filter(|place| self.at(place.position) == busiest);
        let middle = self.centre(busiest).extend(0.0);
        let (sum, count) =
            inside.fold((middle, 1.0), |(sum, n), place| (sum + place.position, n + 1.0));
        navigation.nearest(sum / count).position
    }
}
