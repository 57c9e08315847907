//! Chooses where a walker stops when somebody already stands on its target. The candidates lie on
//! a hexagonal lattice round the target, so that a crowd packs evenly.

use glam::{Vec2, Vec3};

use crate::{
    bodies::{Bodies, MoveContext, queries::ELBOW_ROOM},
    ground::Terrain,
    nav::{Corner, SegmentKind},
};

/// The most free spots that are tested against the ground before a walker keeps its taken target.
const MAX_SPOTS_TRIED: usize = 24;

/// Redirects a walker that has nearly arrived to the best free spot, if its goal is occupied.
#[inline]
pub(super) fn retarget_if_taken(
    bodies: &mut Bodies,
    index: usize,
    context: &MoveContext,
    terrain: &mut Terrain,
) {
    let here = bodies.poses[index].position;
    let radius = context.world.settings.body_radius(bodies.move_states[index].size);
    let trip = bodies.move_states[index].trip.as_ref();
    let Some(trip) = trip.filter(|trip| trip.link.is_none() && trip.planned_for.is_some()) else {
        return;
    };
    let goal = trip.corners.first().map_or(here, |corner| corner.position);
    let target = trip.target.with_z(goal.z);
    if trip.within > 0.0
        && trip.remaining_within(here, trip.within + 1.0).is_some()
        && bodies.is_spot_taken(goal, radius)
        && let Some(spot) = free_spot(bodies, here, target, trip.within, radius, terrain)
        && let Some(trip) = &mut bodies.move_states[index].trip
    {
        trip.corners = vec![Corner::new(spot, SegmentKind::Open)];
        trip.progress.1 = f32::MAX;
        // A far body must be woken, or it would keep moving in its old direction.
        let pose = &mut bodies.poses[index];
        pose.due = pose.due.min(context.now + 1);
        bodies.cover_route_of(index);
    }
}

/// Returns a free spot within `within` metres of `target`. It prefers spots that are close to the
/// target and on the side of a walker who comes from `here`.
fn free_spot(
    bodies: &Bodies,
    here: Vec3,
    target: Vec3,
    within: f32,
    radius: f32,
    terrain: &mut Terrain,
) -> Option<Vec3> {
    let spacing = 2.0 * radius + ELBOW_ROOM;
    let rings = (within / spacing * 1.2) as i32;
    let lattice =
        (-rings..=rings).flat_map(|row| (-rings..=rings).map(move |column| (row, column)));
    let offsets = lattice.map(|(row, column)| {
        Vec2::new(column as f32 + (row & 1) as f32 / 2.0, row as f32 * 0.866) * spacing
    });
    let mut spots: Vec<Vec3> = offsets
        .filter(|offset| offset.length() <= within)
        .map(|offset| target + offset.extend(0.0))
        .collect();
    let cost = |spot: &Vec3| spot.distance(target) + 0.7 * spot.distance(here);
    spots.sort_by(|a, b| cost(a).total_cmp(&cost(b)));

    let mut free =
        spots.into_iter().filter(|&spot| !bodies.is_spot_taken(spot, radius)).take(MAX_SPOTS_TRIED);
    free.find_map(|spot| {
        let spot = terrain.standing_room(spot, radius)?;
        [here, target]
            .iter()
            .all(|&from| terrain.walk_cost(from, spot, radius / 2.0).is_some())
            .then_some(spot)
    })
}
