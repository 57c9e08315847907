//! Walkability queries that span tiles, such as whether a body fits at a point or can walk a
//! straight line.

use crate::nav::Hazard;
use std::{borrow::Cow, sync::Arc};

use glam::{IVec2, Vec2, Vec3};
use rustc_hash::FxHashMap;
use townsfolk_content::geometry;

use super::{
    BlockedGround, Ground, STEP_HEIGHT, SurfaceKind, Tile, Wall, clearance_from,
    tile::{GroundSample, MARGIN},
    tile_at, tiles_over,
};

/// The metres between samples of the ground along a walk. A slope of 45° rises less than
/// [`STEP_HEIGHT`] in this distance.
const SAMPLE_SPACING: f32 = 0.5;

/// The shortest stride, in metres, into which a stride over steeper ground is divided.
const MIN_STRIDE: f32 = 0.02;

/// The metres by which a navigation mesh may miss the ground that it was baked from. An engine's
/// polygons are flat, so they cut through hills and bridge hollows.
const MESH_HEIGHT_ERROR: f32 = 8.0;

/// A point that is within this many metres of the edge of a floor, across and in height, belongs
/// to that floor and not to one far below it.
const EDGE_REACH: f32 = 1.0;

/// A view of the ground that includes the areas which the host has blocked.
///
/// A `Terrain` keeps every tile that it has used, so make one for a single job and then drop it.
pub struct Terrain<'a> {
    ground: &'a Ground,
    /// The tiles that have blocks on them. They take the place of the ground's own tiles.
    blocks: Option<&'a BlockedGround>,
    /// The places in which a walk costs more.
    hazards: &'a [Hazard],
    /// The tiles that have been used so far. Keeping them here avoids lookups in the shared cache.
    cached: Vec<Arc<Tile>>,
    /// The index in `cached` of each tile, by its key.
    cache_index: FxHashMap<IVec2, usize>,
    /// The key of the last tile that was used, and its index in `cached`.
    last: (IVec2, usize),
}

impl<'a> Terrain<'a> {
    /// Makes a view of `ground` with the host's blocks on it.
    pub fn with_blocks(ground: &'a Ground, blocks: &'a BlockedGround) -> Self {
        Self { blocks: Some(blocks), ..Self::new(ground) }
    }

    /// Returns this view with hazards that add to the cost of walks.
    pub(crate) fn avoiding(self, hazards: &'a [Hazard]) -> Self {
        Self { hazards, ..self }
    }

    /// Makes a view of `ground` as the world has it, with no blocks.
    pub fn new(ground: &'a Ground) -> Self {
        Self {
            ground,
            blocks: None,
            hazards: &[],
            cached: Vec::new(),
            cache_index: FxHashMap::default(),
            last: (IVec2::MIN, usize::MAX),
        }
    }

    /// Returns the tile with this column and row.
    #[inline]
    pub fn shared_tile(&mut self, key: IVec2) -> &Arc<Tile> {
        if self.last.0 != key || self.cached.is_empty() {
            self.select_tile(key);
        }
        &self.cached[self.last.1]
    }

    /// Makes a tile the last used one, and fetches it if this view has not used it before.
    fn select_tile(&mut self, key: IVec2) {
        let place = *self.cache_index.entry(key).or_insert(self.cached.len());
        if place == self.cached.len() {
            let blocked = self.blocks.and_then(|blocks| blocks.tile(key, self.ground));
            self.cached.push(blocked.unwrap_or_else(|| self.ground.tile(key)));
        }
        self.last = (key, place);
    }

    /// Returns the tile that contains a point.
    #[inline]
    pub fn tile(&mut self, point: Vec2) -> &Tile {
        self.shared_tile(tile_at(point))
    }

    pub(crate) fn ground(&self) -> &'a Ground {
        self.ground
    }

    /// Whether a block stands on or beside a ground tile.
    pub(crate) fn has_blocks(&self, key: IVec2) -> bool {
        self.blocks.is_some_and(|blocks| blocks.patches_on(key).next().is_some())
    }

    /// As [`Ground::clearance`], but a block counts as an obstacle too.
    pub(crate) fn clearance(&self, line: [Vec3; 2], floor: SurfaceKind, most: f32) -> f32 {
        let bounds = geometry::bounds(line.map(Vec3::truncate), most);
        let blocks = self.blocks.into_iter().flat_map(|blocks| blocks.patches_near(bounds));
        let own = self.ground.clearance(line, floor, most);
        blocks.map(|patch| clearance_from(patch, line, floor)).fold(own, f32::min)
    }

    /// Returns a list that includes every wall within `reach` metres of a point, at any height.
    #[inline]
    pub fn walls_within(&mut self, point: Vec2, reach: f32) -> Cow<'_, [Wall]> {
        if reach <= MARGIN {
            return self.tile(point).walls_near(point).into();
        }
        let bounds = [point - reach, point + reach];
        let mut walls = Vec::new();
        for key in tiles_over(bounds) {
            let near = self.shared_tile(key).walls.iter();
            walls.extend(near.filter(|it| geometry::clip(it.line(), bounds).is_some()));
        }
        walls.into()
    }

    /// Returns the walkable ground within a step's height of `point`, if there is any.
    pub fn sample(&mut self, point: Vec3) -> Option<GroundSample> {
        self.tile(point.truncate()).sample(point, point.z)
    }

    /// Returns `point`, moved up or down to the nearest ground, if that is within `reach` metres.
    pub fn snap_to_ground(&mut self, point: Vec3, reach: f32) -> Option<Vec3> {
        let heights =
            self.tile(point.truncate()).floors(point.truncate()).map(|(_, height)| height);
        let nearest = heights.min_by(|a, b| (a - point.z).abs().total_cmp(&(b - point.z).abs()));
        nearest
            .filter(|height| (height - point.z).abs() <= reach)
            .map(|height| point.with_z(height))
    }

    /// Returns the point on a navigation mesh that stands for `point`, which may be well above or
    /// below it. Returns `None` if a solid other than a hill's surface lies between the two.
    pub fn snap_to_mesh(&mut self, point: Vec3) -> Option<Vec3> {
        let spot = point.truncate();
        let tile = self.tile(spot);
        let is_beside = |wall: &Wall| {
            let along = geometry::nearest_fraction(wall.line(), spot);
            (wall.ends[0].lerp(wall.ends[1], along) - point).abs().max_element() < EDGE_REACH
        };
        let error = |height: f32| (height - point.z).abs();
        let meshes = tile.floors(spot).filter(|(floor, _)| floor.surface.is_mesh());
        let (floor, height) = meshes.min_by(|a, b| error(a.1).total_cmp(&error(b.1)))?;
        if error(height) > MESH_HEIGHT_ERROR || tile.walls_near(spot).iter().any(is_beside) {
            return None;
        }
        let is_in_a_hill = height > point.z && floor.gradient() > 0.0;
        let above = spot.extend(height + STEP_HEIGHT);
        (is_in_a_hill || !self.ground.is_solid_between(above, point - Vec3::Z * STEP_HEIGHT))
            .then_some(spot.extend(height))
    }

    /// Returns `point`, moved up or down to the open ground that slopes there, if there is any. A
    /// straight leg of a route passes above hollows and through hills.
    #[inline]
    pub fn follow_slope(&mut self, point: Vec3) -> Vec3 {
        self.slope_height(point).map_or(point, |height| point.with_z(height))
    }

    /// Returns the height of the ground nearest to `point`, if open ground slopes in its tile.
    #[inline]
    pub fn slope_height(&mut self, point: Vec3) -> Option<f32> {
        let is_sloping = self.ground.layers.is_sloping(tile_at(point.truncate()));
        is_sloping.then(|| Some(self.snap_to_ground(point, MESH_HEIGHT_ERROR)?.z)).flatten()
    }

    /// Returns `point`, snapped to the ground, if a body of this radius fits there.
    pub fn standing_room(&mut self, point: Vec3, radius: f32) -> Option<Vec3> {
        let point = self.snap_to_ground(point, STEP_HEIGHT)?;
        let walls = self.walls_within(point.truncate(), radius);
        (!walls.iter().any(|wall| wall.blocks([point; 2], radius))).then_some(point)
    }

    /// Returns the farthest point that a body reaches by walking straight along `direction`, for at
    /// most `most` metres.
    pub fn farthest_walkable(
        &mut self,
        from: Vec3,
        direction: Vec2,
        most: f32,
        radius: f32,
    ) -> Vec3 {
        let stride = direction.normalize_or_zero().extend(0.0) * SAMPLE_SPACING;
        let onward = |here: &Vec3| {
            let next = self.snap_to_ground(*here + stride, STEP_HEIGHT)?;
            self.walk_cost(*here, next, radius).map(|_| next)
        };
        std::iter::successors(Some(from), onward)
            .take(1 + (most / SAMPLE_SPACING) as usize)
            .last()
            .unwrap_or(from)
    }

    /// Returns the gradient of the ground at `point` in its steepest direction, as metres of rise
    /// per metre.
    pub fn slope(&mut self, point: Vec3) -> f32 {
        let mut rise = |way: Vec3| {
            let ends = self
                .snap_to_ground(point + way * 0.2, STEP_HEIGHT)
                .zip(self.snap_to_ground(point - way * 0.2, STEP_HEIGHT));
            ends.map_or(0.0, |(ahead, behind)| (ahead.z - behind.z) / 0.4)
        };
        rise(Vec3::X).hypot(rise(Vec3::Y))
    }

    /// Returns the highest ground that is below `point`, or less than a step above it.
    pub fn ground_below(&mut self, point: Vec3) -> Option<Vec3> {
        let heights =
            self.tile(point.truncate()).floors(point.truncate()).map(|(_, height)| height);
        heights
            .filter(|&height| height <= point.z + STEP_HEIGHT)
            .reduce(f32::max)
            .map(|height| point.with_z(height))
    }

    /// Returns the cost for a body of this radius to walk straight from one point to another, or
    /// `None` if it cannot.
    pub fn walk_cost(&mut self, from: Vec3, to: Vec3, radius: f32) -> Option<f32> {
        let strides = (from.truncate().distance(to.truncate()) / SAMPLE_SPACING).ceil().max(1.0);
        let mut here = from.with_z(self.sample(from)?.height);
        let mut cost = 0.0;
        let mut tested = std::ptr::null();
        let ground = self.ground;
        for stride in 1..=strides as u32 {
            let ahead = from.truncate() + (to - from).truncate() * (stride as f32 / strides);
            let tile = self.tile(ahead);
            let (height, rate) = match tile.uniform.filter(|(height, _)| *height == here.z) {
                Some(plain) => plain,
                None => stride_to(tile, here, ahead, to.z)
                    .map(|surface| (surface.height, surface.cost))?,
            };
            let next = ahead.extend(height);
            let is_hilly = tile.steepest > 0.0;
            if tile.has_ways_among_solids
                && tile.sample(next, to.z).is_some_and(|it| it.kind == SurfaceKind::Way)
                && ground
                    .is_solid_between(here + Vec3::Z * STEP_HEIGHT, next + Vec3::Z * STEP_HEIGHT)
            {
                return None;
            }
            let walls = tile.walls_near(ahead);
            // On level ground, the whole line is tested once against each cell's walls, and not
            // once for each sample.
            let is_level = tile.uniform.is_some() && from.z == height && to.z == height;
            let line = if is_level { [from, to] } else { [here, next] };
            let is_new =
                !is_level || std::mem::replace(&mut tested, walls.as_ptr()) != walls.as_ptr();
            let is_blocked = match radius + SAMPLE_SPACING <= MARGIN {
                true => is_new && walls.iter().any(|wall| wall.blocks(line, radius)),
                false => {
                    let walls = self.walls_within(ahead, radius + SAMPLE_SPACING);
                    walls.iter().any(|wall| wall.blocks([here, next], radius))
                }
            };
            if is_blocked {
                return None;
            }
            // Hills cost nothing extra, or walkers would weave round every hummock.
            cost +=
                rate * if is_hilly { ahead.distance(here.truncate()) } else { here.distance(next) };
            here = next;
        }
        let danger: f32 = self.hazards.iter().map(|it| it.cost_of([from, to])).sum();
        ((here.z - to.z).abs() <= STEP_HEIGHT).then_some(cost + danger)
    }
}

impl Ground {
    /// As [`Terrain::follow_slope`], for one point such as a spot on an edge of the graph.
    pub fn follow_slope(&self, point: Vec3) -> Vec3 {
        Terrain::new(self).follow_slope(point)
    }
}

/// Returns the ground at `to` that a walker reaches from `from`. A slope that rises more than a
/// step in that distance is followed in shorter strides, which tells it from a ledge.
fn stride_to(tile: &Tile, from: Vec3, to: Vec2, heading_for: f32) -> Option<GroundSample> {
    tile.sample(to.extend(from.z), heading_for).or_else(|| {
        let length = from.truncate().distance(to);
        if length < MIN_STRIDE || tile.steepest * length <= STEP_HEIGHT {
            return None;
        }
        let middle = from.truncate().midpoint(to);
        let height = stride_to(tile, from, middle, heading_for)?.height;
        stride_to(tile, middle.extend(height), to, heading_for)
    })
}
