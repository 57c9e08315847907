//! The navigation graph of one world, for one size of body.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Deref,
    sync::Arc,
};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::geometry::{self, Bounds};

use super::{
    Edge, EdgeKind, EdgePoint, GraphView,
    build::{self, OVERHANG, Walkers},
    components::{Components, PieceId, PieceState},
    edge::Setting,
    landmark_table::LandmarkTable,
    tiles::{CompiledEntry, EdgeTile, NodeTile, NodeTileEntry, TileKey, TileSet},
};
use crate::{
    ground::{Ground, Terrain},
    layers::Layers,
    parallel,
};

/// At least this many tiles are built on several threads.
pub(super) const MANY_TILES: usize = 64;

/// A change that may touch more tiles than this is handled by building all the tiles with ground.
const MAX_TOUCHED_TILES: usize = 16_384;

/// An edge, with the tile that it belongs to. Two are equal only if they are the very same edge.
#[derive(Clone, Copy)]
pub struct GraphEdge<'a> {
    pub(super) tile: &'a EdgeTile,
    pub(super) edge: &'a Edge,
}

impl Deref for GraphEdge<'_> {
    type Target = Edge;

    fn deref(&self) -> &Edge {
        self.edge
    }
}

impl PartialEq for GraphEdge<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.edge, other.edge)
    }
}

impl GraphEdge<'_> {
    pub(super) fn piece_id(&self) -> PieceId {
        PieceId { tile: self.tile.key, index: self.edge.piece }
    }

    /// Returns the [key](crate::places::name_key) of the link's name, if the edge is a link.
    pub(super) fn link_key(&self) -> Option<u64> {
        let EdgeKind::Link { index, .. } = self.kind else { return None };
        Some(self.tile.link_keys[index as usize])
    }
}

/// What a compiled world holds of a graph.
#[derive(Serialize, Deserialize)]
pub(crate) struct CompiledGraph {
    tiles: Vec<Arc<EdgeTile>>,
    node_tiles: Vec<CompiledEntry>,
    landmarks: Arc<LandmarkTable>,
}

/// The tiles that differ between two graphs.
#[derive(Default)]
pub(crate) struct GraphChanges {
    /// The tiles whose edges differ.
    pub edges: Vec<TileKey>,
    /// Those tiles, and the ones in which an edge has become a street or has ceased to be one.
    pub streets: Vec<TileKey>,
}

/// The graph on which people's routes are planned.
pub struct NavigationGraph {
    pub(super) walkers: Walkers,
    pub(super) edge_tiles: TileSet<EdgeTile>,
    pub(super) node_tiles: TileSet<NodeTileEntry>,
    pub(super) components: Components,
    /// The landmarks of the world without its chunks. No chunk has them worked out again.
    pub(super) landmarks: Arc<LandmarkTable>,
    /// The areas in which chunks may have opened short cuts that the landmarks know nothing of.
    pub(super) chunk_areas: Vec<Bounds>,
}

impl NavigationGraph {
    /// Builds the graph of a ground that has no chunks.
    pub(super) fn build(walkers: Walkers, ground: &Ground) -> Self {
        let keys = build::tiles_with_ground(&ground.layers);
        Self::empty(walkers).with_rebuilt_tiles(keys, ground).with_new_landmarks()
    }

    pub(super) fn from_compiled(walkers: Walkers, compiled: CompiledGraph) -> Self {
        let tiles = compiled.tiles.into_iter().map(|tile| (tile.key, Some(tile))).collect();
        let edge_tiles = TileSet::default().with_changes(tiles);
        let entries = compiled
            .node_tiles
            .into_iter()
            .map(|it| (it.key, Some(Arc::new(NodeTileEntry::from_compiled(it, &edge_tiles)))));
        let node_tiles = TileSet::default().with_changes(entries.collect());
        Self {
            components: Components::new(&edge_tiles, &node_tiles),
            landmarks: compiled.landmarks,
            edge_tiles,
            node_tiles,
            ..Self::empty(walkers)
        }
    }

    pub(crate) fn compiled(&self) -> CompiledGraph {
        CompiledGraph {
            tiles: self.edge_tiles.iter().cloned().collect(),
            node_tiles: self.node_tiles.iter().map(|it| it.compiled()).collect(),
            landmarks: self.landmarks.clone(),
        }
    }

    fn empty(walkers: Walkers) -> Self {
        Self {
            walkers,
            edge_tiles: TileSet::default(),
            node_tiles: TileSet::default(),
            components: Components::default(),
            landmarks: Arc::default(),
            chunk_areas: Vec::new(),
        }
    }

    /// Returns the graph of a ground that differs from this graph's, whose layers are `before`, only
    /// within the `changed` areas. It keeps this graph's landmarks.
    pub(super) fn updated(&self, before: &Layers, ground: &Ground, changed: &[Bounds]) -> Self {
        let influence = |&area: &Bounds| {
            let [old, new] = [before, &ground.layers].map(|it| self.walkers.influence_of(area, it));
            geometry::union(old, new)
        };
        let (small, large): (Vec<_>, Vec<_>) = changed
            .iter()
            .map(influence)
            .partition(|&it| TileKey::count_over(it) <= MAX_TOUCHED_TILES);
        let mut keys: BTreeSet<_> = small.into_iter().flat_map(TileKey::over).collect();
        if !large.is_empty() {
            keys.extend(self.edge_tiles.keys().chain(build::tiles_with_ground(&ground.layers)));
        }
        let chunks = ground.layers.chunks().iter().filter_map(|it| it.ground_bounds());
        let chunk_areas = chunks.map(|it| geometry::grown(it, build::REACH)).collect();
        Self { chunk_areas, ..self.with_rebuilt_tiles(keys, ground) }
    }

    /// Works out the landmarks afresh. The graph's world must have no chunk with ground.
    pub(super) fn with_new_landmarks(self) -> Self {
        Self { landmarks: Arc::new(LandmarkTable::of(&self)), ..self }
    }

    fn with_rebuilt_tiles(&self, keys: BTreeSet<TileKey>, ground: &Ground) -> Self {
        let keys = Vec::from_iter(keys);
        let mut tiles = parallel::map(&keys, keys.len() >= MANY_TILES, |&key| {
            (key, build::build_tile(key, Terrain::new(ground), self.walkers).map(Arc::new))
        });
        tiles.retain(|(key, tile)| tile.as_ref() != self.edge_tiles.get(*key));
        self.with_tiles(tiles)
    }

    /// Replaces or removes some edge tiles, which must be sorted, and remakes the node tiles in which
    /// their edges end.
    fn with_tiles(&self, tiles: Vec<(TileKey, Option<Arc<EdgeTile>>)>) -> Self {
        let mut sources = BTreeMap::<TileKey, Vec<TileKey>>::new();
        for (key, new) in &tiles {
            for tile in new.iter().chain(self.edge_tiles.get(*key)) {
                tile.end_tiles.iter().for_each(|&end| sources.entry(end).or_default().push(*key));
            }
        }
        let edge_tiles = self.edge_tiles.with_changes(tiles);
        let sources = Vec::from_iter(sources);
        let node_tiles = parallel::map(&sources, sources.len() >= MANY_TILES, |(key, changed)| {
            let tile =
                self.remake_node_tile(*key, changed.iter().copied(), |it| edge_tiles.get(it));
            (*key, tile.map(|it| Arc::new(NodeTileEntry::of(*key, it))))
        });
        let node_tiles = self.node_tiles.with_changes(node_tiles);
        Self {
            components: Components::new(&edge_tiles, &node_tiles),
            landmarks: self.landmarks.clone(),
            edge_tiles,
            node_tiles,
            ..Self::empty(self.walkers)
        }
    }

    /// Makes a node tile from the edge tiles that `edge_tile` returns. Only those that end there in
    /// this graph, and the `changed` ones, are looked at.
    pub(super) fn remake_node_tile<'a>(
        &self,
        key: TileKey,
        changed: impl Iterator<Item = TileKey>,
        edge_tile: impl Fn(TileKey) -> Option<&'a Arc<EdgeTile>>,
    ) -> Option<NodeTile> {
        let before = self.node_tiles.get(key).into_iter().flat_map(|it| &it.sources);
        let keys: BTreeSet<_> = before.map(|it| it.key).chain(changed).collect();
        let sources =
            keys.into_iter().filter_map(edge_tile).filter(|it| it.end_tiles.contains(&key));
        NodeTile::new(key, sources.cloned().collect())
    }

    #[inline]
    pub(super) fn node_tile(&self, key: TileKey) -> Option<&NodeTile> {
        self.node_tiles.get(key).map(|it| it.tile())
    }

    /// Returns the tiles that differ from those of an `earlier` graph.
    pub(crate) fn changes_since(&self, earlier: &Self) -> GraphChanges {
        let mut changes = GraphChanges::default();
        if std::ptr::eq(self, earlier) {
            return changes;
        }
        let has_same_rule =
            self.components.has_roofed_streets == earlier.components.has_roofed_streets;
        let flags = |it: &PieceState| it.is_frequented && it.is_strollable;
        for (index, (key, tile)) in self.edge_tiles.keys().zip(self.edge_tiles.iter()).enumerate() {
            let is_same =
                earlier.edge_tiles.get(key).is_some_and(|it| Arc::ptr_eq(it, tile) || it == tile);
            let Some(was_at) = earlier.edge_tiles.index_of(key).filter(|_| is_same) else {
                changes.edges.push(key);
                continue;
            };
            let [before, after] =
                [earlier.components.of_tile(was_at), self.components.of_tile(index)];
            if !has_same_rule || !before.iter().map(flags).eq(after.iter().map(flags)) {
                changes.streets.push(key);
            }
        }
        changes.edges.extend(
            earlier.edge_tiles.keys().filter(|&key| self.edge_tiles.index_of(key).is_none()),
        );
        changes.streets.extend(&changes.edges);
        changes
    }

    /// Whether the graph has no edge, other than links.
    pub(crate) fn is_empty(&self) -> bool {
        self.components.largest.is_none()
    }

    pub(crate) fn tile_keys(&self) -> impl ExactSizeIterator<Item = TileKey> {
        self.edge_tiles.keys()
    }

    /// Returns the keys of this graph's tiles that `bounds` overlaps, in order.
    pub(crate) fn tiles_over(&self, bounds: Bounds) -> impl Iterator<Item = TileKey> {
        let is_small = TileKey::count_over(bounds) <= self.tile_keys().len();
        let looked_up = is_small
            .then(|| TileKey::over(bounds).filter(|&key| self.edge_tiles.index_of(key).is_some()));
        let sifted = (!is_small)
            .then(|| self.tile_keys().filter(move |key| geometry::overlap(key.bounds(), bounds)));
        looked_up.into_iter().flatten().chain(sifted.into_iter().flatten())
    }

    /// Returns the keys of this graph's tiles whose edges pass near an area.
    pub(crate) fn tiles_near(
        &self,
        area: Bounds,
        layers: &Layers,
    ) -> impl Iterator<Item = TileKey> {
        self.tiles_over(self.walkers.influence_of(area, layers))
    }

    /// Returns the edges that belong to one tile.
    pub(crate) fn edges_in(&self, key: TileKey) -> impl Iterator<Item = GraphEdge<'_>> {
        let tile = self.edge_tiles.get(key).into_iter();
        tile.flat_map(|tile| tile.edges.iter().map(move |edge| GraphEdge { tile, edge }))
    }

    /// Returns the edge with this index among those of its tile.
    pub(crate) fn edge_in(&self, key: TileKey, index: usize) -> Option<&Edge> {
        self.edge_tiles.get(key)?.edges.get(index)
    }

    /// Returns a box that contains a tile's edges, except its links and the walks to their ends.
    pub(crate) fn reach_of(key: TileKey) -> Bounds {
        geometry::grown(key.bounds(), OVERHANG)
    }

    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        self.edge_tiles.iter().flat_map(|tile| &tile.edges)
    }

    /// Returns the state of a piece, if this graph has it.
    #[inline]
    pub(super) fn state_of(&self, piece: PieceId) -> Option<PieceState> {
        let tile = self.edge_tiles.index_of(piece.tile)?;
        self.components.of_tile(tile).get(piece.index as usize).copied()
    }

    /// Returns the connected component that a piece is on, if passers-by come there.
    pub(crate) fn frequented_component(&self, piece: PieceId) -> Option<u32> {
        self.state_of(piece).filter(|it| it.is_frequented).map(|it| it.component)
    }

    /// Whether people stroll on an edge of this graph.
    pub(super) fn is_street(&self, edge: GraphEdge) -> bool {
        let is_pleasant = match edge.setting {
            Setting::Private => false,
            Setting::Roofed => self.components.has_roofed_streets,
            Setting::Outdoors => true,
        };
        is_pleasant && self.state_of(edge.piece_id()).is_some_and(|it| it.is_strollable)
    }

    /// Returns how many metres of street an edge of this graph offers for passers-by to appear on.
    pub fn street_metres(&self, edge: GraphEdge) -> f32 {
        let is_frequented = || self.frequented_component(edge.piece_id()).is_some();
        if self.is_street(edge) && is_frequented() { edge.way_metres() } else { 0.0 }
    }

    /// Returns the point nearest to `position` on any edge that is not a link.
    pub fn nearest(&self, position: Vec3) -> EdgePoint<'_> {
        GraphView::from(self).nearest(position).expect("a world has ways")
    }
}
