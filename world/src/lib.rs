//! The static world and the people's bodies that move in it: ground, navigation, roads, places,
//! bodies, senses and time.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`. It
//! knows nothing of actors and sends no mail. Its functions are given the time, and return what
//! happened.

pub mod areas;
pub mod bodies;
pub mod changes;
pub mod compiled;
pub mod disjoint_sets;
pub mod fault;
pub mod ground;
pub mod lod;
pub mod math;
pub mod nav;
pub mod numbering;
pub mod outline;
pub mod packed;
pub mod paged;
pub mod places;
pub mod roads;
pub mod sense;
pub mod time;

use std::sync::{Arc, Mutex};

use glam::{Vec2, Vec3};
use townsfolk_content::{
    Content, ContentError, Layout, PersonDef, PlaceDef, Settings, TagHierarchy, USUAL_HEIGHT,
};

use crate::{
    areas::{buildings::Buildings, districts::Districts, enclosures::Enclosures, regions::Regions},
    changes::GroundPieces,
    compiled::CompiledParts,
    fault::LayoutFault,
    ground::{Ground, PatchBuilder, Terrain, Tiles},
    nav::{NavigationGraph, NoRoute, PathQuery, Pathfinder},
    places::{PlaceTable, scatter::Scatter},
    roads::Roads,
    time::clock::Clock,
};

/// Everything about a town that does not change while it runs. A reload or a streamed chunk builds
/// a new `World`, which shares the unchanged parts with the old one.
pub struct World {
    /// The content's settings.
    pub settings: Settings,
    /// The hierarchy of tags that the content declares.
    pub tags: TagHierarchy,
    /// Converts between ticks and seconds.
    pub clock: Clock,
    /// The walkable surfaces and the obstacles.
    pub ground: Arc<Ground>,
    /// The graph on which people's routes are planned.
    pub navigation: Arc<NavigationGraph>,
    /// The lane graph on which vehicles drive.
    pub roads: Arc<Roads>,
    /// The outlines of the obstacles that vehicles must avoid if they stand in a lane.
    pub vehicle_obstacles: Arc<Vec<Vec<Vec3>>>,
    /// The buildings that people can enter.
    pub buildings: Arc<Buildings>,
    /// The named districts.
    pub districts: Districts,
    /// The rooms and the perception zones.
    pub enclosures: Arc<Enclosures>,
    /// The benches, doors and other things that people claim and use.
    pub places: PlaceTable,
    /// The authored people.
    pub people: Vec<PersonDef>,
    /// The grid of regions, which are the units of streaming and of parallel work.
    pub regions: Regions,
    /// The mistakes that were found in the layout.
    pub faults: Vec<LayoutFault>,
    /// A hash of the content, by which loading a save detects that the content has been patched.
    pub fingerprint: u64,
    /// A hash of the content from which the ground, the roads and the navigation graph are built.
    pub ground_fingerprint: u64,
    /// A hash of the settings for routines, activities and daily life.
    pub routine_fingerprint: u64,
    /// A hash of all the settings.
    settings_fingerprint: u64,
    /// What the ground is made from, by which two worlds are compared.
    ground_pieces: Arc<GroundPieces>,
    /// The spots that have been tried for scattered places on this ground.
    scatter: Arc<Scatter>,
    /// The number of places in the layout.
    authored_places: usize,
    /// A pool of pathfinders, for queries that are made outside a region's movement pass.
    spare_pathfinders: Mutex<Vec<Pathfinder>>,
}

/// Hashes the serialised form of some content.
fn fingerprint_of(content: &impl serde::Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&rmp_serde::to_vec(content).expect("content is plain data"))
}

/// Hashes the parts of the content that the ground, the roads and the navigation graph depend on.
fn ground_fingerprint_of(layout: &Layout, settings: &Settings) -> u64 {
    let Layout {
        way,
        area,
        mesh,
        solid,
        obstacle,
        building,
        room,
        link,
        road,
        lane,
        junction,
        turn,
        crossing,
        ..
    } = layout;
    let Settings { world, walking, links, profile, signals, .. } = settings;
    fingerprint_of(&(
        (way, area, mesh, solid, obstacle, building, room, link),
        (road, lane, junction, turn, crossing),
        (world, walking, links, profile, signals, settings.body_sizes()),
    ))
}

/// The parts of a world that are slow to build, and that worlds with the same ground share.
struct SharedParts {
    roads: Arc<Roads>,
    ground: Arc<Ground>,
    navigation: Arc<NavigationGraph>,
    buildings: Arc<Buildings>,
    vehicle_obstacles: Arc<Vec<Vec<Vec3>>>,
    ground_pieces: Arc<GroundPieces>,
    scatter: Arc<Scatter>,
}

impl SharedParts {
    /// Shares the parts of an existing world.
    fn of(world: &World) -> Self {
        Self {
            roads: world.roads.clone(),
            ground: world.ground.clone(),
            navigation: world.navigation.clone(),
            buildings: world.buildings.clone(),
            vehicle_obstacles: world.vehicle_obstacles.clone(),
            ground_pieces: world.ground_pieces.clone(),
            scatter: world.scatter.clone(),
        }
    }

    /// Builds the roads, then the ground with the roads' pavements, and then the navigation graph.
    /// If one of the `earlier` worlds has the same roads, those are shared.
    fn build(
        layout: &Layout,
        settings: &Settings,
        earlier: &[&World],
        compiled: Option<&CompiledParts>,
    ) -> Result<Self, ContentError> {
        let earlier_roads: Vec<_> = earlier.iter().map(|world| &world.roads).collect();
        let roads = match compiled {
            Some(parts) => parts.roads.clone(),
            None => Roads::build(layout, settings, &earlier_roads),
        };
        let ways = [&layout.way[..], &roads.ways].concat();
        let ground =
            Ground::new(PatchBuilder::of(layout, &ways).for_height(USUAL_HEIGHT), &layout.solid);
        let navigation = NavigationGraph::build(&ways, layout, &ground, settings)?;
        Ok(Self {
            roads,
            scatter: Arc::default(),
            vehicle_obstacles: Arc::new(roads::vehicle_obstacles(layout)),
            ground_pieces: Arc::new(GroundPieces::new(layout, &ways, settings)),
            ground: Arc::new(ground),
            navigation: Arc::new(navigation),
            buildings: Arc::new(Buildings::new(&layout.building)),
        })
    }
}

impl World {
    /// Builds a world from checked content. If one of the `earlier` worlds has the same ground
    /// fingerprint, the new world shares its ground, roads, navigation graph and buildings, and
    /// only the places and people that are new are looked at.
    pub fn build(content: Content, earlier: &[&Self]) -> Result<Self, ContentError> {
        Self::build_with(content, earlier, None)
    }

    /// Builds a world, and takes from `compiled` whatever that holds.
    fn build_with(
        content: Content,
        earlier: &[&Self],
        compiled: Option<CompiledParts>,
    ) -> Result<Self, ContentError> {
        let Content { settings, tags, layout } = content;
        let ground_fingerprint = ground_fingerprint_of(&layout, &settings);
        let same_ground = earlier.iter().find(|it| it.ground_fingerprint == ground_fingerprint);
        let parts = match same_ground {
            Some(world) => SharedParts::of(world),
            None => SharedParts::build(&layout, &settings, earlier, compiled.as_ref())?,
        };
        let SharedParts { ground, navigation, roads, scatter, .. } = &parts;
        let scattered = scatter.places(&layout, &settings, navigation, roads, ground);
        let mut world =
            Self::assemble(settings, tags, &layout, &scattered, parts, ground_fingerprint)?;
        world.faults = match (compiled, same_ground) {
            (Some(parts), _) => parts.faults,
            (None, Some(earlier)) => fault::on_same_ground(&world, earlier),
            (None, None) => [world.roads.faults.clone(), nav::faults(&layout, &world)].concat(),
        };
        if world.settings.population.residents > 0 {
            // The first query for reachable buildings builds tiles all over the map, so it is made
            // now and not during a tick.
            _ = world.buildings.reachable(&world);
        }
        if same_ground.is_none() {
            // Free the tiles that building has used. A town builds them again where it needs them.
            world.ground.unload_tiles([Vec2::MIN, Vec2::MAX]);
        }
        Ok(world)
    }

    /// Returns a world with the names and settings of `content`, on this world's ground. It has no
    /// scattered places and no faults. Commands can be checked against it, but no town can run in it.
    pub fn preview(&self, content: Content) -> Result<Self, ContentError> {
        let Content { settings, tags, layout } = content;
        let buildings = Arc::new(Buildings::new(&layout.building));
        let parts = SharedParts { buildings, ..SharedParts::of(self) };
        Self::assemble(settings, tags, &layout, &[], parts, 0)
    }

    /// Puts the places, the regions and the districts on a ground that has been built.
    fn assemble(
        settings: Settings,
        tags: TagHierarchy,
        layout: &Layout,
        scattered: &[PlaceDef],
        parts: SharedParts,
        ground_fingerprint: u64,
    ) -> Result<Self, ContentError> {
        let unchanged = Tiles::default();
        let terrain = &mut Terrain::new(&parts.ground, &unchanged);
        let places = PlaceTable::build(layout, scattered, &settings, &parts.navigation, terrain);
        let regions = Regions::build(settings.regions.size, &parts.navigation, &places, &[])?;
        let Settings { routine, activity, daily, .. } = &settings;
        Ok(Self {
            districts: Districts::new(&settings, &parts.navigation, &regions),
            clock: Clock::new(&settings.time),
            enclosures: Arc::new(Enclosures::new(layout, &settings)),
            faults: Vec::new(),
            fingerprint: fingerprint_of(&(
                ground_fingerprint,
                &settings,
                &layout.place,
                &layout.person,
            )),
            routine_fingerprint: fingerprint_of(&(routine, activity, daily)),
            settings_fingerprint: fingerprint_of(&settings),
            people: layout.person.clone(),
            authored_places: layout.place.len(),
            spare_pathfinders: Mutex::default(),
            ground: parts.ground.clone(),
            navigation: parts.navigation,
            roads: parts.roads,
            buildings: parts.buildings,
            vehicle_obstacles: parts.vehicle_obstacles,
            ground_pieces: parts.ground_pieces,
            scatter: parts.scatter,
            ground_fingerprint,
            regions,
            settings,
            tags,
            places,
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
        let mut pathfinder = spare.unwrap_or_else(|| Pathfinder::new(&self.navigation));
        let done = work(&mut pathfinder);
        if let Ok(mut spare) = self.spare_pathfinders.lock() {
            spare.push(pathfinder);
        }
        done
    }
}
