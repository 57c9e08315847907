//! The coarse graph that people route on, and searches over it.
//!
//! Its edges are the middle lines of ways, straight walks over open ground, and links. Each can be
//! walked as it is, so someone far from every observer needs no tile.

mod anchor;
mod beacons;
mod closures;
mod explore;
mod faults;
mod open;
mod route;
mod search;
mod sizes;
mod sketch;
mod weave;

pub use anchor::WAY_BACK;
pub use closures::{Block, Closures, MAX_BLOCKS};
pub(crate) use faults::{faults, spot_faults};
use glam::Vec3;
pub use route::{Corner, NoRoute, PathQuery, Pathfinder, SegmentKind, try_shortcut};
use rstar::{
    RTree,
    primitives::{GeomWithData, Line},
};
use rustc_hash::FxHashSet;
pub use sizes::Walkable;
use townsfolk_content::{BodySize, ContentError, Layout, LinkDef, Settings, WayDef};
use townsfolk_messages::Random;

use crate::ground::{Ground, Terrain, Tiles};

/// Ground that costs more is crossed when it must be, but nobody strolls or appears on it.
const PLEASANT: f32 = 1.5;

/// People appear only on parts of the network with this fraction of the length of the largest.
const SMALLEST_PART: f32 = 0.05;

/// Open ground has about this many metres of edge where a way would have one.
const OPEN_EDGES_PER_WAY: f32 = 4.0;

/// Edges that a search for the nearest of some sort looks at.
const MAX_LOOKS: usize = 512;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub ends: [u32; 2],
    pub length: f32,
    /// Its length, weighted by the cost of the ground.
    pub cost: f32,
    /// Metres to either side that a walker's middle may be.
    pub room: f32,
    pub kind: EdgeKind,
    /// Whether it is pleasant, and outdoors.
    pub is_street: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EdgeKind {
    /// Half a way's width.
    Way(f32),
    Open,
    /// From the end of a link to the ground nearby.
    Free,
    Link {
        /// Its index in the layout.
        link: u32,
        is_one_way: bool,
    },
}

impl Edge {
    fn new(ends: [u32; 2], nodes: &[Vec3], kind: EdgeKind) -> Self {
        let length = nodes[ends[0] as usize].distance(nodes[ends[1] as usize]);
        Self { ends, length, cost: length, room: 0.0, kind, is_street: false }
    }

    fn other_end(&self, node: u32) -> u32 {
        self.ends[0] ^ self.ends[1] ^ node
    }

    fn hop(&self, from: u32) -> Hop {
        Hop { to: self.other_end(from), cost: self.cost, is_link: self.is_link() }
    }

    fn is_link(&self) -> bool {
        matches!(self.kind, EdgeKind::Link { .. })
    }

    /// How many metres of street it counts for.
    fn weight(&self) -> f32 {
        self.length / if self.kind == EdgeKind::Open { OPEN_EDGES_PER_WAY } else { 1.0 }
    }
}

#[derive(Clone, Copy)]
struct Hop {
    to: u32,
    cost: f32,
    is_link: bool,
}

/// The point of an edge that is nearest to some position.
#[derive(Clone, Copy, Debug)]
pub struct EdgePoint {
    pub edge: u32,
    pub position: Vec3,
}

/// The graph on which people's routes are planned, with its spatial indexes and its search tables.
pub struct NavigationGraph {
    /// The radius of the bodies that the graph is for, in metres.
    radius: f32,
    /// The graph of the usual size holds those of the other sizes, from the narrowest.
    other_sizes: Vec<sizes::SizedGround>,
    nodes: Vec<Vec3>,
    edges: Vec<Edge>,
    /// The edges at node `n` are `incident[first_incident[n]..first_incident[n + 1]]`.
    first_incident: Vec<u32>,
    incident: Vec<u32>,
    /// Beside each of those, all that a search mostly needs of it.
    hops: Vec<Hop>,
    /// Every edge but the links.
    by_position: RTree<GeomWithData<Line<[f32; 3]>, u32>>,
    nodes_by_position: RTree<GeomWithData<[f32; 3], u32>>,
    /// By node, the connected part that it is in; and by part, its metres of street.
    parts: Vec<u32>,
    part_sizes: Vec<f32>,
    largest_part: u32,
    open_tiles: FxHashSet<[i32; 2]>,
    hierarchy: Option<fast_paths::FastGraph>,
    /// Empty where there is a hierarchy.
    beacons: beacons::Beacons,
}

impl NavigationGraph {
    /// Builds the graph for ordinary people, and those for the other sizes of body.
    pub(crate) fn build(
        ways: &[WayDef],
        layout: &Layout,
        ground: &Ground,
        settings: &Settings,
    ) -> Result<Self, ContentError> {
        let graph =
            Self::for_size(None, ways, &layout.link, ground, settings)?.ok_or_else(|| {
                ContentError::new(
                    "ways",
                    "the world has no way, area or mesh, so nobody could walk",
                )
            })?;
        Ok(Self {
            other_sizes: sizes::SizedGround::for_archetypes(layout, ways, ground, settings)?,
            ..graph
        })
    }

    /// Builds the graph for one size of body, unless such a body fits nowhere.
    fn for_size(
        size: Option<BodySize>,
        ways: &[WayDef],
        links: &[LinkDef],
        ground: &Ground,
        settings: &Settings,
    ) -> Result<Option<Self>, ContentError> {
        let radius = settings.body_radius(size);
        let unchanged = Tiles::default();
        let mut terrain = Terrain::new(ground, &unchanged);
        let mut network = weave::weave(ways, ground, &mut terrain, radius)?;
        let mut open_tiles = ground.open_tiles()?;
        open_tiles.extend(&network.cut_tiles);
        open::add_links(&mut network, links, size, &mut terrain, settings);
        open::add_open_ground(&mut network, &open_tiles, &mut terrain, radius);
        open::moor_links(&mut network, ground, settings.walking.off_way);
        let weave::Network { nodes, mut edges, .. } = network;
        if edges.iter().all(Edge::is_link) {
            return Ok(None);
        }
        open::mark_streets(&nodes, &mut edges, ground);
        // A worker's search has the working memory for one hierarchy only.
        let hierarchy = size.is_none().then(|| search::contract(&edges, nodes.len())).flatten();
        Ok(Some(Self::index(nodes, edges, open_tiles.into_iter().collect(), hierarchy, radius)))
    }

    fn index(
        nodes: Vec<Vec3>,
        edges: Vec<Edge>,
        open_tiles: FxHashSet<[i32; 2]>,
        hierarchy: Option<fast_paths::FastGraph>,
        radius: f32,
    ) -> Self {
        let numbered = || (0..).zip(&edges);
        let mut ends: Vec<_> = numbered().flat_map(|(i, edge)| edge.ends.map(|n| (n, i))).collect();
        ends.sort_unstable();
        let first = (0..=nodes.len() as u32).map(|n| ends.partition_point(|e| e.0 < n) as u32);
        let lines = numbered().filter(|(_, edge)| !edge.is_link()).map(|(index, edge)| {
            let [from, to] = edge.ends.map(|node| nodes[node as usize].to_array());
            GeomWithData::new(Line::new(from, to), index)
        });
        let used = ends.chunk_by(|a, b| a.0 == b.0).map(|ends| ends[0].0);
        let points = used.map(|node| GeomWithData::new(nodes[node as usize].to_array(), node));
        let mut ways = Self {
            first_incident: first.collect(),
            incident: ends.iter().map(|&(_, edge)| edge).collect(),
            hops: ends.iter().map(|&(node, edge)| edges[edge as usize].hop(node)).collect(),
            by_position: RTree::bulk_load(lines.collect()),
            nodes_by_position: RTree::bulk_load(points.collect()),
            parts: Vec::new(),
            part_sizes: Vec::new(),
            largest_part: 0,
            open_tiles,
            beacons: Default::default(),
            hierarchy,
            radius,
            other_sizes: Vec::new(),
            nodes,
            edges,
        };
        (ways.parts, ways.part_sizes) = ways.find_parts(|_| true);
        let sizes = ways.part_sizes.iter().enumerate().rev();
        ways.largest_part = sizes.max_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |it| it.0 as u32);
        ways.exclude_nooks();
        if ways.hierarchy.is_none() {
            ways.beacons = beacons::Beacons::new(&ways);
        }
        ways
    }

    /// A stroll crosses no link, so whoever began one on a roof or in a yard would never leave.
    fn exclude_nooks(&mut self) {
        let (nooks, sizes) = self.find_parts(|edge| !edge.is_link());
        let mut largest = vec![0f32; self.part_sizes.len()];
        for (&part, &nook) in self.parts.iter().zip(&nooks) {
            largest[part as usize] = largest[part as usize].max(sizes[nook as usize]);
        }
        for edge in &mut self.edges {
            let [nook, part] = [&nooks, &self.parts].map(|of| of[edge.ends[0] as usize] as usize);
            edge.is_street &= sizes[nook] >= largest[part] * SMALLEST_PART;
        }
    }

    /// By node, which part it is in if only some edges join; and by part, its metres of street.
    fn find_parts(&self, joins: impl Fn(&Edge) -> bool) -> (Vec<u32>, Vec<f32>) {
        let (mut parts, mut sizes) = (vec![u32::MAX; self.nodes.len()], Vec::new());
        for seed in 0..self.nodes.len() {
            if parts[seed] != u32::MAX {
                continue;
            }
            let (mut open, mut size) = (vec![seed as u32], 0.0);
            parts[seed] = sizes.len() as u32;
            while let Some(node) = open.pop() {
                for edge in self
                    .incident(node)
                    .iter()
                    .map(|&edge| self.edge(edge))
                    .filter(|edge| joins(edge))
                {
                    size += edge.weight() / 2.0;
                    let next = edge.other_end(node);
                    if std::mem::replace(&mut parts[next as usize], sizes.len() as u32) == u32::MAX
                    {
                        open.push(next);
                    }
                }
            }
            sizes.push(size);
        }
        (parts, sizes)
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

    fn incident(&self, node: u32) -> &[u32] {
        let node = node as usize;
        &self.incident[self.first_incident[node] as usize..self.first_incident[node + 1] as usize]
    }

    /// None for a node that a block has added.
    fn hops(&self, node: u32) -> &[Hop] {
        let ends = self.first_incident.get(node as usize..node as usize + 2);
        ends.map_or(&[], |ends| &self.hops[ends[0] as usize..ends[1] as usize])
    }

    fn part(&self, edge: &Edge) -> u32 {
        self.parts[edge.ends[0] as usize]
    }

    pub fn middle(&self, edge: &Edge) -> Vec3 {
        self.node(edge.ends[0]).midpoint(self.node(edge.ends[1]))
    }

    /// How many metres of street an edge offers for passers-by to appear on.
    pub fn street_metres(&self, edge: &Edge) -> f32 {
        if edge.is_street && self.is_frequented(edge.ends[0]) { edge.weight() } else { 0.0 }
    }

    fn is_frequented(&self, node: u32) -> bool {
        let [size, largest] = [self.parts[node as usize], self.largest_part]
            .map(|part| self.part_sizes[part as usize]);
        size >= largest * SMALLEST_PART
    }

    pub fn nearest(&self, position: Vec3) -> EdgePoint {
        let position = position.to_array();
        let line = self.by_position.nearest_neighbor(position).expect("a world has ways");
        EdgePoint { edge: line.data, position: line.geom().nearest_point(&position).into() }
    }

    /// The nearest few hundred, nearest first.
    fn footholds(&self, position: Vec3) -> impl Iterator<Item = EdgePoint> {
        let lines = self.by_position.nearest_neighbor_iter(position.to_array()).take(MAX_LOOKS);
        lines.map(move |line| EdgePoint {
            edge: line.data,
            position: line.geom().nearest_point(&position.to_array()).into(),
        })
    }

    /// A position anywhere that a walker on the edge may be.
    pub fn random_spot_on(&self, edge: u32, random: &mut Random) -> Vec3 {
        let edge = self.edge(edge);
        let [from, to] = edge.ends.map(|node| self.node(node));
        let across = right_of(to - from) * edge.room * random.between(-0.9, 0.9);
        from.lerp(to, random.between(0.0, 1.0)) + across
    }
}

/// The level unit vector to the right of `direction`.
fn right_of(direction: Vec3) -> Vec3 {
    Vec3::new(direction.y, -direction.x, 0.0).normalize_or_zero()
}
