//! Bodies that do not walk: those in flight, and those that someone bears.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, Cause, Tick, impact::FlightReport, intent::MoveEnd};

use super::{Bodies, Moved, Surroundings, flight::Flight, trip::Trip};
use crate::ground::Terrain;

/// Metres from its bearer beyond which a body has been dropped.
const REACH: f32 = 3.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Ride {
    Flight(Flight),
    Borne { by: AgentId, behind: f32 },
}

impl Bodies {
    pub(super) fn flight_mut(&mut self, at: usize) -> Option<&mut Flight> {
        match self.courses[at].trip.as_mut()?.ride.as_deref_mut()? {
            Ride::Flight(flight) => Some(flight),
            Ride::Borne { .. } => None,
        }
    }

    pub(super) fn begin_ride(&mut self, at: usize, ride: Ride, cause: Cause, now: Tick) {
        let (id, here) = (self.ids[at], self.poses[at].position);
        self.unplanned.retain(|&queued| queued != id);
        let trip = Trip {
            planned_for: Some(here),
            ride: Some(Box::new(ride)),
            ..Trip::new(here, 0.0, cause, now)
        };
        self.courses[at].trip = Some(Box::new(trip));
        (self.poses[at].due, self.poses[at].velocity) = (now, Vec3::ZERO);
        self.set_moving(at);
    }

    /// It follows the walkers, since a load goes where its bearer has gone.
    pub(super) fn ride(&mut self, around: &Surroundings, terrain: &mut Terrain, moved: &mut Moved) {
        while let Some(id) = moved.riders.pop() {
            let Some(at) = self.find(id) else { continue };
            self.poses[at].hold(around.now, around.world.clock.step());
            self.poses[at].due = around.now + 1;
            self.mark(at);
            self.review_tier(at, around);
            match self.courses[at].trip.as_ref().and_then(|trip| trip.ride.as_deref()) {
                Some(&Ride::Borne { by, behind }) => self.trail(at, (by, behind), around, moved),
                _ => self.fly(at, around, terrain, moved),
            }
        }
    }

    fn fly(&mut self, at: usize, around: &Surroundings, terrain: &mut Terrain, moved: &mut Moved) {
        let (id, from, step) = (self.ids[at], self.poses[at].position, around.world.clock.step());
        let (revision, cause) =
            (self.courses[at].revision, self.courses[at].trip.as_ref().map(|trip| trip.cause));
        let Some(flight) = self.flight_mut(at) else { return };
        let (mut to, falling) = (from, -flight.velocity.z);
        let is_at_rest = flight.advance(&mut to, step, terrain, around.world);
        let speed = if is_at_rest { flight.hardest } else { -flight.velocity.z };
        let then = flight.then.filter(|_| is_at_rest);
        (self.poses[at].position, self.poses[at].velocity) = (to, (to - from) / step);
        moved
            .strays
            .extend(around.world.regions.leaves(around.region, to).map(|region| (id, region)));
        // A drop is told again with each metre a second that it gains.
        if is_at_rest || speed.floor() > falling.floor().max(0.0) {
            moved.flights.push((
                id,
                FlightReport { revision, speed, is_at_rest },
                cause.unwrap_or_default(),
            ));
        }
        if is_at_rest {
            self.halt(at, around.now, step);
        }
        if let Some(((motion, cause), at)) = then.zip(self.find(id)) {
            self.take_up(at, &motion, cause, around.now, around.world);
        }
    }

    fn trail(
        &mut self,
        at: usize,
        (by, behind): (AgentId, f32),
        around: &Surroundings,
        moved: &mut Moved,
    ) {
        let (id, from, step) = (self.ids[at], self.poses[at].position, around.world.clock.step());
        let bearer = self.pose(by).map(|pose| pose.position_at(around.now, step));
        let home = around.whereabouts.region_of(by);
        if home.is_none() || bearer.is_some_and(|bearer| bearer.distance(from) > REACH + behind) {
            return self.end_trip(at, MoveEnd::Blocked, around, moved);
        }
        let leaving = moved.strays.iter().find(|stray| stray.0 == by).map(|stray| stray.1);
        moved
            .strays
            .extend(leaving.or(home).filter(|&home| home != around.region).map(|home| (id, home)));
        let (pose, to) =
            (&mut self.poses[at], bearer.map_or(from, |bearer| bearer.move_towards(from, behind)));
        (pose.position, pose.velocity) = (to, (to - from) / step);
        pose.heading =
            (to - from).truncate().try_normalize().map_or(pose.heading, |way| way.to_angle());
    }
}
