//! Makes worlds from maps, through the public world builder.
//!
//! This crate is internal to Townsfolk and promises no stable interface: use the `townsfolk`
//! program.

mod network;
mod pbf;
mod projection;
mod tags;

use std::path::{Path, PathBuf};

pub use projection::LatLon;
use rstar::{RTree, primitives::Line};
use townsfolk::{PlaceSpec, Vec3, WorldBuilder};

use crate::{network::Way, pbf::Bench, projection::Projection};

/// The credit that goes with everything made from OpenStreetMap.
pub const OSM_CREDIT: &str = "Map data © OpenStreetMap contributors, ODbL 1.0";
/// Metres. A bench farther than this from every way is out of reach.
const BENCH_REACH: f32 = 30.0;
/// Metres of way per ambient person, and the most people, unless the user says how many.
const WAY_PER_PERSON: f32 = 40.0;
const MAX_DEFAULT_PEOPLE: u32 = 5000;

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct ImportError {
    pub path: PathBuf,
    pub problem: String,
}

pub struct Import {
    pub world: WorldBuilder,
    /// The point from which x and y are metres east and north.
    pub origin: LatLon,
    pub way_metres: f32,
    /// Metres of way that joined nothing, and were left out.
    pub island_metres: f32,
    pub benches: usize,
    pub benches_out_of_reach: usize,
}

/// Reads the walkable ways and the benches of an `.osm.pbf` file.
pub fn import(path: &Path) -> Result<Import, ImportError> {
    convert(path).map_err(|problem| ImportError { path: path.into(), problem })
}

fn convert(path: &Path) -> Result<Import, String> {
    let map = pbf::read(path)?;
    let projection = Projection::around(
        map.ways.iter().flat_map(|way| way.nodes.iter().filter_map(|id| map.nodes.get(id))),
    )
    .ok_or("it has no way that people can walk on")?;
    let (ways, island_metres) = network::weave(&map, &projection);
    let way_metres: f32 = ways.iter().map(Way::length).sum();
    if way_metres == 0.0 {
        return Err("it has no way that people can walk on".into());
    }
    let benches = benches_in_reach(&map.benches(), &ways, &projection);
    let (benches_made, people) = (benches.len(), (way_metres / WAY_PER_PERSON) as u32);
    let world = WorldBuilder::new().people(people.clamp(1, MAX_DEFAULT_PEOPLE));
    let world = ways.into_iter().fold(world, |world, way| world.way(way.points, way.width));
    Ok(Import {
        world: benches.into_iter().fold(world, WorldBuilder::place),
        origin: projection.origin,
        way_metres,
        island_metres,
        benches: benches_made,
        benches_out_of_reach: map.benches().len() - benches_made,
    })
}

fn benches_in_reach(benches: &[Bench], ways: &[Way], projection: &Projection) -> Vec<PlaceSpec> {
    let stretches = ways.iter().flat_map(|way| way.points.windows(2));
    let lines = RTree::bulk_load(
        stretches.map(|ends| Line::new(ends[0].to_array(), ends[1].to_array())).collect(),
    );
    let place = |bench: &Bench| {
        let at = projection.metres(bench.at).extend(0.0);
        let way = Vec3::from(lines.nearest_neighbor(at.to_array())?.nearest_point(&at.to_array()));
        let place = PlaceSpec::new(&bench.name, "bench", at.with_z(way.z)).seats(bench.seats);
        let place = bench.heading.into_iter().fold(place, PlaceSpec::heading);
        (way.distance(at) <= BENCH_REACH).then_some(place)
    };
    benches.iter().filter_map(place).collect()
}
