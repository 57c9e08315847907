//! What a game asks of the roads: the nearest lane, a lane's neighbours, and a route.

use std::fmt;

use glam::{Vec2, Vec3};
use serde::{Serialize, Serializer};
use townsfolk_content::{Side, check_position};

use super::{Lane, Roads};
use crate::Error;

/// Identifies a lane or a connector by its shape.
///
/// A lane keeps its id across chunks, reloads and saves, for as long as its centre line stays the
/// same. Once that has changed or gone, the id finds no lane. A lane's index has no such guarantee.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaneId(u64);

impl LaneId {
    /// Returns the id as a number, which is never 0 for a lane that exists.
    pub fn to_bits(self) -> u64 {
        self.0
    }

    /// Returns the id for which [`to_bits`](Self::to_bits) gave this number.
    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

/// An id is shown as 16 hexadecimal digits.
impl fmt::Display for LaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for LaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LaneId({self})")
    }
}

/// An id is written as text, because many readers of JSON round a number that is so large.
impl Serialize for LaneId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The point of a lane's centre line that is nearest to some position.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LanePoint {
    /// The lane or connector.
    pub lane: LaneId,
    /// The point itself.
    pub position: Vec3,
    /// The direction of travel there, in radians anticlockwise from east.
    pub heading: f32,
    /// The metres from the lane's start to the point.
    pub along: f32,
    /// The metres by which the position lies to the right of the lane. It is negative on the left.
    pub offset: f32,
    /// The metres from the position to the point.
    pub distance: f32,
}

/// The lanes that touch one lane. Left and right are as its drivers see them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LaneNeighbours {
    /// The adjacent lane on the left, if it runs the same way.
    pub left: Option<LaneId>,
    /// The adjacent lane on the right, if it runs the same way.
    pub right: Option<LaneId>,
    /// The nearest lane of the same road that runs the other way.
    pub oncoming: Option<LaneId>,
    /// The lanes that start where this one ends. Those of an ordinary lane are connectors.
    pub successors: Vec<LaneId>,
    /// The lanes that end where this one starts.
    pub predecessors: Vec<LaneId>,
}

/// The way that a car would drive between two positions.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Route {
    /// The lanes and connectors, in order. Each is a successor of the one before, or lies beside it.
    pub lanes: Vec<LaneId>,
    /// The line along those lanes, from the route's start to its end.
    pub points: Vec<Vec3>,
    /// The length of that line, in metres.
    pub length: f32,
    /// An estimate of the time that a car takes, in simulated seconds.
    pub seconds: f32,
}

impl<'a> Roads<'a> {
    pub(super) fn id_of(self, index: usize) -> LaneId {
        LaneId(self.world.roads.stable_id(index))
    }

    /// Returns the lane or connector with this id, unless it has changed or gone.
    pub fn lane(self, id: LaneId) -> Option<Lane<'a>> {
        self.world.roads.lane_with_stable_id(id.0).map(|index| self.lane_at(index))
    }

    /// Finds the lane or connector that is nearest to a position, however far away that is.
    ///
    /// With a `heading`, in radians anticlockwise from east, only lanes that run within a right
    /// angle of it count. Returns `None` if there is no such lane.
    pub fn nearest_lane(
        self,
        position: Vec3,
        heading: Option<f32>,
    ) -> Result<Option<LanePoint>, Error> {
        check_position(position).map_err(Error::Invalid)?;
        if let Some(heading) = heading.filter(|it| !it.is_finite()) {
            return Err(Error::Invalid(format!("heading {heading} is not a finite number")));
        }
        let facing = heading.map(Vec2::from_angle);
        let nearest = self.world.roads.nearest_by(position, |at| {
            let is_fit = facing.is_none_or(|facing| facing.dot(at.direction) > 0.0);
            is_fit.then(|| (at.foot.distance(position), at))
        });
        Ok(nearest.map(|at| LanePoint {
            lane: self.id_of(at.lane as usize),
            position: at.foot,
            heading: at.direction.to_angle(),
            along: at.along,
            offset: at.offset,
            distance: at.foot.distance(position),
        }))
    }

    /// Returns the neighbours of the lane with this id, unless it has changed or gone.
    pub fn neighbours(self, id: LaneId) -> Option<LaneNeighbours> {
        let roads = &self.world.roads;
        let lane = &roads.lanes[roads.lane_with_stable_id(id.0)?];
        let id_of = |index: usize| self.id_of(index);
        let [kerbside, offside] = lane.beside.map(|it| it.map(id_of));
        let keeps_left = self.world.settings.world.drive_on == Side::Left;
        let [left, right] = if keeps_left { [kerbside, offside] } else { [offside, kerbside] };
        Some(LaneNeighbours {
            left,
            right,
            oncoming: lane.oncoming.map(id_of),
            successors: lane.next.iter().copied().map(id_of).collect(),
            predecessors: lane.previous.iter().copied().map(id_of).collect(),
        })
    }

    /// Finds the route that a car would take, from the lane that is nearest to `from` to the open
    /// lane that is nearest to `to`. Returns `None` if no route leads there.
    ///
    /// The route keeps to one-way streets and turn restrictions. The roads of a
    /// [frame](crate::Frame::roads) also allow for closures, speed zones and measured delays.
    ///
    /// The search runs on the calling thread. If the world has never had a vehicle, the first call
    /// also prepares its roads for driving, which takes far longer than a search.
    pub fn route(self, from: Vec3, to: Vec3) -> Result<Option<Route>, Error> {
        check_position(from).and(check_position(to)).map_err(Error::Invalid)?;
        let route = townsfolk_traffic::road_route(self.world, self.conditions, [from, to]);
        Ok(route.map(|route| Route {
            lanes: route.lanes.iter().map(|&lane| self.id_of(lane as usize)).collect(),
            points: route.line.points().to_vec(),
            length: route.line.length(),
            seconds: route.seconds,
        }))
    }
}
