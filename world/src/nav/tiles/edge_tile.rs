//! The edges that belong to one tile, with a small spatial index and their connected pieces.

use glam::{Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use super::{NAVIGATION_TILE_SIZE, NodeKey, TileKey};
use crate::{
    disjoint_sets::DisjointSets,
    nav::edge::{Edge, Setting},
};

/// The number of edges that share one bounding box in a tile's index.
const BUCKET_SIZE: usize = 8;

/// A link, or a set of a tile's other edges that are joined to one another within the tile. The
/// connected components of the whole graph are found from the pieces, without looking at any edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub kind: PieceKind,
    /// The metres of way that the piece counts for.
    pub way_metres: f32,
    /// The length of its outdoor edges, less that of its roofed ones.
    pub outdoor_surplus: f32,
}

/// What a piece consists of, from the least restrictive to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum PieceKind {
    #[default]
    Ground,
    Link,
    OneWayLink,
}

/// The edges whose middles are in one square, and the links that start there.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct EdgeTile {
    pub key: TileKey,
    /// The edges along a Morton curve, so that neighbours in the list lie close together, and then
    /// the links.
    pub edges: Box<[Edge]>,
    /// The [key](crate::places::name_key) of each link's name.
    pub(in crate::nav) link_keys: Box<[u64]>,
    /// The bounding box of each run of [`BUCKET_SIZE`] edges that are not links.
    buckets: Box<[[Vec3; 2]]>,
    pub(in crate::nav) pieces: Box<[Piece]>,
    /// One bit for each ground tile, which is set if people may walk there away from the centre
    /// lines of the ways.
    open_mask: u16,
    /// The tiles in which any edge ends, sorted.
    pub(in crate::nav) end_tiles: Box<[TileKey]>,
}

impl EdgeTile {
    /// Indexes a tile's edges. Each comes with the numbers of its two nodes, which are less than
    /// `node_count`.
    pub(in crate::nav) fn new(
        key: TileKey,
        mut edges: Vec<(Edge, [u32; 2])>,
        node_count: usize,
        link_keys: Vec<u64>,
        open_mask: u16,
    ) -> Self {
        edges.sort_by_cached_key(|(edge, _)| (edge.is_link(), morton_code(edge.middle(), key)));
        let pieces = find_pieces(&mut edges, node_count);
        let edges: Box<[Edge]> = edges.into_iter().map(|it| it.0).collect();
        let bucket = |edges: &[Edge]| {
            let ends = || edges.iter().flat_map(|edge| edge.ends);
            [ends().fold(Vec3::MAX, Vec3::min), ends().fold(Vec3::MIN, Vec3::max)]
        };
        let mut end_tiles: Vec<_> =
            edges.iter().flat_map(|edge| edge.ends).map(|end| NodeKey::at(end).tile()).collect();
        end_tiles.sort_unstable();
        end_tiles.dedup();
        Self {
            key,
            buckets: edges[..edges.len() - link_keys.len()]
                .chunks(BUCKET_SIZE)
                .map(bucket)
                .collect(),
            edges,
            link_keys: link_keys.into(),
            pieces: pieces.into(),
            open_mask,
            end_tiles: end_tiles.into(),
        }
    }

    /// Returns the edges that are not links.
    pub fn walks(&self) -> &[Edge] {
        &self.edges[..self.edges.len() - self.link_keys.len()]
    }

    /// Returns the square of the distance from `position` to each bucket, with the bucket's edges.
    #[inline]
    pub(in crate::nav) fn buckets(&self, position: Vec3) -> impl Iterator<Item = (f32, &[Edge])> {
        let position = Vec3A::from(position);
        let apart = move |&[low, high]: &[Vec3; 2]| {
            (Vec3A::from(low) - position).max(position - Vec3A::from(high)).max(Vec3A::ZERO)
        };
        self.buckets
            .iter()
            .map(move |it| apart(it).length_squared())
            .zip(self.walks().chunks(BUCKET_SIZE))
    }

    /// Whether people may walk away from the centre lines in the ground tile with this number.
    pub(in crate::nav) fn is_open(&self, ground_tile: u32) -> bool {
        self.open_mask >> ground_tile & 1 == 1
    }
}

/// Interleaves the bits of a point's column and row, in a grid of 64 by 64 cells over its tile.
fn morton_code(point: Vec3, tile: TileKey) -> u32 {
    let cell = ((point.truncate() - tile.bounds()[0]) * (64.0 / NAVIGATION_TILE_SIZE)).as_uvec2();
    (0..6).map(|bit| (cell.x >> bit & 1) << (2 * bit) | (cell.y >> bit & 1) << (2 * bit + 1)).sum()
}

/// Gives each edge its piece, and returns the pieces.
fn find_pieces(edges: &mut [(Edge, [u32; 2])], node_count: usize) -> Vec<Piece> {
    let mut joined = DisjointSets::new(node_count);
    for (_, [from, to]) in edges.iter().filter(|it| !it.0.is_link()) {
        joined.join(*from as usize, *to as usize);
    }
    let mut piece_of_root = vec![None; node_count];
    let mut pieces = Vec::new();
    for (edge, [node, _]) in edges {
        let new = pieces.len() as u32;
        let kind = match edge.is_link() {
            false => PieceKind::Ground,
            true if edge.is_one_way() => PieceKind::OneWayLink,
            true => PieceKind::Link,
        };
        edge.piece = match kind {
            PieceKind::Ground => *piece_of_root[joined.find(*node as usize)].get_or_insert(new),
            _ => new,
        };
        pieces.extend((edge.piece == new).then_some(Piece { kind, ..Piece::default() }));
        let piece = &mut pieces[edge.piece as usize];
        piece.way_metres += edge.way_metres();
        piece.outdoor_surplus += match edge.setting {
            Setting::Private => 0.0,
            Setting::Roofed => -edge.length(),
            Setting::Outdoors => edge.length(),
        };
    }
    pieces
}
