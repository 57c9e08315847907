//! Finds the edges nearest to a position, by a best-first search through rings of tiles, the tiles'
//! buckets, and the edges in those.

use std::{cmp::Reverse, collections::BinaryHeap};

use glam::{Vec2, Vec3};

use super::{
    Edge, GraphEdge, GraphView, NavigationGraph,
    build::OVERHANG,
    tiles::{EdgeTile, NAVIGATION_TILE_SIZE, TileKey},
};

/// The most edges that a search for the nearest of some sort looks at.
const MAX_LOOKS: usize = 512;

/// Beyond this many rings of tiles, a search goes through all the graph's tiles instead.
const MAX_RINGS: i32 = 8;

/// The point of an edge that is nearest to some position.
#[derive(Clone, Copy)]
pub struct EdgePoint<'a> {
    pub edge: GraphEdge<'a>,
    pub position: Vec3,
}

/// Something that may have the next nearest edge.
#[derive(Clone, Copy)]
enum Candidate<'a> {
    /// The tiles that are this many columns or rows away.
    Ring(i32),
    Tile(TileKey),
    Bucket(&'a EdgeTile, &'a [Edge]),
    Edge(GraphEdge<'a>),
}

/// The edges of a graph that are not links, the nearest first.
struct NearestEdges<'a> {
    view: GraphView<'a>,
    position: Vec3,
    candidates: Vec<Candidate<'a>>,
    /// The bits of the square of each candidate's least distance, followed by the candidate's index.
    open: BinaryHeap<Reverse<u64>>,
}

impl<'a> NearestEdges<'a> {
    fn push(&mut self, distance_squared: f32, candidate: Candidate<'a>) {
        self.open.push(Reverse(
            u64::from(distance_squared.to_bits()) << 32 | self.candidates.len() as u64,
        ));
        self.candidates.push(candidate);
    }

    fn push_tile(&mut self, key: TileKey) {
        self.push(distance_squared_to(key, self.position.truncate()), Candidate::Tile(key));
    }

    fn expand_ring(&mut self, ring: i32) {
        let own = TileKey::at(self.position.truncate());
        if ring > MAX_RINGS {
            let is_beyond =
                |key: &TileKey| (key.cell() - own.cell()).abs().max_element() > MAX_RINGS;
            return self
                .view
                .graph
                .tile_keys()
                .filter(is_beyond)
                .for_each(|key| self.push_tile(key));
        }
        own.ring(ring).for_each(|key| self.push_tile(key));
        let [low, high] = own.bounds();
        let to_border =
            (self.position.truncate() - low).min(high - self.position.truncate()).min_element();
        let least = (to_border + ring as f32 * NAVIGATION_TILE_SIZE - OVERHANG).max(0.0);
        self.push(least * least, Candidate::Ring(ring + 1));
    }
}

impl<'a> Iterator for NearestEdges<'a> {
    type Item = EdgePoint<'a>;

    fn next(&mut self) -> Option<EdgePoint<'a>> {
        let position = self.position;
        loop {
            let Reverse(entry) = self.open.pop()?;
            match self.candidates[entry as u32 as usize] {
                Candidate::Ring(ring) => self.expand_ring(ring),
                Candidate::Tile(key) => {
                    let Some(tile) = self.view.edge_tile(key) else { continue };
                    tile.buckets(position)
                        .for_each(|it| self.push(it.0, Candidate::Bucket(tile, it.1)));
                }
                Candidate::Bucket(tile, edges) => {
                    for edge in edges {
                        let apart = edge.nearest_point(position).distance_squared(position);
                        self.push(apart, Candidate::Edge(GraphEdge { tile, edge }));
                    }
                }
                Candidate::Edge(edge) => {
                    return Some(EdgePoint { edge, position: edge.nearest_point(position) });
                }
            }
        }
    }
}

/// Returns the square of the least distance from a point to any edge of a tile.
fn distance_squared_to(key: TileKey, point: Vec2) -> f32 {
    let [low, high] = NavigationGraph::reach_of(key);
    (low - point).max(point - high).max(Vec2::ZERO).length_squared()
}

impl<'a> GraphView<'a> {
    /// Returns the nearest few hundred edges that are not links, the nearest first.
    pub(super) fn nearest_edges(self, position: Vec3) -> impl Iterator<Item = EdgePoint<'a>> {
        let mut search = NearestEdges {
            view: self,
            position,
            candidates: Vec::with_capacity(64),
            open: BinaryHeap::with_capacity(64),
        };
        search.push(0.0, Candidate::Ring(0));
        search.take(MAX_LOOKS)
    }

    /// Returns the nearest point on any edge that is not a link.
    pub(super) fn nearest(self, position: Vec3) -> Option<EdgePoint<'a>> {
        self.nearest_close_by(position).or_else(|| self.nearest_edges(position).next())
    }

    /// Returns the nearest point on any edge, if that is within a few metres. It needs no heap.
    fn nearest_close_by(self, position: Vec3) -> Option<EdgePoint<'a>> {
        const CLOSE: f32 = 4.0;
        let mut least = CLOSE * CLOSE;
        let mut nearest = None;
        let around = townsfolk_content::geometry::bounds([position.truncate()], CLOSE + OVERHANG);
        for tile in TileKey::over(around).filter_map(|key| self.edge_tile(key)) {
            for (apart, edges) in tile.buckets(position) {
                for edge in if apart < least { edges } else { &[] } {
                    let point = edge.nearest_point(position);
                    if point.distance_squared(position) < least {
                        least = point.distance_squared(position);
                        nearest =
                            Some(EdgePoint { edge: GraphEdge { tile, edge }, position: point });
                    }
                }
            }
        }
        nearest
    }
}
