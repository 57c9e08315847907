//! Places, such as benches, with their scenario points, and the index by which they are found.

mod build;
pub mod links;
mod patrol;
mod room_floors;
pub(crate) mod scatter;
mod table;

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::{Formation, LinkDef, PlaceDef, Settings, Span};
use townsfolk_messages::{Tag, TimeOfDay};

use self::links::Link;
pub use self::table::PlaceTable;
pub(crate) use self::{build::build, room_floors::points_inside};

/// Returns the hash by which the ground, the graph and the tables refer to the place, link, room or
/// building of this name. Unlike an id, it is the same in every world.
pub(crate) fn name_key(name: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(name.as_bytes())
}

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
    /// Whether the place has no `facing` of its own, and so faces the nearest way.
    faces_a_way: bool,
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

    /// Returns this place as a save has it, if the two differ only in a direction that no author chose.
    pub(crate) fn turned_as(&self, saved: &PlaceKey) -> Option<Self> {
        let turn =
            Quat::from_rotation_z(saved.points.first()?.heading - self.points.first()?.heading);
        let is_turned = |(own, saved): (&ScenarioPoint, &ScenarioPoint)| {
            (self.position + turn * (own.position - self.position))
                .abs_diff_eq(saved.position, 0.01)
        };
        let place = Self { points: saved.points.clone(), ..self.clone() };
        (self.faces_a_way
            && place.key() == *saved
            && self.points.len() == saved.points.len()
            && self.points.iter().zip(&saved.points).all(is_turned))
        .then_some(place)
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
            faces_a_way: false,
            is_gone: true,
        }
    }

    /// Whether the place's opening hours allow claims at this time of day.
    pub fn is_open(&self, time: TimeOfDay) -> bool {
        self.hours.is_none_or(|[opens, closes]| time.is_between(opens, closes))
    }

    /// Whether the place opens and closes by the clock.
    pub fn has_hours(&self) -> bool {
        self.hours.is_some()
    }

    /// Returns the seconds on the game clock from this time of day until the place closes, if it does.
    pub fn seconds_until_closing(&self, time: TimeOfDay) -> Option<u32> {
        const DAY: u32 = 24 * 3600;
        let [_, closes] = self.hours.filter(|[opens, closes]| opens != closes)?;
        Some(if self.is_open(time) { (closes.seconds() + DAY - time.seconds()) % DAY } else { 0 })
    }

    /// Builds a place that faces `heading` from its definition.
    fn new(place: &PlaceDef, settings: &Settings, heading: f32) -> Self {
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
            faces_a_way: place.facing.is_none(),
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
