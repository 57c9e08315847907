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
struct Slot<T> {
    block_count: usize,
    /// The tile for each size of body, which is `None` if nothing is left of it.
    tiles: BySize<Option<T>>,
}

/// Counts one block more or fewer near each tile over `bounds`, and discards what was derived there.
fn recount<T>(slots: &mut SharedMap<TileKey, Slot<T>>, bounds: Bounds, change: isize) {
    for key in TileKey::over(bounds) {
        match slots.get(&key).map_or(0, |it| it.block_count).saturating_add_signed(change) {
            0 => _ = slots.remove_mut(&key),
            block_count => slots.insert_mut(key, Slot { block_count, tiles: BySize::default() }),
        }
    }
}

/// The tiles near blocks. Cloning it is cheap.
#[derive(Clone, Default)]
pub(super) struct BlockedGraph {
    edge_tiles: SharedMap<TileKey, Slot<Arc<EdgeTile>>>,
    node_tiles: SharedMap<TileKey, Slot<Box<NodeTile>>>,
}

impl BlockedGraph {
    /// Notes that a block which can change the edge tiles over `influence` has come, with a `change`
    /// of 1, or has gone, with -1.
    pub fn recount(&mut self, influence: Bounds, change: isize) {
        recount(&mut self.edge_tiles, influence, change);
        recount(&mut self.node_tiles, geometry::grown(influence, NAVIGATION_TILE_SIZE), change);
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
