//! A set of boxes in which something has changed, against which routes and positions are tested.

use glam::Vec2;
use rstar::{AABB, RTree, primitives::Rectangle};
use serde::{Deserialize, Serialize};
use townsfolk_content::geometry::{self, Bounds};

/// Some boxes in an R-tree, so that a test costs about the same for a thousand as for one.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<Bounds>", into = "Vec<Bounds>")]
pub struct AreaSet {
    /// The box round them all.
    hull: Bounds,
    tree: RTree<Rectangle<[f32; 2]>>,
}

impl From<Vec<Bounds>> for AreaSet {
    fn from(areas: Vec<Bounds>) -> Self {
        let rectangle = |&[low, high]: &Bounds| Rectangle::from_corners(low.into(), high.into());
        Self {
            hull: geometry::bounds(areas.iter().flatten().copied(), 0.0),
            tree: RTree::bulk_load(areas.iter().map(rectangle).collect()),
        }
    }
}

impl From<AreaSet> for Vec<Bounds> {
    fn from(areas: AreaSet) -> Self {
        areas.tree.iter().map(corners_of).collect()
    }
}

fn corners_of(area: &Rectangle<[f32; 2]>) -> Bounds {
    [area.lower().into(), area.upper().into()]
}

impl AreaSet {
    /// Whether `test` holds for any of the areas that overlap `bounds`.
    #[inline]
    fn any_over(&self, bounds @ [low, high]: Bounds, test: impl Fn(Bounds) -> bool) -> bool {
        geometry::overlap(self.hull, bounds) && {
            let envelope = AABB::from_corners(low.into(), high.into());
            self.tree.locate_in_envelope_intersecting(envelope).map(corners_of).any(test)
        }
    }

    /// Whether any area overlaps `bounds`.
    pub fn overlaps(&self, bounds: Bounds) -> bool {
        self.any_over(bounds, |_| true)
    }

    /// Whether any area contains a point.
    pub fn contains(&self, point: Vec2) -> bool {
        self.overlaps([point; 2])
    }

    /// Whether a segment passes through any area.
    pub fn is_crossed_by(&self, segment @ [from, to]: [Vec2; 2]) -> bool {
        self.any_over([from.min(to), from.max(to)], |area| geometry::clip(segment, area).is_some())
    }
}
