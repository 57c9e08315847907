//! Whether an outline is a proper polygon, seen from above.

use glam::{DVec2, Vec3};

/// Metres within which a corner counts as lying on a line.
const TOLERANCE: f64 = 0.001;

/// Steps spent on one polygon. It bounds the work on one that is huge and tangled.
const MAX_STEPS: usize = 10_000_000;

fn plan(corner: &Vec3) -> DVec2 {
    corner.truncate().as_dvec2()
}

fn edges(ring: &[Vec3]) -> impl Iterator<Item = [DVec2; 2]> {
    ring.iter().zip(ring.iter().cycle().skip(1)).map(|(from, to)| [plan(from), plan(to)])
}

/// Metres to the left of a line, or 0 if it has no length.
fn offset(point: DVec2, [from, to]: [DVec2; 2]) -> f64 {
    (to - from).normalize_or_zero().perp_dot(point - from)
}

pub(super) fn is_flat(ring: &[Vec3]) -> bool {
    let first = plan(&ring[0]);
    let farther = |a: DVec2, b: DVec2| if a.distance(first) < b.distance(first) { b } else { a };
    let line = [first, ring.iter().map(plan).fold(first, farther)];
    ring.iter().all(|corner| offset(plan(corner), line).abs() <= TOLERANCE)
}

/// A point where two edges cross. To touch is not to cross.
pub(super) fn self_crossing(ring: &[Vec3]) -> Option<DVec2> {
    let mut edges: Vec<_> =
        edges(ring).map(|[a, b]| if a.x <= b.x { [a, b] } else { [b, a] }).collect();
    edges.sort_by(|a, b| a[0].x.total_cmp(&b[0].x));
    let pairs = edges.iter().enumerate().flat_map(|(index, &edge)| {
        let beside = edges[index + 1..].iter().take_while(move |other| other[0].x <= edge[1].x);
        beside.map(move |&other| (edge, other))
    });
    pairs.take(MAX_STEPS).find_map(|(edge, other)| share_at(other, edge).and(share_at(edge, other)))
}

/// Where `edge` passes from one side of `line` to the other.
fn share_at(edge: [DVec2; 2], line: [DVec2; 2]) -> Option<DVec2> {
    let [from, to] = edge.map(|end| offset(end, line));
    let passes = from.min(to) < -TOLERANCE && from.max(to) > TOLERANCE;
    passes.then(|| edge[0].lerp(edge[1], from / (from - to)))
}

/// The index of a hole with no corner inside the outline.
pub(super) fn stray_hole(outline: &[Vec3], holes: &[Vec<Vec3>]) -> Option<usize> {
    let is_inside = |point: DVec2| {
        let spans = edges(outline).filter(|[a, b]| (a.y > point.y) != (b.y > point.y));
        spans.filter(|&[a, b]| (offset(point, [a, b]) > 0.0) == (b.y > a.y)).count() % 2 == 1
    };
    let is_affordable = holes.iter().map(Vec::len).sum::<usize>() * outline.len() <= MAX_STEPS;
    holes.iter().position(|hole| is_affordable && !hole.iter().map(plan).any(is_inside))
}

/// The first of `points` that is farther than `metres` from every edge of a polygon.
pub(super) fn farther_than(
    metres: f64,
    points: &[Vec3],
    outline: &[Vec3],
    holes: &[Vec<Vec3>],
) -> Option<Vec3> {
    let walls = || edges(outline).chain(holes.iter().flat_map(|hole| edges(hole)));
    let is_near = |point: DVec2, [from, to]: [DVec2; 2]| {
        let along = (point - from).dot(to - from) / from.distance_squared(to).max(f64::EPSILON);
        from.lerp(to, along.clamp(0.0, 1.0)).distance(point) <= metres
    };
    let affordable = MAX_STEPS.checked_div(walls().count())?;
    points.iter().take(affordable).copied().find(|at| !walls().any(|wall| is_near(plan(at), wall)))
}
