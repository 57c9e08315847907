//! Starts and ends trips: turns an actor's motion intent into a trip, and reports how it ended.

use glam::Vec3;
use townsfolk_messages::motion::Posture;
use townsfolk_messages::{
    AgentId, Cause, Tick,
    intent::{Gait, Intent, MoveEnd, MoveReport, Passage},
    motion::MotionIntent,
};

use super::{
    context::{MoveContext, MoveResults},
    flight::Flight,
    pose::Pose,
    store::Bodies,
    trip::{LinkCrossing, PassiveMotion, Trip},
};
use crate::{
    World,
    lod::tier::Tier,
    nav::{Corner, PathQuery, SegmentKind},
};

/// A trip reuses the previous route if its target is within this many metres of that route's.
const SAME_TARGET: f32 = 1.0;

impl Bodies {
    /// Gives a body a motion intent, which takes effect in tick `now`. The intent is ignored unless
    /// its revision is newer than the last. A body that is on a link or in flight defers it.
    pub fn set_intent(
        &mut self,
        id: AgentId,
        motion: &MotionIntent,
        cause: Cause,
        now: Tick,
        world: &World,
    ) {
        let is_newer = |&index: &usize| motion.revision > self.move_states[index].revision;
        let Some(index) = self.find(id).filter(is_newer) else { return };
        let pose = &mut self.poses[index];
        let state = &mut self.move_states[index];
        pose.position = pose.position_at(now.previous(), world.clock.step());
        pose.as_of = now.previous().max(pose.as_of);
        state.revision = motion.revision;
        state.is_posed = !matches!(motion.posture, Posture::Upright | Posture::HandsUp);

        // A body must not stop half-way up a ladder, so it first leaves the link by the nearer end.
        if let Some(trip) = &mut state.trip
            && let Some(crossing) = &mut trip.crossing
        {
            let [entry, exit] = crossing.ends;
            let is_nearer_to_entry = pose.position.distance(entry) < pose.position.distance(exit);
            let nearer = if is_nearer_to_entry { entry } else { exit };
            crossing.pending_intent = Some((*motion, cause));
            trip.corners = vec![Corner::new(nearer, SegmentKind::Free)];
            pose.due = now;
            self.cover_route_of(index);
            return self.mark_pose_changed(index);
        }
        match (state.flight_mut(), motion.intent) {
            (Some(flight), Intent::Thrown { push }) => flight.push(push),
            (Some(flight), _) => flight.pending_intent = Some((*motion, cause)),
            (None, _) => self.start_intent(index, motion, cause, now, world),
        }
    }

    /// Puts a body in the unloaded tier and stops it. A body that is still on a link or in flight
    /// is moved to where that movement would have ended.
    pub fn unload(&mut self, id: AgentId, now: Tick, step: f32) {
        let Some(index) = self.find(id) else { return };
        self.set_tier(index, Tier::Unloaded);
        self.set_desired_tier(index, Tier::Far);
        let landing = self.move_states[index].flight_mut().map(|flight| flight.ground);
        if let Some(trip) = &self.move_states[index].trip {
            let end = landing.or(trip.corners.first().map(|corner| corner.position));
            let pose = self.halt(index, now, step);
            pose.position = end.unwrap_or(pose.position);
        }
    }

    /// Sends an unloaded body on a walk to `target`, which replaces any walk that it is on. A `speed`
    /// in metres a second replaces the person's own.
    pub fn start_unloaded_walk(
        &mut self,
        id: AgentId,
        (target, speed): (Vec3, Option<f32>),
        context: &MoveContext,
        may_pass: &dyn Fn(Passage) -> bool,
    ) {
        self.stop_unloaded_walk(id, context, may_pass);
        if let Some(index) = self.find(id) {
            let own = self.move_states[index].speed(Gait::Walk, &context.world.settings.walking);
            let trip = Trip::new(target, speed.unwrap_or(own), Cause::default(), context.now);
            self.start_trip(index, trip, context.now);
        }
    }

    /// Stops an unloaded body's walk. The body has been moving in a straight line between regions,
    /// so it is put at the point that it would have reached on the real route.
    pub fn stop_unloaded_walk(
        &mut self,
        id: AgentId,
        context: &MoveContext,
        may_pass: &dyn Fn(Passage) -> bool,
    ) {
        let is_unloaded = |&index: &usize| self.poses[index].tier == Tier::Unloaded;
        let Some(index) = self.find(id).filter(is_unloaded) else { return };
        let Some(trip) = &self.move_states[index].trip else { return };
        let pose = self.poses[index];
        let step = context.world.clock.step();
        let metres = context.now.since(pose.as_of) as f32 * step * trip.speed;
        let query = |corner: &Corner| PathQuery {
            from: pose.position,
            to: corner.position,
            lateral_offset: 0.0,
            size: self.move_states[index].size,
            closures: context.closures,
            may_pass,
        };
        let reached = trip
            .corners
            .last()
            .filter(|_| metres > 1.0)
            .and_then(|corner| context.world.position_along_path(&query(corner), metres));
        let stopped = self.halt(index, context.now, step);
        stopped.position = reached.map_or(pose.position, |(position, _)| position);
        stopped.previous.0 = stopped.position;
    }

    /// Starts an intent at once, in place of whatever the body was doing.
    pub(super) fn start_intent(
        &mut self,
        index: usize,
        &MotionIntent { intent, speed, .. }: &MotionIntent,
        cause: Cause,
        now: Tick,
        world: &World,
    ) {
        self.mark_pose_changed(index);
        let trip_to = |target: Vec3| Trip::new(target, speed, cause, now);
        match intent {
            Intent::Move { target, within, .. } => {
                self.start_trip(index, Trip { within, ..trip_to(target) }, now);
            }
            Intent::Head { direction, .. } => {
                let direction = Some(direction.truncate());
                self.start_trip(index, Trip { direction, ..trip_to(Vec3::MAX) }, now);
            }
            Intent::Cross { from, to, .. } => {
                self.start_link_crossing(index, [from, to], trip_to(to), now);
            }
            Intent::Thrown { push } => {
                let mut flight = Flight::new(self.poses[index].position);
                flight.push(push);
                self.start_passive_motion(index, PassiveMotion::Flight(flight), cause, now);
            }
            Intent::Borne { by, behind } => {
                self.start_passive_motion(index, PassiveMotion::Carried { by, behind }, cause, now);
            }
            Intent::Stand { heading } => {
                let pose = self.halt(index, now, world.clock.step());
                pose.heading = heading.unwrap_or(pose.heading);
            }
            _ => {}
        }
    }

    /// Stops a body where it is, and drops its trip without a report. This may change its index.
    pub(super) fn halt(&mut self, index: usize, now: Tick, step: f32) -> &mut Pose {
        let pose = &mut self.poses[index];
        pose.begin_tick(now, step);
        pose.velocity = Vec3::ZERO;
        pose.due = Tick::NEVER;
        let index = self.set_still(index);
        self.mark_pose_changed(index);
        self.move_states[index].trip = None;
        &mut self.poses[index]
    }

    /// Stops a body and reports `end` to its actor. No report is sent if the actor already knows
    /// that the route ends at a link, or if another intent arrived while the body was crossing a
    /// link (`pending_intent`); that intent starts instead.
    pub(super) fn end_trip(
        &mut self,
        index: usize,
        end: MoveEnd,
        context: &MoveContext,
        results: &mut MoveResults,
    ) {
        let id = self.ids[index];
        let revision = self.move_states[index].revision;
        let Some(trip) = self.move_states[index].trip.as_mut() else { return };
        if let Some(giving_way) = trip.giving_way.take() {
            return super::passes::end_giving_way(self, index, *giving_way, context);
        }
        let pending_intent = trip.crossing.take().and_then(|crossing| crossing.pending_intent);
        let cause = trip.cause;
        let is_reported = trip.has_reported_link() && trip.planned_for.is_some();
        self.halt(index, context.now, context.world.clock.step());
        match (pending_intent, self.find(id)) {
            (Some((motion, cause)), Some(index)) => {
                self.start_intent(index, &motion, cause, context.now, context.world);
            }
            _ if is_reported => {}
            _ => results.reports.push((id, MoveReport { revision, end }, cause)),
        }
    }

    /// Starts a walk. It reuses the previous walk's route if it can, and otherwise asks for one.
    fn start_trip(&mut self, index: usize, mut trip: Trip, now: Tick) {
        let mut is_queued = false;
        let previous = self.move_states[index].trip.take();
        if let Some(previous) = previous.filter(|previous| previous.passive_motion.is_none()) {
            is_queued = previous.planned_for.is_none();
            // A link is reported only once for each route, so a route whose link has been
            // reported cannot be reused.
            trip.planned_for = previous.planned_for.filter(|planned| {
                !previous.has_reported_link() && planned.distance(trip.target) <= SAME_TARGET
            });
            if trip.planned_for.is_some() {
                trip.link = previous.link;
                trip.progress = previous.progress;
            }
            trip.corners = previous.corners;
        }
        let has_route = trip.planned_for.is_some();
        if let Some(end) = trip.corners.first_mut().filter(|_| has_route && trip.link.is_none()) {
            end.position = trip.target.with_z(end.position.z);
        }
        self.poses[index].due =
            if trip.corners.is_empty() && !has_route { Tick::NEVER } else { now };
        if !has_route && !is_queued {
            self.route_queue.push(self.ids[index]);
        }
        self.move_states[index].trip = Some(Box::new(trip));
        self.set_moving(index);
    }

    /// Starts a trip straight across a link. The body first goes to the link's near end, unless
    /// it is already past that end.
    fn start_link_crossing(
        &mut self,
        index: usize,
        [from, to]: [Vec3; 2],
        mut trip: Trip,
        now: Tick,
    ) {
        self.route_queue.cancel(self.ids[index]);
        self.new_crossings.push(self.ids[index]);
        let is_before_link = self.poses[index].position.distance(to) >= from.distance(to);
        let corners = [to].into_iter().chain(is_before_link.then_some(from));
        trip.corners = corners.map(|corner| Corner::new(corner, SegmentKind::Free)).collect();
        trip.planned_for = Some(to);
        trip.crossing = Some(Box::new(LinkCrossing { ends: [from, to], pending_intent: None }));
        self.move_states[index].trip = Some(Box::new(trip));
        self.poses[index].due = now;
        self.set_moving(index);
    }

    /// Starts a trip in which the body is thrown or carried, and so needs no route.
    fn start_passive_motion(
        &mut self,
        index: usize,
        motion: PassiveMotion,
        cause: Cause,
        now: Tick,
    ) {
        self.route_queue.cancel(self.ids[index]);
        let here = self.poses[index].position;
        let trip = Trip {
            planned_for: Some(here),
            passive_motion: Some(Box::new(motion)),
            ..Trip::new(here, 0.0, cause, now)
        };
        self.move_states[index].trip = Some(Box::new(trip));
        self.poses[index].due = now;
        self.poses[index].velocity = Vec3::ZERO;
        self.set_moving(index);
    }
}
