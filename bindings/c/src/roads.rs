//! Queries on the roads of one frame: lanes, their neighbours, and routes.

use std::ffi::c_char;

use parking_lot::Mutex;
use townsfolk::{Frame, Vec3, roads::LaneId};

use crate::{
    agents::TF_WORD,
    frames::TfFrame,
    pointers::{TfBuffer, TfVec3, Versioned, inline_text, write_struct},
    service::{HandleTable, TfService, call_unlocked},
    status::{CallResult, TfStatus, nothing},
};

/// The id of a lane, or of a connector through a junction. It stays the same across chunks, reloads
/// and saves, for as long as the lane's shape does. 0 is no lane.
pub type TfLane = u64;

/// The point of a lane's centre line that is nearest to some position.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TfLanePoint {
    pub size: u32,
    /// The direction of travel at the point.
    pub heading: f32,
    pub lane: TfLane,
    pub position: TfVec3,
    /// The metres from the lane's start to the point.
    pub along: f32,
    /// The metres by which the position lies to the right of the lane. It is negative on the left.
    pub offset: f32,
    /// The metres from the position to the point.
    pub distance: f32,
}

unsafe impl Versioned for TfLanePoint {}

/// A lane's figures, and the lanes beside it. Left and right are as its drivers see them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TfLaneInfo {
    pub size: u32,
    /// The length, in metres.
    pub length: f32,
    /// The width, in metres.
    pub width: f32,
    /// The speed limit without any speed zone, in metres a second.
    pub speed: f32,
    /// The adjacent lane on the left if it runs the same way, or 0.
    pub left: TfLane,
    /// The adjacent lane on the right if it runs the same way, or 0.
    pub right: TfLane,
    /// The nearest lane of the same road that runs the other way, or 0.
    pub oncoming: TfLane,
    /// For a connector, "straight", "left", "right" or "round". It is empty for an ordinary lane.
    pub turn: [c_char; TF_WORD],
}

unsafe impl Versioned for TfLaneInfo {}

/// The totals of a route by road.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TfRouteInfo {
    pub size: u32,
    /// The length, in metres.
    pub length: f32,
    /// An estimate of the time that a car takes, in simulated seconds.
    pub seconds: f32,
}

unsafe impl Versioned for TfRouteInfo {}

/// Copies a frame out of the handle table. The first query on a world's roads indexes them, and
/// other calls should not wait for that.
fn frame_of(objects: &Mutex<HandleTable>, frame: TfFrame) -> CallResult<Frame> {
    objects.lock().get::<Frame>(frame).cloned()
}

/// Fills a buffer that the caller may decline by passing null.
unsafe fn fill_points(buffer: Option<&mut TfBuffer>, points: &[Vec3]) -> CallResult {
    let points: Vec<_> = points.iter().map(|&it| TfVec3::from(it)).collect();
    buffer.map_or(Ok(()), |it| unsafe { it.fill(&points) })
}

/// Fills a buffer that the caller may decline by passing null.
unsafe fn fill_lanes(buffer: Option<&mut TfBuffer>, lanes: &[LaneId]) -> CallResult {
    let lanes: Vec<TfLane> = lanes.iter().map(|it| it.to_bits()).collect();
    buffer.map_or(Ok(()), |it| unsafe { it.fill(&lanes) })
}

/// Finds the lane or connector that is nearest to a position, or gives TF_STATUS_NOTHING. `heading`
/// may be null. Otherwise only lanes that run within a right angle of it count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_nearest_lane(
    service: Option<&TfService>,
    frame: TfFrame,
    position: TfVec3,
    heading: Option<&f32>,
    point: *mut TfLanePoint,
) -> TfStatus {
    call_unlocked(service, |objects| {
        let frame = frame_of(objects, frame)?;
        let find = || {
            let found = frame.roads().nearest_lane(position.into(), heading.copied())?;
            let found = found.ok_or_else(nothing)?;
            Ok(TfLanePoint {
                size: 0,
                heading: found.heading,
                lane: found.lane.to_bits(),
                position: found.position.into(),
                along: found.along,
                offset: found.offset,
                distance: found.distance,
            })
        };
        unsafe { write_struct(point, "point", find) }
    })
}

/// Writes a lane's figures and the lanes beside it, and lists its centre line, each point as a
/// TfVec3. `points` may be null. A lane that has changed or gone gives TF_STATUS_NOTHING.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_lane(
    service: Option<&TfService>,
    frame: TfFrame,
    lane: TfLane,
    info: *mut TfLaneInfo,
    points: Option<&mut TfBuffer>,
) -> TfStatus {
    call_unlocked(service, |objects| {
        let frame = frame_of(objects, frame)?;
        let id = LaneId::from_bits(lane);
        let roads = frame.roads();
        let (lane, neighbours) = roads.lane(id).zip(roads.neighbours(id)).ok_or_else(nothing)?;
        let own = TfLaneInfo {
            size: 0,
            length: lane.length,
            width: lane.width,
            speed: lane.speed,
            left: neighbours.left.map_or(0, LaneId::to_bits),
            right: neighbours.right.map_or(0, LaneId::to_bits),
            oncoming: neighbours.oncoming.map_or(0, LaneId::to_bits),
            turn: inline_text(&lane.turn.map(|it| it.to_string()).unwrap_or_default()),
        };
        unsafe {
            write_struct(info, "info", || Ok(own))?;
            fill_points(points, lane.points)
        }
    })
}

/// Lists the lanes that start where a lane ends, and those that end where it starts, each as a
/// TfLane. Either buffer may be null. A lane that has changed or gone gives TF_STATUS_NOTHING.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_lane_connections(
    service: Option<&TfService>,
    frame: TfFrame,
    lane: TfLane,
    successors: Option<&mut TfBuffer>,
    predecessors: Option<&mut TfBuffer>,
) -> TfStatus {
    call_unlocked(service, |objects| {
        let neighbours = frame_of(objects, frame)?.roads().neighbours(LaneId::from_bits(lane));
        let neighbours = neighbours.ok_or_else(nothing)?;
        unsafe {
            fill_lanes(successors, &neighbours.successors)
                .and(fill_lanes(predecessors, &neighbours.predecessors))
        }
    })
}

/// Finds the route that a car would take now between two positions, or gives TF_STATUS_NOTHING. It
/// lists the route's line, each point as a TfVec3, and its lanes, each as a TfLane. Either buffer
/// may be null. If one is too small, both still get their `length`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_road_route(
    service: Option<&TfService>,
    frame: TfFrame,
    from: TfVec3,
    to: TfVec3,
    info: *mut TfRouteInfo,
    points: Option<&mut TfBuffer>,
    lanes: Option<&mut TfBuffer>,
) -> TfStatus {
    call_unlocked(service, |objects| {
        let route = frame_of(objects, frame)?.roads().route(from.into(), to.into())?;
        let route = route.ok_or_else(nothing)?;
        let own = TfRouteInfo { size: 0, length: route.length, seconds: route.seconds };
        unsafe {
            write_struct(info, "info", || Ok(own))?;
            fill_points(points, &route.points).and(fill_lanes(lanes, &route.lanes))
        }
    })
}
