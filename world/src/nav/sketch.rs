//! Routes for those whom nobody can see. They keep to the graph, and so need no tile.

use glam::Vec3;

use super::{
    Corner, EdgePoint, NoRoute, PathQuery, Pathfinder, SegmentKind,
    anchor::Anchor,
    route::{HASTE, centre_line},
    search::Graph,
};
use crate::World;

/// Metres from the nearest way within which a frequented one is taken instead.
const WORTH_IT: f32 = 10.0;

impl Pathfinder {
    /// The corners of a walk along the middle lines, the next one first.
    pub fn coarse_path(
        &mut self,
        query: &PathQuery,
        world: &World,
    ) -> Result<Vec<Corner>, NoRoute> {
        self.0.work += 1;
        let graph = Graph { haste: HASTE, ..Graph::of(query, world)? };
        let ways = graph.ways;
        let anchor = |position: Vec3| {
            let nearest = ways.nearest(position);
            let is_worth_it = |it: &EdgePoint| {
                it.position.distance(position) <= nearest.position.distance(position) + WORTH_IT
            };
            let is_fit = |it: &EdgePoint| {
                ways.is_frequented(ways.edge(it.edge).ends[0]) && !graph.is_closed(it.edge)
            };
            let foothold = Some(nearest)
                .filter(is_fit)
                .or_else(|| ways.footholds(position).take_while(is_worth_it).find(is_fit));
            Anchor::by_edge(position, None, foothold.unwrap_or(nearest), graph)
        };
        let (start, end) = (anchor(query.from), anchor(query.to));
        let path = self.0.path(graph, (query.from, &start.nodes), (query.to, &end.nodes))?;
        Ok(centre_line(graph, &start, &path, &end).into_iter().map(|(corner, _)| corner).collect())
    }
}

impl World {
    /// The nearest ground, if `position` is too far from any to walk back.
    pub fn nearest_ground_if_stranded(&self, position: Vec3) -> Option<Vec3> {
        Some(self.navigation.nearest(position).position)
            .filter(|shore| shore.distance(position) > super::anchor::WAY_BACK)
    }

    /// Where someone is after `metres` of a sketched walk, and whether that is its end. Nobody is
    /// left half-way through a link.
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
