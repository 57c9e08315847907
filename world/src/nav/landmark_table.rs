//! The landmark rows of a graph's nodes, tile by tile.

use glam::Vec2;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{
    NavigationGraph,
    tiles::{NodeTile, TileKey},
};
use crate::search::{LandmarkRow, Landmarks, WeightedArcs};

/// The table can hold routes that cost this many times the distance across the world.
const LONGEST_DETOUR: f32 = 8.0;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct LandmarkTable {
    pub landmarks: Landmarks,
    /// For each node tile, its fingerprint and the index of its first row.
    tiles: FxHashMap<TileKey, (u64, u32)>,
}

impl LandmarkTable {
    /// Chooses landmarks in the graph's largest component. It heeds no direction and no lock.
    pub fn of(graph: &NavigationGraph) -> Self {
        let node_tiles =
            || graph.node_tiles.keys().zip(graph.node_tiles.iter().map(|it| it.tile()));
        let mut tiles = FxHashMap::default();
        let mut candidates = Vec::new();
        let mut count = 0;
        for (key, tile) in node_tiles() {
            tiles.insert(key, (tile.fingerprint, count));
            let is_in_largest = |&node: &u32| {
                let state = graph.state_of(tile.edge(&tile.arcs(node)[0]).piece_id());
                state.map(|it| it.component) == graph.components.largest
            };
            let nodes = (0..tile.node_count()).filter(is_in_largest);
            candidates.extend(nodes.map(|node| (count + node, tile.position(node).truncate())));
            count += tile.node_count();
        }
        let mut arcs = WeightedArcs::default();
        for (key, tile) in node_tiles() {
            let first = tiles[&key].1;
            let number = |arc| match tile.outside(arc) {
                Some(node) => {
                    Some(tiles[&node.tile].1 + node.index_in(graph.node_tile(node.tile)?)?)
                }
                None => Some(first + arc.to),
            };
            for node in 0..tile.node_count() {
                arcs.push(tile.arcs(node).iter().filter_map(|arc| Some((number(arc)?, arc.cost))));
            }
        }
        let [low, high] =
            townsfolk_content::geometry::bounds(candidates.iter().map(|it| it.1), 0.0);
        let across = (high - low).max(Vec2::splat(100.0)).length();
        let unit = Landmarks::unit_for(across * LONGEST_DETOUR);
        Self { landmarks: Landmarks::new(&arcs, None, &candidates, unit), tiles }
    }

    /// Returns the rows of a tile's nodes. It is empty if the tile had other nodes, or none, when the
    /// table was made.
    #[inline]
    pub fn rows_of(&self, key: TileKey, tile: &NodeTile) -> &[LandmarkRow] {
        let known = self.tiles.get(&key).filter(|it| it.0 == tile.fingerprint);
        known
            .map_or(&[], |it| &self.landmarks.rows()[it.1 as usize..][..tile.node_count() as usize])
    }
}
