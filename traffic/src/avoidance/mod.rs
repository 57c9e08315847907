//! The second layer of driving, local avoidance. It lowers the route owner's speed for whatever is
//! in the way, and moves the vehicle sideways to get round it. It never chooses a route.
//!
//! `car_following` gives the speed. `lane_changing` and `passing` plan the sideways moves,
//! `swinging` finds where a long vehicle takes other lanes, and `reservation` has those lanes
//! cleared.

mod car_following;
mod lane_changing;
mod passing;
mod reservation;
mod sirens;
mod swinging;

use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, Tick, driving::JunctionWait};
use townsfolk_world::{math::FastClamp, outline::VehicleOutline};

pub use self::{
    car_following::{Obstruction, WayAhead, desired_gap, free_acceleration},
    lane_changing::{LaneChange, LaneChoice, Mobil},
    passing::NoPass,
    reservation::{Reservation, Stretch},
    sirens::is_siren_coming,
};
use self::{
    car_following::{needed_half_width, pull_out_gap},
    passing::{Pass, is_passable},
};
use crate::{
    kinematics::Ego,
    network::{EdgeId, Neighbour, STOP_LINE_GAP, SizeClass},
    occupancy::{Mark, MarkKind, Presence, WHOLE_LANE},
    path::Path,
    routing::{JunctionClaims, Way},
    shared::Surroundings,
};

/// The seconds that an unhurried lane change takes.
const LANE_CHANGE_TIME: f32 = 3.0;
/// The sideways metres after which a vehicle is clear of the lane that it is leaving.
const CLEAR_OF_LANE: f32 = 2.6;
/// The metres beyond the centre line to which a vehicle moves its outer side, to make room for a
/// siren.
const ROOM_FOR_A_SIREN: f32 = 0.3;
/// The seconds of driving that a long vehicle looks ahead for sweeps, beyond its stopping distance.
const SWEEP_NOTICE: f32 = 2.5;

/// The metres beyond a stop line within which a vehicle could not stop for someone without blocking
/// the junction.
const JUST_BEYOND_THE_LINE: f32 = 8.0;
/// Two vehicles whose fronts are within this many metres are level, and the lower id goes first.
const DRAW_LEVEL: f32 = 2.0;

/// The link that a vehicle is changing out of.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct LeavingLane {
    link: EdgeId,
    /// The odometer reading at that link's start.
    start: f64,
    /// The metres by which that link lies to the right of the new one.
    offset: f32,
}

/// The sideways moves and the reservations of one vehicle. Most vehicles have none, most of the
/// time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Manoeuvres {
    leaving: Option<LeavingLane>,
    /// The stretch of the next lane in which the vehicle asks to be let in.
    wanted_gap: Option<(EdgeId, [f32; 2])>,
    pass: Option<Pass>,
    reservation: Reservation,
    /// The odometer reading up to which a long vehicle's sweeps are in `reservation`.
    swept_until: f64,
    is_making_room: bool,
    /// Whether the vehicle has joined its link from one side, and may still be in the way of
    /// another.
    is_joining: bool,
}

/// Avoids what is in one vehicle's way.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LocalAvoidance(Option<Box<Manoeuvres>>);

/// What keeps a vehicle from using the way through a junction, whatever the junction says.
pub enum WayBlocked {
    /// This obstacle stands on this edge.
    Obstacle(AgentId, EdgeId),
    /// Someone else has asked for a stretch of it.
    Reserved(AgentId),
}

impl LocalAvoidance {
    /// Returns the state of a vehicle that has just been put on a path.
    pub fn joining(path: &Path) -> Self {
        let manoeuvres = || Box::new(Manoeuvres { is_joining: true, ..Manoeuvres::default() });
        Self((!path.lateral.is_empty()).then(manoeuvres))
    }

    /// Whether the vehicle just follows its lane.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.0.is_none()
    }

    fn edit(&mut self) -> &mut Manoeuvres {
        self.0.get_or_insert_default()
    }

    fn pass(&self) -> Option<&Pass> {
        self.0.as_ref()?.pass.as_ref()
    }

    #[inline]
    pub fn is_passing(&self) -> bool {
        self.pass().is_some_and(|it| it.profile.is_none())
    }

    pub fn has_planned_a_pass(&self) -> bool {
        self.pass().is_some()
    }

    /// Whether the vehicle has planned a pass that ends beyond its stop line.
    pub fn needs_grant_to_pass(&self, path: &Path) -> bool {
        self.pass().is_some_and(|it| {
            it.ends_at > path.odometer() + f64::from(path.to_stop_line() + STOP_LINE_GAP)
        })
    }

    #[inline]
    pub fn is_making_room(&self) -> bool {
        self.0.as_ref().is_some_and(|it| it.is_making_room)
    }

    /// Returns whoever keeps the vehicle from the stretches that it waits for.
    pub fn awaited_reservation(&self) -> Option<Option<AgentId>> {
        let reservation = &self.0.as_ref()?.reservation;
        reservation.waits_for().map(|_| reservation.blocker)
    }

    /// Returns the metres beyond its front that the vehicle is committed to going.
    #[inline]
    pub fn committed(&self, path: &Path, claims: &JunctionClaims, ego: &Ego) -> f32 {
        let mut metres = ego.firm_stopping_distance();
        if !claims.is_empty() {
            let exit = claims.end_of_crossing().unwrap_or(0.0);
            metres = metres.at_least((exit - path.odometer()) as f32 + 1.0);
        }
        if let Some(until) = self.0.as_ref().and_then(|it| it.reservation.held_until()) {
            metres = metres.at_least((until - path.odometer()) as f32);
        }
        metres.at_most(path.to_stop_line() + STOP_LINE_GAP - ego.length)
    }

    /// Looks along the granted route. `leader` is the next vehicle on the same edge, and `to_end`
    /// is the metres to the end of the drive.
    #[inline]
    pub fn look_ahead(
        &self,
        leader: Option<&Presence>,
        path: &Path,
        claims: &mut JunctionClaims,
        to_end: Option<f32>,
        ego: &Ego,
        around: &Surroundings,
    ) -> WayAhead {
        let mut ahead = WayAhead::clear(to_end);
        let horizon = desired_gap(ego.style, ego.speed, 0.0, 15.0);
        let mut leader = leader;
        let mut is_following = false;
        // The metres from the vehicle's front to the start of each edge.
        let mut start = -path.along() - ego.length;
        for (index, &id) in path.cleared_edges().iter().enumerate() {
            let edge = &around.edges[id];
            if !is_following {
                if index > 0 {
                    leader = around.occupancy.queue(edge).find(|it| it.id != ego.id);
                }
                if let Some(leader) = leader {
                    ahead.follow_vehicle(leader, start, ego, around);
                    ahead.is_queuing |= leader.resting == path.resting_link();
                    is_following = true;
                }
            }
            if around.occupancy.marks.on(id).len() > 0 || edge.has_crossing_lights {
                self.heed_edge(id, start, &mut ahead, path, claims, ego, around);
            }
            start += edge.length;
            if start > horizon {
                break;
            }
        }
        if !is_following && start < ego.stopping_distance() + 3.0 {
            Self::watch_beyond_line(start, &mut ahead, path, ego, around);
        }
        if !claims.give_ways.is_empty() {
            let front = path.odometer() + f64::from(ego.length);
            claims
                .give_ways
                .retain(|it| ahead.give_way(it, front, path.resting_link(), ego, around));
        }
        // A vehicle that must stop for someone just beyond its line does so before the line, from
        // where it can give its grant back.
        if let Some(person) = ahead.person
            && let Some(to_line) = claims.to_next_line(path, ego)
            && (to_line..to_line + JUST_BEYOND_THE_LINE).contains(&person.gap)
        {
            ahead.follow(person.who, person.kind, [person.gap, 0.0, person.gap - to_line], ego);
        }
        if let Some(manoeuvres) = &self.0 {
            manoeuvres.restrict(&mut ahead, path, ego, around);
        }
        ahead
    }

    /// Follows any vehicle whose rear is just beyond the resting link's end, which is `start`
    /// metres from the front.
    #[inline(never)]
    fn watch_beyond_line(
        start: f32,
        ahead: &mut WayAhead,
        path: &Path,
        ego: &Ego,
        around: &Surroundings,
    ) {
        for &next in around.edges.next.of(path.resting_link()) {
            let rearmost = around.occupancy.queue(&around.edges[next]).next();
            if let Some(other) = rearmost.filter(|it| it.id != ego.id && it.rear < around.rules.gap)
            {
                ahead.follow_vehicle(other, start, ego, around);
            }
        }
    }

    /// Reacts to the marks and the crossing lights of an edge that starts `start` metres from the
    /// front.
    #[inline(never)]
    #[expect(clippy::too_many_arguments, reason = "it is the rare part of `look_ahead`")]
    fn heed_edge(
        &self,
        id: EdgeId,
        start: f32,
        ahead: &mut WayAhead,
        path: &Path,
        claims: &JunctionClaims,
        ego: &Ego,
        around: &Surroundings,
    ) {
        let front = path.odometer() + f64::from(ego.length);
        let passing_until =
            self.pass().filter(|it| it.profile.is_none()).map_or(f64::MIN, |it| it.ends_at);
        let reach = needed_half_width(ego, &around.edges[id]);
        let committed = self.committed(path, claims, ego);
        for mark in around.occupancy.marks.on(id) {
            let gap = start + mark.span[0];
            let at = front + f64::from(gap.at_least(0.0));
            // What lies beside the vehicle's rear half is behind it.
            if mark.who != ego.id
                && start + mark.span[1] > -ego.style.overhang()
                && mark.is_across(path.lateral.offset_at(at), reach)
                && !(is_passable(mark) && at < passing_until)
                && !is_asked_to_drive_on(mark, committed, path, ego, around)
            {
                ahead.heed(mark, gap, committed, ego, around);
            }
        }
        for light in around.network.crossing_lights.of(id).iter().filter(|_| !ego.has_siren) {
            let gap = start + light.along;
            if gap >= ego.firm_stopping_distance()
                && !around.signals().crossing_lights(light.crossing)[0]
            {
                ahead.cap = ahead.cap.at_most(ego.approach_speed(gap - STOP_LINE_GAP, 0.0));
                ahead.is_at_red_crossing |= gap < 3.0 * STOP_LINE_GAP;
            }
        }
    }

    /// Checks the marks on a way that the vehicle is about to claim, and on the room that it needs
    /// beyond.
    pub fn check_way(
        &self,
        way: &Way,
        path: &Path,
        ego: &Ego,
        around: &Surroundings,
    ) -> Option<WayBlocked> {
        let front = path.odometer() + f64::from(ego.length);
        let passing_until = self.pass().map_or(f64::MIN, |it| it.ends_at);
        let own_reach =
            self.0.as_ref().and_then(|it| it.reservation.held_until()).unwrap_or(f64::MIN);
        for &(edge, start) in way.via.iter().chain([&way.to]) {
            let reach = needed_half_width(ego, &around.edges[edge]);
            for mark in around
                .occupancy
                .marks
                .on(edge)
                .filter(|it| it.who != ego.id && it.is_across(0.0, reach))
            {
                let gap = start + mark.span[0];
                let beyond = gap - way.to.1 - ego.length;
                let at = front + f64::from(gap);
                match mark.kind {
                    MarkKind::Obstacle
                        if beyond < pull_out_gap(ego.style.class) && at >= passing_until =>
                    {
                        return Some(WayBlocked::Obstacle(mark.who, edge));
                    }
                    MarkKind::Vehicle if beyond < 2.0 && mark.speed < 1.0 => {
                        return Some(WayBlocked::Reserved(mark.who));
                    }
                    MarkKind::KeepClear { is_held, is_long_only, .. }
                        if beyond < 2.0
                            && (!is_long_only || ego.style.class == SizeClass::Long)
                            && (is_held
                                || at > own_reach
                                    && !is_asked_to_drive_on(mark, 0.0, path, ego, around)) =>
                    {
                        return Some(WayBlocked::Reserved(mark.who));
                    }
                    _ => {}
                }
            }
        }
        None
    }

    /// Plans to pass the next obstacle. A vehicle that is still moving does so only if it needs no
    /// other lane.
    pub fn plan_pass(
        &mut self,
        path: &Path,
        to_end: Option<f32>,
        ego: &Ego,
        around: &Surroundings,
    ) -> Result<(), NoPass> {
        let (pass, stretches) = passing::plan(path, to_end, ego, around)?;
        if stretches.is_empty() || ego.speed == 0.0 {
            self.edit().pass = Some(pass);
            self.edit().reservation.add(stretches);
        }
        Ok(())
    }

    /// Drops all that the vehicle has planned and not begun, because its route after the resting
    /// link has changed.
    pub fn drop_plans(&mut self, path: &Path, ego: &Ego) {
        let cleared = path.to_stop_line() + STOP_LINE_GAP;
        match self.has_planned_a_pass() {
            // The way round is part of what a junction has granted.
            true if !path.is_on_resting_link() && !self.needs_grant_to_pass(path) => {}
            true => self.drop_plans_beyond(ego.length - 0.01, path),
            false => self.drop_plans_beyond(cleared - 0.01, path),
        }
    }

    /// Drops the plans that begin more than so many metres ahead of the vehicle's rear.
    fn drop_plans_beyond(&mut self, metres: f32, path: &Path) {
        if !self.is_passing()
            && let Some(it) = &mut self.0
        {
            let limit = path.odometer() + f64::from(metres);
            it.pass = None;
            it.wanted_gap = None;
            it.reservation.trim([path.odometer(), limit]);
            it.swept_until = it.swept_until.min(limit);
        }
    }

    /// Adds the sweeps that a long vehicle is coming to. `way` is what it is about to claim.
    pub fn plan_sweeps(
        &mut self,
        way: Option<&Way>,
        path: &Path,
        ego: &Ego,
        around: &Surroundings,
    ) {
        let notice = ego.stopping_distance() + SWEEP_NOTICE * ego.speed + 6.0;
        // Nobody may wait in a junction, so all its sweeps are reserved before the claim.
        let through = way.map_or(0.0, |it| it.to.1 + ego.length + 2.0);
        let horizon = ego.length + notice.min(path.to_stop_line() - ego.length + 0.5).max(through);
        let known_until = self.0.as_ref().map_or(f64::MIN, |it| it.swept_until);
        let (stretches, until) = swinging::stretches_ahead(known_until, horizon, path, ego, around);
        if !stretches.is_empty() || self.0.is_some() {
            self.edit().reservation.add(stretches);
            self.edit().swept_until = until;
        }
    }

    /// Works on the reservation, and begins a pass once nothing is in its way. `refusal` is why the
    /// next junction refuses the vehicle. Returns whether a pass has begun.
    pub fn reserve(
        &mut self,
        refusal: Option<JunctionWait>,
        claims: &JunctionClaims,
        path: &mut Path,
        ego: &Ego,
        around: &Surroundings,
    ) -> bool {
        let Some(it) = &mut self.0 else { return false };
        let front = path.odometer() + f64::from(ego.length);
        it.reservation.trim([path.odometer(), f64::MAX]);
        let is_patient = ego.stood_for < around.rules.push_in_after;
        // A vehicle that must wait anyway keeps no lane from the others. At a light it does so in
        // the end, since the lane that it needs may never be empty during its own green.
        let must_wait = match refusal {
            Some(JunctionWait::Red) => ego.stood_for < 3.0 * around.rules.push_in_after,
            Some(JunctionWait::NoRoom | JunctionWait::Closed | JunctionWait::Unloaded) => true,
            _ => false,
        };
        let is_planned = it.pass.as_ref().is_some_and(|pass| pass.profile.is_some());
        let is_courteous = is_planned && is_patient && !ego.has_siren;
        if is_planned && passing::next_row(path, ego, around).is_none() {
            self.drop_plans_beyond(ego.length, path);
        } else if must_wait && it.pass.as_ref().is_none_or(|pass| pass.profile.is_some()) {
            let out_of_junction =
                claims.end_of_crossing().map_or(front, |it| it + f64::from(ego.length));
            it.reservation.withdraw(front.max(out_of_junction));
        } else if is_courteous && let Some(other) = it.reservation.has_right_of_way(ego, around) {
            it.reservation.blocker = Some(other);
        } else if it.reservation.ask(it.rival(path, ego, around), ego, around)
            && let Some(pass) = &mut it.pass
            && pass.ends_at <= path.odometer() + f64::from(path.to_stop_line() + STOP_LINE_GAP)
            && let Some(profile) = pass.profile.take_if(|_| is_planned)
        {
            // While it waited, the vehicle may have rolled past the place at which it was to pull
            // out.
            let front_axle = front - f64::from(ego.style.overhang());
            if (profile.offset_at(front_axle) - path.lateral.offset_at(front_axle)).abs() < 0.1 {
                path.lateral = profile;
                return true;
            }
            pass.profile = Some(profile);
            self.drop_plans_beyond(ego.length, path);
        }
        false
    }

    /// Gives up the stretches that the vehicle holds and has not reached. Returns whether it had
    /// any.
    pub fn give_up_reservation(&mut self, path: &Path, ego: &Ego, around: &Surroundings) -> bool {
        let front = path.odometer() + f64::from(ego.length);
        !self.is_passing()
            && self.0.as_mut().is_some_and(|it| it.reservation.give_up(front, around))
    }

    /// Whether the vehicle takes room on another lane, or stands where someone else has asked for
    /// room.
    pub fn is_wedged(&self, path: &Path, ego: &Ego, around: &Surroundings) -> bool {
        let mut marks = around.occupancy.marks.on(path.edge());
        self.0.as_ref().is_some_and(|it| it.reservation.held_until().is_some())
            || marks.any(|it| is_asked_to_drive_on(it, 0.0, path, ego, around))
    }

    /// Asks the next lane's traffic to leave a gap, or with `None` stops asking.
    pub fn ask_for_gap(&mut self, to: Option<&Neighbour>, path: &Path, ego: &Ego) {
        let stretch = to.map(|to| {
            let rear = to.across(path.along());
            (to.link, [rear - 1.0, rear + ego.length])
        });
        if stretch.is_some() || self.0.is_some() {
            self.edit().wanted_gap = stretch;
        }
    }

    /// Begins a lane change. From now on the vehicle is in the new link's queue, and marks the old
    /// one.
    pub fn change_lane(
        &mut self,
        change: &LaneChange,
        path: &mut Path,
        ego: &Ego,
        around: &Surroundings,
    ) {
        self.drop_plans_beyond(ego.length, path);
        if let Some(route) = &change.new_route {
            path.set_route(route, around.edges);
        }
        let edge = &around.edges[change.to.link];
        let there = around.world.roads.project_on_lane(edge.lane, ego.kinematics.position);
        let leaving =
            LeavingLane { link: path.edge(), start: path.edge_start(), offset: there.offset };
        path.change_link(there.along - edge.start - ego.length / 2.0, around.edges);
        path.fit_to(&ego.outline(), ego.style, around.edges);
        let shortest = ego.style.class.shortest_shift(there.offset);
        path.shift_to(
            0.0,
            (LANE_CHANGE_TIME * ego.speed).min(change.room).max(shortest),
            ego.style,
        );
        self.edit().leaving = Some(leaving);
    }

    /// Begins to pull in to the kerb for a siren, if there is room to.
    pub fn make_room(&mut self, path: &mut Path, ego: &Ego, around: &Surroundings) {
        let lane = &around.world.roads.lanes[around.edges[path.edge()].lane as usize];
        let within_lane = lane.width / 2.0 - ego.half_width();
        let offsets = [ego.half_width() + ROOM_FOR_A_SIREN, within_lane]
            .into_iter()
            .filter(|_| lane.beside[0].is_none());
        for offset in offsets.map(|it| it.min(lane.width * 0.45) * around.kerb_side()) {
            let ramp = ego.stopping_distance().max(ego.style.class.shortest_shift(offset));
            let metres = ramp + ego.style.handling.wheelbase;
            let profile = path.profile_through(&[(ramp, offset)], ego.style);
            let has_room =
                path.to_stop_line() - ego.length > metres + ramp.min(pull_out_gap(ego.style.class));
            if has_room
                && passing::check(path, &profile, metres, ego, around)
                    .is_some_and(|it| it.is_empty())
            {
                path.lateral = profile;
                self.edit().is_making_room = true;
                return;
            }
        }
    }

    /// Drops the manoeuvres that are over.
    #[inline]
    pub fn tidy(&mut self, path: &mut Path, ego: &Ego) {
        path.drop_finished_shift(ego.style);
        if let Some(it) = &mut self.0 {
            it.is_making_room &= path.lateral.final_offset() != 0.0;
            if path.lateral.is_empty() {
                it.leaving = None;
                it.is_joining = false;
                it.pass.take_if(|pass| pass.profile.is_none());
            }
            if it.leaving.is_none()
                && it.wanted_gap.is_none()
                && it.pass.is_none()
                && it.reservation.is_empty()
                && !it.is_making_room
                && !it.is_joining
            {
                self.0 = None;
            }
        }
    }

    /// Adds the marks that the vehicle makes on other edges.
    pub fn add_marks(
        &self,
        path: &Path,
        ego: &Ego,
        around: &Surroundings,
        marks: &mut Vec<(EdgeId, Mark)>,
    ) {
        let Some(it) = &self.0 else { return };
        marks.extend(it.reservation.marks(ego.id));
        let mark = |kind, span, band, speed| Mark { who: ego.id, kind, span, band, speed };
        if let Some((link, span)) = it.wanted_gap {
            let kind =
                MarkKind::KeepClear { since: Tick::NEVER, is_held: false, is_long_only: false };
            marks.push((link, mark(kind, span, WHOLE_LANE, 0.0)));
        }
        if it.is_joining {
            let velocity = ego.kinematics.velocity();
            let under = around.marks_of(&ego.outline(), velocity, ego.id, MarkKind::ChangingLane);
            let beside = |edge| around.network.neighbour(path.edge(), edge).is_some();
            marks.extend(under.into_iter().filter(|it| beside(it.0)));
        }
        if let Some(leaving) = it.leaving {
            // A far vehicle is ahead of the present, so the mark is put where its step began.
            let rear = path.odometer() - f64::from(ego.speed * (ego.seconds - 0.1).at_least(0.0));
            let aside = path.lateral.offset_at(rear) - leaving.offset;
            let along = (rear - leaving.start) as f32;
            let band = [aside - ego.half_width(), aside + ego.half_width()];
            if aside.abs() < CLEAR_OF_LANE + 0.3 {
                marks.push((
                    leaving.link,
                    mark(MarkKind::ChangingLane, [along, along + ego.length], band, ego.speed),
                ));
            }
        }
    }
}

/// Whether a mark asks for a stretch, and the vehicle is in another stretch of the same request, or
/// is `committed` to going far enough to be. Such a vehicle helps most by driving on.
fn is_asked_to_drive_on(
    mark: &Mark,
    committed: f32,
    path: &Path,
    ego: &Ego,
    around: &Surroundings,
) -> bool {
    let is_a_request = |it: &Mark| match it.kind {
        MarkKind::KeepClear { since, is_held: false, is_long_only } => {
            since != Tick::NEVER && (!is_long_only || ego.style.class == SizeClass::Long)
        }
        _ => false,
    };
    let reach = ego.length + committed;
    is_a_request(mark)
        && path.ahead(around.edges).take_while(|it| it.1 < reach).any(|(edge, start)| {
            let mut others = around.occupancy.marks.on(edge).filter(|it| it.who == mark.who);
            others.any(|it| {
                is_a_request(it) && start + it.span[0] < reach && start + it.span[1] > 0.0
            })
        })
}

impl Manoeuvres {
    /// Restricts the vehicle for what its manoeuvres must wait for or keep clear of.
    #[inline(never)]
    fn restrict(&self, ahead: &mut WayAhead, path: &Path, ego: &Ego, around: &Surroundings) {
        let front = path.odometer() + f64::from(ego.length);
        let mut stop_within = |metres: f32| {
            ahead.cap = ahead.cap.at_most(ego.approach_speed(metres, 0.0));
            ahead.room = ahead.room.at_most(metres + 0.1);
        };
        match (&self.pass, self.reservation.waits_for()) {
            (Some(Pass { profile: Some(_), .. }), Some(_)) => stop_within(0.0),
            (_, Some([from, _])) => stop_within((from - front) as f32 - 0.3),
            _ => {}
        }
        if let Some(&(end, _)) = path.lateral.0.last().filter(|_| self.is_making_room) {
            let metres = (end - path.odometer()) as f32 - ego.style.overhang();
            ahead.cap = ahead
                .cap
                .at_most(ego.approach_speed(metres, 0.0).at_least(ego.speed_after_braking()));
        }
        if self.wanted_gap.is_some() && Self::must_drop_back(path, ego, around) {
            ahead.cap = ahead.cap.at_most(ego.speed_after_braking());
        }
        if let Some(leaving) = self.leaving {
            Self::follow_in_old_lane(leaving, ahead, path, ego, around);
        }
        if let Some(pass) = self.pass.as_ref().filter(|it| it.profile.is_none()) {
            ahead.cap = ahead.cap.at_most(pass.speed.at_least(ego.speed_after_braking()));
            Self::watch_for_people(ahead, path, ego, around);
        }
    }

    /// Whether a vehicle that is beside this one and a little ahead asks for a gap in its lane. Of
    /// two that each need the other's lane, the one behind makes the gap.
    fn must_drop_back(path: &Path, ego: &Ego, around: &Surroundings) -> bool {
        let front = path.along() + ego.length;
        around.occupancy.marks.on(path.edge()).any(|it| {
            matches!(it.kind, MarkKind::KeepClear { since: Tick::NEVER, .. })
                && it.span[0] < front + around.rules.gap
                && it.span[1] + if it.who < ego.id { DRAW_LEVEL } else { -DRAW_LEVEL } > front
        })
    }

    /// Stays behind whatever is in the old lane, unless the vehicle will be out of that lane before
    /// it is there.
    fn follow_in_old_lane(
        leaving: LeavingLane,
        ahead: &mut WayAhead,
        path: &Path,
        ego: &Ego,
        around: &Surroundings,
    ) {
        let front = path.odometer() + f64::from(ego.length);
        let start = (leaving.start - front) as f32;
        let is_reached_first = |gap: f32| {
            let aside = path.lateral.offset_at(front + f64::from(gap - ego.style.overhang()))
                - leaving.offset;
            gap > -ego.style.overhang()
                && aside.abs() < CLEAR_OF_LANE.min(leaving.offset.abs() - 0.2)
        };
        for other in
            around.occupancy.queue(&around.edges[leaving.link]).filter(|it| it.id != ego.id)
        {
            // In a bend the two lanes differ in length, so a vehicle that is close is judged by
            // sight.
            let gap = start + other.rear_at(around.now, around.step);
            let apart = (other.outline_at(around.now, around.step).middle
                - ego.kinematics.position)
                .length();
            let nearer =
                (gap - apart + other.length.midpoint(ego.length)).between(0.0, gap.at_least(0.0));
            if is_reached_first(gap - nearer) {
                ahead.follow_vehicle(other, start - nearer, ego, around);
            }
        }
        for mark in around
            .occupancy
            .marks
            .on(leaving.link)
            .filter(|it| it.who != ego.id && it.is_across(0.0, ego.half_width() + 0.3))
        {
            if is_reached_first(start + mark.span[0])
                && !matches!(mark.kind, MarkKind::KeepClear { .. })
            {
                ahead.heed(mark, start + mark.span[0], 0.0, ego, around);
            }
        }
    }

    /// Stops for anyone whom the vehicle would touch on its way round.
    fn watch_for_people(ahead: &mut WayAhead, path: &Path, ego: &Ego, around: &Surroundings) {
        let range = ego.stopping_distance() + 3.0;
        let people = around.people_around(ego.kinematics.position, range + ego.length);
        for metres in (1..=range as u32).map(|it| it as f32).filter(|_| !people.is_empty()) {
            let (middle, facing) = path.pose_after(metres, &path.lateral, ego.style, around.edges);
            let outline = VehicleOutline { middle, facing, ..ego.outline() };
            if let Some(person) = people
                .iter()
                .find(|it| outline.touches(it.1, around.world.settings.walking.radius + 0.1))
            {
                return ahead.follow(
                    person.0,
                    Obstruction::Pedestrian { is_crossing: false },
                    [metres - 1.0, 0.0, 1.0],
                    ego,
                );
            }
        }
    }

    /// Returns who first asked for a stretch of the vehicle's own way, where it needs its
    /// reservation.
    fn rival(&self, path: &Path, ego: &Ego, around: &Surroundings) -> Option<(Tick, AgentId)> {
        let until = (self.reservation.waits_for()?[1] - path.odometer()) as f32;
        let edges = path.ahead(around.edges).take_while(|it| it.1 < until + ego.length);
        let marks = edges
            .flat_map(|(edge, start)| around.occupancy.marks.on(edge).map(move |it| (it, start)));
        let rivals = marks.filter_map(|(mark, start)| match mark.kind {
            MarkKind::KeepClear { is_long_only: true, .. }
                if ego.style.class != SizeClass::Long =>
            {
                None
            }
            MarkKind::KeepClear { since, .. } => {
                let is_ahead = (ego.length..until + ego.length).contains(&(start + mark.span[0]));
                (is_ahead && mark.who != ego.id).then_some((since, mark.who))
            }
            _ => None,
        });
        rivals.min()
    }
}
