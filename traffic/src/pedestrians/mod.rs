//! What people on foot and the traffic know of each other.
//!
//! Nobody steps into the way of a vehicle that could not stop, and drivers stop for anyone who is
//! on the lane or about to be. `turns` decides who goes first where a walker leaves the kerb.

mod turns;

use std::{cell::OnceCell, sync::Arc};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_messages::{AgentId, Tick};
use townsfolk_world::{
    World,
    bodies::{RoadWatch, Walk},
    roads::LanePosition,
    time::slow_tick::KERB_CHECK_INTERVAL,
};

use crate::{
    kinematics::{FIRM_BRAKING, STANDING},
    network::{DrivingNetwork, ROAD_MARGIN},
    occupancy::{Mark, MarkKind, Occupancy, PersonNearby, RoadUsers, WHOLE_LANE},
    shared::{SignalStates, Signals},
};

/// The seconds ahead at which drivers see that someone is about to step out.
const FORESIGHT: [f32; 2] = [1.0, 2.0];
/// The metres beyond a crossing's edge that still count as on it.
const VERGE: f32 = 1.0;
/// The metres that a walker keeps from a lane at which it waits, and from a vehicle's two ends.
const BERTH: f32 = 0.5;
/// The speed from which a person is running, and waits for no light or turn, in metres a second.
const RUNNING: f32 = 2.2;
/// A vehicle that has left its lane is told of everyone within this many metres.
const OFF_LANE_LOOKOUT: f32 = 25.0;
/// The metres along the road within which a walker looks for traffic.
const LOOK_UP_THE_ROAD: f32 = 90.0;

/// The traffic, as pedestrians see it in one tick.
#[derive(Clone, Serialize, Deserialize)]
pub struct TrafficHazards {
    pub(crate) occupancy: Arc<Occupancy>,
    pub(crate) signals: Arc<SignalStates>,
}

/// A vehicle that is at a place on a lane, or is coming to it.
struct Oncoming {
    /// The metres from its front to the place. They are negative once the front has passed.
    gap: f32,
    /// The least and the most metres that it takes to the right of the centre line.
    band: [f32; 2],
    /// The speed, in metres a second.
    speed: f32,
    /// Whether it has waited so long for people that they are to let it go.
    has_its_turn: bool,
}

/// One region's look at the traffic, which collects the people whom drivers must be told of.
pub struct Lookout<'a> {
    signals: Signals<'a>,
    occupancy: &'a Occupancy,
    /// The positions of the vehicles that have left their lanes.
    off_lane: OnceCell<Vec<Vec3>>,
    users: RoadUsers,
}

impl<'a> Lookout<'a> {
    pub fn new(
        hazards: &'a TrafficHazards,
        world: &'a World,
        network: &'a DrivingNetwork,
        now: Tick,
    ) -> Self {
        Self {
            signals: Signals { world, network, states: &hazards.signals, now },
            occupancy: &hazards.occupancy,
            off_lane: OnceCell::new(),
            users: RoadUsers::default(),
        }
    }

    /// Returns what the checks so far have to tell the traffic.
    pub fn take_road_users(&mut self) -> RoadUsers {
        std::mem::take(&mut self.users)
    }

    #[inline]
    fn may_be_on_a_lane(&self, position: Vec3) -> bool {
        let pixel = self.signals.network.road_mask.pixel(position.truncate());
        pixel.is_some_and(|(word, bit)| word & bit != 0)
    }

    fn lanes_under(&self, position: Vec3) -> impl Iterator<Item = LanePosition> + use<'a> {
        self.lanes_within(0.0, position)
    }

    fn lanes_within(
        &self,
        margin: f32,
        position: Vec3,
    ) -> impl Iterator<Item = LanePosition> + use<'a> {
        let roads = &self.signals.world.roads;
        let lanes = self.may_be_on_a_lane(position).then(|| roads.lanes_under(position, margin));
        lanes.into_iter().flatten()
    }

    fn crossing_at(&self, at: &LanePosition) -> Option<usize> {
        let roads = &self.signals.world.roads;
        let mut crossings = roads.lanes[at.lane as usize].crossings.iter();
        crossings
            .find(|it| (it.1 - at.along).abs() < roads.crossings[it.0].width / 2.0 + VERGE)
            .map(|it| it.0)
    }

    /// Marks the whole width of a lane at a place. Returns the mark, so that it can be narrowed.
    fn mark(&mut self, who: AgentId, kind: MarkKind, at: &LanePosition) -> &mut Mark {
        let radius = self.signals.world.settings.walking.radius;
        let (edge, along) = self.signals.network.edges.at(at.lane, at.along);
        let span = [along - radius, along + radius];
        let marks = &mut self.users.marks;
        let index = marks.len();
        marks.push((edge, Mark { who, kind, span, band: WHOLE_LANE, speed: 0.0 }));
        &mut marks[index].1
    }

    /// Returns the vehicles that have yet to clear a place, except those that a junction holds.
    fn oncoming(&self, at: &LanePosition) -> impl Iterator<Item = Oncoming> + use<'a> {
        let Signals { world, network, now, .. } = self.signals;
        let (edge, along) = network.edges.at(at.lane, at.along);
        let queued = self.occupancy.on_or_before(edge, LOOK_UP_THE_ROAD - along, &network.edges);
        let queued = queued.filter_map(move |(it, start)| {
            let to_rear = along - start - it.rear_at(now + 1, world.clock.step());
            let has_its_turn = it.notice.has_its_turn;
            let is_free = start == 0.0 || it.live_claims != 0 || it.speed > STANDING;
            (to_rear > -BERTH && (is_free || has_its_turn)).then_some(Oncoming {
                gap: to_rear - it.length,
                band: [-it.half_width, it.half_width],
                speed: it.speed,
                has_its_turn,
            })
        });
        let lying = self.occupancy.marks.on(edge).filter(move |it| {
            matches!(it.kind, MarkKind::Vehicle | MarkKind::ChangingLane | MarkKind::Obstacle)
                && along - it.span[0] > -BERTH
                && (it.speed > STANDING || along - it.span[1] < BERTH)
        });
        queued.chain(lying.map(move |&Mark { span, band, speed, .. }| Oncoming {
            gap: along - span[1],
            band,
            speed,
            has_its_turn: false,
        }))
    }

    /// Whether going from a position to a place on a lane leads towards the path of a vehicle that
    /// could not stop by `braking`. Someone who is in that path already is free to get out of it.
    fn leads_into_danger(&self, from: Vec3, to: &LanePosition, braking: f32) -> bool {
        let radius = self.signals.world.settings.walking.radius;
        let offset = (from - to.foot).truncate().perp_dot(to.direction);
        self.oncoming(to).any(|Oncoming { gap, band, speed, .. }| {
            let stopping = speed * (speed / (2.0 * braking) + 2.0 * KERB_CHECK_INTERVAL);
            speed > STANDING
                && gap < stopping + BERTH
                && (offset < band[0] - radius && to.offset > offset
                    || offset > band[1] + radius && to.offset < offset)
        })
    }

    /// Whether a walker must wait before it goes on to the lanes `ahead`.
    fn must_wait(&mut self, who: AgentId, here: Vec3, ahead: &[LanePosition], walk: &Walk) -> bool {
        let braking = self.signals.world.settings.traffic.braking;
        let dangerous = ahead.iter().filter(|at| self.leads_into_danger(here, at, braking));
        let dangerous: SmallVec<[_; 4]> = dangerous.collect();
        if walk.speed < RUNNING && !walk.is_setting_off && self.lanes_under(here).next().is_none() {
            return self.wait_at_kerb(who, walk, !dangerous.is_empty());
        }
        dangerous.iter().for_each(|at| _ = self.mark(who, MarkKind::PedestrianComing, at));
        !dangerous.is_empty()
    }

    /// Marks the lanes that a person is on, and those that it will be on after each of some times
    /// in seconds.
    fn note_person(
        &mut self,
        who: AgentId,
        position: Vec3,
        velocity: Vec3,
        is_passing: bool,
        foresight: &[f32],
    ) {
        // Drivers allow for as far as the person could go to either side before the next check.
        let reach =
            self.signals.world.settings.walking.radius + velocity.length() * KERB_CHECK_INTERVAL;
        let mut marked = SmallVec::<[u32; 8]>::new();
        for &seconds in [0.0].iter().chain(foresight) {
            let margin = if seconds == 0.0 { ROAD_MARGIN } else { 0.0 };
            for at in self.lanes_within(margin, position + velocity * seconds) {
                let is_on_crossing = self.crossing_at(&at).is_some();
                let soon =
                    at.offset + velocity.truncate().perp_dot(at.direction) * KERB_CHECK_INTERVAL;
                let is_inbound = soon.abs() < at.offset.abs() - 0.1;
                if marked.contains(&at.lane) || seconds > 0.0 && !is_on_crossing && !is_inbound {
                    continue;
                }
                marked.push(at.lane);
                if seconds > 0.0 {
                    self.mark(who, MarkKind::PedestrianComing, &at);
                    continue;
                }
                // A person who is on the way across is taken to be in the middle of the lane too.
                let inner = if is_inbound { 0.0 } else { at.offset };
                let mark = self.mark(who, MarkKind::Pedestrian { is_on_crossing, is_passing }, &at);
                mark.band = [at.offset.min(inner) - reach, at.offset.max(inner) + reach];
                if !is_on_crossing {
                    mark.speed = velocity.truncate().dot(at.direction);
                }
            }
        }
        let off_lane = self.off_lane.get_or_init(|| {
            let all = self.occupancy.noticeable();
            all.filter(|it| it.notice.is_off_lane).map(|it| it.position).collect()
        });
        if !marked.is_empty() || off_lane.iter().any(|it| it.distance(position) < OFF_LANE_LOOKOUT)
        {
            self.users.positions.push(PersonNearby { who, position, is_passing });
        }
    }
}

/// Returns the metres ahead at which a walker looks for a lane. They are enough for it to stop
/// short of the lane at one of its checks.
fn look_ahead(walk: &Walk) -> f32 {
    BERTH + 1.5 * walk.speed * KERB_CHECK_INTERVAL
}

impl RoadWatch for Lookout<'_> {
    fn check(&mut self, who: AgentId, position: Vec3, velocity: Vec3, walk: Option<&Walk>) -> bool {
        let mut is_foreseen = velocity != Vec3::ZERO;
        if let Some(walk) = walk {
            let ahead: SmallVec<[_; 4]> = self.lanes_under(walk.ahead(look_ahead(walk))).collect();
            if !ahead.is_empty() && self.must_wait(who, position, &ahead, walk) {
                self.note_person(who, position, Vec3::ZERO, true, &[]);
                return true;
            }
            // Drivers do not brake for someone who is only walking up to the kerb.
            is_foreseen &= !ahead.is_empty() || walk.speed >= RUNNING;
        }
        let is_passing = walk.is_some() || velocity != Vec3::ZERO;
        self.note_person(
            who,
            position,
            velocity,
            is_passing,
            if is_foreseen { &FORESIGHT } else { &[] },
        );
        false
    }

    #[inline]
    fn is_dangerous(&self, [from, to]: [Vec3; 2]) -> bool {
        let braking = FIRM_BRAKING * self.signals.world.settings.traffic.braking;
        self.may_be_on_a_lane(to)
            && self
                .lanes_within(ROAD_MARGIN, to)
                .any(|at| self.leads_into_danger(from, &at, braking))
    }

    fn prefetch(&self, position: Vec3) {
        let pixel = self.signals.network.road_mask.pixel(position.truncate());
        pixel.into_iter().for_each(|it| townsfolk_world::packed::prefetch(it.0));
    }
}
