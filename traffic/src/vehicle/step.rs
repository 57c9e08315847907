//! The two halves of a vehicle's step, and what it then shows to the others.

use glam::{Vec2, Vec3};
use townsfolk_messages::{
    Tick,
    claim::ClaimEnd,
    driving::{self, Authority, AvoidanceState, DriveEnd, Manoeuvre, RouteState},
    fault,
    vehicle::DriveGoal,
};
use townsfolk_world::{lod::tier::Tier, math::FastClamp};

use super::{
    Driver, SeatLayout, VehicleBody, VehicleOwner, VehicleRecord, indicators,
    lane_driver::{LaneDriver, LanePlan, LaneStep},
    motion::{Action, Motion, controls_of_manoeuvre, steer_along},
};
use crate::{
    avoidance::{LaneChange, is_siren_coming},
    control::Steering,
    events::TrafficEvent,
    kinematics::{DrivingStyle, Ego, HARMLESS_SPEED},
    network::{EdgeId, NO_EDGE},
    occupancy::{Mark, MarkKind, MarkList, Notice, Presence, SHOWN_EDGES},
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
/// How often in a beat a driver chooses its speed, while it only follows its lane and the vehicle
/// ahead.
const ACTIONS_IN_A_BEAT: u16 = 2;
/// The most beats that a vehicle sleeps for in a queue that stands, if it is near and if it is far.
const LONGEST_SLEEP: [u16; 2] = [8, 24];
/// The beats from one claim to the next, of a far vehicle that waits for a green or for room.
const BEATS_AT_THE_LINE: u16 = 2;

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

    /// Moves a vehicle on by one tick of its action, unless it has to plan. Returns whether it has,
    /// and then brings the vehicle's presence up to date.
    #[inline(always)]
    pub(crate) fn continue_action(&mut self, presence: &mut Presence, step: &VehicleStep) -> bool {
        let around = step.around;
        let Driver::OnLanes(driver) = &mut self.driver else { return false };
        if self.action.is_over()
            || step.is_beat
            || driver.has_news()
            || !driver.is_undisturbed(around)
        {
            return false;
        }
        self.record.status.preview.updates += 1;
        self.action.advance(1, &mut self.record, &mut driver.path, &self.style, around);
        driver.path.prefetch_pieces(around.edges);
        self.end_step(1, around.now);
        self.show_motion(presence);
        true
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
        self.action = Action::default();
        self.queued_behind = None;
        if let Some(speed) = self.speed_after_leg.take() {
            self.record.kinematics.speed = speed;
        }
        let Driver::OnLanes(driver) = &mut self.driver else { return self.plan_off_road(step) };
        let is_far = self.record.tier > Tier::Mid;
        let is_left_to_drive = self.is_travelling && !self.record.is_hosted;
        let is_routine = is_left_to_drive && !self.has_siren && driver.is_undisturbed(around);
        let [beat, to_beat] = step.beat_ticks;
        let ticks = match () {
            _ if is_far => to_beat,
            _ if is_routine => to_beat.min(beat.div_ceil(ACTIONS_IN_A_BEAT)),
            _ => 1,
        };
        let seconds = f32::from(ticks) * around.step;
        let since_decision = (step.is_beat || driver.has_news())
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
            may_ride: is_far && is_routine && step.is_beat,
            leader,
            published_edge: published.edge(),
            record: &self.record,
            router: step.router,
            outbox: step.outbox,
            status: &mut status,
            recovery: &mut self.recovery,
        });
        if step.is_beat && !is_far {
            status.indicator = indicators::at_the_kerb(status.route, around)
                .unwrap_or_else(|| indicators::on_path(&driver.path, &ego, around));
        }
        let mut motion = Motion {
            ticks,
            is_tick_by_tick: !is_far,
            asks_for_lane_change: driver.lane_change.is_some(),
            ..Motion::default()
        };
        if let LanePlan::Drive { speed, room } = plan {
            (motion.speed, motion.room) = (speed, room);
            // A far vehicle that stands has no need to see what else comes on to its lane.
            let may_sleep = step.is_beat
                && (is_routine || is_far && !self.has_siren)
                && !motion.asks_for_lane_change;
            if speed == 0.0 && ego.speed == 0.0 && is_left_to_drive {
                // In a queue that stands, a vehicle sleeps until the one ahead of it moves.
                self.queued_behind = leader
                    .filter(|it| may_sleep && it.speed == 0.0 && status.blocker == Some(it.id))
                    .filter(|_| driver.is_only_queuing())
                    .map(|it| it.id);
                motion.ticks = match self.queued_behind {
                    Some(_) => beat * LONGEST_SLEEP[usize::from(is_far && is_routine)],
                    None if is_far && may_sleep && driver.is_only_held_at_the_line() => {
                        beat * BEATS_AT_THE_LINE
                    }
                    None => to_beat,
                };
                motion.is_tick_by_tick = false;
            }
        }
        self.record.status = status;
        match plan {
            LanePlan::Drive { .. } => return motion,
            LanePlan::Ride(leg) => {
                self.speed_after_leg = Some(leg.final_speed);
                return Motion { ticks: beat * leg.beats, ..Motion::coasting(leg.speed) };
            }
            LanePlan::Leave(driver) => {
                self.leave_lanes(driver, ClaimEnd::Released, &mut step.outbox.releases)
            }
            LanePlan::Finish(end) => self.finish(end, step.outbox),
            LanePlan::GiveUp => self.give_up(step),
        }
        // The vehicle keeps rolling for one tick, and the next step has its new state.
        Motion::coasting(self.record.kinematics.speed)
    }

    /// Prepares for a beat. A vehicle that sleeps on its lane is woken if the one that it queues
    /// behind has moved off or has gone, or if anything else needs its attention.
    #[inline]
    pub(crate) fn prepare_for_beat(&mut self, leader: Option<&Presence>, around: &Surroundings) {
        let Driver::OnLanes(driver) = &self.driver else { return };
        let has_moved_off = |id| leader.is_none_or(|it| it.id != id || it.speed != 0.0);
        let is_far_in_a_queue = self.queued_behind.is_some() && self.record.tier > Tier::Mid;
        if self.due <= around.now {
            driver.path.prefetch_route(around.edges);
            driver.claims.prefetch();
        } else if self.queued_behind.is_some_and(has_moved_off)
            || driver.has_news()
            || !is_far_in_a_queue && !driver.is_undisturbed(around)
            || self.queued_behind.is_none() && is_siren_coming(&self.ego(0.0, around), around)
        {
            self.wake(around.now, around.step);
        }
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
        if kinematics.has_woken(around.now) && kinematics.speed != 0.0 {
            self.tell(TrafficEvent::MayHaveHitPedestrian, step.outbox);
        }
        if kinematics.has_woken(around.now) && kinematics.speed.abs() > HARMLESS_SPEED {
            let own = self.record.outline();
            let others = around.vehicles_around(self.record.id, own.middle, own.half.x);
            if let Some((other, _)) = others.iter().find(|it| it.1.overlaps(&own)) {
                let last = std::mem::replace(&mut self.record.collided_at, around.now);
                if around.seconds_since(last) > ONE_COLLISION || last == Tick(0) {
                    self.tell(TrafficEvent::Collided(other.id, kinematics.speed), step.outbox);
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
        if self.record.is_cruising_by_itself() {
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
        status.indicator = indicators::at_the_kerb(status.route, around).unwrap_or_default();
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
                self.driver = Driver::OnLanes(LaneDriver::new(*path));
                self.record.status.route = RouteState::FindRoute;
                motion = Motion::coasting(self.record.kinematics.speed);
            }
            OffRoadPlan::Finish(end @ (DriveEnd::NoRoute | DriveEnd::Stuck))
                if self.record.is_cruising_by_itself() =>
            {
                if end == DriveEnd::Stuck {
                    self.give_up(step);
                }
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
            && record.tier != Tier::Unloaded
            || record.is_parked_car();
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
        let Self { record, style, .. } = self;
        let steering = match &mut self.driver {
            Driver::OnLanes(driver) if record.tier == Tier::Near && motion.speed > 0.0 => {
                steer_along(&mut driver.path, record.kinematics.speed, style, around)
            }
            _ => motion.steering.unwrap_or(Steering::Wheel(0.0)),
        };
        let wheel = record.status.controls.steering;
        let manoeuvre = (!self.is_travelling).then(|| controls_of_manoeuvre(record, around.now));
        motion.write_controls(steering, manoeuvre.flatten(), record, style, around.step);
        let ticks = if motion.is_tick_by_tick { 1 } else { motion.ticks };
        match &mut self.driver {
            _ if record.is_hosted => {}
            Driver::OnLanes(driver) => {
                self.action = Action::begin(&motion, wheel, record);
                self.action.advance(ticks, record, &mut driver.path, style, around);
                driver.path.prefetch_pieces(around.edges);
            }
            Driver::OffRoad(_) => {
                record.kinematics.begin_step(around.now, ticks);
                self.roll_off_road(step);
            }
        }
        self.end_step(ticks, around.now);
    }

    #[inline]
    fn end_step(&mut self, ticks: u16, now: Tick) {
        self.due = now + u64::from(ticks);
        self.stands_since = match self.record.kinematics.is_standing() {
            true => self.stands_since.min(now),
            false => Tick::NEVER,
        };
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
                self.tell(TrafficEvent::Collided(other, preview.speed), step.outbox);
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
                has_siren: self.has_siren,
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
            Driver::OnLanes(LaneDriver { path, claims, avoidance, .. }) => {
                presence.resting = path.resting_link();
                presence.live_claims = claims.live();
                presence.notice.is_off_lane = avoidance.is_passing();
                presence.edge_start = path.edge_start();
                presence.route = path.shown_edges();
            }
            Driver::OffRoad(_) => {
                presence.is_at_rest = self.is_resting(&then);
                presence.notice.is_off_lane = !presence.is_at_rest;
            }
        }
        self.show_motion(&mut presence);
        presence
    }

    /// Writes the parts of the vehicle's presence that change in the course of an action.
    #[inline(always)]
    fn show_motion(&self, presence: &mut Presence) {
        let kinematics = &self.record.kinematics;
        presence.due = self.due;
        presence.stands_since = self.stands_since;
        presence.speed = kinematics.speed;
        presence.position = kinematics.position;
        presence.facing = kinematics.facing;
        if let Driver::OnLanes(driver @ LaneDriver { path, claims, avoidance, .. }) = &self.driver {
            let ego = ego(&self.record, &self.style, [0.0; 2], self.has_siren);
            presence.rear = path.along();
            presence.reach = ego.length + avoidance.committed(path, claims, &ego).at_least(0.0);
            presence.is_stopping = !self.is_travelling
                || driver.is_about_to_stop()
                || matches!(
                    self.recovery.holdup(),
                    Some((Holdup::Obstacle | Holdup::Pedestrian, _))
                );
        }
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
    ) -> Option<MarkList> {
        marks.clear();
        let ego = self.ego(f32::from(self.record.kinematics.span.1) * around.step, around);
        match &self.driver {
            Driver::OnLanes(driver) => {
                driver.avoidance.add_marks(&driver.path, &ego, around, marks)
            }
            Driver::OffRoad(driver) => {
                // A bus at a stop would move off beside whoever was passing it.
                let is_at_a_stop = self.record.drive_command.is_serving_a_line();
                let kind = if self.is_resting(around) && !self.has_siren && !is_at_a_stop {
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
        (marks[..] != self.marks[..]).then(|| {
            let old = self.marks.drain(..).collect();
            self.marks.extend_from_slice(marks);
            old
        })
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
