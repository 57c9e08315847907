//! Route searches, by weighted A* with landmarks. A contraction hierarchy takes a minute to build
//! for a large grid of streets, and could not follow closures and measured delays.

use std::{cmp::Reverse, collections::BinaryHeap};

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

/// What a search has found out about one link.
#[derive(Clone, Copy, Default)]
struct Label {
    /// The search that wrote the label. Older labels count as unreached.
    search: u32,
    /// The seconds to the link's end, or -1 once the link is settled.
    seconds: f32,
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
    labels: Vec<Label>,
    search: u32,
    /// The bits of each open link's estimate, followed by the link.
    open: BinaryHeap<Reverse<u64>>,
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
        self.search = self.search.wrapping_add(1);
        if self.search <= 1 || self.labels.len() != graph.link_count as usize {
            self.labels = vec![Label::default(); graph.link_count as usize];
            self.search = 1;
        }
        self.open.clear();
        let mut current = (NO_EDGE, Label::default());
        for settled in 0.. {
            self.spend(u32::from(settled % LINKS_IN_A_UNIT == 0));
            let (previous, Label { seconds: so_far, .. }) = current;
            let link = if previous == NO_EDGE { query.from } else { previous };
            for (index, arc) in (0..).zip(graph.arcs.of(link)) {
                let label = &mut self.labels[arc.to as usize];
                let best = if label.search == self.search { label.seconds } else { f32::INFINITY };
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
                    *label = Label { search: self.search, seconds, previous, arc: index };
                    let estimate = (seconds + BOUND_WEIGHT * rest).to_bits();
                    self.open.push(Reverse(u64::from(estimate) << 32 | u64::from(arc.to)));
                }
            }
            current = self.settle_next()?;
            if current.0 == query.to {
                break;
            }
        }
        Some(self.edges_of_route(query, around))
    }

    fn settle_next(&mut self) -> Option<(EdgeId, Label)> {
        loop {
            let link = self.open.pop()?.0 as EdgeId;
            let label = self.labels[link as usize];
            if label.seconds >= 0.0 {
                self.labels[link as usize].seconds = -1.0;
                return Some((link, label));
            }
        }
    }

    fn edges_of_route(&self, query: &RouteQuery, around: &Surroundings) -> Vec<EdgeId> {
        let graph = &around.network.graph;
        let mut route = Vec::with_capacity(128);
        let mut link = query.to;
        while link != NO_EDGE {
            let Label { previous, arc, .. } = self.labels[link as usize];
            let arcs = graph.arcs.of(if previous == NO_EDGE { query.from } else { previous });
            route.push(link);
            route.extend(graph.vias.of(arcs[usize::from(arc)].via).iter().rev());
            link = previous;
        }
        route.reverse();
        route
    }
}
