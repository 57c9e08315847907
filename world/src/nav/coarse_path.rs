//! Routes for people whom nobody can see. They keep to the graph's edges, and so need no ground tile.

use glam::Vec3;

use super::{
    Corner, EdgePoint, GraphView, NoRoute, PathQuery, Pathfinder, SegmentKind,
    anchor::Anchor,
    route::{HASTY_WEIGHT, centre_line},
};
use crate::World;

/// A frequented edge is taken in place of the nearest one if it is at most this many metres farther.
const WORTH_IT: f32 = 10.0;

/// Joins a position to the nearest edge, or to one nearly as near that is not on an island.
fn coarse_anchor(position: Vec3, view: GraphView) -> Option<Anchor> {
    let by_edge = |point| Anchor::by_edge(position, None, point, view);
    let is_frequented = |anchor: &Anchor| {
        let mut states = anchor.nodes.iter().filter_map(|it| view.state_without_blocks(it.0));
        states.next().is_none_or(|it| it.is_frequented)
    };
    let nearest = view.nearest(position)?;
    let anchor = by_edge(nearest);
    if is_frequented(&anchor) {
        return Some(anchor);
    }
    let reach = nearest.position.distance(position) + WORTH_IT;
    let is_worth_it = |it: &EdgePoint| it.position.distance(position) <= reach;
    view.nearest_edges(position)
        .take_while(is_worth_it)
        .map(by_edge)
        .find(is_frequented)
        .or(Some(anchor))
}

impl Pathfinder {
    /// Returns the corners of a walk along the graph's edges, with the next one first.
    pub fn coarse_path(
        &mut self,
        query: &PathQuery,
        world: &World,
    ) -> Result<Vec<Corner>, NoRoute> {
        self.0.work += 1;
        let graph = query.graph(world, HASTY_WEIGHT)?;
        let anchor = |position| coarse_anchor(position, graph.view).ok_or(NoRoute::Barred);
        let start = anchor(query.from)?;
        let end = anchor(query.to)?;
        let path = self.0.path(graph, &start, &end)?;
        Ok(centre_line(graph, &start, &path, &end).into_iter().map(|(corner, ..)| corner).collect())
    }
}

impl World {
    /// Returns the nearest ground, if `position` is too far from any to walk back.
    pub fn nearest_ground_if_stranded(&self, position: Vec3) -> Option<Vec3> {
        Some(self.navigation.nearest(position).position)
            .filter(|shore| shore.distance(position) > super::anchor::WAY_BACK)
    }

    /// Returns where someone is after `metres` of a coarse path, and whether that is its end. Nobody
    /// is left half-way through a link.
    pub fn position_along_path(&self, query: &PathQuery, metres: f32) -> Option<(Vec3, bool)> {
        let (mut here, mut left) = (query.from, metres);
        for Corner { position, kind: leg, .. } in
            self.with_pathfinder(|router| router.coarse_path(query, self)).ok()?
        {
            if here.distance(position) > left {
                return Some((
                    if matches!(leg, SegmentKind::Link(_)) {
                        here
                    } else {
                        here.move_towards(position, left)
                    },
                    false,
                ));
            }
            (left, here) = (left - here.distance(position), position);
        }
        Some((here, true))
    }
}
