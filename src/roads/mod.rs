//! A read-only view of the road network that is derived from a world's roads.

mod queries;

use std::sync::Arc;

use glam::Vec3;
use townsfolk_content::{Control, Turn, WayDef};
pub use townsfolk_traffic::Aspect;
use townsfolk_world::roads as inner;

pub use self::queries::{LaneId, LaneNeighbours, LanePoint, Route};
use crate::{Frame, Tick, World};

impl World {
    /// Returns the world's lanes, junctions, crossings and pavements.
    pub fn roads(&self) -> Roads<'_> {
        Roads { world: &self.built, conditions: None }
    }
}

impl Frame {
    /// Returns the roads of the world that the town was in at this tick. Their routes allow for the
    /// closures, the speed zones and the delays that there were then.
    pub fn roads(&self) -> Roads<'_> {
        let conditions = Some((&self.publication.road_conditions, self.tick()));
        Roads { world: &self.static_data.world, conditions }
    }
}

/// The road network that is derived from a world's roads.
///
/// Its parts refer to lanes and crossings by index, and an index holds only for one world. To keep
/// hold of a lane while chunks come and go, keep its [`LaneId`].
#[derive(Clone, Copy)]
pub struct Roads<'a> {
    world: &'a Arc<townsfolk_world::World>,
    /// The state of the roads, and its tick, if they are those of a running town.
    conditions: Option<(&'a Arc<townsfolk_traffic::RoadConditions>, Tick)>,
}

/// A lane, or a connector that leads through a junction from one lane to another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lane<'a> {
    /// The id, which outlasts changes to other roads.
    pub id: LaneId,
    /// The lane's place in [`Roads::lanes`], which holds only for this world.
    pub index: usize,
    /// The centre line, in the direction of travel.
    pub points: &'a [Vec3],
    /// The length of the centre line, in metres.
    pub length: f32,
    /// The width, in metres.
    pub width: f32,
    /// The speed limit, in metres a second.
    pub speed: f32,
    /// Which way the lane turns, if it is a connector.
    pub turn: Option<Turn>,
    /// The lanes that start where this one ends.
    pub next: &'a [usize],
    /// The connectors that this one gives way to, unless a light says otherwise.
    pub yields_to: Vec<usize>,
    /// Whether this is a connector before which traffic must halt, as at a stop sign.
    pub must_stop: bool,
    /// Whether the lane is in the largest part of the network in which every lane can be reached
    /// from every other.
    pub is_connected: bool,
}

/// A point at which lanes are connected. Dead ends, and points where a road's profile changes, are
/// junctions too.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Junction<'a> {
    /// The centre of the junction.
    pub position: Vec3,
    /// The rule that decides who goes first.
    pub control: Control,
    /// The lanes that lead through the junction.
    pub connectors: &'a [usize],
    /// The cycle of the traffic lights. It is empty if there are none.
    pub phases: Vec<Phase<'a>>,
}

/// One step in the cycle of a junction's lights, during which some of them are green.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Phase<'a> {
    /// How long the phase lasts.
    pub seconds: f32,
    /// The connectors that have green and give way to nobody.
    pub protected: &'a [usize],
    /// The connectors that have green, but must wait for a gap.
    pub permitted: &'a [usize],
    /// The crossings that people may use.
    pub walk: &'a [usize],
}

/// A pedestrian crossing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Crossing<'a> {
    /// The two ends, at the kerbs.
    pub ends: [Vec3; 2],
    /// The width, in metres.
    pub width: f32,
    /// Whether the crossing has lights.
    pub has_signals: bool,
    /// Whether the crossing is painted on the road. A pavement that runs over a driveway is not.
    pub is_marked: bool,
    /// The lanes that run over the crossing.
    pub lanes: &'a [usize],
}

impl<'a> Roads<'a> {
    /// Returns every lane and connector.
    pub fn lanes(self) -> impl ExactSizeIterator<Item = Lane<'a>> {
        (0..self.world.roads.lanes.len()).map(move |index| self.lane_at(index))
    }

    fn lane_at(self, index: usize) -> Lane<'a> {
        let lane = &self.world.roads.lanes[index];
        let conflicts = lane.connector.iter().flat_map(|connector| &connector.conflicts);
        Lane {
            id: self.id_of(index),
            index,
            points: lane.line.points(),
            length: lane.line.length(),
            width: lane.width,
            speed: lane.speed,
            turn: lane.connector.as_ref().map(|connector| connector.turn),
            next: &lane.next,
            yields_to: conflicts.filter(|it| it.yields).map(|it| it.other).collect(),
            must_stop: lane.connector.as_ref().is_some_and(|connector| connector.must_stop),
            is_connected: lane.is_connected,
        }
    }

    /// Returns every junction.
    pub fn junctions(self) -> impl ExactSizeIterator<Item = Junction<'a>> {
        let phase = |phase: &'a inner::SignalPhase| Phase {
            seconds: phase.seconds,
            protected: &phase.protected,
            permitted: &phase.permitted,
            walk: &phase.walk,
        };
        self.world.roads.junctions.iter().map(move |junction| Junction {
            position: junction.position,
            control: junction.control,
            connectors: &junction.connectors,
            phases: junction.phases.iter().map(phase).collect(),
        })
    }

    /// Returns every crossing.
    pub fn crossings(self) -> impl ExactSizeIterator<Item = Crossing<'a>> {
        self.world.roads.crossings.iter().map(|crossing| Crossing {
            ends: crossing.ends,
            width: crossing.width,
            has_signals: crossing.has_signals,
            is_marked: crossing.is_marked,
            lanes: &crossing.lanes,
        })
    }

    /// Returns the centre line of each road, with its width in metres from kerb to kerb.
    pub fn carriageways(self) -> impl Iterator<Item = (&'a [Vec3], f32)> {
        self.world.roads.carriageways.iter().map(|(line, width)| (line.points(), *width))
    }

    /// Returns the centre line of each parking strip, with its width in metres.
    pub fn parking(self) -> impl Iterator<Item = (&'a [Vec3], f32)> {
        self.world.roads.parking.iter().map(|strip| (strip.line.points(), strip.width))
    }

    /// Returns the walkable ways that the roads add: pavements, crossings and shared carriageways.
    pub fn ways(self) -> &'a [WayDef] {
        &self.world.roads.walkways.way
    }
}
