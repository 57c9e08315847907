//! The buildings that people can enter, with an index of their doors.

use std::{collections::BTreeSet, sync::Arc};

use glam::{Vec2, Vec3};
use rstar::{RTree, primitives::GeomWithData};
use rustc_hash::FxHashMap;
use townsfolk_content::{BuildingDef, BuildingUse, geometry};
use townsfolk_messages::Name;

use crate::{
    Blueprint, World,
    box_index::envelope,
    build::Site,
    ground::{SharedMap, Terrain},
    layers::Item,
    nav::{GraphView, NavigationGraph, PieceId},
    parallel,
    places::name_key,
};

/// The metres within which a door looks for the graph, beyond `walking.off_way`.
const DOOR_REACH: f32 = 20.0;

/// At least this many doors are joined to the graph on several threads.
const MANY_DOORS: usize = 1000;

/// The assumed height of one storey, in metres.
const STOREY_HEIGHT: f32 = 3.0;

/// A building that has a door, and so can be a home, a workplace or a destination.
pub struct Building {
    /// The building's name in the layout.
    pub name: Name,
    /// What the building is used for.
    pub purpose: BuildingUse,
    /// The position of the building's first door.
    pub door: Vec3,
    /// The floor area of all the storeys, in square metres.
    pub floor_space: f32,
    /// The corners of the footprint.
    outline: Vec<Vec2>,
    /// The key of the name.
    key: u64,
}

impl Building {
    /// Returns `None` for a building that has no door.
    fn new(definition: &BuildingDef) -> Option<Self> {
        let area = geometry::twice_signed_area(&definition.outline).abs() / 2.0;
        Some(Self {
            door: *definition.doors.first()?,
            name: definition.name.as_str().into(),
            purpose: definition.purpose,
            floor_space: area * (definition.height / STOREY_HEIGHT).max(1.0),
            outline: definition.outline.iter().map(|corner| corner.truncate()).collect(),
            key: name_key(&definition.name),
        })
    }

    /// Whether a position is within the footprint, at any height.
    pub fn contains(&self, position: Vec3) -> bool {
        geometry::contains(self.outline.iter().copied(), position.truncate())
    }

    /// Returns the distance in metres from the door to the farthest corner.
    pub fn radius_from_door(&self) -> f32 {
        self.outline.iter().map(|corner| corner.distance(self.door.truncate())).fold(0.0, f32::max)
    }
}

/// Some buildings, with their indexes.
struct BuildingSet {
    all: Vec<Building>,
    /// Each building's index in `all`, by name.
    by_name: FxHashMap<Name, u32>,
    /// Each building's index in `all`, by the position of its door.
    by_door: RTree<GeomWithData<[f32; 2], u32>>,
}

impl BuildingSet {
    fn new<'a>(definitions: impl Iterator<Item = &'a BuildingDef>) -> Arc<Self> {
        let all: Vec<_> = definitions.filter_map(Building::new).collect();
        let doors = all
            .iter()
            .zip(0..)
            .map(|(it, index)| GeomWithData::new(it.door.truncate().to_array(), index));
        Arc::new(Self {
            by_name: all.iter().map(|it| it.name.clone()).zip(0..).collect(),
            by_door: RTree::bulk_load(doors.collect()),
            all,
        })
    }
}

/// For each building, by the key of its name, the pieces of the navigation graph that its door is on.
pub(crate) type DoorPieces = SharedMap<u64, Vec<PieceId>>;

/// All the buildings of a world that have a door. Clones are cheap.
#[derive(Clone)]
pub struct Buildings {
    /// The buildings of the world's own content, and those of all its chunks.
    sets: [Arc<BuildingSet>; 2],
    door_pieces: DoorPieces,
}

impl Buildings {
    pub(crate) fn with_door_pieces(blueprint: &Blueprint, door_pieces: DoorPieces) -> Self {
        Self { sets: Self::sets_of(blueprint, None), door_pieces }
    }

    /// Indexes a blueprint's buildings, except where the `earlier` world has the same.
    fn sets_of(blueprint: &Blueprint, earlier: Option<&World>) -> [Arc<BuildingSet>; 2] {
        let same_content =
            earlier.filter(|it| Arc::ptr_eq(&it.blueprint.content, &blueprint.content));
        let same_chunks = same_content
            .filter(|it| it.blueprint.has_same_layers(blueprint, |it| !it.building.is_empty()));
        let of_content = || BuildingSet::new(blueprint.content.layout().building.iter());
        let of_chunks =
            || BuildingSet::new(blueprint.layouts().skip(1).flat_map(|it| &it.building));
        [
            same_content.map_or_else(of_content, |it| it.buildings.sets[0].clone()),
            same_chunks.map_or_else(of_chunks, |it| it.buildings.sets[1].clone()),
        ]
    }

    /// Indexes the buildings of a world, and joins the doors that are near its changes to the graph.
    pub(crate) fn on(site: &Site) -> Self {
        let sets = Self::sets_of(site.blueprint, site.changes.map(|it| it.earlier));
        let mut door_pieces = DoorPieces::default();
        let mut doors: Vec<&Building> = Vec::new();
        if let Some(changes) = site.changes {
            door_pieces = changes.earlier.buildings.door_pieces.clone();
            for (_, name) in changes.removed_names().filter(|it| matches!(it.0, Item::Building(_)))
            {
                door_pieces.remove_mut(&name_key(name));
            }
            let tiles = changes.graph.edges.iter().map(|&key| NavigationGraph::reach_of(key));
            let reach = DOOR_REACH + site.blueprint.settings.walking.off_way;
            let areas = tiles
                .chain(changes.ground_areas.iter().copied())
                .map(|it| envelope(geometry::grown(it, reach)));
            for set in &sets {
                let near = areas.clone().flat_map(|area| set.by_door.locate_in_envelope(area));
                let indices: BTreeSet<_> = near.map(|it| it.data as usize).collect();
                doors.extend(indices.into_iter().map(|index| &set.all[index]));
            }
        } else {
            doors.extend(sets.iter().flat_map(|set| &set.all));
        }
        let usual = &site.geometry.sizes[0];
        let pieces = parallel::map(&doors, doors.len() >= MANY_DOORS, |building| {
            GraphView::from(&*usual.graph)
                .pieces_at(building.door, &mut Terrain::new(&usual.ground))
        });
        doors
            .iter()
            .zip(pieces)
            .for_each(|(building, pieces)| door_pieces.insert_mut(building.key, pieces));
        Self { sets, door_pieces }
    }

    pub(crate) fn door_pieces(&self) -> &DoorPieces {
        &self.door_pieces
    }

    /// Returns the building with this name.
    pub fn named(&self, name: &str) -> Option<&Building> {
        self.sets
            .iter()
            .find_map(|set| set.by_name.get(name).map(|&index| &set.all[index as usize]))
    }

    /// Returns the connected component of the navigation graph that a building's door is on, unless the
    /// door is cut off from the streets.
    fn component_of(&self, building: &Building, world: &World) -> Option<u32> {
        self.door_pieces
            .get(&building.key)?
            .iter()
            .find_map(|&it| world.navigation.frequented_component(it))
    }

    /// Returns the buildings that people can walk to, each with the connected component of the
    /// navigation graph that its door is on.
    pub fn reachable<'a>(&'a self, world: &'a World) -> impl Iterator<Item = (&'a Building, u32)> {
        let all = self.sets.iter().flat_map(|set| &set.all);
        all.filter_map(|building| Some((building, self.component_of(building, world)?)))
    }

    /// Returns the reachable buildings of one use whose doors are within `radius` metres, the
    /// nearest first.
    pub fn around<'a>(
        &'a self,
        position: Vec3,
        radius: f32,
        purpose: BuildingUse,
        world: &'a World,
    ) -> impl Iterator<Item = &'a Building> {
        let mut sets = self.sets.each_ref().map(|set| {
            let doors =
                set.by_door.nearest_neighbor_iter_with_distance_2(position.truncate().to_array());
            doors.map(|(door, apart)| (apart, &set.all[door.data as usize])).peekable()
        });
        let nearest_first = std::iter::from_fn(move || {
            let [own, of_chunks] =
                sets.each_mut().map(|set| set.peek().map_or(f32::INFINITY, |it| it.0));
            sets[usize::from(of_chunks < own)].next()
        });
        let near = nearest_first.take_while(move |it| it.0 <= radius * radius).map(|it| it.1);
        near.filter(move |it| it.purpose == purpose && self.component_of(it, world).is_some())
    }
}
