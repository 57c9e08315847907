//! A sorted set of tiles that worlds can share.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::TileKey;

/// Tiles of one type, sorted by key. A tile's index is its position in that order.
pub struct TileSet<T> {
    tiles: Vec<(TileKey, Arc<T>)>,
    indices: FxHashMap<TileKey, u32>,
}

impl<T> Default for TileSet<T> {
    fn default() -> Self {
        Self { tiles: Vec::new(), indices: FxHashMap::default() }
    }
}

impl<T> TileSet<T> {
    /// Returns a copy in which each of the `changes`, which must be sorted by key, has replaced a
    /// tile, or with `None` removed it.
    pub fn with_changes(&self, changes: Vec<(TileKey, Option<Arc<T>>)>) -> Self {
        let mut tiles = Vec::with_capacity(self.tiles.len() + changes.len());
        let mut old = self.tiles.iter().peekable();
        for (key, tile) in changes {
            tiles.extend(std::iter::from_fn(|| old.next_if(|it| it.0 < key)).cloned());
            old.next_if(|it| it.0 == key);
            tiles.extend(tile.map(|tile| (key, tile)));
        }
        tiles.extend(old.cloned());
        Self { indices: tiles.iter().map(|it| it.0).zip(0..).collect(), tiles }
    }

    #[inline]
    pub fn index_of(&self, key: TileKey) -> Option<usize> {
        self.indices.get(&key).map(|&index| index as usize)
    }

    #[inline]
    pub fn get(&self, key: TileKey) -> Option<&Arc<T>> {
        self.index_of(key).map(|index| &self.tiles[index].1)
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = TileKey> {
        self.tiles.iter().map(|it| it.0)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Arc<T>> + Clone {
        self.tiles.iter().map(|it| &it.1)
    }
}
