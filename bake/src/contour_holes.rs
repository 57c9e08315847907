//! Cuts the holes out of regions that surround an obstacle.
//!
//! Recast joins each hole to its region's outline, but `rerecast` 0.5 lacks that step, and would
//! pave the obstacle over. So a region with holes is triangulated here, by ear clipping.

use earcut::Earcut;
use glam::{I64Vec2, Vec3Swizzles};
use rerecast::Contour;

/// Replaces the contours of each region that has holes with one contour for each of its triangles.
pub fn cut_out(mut contours: Vec<Contour>) -> Vec<Contour> {
    // An outline's area is negative and a hole's is positive, so each region's outline comes first.
    contours.sort_by_key(|contour| (contour.region, signed_area(contour)));
    let mut result = Vec::new();
    for region in contours.chunk_by(|a, b| a.region == b.region) {
        let (outlines, holes) = region.split_at(region.partition_point(|it| signed_area(it) < 0));
        match outlines {
            [outline, others @ ..] if !holes.is_empty() => {
                result.extend(triangulate(outline, holes));
                result.extend_from_slice(others);
            }
            _ => result.extend_from_slice(outlines),
        }
    }
    result
}

/// Returns twice a contour's area in cells, by the shoelace formula.
fn signed_area(contour: &Contour) -> i64 {
    let corners = contour.vertices.iter().map(|(vertex, _)| I64Vec2::from(vertex.xz()));
    corners.clone().zip(corners.cycle().skip(1)).map(|(from, to)| from.perp_dot(to)).sum()
}

/// Returns the triangles between an outline and its holes, each wound as an outline is.
pub fn triangulate(outline: &Contour, holes: &[Contour]) -> Vec<Contour> {
    let mut vertices = outline.vertices.clone();
    let mut hole_starts = Vec::new();
    for hole in holes {
        hole_starts.push(vertices.len());
        vertices.extend(&hole.vertices);
    }
    let mut indices = Vec::<usize>::new();
    let plan = vertices.iter().map(|(vertex, _)| vertex.xz().as_dvec2().to_array());
    Earcut::new().earcut(plan, &hole_starts, &mut indices);
    let contour = |corners: &[usize]| {
        let vertices = corners.iter().map(|&index| vertices[index]).collect();
        let mut triangle = Contour { vertices, raw_vertices: Vec::new(), ..*outline };
        if signed_area(&triangle) > 0 {
            triangle.vertices.reverse();
        }
        triangle
    };
    indices.chunks(3).map(contour).collect()
}
