//! Finds somewhere to go. Each search has a bound on its work.

use super::{Edge, EdgeKind};
use std::{cmp::Reverse, collections::BinaryHeap};

use glam::{Vec2, Vec3};
use rstar::primitives::Line;
use rustc_hash::FxHashSet;
use townsfolk_messages::Random;

use super::{GraphEdge, GraphView, NavigationGraph, tiles::GraphArc, view::GraphNode};

/// Edges that a stroll follows, or nodes that an escape looks at.
const MAX_STEPS: usize = 400;
/// It outweighs every whim, so a stroll leaves the streets only where they end.
const UNPLEASANT: f32 = 10.0;

/// Metres nearer to a threat that an escape may pass, to reach a way out.
const DARING: f32 = 4.0;
/// An escape keeps at least this share of its distance from the threat, however near that is.
const LEAST_SHARE_KEPT: f32 = 0.7;

/// An escape ends anywhere that gains this fraction of the most distance to be gained.
const GOOD_ENOUGH: f32 = 0.6;

/// Whether a stretch keeps about as far from `threat` as `from` is.
fn is_safe(from: Vec3, threat: Vec3, [start, end]: [Vec3; 2]) -> bool {
    let nearest = Line::new(start.to_array(), end.to_array()).nearest_point(&threat.to_array());
    let distance = from.distance(threat);
    start == end
        || threat.distance(nearest.into()) >= (distance - DARING).max(LEAST_SHARE_KEPT * distance)
}

impl NavigationGraph {
    /// Returns where someone would be after `length` metres of turning at whim, though mostly going on.
    pub fn stroll(&self, from: Vec3, heading: f32, length: f32, random: &mut Random) -> Vec3 {
        let view = GraphView::from(self);
        let mut edge = self.first_street(from);
        let mut last_street = edge;
        let [first, second] = edge.ends;
        let is_ahead = (second - first).truncate().dot(Vec2::from_angle(heading)) >= 0.0;
        let mut node = view.node_at(if is_ahead { second } else { first });
        let mut left = length;
        for _ in 0..MAX_STEPS {
            let Some((here, arc)) = node.and_then(|it| Some((it, self.turning(it, edge, random)?)))
            else {
                break;
            };
            edge = here.tile.edge(arc);
            node = view.follow(here, arc);
            left -= edge.length();
            if self.is_street(edge) {
                last_street = edge;
                if left <= 0.0 {
                    break;
                }
            }
        }
        last_street.random_spot(random)
    }

    /// Returns the nearest street that is joined to the nearest edge, or else that edge.
    fn first_street(&self, from: Vec3) -> GraphEdge<'_> {
        let nearest = self.nearest(from).edge;
        if self.is_street(nearest) {
            return nearest;
        }
        let component = |edge: GraphEdge| self.state_of(edge.piece_id()).map(|it| it.component);
        let mut edges = GraphView::from(self).nearest_edges(from).map(|it| it.edge);
        edges
            .find(|&it| self.is_street(it) && component(it) == component(nearest))
            .unwrap_or(nearest)
    }

    /// Returns the arc by which to leave `node`, having come by `came`. Only a dead end turns back.
    fn turning<'a>(
        &self,
        node: GraphNode<'a>,
        came: GraphEdge,
        random: &mut Random,
    ) -> Option<&'a GraphArc> {
        let direction = |arc: &GraphArc| {
            let [first, second] = node.tile.edge(arc).ends;
            (if arc.is_reversed { first - second } else { second - first }).normalize_or_zero()
        };
        let way_back = node.arcs().iter().find(|arc| node.tile.edge(arc) == came)?;
        let back = direction(way_back);
        let onward = node.arcs().iter().filter(|arc| !arc.is_link && node.tile.edge(arc) != came);
        let dislike = |arc| if self.is_street(node.tile.edge(arc)) { 0.0 } else { UNPLEASANT };
        let appeal = onward
            .map(|arc| (arc, random.between(0.0, 2.0) - direction(arc).dot(back) - dislike(arc)));
        Some(appeal.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(way_back, |it| it.0))
    }

    /// Returns the edges within about `length` metres of walking that are well away from `threat`, and
    /// whose shortest routes do not lead past it. If there are none, the walker is cornered.
    pub fn refuges(&self, from: Vec3, threat: Vec3, length: f32) -> Vec<Edge> {
        let gain = |position: Vec3| position.distance(threat) - from.distance(threat);
        let start = self.nearest(from).edge;
        let reached = self.reachable(from, start, length, |line| is_safe(from, threat, line));
        let best = reached.iter().map(|edge| gain(edge.middle())).fold(0.0, f32::max);
        let good = reached.iter().filter(|edge| gain(edge.middle()) > best * GOOD_ENOUGH);
        let mut refuges: Vec<_> = good.map(|edge| **edge).collect();
        if refuges.is_empty() {
            let mut spots = start.ends.into_iter().map(|end| from.move_towards(end, length));
            let along_its_own = spots
                .find(|&spot| gain(spot) > length / 2.0 && is_safe(from, threat, [from, spot]));
            refuges.extend(along_its_own.map(|spot| Edge::new([spot; 2], EdgeKind::Open)));
        }
        refuges
    }

    /// Returns the last edge of each shortest route from `from`, which is on the edge `start`, if all
    /// of the route's stretches are safe.
    fn reachable<'a>(
        &'a self,
        from: Vec3,
        start: GraphEdge<'a>,
        length: f32,
        is_safe: impl Fn([Vec3; 2]) -> bool,
    ) -> Vec<GraphEdge<'a>> {
        let view = GraphView::from(self);
        let is_on_a_street = self.is_street(start);
        let mut frontier = Frontier::default();
        for node in start.ends.into_iter().filter_map(|end| view.node_at(end)) {
            let walked = from.distance(node.position());
            frontier.push(Arrival {
                walked,
                node,
                came: start,
                is_safe: is_safe([from, node.position()]),
            });
        }
        let mut reached = Vec::new();
        while let Some(arrival @ Arrival { walked, node, came, .. }) = frontier.pop() {
            let is_fit = self.is_street(came) || !is_on_a_street && !came.is_link();
            reached.extend((arrival.is_safe && came != start && is_fit).then_some(came));
            for arc in node.arcs().iter().filter(|_| walked < length) {
                let Some(next) = view.follow(node, arc).filter(|&it| frontier.is_new(it)) else {
                    continue;
                };
                let line = [node.position(), next.position()];
                frontier.push(Arrival {
                    walked: walked + line[0].distance(line[1]),
                    node: next,
                    came: node.tile.edge(arc),
                    is_safe: arrival.is_safe && is_safe(line),
                });
            }
        }
        reached
    }
}

/// One way of getting to a node.
#[derive(Clone, Copy)]
struct Arrival<'a> {
    /// The metres that have been walked.
    walked: f32,
    node: GraphNode<'a>,
    came: GraphEdge<'a>,
    /// Whether the whole walk has been safe.
    is_safe: bool,
}

/// The open list of a bounded search by Dijkstra's algorithm.
#[derive(Default)]
struct Frontier<'a> {
    arrivals: Vec<Arrival<'a>>,
    /// The bits of each open arrival's metres, which sort as the metres do, and its index.
    open: BinaryHeap<Reverse<(u32, usize)>>,
    settled: FxHashSet<(super::TileKey, u32)>,
}

impl<'a> Frontier<'a> {
    fn is_new(&self, node: GraphNode) -> bool {
        !self.settled.contains(&(node.key, node.index))
    }

    fn push(&mut self, arrival: Arrival<'a>) {
        self.open.push(Reverse((arrival.walked.to_bits(), self.arrivals.len())));
        self.arrivals.push(arrival);
    }

    /// Returns the first arrival at a node that has had none, until [`MAX_STEPS`] nodes have had one.
    fn pop(&mut self) -> Option<Arrival<'a>> {
        while self.settled.len() < MAX_STEPS {
            let arrival = self.arrivals[self.open.pop()?.0.1];
            if self.settled.insert((arrival.node.key, arrival.node.index)) {
                return Some(arrival);
            }
        }
        None
    }
}
