//! The tiles of the navigation graph that the host's blocks may have changed. Each is derived when a
//! search first needs it, so setting a block costs next to nothing.

use std::sync::Arc;

use townsfolk_content::geometry::{self, Bounds};

use super::{
    NavigationGraph, build,
    tiles::{EdgeTile, NAVIGATION_TILE_SIZE, NodeTile, TileKey},
};
use crate::ground::{BlockedGround, BySize, Ground, SharedMap, Terrain};

/// A tile that some blocks are near.
#[derive(Clone)]
struct Slot<T> {
    /// The wrapping sum of the blocks' hashes.
    blocks_hash: u64,
    block_count: usize,
    /// The tile for each size of body, which is `None` if nothing is left of it.
    tiles: BySize<Option<T>>,
}

impl<T> Slot<T> {
    /// Returns an empty slot for the blocks of `before`, with one block more or fewer.
    fn after(before: Option<&Self>, hash: u64, change: isize) -> Self {
        let (sum, count) = before.map_or((0, 0), |it| (it.blocks_hash, it.block_count));
        Self {
            blocks_hash: sum.wrapping_add(hash.wrapping_mul(change as u64)),
            block_count: count.saturating_add_signed(change),
            tiles: BySize::default(),
        }
    }

    fn store(self, key: TileKey, slots: &mut SharedMap<TileKey, Self>) {
        match self.block_count {
            0 => _ = slots.remove_mut(&key),
            _ => slots.insert_mut(key, self),
        }
    }
}

/// The tiles near blocks. Cloning it is cheap.
#[derive(Clone, Default)]
pub(super) struct BlockedGraph {
    edge_tiles: SharedMap<TileKey, Slot<Arc<EdgeTile>>>,
    /// The edge tiles as they were before their last change, so that a gate which opens and shuts does
    /// not have them derived each time.
    earlier_edge_tiles: SharedMap<TileKey, Slot<Arc<EdgeTile>>>,
    node_tiles: SharedMap<TileKey, Slot<Box<NodeTile>>>,
}

impl BlockedGraph {
    /// Notes that a block which can change the edge tiles over `influence` has come, with a `change`
    /// of 1, or has gone, with -1. Its `hash` must cover its shape and the ground that it stands on.
    pub fn recount(&mut self, influence: Bounds, hash: u64, change: isize) {
        for key in TileKey::over(influence) {
            let before = self.edge_tiles.get(&key);
            let mut slot = Slot::after(before, hash, change);
            let earlier = self.earlier_edge_tiles.get(&key);
            if let Some(same) = earlier.filter(|it| it.blocks_hash == slot.blocks_hash) {
                slot.tiles = same.tiles.clone();
            }
            match before.filter(|_| slot.block_count > 0) {
                Some(before) => self.earlier_edge_tiles.insert_mut(key, before.clone()),
                None => _ = self.earlier_edge_tiles.remove_mut(&key),
            }
            slot.store(key, &mut self.edge_tiles);
        }
        for key in TileKey::over(geometry::grown(influence, NAVIGATION_TILE_SIZE)) {
            Slot::after(self.node_tiles.get(&key), hash, change).store(key, &mut self.node_tiles);
        }
    }

    pub fn has_node_tile(&self, key: TileKey) -> bool {
        self.node_tiles.contains_key(&key)
    }

    /// Returns an edge tile of `graph`, as the `blocks` on its `ground` leave it.
    pub fn edge_tile<'a>(
        &'a self,
        key: TileKey,
        graph: &'a NavigationGraph,
        ground: &Ground,
        blocks: &BlockedGround,
    ) -> Option<&'a Arc<EdgeTile>> {
        let Some(slot) = self.edge_tiles.get(&key) else { return graph.edge_tiles.get(key) };
        let derive = || {
            build::build_tile(key, Terrain::with_blocks(ground, blocks), graph.walkers)
                .map(Arc::new)
        };
        slot.tiles[ground.size_index].get_or_init(derive).as_ref()
    }

    /// Returns a node tile of `graph`, as the `blocks` on its `ground` leave it.
    pub fn node_tile<'a>(
        &'a self,
        key: TileKey,
        graph: &'a NavigationGraph,
        ground: &Ground,
        blocks: &BlockedGround,
    ) -> Option<&'a NodeTile> {
        let Some(slot) = self.node_tiles.get(&key) else {
            return graph.node_tiles.get(key).map(|tile| &**tile);
        };
        let edge_tile = |key| self.edge_tile(key, graph, ground, blocks);
        let derive = || graph.remake_node_tile(key, key.with_neighbours(), edge_tile).map(Box::new);
        slot.tiles[ground.size_index].get_or_init(derive).as_deref()
    }
}
