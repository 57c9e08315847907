//! Finds the triangles that lie above or below a point, with an R-tree.

use glam::{Vec2, Vec3};
use rstar::{
    AABB, RTree,
    primitives::{GeomWithData, Rectangle},
};

use crate::{Triangle, normal};

/// The fraction by which a triangle is enlarged, so that no point falls between two neighbours.
const SEAM_TOLERANCE: f32 = 1e-4;

/// Triangles that are indexed by their outlines as seen from above.
#[doc(hidden)]
pub struct Columns<'a> {
    /// All the triangles. Those that are upright are never found.
    pub triangles: &'a [[Vec3; 3]],
    /// The bounding box and the index of each triangle that is not upright.
    tree: RTree<GeomWithData<Rectangle<[f32; 2]>, usize>>,
}

impl<'a> Columns<'a> {
    pub fn new(triangles: &'a [[Vec3; 3]]) -> Self {
        let boxed = |(index, triangle): (usize, &Triangle)| {
            let [a, b, c] = triangle.map(Vec3::truncate);
            let bounds = Rectangle::from_corners(a.min(b).min(c).into(), a.max(b).max(c).into());
            GeomWithData::new(bounds, index)
        };
        let covering = triangles.iter().enumerate().filter(|(_, it)| normal(**it).z != 0.0);
        Self { triangles, tree: RTree::bulk_load(covering.map(boxed).collect()) }
    }

    /// Returns the index of each triangle above or below `point`, with its height there.
    pub fn at(&self, point: Vec2) -> impl Iterator<Item = (usize, f32)> {
        let near = self.tree.locate_in_envelope_intersecting(AABB::from_point(point.into()));
        near.filter_map(move |it| Some((it.data, height_at(self.triangles[it.data], point)?)))
    }
}

/// Returns a triangle's height at a point, or `None` if the point is outside it.
fn height_at([a, b, c]: Triangle, point: Vec2) -> Option<f32> {
    let offset = point - a.truncate();
    let area = normal([a, b, c]).z;
    let towards_b = offset.perp_dot((c - a).truncate()) / area;
    let towards_c = (b - a).truncate().perp_dot(offset) / area;
    let is_inside = towards_b.min(towards_c).min(1.0 - towards_b - towards_c) >= -SEAM_TOLERANCE;
    is_inside.then_some(a.z + towards_b * (b.z - a.z) + towards_c * (c.z - a.z))
}
