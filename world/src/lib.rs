//! What exists and how it moves: space, ways, places, bodies, senses and the clock.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`.
//! It knows no actor and sends no mail. It is told the time, and returns what happened.

pub mod bodies;
pub mod clock;
pub mod fault;
pub mod ground;
pub mod links;
pub mod nav;
pub mod places;
pub mod plane;
pub mod roads;
mod scatter;
pub mod sense;
pub mod space;
pub mod tier;

use std::sync::Mutex;

use glam::{Vec2, Vec3};
use townsfolk_content::{Content, ContentError, PersonDef, Settings, Tags};

use crate::{
    clock::Clock,
    fault::Fault,
    ground::{Ground, Shapes, Terrain, Tiles},
    nav::{NoRoute, Query, Router, Ways},
    places::Places,
    roads::Roads,
    space::Regions,
};

/// All that is fixed while a town runs.
pub struct World {
    pub settings: Settings,
    pub tags: Tags,
    pub clock: Clock,
    pub ground: Ground,
    pub ways: Ways,
    pub roads: Roads,
    pub places: Places,
    pub people: Vec<PersonDef>,
    pub regions: Regions,
    pub faults: Vec<Fault>,
    /// A hash of the content, which ties a snapshot to its world.
    pub fingerprint: u64,
    /// For the host's own questions.
    spare_router: Mutex<Option<Router>>,
}

impl World {
    pub fn build(content: Content) -> Result<Self, ContentError> {
        let Content { settings, tags, layout } = content;
        let bytes = rmp_serde::to_vec(&(&settings, &layout)).expect("content is plain data");
        let mut roads = Roads::build(&layout, &settings);
        let ways = [&layout.way[..], &roads.ways].concat();
        let ground = Ground::new(Shapes::of(&layout, &ways));
        let ways = Ways::build(&ways, &layout.link, &ground, &settings)?;
        let unchanged = Tiles::default();
        let terrain = &mut Terrain::new(&ground, &unchanged);
        let scattered = scatter::scatter(&layout, &settings, &ways, terrain);
        let places = Places::build(&layout, &scattered, &settings, &ways, terrain);
        let mut world = Self {
            regions: Regions::build(settings.regions.size, &ways, &places)?,
            clock: Clock::new(&settings.time),
            faults: std::mem::take(&mut roads.faults),
            fingerprint: xxhash_rust::xxh3::xxh3_64(&bytes),
            people: layout.person.clone(),
            spare_router: Mutex::default(),
            settings,
            tags,
            ground,
            ways,
            roads,
            places,
        };
        world.faults.extend(nav::faults(&layout, &world));
        // Tiles are made again where a town needs them.
        world.ground.unload([Vec2::MIN, Vec2::MAX]);
        Ok(world)
    }

    /// The corners of a whole walk, refined as it would be near an observer.
    pub fn path(&self, query: &Query) -> Result<Vec<Vec3>, NoRoute> {
        let spare = self.spare_router.lock().ok().and_then(|mut spare| spare.take());
        let mut router = spare.unwrap_or_else(|| Router::new(&self.ways));
        let path = router.path(query, self);
        if let Ok(mut spare) = self.spare_router.lock() {
            *spare = Some(router);
        }
        path
    }
}
