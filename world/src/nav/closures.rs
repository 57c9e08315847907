//! What the host has closed while the town runs: locked links, and blocked areas.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, LazyLock},
};

use glam::{IVec2, Vec3};
use rstar::AABB;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use townsfolk_content::{
    BodySize,
    geometry::{self, Bounds},
};
use townsfolk_messages::PlaceId;

use super::{Edge, NavigationGraph, Walkable, open};
use crate::{
    World,
    ground::{
        Patch, PatchBuilder, Surface, SurfaceKind, Terrain, Tiles, clearance_from, tiles_over,
    },
};

pub const MAX_BLOCKS: usize = 1024;

/// Metres from a block within which a way may be so wide that the block is on it.
const WIDEST_WAY: f32 = 50.0;

/// An area that nobody may walk through, from its lowest corner up to `height`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Block {
    pub outline: Vec<Vec3>,
    pub height: f32,
}

impl Block {
    fn bounds(&self, margin: f32) -> Bounds {
        geometry::bounds(self.outline.iter().map(|corner| corner.truncate()), margin)
    }

    fn patches(&self) -> Vec<Patch> {
        let mut shapes = PatchBuilder::default();
        shapes.add_block(&self.outline, &[], Surface::new(SurfaceKind::Barrier, self.height));
        shapes.0
    }
}

/// All but the locks and the blocks themselves follows from them, and is not saved.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Closures {
    /// The links that the host has locked or unlocked.
    pub locks: BTreeMap<PlaceId, bool>,
    blocks: BTreeMap<String, Arc<Block>>,
    /// What the blocks do to each size's ground, by the size's number.
    #[serde(skip)]
    effects: Vec<BlockEffects>,
}

/// What the blocks do to the ground and the graph of one size of body.
#[derive(Clone, Default)]
struct BlockEffects {
    tiles: Arc<Tiles>,
    detours: Vec<Arc<Detour>>,
    overlay: Arc<Overlay>,
}

/// The effects of no blocks at all.
static NO_EFFECTS: LazyLock<BlockEffects> = LazyLock::new(BlockEffects::default);

/// How the graph changes round some blocks that lie close together.
struct Detour {
    blocks: Vec<Arc<Block>>,
    closed: Vec<u32>,
    /// They are numbered on from the world's own nodes.
    nodes: Vec<Vec3>,
    edges: Vec<Edge>,
}

/// Every detour together.
#[derive(Default)]
pub(super) struct Overlay {
    pub closed: FxHashSet<u32>,
    pub nodes: Vec<Vec3>,
    pub edges: FxHashMap<u32, Vec<Edge>>,
    /// Where a way's middle line may not be all that there is to know.
    pub bounds: Vec<Bounds>,
    pub patches: Vec<Patch>,
}

impl Closures {
    /// Returns the ground as it is for an ordinary person.
    pub fn terrain<'a>(&'a self, world: &'a World) -> Terrain<'a> {
        self.terrain_for(None, world)
    }

    /// Returns the ground as it is for a body of this size.
    pub fn terrain_for<'a>(&'a self, size: Option<BodySize>, world: &'a World) -> Terrain<'a> {
        let Walkable { index, ground, .. } = world.walkable(size);
        Terrain::new(ground, &self.effects_on(index).tiles)
    }

    fn effects_on(&self, size_index: usize) -> &BlockEffects {
        self.effects.get(size_index).unwrap_or_else(|| &NO_EFFECTS)
    }

    pub(super) fn overlay(&self, size_index: usize) -> &Overlay {
        &self.effects_on(size_index).overlay
    }

    pub fn is_locked(&self, link: PlaceId, world: &World) -> bool {
        self.locks.get(&link).copied().unwrap_or_else(|| {
            world.places.get(link).link.as_ref().is_some_and(|link| link.starts_locked)
        })
    }

    pub fn is_blocked(&self, point: Vec3) -> bool {
        self.overlay(0).patches.iter().any(|patch| patch.blocks(SurfaceKind::Way, point))
    }

    /// Returns the host's blocks, by name.
    pub fn blocks(&self) -> &BTreeMap<String, Arc<Block>> {
        &self.blocks
    }

    pub fn block_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.blocks.keys().map(String::as_str)
    }

    /// Adds, replaces or removes a block. Only the tiles under it are made again, and only the
    /// graph near it. Returns the bounds of what is newly blocked.
    pub fn set_block(
        &mut self,
        name: String,
        block: Option<Block>,
        world: &World,
    ) -> Option<Bounds> {
        let block = block.map(Arc::new);
        let before = match block.clone() {
            Some(block) => self.blocks.insert(name, block),
            None => self.blocks.remove(&name),
        };
        self.update(before.iter().chain(&block).map(|block| block.bounds(1.0)).collect(), world);
        block.map(|block| block.bounds(1.0))
    }

    /// Rebuilds what is not saved.
    pub fn restore_after_load(&mut self, world: &World) {
        self.effects.clear();
        self.update(self.blocks.values().map(|block| block.bounds(1.0)).collect(), world);
    }

    fn update(&mut self, changed: Vec<Bounds>, world: &World) {
        let patches: Vec<Patch> = self.blocks.values().flat_map(|block| block.patches()).collect();
        let groups = self.groups();
        self.effects.resize_with(world.walkables().count(), BlockEffects::default);
        for (effects, walkable) in self.effects.iter_mut().zip(world.walkables()) {
            let tiles = Arc::make_mut(&mut effects.tiles);
            for key in changed.iter().copied().flat_map(tiles_over) {
                let is_under = |block: &Arc<Block>| {
                    geometry::overlap(block.bounds(2.0), crate::ground::tile_bounds(key, 0.0))
                };
                if self.blocks.values().any(is_under) {
                    tiles.insert(key, Arc::new(walkable.ground.make_tile(key, &patches)));
                } else {
                    tiles.remove(&key);
                }
            }
            let Some(graph) = walkable.graph else { continue };
            let before = std::mem::take(&mut effects.detours);
            for blocks in &groups {
                let is_same = |detour: &&Arc<Detour>| {
                    detour.blocks.iter().map(Arc::as_ptr).eq(blocks.iter().map(Arc::as_ptr))
                };
                let terrain = &mut Terrain::new(walkable.ground, &effects.tiles);
                let kept = before.iter().find(is_same).cloned();
                let detour =
                    kept.unwrap_or_else(|| Arc::new(Detour::new(blocks.clone(), terrain, graph)));
                effects.detours.push(detour);
            }
            let first_new_node = graph.nodes.len() as u32;
            effects.overlay =
                Arc::new(Overlay::new(&effects.detours, patches.clone(), first_new_node));
        }
    }

    /// The blocks, in groups so far apart that no edge round one comes near another.
    fn groups(&self) -> Vec<Vec<Arc<Block>>> {
        let mut left: Vec<_> =
            self.blocks.values().map(|block| (block.bounds(2.0 * open::REACH), block)).collect();
        let mut groups = Vec::new();
        while let Some(seed) = left.pop() {
            let (mut group, mut done) = (vec![seed], 0);
            while let Some(&(bounds, _)) = group.get(done) {
                group.extend(left.extract_if(.., |(other, _)| geometry::overlap(bounds, *other)));
                done += 1;
            }
            groups.push(group.into_iter().map(|(_, block)| block.clone()).collect());
        }
        groups
    }
}

impl NavigationGraph {
    fn edges_over(&self, [low, high]: Bounds) -> impl Iterator<Item = u32> {
        let column = AABB::from_corners(low.extend(f32::MIN).into(), high.extend(f32::MAX).into());
        self.by_position.locate_in_envelope_intersecting(column).map(|line| line.data)
    }
}

impl Detour {
    fn new(blocks: Vec<Arc<Block>>, terrain: &mut Terrain, ways: &NavigationGraph) -> Self {
        let radius = ways.radius;
        let near = |margin: f32| {
            blocks
                .iter()
                .flat_map(move |block| ways.edges_over(block.bounds(margin)))
                .collect::<BTreeSet<_>>()
        };
        let patches: Vec<Patch> = blocks.iter().flat_map(|block| block.patches()).collect();
        let is_closed = |&index: &u32| {
            let edge = ways.edge(index);
            let line = edge.ends.map(|node| ways.node(node));
            patches
                .iter()
                .any(|patch| clearance_from(patch, line, SurfaceKind::Passage) < edge.room + radius)
        };
        let closed: Vec<u32> = near(WIDEST_WAY).into_iter().filter(is_closed).collect();
        let stranded: BTreeSet<u32> =
            closed.iter().flat_map(|&edge| ways.edge(edge).ends).collect();

        let around = near(open::REACH);
        let old: BTreeSet<u32> = around
            .iter()
            .flat_map(|&edge| ways.edge(edge).ends)
            .chain(stranded.iter().copied())
            .collect();
        let old: Vec<u32> = old.into_iter().collect();
        let margin = (2.0 * radius).max(1.0);
        let tiles: BTreeSet<_> = blocks
            .iter()
            .flat_map(|block| tiles_over(block.bounds(0.0)))
            .map(|key| key.to_array())
            .collect();
        let mut nodes: Vec<Vec3> = tiles
            .into_iter()
            .flat_map(|key| open::waypoints(IVec2::from(key), terrain, radius))
            .collect();
        nodes.retain(|node| {
            blocks.iter().any(|block| geometry::overlap(block.bounds(margin), [node.truncate(); 2]))
        });

        let local = |node: u32| old.partition_point(|&other| other < node) as u32;
        let kept = around
            .iter()
            .filter(|edge| closed.binary_search(edge).is_err())
            .map(|&edge| *ways.edge(edge));
        let known: Vec<Edge> =
            kept.map(|edge| Edge { ends: edge.ends.map(local), ..edge }).collect();
        let all: Vec<Vec3> =
            old.iter().map(|&node| ways.node(node)).chain(nodes.iter().copied()).collect();
        let is_waypoint: Vec<bool> = old
            .iter()
            .map(|node| stranded.contains(node))
            .chain(nodes.iter().map(|_| true))
            .collect();
        let mut edges = open::connect(&all, &is_waypoint, &known, terrain, radius);
        for end in edges.iter_mut().flat_map(|edge| &mut edge.ends) {
            *end = old
                .get(*end as usize)
                .copied()
                .unwrap_or_else(|| (ways.nodes.len() + *end as usize - old.len()) as u32);
        }
        Self { blocks, closed, nodes, edges }
    }
}

impl Overlay {
    fn new(detours: &[Arc<Detour>], patches: Vec<Patch>, first: u32) -> Self {
        let mut overlay = Self { patches, ..Self::default() };
        for detour in detours {
            let shift = overlay.nodes.len() as u32;
            overlay.nodes.extend(&detour.nodes);
            overlay.closed.extend(&detour.closed);
            overlay.bounds.extend(detour.blocks.iter().map(|block| block.bounds(open::REACH)));
            for edge in &detour.edges {
                let edge = Edge {
                    ends: edge.ends.map(|node| if node < first { node } else { node + shift }),
                    ..*edge
                };
                edge.ends
                    .into_iter()
                    .for_each(|end| overlay.edges.entry(end).or_default().push(edge));
            }
        }
        overlay
    }
}
