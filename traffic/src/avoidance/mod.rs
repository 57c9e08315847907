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
use townsfolk_messages::{AgentId, driving::JunctionWait};
use townsfolk_world::math::FastClamp;

use self::{
    car_following::pull_out_gap,
    lane_changing::{LeavingLane, WantedGap},
    passing::Pass,
    reservation::is_asked_to_drive_on,
};
pub use self::{
    car_following::{
        Leader, LookAhead, Obstruction, WayAhead, WayBlocked, following_acceleration,
        free_acceleration,
    },
    lane_changing::{LaneChange, LaneChoice, Mobil},
    passing::NoPass,
    reservation::{NOTICE_TIME, Reservation, Stretch},
    sirens::{holds_up_a_siren, is_siren_coming},
};
use crate::{
    kinematics::Ego,
    network::{EdgeId, Neighbour, Renumbering, STOP_LINE_GAP},
    occupancy::{Mark, MarkKind},
    path::Path,
    routing::{JunctionClaims, Way},
    shared::Surroundings,
};

/// The metres beyond the centre line to which a vehicle moves its outer side, to make room for a
/// siren.
const ROOM_FOR_A_SIREN: f32 = 0.3;
/// The seconds of driving that a long vehicle looks ahead for sweeps, beyond its stopping distance.
const SWEEP_NOTICE: f32 = 2.5;

/// The sideways moves and the reservations of one vehicle. Most vehicles have none, most of the
/// time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Manoeuvres {
    leaving: Option<LeavingLane>,
    wanted_gap: Option<WantedGap>,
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

    /// Finds the manoeuvres' edges on a new network. Returns `None` if one is gone.
    pub fn renumber(&mut self, ids: &Renumbering) -> Option<()> {
        let Some(it) = &mut self.0 else { return Some(()) };
        ids.apply(it.leaving.iter_mut().map(|it| &mut it.link))?;
        ids.apply(it.wanted_gap.iter_mut().map(|it| &mut it.link))?;
        it.reservation.renumber(ids)
    }

    fn edit(&mut self) -> &mut Manoeuvres {
        self.0.get_or_insert_default()
    }

    fn pass(&self) -> Option<&Pass> {
        self.0.as_ref()?.pass.as_ref()
    }

    #[inline]
    pub fn is_passing(&self) -> bool {
        self.pass().is_some_and(|it| it.has_begun())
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
        if let Some(until) = self.reserved_until() {
            metres = metres.at_least((until - path.odometer()) as f32);
        }
        metres.at_most(path.to_stop_line() + STOP_LINE_GAP - ego.length)
    }

    /// Returns the odometer reading up to which the vehicle holds stretches of other lanes.
    #[inline]
    fn reserved_until(&self) -> Option<f64> {
        self.0.as_ref()?.reservation.held_until()
    }

    /// Restricts the vehicle for what its manoeuvres must wait for or keep clear of.
    #[inline]
    fn restrict(&self, ahead: &mut WayAhead, path: &Path, ego: &Ego, around: &Surroundings) {
        self.0.iter().for_each(|it| it.restrict(ahead, path, ego, around));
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
        let front = path.front(ego);
        it.reservation.trim([path.odometer(), f64::MAX]);
        let is_patient = ego.stood_for < around.rules.push_in_after;
        // A vehicle that must wait anyway keeps no lane from the others. At a light it does so in
        // the end, since the lane that it needs may never be empty during its own green.
        let must_wait = match refusal {
            Some(JunctionWait::Red) => ego.stood_for < 3.0 * around.rules.push_in_after,
            Some(JunctionWait::NoRoom | JunctionWait::Closed | JunctionWait::Unloaded) => true,
            _ => false,
        };
        let is_planned = it.pass.as_ref().is_some_and(|pass| !pass.has_begun());
        let is_courteous = is_planned && is_patient && !ego.has_siren;
        if is_planned && passing::next_row(path, ego, around).is_none() {
            self.drop_plans_beyond(ego.length, path);
        } else if must_wait && it.pass.as_ref().is_none_or(|pass| !pass.has_begun()) {
            let out_of_junction =
                claims.end_of_crossing().map_or(front, |it| it + f64::from(ego.length));
            it.reservation.withdraw(front.max(out_of_junction));
        } else if is_courteous && let Some(other) = it.reservation.has_right_of_way(ego, around) {
            it.reservation.blocker = Some(other);
        } else if it.reservation.ask(it.reservation.rival(path, ego, around), ego, around)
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
        let front = path.front(ego);
        !self.is_passing()
            && self.0.as_mut().is_some_and(|it| it.reservation.give_up(front, around))
    }

    /// Whether the vehicle takes room on another lane, or stands where someone else has asked for
    /// room.
    pub fn is_wedged(&self, path: &Path, ego: &Ego, around: &Surroundings) -> bool {
        let mut marks = around.occupancy.marks.on(path.edge());
        self.reserved_until().is_some()
            || marks.any(|it| is_asked_to_drive_on(it, 0.0, path, ego, around))
    }

    /// Asks the next lane's traffic to leave a gap, or with `None` stops asking.
    pub fn ask_for_gap(&mut self, to: Option<&Neighbour>, path: &Path, ego: &Ego) {
        let stretch = to.map(|to| WantedGap::beside(to, path, ego));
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
        self.edit().leaving = Some(LeavingLane::begin(change, path, ego, around));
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
                it.pass.take_if(|pass| pass.has_begun());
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
        marks.extend(it.wanted_gap.map(|it| it.mark(ego)));
        if it.is_joining {
            let velocity = ego.kinematics.velocity();
            let under = around.marks_of(&ego.outline(), velocity, ego.id, MarkKind::ChangingLane);
            let beside = |edge| around.network.neighbour(path.edge(), edge).is_some();
            marks.extend(under.into_iter().filter(|it| beside(it.0)));
        }
        marks.extend(it.leaving.and_then(|it| it.mark(path, ego)));
    }
}

impl Manoeuvres {
    #[inline(never)]
    fn restrict(&self, ahead: &mut WayAhead, path: &Path, ego: &Ego, around: &Surroundings) {
        let front = path.front(ego);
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
        if self.wanted_gap.is_some() && WantedGap::must_drop_back(path, ego, around) {
            ahead.cap = ahead.cap.at_most(ego.speed_after_braking());
        }
        if let Some(leaving) = self.leaving {
            leaving.follow(ahead, path, ego, around);
        }
        if let Some(pass) = self.pass.as_ref().filter(|it| it.has_begun()) {
            ahead.cap = ahead.cap.at_most(pass.speed.at_least(ego.speed_after_braking()));
            passing::watch_for_people(ahead, path, ego, around);
        }
    }
}
