//! Ray casts against the static geometry, for lines of sight, and the search for cover behind
//! walls.

use glam::Vec3;
use townsfolk_content::geometry;

use super::{Ground, Patch, ROOM_HEIGHT, STEP_HEIGHT, SurfaceKind, Wall, tiles_over};
use crate::layers::ItemClass;

/// A wall within this many metres of where a ray passes an open door counts as the door's frame,
/// and does not block the ray.
const DOOR_FRAME_REACH: f32 = 1.2;
/// A ray is tested against floors, such as decks and ramps, only if its ends differ in height by
/// more than this many metres.
const MIN_LEVEL_DIFFERENCE: f32 = 1.5;
/// The least height of a wall that gives cover, in metres.
const MIN_COVER_HEIGHT: f32 = 0.8;
/// How many metres behind a wall a cover spot is.
const COVER_OFFSET: f32 = 0.9;
/// The distance between cover spots along a wall, in metres.
const COVER_SPACING: f32 = 1.4;
/// The most wall segments that one search for cover examines.
const MAX_COVER_WALLS: usize = 256;
/// A solid gives cover if it is within this many metres of a spot.
const COVER_REACH: f32 = 2.5;
/// The greatest radius, in metres, of a search for cover behind solids. It bounds the tiles that
/// the search builds.
const MAX_SOLID_COVER_RADIUS: f32 = 24.0;

impl Ground {
    /// Whether no obstacle, building, door, wall, floor, ceiling or solid lies between two points.
    pub fn is_line_clear(&self, from: Vec3, to: Vec3) -> bool {
        self.is_clear_through(from, to, &[])
    }

    /// Whether nothing lies between two points, when some doors are open. `is_open` is given a
    /// door's [key](crate::places::name_key).
    pub(crate) fn is_line_clear_with_doors(
        &self,
        from: Vec3,
        to: Vec3,
        is_open: impl Fn(u64) -> bool,
    ) -> bool {
        let line = [from, to].map(Vec3::truncate);
        let is_an_open_leaf =
            |it: &&Patch| it.surface.kind == SurfaceKind::Barrier && is_open(it.surface.rank);
        let gaps: Vec<_> = self
            .features(geometry::bounds(line, 0.0))
            .iter()
            .filter(is_an_open_leaf)
            .filter_map(|leaf| wall_hits(leaf, from, to).next())
            .collect();
        self.is_clear_through(from, to, &gaps)
    }

    /// Whether nothing lies between two points. Walls are ignored near the `gaps`, which are the
    /// points at which the line passes open doors.
    fn is_clear_through(&self, from: Vec3, to: Vec3, gaps: &[Vec3]) -> bool {
        let bounds = geometry::bounds([from, to].map(Vec3::truncate), 0.0);
        let is_in_the_way = |patch: &Patch| {
            let [base, top] = sight_blocking_heights(patch);
            let is_through = |level: f32| {
                let along = (level - from.z) / (to.z - from.z);
                along > 0.01
                    && along < 0.99
                    && patch.height_at(from.lerp(to, along).truncate()).is_some()
            };
            let is_solid = |point: Vec3| {
                patch.surface.kind == SurfaceKind::SightBlocker
                    || gaps.iter().all(|gap| gap.distance(point) > DOOR_FRAME_REACH)
            };
            top > base
                && (wall_hits(patch, from, to).any(is_solid) || is_through(base) || is_through(top))
        };
        let is_under_a_deck =
            || self.shapes(&[ItemClass::Floor], bounds).iter().any(|it| it.is_pierced(from, to));
        !(self.features(bounds).iter().any(is_in_the_way)
            || self.is_solid_between(from, to)
            || (from.z - to.z).abs() > MIN_LEVEL_DIFFERENCE && is_under_a_deck())
    }

    /// Returns spots within `radius` metres of `here` that have a wall between them and `threat`.
    /// At most `most` are returned, the nearest first.
    ///
    /// The spots are rounded to whole metres, so that two people who search separately find either
    /// the very same spot, or spots with room for both.
    pub fn cover_spots(&self, here: Vec3, threat: Vec3, radius: f32, most: usize) -> Vec<Vec3> {
        let is_cover = |it: &&Patch| {
            let [base, top] = sight_blocking_heights(it);
            matches!(it.surface.kind, SurfaceKind::Building | SurfaceKind::Obstacle)
                && base <= here.z + STEP_HEIGHT
                && top >= here.z + MIN_COVER_HEIGHT
        };
        let around = geometry::bounds([here.truncate()], radius);
        let mut spots = Vec::new();
        let features = self.features(around);
        for side in features.iter().filter(is_cover).flat_map(Patch::outline).take(MAX_COVER_WALLS)
        {
            let [start, end] = side.map(Vec3::truncate);
            let outward = -(end - start).perp().normalize_or_zero();
            let Some([first, last]) = geometry::clip([start, end], around)
                .filter(|_| outward.dot(threat.truncate() - start) < 0.0)
            else {
                continue;
            };
            let count = (start.distance(end) * (last - first) / COVER_SPACING).ceil().max(1.0);
            let along =
                (0..count as u32).map(|at| first + (last - first) * (at as f32 + 0.5) / count);
            spots.extend(along.map(|along| {
                (start.lerp(end, along) + outward * COVER_OFFSET).round().extend(here.z)
            }));
        }
        spots.extend(self.cover_behind_solids(here, threat, radius));
        spots.retain(|spot| spot.distance(here) <= radius);
        // Positive floats sort in the same order as their bit patterns.
        spots.sort_unstable_by_key(|spot| {
            (spot.distance(here).to_bits(), spot.x as i32, spot.y as i32)
        });
        spots.dedup();
        spots.truncate(most);
        spots
    }

    /// Returns spots near the edges of the ground that have a solid just beside them, on the side
    /// of `threat`.
    fn cover_behind_solids(&self, here: Vec3, threat: Vec3, radius: f32) -> Vec<Vec3> {
        let around = geometry::bounds([here.truncate()], radius.min(MAX_SOLID_COVER_RADIUS));
        if self.layers.items(ItemClass::Solid, around).next().is_none() {
            return Vec::new();
        }
        let tiles: Vec<_> = tiles_over(around).map(|key| self.tile(key)).collect();
        let faces_away = |wall: &&Wall| {
            let [start, end] = wall.line();
            (end - start).perp_dot(threat.truncate() - start) < 0.0
                && geometry::clip([start, end], around).is_some()
        };
        let walls = tiles.iter().flat_map(|tile| &tile.walls).filter(faces_away);
        let spots = walls.take(MAX_COVER_WALLS).flat_map(|&Wall { ends: [start, end], .. }| {
            let (onward, length) = (end - start).truncate().normalize_and_length();
            let count = (length / COVER_SPACING).ceil();
            (0..count as u32).map(move |index| {
                let foot = start.lerp(end, (index as f32 + 0.5) / count);
                (foot.truncate() + onward.perp() * COVER_OFFSET).round().extend(foot.z)
            })
        });
        let is_shielded = |spot: &Vec3| {
            let chest = *spot + Vec3::Z * MIN_COVER_HEIGHT;
            self.is_solid_between(chest, chest.move_towards(threat.with_z(chest.z), COVER_REACH))
        };
        spots.filter(is_shielded).collect()
    }
}

/// Returns the lowest and highest heights at which a patch blocks sight.
fn sight_blocking_heights(patch: &Patch) -> [f32; 2] {
    let height = match patch.surface.kind {
        SurfaceKind::CostOverlay => 0.0,
        SurfaceKind::Room => ROOM_HEIGHT,
        _ => patch.surface.cost_or_height,
    };
    [patch.middle().z, patch.middle().z + height]
}

/// Returns the points at which a line hits the vertical sides of a patch.
fn wall_hits(patch: &Patch, from: Vec3, to: Vec3) -> impl Iterator<Item = Vec3> {
    let [base, top] = sight_blocking_heights(patch);
    let line = [from, to].map(Vec3::truncate);
    let met = patch
        .outline()
        .filter_map(move |side| geometry::segment_intersection(line, side.map(Vec3::truncate)));
    met.map(move |[along, _]| from.lerp(to, along))
        .filter(move |point| (base..top).contains(&point.z))
}
