//! A vehicle's place on the lanes, and its way ahead.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_messages::AgentId;

use super::chart::Chart;
use crate::roads::{Pose, Roads};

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
    /// The lanes to come, the next one last. Two ordinary ones in a row are a change of lane.
    pub route: Vec<u32>,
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
    /// A vehicle at a pinch that it no longer waits for, since they were in a ring.
    pub squeezes_past: Option<AgentId>,
}

impl Track {
    /// Its own lane and those that follow end to end, each with the metres from the vehicle's middle to its start.
    pub fn onward(&self, chart: &Chart) -> impl Iterator<Item = (u32, f32)> {
        let mut rest = self.route.iter().rev();
        std::iter::successors(Some((self.lane, -self.along)), move |&(lane, start)| {
            let (own, &next) = (&chart.lanes[lane as usize], rest.next()?);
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
            .iter()
            .rev()
            .take(2 * self.passes.len())
            .position(|&lane| lane == last.connector)
        {
            Some(at) if exit > 0.0 => self.route.len() - at - 2,
            _ => self.route.len() - usize::from(self.lane == last.connector),
        }
    }

    /// The lane of its route that follows the one in which it can wait.
    pub fn next(&self, chart: &Chart) -> Option<u32> {
        self.beyond(chart).checked_sub(1).map(|at| self.route[at])
    }

    /// The middle of its way, so many metres ahead of its own middle, or behind. Past what is known, that runs straight on.
    pub fn point(&self, metres: f32, roads: &Roads) -> Pose {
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
        let along = metres - start;
        roads.lanes[lane as usize]
            .line
            .pose(along)
            .ahead(along - along.clamp(0.0, chart.lanes[lane as usize].length))
    }

    /// Where a vehicle whose axles are both on its way has its middle.
    pub fn chord(&self, wheelbase: f32, roads: &Roads) -> Pose {
        let [rear, front] =
            [self.point(-wheelbase / 2.0, roads), self.point(wheelbase / 2.0, roads)];
        Pose {
            position: rear.position.midpoint(front.position),
            direction: (front.position - rear.position).truncate().normalize_or(front.direction),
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
            self.route.pop();
        }
    }

    /// How far it reaches to either side, now and where it means to be.
    pub fn band(&self, breadth: f32) -> [f32; 2] {
        [self.offset.min(self.aim) - breadth, self.offset.max(self.aim) + breadth]
    }
}
