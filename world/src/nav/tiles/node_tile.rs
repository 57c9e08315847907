//! The nodes that lie in one tile, each with the arcs that leave it.

use std::{
    hash::BuildHasher,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use glam::Vec3;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::{EdgeTile, NodeKey, TileKey, TileSet};
use crate::nav::GraphEdge;

#[derive(Clone, Copy)]
struct Node {
    position: Vec3,
    /// The index of the node's first arc. Its last comes before the first of the next node.
    first_arc: u32,
}

/// An edge, as it is seen from one of its ends.
#[derive(Clone, Copy)]
pub struct GraphArc {
    /// The index of the node at the other end. The tile's outside nodes are numbered after its own.
    pub to: u32,
    pub cost: f32,
    /// The edge's index in its tile.
    edge: u32,
    /// The index of that tile among the sources.
    source: u16,
    /// Whether the arc leads from the edge's second end to its first.
    pub is_reversed: bool,
    pub is_link: bool,
}

/// A node of another tile, to which an arc leads.
pub struct OutsideNode {
    position: Vec3,
    pub tile: TileKey,
    /// The index at which the node was last found in its tile. That tile may have been replaced
    /// since, so the index is only a guess.
    last_index: AtomicU32,
}

impl OutsideNode {
    /// Returns the node's index in `tile`, which must be its tile.
    #[inline]
    pub fn index_in(&self, tile: &NodeTile) -> Option<u32> {
        let guess = self.last_index.load(Relaxed);
        if guess < tile.node_count() && tile.position(guess) == self.position {
            return Some(guess);
        }
        tile.find(NodeKey::at(self.position))
            .inspect(|&index| self.last_index.store(index, Relaxed))
    }
}

/// A piece of one of a node tile's sources, as the index of the source and that of the piece.
type SourcePiece = (u16, u32);

/// The adjacency lists of the nodes in one square.
pub struct NodeTile {
    /// The edge tiles that have an edge which ends here, sorted by key.
    sources: Box<[Arc<EdgeTile>]>,
    /// The nodes, sorted by key, followed by one that only marks the end of the arcs.
    nodes: Box<[Node]>,
    /// The arcs of each node in turn. A node's links come last, and the one-way links last of those.
    arcs: Box<[GraphArc]>,
    outside: Box<[OutsideNode]>,
    /// A hash of the nodes' keys.
    pub fingerprint: u64,
}

impl NodeTile {
    /// Gathers the edges of `sources` that end in a tile. Returns `None` if there is no source.
    pub fn new(key: TileKey, sources: Vec<Arc<EdgeTile>>) -> Option<Self> {
        sources.first()?;
        let edge_of = |arc: &GraphArc| &sources[usize::from(arc.source)].edges[arc.edge as usize];
        let mut arcs = arcs_from(key, &sources);
        arcs.sort_by_key(|(from, _, arc)| {
            (*from, arc.is_link, arc.is_link && edge_of(arc).is_one_way())
        });
        let mut keys = Vec::new();
        let mut nodes = Vec::new();
        let mut first_arc = 0;
        for at_node in arcs.chunk_by(|a, b| a.0 == b.0) {
            let (key, _, first) = &at_node[0];
            keys.push(*key);
            nodes.push(Node {
                position: edge_of(first).ends[usize::from(first.is_reversed)],
                first_arc,
            });
            first_arc += at_node.len() as u32;
        }
        nodes.push(Node { position: Vec3::ZERO, first_arc });
        let mut outside = Vec::new();
        for (_, to, arc) in &mut arcs {
            arc.to = keys.binary_search(to).unwrap_or_else(|_| {
                let position = edge_of(arc).ends[usize::from(!arc.is_reversed)];
                outside.push(OutsideNode { position, tile: to.tile(), last_index: 0.into() });
                keys.len() + outside.len() - 1
            }) as u32;
        }
        Some(Self {
            fingerprint: FxBuildHasher.hash_one(&keys),
            nodes: nodes.into(),
            arcs: arcs.iter().map(|it| it.2).collect(),
            outside: outside.into(),
            sources: sources.into(),
        })
    }

    /// Returns the pairs of pieces that meet at a node.
    fn joins(&self) -> Box<[[SourcePiece; 2]]> {
        let piece = |arc: &GraphArc| (arc.source, self.edge(arc).piece);
        let pairs = (0..self.node_count())
            .map(|node| self.arcs(node))
            .flat_map(|arcs| arcs.iter().map(move |arc| [piece(&arcs[0]), piece(arc)]));
        let mut joins = Vec::from_iter(pairs.filter(|[first, other]| first != other));
        joins.sort_unstable();
        joins.dedup();
        joins.into()
    }

    #[inline]
    pub fn node_count(&self) -> u32 {
        self.nodes.len() as u32 - 1
    }

    #[inline]
    pub fn position(&self, node: u32) -> Vec3 {
        self.nodes[node as usize].position
    }

    /// Returns the index of the node with this key.
    pub fn find(&self, key: NodeKey) -> Option<u32> {
        let own = &self.nodes[..self.nodes.len() - 1];
        own.binary_search_by_key(&key, |it| NodeKey::at(it.position)).ok().map(|at| at as u32)
    }

    /// Returns the nodes that are at most about `reach` metres east or west of `x`.
    pub fn nodes_across(&self, x: f32, reach: f32) -> std::ops::Range<u32> {
        let own = &self.nodes[..self.nodes.len() - 1];
        let [first, end] =
            [x - reach, x + reach].map(|x| own.partition_point(|it| it.position.x < x));
        first as u32..end as u32
    }

    #[inline]
    pub fn arcs(&self, node: u32) -> &[GraphArc] {
        let [first, end] = [node, node + 1].map(|it| self.nodes[it as usize].first_arc as usize);
        &self.arcs[first..end]
    }

    /// Returns the node to which an arc leads, if that is in another tile.
    #[inline]
    pub fn outside(&self, arc: &GraphArc) -> Option<&OutsideNode> {
        arc.to.checked_sub(self.node_count()).map(|index| &self.outside[index as usize])
    }

    #[inline]
    pub fn edge(&self, arc: &GraphArc) -> GraphEdge<'_> {
        let tile = &*self.sources[usize::from(arc.source)];
        GraphEdge { tile, edge: &tile.edges[arc.edge as usize] }
    }
}

/// A graph's entry for a node tile. In a compiled world, the tile is made when a search first comes there.
pub struct NodeTileEntry {
    key: TileKey,
    /// The edge tiles that have an edge which ends here, sorted by key.
    pub sources: Box<[Arc<EdgeTile>]>,
    /// The pairs of pieces that meet at a node.
    pub joins: Box<[[SourcePiece; 2]]>,
    tile: OnceLock<NodeTile>,
}

/// What a compiled world holds of a [`NodeTileEntry`].
#[derive(Serialize, Deserialize)]
pub struct CompiledEntry {
    pub key: TileKey,
    sources: Vec<TileKey>,
    joins: Box<[[SourcePiece; 2]]>,
}

impl NodeTileEntry {
    pub fn of(key: TileKey, tile: NodeTile) -> Self {
        Self { key, sources: tile.sources.clone(), joins: tile.joins(), tile: tile.into() }
    }

    pub fn from_compiled(compiled: CompiledEntry, edge_tiles: &TileSet<EdgeTile>) -> Self {
        let CompiledEntry { key, sources, joins } = compiled;
        let sources = sources.into_iter().filter_map(|it| edge_tiles.get(it)).cloned().collect();
        Self { key, sources, joins, tile: OnceLock::new() }
    }

    pub fn compiled(&self) -> CompiledEntry {
        let sources = self.sources.iter().map(|it| it.key).collect();
        CompiledEntry { key: self.key, sources, joins: self.joins.clone() }
    }

    #[inline]
    pub fn tile(&self) -> &NodeTile {
        let make =
            || NodeTile::new(self.key, self.sources.to_vec()).expect("an entry has a source");
        self.tile.get_or_init(make)
    }
}

/// Returns the arcs that start in a tile, each with the keys of the nodes that it leads from and to.
fn arcs_from(tile: TileKey, sources: &[Arc<EdgeTile>]) -> Vec<(NodeKey, NodeKey, GraphArc)> {
    let around = townsfolk_content::geometry::grown(tile.bounds(), 0.1);
    let is_near = |end: &Vec3| townsfolk_content::geometry::overlap(around, [end.truncate(); 2]);
    let mut arcs = Vec::new();
    for (source, edges) in sources.iter().map(|it| &it.edges).enumerate() {
        let source = source.try_into().expect("links from so many tiles never end in one");
        for (index, edge) in (0..).zip(edges).filter(|it| it.1.ends.iter().any(is_near)) {
            let [first, second] = edge.ends.map(NodeKey::at);
            let is_link = edge.is_link();
            for (from, to, is_reversed) in [(first, second, false), (second, first, true)] {
                let arc =
                    GraphArc { to: 0, cost: edge.cost, edge: index, source, is_reversed, is_link };
                arcs.extend((from.tile() == tile).then_some((from, to, arc)));
            }
        }
    }
    arcs
}
