//! The streets and the places in one region's own cell.

use std::sync::OnceLock;

use glam::{IVec2, Vec3};
use townsfolk_content::geometry::Bounds;
use townsfolk_messages::{PlaceId, Random};

use super::districts::Districts;
use crate::{
    math::grid_cell,
    nav::{NavigationGraph, TileKey},
    places::PlaceTable,
};

/// The parts of a world that are divided among its regions.
pub(crate) struct RegionContents<'a> {
    pub navigation: &'a NavigationGraph,
    pub places: &'a PlaceTable,
    pub districts: &'a Districts,
}

/// An edge on which people may spawn.
struct Street {
    tile: TileKey,
    /// The edge's index in its tile.
    index: u32,
    metres: f32,
}

/// The static contents of one region.
pub(super) struct RegionCell {
    /// The column and row of the region's own grid cell.
    pub cell: IVec2,
    /// The metres of street on which people may spawn.
    pub street_metres: f32,
    /// The index of each district that has any of those streets, with the metres in it.
    pub district_streets: Vec<(usize, f32)>,
    /// The places in the region, not counting links.
    pub places: Vec<PlaceId>,
    /// The streets, each with the running total of metres. They are listed when someone first spawns.
    streets: OnceLock<Vec<Street>>,
}

impl RegionCell {
    /// Gathers the contents of a cell whose side is `size` metres.
    pub fn new(cell: IVec2, size: f32, contents: &RegionContents) -> Self {
        let mut street_metres = 0.0;
        let mut district_streets: Vec<(usize, f32)> = Vec::new();
        for (street, middle) in streets_in(cell, size, contents.navigation) {
            street_metres += street.metres;
            let Some(district) = contents.districts.all().iter().position(|it| it.contains(middle))
            else {
                continue;
            };
            match district_streets.iter_mut().find(|it| it.0 == district) {
                Some(known) => known.1 += street.metres,
                None => district_streets.push((district, street.metres)),
            }
        }
        let places = contents
            .places
            .within(bounds_of(cell, size), |it| grid_cell(it.truncate(), size) == cell);
        Self { cell, street_metres, district_streets, places, streets: OnceLock::new() }
    }

    /// Returns a position that is drawn uniformly from the streets, or `None` if there are none.
    pub fn random_spot(
        &self,
        size: f32,
        navigation: &NavigationGraph,
        random: &mut Random,
    ) -> Option<Vec3> {
        let streets = self.streets.get_or_init(|| {
            let mut total = 0.0;
            let with_total = |(street, _): (Street, _)| {
                total += street.metres;
                Street { metres: total, ..street }
            };
            streets_in(self.cell, size, navigation).map(with_total).collect()
        });
        let along = random.between(0.0, self.street_metres);
        let street = streets.get(streets.partition_point(|it| it.metres < along))?;
        Some(navigation.edge_in(street.tile, street.index as usize)?.random_spot(random))
    }
}

/// Returns a cell's square, with a little to spare for rounding.
fn bounds_of(cell: IVec2, size: f32) -> Bounds {
    [cell.as_vec2() * size - 0.01, (cell + 1).as_vec2() * size + 0.01]
}

/// Returns the streets whose middles are in a cell, each with its middle.
fn streets_in(
    cell: IVec2,
    size: f32,
    navigation: &NavigationGraph,
) -> impl Iterator<Item = (Street, Vec3)> {
    navigation.tiles_over(bounds_of(cell, size)).flat_map(move |tile| {
        let edges = (0..).zip(navigation.edges_in(tile));
        let inside =
            edges.filter(move |(_, edge)| grid_cell(edge.middle().truncate(), size) == cell);
        let streets = inside.map(move |(index, edge)| {
            (Street { tile, index, metres: navigation.street_metres(edge) }, edge.middle())
        });
        streets.filter(|it| it.0.metres > 0.0)
    })
}
