//! The nodes and edges in and round one tile, while the tile is being built.

use glam::Vec3;
use rustc_hash::FxHashMap;
use townsfolk_content::geometry::{self, Bounds};

use super::Walkers;
use crate::nav::{
    Edge,
    tiles::{NodeKey, TileKey},
};

pub(super) struct Network {
    pub key: TileKey,
    /// The tile's square, with a margin that takes in both ends of each of its edges.
    pub window: Bounds,
    pub walkers: Walkers,
    pub nodes: Vec<Vec3>,
    /// For each node, whether it is to be joined to whatever it can see.
    pub is_waypoint: Vec<bool>,
    /// The edges, each with the indices of its nodes. Some belong to the neighbouring tiles.
    pub edges: Vec<(Edge, [u32; 2])>,
    /// The nodes in the tile itself at which a link ends.
    pub link_ends: Vec<u32>,
    node_at: FxHashMap<NodeKey, u32>,
}

impl Network {
    pub fn new(key: TileKey, walkers: Walkers) -> Self {
        Self {
            key,
            window: geometry::grown(key.bounds(), walkers.window_margin()),
            walkers,
            nodes: Vec::new(),
            is_waypoint: Vec::new(),
            edges: Vec::new(),
            link_ends: Vec::new(),
            node_at: FxHashMap::default(),
        }
    }

    /// Returns the index of the node at a position, and adds the node if it is new.
    pub fn node(&mut self, position: Vec3) -> u32 {
        *self.node_at.entry(NodeKey::at(position)).or_insert_with(|| {
            self.nodes.push(position);
            self.is_waypoint.push(false);
            self.nodes.len() as u32 - 1
        })
    }

    /// As [`Self::node`], for a node that is to be joined to whatever it can see.
    pub fn waypoint(&mut self, position: Vec3) -> u32 {
        let node = self.node(position);
        self.is_waypoint[node as usize] = true;
        node
    }

    pub fn is_in_window(&self, position: Vec3) -> bool {
        geometry::overlap(self.window, [position.truncate(); 2])
    }

    pub fn is_in_tile(&self, position: Vec3) -> bool {
        TileKey::at(position.truncate()) == self.key
    }

    /// Whether an edge belongs to this tile. Only the tile's own links are ever added.
    pub fn owns(&self, edge: &Edge) -> bool {
        edge.is_link() || self.is_in_tile(edge.middle())
    }
}
