//! Turns an OpenStreetMap file into a world.
//!
//! The import projects the map onto a plane and reads the centre lines of its ways. It then finds
//! the buildings and water, works out where people can walk, and adds the streets, doors, places
//! and barriers. [`import`] lists the steps in order.

mod areas;
mod buildings;
mod bus_routes;
mod centrelines;
pub mod formats;
mod heights;
mod map;
mod obstacles;
mod places;
mod projected_map;
mod projection;
mod shape;
mod streets;
mod tagging;
mod tags;
mod walking;

pub use projection::LatLon;

use std::ops::Range;

use rstar::Envelope;
use rustc_hash::FxHashSet;
use townsfolk::{
    PlaceSpec, WorldBuilder,
    layout::{BuildingUse, Layout, Side},
    tooling::{self, in_parallel},
};

use self::{
    buildings::Building,
    centrelines::Centreline,
    map::Map,
    obstacles::{
        barriers::{self, Barrier},
        shore::Land,
        solids::{Solid, Solids},
        water::{self, Water},
    },
    projected_map::{NO_WAY, ProjectedMap},
    streets::{
        carriageways::Carriageways,
        driving_side, inherited_lanes, roadblocks,
        roads::{self, Footways},
        signs, turns,
    },
    tagging::highway,
    walking::{
        network::{self, WalkNetwork},
        spurs::{SPUR_WIDTH, Spur, SpurFinder},
    },
};
use crate::{
    Import, bus_lines,
    geometry::{self, Bounds, Segment},
    people_for,
    summary::Summary,
};

/// The credit that goes with everything made from OpenStreetMap.
const CREDIT: &str = "Map data © OpenStreetMap contributors, ODbL 1.0";
/// Buildings, water and barriers are kept within this many metres of the network's bounding box.
const SURROUNDINGS: f32 = 500.0;
/// The width, in metres, that every way is assumed to have when the walkable area is estimated.
const USUAL_WIDTH: f32 = 2.5;

/// The maximum number of spurs to a square that touches no way. A rectangular square gets one for
/// each side.
const SQUARE_SPURS: usize = 4;

/// The layout and the summary of an import, while they are being built.
struct OsmImporter<'a> {
    projected: &'a ProjectedMap<'a>,
    /// The bounding box of the network and its surroundings.
    bounds: Bounds,
    layout: Layout,
    summary: Summary,
}

/// Imports a map. If `drive_on` is not given, the driving side is detected.
pub fn import(map: &Map, drive_on: Option<Side>) -> Result<Import, String> {
    let projected = ProjectedMap::new(map)?;
    let mut summary = Summary::default();
    summary.left_out.count("deleted elements", map.deleted);
    let side = drive_on.map_or_else(|| driving_side::detect(&projected), |side| (side, "as given"));
    let mut lines = centrelines::read(&projected, side.0, &mut summary);
    inherited_lanes::inherit(&mut lines, side.0);
    let mut lines = roadblocks::cut(lines, map, &mut summary);
    let squares = areas::find(&projected, highway::is_square);
    let is_joined = centrelines::are_joined(&lines, &squares);
    let on_squares: FxHashSet<_> = squares.iter().flat_map(|square| square.nodes()).collect();
    let clip_bounds = network_bounds(&projected, &lines, &is_joined, &on_squares);
    let mut importer = OsmImporter {
        projected: &projected,
        bounds: clip_bounds,
        layout: Layout::default(),
        summary,
    };

    let buildings = buildings::read(&projected, &clip_bounds, &mut importer.summary);
    let water = Water::read(
        &projected,
        &clip_bounds,
        &importer.land(&lines, &buildings),
        &mut importer.summary,
    );
    let waters = water.bodies.iter().map(|(_, shape)| Solid { shape, height: None, layer: 0 });
    let solids = Solids::new(buildings.iter().map(Building::solid).chain(waters).collect());
    network::find_levels(&mut lines, &solids);
    heights::assign_heights(&mut lines, &on_squares);

    let squares = squares.iter().flat_map(|square| {
        square.shapes(&projected, &clip_bounds).into_iter().map(|shape| (square.id.clone(), shape))
    });
    let network =
        WalkNetwork::new(&projected, &lines, squares.collect(), &solids, &mut importer.summary);
    if network.lines.is_empty() && network.squares.is_empty() {
        return Err(NO_WAY.into());
    }
    network.add_to(&mut importer.layout, &mut importer.summary);
    let streets = importer.add_streets(&lines, &is_joined, &network, side.0);
    let roads = WorldBuilder::new().drive_on(side.0).layout(importer.layout.clone());
    let (barriers, carriageways) = in_parallel(
        || importer.barriers(&water, &solids, &network, &streets),
        || Carriageways::new(&streets, &tooling::lanes(roads)),
    );
    let spur_finder = SpurFinder::new(&projected, &network, &solids, &barriers, &lines);
    importer.add_isolated_squares(&network, &spur_finder);
    importer.note_open_land();
    let doors = importer.add_buildings(&buildings, &spur_finder);
    let places = importer.add_places(&spur_finder, &carriageways, &doors);
    importer.add_obstacles(&water, barriers, &doors);

    Ok(importer.finish(places, side, people_for(network.sizes().sum::<f32>() * USUAL_WIDTH)))
}

/// Returns the bounding box of the connected lines and the squares, with their surroundings.
fn network_bounds(
    projected: &ProjectedMap,
    lines: &[Centreline],
    is_joined: &[bool],
    on_squares: &FxHashSet<i64>,
) -> Bounds {
    let joined = lines.iter().zip(is_joined).filter(|(_, is_joined)| **is_joined);
    let points = joined.flat_map(|(line, _)| line.points.iter().copied());
    let corners = on_squares.iter().filter_map(|node| projected.point(*node));
    geometry::bounds(
        points.chain(corners).filter(|at| projected_map::is_in_reach(*at)),
        SURROUNDINGS,
    )
}

impl OsmImporter<'_> {
    /// Collects the points that are known to be on land, for deciding which side of a shore is
    /// water.
    fn land(&self, lines: &[Centreline], buildings: &[Building]) -> Land {
        let on_ground = lines.iter().filter(|line| !highway::is_passage(line.tags));
        let points = on_ground.flat_map(|line| &line.points);
        let points = points.chain(buildings.iter().flat_map(|it| &it.shape.outline)).copied();
        let covered =
            self.projected.covered.filter(|covered| self.bounds.contains_envelope(covered));
        Land::new(covered.unwrap_or(self.bounds), points)
    }

    /// Adds the streets that are joined to the network, and returns them.
    fn add_streets<'l>(
        &mut self,
        lines: &'l [Centreline],
        is_joined: &[bool],
        network: &WalkNetwork,
        drive_on: Side,
    ) -> Vec<&'l Centreline<'l>> {
        let footways =
            Footways::new(network.segments().map(|(it, walk)| (it, network.lines[walk].line)));
        let walked: FxHashSet<_> =
            network.lines.iter().map(|walk| (walk.line.way, walk.line.run)).collect();
        let mut streets = Vec::new();
        for (line, &is_joined) in lines.iter().zip(is_joined) {
            let Some(road) = roads::road(line, &footways) else { continue };
            if is_joined || walked.contains(&(line.way, line.run)) {
                let pavements = road.pavements.into_iter().flatten().filter(|width| *width > 0.0);
                self.summary.made.kilometres("roads", line.length());
                self.summary
                    .made
                    .kilometres("pavements beside them", line.length() * pavements.count() as f32);
                self.layout.road.push(road);
                streets.push(line);
            } else {
                self.summary.left_out.kilometres("roads that join nothing", line.length());
            }
        }
        let paths =
            network.lines.iter().map(|walk| walk.line).filter(|it| it.highway.street.is_none());
        let on_paths = paths.flat_map(|line| line.nodes.iter().flatten().copied()).collect();
        signs::add(
            self.projected.map,
            &streets,
            &on_paths,
            drive_on,
            &mut self.layout,
            &mut self.summary,
        );
        self.layout.turn = turns::read(self.projected.map, &streets, &mut self.summary);
        streets
    }

    /// Returns the barriers and streams, with gaps at their gates and wherever people or cars go
    /// through.
    fn barriers(
        &self,
        water: &Water,
        solids: &Solids,
        network: &WalkNetwork,
        streets: &[&Centreline],
    ) -> Vec<Barrier> {
        let mut all = barriers::read(self.projected, &self.bounds);
        all.extend(water::streams(self.projected, &self.bounds, solids));
        all.extend(water.shores.iter().cloned());
        let walked =
            network.segments().map(|(it, walk)| (it, network.lines[walk].line.highway.width));
        let driven = streets.iter().filter(|street| street.highway.cost.is_none());
        let ways = walked
            .chain(driven.flat_map(|line| line.segments().map(|it| (it, line.highway.width))));
        barriers::cut_openings(
            all,
            &geometry::index_segments(ways.chain(barriers::gates(self.projected))),
        )
    }

    fn add_isolated_squares(&mut self, network: &WalkNetwork, spur_finder: &SpurFinder) {
        for square in &network.isolated_squares {
            let spurs = spur_finder.to_square(&square.1);
            if spurs.is_empty() {
                self.summary.left_out.one("squares that join nothing");
                continue;
            }
            self.layout.way.extend(spurs.iter().take(SQUARE_SPURS).filter_map(Spur::way));
            network::add_square(square, &mut self.layout, &mut self.summary);
        }
    }

    /// Lists parks and car parks as left out. Open ground is slow to load, and people can keep to
    /// the ways that cross them.
    fn note_open_land(&mut self) {
        for (key, values, what) in [
            ("leisure", &["park", "garden"][..], "parks and gardens, but for their paths"),
            ("amenity", &["parking"], "car parks, but for their aisles"),
        ] {
            let found = areas::find(self.projected, |tags| tags.is(key, values));
            self.summary.left_out.count(what, found.len());
        }
    }

    /// Adds the buildings and the ways to their doors, and returns the spurs to those doors.
    fn add_buildings(&mut self, buildings: &[Building], spur_finder: &SpurFinder) -> Vec<Spur> {
        let tenants = buildings::tenants(self.projected, spur_finder.solids, buildings.len());
        let mut spurs = Vec::new();
        let finish = |range: Range<usize>| {
            Vec::from_iter(range.map(|it| buildings[it].finish(tenants[it], spur_finder)))
        };
        let half = buildings.len() / 2;
        let (first, second) = in_parallel(|| finish(0..half), || finish(half..buildings.len()));
        for (building, doors) in first.into_iter().chain(second) {
            self.summary.made.one(match building.purpose {
                BuildingUse::Home => "homes",
                BuildingUse::Workplace => "workplaces",
                BuildingUse::Shop => "shops",
                _ => "other buildings, of no use or out of reach",
            });
            self.layout.building.push(building);
            spurs.extend(doors);
        }
        self.summary.made.count("doors", spurs.len());
        self.layout.way.extend(spurs.iter().filter_map(Spur::way));
        spurs
    }

    fn add_places(
        &mut self,
        spur_finder: &SpurFinder,
        carriageways: &Carriageways,
        doors: &[Spur],
    ) -> Vec<PlaceSpec> {
        let places =
            places::read(self.projected, spur_finder, carriageways, doors, &mut self.summary);
        self.layout.way.extend(places.iter().filter_map(|(_, spur)| spur.way()));
        places.into_iter().map(|(place, _)| place).collect()
    }

    /// Adds the water and the barriers. Each barrier gets a gap where a door's spur leads through
    /// it.
    fn add_obstacles(&mut self, water: &Water, barriers: Vec<Barrier>, doors: &[Spur]) {
        let spurs = doors.iter().map(|door| (Segment(door.position, door.attachment), SPUR_WIDTH));
        self.layout.obstacle.extend(water.obstacles());
        for barrier in barriers::cut_openings(barriers, &geometry::index_segments(spurs)) {
            let what =
                if barrier.is_water { "streams and shores" } else { "walls, fences and hedges" };
            self.summary.made.kilometres(what, geometry::length(&barrier.points));
            self.layout.obstacle.push(barrier.obstacle());
        }
    }

    fn finish(mut self, places: Vec<PlaceSpec>, (side, how): (Side, &str), people: u32) -> Import {
        let origin = self.projected.origin;
        let hand = if side == Side::Left { "left" } else { "right" };
        self.summary.notes.extend([format!("Traffic keeps {hand}, {how}."), CREDIT.into()]);
        let world = crate::city().credit(CREDIT).origin(origin.lat, origin.lon).drive_on(side);
        let world = places.into_iter().fold(world.layout(self.layout), WorldBuilder::place);
        let names = world.contents().place.iter().map(|it| &*it.name).collect();
        let lines = bus_routes::read(self.projected.map, &names, &mut self.summary);
        let world = bus_lines::add(world, &lines);
        Import { world: world.people(people), origin: Some(origin), summary: self.summary }
    }
}
