//! The static geometry of the world: the surfaces that people walk on, and what blocks them.
//!
//! A layout's items are cut into convex [`Patch`]es. A [`Tile`] gathers the patches of one square
//! and derives its [`Wall`]s. Patches and tiles are made on demand, and freed again. A [`Terrain`]
//! answers questions about walking across tiles. A level's solid triangles are kept apart, for ray
//! casts.

mod blocks;
mod line_of_sight;
mod patch;
mod patch_builder;
mod shapes;
mod solids;
mod sound_barriers;
mod terrain;
mod tile;
mod tile_cache;
mod wall;
mod wall_tracing;

use std::sync::Arc;

use glam::{IVec2, Vec2, Vec3};
use townsfolk_content::{
    USUAL_HEIGHT,
    geometry::{self, Bounds},
};

use self::{
    shapes::{LayerShapes, NearbyShapes},
    tile_cache::TileCache,
};
use crate::{
    box_index::BoxIndex,
    layers::{ItemClass, Layers},
};

pub use blocks::BlockedGround;
pub(crate) use blocks::{BySize, SharedMap};
pub use patch::{Patch, Surface, SurfaceKind};
pub use patch_builder::PatchBuilder;
pub(crate) use patch_builder::{DOOR_WIDTH, way_kind};
pub(crate) use sound_barriers::RoomWalls;
pub use terrain::Terrain;
pub(crate) use tile::MARGIN;
pub use tile::{TILE_SIZE, Tile, tile_at, tile_bounds, tiles_over};
pub use wall::Wall;

/// The greatest difference in height, in metres, at which two pieces of ground count as one
/// surface.
pub const STEP_HEIGHT: f32 = 0.6;

/// The height in metres up to which a room's walls block sight.
pub(crate) const ROOM_HEIGHT: f32 = 2.6;

/// Where a point is in relation to buildings.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BuildingSpace {
    /// The point is not within any building.
    Outside,
    /// The point is in a room or a passage within a building.
    Interior,
    /// The point is within a building, where there is no room or passage.
    Solid,
}

/// The ground of a world, as it is for bodies of one size.
pub struct Ground {
    pub(crate) layers: Arc<Layers>,
    /// The size's number in this world. The usual size has 0.
    pub(crate) size_index: usize,
    /// The height of the bodies, in metres.
    pub(crate) height: f32,
    /// The shapes of each layer.
    shapes: Vec<Arc<LayerShapes>>,
    /// The tiles that have been built so far.
    tiles: TileCache,
}

impl Ground {
    /// Makes the ground of some layers, for the size of body that has this number and this height.
    pub(crate) fn new(layers: Arc<Layers>, size_index: usize, height: f32) -> Self {
        let shapes = layers.all().iter().map(|it| Arc::new(LayerShapes::new(it.clone(), height)));
        Self { shapes: shapes.collect(), layers, size_index, height, tiles: TileCache::default() }
    }

    /// Returns the ground of other layers, which differ from this one's only within the `changed`
    /// areas. It keeps the shapes and the tiles that are not affected.
    pub(crate) fn with_layers(&self, layers: Arc<Layers>, changed: &[Bounds]) -> Self {
        let shapes = layers.all().iter().enumerate().map(|(index, layer)| {
            let was_at = layer.name().map_or(Some(index), |name| self.layers.chunk_named(name));
            let same = was_at.map(|at| &self.shapes[at]).filter(|it| Arc::ptr_eq(&it.layer, layer));
            same.cloned().unwrap_or_else(|| Arc::new(LayerShapes::new(layer.clone(), self.height)))
        });
        let changed: BoxIndex = changed.iter().copied().zip(0..).collect();
        let is_kept = |key| changed.overlapping(tile_bounds(key, 2.0 * MARGIN)).next().is_none();
        Self { shapes: shapes.collect(), tiles: self.tiles.copy(is_kept), layers, ..*self }
    }

    /// Returns the shapes of some classes of item that are near `bounds`.
    #[inline]
    fn shapes(&self, classes: &[ItemClass], bounds: Bounds) -> NearbyShapes {
        let mut nearby = NearbyShapes { bounds, groups: Default::default() };
        for shapes in self.layers.near(bounds).map(|layer| &self.shapes[layer]) {
            for &class in classes {
                let groups = shapes.layer.groups_near(class, bounds);
                nearby.groups.extend(groups.map(|index| shapes.group(index)));
            }
        }
        nearby
    }

    /// Returns the patches near `bounds` that can block a way or a line of sight, or change a way's
    /// cost: obstacles, buildings, doors, rooms and cost overlays.
    fn features(&self, bounds: Bounds) -> NearbyShapes {
        self.shapes(&[ItemClass::Feature], bounds)
    }

    /// Returns the walkable patches whose bounding boxes overlap `bounds`.
    pub fn floors(&self, bounds: Bounds) -> Vec<Patch> {
        let nearby = self.shapes(&[ItemClass::Floor, ItemClass::Feature], bounds);
        nearby.iter().filter(|patch| patch.surface.kind.is_floor()).copied().collect()
    }

    /// Returns the walls of the tiles that cover `bounds`. The tiles are built for this call, and
    /// are not cached.
    pub fn boundary_walls(&self, bounds: Bounds) -> impl Iterator<Item = Wall> {
        tiles_over(bounds).flat_map(|key| self.make_tile(key, []).walls)
    }

    /// Builds a tile from the world's patches and the extra patches in `more`. The tile is not
    /// cached.
    fn make_tile(&self, key: IVec2, more: impl IntoIterator<Item = Patch>) -> Tile {
        let bounds = tile_bounds(key, 2.0 * MARGIN);
        let nearby = self.shapes(&[ItemClass::Floor, ItemClass::Feature], bounds);
        let mut patches: Vec<_> = nearby.iter().copied().chain(more).collect();
        if self.height > USUAL_HEIGHT {
            // Most solid triangles hang over no floor, such as those of the floors themselves.
            let ceilings = self.shapes(&[ItemClass::Solid], bounds);
            let is_low = |it: &&Patch| patches.iter().any(|floor| it.may_block(floor));
            let low: Vec<_> = ceilings.iter().filter(is_low).copied().collect();
            patches.extend(low);
        }
        let mut tile = Tile::without_walls(key, patches);
        let (walls, cost_borders) = wall_tracing::trace_walls(&tile, tile_bounds(key, MARGIN));
        tile.set_walls(walls, cost_borders);
        tile.has_ways_among_solids =
            tile.patches.iter().any(|patch| patch.surface.kind == SurfaceKind::Way)
                && self.layers.items(ItemClass::Solid, bounds).next().is_some();
        tile
    }

    /// Returns a tile from the cache, and builds it first if necessary.
    fn tile(&self, key: IVec2) -> Arc<Tile> {
        self.tiles.get_or_build(key, || self.make_tile(key, []))
    }

    /// Frees the cached tiles whose south-west corners are within `bounds`, and the patches there.
    pub fn unload_tiles(&self, bounds: Bounds) {
        let is_outside = |point: Vec2| !geometry::overlap([point; 2], bounds);
        self.tiles.retain(|key| is_outside(key.as_vec2() * TILE_SIZE));
        for shapes in self.layers.near(bounds).map(|layer| &self.shapes[layer]) {
            for class in [ItemClass::Floor, ItemClass::Feature, ItemClass::Solid] {
                shapes.free(shapes.layer.groups_near(class, bounds), is_outside);
            }
        }
    }

    /// Frees the cached tiles and patches whose centres are not wanted, once the cache has grown by
    /// many tiles. Without this, the routes of unloaded people, which start and end everywhere,
    /// would in time fill the cache with the whole world.
    pub fn trim_tiles(&self, is_wanted: impl Fn(Vec2) -> bool) {
        if self.tiles.trim(|key| is_wanted((key.as_vec2() + 0.5) * TILE_SIZE)) {
            self.shapes.iter().for_each(|it| it.free(0..it.layer.groups().len(), &is_wanted));
        }
    }

    /// Returns the metres from a line on a `floor` of this kind to the nearest obstacle or room
    /// wall, up to a limit of `most`. It is 0 if a solid of more than a step's height lies
    /// across the line. It builds no tile.
    pub(crate) fn clearance(&self, line: [Vec3; 2], floor: SurfaceKind, most: f32) -> f32 {
        let [from, to] = line.map(|end| end + Vec3::Z * STEP_HEIGHT);
        if floor != SurfaceKind::Passage && self.is_solid_between(from, to) {
            return 0.0;
        }
        // Solids have patches only for tall bodies, to whom a low ceiling is an obstacle.
        let classes = [ItemClass::Feature, ItemClass::Solid];
        let classes = if self.height > USUAL_HEIGHT { &classes[..] } else { &classes[..1] };
        let nearby = self.shapes(classes, geometry::bounds(line.map(Vec3::truncate), most));
        nearby.iter().map(|patch| clearance_from(patch, line, floor)).fold(most, f32::min)
    }

    /// Whether a cost overlay may change the cost of a way along this line.
    pub(crate) fn has_cost_overlay(&self, line: [Vec3; 2]) -> bool {
        let features = self.features(geometry::bounds(line.map(Vec3::truncate), 0.0));
        features.iter().any(|patch| patch.surface.kind == SurfaceKind::CostOverlay)
    }

    /// Whether a line touches a building.
    pub(crate) fn meets_building(&self, line: [Vec3; 2]) -> bool {
        self.features(geometry::bounds(line.map(Vec3::truncate), 0.0)).iter().any(|patch| {
            patch.surface.kind == SurfaceKind::Building
                && clearance_from(patch, line, SurfaceKind::Way) == 0.0
        })
    }

    /// Returns whether a point is outside buildings, in an interior, or in the solid part of a
    /// building.
    pub(crate) fn building_space(&self, point: Vec3) -> BuildingSpace {
        let spot = [point.truncate(); 2];
        let is_solid = |it: &Patch| {
            it.surface.kind == SurfaceKind::Building && it.blocks(SurfaceKind::Way, point)
        };
        if !self.features(spot).iter().any(is_solid) {
            return BuildingSpace::Outside;
        }
        let is_hollow = self.floors(spot).iter().any(|patch| {
            matches!(patch.surface.kind, SurfaceKind::Passage | SurfaceKind::Room)
                && patch
                    .height_at(spot[0])
                    .is_some_and(|floor| (floor - point.z).abs() <= STEP_HEIGHT)
        });
        if is_hollow { BuildingSpace::Interior } else { BuildingSpace::Solid }
    }

    /// Whether a point is inside a wall, an obstacle or the solid part of a building.
    pub fn is_in_a_wall(&self, point: Vec3) -> bool {
        let is_solid = |it: &Patch| {
            matches!(it.surface.kind, SurfaceKind::Building | SurfaceKind::Obstacle)
                && it.blocks(SurfaceKind::Way, point)
        };
        self.features([point.truncate(); 2]).iter().any(is_solid)
            && Terrain::new(self).sample(point).is_none()
    }

    /// Whether a point on the ground is in a room, within a building, or under a solid roof.
    pub fn is_indoors(&self, point: Vec3) -> bool {
        self.is_in_room_or_building(point) || self.is_roofed(point)
    }

    /// Whether a point is in a room or within a building.
    pub(crate) fn is_in_room_or_building(&self, point: Vec3) -> bool {
        self.features([point.truncate(); 2]).iter().any(|patch| match patch.surface.kind {
            SurfaceKind::Room => patch
                .height_at(point.truncate())
                .is_some_and(|floor| (-STEP_HEIGHT..ROOM_HEIGHT).contains(&(point.z - floor))),
            _ => {
                patch.surface.kind == SurfaceKind::Building && patch.blocks(SurfaceKind::Way, point)
            }
        })
    }
}

/// Returns the tiles that a patch overlaps.
pub(crate) fn tiles_under(patch: &Patch) -> impl Iterator<Item = IVec2> {
    tiles_over(patch.bounds()).filter(|&key| patch.touches(tile_bounds(key, 0.0)))
}

/// Returns the metres from a line on a `floor` of this kind to the walls of `patch`. It is infinite
/// if the patch does not block that kind of floor, or is at another height.
pub(crate) fn clearance_from(patch: &Patch, line: [Vec3; 2], floor: SurfaceKind) -> f32 {
    let [low, high] = match patch.surface.kind {
        SurfaceKind::Room => [-STEP_HEIGHT, STEP_HEIGHT].map(|step| patch.middle().z + step / 2.0),
        kind if kind.blocks(floor) => patch.blocking_heights(floor),
        _ => return f32::INFINITY,
    };
    // Only the part of the line that is at the patch's height counts.
    let heights = [glam::Vec2::new(0.0, line[0].z), glam::Vec2::new(1.0, line[1].z)];
    let Some(part) = geometry::clip(heights, [[0.0, low].into(), [1.0, high - 1e-3].into()]) else {
        return f32::INFINITY;
    };
    let part = part.map(|along| line[0].lerp(line[1], along).truncate());
    if patch.surface.kind != SurfaceKind::Room
        && part.iter().any(|&end| patch.height_at(end).is_some())
    {
        return 0.0;
    }
    patch
        .outline()
        .map(|side| geometry::segment_distance(part, side.map(Vec3::truncate)))
        .fold(f32::INFINITY, f32::min)
}
