//! Finds the cheapest path between two anchors, by A* over the tiles of a graph.
//!
//! A search numbers the nodes of each tile when it first comes there. So its memory follows the ground
//! that it explores, and its result does not depend on any tile that it never reaches.

use super::{Hazard, NavigationGraph};
use glam::Vec3;
use rustc_hash::FxHashMap;
use townsfolk_content::geometry;
use townsfolk_messages::intent::{self, Passage};

use super::{
    GraphEdge, GraphView, NoRoute,
    anchor::Anchor,
    tiles::{NodeTile, TileKey},
    view::GraphNode,
};
use crate::{
    places::PlaceTable,
    search::{AStar, LandmarkRow, SettledNode},
};

/// Once a search has settled this many nodes, it checks that the target is not shut in.
const BEFORE_CHECKING_THE_TARGET: usize = 2000;

/// The most nodes that this check settles. A locked room is found out that way, and not by searching
/// the whole city outside it.
const FROM_THE_TARGET: usize = 500;

/// The most nodes that one search may settle.
const MAX_SETTLED: usize = 500_000;

/// Settling this many nodes counts as one more route's worth of work.
const NODES_PER_ROUTE: usize = 400;

/// The graph as it is for one walker.
#[derive(Clone, Copy)]
pub(super) struct WalkerGraph<'a> {
    pub view: GraphView<'a>,
    pub places: &'a PlaceTable,
    pub may_pass: &'a dyn Fn(Passage) -> bool,
    pub hazards: &'a [Hazard],
    /// A factor on the estimate of what is left. Above 1 the search is quicker, and its route may be
    /// out by as much.
    pub estimate_weight: f32,
}

impl WalkerGraph<'_> {
    /// Returns the passage through a link in one direction, if the edge is a link.
    pub fn passage(&self, edge: GraphEdge, is_reversed: bool) -> Option<Passage> {
        Some(intent::passage(self.places.with_key(edge.link_key()?)?, is_reversed))
    }

    fn is_barred(&self, link: GraphEdge, is_reversed: bool) -> bool {
        !self.passage(link, is_reversed).is_some_and(self.may_pass)
            || self.view.is_link_blocked(link)
    }
}

/// A path through a graph.
pub(super) struct Path<'a> {
    pub first: GraphNode<'a>,
    pub last: GraphNode<'a>,
    /// The edges in order, each with whether it is walked from its second end to its first.
    pub edges: Vec<(GraphEdge<'a>, bool)>,
}

/// The last step of a path to a node.
#[derive(Clone, Copy, Default)]
struct Step {
    /// The index of the node's tile among those that the search has visited.
    tile: u32,
    /// The node before, which is the node itself at the start.
    previous: u32,
    /// The index of the arc among those of the node before.
    arc: u32,
}

/// The working memory of searches, of which each worker keeps one.
#[derive(Default)]
pub(super) struct Search {
    from_the_start: AStar<Step>,
    from_the_target: AStar<Step>,
    /// The work that has been done, in routes' worth.
    pub work: usize,
}

impl Search {
    pub fn path<'a>(
        &mut self,
        graph: WalkerGraph<'a>,
        start: &Anchor<'a>,
        target: &Anchor<'a>,
    ) -> Result<Path<'a>, NoRoute> {
        if are_on_different_components(graph.view, [start, target]) {
            return Err(NoRoute::Unreachable);
        }
        let mut search = Exploration::new(&mut self.from_the_start, graph, [start, target], false);
        let mut outcome = search.run(BEFORE_CHECKING_THE_TARGET);
        if outcome == Err(NoRoute::TooFar) {
            let mut check =
                Exploration::new(&mut self.from_the_target, graph, [target, start], true);
            outcome = match check.run(FROM_THE_TARGET) {
                Ok(_) | Err(NoRoute::TooFar) => search.run(MAX_SETTLED),
                shut_in => shut_in,
            };
        }
        self.work += search.settled / NODES_PER_ROUTE;
        outcome.map(|last| search.path_to(last))
    }
}

/// Whether nothing would join two anchors even if nothing were locked or blocked.
fn are_on_different_components(view: GraphView, [start, target]: [&Anchor; 2]) -> bool {
    let component = |it: &(GraphNode, f32)| view.state_without_blocks(it.0).map(|it| it.component);
    start.nodes.iter().map(component).all(|here| {
        here.is_some()
            && target.nodes.iter().map(component).all(|there| there.is_some() && there != here)
    })
}

/// A tile that a search has come to.
#[derive(Clone, Copy)]
struct VisitedTile<'a> {
    key: TileKey,
    tile: &'a NodeTile,
    /// The number that the search has given to the tile's first node.
    first_node: u32,
    /// The landmark rows of the nodes, or none if the tile has changed since they were worked out.
    rows: &'a [LandmarkRow],
    is_near_a_hazard: bool,
}

/// Where a search is heading, and how it estimates the rest of the way.
#[derive(Default)]
struct Goal {
    position: Vec3,
    /// The nodes that lead there, each with the cost from there on.
    ends: smallvec::SmallVec<[(u32, f32); 12]>,
    row: Option<LandmarkRow>,
    /// Where the search starts.
    origin: Vec3,
    /// The least that a route which passes through a chunk can cost. The landmarks know nothing of
    /// such routes.
    through_a_chunk: f32,
}

/// One search, which can be continued after it has run out of work.
struct Exploration<'a, 'm> {
    labels: &'m mut AStar<Step>,
    graph: WalkerGraph<'a>,
    /// Whether the search runs against the direction of the walk.
    is_backward: bool,
    tiles: Vec<VisitedTile<'a>>,
    tile_indices: FxHashMap<TileKey, u32>,
    goal: Goal,
    /// The cost of the cheapest whole route so far, and its last node.
    best: Option<(f32, u32)>,
    settled: usize,
    /// Whether a lock, a rule or a block may have been in the way.
    is_barred: bool,
}

impl<'a, 'm> Exploration<'a, 'm> {
    fn new(
        labels: &'m mut AStar<Step>,
        graph: WalkerGraph<'a>,
        [from, to]: [&Anchor<'a>; 2],
        is_backward: bool,
    ) -> Self {
        labels.begin(0);
        let mut this = Self {
            labels,
            graph,
            is_backward,
            tiles: Vec::with_capacity(32),
            tile_indices: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            goal: Goal::default(),
            best: None,
            settled: 0,
            is_barred: false,
        };
        this.set_goal(from.standing(), to);
        for &(node, cost) in &from.nodes {
            let Some(tile) = this.visit(node.key) else { continue };
            let number = this.tiles[tile as usize].first_node + node.index;
            if cost < this.labels.cost_to_beat(number) {
                this.reach(node.index, cost, 0.0, Step { tile, previous: number, arc: 0 });
            }
        }
        this
    }

    fn set_goal(&mut self, origin: Vec3, anchor: &Anchor) {
        let mut rows = smallvec::SmallVec::<[_; 12]>::new();
        for &(node, cost) in &anchor.nodes {
            let Some(tile) = self.visit(node.key).map(|it| self.tiles[it as usize]) else {
                continue;
            };
            self.goal.ends.push((tile.first_node + node.index, cost));
            rows.extend(tile.rows.get(node.index as usize).map(|row| (row, cost)));
        }
        let graph = self.graph.view.graph;
        let position = anchor.standing();
        let through = |&[low, high]: &[glam::Vec2; 2]| {
            [origin, position]
                .map(|it| it.truncate().distance(it.truncate().clamp(low, high)))
                .iter()
                .sum()
        };
        let has_all_rows = rows.len() == self.goal.ends.len();
        self.goal.row =
            has_all_rows.then(|| graph.landmarks.landmarks.goal_beyond(rows.into_iter()));
        self.goal.through_a_chunk =
            graph.chunk_areas.iter().map(through).fold(f32::INFINITY, f32::min);
        self.goal.position = position;
        self.goal.origin = origin;
    }

    /// Returns the index of a tile among the visited ones, and numbers its nodes if it is new.
    #[inline]
    fn visit(&mut self, key: TileKey) -> Option<u32> {
        self.tile_indices.get(&key).copied().or_else(|| self.visit_first(key))
    }

    fn visit_first(&mut self, key: TileKey) -> Option<u32> {
        let view = self.graph.view;
        let tile = view.node_tile(key)?;
        let first_node = self.labels.add_nodes(tile.node_count() as usize);
        let index = self.tiles.len() as u32;
        self.is_barred |= view.is_near_a_block(key);
        self.tiles.push(VisitedTile {
            key,
            tile,
            first_node,
            rows: view.graph.landmarks.rows_of(key, tile),
            is_near_a_hazard: self
                .graph
                .hazards
                .iter()
                .any(|it| geometry::overlap(it.bounds(), NavigationGraph::reach_of(key))),
        });
        self.tile_indices.insert(key, index);
        Some(index)
    }

    /// Opens a node of the step's tile. A node without a landmark row gets at least the `inherited`
    /// estimate, so that it does not seem better than its neighbours that have one.
    #[inline]
    fn reach(&mut self, index: u32, cost: f32, inherited: f32, step: Step) {
        let VisitedTile { tile, first_node, rows, .. } = self.tiles[step.tile as usize];
        let position = tile.position(index);
        let mut rest = position.distance(self.goal.position);
        let mut least = 0.0;
        match (&self.goal.row, rows.get(index as usize)) {
            (Some(goal), Some(row)) => {
                let mut bound = self.graph.view.graph.landmarks.landmarks.bound_between(row, goal);
                if self.goal.through_a_chunk < bound + cost {
                    bound =
                        bound.min(self.goal.through_a_chunk - position.distance(self.goal.origin));
                }
                rest = rest.max(bound);
            }
            (Some(_), None) => least = inherited,
            (None, _) => {}
        }
        let estimate = (cost + rest * self.graph.estimate_weight).max(least);
        self.labels.reach(first_node + index, cost, estimate, step);
    }

    /// Goes on until the goal is reached, or `most` nodes are settled in all. Returns the last node.
    fn run(&mut self, most: usize) -> Result<u32, NoRoute> {
        while self.settled < most {
            let next = self.labels.settle_next();
            let Some(next) = next.filter(|it| self.best.is_none_or(|best| it.estimate < best.0))
            else {
                let failure = if self.is_barred { NoRoute::Barred } else { NoRoute::Unreachable };
                return self.best.map(|it| it.1).ok_or(failure);
            };
            self.settled += 1;
            if let Some(&(_, rest)) = self.goal.ends.iter().find(|it| it.0 == next.node)
                && self.best.is_none_or(|best| next.cost + rest < best.0)
            {
                self.best = Some((next.cost + rest, next.node));
            }
            self.expand(next);
        }
        Err(NoRoute::TooFar)
    }

    #[inline]
    fn expand(&mut self, settled: SettledNode) {
        let own = self.labels.step_to(settled.node).tile;
        let VisitedTile { tile, first_node, is_near_a_hazard, .. } = self.tiles[own as usize];
        for (number, arc) in (0..).zip(tile.arcs(settled.node - first_node)) {
            let (to_tile, index) = match tile.outside(arc) {
                None => (own, arc.to),
                Some(node) => {
                    let Some(other) = self.visit(node.tile) else { continue };
                    let Some(index) = node.index_in(self.tiles[other as usize].tile) else {
                        continue;
                    };
                    (other, index)
                }
            };
            let mut cost = settled.cost + arc.cost;
            if is_near_a_hazard {
                cost += self
                    .graph
                    .hazards
                    .iter()
                    .map(|it| it.cost_of(tile.edge(arc).ends))
                    .sum::<f32>();
            }
            if cost < self.labels.cost_to_beat(self.tiles[to_tile as usize].first_node + index)
                && (!arc.is_link
                    || self.may_cross(tile.edge(arc), arc.is_reversed != self.is_backward))
            {
                let step = Step { tile: to_tile, previous: settled.node, arc: number };
                self.reach(index, cost, settled.estimate, step);
            }
        }
    }

    fn may_cross(&mut self, link: GraphEdge, is_reversed: bool) -> bool {
        if is_reversed && link.is_one_way() {
            return false;
        }
        let is_barred = self.graph.is_barred(link, is_reversed);
        self.is_barred |= is_barred;
        !is_barred
    }

    fn node(&self, number: u32) -> GraphNode<'a> {
        let VisitedTile { key, tile, first_node, .. } =
            self.tiles[self.labels.step_to(number).tile as usize];
        GraphNode { key, tile, index: number - first_node }
    }

    fn path_to(&self, last: u32) -> Path<'a> {
        let mut edges = Vec::with_capacity(64);
        let mut number = last;
        while self.labels.step_to(number).previous != number {
            let Step { previous, arc, .. } = self.labels.step_to(number);
            let from = self.node(previous);
            let arc = &from.arcs()[arc as usize];
            edges.push((from.tile.edge(arc), arc.is_reversed));
            number = previous;
        }
        edges.reverse();
        Path { first: self.node(number), last: self.node(last), edges }
    }
}
