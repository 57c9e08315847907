//! The static world and the people's bodies that move in it: ground, navigation, roads, places,
//! bodies, senses and time.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`. It
//! knows nothing of actors and sends no mail. Its functions are given the time, and return what
//! happened.

pub mod areas;
mod blueprint;
pub mod bodies;
mod box_index;
mod build;
pub mod changes;
pub mod compiled;
pub mod disjoint_sets;
pub mod fault;
mod geometry;
pub mod ground;
mod layers;
pub mod lists;
pub mod lod;
pub mod math;
pub mod nav;
pub mod numbering;
pub mod outline;
pub mod packed;
pub mod paged;
mod parallel;
pub mod places;
pub mod roads;
pub mod search;
pub mod sense;
pub mod time;

use std::sync::{Arc, Mutex};
use townsfolk_content::LinkKind;
use townsfolk_messages::intent::{self, Passage};

use glam::Vec3;
use townsfolk_content::{PersonDef, Settings, TagHierarchy};

pub use crate::blueprint::Blueprint;
use crate::{
    areas::{buildings::Buildings, districts::Districts, enclosures::Enclosures, regions::Regions},
    geometry::Geometry,
    ground::Ground,
    layers::Layers,
    nav::{NavigationGraph, NoRoute, PathQuery, Pathfinder, PreparedTiles},
    numbering::Lineage,
    places::{PlaceTable, scatter::Scatter},
    roads::Roads,
    time::clock::Clock,
};

/// Everything about a town that does not change while it runs. A reload or a streamed chunk builds
/// a new `World`, which shares the unchanged parts with the old one.
#[derive(Clone)]
pub struct World {
    /// The content's settings.
    pub settings: Arc<Settings>,
    /// The hierarchy of tags that the content declares.
    pub tags: Arc<TagHierarchy>,
    /// Converts between ticks and seconds.
    pub clock: Clock,
    /// The walkable surfaces and the obstacles.
    pub ground: Arc<Ground>,
    /// The graph on which people's routes are planned.
    pub navigation: Arc<NavigationGraph>,
    /// The lane graph on which vehicles drive.
    pub roads: Arc<Roads>,
    /// The buildings that people can enter.
    pub buildings: Buildings,
    /// The named districts.
    pub districts: Districts,
    /// The rooms and the perception zones.
    pub enclosures: Arc<Enclosures>,
    /// The benches, doors and other things that people claim and use.
    pub places: PlaceTable,
    /// The authored people.
    pub people: Arc<[PersonDef]>,
    /// The grid of regions, which are the units of streaming and of parallel work.
    pub regions: Regions,
    /// A hash of the content, by which loading a save detects that the content has been patched.
    pub fingerprint: u64,
    /// A hash of the content from which the ground, the roads and the navigation graph are built.
    pub ground_fingerprint: u64,
    /// A hash of the settings for routines, activities and daily life.
    pub routine_fingerprint: u64,
    /// What the world was built from.
    blueprint: Blueprint,
    /// The blueprint's layouts and the roads' pavements, each with a spatial index.
    layers: Arc<Layers>,
    /// The roads, and the ground and the graph for each size of body.
    geometry: Geometry,
    /// The spots of the scattered places.
    scatter: Scatter,
    /// Which world this one's ids carry on from.
    lineage: Lineage,
    /// A pool of pathfinders, for queries that are made outside a region's movement pass.
    spare_pathfinders: Arc<Mutex<Vec<Pathfinder>>>,
    /// The tiles of the graph that have been derived for blocks which are about to be set.
    prepared_tiles: Arc<PreparedTiles>,
}

/// Hashes the serialised form of some content.
fn fingerprint_of(content: &impl serde::Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&rmp_serde::to_vec(content).expect("content is plain data"))
}

impl World {
    /// Returns what the world was built from.
    pub fn blueprint(&self) -> &Blueprint {
        &self.blueprint
    }

    /// Returns the outlines of the obstacles that vehicles must avoid if they stand in a lane.
    pub fn vehicle_obstacles(&self) -> impl Iterator<Item = &Vec<Vec3>> {
        let obstacles = self.blueprint.layouts().flat_map(|layout| &layout.obstacle);
        obstacles.filter(|it| roads::blocks_vehicles(it)).map(|it| &it.outline)
    }

    /// Returns the passages that lead away from a position, through the doors within `reach` metres of it.
    pub fn doors_at(&self, position: Vec3, reach: f32) -> impl Iterator<Item = Passage> {
        let links =
            self.layers.links(townsfolk_content::geometry::bounds([position.truncate()], reach));
        links.filter(|link| link.kind == LinkKind::Door).filter_map(move |link| {
            let [first, second] = [link.from, link.to].map(|end| end.distance(position));
            let id = self.places.named(&link.name).filter(|_| first.min(second) <= reach)?;
            Some(intent::passage(id, second < first))
        })
    }

    /// Returns the corners of a whole route, smoothed as they would be for a walker in the near
    /// tier.
    pub fn path(&self, query: &PathQuery) -> Result<Vec<Vec3>, NoRoute> {
        self.with_pathfinder(|pathfinder| pathfinder.path(query, self))
    }

    /// Runs `work` with a pathfinder from the pool, and makes a new one if the pool is empty.
    pub(crate) fn with_pathfinder<T>(&self, work: impl FnOnce(&mut Pathfinder) -> T) -> T {
        let spare = self.spare_pathfinders.lock().ok().and_then(|mut spare| spare.pop());
        let mut pathfinder = spare.unwrap_or_default();
        let done = work(&mut pathfinder);
        if let Ok(mut spare) = self.spare_pathfinders.lock() {
            spare.push(pathfinder);
        }
        done
    }
}
