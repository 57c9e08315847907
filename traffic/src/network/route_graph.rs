//! The graph on which routes are planned. Its nodes are the links, each entered at its start. An
//! arc is a way through crossing edges to the next link, perhaps after some lane changes. So a
//! route never has more changes on one road than there is room for.

use serde::{Deserialize, Serialize};
use townsfolk_content::Turn;
use townsfolk_world::roads::{Connector, Roads, largest_strong_component};
use townsfolk_world::{lists::Lists, search::Landmarks};

use super::{
    conflicts::Conflicts,
    design_vehicles::{DesignVehicle, SizeClass},
    edges::{EdgeId, Edges},
    neighbours::Neighbour,
};

/// The seconds that a vehicle is expected to wait at lights, and where it gives way.
const WAIT_AT_LIGHTS: f32 = 10.0;
const WAIT_TO_GIVE_WAY: f32 = 3.0;
/// The seconds that a turn counts for, by size class.
const TURNING: [f32; 2] = [2.0, 20.0];
/// The seconds that a U-turn counts for, by size class.
const TURNING_ROUND: [f32; 2] = [120.0, 3600.0];
/// The seconds that each metre counts for on which two lanes are too close to be used at once.
const BOTTLENECK: f32 = 1.0;
/// The seconds that an edge counts for on which a long vehicle needs cars to clear another lane,
/// and the seconds for each metre in which it does.
const SWEEPING: [f32; 2] = [60.0, 20.0];
/// An edge is too narrow for a long vehicle if it takes another lane for more than this many
/// metres.
const NARROW: f32 = 12.0;
/// A lane change counts for this many seconds divided by the metres that there are for it, so that
/// it is made where there is room.
const LANE_CHANGING: f32 = 400.0;
/// Trips keep to the roads that need no awkward move if those are at least this share of all.
const MIN_EASY_SHARE: [f32; 2] = [0.95, 0.03];

/// Returns the seconds that a vehicle is expected to wait before a connector.
pub fn usual_wait(connector: &Connector, roads: &Roads) -> f32 {
    if !roads.junctions[connector.junction].phases.is_empty() {
        WAIT_AT_LIGHTS
    } else if connector.is_major {
        0.0
    } else {
        WAIT_TO_GIVE_WAY
    }
}

/// One step of a route.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct RouteArc {
    pub to: EdgeId,
    /// The usual seconds from the end of one link to the end of the next, by size class. It is
    /// infinite for a class that cannot take this step.
    pub seconds: [f32; 2],
    /// The index of the list of edges between the two links.
    pub via: u32,
    /// The link on which the vehicle queues for the crossing edges, after its lane changes.
    pub exit: EdgeId,
    /// The number of lane changes that the step begins with.
    pub changes: u8,
    /// Whether the step has nothing but lane changes. Such a step can only be a route's last.
    pub is_final: bool,
    /// Whether the step has a U-turn, or for a long vehicle a narrow edge, by size class.
    is_awkward: [bool; 2],
}

/// The arcs that leave each link.
#[derive(Debug, Serialize, Deserialize)]
pub struct RouteGraph {
    pub arcs: Lists<RouteArc>,
    /// The edges that each arc passes over.
    pub vias: Lists<EdgeId>,
    pub link_count: u32,
}

/// What the arcs are made from.
pub(super) struct GraphSource<'a> {
    pub roads: &'a Roads,
    pub edges: &'a Edges,
    pub conflicts: &'a Conflicts,
    pub neighbours: &'a Lists<Neighbour>,
    pub vehicles: [DesignVehicle; 2],
}

impl RouteGraph {
    /// Works out the landmarks for one size class. They are chosen among the links of `circuit`.
    pub(super) fn landmarks(
        &self,
        edges: &Edges,
        class: SizeClass,
        circuit: &[EdgeId],
    ) -> Landmarks {
        /// The seconds in each unit of the table.
        const UNIT: f32 = 0.5;
        let count = self.link_count as usize;
        let arcs = || {
            let all = (0..self.link_count)
                .flat_map(|it| self.arcs.of(it).iter().map(move |arc| (it, arc)));
            all.map(|(from, arc)| (from, arc.to, arc.seconds[class as usize]))
                .filter(|it| it.2.is_finite())
        };
        let onward = Lists::grouped(count, arcs().map(|it| (it.0, (it.1, it.2))).collect());
        let back = Lists::grouped(count, arcs().map(|it| (it.1, (it.0, it.2))).collect());
        let candidates: Vec<_> =
            circuit.iter().map(|&link| (link, edges.point(link, 0.0).truncate())).collect();
        Landmarks::new(&onward, Some(&back), &candidates, UNIT)
    }

    pub(super) fn new(source: &GraphSource) -> Self {
        let mut vias = Vec::new();
        let ways: Vec<_> = (0..source.edges.link_count).map(|it| source.ways_through(it)).collect();
        let arcs = (0..source.edges.link_count).map(|link| {
            let mut steps = ways[link as usize].clone();
            for (change, lanes) in source.lane_changes(link) {
                steps.extend(ways[change.to as usize].iter().map(|(way, via)| {
                    let seconds = [0, 1].map(|it| change.seconds[it] + way.seconds[it]);
                    let arc = RouteArc { seconds, changes: change.changes, ..*way };
                    (arc, [&lanes[..], &[change.to], via].concat())
                }));
                steps.push((change, lanes));
            }
            Vec::from_iter(steps.into_iter().map(|(arc, via)| {
                vias.push(via);
                RouteArc { via: vias.len() as u32 - 1, ..arc }
            }))
        });
        let arcs = arcs.collect();
        Self { arcs, vias: vias.into_iter().collect(), link_count: source.edges.link_count }
    }

    /// Returns the largest set of links that all lead to each other, by arcs that `is_open`
    /// accepts. Awkward moves are left out, unless too little would remain without them.
    pub fn largest_circuit(
        &self,
        class: SizeClass,
        is_open: impl Fn(EdgeId, &RouteArc) -> bool,
    ) -> Vec<EdgeId> {
        let [easy, all] = [false, true].map(|may_be_awkward| {
            let usable = |link: EdgeId| {
                let is_open = &is_open;
                self.arcs.of(link).iter().filter(move |arc| {
                    !arc.is_final
                        && arc.seconds[class as usize].is_finite()
                        && (may_be_awkward || !arc.is_awkward[class as usize])
                        && is_open(link, arc)
                })
            };
            let onward: Vec<Vec<_>> = (0..self.link_count)
                .map(|it| usable(it).map(|it| it.to as usize).collect())
                .collect();
            largest_strong_component(&onward, |_| true)
        });
        let is_enough = easy.len() as f32 >= MIN_EASY_SHARE[class as usize] * all.len() as f32;
        let mut links = if is_enough { easy } else { all };
        links.sort_unstable();
        links.into_iter().map(|it| it as EdgeId).collect()
    }
}

impl GraphSource<'_> {
    /// Returns the quickest way from a link to each link that follows it.
    fn ways_through(&self, link: EdgeId) -> Vec<(RouteArc, Vec<EdgeId>)> {
        let start = RouteArc { to: link, exit: link, ..RouteArc::default() };
        let mut best = Vec::<(RouteArc, Vec<EdgeId>)>::new();
        let mut open = vec![(start, Vec::new())];
        while let Some((so_far, via)) = open.pop() {
            for &next in self.edges.next.of(so_far.to) {
                let arc = self.extend(so_far, next);
                if best.iter().any(|it| it.0.to == next && it.0.seconds[0] <= arc.seconds[0]) {
                    continue;
                }
                best.retain(|it| it.0.to != next);
                best.push((arc, via.clone()));
                if !self.edges.is_link(next) {
                    open.push((arc, [&via[..], &[next]].concat()));
                }
            }
        }
        best.retain(|it| self.edges.is_link(it.0.to));
        best
    }

    /// Returns an arc with one more edge.
    fn extend(&self, mut arc: RouteArc, next: EdgeId) -> RouteArc {
        let edge = &self.edges[next];
        let connector = self.roads.lanes[edge.lane as usize].connector.as_ref();
        let wait = match connector {
            Some(it) => usual_wait(it, self.roads),
            None if !self.edges.is_link(next) => BOTTLENECK * edge.length,
            None => 0.0,
        };
        let turn = connector.map_or(Turn::Straight, |it| it.turn);
        for class in 0..2 {
            let sweeps = self.conflicts.sweeps.of(next).iter();
            let sweeps = sweeps.filter(|it| class == SizeClass::Long as usize && !it.is_long_only);
            let swept = sweeps.map(|it| it.span[1] - it.span[0]).reduce(|a, b| a + b);
            let turning = match turn {
                Turn::Straight => 0.0,
                Turn::Round => TURNING_ROUND[class],
                _ => TURNING[class],
            };
            arc.seconds[class] += edge.length / edge.speed + wait + turning;
            arc.seconds[class] += swept.map_or(0.0, |metres| SWEEPING[0] + SWEEPING[1] * metres);
            arc.is_awkward[class] |= swept > Some(NARROW) || turn == Turn::Round;
        }
        RouteArc { to: next, ..arc }
    }

    /// Returns an arc to each link that a vehicle can reach from this one by lane changes alone.
    fn lane_changes(&self, link: EdgeId) -> Vec<(RouteArc, Vec<EdgeId>)> {
        let mut arcs = Vec::new();
        let mut open: Vec<_> =
            self.neighbours.of(link).iter().map(|&it| (it, Vec::new())).collect();
        while let Some((beside, via)) = open.pop() {
            let changes = via.len() + 1;
            let room = beside.span[1] - beside.span[0];
            let seconds = SizeClass::ALL.map(|class| {
                let first_chance = beside.span[0] + self.vehicles[class as usize].length + 1.0;
                let fits = first_chance <= beside.last_chance(class, changes);
                // A link is reached at its end, so what the new one adds in length is driven too.
                let more = self.edges[beside.link].length - beside.other_span[1];
                let seconds = changes as f32 * (1.0 + LANE_CHANGING / room);
                if fits { seconds + more / self.edges[beside.link].speed } else { f32::INFINITY }
            });
            if seconds[0].is_infinite() {
                continue;
            }
            // Only links that run beside each other for the whole stretch are crossed in one step.
            let farther = self.neighbours.of(beside.link).iter().filter(|it| {
                it.is_kerbside == beside.is_kerbside
                    && it.span[0] <= beside.other_span[0] + 1.0
                    && it.span[1] >= beside.other_span[1] - 1.0
            });
            for next in farther {
                let other_span = beside.other_span.map(|it| next.across(it));
                let next = Neighbour { span: beside.span, other_span, ..*next };
                open.push((next, [&via[..], &[beside.link]].concat()));
            }
            let arc = RouteArc {
                to: beside.link,
                exit: beside.link,
                seconds,
                changes: changes as u8,
                is_final: true,
                ..RouteArc::default()
            };
            arcs.push((arc, via));
        }
        arcs
    }
}
