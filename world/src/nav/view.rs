//! A navigation graph together with the host's blocks, as one search sees it.

use glam::Vec3;
use townsfolk_content::geometry;

use super::{
    Closures, GraphEdge, NavigationGraph, Walkable,
    components::{PieceId, PieceState},
    tiles::{EdgeTile, GraphArc, NodeKey, NodeTile, TileKey},
};
use crate::ground::{Ground, SurfaceKind, clearance_from, tile_at};

/// A node of a graph.
#[derive(Clone, Copy)]
pub(super) struct GraphNode<'a> {
    pub key: TileKey,
    pub tile: &'a NodeTile,
    pub index: u32,
}

impl PartialEq for GraphNode<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.key, self.index) == (other.key, other.index)
    }
}

impl<'a> GraphNode<'a> {
    pub fn position(self) -> Vec3 {
        self.tile.position(self.index)
    }

    pub fn arcs(self) -> &'a [GraphArc] {
        self.tile.arcs(self.index)
    }

    /// Returns the piece that the node is on. It is a link only if nothing else ends at the node.
    pub fn piece_id(self) -> PieceId {
        self.tile.edge(&self.arcs()[0]).piece_id()
    }
}

/// A graph in which the tiles near blocks have been replaced.
#[derive(Clone, Copy)]
pub(crate) struct GraphView<'a> {
    pub(super) graph: &'a NavigationGraph,
    /// The blocks and the ground that they stand on, if there are any.
    blocks: Option<(&'a Closures, &'a Ground)>,
}

impl<'a> From<&'a NavigationGraph> for GraphView<'a> {
    fn from(graph: &'a NavigationGraph) -> Self {
        Self { graph, blocks: None }
    }
}

impl<'a> GraphView<'a> {
    /// Returns the view for one size of body, unless such a body fits nowhere.
    pub(super) fn new(walkable: Walkable<'a>, closures: &'a Closures) -> Option<Self> {
        let blocks = (!closures.blocks().is_empty()).then_some((closures, walkable.ground));
        Some(Self { graph: walkable.graph?, blocks })
    }

    /// Returns the radius of the bodies that the graph is for.
    pub(super) fn radius(self) -> f32 {
        self.graph.walkers.radius
    }

    #[inline]
    pub(super) fn edge_tile(self, key: TileKey) -> Option<&'a EdgeTile> {
        match self.blocks {
            None => self.graph.edge_tiles.get(key),
            Some((closures, ground)) => {
                closures.graph.edge_tile(key, self.graph, ground, &closures.ground)
            }
        }
        .map(|tile| &**tile)
    }

    #[inline]
    pub(super) fn node_tile(self, key: TileKey) -> Option<&'a NodeTile> {
        match self.blocks {
            None => self.graph.node_tile(key),
            Some((closures, ground)) => {
                closures.graph.node_tile(key, self.graph, ground, &closures.ground)
            }
        }
    }

    /// Whether a block may have changed the arcs in a tile.
    pub(super) fn is_near_a_block(self, key: TileKey) -> bool {
        self.blocks.is_some_and(|it| it.0.graph.has_node_tile(key))
    }

    /// Whether a block lies across a link.
    pub(super) fn is_link_blocked(self, link: GraphEdge) -> bool {
        self.blocks.is_some_and(|(closures, _)| {
            let bounds = geometry::bounds(link.ends.map(Vec3::truncate), 0.0);
            let mut patches = closures.ground.patches_near(bounds);
            patches.any(|patch| clearance_from(patch, link.ends, SurfaceKind::Passage) == 0.0)
        })
    }

    /// Whether people may walk at a position without keeping to the centre line of a way.
    pub(super) fn is_open_at(self, position: Vec3) -> bool {
        let (key, number) = TileKey::of_ground_tile(tile_at(position.truncate()));
        self.edge_tile(key).is_some_and(|tile| tile.is_open(number))
    }

    /// Returns the node at the end of an edge.
    pub(super) fn node_at(self, position: Vec3) -> Option<GraphNode<'a>> {
        let node = NodeKey::at(position);
        let tile = self.node_tile(node.tile())?;
        Some(GraphNode { key: node.tile(), tile, index: tile.find(node)? })
    }

    /// Returns the node to which one of the arcs of `from` leads.
    pub(super) fn follow(self, from: GraphNode<'a>, arc: &GraphArc) -> Option<GraphNode<'a>> {
        let Some(outside) = from.tile.outside(arc) else {
            return Some(GraphNode { index: arc.to, ..from });
        };
        let tile = self.node_tile(outside.tile)?;
        Some(GraphNode { key: outside.tile, tile, index: outside.index_in(tile)? })
    }

    /// Returns how a node is joined to the graph when there are no blocks. Returns `None` for a node
    /// that a block has added.
    pub(super) fn state_without_blocks(self, node: GraphNode) -> Option<PieceState> {
        match self.is_near_a_block(node.key) {
            true => {
                self.graph.state_of(Self::from(self.graph).node_at(node.position())?.piece_id())
            }
            false => self.graph.state_of(node.piece_id()),
        }
    }

    /// Returns the nodes within `reach` metres of a position, each with the square of its distance.
    pub(super) fn nodes_within(self, position: Vec3, reach: f32) -> Vec<(f32, GraphNode<'a>)> {
        let mut found = Vec::with_capacity(64);
        for key in TileKey::over(geometry::bounds([position.truncate()], reach)) {
            let Some(tile) = self.node_tile(key) else { continue };
            for index in tile.nodes_across(position.x, reach) {
                let apart = tile.position(index).distance_squared(position);
                if apart <= reach * reach {
                    found.push((apart, GraphNode { key, tile, index }));
                }
            }
        }
        found
    }
}
