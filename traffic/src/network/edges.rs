//! Cuts the lanes into edges: *links*, on which vehicles may wait, and *crossing edges*, which they
//! may enter only with a grant.
//!
//! Every connector is a crossing edge, and so is every stretch of a lane on which an ordinary
//! vehicle would be in the way of one on another lane. So a vehicle that waits on a link holds up
//! nobody but those behind it.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::Turn;
use townsfolk_world::lists::Lists;
use townsfolk_world::{
    math::grid_cell,
    roads::{Lane, Roads},
};

use super::{
    design_vehicles::{DesignVehicle, SizeClass},
    swept_paths::Overlap,
};
use crate::shared::Area;

/// The metres that a vehicle keeps between its front and the end of a link.
pub const STOP_LINE_GAP: f32 = 1.0;
/// The most metres by which a stop line is moved back, to keep it out of a turning bus's way.
const MAX_SETBACK: f32 = 6.0;
/// A stop line is moved back for buses only if that leaves a link of at least this many metres.
const MIN_LINK_AFTER_SETBACK: f32 = 14.0;
/// The sideways acceleration that drivers accept in a bend, in metres a second squared.
const CORNERING: f32 = 3.0;
/// The lowest speed limit that a lane or a bend has, in metres a second.
pub const CRAWL: f32 = 3.0;
/// A corner of a lane is measured over this many metres to either side.
const BEND_REACH: f32 = 4.0;
/// A bend counts if its speed is below this share of the lane's, or of a connector's. A connector's
/// speed allows for an even turn already.
const NOTABLE_BEND: [f32; 2] = [0.85, 0.55];
/// The edges are numbered by the grid cells of these sizes, in metres, so that those which are near
/// each other are near in memory too.
const ORDERING_CELLS: [f32; 2] = [512.0, 64.0];

/// An index into the network's edges. The links come first.
pub type EdgeId = u32;
/// The id that stands for no edge.
pub const NO_EDGE: EdgeId = u32::MAX;

/// A stretch of one lane.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[repr(align(32))]
pub struct Edge {
    /// The length, in metres.
    pub length: f32,
    /// The speed limit, in metres a second.
    pub speed: f32,
    /// The lane's index in the world's roads.
    pub lane: u32,
    /// The metres along the lane at which the edge starts.
    pub start: f32,
    /// The junction group that a crossing edge is in, or that a link leads to.
    pub group: u32,
    /// The edge's index among those of its sector.
    pub index_in_sector: u32,
    pub sector: u16,
    pub area: Area,
    pub is_connector: bool,
    pub is_roundabout: bool,
    /// Whether the centre line has a corner.
    pub is_curved: bool,
    /// Whether a pedestrian crossing with lights of its own lies over the edge.
    pub has_crossing_lights: bool,
    /// Whether a vehicle can change from this link to another.
    pub has_neighbours: bool,
}

/// One straight piece of an edge's centre line.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[repr(align(32))]
pub struct Piece {
    /// The metres along the edge at which the piece ends.
    pub end: f32,
    /// Where the piece would be at the start of the edge, if it ran that far back.
    pub origin: Vec3,
    /// The unit vector along the piece.
    pub direction: Vec3,
}

/// A place at which vehicles must slow down.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Bend {
    /// The metres along the edge.
    pub along: f32,
    /// The speed at which the bend is taken, in metres a second.
    pub speed: f32,
}

/// The edges of a road network, with their shapes and how they join.
#[derive(Debug, Serialize, Deserialize)]
pub struct Edges {
    pub all: Vec<Edge>,
    /// The number of links. An edge with a lower id is one.
    pub link_count: u32,
    /// The edges of each lane, in order along it.
    pub of_lane: Lists<EdgeId>,
    pub next: Lists<EdgeId>,
    pub previous: Lists<EdgeId>,
    pub pieces: Lists<Piece>,
    pub bends: Lists<Bend>,
}

impl std::ops::Index<EdgeId> for Edges {
    type Output = Edge;

    #[inline]
    fn index(&self, edge: EdgeId) -> &Edge {
        &self.all[edge as usize]
    }
}

impl Edges {
    pub(super) fn cut(roads: &Roads, overlaps: &[Overlap], ordinary: DesignVehicle) -> Self {
        let mut parts = Vec::new();
        for (lane, links) in (0..).zip(link_spans(roads, overlaps, ordinary)) {
            let length = roads.lanes[lane as usize].line.length();
            let mut end = 0.0;
            for &span in &links {
                parts.extend((span[0] > end).then_some((lane, [end, span[0]], false)));
                parts.push((lane, span, true));
                end = span[1];
            }
            parts.extend((end < length || links.is_empty()).then_some((
                lane,
                [end, length],
                false,
            )));
        }
        let mut order: Vec<_> = (0..parts.len()).collect();
        order.sort_by_cached_key(|&index| {
            let (lane, [_, end], is_link) = parts[index];
            let place = roads.lanes[lane as usize].line.pose(end).position.truncate();
            (!is_link, ORDERING_CELLS.map(|side| grid_cell(place, side).to_array()))
        });
        let mut of_lane = vec![(0, 0); parts.len()];
        (0..).zip(&order).for_each(|(id, &index)| of_lane[index] = (parts[index].0, id));
        let of_lane = Lists::grouped(roads.lanes.len(), of_lane);

        let mut joints = Vec::new();
        for (lane, id) in roads.lanes.iter().zip(0..) {
            let edges = of_lane.of(id);
            joints.extend(edges.windows(2).map(|pair| (pair[0], pair[1])));
            let onward = lane.next.iter().map(|&next| of_lane.of(next as u32)[0]);
            joints.extend(onward.map(|next| (edges[edges.len() - 1], next)));
        }
        let spans = || order.iter().map(|&index| (parts[index].0, parts[index].1));
        let lane = |id: u32| &roads.lanes[id as usize];
        let pieces: Lists<_> = spans().map(|(id, span)| pieces(lane(id), span)).collect();
        let edge = |(index, (id, span)): (u32, (u32, [f32; 2]))| Edge {
            length: span[1] - span[0],
            speed: lane(id).speed.max(CRAWL),
            lane: id,
            start: span[0],
            area: Area::of(lane(id)),
            is_connector: lane(id).connector.is_some(),
            is_roundabout: lane(id).is_roundabout,
            is_curved: pieces.of(index).len() > 1,
            ..Edge::default()
        };
        Self {
            all: (0..).zip(spans()).map(edge).collect(),
            link_count: parts.iter().filter(|it| it.2).count() as u32,
            previous: Lists::grouped(parts.len(), joints.iter().map(|it| (it.1, it.0)).collect()),
            next: Lists::grouped(parts.len(), joints),
            bends: spans().map(|(id, span)| bends(lane(id), span)).collect(),
            of_lane,
            pieces,
        }
    }

    #[inline]
    pub fn is_link(&self, edge: EdgeId) -> bool {
        edge < self.link_count
    }

    /// Whether an edge is a link on which a vehicle of this length can wait.
    #[inline]
    pub fn can_hold(&self, edge: EdgeId, length: f32) -> bool {
        self.is_link(edge) && self[edge].length >= length + STOP_LINE_GAP + 0.3
    }

    /// Returns the edge at a distance along a lane, and the distance along that edge.
    pub fn at(&self, lane: u32, along: f32) -> (EdgeId, f32) {
        let edges = self.of_lane.of(lane);
        let edge = edges[edges.partition_point(|&it| self[it].start <= along).max(1) - 1];
        (edge, along - self[edge].start)
    }

    /// Returns the edges that a stretch of a lane lies on, each with the stretch in its own metres.
    pub fn over(&self, lane: u32, span: [f32; 2]) -> impl Iterator<Item = (EdgeId, [f32; 2])> {
        let edges = self.of_lane.of(lane);
        edges.iter().filter_map(move |&id| {
            let edge = &self[id];
            let own = span.map(|it| (it - edge.start).clamp(0.0, edge.length));
            let holds_all = edge.start <= span[0] && span[1] <= edge.start + edge.length;
            (own[1] - own[0] > 0.01 || holds_all || edges.len() == 1).then_some((id, own))
        })
    }

    /// Returns the piece of an edge at a distance along it.
    #[inline]
    pub fn piece(&self, edge: EdgeId, along: f32) -> &Piece {
        let pieces = self.pieces.of(edge);
        &pieces[pieces.partition_point(|it| it.end <= along).min(pieces.len() - 1)]
    }

    /// Returns the point at a distance along an edge, which runs straight on beyond its ends.
    pub fn point(&self, edge: EdgeId, along: f32) -> Vec3 {
        let piece = self.piece(edge, along);
        piece.origin + piece.direction * along
    }
}

/// Returns, for each lane, the stretches on which vehicles may wait.
fn link_spans(roads: &Roads, overlaps: &[Overlap], ordinary: DesignVehicle) -> Vec<Vec<[f32; 2]>> {
    // For each lane, the stretches that ordinary vehicles sweep, and those that only long ones do.
    let mut swept = vec![[Vec::new(), Vec::new()]; roads.lanes.len()];
    for overlap in overlaps {
        for side in (0..2).filter(|&side| overlap.classes[side] == SizeClass::Ordinary) {
            let other = &roads.lanes[overlap.lanes[1 - side] as usize].connector;
            let is_a_turn = other.as_ref().is_some_and(|it| it.turn != Turn::Round);
            let class = overlap.classes[1 - side];
            if class == SizeClass::Ordinary || is_a_turn {
                swept[overlap.lanes[side] as usize][class as usize].push(overlap.spans[side]);
            }
        }
    }
    let links = |(lane, [mut taken, by_buses]): (&Lane, [Vec<[f32; 2]>; 2])| {
        let mut links = Vec::new();
        let mut start = 0.0;
        taken.sort_by(|a, b| a[0].total_cmp(&b[0]));
        for [from, to] in taken.into_iter().chain([[lane.line.length(); 2]]) {
            if from - start >= ordinary.length + STOP_LINE_GAP + 0.3 && lane.connector.is_none() {
                let setbacks = by_buses
                    .iter()
                    .map(|it| it[0])
                    .filter(|&it| it >= from - MAX_SETBACK && it >= start + MIN_LINK_AFTER_SETBACK);
                links.push([start, setbacks.fold(from, f32::min)]);
            }
            start = to.max(start);
        }
        links
    };
    let mut links: Vec<_> = roads.lanes.iter().zip(swept).map(links).collect();
    // One vehicle that waited between two sets of lights would hold up all that the first lets by.
    let room_for_two = 2.0 * (ordinary.length + STOP_LINE_GAP + 0.3);
    for lane in
        lanes_between_lights(roads).filter(|&it| roads.lanes[it].line.length() < room_for_two)
    {
        links[lane].clear();
    }
    links
}

/// Returns the lanes that lead from one junction with lights to another.
pub(super) fn lanes_between_lights(roads: &Roads) -> impl Iterator<Item = usize> {
    let mut has_lights = vec![[false; 2]; roads.lanes.len()];
    for junction in roads.junctions.iter().filter(|it| !it.phases.is_empty()) {
        for connector in junction.connectors.iter().map(|&it| roads.connector(it)) {
            has_lights[connector.to][0] = true;
            has_lights[connector.from][1] = true;
        }
    }
    (0..has_lights.len()).filter(move |&lane| has_lights[lane] == [true; 2])
}

fn pieces(lane: &Lane, [from, to]: [f32; 2]) -> Vec<Piece> {
    let line = &lane.line;
    let mut pieces = Vec::new();
    let last = line.points().len() - 2;
    for segment in 0..=last {
        let [start, end] = [0.0, 1.0].map(|fraction| line.along(segment, fraction));
        if (end > from || segment == last) && (start < to || pieces.is_empty()) {
            let [first, second] = line.segment(segment);
            let direction = (second - first).normalize_or(Vec3::X);
            let origin = first + direction * (from - start);
            pieces.push(Piece { end: end.min(to) - from, origin, direction });
        }
    }
    pieces
}

fn bends(lane: &Lane, [from, to]: [f32; 2]) -> impl Iterator<Item = Bend> {
    let corners = (1..lane.line.points().len() - 1).map(|corner| lane.line.along(corner, 0.0));
    let bends = corners.filter(move |along| (from..to).contains(along)).map(move |along| {
        let [before, after] =
            [along - BEND_REACH, along + BEND_REACH].map(|it| lane.line.pose(it).direction);
        let radius = 2.0 * BEND_REACH / before.angle_to(after).abs().max(1e-3);
        Bend { along: along - from, speed: (CORNERING * radius).sqrt().max(CRAWL) }
    });
    let notable = NOTABLE_BEND[usize::from(lane.connector.is_some())] * lane.speed;
    bends.filter(move |it| it.speed < notable)
}
