//! The cache of ground tiles, which all the worker threads share.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use dashmap::DashMap;
use glam::IVec2;
use rustc_hash::FxBuildHasher;

use super::tile::Tile;

/// How many tiles the cache may gain before a trim takes effect. They take about 15 MB.
const SPARE_TILES: usize = 2048;

/// The tiles that have been built so far, by their column and row.
///
/// A tile depends only on the world's patches. So it does not matter which thread builds a tile,
/// when it does so, or whether two threads build the same tile at once.
#[derive(Default)]
pub(super) struct TileCache {
    tiles: DashMap<IVec2, Arc<Tile>, FxBuildHasher>,
    /// The number of tiles that the last trim kept, or any lower count that has been seen since.
    tiles_after_trim: AtomicUsize,
}

impl TileCache {
    /// Returns a tile, and builds it first if it is not cached. No lock is held during `build`.
    pub fn get_or_build(&self, key: IVec2, build: impl FnOnce() -> Tile) -> Arc<Tile> {
        let cached = self.tiles.get(&key).map(|tile| Arc::clone(&tile));
        cached.unwrap_or_else(|| {
            let tile = Arc::new(build());
            self.tiles.insert(key, tile.clone());
            tile
        })
    }

    /// Returns a cache that shares the wanted tiles with this one.
    pub fn copy(&self, is_wanted: impl Fn(IVec2) -> bool) -> Self {
        let kept = self.tiles.iter().filter(|tile| is_wanted(*tile.key()));
        Self {
            tiles: kept.map(|tile| (*tile.key(), tile.clone())).collect(),
            tiles_after_trim: self.tiles_after_trim.load(Relaxed).into(),
        }
    }

    /// Drops the tiles whose keys are not wanted.
    pub fn retain(&self, is_wanted: impl Fn(IVec2) -> bool) {
        self.tiles.retain(|&key, _| is_wanted(key));
    }

    /// Drops the tiles whose keys are not wanted, but only if the cache has grown by more than
    /// [`SPARE_TILES`] since the last trim. Returns whether it has.
    pub fn trim(&self, is_wanted: impl Fn(IVec2) -> bool) -> bool {
        let count = self.tiles.len();
        let has_grown = count > self.tiles_after_trim.fetch_min(count, Relaxed) + SPARE_TILES;
        if has_grown {
            self.retain(is_wanted);
            self.tiles_after_trim.store(self.tiles.len(), Relaxed);
        }
        has_grown
    }
}
