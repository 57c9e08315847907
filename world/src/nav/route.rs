//! Shortest routes, over a contraction hierarchy.

use fast_paths::{FastGraph, InputGraph, PathCalculator};
use glam::Vec3;

use super::{Edge, Foothold, Ways, right_of};

/// Metres. A target farther than this from every way cannot be reached.
pub const MAX_OFF_WAY: f32 = 50.0;

pub(super) fn contract(edges: &[Edge]) -> FastGraph {
    let mut graph = InputGraph::new();
    for edge in edges {
        graph.add_edge_bidir(edge.ends[0] as usize, edge.ends[1] as usize, weight(edge.length));
    }
    graph.freeze();
    fast_paths::prepare(&graph)
}

/// Centimetres, and never 0: `fast_paths` drops an edge that weighs nothing.
fn weight(metres: f32) -> usize {
    ((metres * 100.0) as usize).max(1)
}

/// The working memory of route searches. It is as large as the network, so a worker has one.
pub struct Router(PathCalculator);

impl Router {
    pub fn new(ways: &Ways) -> Self {
        Self(fast_paths::create_calculator(&ways.hierarchy))
    }

    /// The corners of the shortest walk from `from` to `to`, ending with `to`.
    ///
    /// `side` is how far right of the middle to keep, as a fraction of half the way's width.
    pub fn route(&mut self, ways: &Ways, from: Vec3, to: Vec3, side: f32) -> Option<Vec<Vec3>> {
        let (start, end) = (ways.nearest(from), ways.nearest(to));
        if end.position.distance(to) > MAX_OFF_WAY {
            return None;
        }
        if start.edge == end.edge {
            return Some(vec![to]);
        }
        let ends = |foothold: Foothold| {
            let cost = |node| (node as usize, weight(ways.node(node).distance(foothold.position)));
            ways.edge(foothold.edge).ends.map(cost).to_vec()
        };
        let path = self.0.calc_path_multiple_sources_and_targets(
            &ways.hierarchy,
            ends(start),
            ends(end),
        )?;
        let line = centre_line(ways, start, path.get_nodes(), end);
        let mut corners = keep_to_side(&line, side);
        // Whoever is on the way already need not step to its side first, nor at the far end.
        let is_at_hand = |corner: &Vec3, position: Vec3, foothold: Foothold| {
            corner.distance(position) <= ways.edge(foothold.edge).width
                && position.distance(foothold.position) <= ways.edge(foothold.edge).width / 2.0
        };
        while corners.pop_if(|corner| is_at_hand(corner, to, end)).is_some() {}
        corners
            .drain(..corners.iter().take_while(|corner| is_at_hand(corner, from, start)).count());
        corners.push(to);
        Some(corners)
    }
}

/// The route's points, each with the width of the stretch that leads to it.
fn centre_line(ways: &Ways, start: Foothold, nodes: &[usize], end: Foothold) -> Vec<(Vec3, f32)> {
    let mut line = Vec::with_capacity(nodes.len() + 2);
    let mut width = ways.edge(start.edge).width;
    line.push((start.position, width));
    for (index, &node) in nodes.iter().enumerate() {
        let node = node as u32;
        line.push((ways.node(node), width));
        let mut onward = ways.links(node).iter().map(|&edge| ways.edge(edge));
        let next = nodes.get(index + 1).map(|&next| next as u32);
        width =
            onward.find(|edge| Some(edge.other_end(node)) == next).map_or(width, |edge| edge.width);
    }
    line.push((end.position, ways.edge(end.edge).width));
    line
}

fn keep_to_side(line: &[(Vec3, f32)], side: f32) -> Vec<Vec3> {
    let mut corners: Vec<Vec3> = Vec::with_capacity(line.len() + 1);
    for (index, &(point, width)) in line.iter().enumerate() {
        let before = line[index.saturating_sub(1)].0;
        let (after, width_after) = line[(index + 1).min(line.len() - 1)];
        let onward = (point - before).normalize_or_zero() + (after - point).normalize_or_zero();
        let corner = point + right_of(onward) * side * width.min(width_after) / 2.0;
        // On the inside of a tight bend, the shifted line would double back.
        let doubles_back =
            corners.last().is_some_and(|&last| (corner - last).dot(point - before) < 0.0);
        if !doubles_back || index + 1 == line.len() {
            corners.push(corner);
        }
    }
    corners
}
