//! Runs Recast's steps on one tile: voxels, regions, contours, polygons and height detail.
//!
//! Recast has y up. Its x and z are the town's x and y here, measured from the tile's corner so
//! that a distant level loses no precision.

use std::error::Error;

use glam::{IVec2, U16Vec2, Vec3, Vec3A, Vec3Swizzles};
use rerecast::{
    Aabb3d, AreaType, BuildContoursFlags, CompactHeightfield, DetailNavmesh, HeightfieldBuilder,
    PolygonNavmesh, RegionId, RegionVertexId,
};

use crate::{
    BakeOptions, Columns, Triangle, contour_holes,
    grid::{BORDER_CELLS, TileInput},
    normal,
    options::EROSION_CELLS,
};

/// The height of a voxel, in metres.
const CELL_HEIGHT: f32 = 0.025;
/// The most metres between the lowest and the highest floor of a tile. Recast counts heights in 16
/// bits.
const MAX_SPAN: f32 = 1500.0;
/// Isolated ground of fewer square metres than this is dropped, such as the top of a stool.
const MIN_ISLAND_AREA: f32 = 0.5;
/// Regions of fewer cells than this are merged with their neighbours.
const MERGED_REGION_CELLS: u16 = 400;
/// How many cells a simplified outline may stray from the voxels.
const MAX_OUTLINE_ERROR: f32 = 1.2;
/// The most corners of one polygon.
const MAX_POLYGON_CORNERS: u16 = 6;
/// The cells between the samples that give a polygon its heights.
const HEIGHT_SAMPLE_CELLS: f32 = 5.0;
/// How many metres the ground may stray from the voxels at those samples.
const MAX_HEIGHT_ERROR: f32 = 0.12;
/// A triangle that is narrower than this many metres, as seen from above, is a mere crack.
const MIN_TRIANGLE_WIDTH: f32 = 0.003;

/// Returns the walkable triangles of one tile.
pub fn bake(
    tile: &TileInput,
    level: &Columns,
    options: &BakeOptions,
) -> Result<Vec<Triangle>, String> {
    let triangles: Vec<_> = tile.triangles.iter().map(|&it| level.triangles[it as usize]).collect();
    let floors = triangles.iter().filter(|&&triangle| options.is_floor(triangle)).flatten();
    let lowest = floors.clone().map(|corner| corner.z).fold(f32::MAX, f32::min);
    let highest = floors.map(|corner| corner.z).fold(f32::MIN, f32::max);
    if highest - lowest > MAX_SPAN {
        return Err(format!("its floors are over {MAX_SPAN} m apart in height"));
    }
    // Floors at round heights then lie in the middle of a voxel, where rounding cannot move them.
    let bottom = (lowest - options.step).floor() - CELL_HEIGHT / 2.0;
    let border = i32::from(BORDER_CELLS);
    let origin = ((tile.cells[0] - border).as_vec2() * options.cell).extend(bottom);
    let width = (tile.cells[1] - tile.cells[0] + 2 * border).as_vec2() * options.cell;
    let size = width.extend(highest + options.step + options.height + 1.0 - bottom);
    let detail = voxelise(&triangles, origin, size, options).and_then(|it| polygonise(it, options));
    let detail = detail.map_err(|error| error.to_string())?;

    let place = |vertex: &Vec3| settle(origin + vertex.xzy(), level, options);
    let vertices: Vec<_> = detail.vertices.iter().map(place).collect();
    let ground = detail.meshes.iter().flat_map(|polygon| {
        let corners = &vertices[polygon.base_vertex_index as usize..];
        let triangles = detail.triangles[polygon.base_triangle_index as usize..].iter();
        let triangles = triangles.take(polygon.triangle_count as usize);
        triangles.map(move |triangle| triangle.map(|corner| corners[corner as usize]))
    });
    Ok(ground.filter(|&triangle| !is_crack(triangle)).collect())
}

/// Returns the voxels on which a body can stand, within the box of `size` metres at `origin`.
fn voxelise(
    triangles: &[Triangle],
    origin: Vec3,
    size: Vec3,
    options: &BakeOptions,
) -> Result<CompactHeightfield, Box<dyn Error>> {
    let voxels = |metres: f32| (metres / CELL_HEIGHT).round() as u16;
    let height = voxels(options.height);
    // A slope is a staircase of voxels, which must be climbable however low the step is.
    let rise = voxels(options.cell * options.slope.to_radians().tan()) + 1;
    let climb = voxels(options.step).max(rise);
    let aabb = Aabb3d { min: Vec3::ZERO, max: size.xzy() };
    let mut field =
        HeightfieldBuilder { aabb, cell_size: options.cell, cell_height: CELL_HEIGHT }.build()?;
    for &triangle in triangles {
        let is_floor = options.is_floor(triangle);
        let area = if is_floor { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
        let corners = triangle.map(|corner| Vec3A::from((corner - origin).xzy()));
        field.rasterize_triangle(corners, area, climb)?;
    }
    field.filter_low_hanging_walkable_obstacles(climb);
    field.filter_ledge_spans(height, climb.max(2 * rise));
    field.filter_walkable_low_height_spans(height);
    let mut field = field.into_compact(height, climb)?;
    field.erode_walkable_area(EROSION_CELLS);
    Ok(field)
}

/// Covers the walkable voxels with triangles that follow their heights.
fn polygonise(
    mut field: CompactHeightfield,
    options: &BakeOptions,
) -> Result<DetailNavmesh, Box<dyn Error>> {
    field.build_distance_field();
    let min_island_cells = (MIN_ISLAND_AREA / options.cell.powi(2)) as u16;
    field.build_regions(BORDER_CELLS, min_island_cells, MERGED_REGION_CELLS)?;
    let mut contours = field.build_contours(MAX_OUTLINE_ERROR, 0, BuildContoursFlags::empty());
    // Recast would remove these vertices to match the next tile's. The ground has no need of that,
    // and `rerecast` 0.5 looks for the heights of the resulting polygons in the wrong place.
    for (_, flags) in contours.contours.iter_mut().flat_map(|contour| &mut contour.vertices) {
        *flags &= !RegionVertexId::BORDER_VERTEX.bits();
    }
    contours.contours = contour_holes::cut_out(contours.contours);
    let mut polygons = contours.clone().into_polygon_mesh(MAX_POLYGON_CORNERS).or_else(|_| {
        // Simplifying can make an outline cross itself, which `rerecast` refuses.
        let triangles = contours.contours.iter().flat_map(|it| contour_holes::triangulate(it, &[]));
        contours.contours = triangles.collect();
        contours.into_polygon_mesh(MAX_POLYGON_CORNERS)
    })?;
    drop_unsupported(&mut polygons, &field);
    let spacing = HEIGHT_SAMPLE_CELLS * options.cell;
    let mut detail = DetailNavmesh::new(&polygons, &field, spacing, MAX_HEIGHT_ERROR)?;
    for (polygon, &region) in detail.meshes.iter().zip(&polygons.regions) {
        let vertices = detail.vertices[polygon.base_vertex_index as usize..].iter_mut();
        for vertex in vertices.take(polygon.vertex_count as usize) {
            keep_on_region(vertex, region, &field);
        }
    }
    Ok(detail)
}

/// Drops the slivers that simplifying an outline has left with no voxel of their region nearby.
/// They have no height to take, and `rerecast` 0.5 panics when it looks for one.
fn drop_unsupported(mesh: &mut PolygonNavmesh, field: &CompactHeightfield) {
    let is_supported = |&(polygon, &region): &(&[u16], &RegionId)| {
        let corners = polygon.iter().filter_map(|&it| mesh.vertices.get(usize::from(it)));
        let corners = corners.map(|corner| corner.xz() + BORDER_CELLS);
        let low = corners.clone().fold(U16Vec2::MAX, U16Vec2::min);
        let high = corners.fold(U16Vec2::ZERO, U16Vec2::max);
        // These are the columns that `rerecast` searches.
        let low = (low - 1).max(U16Vec2::splat(BORDER_CELLS));
        let mut cells =
            (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| field.cell_at(x, y)));
        cells.any(|cell| field.spans[cell.index_range()].iter().any(|span| span.region == region))
    };
    let polygons = mesh.polygons.chunks(MAX_POLYGON_CORNERS.into()).zip(&mesh.regions);
    let (polygons, regions): (Vec<&[u16]>, Vec<RegionId>) = polygons.filter(is_supported).unzip();
    mesh.polygons = polygons.concat();
    mesh.regions = regions;
}

/// Moves a vertex back to the height of its polygon's region if it is on another floor. Where an
/// outline overhangs its voxels, Recast takes the height of whatever lies below, and that would
/// make ramps up the sides of a staircase.
fn keep_on_region(vertex: &mut Vec3, region: RegionId, field: &CompactHeightfield) {
    let spot = vertex.xz() / field.cell_size;
    let offsets = (-2..=2).flat_map(|y| (-2..=2).map(move |x| IVec2::new(x, y)));
    let columns = offsets.map(|offset| spot.as_ivec2() + offset);
    let tops = columns.filter_map(|column| {
        let cell = field.get_cell_at(column.x.try_into().ok()?, column.y.try_into().ok()?)?;
        let span = field.spans[cell.index_range()].iter().find(|span| span.region == region)?;
        Some(((column.as_vec2() + 0.5).distance(spot), f32::from(span.y + 1) * CELL_HEIGHT))
    });
    let Some((_, top)) = tops.min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
    if (vertex.y - top).abs() > f32::from(field.walkable_climb) * CELL_HEIGHT + MAX_HEIGHT_ERROR {
        vertex.y = top;
    }
}

/// Moves a vertex from the top of its voxel down onto the level's own floor, and rounds it to the
/// millimetre.
fn settle(vertex: Vec3, level: &Columns, options: &BakeOptions) -> Vec3 {
    // A vertex takes its height from the highest of the voxels round it.
    let reach = 3.0 * (options.cell * options.slope.to_radians().tan() + CELL_HEIGHT);
    let floors = level.at(vertex.truncate()).filter(|&(index, height)| {
        (-reach..reach).contains(&(vertex.z - height)) && options.is_floor(level.triangles[index])
    });
    let floor = floors.map(|(_, height)| height).reduce(f32::max);
    let settled = vertex.with_z(floor.unwrap_or(vertex.z - 1.5 * CELL_HEIGHT));
    (settled * 1000.0).round() / 1000.0 + 0.0
}

/// Whether a triangle has next to no width, as seen from above.
fn is_crack([a, b, c]: Triangle) -> bool {
    let longest = [b - a, c - b, a - c].map(|side| side.truncate().length());
    normal([a, b, c]).z.abs() <= MIN_TRIANGLE_WIDTH * Vec3::from(longest).max_element()
}
