//! Route searches, by weighted A* with landmarks. A contraction hierarchy takes a minute to build
//! for a large grid of streets, and could not follow closures and measured delays.

use townsfolk_world::search::AStar;

use super::circuits::Circuits;
use crate::{
    network::{EdgeId, NO_EDGE, RouteArc, SizeClass},
    shared::{Surroundings, second_of},
};

/// The factor on the lower bound of the rest of a route. On empty roads a route may be out by as
/// much, and the search tries far fewer of the routes that are nearly as good. Delays take most of
/// it back.
const BOUND_WEIGHT: f32 = 1.25;
/// A search counts as one unit of work for each this many links that it settles.
const LINKS_IN_A_UNIT: u32 = 200;

/// The last step of a route to one link.
#[derive(Clone, Copy, Default)]
struct Step {
    /// The link before, or [`NO_EDGE`] for the start.
    previous: EdgeId,
    /// The index of the arc from there.
    arc: u16,
}

/// One request for a route.
pub struct RouteQuery<'a> {
    pub from: EdgeId,
    pub to: EdgeId,
    pub class: SizeClass,
    /// Whether the vehicle stops on the last link, and so may come to it from the lane beside.
    pub stops: bool,
    /// Returns the extra seconds for an arc that leaves `from`, or infinity if it cannot be taken.
    pub first_step: &'a dyn Fn(&RouteArc) -> f32,
}

/// Plans routes. It holds the working memory of a search, so each worker keeps one.
#[derive(Default)]
pub struct Router {
    search: AStar<Step>,
    /// The units of work that are left for the sector that is being stepped.
    budget: u32,
    pub(super) circuits: Circuits,
}

impl Router {
    pub fn set_budget(&mut self, units: u32) {
        self.budget = units;
    }

    pub fn has_budget(&self) -> bool {
        self.budget > 0
    }

    pub(crate) fn spend(&mut self, units: u32) {
        self.budget = self.budget.saturating_sub(units);
    }

    /// Returns the edges of a quick route, without its first link. The route has at least one step.
    pub(crate) fn route(
        &mut self,
        query: &RouteQuery,
        around: &Surroundings,
    ) -> Option<Vec<EdgeId>> {
        let graph = &around.network.graph;
        let landmarks = &around.network.landmarks[query.class as usize];
        let second = second_of(around.now, around.step);
        self.search.begin(graph.link_count as usize);
        let mut previous = NO_EDGE;
        let mut so_far = 0.0;
        for settled in 0.. {
            self.spend(u32::from(settled % LINKS_IN_A_UNIT == 0));
            let link = if previous == NO_EDGE { query.from } else { previous };
            for (index, arc) in (0..).zip(graph.arcs.of(link)) {
                let best = self.search.cost_to_beat(arc.to);
                let mut seconds = so_far + arc.seconds[query.class as usize];
                if seconds >= best || arc.is_final && !(query.stops && arc.to == query.to) {
                    continue;
                }
                seconds += around.conditions.delay(link, arc, around.network, second);
                if previous == NO_EDGE {
                    seconds += (query.first_step)(arc);
                }
                if seconds < best
                    && let Some(rest) = landmarks.bound(arc.to, query.to)
                {
                    let estimate = seconds + BOUND_WEIGHT * rest;
                    self.search.reach(arc.to, seconds, estimate, Step { previous, arc: index });
                }
            }
            let next = self.search.settle_next()?;
            previous = next.node;
            so_far = next.cost;
            if previous == query.to {
                break;
            }
        }
        Some(self.edges_of_route(query, around))
    }

    fn edges_of_route(&self, query: &RouteQuery, around: &Surroundings) -> Vec<EdgeId> {
        let graph = &around.network.graph;
        let mut route = Vec::with_capacity(128);
        let mut link = query.to;
        while link != NO_EDGE {
            let Step { previous, arc } = self.search.step_to(link);
            let arcs = graph.arcs.of(if previous == NO_EDGE { query.from } else { previous });
            route.push(link);
            route.extend(graph.vias.of(arcs[usize::from(arc)].via).iter().rev());
            link = previous;
        }
        route.reverse();
        route
    }
}
