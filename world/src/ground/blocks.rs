//! The ground tiles that the host's blocks stand on. Each is made when it is first needed.

use std::sync::{Arc, OnceLock};

use glam::IVec2;
use rustc_hash::FxBuildHasher;
use townsfolk_content::{MAX_BODY_SIZES, geometry::Bounds};

use super::{Ground, Patch, Tile, tile::MARGIN, tiles_over};

/// A value for each size of body, by the size's number, which is made on first use.
pub(crate) type BySize<T> = [OnceLock<T>; MAX_BODY_SIZES + 1];

/// A map whose clones share all that neither has changed.
pub(crate) type SharedMap<K, V> = rpds::HashTrieMap<K, V, archery::ArcTK, FxBuildHasher>;

/// The blocks on one tile, and the tile as they leave it.
#[derive(Default)]
struct BlockedTile {
    /// The name and the patches of each block.
    blocks: Vec<(Arc<str>, Arc<[Patch]>)>,
    tiles: BySize<Arc<Tile>>,
}

/// The tiles that have a block on or beside them. Cloning it is cheap.
#[derive(Clone, Default)]
pub struct BlockedGround(SharedMap<IVec2, BlockedTile>);

impl BlockedGround {
    /// Puts the patches of a block on the tiles over `bounds`, or with `None` takes them off.
    pub(crate) fn set(&mut self, name: &str, patches: Option<Arc<[Patch]>>, bounds: Bounds) {
        let block = patches.map(|patches| (Arc::<str>::from(name), patches));
        for key in tiles_over([bounds[0] - MARGIN, bounds[1] + MARGIN]) {
            let before = self.0.get(&key).into_iter().flat_map(|tile| &tile.blocks);
            let others = before.filter(|it| &*it.0 != name);
            let blocks: Vec<_> = others.chain(&block).cloned().collect();
            match blocks.is_empty() {
                true => _ = self.0.remove_mut(&key),
                false => self.0.insert_mut(key, BlockedTile { blocks, ..BlockedTile::default() }),
            }
        }
    }

    /// Returns the patches of the blocks that are on or beside one tile.
    pub(crate) fn patches_on(&self, key: IVec2) -> impl Iterator<Item = &Patch> {
        let tile = if self.0.is_empty() { None } else { self.0.get(&key) };
        tile.into_iter().flat_map(|tile| &tile.blocks).flat_map(|block| &*block.1)
    }

    /// Returns the patches of the blocks near `bounds`. A patch may come more than once.
    pub(crate) fn patches_near(&self, bounds: Bounds) -> impl Iterator<Item = &Patch> {
        let keys = (!self.0.is_empty()).then(|| tiles_over(bounds));
        keys.into_iter().flatten().flat_map(|key| self.patches_on(key))
    }

    /// Returns a tile of `ground` with its blocks, or `None` if it has none.
    #[inline]
    pub(super) fn tile(&self, key: IVec2, ground: &Ground) -> Option<Arc<Tile>> {
        let blocked = if self.0.is_empty() { None } else { self.0.get(&key) }?;
        let make = || Arc::new(ground.make_tile(key, self.patches_on(key).copied()));
        Some(blocked.tiles[ground.size_index].get_or_init(make).clone())
    }
}
