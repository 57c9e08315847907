//! Makes vehicles solid for the people in the near and the mid tier.
//!
//! A walker looks a few metres along its route, and adds corners that lead round a vehicle which
//! stands there. No step leads into a vehicle, and anyone who is in one all the same is pushed out.

use glam::{Vec2, Vec3};
use smallvec::SmallVec;
use townsfolk_content::geometry;
use townsfolk_messages::AgentId;

use super::nearby_vehicles::{NearbyVehicles, swept_outline};
use crate::{
    World,
    bodies::{Bodies, MoveContext, Pose, SolidVehicle, trip::Trip},
    ground::{STEP_HEIGHT, Terrain},
    lod::tier::Tier,
    nav::{Corner, SegmentKind},
    outline::VehicleOutline,
};

/// The metres along its route that a walker looks for vehicles.
const LOOK_AHEAD: f32 = 5.0;

/// The gaps in metres that a walker leaves to a vehicle: by choice, and at least.
const BERTHS: [f32; 2] = [0.3, 0.06];

/// A vehicle that is slower than this, in metres a second, counts as standing.
const STANDING: f32 = 0.5;

/// The seconds for which a walker waits at a vehicle that it cannot get round.
const PATIENCE: f32 = 4.0;

/// The seconds before a vehicle would strike at which a person dives.
const DIVE_SECONDS: f32 = 1.8;

/// The metres round a region within which a vehicle can be in the way of its people.
pub(super) const WALKING_MARGIN: f32 = 20.0;

/// The metres round a region from which a vehicle can make its people dive.
pub(super) const DIVING_MARGIN: f32 = 64.0;

/// The most metres that a person is pushed out of a standing vehicle at one check.
const MAX_PUSH: f32 = 0.4;

/// Takes back as much of this tick's step as has led a walker into a vehicle.
#[inline]
pub(super) fn undo_step_into_vehicle(
    pose: &mut Pose,
    trip: &mut Trip,
    radius: f32,
    vehicles: &NearbyVehicles,
) {
    let Some(near) = vehicles.sweeping(pose.position, radius + BERTHS[0]) else { return };
    for vehicle in near {
        // To touch a vehicle that is moving is to be hit by it.
        let is_moving = vehicle.speed.abs() >= STANDING;
        let outline =
            vehicle.outline.grown(if is_moving { radius + BERTHS[0] } else { 0.8 * radius });
        let before = pose.previous.0;
        if is_moving && steps_in_front(vehicle, radius + BERTHS[0], [before, pose.position]) {
            pose.position = before;
            pose.velocity = Vec3::ZERO;
        }
        if outline.depth_of(pose.position) <= outline.depth_of(before).max(0.0) {
            continue;
        }
        // The walker slides along the side that it has met, and keeps the corner that it had reached.
        let excess = outline.to_local(before).abs() - outline.half;
        let along = if excess.x < excess.y { outline.facing } else { outline.facing.perp() };
        let slide = (along * along.dot((pose.position - before).truncate())).extend(0.0);
        let is_at_the_end = trip.corners.is_empty();
        pose.position =
            if is_at_the_end || pose.tier != Tier::Near { before } else { before + slide };
        pose.velocity = Vec3::ZERO;
    }
}

/// Whether a step enters the ground that a vehicle is about to sweep. The lanes' own rules miss a
/// vehicle that is between lanes. Someone who is on that ground already may go on.
fn steps_in_front(vehicle: &SolidVehicle, berth: f32, [from, to]: [Vec3; 2]) -> bool {
    let outline = swept_outline(vehicle).grown(berth);
    outline.depth_of(to) > 0.0 && outline.depth_of(from) <= 0.0
}

/// Adds corners to a walker's route that lead round the first vehicle which stands on it. If
/// neither side has room, the walker waits a while and then plans another route.
#[inline]
pub(super) fn plan_way_round(
    bodies: &mut Bodies,
    index: usize,
    context: &MoveContext,
    vehicles: &NearbyVehicles,
    terrain: &mut Terrain,
) {
    let Pose { position: here, tier, .. } = bodies.poses[index];
    let state = &mut bodies.move_states[index];
    let radius = context.world.settings.body_radius(state.size);
    let trip = state.trip.as_deref_mut().filter(|it| it.is_walk() && tier <= Tier::Mid);
    let Some(trip) = trip.filter(|_| !vehicles.all().is_empty()) else { return };
    let standing = vehicles.around(here, LOOK_AHEAD).filter(|it| it.speed.abs() < STANDING);
    let met = standing
        .filter_map(|it| Some((first_meeting(trip, here, &it.outline.grown(0.8 * radius))?, it)));
    let Some(((metres, segment), vehicle)) = met.min_by(|a, b| a.0.0.total_cmp(&b.0.0)) else {
        return;
    };
    let ahead = trip.segments(here).nth(segment).map_or(here, |it| it[1]);
    let mut planner = WayRound { vehicles, terrain, world: context.world, radius };
    if !trip.may_dodge_a_vehicle(here) {
        return;
    }
    if planner.insert(trip, here, segment, &vehicle.outline)
        || planner
            .row_of(&vehicle.outline, here)
            .is_some_and(|it| planner.insert(trip, here, segment, &it))
    {
        trip.vehicle_dodges.0 += 1;
        trip.progress.1 = f32::MAX;
        bodies.cover_route_of(index);
    } else if trip
        .stuck_anchor
        .is_some_and(|it| context.now.since(it.0) > context.world.clock.ticks(PATIENCE))
        && trip.avoid(here.move_towards(ahead, metres + 1.0))
    {
        trip.vehicle_dodges.0 += 1;
        bodies.route_queue.push(bodies.ids[index]);
    }
}

/// Returns the metres after which a route enters an outline, and the number of the segment that does.
fn first_meeting(trip: &Trip, here: Vec3, outline: &VehicleOutline) -> Option<(f32, usize)> {
    let mut walked = 0.0;
    for (number, [from, to]) in trip.segments(here).enumerate() {
        let length = from.distance(to);
        if let Some([enters, leaves]) = outline.crossing_of([from, to]) {
            let metres = walked + enters * length;
            let deepest = outline.depth_of(from.lerp(to, enters.midpoint(leaves)));
            // Someone who is in the outline already may go on, unless that leads deeper.
            if deepest > outline.depth_of(here).max(0.0) + 0.01 {
                return (metres <= LOOK_AHEAD).then_some((metres, number));
            }
        }
        walked += length;
        if walked > LOOK_AHEAD {
            break;
        }
    }
    None
}

/// Finds one walker's way round a vehicle.
struct WayRound<'a, 't> {
    vehicles: &'a NearbyVehicles,
    terrain: &'a mut Terrain<'t>,
    world: &'a World,
    radius: f32,
}

impl WayRound<'_, '_> {
    /// Replaces the part of a route that leads through `vehicle`, from the segment with this number on.
    /// A route that ends in the vehicle now ends beside it. Returns false if neither side has room.
    fn insert(
        &mut self,
        trip: &mut Trip,
        here: Vec3,
        segment: usize,
        vehicle: &VehicleOutline,
    ) -> bool {
        let segments: SmallVec<[_; 8]> = trip.segments(here).skip(segment).take(16).collect();
        for berth in BERTHS {
            let outline = vehicle.grown(self.radius + berth);
            let leaving = segments.iter().position(|it| outline.depth_of(it[1]) < 0.0);
            let last = leaving.unwrap_or(segments.len() - 1);
            let border = |line: [Vec3; 2], end: usize| {
                outline.crossing_of(line).map_or(line[1], |it| line[0].lerp(line[1], it[end]))
            };
            let entry = border(segments[0], 0);
            let exit = match leaving {
                Some(_) => border(segments[last], 1),
                None => nearest_outside(&outline, segments[last][1]),
            };
            let mut sides = ways_round(&outline, [entry, exit]);
            sides.sort_by(|a, b| length_of(a).total_cmp(&length_of(b)));
            let Some(way) = sides.into_iter().find(|way| self.is_walkable(way)) else { continue };
            let end = trip.corners.len() - segment;
            let start = end - last - usize::from(leaving.is_none());
            let corners = way.iter().rev().map(|&it| Corner::new(it, SegmentKind::RoundVehicle));
            trip.corners.splice(start..end, corners);
            return true;
        }
        false
    }

    /// Returns the box round a vehicle and all those that stand too close together for a walker to pass
    /// between them, if there are any such and the walker is outside it.
    fn row_of(&self, vehicle: &VehicleOutline, walker: Vec3) -> Option<VehicleOutline> {
        let mut members: SmallVec<[_; 8]> = SmallVec::from_slice(&[*vehicle]);
        let mut next = 0;
        while let Some(member) =
            members.get(next).map(|it| it.grown(2.0 * (self.radius + BERTHS[1])))
        {
            next += 1;
            for other in self.vehicles.around(member.middle, member.half.element_sum()) {
                let is_new = members.iter().all(|it| it.middle != other.outline.middle);
                if is_new && other.speed.abs() < STANDING && member.overlaps(&other.outline) {
                    members.push(other.outline);
                }
            }
        }
        let corners = members.iter().flat_map(VehicleOutline::corners);
        let [low, high] = geometry::bounds(corners.map(|it| vehicle.to_local(it)), 0.0);
        let middle = low.midpoint(high);
        let row = VehicleOutline {
            middle: vehicle.point(middle.x, middle.y),
            half: high - middle,
            ..*vehicle
        };
        (members.len() > 1 && row.depth_of(walker) < 0.0).then_some(row)
    }

    /// Whether a person can go through these points, on walkable ground or on a carriageway.
    fn is_walkable(&mut self, points: &[Vec3]) -> bool {
        let is_blocked = |line: &[Vec3]| {
            let line = [line[0], line[1]];
            let is_in_the_way = |it: &SolidVehicle| {
                let outline = it.outline.grown(0.8 * self.radius);
                outline.crossing_of(line).is_some_and(|[enters, leaves]| {
                    outline.depth_of(line[0].lerp(line[1], enters.midpoint(leaves))) > 0.05
                })
            };
            let [from, to] = line.map(|it| it + Vec3::Z * STEP_HEIGHT);
            self.vehicles.around(line[0], line[0].distance(line[1])).any(is_in_the_way)
                || !self.world.ground.is_line_clear(from, to)
        };
        // The first point is on the route, and may be in the vehicle.
        !points[1..].windows(2).any(is_blocked)
            && self
                .world
                .ground
                .is_line_clear(points[0] + Vec3::Z * STEP_HEIGHT, points[1] + Vec3::Z * STEP_HEIGHT)
            && points[1..].iter().all(|&point| has_footing(point, self.terrain, self.world))
    }
}

/// Whether a point is on walkable ground, or on or beside a lane.
fn has_footing(point: Vec3, terrain: &mut Terrain, world: &World) -> bool {
    /// The metres beside a lane that count as road, such as a parking strip.
    const VERGE: f32 = 2.5;
    terrain.sample(point).is_some()
        || world.roads.lanes_under(point, VERGE).next().is_some()
            && !world.ground.is_in_a_wall(point)
}

fn length_of(points: &[Vec3]) -> f32 {
    points.windows(2).map(|it| it[0].distance(it[1])).sum()
}

/// Returns the point on an outline's border that is nearest to a position inside it.
fn nearest_outside(outline: &VehicleOutline, position: Vec3) -> Vec3 {
    let local = outline.to_local(position);
    let depth = outline.half - local.abs();
    let border = outline.half.copysign(local);
    let moved = if depth.x < depth.y { local.with_x(border.x) } else { local.with_y(border.y) };
    outline.point(moved.x, moved.y).with_z(position.z)
}

/// Returns the two ways along an outline's border from one point to another, with their ends.
fn ways_round(outline: &VehicleOutline, [entry, exit]: [Vec3; 2]) -> [SmallVec<[Vec3; 6]>; 2] {
    // Scaled to a square, the corners lie on the diagonals, whatever the vehicle's length.
    let bearing = |point: Vec3| (outline.to_local(point) / outline.half).to_angle();
    [1.0, -1.0].map(|sense: f32| {
        let turn = |point: Vec3| {
            (sense * (bearing(point) - bearing(entry))).rem_euclid(std::f32::consts::TAU)
        };
        let mut corners: SmallVec<[_; 6]> =
            outline.corners().into_iter().filter(|&it| turn(it) < turn(exit)).collect();
        corners.sort_by(|a, b| turn(*a).total_cmp(&turn(*b)));
        let corners = corners.into_iter().map(|it| it.with_z(entry.z.midpoint(exit.z)));
        [entry].into_iter().chain(corners).chain([exit]).collect()
    })
}

/// Moves a body up to `metres` towards the nearest side of a vehicle at which it has footing.
pub(super) fn push_out(
    bodies: &mut Bodies,
    id: AgentId,
    vehicle: &VehicleOutline,
    metres: f32,
    context: &MoveContext,
) {
    let Some(index) = bodies.find(id) else { return };
    let MoveContext { world, now, .. } = *context;
    let state = &bodies.move_states[index];
    let pose = &mut bodies.poses[index];
    let outline = vehicle.grown(0.8 * world.settings.body_radius(state.size));
    let is_free = !pose.is_hosted && state.trip.as_ref().is_none_or(|trip| trip.is_walk());
    if !is_free || pose.tier > Tier::Mid || outline.depth_of(pose.position) < 0.02 {
        return;
    }
    let here = pose.position;
    let local = outline.to_local(here);
    let half = outline.half;
    let mut exits =
        [local.with_x(half.x), local.with_x(-half.x), local.with_y(half.y), local.with_y(-half.y)]
            .map(|it: Vec2| outline.point(it.x, it.y).with_z(here.z));
    // A vehicle would go on pushing someone whom it has pushed ahead of it.
    exits.sort_by_key(|it| {
        let is_at_an_end = (outline.to_local(*it).y - local.y).abs() < 0.01;
        (is_at_an_end, it.distance(here).to_bits())
    });
    let terrain = &mut context.closures.terrain_for(state.size, world);
    let is_open = |&exit: &Vec3| {
        has_footing(exit, terrain, world)
            && world
                .ground
                .is_line_clear(here + Vec3::Z * STEP_HEIGHT, exit + Vec3::Z * STEP_HEIGHT)
    };
    let Some(exit) = exits.into_iter().find(is_open) else { return };
    match state.trip {
        Some(_) => pose.position = here.move_towards(exit, metres),
        None => {
            pose.begin_tick(now, world.clock.step());
            pose.position = here.move_towards(exit, metres);
        }
    }
    bodies.mark_pose_changed(index);
    bodies.update_standing(index);
    bodies.placed.push(id);
}

/// See [`Bodies::mind_vehicles`].
pub(super) fn mind_vehicles(
    bodies: &mut Bodies,
    context: &MoveContext,
    vehicles: &NearbyVehicles,
) -> Vec<(AgentId, Vec3)> {
    let mut endangered = Vec::new();
    let mut inside = Vec::new();
    let reckless: Vec<_> = vehicles.all().iter().filter(|it| it.is_reckless).collect();
    for (id, pose) in bodies.visible_on_foot().take_while(|_| !vehicles.all().is_empty()) {
        let radius = context.world.settings.body_radius(bodies.size(id));
        let comes_at = |vehicle: &&&SolidVehicle| {
            // The person's own walk counts, so that someone who is about to cross is warned too.
            let closing = (vehicle.outline.facing * vehicle.speed).extend(0.0) - pose.velocity;
            let outline = vehicle.outline.grown(radius + BERTHS[0]);
            let path = [pose.position, pose.position - closing.with_z(0.0) * DIVE_SECONDS];
            outline.crossing_of(path).is_some_and(|[enters, leaves]| {
                outline.depth_of(path[0].lerp(path[1], enters.midpoint(leaves))) > 0.0
            })
        };
        endangered.extend(reckless.iter().find(comes_at).map(|it| (id, it.outline.middle)));
        let over = vehicles
            .sweeping(pose.position, 0.0)
            .into_iter()
            .flatten()
            .filter(|it| it.speed.abs() < STANDING);
        inside.extend(
            over.filter(|it| it.outline.depth_of(pose.position) > 0.0).map(|it| (id, it.outline)),
        );
    }
    inside.into_iter().for_each(|(id, outline)| push_out(bodies, id, &outline, MAX_PUSH, context));
    endangered
}
