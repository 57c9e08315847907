//! The static geometry of the world: the surfaces that people walk on, and what blocks them.
//!
//! The ground is stored as convex [`Patch`]es in R-trees. A [`Tile`] gathers the patches of one
//! square and derives its [`Wall`]s. Tiles are built on demand and cached. A [`Terrain`] answers
//! questions about walking across tiles. A level's solid triangles are kept apart, for ray casts.

mod line_of_sight;
mod patch;
mod patch_builder;
mod solids;
mod sound_barriers;
mod terrain;
mod tile;
mod tile_cache;
mod wall;
mod wall_tracing;

use std::{collections::BTreeSet, sync::Arc};

use glam::{IVec2, Vec2, Vec3};
use rstar::RTree;
use rustc_hash::{FxHashMap, FxHashSet};
use townsfolk_content::{
    ContentError, SolidDef,
    geometry::{self, Bounds},
};

use self::{solids::Solids, tile_cache::TileCache};

pub use patch::{Patch, Surface, SurfaceKind};
pub(crate) use patch_builder::DOOR_WIDTH;
pub use patch_builder::PatchBuilder;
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

/// The most tiles that may contain open ground, which is about 16 km². It bounds the time that
/// building a world takes.
const MAX_OPEN_TILES: usize = 65_536;

/// A set of tiles, by column and row.
pub type Tiles = FxHashMap<IVec2, Arc<Tile>>;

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

/// The patches of a world, and the cache of the tiles that are built from them.
pub struct Ground {
    /// The patches of ways, areas and meshes.
    floors: RTree<Patch>,
    /// The patches that can block a way or a line of sight, or change a way's cost: obstacles,
    /// buildings, doors, rooms and cost overlays.
    features: RTree<Patch>,
    /// The solid triangles of a level.
    solids: Solids,
    /// The tiles in which some open ground slopes.
    sloping_tiles: FxHashSet<IVec2>,
    /// The tiles that have been built so far.
    tiles: TileCache,
}

impl Ground {
    /// Indexes the patches and the solids. No tile is built yet.
    pub(crate) fn new(PatchBuilder(patches): PatchBuilder, solids: &[SolidDef]) -> Self {
        let sloping = patches.iter().filter(|it| it.surface.kind.is_open() && it.gradient() > 0.0);
        let mut sloping_tiles = FxHashSet::default();
        for key in sloping.flat_map(tiles_under) {
            // A world with more is refused for the size of its open ground.
            if sloping_tiles.insert(key) && sloping_tiles.len() > MAX_OPEN_TILES {
                break;
            }
        }
        let (floors, features) =
            patches.into_iter().partition(|patch| patch.surface.kind < SurfaceKind::Room);
        Self {
            floors: RTree::bulk_load(floors),
            features: RTree::bulk_load(features),
            sloping_tiles,
            solids: Solids::new(solids),
            tiles: TileCache::default(),
        }
    }

    /// Returns the feature patches whose bounding boxes overlap `bounds`.
    fn features(&self, bounds: Bounds) -> impl Iterator<Item = &Patch> {
        self.features.locate_in_envelope_intersecting(patch::envelope(bounds))
    }

    /// Returns the walkable patches whose bounding boxes overlap `bounds`.
    pub fn floors(&self, bounds: Bounds) -> impl Iterator<Item = &Patch> {
        let rooms = self.features(bounds).filter(|patch| patch.surface.kind.is_floor());
        self.floors.locate_in_envelope_intersecting(patch::envelope(bounds)).chain(rooms)
    }

    /// Returns the walls of the tiles that cover `bounds`. The tiles are built for this call, and
    /// are not cached.
    pub fn boundary_walls(&self, bounds: Bounds) -> impl Iterator<Item = Wall> {
        tiles_over(bounds).flat_map(|key| self.make_tile(key, &[]).walls)
    }

    /// Returns the row and column of each tile that contains open ground. Fails if there are too
    /// many.
    pub(crate) fn open_tiles(&self) -> Result<BTreeSet<[i32; 2]>, ContentError> {
        let mut open = BTreeSet::new();
        for patch in
            self.floors.iter().chain(&self.features).filter(|patch| patch.surface.kind.is_open())
        {
            for key in tiles_under(patch) {
                if open.insert([key.y, key.x]) && open.len() > MAX_OPEN_TILES {
                    let problem = "areas and meshes cover over 16 km²; lay ways across the land that people need not roam";
                    return Err(ContentError::new("area", problem));
                }
            }
        }
        Ok(open)
    }

    /// Builds a tile from the world's patches and the extra patches in `more`. The tile is not
    /// cached.
    pub(crate) fn make_tile(&self, key: IVec2, more: &[Patch]) -> Tile {
        let bounds = tile_bounds(key, 2.0 * tile::MARGIN);
        let floors = self.floors.locate_in_envelope_intersecting(patch::envelope(bounds));
        let patches = floors.chain(self.features(bounds)).chain(more).copied().collect();
        let mut tile = Tile::without_walls(key, patches);
        let (walls, cost_borders) =
            wall_tracing::trace_walls(&tile, tile_bounds(key, tile::MARGIN));
        tile.set_walls(walls, cost_borders);
        tile
    }

    /// Returns a tile from the cache, and builds it first if necessary.
    fn tile(&self, key: IVec2) -> Arc<Tile> {
        self.tiles.get_or_build(key, || self.make_tile(key, &[]))
    }

    /// Frees the cached tiles whose south-west corners are within `bounds`.
    pub fn unload_tiles(&self, bounds: Bounds) {
        self.tiles.retain(|key| !geometry::overlap([key.as_vec2() * TILE_SIZE; 2], bounds));
    }

    /// Frees the cached tiles whose centres are not wanted, once the cache has grown by many tiles.
    /// Without this, the routes of unloaded people, which start and end everywhere, would in time
    /// fill the cache with the whole world.
    pub fn trim_tiles(&self, is_wanted: impl Fn(Vec2) -> bool) {
        self.tiles.trim(|key| is_wanted((key.as_vec2() + 0.5) * TILE_SIZE));
    }

    /// Returns the metres from a line on a `floor` of this kind to the nearest obstacle or room
    /// wall, up to a limit of `most`. It is 0 if a solid of more than a step's height lies
    /// across the line. It builds no tile.
    pub(crate) fn clearance(&self, line: [Vec3; 2], floor: SurfaceKind, most: f32) -> f32 {
        let [from, to] = line.map(|end| end + Vec3::Z * STEP_HEIGHT);
        if floor != SurfaceKind::Passage && self.solids.block(from, to) {
            return 0.0;
        }
        let features = self.features(geometry::bounds(line.map(Vec3::truncate), most));
        features.map(|patch| clearance_from(patch, line, floor)).fold(most, f32::min)
    }

    /// Whether a cost overlay may change the cost of a way along this line.
    pub(crate) fn has_cost_overlay(&self, line: [Vec3; 2]) -> bool {
        let mut features = self.features(geometry::bounds(line.map(Vec3::truncate), 0.0));
        features.any(|patch| patch.surface.kind == SurfaceKind::CostOverlay)
    }

    /// Whether a line touches a building.
    pub(crate) fn meets_building(&self, line: [Vec3; 2]) -> bool {
        self.features(geometry::bounds(line.map(Vec3::truncate), 0.0)).any(|patch| {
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
        if !self.features(spot).any(is_solid) {
            return BuildingSpace::Outside;
        }
        let floors = self.floors.locate_in_envelope_intersecting(patch::envelope(spot));
        let is_hollow = floors.chain(self.features(spot)).any(|patch| {
            matches!(patch.surface.kind, SurfaceKind::Passage | SurfaceKind::Room)
                && patch
                    .height_at(spot[0])
                    .is_some_and(|floor| (floor - point.z).abs() <= STEP_HEIGHT)
        });
        if is_hollow { BuildingSpace::Interior } else { BuildingSpace::Solid }
    }

    /// Whether a point on the ground is in a room, within a building, or under a solid roof.
    pub fn is_indoors(&self, point: Vec3) -> bool {
        self.is_in_room_or_building(point) || self.is_roofed(point)
    }

    /// Whether a point is in a room or within a building.
    pub(crate) fn is_in_room_or_building(&self, point: Vec3) -> bool {
        self.features([point.truncate(); 2]).any(|patch| match patch.surface.kind {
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
fn tiles_under(patch: &Patch) -> impl Iterator<Item = IVec2> {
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
