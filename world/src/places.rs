//! Places, such as benches, and their scenario points.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Vec2, Vec3};
use rstar::{RTree, primitives::GeomWithData};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use townsfolk_content::{Formation, Layout, LinkDef, PlaceDef, Settings, Span};
use townsfolk_messages::{PlaceId, Tag, TimeOfDay};

use crate::{
    ground::{Kind, Patch, STEP, Shapes, Stuff, Terrain},
    links::{self, Link},
    nav::Ways,
};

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
    /// Its kind, a key of the `scenario` settings. A link has none.
    pub kind: String,
    /// The tag of its kind, such as `Scenario.Rest.Bench`.
    pub tag: Tag,
    /// Its middle.
    pub position: Vec3,
    /// Its scenario points, each for one person at a time.
    pub points: Vec<ScenarioPoint>,
    /// How many seconds a visit lasts.
    pub stay: Span,
    /// Present if it is a door, a ladder or a jump, whose points are its tokens.
    pub link: Option<Link>,
    /// The name under which it is switched off and on with others.
    pub group: Option<String>,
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
        let kind = &settings.scenario[&place.kind];
        Self {
            name: place.name.clone(),
            kind: place.kind.clone(),
            tag: Tag::new(&kind.tag),
            position: place.at,
            points: formation(place, kind.formation, heading),
            group: place.group.clone(),
            stay: kind.stay,
            hours: kind.hours,
            link: None,
        }
    }

    fn of_link(def: &LinkDef, link: Link) -> Self {
        let [from, to] = link.ends;
        let token = ScenarioPoint { position: from, heading: (to - from).truncate().to_angle() };
        let (tag, stay) = (Tag::new("Link"), Span::try_from([0.0; 2]).expect("it is a range"));
        let points = vec![token; def.capacity.unwrap_or(1).into()];
        Self {
            name: def.name.clone(),
            kind: String::new(),
            tag,
            position: from,
            points,
            stay,
            link: Some(link),
            group: None,
            hours: None,
        }
    }
}

/// Metres between neighbours in a ring and in a queue, and the least radius of a ring.
const SPACING: f32 = 0.8;
const SMALLEST_RING: f32 = 0.4;

/// The points of a place that faces `heading`.
pub(crate) fn formation(
    place: &PlaceDef,
    formation: Formation,
    heading: f32,
) -> Vec<ScenarioPoint> {
    let (seats, way) = (f32::from(place.seats), |angle: f32| Vec2::from_angle(angle).extend(0.0));
    let point = |(seat, in_row): (u16, Vec3)| match formation {
        Formation::Ring if place.seats > 1 => {
            let outward = heading + FRAC_PI_2 + TAU * f32::from(seat) / seats;
            let position = place.at + way(outward) * (SPACING * seats / TAU).max(SMALLEST_RING);
            ScenarioPoint { position, heading: (-way(outward)).truncate().to_angle() }
        }
        Formation::Queue => {
            ScenarioPoint { position: place.at - way(heading) * SPACING * f32::from(seat), heading }
        }
        _ => ScenarioPoint { position: in_row, heading },
    };
    (0..).zip(place.seat_positions(heading)).map(point).collect()
}

/// The store of every place. It says where each is, and nothing of whether it may be used.
pub struct Places {
    all: Vec<Place>,
    by_name: FxHashMap<String, PlaceId>,
    /// Where going to a room or a building leads.
    landmarks: FxHashMap<String, Vec3>,
    by_position: RTree<GeomWithData<[f32; 3], PlaceId>>,
}

impl Places {
    pub(crate) fn build(
        layout: &Layout,
        scattered: &[PlaceDef],
        settings: &Settings,
        ways: &Ways,
        terrain: &mut Terrain,
    ) -> Self {
        let floors: Vec<_> =
            layout.room.iter().map(|room| floor(&room.outline, &room.holes)).collect();
        let room_at = |point: Vec3| {
            let holds = |patch: &Patch| {
                patch
                    .height_at(point.truncate())
                    .is_some_and(|height| (height - point.z).abs() <= STEP)
            };
            floors
                .iter()
                .rposition(|floor| floor.iter().any(holds))
                .map(|index| &layout.room[index])
        };
        let link = |def: &LinkDef| {
            Place::of_link(def, links::new(def, [def.from, def.to].map(room_at), terrain, settings))
        };
        let mut all: Vec<_> = layout.link.iter().map(link).collect();
        all.extend(
            layout.place.iter().chain(scattered).map(|place| Place::new(place, settings, ways)),
        );
        let positions = all.iter().zip(0..).filter(|(place, _)| place.link.is_none());
        let positions =
            positions.map(|(place, id)| GeomWithData::new(place.position.to_array(), PlaceId(id)));
        let by_position = RTree::bulk_load(positions.collect());

        let mut landmarks: FxHashMap<_, _> = layout
            .building
            .iter()
            .filter_map(|building| Some((building.name.clone(), *building.doors.first()?)))
            .collect();
        for room in &layout.room {
            let middle = room.outline.iter().sum::<Vec3>() / room.outline.len() as f32;
            let spots = std::iter::once(middle)
                .filter(|&middle| room_at(middle).is_some_and(|other| other.name == room.name));
            let mut spots = spots.chain(inside(&room.outline, &room.holes));
            landmarks.extend(
                spots
                    .find_map(|spot| terrain.standing_room(spot, settings.walking.radius))
                    .map(|spot| (room.name.clone(), spot)),
            );
        }
        let by_name =
            all.iter().zip(0..).map(|(place, id)| (place.name.clone(), PlaceId(id))).collect();
        Self { all, by_name, landmarks, by_position }
    }

    /// Every link, every place and every scattered place, in the order of their ids.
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

    /// Where the place, scenario point, link, room or building called `name` is.
    pub fn position(&self, name: &str) -> Option<Vec3> {
        let point =
            || self.point(name).map(|(place, at)| self.get(place).points[usize::from(at)].position);
        self.named(name)
            .map(|place| self.get(place).position)
            .or_else(|| self.landmarks.get(name).copied())
            .or_else(point)
    }

    /// The places within `radius` of `position`, in the order of their ids.
    pub fn around(&self, position: Vec3, radius: f32) -> Vec<PlaceId> {
        let found = self.by_position.locate_within_distance(position.to_array(), radius * radius);
        let mut ids: Vec<_> = found.map(|place| place.data).collect();
        ids.sort_unstable();
        ids
    }
}

fn floor(outline: &[Vec3], holes: &[Vec<Vec3>]) -> Vec<Patch> {
    let mut shapes = Shapes::default();
    shapes.polygon(outline, holes, Stuff::new(Kind::Area, 1.0));
    shapes.0
}

/// A few points inside a polygon.
pub(crate) fn inside(outline: &[Vec3], holes: &[Vec<Vec3>]) -> Vec<Vec3> {
    floor(outline, holes).iter().take(8).map(Patch::middle).collect()
}
