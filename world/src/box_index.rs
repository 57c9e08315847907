//! An R-tree of bounding boxes, each of which stands for an index into some list.

use rstar::{
    AABB, RTree,
    primitives::{GeomWithData, Rectangle},
};
use townsfolk_content::geometry::Bounds;

/// Finds the members of a list by their bounding boxes.
#[derive(Debug, Default)]
pub(crate) struct BoxIndex(RTree<GeomWithData<Rectangle<[f32; 2]>, usize>>);

impl FromIterator<(Bounds, usize)> for BoxIndex {
    fn from_iter<I: IntoIterator<Item = (Bounds, usize)>>(boxes: I) -> Self {
        let entry = |([low, high], index): (Bounds, usize)| {
            GeomWithData::new(Rectangle::from_corners(low.into(), high.into()), index)
        };
        Self(RTree::bulk_load(boxes.into_iter().map(entry).collect()))
    }
}

impl BoxIndex {
    /// Returns the index of each box that overlaps `bounds`.
    #[inline]
    pub fn overlapping(&self, bounds: Bounds) -> impl Iterator<Item = usize> {
        self.0.locate_in_envelope_intersecting(envelope(bounds)).map(|it| it.data)
    }
}

/// Converts a bounding box to the type that R-tree queries take.
#[inline]
pub(crate) fn envelope([low, high]: Bounds) -> AABB<[f32; 2]> {
    AABB::from_corners(low.into(), high.into())
}
