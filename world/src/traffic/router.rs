//! Routes over the lanes, by A* with landmarks. A contraction hierarchy takes a minute to make for a
//! large grid of streets, is slower to search there, and knows of no closure or jam.

use std::{cmp::Reverse, collections::BinaryHeap, sync::OnceLock};

use townsfolk_content::Turn;

use super::{landmarks::Landmarks, lists::Lists};
use crate::roads::Roads;

/// Seconds that these count for, beside the time at the speed limit.
const LIGHTS: f32 = 10.0;
const GIVING_WAY: f32 = 3.0;
const TURNING: f32 = 2.0;
const MERGING: f32 = 20.0;
const TURNING_ROUND: f32 = 120.0;
/// Each metre of a pinch, both on entering its lane and on leaving it. So a route keeps out of that lane, or soon changes out.
const PINCHED: f32 = 1.0;
/// A change of lane counts for this many metre-seconds over the lane's length, so it is made where there is room.
const CHANGING: f32 = 600.0;
/// For a long vehicle: each turn, and the factor on a lane that is narrower than this many metres or slower than this many a second.
const LONG_TURNING: f32 = 40.0;
const CRAMPED: f32 = 6.0;
const NARROW: f32 = 3.0;
const SLOW: f32 = 9.0;
/// It turns round only if it must, and never to get round a jam: two that meet in a dead end may wedge each other for good.
const LONG_TURNING_ROUND: f32 = 3600.0;
/// Sixteenths of its bound that the rest of a way is taken to be. A route may be out by as much, and
/// a search tries far fewer of the ways that are all but equal.
const HASTE: u32 = 17;
/// Lanes that a short search settles.
const SHORT: u32 = 200;
/// Stands for the first lane, which a route may come round to again.
const START: u32 = u32::MAX;

/// Working memory. Nothing in it outlasts a search.
#[derive(Default)]
pub(super) struct Router {
    /// By lane, the tenths of a second so far, which are 0 once it is settled, and the lane before.
    reached: Vec<(u32, u32)>,
    touched: Vec<u32>,
    /// The tenths in all, and the lane.
    open: BinaryHeap<Reverse<u64>>,
}

#[derive(Clone, Copy)]
pub(super) struct Search {
    pub from: u32,
    pub to: u32,
    /// Whether there is still room to change out of the first lane.
    pub may_change: bool,
    pub is_long: bool,
}

fn tenths(seconds: f32) -> u32 {
    (seconds.min(1e5) * 10.0) as u32 + 1
}

/// Metres of a lane's longest pinch.
fn pinched(roads: &Roads, lane: usize) -> f32 {
    let pinches = roads.chart().pinches.of(lane as u32).iter();
    pinches.map(|it| it.span[1] - it.span[0]).fold(0.0, f32::max)
}

/// The ordinary lanes that follow one through its junction, with the seconds to the end of each.
fn exits(roads: &Roads, lane: usize, is_long: bool) -> impl Iterator<Item = (usize, f32)> {
    roads.lanes[lane].next.iter().map(move |&id| {
        let (through, connector) = (&roads.lanes[id], roads.connector(id));
        let (exit, is_lit) =
            (&roads.lanes[connector.to], !roads.junctions[connector.junction].phases.is_empty());
        let turn = match connector.turn {
            Turn::Straight => 0.0,
            Turn::Round if is_long => LONG_TURNING_ROUND,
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
        let pinches: f32 = [lane, id, connector.to].map(|it| pinched(roads, it)).iter().sum();
        let factor =
            if is_long && (exit.width < NARROW || exit.speed < SLOW) { CRAMPED } else { 1.0 };
        (
            connector.to,
            turn + wait
                + PINCHED * pinches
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
    landmarks: [OnceLock<Landmarks>; 2],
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
            landmarks: Default::default(),
        })
    }

    fn steps(
        &self,
        lane: u32,
        may_change: bool,
        is_long: bool,
    ) -> impl Iterator<Item = (u32, f32)> {
        let links = self.links.of(lane).iter().filter(move |it| may_change || it.through.is_some());
        links.map(move |it| (it.to, it.seconds[usize::from(is_long)]))
    }

    fn landmarks(&self, roads: &Roads, is_long: bool) -> &Landmarks {
        self.landmarks[usize::from(is_long)].get_or_init(|| {
            let from = |lane| {
                self.steps(lane, true, is_long)
                    .map(move |(to, seconds)| (lane, to, tenths(seconds)))
            };
            Landmarks::new(roads, &(0..roads.lanes.len() as u32).flat_map(from).collect::<Vec<_>>())
        })
    }
}

impl Roads {
    /// Works out now all that the first vehicles would need, and would hold up a tick for.
    pub(crate) fn prepare_for_driving(&self) {
        for is_long in [false, true] {
            Network::of(self).landmarks(self, is_long);
        }
    }
}

impl Router {
    /// Nearly the quickest way, the next lane last. It takes at least one step. `delay` gives the seconds that each
    /// lane adds, or none if it is closed. It adds to `work` the short searches that it was worth.
    pub fn route(
        &mut self,
        roads: &Roads,
        Search { from, to, may_change, is_long }: Search,
        delay: impl Fn(u32) -> Option<f32>,
        work: &mut u32,
    ) -> Option<Vec<u32>> {
        let network = Network::of(roads);
        let landmarks = network.landmarks(roads, is_long);
        self.touched.drain(..).for_each(|lane| self.reached[lane as usize].0 = u32::MAX);
        self.reached.resize(roads.lanes.len(), (u32::MAX, START));
        self.open.clear();
        let (mut node, mut cost, mut settled) = (START, 0u32, 0);
        while node != to {
            *work += u32::from(settled % SHORT == 0);
            settled += 1;
            let (lane, may_change) =
                if node == START { (from, may_change && from != to) } else { (node, true) };
            for (next, seconds) in network.steps(lane, may_change, is_long) {
                if let Some(cost) =
                    delay(next).map(|delay| cost.saturating_add(tenths(seconds + delay)))
                    && cost < self.reached[next as usize].0
                    && let Some(rest) = landmarks.bound(next, to)
                {
                    self.reached[next as usize] = (cost, node);
                    self.touched.push(next);
                    let whole = cost.saturating_add(rest * HASTE / 16);
                    self.open.push(Reverse(u64::from(whole) << 32 | u64::from(next)));
                }
            }
            cost = 0;
            while cost == 0 {
                node = self.open.pop()?.0 as u32;
                cost = std::mem::take(&mut self.reached[node as usize].0);
            }
        }
        Some(self.spell_out(network, from, to))
    }

    /// The lanes that have been found, with the connectors between them.
    fn spell_out(&self, network: &Network, from: u32, mut lane: u32) -> Vec<u32> {
        let mut route = Vec::new();
        while lane != START {
            let before = self.reached[lane as usize].1;
            let mut links = network.links.of(if before == START { from } else { before }).iter();
            route.extend(
                [lane].into_iter().chain(links.find(|it| it.to == lane).and_then(|it| it.through)),
            );
            lane = before;
        }
        route
    }
}
