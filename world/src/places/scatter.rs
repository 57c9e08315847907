//! Adds places at random along the streets, for the scenario kinds that have a `scatter` setting.
//! It uses dart throwing: a random spot is kept only if the place fits there and is far from
//! others.

use std::{collections::BTreeSet, f32::consts::FRAC_PI_2, sync::Arc};

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::{PlaceDef, Settings, geometry};
use townsfolk_messages::Random;

use super::{Place, PlaceKey, ScenarioPoint, formation_points, name_key};
use crate::{
    build::Site,
    ground::{SharedMap, Terrain},
    layers::{Item, ItemClass, Layers},
    nav::{Edge, TileKey},
    parallel,
};

/// The least distance from a scattered place to any other place or any door, in metres.
const MIN_SPACING: f32 = 6.0;

/// The metres of ground that must stay free on one side of a scattered place, so that it does not
/// block the way.
const PASSING_WIDTH: f32 = 1.2;

/// The number of spots that are tried on an edge before that edge gets no place.
const MAX_TRIES: usize = 6;

/// At least this many tiles are filled on several threads.
const MANY_TILES: usize = 64;

/// Returns the name of a scattered place. It follows from the place's kind and position, as its random
/// numbers do, so an edit elsewhere in the map does not change it.
fn name_of(kind: &str, position: Vec3) -> String {
    let whole = position.round().as_ivec3();
    format!("{kind}@{},{},{}", whole.x, whole.y, whole.z)
}

/// Where a scattered place of one kind stands.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spot {
    /// A key of the `scenario` settings.
    kind: String,
    position: Vec3,
    points: Vec<ScenarioPoint>,
}

impl Spot {
    /// Makes a spot beside a street that runs in the direction `heading`.
    fn new(kind: &str, position: Vec3, heading: f32, settings: &Settings) -> Self {
        let spot = Self { kind: kind.into(), position, points: Vec::new() };
        let formation = settings.scenario[kind].formation;
        Self { points: formation_points(&spot.definition(settings), formation, heading), ..spot }
    }

    /// Returns the spot of a place in a save, with the direction of its street. Returns `None` unless
    /// it is a scattered place of the shape that its kind has now.
    fn of_saved(place: &PlaceKey, settings: &Settings) -> Option<(Self, f32)> {
        let PlaceKey { name, kind, position, points } = place.clone();
        settings.scenario.get(&kind)?.scatter.filter(|_| name == name_of(&kind, position))?;
        let gives_the_points = |&heading: &f32| {
            let made = Self::new(&kind, position, heading, settings).points;
            made.len() == points.len()
                && made.iter().zip(&points).all(|(a, b)| a.position.abs_diff_eq(b.position, 0.01))
        };
        // The first point of a ring faces across the street, and that of any other formation along it.
        let facing = points.first()?.heading;
        let heading = [facing, facing + FRAC_PI_2].into_iter().find(gives_the_points)?;
        Some((Self { kind, position, points }, heading))
    }

    pub fn name(&self) -> String {
        name_of(&self.kind, self.position)
    }

    fn definition(&self, settings: &Settings) -> PlaceDef {
        let mut place = PlaceDef::new(self.name(), &self.kind, self.position);
        place.seats = settings.scenario[&self.kind].gathering.map_or(1, |rule| rule.members[1]);
        place
    }

    pub fn place(&self, settings: &Settings) -> Arc<Place> {
        let place = Place::new(&self.definition(settings), settings, 0.0);
        Arc::new(Place { points: self.points.clone(), ..place })
    }

    /// Whether a place fits here, beside a street that runs in the direction `heading`, and is neither
    /// in a road nor near an authored one.
    fn is_good(&self, heading: f32, site: &Site, terrain: &mut Terrain) -> bool {
        let radius = site.blueprint.settings.walking.radius;
        let is_in_the_road = |point: &ScenarioPoint| {
            site.geometry.roads.lanes_under(point.position, radius).next().is_some()
        };
        !is_near_an_authored_spot(self, site.layers)
            && !self.points.iter().any(is_in_the_road)
            && fits(self.position, &self.points, Vec2::from_angle(heading), radius, terrain)
    }

    fn is_near(&self, position: Vec3) -> bool {
        self.position.distance_squared(position) <= MIN_SPACING * MIN_SPACING
    }
}

/// The spots that each navigation tile has chosen on its own edges, heedless of the other tiles. Where
/// those of two tiles are too close, only the earlier tile's becomes a place. Clones are cheap.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Scatter {
    tiles: SharedMap<TileKey, Arc<[Spot]>>,
    /// The tiles whose spots differ from those in the world that this one was derived from.
    #[serde(skip)]
    changed: Arc<[TileKey]>,
}

impl Scatter {
    /// Chooses the spots of a world. Only the tiles near its changes are looked at.
    pub fn on(site: &Site) -> Self {
        let graph = &site.geometry.sizes[0].graph;
        let before = site.changes.map(|it| it.earlier.scatter.tiles.clone()).unwrap_or_default();
        let local_changes = site.changes.filter(|it| {
            it.earlier.blueprint.fingerprints.scenarios == site.blueprint.fingerprints.scenarios
        });
        let keys: BTreeSet<_> = match local_changes {
            Some(changes) => {
                let lanes = site.geometry.roads.areas_that_differ(&changes.earlier.roads);
                let areas = changes.ground_areas.iter().chain(&changes.place_areas).chain(&lanes);
                let near = areas.flat_map(|&area| graph.tiles_near(area, site.layers));
                near.chain(changes.graph.streets.iter().copied()).collect()
            }
            None => graph.tile_keys().chain(before.keys().copied()).collect(),
        };
        let keys = Vec::from_iter(keys);
        let mut chosen =
            parallel::map(&keys, keys.len() >= MANY_TILES, |&key| (key, choose_spots(key, site)));
        chosen.retain(|(key, spots)| spots[..] != *before.get(key).map_or(&[][..], |it| it));
        let mut scatter = Self { tiles: before, changed: chosen.iter().map(|it| it.0).collect() };
        chosen.into_iter().for_each(|(key, spots)| scatter.set_tile(key, spots));
        scatter
    }

    /// Returns a copy that also has those of the `saved` places which were scattered and still fit.
    /// Each displaces the spots near it.
    pub fn keeping<'a>(&self, saved: impl Iterator<Item = &'a PlaceKey>, site: &Site) -> Self {
        let terrain = &mut Terrain::new(&site.geometry.sizes[0].ground);
        let mut scatter = self.clone();
        let mut changed = BTreeSet::new();
        let spots = saved.filter_map(|place| Spot::of_saved(place, &site.blueprint.settings));
        for (kept, _) in spots.filter(|(spot, heading)| spot.is_good(*heading, site, terrain)) {
            let home = TileKey::at(kept.position.truncate());
            for key in home.with_neighbours() {
                let others = scatter.chosen_in(key).filter(|it| !it.is_near(kept.position));
                let spots = others.chain((key == home).then_some(&kept)).cloned().collect();
                scatter.set_tile(key, spots);
                changed.insert(key);
            }
        }
        Self { changed: changed.into_iter().collect(), ..scatter }
    }

    fn set_tile(&mut self, key: TileKey, spots: Vec<Spot>) {
        match spots.is_empty() {
            true => _ = self.tiles.remove_mut(&key),
            false => self.tiles.insert_mut(key, spots.into()),
        }
    }

    fn chosen_in(&self, key: TileKey) -> impl Iterator<Item = &Spot> {
        self.tiles.get(&key).into_iter().flat_map(|it| it.iter())
    }

    /// Returns the spots that become places, tile by tile.
    pub fn spots(&self) -> Vec<&Spot> {
        let keys: BTreeSet<_> = self.tiles.keys().copied().collect();
        keys.into_iter().flat_map(|key| self.spots_in(key)).collect()
    }

    fn spots_in(&self, key: TileKey) -> Vec<&Spot> {
        let chosen = |key| self.chosen_in(key);
        let earlier: Vec<_> =
            key.with_neighbours().filter(|&it| it < key).flat_map(chosen).collect();
        chosen(key).filter(|spot| !earlier.iter().any(|it| it.is_near(spot.position))).collect()
    }

    /// Returns the places that have gone since the world that this one was derived from, and those
    /// that have come.
    pub fn changes_since<'a>(&'a self, earlier: &'a Self) -> [Vec<&'a Spot>; 2] {
        let keys: BTreeSet<_> = self.changed.iter().flat_map(|key| key.with_neighbours()).collect();
        let [mut gone, mut new] = [Vec::new(), Vec::new()];
        for key in keys {
            let [before, after] = [earlier, self].map(|it| it.spots_in(key));
            gone.extend(before.iter().filter(|it| !after.contains(it)));
            new.extend(after.iter().filter(|it| !before.contains(it)));
        }
        [gone, new]
    }
}

/// Draws, kind by kind, the edges of a tile that are to get a place, and tries a few spots on each.
fn choose_spots(key: TileKey, site: &Site) -> Vec<Spot> {
    let graph = &site.geometry.sizes[0].graph;
    let streets: Vec<_> =
        graph.edges_in(key).map(|edge| (edge, graph.street_metres(edge))).collect();
    let terrain = &mut Terrain::new(&site.geometry.sizes[0].ground);
    let mut spots: Vec<Spot> = Vec::new();
    for (name, kind) in &site.blueprint.settings.scenario {
        let Some(metres_per_place) = kind.scatter else { continue };
        let kind_key = name_key(name);
        for (edge, metres) in streets.iter().filter(|it| it.1 > 0.0) {
            let middle = (edge.middle() * 10.0).as_i64vec3().as_u64vec3();
            let mut random = Random::keyed([middle.x, middle.y, middle.z, kind_key]);
            if random.chance(metres / metres_per_place) {
                let mut tries =
                    (0..MAX_TRIES).filter_map(|_| try_spot(name, edge, &mut random, site, terrain));
                let free = tries.find(|new| !spots.iter().any(|it| it.is_near(new.position)));
                spots.extend(free);
            }
        }
    }
    spots
}

/// Draws a spot on an edge. Returns it if it is good for a place of this kind.
fn try_spot(
    kind: &str,
    edge: &Edge,
    random: &mut Random,
    site: &Site,
    terrain: &mut Terrain,
) -> Option<Spot> {
    let settings = &site.blueprint.settings;
    let heading = (edge.ends[1] - edge.ends[0]).truncate().to_angle();
    let position = terrain.standing_room(edge.random_spot(random), settings.walking.radius)?;
    Some(Spot::new(kind, position, heading, settings))
        .filter(|it| it.is_good(heading, site, terrain))
}

/// Whether a spot is too near an authored place, a door or the end of a link.
fn is_near_an_authored_spot(spot: &Spot, layers: &Layers) -> bool {
    let around = geometry::bounds([spot.position.truncate()], MIN_SPACING);
    let mut items =
        layers.items(ItemClass::Place, around).chain(layers.items(ItemClass::Feature, around));
    items.any(|(layer, item)| {
        let layout = layers.layout(layer);
        match item {
            Item::Place(at) => spot.is_near(layout.place[at as usize].at),
            Item::Building(at) => {
                layout.building[at as usize].doors.iter().any(|&it| spot.is_near(it))
            }
            Item::Link(at) => {
                spot.is_near(layout.link[at as usize].from)
                    || spot.is_near(layout.link[at as usize].to)
            }
            _ => false,
        }
    })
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
