//! OpenStreetMap.

mod network;
mod pbf;
mod projection;
mod tags;

use std::path::Path;

pub use projection::LatLon;
use rstar::{RTree, primitives::Line};
use townsfolk::{PlaceSpec, Vec3, WorldBuilder};

use self::{network::Way, pbf::Bench, projection::Projection};
use crate::{Import, Summary};

const CREDIT: &str = "Map data © OpenStreetMap contributors, ODbL 1.0";
const BENCH_REACH: f32 = 30.0;
const WAY_PER_PERSON: f32 = 40.0;
const MAX_DEFAULT_PEOPLE: u32 = 5000;

pub fn import(path: &Path) -> Result<Import, String> {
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
    let mut summary = Summary::default();
    summary.made.kilometres("ways", way_metres);
    summary.made.count("benches", benches_made);
    summary.left_out.kilometres("ways that join nothing", island_metres);
    summary.left_out.count("places out of reach", map.benches().len() - benches_made);
    summary.notes.push(CREDIT.into());
    Ok(Import {
        world: benches.into_iter().fold(world, WorldBuilder::place),
        origin: Some(projection.origin),
        summary,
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
