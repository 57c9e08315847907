//! Smooth curves: a road's spline, and the bends that join lanes and pavements.

use glam::{Vec2, Vec3};

use super::line::{Pose, simplify};

/// Metres by which a polyline may stray from the curve that it stands for.
pub const TOLERANCE: f32 = 0.06;
const BEND_STEPS: u8 = 10;
const SPLINE_STEPS: u8 = 24;

/// A smooth line through `poses`, each in its direction.
pub fn through(poses: &[Pose]) -> Vec<Vec3> {
    let mut points: Vec<_> = poses.first().map(|pose| pose.position).into_iter().collect();
    for pair in poses.windows(2) {
        points.extend(&sample(handles(pair[0], pair[1]), BEND_STEPS)[1..]);
    }
    points
}

/// The spline through `points`, from each to the next. A ring is smooth where it closes.
pub fn spline(points: &[Vec3], is_ring: bool) -> Vec<Vec<Vec3>> {
    let last = points.len() - 1;
    let tangent = |index: usize| {
        let before = if index == 0 && is_ring { last - 1 } else { index.saturating_sub(1) };
        let after = if index == last && is_ring { 1 } else { last.min(index + 1) };
        tangent([points[before], points[index], points[after]])
    };
    let span = |index: usize| {
        let [(from, rise), (to, fall)] = [tangent(index), tangent(index + 1)];
        let mut hull = handles(from, to);
        let third = (hull[3] - hull[0]).truncate().length() / 3.0;
        hull[1].z = hull[0].z + rise * third;
        hull[2].z = hull[3].z - fall * third;
        sample(hull, SPLINE_STEPS)
    };
    (0..last).map(span).collect()
}

/// The pose and slope at the middle point. The slope is the gentler one, so no crest overshoots.
fn tangent([before, position, after]: [Vec3; 3]) -> (Pose, f32) {
    let slope = |span: Vec3| span.z / span.truncate().length().max(0.01);
    let [arriving, leaving] = [slope(position - before), slope(after - position)];
    let gentler = if arriving.abs() < leaving.abs() { arriving } else { leaving };
    let direction = (after - before).truncate().normalize_or(Vec2::X);
    (Pose { position, direction }, if arriving * leaving > 0.0 { gentler } else { 0.0 })
}

/// The control points of a cubic that is a circle's arc wherever one fits.
fn handles(from: Pose, to: Pose) -> [Vec3; 4] {
    let chord = (to.position - from.position).truncate();
    let sine = from.direction.perp_dot(to.direction);
    let angle = sine.abs().atan2(from.direction.dot(to.direction));
    let to_corner = [chord.perp_dot(to.direction) / sine, from.direction.perp_dot(chord) / sine];
    let has_corner = to_corner.iter().all(|reach| (0.0..1.5 * chord.length()).contains(reach));
    let lengths = if has_corner && angle > 0.01 {
        to_corner.map(|reach| reach * 4.0 / 3.0 * (angle / 4.0).tan() / (angle / 2.0).tan())
    } else {
        [chord.length() / 3.0 / (angle / 4.0).cos().powi(2); 2]
    };
    let slope = (to.position.z - from.position.z) / chord.length().max(lengths[0] + lengths[1]);
    let rise = |length: f32| Vec3::Z * if slope.is_finite() { slope * length } else { 0.0 };
    [
        from.position,
        from.ahead(lengths[0]).position + rise(lengths[0]),
        to.ahead(-lengths[1]).position - rise(lengths[1]),
        to.position,
    ]
}

fn sample(hull: [Vec3; 4], steps: u8) -> Vec<Vec3> {
    let [_, first, second, last] = hull.map(|point| point - hull[0]);
    let at = |step: u8| {
        let share = f32::from(step) / f32::from(steps);
        let rest = 1.0 - share;
        hull[0] + (first * rest + second * share) * 3.0 * rest * share + last * share.powi(3)
    };
    simplify(&(0..steps).map(at).chain([hull[3]]).collect::<Vec<_>>(), TOLERANCE)
}
