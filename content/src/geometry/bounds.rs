//! Axis-aligned bounding boxes.

use glam::Vec2;

/// An axis-aligned box, as its minimum corner and its maximum corner.
pub type Bounds = [Vec2; 2];

/// Returns the box round `points`, grown by `margin` metres on every side.
pub fn bounds(points: impl IntoIterator<Item = Vec2>, margin: f32) -> Bounds {
    let [low, high] = points
        .into_iter()
        .fold([Vec2::MAX, Vec2::MIN], |[low, high], point| [low.min(point), high.max(point)]);
    [low - margin, high + margin]
}

/// Whether two boxes overlap or touch. A point can be passed as `[point; 2]`.
#[inline]
pub fn overlap(a: Bounds, b: Bounds) -> bool {
    a[0].cmple(b[1]).all() && b[0].cmple(a[1]).all()
}

/// Returns the smallest box that contains two others.
pub fn union(a: Bounds, b: Bounds) -> Bounds {
    [a[0].min(b[0]), a[1].max(b[1])]
}

/// Returns a box that is `margin` metres larger on every side.
#[inline]
pub fn grown([low, high]: Bounds, margin: f32) -> Bounds {
    [low - margin, high + margin]
}
