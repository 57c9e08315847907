//! Gets a walker out of a pocket between standing people, or between a person and a wall, by adding
//! two corners to its route. Steering cannot do this, since the way out leads away from the goal.

use super::route_following::is_among_those_at_its_target;
use glam::Vec3;
use townsfolk_content::geometry;

use crate::{
    bodies::{Bodies, MoveContext},
    ground::Terrain,
    nav::{Corner, SegmentKind},
};

/// The seconds without progress after which a walker looks for a detour.
const DETOUR_DELAY: f32 = 0.8;

/// The most detours on one trip.
const MAX_DETOURS: u8 = 4;

/// A person who stands ahead of a walker, with less than this many metres between their bodies,
/// counts as blocking it.
pub(super) const BLOCKER_GAP: f32 = 0.3;

/// The widths of the detours that are tried, in metres. Each is tried to the left and to the right.
/// Round a large body, they are wider in proportion.
const SIDESTEPS: [f32; 4] = [0.9, 1.4, 2.0, 2.8];

/// The metres within which standing people are considered, and after which a detour rejoins the
/// route.
const DETOUR_RANGE: f32 = 2.0 * SIDESTEPS[3];

/// Adds a detour to the route of a walker that is held up by somebody who stands in front of it.
/// Returns true if the walker is held up, and has no detour.
#[inline]
pub(super) fn try_detour(
    bodies: &mut Bodies,
    index: usize,
    context: &MoveContext,
    terrain: &mut Terrain,
) -> bool {
    let here = bodies.poses[index].position;
    let Some(trip) = &bodies.move_states[index].trip else { return false };
    let radius = context.world.settings.body_radius(bodies.move_states[index].size);
    let is_held_up = trip.crossing.is_none()
        && context.now.since(trip.progress.0) > context.world.clock.ticks(DETOUR_DELAY)
        && !is_among_those_at_its_target(bodies, trip, here, context);
    if is_held_up
        && trip.detours < MAX_DETOURS
        && let Some(corner) = trip.corners.last()
        && let Some(detour) =
            find_detour(bodies, here, corner.position, trip.detours, radius, context, terrain)
        && let Some(trip) = &mut bodies.move_states[index].trip
    {
        let corners = detour.into_iter().rev().map(|spot| Corner::new(spot, SegmentKind::Detour));
        trip.corners.extend(corners);
        trip.reset_progress(context.now);
        trip.detours += 1;
        bodies.cover_route_of(index);
        return false;
    }
    is_held_up
}

/// Returns the two corners of the narrowest clear detour from `here` towards `corner`, or `None` if
/// nobody blocks the way or no detour is clear. One candidate is skipped for each earlier detour.
fn find_detour(
    bodies: &Bodies,
    here: Vec3,
    corner: Vec3,
    earlier_detours: u8,
    radius: f32,
    context: &MoveContext,
    terrain: &mut Terrain,
) -> Option<[Vec3; 2]> {
    let forward = (corner - here).truncate().normalize_or_zero();
    let others = bodies.standers_near(here, DETOUR_RANGE, context).into_iter();
    // Each comes with the distance at which the walker touches it.
    let others: Vec<_> = others.map(|it| (it.position.truncate(), radius + it.radius)).collect();
    let (_, contact) = *others.iter().find(|&&(other, contact)| {
        let offset = other - here.truncate();
        offset.dot(forward) > 0.0 && offset.length() < contact + BLOCKER_GAP
    })?;
    let scale = (contact / (2.0 * context.world.settings.walking.radius)).max(1.0);
    let rejoin = here.move_towards(corner, DETOUR_RANGE * scale);
    let mut is_clear = |from: Vec3, to: Vec3| {
        let line = [from, to].map(Vec3::truncate);
        others
            .iter()
            .all(|&(other, contact)| geometry::segment_distance(line, [other; 2]) >= 0.9 * contact)
            && terrain.walk_cost(from, to, radius * 0.8).is_some()
    };
    let candidates =
        SIDESTEPS.into_iter().flat_map(|width| [width * scale, -width * scale]).map(|width| {
            let first = here + (forward.perp() * width - forward * 0.4 * width.abs()).extend(0.0);
            [first, first + (forward * 1.4 * width.abs()).extend(0.0)]
        });
    candidates.skip(usize::from(earlier_detours)).find(|&[first, second]| {
        is_clear(here, first) && is_clear(first, second) && is_clear(second, rejoin)
    })
}
