//! Adds places at random along the streets, for the scenario kinds that have a `scatter` setting.
//! It uses dart throwing: a random spot is kept only if the place fits there and is far from
//! others.

use glam::{Vec2, Vec3};
use rstar::RTree;
use townsfolk_content::{Layout, PlaceDef, Settings};
use townsfolk_messages::Random;

use crate::{
    ground::Terrain,
    nav::NavigationGraph,
    places::{ScenarioPoint, formation_points},
    roads::Roads,
};

/// The least distance from a scattered place to any other place or any door, in metres.
const MIN_SPACING: f32 = 6.0;

/// The metres of ground that must stay free on one side of a scattered place, so that it does not
/// block the way.
const PASSING_WIDTH: f32 = 1.2;

/// The number of spots that are tried on an edge before that edge gets no place.
const MAX_TRIES: u32 = 6;

/// Returns the definitions of the scattered places. Their names and their random numbers come from
/// their kinds and positions, so an edit elsewhere in the map seldom changes them.
pub(crate) fn scatter(
    layout: &Layout,
    settings: &Settings,
    navigation: &NavigationGraph,
    roads: &Roads,
    terrain: &mut Terrain,
) -> Vec<PlaceDef> {
    let doors = layout.building.iter().flat_map(|building| building.doors.iter().copied());
    let ends = layout.link.iter().flat_map(|link| [link.from, link.to]);
    let others = layout.place.iter().map(|place| place.at).chain(doors).chain(ends);
    let mut taken = RTree::bulk_load(others.map(Into::<[f32; 3]>::into).collect());
    let mut found = Vec::new();
    for (name, kind) in &settings.scenario {
        let Some(metres_per_place) = kind.scatter else { continue };
        for (index, edge) in (0..).zip(navigation.edges()) {
            let key = (navigation.middle(edge) * 10.0).as_i64vec3().as_u64vec3();
            let mut random =
                Random::keyed([key.x, key.y, key.z, xxhash_rust::xxh3::xxh3_64(name.as_bytes())]);
            if !random.chance(navigation.street_metres(edge) / metres_per_place) {
                continue;
            }
            let along = (navigation.node(edge.ends[1]) - navigation.node(edge.ends[0])).truncate();
            let radius = settings.walking.radius;
            let place = (0..MAX_TRIES).find_map(|_| {
                let at =
                    terrain.standing_room(navigation.random_spot_on(index, &mut random), radius)?;
                let whole = at.round().as_ivec3();
                let mut place =
                    PlaceDef::new(format!("{name}@{},{},{}", whole.x, whole.y, whole.z), name, at);
                place.seats = kind.gathering.map_or(1, |rule| rule.members[1]);
                place.facing = Some(along.to_angle().to_degrees());
                let points = formation_points(&place, kind.formation, along.to_angle());
                let mut too_close =
                    taken.locate_within_distance(at.to_array(), MIN_SPACING * MIN_SPACING);
                let is_in_the_road = |point: &ScenarioPoint| {
                    roads.lanes_under(point.position, radius).next().is_some()
                };
                (fits(at, &points, along, radius, terrain)
                    && too_close.next().is_none()
                    && !points.iter().any(is_in_the_road))
                .then_some(place)
            });
            place.iter().for_each(|place| taken.insert(place.at.to_array()));
            found.extend(place);
        }
    }
    found
}

/// Whether a person can walk from a place's centre to each of its points, and can pass the place on
/// at least one side. `along` is the direction of the street.
fn fits(
    centre: Vec3,
    points: &[ScenarioPoint],
    along: Vec2,
    radius: f32,
    terrain: &mut Terrain,
) -> bool {
    let across = along.perp().normalize_or_zero().extend(0.0);
    let half_width =
        points.iter().map(|point| (point.position - centre).dot(across).abs()).fold(0.0, f32::max);
    let mut is_reached = |spot: Vec3| terrain.walk_cost(centre, spot, radius).is_some();
    points.iter().all(|point| is_reached(point.position))
        && [1.0, -1.0]
            .iter()
            .any(|side| is_reached(centre + across * side * (half_width + PASSING_WIDTH)))
}
