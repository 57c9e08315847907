//! Adds the lanes that a layout lists one by one, and groups the connections between them into
//! junctions.

use glam::Vec3;
use rstar::{
    RTree,
    primitives::{GeomWithData, Rectangle},
};
use rustc_hash::FxHashMap;
use townsfolk_content::{Layout, RoadDef, Settings};

use super::connectors::{connect, turn_between};
use crate::disjoint_sets::DisjointSets;
use crate::roads::{
    Junction, Lane, LaneId, LaneSource, Polyline, Roads, curve,
    faults::RoadFaults,
    limits::MAX_GAP,
    plan::cross_section::{CrossSection, KMH},
    right_of_way::conflicts::{CAR_WIDTH, conflict_span},
};

/// A connection from one explicit lane to another, which becomes a connector.
struct LaneConnection {
    /// The lane that the connection leaves, and the lane that it enters.
    ends: [LaneId; 2],
    /// The curve from the end of the first lane to the start of the second.
    line: Polyline,
}

/// Adds the explicit lanes with their connectors and junctions. They must be added before any other
/// lane, so that each one's id is its index in the layout.
pub fn add_explicit_lanes(
    roads: &mut Roads,
    layout: &Layout,
    settings: &Settings,
    faults: &mut RoadFaults,
) {
    let street = CrossSection::of(&RoadDef::new("", Vec::new()), settings);
    for (index, lane) in layout.lane.iter().enumerate() {
        let speed = lane.speed_kmh.map_or(street.speed, |speed| speed * KMH);
        let line = Polyline::new(lane.points.clone());
        let width = lane.width.unwrap_or(street.lane_width);
        roads.lanes.push(Lane::new(line, width, speed, LaneSource::Lane(index)));
    }
    let connections = lane_connections(roads, layout, faults);
    let mut sets = group_into_junctions(&connections);
    let first = roads.junctions.len();
    let mut junction_of = FxHashMap::default();
    for (index, LaneConnection { ends, line }) in connections.into_iter().enumerate() {
        let junction = *junction_of.entry(sets.find(index)).or_insert_with(|| {
            roads.junctions.push(Junction::new(Vec3::ZERO));
            roads.junctions.len() - 1
        });
        let [from, to] = [roads.lanes[ends[0]].line.end(), roads.lanes[ends[1]].line.start()];
        roads.junctions[junction].position += from.position.midpoint(to.position);
        connect(roads, junction, ends, turn_between(from.direction, to.direction), line);
    }
    for junction in &mut roads.junctions[first..] {
        junction.position /= junction.connectors.len() as f32;
    }
}

/// Resolves the names in each lane's `next`, and reports those that are unknown or too far away.
fn lane_connections(
    roads: &Roads,
    layout: &Layout,
    faults: &mut RoadFaults,
) -> Vec<LaneConnection> {
    let named: FxHashMap<_, LaneId> = layout.lane.iter().map(|lane| &lane.name).zip(0..).collect();
    let mut connections = Vec::new();
    for (from, lane) in layout.lane.iter().enumerate() {
        let distinct =
            lane.next.iter().enumerate().filter(|(at, name)| !lane.next[..*at].contains(name));
        for (_, name) in distinct {
            let Some(&to) = named.get(name) else {
                faults.report_unknown_lane(from, name);
                continue;
            };
            let poses = [roads.lanes[from].line.end(), roads.lanes[to].line.start()];
            match poses[0].position.distance(poses[1].position) {
                ..=MAX_GAP => connections.push(LaneConnection {
                    ends: [from, to],
                    line: Polyline::new(curve::through(&poses)),
                }),
                gap => faults.report_distant_lane(from, name, gap),
            }
        }
    }
    connections
}

/// Groups connections into junctions. Two connections are in one junction if they come within a
/// car's width of each other, as they do if they share a lane's start or end.
fn group_into_junctions(connections: &[LaneConnection]) -> DisjointSets {
    let boxed = |(index, connection): (usize, &LaneConnection)| {
        let [least, most] = connection.line.bounds();
        let corners =
            [least - CAR_WIDTH / 2.0, most + CAR_WIDTH / 2.0].map(|corner| corner.to_array());
        GeomWithData::new(Rectangle::from_corners(corners[0], corners[1]), index)
    };
    let boxes = RTree::bulk_load(connections.iter().enumerate().map(boxed).collect());
    let mut sets = DisjointSets::new(connections.len());
    for (one, other) in boxes.intersection_candidates_with_other_tree(&boxes) {
        let one = one.data;
        let other = other.data;
        if one < other && sets.find(one) != sets.find(other) {
            let [first, second] = [&connections[one].line, &connections[other].line];
            if conflict_span(first, second, CAR_WIDTH)
                .or_else(|| conflict_span(second, first, CAR_WIDTH))
                .is_some()
            {
                sets.join(one, other);
            }
        }
    }
    sets
}
