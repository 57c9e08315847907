//! Ray casts against a level's solid triangles.
//!
//! The triangles are kept in an R-tree. A ray descends it with the slab test, and meets a triangle
//! by the Möller–Trumbore test.

use glam::{Vec2, Vec3};
use rstar::{AABB, RTree, RTreeObject, SelectionFunction};
use townsfolk_content::{SolidDef, geometry};

use super::{Ground, STEP_HEIGHT};
use crate::layers::ItemClass;

/// A line ignores triangles within this many metres of its ends, so that a point on a surface can
/// be seen.
const END_TOLERANCE: f32 = 0.002;
/// The fraction by which a triangle is enlarged, so that no ray slips between two neighbours.
const SEAM_TOLERANCE: f32 = 1e-4;
/// The metres by which a triangle's bounding box is grown, to allow for rounding.
const BOX_MARGIN: f32 = 0.01;
/// A roof reaches at least this many metres both east or west and north or south of a point. A
/// beam or a lamp does not.
const ROOF_REACH: f32 = 1.0;

/// One solid triangle, which blocks from both sides.
struct Triangle([Vec3; 3]);

impl RTreeObject for Triangle {
    type Envelope = AABB<[f32; 3]>;

    fn envelope(&self) -> Self::Envelope {
        let [a, b, c] = self.0;
        let low = a.min(b).min(c) - BOX_MARGIN;
        let high = a.max(b).max(c) + BOX_MARGIN;
        AABB::from_corners(low.into(), high.into())
    }
}

/// A half-line that may be cut short.
#[derive(Clone, Copy)]
struct Ray {
    origin: Vec3,
    /// A unit vector.
    direction: Vec3,
    /// The length in metres, which may be infinite.
    length: f32,
}

impl Ray {
    /// Returns the ray between two points, without its very ends.
    fn between(from: Vec3, to: Vec3) -> Self {
        let (direction, length) = (to - from).normalize_and_length();
        let origin = from + direction * END_TOLERANCE;
        Self { origin, direction, length: length - 2.0 * END_TOLERANCE }
    }

    /// Returns the metres from the origin to the point at which the ray meets a triangle.
    fn hit(&self, &Triangle([a, b, c]): &Triangle) -> Option<f32> {
        let across = self.direction.cross(c - a);
        let determinant = (b - a).dot(across);
        let offset = self.origin - a;
        let normal = offset.cross(b - a);
        let towards_b = offset.dot(across) / determinant;
        let towards_c = self.direction.dot(normal) / determinant;
        let distance = (c - a).dot(normal) / determinant;
        let is_inside = towards_b >= -SEAM_TOLERANCE
            && towards_c >= -SEAM_TOLERANCE
            && towards_b + towards_c <= 1.0 + SEAM_TOLERANCE;
        (is_inside && (0.0..self.length).contains(&distance)).then_some(distance)
    }
}

impl SelectionFunction<Triangle> for Ray {
    fn should_unpack_parent(&self, bounds: &AABB<[f32; 3]>) -> bool {
        let to_low = (Vec3::from(bounds.lower()) - self.origin) / self.direction;
        let to_high = (Vec3::from(bounds.upper()) - self.origin) / self.direction;
        let enters = to_low.min(to_high).max_element().max(0.0);
        let leaves = to_low.max(to_high).min_element().min(self.length);
        enters <= leaves
    }
}

/// The triangles of some solids.
pub(super) struct Solids(RTree<Triangle>);

impl Solids {
    pub fn new<'a>(solids: impl Iterator<Item = &'a SolidDef>) -> Self {
        let triangles = solids.flat_map(|solid| {
            let corner = |index: u32| solid.vertices[index as usize];
            solid.triangles.iter().map(move |triangle| Triangle(triangle.map(corner)))
        });
        Self(RTree::bulk_load(triangles.collect()))
    }

    /// Returns the distance to each triangle that a ray meets, in no particular order.
    fn hits(&self, ray: Ray) -> impl Iterator<Item = f32> {
        self.0.locate_with_selection_function(ray).filter_map(move |triangle| ray.hit(triangle))
    }

    /// Returns each triangle between two points, in no particular order, as its distance from `from`
    /// and the unit normal of its front.
    pub(super) fn crossings(&self, from: Vec3, to: Vec3) -> impl Iterator<Item = (f32, Vec3)> {
        let ray = Ray::between(from, to);
        self.0.locate_with_selection_function(ray).filter_map(
            move |triangle @ &Triangle([a, b, c])| {
                Some((ray.hit(triangle)? + END_TOLERANCE, (b - a).cross(c - a).normalize_or_zero()))
            },
        )
    }
}

impl Ground {
    /// Whether a solid triangle lies between two points.
    pub(super) fn is_solid_between(&self, from: Vec3, to: Vec3) -> bool {
        let bounds = geometry::bounds([from, to].map(Vec3::truncate), 0.0);
        let nearby = self.shapes(&[ItemClass::Solid], bounds);
        nearby
            .groups
            .iter()
            .any(|shapes| shapes.solids.hits(Ray::between(from, to)).next().is_some())
    }

    /// Returns the metres from `point` up to the nearest solid triangle, ignoring those within the
    /// first `skipped` metres. It is infinite if there is none.
    pub(super) fn distance_above(&self, point: Vec3, skipped: f32) -> f32 {
        let origin = point + Vec3::Z * skipped;
        let ray = Ray { origin, direction: Vec3::Z, length: f32::INFINITY };
        let nearby = self.shapes(&[ItemClass::Solid], [point.truncate(); 2]);
        let hits = nearby.groups.iter().flat_map(|shapes| shapes.solids.hits(ray));
        skipped + hits.fold(f32::INFINITY, f32::min)
    }

    /// Whether solid triangles form a roof over a point on the ground.
    pub(crate) fn is_roofed(&self, point: Vec3) -> bool {
        let ceiling = self.distance_above(point, STEP_HEIGHT);
        let is_covered = |offset: Vec2| {
            self.distance_above(point + offset.extend(0.0), ceiling / 2.0).is_finite()
        };
        let reaches = |axis: Vec2| is_covered(axis * ROOF_REACH) || is_covered(-axis * ROOF_REACH);
        ceiling.is_finite() && reaches(Vec2::X) && reaches(Vec2::Y)
    }
}
