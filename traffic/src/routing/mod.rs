//! The first layer of driving, the route owner. It keeps a route to the vehicle's goal, and reduces
//! that route, its speed limits and its end to one speed and one distance for the layer below.
//!
//! `destinations` chooses where a drive ends, `search` finds routes by the delays that vehicles
//! have measured, and `claims` asks the junctions on the way for their grants.

mod circuits;
mod claims;
mod destinations;
mod search;
mod speed_limits;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    Tick,
    driving::{DriveEnd, Ending, RouteState},
    vehicle::DriveGoal,
};
use townsfolk_world::math::FastClamp;

use self::destinations::{Destination, StopPoint};
pub use self::{
    claims::{JunctionClaims, Way, is_behind_a_waiter},
    destinations::{Origin, TripPlanner},
    search::{RouteQuery, Router},
    speed_limits::SpeedLimits,
};
use crate::{
    events::TrafficEvent,
    kinematics::Ego,
    network::{CRAWL, EdgeId, NO_EDGE, Renumbering, RouteArc},
    outbox::Outbox,
    parking::{self, ParkingPlan},
    path::Path,
    shared::{AreaSet, DelayReport, Surroundings},
};

/// A chased target may move this many metres before the route to it is planned again.
const SAME_TARGET: f32 = 20.0;
/// The metres in which a vehicle's front axle draws in to the kerb.
const PULL_IN: f32 = 5.0;
/// A vehicle that stands within this many metres of the end of its drive has arrived.
const ARRIVED_WITHIN: f32 = 0.6;
/// From this many metres before the end of its drive, a vehicle shows that it will stop.
const SIGNALS_FROM: f32 = 45.0;
/// The seconds on each link that routes allow for already, and that are therefore no delay.
const USUAL_DELAY: f32 = 8.0;

/// The most edges of a route that a change to a better lane replaces.
const CHANGED_BY_A_LANE_CHANGE: usize = 8;

/// What the route owner hands down for one step.
#[derive(Clone, Copy)]
pub struct Guidance {
    /// The speed that the driver wants on this stretch, in metres a second.
    pub cruise: f32,
    /// The most speed that the vehicle may have after this step, in metres a second.
    pub cap: f32,
    /// The metres from the vehicle's front to where its route has it stop.
    pub to_stop: f32,
}

/// The end of a vehicle's way on the lanes.
pub enum Arrival {
    /// The vehicle stands at its destination.
    Arrived,
    /// The vehicle leaves the road for this position.
    LeavesRoad(Vec3),
    /// The vehicle stands where it begins to park.
    Parks(ParkingPlan),
}

/// Owns one vehicle's route.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RouteOwner {
    limits: SpeedLimits,
    /// The metres before the stop line at which the vehicle must stop, for the end of its drive or
    /// for a lane change that it has yet to make.
    stop_short: f32,
    /// Whether that stop is the end of the drive.
    is_last_link: bool,
    /// Whether the destination is a moving target. It spares reading the goal at every decision.
    is_chasing: bool,
    /// The revision of the road conditions that the route was last checked against.
    checked_revision: u32,
    /// The areas that the route runs through, and the fingerprint of their closures at that check.
    areas: (AreaSet, u64),
    /// The fingerprint of the closures that the destination or the route was chosen with.
    chosen_with: u64,
    /// The tick in which the vehicle's rear entered its link, unless it started on it.
    entered_link_at: Option<Tick>,
    destination: Option<Box<Destination>>,
}

impl RouteOwner {
    /// Drops the destination, because the goal or the roads have changed.
    pub fn forget_destination(&mut self) {
        self.destination = None;
    }

    pub fn has_destination(&self) -> bool {
        self.destination.is_some()
    }

    /// Finds the destination on a new network. Returns `None` if it is gone.
    pub fn renumber(&mut self, ids: &Renumbering) -> Option<()> {
        self.destination.iter_mut().try_for_each(|it| {
            let parking = it.stop.as_mut().and_then(|stop| stop.parking.as_mut());
            ids.apply(parking.map(|plan| &mut plan.bay.link).into_iter().chain([&mut it.link]))
        })
    }

    /// Whether the route has been checked since the restrictions last changed.
    pub fn is_up_to_date(&self, around: &Surroundings) -> bool {
        self.checked_revision == around.conditions.revision()
    }

    pub fn limits(&self) -> &SpeedLimits {
        &self.limits
    }

    /// Takes note that the resting link, the route after it or the driver's speed has changed.
    pub fn note_change(&mut self, path: &Path, ego: &Ego, around: &Surroundings) {
        self.limits.forget();
        let link = path.resting_link();
        let to_line = around.edges[link].length - crate::network::STOP_LINE_GAP;
        let stop = (path.edge_after_resting() == NO_EDGE).then(|| self.stop_point()).flatten();
        self.is_last_link = stop.is_some();
        let changes =
            path.uncleared_edges().iter().take_while(|&&it| around.edges.is_link(it)).count();
        let front = match (stop, around.network.neighbour(link, path.edge_after_resting())) {
            (Some(stop), _) => stop.along + ego.length / 2.0,
            (_, Some(beside)) => beside.last_chance(ego.style.class, changes),
            _ => to_line,
        };
        self.stop_short = (to_line - front).at_least(0.0);
    }

    /// Reports the time that the vehicle has taken on an edge that its rear has just left.
    pub fn note_edge_left(
        &mut self,
        left: EdgeId,
        path: &Path,
        around: &Surroundings,
        outbox: &mut Outbox,
    ) {
        if around.edges.is_link(left) {
            outbox
                .delays
                .extend(self.delay_on(left, around).map(|it| DelayReport::Measured(left, it)));
        }
        if around.edges.is_link(path.edge()) {
            self.entered_link_at = Some(around.now);
        }
    }

    /// Returns the seconds that the vehicle has lost on its link so far.
    pub fn delay_on(&self, link: EdgeId, around: &Surroundings) -> Option<f32> {
        let edge = &around.edges[link];
        let usual = edge.length / around.conditions.speed_on(edge) + USUAL_DELAY;
        Some((around.seconds_since(self.entered_link_at?) - usual).at_least(0.0))
    }

    /// Whether the vehicle is close to the end of its drive.
    #[inline]
    pub fn is_about_to_stop(&self, path: &Path) -> bool {
        self.is_last_link && path.to_stop_line() - self.stop_short < SIGNALS_FROM
    }

    /// Returns the metres from the vehicle's front to the end of its drive, if that is on its
    /// resting link.
    pub fn to_end_of_drive(&self, path: &Path, ego: &Ego) -> Option<f32> {
        self.is_last_link.then(|| path.to_stop_line() - self.stop_short - ego.length)
    }

    /// Returns the speeds for this step.
    #[inline]
    pub fn guide(&mut self, path: &Path, ego: &Ego, around: &Surroundings) -> Guidance {
        let mut to_stop = path.to_stop_line() - self.stop_short - ego.length;
        // A vehicle cannot begin a lane change before the last is over, so it does not wait there.
        if !path.lateral.is_empty() && !self.is_last_link {
            let to_line = path.to_stop_line() - ego.length;
            to_stop = to_stop.at_least(to_line.at_most(path.rest_of_shift(ego.style) + 0.3));
        }
        let mut cap = self.limits.cap(path, ego, around).at_most(ego.approach_speed(to_stop, 0.0));
        if self.is_last_link && self.stop_point().is_some_and(|it| it.offset != 0.0) {
            cap = cap.at_most(ego.approach_speed(to_stop - PULL_IN, CRAWL));
        }
        Guidance { cruise: self.limits.cruise, cap, to_stop }
    }

    fn stop_point(&self) -> Option<StopPoint> {
        self.destination.as_ref()?.stop
    }

    /// Plans a route if the vehicle has none, has finished its trip, or cannot use the one that it
    /// has.
    #[inline]
    pub fn keep_route(
        &mut self,
        goal: &DriveGoal,
        path: &mut Path,
        ego: &Ego,
        around: &Surroundings,
        router: &mut Router,
        outbox: &mut Outbox,
    ) -> Result<(), DriveEnd> {
        if self.checked_revision != around.conditions.revision() {
            if !router.has_budget() {
                return Ok(());
            }
            self.checked_revision = around.conditions.revision();
            // A place to stop that was chosen for want of a better one lasts only as long as the closures.
            if self.stop_point().is_some()
                && ![0, around.conditions.closures()].contains(&self.chosen_with)
            {
                return self.plan(*goal, path, ego, around, router);
            }
            let is_closed = |&edge: &EdgeId| around.conditions.is_closed(&around.edges[edge]);
            let closures = around.conditions.closures_in(self.areas.0);
            if std::mem::replace(&mut self.areas.1, closures) != closures
                && path.uncleared_edges().iter().any(is_closed)
            {
                self.replan_or_forget(path, ego, around, router);
            }
        }
        let has_missed_a_change = around.edges.is_link(path.edge_after_resting())
            && path.to_stop_line() - self.stop_short - ego.length < -1.0;
        if has_missed_a_change && router.has_budget() {
            self.replan_or_forget(path, ego, around, router);
        }
        if path.edge_after_resting() == NO_EDGE
            && !self.is_last_link
            && self.destination.take().is_some()
        {
            outbox.tell(ego, TrafficEvent::TripEnded { has_arrived: true });
        }
        let is_stale = self.destination.as_ref().is_none_or(|it| {
            self.is_chasing
                && matches!(goal, DriveGoal::Chase(target) if it.target.distance(*target) > SAME_TARGET)
                || self.is_about_to_stop(path) && self.has_lost_its_bay(ego, around)
        });
        if is_stale { self.plan(*goal, path, ego, around, router) } else { Ok(()) }
    }

    fn has_lost_its_bay(&self, ego: &Ego, around: &Surroundings) -> bool {
        self.stop_point()
            .and_then(|it| it.parking)
            .is_some_and(|it| !parking::is_possible(&it, ego, around))
    }

    #[inline(never)]
    fn plan(
        &mut self,
        goal: DriveGoal,
        path: &mut Path,
        ego: &Ego,
        around: &Surroundings,
        router: &mut Router,
    ) -> Result<(), DriveEnd> {
        if !router.has_budget() {
            return Ok(());
        }
        let planned =
            TripPlanner { origin: origin(path, ego, around), ego, around, router }.plan(goal);
        self.is_chasing = matches!(goal, DriveGoal::Chase(_));
        self.destination = planned.as_ref().ok().map(|it| Box::new(it.0));
        self.follow(planned.as_ref().map_or(&[], |it| &it.1), path, around);
        // A vehicle that has begun to draw in to the kerb goes back to the middle of its lane.
        if path.lateral.final_offset() != 0.0 {
            path.shift_to(0.0, PULL_IN, ego.style);
        }
        self.note_change(path, ego, around);
        planned.map(drop)
    }

    /// Takes a route that has just been planned.
    fn follow(&mut self, route: &[EdgeId], path: &mut Path, around: &Surroundings) {
        path.set_route(route, around.edges);
        let edges = path.cleared_edges().iter().chain(route);
        let areas = edges.map(|&it| around.edges[it].area).collect();
        self.areas = (areas, around.conditions.closures_in(areas));
        self.chosen_with = around.conditions.closures();
    }

    /// Takes note of a lane change, after which the route may run over other lanes.
    pub fn note_lane_change(&mut self, path: &Path, ego: &Ego, around: &Surroundings) {
        let next = path.uncleared_edges().iter().take(CHANGED_BY_A_LANE_CHANGE);
        self.areas.0.extend(next.map(|&it| around.edges[it].area));
        self.note_change(path, ego, around);
    }

    /// Plans a new route to the same destination, or else forgets that destination.
    fn replan_or_forget(
        &mut self,
        path: &mut Path,
        ego: &Ego,
        around: &Surroundings,
        router: &mut Router,
    ) {
        if !self.replan(|_| 0.0, path, ego, around, router) {
            self.destination = None;
            path.set_route(&[], around.edges);
            self.note_change(path, ego, around);
        }
    }

    /// Plans a new route to the same destination. Returns whether there is one.
    fn replan(
        &mut self,
        penalty: impl Fn(&RouteArc) -> f32,
        path: &mut Path,
        ego: &Ego,
        around: &Surroundings,
        router: &mut Router,
    ) -> bool {
        let mut planner = TripPlanner { origin: origin(path, ego, around), ego, around, router };
        let Some(route) = self.destination.as_ref().and_then(|it| planner.route_to(it, penalty))
        else {
            return false;
        };
        self.follow(&route, path, around);
        self.note_change(path, ego, around);
        true
    }

    /// Looks for a route that does not begin with the step that is blocked, or with any other link
    /// that is full. Each of those counts for `penalty` more seconds. Returns whether the first
    /// step has changed.
    pub fn route_round(
        &mut self,
        penalty: f32,
        path: &mut Path,
        ego: &Ego,
        around: &Surroundings,
        router: &mut Router,
    ) -> bool {
        let next_link = |path: &Path| {
            path.uncleared_edges().iter().copied().find(|&it| around.edges.is_link(it))
        };
        let blocked = next_link(path);
        let penalty = |arc: &RouteArc| {
            let is_full = around.room_on(arc.to, ego.id) < around.queue_length(ego.length);
            let is_blocked = Some(arc.to) == blocked
                || around.network.graph.vias.of(arc.via).first() == blocked.as_ref();
            if is_blocked || is_full && around.edges.can_hold(arc.to, ego.length) {
                penalty
            } else {
                0.0
            }
        };
        let has_a_choice = around.network.graph.arcs.of(path.resting_link()).len() > 1;
        has_a_choice
            && router.has_budget()
            && self.replan(penalty, path, ego, around, router)
            && next_link(path) != blocked
    }

    /// Ends the drive where the vehicle stands, because its own place is taken.
    pub fn stop_here(&mut self, path: &Path, ego: &Ego, around: &Surroundings) {
        if let Some(stop) = self.destination.as_mut().and_then(|it| it.stop.as_mut()) {
            match stop.parking {
                Some(_) => self.destination = None,
                None => stop.along = path.along_resting_link(around.edges) + ego.length / 2.0,
            }
        }
        self.note_change(path, ego, around);
    }

    /// Brings a vehicle on its last link to the end of its drive.
    #[inline]
    pub fn draw_in(
        &self,
        goal: &DriveGoal,
        path: &mut Path,
        ego: &Ego,
        state: &mut RouteState,
    ) -> Option<Arrival> {
        let left = self.to_end_of_drive(path, ego)?;
        let stop = self.stop_point()?;
        let ramp = left - ego.style.handling.wheelbase;
        if stop.offset != 0.0
            && ramp < PULL_IN + ego.speed * ego.seconds
            && path.is_on_resting_link()
        {
            *state = RouteState::PullIn;
            if path.lateral.is_empty() {
                path.shift_to(
                    stop.offset,
                    ramp.max(ego.style.class.shortest_shift(stop.offset)),
                    ego.style,
                );
            }
        }
        let is_there = left < ARRIVED_WITHIN && ego.is_standing();
        match (*goal, stop.parking) {
            (DriveGoal::To(target, Ending::OffRoad), _) if left < PULL_IN => {
                Some(Arrival::LeavesRoad(target))
            }
            (DriveGoal::Chase(target), _) if is_there => (target.distance(ego.kinematics.position)
                > SAME_TARGET)
                .then_some(Arrival::LeavesRoad(target)),
            (_, Some(plan)) if is_there => Some(Arrival::Parks(plan)),
            _ => is_there.then_some(Arrival::Arrived),
        }
    }
}

fn origin(path: &Path, ego: &Ego, around: &Surroundings) -> Origin {
    let committed = ego.firm_stopping_distance().max(path.rest_of_shift(ego.style));
    let front = path.along_resting_link(around.edges) + ego.length + committed;
    Origin { link: path.resting_link(), front }
}
