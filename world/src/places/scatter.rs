//! Adds places at random along the streets, for the scenario kinds that have a `scatter` setting.
//! It uses dart throwing: a random spot is kept only if the place fits there and is far from
//! others.

use std::sync::{Mutex, PoisonError};

use glam::{IVec2, Vec2, Vec3};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use townsfolk_content::{Layout, PlaceDef, Settings};
use townsfolk_messages::Random;

use crate::{
    ground::{Ground, Terrain, Tiles},
    math::grid_cell,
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
const MAX_TRIES: usize = 6;

/// An edge that is to get a place of one kind, if a spot for it can be found.
struct Site {
    /// The place's kind, as a key of the `scenario` settings.
    kind: String,
    /// The edge's index in the navigation graph.
    edge: u32,
    /// The source of the next spot to try.
    random: Random,
    /// The outcome of each try so far: the place, if it fits the ground there.
    tries: Vec<Option<PlaceDef>>,
}

/// The positions from which a scattered place must keep its distance, by grid cell.
#[derive(Default)]
struct TakenSpots(FxHashMap<IVec2, SmallVec<[Vec3; 2]>>);

impl TakenSpots {
    fn insert(&mut self, at: Vec3) {
        self.0.entry(grid_cell(at.truncate(), MIN_SPACING)).or_default().push(at);
    }

    fn has_any_near(&self, at: Vec3) -> bool {
        let centre = grid_cell(at.truncate(), MIN_SPACING);
        let cells = (-1..=1).flat_map(|y| (-1..=1).map(move |x| centre + IVec2::new(x, y)));
        let mut others = cells.filter_map(|cell| self.0.get(&cell)).flatten();
        others.any(|other| other.distance_squared(at) <= MIN_SPACING * MIN_SPACING)
    }
}

/// The spots that have been tried on one ground. Trying them builds tiles all over the map, so the
/// worlds with that ground share them. The outcome of a try does not depend on any other place.
#[derive(Default)]
pub(crate) struct Scatter {
    /// The sites, with a hash of the `scenario` settings for which they were chosen.
    sites: Mutex<(u64, Vec<Site>)>,
}

impl Scatter {
    /// Returns the definitions of the scattered places. Their names and their random numbers come
    /// from their kinds and positions, so an edit elsewhere in the map seldom changes them.
    pub fn places(
        &self,
        layout: &Layout,
        settings: &Settings,
        navigation: &NavigationGraph,
        roads: &Roads,
        ground: &Ground,
    ) -> Vec<PlaceDef> {
        let (fingerprint, sites) = &mut *self.sites.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = crate::fingerprint_of(&settings.scenario);
        if *fingerprint != wanted {
            *sites = choose_sites(settings, navigation);
            *fingerprint = wanted;
        }
        let doors = layout.building.iter().flat_map(|building| building.doors.iter().copied());
        let ends = layout.link.iter().flat_map(|link| [link.from, link.to]);
        let others = layout.place.iter().map(|place| place.at).chain(doors).chain(ends);
        let mut taken = TakenSpots::default();
        others.for_each(|at| taken.insert(at));
        let unchanged = Tiles::default();
        let terrain = &mut Terrain::new(ground, &unchanged);
        let mut found = Vec::new();
        for site in sites {
            let place = (0..MAX_TRIES).find_map(|attempt| {
                if attempt == site.tries.len() {
                    let outcome = site.try_spot(settings, navigation, roads, terrain);
                    site.tries.push(outcome);
                }
                let place = site.tries[attempt].as_ref()?;
                (!taken.has_any_near(place.at)).then(|| place.clone())
            });
            place.iter().for_each(|place| taken.insert(place.at));
            found.extend(place);
        }
        found
    }
}

/// Draws, for each kind that is scattered, the edges that are to get a place of that kind.
fn choose_sites(settings: &Settings, navigation: &NavigationGraph) -> Vec<Site> {
    let mut sites = Vec::new();
    for (name, kind) in &settings.scenario {
        let Some(metres_per_place) = kind.scatter else { continue };
        for (index, edge) in (0..).zip(navigation.edges()) {
            let key = (navigation.middle(edge) * 10.0).as_i64vec3().as_u64vec3();
            let mut random =
                Random::keyed([key.x, key.y, key.z, xxhash_rust::xxh3::xxh3_64(name.as_bytes())]);
            if random.chance(navigation.street_metres(edge) / metres_per_place) {
                sites.push(Site { kind: name.clone(), edge: index, random, tries: Vec::new() });
            }
        }
    }
    sites
}

impl Site {
    /// Draws a spot on the edge. Returns the place, if it fits there and is not in a road.
    fn try_spot(
        &mut self,
        settings: &Settings,
        navigation: &NavigationGraph,
        roads: &Roads,
        terrain: &mut Terrain,
    ) -> Option<PlaceDef> {
        let name = &self.kind;
        let kind = &settings.scenario[name];
        let [from, to] = navigation.edges()[self.edge as usize].ends.map(|it| navigation.node(it));
        let along = (to - from).truncate();
        let radius = settings.walking.radius;
        let spot = navigation.random_spot_on(self.edge, &mut self.random);
        let at = terrain.standing_room(spot, radius)?;
        let whole = at.round().as_ivec3();
        let mut place =
            PlaceDef::new(format!("{name}@{},{},{}", whole.x, whole.y, whole.z), name, at);
        place.seats = kind.gathering.map_or(1, |rule| rule.members[1]);
        place.facing = Some(along.to_angle().to_degrees());
        let points = formation_points(&place, kind.formation, along.to_angle());
        let is_in_the_road =
            |point: &ScenarioPoint| roads.lanes_under(point.position, radius).next().is_some();
        (fits(at, &points, along, radius, terrain) && !points.iter().any(is_in_the_road))
            .then_some(place)
    }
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
