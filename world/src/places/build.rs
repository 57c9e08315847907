//! Makes the places of a world, or remakes those that a change may have affected.

use std::{collections::BTreeSet, sync::Arc};

use glam::Vec3;
use townsfolk_content::{ContentError, LinkDef, PlaceDef, geometry};

use super::{Place, PlaceTable, links, name_key, room_floors, scatter::Scatter};
use crate::{
    build::{Changes, Site},
    ground::Terrain,
    layers::{Item, ItemClass},
    nav::NavigationGraph,
};

/// The metres within which a place turns towards a way, a patrol is moved onto one, and a link's queue
/// lies.
const GROUND_REACH: f32 = 64.0;

/// Returns the table of a world's places. Those that the `earlier` table has had keep their ids. New
/// ids go first to links, then to the authored places, and last to the scattered ones.
pub(crate) fn build(
    site: &Site,
    scatter: &Scatter,
    earlier: Option<&PlaceTable>,
) -> Result<PlaceTable, ContentError> {
    let table = earlier.cloned().unwrap_or_default();
    let mut builder =
        PlaceBuilder { site, table, terrain: Terrain::new(&site.geometry.sizes[0].ground) };
    let settings = &site.blueprint.settings;
    let (mut items, scattered) = match site.changes {
        Some(changes) => {
            let [gone, new] = scatter.changes_since(&changes.earlier.scatter);
            gone.iter().for_each(|spot| builder.table.remove(&spot.name()));
            changes.removed_names().for_each(|(item, name)| builder.remove(item, name));
            (affected_items(site, changes), new)
        }
        None => {
            earlier
                .into_iter()
                .flat_map(PlaceTable::iter)
                .for_each(|it| builder.table.remove(&it.name));
            builder.table.spots = Default::default();
            let layers = site.layers.all().iter().enumerate();
            let items =
                layers.flat_map(|(at, it)| Item::all_in(it.layout()).map(move |item| (at, item)));
            (items.collect(), scatter.spots())
        }
    };
    items.sort_by_key(|it| matches!(it.1, Item::Place(_)));
    items.into_iter().for_each(|(layer, item)| builder.add(layer, item));
    scattered.into_iter().for_each(|spot| builder.table.insert(spot.place(settings)));
    builder.table.check_size()
}

/// Returns the items that are new, or that depend on ground which has changed, in order.
fn affected_items(site: &Site, changes: &Changes) -> Vec<(usize, Item)> {
    let mut items = BTreeSet::new();
    for &area in &changes.place_areas {
        items.extend(site.layers.items(ItemClass::Place, area));
    }
    for &area in &changes.ground_areas {
        items.extend(site.layers.items(ItemClass::Feature, geometry::grown(area, 2.0)));
    }
    let tiles = changes.graph.edges.iter().map(|&key| NavigationGraph::reach_of(key));
    for area in tiles.chain(changes.ground_areas.iter().copied()) {
        let near = |class| site.layers.items(class, geometry::grown(area, GROUND_REACH));
        items.extend(near(ItemClass::Feature).filter(|it| matches!(it.1, Item::Link(_))));
        items.extend(near(ItemClass::Place).filter(|&(layer, item)| {
            let Item::Place(at) = item else { return false };
            let place = &site.layers.layout(layer).place[at as usize];
            place.facing.is_none() || !place.path.is_empty()
        }));
    }
    items.into_iter().collect()
}

struct PlaceBuilder<'a> {
    site: &'a Site<'a>,
    table: PlaceTable,
    terrain: Terrain<'a>,
}

impl PlaceBuilder<'_> {
    fn remove(&mut self, item: Item, name: &str) {
        match item {
            Item::Building(_) | Item::Room(_) => self.set_spot(name, None),
            _ => self.table.remove(name),
        }
    }

    fn set_spot(&mut self, name: &str, spot: Option<Vec3>) {
        match spot {
            Some(spot) => self.table.spots.insert_mut(name_key(name), spot),
            None => _ = self.table.spots.remove_mut(&name_key(name)),
        }
    }

    fn add(&mut self, layer: usize, item: Item) {
        let layout = self.site.layers.layout(layer);
        match item {
            Item::Link(at) => self.add_link(&layout.link[at as usize]),
            Item::Place(at) => self.add_place(&layout.place[at as usize]),
            Item::Building(at) => {
                let building = &layout.building[at as usize];
                self.set_spot(&building.name, building.doors.first().copied());
            }
            Item::Room(at) => {
                let room = &layout.room[at as usize];
                let radius = self.site.blueprint.settings.walking.radius;
                let spot =
                    room_floors::standing_spot(room, self.site.layers, radius, &mut self.terrain);
                self.set_spot(&room.name, spot);
            }
            _ => {}
        }
    }

    fn add_link(&mut self, definition: &LinkDef) {
        let rooms =
            [definition.from, definition.to].map(|end| room_floors::room_at(end, self.site.layers));
        let link = links::new(definition, rooms, &mut self.terrain, &self.site.blueprint.settings);
        self.table.insert(Arc::new(Place::of_link(definition, link)));
    }

    fn add_place(&mut self, definition: &PlaceDef) {
        let settings = &self.site.blueprint.settings;
        let navigation = &self.site.geometry.sizes[0].graph;
        let nearest_way = |from: Vec3| {
            let nearest = navigation.nearest(from).position;
            if nearest.truncate().distance(from.truncate()) <= GROUND_REACH {
                nearest
            } else {
                from
            }
        };
        let towards_way = || (nearest_way(definition.at) - definition.at).truncate().to_angle();
        let heading = definition.facing.map_or_else(towards_way, f32::to_radians);
        let mut place = Place::new(definition, settings, heading);
        // A patrol's spline may leave the walkable ground between its control points.
        for goal in &mut place.path {
            if self.terrain.standing_room(*goal, settings.walking.radius).is_none() {
                *goal = nearest_way(*goal);
            }
        }
        self.table.insert(Arc::new(place));
    }
}
