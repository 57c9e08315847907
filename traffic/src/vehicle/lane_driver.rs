//! Drives a vehicle along the lanes: the route owner hands its speed to local avoidance, and both
//! act on what recovery asks for.
//!
//! The speed is worked out at every step. Everything else is a *decision*, which a driver makes
//! twice a second: routes, claims, lane changes, passing and recovery.

use serde::{Deserialize, Serialize};
use townsfolk_content::TrafficSettings;
use townsfolk_messages::{
    AgentId, Cause, Tick,
    claim::ClaimEnd,
    driving::{self, AvoidanceState, DriveEnd, Ending, JunctionWait, RouteState},
    vehicle::DriveGoal,
};
use townsfolk_world::math::FastClamp;

use super::record::VehicleRecord;
use crate::{
    avoidance::{
        LaneChange, LaneChoice, Leader, LocalAvoidance, LookAhead, Mobil, NoPass, Obstruction,
        WayAhead, WayBlocked, free_acceleration, holds_up_a_siren, is_siren_coming,
    },
    events::TrafficEvent,
    junctions::{Answer, PathClaim, PathRelease, Standing},
    kinematics::{Ego, HARMLESS_SPEED, STANDING},
    lane_queue::{Leg, QueuePlace},
    network::{EdgeId, Edges, NO_EDGE, Renumbering, SizeClass},
    occupancy::Presence,
    off_road::OffRoadDriver,
    outbox::Outbox,
    path::Path,
    recovery::{Holdup, Recovery, Remedy, has_route_back, link_back},
    routing::{
        Arrival, Guidance, JunctionClaims, Origin, RouteOwner, Router, TripPlanner, Way,
        is_behind_a_waiter,
    },
    shared::{DelayReport, Surroundings},
    status::DriveStatus,
};

/// The seconds between a driver's attempts to find a route, once one has failed.
const ROUTE_RETRY: f32 = 4.0;
/// The metres before the end of a link at which a vehicle with no way on stops to turn round.
const TURNING_ROOM: f32 = 25.0;
/// The delay that a vehicle reports for a place from which it has turned back, in seconds.
const TURNED_BACK_DELAY: f32 = 900.0;
/// A vehicle that is slower than this, in metres a second, stops if it would only creep up on a
/// queue.
const CREEPING: f32 = 0.4;

/// What a vehicle on the lanes does in one step.
pub enum LanePlan {
    /// Have this speed after the step, and go no more than so many metres.
    Drive {
        speed: f32,
        room: f32,
    },
    /// Ride the lane's queue.
    Ride(Leg),
    /// Leave the lanes to this driver.
    Leave(Box<OffRoadDriver>),
    Finish(DriveEnd),
    /// Recovery has given up.
    GiveUp,
}

/// What a [`LaneDriver`] works with in one step.
pub struct LaneStep<'a> {
    pub ego: &'a Ego<'a>,
    pub around: &'a Surroundings<'a>,
    /// The goal, or `None` if the vehicle is to stop.
    pub goal: Option<&'a DriveGoal>,
    /// The seconds since the last decision, if one is due.
    pub since_decision: Option<f32>,
    /// Whether the vehicle may ride its lane's queue. The step is then one beat long.
    pub may_ride: bool,
    /// The next vehicle on the edge, by the last step's queues. It holds only if that edge is
    /// `published_edge`.
    pub leader: Option<&'a Presence>,
    pub published_edge: EdgeId,
    pub record: &'a VehicleRecord,
    pub router: &'a mut Router,
    pub outbox: &'a mut Outbox,
    pub status: &'a mut DriveStatus,
    pub recovery: &'a mut Recovery,
}

/// The driving layers of one vehicle, while it is on the lanes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LaneDriver {
    pub path: Path,
    route: RouteOwner,
    pub claims: JunctionClaims,
    pub avoidance: LocalAvoidance,
    /// Whether a grant or a new order has come, which the next step must take in.
    has_news: bool,
    /// Present while no route has been found, with the tick of the next attempt.
    retry_at: Option<Tick>,
    /// A lane change that waits for the sector's arbitration, in the same step.
    #[serde(skip)]
    pub lane_change: Option<Box<LaneChange>>,
}

impl LaneDriver {
    pub fn new(path: Path) -> Self {
        Self {
            avoidance: LocalAvoidance::joining(&path),
            path,
            route: RouteOwner::default(),
            claims: JunctionClaims::default(),
            has_news: true,
            retry_at: None,
            lane_change: None,
        }
    }

    #[inline]
    pub fn has_news(&self) -> bool {
        self.has_news
    }

    /// Whether the driver has only its lane and the queue to attend to: it is making no manoeuvre,
    /// and nothing else is on the edges that it may soon reach.
    #[inline]
    pub fn is_undisturbed(&self, around: &Surroundings) -> bool {
        self.avoidance.is_idle()
            && self.path.next_cleared_edges().iter().all(|&it| !around.occupancy.marks.has_any(it))
    }

    /// Whether a vehicle that stands has nothing to do but wait for the one ahead of it.
    pub fn is_only_queuing(&self) -> bool {
        self.avoidance.is_idle()
            && self.claims.is_empty()
            && self.claims.refusal.is_none()
            && self.route.has_destination()
    }

    /// Whether a vehicle that stands has nothing to do but wait for a green light, or for room.
    pub fn is_only_held_at_the_line(&self) -> bool {
        self.avoidance.is_idle()
            && self.claims.is_empty()
            && matches!(self.claims.refusal, Some((JunctionWait::Red | JunctionWait::NoRoom, _)))
    }

    /// Takes note of a new drive command. A new goal drops the destination.
    pub fn note_command(&mut self, is_new_goal: bool) {
        self.has_news = true;
        if is_new_goal {
            self.route.forget_destination();
            self.retry_at = None;
        }
    }

    /// Moves the route to a new network. Returns `None` if the vehicle must be placed afresh.
    pub fn renumber(&mut self, ids: &Renumbering, edges: &Edges) -> Option<()> {
        let is_cut_off = self.path.renumber(ids, edges)?;
        self.avoidance.renumber(ids)?;
        self.claims.renumber(ids);
        if is_cut_off || self.route.renumber(ids).is_none() || self.retry_at.is_some() {
            self.note_command(true);
        }
        let cleared = self.path.cleared_edges();
        self.has_news |= !cleared.iter().all(|&it| ids.is_unchanged(edges[it].group));
        Some(())
    }

    pub fn take_answer(
        &mut self,
        claim: &PathClaim,
        answer: Answer,
        edges: &Edges,
        now: Tick,
        releases: &mut Vec<PathRelease>,
    ) {
        self.has_news |= self.claims.accept(claim, answer, &mut self.path, (edges, now), releases);
    }

    pub fn release_claims(
        &mut self,
        reason: ClaimEnd,
        holder: (AgentId, Cause),
        releases: &mut Vec<PathRelease>,
    ) {
        self.claims.release_all(reason, holder, releases);
    }

    #[inline]
    pub fn is_about_to_stop(&self) -> bool {
        self.route.is_about_to_stop(&self.path)
    }

    pub fn begin_lane_change(
        &mut self,
        change: &LaneChange,
        ego: &Ego,
        around: &Surroundings,
        outbox: &mut Outbox,
    ) {
        self.avoidance.change_lane(change, &mut self.path, ego, around);
        self.route.note_lane_change(&self.path, ego, around);
        self.claims.refusal = None;
        if change.is_remedy {
            outbox.tell(ego, TrafficEvent::Remedied(driving::Remedy::LaneChange));
        }
    }

    #[inline]
    pub fn plan(&mut self, step: &mut LaneStep) -> LanePlan {
        let LaneStep { ego, around, .. } = *step;
        while let Some(left) = self.path.pass_edge(around.edges) {
            self.route.note_edge_left(left, &self.path, around, step.outbox);
            self.claims.release_if_passed(self.path.edge(), ego, step.outbox);
        }
        self.avoidance.tidy(&mut self.path, ego);
        if let Some(elapsed) = step.since_decision
            && let Some(plan) = self.review_route(elapsed, step)
        {
            return plan;
        }
        let guidance = self.route.guide(&self.path, ego, around);
        let leader = match step.published_edge == self.path.edge() {
            true => step.leader,
            false => {
                let mut queue = around.occupancy.queue(&around.edges[self.path.edge()]);
                queue.find(|it| it.id != ego.id && it.rear > self.path.along())
            }
        };
        let to_end = self.route.to_end_of_drive(&self.path, ego);
        let look_ahead = LookAhead { avoidance: &self.avoidance, path: &self.path, ego, around };
        let ahead = look_ahead.scan(leader, &mut self.claims, to_end);
        let speed = self.choose_speed(guidance, &ahead, step);
        if let Some(goal) = step.goal
            && let Some(arrival) =
                self.route.draw_in(goal, &mut self.path, ego, &mut step.status.route)
        {
            return arrive(arrival, step);
        }
        if let Some(elapsed) = step.since_decision
            && let Some(plan) = self.decide(elapsed, guidance, speed, &ahead, step)
        {
            return plan;
        }
        if step.may_ride
            && speed > 0.0
            && let Some(leg) = self.queue_place(guidance, &ahead, step).and_then(|it| it.leg(speed))
        {
            return LanePlan::Ride(leg);
        }
        LanePlan::Drive {
            speed,
            room: ahead.room.at_most(self.path.to_stop_line() - ego.length + 0.5),
        }
    }

    fn look_ahead<'a>(&'a self, ego: &'a Ego, around: &'a Surroundings) -> LookAhead<'a> {
        LookAhead { avoidance: &self.avoidance, path: &self.path, ego, around }
    }

    /// Returns the vehicle's place in its lane's queue, unless its driver has more to attend to.
    #[inline]
    fn queue_place<'a>(
        &'a self,
        guidance: Guidance,
        ahead: &WayAhead,
        step: &LaneStep<'a>,
    ) -> Option<QueuePlace<'a>> {
        let LaneStep { ego, around, .. } = *step;
        let Self { path, claims, .. } = self;
        let next = path.edge_after_resting();
        let only_queues = self.avoidance.is_idle()
            && self.lane_change.is_none()
            && self.retry_at.is_none()
            && path.lateral.is_empty()
            && claims.give_ways.is_empty()
            && ego.style.class == SizeClass::Ordinary
            && next != NO_EDGE
            && !(around.edges.is_link(next) && path.is_on_resting_link())
            && path.next_cleared_edges().iter().all(|&it| !around.edges[it].has_crossing_lights);
        only_queues.then(|| QueuePlace {
            ego,
            path,
            edges: around.edges,
            limits: self.route.limits(),
            leader: ahead.vehicle,
            is_head: !ahead.is_queuing,
            to_stop_line: guidance.to_stop,
        })
    }

    #[inline]
    fn choose_speed(&self, guidance: Guidance, ahead: &WayAhead, step: &mut LaneStep) -> f32 {
        let ego = step.ego;
        let mut acceleration = free_acceleration(ego.style, ego.speed, guidance.cruise);
        let mut cap = guidance.cap.at_most(ahead.cap);
        let is_edging = step.recovery.is_edging_past();
        for leader in [ahead.vehicle, ahead.person.filter(|_| !is_edging)].into_iter().flatten() {
            acceleration = acceleration.at_most(leader.acceleration);
            if ego.speed < CREEPING
                && leader.speed < STANDING
                && leader.acceleration < 0.2 * ego.style.acceleration
            {
                cap = 0.0;
            }
        }
        if is_edging {
            cap = cap.at_most(HARMLESS_SPEED - 0.1);
            step.outbox.tell(ego, TrafficEvent::MayHaveHitPedestrian);
        } else if let Some(person) = ahead.person
            && ego.speed > HARMLESS_SPEED
            && person.gap < ego.speed * ego.seconds + 0.5
        {
            step.outbox.tell(ego, TrafficEvent::MayHaveHitPedestrian);
        }
        // A vehicle that is to stop does not do so in a junction.
        if (step.goal.is_none() || self.retry_at.is_some()) && self.claims.is_empty() {
            cap = cap.at_most(ego.speed_after_braking());
        }
        let speed = (ego.speed + acceleration * ego.seconds)
            .at_most(cap)
            .at_most(guidance.cruise.at_least(ego.speed));
        if cap < 0.1 * STANDING.at_most(guidance.cruise) || speed < 0.0 { 0.0 } else { speed }
    }

    /// The first half of a decision: the route, and the claims that are no longer wanted.
    fn review_route(&mut self, elapsed: f32, step: &mut LaneStep) -> Option<LanePlan> {
        let LaneStep { ego, around, .. } = *step;
        self.claims.count_wait(elapsed, ego);
        let before = (self.path.resting_link(), self.path.edge_after_resting());
        // A vehicle that is passing keeps its grant, unless that holds up the one ahead of it.
        if !self.claims.is_empty()
            && (ego.speed < HARMLESS_SPEED || step.goal.is_none())
            && (!self.avoidance.is_passing() || is_behind_a_waiter(&self.path, ego, around))
        {
            self.claims.lapse_unused(step.goal.is_none(), &mut self.path, ego, around, step.outbox);
        }
        if std::mem::take(&mut self.has_news) || before.0 != self.path.resting_link() {
            self.route.note_change(&self.path, ego, around);
        }
        let goal = step.goal?;
        if self.retry_at.is_some_and(|tick| around.now < tick) && self.route.is_up_to_date(around) {
            return None;
        }
        let kept =
            self.route.keep_route(goal, &mut self.path, ego, around, step.router, step.outbox);
        if before.1 != self.path.edge_after_resting() {
            self.avoidance.drop_plans(&self.path, ego);
        }
        let Err(end) = kept else {
            self.retry_at = self.retry_at.filter(|_| !self.route.has_destination());
            return None;
        };
        // A vehicle that only cruises drives on to the end of its link, and turns round there.
        if matches!(goal, DriveGoal::Cruise | DriveGoal::Flee(_))
            && around.conditions.has_closures()
            && !around.conditions.is_closed(&around.edges[self.path.resting_link()])
            && self.path.to_stop_line() > TURNING_ROOM + ego.length + ego.stopping_distance()
        {
            self.retry_at = None;
            return None;
        }
        self.retry_at = Some(around.tick_after(if ego.is_standing() { ROUTE_RETRY } else { 1.0 }));
        match (goal, end) {
            (&DriveGoal::To(target, Ending::OffRoad), _) => {
                Some(arrive(Arrival::LeavesRoad(target), step))
            }
            (_, DriveEnd::NoRoute) if !ego.is_standing() => None,
            (_, DriveEnd::NoRoute) if let Some(metres) = self.room_for_a_route(goal, step) => {
                Some(LanePlan::Leave(Box::new(OffRoadDriver::backing_up(metres, ego))))
            }
            (_, DriveEnd::NoRoute) if has_route_back(goal, ego, around, step.router) => {
                Some(turn_back(step))
            }
            (DriveGoal::Chase(_), _) => None,
            _ => (!step.record.is_cruising_by_itself()).then_some(LanePlan::Finish(end)),
        }
    }

    /// Returns the metres by which the vehicle must back up, if it has come too far for the lane
    /// change that every route to its goal begins with.
    fn room_for_a_route(&self, goal: &DriveGoal, step: &mut LaneStep) -> Option<f32> {
        let LaneStep { ego, around, .. } = *step;
        let link = Some(self.path.edge()).filter(|_| self.path.is_on_resting_link())?;
        let chances = around.network.neighbours.of(link).iter();
        let front = chances.map(|it| it.last_chance(ego.style.class, 1) - 1.0).reduce(f32::max)?;
        let metres = self.path.along() + ego.length - front;
        let mut planner =
            TripPlanner { origin: Origin { link, front }, ego, around, router: step.router };
        let is_possible = metres > 0.0 && front >= ego.length;
        (is_possible && planner.plan(*goal).is_ok()).then_some(metres)
    }

    /// The second half of a decision: the lane, the junction ahead, and recovery.
    fn decide(
        &mut self,
        elapsed: f32,
        guidance: Guidance,
        speed: f32,
        ahead: &WayAhead,
        step: &mut LaneStep,
    ) -> Option<LanePlan> {
        let LaneStep { ego, around, .. } = *step;
        if step.goal.is_none() {
            self.claims.refusal = None;
            self.avoidance.drop_plans(&self.path, ego);
            self.show(speed, ahead, None, step);
            *step.recovery = Recovery::default();
            return None;
        }
        if let Some(plan) = self.heed_sirens(step) {
            return Some(plan);
        }
        let no_gap = self.choose_lane(step);
        let obstacle = ahead.vehicle.filter(|it| matches!(it.kind, Obstruction::Obstacle { .. }));
        let is_in_sight = |gap: f32| gap < 15.0 + 2.0 * ego.speed;
        if obstacle.is_some_and(|it| {
            it.kind == Obstruction::Obstacle { may_pass: true } && is_in_sight(it.gap)
        }) && (!ego.is_standing() || ego.has_siren)
            && self.lane_change.is_none()
        {
            self.plan_pass(step);
        }
        let may_claim =
            !ahead.is_queuing && self.lane_change.is_none() && !self.avoidance.is_making_room();
        let is_due =
            obstacle.is_none() && guidance.to_stop < JunctionClaims::claiming_distance(ego);
        let way = (may_claim && (is_due || self.avoidance.needs_grant_to_pass(&self.path)))
            .then(|| Way::next(&self.path, ego, around.edges))
            .flatten();
        if ego.style.class == SizeClass::Long {
            self.avoidance.plan_sweeps(way.as_ref(), &self.path, ego, around);
        }
        let refusal = self.claims.refusal.filter(|_| way.is_some()).map(|it| it.0);
        if self.avoidance.reserve(refusal, &self.claims, &mut self.path, ego, around)
            && ego.is_standing()
        {
            step.outbox.tell(ego, TrafficEvent::Remedied(driving::Remedy::LaneChange));
        }
        let is_way_obstructed = self.claim(way, guidance, step);
        self.show(speed, ahead, no_gap.flatten(), step);

        let is_waiting =
            ego.is_standing() && speed < STANDING && !(self.avoidance.is_passing() && speed > 0.0);
        if !is_waiting && step.recovery.is_driving() {
            return None;
        }
        let holdup = is_waiting.then(|| match (self.claims.refusal, ahead.person) {
            (Some((JunctionWait::Red | JunctionWait::Unloaded, _)), _) => Holdup::Traffic,
            _ if is_way_obstructed
                || self.retry_at.is_some()
                || obstacle.is_some_and(|it| it.acceleration < 1.0) =>
            {
                Holdup::Obstacle
            }
            (_, Some(person))
                if person.acceleration < 1.0
                    && !ahead.vehicle.is_some_and(|it| it.acceleration < person.acceleration) =>
            {
                match person.kind {
                    Obstruction::Pedestrian { is_crossing: true, .. } => {
                        Holdup::CrossingPedestrians
                    }
                    _ => Holdup::Pedestrian,
                }
            }
            (Some((JunctionWait::NoRoom | JunctionWait::Closed | JunctionWait::Taken, _)), _) => {
                Holdup::BlockedRoute
            }
            _ if no_gap.is_some() && guidance.to_stop < 2.0
                || self.avoidance.awaited_reservation().is_some() =>
            {
                Holdup::BlockedRoute
            }
            _ => Holdup::Traffic,
        });
        let holdup = holdup.filter(|_| speed == 0.0);
        let mut remedies = step.recovery.update(holdup, ego.speed, elapsed, around.rules);
        remedies.find_map(|remedy| self.apply(remedy, ahead, step))
    }

    /// Pulls in for a siren, and leaves the queue once it stands, so that the siren can pass it.
    fn heed_sirens(&mut self, step: &mut LaneStep) -> Option<LanePlan> {
        let LaneStep { ego, around, .. } = *step;
        let is_coming = is_siren_coming(ego, around);
        match self.avoidance.is_making_room() {
            true if !is_coming => self.path.shift_to(0.0, 5.0 + ego.speed, ego.style),
            true if ego.speed == 0.0 => return Some(LanePlan::Leave(Box::default())),
            false
                if is_coming
                    && self.path.is_on_resting_link()
                    && self.path.lateral.is_empty()
                    && !ego.is_standing() =>
            {
                self.avoidance.drop_plans(&self.path, ego);
                self.avoidance.make_room(&mut self.path, ego, around);
            }
            _ => {}
        }
        None
    }

    /// Looks for a better lane. If the route needs a change for which there is no gap, returns who
    /// is in the way.
    fn choose_lane(&mut self, step: &mut LaneStep) -> Option<Option<AgentId>> {
        let LaneStep { ego, around, .. } = *step;
        let path = &self.path;
        let is_free = path.is_on_resting_link()
            && !self.avoidance.has_planned_a_pass()
            && path.lateral.is_empty();
        let choice = match is_free && around.edges[path.edge()].has_neighbours {
            true => Mobil { path, ego, around }.choose(),
            false => LaneChoice::Stay,
        };
        let blocked =
            if let LaneChoice::Blocked(to, who) = choice { Some((to, who)) } else { None };
        self.avoidance.ask_for_gap(blocked.as_ref().map(|it| &it.0), path, ego);
        if let LaneChoice::Change(change) = choice {
            self.lane_change = Some(Box::new(change));
        }
        blocked.map(|it| it.1)
    }

    /// Claims a way, unless the vehicle can see for itself that it is blocked. Returns whether an
    /// obstacle blocks it.
    fn claim(&mut self, way: Option<Way>, guidance: Guidance, step: &mut LaneStep) -> bool {
        let LaneStep { ego, around, .. } = *step;
        let Some(way) = way else {
            self.claims.refusal = None;
            return false;
        };
        let is_closed = around.conditions.has_closures()
            && way.via.iter().chain([&way.to]).any(|it| {
                let edge = &around.edges[it.0];
                around.conditions.is_closed(edge)
                    && edge.lane != around.edges[self.path.resting_link()].lane
            });
        let blocked = self.look_ahead(ego, around).check_way(&way);
        let refusal = match blocked {
            _ if is_closed => (JunctionWait::Closed, None),
            _ if around.is_missing(way.to.0) && !step.record.is_spare() => {
                (JunctionWait::Unloaded, None)
            }
            Some(WayBlocked::Obstacle(who, edge)) if edge == way.to.0 => {
                (JunctionWait::NoRoom, Some(who))
            }
            Some(WayBlocked::Obstacle(who, _) | WayBlocked::Reserved(who)) => {
                (JunctionWait::Taken, Some(who))
            }
            None => {
                let standing = match () {
                    _ if let Some(who) = self.avoidance.awaited_reservation() => {
                        Standing::Unready(who)
                    }
                    _ if ego.has_siren || holds_up_a_siren(&self.path, ego, around) => {
                        Standing::Siren
                    }
                    _ if step.recovery.may_block_junction(around.rules) => Standing::Squeezing,
                    _ => Standing::Ordinary,
                };
                let is_at_line = guidance.to_stop < 2.0 || !self.avoidance.is_idle();
                self.claims.ask(way, standing, is_at_line, &self.path, ego, step.outbox);
                return false;
            }
        };
        self.claims.refusal = Some(refusal);
        let Some(WayBlocked::Obstacle(_, edge)) = blocked else { return false };
        if ego.stood_for > around.rules.horn_after + around.rules.push_in_after {
            step.outbox.delays.push(DelayReport::AtLeast(edge, ego.stood_for));
        }
        true
    }

    /// Publishes what the layers are doing. `no_gap` is a vehicle that keeps this one from changing
    /// lanes.
    fn show(&self, speed: f32, ahead: &WayAhead, no_gap: Option<AgentId>, step: &mut LaneStep) {
        let LaneStep { ego, .. } = *step;
        let status = &mut *step.status;
        let refusal = self.claims.refusal;
        status.wait =
            refusal.map(|it| it.0).or(ahead.is_at_red_crossing.then_some(JunctionWait::Red));
        status.route = match status.wait {
            _ if step.goal.is_none() => RouteState::Stop,
            _ if !self.route.has_destination() => RouteState::FindRoute,
            Some(JunctionWait::Unloaded) => RouteState::PauseForUnloadedRoads,
            Some(_) => RouteState::StopForJunction,
            None if self.is_about_to_stop() && self.path.lateral.final_offset() != 0.0 => {
                RouteState::PullIn
            }
            None => RouteState::Cruise,
        };
        let is_binding = |acceleration: f32| acceleration < ego.style.acceleration / 2.0;
        let vehicle = ahead
            .vehicle
            .filter(|it| ego.is_standing() && is_binding(it.acceleration))
            .map(|it| it.who);
        let person = ahead
            .person
            .filter(|it| is_binding(it.acceleration) && !step.recovery.is_edging_past());
        let reservation = self.avoidance.awaited_reservation().flatten();
        let waits_for =
            refusal.and_then(|it| it.1).or(reservation).or(no_gap.filter(|_| ego.is_standing()));
        status.blocker = waits_for.or(vehicle).or(person.map(|it| it.who));
        status.avoidance = match () {
            _ if ego.is_emergency_stop(speed) => AvoidanceState::TemporarilyBrake,
            _ if person.is_some() => AvoidanceState::WaitForPedestrian,
            _ if self.avoidance.is_passing() || self.avoidance.is_making_room() => {
                AvoidanceState::Swerve
            }
            _ if vehicle.is_some() || reservation.is_some() => AvoidanceState::WaitForTraffic,
            _ => AvoidanceState::GoToPoint,
        };
    }

    fn plan_pass(&mut self, step: &mut LaneStep) -> Option<LanePlan> {
        let LaneStep { ego, around, .. } = *step;
        if self.avoidance.has_planned_a_pass() && !(self.avoidance.is_passing() && ego.speed == 0.0)
        {
            return None;
        }
        let to_end = self.route.to_end_of_drive(&self.path, ego);
        match self.avoidance.plan_pass(&self.path, to_end, ego, around) {
            Err(NoPass::TooClose(decimetres))
                if step.recovery.may_back_up(around.rules)
                    && self.claims.is_empty()
                    && self.path.along() > f32::from(decimetres) / 10.0 =>
            {
                Some(LanePlan::Leave(Box::new(OffRoadDriver::backing_up(
                    f32::from(decimetres) / 10.0,
                    ego,
                ))))
            }
            Err(NoPass::PastItsStop) if ego.is_standing() => {
                self.route.stop_here(&self.path, ego, around);
                None
            }
            _ => None,
        }
    }

    /// Lets the others in a gridlock by, if the vehicle is wedged with one that needs two lanes.
    fn make_way(&mut self, step: &mut LaneStep) -> Option<LanePlan> {
        let LaneStep { ego, around, .. } = *step;
        let path = &self.path;
        if self.avoidance.give_up_reservation(path, ego, around)
            || !self.claims.is_empty()
            || !self.avoidance.is_wedged(path, ego, around)
        {
            return None;
        }
        let coming = around.occupancy.on_or_before(path.edge(), 30.0, around.edges);
        let behind = coming.filter(|(it, start)| it.id != ego.id && start + it.rear < path.along());
        let limit = behind.map(|(it, start)| start + it.rear + it.reach + 0.5).fold(0.0, f32::max);
        let metres = (path.along() - limit).min(ego.length + around.rules.gap);
        (metres > 1.0).then(|| {
            step.outbox.tell(ego, TrafficEvent::Remedied(driving::Remedy::Squeeze));
            LanePlan::Leave(Box::new(OffRoadDriver::backing_up(metres, ego)))
        })
    }

    fn apply(&mut self, remedy: Remedy, ahead: &WayAhead, step: &mut LaneStep) -> Option<LanePlan> {
        let LaneStep { ego, around, .. } = *step;
        match remedy {
            Remedy::SoundHorn
                if step.recovery.holdup().is_none_or(|(_, seconds)| {
                    seconds.min(ego.stood_for + around.rules.horn_after / 2.0)
                        < patience(ahead.person, around.rules)
                }) => {}
            Remedy::SoundHorn => {
                let gap = ahead.person.map_or(0.0, |it| it.gap.at_least(1.0) - 0.7);
                step.outbox.tell(
                    ego,
                    TrafficEvent::Horn(ego.outline().point(ego.length / 2.0 + gap, 0.0)),
                );
            }
            Remedy::Pass => return self.plan_pass(step),
            Remedy::Reroute(penalty) => {
                let link = self.path.resting_link();
                let delay = self.route.delay_on(link, around).unwrap_or(ego.stood_for);
                step.outbox.delays.push(DelayReport::AtLeast(link, delay));
                let is_at_the_end = self.claims.refusal.is_some()
                    || around.edges.is_link(self.path.edge_after_resting());
                if self.lane_change.is_none()
                    && (is_at_the_end
                        || self.avoidance.awaited_reservation().is_some()
                            && !self.avoidance.has_planned_a_pass())
                    && !self.avoidance.is_passing()
                    && self.route.route_round(penalty, &mut self.path, ego, around, step.router)
                {
                    self.avoidance.drop_plans(&self.path, ego);
                    self.claims.refusal = None;
                    step.outbox.tell(ego, TrafficEvent::Remedied(driving::Remedy::Reroute));
                }
            }
            Remedy::MakeWay => return self.make_way(step),
            Remedy::EdgePast if !around.is_in_view(ego.kinematics.position) => {
                step.recovery.begin_edging_past();
                step.outbox.tell(ego, TrafficEvent::Remedied(driving::Remedy::Squeeze));
            }
            Remedy::EdgePast => {}
            Remedy::TurnBack if self.retry_at.is_none() => {
                // Routes from every side keep off the edge that is blocked.
                let way = Way::next(&self.path, ego, around.edges);
                let blocked = way.and_then(|it| self.look_ahead(ego, around).check_way(&it));
                let edge = match blocked {
                    Some(WayBlocked::Obstacle(_, edge)) => edge,
                    _ => self.path.resting_link(),
                };
                for edge in [edge, self.path.resting_link()] {
                    step.outbox.delays.push(DelayReport::AtLeast(edge, TURNED_BACK_DELAY));
                }
                if link_back(ego, around).is_some() {
                    let has_given_up = !step.recovery.count_turn_back()
                        && matches!(step.goal, Some(DriveGoal::To(..)));
                    return Some(if has_given_up {
                        LanePlan::Finish(DriveEnd::Stuck)
                    } else {
                        turn_back(step)
                    });
                }
            }
            Remedy::TurnBack => {}
            Remedy::GiveUp => return Some(LanePlan::GiveUp),
        }
        None
    }
}

fn arrive(arrival: Arrival, step: &mut LaneStep) -> LanePlan {
    let LaneStep { ego, around, .. } = *step;
    match arrival {
        Arrival::Arrived => LanePlan::Finish(DriveEnd::Arrived),
        Arrival::Parks(plan) => {
            LanePlan::Leave(Box::new(OffRoadDriver::parking(plan, ego, around)))
        }
        Arrival::LeavesRoad(target) => {
            match OffRoadDriver::making_for(target, ego, around, step.router) {
                Some(driver) => LanePlan::Leave(Box::new(driver)),
                None => LanePlan::Finish(DriveEnd::NoRoute),
            }
        }
    }
}

fn turn_back(step: &mut LaneStep) -> LanePlan {
    step.outbox.tell(step.ego, TrafficEvent::Remedied(driving::Remedy::Reroute));
    LanePlan::Leave(Box::new(OffRoadDriver::turning_back(step.ego, step.around)))
}

/// Returns the seconds for which a driver must have been held up before it sounds the horn at a person. It is
/// patient with someone who is crossing the road or walking along it.
fn patience(person: Option<Leader>, rules: &TrafficSettings) -> f32 {
    match person.map(|it| it.kind) {
        Some(Obstruction::Pedestrian { is_passing: true, .. }) => rules.squeeze_after,
        _ => rules.horn_after,
    }
}
