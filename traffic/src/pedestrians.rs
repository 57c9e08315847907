//! What people on foot and the traffic know of each other. They look a few times a second.
//!
//! A walker waits for a vehicle that could not stop, and drivers stop for a walker who is on the
//! lane or about to be. Each side lets the other go once that has waited long enough, so neither
//! starves.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, Tick};
use townsfolk_world::{
    World,
    bodies::RoadWatch,
    roads::{LanePosition, MAX_LANE_REACH, SAME_LEVEL},
    time::slow_tick::KERB_CHECK_INTERVAL,
};

use crate::{
    kinematics::STANDING,
    network::DrivingNetwork,
    occupancy::{Mark, MarkKind, Occupancy, Presence, RoadUsers, WHOLE_LANE},
    shared::{SignalStates, Signals},
};

/// The seconds ahead at which drivers see that someone is about to step out.
const FORESIGHT: [f32; 2] = [1.0, 2.0];
/// The metres beyond a crossing's edge that still count as on it.
const VERGE: f32 = 1.0;
/// A car passes a person who is this many metres from the lane's centre line.
const CLEAR_OF_CARS: f32 = 1.4;
/// The metres to either side that a driver allows for, since a walker may step round someone.
const SIDESTEP: f32 = 0.3;
/// The speed from which a person is running, in metres a second.
const RUNNING: f32 = 2.2;
/// A vehicle that has left its lane is told of everyone within this many metres.
const OFF_LANE_LOOKOUT: f32 = 25.0;
/// The further seconds for which the road must be clear, for someone to cross against the light.
const AGAINST_THE_LIGHT: f32 = 5.0;
/// The most seconds that a walker waits: for a light or moving traffic, and for a vehicle that
/// stands in its way.
const PATIENCE: [f32; 2] = [120.0, 6.0];
/// The seconds at a crossing after which drivers stop for a walker who is still on the kerb.
const WALKERS_TURN: f32 = 3.0;
/// A walker lets a vehicle have its turn if that vehicle's front is within this many metres.
const TURN_RADIUS: f32 = 11.0;
/// The metres along the road within which a walker looks for traffic.
const LOOK_UP_THE_ROAD: f32 = 90.0;

/// The traffic, as pedestrians see it in one tick.
#[derive(Clone, Serialize, Deserialize)]
pub struct TrafficHazards {
    pub(crate) occupancy: Arc<Occupancy>,
    pub(crate) signals: Arc<SignalStates>,
}

/// One region's look at the traffic, which collects the people whom drivers must be told of.
pub struct Lookout<'a> {
    signals: Signals<'a>,
    occupancy: &'a Occupancy,
    /// The vehicles that people must take special notice of.
    noticeable: Vec<&'a Presence>,
    users: RoadUsers,
}

impl<'a> Lookout<'a> {
    pub fn new(
        hazards: &'a TrafficHazards,
        world: &'a World,
        network: &'a DrivingNetwork,
        now: Tick,
    ) -> Self {
        let signals = Signals { world, network, states: &hazards.signals, now };
        Self {
            signals,
            occupancy: &hazards.occupancy,
            noticeable: hazards.occupancy.noticeable().collect(),
            users: RoadUsers::default(),
        }
    }

    pub fn into_road_users(self) -> RoadUsers {
        self.users
    }

    fn lanes_under(&self, position: Vec3) -> impl Iterator<Item = LanePosition> + use<'a> {
        let Signals { world, network, .. } = self.signals;
        let may_be =
            network.road_mask.pixel(position.truncate()).is_some_and(|(word, bit)| word & bit != 0);
        may_be.then(|| world.roads.lanes_under(position, 0.0)).into_iter().flatten()
    }

    fn crossing_at(&self, at: &LanePosition) -> Option<usize> {
        let roads = &self.signals.world.roads;
        let mut crossings = roads.lanes[at.lane as usize].crossings.iter();
        crossings
            .find(|it| (it.1 - at.along).abs() < roads.crossings[it.0].width / 2.0 + VERGE)
            .map(|it| it.0)
    }

    fn add_mark(
        &mut self,
        who: AgentId,
        kind: MarkKind,
        at: &LanePosition,
        band: [f32; 2],
        speed: f32,
    ) {
        let radius = self.signals.world.settings.walking.radius;
        let (edge, along) = self.signals.network.edges.at(at.lane, at.along);
        self.users
            .marks
            .push((edge, Mark { who, kind, span: [along - radius, along + radius], band, speed }));
    }

    /// Whether a walker at `here` must not step on to a place on a lane. One who is in the road
    /// already stops only for a vehicle that could not stop.
    fn is_unsafe(&self, at: &LanePosition, here: Vec3, waited: f32) -> bool {
        let Signals { world, network, now, .. } = self.signals;
        let (edge, along) = network.edges.at(at.lane, at.along);
        let is_at_kerb = || self.lanes_under(here).next().is_none();
        let is_at_red = || self.crossing_at(at).is_some_and(|it| !self.signals.may_cross(it));
        let queued = self.occupancy.on_or_before(edge, LOOK_UP_THE_ROAD - along, &network.edges);
        let queued = queued
            .filter(|&(it, start)| start == 0.0 || it.live_claims != 0 || it.speed > STANDING);
        let queued = queued.map(|(it, start)| {
            (start + it.rear_at(now + 1, world.clock.step()), it.length, it.speed)
        });
        let lying = self.occupancy.marks.on(edge).filter(|it| {
            matches!(it.kind, MarkKind::Vehicle | MarkKind::ChangingLane | MarkKind::Obstacle)
        });
        let mut vehicles =
            queued.chain(lying.map(|it| (it.span[0], it.span[1] - it.span[0], it.speed.max(0.0))));
        vehicles.any(|(rear, length, speed)| {
            let stopping = speed
                * (speed / (2.0 * world.settings.traffic.braking) + 2.0 * KERB_CHECK_INTERVAL);
            let stops_at = rear + length + stopping + 0.5;
            match (rear - 0.5..stops_at + AGAINST_THE_LIGHT * speed).contains(&along) {
                true if along > stops_at => is_at_red() && is_at_kerb(),
                true if speed < STANDING => waited < PATIENCE[1] && is_at_kerb(),
                true => self
                    .lanes_under(here)
                    .all(|own| own.lane != at.lane || own.offset.abs() > CLEAR_OF_CARS),
                false => false,
            }
        })
    }

    /// Whether a walker on the kerb must let a vehicle go that has waited for others before it.
    fn is_a_drivers_turn(&self, here: Vec3) -> bool {
        let is_near = |it: &Presence| {
            let apart = it.position + (it.facing * it.length / 2.0).extend(0.0) - here;
            apart.length() < TURN_RADIUS && apart.z.abs() < SAME_LEVEL
        };
        self.noticeable.iter().any(|it| it.notice.has_its_turn && is_near(it))
            && self.lanes_under(here).next().is_none()
    }
}

impl RoadWatch for Lookout<'_> {
    fn must_wait(&mut self, who: AgentId, [here, ahead]: [Vec3; 2], waited: f32) -> bool {
        if waited >= PATIENCE[0] || self.lanes_under(ahead).next().is_none() {
            return false;
        }
        if waited < self.signals.world.settings.traffic.push_in_after
            && self.is_a_drivers_turn(here)
        {
            return true;
        }
        let Some(at) = self.lanes_under(ahead).find(|at| self.is_unsafe(at, here, waited)) else {
            return false;
        };
        match self.crossing_at(&at).map(|it| self.signals.may_cross(it)) {
            Some(false) => self.add_mark(who, MarkKind::PedestrianAtRed, &at, WHOLE_LANE, 0.0),
            Some(true) if waited >= WALKERS_TURN => {
                self.add_mark(who, MarkKind::PedestrianComing, &at, WHOLE_LANE, 0.0)
            }
            _ => {}
        }
        true
    }

    fn note_person(&mut self, who: AgentId, position: Vec3, velocity: Vec3) {
        let radius = self.signals.world.settings.walking.radius;
        let reach = radius + if velocity == Vec3::ZERO { 0.0 } else { SIDESTEP };
        let mut marked = smallvec::SmallVec::<[u32; 8]>::new();
        let later = FORESIGHT
            .into_iter()
            .filter(|_| velocity != Vec3::ZERO)
            .map(|seconds| position + velocity * seconds);
        for (index, point) in [position].into_iter().chain(later).enumerate() {
            for at in self.lanes_under(point) {
                let is_on_crossing = self.crossing_at(&at).is_some();
                let soon =
                    at.offset + velocity.truncate().perp_dot(at.direction) * KERB_CHECK_INTERVAL;
                let is_inbound = soon.abs() < at.offset.abs() - 0.1;
                if marked.contains(&at.lane) || index > 0 && !is_on_crossing && !is_inbound {
                    continue;
                }
                marked.push(at.lane);
                // A person who is on the way across is taken to be in the middle of the lane.
                let band = if is_inbound {
                    [at.offset.min(0.0), at.offset.max(0.0)]
                } else {
                    [at.offset; 2]
                };
                let speed =
                    if is_on_crossing { 0.0 } else { velocity.truncate().dot(at.direction) };
                match index {
                    0 => self.add_mark(
                        who,
                        MarkKind::Pedestrian { is_on_crossing },
                        &at,
                        [band[0] - reach, band[1] + reach],
                        speed,
                    ),
                    _ => self.add_mark(who, MarkKind::PedestrianComing, &at, WHOLE_LANE, 0.0),
                }
            }
        }
        // Someone who runs about in the road may turn at any moment.
        if !marked.is_empty()
            && velocity.length() > RUNNING
            && self.lanes_under(position).next().is_some()
        {
            for at in self.signals.world.roads.lanes_near(position, MAX_LANE_REACH) {
                if !marked.contains(&at.lane) {
                    self.add_mark(who, MarkKind::PedestrianComing, &at, WHOLE_LANE, 0.0);
                }
            }
        }
        let is_watched = |it: &&Presence| {
            it.notice.is_off_lane && it.position.distance(position) < OFF_LANE_LOOKOUT
        };
        if !marked.is_empty() || self.noticeable.iter().any(is_watched) {
            self.users.positions.push((who, position));
        }
    }

    fn prefetch(&self, position: Vec3) {
        let pixel = self.signals.network.road_mask.pixel(position.truncate());
        pixel.into_iter().for_each(|it| townsfolk_world::packed::prefetch(it.0));
    }
}
