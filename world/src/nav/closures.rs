//! What the host has closed while the town runs: locked links, blocked areas and hazards.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

use glam::Vec3;
use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize};
use townsfolk_content::{
    BodySize,
    geometry::{self, Bounds},
};
use townsfolk_messages::PlaceId;

use super::{Hazard, Walkable, blocked_graph::BlockedGraph};
use crate::{
    World,
    changes::GroundChange,
    ground::{BlockedGround, PatchBuilder, SharedMap, Surface, SurfaceKind, Terrain, tile_at},
};

/// The most blocks that a town may have.
pub const MAX_BLOCKS: usize = 1024;

/// A change of ground can alter what was derived for a block only within this many metres of the
/// block's influence. It allows for the influence of the change, and for two rings of tiles.
const CHANGE_REACH: f32 = 512.0;

/// An area that nobody may walk through, from its lowest corner up to `height`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Block {
    pub outline: Vec<Vec3>,
    pub height: f32,
}

impl Block {
    fn bounds(&self, margin: f32) -> Bounds {
        geometry::bounds(self.outline.iter().map(|corner| corner.truncate()), margin)
    }
}

/// The tiles that were last [prepared](Closures::prepare), with the fingerprint of their ground. They
/// are the same as those that a town would derive, so any town may take them.
#[derive(Default)]
pub(crate) struct PreparedTiles(Mutex<(u64, BlockedGraph)>);

impl PreparedTiles {
    fn for_ground_of(&self, world: &World) -> BlockedGraph {
        let prepared = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if prepared.0 == world.ground_fingerprint {
            prepared.1.clone()
        } else {
            BlockedGraph::default()
        }
    }
}

/// The host's locks and blocks. The other fields follow from those, and are not saved. Clones share
/// all that neither has changed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Closures {
    /// The links that the host has locked or unlocked.
    pub locks: BTreeMap<PlaceId, bool>,
    blocks: RedBlackTreeMapSync<String, Arc<Block>>,
    /// The places that routes avoid.
    #[serde(default)]
    pub hazards: Vec<Hazard>,
    /// For each block, by name, a box over the navigation tiles that it can change, and a hash of the
    /// block and of the ground that it was laid on.
    #[serde(skip)]
    influences: SharedMap<String, (Bounds, u64)>,
    #[serde(skip)]
    pub(super) ground: BlockedGround,
    #[serde(skip)]
    pub(super) graph: BlockedGraph,
}

impl Closures {
    /// Returns the ground as it is for an ordinary person.
    pub fn terrain<'a>(&'a self, world: &'a World) -> Terrain<'a> {
        self.terrain_for(None, world)
    }

    /// Returns the ground as it is for a body of this size.
    pub fn terrain_for<'a>(&'a self, size: Option<BodySize>, world: &'a World) -> Terrain<'a> {
        Terrain::with_blocks(world.walkable(size).ground, &self.ground).avoiding(&self.hazards)
    }

    pub fn is_locked(&self, link: PlaceId, world: &World) -> bool {
        self.locks.get(&link).copied().unwrap_or_else(|| {
            world.places.get(link).link.as_ref().is_some_and(|link| link.starts_locked)
        })
    }

    pub fn is_blocked(&self, point: Vec3) -> bool {
        let mut patches = self.ground.patches_on(tile_at(point.truncate()));
        patches.any(|patch| patch.blocks(SurfaceKind::Way, point))
    }

    /// Returns the host's blocks, by name.
    pub fn blocks(&self) -> &RedBlackTreeMapSync<String, Arc<Block>> {
        &self.blocks
    }

    pub fn block_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.blocks.keys().map(String::as_str)
    }

    /// Adds, replaces or removes a block. Returns the bounds of what is newly blocked.
    pub fn set_block(
        &mut self,
        name: String,
        block: Option<Block>,
        world: &World,
    ) -> Option<Bounds> {
        self.lift(&name, world);
        let Some(block) = block else {
            self.blocks.remove_mut(&name);
            return None;
        };
        let bounds = block.bounds(1.0);
        self.lay(&name, &block, world);
        self.blocks.insert_mut(name, Arc::new(block));
        Some(bounds)
    }

    /// Makes some changes of blocks ahead of a town that is in `world` and has these closures, and
    /// derives the tiles of the graph. When the town makes the same changes, it finds those ready.
    pub fn prepare(&mut self, changes: Vec<(String, Option<Block>)>, world: &World) {
        for (name, block) in changes {
            if self.blocks.size() < MAX_BLOCKS || self.blocks.contains_key(&name) {
                self.set_block(name, block, world);
            }
        }
        for Walkable { ground, graph } in world.walkables() {
            graph.into_iter().for_each(|it| self.graph.derive_all(it, ground, &self.ground));
        }
        let mut prepared = world.prepared_tiles.0.lock().unwrap_or_else(PoisonError::into_inner);
        *prepared = (world.ground_fingerprint, self.graph.clone());
    }

    /// Rebuilds what is not saved.
    pub fn restore_after_load(&mut self, world: &World) {
        let Self { locks, blocks, hazards, .. } = std::mem::take(self);
        *self = Self { locks, hazards, blocks: blocks.clone(), ..Self::default() };
        blocks.iter().for_each(|(name, block)| self.lay(name, block, world));
    }

    /// Discards what was derived from the ground that has changed, now that the town is in `world`.
    pub fn change_world(&mut self, world: &World, change: &GroundChange) {
        let areas = match change {
            GroundChange::None => return,
            GroundChange::Everywhere => return self.restore_after_load(world),
            GroundChange::Within(areas) => areas,
        };
        for (name, &(influence, _)) in &self.influences.clone() {
            let reach = geometry::grown(influence, CHANGE_REACH);
            if areas.iter().any(|&area| geometry::overlap(area, reach)) {
                self.lift(name, world);
                self.lay(name, &self.blocks[name].clone(), world);
            }
        }
    }

    /// Puts a block on the ground and the graph.
    fn lay(&mut self, name: &str, block: &Block, world: &World) {
        let mut patches = PatchBuilder::default();
        patches.add_block(&block.outline, &[], Surface::new(SurfaceKind::Barrier, block.height));
        let bounds = block.bounds(0.0);
        self.ground.set(name, Some(patches.0.into()), bounds);
        let graphs = world.walkables().filter_map(|it| it.graph);
        let influences =
            graphs.map(|graph| graph.walkers.influence_of(bounds, &world.ground.layers));
        let influence = influences.fold(bounds, geometry::union);
        let hash = crate::fingerprint_of(&(block, world.ground_fingerprint));
        self.graph.recount(influence, hash, 1, &world.prepared_tiles.for_ground_of(world));
        self.influences.insert_mut(name.into(), (influence, hash));
    }

    /// Takes a block off the ground and the graph, if it is on them.
    fn lift(&mut self, name: &str, world: &World) {
        let Some((block, &(influence, hash))) =
            self.blocks.get(name).zip(self.influences.get(name))
        else {
            return;
        };
        self.ground.set(name, None, block.bounds(0.0));
        self.graph.recount(influence, hash, -1, &world.prepared_tiles.for_ground_of(world));
        self.influences.remove_mut(name);
    }
}
