//! Routes between two positions, for the host's queries. The vehicles' own router finds them.
//!
//! That router works from link to link, and a position may be on any edge. So this module finds the
//! short ways between each position and its links. `course` turns the edges into a line and a time.

mod course;

use std::{cell::RefCell, sync::Arc};

use glam::Vec3;
use townsfolk_messages::Tick;
use townsfolk_world::{World, lists::Lists, roads::LanePosition};

pub use self::course::RoadRoute;
use crate::{
    inputs::{RoadState, TrafficContext},
    network::{DrivingNetwork, EdgeId, RouteArc, SizeClass},
    routing::{RouteQuery, Router},
    shared::{RoadConditions, Surroundings, TownState},
};

/// A lane that is at most this many metres farther from a position than the nearest counts as
/// equally near. So a position on a road's centre line stands for both directions.
const EQUALLY_NEAR: f32 = 0.25;

thread_local! {
    /// The working memory of this thread's queries, so that a short route on a large map costs
    /// little.
    static ROUTER: RefCell<Router> = RefCell::default();
}

/// A place on the network at which a route may begin or end.
struct Terminal {
    at: LanePosition,
    edge: EdgeId,
    /// The metres along `edge`.
    along: f32,
    /// The ways from the place to each link that comes first, ahead of a start or behind an end.
    /// Each begins with `edge`, and ends with its link.
    ways_to_links: Vec<Vec<EdgeId>>,
}

/// Finds the route that a car would take between the lanes that are nearest to two positions. It
/// ends on the nearest lane that is open. Without `conditions`, all roads are open and empty.
pub fn road_route(
    world: &Arc<World>,
    conditions: Option<(&Arc<RoadConditions>, Tick)>,
    [from, to]: [Vec3; 2],
) -> Option<RoadRoute> {
    let (conditions, now) = conditions.map_or((Arc::default(), Tick(0)), |it| (it.0.clone(), it.1));
    let context = TrafficContext { world: world.clone(), now, seed: 0, town: TownState::default() };
    let network = DrivingNetwork::of(world);
    let roads = RoadState { conditions, ..RoadState::default() };
    let around = &roads.surroundings(&context, &network);

    let starts = terminals(from, |_| true, &network.edges.next, around);
    let is_open = |edge| !around.conditions.is_closed(&around.edges[edge]);
    let ends = terminals(to, is_open, &network.edges.previous, around);
    let pairs = starts.iter().flat_map(|start| ends.iter().map(move |end| (start, end)));
    let routes = pairs.flat_map(|(start, end)| {
        let routes = routes_between(start, end, around).into_iter();
        routes.map(|edges| RoadRoute::over(&edges, [start.at, end.at], around))
    });
    routes.min_by(|a, b| a.seconds.total_cmp(&b.seconds))
}

/// Returns the places that are nearest to a position, on the edges that `is_fit` accepts. `onward`
/// gives the edges that lead from an edge towards the rest of the route.
fn terminals(
    position: Vec3,
    is_fit: impl Fn(EdgeId) -> bool,
    onward: &Lists<EdgeId>,
    around: &Surroundings,
) -> Vec<Terminal> {
    let roads = &around.world.roads;
    let distance = |at: &LanePosition| {
        is_fit(around.edges.at(at.lane, at.along).0).then(|| at.foot.distance(position))
    };
    let Some(nearest) = roads.nearest_by(position, |at| distance(&at).map(|it| (it, it))) else {
        return Vec::new();
    };
    let reach = nearest + EQUALLY_NEAR;
    let lanes = roads.lanes_in([position.truncate() - reach, position.truncate() + reach]);
    let places = lanes.into_iter().map(|lane| roads.project_on_lane(lane, position));
    let terminal = |at: LanePosition| {
        let (edge, along) = around.edges.at(at.lane, at.along);
        Terminal { at, edge, along, ways_to_links: ways_to_links(edge, onward, around) }
    };
    places.filter(|at| distance(at).is_some_and(|it| it <= reach)).map(terminal).collect()
}

/// Returns the way from an edge to each link that it leads to over open crossing edges alone.
fn ways_to_links(first: EdgeId, onward: &Lists<EdgeId>, around: &Surroundings) -> Vec<Vec<EdgeId>> {
    let edges = around.edges;
    let is_open = |edge: EdgeId| {
        edges[edge].lane == edges[first].lane || !around.conditions.is_closed(&edges[edge])
    };
    let mut ways = vec![vec![first]];
    let mut index = 0;
    while let Some(way) = ways.get(index).cloned() {
        let last = way[way.len() - 1];
        for &next in onward.of(last).iter().filter(|_| !edges.is_link(last)) {
            if is_open(next) && ways.iter().all(|it| it.last() != Some(&next)) {
                ways.push([&way[..], &[next]].concat());
            }
        }
        index += 1;
    }
    ways.retain(|way| way.last().is_some_and(|&it| edges.is_link(it)));
    ways
}

/// Returns the edges of each route between two places that is worth comparing.
fn routes_between(start: &Terminal, end: &Terminal, around: &Surroundings) -> Vec<Vec<EdgeId>> {
    if start.edge == end.edge && start.along <= end.along {
        return vec![vec![start.edge]];
    }
    let mut routes = Vec::new();
    for way_out in &start.ways_to_links {
        if let Some(index) = way_out.iter().rposition(|&it| it == end.edge).filter(|&it| it > 0) {
            routes.push(way_out[..=index].to_vec());
            continue;
        }
        for way_back in &end.ways_to_links {
            let from = way_out[way_out.len() - 1];
            let to = way_back[way_back.len() - 1];
            let from_along = if from == start.edge { start.along } else { 0.0 };
            let to_along = if to == end.edge { end.along } else { around.edges[to].length };
            let between = route_between_links((from, from_along), (to, to_along), around);
            routes.extend(between.map(|between| {
                let way_in = way_back.iter().rev().skip(1);
                way_out.iter().chain(&between).chain(way_in).copied().collect()
            }));
        }
    }
    routes
}

/// Returns the edges that lead from a place on one link to a place on another, without the first
/// link.
fn route_between_links(
    (from, from_along): (EdgeId, f32),
    (to, to_along): (EdgeId, f32),
    around: &Surroundings,
) -> Option<Vec<EdgeId>> {
    if from == to && from_along <= to_along {
        return Some(Vec::new());
    }
    let class = SizeClass::Ordinary;
    // A lane change at the start needs room before the junction, and cannot lead backwards.
    let first_step = &|arc: &RouteArc| {
        let first = around.network.graph.vias.of(arc.via).first().copied().unwrap_or(arc.to);
        let may_change = around.network.neighbour(from, first).is_some_and(|beside| {
            from_along <= beside.last_chance(class, arc.changes.into())
                && (!arc.is_final || beside.across(from_along) < to_along)
        });
        if arc.changes == 0 || may_change { 0.0 } else { f32::INFINITY }
    };
    let query = RouteQuery { from, to, class, stops: true, first_step };
    ROUTER.with_borrow_mut(|router| router.route(&query, around))
}
