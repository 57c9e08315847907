//! Geometry over the ground, with heights left aside.

use glam::Vec2;

pub type Segment = [Vec2; 2];

/// The least and the greatest corner.
pub type Bounds = [Vec2; 2];

pub fn bounds(points: impl IntoIterator<Item = Vec2>, margin: f32) -> Bounds {
    let [low, high] = points
        .into_iter()
        .fold([Vec2::MAX, Vec2::MIN], |[low, high], point| [low.min(point), high.max(point)]);
    [low - margin, high + margin]
}

#[inline]
pub fn overlap(a: Bounds, b: Bounds) -> bool {
    a[0].cmple(b[1]).all() && b[0].cmple(a[1]).all()
}

/// How far along the segment, from 0 to 1, its nearest point to `point` lies.
#[inline]
pub fn along([from, to]: Segment, point: Vec2) -> f32 {
    let way = to - from;
    ((point - from).dot(way) / way.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
}

#[inline]
fn distance_squared(segment: Segment, point: Vec2) -> f32 {
    (segment[0] - point + (segment[1] - segment[0]) * along(segment, point)).length_squared()
}

/// How far along each the lines through two segments meet, unless they are parallel.
#[inline]
pub fn meeting(a: Segment, b: Segment) -> Option<[f32; 2]> {
    let (first, second, apart) = (a[1] - a[0], b[1] - b[0], b[0] - a[0]);
    let turn = first.perp_dot(second);
    (turn.abs() > 1e-9).then(|| [apart.perp_dot(second) / turn, apart.perp_dot(first) / turn])
}

/// The same, if the segments themselves meet.
#[inline]
pub fn crossing(a: Segment, b: Segment) -> Option<[f32; 2]> {
    meeting(a, b).filter(|both| both.iter().all(|along| (0.0..=1.0).contains(along)))
}

/// The least distance between two segments.
#[inline]
pub fn gap(a: Segment, b: Segment) -> f32 {
    if crossing(a, b).is_some() {
        return 0.0;
    }
    let ends = distance_squared(a, b[0]).min(distance_squared(a, b[1]));
    ends.min(distance_squared(b, a[0])).min(distance_squared(b, a[1])).sqrt()
}

/// From where to where along it a segment lies within `bounds`.
pub fn clip([from, to]: Segment, [low, high]: Bounds) -> Option<[f32; 2]> {
    let (mut first, mut last) = (0f32, 1f32);
    for axis in 0..2 {
        let (start, way) = (from[axis], to[axis] - from[axis]);
        if way != 0.0 {
            let (a, b) = ((low[axis] - start) / way, (high[axis] - start) / way);
            (first, last) = (first.max(a.min(b)), last.min(a.max(b)));
        } else if start < low[axis] || start > high[axis] {
            return None;
        }
    }
    (first < last).then_some([first, last])
}

/// Whether `point` lies inside the outline with these corners.
pub fn contains(corners: impl Iterator<Item = Vec2> + Clone, point: Vec2) -> bool {
    let sides = corners.clone().zip(corners.cycle().skip(1));
    let is_to_the_east = |&(from, to): &(Vec2, Vec2)| {
        (from.y > point.y) != (to.y > point.y)
            && point.x < from.x + (point.y - from.y) / (to.y - from.y) * (to.x - from.x)
    };
    sides.filter(is_to_the_east).count() % 2 == 1
}
