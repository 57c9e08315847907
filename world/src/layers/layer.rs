//! One layout, with its items sorted into groups that lie close together.

use std::sync::{Arc, OnceLock};

use glam::IVec2;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use townsfolk_content::{
    Layout,
    geometry::{self, Bounds},
};

use super::{Item, ItemClass, MAX_OPEN_TILES};
use crate::{
    box_index::BoxIndex,
    fingerprint_of,
    ground::{PatchBuilder, tiles_under},
    math::grid_cell,
    nav::stretch_count,
};

/// The side of the grid cells by which items are grouped, in metres. An item that is larger has a
/// group of its own.
const GROUP_SIZE: f32 = 128.0;

/// A group with no more points than this is quick enough to cut into patches during a tick.
const MAX_LIGHT_POINTS: usize = 8192;

/// Some items of one class that lie close together. Their patches are made, and freed, together.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ItemGroup {
    pub class: ItemClass,
    pub bounds: Bounds,
    /// The items, each with its bounding box.
    pub items: Vec<(Item, Bounds)>,
    /// Whether the group's patches are quick to make again, and so are worth freeing.
    pub is_light: bool,
}

/// All that a layer derives from its layout up front.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LayerSummary {
    groups: Vec<ItemGroup>,
    /// The ground tiles that contain open ground. A set that is over the limit is left incomplete.
    open_tiles: FxHashSet<IVec2>,
    /// The ground tiles in which some open ground slopes.
    sloping_tiles: FxHashSet<IVec2>,
    /// The bounding box of the ground and the roads, if there are any.
    ground_bounds: Option<Bounds>,
    /// The number of straight stretches that the ways are cut into.
    stretch_count: usize,
    /// A hash of the lists from which the ground and the roads are made, unless all are empty.
    ground_fingerprint: Option<u64>,
    /// A hash of the places and the people.
    other_fingerprint: u64,
}

/// A layout that is part of a world.
pub(crate) struct Layer {
    /// The chunk's name, if the layer is a chunk.
    name: Option<String>,
    layout: Arc<Layout>,
    summary: LayerSummary,
    /// The groups of each class, by their bounds.
    group_index: [BoxIndex; 4],
    /// The hashes of the names that must be unique. They are worked out on first use.
    unique_names: OnceLock<FxHashSet<u64>>,
}

impl Layer {
    pub fn new(name: Option<String>, layout: Arc<Layout>) -> Self {
        Self::with_summary(name, layout, None)
    }

    /// Makes a layer whose summary may have been worked out before.
    pub fn with_summary(
        name: Option<String>,
        layout: Arc<Layout>,
        summary: Option<LayerSummary>,
    ) -> Self {
        let summary = summary.unwrap_or_else(|| LayerSummary::of(&layout));
        let group_index = std::array::from_fn(|class| {
            let groups = summary.groups.iter().enumerate();
            groups.filter(|it| it.1.class as usize == class).map(|it| (it.1.bounds, it.0)).collect()
        });
        Self { name, layout, summary, group_index, unique_names: OnceLock::new() }
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub fn layout(&self) -> &Arc<Layout> {
        &self.layout
    }

    pub fn summary(&self) -> &LayerSummary {
        &self.summary
    }

    /// Returns the bounding box of all the items, if there are any.
    pub fn bounds(&self) -> Option<Bounds> {
        self.groups().iter().map(|it| it.bounds).reduce(geometry::union)
    }

    /// Returns the bounding box of the ground and the roads, if there are any.
    pub fn ground_bounds(&self) -> Option<Bounds> {
        self.summary.ground_bounds
    }

    pub fn groups(&self) -> &[ItemGroup] {
        &self.summary.groups
    }

    /// Returns the indices of the groups of one class that overlap `bounds`.
    #[inline]
    pub fn groups_near(&self, class: ItemClass, bounds: Bounds) -> impl Iterator<Item = usize> {
        self.group_index[class as usize].overlapping(bounds)
    }

    /// Returns the items of one class whose bounding boxes overlap `bounds`.
    pub fn items(&self, class: ItemClass, bounds: Bounds) -> impl Iterator<Item = Item> {
        let items = self.groups_near(class, bounds).flat_map(|at| &self.groups()[at].items);
        items.filter(move |it| geometry::overlap(it.1, bounds)).map(|it| it.0)
    }

    pub fn open_tiles(&self) -> &FxHashSet<IVec2> {
        &self.summary.open_tiles
    }

    #[inline]
    pub fn sloping_tiles(&self) -> &FxHashSet<IVec2> {
        &self.summary.sloping_tiles
    }

    pub fn stretch_count(&self) -> usize {
        self.summary.stretch_count
    }

    /// Returns a hash of the lists from which the ground and the roads are made, if any has items.
    pub fn ground_fingerprint(&self) -> Option<u64> {
        self.summary.ground_fingerprint
    }

    /// Returns the hashes of all the layer's lists but the schedule, which goes into the settings.
    pub fn fingerprints(&self) -> (Option<u64>, u64) {
        (self.summary.ground_fingerprint, self.summary.other_fingerprint)
    }

    /// Whether an item of this layer may have the same name as one of `other`, where names must be
    /// unique. It takes time in proportion to the layer with fewer names.
    pub fn may_share_a_name(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|layer| {
            let hashes = || layer.layout.unique_names().map(|it| fingerprint_of(&it)).collect();
            layer.unique_names.get_or_init(hashes)
        });
        !own.is_disjoint(others)
    }
}

impl LayerSummary {
    fn of(layout: &Layout) -> Self {
        let Layout { way, area, mesh, solid, obstacle, building, room, link, .. } = layout;
        let Layout { road, lane, junction, turn, crossing, place, person, .. } = layout;
        let has_ground =
            layout.has_roads() || Item::all_in(layout).any(|it| !matches!(it, Item::Place(_)));
        let ground = (way, area, mesh, solid, obstacle, building, room, link);
        let groups = group_items(layout);
        let of_ground = groups.iter().filter(|it| it.class != ItemClass::Place).map(|it| it.bounds);
        let of_roads =
            road.iter().map(|it| geometry::bounds(it.points.iter().map(|it| it.truncate()), 0.0));
        let mut summary = Self {
            ground_bounds: of_ground.chain(of_roads).reduce(geometry::union),
            groups,
            open_tiles: FxHashSet::default(),
            sloping_tiles: FxHashSet::default(),
            stretch_count: way.iter().map(stretch_count).sum(),
            ground_fingerprint: has_ground
                .then(|| fingerprint_of(&(ground, road, lane, junction, turn, crossing))),
            other_fingerprint: fingerprint_of(&(place, person)),
        };
        summary.find_open_tiles(layout);
        summary
    }

    fn find_open_tiles(&mut self, layout: &Layout) {
        let is_open = |it: &Item| matches!(it, Item::Area(_) | Item::Mesh(_) | Item::Room(_));
        for item in Item::all_in(layout).filter(is_open) {
            let mut patches = PatchBuilder::default();
            patches.add_item(item, layout, false);
            for patch in &patches.0 {
                for key in tiles_under(patch) {
                    if self.open_tiles.insert(key) && self.open_tiles.len() > MAX_OPEN_TILES {
                        return;
                    }
                    self.sloping_tiles.extend((patch.gradient() > 0.0).then_some(key));
                }
            }
        }
    }
}

/// Groups the items by their class, and by the grid cell that their middle is in.
fn group_items(layout: &Layout) -> Vec<ItemGroup> {
    let keyed = |item: Item| {
        let bounds @ [low, high] = item.bounds(layout);
        let alone = ((high - low).max_element() > GROUP_SIZE).then_some(item);
        let cell = grid_cell(low.midpoint(high), GROUP_SIZE);
        ((item.class(layout), alone, cell.to_array()), item, bounds)
    };
    let placed = Item::all_in(layout).filter(|it| it.point_count(layout) > 0);
    let mut items: Vec<_> = placed.map(keyed).collect();
    items.sort_unstable_by_key(|it| (it.0, it.1));
    let group = |members: &[((ItemClass, _, _), Item, Bounds)]| {
        let points: usize = members.iter().map(|it| it.1.point_count(layout)).sum();
        ItemGroup {
            class: members[0].0.0,
            bounds: members.iter().map(|it| it.2).fold(members[0].2, geometry::union),
            items: members.iter().map(|it| (it.1, it.2)).collect(),
            is_light: points <= MAX_LIGHT_POINTS,
        }
    };
    items.chunk_by(|a, b| a.0 == b.0).map(group).collect()
}
