//! Sorts the overlaps of swept paths into *conflicts*, which junctions settle, and *sweeps*, which
//! a long vehicle reserves for itself.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use townsfolk_world::lists::Lists;
use townsfolk_world::roads::Roads;

use super::{
    design_vehicles::SizeClass,
    edges::{EdgeId, Edges},
    swept_paths::{Overlap, hull},
};

/// Which of two paths goes first, unless a light says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RightOfWay {
    /// This path gives way to the other.
    Yields,
    /// Whoever comes first goes first, as at a narrow bridge.
    Equal,
    /// The other path gives way to this one.
    Has,
}

/// A place where vehicles on one crossing edge would touch those on another.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Conflict {
    pub other: EdgeId,
    /// The stretch of this edge, in metres along it.
    pub span: [f32; 2],
    /// The stretch of the other edge, in metres along that.
    pub other_span: [f32; 2],
    /// A vehicle on this edge is safe while its front is less far along than the other vehicle's
    /// rear plus this many metres.
    pub lead: f32,
    pub right_of_way: RightOfWay,
}

/// A place where a long vehicle on one edge takes room on another, and at least one of the two is a
/// link. Others may wait there, so the long vehicle must have it cleared first.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sweep {
    /// The stretch of the long vehicle's own edge, in metres along it.
    pub span: [f32; 2],
    pub other: EdgeId,
    /// The stretch of the other edge, in metres along that.
    pub other_span: [f32; 2],
    /// Whether only another long vehicle would be in the way.
    pub is_long_only: bool,
}

/// The conflicts and the sweeps of each edge.
#[derive(Debug, Serialize, Deserialize)]
pub struct Conflicts {
    /// The conflicts between ordinary vehicles, and those in which either vehicle is long.
    by_class: [Lists<Conflict>; 2],
    pub sweeps: Lists<Sweep>,
}

impl Conflicts {
    pub(super) fn new(roads: &Roads, edges: &Edges, overlaps: &[Overlap]) -> Self {
        use SizeClass::{Long, Ordinary};
        let mut conflicts = [BTreeMap::new(), BTreeMap::new()];
        let mut sweeps = Vec::new();
        for (overlap, side) in overlaps.iter().flat_map(|it| [(it, 0), (it, 1)]) {
            let classes = [overlap.classes[side], overlap.classes[1 - side]];
            let parts = |side: usize| edges.over(overlap.lanes[side], overlap.spans[side]);
            for ((own, span), (other, other_span)) in
                parts(side).flat_map(|own| parts(1 - side).map(move |other| (own, other)))
            {
                if edges.is_link(own) || edges.is_link(other) {
                    let sweep = Sweep { span, other, other_span, is_long_only: classes[1] == Long };
                    let is_another_lane = overlap.lanes[0] != overlap.lanes[1];
                    sweeps.extend((classes[0] == Long && is_another_lane).then_some((own, sweep)));
                } else if classes == [Ordinary; 2] || classes == [Long; 2] {
                    let lead = overlap.leads[side] + edges[other].start - edges[own].start;
                    let right_of_way = RightOfWay::Equal;
                    let new = Conflict { other, span, other_span, lead, right_of_way };
                    let known = conflicts[classes[0] as usize].entry((own, other)).or_insert(new);
                    known.span = hull(known.span, span);
                    known.other_span = hull(known.other_span, other_span);
                    known.lead = known.lead.min(lead);
                }
            }
        }
        let sweeps = merge(sweeps);
        let by_class = conflicts.map(|mut conflicts| {
            add_right_of_way(&mut conflicts, roads, edges);
            let by_edge = conflicts.into_iter().map(|((own, _), it)| (own, it)).collect();
            Lists::grouped(edges.all.len(), by_edge)
        });
        Self { by_class, sweeps: Lists::grouped(edges.all.len(), sweeps) }
    }

    /// Returns an edge's conflicts, for two vehicles of which the larger is of this class.
    #[inline]
    pub fn of(&self, edge: EdgeId, larger: SizeClass) -> &[Conflict] {
        self.by_class[larger as usize].of(edge)
    }
}

/// Joins the sweeps of each edge that run into each other, and sorts them along it.
fn merge(mut sweeps: Vec<(EdgeId, Sweep)>) -> Vec<(EdgeId, Sweep)> {
    let key = |it: &(EdgeId, Sweep)| (it.0, it.1.other, it.1.is_long_only);
    sweeps.sort_by(|a, b| key(a).cmp(&key(b)).then(a.1.span[0].total_cmp(&b.1.span[0])));
    sweeps.dedup_by(|next, last| {
        let is_joined = key(next) == key(last) && next.1.span[0] <= last.1.span[1] + 1.0;
        if is_joined {
            last.1.span = hull(last.1.span, next.1.span);
            last.1.other_span = hull(last.1.other_span, next.1.other_span);
        }
        is_joined
    });
    sweeps.sort_by(|a, b| a.1.span[0].total_cmp(&b.1.span[0]));
    sweeps
}

/// Takes the right of way from the roads. A conflict that only the roads have, as when a designer
/// has listed it, is added.
fn add_right_of_way(
    conflicts: &mut BTreeMap<(EdgeId, EdgeId), Conflict>,
    roads: &Roads,
    edges: &Edges,
) {
    let edge_of = |connector: usize| edges.of_lane.of(connector as u32)[0];
    for &connector in roads.junctions.iter().flat_map(|junction| &junction.connectors) {
        for given in &roads.connector(connector).conflicts {
            let theirs = &roads.connector(given.other).conflicts;
            let Some(reverse) = theirs.iter().find(|it| it.other == connector) else { continue };
            let other = edge_of(given.other);
            let right_of_way = if given.yields { RightOfWay::Yields } else { RightOfWay::Has };
            let lead = given.span[0] - reverse.span[1];
            let new =
                Conflict { other, span: given.span, other_span: reverse.span, lead, right_of_way };
            conflicts.entry((edge_of(connector), other)).or_insert(new).right_of_way = right_of_way;
        }
    }
}
