//! The two halves of a vehicle's step, and what it then shows to the others.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    Tick,
    claim::ClaimEnd,
    driving::{self, Authority, AvoidanceState, Controls, DriveEnd, Manoeuvre, RouteState},
    fault,
    vehicle::DriveGoal,
};
use townsfolk_world::{lod::tier::Tier, math::FastClamp};

use super::{
    Driver, SeatLayout, VehicleBody, VehicleOwner, VehicleRecord,
    lane_driver::{LaneDriver, LanePlan, LaneStep},
};
use crate::{
    avoidance::{LaneChange, is_siren_coming},
    control::{self, ControlWriter, STEEPEST_SLOPE, Steering},
    events::TrafficEvent,
    kinematics::{DrivingStyle, Ego, HARMLESS_SPEED},
    network::{EdgeId, NO_EDGE},
    occupancy::{Mark, MarkKind, Notice, Presence, SHOWN_EDGES},
    off_road::{Contact, Neighbourhood, OffRoadPlan, OffRoadStep},
    outbox::Outbox,
    recovery::{Holdup, Remedy},
    routing::Router,
    shared::Surroundings,
    status::DriveStatus,
};

/// A body that the host moves has left its lane when it is this many metres from it.
const ASTRAY: f32 = 5.0;
/// Such a body is taken to stand after this many seconds without a report.
const QUIET_AFTER: f32 = 0.5;
/// Contacts of such a body within this many seconds are reported as one collision.
const ONE_COLLISION: f32 = 1.0;
/// A vehicle that has been told to stand leaves its queue after this many seconds, and becomes an
/// obstacle.
const RESTS_AFTER: f32 = 0.9;
/// The seconds after which a stand-in driver that has found no way to a road looks again.
const STRANDED_FOR: f32 = 5.0;
/// A vehicle that the game drives becomes an obstacle once it has stood for this many seconds.
const PLAYER_RESTS_AFTER: f32 = 6.0;
/// Others stop making room for a siren once it has stood for this many seconds, since they may be
/// what holds it up.
const SIREN_IN_VAIN: f32 = 3.0;
/// The metres ahead of its centre that a vehicle steers for: at a stand, and for each metre a
/// second.
const LOOK_AHEAD: [f32; 2] = [2.5, 0.3];
/// How often in a beat a driver chooses its speed, while it only follows its lane and the vehicle
/// ahead.
const ACTIONS_IN_A_BEAT: u16 = 2;
/// The most beats that a far vehicle sleeps for, on its way to the end of its lane's queue.
const LONGEST_SLEEP: f32 = 8.0;

/// What a vehicle works with in its step.
pub struct VehicleStep<'a> {
    pub around: &'a Surroundings<'a>,
    /// Whether this tick is the sector's *beat*, on which drivers decide and far vehicles move.
    pub is_beat: bool,
    /// The ticks from one beat to the next, and from this tick to the next beat.
    pub beat_ticks: [u16; 2],
    pub router: &'a mut Router,
    pub outbox: &'a mut Outbox,
}

/// The motion that a vehicle has planned.
#[derive(Clone, Copy, Default)]
pub struct Motion {
    /// The speed to have after the step, in metres a second.
    speed: f32,
    /// The most metres that a vehicle on the lanes may go.
    room: f32,
    /// How a vehicle off the lanes is steered.
    steering: Option<Steering>,
    /// The length of the step.
    ticks: u16,
    asks_for_lane_change: bool,
}

impl Motion {
    /// Returns the motion of a vehicle that keeps its speed for one tick.
    pub(crate) fn coasting(body: &VehicleBody) -> Self {
        Self { speed: body.record.kinematics.speed, room: f32::MAX, ticks: 1, ..Self::default() }
    }

    #[inline]
    pub(crate) fn asks_for_lane_change(&self) -> bool {
        self.asks_for_lane_change
    }
}

/// A change of speed that a driver makes over several ticks, unless something calls for its
/// attention. In traffic simulation, that time is known as the action step length.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Action {
    /// The speed to reach, in metres a second.
    speed: f32,
    /// The most metres that the vehicle may still go.
    room: f32,
    /// The ticks that are left.
    ticks: u16,
}

impl Action {
    /// Returns the motion of the action's next tick, for a vehicle that has this speed.
    #[inline]
    fn next_tick(&mut self, speed: f32, step: f32) -> Motion {
        let left = f32::from(self.ticks);
        let speed = if self.ticks == 1 { self.speed } else { speed + (self.speed - speed) / left };
        let motion = Motion { speed, room: self.room, ticks: 1, ..Motion::default() };
        self.room -= speed * step;
        self.ticks -= 1;
        motion
    }
}

#[inline]
fn ego<'a>(
    record: &'a VehicleRecord,
    style: &'a DrivingStyle,
    [seconds, stood_for]: [f32; 2],
    has_siren: bool,
) -> Ego<'a> {
    let VehicleRecord { id, cause, ref kinematics, .. } = *record;
    Ego {
        id,
        cause,
        style,
        kinematics,
        speed: kinematics.speed,
        length: style.handling.length,
        seconds,
        stood_for,
        has_siren,
    }
}

impl VehicleBody {
    #[inline]
    pub(super) fn ego(&self, seconds: f32, around: &Surroundings) -> Ego<'_> {
        ego(
            &self.record,
            &self.style,
            [seconds, around.seconds_since(self.stands_since)],
            self.has_siren,
        )
    }

    fn tell(&self, event: TrafficEvent, outbox: &mut Outbox) {
        outbox.events.push((self.record.id, self.record.cause, event));
    }

    /// Plans the vehicle's step, from the last step's occupancy. `published` is its own presence in
    /// that, and `leader` is the next one in its queue.
    #[inline]
    pub(crate) fn plan(
        &mut self,
        published: &Presence,
        leader: Option<&Presence>,
        step: &mut VehicleStep,
    ) -> Motion {
        let around = step.around;
        if !self.is_travelling || self.record.is_hosted || self.injected_faults > 0 {
            self.review_goal(step);
        }
        let Driver::OnLanes(driver) = &mut self.driver else { return self.plan_off_road(step) };
        let is_deciding = step.is_beat || driver.has_news();
        let is_far = self.record.tier > Tier::Mid;
        let is_routine = self.is_travelling
            && !self.record.is_hosted
            && !is_far
            && driver.is_undisturbed(around);
        let speed = self.record.kinematics.speed;
        if is_routine && !is_deciding && self.action.ticks > 0 {
            return self.action.next_tick(speed, around.step);
        }
        let ticks = match () {
            _ if is_far => step.beat_ticks[1],
            _ if is_routine => {
                step.beat_ticks[1].min(step.beat_ticks[0].div_ceil(ACTIONS_IN_A_BEAT))
            }
            _ => 1,
        };
        let seconds = f32::from(ticks) * around.step;
        self.action = Action::default();
        let since_decision = is_deciding
            .then(|| around.seconds_since(std::mem::replace(&mut self.decided_at, around.now)));
        let mut status = self.record.status;
        let ego = ego(
            &self.record,
            &self.style,
            [seconds, around.seconds_since(self.stands_since)],
            self.has_siren,
        );
        let plan = driver.plan(&mut LaneStep {
            ego: &ego,
            around,
            goal: self.is_travelling.then_some(&self.record.drive_command.goal),
            since_decision,
            leader,
            published_edge: published.edge(),
            record: &self.record,
            router: step.router,
            outbox: step.outbox,
            status: &mut status,
            recovery: &mut self.recovery,
        });
        let mut motion = Motion {
            ticks,
            asks_for_lane_change: driver.lane_change.is_some(),
            ..Motion::default()
        };
        if let LanePlan::Drive { speed, room } = plan {
            (motion.speed, motion.room) = (speed, room);
            if speed == 0.0 && ego.speed == 0.0 && self.is_travelling && !self.record.is_hosted {
                motion.ticks = step.beat_ticks[1];
            } else if !is_far {
                self.action = Action { speed, room, ticks };
                motion = Motion {
                    asks_for_lane_change: motion.asks_for_lane_change,
                    ..self.action.next_tick(ego.speed, around.step)
                };
            } else if step.is_beat
                && self.is_travelling
                && speed >= ego.speed
                && !motion.asks_for_lane_change
            {
                // The vehicle rides its lane's queue: it sleeps until it nears the queue's tail or
                // the lane's end.
                let beats = driver.steady_run(room, &ego, around) / (speed * seconds);
                motion.ticks = step.beat_ticks[0] * beats.between(1.0, LONGEST_SLEEP) as u16;
            }
        }
        self.record.status = status;
        match plan {
            LanePlan::Drive { .. } => return motion,
            LanePlan::Leave(driver) => {
                self.leave_lanes(driver, ClaimEnd::Released, &mut step.outbox.releases)
            }
            LanePlan::Finish(end) => self.finish(end, step.outbox),
            LanePlan::GiveUp => self.give_up(step),
        }
        // The vehicle keeps rolling for one tick, and the next step has its new state.
        Motion::coasting(self)
    }

    /// Does what is rare: ends manoeuvres, follows a body that the host moves, and takes the
    /// vehicle off the lanes.
    #[inline(never)]
    fn review_goal(&mut self, step: &mut VehicleStep) {
        let around = step.around;
        if let Some(left) = self.injected_faults.checked_sub(1) {
            self.injected_faults = left;
            fault::inject();
        }
        if self.record.is_hosted {
            self.follow_host(step);
        }
        let since_goal = around.seconds_since(self.record.goal_set_at);
        let is_over = match self.record.goal(around.now) {
            DriveGoal::Manoeuvre(Manoeuvre::Stop, seconds) => {
                self.record.kinematics.is_standing() && since_goal >= seconds
            }
            DriveGoal::Manoeuvre(manoeuvre, seconds) => {
                manoeuvre != Manoeuvre::TurnRound && since_goal >= seconds
            }
            _ => false,
        };
        if is_over {
            self.finish(DriveEnd::Done, step.outbox);
        }
        let goal = self.record.goal(around.now);
        let is_travelling = matches!(
            goal,
            DriveGoal::Cruise | DriveGoal::Flee(_) | DriveGoal::To(..) | DriveGoal::Chase(_)
        );
        let Driver::OnLanes(driver) = &mut self.driver else {
            return self.is_travelling = is_travelling;
        };
        if std::mem::replace(&mut self.is_travelling, is_travelling) != is_travelling {
            driver.note_command(false);
        }
        let has_settled = around.seconds_since(self.stands_since).min(since_goal) > RESTS_AFTER
            && driver.claims.is_empty();
        let must_leave = match goal {
            _ if self.record.is_hosted
                && self.record.drive_command.authority == Authority::Host =>
            {
                true
            }
            DriveGoal::Track { .. }
            | DriveGoal::Manoeuvre(
                Manoeuvre::TurnRound | Manoeuvre::Reverse | Manoeuvre::Swerve,
                _,
            ) => true,
            DriveGoal::Halt(_) | DriveGoal::Manoeuvre(Manoeuvre::Stop, _) => has_settled,
            _ => false,
        };
        if must_leave {
            self.leave_lanes(Box::default(), ClaimEnd::Released, &mut step.outbox.releases);
        }
    }

    /// Finds where the host has put the body, and tells of a vehicle that it has been driven into.
    fn follow_host(&mut self, step: &mut VehicleStep) {
        let around = step.around;
        let kinematics = &mut self.record.kinematics;
        if around.now.since(kinematics.span.0) > around.world.clock.ticks(QUIET_AFTER).max(2) {
            kinematics.speed = 0.0;
        }
        let kinematics = *kinematics;
        if kinematics.has_woken(around.now) && kinematics.speed.abs() > HARMLESS_SPEED {
            self.tell(TrafficEvent::MayHaveHitPedestrian, step.outbox);
            let own = self.record.outline();
            let others = around.vehicles_around(self.record.id, own.middle, own.half.x);
            if let Some((other, _)) = others.iter().find(|it| it.1.overlaps(&own)) {
                let last = std::mem::replace(&mut self.record.collided_at, around.now);
                if around.seconds_since(last) > ONE_COLLISION || last == Tick(0) {
                    self.tell(TrafficEvent::Collided(other.id), step.outbox);
                }
            }
        }
        if let Driver::OnLanes(LaneDriver { path, .. }) = &mut self.driver {
            let (expected, facing) = path.pose(&self.style, around.edges);
            let apart = (kinematics.position - expected).truncate();
            path.advance(apart.dot(facing).at_least(0.0));
            if apart.length() > ASTRAY + kinematics.speed.abs() * around.step
                || path.to_stop_line() < 0.0
            {
                self.leave_lanes(Box::default(), ClaimEnd::Released, &mut step.outbox.releases);
            }
        }
    }

    fn finish(&mut self, end: DriveEnd, outbox: &mut Outbox) {
        if self.record.is_cruising_stand_in() {
            // Nobody waits for the end of such a drive, so the driver starts afresh and keeps
            // trying.
            return self.leave_lanes(Box::default(), ClaimEnd::Released, &mut outbox.releases);
        }
        if !std::mem::replace(&mut self.record.is_done, true) {
            let command = &self.record.drive_command;
            self.tell(TrafficEvent::GoalEnded { revision: command.revision, end }, outbox);
            if !matches!(command.goal, DriveGoal::Manoeuvre(..)) {
                self.tell(TrafficEvent::TripEnded { has_arrived: end.is_success() }, outbox);
            }
        }
        self.is_travelling = false;
        self.has_changed = true;
    }

    /// The last remedy: a drive to a destination fails, and a vehicle that nobody would miss or see
    /// go is removed.
    fn give_up(&mut self, step: &mut VehicleStep) {
        if matches!(self.record.drive_command.goal, DriveGoal::To(..) | DriveGoal::Chase(_)) {
            self.finish(DriveEnd::Stuck, step.outbox);
        } else if self.record.is_spare() && !step.around.is_in_view(self.record.kinematics.position)
        {
            self.tell(TrafficEvent::Remedied(driving::Remedy::Removal), step.outbox);
        }
    }

    #[inline(never)]
    fn plan_off_road(&mut self, step: &mut VehicleStep) -> Motion {
        let around = step.around;
        let mut motion = Motion { ticks: 1, ..Motion::default() };
        if self.record.is_hosted && self.record.drive_command.authority == Authority::Host {
            self.record.status = DriveStatus::default();
            return motion;
        }
        let Driver::OffRoad(driver) = &mut self.driver else { return motion };
        let ego = ego(
            &self.record,
            &self.style,
            [around.step, around.seconds_since(self.stands_since)],
            self.has_siren,
        );
        let goal = match self.record.goal(around.now) {
            _ if self.is_travelling
                && driver.is_waiting_in_place()
                && is_siren_coming(&ego, around) =>
            {
                None
            }
            goal => Some(goal),
        };
        let mut status = DriveStatus {
            wait: None,
            blocker: None,
            avoidance: AvoidanceState::GoToPoint,
            ..self.record.status
        };
        let mut off_road = OffRoadStep {
            ego: &ego,
            around,
            router: step.router,
            status: &mut status,
            holdup: None,
        };
        let since_goal = around.seconds_since(self.record.goal_set_at);
        let plan =
            goal.map_or(OffRoadPlan::Halt, |goal| driver.plan(goal, since_goal, &mut off_road));
        let holdup = off_road.holdup;
        motion.speed = ego.speed_after_braking();
        if goal.is_none() {
            status.avoidance = AvoidanceState::Swerve;
        }
        self.record.status = status;
        self.decided_at = around.now;
        for remedy in
            self.recovery.update(holdup, self.record.kinematics.speed, around.step, around.rules)
        {
            match remedy {
                Remedy::SoundHorn => {
                    self.tell(TrafficEvent::Horn(self.record.kinematics.position), step.outbox)
                }
                Remedy::GiveUp => self.give_up(step),
                _ => {}
            }
        }
        match plan {
            OffRoadPlan::Drive(steering, speed) => {
                (motion.steering, motion.speed) = (Some(steering), speed)
            }
            OffRoadPlan::Join(path) => {
                self.driver = Driver::OnLanes(LaneDriver::new(path));
                self.record.status.route = RouteState::FindRoute;
                motion = Motion::coasting(self);
            }
            OffRoadPlan::Finish(DriveEnd::NoRoute) if self.record.is_cruising_stand_in() => {
                self.record.stranded_until = around.now + around.world.clock.ticks(STRANDED_FOR);
                self.is_travelling = false;
                self.finish(DriveEnd::NoRoute, step.outbox);
            }
            OffRoadPlan::Finish(end) => self.finish(end, step.outbox),
            OffRoadPlan::Halt if self.is_resting(around) && !self.record.is_hosted => {
                motion.ticks = step.beat_ticks[1];
                self.check_if_abandoned(step);
            }
            OffRoadPlan::Halt => {}
        }
        motion
    }

    /// Whether the vehicle stands off the lanes, and is not about to move.
    fn is_resting(&self, around: &Surroundings) -> bool {
        let Driver::OffRoad(driver) = &self.driver else { return false };
        let stood_for = around.seconds_since(self.stands_since);
        match self.record.drive_command.authority == Authority::Host && self.record.is_hosted {
            true => stood_for > PLAYER_RESTS_AFTER,
            false => {
                self.record.kinematics.is_standing()
                    && (self.record.stop_reason(around.now).is_some()
                        || self.is_travelling && driver.is_waiting_in_place())
            }
        }
    }

    fn check_if_abandoned(&self, step: &mut VehicleStep) {
        let (record, around) = (&self.record, step.around);
        let idle_for = around.seconds_since(self.stands_since.max(record.goal_set_at));
        let is_awaited = matches!(record.owner, VehicleOwner::Lent(Some(_)))
            && record.status.route == RouteState::Parked
            && record.tier != Tier::Unloaded;
        if idle_for >= around.rules.abandoned_after
            && !self.is_travelling
            && !is_awaited
            && record.is_spare()
            && !around.is_in_view(record.kinematics.position)
        {
            self.tell(TrafficEvent::Abandoned, step.outbox);
        }
    }

    /// Returns the lane change that the vehicle has just asked for, and the link that it would
    /// leave.
    #[inline]
    pub(crate) fn take_lane_change(&mut self) -> Option<(Box<LaneChange>, EdgeId)> {
        let Driver::OnLanes(driver) = &mut self.driver else { return None };
        Some((driver.lane_change.take()?, driver.path.edge()))
    }

    pub(crate) fn begin_lane_change(&mut self, change: &LaneChange, step: &mut VehicleStep) {
        if let Driver::OnLanes(driver) = &mut self.driver {
            let ego = ego(&self.record, &self.style, [step.around.step, 0.0], self.has_siren);
            driver.begin_lane_change(change, &ego, step.around, step.outbox);
        }
    }

    /// Writes the controls for a planned motion, and moves the body as they predict, unless the
    /// host moves it.
    #[inline]
    pub(crate) fn integrate(&mut self, motion: Motion, step: &mut VehicleStep) {
        let around = step.around;
        let seconds = f32::from(motion.ticks) * around.step;
        let VehicleRecord { kinematics, status, tier, is_hosted, .. } = &mut self.record;
        let handling = &self.style.handling;
        let steering = match &mut self.driver {
            Driver::OnLanes(driver) if *tier == Tier::Near && motion.speed > 0.0 => {
                let metres =
                    LOOK_AHEAD[0].at_least(handling.wheelbase) + LOOK_AHEAD[1] * kinematics.speed;
                Steering::Towards(
                    driver.path.steering_target(handling.length / 2.0 + metres, around.edges),
                )
            }
            _ => motion.steering.unwrap_or(Steering::Wheel(0.0)),
        };
        let moved = kinematics.position - kinematics.before.0;
        let is_moving = moved.truncate().length_squared() > 1e-4 && kinematics.speed > 0.0;
        let slope = match is_moving && moved.z != 0.0 {
            true => (moved.z / moved.truncate().length()).between(-STEEPEST_SLOPE, STEEPEST_SLOPE),
            false => 0.0,
        };
        let is_sliding = *is_hosted && is_moving && kinematics.speed > 2.0;
        let slip =
            if is_sliding { kinematics.facing.angle_to(moved.truncate()).abs() } else { 0.0 };
        let writer = ControlWriter {
            handling,
            kinematics,
            last: status.controls,
            haste: self.style.haste,
            seconds,
            slope,
            slip,
        };
        let mut controls = writer.write(steering, motion.speed);
        if !self.is_travelling {
            controls = self.controls_of_manoeuvre(around.now).unwrap_or(controls);
        }
        self.due = around.now + u64::from(motion.ticks);
        let VehicleRecord { kinematics, status, is_hosted, .. } = &mut self.record;
        status.controls = controls;
        status.preview = control::preview(
            status.preview,
            controls,
            kinematics.speed,
            &self.style.handling,
            slope,
            seconds,
        );
        if !*is_hosted {
            kinematics.before = (kinematics.position, kinematics.facing);
            kinematics.span = (around.now.previous(), motion.ticks);
            match &mut self.driver {
                Driver::OnLanes(driver) => {
                    let metres = status.preview.distance.at_most(motion.room).at_least(0.0);
                    kinematics.speed = if metres == status.preview.distance {
                        status.preview.speed
                    } else {
                        metres / seconds
                    };
                    if metres > 0.0 {
                        driver.path.advance(metres);
                        (kinematics.position, kinematics.facing) =
                            driver.path.pose(&self.style, around.edges);
                    }
                }
                Driver::OffRoad(_) => self.roll_off_road(step),
            }
        }
        self.stands_since = match self.record.kinematics.is_standing() {
            true => self.stands_since.min(around.now),
            false => Tick::NEVER,
        };
    }

    /// Returns the controls of a timed manoeuvre, which bypasses the layers.
    #[inline(never)]
    fn controls_of_manoeuvre(&mut self, now: Tick) -> Option<Controls> {
        let DriveGoal::Manoeuvre(manoeuvre, _) = self.record.goal(now) else { return None };
        let status = &mut self.record.status;
        match manoeuvre {
            Manoeuvre::Brake => {
                status.avoidance = AvoidanceState::TemporarilyBrake;
                Some(control::controls(status.controls.steering, 0.0, 1.0, false))
            }
            Manoeuvre::Burnout => {
                status.route = RouteState::Burnout;
                Some(control::controls(0.0, 1.0, 1.0, true))
            }
            Manoeuvre::Rev => {
                status.route = RouteState::RevEngine;
                Some(control::controls(0.0, 0.5, 0.0, true))
            }
            _ => None,
        }
    }

    /// Moves a body that is off the lanes as its preview says, unless a vehicle or a wall is in the
    /// way.
    #[inline(never)]
    fn roll_off_road(&mut self, step: &mut VehicleStep) {
        let preview = self.record.status.preview;
        let ego = self.ego(step.around.step, step.around);
        let rolled = (preview.distance != 0.0)
            .then(|| Neighbourhood::of(None, &ego, step.around).roll(&preview));
        if preview.speed.abs() > HARMLESS_SPEED {
            self.tell(TrafficEvent::MayHaveHitPedestrian, step.outbox);
            if let Some(Err(Contact::Vehicle(other))) = rolled {
                self.tell(TrafficEvent::Collided(other), step.outbox);
            }
        }
        let record = &mut self.record;
        record.kinematics.speed = 0.0;
        if let Some(Ok(body)) = rolled {
            (record.kinematics.position, record.kinematics.facing, record.kinematics.speed) =
                (body.middle, body.facing, preview.speed);
            // Nothing keeps the far tier's long steps safe off the lanes.
            record.tier = record.tier.min(Tier::Mid);
            self.has_changed = true;
        }
    }

    /// Whether the vehicle is doing something for which it must keep at least the mid tier.
    pub(crate) fn needs_every_tick(&self, now: Tick) -> bool {
        matches!(self.driver, Driver::OffRoad(_)) && self.record.kinematics.speed != 0.0
            || !self.is_travelling
                && matches!(
                    self.record.goal(now),
                    DriveGoal::Manoeuvre(..) | DriveGoal::Track { .. }
                )
    }

    /// Returns what other drivers are to know of the vehicle. It follows from the vehicle's state
    /// alone.
    #[inline(always)]
    pub(crate) fn presence(&self, around: &Surroundings) -> Presence {
        let VehicleRecord { id, kinematics, .. } = &self.record;
        // The time is that of the vehicle's own state, so that a presence that is made after a load
        // is the same.
        let then = Surroundings { now: self.due, ..*around };
        let ego = self.ego(0.0, &then);
        let mut presence = Presence {
            id: *id,
            due: self.due,
            rear: 0.0,
            speed: kinematics.speed,
            length: ego.length,
            reach: ego.length,
            resting: NO_EDGE,
            class: self.style.class,
            live_claims: 0,
            is_stopping: false,
            is_at_rest: false,
            notice: Notice {
                has_siren: self.has_siren && ego.stood_for < SIREN_IN_VAIN,
                has_its_turn: self.recovery.has_its_turn(around.rules),
                is_off_lane: false,
            },
            edge_start: 0.0,
            stands_since: self.stands_since,
            route: [NO_EDGE; SHOWN_EDGES],
            position: kinematics.position,
            facing: kinematics.facing,
            half_width: ego.half_width(),
        };
        match &self.driver {
            Driver::OnLanes(driver @ LaneDriver { path, claims, avoidance, .. }) => {
                presence.rear = path.along();
                presence.reach += avoidance.committed(path, claims, &ego).at_least(0.0);
                presence.resting = path.resting_link();
                presence.live_claims = claims.live();
                presence.is_stopping = !self.is_travelling
                    || driver.is_about_to_stop()
                    || matches!(
                        self.recovery.holdup(),
                        Some((Holdup::Obstacle | Holdup::Pedestrian, _))
                    );
                presence.notice.is_off_lane = avoidance.is_passing();
                presence.edge_start = path.edge_start();
                presence.route = path.shown_edges();
            }
            Driver::OffRoad(_) => {
                presence.is_at_rest = self.is_resting(&then);
                presence.notice.is_off_lane = !presence.is_at_rest;
            }
        }
        presence
    }

    /// Whether the vehicle has marks, or is doing anything that makes them.
    #[inline]
    pub(crate) fn may_have_marks(&self) -> bool {
        !self.marks.is_empty()
            || !matches!(&self.driver, Driver::OnLanes(it) if it.avoidance.is_idle())
    }

    /// Works out the vehicle's marks after a step. If they have changed, returns those that it had
    /// before. `marks` is scratch space.
    #[inline(never)]
    pub(crate) fn update_marks(
        &mut self,
        marks: &mut Vec<(EdgeId, Mark)>,
        around: &Surroundings,
    ) -> Option<thin_vec::ThinVec<(EdgeId, Mark)>> {
        marks.clear();
        let ego = self.ego(f32::from(self.record.kinematics.span.1) * around.step, around);
        match &self.driver {
            Driver::OnLanes(driver) => {
                driver.avoidance.add_marks(&driver.path, &ego, around, marks)
            }
            Driver::OffRoad(driver) => {
                let kind = if self.is_resting(around) && !self.has_siren {
                    MarkKind::Obstacle
                } else {
                    MarkKind::Vehicle
                };
                let own =
                    self.marks.iter().filter(|it| !matches!(it.1.kind, MarkKind::KeepClear { .. }));
                let is_same = |it: &(EdgeId, Mark)| {
                    it.1.kind == MarkKind::Door || it.1.kind == kind && it.1.speed == 0.0
                };
                match !self.has_changed && own.clone().all(is_same) {
                    true => marks.extend(own),
                    false => marks.extend(self.marks_of_body(kind, around)),
                }
                marks.extend(driver.marks(ego.id));
            }
        }
        self.has_changed = false;
        (marks[..] != self.marks[..])
            .then(|| std::mem::replace(&mut self.marks, marks.iter().copied().collect()))
    }

    /// Returns the marks of a body that is off the lanes, and of its open doors.
    fn marks_of_body(&self, kind: MarkKind, around: &Surroundings) -> Vec<(EdgeId, Mark)> {
        let VehicleRecord { id, kinematics, drive_command, spec, .. } = &self.record;
        // A moving body takes in where it will be when the others have seen its marks.
        let mut body = self.record.outline();
        let soon = kinematics.speed * around.step;
        body.middle += (body.facing * soon / 2.0).extend(0.0);
        body.half += Vec2::new(soon.abs() / 2.0, 0.0);
        let mut marks = around.marks_of(&body, kinematics.velocity(), *id, kind);
        let seats =
            SeatLayout { handling: &spec.handling, drive_on: around.world.settings.world.drive_on };
        for door in seats.open_doors(self.record.outline(), drive_command.open_doors) {
            marks.extend(around.marks_of(&door, Vec3::ZERO, *id, MarkKind::Door));
        }
        marks
    }
}
