//! Routes over the lanes: by a contraction hierarchy as a rule, and by A* round closures and jams.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
};

use fast_paths::{FastGraph, InputGraph, PathCalculator};
use glam::Vec3;
use rustc_hash::FxHashMap;
use townsfolk_content::Turn;

use super::lists::Lists;
use crate::roads::Roads;

/// Seconds that these count for, beside the time at the speed limit.
const LIGHTS: f32 = 10.0;
const GIVING_WAY: f32 = 3.0;
const TURNING: f32 = 2.0;
const MERGING: f32 = 20.0;
const TURNING_ROUND: f32 = 120.0;
/// A change of lane counts for this many metre-seconds over the lane's length, so it is made where there is room.
const CHANGING: f32 = 600.0;
/// For a long vehicle: each turn, and the factor on a lane that is narrower than this many metres or slower than this many a second.
const LONG_TURNING: f32 = 40.0;
const CRAMPED: f32 = 6.0;
const NARROW: f32 = 3.0;
const SLOW: f32 = 9.0;
/// Metres a second that no guess at the rest of a way exceeds.
const GUESSED_SPEED: f32 = 14.0;

/// Working memory. Nothing in it outlasts a search.
#[derive(Default)]
pub(super) struct Router {
    calculators: [Option<PathCalculator>; 2],
    reached: FxHashMap<usize, (u32, usize)>,
}

#[derive(Clone, Copy)]
pub(super) struct Search {
    pub from: usize,
    pub to: usize,
    /// Whether there is still room to change out of the first lane.
    pub may_change: bool,
    pub is_long: bool,
}

fn tenths(seconds: f32) -> usize {
    (seconds * 10.0) as usize + 1
}

/// The ordinary lanes that follow one through its junction, with the seconds to the end of each.
fn exits(roads: &Roads, lane: usize, is_long: bool) -> impl Iterator<Item = (usize, f32)> {
    roads.lanes[lane].next.iter().map(move |&id| {
        let (through, connector) = (&roads.lanes[id], roads.connector(id));
        let (exit, is_lit) =
            (&roads.lanes[connector.to], !roads.junctions[connector.junction].phases.is_empty());
        let turn = match connector.turn {
            Turn::Straight => 0.0,
            Turn::Round => TURNING_ROUND,
            _ if is_long => LONG_TURNING,
            _ => TURNING,
        };
        let wait = if is_lit {
            LIGHTS
        } else if connector.is_major {
            0.0
        } else {
            GIVING_WAY
        };
        let factor =
            if is_long && (exit.width < NARROW || exit.speed < SLOW) { CRAMPED } else { 1.0 };
        (
            connector.to,
            turn + wait
                + factor
                    * (through.line.length() / through.speed + exit.line.length() / exit.speed),
        )
    })
}

/// One step of a route: through a connector, or with none a change of lane.
#[derive(Debug)]
struct Link {
    to: u32,
    through: Option<u32>,
    /// For any vehicle, and for a long one.
    seconds: [f32; 2],
}

/// All that a search reads, packed closely: there is a search in most ticks.
#[derive(Debug)]
pub(super) struct Network {
    links: Lists<Link>,
    ends: Vec<Vec3>,
}

fn links(roads: &Roads, lane: usize) -> impl Iterator<Item = Link> {
    let own = &roads.lanes[lane];
    let ways = exits(roads, lane, false).zip(exits(roads, lane, true)).zip(&own.next);
    let ways = ways.map(|(((to, any), (_, long)), &through)| Link {
        to: to as u32,
        through: Some(through as u32),
        seconds: [any, long],
    });
    let change = if roads.chart().leads_on(lane as u32, roads) { 1.0 } else { MERGING }
        + CHANGING / own.line.length();
    ways.chain(roads.changes(lane).map(move |to| Link {
        to: to as u32,
        through: None,
        seconds: [change; 2],
    }))
}

impl Network {
    fn of(roads: &Roads) -> &Self {
        let ordinary = |lane: usize| {
            roads.lanes[lane].connector.is_none().then(|| links(roads, lane)).into_iter().flatten()
        };
        roads.chart().network.get_or_init(|| Self {
            links: (0..roads.lanes.len()).map(ordinary).collect(),
            ends: roads.lanes.iter().map(|lane| lane.line.end().position).collect(),
        })
    }
}

fn steps(
    roads: &Roads,
    lane: usize,
    may_change: bool,
    is_long: bool,
) -> impl Iterator<Item = (usize, f32)> {
    let links = Network::of(roads)
        .links
        .of(lane as u32)
        .iter()
        .filter(move |it| may_change || it.through.is_some());
    links.map(move |it| (it.to as usize, it.seconds[usize::from(is_long)]))
}

fn prepare(roads: &Roads, is_long: bool) -> FastGraph {
    let mut graph = InputGraph::new();
    for lane in (0..roads.lanes.len()).filter(|&lane| roads.lanes[lane].connector.is_none()) {
        let onward: BTreeMap<_, _> =
            steps(roads, lane, true, is_long).filter(|it| it.0 != lane).collect();
        onward
            .into_iter()
            .for_each(|(next, seconds)| _ = graph.add_edge(lane, next, tenths(seconds)));
    }
    graph.freeze();
    fast_paths::prepare(&graph)
}

/// The lanes after `from`, with the connectors between them, the next one last.
fn spell_out(roads: &Roads, from: usize, lanes: &[usize]) -> Vec<u32> {
    let (mut route, mut last) = (Vec::with_capacity(2 * lanes.len()), from);
    for &lane in lanes {
        let mut links = Network::of(roads).links.of(last as u32).iter();
        route.extend(
            links
                .find(|it| it.to == lane as u32)
                .and_then(|it| it.through)
                .into_iter()
                .chain([lane as u32]),
        );
        last = lane;
    }
    route.reverse();
    route
}

impl Router {
    /// The quickest way on empty roads. It takes at least one step.
    pub fn usual(
        &mut self,
        roads: &Roads,
        Search { from, to, may_change, is_long }: Search,
    ) -> Option<Vec<u32>> {
        let graph =
            roads.chart().graphs[usize::from(is_long)].get_or_init(|| prepare(roads, is_long));
        let starts: Vec<_> = steps(roads, from, may_change && from != to, is_long)
            .map(|(lane, seconds)| (lane, tenths(seconds)))
            .collect();
        if to >= graph.get_num_nodes() {
            return starts.iter().any(|it| it.0 == to).then(|| spell_out(roads, from, &[to]));
        }
        let calculator = self.calculators[usize::from(is_long)]
            .get_or_insert_with(|| fast_paths::create_calculator(graph));
        let starts = starts.into_iter().filter(|it| it.0 < graph.get_num_nodes()).collect();
        let path =
            calculator.calc_path_multiple_sources_and_targets(graph, starts, vec![(to, 0)])?;
        Some(spell_out(roads, from, path.get_nodes()))
    }

    /// The same, with `delay` giving the seconds that each lane adds, or none if it is closed.
    pub fn careful(
        &mut self,
        roads: &Roads,
        Search { from, to, may_change, is_long }: Search,
        delay: impl Fn(usize) -> Option<f32>,
    ) -> Option<Vec<u32>> {
        /// Stands for the first lane, which a route may come round to again.
        const START: usize = usize::MAX;
        let end = |lane: usize| Network::of(roads).ends[lane];
        let (mut open, goal) = (BinaryHeap::from([Reverse((0, 0, START))]), end(to));
        self.reached.clear();
        while let Some(Reverse((_, cost, mut node))) = open.pop() {
            if node == to {
                let mut lanes = Vec::new();
                while node != START {
                    lanes.push(node);
                    node = self.reached[&node].1;
                }
                lanes.reverse();
                return Some(spell_out(roads, from, &lanes));
            } else if self.reached.get(&node).is_some_and(|best| best.0 < cost) {
                continue;
            }
            let (lane, may_change) =
                if node == START { (from, may_change && from != to) } else { (node, true) };
            for (next, seconds) in steps(roads, lane, may_change, is_long) {
                let Some(cost) = delay(next).map(|delay| cost + tenths(seconds + delay) as u32)
                else {
                    continue;
                };
                if self.reached.get(&next).is_none_or(|best| cost < best.0) {
                    self.reached.insert(next, (cost, node));
                    open.push(Reverse((
                        cost + tenths(end(next).distance(goal) / GUESSED_SPEED) as u32,
                        cost,
                        next,
                    )));
                }
            }
        }
        None
    }
}
