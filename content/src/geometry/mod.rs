//! Two-dimensional geometry, as seen from above: bounding boxes, segments and polygons.
//!
//! The content checks, the world and the importers all use this module.

mod bounds;
mod polygon;
mod segment;
pub(crate) mod validity;

pub use bounds::{Bounds, bounds, grown, overlap, union};
pub use polygon::{
    clip_ring, contains, convex_hull, is_inside_edges, ring_edges, signed_area, twice_signed_area,
};
pub use segment::{
    Segment, clip, intersection_fractions, line_intersection, nearest_fraction, segment_distance,
    segment_intersection,
};
