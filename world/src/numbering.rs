//! Keeps the ids of places and regions stable when a running or saved town switches to another
//! world.

use std::sync::Mutex;

use glam::IVec2;
use serde::{Deserialize, Serialize};
use townsfolk_content::ContentError;

use crate::{
    World,
    areas::{districts::Districts, regions::Regions},
    places::{Place, PlaceKey},
};

/// The most place ids that a town can use. A place that has been removed still takes up its id.
const MAX_PLACE_IDS: usize = 4_000_000;

/// A record of which place or region each id stands for in one world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IdNumbering {
    /// The identity of each place, indexed by place id.
    places: Vec<PlaceKey>,
    /// The grid cell of each region, indexed by region id.
    cells: Vec<IVec2>,
}

impl IdNumbering {
    /// Whether this numbering seems to come from an unrelated map: it has places, and `world` has
    /// none with the same name as any of them.
    pub fn is_foreign_to(&self, world: &World) -> bool {
        !self.places.is_empty()
            && self.places.iter().all(|place| world.places.named(&place.name).is_none())
    }
}

impl World {
    /// Records what this world's place ids and region ids stand for.
    pub fn numbering(&self) -> IdNumbering {
        IdNumbering {
            places: self.places.all().iter().map(Place::key).collect(),
            cells: self.regions.ids().map(|id| self.regions.cell(id)).collect(),
        }
    }

    /// Returns a copy of this world in which the ids of `numbering` keep their meaning, and other
    /// places and regions get new ids. An id whose place this world lacks gets a tombstone.
    pub fn renumbered(&self, numbering: &IdNumbering) -> Result<Self, ContentError> {
        let places = self.places.renumbered(&numbering.places);
        if places.all().len() > MAX_PLACE_IDS {
            let problem = format!("the town has known over {MAX_PLACE_IDS}; use old ones again");
            return Err(ContentError::new("place", problem));
        }
        let regions = Regions::build(
            self.settings.regions.size,
            &self.navigation,
            &places,
            &numbering.cells,
        )?;
        Ok(Self {
            settings: self.settings.clone(),
            tags: self.tags.clone(),
            districts: Districts::new(&self.settings, &self.navigation, &regions),
            ground: self.ground.clone(),
            enclosures: self.enclosures.clone(),
            navigation: self.navigation.clone(),
            roads: self.roads.clone(),
            buildings: self.buildings.clone(),
            vehicle_obstacles: self.vehicle_obstacles.clone(),
            ground_pieces: self.ground_pieces.clone(),
            scatter: self.scatter.clone(),
            people: self.people.clone(),
            faults: Vec::new(),
            spare_pathfinders: Mutex::default(),
            places,
            regions,
            ..*self
        })
    }
}
