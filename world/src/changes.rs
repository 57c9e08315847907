//! Works out what differs between two worlds, so that a running town disturbs only what a change
//! touches.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use glam::Vec3;
use serde::Serialize;
use townsfolk_content::{
    Layout, Settings, WayDef,
    geometry::{self, Bounds},
};
use townsfolk_messages::PlaceId;

use crate::{World, fingerprint_of, places::Place};

/// The metres around a changed piece of ground within which a route may be affected. This covers a
/// body's radius, and a link's reach to the ground at its ends.
const MARGIN: f32 = 4.0;

/// The most areas that describe one change. Every route is tested against each of them.
const MAX_AREAS: usize = 64;

/// The side of the grid cells, in metres, by which changed pieces are first gathered into areas.
const SMALLEST_CELL: f32 = 64.0;

/// A hash and a bounding box for each piece that a world's ground is made from.
pub(crate) struct GroundPieces {
    /// A hash of the settings that shape all of the ground.
    settings: u64,
    /// The pieces, sorted by hash.
    pieces: Vec<(u64, Bounds)>,
}

fn piece<'a>(
    definition: &impl Serialize,
    points: impl IntoIterator<Item = &'a Vec3>,
    reach: f32,
) -> (u64, Bounds) {
    let points = points.into_iter().map(|point| point.truncate());
    (fingerprint_of(definition), geometry::bounds(points, reach + MARGIN))
}

impl GroundPieces {
    /// Lists the pieces of a layout. `ways` has the layout's ways and those of its roads.
    pub fn new(layout: &Layout, ways: &[WayDef], settings: &Settings) -> Self {
        let mut pieces = Vec::new();
        for way in ways {
            // Each segment is a piece, because the bounding box of a winding way is mostly empty.
            let segment = |ends| piece(&(ends, way.width, way.cost, way.passage), ends, way.width);
            pieces.extend(way.points.windows(2).map(segment));
        }
        pieces.extend(layout.area.iter().map(|it| piece(it, &it.outline, 0.0)));
        pieces.extend(layout.mesh.iter().map(|it| piece(it, &it.vertices, it.inset.abs())));
        pieces.extend(layout.solid.iter().map(|it| piece(it, &it.vertices, 0.0)));
        pieces.extend(layout.room.iter().map(|it| piece(it, &it.outline, 0.0)));
        for obstacle in &layout.obstacle {
            pieces.push(piece(obstacle, &obstacle.outline, obstacle.thickness.unwrap_or(0.0)));
        }
        for building in &layout.building {
            pieces.push(piece(building, building.outline.iter().chain(&building.doors), 0.0));
        }
        for link in &layout.link {
            pieces.push(piece(link, [&link.from, &link.to], link.width.unwrap_or(0.0)));
        }
        pieces.sort_unstable_by_key(|&(hash, _)| hash);
        let walkers = (&settings.walking, &settings.links, settings.body_sizes());
        Self { settings: fingerprint_of(&walkers), pieces }
    }

    /// Returns the bounds of the pieces that `other` lacks.
    fn missing_from(&self, other: &Self) -> impl Iterator<Item = Bounds> {
        let is_missing = |hash| other.pieces.binary_search_by_key(hash, |it| it.0).is_err();
        self.pieces.iter().filter(move |it| is_missing(&it.0)).map(|&(_, bounds)| bounds)
    }
}

/// Joins boxes that lie close together, until at most [`MAX_AREAS`] are left.
pub fn gather(mut areas: Vec<Bounds>) -> Vec<Bounds> {
    let mut cell_size = SMALLEST_CELL;
    while areas.len() > MAX_AREAS {
        let mut by_cell = BTreeMap::new();
        for [low, high] in areas {
            let cell = (low.midpoint(high) / cell_size).floor().as_ivec2().to_array();
            let joined = by_cell.entry(cell).or_insert([low, high]);
            *joined = [joined[0].min(low), joined[1].max(high)];
        }
        areas = by_cell.into_values().collect();
        cell_size *= 2.0;
    }
    areas
}

/// Where the ground differs between two worlds.
#[derive(Clone, Debug, PartialEq)]
pub enum GroundChange {
    /// The worlds have the same ground and the same navigation graph.
    None,
    /// The ground differs only within these areas, but the graph may be numbered differently.
    Within(Arc<[Bounds]>),
    /// The ground may differ anywhere.
    Everywhere,
}

/// What a town must adapt to when it moves from one world to another.
#[derive(Clone, Debug)]
pub struct WorldDiff {
    /// Where the ground differs.
    pub ground: GroundChange,
    /// Whether the lanes may differ.
    pub has_new_roads: bool,
    /// Whether any setting may differ. If so, the rules of every place may differ too.
    pub has_new_settings: bool,
    /// The places that are in both worlds, but that other people may now be allowed to use.
    pub places_with_new_rules: Vec<PlaceId>,
    /// The places and links that only the old world has, sorted by id.
    pub removed_places: Vec<PlaceId>,
    /// The places and links that only the new world has, sorted by id.
    pub added_places: Vec<PlaceId>,
    /// Whether the list of authored people may differ.
    pub has_new_people: bool,
    /// The outlines of the old world's vehicle obstacles that the new world has no copy of.
    pub removed_obstacles: Vec<Vec<Vec3>>,
    /// The outlines of the vehicle obstacles that the new world adds.
    pub added_obstacles: Vec<Vec<Vec3>>,
}

/// Returns the places that `world` has and `other` lacks.
fn places_only_in(world: &World, other: &World) -> Vec<PlaceId> {
    let ids = (0..world.places.all().len() as u32).map(PlaceId);
    ids.filter(|&id| world.places.has(id) && !other.places.has(id)).collect()
}

/// Returns the vehicle obstacles that `world` has and `other` lacks.
fn obstacles_only_in(world: &World, other: &World) -> Vec<Vec<Vec3>> {
    if Arc::ptr_eq(&world.vehicle_obstacles, &other.vehicle_obstacles) {
        return Vec::new();
    }
    let known: BTreeSet<_> = other.vehicle_obstacles.iter().map(fingerprint_of).collect();
    let outlines = world.vehicle_obstacles.iter();
    outlines.filter(|it| !known.contains(&fingerprint_of(it))).cloned().collect()
}

impl WorldDiff {
    /// Compares two worlds. `new` must have been [renumbered](World::renumbered) to match `old`.
    pub fn between(old: &World, new: &World) -> Self {
        let [before, after] = [old, new].map(|world| &*world.ground_pieces);
        let ground = if old.ground_fingerprint == new.ground_fingerprint {
            GroundChange::None
        } else if before.settings != after.settings {
            GroundChange::Everywhere
        } else {
            let changed = before.missing_from(after).chain(after.missing_from(before));
            GroundChange::Within(gather(changed.collect()).into())
        };
        let has_new_rules = |id: PlaceId, was: &Place| {
            let is = new.places.get(id);
            (&was.group, &was.users, &was.path) != (&is.group, &is.users, &is.path)
                || old.places.is_opened_by_another(id) != new.places.is_opened_by_another(id)
        };
        let places = (0..).map(PlaceId).zip(old.places.all());
        let kept = places.filter(|&(id, was)| was.is_usable() && new.places.has(id));
        Self {
            ground,
            has_new_roads: old.roads.fingerprint != new.roads.fingerprint,
            has_new_settings: old.settings_fingerprint != new.settings_fingerprint,
            places_with_new_rules: kept
                .filter(|&(id, was)| has_new_rules(id, was))
                .map(|(id, _)| id)
                .collect(),
            removed_places: places_only_in(old, new),
            added_places: places_only_in(new, old),
            has_new_people: fingerprint_of(&old.people) != fingerprint_of(&new.people),
            removed_obstacles: obstacles_only_in(old, new),
            added_obstacles: obstacles_only_in(new, old),
        }
    }

    /// Describes a change from a world that is no longer at hand, such as that of a save. It lists
    /// no places and no obstacles.
    pub fn unknown(has_same_ground: bool) -> Self {
        Self {
            ground: if has_same_ground { GroundChange::None } else { GroundChange::Everywhere },
            has_new_roads: !has_same_ground,
            has_new_settings: true,
            places_with_new_rules: Vec::new(),
            removed_places: Vec::new(),
            added_places: Vec::new(),
            has_new_people: true,
            removed_obstacles: Vec::new(),
            added_obstacles: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec2;

    use super::*;

    #[test]
    fn many_changed_pieces_are_gathered_into_few_areas_that_cover_them_all() {
        let corner = |at: i32| Vec2::new((at % 40 - 20) as f32, (at / 40) as f32) * 90.0;
        let pieces: Vec<_> = (0..1000).map(|at| [corner(at), corner(at) + 5.0]).collect();

        let areas = gather(pieces.clone());

        assert!((2..=MAX_AREAS).contains(&areas.len()));
        for [low, high] in pieces {
            assert!(areas.iter().any(|it| it[0].cmple(low).all() && it[1].cmpge(high).all()));
        }
    }
}
