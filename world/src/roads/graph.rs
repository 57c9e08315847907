//! The types of the lane graph. Each id is an index into one of the lists of
//! [`Roads`](super::Roads).

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::{Control, RoadSign, Turn};

use super::polyline::Polyline;

/// An index into `Roads::lanes`.
pub type LaneId = usize;
/// An index into `Roads::junctions`.
pub type JunctionId = usize;
/// An index into `Roads::crossings`.
pub type CrossingId = usize;

/// The item of the layout that a lane was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LaneSource {
    /// The index of a road.
    Road(usize),
    /// The index of an explicit lane.
    Lane(usize),
}

/// A node of the lane graph: either an ordinary lane, or a connector, which leads through a
/// junction. Along any route the two kinds alternate, and each starts where the last one ends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lane {
    /// The centre line, in the direction of travel. An ordinary lane ends at its stop line.
    pub line: Polyline,
    /// The width, in metres.
    pub width: f32,
    /// The speed limit, in metres a second. A connector's is also limited by how tightly it bends.
    pub speed: f32,
    /// The road or explicit lane that this lane was made from. A connector has the source of the
    /// lane that it leaves.
    pub source: LaneSource,
    /// The priority of the lane's road. A connector has the priority of the lane that it leaves.
    pub priority: u8,
    /// Whether the lane is part of a roundabout, or is a connector that leaves such a lane.
    pub is_roundabout: bool,
    /// The lanes that start where this lane ends.
    pub next: Vec<LaneId>,
    /// The lanes that end where this lane starts.
    pub previous: Vec<LaneId>,
    /// The adjacent lanes in the same direction: the one nearer to the kerb, and the one farther
    /// from it.
    pub beside: [Option<LaneId>; 2],
    /// The nearest lane of the same road that runs the other way.
    pub oncoming: Option<LaneId>,
    /// The crossings over this lane, in order, each with the metres along the lane to its centre.
    pub crossings: Vec<(CrossingId, f32)>,
    /// Whether the lane is in the largest part of the graph in which every lane leads to every
    /// other.
    pub is_connected: bool,
    /// Set if the lane is a connector.
    pub connector: Option<Connector>,
}

impl Lane {
    /// Makes an ordinary lane that is not yet joined to any other.
    pub(super) fn new(line: Polyline, width: f32, speed: f32, source: LaneSource) -> Self {
        Self {
            line,
            width,
            speed,
            source,
            priority: 0,
            is_roundabout: false,
            next: Vec::new(),
            previous: Vec::new(),
            beside: [None; 2],
            oncoming: None,
            crossings: Vec::new(),
            is_connected: false,
            connector: None,
        }
    }
}

/// The extra data of a lane that leads through a junction.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Connector {
    /// The junction that the connector is in.
    pub junction: JunctionId,
    /// The ordinary lane that leads into the connector.
    pub from: LaneId,
    /// The ordinary lane that the connector leads to.
    pub to: LaneId,
    /// The direction in which the connector turns.
    pub turn: Turn,
    /// Whether the connector comes from the junction's main road.
    pub is_major: bool,
    /// The stop or give-way sign that applies to the connector. It is `None` at a junction with
    /// signals.
    pub sign: Option<RoadSign>,
    /// Whether vehicles must halt at the line: at a stop sign, or on a side road of a junction with
    /// `Control::Stop`.
    pub must_stop: bool,
    /// The connectors that cross or merge with this one. Connectors that leave the same lane are
    /// not listed, because their vehicles are in one queue.
    pub conflicts: Vec<Conflict>,
}

/// Says that another connector comes too close to this one for both to be used at once. The other
/// connector has a matching entry.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Conflict {
    /// The other connector.
    pub other: LaneId,
    /// The start and end of the part of this connector that is too close, in metres along it.
    pub span: [f32; 2],
    /// Whether this connector gives way, unless a light says otherwise. Exactly one of the two
    /// does.
    pub yields: bool,
}

/// A place where lanes are joined by connectors. A dead end and a change of profile are junctions
/// too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Junction {
    /// The centre of the junction.
    pub position: Vec3,
    /// How right of way is decided.
    pub control: Control,
    /// The connectors that lead through the junction.
    pub connectors: Vec<LaneId>,
    /// The pedestrian crossings that lie across the junction's connectors.
    pub crossings: Vec<CrossingId>,
    /// The cycle of the traffic lights. It is empty if the junction has none.
    pub phases: Vec<SignalPhase>,
    /// Whether the layout lists the phases. Such lights keep the times that it gives, and are not
    /// actuated.
    pub has_authored_phases: bool,
    /// Whether the junction is a mini roundabout, or has a section of a roundabout wholly inside
    /// it.
    pub holds_roundabout: bool,
}

impl Junction {
    /// Makes a priority junction that has no connectors yet.
    pub(super) fn new(position: Vec3) -> Self {
        Self {
            position,
            control: Control::Priority,
            connectors: Vec::new(),
            crossings: Vec::new(),
            phases: Vec::new(),
            has_authored_phases: false,
            holds_roundabout: false,
        }
    }
}

/// One period of a junction's signal cycle, in which some lights are green. The `signals` settings
/// give the amber and the all-red time that follow it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SignalPhase {
    /// How long the lights stay green.
    pub seconds: f32,
    /// The connectors that have green and need not give way.
    pub protected: Vec<LaneId>,
    /// The connectors that have green but give way: to protected connectors, to pedestrians, and to
    /// each other as their conflicts say.
    pub permitted: Vec<LaneId>,
    /// The crossings that have green for pedestrians.
    pub walk: Vec<CrossingId>,
}

impl SignalPhase {
    /// Whether a connector has green in this phase, either protected or permitted.
    pub fn has_green(&self, connector: LaneId) -> bool {
        self.protected.contains(&connector) || self.permitted.contains(&connector)
    }
}

/// A pedestrian crossing over a road.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crossing {
    /// The two ends, which are at the kerbs.
    pub ends: [Vec3; 2],
    /// The width along the road, in metres.
    pub width: f32,
    /// The index in the layout of the road that is crossed.
    pub road: usize,
    /// Whether the crossing has lights. They follow its junction's phases if there are any, and
    /// otherwise have a cycle of their own.
    pub has_signals: bool,
    /// Whether the crossing is painted on the road. A pavement that continues over a driveway is an
    /// unmarked crossing.
    pub is_marked: bool,
    /// The junction whose connectors the crossing lies across, if any.
    pub junction: Option<JunctionId>,
    /// The lanes and connectors that run over the crossing.
    pub lanes: Vec<LaneId>,
}

/// A strip along the kerb in which cars park.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ParkingStrip {
    /// The centre line, in the direction of the adjacent lane.
    pub line: Polyline,
    /// The width, in metres.
    pub width: f32,
    /// The lane beside the strip.
    pub lane: LaneId,
}
