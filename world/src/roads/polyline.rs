//! Polylines that are parameterised by arc length, with offsetting, projection and simplification.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::geometry;

/// Consecutive points that are closer than this many metres are merged.
const SAME_POINT: f32 = 0.002;
/// The farthest that a corner of an offset line may be from the original corner, as a multiple of
/// the offset.
const MITRE_LIMIT: f32 = 2.0;

/// A point on a line, and the line's direction there.
#[derive(Clone, Copy, Debug)]
pub struct LinePose {
    pub position: Vec3,
    /// A horizontal unit vector.
    pub direction: Vec2,
}

impl LinePose {
    /// Returns the pose moved to its right, or to its left if `metres` is negative.
    pub fn aside(self, metres: f32) -> Self {
        Self { position: self.position - (self.direction.perp() * metres).extend(0.0), ..self }
    }

    /// Returns the pose moved forward, or backward if `metres` is negative.
    pub fn ahead(self, metres: f32) -> Self {
        Self { position: self.position + (self.direction * metres).extend(0.0), ..self }
    }

    /// Returns the pose facing the opposite way.
    pub fn reversed(self) -> Self {
        Self { direction: -self.direction, ..self }
    }
}

/// A polyline of at least two points. Its length may be zero.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Polyline {
    points: Vec<Vec3>,
    /// The distance in metres from the start to each point.
    along: Vec<f32>,
}

impl Polyline {
    /// Makes a polyline. Repeated points are dropped, and a list of fewer than two is padded.
    pub fn new(mut points: Vec<Vec3>) -> Self {
        points.dedup_by(|next, last| next.distance(*last) < SAME_POINT);
        points.resize(points.len().max(2), points.first().copied().unwrap_or_default());
        let mut along = vec![0.0; points.len()];
        for index in 1..points.len() {
            along[index] = along[index - 1] + points[index - 1].distance(points[index]);
        }
        Self { points, along }
    }

    pub fn points(&self) -> &[Vec3] {
        &self.points
    }

    /// Returns the length, in metres.
    pub fn length(&self) -> f32 {
        self.along[self.along.len() - 1]
    }

    /// Returns the pose at a distance along the line. The distance is clamped to the line's ends.
    pub fn pose(&self, along: f32) -> LinePose {
        let segment = self.segment_at(along);
        let [from, to] = [self.along[segment], self.along[segment + 1]];
        let fraction = ((along - from) / (to - from).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        let [from, to] = self.segment(segment);
        let position = if fraction < 1.0 { from + (to - from) * fraction } else { to };
        LinePose { position, direction: self.direction(segment) }
    }

    /// Returns the pose at the first point.
    pub fn start(&self) -> LinePose {
        self.pose(0.0)
    }

    /// Returns the pose at the last point.
    pub fn end(&self) -> LinePose {
        self.pose(f32::INFINITY)
    }

    /// Returns the same line in the opposite direction.
    pub(super) fn reversed(&self) -> Self {
        Self::new(self.points.iter().rev().copied().collect())
    }

    /// Returns the start and end of the segment with this index.
    pub fn segment(&self, segment: usize) -> [Vec3; 2] {
        [self.points[segment], self.points[segment + 1]]
    }

    /// Returns the distance along the line of the point at a fraction of one segment.
    pub fn along(&self, segment: usize, fraction: f32) -> f32 {
        self.along[segment] + (self.along[segment + 1] - self.along[segment]) * fraction
    }

    /// Returns the index of the segment at a distance along the line.
    fn segment_at(&self, along: f32) -> usize {
        self.along.partition_point(|&start| start <= along).clamp(1, self.points.len() - 1) - 1
    }

    /// Returns the horizontal unit vector along the segment with this index.
    fn direction(&self, segment: usize) -> Vec2 {
        let [from, to] = self.segment(segment);
        (to - from).truncate().normalize_or(Vec2::X)
    }

    /// Returns the line that runs `offset` metres to the right of this one, between two distances
    /// along it. Corners are mitred.
    pub(super) fn parallel(&self, [from, to]: [f32; 2], offset: f32) -> Vec<Vec3> {
        let [start, end] = [from, to].map(|along| self.pose(along).aside(offset).position);
        let mut points = vec![start];
        for corner in self.segment_at(from) + 1..=self.segment_at(to) {
            let [before, after] = [self.direction(corner - 1), self.direction(corner)];
            let direction = (before + after).normalize_or(after);
            let mitre = offset / direction.dot(after).max(1.0 / MITRE_LIMIT);
            let point = LinePose { position: self.points[corner], direction }.aside(mitre).position;
            // On the inside of a tight bend the offset line would double back, so such points are
            // dropped.
            let advances = (point - points[points.len() - 1]).truncate().dot(before) > 0.05;
            let is_near_end = to - self.along[corner] < MITRE_LIMIT * offset.abs() + 0.05;
            if advances && !(is_near_end && (end - point).truncate().dot(after) < 0.05) {
                points.push(point);
            }
        }
        points.push(end);
        points
    }

    /// Finds the point nearest to `position`, among the segments that start within the first
    /// `reach` metres. Returns its distance along the line, and its distance from `position`.
    pub fn nearest(&self, position: Vec3, reach: f32) -> (f32, f32) {
        let mut best = (0.0, f32::INFINITY);
        for segment in (0..self.points.len() - 1).take_while(|&index| self.along[index] <= reach) {
            let (fraction, squared) = project(position, self.segment(segment));
            if squared < best.1 {
                best = (self.along(segment, fraction), squared);
            }
        }
        (best.0, best.1.sqrt())
    }

    /// Returns the distance along the line at which it first crosses a segment, seen from above.
    pub(super) fn first_intersection(&self, other: [Vec3; 2]) -> Option<f32> {
        (0..self.points.len() - 1).find_map(|segment| {
            intersect(self.segment(segment), other)
                .map(|[fraction, _]| self.along(segment, fraction))
        })
    }

    /// Returns the minimum and maximum corners of the line's bounding box.
    pub(super) fn bounds(&self) -> [Vec3; 2] {
        let grow = |[least, most]: [Vec3; 2], point: &Vec3| [least.min(*point), most.max(*point)];
        self.points.iter().fold([self.points[0]; 2], grow)
    }
}

/// Returns the fraction along a segment at which it is nearest to `position`, and the squared
/// distance there, in three dimensions.
pub(crate) fn project(position: Vec3, [from, to]: [Vec3; 2]) -> (f32, f32) {
    let span = to - from;
    let offset = position - from;
    let fraction =
        (offset.dot(span) / span.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
    (fraction, offset.distance_squared(span * fraction))
}

/// Returns the fraction along each of two segments at which they meet, seen from above. Segments
/// that meet at their ends count, within a small tolerance.
pub(super) fn intersect(one: [Vec3; 2], other: [Vec3; 2]) -> Option<[f32; 2]> {
    let fractions =
        geometry::intersection_fractions(one.map(Vec3::truncate), other.map(Vec3::truncate));
    let is_within = |fraction: &f32| (-1e-4..=1.0 + 1e-4).contains(fraction);
    fractions.iter().all(is_within).then(|| fractions.map(|fraction| fraction.clamp(0.0, 1.0)))
}

/// Drops the points that are within `tolerance` metres of the line through the remaining points. It
/// is a greedy sliding-window simplification.
pub(super) fn simplify(points: &[Vec3], tolerance: f32) -> Vec<Vec3> {
    /// The most points that one chord may replace. The limit keeps the work linear in the number of
    /// points.
    const WINDOW: usize = 32;
    let mut kept: Vec<_> = points.first().copied().into_iter().collect();
    let mut anchor = 0;
    for next in 2..points.len() {
        let chord = [points[anchor], points[next]];
        let strays = |point: &Vec3| project(*point, chord).1 > tolerance * tolerance;
        if next - anchor > WINDOW || points[anchor + 1..next].iter().any(strays) {
            anchor = next - 1;
            kept.push(points[anchor]);
        }
    }
    kept.extend(points.last().filter(|_| points.len() > 1));
    kept
}
