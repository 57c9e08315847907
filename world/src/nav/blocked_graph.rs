//! The tiles of the navigation graph that the host's blocks may have changed. Each has been
//! [prepared](super::Closures::prepare) on another thread, or else is derived when a search first needs it.

use std::sync::Arc;

use townsfolk_content::geometry::{self, Bounds};

use super::{
    NavigationGraph, build,
    graph::MANY_TILES,
    tiles::{EdgeTile, NAVIGATION_TILE_SIZE, NodeTile, TileKey},
};
use crate::{
    ground::{BlockedGround, BySize, Ground, SharedMap, Terrain},
    parallel,
};

/// A tile that some blocks are near.
#[derive(Clone)]
struct Slot<T> {
    /// The wrapping sum of the blocks' hashes.
    blocks_hash: u64,
    block_count: usize,
    /// The tile for each size of body, which is `None` if nothing is left of it.
    tiles: BySize<Option<T>>,
}

impl<T: Clone> Slot<T> {
    /// Returns an empty slot for the blocks of `before`, with one block more or fewer.
    fn after(before: Option<&Self>, hash: u64, change: isize) -> Self {
        let (sum, count) = before.map_or((0, 0), |it| (it.blocks_hash, it.block_count));
        Self {
            blocks_hash: sum.wrapping_add(hash.wrapping_mul(change as u64)),
            block_count: count.saturating_add_signed(change),
            tiles: BySize::default(),
        }
    }

    /// Takes the tiles of another slot, if that has the same blocks.
    fn adopt(&mut self, other: Option<&Self>) {
        if let Some(same) = other.filter(|it| it.blocks_hash == self.blocks_hash) {
            self.tiles = same.tiles.clone();
        }
    }

    /// Returns the keys of the slots that have no tile yet for a size of body.
    fn underived(slots: &SharedMap<TileKey, Self>, ground: &Ground) -> Vec<TileKey> {
        slots
            .iter()
            .filter(|it| it.1.tiles[ground.size_index].get().is_none())
            .map(|it| *it.0)
            .collect()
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
    node_tiles: SharedMap<TileKey, Slot<Arc<NodeTile>>>,
}

impl BlockedGraph {
    /// Notes that a block which can change the edge tiles over `influence` has come, with a `change`
    /// of 1, or has gone, with -1. Its `hash` must cover its shape and the ground that it stands on.
    /// Any tile that has been `prepared` on the same ground is taken from there.
    pub fn recount(&mut self, influence: Bounds, hash: u64, change: isize, prepared: &Self) {
        for key in TileKey::over(influence) {
            let before = self.edge_tiles.get(&key);
            let mut slot = Slot::after(before, hash, change);
            slot.adopt(self.earlier_edge_tiles.get(&key));
            slot.adopt(prepared.edge_tiles.get(&key));
            match before.filter(|_| slot.block_count > 0) {
                Some(before) => self.earlier_edge_tiles.insert_mut(key, before.clone()),
                None => _ = self.earlier_edge_tiles.remove_mut(&key),
            }
            slot.store(key, &mut self.edge_tiles);
        }
        for key in TileKey::over(geometry::grown(influence, NAVIGATION_TILE_SIZE)) {
            let mut slot = Slot::after(self.node_tiles.get(&key), hash, change);
            slot.adopt(prepared.node_tiles.get(&key));
            slot.store(key, &mut self.node_tiles);
        }
    }

    /// Derives all the tiles of `graph` that have yet to be.
    pub fn derive_all(&self, graph: &NavigationGraph, ground: &Ground, blocks: &BlockedGround) {
        let edge_keys = Slot::underived(&self.edge_tiles, ground);
        let is_large = edge_keys.len() >= MANY_TILES;
        parallel::map(&edge_keys, is_large, |&key| _ = self.edge_tile(key, graph, ground, blocks));
        let node_keys = Slot::underived(&self.node_tiles, ground);
        parallel::map(&node_keys, is_large, |&key| _ = self.node_tile(key, graph, ground, blocks));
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
        let Some(slot) = self.node_tiles.get(&key) else { return graph.node_tile(key) };
        let edge_tile = |key| self.edge_tile(key, graph, ground, blocks);
        let derive = || graph.remake_node_tile(key, key.with_neighbours(), edge_tile).map(Arc::new);
        slot.tiles[ground.size_index].get_or_init(derive).as_deref()
    }
}
