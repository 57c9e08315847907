//! The network of ways that people walk, and searches over it.

mod explore;
mod route;

use glam::Vec3;
pub use route::{MAX_OFF_WAY, Router};
use rstar::{
    RTree,
    primitives::{GeomWithData, Line},
};
use rustc_hash::{FxHashMap, FxHashSet};
use townsfolk_content::{ContentError, WayDef};
use townsfolk_messages::Random;

/// Metres. Longer stretches are split, so that an edge lies in about one region and searches can
/// end part-way along a street.
const MAX_EDGE: f32 = 20.0;
/// Far more than the footways of any city, and it bounds the time that building takes.
const MAX_EDGES: usize = 5_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub ends: [u32; 2],
    pub length: f32,
    pub width: f32,
}

impl Edge {
    fn other_end(&self, node: u32) -> u32 {
        self.ends[0] ^ self.ends[1] ^ node
    }
}

/// The point of the network that is nearest to some position.
#[derive(Clone, Copy, Debug)]
pub struct Foothold {
    pub edge: u32,
    pub position: Vec3,
}

pub struct Ways {
    nodes: Vec<Vec3>,
    edges: Vec<Edge>,
    /// The edges at node `n` are `links[first_link[n]..first_link[n + 1]]`.
    first_link: Vec<u32>,
    links: Vec<u32>,
    by_position: RTree<GeomWithData<Line<[f32; 3]>, u32>>,
    hierarchy: fast_paths::FastGraph,
}

/// Nodes and edges as they are gathered.
#[derive(Default)]
struct Network {
    nodes: Vec<Vec3>,
    edges: Vec<Edge>,
    node_at: FxHashMap<[i32; 3], u32>,
    joined: FxHashSet<[u32; 2]>,
}

impl Network {
    fn centimetres(position: Vec3) -> [i32; 3] {
        (position * 100.0).round().as_ivec3().to_array()
    }

    fn node(&mut self, position: Vec3) -> u32 {
        *self.node_at.entry(Self::centimetres(position)).or_insert_with(|| {
            self.nodes.push(position);
            self.nodes.len() as u32 - 1
        })
    }

    fn add_stretch(&mut self, from: Vec3, to: Vec3, width: f32) {
        if Self::centimetres(from) == Self::centimetres(to) {
            return;
        }
        let pieces = (from.distance(to) / MAX_EDGE).ceil() as u32;
        let mut last = self.node(from);
        for piece in 1..=pieces {
            let end =
                if piece == pieces { to } else { from.lerp(to, piece as f32 / pieces as f32) };
            let next = self.node(end);
            if self.joined.insert([last.min(next), last.max(next)]) {
                let length = self.nodes[last as usize].distance(self.nodes[next as usize]);
                self.edges.push(Edge { ends: [last, next], length, width });
            }
            last = next;
        }
    }
}

impl Ways {
    pub(crate) fn build(ways: &[WayDef]) -> Result<Self, ContentError> {
        let mut network = Network::default();
        for way in ways {
            for stretch in way.points.windows(2) {
                network.add_stretch(stretch[0], stretch[1], way.width);
                if network.edges.len() > MAX_EDGES {
                    return Err(ContentError::new("ways", format!("over {MAX_EDGES} stretches")));
                }
            }
        }
        let Network { nodes, edges, .. } = network;
        if edges.is_empty() {
            return Err(ContentError::new("ways", "the world has none, so nobody could walk"));
        }
        let numbered = || (0..).zip(&edges);
        let mut ends: Vec<_> = numbered().flat_map(|(i, edge)| edge.ends.map(|n| (n, i))).collect();
        ends.sort_unstable();
        let first_link = (0..=nodes.len() as u32).map(|n| ends.partition_point(|e| e.0 < n) as u32);
        let lines = numbered().map(|(index, edge)| {
            let [from, to] = edge.ends.map(|node| nodes[node as usize].to_array());
            GeomWithData::new(Line::new(from, to), index)
        });
        Ok(Self {
            first_link: first_link.collect(),
            links: ends.iter().map(|&(_, edge)| edge).collect(),
            by_position: RTree::bulk_load(lines.collect()),
            hierarchy: route::contract(&edges),
            nodes,
            edges,
        })
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    pub fn node(&self, node: u32) -> Vec3 {
        self.nodes[node as usize]
    }

    fn edge(&self, edge: u32) -> &Edge {
        &self.edges[edge as usize]
    }

    fn links(&self, node: u32) -> &[u32] {
        let node = node as usize;
        &self.links[self.first_link[node] as usize..self.first_link[node + 1] as usize]
    }

    pub fn middle(&self, edge: &Edge) -> Vec3 {
        self.node(edge.ends[0]).midpoint(self.node(edge.ends[1]))
    }

    pub fn nearest(&self, position: Vec3) -> Foothold {
        let position = position.to_array();
        let line = self.by_position.nearest_neighbor(position).expect("a world has ways");
        Foothold { edge: line.data, position: line.geom().nearest_point(&position).into() }
    }

    /// A position anywhere on the edge's surface, short of its very sides.
    pub fn spot_on(&self, edge: u32, random: &mut Random) -> Vec3 {
        let edge = self.edge(edge);
        let [from, to] = edge.ends.map(|node| self.node(node));
        let across = right_of(to - from) * edge.width * random.between(-0.4, 0.4);
        from.lerp(to, random.between(0.0, 1.0)) + across
    }
}

/// The level unit vector to the right of `direction`.
fn right_of(direction: Vec3) -> Vec3 {
    Vec3::new(direction.y, -direction.x, 0.0).normalize_or_zero()
}
