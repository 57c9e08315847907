//! Decides whether a walker on the kerb or the traffic goes first.
//!
//! At a red light the walker goes only through a long gap. Anywhere else, the rule that orders the
//! claims at a junction decides. Each side moves as a group: those who wait together count the
//! longest wait among them, and the vehicles behind one that has its turn share that turn.

use smallvec::SmallVec;
use townsfolk_messages::AgentId;
use townsfolk_world::{bodies::Walk, roads::LanePosition};

use super::{BERTH, Lookout, Oncoming, look_ahead};
use crate::{
    junctions::{CrossingCall, travel_time, walker_goes_first},
    kinematics::STANDING,
    network::RightOfWay,
    occupancy::MarkKind,
    shared::Signals,
};

/// The metres between the points of its route at which a walker looks for lanes, and the most such
/// points.
const ACROSS_THE_ROAD: (f32, u8) = (2.5, 5);
/// The seconds for which a lane must stay clear after a walker has reached it: if the walker gives
/// way, and if it crosses against the light.
const ACCEPTED_GAP: f32 = 3.0;
const AGAINST_THE_LIGHT: f32 = 5.0;
/// The seconds after which a walker no longer heeds a red light.
const PATIENCE_AT_RED: f32 = 120.0;
/// The most seconds that a walker waits for a vehicle that stands in its way.
const PATIENCE_AT_A_VEHICLE: f32 = 6.0;
/// The seconds for which a walker hopes for a gap, before it has the traffic stop.
const ASK_AFTER: f32 = 3.0;
/// People who wait within this many metres of each other along a lane wait together.
const TOGETHER: f32 = 6.0;

/// A place at which a walker's route meets a lane, and the seconds of walking to it.
type Meeting = (LanePosition, f32);

impl Lookout<'_> {
    /// Whether a walker must stay on the kerb. If so, the traffic is told what it waits for.
    /// `is_in_danger` says that a vehicle on the nearest lane could not stop.
    pub(super) fn wait_at_kerb(&mut self, who: AgentId, walk: &Walk, is_in_danger: bool) -> bool {
        let Signals { world, network, .. } = self.signals;
        let rules = &world.settings.traffic;
        let lanes = self.lanes_across(walk);
        let crossing = lanes.iter().find_map(|it| self.crossing_at(&it.0));
        let red = crossing.filter(|&it| !self.signals.may_cross(it));
        if let Some(crossing) = red.filter(|_| walk.waited < PATIENCE_AT_RED) {
            let must_wait =
                is_in_danger || self.arriving(&lanes, AGAINST_THE_LIGHT).next().is_some();
            if must_wait {
                match CrossingCall::at(crossing, &world.roads, network) {
                    Some(call) => self.users.calls.push(call),
                    None => self.users.buttons.push(crossing),
                }
            }
            return must_wait;
        }

        let others_waited = self.longest_giving_way(&lanes);
        let waited = walk.waited.max(others_waited.unwrap_or(0.0));
        let mut is_blocked = false;
        // Whether the traffic has its turn, or `None` if no vehicle is coming.
        let mut traffics_turn = None;
        for vehicle in self.arriving(&lanes, ACCEPTED_GAP) {
            let is_moving = vehicle.speed > STANDING;
            is_blocked |= !is_moving && vehicle.gap < BERTH && waited < PATIENCE_AT_A_VEHICLE;
            if is_moving || vehicle.has_its_turn {
                let has_turn = vehicle.has_its_turn || others_waited.is_some();
                traffics_turn = traffics_turn.max(Some(has_turn));
            }
        }
        let right_of_way = if crossing.is_some() { RightOfWay::Has } else { RightOfWay::Yields };
        let is_giving_way = traffics_turn.is_some_and(|has_turn| {
            !walker_goes_first(waited, right_of_way, has_turn.into(), rules)
        });
        let is_asking = !is_giving_way && is_in_danger && waited >= ASK_AFTER;
        if is_asking || is_giving_way && traffics_turn == Some(true) {
            for (at, _) in &lanes {
                // A junction refuses further claims for a walker. On a link, each driver stops.
                let is_link = network.edges.is_link(network.edges.at(at.lane, at.along).0);
                let kind = match is_asking && is_link {
                    true => MarkKind::PedestrianComing,
                    false => MarkKind::PedestrianWaiting { waited: walk.waited, is_giving_way },
                };
                self.mark(who, kind, at);
            }
        }
        is_giving_way || is_in_danger || is_blocked
    }

    /// Returns the lanes that a walker meets between this kerb and the next.
    fn lanes_across(&self, walk: &Walk) -> SmallVec<[Meeting; 8]> {
        let (stride, count) = ACROSS_THE_ROAD;
        let mut lanes = SmallVec::<[Meeting; 8]>::new();
        for metres in (0..count).map(|it| look_ahead(walk) + stride * f32::from(it)) {
            let mut under = self.lanes_under(walk.ahead(metres)).peekable();
            if under.peek().is_none() {
                break;
            }
            for at in under {
                if lanes.iter().all(|it| it.0.lane != at.lane) {
                    lanes.push((at, metres / walk.speed));
                }
            }
        }
        lanes
    }

    /// Returns the vehicles that could be at one of these places less than `gap` seconds after the
    /// walker.
    fn arriving(&self, lanes: &[Meeting], gap: f32) -> impl Iterator<Item = Oncoming> {
        let world = self.signals.world;
        let acceleration = world.settings.traffic.acceleration;
        lanes.iter().flat_map(move |(at, seconds)| {
            let edges = &self.signals.network.edges;
            let limit = edges[edges.at(at.lane, at.along).0].speed;
            self.oncoming(at).filter(move |it| {
                travel_time(it.gap, it.speed, acceleration, limit.max(it.speed)) < seconds + gap
            })
        })
    }

    /// Returns the longest wait, in seconds, of the people who let the traffic have its turn at
    /// these places.
    fn longest_giving_way(&self, lanes: &[Meeting]) -> Option<f32> {
        let marks = lanes.iter().flat_map(|(at, _)| {
            let (edge, along) = self.signals.network.edges.at(at.lane, at.along);
            self.occupancy.marks.on(edge).filter(move |it| (it.span[0] - along).abs() < TOGETHER)
        });
        let waits = marks.filter_map(|it| match it.kind {
            MarkKind::PedestrianWaiting { waited, is_giving_way: true } => Some(waited),
            _ => None,
        });
        waits.reduce(f32::max)
    }
}
