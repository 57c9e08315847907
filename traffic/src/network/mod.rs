//! The driving network: everything that the traffic derives from a world's roads, and that never
//! changes while it drives on them.
//!
//! `swept_paths` finds where vehicles would touch. `edges` cuts the lanes at those places, so that
//! every such place needs a grant, and `conflicts` records who is in whose way. Vehicles that keep
//! to their lanes are therefore apart by construction, and their outlines are never tested.

mod bays;
mod conflicts;
mod design_vehicles;
mod edges;
mod groups;
mod neighbours;
mod overlap_tiles;
mod renumbering;
mod road_mask;
mod route_graph;
mod signal_plans;
mod swept_paths;
mod trip_ends;

use std::sync::{Arc, PoisonError};

use serde::{Deserialize, Serialize};
use townsfolk_world::{World, roads::Roads};
use townsfolk_world::{lists::Lists, search::Landmarks};
use xxhash_rust::xxh3::Xxh3;

use self::{
    bays::Bays,
    conflicts::Conflicts,
    design_vehicles::DesignVehicle,
    groups::Sectors,
    overlap_tiles::OverlapTiles,
    renumbering::NetworkKeys,
    road_mask::RoadMask,
    route_graph::{GraphSource, RouteGraph},
    signal_plans::{CrossingLight, SignalPlans},
};
pub use self::{
    bays::{BAY_LENGTH, Bay},
    conflicts::{Conflict, RightOfWay},
    design_vehicles::{SizeClass, pose_on_path},
    edges::{CRAWL, Edge, EdgeId, Edges, NO_EDGE, STOP_LINE_GAP},
    neighbours::Neighbour,
    renumbering::Renumbering,
    road_mask::ROAD_MARGIN,
    route_graph::{RouteArc, usual_wait},
    signal_plans::SignalPlan,
    swept_paths::hull,
    trip_ends::TripEnds,
};

/// The least side of a sector, in metres. A region of 128 m has only two or three vehicles at a
/// city's density, and stepping so few at a time costs more than driving them.
const MIN_SECTOR_SIDE: f32 = 512.0;

/// The roads, as vehicles drive on them.
#[derive(Debug, Serialize, Deserialize)]
pub struct DrivingNetwork {
    pub(crate) edges: Edges,
    pub(crate) conflicts: Conflicts,
    /// The links beside each link.
    pub(crate) neighbours: Lists<Neighbour>,
    pub(crate) sectors: Sectors,
    pub(crate) signal_plans: SignalPlans,
    /// The pedestrian crossings with lights of their own, by edge.
    pub(crate) crossing_lights: Lists<CrossingLight>,
    pub(crate) graph: RouteGraph,
    /// The landmarks for route searches, by size class.
    pub(crate) landmarks: [Landmarks; 2],
    /// Where ambient trips begin and end, by size class.
    pub(crate) trip_ends: [TripEnds; 2],
    /// The links that long vehicles can reach and leave without an awkward move, in order.
    long_circuit: Vec<EdgeId>,
    pub(crate) bays: Bays,
    pub(crate) road_mask: RoadMask,
    /// A hash of the edges. Saved edge ids are valid only on a network with the same hash.
    pub(crate) fingerprint: u64,
    keys: NetworkKeys,
    vehicles: [DesignVehicle; 2],
    /// What the next network can take over. That of a compiled world has none.
    #[serde(skip)]
    overlap_tiles: OverlapTiles,
}

/// Stands in for the network of a compiled world, until something needs it.
struct PackedNetwork(Box<dyn Fn() -> Option<DrivingNetwork> + Send + Sync>);

impl DrivingNetwork {
    /// Returns the network of a world. It is derived once for all the worlds that share their roads
    /// and the sizes of their vehicles and regions.
    pub fn of(world: &World) -> Arc<Self> {
        Self::after(world, None)
    }

    /// Does what [`of`](Self::of) does, and takes over the tiles of an earlier network whose lanes
    /// are the same.
    pub fn after(world: &World, earlier: Option<&Self>) -> Arc<Self> {
        let vehicles = DesignVehicle::for_each_class(&world.settings);
        let region = world.settings.regions.size;
        let side = region * (MIN_SECTOR_SIDE / region).ceil();
        let mut cache = world.roads.driving_network.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = cache.clone().and_then(|it| match it.downcast::<PackedNetwork>() {
            Ok(packed) => {
                world.roads.prepare_lane_index();
                packed.0().map(Arc::new)
            }
            Err(other) => other.downcast::<Self>().ok(),
        });
        let network = cached
            .filter(|it| it.vehicles == vehicles && it.sectors.side == side)
            .unwrap_or_else(|| Arc::new(Self::derive(&world.roads, vehicles, side, earlier)));
        *cache = Some(network.clone());
        network
    }

    /// Gives a compiled world its network. `unpack` is called when the network is first needed. If
    /// it returns `None`, the network is derived.
    pub fn provide(world: &World, unpack: impl Fn() -> Option<Self> + Send + Sync + 'static) {
        let mut cache = world.roads.driving_network.lock().unwrap_or_else(PoisonError::into_inner);
        *cache = Some(Arc::new(PackedNetwork(Box::new(unpack))));
    }

    /// Whether both networks were derived for the same sizes of vehicles and of sectors.
    pub(crate) fn has_same_sizes(&self, other: &Self) -> bool {
        self.vehicles == other.vehicles && self.sectors.side == other.sectors.side
    }

    /// Returns the network of a world's roads, if anything has needed it yet.
    pub fn if_derived(world: &World) -> Option<Arc<Self>> {
        let cache = world.roads.driving_network.lock().unwrap_or_else(PoisonError::into_inner);
        cache.clone()?.downcast().ok()
    }

    fn derive(
        roads: &Roads,
        vehicles: [DesignVehicle; 2],
        side: f32,
        earlier: Option<&Self>,
    ) -> Self {
        roads.prepare_lane_index();
        let no_tiles = OverlapTiles::default();
        let known = earlier.map_or(&no_tiles, |it| &it.overlap_tiles);
        let (overlap_tiles, overlaps) = known.updated(roads, vehicles);
        let mut edges = Edges::cut(roads, &overlaps, vehicles[0]);
        let conflicts = Conflicts::new(roads, &edges, &overlaps);
        let neighbours = neighbours::find_neighbours(roads, &edges);
        let lights = signal_plans::crossing_lights(roads, &edges);
        lights.iter().for_each(|it| edges.all[it.0 as usize].has_crossing_lights = true);
        for link in 0..edges.link_count {
            edges.all[link as usize].has_neighbours = !neighbours.of(link).is_empty();
        }

        let connectors = roads.junctions.iter().map(|junction| {
            junction.connectors.iter().map(|&it| edges.of_lane.of(it as u32)[0]).collect()
        });
        let mut adjacent =
            groups::join_adjacent(&edges, &Vec::from_iter(connectors), vehicles[1].length);
        let signal_plans = SignalPlans::new(roads, &edges, &mut adjacent);
        let sectors = groups::assign(&mut edges, adjacent, &conflicts, &neighbours, side);

        let source = GraphSource {
            roads,
            edges: &edges,
            conflicts: &conflicts,
            neighbours: &neighbours,
            vehicles,
        };
        let graph = RouteGraph::new(&source);
        let circuits = SizeClass::ALL.map(|class| graph.largest_circuit(class, |_, _| true));
        Self {
            landmarks: SizeClass::ALL.map(|class| graph.landmarks(&edges, class, &circuits[0])),
            trip_ends: [0, 1].map(|it| TripEnds::among(&circuits[it], &edges, vehicles[it].length)),
            crossing_lights: Lists::grouped(edges.all.len(), lights),
            long_circuit: circuits[SizeClass::Long as usize].clone(),
            bays: Bays::new(roads, &edges),
            road_mask: RoadMask::of(roads),
            fingerprint: fingerprint_of(&edges, &signal_plans),
            keys: NetworkKeys::new(roads, &edges, &conflicts, &sectors, &signal_plans),
            overlap_tiles,
            edges,
            conflicts,
            neighbours,
            sectors,
            signal_plans,
            graph,
            vehicles,
        }
    }

    /// Whether a long vehicle can get to a lane and on from there without a U-turn, and without a
    /// road on which it takes both lanes.
    pub fn suits_long_vehicles(&self, lane: u32) -> bool {
        let mut links = self.edges.of_lane.of(lane).iter().filter(|&&it| self.edges.is_link(it));
        links.all(|link| self.long_circuit.binary_search(link).is_ok())
    }

    /// Returns the sector of a vehicle whose rear is on an edge, or with [`NO_EDGE`] of one that is
    /// off the lanes.
    pub(crate) fn sector_of(&self, edge: EdgeId, position: glam::Vec3) -> u16 {
        if edge == NO_EDGE { self.sectors.at(position) } else { self.edges[edge].sector }
    }

    /// Returns how `other` runs beside `link`, if it does.
    pub(crate) fn neighbour(&self, link: EdgeId, other: EdgeId) -> Option<&Neighbour> {
        // A crossing edge has no neighbours.
        self.edges
            .is_link(link)
            .then(|| self.neighbours.of(link))?
            .iter()
            .find(|it| it.link == other)
    }
}

fn fingerprint_of(edges: &Edges, signal_plans: &SignalPlans) -> u64 {
    let mut hasher = Xxh3::new();
    for (id, edge) in (0..).zip(&edges.all) {
        let shape =
            edges.pieces.of(id).iter().flat_map(|it| it.origin.to_array().map(f32::to_bits));
        let joints = edges.next.of(id).iter().copied();
        let own = [edge.lane, edge.length.to_bits(), edge.group, edge.sector.into()];
        shape.chain(joints).chain(own).for_each(|word| hasher.update(&word.to_le_bytes()));
    }
    for plan in &signal_plans.all {
        let words = plan.junctions.iter().copied().chain([plan.stages.len()]);
        words.for_each(|word| hasher.update(&(word as u32).to_le_bytes()));
    }
    hasher.digest()
}
