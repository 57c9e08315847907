//! Lays out the lanes and the parking strips along the roads, between the junctions.

use std::ops::Range;

use glam::Vec3;

use crate::roads::{
    Junction, Lane, LaneId, LaneSource, ParkingStrip, Polyline, Roads,
    curve::TOLERANCE,
    plan::{
        RoadPlan,
        cross_section::PARKING_WIDTH,
        junction_groups::JunctionGroups,
        network::{RoadNetwork, reverse_leg},
    },
    polyline::simplify,
};

/// The metres from a stop line, or from the centre of a crossing, within which nobody parks.
const KEEP_CLEAR: f32 = 5.0;
/// The length of kerb that one parked car takes, in metres.
const PARKING_SPACE: f32 = 6.0;

/// For each leg, the ids of the lanes that run in its direction, from the kerb outwards.
pub type LegLanes = Vec<Range<LaneId>>;

/// Adds one junction for each junction group, with the same index.
pub fn add_junctions(roads: &mut Roads, network: &RoadNetwork, groups: &JunctionGroups) {
    for group in &groups.all {
        let nodes = || group.nodes.iter().map(|&node| &network.nodes[node]);
        let sum: Vec3 = nodes().map(|node| node.position).sum();
        let is_ring =
            |&leg: &usize| groups.is_inner[leg] && network.legs[leg].section.is_roundabout;
        roads.junctions.push(Junction {
            holds_roundabout: nodes().flat_map(|node| &node.legs).any(is_ring),
            ..Junction::new(sum / group.nodes.len() as f32)
        });
    }
}

/// Adds the lanes and the parking strips of every leg.
pub fn add_lanes(roads: &mut Roads, plan: &RoadPlan) -> LegLanes {
    let legs = 0..plan.network.legs.len();
    let lanes: LegLanes = legs.map(|leg| add_leg(roads, leg, plan)).collect();
    for (leg, own) in lanes.iter().enumerate() {
        let oncoming = lanes[reverse_leg(leg)].clone().next_back();
        roads.lanes[own.clone()].iter_mut().for_each(|lane| lane.oncoming = oncoming);
    }
    for leg in plan.network.forward_legs() {
        (0..2).for_each(|side| add_parking(roads, leg, side, plan, &lanes));
    }
    lanes
}

/// Adds the lanes that run in one leg's direction, and returns their ids. A leg inside a junction
/// gets none.
fn add_leg(roads: &mut Roads, index: usize, plan: &RoadPlan) -> Range<LaneId> {
    let leg = &plan.network.legs[index];
    let first = roads.lanes.len();
    let count = if plan.groups.is_inner[index] { 0 } else { leg.section.lanes[0].into() };
    for lane in 0..count {
        let points = leg.line.parallel(plan.between_stops(index), leg.section.lane_offset(lane));
        let line = Polyline::new(simplify(&points, TOLERANCE));
        let section = &leg.section;
        let id = first + lane;
        roads.lanes.push(Lane {
            priority: section.priority,
            is_roundabout: section.is_roundabout,
            beside: [(lane > 0).then(|| id - 1), (lane + 1 < count).then_some(id + 1)],
            ..Lane::new(line, section.lane_width, section.speed, LaneSource::Road(leg.road))
        });
    }
    first..first + count
}

/// Adds the parking strips on one side of a leg, with gaps at its crossings.
fn add_parking(roads: &mut Roads, index: usize, side: usize, plan: &RoadPlan, lanes: &LegLanes) {
    let leg = &plan.network.legs[index];
    let [near, far] = if side == leg.section.kerb {
        [index, reverse_leg(index)]
    } else {
        [reverse_leg(index), index]
    };
    // On a one-way road, the far kerb is beside the outermost lane.
    let beside = lanes[near].clone().next().map(|lane| (near, lane));
    let beside = beside.or_else(|| lanes[far].clone().next_back().map(|lane| (far, lane)));
    let Some((direction, lane)) = beside.filter(|_| leg.section.parking[side]) else { return };
    let [start, end] = plan.between_stops(index);
    let crossings = plan.sites.on(index).iter().map(|site| site.along.max(start).min(end));
    let breaks: Vec<_> = [start].into_iter().chain(crossings).chain([end]).collect();
    for pair in breaks.windows(2) {
        let span = [pair[0] + KEEP_CLEAR, pair[1] - KEEP_CLEAR];
        if span[1] - span[0] >= PARKING_SPACE {
            let offset = leg.section.beyond_kerb(side, -PARKING_WIDTH / 2.0);
            let line = Polyline::new(simplify(&leg.line.parallel(span, offset), TOLERANCE));
            let line = if direction == index { line } else { line.reversed() };
            roads.parking.push(ParkingStrip { line, width: PARKING_WIDTH, lane });
        }
    }
}
