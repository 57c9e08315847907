//! A vehicle's place on the lanes, and its way ahead.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{
    car::Car,
    chart::{CHANGE_ROOM, Chart},
    itinerary::Itinerary,
};
use crate::roads::{Piece, Pose, Roads};

/// Metres sideways for each metre ahead: in an easy change of lane, and at most.
pub(super) const GENTLE: f32 = 0.12;
pub(super) const STEEP: f32 = 0.55;

/// The grant of one way through a junction.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Pass {
    pub connector: u32,
    pub slot: u16,
    /// Where two ways cross, the earlier grant goes first.
    pub sequence: u64,
    /// Metres from the vehicle's middle to the connector's start.
    pub ahead: f32,
    /// Whether an earlier grant may still be in its way.
    pub has_elders: bool,
}

/// Where a drive ends, on the last lane of its route.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct End {
    pub along: f32,
    pub offset: f32,
}

/// An overtaking by the oncoming lane.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Overtaking {
    /// How far along its own lane it pulls in again.
    pub until: f32,
    pub offset: f32,
    /// The stretch of the other lane that it has reserved.
    pub lane: u32,
    pub span: [f32; 2],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Track {
    pub lane: u32,
    pub along: f32,
    /// Metres to the right of the lane's middle, where it means to be, and how steeply it gets there.
    pub offset: f32,
    pub aim: f32,
    pub rate: f32,
    /// Metres that it points to the right for each metre ahead.
    pub slant: f32,
    /// Two ordinary lanes in a row are a change of lane.
    pub route: Itinerary,
    /// The last lane of its route, and the position for which that was chosen. Absent while it needs a route.
    pub bound: Option<(u32, Vec3)>,
    pub end: Option<End>,
    /// In the order of its route.
    pub passes: SmallVec<[Pass; 2]>,
    /// The lane that it is changing out of, and how far to the right of the new one that lies.
    pub leaving: Option<(u32, f32)>,
    pub overtaking: Option<Overtaking>,
    /// Metres to whatever stands in its way, and whether that is meant to stand.
    pub obstacle: Option<(f32, bool)>,
    pub gives_room: bool,
    /// Whether no route leads on from its lane, so that it must wait for a gap in the next.
    pub must_change: bool,
    /// Seconds for which it takes no turns at pinches and with earlier grants, since that led to a ring.
    pub squeezing: f32,
    /// By probe, the lane and the piece of it that were last found. A search waits on memory.
    #[serde(skip)]
    pub pieces: [(u32, Piece); 3],
}

/// The points of its way that a vehicle needs at every step.
#[derive(Clone, Copy)]
pub(super) enum Probe {
    Rear,
    Front,
    Target,
}

/// The line between two points of a vehicle's way.
#[derive(Clone, Copy)]
pub(super) struct Chord {
    pub middle: Pose,
    /// The most metres by which that can lie inside a bend.
    pub cut: f32,
}

impl Track {
    /// Its own lane and those that follow end to end, each with the metres from the vehicle's middle to its start.
    pub fn onward(&self, chart: &Chart) -> impl Iterator<Item = (u32, f32)> {
        let mut rest = self.route.lanes(0);
        std::iter::successors(Some((self.lane, -self.along)), move |&(lane, start)| {
            let (own, next) = (&chart.lanes[lane as usize], rest.next()?);
            (own.is_connector() || chart.lanes[next as usize].is_connector())
                .then_some((next, start + own.length))
        })
    }

    /// The lane in which it has room to wait, and the metres from its middle to that lane's end.
    pub fn resting(&self, chart: &Chart) -> (u32, f32) {
        let length = |lane: u32| chart.lanes[lane as usize].length;
        self.passes.last().map_or((self.lane, length(self.lane) - self.along), |pass| {
            let lane = chart.lanes[pass.connector as usize].to;
            (lane, pass.ahead + length(pass.connector) + length(lane))
        })
    }

    /// How many lanes of its route lie beyond that one.
    pub fn beyond(&self, chart: &Chart) -> usize {
        let Some(last) = self.passes.last() else { return self.route.len() };
        let exit = last.ahead + chart.lanes[last.connector as usize].length;
        match self
            .route
            .lanes(0)
            .take(2 * self.passes.len())
            .position(|lane| lane == last.connector)
        {
            Some(at) if exit > 0.0 => self.route.len() - at - 2,
            _ => self.route.len() - usize::from(self.lane == last.connector),
        }
    }

    /// The lane of its route that follows the one in which it can wait.
    pub fn next(&self, chart: &Chart) -> Option<u32> {
        self.route.get(self.route.len() - self.beyond(chart))
    }

    /// Metres short of that lane's end at which it waits. One that has to change out of it keeps the room to.
    pub fn setback(&self, resting: u32, chart: &Chart) -> f32 {
        let lane = &chart.lanes[resting as usize];
        let most = (lane.length - CHANGE_ROOM).max(0.0);
        let is_changing =
            || self.next(chart).is_some_and(|it| !chart.lanes[it as usize].is_connector());
        if lane.setback > most && is_changing() { most } else { lane.setback }
    }

    /// The middle of its way, so many metres ahead of its own middle, or behind. Past what is known, that runs straight on.
    pub fn point(&mut self, probe: Probe, metres: f32, roads: &Roads) -> Pose {
        let (position, piece) = self.probe(probe, metres, roads);
        Pose { position, direction: piece.direction() }
    }

    fn probe(&mut self, probe: Probe, metres: f32, roads: &Roads) -> (Vec3, &Piece) {
        let chart = roads.chart();
        let (lane, start) = match self.along + metres {
            ..0.0 => {
                let own = &chart.lanes[self.lane as usize];
                let before = self
                    .passes
                    .iter()
                    .map(|pass| pass.connector)
                    .find(|&it| chart.lanes[it as usize].to == self.lane);
                if own.is_connector() { Some(own.from) } else { before }
                    .map(|lane| (lane, -self.along - chart.lanes[lane as usize].length))
            }
            _ => self.onward(chart).take_while(|it| it.1 <= metres).last(),
        }
        .unwrap_or((self.lane, -self.along));
        let (along, known) = (metres - start, &mut self.pieces[probe as usize]);
        if known.0 != lane || !known.1.holds(along) {
            let pieces = chart.pieces.of(lane);
            *known = (
                lane,
                pieces[pieces.partition_point(|it| it.ends_by(along)).min(pieces.len() - 1)],
            );
        }
        (known.1.position(along), &known.1)
    }

    /// How a vehicle whose axles are both on its way lies, so many metres on.
    pub fn chord(&mut self, metres: f32, wheelbase: f32, roads: &Roads) -> Chord {
        let rear = self.probe(Probe::Rear, metres - wheelbase / 2.0, roads).0;
        let (front, piece) = self.probe(Probe::Front, metres + wheelbase / 2.0, roads);
        let direction = (front - rear).truncate().try_normalize();
        Chord {
            middle: Pose {
                position: rear.midpoint(front),
                direction: direction.unwrap_or_else(|| piece.direction()),
            },
            cut: (wheelbase * wheelbase - front.distance_squared(rear)).max(0.0).sqrt() / 2.0,
        }
    }

    pub fn go(&mut self, metres: f32, chart: &Chart) {
        self.along += metres;
        self.passes.iter_mut().for_each(|pass| pass.ahead -= metres);
        while self.along > chart.lanes[self.lane as usize].length
            && let Some((next, start)) = { self.onward(chart).nth(1) }
            && (chart.lanes[self.lane as usize].is_connector()
                || self.passes.iter().any(|pass| pass.connector == next))
        {
            (self.lane, self.along, self.leaving, self.overtaking) = (next, -start, None, None);
            self.route.edit(Vec::pop);
        }
    }

    /// How far it reaches to either side, now and where it means to be.
    pub fn band(&self, car: &Car) -> [f32; 2] {
        let swing = self.slant.abs() * car.half();
        [
            self.aim.min(self.offset - swing) - car.breadth(),
            self.aim.max(self.offset + swing) + car.breadth(),
        ]
    }
}
