//! A read-only view of the road network that is derived from a world's roads.

use glam::Vec3;
use townsfolk_content::{Control, Turn, WayDef};
pub use townsfolk_traffic::Aspect;
use townsfolk_world::roads as inner;

use crate::World;

impl World {
    /// Returns the world's lanes, junctions, crossings and pavements.
    pub fn roads(&self) -> Roads<'_> {
        Roads(&self.built.roads)
    }
}

/// The road network that is derived from a world's roads. Its parts refer to lanes and crossings by
/// index.
#[derive(Clone, Copy)]
pub struct Roads<'a>(&'a inner::Roads);

/// A lane, or a connector that leads through a junction from one lane to another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lane<'a> {
    /// The centre line, in the direction of travel.
    pub points: &'a [Vec3],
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
        self.0.lanes.iter().map(|lane| {
            let conflicts = lane.connector.iter().flat_map(|connector| &connector.conflicts);
            Lane {
                points: lane.line.points(),
                width: lane.width,
                speed: lane.speed,
                turn: lane.connector.as_ref().map(|connector| connector.turn),
                next: &lane.next,
                yields_to: conflicts.filter(|it| it.yields).map(|it| it.other).collect(),
                must_stop: lane.connector.as_ref().is_some_and(|connector| connector.must_stop),
                is_connected: lane.is_connected,
            }
        })
    }

    /// Returns every junction.
    pub fn junctions(self) -> impl ExactSizeIterator<Item = Junction<'a>> {
        let phase = |phase: &'a inner::SignalPhase| Phase {
            seconds: phase.seconds,
            protected: &phase.protected,
            permitted: &phase.permitted,
            walk: &phase.walk,
        };
        self.0.junctions.iter().map(move |junction| Junction {
            position: junction.position,
            control: junction.control,
            connectors: &junction.connectors,
            phases: junction.phases.iter().map(phase).collect(),
        })
    }

    /// Returns every crossing.
    pub fn crossings(self) -> impl ExactSizeIterator<Item = Crossing<'a>> {
        self.0.crossings.iter().map(|crossing| Crossing {
            ends: crossing.ends,
            width: crossing.width,
            has_signals: crossing.has_signals,
            is_marked: crossing.is_marked,
            lanes: &crossing.lanes,
        })
    }

    /// Returns the centre line of each road, with its width in metres from kerb to kerb.
    pub fn carriageways(self) -> impl Iterator<Item = (&'a [Vec3], f32)> {
        self.0.carriageways.iter().map(|(line, width)| (line.points(), *width))
    }

    /// Returns the centre line of each parking strip, with its width in metres.
    pub fn parking(self) -> impl Iterator<Item = (&'a [Vec3], f32)> {
        self.0.parking.iter().map(|strip| (strip.line.points(), strip.width))
    }

    /// Returns the walkable ways that the roads add: pavements, crossings and shared carriageways.
    pub fn ways(self) -> &'a [WayDef] {
        &self.0.ways
    }
}
