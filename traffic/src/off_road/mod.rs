//! Driving off the lanes: to a point, after a target, round in three points, into and out of a bay,
//! and back to a road.
//!
//! Such a vehicle is in no queue. It marks the lanes that it lies across, so that their traffic
//! stops for it, and tests its own outline against everything near. A vehicle at rest is also off
//! the lanes, wherever it is.

mod collisions;
mod joining;
mod three_point_turn;
mod waypoints;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId,
    driving::{AvoidanceState, DriveEnd, Ending, Manoeuvre, RouteState},
    vehicle::DriveGoal,
};
use townsfolk_world::roads::MAX_LANE_REACH;

pub use self::{
    collisions::{Contact, Neighbourhood},
    joining::ease_in,
};
use self::{
    joining::{IN_LANE, link_alongside},
    three_point_turn::{SHUNTING_SPEED, ThreePointTurn},
    waypoints::{REACHED_WITHIN, Waypoints},
};
use crate::{
    avoidance::{Reservation, Stretch},
    control::Steering,
    kinematics::Ego,
    network::{EdgeId, Renumbering},
    occupancy::Mark,
    parking::{self, Leg, ParkingPlan},
    path::Path,
    recovery::Holdup,
    routing::{Origin, Router, TripPlanner},
    shared::Surroundings,
    status::DriveStatus,
};

/// The speed off the road, and in a sharp turn, in metres a second.
const OFF_ROAD_SPEED: [f32; 2] = [6.0, 3.0];
/// A drive that starts more than this many metres from any lane does without the roads.
const ROADLESS: f32 = 60.0;
/// A vehicle makes a three-point turn if its target is more than this many radians to one side.
const TOO_SHARP: f32 = 1.9;
/// The seconds without headway after which a vehicle backs away, or ends a leg.
const STALLED_AFTER: f32 = 2.0;
/// After this many legs of turning a vehicle tries another link, and after this many it is stuck.
const LEGS_IN_VAIN: [u8; 2] = [6, 16];
/// The metres by which a swerve takes a vehicle aside.
const SWERVE: f32 = 2.0;
/// The metres that a vehicle backs up in its bay, to get out round the one in front.
const BACK_UP_IN_BAY: f32 = 1.3;

/// A manoeuvre that holds the wheel itself.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
enum Activity {
    /// The vehicle steers for a point, or stands.
    #[default]
    Steering,
    Turning(ThreePointTurn),
    /// The vehicle makes one leg, and then goes on steering. It is backing up, or leaving a bay.
    Shunting(Leg),
    Parking(ParkingPlan, Leg),
}

/// What a vehicle that is off the lanes does in one step.
pub enum OffRoadPlan {
    /// Steer in this way, at this speed.
    Drive(Steering, f32),
    /// Brake to a stop.
    Halt,
    /// Go on along the lanes.
    Join(Box<Path>),
    Finish(DriveEnd),
}

/// Drives one vehicle while it is off the lanes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OffRoadDriver {
    activity: Activity,
    waypoints: Waypoints,
    /// The legs of turning or parking that the vehicle has made, less those forgiven for progress.
    legs: u8,
    /// What `legs` was when the vehicle chose the link that it is making for.
    legs_before: u8,
    /// The seconds for which the vehicle has wanted to move, and has not.
    stalled: f32,
    reservation: Reservation,
    /// Whether the vehicle has moved since it was last at rest or on the lanes.
    has_moved: bool,
}

/// What an [`OffRoadDriver`] works with in one step.
pub struct OffRoadStep<'a> {
    pub ego: &'a Ego<'a>,
    pub around: &'a Surroundings<'a>,
    pub router: &'a mut Router,
    pub status: &'a mut DriveStatus,
    /// Set to what holds the vehicle up, if anything does.
    pub holdup: Option<Holdup>,
}

impl OffRoadDriver {
    /// Returns a driver that turns the vehicle round, and then looks for a link.
    pub fn turning_back(ego: &Ego, around: &Surroundings) -> Self {
        Self::turning_towards(-ego.kinematics.facing, ego, around)
    }

    /// Returns a driver that makes a three-point turn, until the vehicle points in a direction.
    pub fn turning_towards(direction: Vec2, ego: &Ego, around: &Surroundings) -> Self {
        let turn = ThreePointTurn::begin(direction, false, ego, around);
        Self { activity: Activity::Turning(turn), legs: 1, has_moved: true, ..Self::default() }
    }

    /// Returns a driver that backs the vehicle up by so many metres.
    pub fn backing_up(metres: f32, ego: &Ego) -> Self {
        let leg = Leg {
            end: ego.outline().point(-metres, 0.0),
            direction: ego.kinematics.facing,
            is_reverse: true,
        };
        Self { activity: Activity::Shunting(leg), ..Self::default() }
    }

    /// Returns a driver that parks the vehicle, once the other lanes that it swings into are clear.
    pub fn parking(plan: ParkingPlan, ego: &Ego, around: &Surroundings) -> Self {
        let leg = plan.first_leg(&ego.style.handling);
        let mut driver = Self { activity: Activity::Parking(plan, leg), ..Self::default() };
        driver.reserve_for(&leg, |edge| edge != plan.bay.link, ego, around);
        driver
    }

    /// Returns a driver that leaves the road for a position, if there is a way there.
    pub fn making_for(
        target: Vec3,
        ego: &Ego,
        around: &Surroundings,
        router: &mut Router,
    ) -> Option<Self> {
        let mut driver = Self::default();
        driver.waypoints.plan_to_goal(target, ego, around, router).then_some(driver)
    }

    /// Finds the edges that the driver has in mind on a new network. Returns `None` if one is gone.
    pub fn renumber(&mut self, ids: &Renumbering) -> Option<()> {
        if let Activity::Parking(plan, _) = &mut self.activity {
            ids.apply([&mut plan.bay.link])?;
        }
        ids.apply(&mut self.waypoints.tried)?;
        self.reservation.renumber(ids)
    }

    fn reserve_for(
        &mut self,
        leg: &Leg,
        is_wanted: impl Fn(EdgeId) -> bool,
        ego: &Ego,
        around: &Surroundings,
    ) {
        let outlines: Vec<_> =
            leg.simulate(ego.outline(), &ego.style.handling).into_iter().step_by(4).collect();
        self.reservation.add(Stretch::under(&outlines, [f64::MIN, f64::MAX], is_wanted, around));
    }

    pub fn marks(&self, who: AgentId) -> impl Iterator<Item = (EdgeId, Mark)> {
        self.reservation.marks(who)
    }

    /// Returns the direction in which a three-point turn is to end, if one is under way.
    pub fn direction_of_turn(&self) -> Option<Vec2> {
        if let Activity::Turning(turn) = self.activity { Some(turn.towards) } else { None }
    }

    /// Whether the vehicle is only waiting to join the lane that it stands in or beside.
    pub fn is_waiting_in_place(&self) -> bool {
        !self.has_moved
    }

    /// Drops all that the driver was doing for its last goal.
    pub fn begin_new_goal(&mut self, is_standing: bool) {
        *self = Self { has_moved: !is_standing, ..Self::default() };
    }

    /// Decides one step. The goal was set `goal_seconds` ago.
    pub fn plan(
        &mut self,
        goal: DriveGoal,
        goal_seconds: f32,
        step: &mut OffRoadStep,
    ) -> OffRoadPlan {
        let ego = step.ego;
        let plan = match goal {
            DriveGoal::Manoeuvre(Manoeuvre::TurnRound, _) if ego.is_standing() || self.legs > 0 => {
                self.turn_round(step)
            }
            DriveGoal::Manoeuvre(Manoeuvre::Reverse, _) => {
                hold_wheel(0.0, -2.0 * SHUNTING_SPEED, step)
            }
            DriveGoal::Manoeuvre(Manoeuvre::Swerve, seconds) => {
                // The vehicle turns towards the kerb for half the time, and straightens up in the
                // other.
                let curvature = 4.0 * SWERVE / (ego.speed * seconds).powi(2).max(1.0);
                let lock = (curvature * ego.style.handling.wheelbase).atan()
                    / ego.style.handling.steering.to_radians();
                hold_wheel(
                    lock.copysign(goal_seconds - seconds / 2.0) * step.around.kerb_side(),
                    ego.speed,
                    step,
                )
            }
            DriveGoal::Halt(_) | DriveGoal::Manoeuvre(..) => {
                if step.status.route != RouteState::Parked {
                    step.status.route = RouteState::Stop;
                }
                OffRoadPlan::Halt
            }
            _ => match self.continue_activity(step) {
                Some(plan) => plan,
                None => match goal {
                    DriveGoal::Track { at, velocity, rams } => {
                        self.track(at + velocity * goal_seconds.min(1.0), velocity, rams, step)
                    }
                    _ => self.follow_waypoints(goal, step),
                },
            },
        };
        self.has_moved |= matches!(plan, OffRoadPlan::Drive(_, speed) if speed != 0.0);
        plan
    }

    fn turn_round(&mut self, step: &mut OffRoadStep) -> OffRoadPlan {
        if self.legs == 0 {
            *self = Self::turning_back(step.ego, step.around);
        }
        self.continue_activity(step).unwrap_or(OffRoadPlan::Finish(DriveEnd::Done))
    }

    /// Goes on with a manoeuvre. Returns `None` if there is none, or it is over.
    fn continue_activity(&mut self, step: &mut OffRoadStep) -> Option<OffRoadPlan> {
        let OffRoadStep { ego, around, .. } = *step;
        let wheel = match &mut self.activity {
            Activity::Steering => return None,
            Activity::Turning(_) if self.legs > LEGS_IN_VAIN[1] => {
                return Some(OffRoadPlan::Finish(DriveEnd::Stuck));
            }
            Activity::Turning(turn) => {
                step.status.avoidance = AvoidanceState::ThreePointTurn;
                turn.steer(&mut self.legs, ego, around)
            }
            &mut Activity::Shunting(leg) => {
                if !leg.is_reverse
                    && self.has_moved
                    && let Some(path) = self.try_to_join(step)
                {
                    return Some(OffRoadPlan::Join(Box::new(path)));
                }
                step.status.avoidance = if leg.is_reverse {
                    AvoidanceState::ThreePointTurn
                } else {
                    AvoidanceState::GoToPoint
                };
                self.make_leg(&leg, step)
            }
            &mut Activity::Parking(plan, leg) => {
                step.status.route = RouteState::PullIn;
                return Some(self.park(plan, &leg, step));
            }
        };
        if wheel.is_none() {
            self.activity = Activity::Steering;
        }
        wheel.map(|(lock, speed)| hold_wheel(lock, speed, step))
    }

    /// Returns the lock and the speed for a leg, or `None` once the vehicle has stopped at its end
    /// or as close to a neighbour as it can get.
    fn make_leg(&mut self, leg: &Leg, step: &mut OffRoadStep) -> Option<(f32, f32)> {
        let OffRoadStep { ego, around, .. } = *step;
        let is_patient = self.stalled < around.rules.push_in_after;
        let oncoming = self.reservation.has_right_of_way(ego, around).filter(|_| is_patient);
        if oncoming.is_some() || !self.reservation.ask(None, ego, around) {
            self.stalled += ego.seconds;
            step.status.blocker = oncoming.or(self.reservation.blocker);
            step.status.route =
                if leg.is_reverse { step.status.route } else { RouteState::WaitBeforeMovingAgain };
            step.holdup = Some(Holdup::Traffic);
            return Some((0.0, 0.0));
        }
        let handling = &ego.style.handling;
        let wheel = leg.steer(&ego.outline(), handling).filter(|&(lock, speed)| {
            let soon = crate::control::roll(
                ego.outline(),
                0.25 * speed,
                lock * handling.steering.to_radians(),
                handling.wheelbase,
            );
            Neighbourhood::of(None, ego, around).touched_by(&soon, 0.1).is_none()
        });
        let is_held = ego.speed == 0.0 && step.holdup.is_none() && self.has_moved;
        self.stalled = if is_held { self.stalled + ego.seconds } else { 0.0 };
        let wheel = wheel.filter(|_| self.stalled < 4.0 * STALLED_AFTER);
        wheel.or((ego.speed.abs() > 0.05).then_some((0.0, 0.0)))
    }

    /// The phases of parking: into the bay, and then back and forth until the vehicle is in its
    /// middle.
    fn park(&mut self, plan: ParkingPlan, leg: &Leg, step: &mut OffRoadStep) -> OffRoadPlan {
        if let Some((lock, speed)) = self.make_leg(leg, step) {
            return hold_wheel(lock, speed, step);
        }
        let body = step.ego.outline();
        self.legs += 1;
        self.stalled = 0.0;
        match plan.correction(self.legs, &body, &step.ego.style.handling) {
            Some(next) => self.activity = Activity::Parking(plan, next),
            None if plan.is_inside(&body) => {
                step.status.route = RouteState::Parked;
                return OffRoadPlan::Finish(DriveEnd::Arrived);
            }
            // The vehicle gets back on the road, and looks for another bay.
            None => *self = Self { has_moved: true, ..Self::default() },
        }
        if plan.is_inside(&body) {
            self.reservation = Reservation::default();
        }
        OffRoadPlan::Halt
    }

    /// Keeps up with a moving point.
    fn track(
        &mut self,
        point: Vec3,
        velocity: Vec3,
        rams: Option<AgentId>,
        step: &mut OffRoadStep,
    ) -> OffRoadPlan {
        let ego = step.ego;
        step.status.route = RouteState::GoToStraightLine;
        self.waypoints = Waypoints::default();
        self.legs = 0;
        let apart = point - ego.kinematics.position;
        let (way, speed) = velocity.normalize_and_length();
        if speed < 0.2 {
            let is_there = apart.length() < REACHED_WITHIN;
            let speed = if is_there {
                0.0
            } else {
                ego.approach_speed(apart.length() - REACHED_WITHIN / 2.0, 0.0)
            };
            return self.steer_for(point, speed, rams, step);
        }
        let lead = apart.dot(way);
        let look_ahead = 4.0 + 0.5 * ego.speed;
        let speed = (speed + lead.min(ego.approach_speed(lead, 0.0))).max(0.0);
        self.steer_for(point + way * (look_ahead - lead.min(look_ahead)), speed, rams, step)
    }

    /// Returns a path on the link that the vehicle is in, if it may join it.
    fn try_to_join(&self, step: &OffRoadStep) -> Option<Path> {
        let OffRoadStep { ego, around, .. } = *step;
        let beside = link_alongside(IN_LANE, ego, around).filter(|it| {
            let is_chosen = self.waypoints.tried.last().is_none_or(|&link| link == it.link);
            (is_chosen || around.world.roads.lanes[it.at.lane as usize].is_connected)
                && ego.speed >= 0.0
        })?;
        beside.is_free(ego, around).then(|| beside.into_path(ego, around.edges))
    }

    /// Begins to pull out of a place beside a link, after backing up if the way ahead is too short.
    /// Returns whether the vehicle is in such a place.
    fn begin_pulling_out(&mut self, step: &OffRoadStep) -> bool {
        let OffRoadStep { ego, around, .. } = *step;
        let Some(beside) = link_alongside(MAX_LANE_REACH, ego, around) else { return false };
        let handling = &ego.style.handling;
        let ahead =
            beside.at.direction * (parking::s_curve_length(beside.at.offset, handling) + 1.0);
        let leg = Leg {
            end: beside.at.foot + ahead.extend(0.0),
            direction: beside.at.direction,
            is_reverse: false,
        };
        if parking::is_clear(&leg.simulate(ego.outline(), handling), ego, around) {
            self.activity = Activity::Shunting(leg);
            self.reserve_for(&leg, |_| true, ego, around);
        } else if self.legs == 0 {
            *self = Self { legs: 1, ..Self::backing_up(BACK_UP_IN_BAY, ego) };
        } else {
            return false;
        }
        true
    }

    /// Drives on towards the goal, or towards a road.
    fn follow_waypoints(&mut self, goal: DriveGoal, step: &mut OffRoadStep) -> OffRoadPlan {
        let OffRoadStep { ego, around, .. } = *step;
        if !self.waypoints.is_to_goal {
            if let Some(path) = self.try_to_join(step) {
                return OffRoadPlan::Join(Box::new(path));
            }
            let is_fresh =
                ego.is_standing() && self.waypoints.tried.is_empty() && self.reservation.is_empty();
            let is_in_lane = link_alongside(IN_LANE, ego, around).is_some();
            if is_fresh
                && !is_in_lane
                && !self.has_moved
                && self.legs == 0
                && lacks_a_route(goal, step)
            {
                return OffRoadPlan::Finish(DriveEnd::NoRoute);
            }
            if is_fresh && (is_in_lane || self.legs <= 1 && self.begin_pulling_out(step)) {
                step.status.route = RouteState::WaitBeforeMovingAgain;
                step.holdup = Some(Holdup::OffRoad);
                return OffRoadPlan::Halt;
            }
            self.reservation = Reservation::default();
            if ego.speed < 0.9 * OFF_ROAD_SPEED[0] {
                step.holdup = Some(Holdup::OffRoad);
            }
            let is_in_vain = self.legs >= self.legs_before + LEGS_IN_VAIN[0];
            if (self.waypoints.corners.is_empty() || is_in_vain) && !self.plan_waypoints(goal, step)
            {
                return OffRoadPlan::Finish(DriveEnd::NoRoute);
            }
        }
        let here = ego.kinematics.position;
        let Waypoints { corners, is_to_goal, .. } = &mut self.waypoints;
        if corners.pop_if(|it| it.truncate().distance(here.truncate()) < REACHED_WITHIN).is_some() {
            self.legs = self.legs.saturating_sub(2);
            self.legs_before = self.legs_before.min(self.legs);
        }
        step.status.route = match corners.len() {
            _ if !*is_to_goal => RouteState::GetToRoad,
            2.. => RouteState::GoToNavmesh,
            _ => RouteState::GoToStraightLine,
        };
        match corners.last() {
            Some(&corner) => {
                let speed =
                    ego.approach_speed(corner.distance(here) - REACHED_WITHIN, SHUNTING_SPEED);
                self.steer_for(corner, speed.min(OFF_ROAD_SPEED[0]), None, step)
            }
            None if matches!(goal, DriveGoal::Chase(_)) => {
                *is_to_goal = false;
                OffRoadPlan::Halt
            }
            None if *is_to_goal && ego.is_standing() => OffRoadPlan::Finish(DriveEnd::Arrived),
            None => OffRoadPlan::Halt,
        }
    }

    /// Plans the way to the nearest road, or straight to the goal if the roads would be no help.
    fn plan_waypoints(&mut self, goal: DriveGoal, step: &mut OffRoadStep) -> bool {
        let OffRoadStep { ego, around, .. } = *step;
        self.legs_before = self.legs;
        let entry = self.waypoints.nearest_entry(ego, around);
        let remoteness = entry.as_ref().map_or(f32::INFINITY, |it| it.distance);
        let is_near = |target: Vec3| {
            target.distance(ego.kinematics.position) < 2.0 * remoteness + ROADLESS / 2.0
        };
        match (goal, entry) {
            (DriveGoal::To(target, ending), _)
                if remoteness > ROADLESS || ending == Ending::OffRoad && is_near(target) =>
            {
                self.waypoints.plan_to_goal(target, ego, around, step.router)
            }
            (_, Some(entry)) => self.waypoints.plan_to_road(&entry, ego, around, step.router),
            (_, None) => false,
        }
    }

    /// Steers for a point, round what stands in the way. It turns in three points if the point is
    /// behind, or if the vehicle makes no headway.
    fn steer_for(
        &mut self,
        mut point: Vec3,
        speed: f32,
        rams: Option<AgentId>,
        step: &mut OffRoadStep,
    ) -> OffRoadPlan {
        let OffRoadStep { ego, around, .. } = *step;
        let facing = ego.kinematics.facing;
        let towards = (point - ego.kinematics.position).truncate().normalize_or(facing);
        let mut wanted = speed.min(ego.speed.max(0.0) + ego.style.acceleration * ego.seconds);
        if facing.dot(towards) < 0.7 {
            wanted = wanted.min(ego.speed_after_braking().max(OFF_ROAD_SPEED[1]));
        }
        let near = Neighbourhood::of(rams, ego, around);
        if let Some(aside) = near.way_round(point) {
            point = aside;
            step.status.avoidance = AvoidanceState::Swerve;
        }
        if let Some((safe, who)) = near.speed_behind_vehicles().filter(|it| it.0 < wanted) {
            wanted = safe;
            step.status.wait_for(who, AvoidanceState::WaitForTraffic);
        }
        let wanted = yield_to_people(&near, wanted, step);
        let is_patient = step.holdup == Some(Holdup::Pedestrian);
        let is_stalled = speed > SHUNTING_SPEED / 2.0 && ego.is_standing();
        self.stalled = if is_stalled {
            self.stalled + ego.seconds * if is_patient { 0.1 } else { 1.0 }
        } else {
            0.0
        };
        let is_behind = speed > 0.0
            && facing.angle_to(towards).abs() > TOO_SHARP
            && ego.speed < OFF_ROAD_SPEED[1] + 0.5;
        if is_behind || self.stalled > STALLED_AFTER {
            self.activity =
                Activity::Turning(ThreePointTurn::begin(towards, !is_behind, ego, around));
            self.legs = self.legs.saturating_add(1);
            self.stalled = 0.0;
        }
        OffRoadPlan::Drive(Steering::Towards(point), wanted)
    }
}

/// Whether a vehicle that stands beside a road would find no route to its destination from any of
/// that road's lanes.
fn lacks_a_route(goal: DriveGoal, step: &mut OffRoadStep) -> bool {
    let OffRoadStep { ego, around, .. } = *step;
    if !matches!(goal, DriveGoal::To(_, ending) if ending != Ending::OffRoad) {
        return false;
    }
    let lanes = around.world.roads.lanes_near(ego.kinematics.position, MAX_LANE_REACH);
    let places = lanes.map(|it| around.edges.at(it.lane, it.along));
    let mut origins = places.filter(|it| around.edges.is_link(it.0)).peekable();
    origins.peek().is_some()
        && origins.all(|(link, front)| {
            let mut planner =
                TripPlanner { origin: Origin { link, front }, ego, around, router: step.router };
            matches!(planner.plan(goal), Err(DriveEnd::NoRoute))
        })
}

/// Holds the wheel at a lock, and drives at a speed unless someone on foot is in the way.
fn hold_wheel(lock: f32, speed: f32, step: &mut OffRoadStep) -> OffRoadPlan {
    let near = Neighbourhood::of(None, step.ego, step.around);
    OffRoadPlan::Drive(Steering::Wheel(lock), yield_to_people(&near, speed, step))
}

/// Lowers a speed, forwards or backwards, for the people in the vehicle's path.
fn yield_to_people(near: &Neighbourhood, speed: f32, step: &mut OffRoadStep) -> f32 {
    let Some((safe, who)) =
        near.speed_before_people(speed.signum()).filter(|it| it.0 < speed.abs())
    else {
        return speed;
    };
    step.status.wait_for(who, AvoidanceState::WaitForPedestrian);
    step.holdup = step.ego.is_standing().then_some(Holdup::Pedestrian);
    if safe < 0.05 { 0.0 } else { safe.copysign(speed) }
}
