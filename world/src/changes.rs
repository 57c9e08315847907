//! Works out what differs between two worlds, so that a running town disturbs only what a change
//! touches.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use glam::Vec3;
use townsfolk_content::{
    Layout,
    geometry::{self, Bounds},
};
use townsfolk_messages::PlaceId;

use crate::{
    World, fingerprint_of,
    layers::{Item, ItemClass, LayerDifference},
    roads::blocks_vehicles,
};

/// The metres around a changed piece of ground within which a route may be affected. This covers a
/// body's radius, and a link's reach to the ground at its ends.
const MARGIN: f32 = 4.0;

/// The most areas that describe one change. Every route is tested against each of them.
const MAX_AREAS: usize = 64;

/// The side of the grid cells, in metres, by which changed pieces are first gathered into areas.
const SMALLEST_CELL: f32 = 64.0;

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
    /// The ground differs only within these areas.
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

/// Returns the outline of an item, if it is an obstacle that vehicles must avoid.
fn vehicle_obstacle((layout, item): (&Layout, Item)) -> Option<&Vec<Vec3>> {
    let Item::Obstacle(at) = item else { return None };
    Some(&layout.obstacle[at as usize]).filter(|it| blocks_vehicles(it)).map(|it| &it.outline)
}

/// Returns the vehicle obstacles among `items` of which `other` has no copy.
fn obstacles_not_in(other: &World, items: &[(&Layout, Item)]) -> Vec<Vec<Vec3>> {
    let is_new = |outline: &&Vec<Vec3>| {
        let mut near = other.layers.items(ItemClass::Feature, [outline[0].truncate(); 2]);
        !near.any(|(layer, item)| {
            vehicle_obstacle((other.layers.layout(layer), item)) == Some(outline)
        })
    };
    items.iter().copied().filter_map(vehicle_obstacle).filter(is_new).cloned().collect()
}

/// Returns the places that both worlds have, and that other people may use in the new one. Only the
/// `changed` places, and those that they open, are looked at.
fn places_with_new_rules(old: &World, new: &World, changed: &[PlaceId]) -> Vec<PlaceId> {
    let opened = [old, new].into_iter().flat_map(|world| {
        let present = changed.iter().filter(|&&id| world.places.has(id));
        present.filter_map(|&id| new.places.named(world.places.get(id).opens.as_ref()?))
    });
    let ids: BTreeSet<_> = opened.chain(changed.iter().copied()).collect();
    let has_new_rules = |&id: &PlaceId| {
        let [was, is] = [old, new].map(|world| {
            let place = world.places.get(id);
            (&place.group, &place.users, &place.path, world.places.is_opened_by_another(id))
        });
        old.places.get(id).is_usable() && was != is
    };
    ids.into_iter()
        .filter(|&id| old.places.has(id) && new.places.has(id))
        .filter(has_new_rules)
        .collect()
}

impl WorldDiff {
    /// Compares two worlds. The ids of `new` must [carry on](World::numbered_after) from those of `old`.
    pub fn between(old: &World, new: &World) -> Self {
        let items = LayerDifference::between(&old.layers, &new.layers);
        let [before, after] = [old, new].map(|world| world.blueprint.fingerprints);
        let ground = if old.ground_fingerprint == new.ground_fingerprint {
            GroundChange::None
        } else if before.walkers != after.walkers {
            GroundChange::Everywhere
        } else {
            let areas = items.ground_areas().into_iter().map(|it| geometry::grown(it, MARGIN));
            GroundChange::Within(gather(areas.collect()).into())
        };
        let changed: Vec<_> = new.places.ids_that_differ(&old.places).collect();
        let only_in = |world: &World, other: &World| {
            changed
                .iter()
                .copied()
                .filter(|&id| world.places.has(id) && !other.places.has(id))
                .collect()
        };
        Self {
            ground,
            has_new_roads: old.roads.fingerprint != new.roads.fingerprint,
            has_new_settings: before.all != after.all,
            places_with_new_rules: places_with_new_rules(old, new, &changed),
            removed_places: only_in(old, new),
            added_places: only_in(new, old),
            has_new_people: !Arc::ptr_eq(&old.people, &new.people)
                && fingerprint_of(&old.people) != fingerprint_of(&new.people),
            removed_obstacles: obstacles_not_in(new, &items.removed),
            added_obstacles: obstacles_not_in(old, &items.added),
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
