//! Turns the edges of a route into its lanes, its line and the time that it is expected to take.

use glam::Vec3;
use townsfolk_world::roads::{LanePosition, Polyline, Roads};

use crate::{
    network::{EdgeId, usual_wait},
    shared::{Surroundings, second_of},
};

/// The metres of road over which a route's line moves from one lane to the next, if there is room.
const LANE_CHANGE_LENGTH: f32 = 20.0;

/// A route between two places on the lanes.
pub struct RoadRoute {
    /// The lanes and connectors, in order. Two that lie side by side are a lane change.
    pub lanes: Vec<u32>,
    pub line: Polyline,
    /// The seconds that a car is expected to take, from a stand to a stand.
    pub seconds: f32,
}

/// The part of one lane that a route uses.
struct Leg {
    lane: u32,
    /// Where the part begins and ends, in metres along the lane.
    span: [f32; 2],
    /// The metres in which the route moves over to this lane, just before `span`.
    lane_change: f32,
}

impl RoadRoute {
    /// Describes the route over some edges, from a place on the first to a place on the last.
    pub(super) fn over(edges: &[EdgeId], ends: [LanePosition; 2], around: &Surroundings) -> Self {
        let roads = &around.world.roads;
        let mut lanes: Vec<_> = edges.iter().map(|&it| around.edges[it].lane).collect();
        lanes.dedup();
        let legs = legs(&lanes, ends, roads);
        let points = legs.iter().flat_map(|leg| points_of(leg, roads));
        Self { line: Polyline::new(points.collect()), seconds: seconds_for(&legs, around), lanes }
    }
}

/// Works out where a route enters and leaves each of its lanes. It changes lanes as early as it
/// can.
fn legs(lanes: &[u32], [start, end]: [LanePosition; 2], roads: &Roads) -> Vec<Leg> {
    let line = |lane: u32| &roads.lanes[lane as usize].line;
    let is_beside = |a: &u32, b: &u32| roads.lanes[*a as usize].beside.contains(&Some(*b as usize));
    let mut legs = Vec::with_capacity(lanes.len());
    for side_by_side in lanes.chunk_by(is_beside) {
        let is_last = legs.len() + side_by_side.len() == lanes.len();
        let exit_from = |lane: u32| match is_last {
            true if lane == end.lane => end.along,
            true => roads.project_on_lane(lane, end.foot).along,
            false => line(lane).length(),
        };
        let mut along = if legs.is_empty() { start.along } else { 0.0 };
        let mut lane_change = 0.0;
        for (index, &lane) in side_by_side.iter().enumerate() {
            let exit = exit_from(lane).max(along);
            let Some(&next) = side_by_side.get(index + 1) else {
                legs.push(Leg { lane, span: [along, exit], lane_change });
                break;
            };
            legs.push(Leg { lane, span: [along; 2], lane_change });
            let changes_left = side_by_side.len() - 1 - index;
            lane_change = LANE_CHANGE_LENGTH.min((exit - along) / changes_left as f32);
            let level_with = line(lane).pose(along + lane_change).position;
            along = roads.project_on_lane(next, level_with).along;
        }
    }
    legs
}

fn points_of(leg: &Leg, roads: &Roads) -> impl Iterator<Item = Vec3> {
    let line = &roads.lanes[leg.lane as usize].line;
    let [from, to] = leg.span;
    let corners = (1..line.points().len() - 1).map(|corner| line.along(corner, 0.0));
    let corners = corners.filter(move |&along| from < along && along < to);
    [from].into_iter().chain(corners).chain([to]).map(|along| line.pose(along).position)
}

/// Adds up the time at each speed limit, the time lost in reaching those speeds, the usual waits at
/// junctions, and the delays that vehicles have measured.
fn seconds_for(legs: &[Leg], around: &Surroundings) -> f32 {
    let Surroundings { edges, conditions, rules, world, .. } = *around;
    let second = second_of(around.now, around.step);
    let lost_between = |before: f32, after: f32| {
        let rate = if after > before { rules.acceleration } else { rules.braking };
        (after - before) * (after - before) / (2.0 * rate * before.max(after))
    };
    let mut seconds = 0.0;
    let mut speed = 0.0;
    for leg in legs {
        let span = [leg.span[0] - leg.lane_change, leg.span[1]];
        for (id, [from, to]) in edges.over(leg.lane, span).filter(|it| it.1[1] > it.1[0]) {
            let edge = &edges[id];
            let limit = conditions.speed_on(edge);
            seconds += (to - from) / limit + lost_between(speed, limit);
            seconds += conditions.measured_delay(id, second) * (to - from) / edge.length;
            speed = limit;
        }
        let connector = world.roads.lanes[leg.lane as usize].connector.as_ref();
        let is_entered = leg.span[0] == 0.0 && seconds > 0.0;
        seconds += connector.filter(|_| is_entered).map_or(0.0, |it| usual_wait(it, &world.roads));
    }
    if speed > 0.0 { seconds + lost_between(speed, 0.0) } else { seconds }
}
