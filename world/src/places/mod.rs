//! Places, such as benches, with their scenario points, and the index by which they are found.

pub mod links;
mod patrol;
mod room_floors;
pub(crate) mod scatter;

use std::{
    collections::BTreeSet,
    f32::consts::{FRAC_PI_2, TAU},
    sync::{Arc, LazyLock},
};

use glam::{Vec2, Vec3};
use rstar::{RTree, primitives::GeomWithData};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use townsfolk_content::{Formation, Layout, LinkDef, PlaceDef, Settings, Span};
use townsfolk_messages::{PlaceId, Tag, TimeOfDay, token::COMMONS};

pub(crate) use self::room_floors::points_inside;
use self::{links::Link, room_floors::RoomFloors};
use crate::{ground::Terrain, nav::NavigationGraph};

/// Where one person stands or sits to use a place.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScenarioPoint {
    /// Where the person stands or sits.
    pub position: Vec3,
    /// Which way to face, in radians anticlockwise from east.
    pub heading: f32,
}

/// Makes a scenario point. Other crates need this, because the struct is non-exhaustive.
pub fn scenario_point(position: Vec3, heading: f32) -> ScenarioPoint {
    ScenarioPoint { position, heading }
}

/// Something that people claim and use, such as a bench.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Place {
    /// The place's name, which is unique in the world.
    pub name: String,
    /// The place's kind, which is a key of the `scenario` settings. It is empty for a link.
    pub kind: String,
    /// The tag of the place's kind, such as `Scenario.Rest.Bench`.
    pub tag: Tag,
    /// The centre of the place.
    pub position: Vec3,
    /// The place's scenario points. One person at a time can use each.
    pub points: Vec<ScenarioPoint>,
    /// How many seconds a visit lasts.
    pub stay: Span,
    /// Set if the place is a door, a ladder or a jump. Its points are then the tokens for crossing.
    pub link: Option<Link>,
    /// The name of the group of places that the host enables and disables together.
    pub group: Option<String>,
    /// The tag that a person needs in order to use the place, or `None` if anyone may.
    pub users: Option<String>,
    /// The name of another place, which is open only while somebody uses this one.
    pub opens: Option<String>,
    /// If the place is a patrol, the points that it visits in order. A loop ends with its first
    /// point.
    pub path: Vec<Vec3>,
    /// The times of day at which the place opens and closes, or `None` if it is always open.
    hours: Option<[TimeOfDay; 2]>,
    /// Whether this is a tombstone, which keeps the id of a place that a reload has removed.
    is_gone: bool,
}

/// The identity of a place across reloads and saves. A place that differs in any of these fields
/// counts as a different place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlaceKey {
    pub name: String,
    pub kind: String,
    pub position: Vec3,
    pub points: Vec<ScenarioPoint>,
}

impl Place {
    /// Whether people can use the place as a scenario: it is not a link, and has not been removed
    /// from the world.
    #[doc(hidden)]
    pub fn is_usable(&self) -> bool {
        self.link.is_none() && !self.is_gone
    }

    /// Returns the metres from `position` to the place's centre, or to the nearest point of its
    /// patrol if that is nearer.
    pub fn distance(&self, position: Vec3) -> f32 {
        self.path
            .iter()
            .map(|goal| goal.distance(position))
            .fold(self.position.distance(position), f32::min)
    }

    /// Returns the place's identity.
    pub(crate) fn key(&self) -> PlaceKey {
        PlaceKey {
            name: self.name.clone(),
            kind: self.kind.clone(),
            position: self.position,
            points: self.points.clone(),
        }
    }

    /// Makes the stand-in that keeps the id of a removed place.
    fn tombstone(PlaceKey { name, kind, position, points }: PlaceKey) -> Self {
        let stay = Span::try_from([0.0; 2]).expect("it is a range");
        Self {
            name,
            kind,
            tag: Tag::new(""),
            position,
            points,
            stay,
            link: None,
            group: None,
            users: None,
            opens: None,
            path: Vec::new(),
            hours: None,
            is_gone: true,
        }
    }

    /// Whether the place's opening hours allow claims at this time of day.
    pub fn is_open(&self, time: TimeOfDay) -> bool {
        self.hours.is_none_or(|[opens, closes]| time.is_between(opens, closes))
    }

    /// Builds a place from its definition. If no facing is given, it faces the nearest way.
    fn new(place: &PlaceDef, settings: &Settings, navigation: &NavigationGraph) -> Self {
        let towards_way =
            || (navigation.nearest(place.at).position - place.at).truncate().to_angle();
        let heading = place.facing.map_or_else(towards_way, f32::to_radians);
        let kind = &settings.scenario[&place.kind];
        Self {
            name: place.name.clone(),
            kind: place.kind.clone(),
            tag: Tag::new(&kind.tag),
            position: place.at,
            points: formation_points(place, kind.formation, heading),
            group: place.group.clone(),
            stay: kind.stay,
            hours: kind.hours,
            link: None,
            users: place.users.clone().or_else(|| kind.users.clone()),
            opens: place.opens.clone(),
            path: if place.path.is_empty() {
                Vec::new()
            } else {
                patrol::sample(&[&[place.at], &place.path[..]].concat())
            },
            is_gone: false,
        }
    }

    /// Builds the place that stands for a link, with one point for each person who may cross at
    /// once.
    fn of_link(def: &LinkDef, link: Link) -> Self {
        let [from, to] = link.ends;
        let token = ScenarioPoint { position: from, heading: (to - from).truncate().to_angle() };
        let points = vec![token; def.capacity.unwrap_or(1).into()];
        let key = PlaceKey { name: def.name.clone(), kind: String::new(), position: from, points };
        Self { tag: Tag::new("Link"), link: Some(link), is_gone: false, ..Self::tombstone(key) }
    }
}

/// The distance between neighbours in a ring or a queue, in metres.
const FORMATION_SPACING: f32 = 0.8;
/// The smallest radius of a ring formation, in metres.
const MIN_RING_RADIUS: f32 = 0.4;

/// Lays out the scenario points of a place that faces `heading`, in a row, a ring or a queue.
pub(crate) fn formation_points(
    place: &PlaceDef,
    formation: Formation,
    heading: f32,
) -> Vec<ScenarioPoint> {
    let seats = f32::from(place.seats);
    let direction = |angle: f32| Vec2::from_angle(angle).extend(0.0);
    let point = |(seat, in_row): (u16, Vec3)| match formation {
        Formation::Ring if place.seats > 1 => {
            let outward = heading + FRAC_PI_2 + TAU * f32::from(seat) / seats;
            let position = place.at
                + direction(outward) * (FORMATION_SPACING * seats / TAU).max(MIN_RING_RADIUS);
            ScenarioPoint { position, heading: (-direction(outward)).truncate().to_angle() }
        }
        Formation::Queue => ScenarioPoint {
            position: place.at - direction(heading) * FORMATION_SPACING * f32::from(seat),
            heading,
        },
        _ => ScenarioPoint { position: in_row, heading },
    };
    (0..).zip(place.seat_positions(heading)).map(point).collect()
}

/// All the places of a world. This is static data: whether a place is free is known only to its
/// cluster.
pub struct PlaceTable {
    /// The places, indexed by place id.
    all: Vec<Place>,
    /// The id of each place that has not been removed, by name.
    by_name: FxHashMap<String, PlaceId>,
    /// For each room and building, by name, the position that a person goes to when sent there.
    room_and_building_spots: Arc<FxHashMap<String, Vec3>>,
    /// The place id of each link, indexed as in the layout.
    pub(crate) links: Vec<PlaceId>,
    /// The places that have a patrol path.
    patrols: Vec<PlaceId>,
    /// The places that are open only while somebody uses another place.
    opened_by_another: BTreeSet<PlaceId>,
    /// The ids of the usable places, by position.
    by_position: RTree<GeomWithData<[f32; 3], PlaceId>>,
}

impl PlaceTable {
    /// Builds the layout's links, then its places, and then the `scattered` places, and gives them
    /// ids in that order.
    pub(crate) fn build(
        layout: &Layout,
        scattered: &[PlaceDef],
        settings: &Settings,
        navigation: &NavigationGraph,
        terrain: &mut Terrain,
    ) -> Self {
        let rooms = RoomFloors::new(&layout.room);
        let link = |def: &LinkDef| {
            let end_rooms = [def.from, def.to].map(|end| rooms.room_at(end));
            Place::of_link(def, links::new(def, end_rooms, terrain, settings))
        };
        let mut all: Vec<_> = layout.link.iter().map(link).collect();
        all.extend(
            layout
                .place
                .iter()
                .chain(scattered)
                .map(|place| Place::new(place, settings, navigation)),
        );
        // A patrol's spline may leave the walkable ground between its control points.
        let radius = settings.walking.radius;
        for goal in all.iter_mut().flat_map(|place| &mut place.path) {
            if terrain.standing_room(*goal, radius).is_none() {
                *goal = navigation.nearest(*goal).position;
            }
        }
        let doors = layout
            .building
            .iter()
            .filter_map(|building| Some((building.name.clone(), *building.doors.first()?)));
        let room_spots = layout.room.iter().filter_map(|room| {
            Some((room.name.clone(), rooms.standing_spot(room, radius, terrain)?))
        });
        let room_and_building_spots = Arc::new(doors.chain(room_spots).collect());
        Self::index(
            all,
            (0..layout.link.len() as u32).map(PlaceId).collect(),
            room_and_building_spots,
        )
    }

    /// Builds the lookup tables over a list of places.
    fn index(
        all: Vec<Place>,
        links: Vec<PlaceId>,
        room_and_building_spots: Arc<FxHashMap<String, Vec3>>,
    ) -> Self {
        let present = || all.iter().zip((0..).map(PlaceId)).filter(|(place, _)| !place.is_gone);
        let positions = present()
            .filter(|(place, _)| place.is_usable())
            .map(|(place, id)| GeomWithData::new(place.position.to_array(), id));
        let by_name: FxHashMap<_, _> =
            present().map(|(place, id)| (place.name.clone(), id)).collect();
        Self {
            by_position: RTree::bulk_load(positions.collect()),
            patrols: present()
                .filter(|(place, _)| !place.path.is_empty())
                .map(|(_, id)| id)
                .collect(),
            opened_by_another: present()
                .filter_map(|(place, _)| by_name.get(place.opens.as_ref()?).copied())
                .collect(),
            all,
            by_name,
            room_and_building_spots,
            links,
        }
    }

    /// Returns a copy in which each of the `earlier` places keeps its id, as a tombstone if it no
    /// longer exists. The other places get the ids after those.
    pub(crate) fn renumbered(&self, earlier: &[PlaceKey]) -> Self {
        let mut ids = vec![None; self.all.len()];
        let mut all: Vec<_> = earlier.iter().cloned().map(Place::tombstone).collect();
        for (key, id) in earlier.iter().zip(0..) {
            if let Some(own) = self.named(&key.name).filter(|&own| self.get(own).key() == *key) {
                all[id as usize] = self.get(own).clone();
                ids[own.0 as usize] = Some(PlaceId(id));
            }
        }
        for (place, id) in
            self.all.iter().zip(&mut ids).filter(|(place, id)| id.is_none() && !place.is_gone)
        {
            *id = Some(PlaceId(all.len() as u32));
            all.push(place.clone());
        }
        Self::index(
            all,
            self.links.iter().filter_map(|link| ids[link.0 as usize]).collect(),
            self.room_and_building_spots.clone(),
        )
    }

    /// Whether an id stands for a place or a link that exists in this world.
    pub fn has(&self, id: PlaceId) -> bool {
        self.all.get(id.0 as usize).is_some_and(|place| !place.is_gone)
    }

    /// Whether a place is open only while somebody uses another place.
    pub fn is_opened_by_another(&self, id: PlaceId) -> bool {
        self.opened_by_another.contains(&id)
    }

    /// Returns the places that have a patrol path.
    pub fn patrols(&self) -> &[PlaceId] {
        &self.patrols
    }

    /// Returns the places, indexed by id. Unless the world has been renumbered, the links come
    /// first and the scattered places last.
    pub fn all(&self) -> &[Place] {
        &self.all
    }

    /// Returns a place. The id of the commons, which is not a real place, gets a tombstone.
    pub fn get(&self, id: PlaceId) -> &Place {
        static NOWHERE: LazyLock<Place> = LazyLock::new(|| {
            Place::tombstone(PlaceKey {
                name: "commons".into(),
                kind: String::new(),
                position: Vec3::ZERO,
                points: Vec::new(),
            })
        });
        if id == COMMONS { &NOWHERE } else { &self.all[id.0 as usize] }
    }

    /// Returns the id of the place or link with this name.
    pub fn named(&self, name: &str) -> Option<PlaceId> {
        self.by_name.get(name).copied()
    }

    /// Looks up a scenario point by a name such as `bench/0`, and returns its place and its index.
    pub fn point(&self, name: &str) -> Option<(PlaceId, u16)> {
        let (place, index) = name.rsplit_once('/')?;
        let place = self.named(place)?;
        let index = index.parse().ok()?;
        (usize::from(index) < self.get(place).points.len()).then_some((place, index))
    }

    /// Returns the position of the place, scenario point, link, room or building with this name.
    pub fn position(&self, name: &str) -> Option<Vec3> {
        let point =
            || self.point(name).map(|(place, at)| self.get(place).points[usize::from(at)].position);
        self.named(name)
            .map(|place| self.get(place).position)
            .or_else(|| self.room_and_building_spots.get(name).copied())
            .or_else(point)
    }

    /// Returns the usable places within `radius` metres of `position`, sorted by id.
    pub fn around(&self, position: Vec3, radius: f32) -> Vec<PlaceId> {
        let found = self.by_position.locate_within_distance(position.to_array(), radius * radius);
        let mut ids: Vec<_> = found.map(|place| place.data).collect();
        ids.sort_unstable();
        ids
    }
}
