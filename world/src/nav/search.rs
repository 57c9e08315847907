//! Cheapest paths over the graph: by a contraction hierarchy where that will do, and else by A*.

use std::{cmp::Reverse, collections::BinaryHeap};

use fast_paths::{FastGraph, InputGraph, Params, PathCalculator};
use glam::Vec3;
use prefetch_index::prefetch_index;
use rustc_hash::FxHashMap;
use townsfolk_messages::{
    PlaceId,
    intent::{self, Passage},
};

use super::{Edge, EdgeKind, NavigationGraph, NoRoute, PathQuery, closures::Overlay};
use crate::{World, nav::Closures};

/// A lattice contracts slowly and suits A*, so a world with more open edges than this, and than
/// edges of ways, has no hierarchy.
const MAX_OPEN_EDGES: usize = 4000;

/// Nodes that are tried from the target's side first. A locked room is found out at once that way,
/// and not by searching the whole city outside it.
const FROM_THE_TARGET: usize = 1000;

/// Nodes that one search may settle.
const MAX_SETTLED: usize = 500_000;

/// A* does about as much for this many nodes as the hierarchy does for a route.
const NODES_PER_ROUTE: usize = 200;

/// Centimetres, and never 0: `fast_paths` drops an edge that weighs nothing.
fn weight(cost: f32) -> usize {
    ((cost * 100.0) as usize).max(1)
}

pub fn contract(edges: &[Edge], nodes: usize) -> Option<FastGraph> {
    let open = edges.iter().filter(|edge| edge.kind == EdgeKind::Open).count();
    if open > MAX_OPEN_EDGES.max(edges.len() - open) {
        return None;
    }
    let mut arcs = FxHashMap::<_, usize>::default();
    for edge in edges {
        for from in edge.ends.into_iter().filter(|&from| edge.leads_from(from)) {
            let least =
                arcs.entry((from as usize, edge.other_end(from) as usize)).or_insert(usize::MAX);
            *least = weight(edge.cost).min(*least);
        }
    }
    let mut graph = InputGraph::new();
    arcs.into_iter().for_each(|((from, to), weight)| _ = graph.add_edge(from, to, weight));
    // The hierarchy knows only the nodes up to the last that has an edge.
    graph.add_edge(nodes, nodes + 1, 1);
    graph.freeze();
    // Shorter witness searches than the default make a few more short cuts, in far less time.
    Some(fast_paths::prepare_with_params(&graph, &Params::new(0.1, 20, 5, 50)))
}

impl Edge {
    fn leads_from(&self, node: u32) -> bool {
        node == self.ends[0] || !matches!(self.kind, EdgeKind::Link { is_one_way: true, .. })
    }
}

/// The graph as it is now, for one walker.
#[derive(Clone, Copy)]
pub struct Graph<'a> {
    pub ways: &'a NavigationGraph,
    pub(super) links: &'a [PlaceId],
    pub(super) overlay: &'a Overlay,
    pub may_pass: &'a dyn Fn(Passage) -> bool,
    /// A factor on what A* takes to be left. Above 1 it is quicker, and may be out by as much.
    pub haste: f32,
}

impl<'a> Graph<'a> {
    /// Returns the graph for an ordinary person.
    pub(super) fn new(
        world: &'a World,
        closures: &'a Closures,
        may_pass: &'a dyn Fn(Passage) -> bool,
    ) -> Self {
        Self {
            ways: &world.navigation,
            links: &world.places.links,
            overlay: closures.overlay(0),
            may_pass,
            haste: 1.0,
        }
    }

    /// Returns the graph for a query's walker.
    pub(super) fn of(query: &'a PathQuery, world: &'a World) -> Result<Self, NoRoute> {
        let walkable = world.walkable(query.size);
        Ok(Self {
            ways: walkable.graph.ok_or(NoRoute::Unreachable)?,
            overlay: query.closures.overlay(walkable.index),
            ..Self::new(world, query.closures, query.may_pass)
        })
    }

    pub(super) fn passage(&self, edge: &Edge, from: u32) -> Option<Passage> {
        let EdgeKind::Link { link, .. } = edge.kind else { return None };
        Some(intent::passage(self.links[link as usize], from != edge.ends[0]))
    }

    pub fn node(&self, node: u32) -> Vec3 {
        let own = self.ways.nodes.get(node as usize).copied();
        own.unwrap_or_else(|| self.overlay.nodes[node as usize - self.ways.nodes.len()])
    }

    pub fn is_closed(&self, edge: u32) -> bool {
        !self.overlay.closed.is_empty() && self.overlay.closed.contains(&edge)
    }

    /// Each edge at a node, and whether it is blocked.
    fn edges_at(self, node: u32) -> impl Iterator<Item = (&'a Edge, bool)> {
        let own =
            if (node as usize) < self.ways.nodes.len() { self.ways.incident(node) } else { &[] };
        let added = self.overlay.edges.get(&node).into_iter().flatten().map(|edge| (edge, false));
        own.iter().map(move |&edge| (self.ways.edge(edge), self.is_closed(edge))).chain(added)
    }

    fn is_barred(&self, (edge, is_blocked): (&Edge, bool), from: u32) -> bool {
        is_blocked || self.passage(edge, from).is_some_and(|passage| !(self.may_pass)(passage))
    }

    /// The path through these nodes, if the walker may take every step of it.
    fn follow(self, nodes: &[u32]) -> Option<Path> {
        let step = |pair: &[u32]| {
            let edges = self
                .edges_at(pair[0])
                .filter(|(edge, _)| edge.other_end(pair[0]) == pair[1] && edge.leads_from(pair[0]));
            let open = edges.filter(|&edge| !self.is_barred(edge, pair[0])).map(|(edge, _)| *edge);
            open.min_by(|a, b| a.cost.total_cmp(&b.cost))
        };
        Some(Path {
            first: *nodes.first()?,
            edges: nodes.windows(2).map(step).collect::<Option<_>>()?,
        })
    }
}

pub struct Path {
    pub first: u32,
    pub edges: Vec<Edge>,
}

/// A position, and the nodes that lead to it with the cost of each.
pub type Ends<'a> = (Vec3, &'a [(u32, f32)]);

/// The working memory of searches. It is as large as the network, so a worker has one.
pub struct Search {
    calculator: Option<PathCalculator>,
    /// By node: the cost so far, and the node before. Only those in `touched` have a finite cost.
    reached: Vec<(f32, u32)>,
    touched: Vec<u32>,
    /// Routes' worth of work done.
    pub work: usize,
}

impl Search {
    pub fn new(ways: &NavigationGraph) -> Self {
        Self {
            calculator: ways.hierarchy.as_ref().map(fast_paths::create_calculator),
            reached: Vec::new(),
            touched: Vec::new(),
            work: 0,
        }
    }

    pub fn path(&mut self, graph: Graph, from: Ends, to: Ends) -> Result<Path, NoRoute> {
        let parts = |ends: Ends| {
            ends.1
                .iter()
                .map(|&(node, _)| graph.ways.parts.get(node as usize).copied())
                .collect::<Option<Vec<_>>>()
        };
        if let Some((here, there)) = parts(from).zip(parts(to)) {
            if !here.iter().any(|part| there.contains(part)) {
                return Err(NoRoute::Unreachable);
            }
            if let Some((hierarchy, calculator)) =
                graph.ways.hierarchy.as_ref().zip(self.calculator.as_mut())
            {
                let weighed = |ends: Ends| {
                    ends.1.iter().map(|&(node, cost)| (node as usize, weight(cost))).collect()
                };
                let found = calculator.calc_path_multiple_sources_and_targets(
                    hierarchy,
                    weighed(from),
                    weighed(to),
                );
                let nodes: Vec<u32> = found
                    .ok_or(NoRoute::Unreachable)?
                    .get_nodes()
                    .iter()
                    .map(|&node| node as u32)
                    .collect();
                if let Some(path) = graph.follow(&nodes) {
                    return Ok(path);
                }
            }
        }
        let is_all_open = graph.links.is_empty() && graph.overlay.closed.is_empty();
        let nodes = match self.explore(
            graph,
            to,
            from,
            true,
            if is_all_open { 0 } else { FROM_THE_TARGET },
        ) {
            Err(NoRoute::TooFar) => self.explore(graph, from, to, false, MAX_SETTLED),
            decided => decided,
        };
        graph.follow(&nodes?).ok_or(NoRoute::Unreachable)
    }

    fn reach(&mut self, node: u32, cost: f32, before: u32) {
        self.reached[node as usize] = (cost, before);
        self.touched.push(node);
    }

    /// A*. The nodes come in the walker's order, also when it searches `backwards`.
    fn explore(
        &mut self,
        graph: Graph,
        from: Ends,
        to: Ends,
        backwards: bool,
        most: usize,
    ) -> Result<Vec<u32>, NoRoute> {
        let goal = graph.ways.beacons.goal(to.1);
        let is_unchanged = graph.overlay.closed.is_empty() && graph.overlay.edges.is_empty();
        // The bits of a positive float sort as the float does.
        let entry = |node: u32, cost: f32| {
            let rest = goal
                .as_ref()
                .map_or(0.0, |goal| graph.ways.beacons.bound(node, goal))
                .max(graph.node(node).distance(to.0));
            Reverse(((cost + rest * graph.haste).to_bits(), node, cost.to_bits()))
        };
        self.touched.drain(..).for_each(|node| self.reached[node as usize].0 = f32::INFINITY);
        self.reached.resize(graph.ways.nodes.len() + graph.overlay.nodes.len(), (f32::INFINITY, 0));
        from.1.iter().for_each(|&(node, cost)| self.reach(node, cost, node));
        let mut open: BinaryHeap<_> =
            from.1.iter().map(|&(node, cost)| entry(node, cost)).collect();
        let (mut best, mut settled, mut failure) = (None::<(f32, u32)>, 0, NoRoute::Unreachable);
        while let Some(Reverse((bound, node, cost))) = open.pop() {
            let cost = f32::from_bits(cost);
            if best.is_some_and(|(best, _)| f32::from_bits(bound) >= best) {
                break;
            } else if cost > self.reached[node as usize].0 {
                continue;
            } else if settled == most {
                (best, failure) = (None, NoRoute::TooFar);
                break;
            }
            // It is settled for good, however hastily.
            (settled, self.reached[node as usize].0) = (settled + 1, f32::MIN);
            let whole = to.1.iter().find(|end| end.0 == node).map(|&(_, rest)| (cost + rest, node));
            best = best.into_iter().chain(whole).min_by(|a, b| a.0.total_cmp(&b.0));
            let hops = graph.ways.hops(node);
            for hop in hops {
                prefetch_index(&graph.ways.nodes, hop.to as usize);
                prefetch_index(&graph.ways.first_incident, hop.to as usize);
                graph.ways.beacons.fetch(hop.to);
            }
            if is_unchanged && hops.iter().all(|hop| !hop.is_link) {
                for hop in hops {
                    if cost + hop.cost < self.reached[hop.to as usize].0 {
                        self.reach(hop.to, cost + hop.cost, node);
                        open.push(entry(hop.to, cost + hop.cost));
                    }
                }
                open.peek()
                    .into_iter()
                    .for_each(|next| prefetch_index(graph.ways.hops(next.0.1), 0));
                continue;
            }
            for (edge, is_blocked) in graph.edges_at(node) {
                let next = edge.other_end(node);
                let (entered_at, cost) = (if backwards { next } else { node }, cost + edge.cost);
                if !edge.leads_from(entered_at) || self.reached[next as usize].0 <= cost {
                    continue;
                } else if graph.is_barred((edge, is_blocked), entered_at) {
                    failure = NoRoute::Barred;
                    continue;
                }
                self.reach(next, cost, node);
                open.push(entry(next, cost));
            }
        }
        self.work += settled / NODES_PER_ROUTE;
        let before =
            |node: &u32| Some(self.reached[*node as usize].1).filter(|before| before != node);
        let mut nodes: Vec<u32> =
            std::iter::successors(Some(best.ok_or(failure)?.1), before).collect();
        if !backwards {
            nodes.reverse();
        }
        Ok(nodes)
    }
}
