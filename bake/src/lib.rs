//! Bakes walkable ground from a level's raw triangles, with `rerecast`, the Rust port of Recast.
//!
//! The level is cut into square tiles. Each tile is turned into voxels, and the tops of those on
//! which a body can stand become triangles. The tiles share nothing, so they are baked in parallel.
//!
//! This crate is internal to Townsfolk: turn on the feature `bake` of `townsfolk`.

mod columns;
mod contour_holes;
mod grid;
mod islands;
mod options;
mod tile;

use std::{
    num::NonZero,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

use glam::Vec3;
use rustc_hash::FxHashMap;
use townsfolk_content::{Layout, MeshDef, SolidDef, check_position};

pub use columns::Columns;
pub use options::BakeOptions;

use crate::grid::TileInput;

/// A triangle's corners, anticlockwise as seen from its front.
type Triangle = [Vec3; 3];

/// The path cost of ground that is cut off on a rooftop or inside a prop. Passers-by keep off
/// ground that costs this much.
const CUT_OFF_COST: f32 = 2.0;

/// Why a level could not be baked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BakeError {
    /// An option or a position is out of range.
    #[error("{0}")]
    Invalid(String),
    /// The level is too large to bake.
    #[error("{0}")]
    TooLarge(String),
    /// There is nowhere to stand.
    #[error("none of it is level, wide and open enough to walk on")]
    NoFloor,
    /// Recast could not bake one tile.
    #[error("the ground near ({x:.0}, {y:.0}) cannot be baked: {problem}")]
    Tile {
        /// How many metres east of the origin the tile starts.
        x: f32,
        /// How many metres north of the origin the tile starts.
        y: f32,
        /// What went wrong.
        problem: String,
    },
}

/// Bakes a level. The result holds the walkable ground as meshes, and the triangles themselves as a
/// solid. Add it to a world with `WorldBuilder::layout`, or stream it as a chunk.
///
/// Positions are in the town's axes and in metres. A floor's corners run anticlockwise as seen from
/// above, and a triangle that faces down is a ceiling. The call uses every core, and its result
/// does not depend on how many there are.
pub fn bake(triangles: &[[Vec3; 3]], options: &BakeOptions) -> Result<Layout, BakeError> {
    options.check().map_err(BakeError::Invalid)?;
    let mut corners = triangles.as_flattened().iter().copied();
    corners.try_for_each(check_position).map_err(BakeError::Invalid)?;
    let tiles = grid::tiles(triangles, options)?;
    let level = Columns::new(triangles);
    let ground = bake_tiles(&tiles, &level, options)?;
    if ground.is_empty() {
        return Err(BakeError::NoFloor);
    }
    let (open, cut_off) = islands::split_off_rooftops(&ground, &level, options);
    let mut layout = Layout::default();
    for (name, triangles, cost) in [("ground", open, 1.0), ("cut-off", cut_off, CUT_OFF_COST)] {
        let (vertices, triangles) = indexed(&triangles);
        let mut mesh = MeshDef::new(vertices, triangles);
        mesh.name = Some(name.into());
        mesh.inset = options.inset();
        mesh.cost = cost;
        layout.mesh.extend((!mesh.triangles.is_empty()).then_some(mesh));
    }
    let (vertices, triangles) = indexed(triangles);
    layout.solid.push(SolidDef::new(vertices, triangles));
    Ok(layout)
}

/// Bakes the tiles on every core, and returns their triangles in the order of the tiles.
fn bake_tiles(
    tiles: &[TileInput],
    level: &Columns,
    options: &BakeOptions,
) -> Result<Vec<Triangle>, BakeError> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        let bake = |index| Some((index, tile::bake(tiles.get(index)?, level, options)));
        indices.map_while(bake).collect::<Vec<_>>()
    };
    let helpers = thread::available_parallelism().map_or(1, NonZero::get).min(tiles.len());
    let mut baked = thread::scope(|scope| {
        let helpers: Vec<_> = (1..helpers).map(|_| scope.spawn(work)).collect();
        let mut baked = work();
        for helper in helpers {
            baked.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        baked
    });
    baked.sort_by_key(|(index, _)| *index);
    let mut ground = Vec::new();
    for (index, triangles) in baked {
        let [x, y] = (tiles[index].cells[0].as_vec2() * options.cell).to_array();
        ground.extend(triangles.map_err(|problem| BakeError::Tile { x, y, problem })?);
    }
    Ok(ground)
}

/// Returns the distinct corners of some triangles, and each triangle as three indices into them.
fn indexed(triangles: &[Triangle]) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let mut vertices = Vec::new();
    let mut indices = FxHashMap::default();
    let mut index = |corner: Vec3| {
        *indices.entry(corner.to_array().map(f32::to_bits)).or_insert_with(|| {
            vertices.push(corner);
            vertices.len() as u32 - 1
        })
    };
    let triangles = triangles.iter().map(|triangle| triangle.map(&mut index)).collect();
    (vertices, triangles)
}

/// Returns the vector that points out of a triangle's front. Its length is twice the area.
fn normal([a, b, c]: Triangle) -> Vec3 {
    (b - a).cross(c - a)
}
