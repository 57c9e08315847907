//! Places, such as benches, and their scenario points.

use glam::Vec3;
use rstar::{RTree, primitives::GeomWithData};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use townsfolk_content::{PlaceDef, Settings, Span};
use townsfolk_messages::{PlaceId, Tag, TimeOfDay};

use crate::nav::Ways;

/// Where one person stands or sits to use a place.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScenarioPoint {
    /// Where.
    pub position: Vec3,
    /// Which way to face, in radians anticlockwise from east.
    pub heading: f32,
}

/// Something that people claim and use, such as a bench.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Place {
    /// Its name, which is unique in the world.
    pub name: String,
    /// Its kind, a key of the `scenario` settings.
    pub kind: String,
    /// The tag of its kind, such as `Scenario.Rest.Bench`.
    pub tag: Tag,
    /// Its middle.
    pub position: Vec3,
    /// Its scenario points, each for one person at a time.
    pub points: Vec<ScenarioPoint>,
    /// How many seconds a visit lasts.
    pub stay: Span,
    hours: Option<[TimeOfDay; 2]>,
}

impl Place {
    /// Whether it grants claims at this time.
    pub fn is_open(&self, time: TimeOfDay) -> bool {
        self.hours.is_none_or(|[opens, closes]| time.is_between(opens, closes))
    }

    fn new(place: &PlaceDef, settings: &Settings, ways: &Ways) -> Self {
        let towards_way = || (ways.nearest(place.at).position - place.at).truncate().to_angle();
        let heading = place.facing.map_or_else(towards_way, f32::to_radians);
        let points =
            place.seat_positions(heading).map(|position| ScenarioPoint { position, heading });
        let kind = &settings.scenario[&place.kind];
        Self {
            name: place.name.clone(),
            kind: place.kind.clone(),
            tag: Tag::new(&kind.tag),
            position: place.at,
            points: points.collect(),
            stay: kind.stay,
            hours: kind.hours,
        }
    }
}

pub struct Places {
    all: Vec<Place>,
    by_name: FxHashMap<String, PlaceId>,
    by_position: RTree<GeomWithData<[f32; 3], PlaceId>>,
}

impl Places {
    pub(crate) fn build(places: &[PlaceDef], settings: &Settings, ways: &Ways) -> Self {
        let numbered = || places.iter().zip((0..).map(PlaceId));
        let positions = numbered().map(|(place, id)| GeomWithData::new(place.at.to_array(), id));
        Self {
            all: places.iter().map(|place| Place::new(place, settings, ways)).collect(),
            by_name: numbered().map(|(place, id)| (place.name.clone(), id)).collect(),
            by_position: RTree::bulk_load(positions.collect()),
        }
    }

    /// Every place, in the order of their ids.
    pub fn all(&self) -> &[Place] {
        &self.all
    }

    pub fn get(&self, id: PlaceId) -> &Place {
        &self.all[id.0 as usize]
    }

    pub fn named(&self, name: &str) -> Option<PlaceId> {
        self.by_name.get(name).copied()
    }

    /// The scenario point called `name`, which is its place's name and its index: `bench/0`.
    pub fn point(&self, name: &str) -> Option<(PlaceId, u16)> {
        let (place, index) = name.rsplit_once('/')?;
        let (place, index) = (self.named(place)?, index.parse().ok()?);
        (usize::from(index) < self.get(place).points.len()).then_some((place, index))
    }

    /// Where the place or the scenario point called `name` is.
    pub fn position(&self, name: &str) -> Option<Vec3> {
        let point =
            || self.point(name).map(|(place, at)| self.get(place).points[usize::from(at)].position);
        self.named(name).map(|place| self.get(place).position).or_else(point)
    }

    /// The places within `radius` of `position`, in the order of their ids.
    pub fn around(&self, position: Vec3, radius: f32) -> Vec<PlaceId> {
        let found = self.by_position.locate_within_distance(position.to_array(), radius * radius);
        let mut ids: Vec<_> = found.map(|place| place.data).collect();
        ids.sort_unstable();
        ids
    }
}
