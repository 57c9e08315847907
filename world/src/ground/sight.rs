//! What stands between two points, and where to get behind it.

/// Metres from an open door's leaf within which a wall is taken to be its frame.
const DOORWAY: f32 = 1.2;
/// Metres of height from which a line may pass through a deck or a ramp.
const ANOTHER_LEVEL: f32 = 1.5;
/// Metres: the lowest wall that is cover, how far behind it one crouches, and between spots along it.
const LOWEST_COVER: f32 = 0.8;
const BEHIND: f32 = 0.9;
const ALONG: f32 = 1.4;
/// Pieces of wall that a search for cover looks at.
const MOST_WALLS: usize = 256;

use glam::Vec3;

use super::patch;
use crate::{
    ground::{Ground, Kind, Patch, ROOM_HEIGHT, STEP},
    plane,
};

impl Ground {
    /// Whether no obstacle, building, door, wall, floor or ceiling lies between two points.
    pub fn is_line_clear(&self, from: Vec3, to: Vec3) -> bool {
        self.is_clear_through(from, to, &[])
    }

    /// The same, where some doors are open. They go by their indices among the layout's links.
    pub(crate) fn is_line_clear_but_for(
        &self,
        from: Vec3,
        to: Vec3,
        is_open: impl Fn(usize) -> bool,
    ) -> bool {
        let line = [from, to].map(Vec3::truncate);
        let is_an_open_leaf =
            |it: &&Patch| it.stuff.kind == Kind::Barrier && is_open(it.stuff.rank as usize);
        let gaps: Vec<_> = self
            .features(plane::bounds(line, 0.0))
            .filter(is_an_open_leaf)
            .filter_map(|leaf| crossings(leaf, from, to).next())
            .collect();
        self.is_clear_through(from, to, &gaps)
    }

    fn is_clear_through(&self, from: Vec3, to: Vec3, gaps: &[Vec3]) -> bool {
        let bounds = plane::bounds([from, to].map(Vec3::truncate), 0.0);
        let is_in_the_way = |patch: &Patch| {
            let [base, top] = extent(patch);
            let is_through = |level: f32| {
                let along = (level - from.z) / (to.z - from.z);
                along > 0.01
                    && along < 0.99
                    && patch.height_at(from.lerp(to, along).truncate()).is_some()
            };
            let is_solid = |point: Vec3| {
                patch.stuff.kind == Kind::Screen
                    || gaps.iter().all(|gap| gap.distance(point) > DOORWAY)
            };
            top > base
                && (crossings(patch, from, to).any(is_solid) || is_through(base) || is_through(top))
        };
        let is_under_a_deck = || {
            self.floors
                .locate_in_envelope_intersecting(patch::envelope(bounds))
                .any(|floor| floor.is_pierced(from, to))
        };
        !(self.features(bounds).any(is_in_the_way)
            || (from.z - to.z).abs() > ANOTHER_LEVEL && is_under_a_deck())
    }

    /// The `most` nearest spots within `radius` metres that lie just behind a wall, seen from `threat`.
    /// They are on whole metres, so that two people find either the same spot or room for both.
    pub fn spots_behind_walls(
        &self,
        here: Vec3,
        threat: Vec3,
        radius: f32,
        most: usize,
    ) -> Vec<Vec3> {
        let is_cover = |it: &&Patch| {
            let [base, top] = extent(it);
            matches!(it.stuff.kind, Kind::Building | Kind::Obstacle)
                && base <= here.z + STEP
                && top >= here.z + LOWEST_COVER
        };
        let (around, mut spots) = (plane::bounds([here.truncate()], radius), Vec::new());
        for side in self.features(around).filter(is_cover).flat_map(Patch::outline).take(MOST_WALLS)
        {
            let [start, end] = side.map(Vec3::truncate);
            let outward = -(end - start).perp().normalize_or_zero();
            let Some([first, last]) = plane::clip([start, end], around)
                .filter(|_| outward.dot(threat.truncate() - start) < 0.0)
            else {
                continue;
            };
            let count = (start.distance(end) * (last - first) / ALONG).ceil().max(1.0);
            let along =
                (0..count as u32).map(|at| first + (last - first) * (at as f32 + 0.5) / count);
            spots.extend(
                along.map(|along| {
                    (start.lerp(end, along) + outward * BEHIND).round().extend(here.z)
                }),
            );
        }
        spots.retain(|spot| spot.distance(here) <= radius);
        // The bits of a positive float sort as the float does.
        spots.sort_unstable_by_key(|spot| {
            (spot.distance(here).to_bits(), spot.x as i32, spot.y as i32)
        });
        spots.dedup();
        spots.truncate(most);
        spots
    }
}

/// The heights between which it blocks sight.
fn extent(patch: &Patch) -> [f32; 2] {
    let height = match patch.stuff.kind {
        Kind::Cover => 0.0,
        Kind::Room => ROOM_HEIGHT,
        _ => patch.stuff.measure,
    };
    [patch.middle().z, patch.middle().z + height]
}

/// Where a line meets its walls.
fn crossings(patch: &Patch, from: Vec3, to: Vec3) -> impl Iterator<Item = Vec3> {
    let ([base, top], line) = (extent(patch), [from, to].map(Vec3::truncate));
    let met =
        patch.outline().filter_map(move |side| plane::crossing(line, side.map(Vec3::truncate)));
    met.map(move |[along, _]| from.lerp(to, along))
        .filter(move |point| (base..top).contains(&point.z))
}
