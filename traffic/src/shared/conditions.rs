//! The state of the roads that routes and speeds depend on: speed zones, closures, and the delays
//! that vehicles have measured.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use townsfolk_messages::Tick;
use townsfolk_world::{paged::PagedList, roads::Roads};

use super::{Area, AreaSet};
use crate::network::{CRAWL, DrivingNetwork, Edge, EdgeId, Renumbering, RouteArc};

/// The seconds in which a delay that nobody measures again fades to nothing.
const DELAY_FADES_IN: f32 = 300.0;
/// The weight of one vehicle's measurement in a link's moving average.
const MEASUREMENT_WEIGHT: f32 = 0.3;

/// A vehicle's report of the time that it has lost on an edge, in seconds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum DelayReport {
    /// The vehicle has left the link.
    Measured(EdgeId, f32),
    /// The vehicle is still held up on the edge, or has turned back from it.
    AtLeast(EdgeId, f32),
}

/// A delay in seconds, and the second of simulated time in which it was last reported.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Delay(f32, u32);

impl Delay {
    #[inline]
    fn at(self, second: u32) -> f32 {
        self.0 * (1.0 - second.saturating_sub(self.1) as f32 * (1.0 / DELAY_FADES_IN)).max(0.0)
    }
}

/// The restrictions and the delays of every edge. Frames share it, so its tables are paged.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RoadConditions {
    /// The moving average of the time that vehicles lose on each link.
    link_delays: PagedList<Delay, 256>,
    /// The delays of the few crossing edges that something has blocked.
    crossing_delays: BTreeMap<EdgeId, Delay>,
    #[serde(skip)]
    limits: Limits,
}

/// The speed limits that restrictions have set.
#[derive(Clone, Default)]
struct Limits {
    /// The limit of each restricted lane in metres a second, which is 0 if it is closed.
    by_lane: PagedList<Option<f32>, 256>,
    /// The number of restricted lanes.
    count: u32,
    /// A hash of the set of closed lanes, which is 0 if there are none.
    closures: u64,
    /// The same for each area. It is empty until a lane has been closed.
    closures_by_area: Vec<u64>,
}

/// Returns the second of simulated time that a tick is in.
pub fn second_of(now: Tick, step: f32) -> u32 {
    (now.0 as f64 * f64::from(step)) as u32
}

impl RoadConditions {
    /// Returns the delays of the edges that a new network has too.
    pub fn renumbered(&self, ids: &Renumbering) -> Self {
        let mut new = Self::default();
        for link in 0..self.link_delays.size() {
            if let Some((id, delay)) = ids.edge(link).zip(self.link_delays.get(link)) {
                new.link_delays.set(id, delay);
            }
        }
        let crossing = self.crossing_delays.iter();
        new.crossing_delays = crossing.filter_map(|(&id, &it)| Some((ids.edge(id)?, it))).collect();
        new
    }

    /// Returns a number that changes when a lane is closed or opened, and routes must be checked.
    #[inline]
    pub fn revision(&self) -> u32 {
        self.closures() as u32
    }

    #[inline]
    fn limit(&self, lane: u32) -> Option<f32> {
        self.limits.by_lane.get(lane).flatten()
    }

    /// Sets a lane's speed limit, or with `None` lifts it. Returns whether that is a change.
    pub fn set_limit(&mut self, lane: u32, limit: Option<f32>, roads: &Roads) -> bool {
        let before = self.limit(lane);
        let Limits { by_lane, count, closures, closures_by_area } = &mut self.limits;
        by_lane.set(lane, limit);
        *count = *count + u32::from(limit.is_some()) - u32::from(before.is_some());
        if (limit == Some(0.0)) != (before == Some(0.0)) {
            let hash = roads.stable_id(lane as usize);
            *closures ^= hash;
            closures_by_area.resize(Area::COUNT, 0);
            closures_by_area[Area::of(&roads.lanes[lane as usize]).index()] ^= hash;
        }
        limit != before
    }

    pub fn lift_all_limits(&mut self) {
        self.limits = Limits::default();
    }

    /// Returns a fingerprint of the closed lanes, which is 0 if there are none.
    pub fn closures(&self) -> u64 {
        self.limits.closures
    }

    /// Returns the same for the lanes of some areas.
    pub fn closures_in(&self, areas: AreaSet) -> u64 {
        let hashes = areas.indices().filter_map(|it| self.limits.closures_by_area.get(it));
        hashes.fold(0, |all, it| all ^ it)
    }

    pub fn has_closures(&self) -> bool {
        self.closures() != 0
    }

    pub fn is_closed(&self, edge: &Edge) -> bool {
        self.limit(edge.lane) == Some(0.0)
    }

    /// Returns an edge's speed limit. A lane that has been closed under a vehicle is left at a
    /// crawl.
    pub fn speed_on(&self, edge: &Edge) -> f32 {
        match self.limit(edge.lane) {
            None => edge.speed,
            Some(0.0) => CRAWL,
            Some(limit) => edge.speed.min(limit),
        }
    }

    pub fn report(&mut self, report: DelayReport, second: u32, network: &DrivingNetwork) {
        let (DelayReport::Measured(edge, seconds) | DelayReport::AtLeast(edge, seconds)) = report;
        let after = |before: f32| match report {
            DelayReport::Measured(..) => before + MEASUREMENT_WEIGHT * (seconds - before),
            DelayReport::AtLeast(..) => before.max(seconds),
        };
        if network.edges.is_link(edge) {
            self.link_delays.set(edge, Delay(after(self.measured_delay(edge, second)), second));
        } else {
            let delay = self.crossing_delays.entry(edge).or_default();
            *delay = Delay(after(delay.at(second)), second);
        }
    }

    /// Forgets the delays of crossing edges that have faded.
    pub fn forget_faded(&mut self, second: u32) {
        self.crossing_delays.retain(|_, delay| delay.at(second) > 0.0);
    }

    /// Returns the seconds that vehicles have lately lost on an edge, if it is a link that has had
    /// any.
    #[inline]
    pub(crate) fn measured_delay(&self, edge: EdgeId, second: u32) -> f32 {
        self.link_delays.get(edge).map_or(0.0, |it| it.at(second))
    }

    /// Returns the seconds that a step from a link takes beyond its usual time. It is infinite if
    /// the step enters a closed lane.
    #[inline]
    pub fn delay(
        &self,
        from: EdgeId,
        arc: &RouteArc,
        network: &DrivingNetwork,
        second: u32,
    ) -> f32 {
        let measured = self.measured_delay(arc.exit, second);
        if self.limits.count == 0 && self.crossing_delays.is_empty() {
            return measured;
        }
        let restricted = |id: &EdgeId| {
            let edge = &network.edges[*id];
            let blocked = self.crossing_delays.get(id).map_or(0.0, |it| it.at(second));
            match self.limit(edge.lane) {
                Some(0.0) if edge.lane == network.edges[from].lane => blocked,
                Some(0.0) => f32::INFINITY,
                Some(limit) => blocked + (edge.length / limit - edge.length / edge.speed).max(0.0),
                None => blocked,
            }
        };
        measured
            + network.graph.vias.of(arc.via).iter().chain([&arc.to]).map(restricted).sum::<f32>()
    }
}
