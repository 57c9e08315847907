//! Walks those who are near an observer: through the crowd, and on the tiles.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};
use townsfolk_messages::{Generational, Tick};

use super::{
    Bodies, Pose, Surroundings,
    crowd::{Crowd, Member, Part},
    rides::Ride,
    standing::cell_of,
    trip::Trip,
};
use crate::{
    ground::Terrain,
    nav::{self, Corner, Leg},
    plane,
    tier::Tier,
};

/// Seconds. A longer tick takes several steps of the crowd.
const LONGEST_STEP: f32 = 0.101;

/// Metres from its goal within which a walker makes straight for it.
const HOMING: f32 = 0.5;

/// Metres from a corner at which it is passed, even if the next cannot be seen yet.
const AT_THE_CORNER: f32 = 0.1;

/// The fraction of its radius by which a walker who is at a corner needs to see past it.
const BRUSHING: f32 = 0.65;

/// Seconds between looks for a straighter way.
const LOOK_EVERY: f32 = 0.2;

/// Metres ahead within which a walker makes sure that no wall has come between it and its corner.
const CHECKED_AHEAD: f32 = 2.0;

/// Seconds for which one direction goes first where two crowds press against each other.
const TIDE: f64 = 60.0;

/// Radians a second.
const TURN_RATE: f32 = 8.0;

/// The body of a member that is none of this region's walkers.
const NO_BODY: u32 = u32::MAX;

fn is_in_the_crowd(pose: &Pose, trip: &Trip, now: Tick) -> bool {
    trip.held_until <= now
        && pose.tier == Tier::Near
        && trip.crossing.is_none()
        && !trip.corners.is_empty()
}

fn bystander(pose: &Pose, part: Part, around: &Surroundings) -> Member {
    let (now, step) = (around.now, around.world.clock.step());
    let (position, velocity) =
        (pose.position_at(now.previous(), step), pose.velocity_at(now).truncate());
    // One that the host has just reported is where it will be at the end of the tick.
    let start =
        if pose.is_hosted { position.truncate() - velocity * step } else { position.truncate() };
    Member {
        position: start,
        velocity,
        height: position.z,
        toward: velocity.normalize_or_zero(),
        speed: velocity.length(),
        part,
        heeds_walls: false,
        is_in_a_throng: false,
        body: NO_BODY,
    }
}

impl Bodies {
    /// Brings the near walkers up to the present.
    pub(super) fn walk_near(
        &mut self,
        around: &Surroundings,
        crowd: &mut Crowd,
        terrain: &mut Terrain,
    ) {
        crowd.members.clear();
        if self.census[Tier::Near as usize] == 0 {
            return;
        }
        for at in (0..self.moving).filter(|&at| self.poses[at].tier == Tier::Near) {
            self.fetch_trips(|ahead| Some(at + ahead));
            let ride = self.courses[at].trip.as_ref().and_then(|trip| trip.ride.as_deref());
            if matches!(ride, Some(Ride::Borne { .. })) {
                continue;
            }
            let is_walking = self.courses[at]
                .trip
                .as_ref()
                .is_some_and(|trip| is_in_the_crowd(&self.poses[at], trip, around.now));
            let member = bystander(&self.poses[at], Part::Fixed, around);
            crowd
                .members
                .push(Member { body: if is_walking { at as u32 } else { NO_BODY }, ..member });
        }
        if crowd.members.iter().all(|member| member.body == NO_BODY) {
            return;
        }
        self.add_bystanders(around, crowd);

        let (step, radius) = (around.world.clock.step(), around.world.settings.walking.radius);
        let steps = (step / LONGEST_STEP).ceil();
        let turns = (around.world.clock.seconds(around.now) / TIDE) as u64;
        let tide = Vec2::from_angle(0.4 + (turns % 2) as f32 * PI);
        let look_every = around.world.clock.ticks(LOOK_EVERY).max(1) as u32;
        for number in 0..steps as u32 {
            self.with_walkers(crowd, |bodies, member| {
                bodies.aim(member, (number == 0, look_every), step / steps, around, terrain)
            });
            crowd.step(step / steps, radius, tide, terrain);
            self.with_walkers(crowd, |bodies, member| bodies.land(member, step / steps, terrain));
        }
    }

    #[inline]
    fn with_walkers(&mut self, crowd: &mut Crowd, mut work: impl FnMut(&mut Self, &mut Member)) {
        for turn in 0..crowd.members.len() {
            let body = |ahead: usize| crowd.members.get(turn + ahead).map(|it| it.body as usize);
            if let Some((pose, course)) =
                body(10).and_then(|at| self.poses.get(at).zip(self.courses.get(at)))
            {
                crate::packed::fetch(pose);
                crate::packed::fetch(&course.trip);
            }
            self.fetch_trips(body);
            if crowd.members[turn].body != NO_BODY {
                work(self, &mut crowd.members[turn]);
            }
        }
    }

    fn add_bystanders(&self, around: &Surroundings, crowd: &mut Crowd) {
        if !self.standing.is_empty() {
            let cells = crowd.members.iter().map(|member| cell_of(member.position));
            let mut cells: Vec<_> = cells.map(|cell| (cell.y, cell.x)).collect();
            cells.sort_unstable();
            cells.dedup();
            let rows = cells.iter().flat_map(|&(row, column)| {
                (row - 1..=row + 1).map(move |row| (row, [column - 1, column + 1]))
            });
            let mut ids: Vec<_> =
                rows.flat_map(|(row, columns)| self.standing.in_row(row, columns)).collect();
            ids.sort_unstable();
            ids.dedup();
            crowd.members.extend(
                ids.into_iter()
                    .filter_map(|id| Some(bystander(self.pose(id)?, Part::Fixed, around))),
            );
        }

        let [low, high] =
            plane::bounds(crowd.members.iter().map(|member| member.position), super::crowd::SIGHT);
        for region in around.world.regions.neighbours(around.region) {
            let fringe = around
                .fringes
                .get(region.index())
                .into_iter()
                .flatten()
                .flat_map(|fringe| fringe.iter());
            let near = fringe.filter(|(id, pose)| {
                plane::overlap([low, high], [pose.position.truncate(); 2])
                    && self.find(*id).is_none()
            });
            crowd.members.extend(near.map(|(_, pose)| bystander(pose, Part::Foreign, around)));
        }
    }

    /// Refines a walker's route, and points it at its next corner.
    fn aim(
        &mut self,
        member: &mut Member,
        (is_first, look_every): (bool, u32),
        seconds: f32,
        around: &Surroundings,
        terrain: &mut Terrain,
    ) {
        let (at, Surroundings { world, now, .. }) = (member.body as usize, *around);
        let (id, pose) = (self.ids[at], &mut self.poses[at]);
        let Some(trip) = self.courses[at].trip.as_deref_mut() else { return };
        let here = member.position.extend(member.height);
        if is_first {
            pose.hold(now, world.clock.step());
            pose.due = now + 1;
        }

        let corners = trip.corners.len();
        let is_looking =
            is_first && (now.0 as u32).wrapping_add(id.index()).is_multiple_of(look_every);
        let is_close = |corners: &[Corner]| {
            corners.last().is_some_and(|corner| corner.position.distance(here) < HOMING)
        };
        if is_looking || is_close(&trip.corners) || trip.headway.1 == f32::MAX {
            for _ in 0..3 {
                // Close to a corner a walker brushes past it. Two who both insisted on the very
                // spot would wedge a doorway.
                let berth = if is_close(&trip.corners) { BRUSHING } else { 1.0 };
                let radius = berth * world.settings.walking.radius;
                if !nav::shorten(here, &mut trip.corners, terrain, radius) {
                    break;
                }
            }
        }
        while trip.corners.len() > 1
            && trip
                .corners
                .pop_if(|corner| {
                    let near = if corner.leg == Leg::Aside { HOMING / 2.0 } else { AT_THE_CORNER };
                    corner.position.distance(here) < near.max(trip.speed * seconds)
                })
                .is_some()
        {}
        if trip.corners.len() < corners {
            trip.headway = (now, f32::MAX);
        }
        let Some(&corner) = trip.corners.last() else {
            return (member.part, member.velocity) = (Part::Fixed, Vec2::ZERO);
        };

        let (toward, distance) = (corner.position - here).truncate().normalize_and_length();
        let is_homing = distance < HOMING && (trip.corners.len() == 1 || corner.leg == Leg::Free);
        let level = (distance / corner.position.distance(here).max(1e-6)).max(0.7);
        (member.toward, member.heeds_walls) = (toward, corner.leg != Leg::Free);
        member.speed =
            (trip.speed * level).min(if is_homing { distance / seconds } else { f32::MAX });
        member.part = if is_homing { Part::Homing } else { Part::Walking };

        // Pushed round a corner, it needs a new route.
        if is_looking
            && member.heeds_walls
            && trip.planned_for.is_some()
            && pose.velocity.truncate().dot(toward) < 0.5 * trip.speed
        {
            let ahead = here.move_towards(corner.position, CHECKED_AHEAD);
            if terrain.walk(here, ahead, world.settings.walking.radius / 2.0).is_none() {
                trip.planned_for = None;
                self.unplanned.push_back(id);
            }
        }
    }

    /// Puts a walker where the crowd has taken it, on the ground.
    fn land(&mut self, member: &mut Member, seconds: f32, terrain: &mut Terrain) {
        let at = member.body as usize;
        let pose = &mut self.poses[at];
        let Some(trip) = self.courses[at].trip.as_deref_mut() else { return };
        let Some(&corner) = trip.corners.last() else { return };

        let tile = terrain.tile(member.position);
        let level = tile.plain.map(|(height, _)| height).filter(|&height| height == member.height);
        let ground = level.or_else(|| {
            Some(tile.surface(member.position.extend(member.height), corner.position.z)?.height)
        });
        let left = member.position.distance(corner.position.truncate());
        let on_the_line = || {
            corner.position.z
                + (member.height - corner.position.z) * left
                    / (left + member.speed * seconds).max(1e-6)
        };
        let height = ground.filter(|_| member.heeds_walls).unwrap_or_else(on_the_line);
        // A kerb, or the side of a ramp, is taken over a few ticks.
        let height = member.height
            + (height - member.height)
                .clamp(-1.5 * trip.speed * seconds, 1.5 * trip.speed * seconds);
        trip.was_in_a_throng |= member.is_in_a_throng;
        pose.velocity = member
            .velocity
            .extend((height - std::mem::replace(&mut member.height, height)) / seconds);
        pose.position = member.position.extend(height);

        // People face where they mean to go, more than where they are jostled.
        let facing = member.velocity + member.toward * 0.5 * member.speed;
        if facing != Vec2::ZERO {
            let turn = plane::wrapped(plane::heading(facing) - pose.heading);
            pose.heading = plane::wrapped(
                pose.heading + turn.clamp(-TURN_RATE * seconds, TURN_RATE * seconds),
            );
        }
        if member.part == Part::Homing && left < 0.01 {
            (pose.position, member.height) = (corner.position, corner.position.z);
            trip.corners.pop();
        }
    }
}

/// Metres that a walker has left to go, if that is no more than `most`.
pub(super) fn left_within(trip: &Trip, here: Vec3, most: f32) -> Option<f32> {
    trip.legs(here)
        .try_fold(0.0, |sum, [from, to]| Some(sum + from.distance(to)).filter(|&sum| sum <= most))
}
