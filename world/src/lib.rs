//! What exists and how it moves: space, ways, places, bodies, senses and the clock.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`.
//! It knows no actor and sends no mail. It is told the time, and returns what happened.

pub mod bodies;
pub mod clock;
pub mod fault;
pub mod nav;
pub mod places;
pub mod roads;
pub mod sense;
pub mod space;
pub mod tier;

use townsfolk_content::{Content, ContentError, PersonDef, Settings, Tags};

use crate::{clock::Clock, fault::Fault, nav::Ways, places::Places, roads::Roads, space::Regions};

/// All that is fixed while a town runs.
pub struct World {
    pub settings: Settings,
    pub tags: Tags,
    pub clock: Clock,
    pub ways: Ways,
    pub roads: Roads,
    pub places: Places,
    pub people: Vec<PersonDef>,
    pub regions: Regions,
    pub faults: Vec<Fault>,
    /// A hash of the content, which ties a snapshot to its world.
    pub fingerprint: u64,
}

impl World {
    pub fn build(content: Content) -> Result<Self, ContentError> {
        let Content { settings, tags, mut layout } = content;
        let bytes = rmp_serde::to_vec(&(&settings, &layout)).expect("content is plain data");
        let mut roads = Roads::build(&layout, &settings);
        layout.way.extend_from_slice(&roads.ways);
        let faults = std::mem::take(&mut roads.faults);
        let ways = Ways::build(&layout.way)?;
        let places = Places::build(&layout.place, &settings, &ways);
        let regions = Regions::build(settings.regions.size, &ways, &places)?;
        let clock = Clock::new(&settings.time);
        let fingerprint = xxhash_rust::xxh3::xxh3_64(&bytes);
        Ok(Self {
            settings,
            tags,
            clock,
            ways,
            roads,
            places,
            people: layout.person,
            regions,
            faults,
            fingerprint,
        })
    }
}
