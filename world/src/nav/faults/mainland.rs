//! The bulk of the navigation graph, and how the rest is joined to it.

use crate::{
    disjoint_sets::DisjointSets,
    nav::{
        GraphView, NavigationGraph, PieceId,
        components::measure_sets,
        tiles::{Piece, PieceKind},
    },
};

/// How a spot is joined to the mainland, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Joined {
    BothWays,
    NoWayIn,
    NoWayOut,
    Island,
}

/// The zones of a graph. People can go either way within a zone, and one-way links lead between zones.
pub struct Mainland<'a> {
    graph: &'a NavigationGraph,
    /// The zone of each piece, by the piece's number.
    zones: Vec<usize>,
    /// For each zone, whether one can get there from the mainland, and whether one can get back.
    reach: [Vec<bool>; 2],
}

impl<'a> Mainland<'a> {
    pub fn of(graph: &'a NavigationGraph) -> Self {
        let pieces: Vec<Piece> =
            graph.edge_tiles.iter().flat_map(|it| &it.pieces).copied().collect();
        let mut sets = DisjointSets::new(pieces.len());
        graph.components.for_each_join(&graph.edge_tiles, &graph.node_tiles, |[one, other]| {
            if pieces[other].kind != PieceKind::OneWayLink {
                sets.join(one, other);
            }
        });
        let (zones, metres) = measure_sets(&mut sets, &pieces);
        let mut this = Self { graph, zones, reach: Default::default() };
        let states = (0..graph.tile_keys().len()).flat_map(|tile| graph.components.of_tile(tile));
        let within = this
            .zones
            .iter()
            .zip(states)
            .filter(|it| Some(it.1.component) == graph.components.largest);
        let main = within.map(|it| *it.0).max_by(|&a, &b| metres[a].total_cmp(&metres[b]));
        let zone_at = |end| this.zone_of(GraphView::from(graph).node_at(end)?.piece_id());
        let links = graph.edges().filter(|edge| edge.is_one_way());
        let steps: Vec<_> = links
            .filter_map(|link| Some([zone_at(link.ends[0])?, zone_at(link.ends[1])?]))
            .collect();
        let back = steps.iter().map(|&[from, to]| [to, from]).collect();
        this.reach = [steps, back].map(|steps| flood(main.unwrap_or(0), steps, pieces.len()));
        this
    }

    fn zone_of(&self, piece: PieceId) -> Option<usize> {
        let first = self.graph.components.first_piece(self.graph.edge_tiles.index_of(piece.tile)?);
        Some(self.zones[first + piece.index as usize])
    }

    pub fn joins(&self, piece: PieceId) -> Joined {
        match self.zone_of(piece).map(|zone| self.reach.each_ref().map(|reached| reached[zone])) {
            _ if self.graph.state_of(piece).map(|it| it.component)
                != self.graph.components.largest =>
            {
                Joined::Island
            }
            Some([_, false]) => Joined::NoWayOut,
            Some([false, _]) => Joined::NoWayIn,
            _ => Joined::BothWays,
        }
    }
}

/// Returns for each zone whether `steps` lead there from `start`.
fn flood(start: usize, mut steps: Vec<[usize; 2]>, zones: usize) -> Vec<bool> {
    steps.sort_unstable();
    let (mut reached, mut open) = (vec![false; zones], vec![start]);
    while let Some(zone) = open.pop() {
        if !std::mem::replace(&mut reached[zone], true) {
            let onward = &steps[steps.partition_point(|step| step[0] < zone)..];
            open.extend(onward.iter().take_while(|step| step[0] == zone).map(|step| step[1]));
        }
    }
    reached
}
