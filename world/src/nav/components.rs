//! The connected components of a graph, and which of its parts count as streets. They are found by
//! joining the tiles' pieces, so the work does not grow with the number of edges.

use serde::{Deserialize, Serialize};

use super::tiles::{EdgeTile, NodeTileEntry, Piece, PieceKind, TileKey, TileSet};
use crate::disjoint_sets::DisjointSets;

/// A part of the graph counts as a street only if it has this fraction of the length of the largest.
const SMALLEST_PART: f32 = 0.05;

/// The id of a piece, which holds for as long as its tile is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PieceId {
    pub(super) tile: TileKey,
    pub(super) index: u32,
}

/// How a piece is joined to the rest of its graph.
#[derive(Clone, Copy)]
pub(super) struct PieceState {
    /// The number of the connected component. Links count as leading both ways.
    pub component: u32,
    /// Whether that component is large enough for passers-by.
    pub is_frequented: bool,
    /// Whether enough ground can be reached from the piece without a link. A stroll crosses no link,
    /// so whoever began one on a roof or in a yard would never leave.
    pub is_strollable: bool,
}

/// The state of every piece of one graph.
#[derive(Default)]
pub(super) struct Components {
    /// The number of each edge tile's first piece, by the tile's index, and then that of all pieces.
    first_pieces: Vec<u32>,
    states: Vec<PieceState>,
    /// The component with the most metres of way, unless the graph has nothing but links.
    pub largest: Option<u32>,
    /// Whether roofed edges count as streets, as they do in a level that is mostly roofed.
    pub has_roofed_streets: bool,
}

impl Components {
    pub fn new(edges: &TileSet<EdgeTile>, nodes: &TileSet<NodeTileEntry>) -> Self {
        let mut pieces: Vec<Piece> = Vec::new();
        let mut first_pieces = vec![0];
        for tile in edges.iter() {
            pieces.extend(&tile.pieces);
            first_pieces.push(pieces.len() as u32);
        }
        let mut this = Self { first_pieces, ..Self::default() };
        let mut sets = DisjointSets::new(pieces.len());
        let mut link_joins = Vec::new();
        this.for_each_join(edges, nodes, |[one, other]| match pieces[other].kind {
            PieceKind::Ground => sets.join(one, other),
            _ => link_joins.push([one, other]),
        });
        let (areas, area_metres) = measure_sets(&mut sets, &pieces);
        link_joins.into_iter().for_each(|[one, other]| sets.join(one, other));
        let (components, metres) = measure_sets(&mut sets, &pieces);

        let on_ground = || (0..pieces.len()).filter(|&at| pieces[at].kind == PieceKind::Ground);
        let mut largest_areas = vec![0f32; pieces.len()];
        for at in on_ground() {
            largest_areas[components[at]] =
                largest_areas[components[at]].max(area_metres[areas[at]]);
        }
        let largest = on_ground()
            .rev()
            .map(|at| components[at])
            .max_by(|&a, &b| metres[a].total_cmp(&metres[b]));
        let least_frequented = largest.map_or(0.0, |it| metres[it]) * SMALLEST_PART;
        let state = |(&component, &area): (&usize, &usize)| PieceState {
            component: component as u32,
            is_frequented: metres[component] >= least_frequented,
            is_strollable: area_metres[area] >= largest_areas[component] * SMALLEST_PART,
        };
        this.states = components.iter().zip(&areas).map(state).collect();
        this.largest = largest.map(|it| it as u32);
        this.has_roofed_streets = pieces.iter().map(|it| it.outdoor_surplus).sum::<f32>() <= 0.0;
        this
    }

    /// Calls `join` with the numbers of each two pieces that meet. The second is a link if either is.
    pub fn for_each_join(
        &self,
        edges: &TileSet<EdgeTile>,
        nodes: &TileSet<NodeTileEntry>,
        mut join: impl FnMut([usize; 2]),
    ) {
        let mut firsts = Vec::new();
        for tile in nodes.iter() {
            let indices = tile.sources.iter().filter_map(|source| edges.index_of(source.key));
            firsts.clear();
            firsts.extend(indices.map(|index| self.first_piece(index)));
            for pair in &tile.joins {
                join(pair.map(|(source, piece)| firsts[usize::from(source)] + piece as usize));
            }
        }
    }

    /// Returns the number of the first piece of the edge tile with this index.
    pub fn first_piece(&self, tile: usize) -> usize {
        self.first_pieces[tile] as usize
    }

    /// Returns the states of the pieces of the edge tile with this index.
    #[inline]
    pub fn of_tile(&self, tile: usize) -> &[PieceState] {
        &self.states[self.first_piece(tile)..self.first_piece(tile + 1)]
    }
}

/// Returns the set of each piece, and the metres of way in each set.
pub(super) fn measure_sets(sets: &mut DisjointSets, pieces: &[Piece]) -> (Vec<usize>, Vec<f32>) {
    let roots: Vec<_> = (0..pieces.len()).map(|piece| sets.find(piece)).collect();
    let mut metres = vec![0.0; pieces.len()];
    roots.iter().zip(pieces).for_each(|(&root, piece)| metres[root] += piece.way_metres);
    (roots, metres)
}
