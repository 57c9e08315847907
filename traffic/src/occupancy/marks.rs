//! *Marks* record everything on an edge that is not in its queue: people, objects, vehicles that
//! lie across it, and stretches that someone wants kept clear.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;
use townsfolk_content::geometry;
use townsfolk_messages::{AgentId, RegionId, Tick};
use townsfolk_world::roads::{MAX_LANE_REACH, Roads};

use crate::network::{EdgeId, Edges, hull};

/// Something within this many metres of a centre line may be in the way of the traffic on it.
const TRAFFIC_REACH: f32 = 1.6;
/// The metres between the points of an outline that are looked for on the lanes.
const OUTLINE_STEP: f32 = 0.75;
/// The band of a mark that concerns the whole lane.
pub const WHOLE_LANE: [f32; 2] = [-MAX_LANE_REACH, MAX_LANE_REACH];

/// What a mark stands for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum MarkKind {
    /// An object, or a vehicle that is going nowhere. Traffic may pass it.
    Obstacle,
    /// A vehicle that is manoeuvring outside the lanes, stands with its siren on, or is a bus at a stop.
    Vehicle,
    /// The part of a vehicle that is still in the lane that it is changing out of.
    ChangingLane,
    /// An open door. Whoever can still stop waits for it to shut.
    Door,
    /// A person on the lane. One who `is_passing` is on the way somewhere, though it may be waiting.
    Pedestrian { is_on_crossing: bool, is_passing: bool },
    /// A person who is about to step on to the lane. Whoever can still stop gives way.
    PedestrianComing,
    /// A person who has waited on the kerb for so many seconds. It lets the traffic have its turn,
    /// or else it asks the junction for its own. Drivers ignore it.
    PedestrianWaiting { waited: f32, is_giving_way: bool },
    /// A stretch that a vehicle has asked for since a tick. Until it `is_held`, only those who can
    /// still stop keep out.
    KeepClear { since: Tick, is_held: bool, is_long_only: bool },
}

/// Something that takes up part of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// The agent that the mark is about, or the host for an object.
    pub who: AgentId,
    pub kind: MarkKind,
    /// The stretch, in metres along the edge.
    pub span: [f32; 2],
    /// The least and the most metres to the right of the centre line.
    pub band: [f32; 2],
    /// The speed along the edge, in metres a second.
    pub speed: f32,
}

impl Mark {
    /// Whether the mark reaches within `reach` metres of a line that runs `offset` metres to the
    /// right of the centre line.
    #[inline]
    pub fn is_across(&self, offset: f32, reach: f32) -> bool {
        self.band[0] < offset + reach && self.band[1] > offset - reach
    }
}

/// Whoever has put a mark on an edge, and will replace it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum MarkSource {
    /// One of the world's own objects, by the hash of its outline.
    Object(u64),
    /// One of the host's blocks, by the hash of its name.
    Block(u64),
    Vehicle(AgentId),
    /// A region, for its people.
    Region(RegionId),
}

/// The marks of every edge. Each edge's are sorted by their source, so their order does not depend
/// on when they were put there.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Marks {
    by_edge: Vec<ThinVec<(MarkSource, Mark)>>,
    /// Whether each edge has a mark. Every step reads this, and it stays in the cache.
    is_marked: Vec<bool>,
}

impl Marks {
    pub fn new(edge_count: usize) -> Self {
        Self { by_edge: vec![ThinVec::new(); edge_count], is_marked: vec![false; edge_count] }
    }

    #[inline]
    pub fn has_any(&self, edge: EdgeId) -> bool {
        self.is_marked[edge as usize]
    }

    #[inline]
    pub fn on(&self, edge: EdgeId) -> impl ExactSizeIterator<Item = &Mark> {
        let marks: &[_] = if self.has_any(edge) { &self.by_edge[edge as usize] } else { &[] };
        marks.iter().map(|it| &it.1)
    }

    /// Replaces the marks that a source had put on the edges.
    pub fn replace(&mut self, source: MarkSource, old: &[(EdgeId, Mark)], new: &[(EdgeId, Mark)]) {
        for &(edge, _) in old {
            let marks = &mut self.by_edge[edge as usize];
            marks.retain(|it| it.0 != source);
            self.is_marked[edge as usize] = !marks.is_empty();
        }
        for &(edge, mark) in new {
            let marks = &mut self.by_edge[edge as usize];
            marks.insert(marks.partition_point(|it| it.0 <= source), (source, mark));
            self.is_marked[edge as usize] = true;
        }
    }
}

/// Returns a mark for each edge that a polygon is in the way of. Each has the part
/// of `velocity` that is along the edge.
pub fn project(
    corners: &[Vec3],
    velocity: Vec3,
    who: AgentId,
    kind: MarkKind,
    roads: &Roads,
    edges: &Edges,
) -> Vec<(EdgeId, Mark)> {
    let mut by_lane = BTreeMap::<u32, Mark>::new();
    for [from, to] in geometry::ring_edges(corners.iter().copied()) {
        let steps = (from.distance(to) / OUTLINE_STEP).ceil().max(1.0);
        for point in (0..steps as u32).map(|step| from.lerp(to, step as f32 / steps)) {
            for at in roads.lanes_near(point, MAX_LANE_REACH) {
                // A point beyond a lane's end is on the next lane.
                if (point - at.foot).truncate().dot(at.direction).abs() < OUTLINE_STEP {
                    let speed = velocity.truncate().dot(at.direction);
                    let new = Mark { who, kind, span: [at.along; 2], band: [at.offset; 2], speed };
                    let mark = by_lane.entry(at.lane).or_insert(new);
                    mark.span = hull(mark.span, new.span);
                    mark.band = hull(mark.band, new.band);
                }
            }
        }
    }
    let in_the_way = by_lane.into_iter().filter(|it| it.1.is_across(0.0, TRAFFIC_REACH));
    let parts = in_the_way.flat_map(|(lane, mark)| {
        edges.over(lane, mark.span).map(move |(edge, span)| (edge, Mark { span, ..mark }))
    });
    parts.collect()
}
