//! An index of the ground that vehicles drive on, for keeping places out of it.

use glam::Vec3;

use crate::{
    geometry::{self, Segment, SegmentIndex, round_to_centimetre},
    osm::centrelines::Centreline,
};

/// The least distance from a place's seats to a carriageway, in metres. It allows for a body's
/// radius, and for a vehicle that cuts a corner.
const KERB_CLEARANCE: f32 = 0.7;
/// A street passes over or under a place if their heights differ by this many metres.
const HEADROOM: f32 = 2.5;
/// The most steps by which a place is moved. One at a corner needs a step for each street.
const MAX_STEPS: usize = 4;

/// The segments of the streets and their lanes, each with half its width in metres.
pub struct Carriageways {
    segments: SegmentIndex<f32>,
    max_half_width: f32,
}

impl Carriageways {
    /// Indexes the streets, and the lanes that a world derives from them. A lane through a junction may cut
    /// across ground that is on no street.
    pub fn new(streets: &[&Centreline], lanes: &[(Vec<Vec3>, f32)]) -> Self {
        let of_streets = streets
            .iter()
            .flat_map(|street| street.segments().map(|it| (it, street.highway.width / 2.0)));
        let of_lanes = lanes.iter().flat_map(|(points, width)| {
            points.windows(2).map(move |ends| (Segment(ends[0], ends[1]), width / 2.0))
        });
        let segments: Vec<_> = of_streets.chain(of_lanes).collect();
        Self {
            max_half_width: segments.iter().map(|it| it.1).fold(0.0, f32::max),
            segments: geometry::index_segments(segments.into_iter()),
        }
    }

    /// Whether someone at a position is out of the traffic's way.
    pub fn is_clear(&self, position: Vec3) -> bool {
        self.step_to_the_kerb(position).is_none()
    }

    /// Returns the position itself if it is clear, and otherwise the nearest one beyond the kerb.
    pub fn beside(&self, mut position: Vec3) -> Option<Vec3> {
        for _ in 0..=MAX_STEPS {
            let Some(step) = self.step_to_the_kerb(position) else { return Some(position) };
            position = round_to_centimetre(position + step);
        }
        None
    }

    /// Returns the step that leaves the carriageway that a position is deepest in, if it is in one.
    fn step_to_the_kerb(&self, position: Vec3) -> Option<Vec3> {
        let around = Segment(position, position).bounds(self.max_half_width + KERB_CLEARANCE);
        let steps = self.segments.locate_in_envelope_intersecting(around).filter_map(|street| {
            let offset = position - street.geom().nearest(position);
            let depth = street.data + KERB_CLEARANCE - offset.truncate().length();
            let outward = offset.with_z(0.0).normalize_or(street.geom().left());
            // The step goes a little farther than it must, so that rounding cannot undo it.
            (depth > 0.0 && offset.z.abs() < HEADROOM).then(|| outward * (depth + 0.05))
        });
        steps.max_by(|a, b| a.length().total_cmp(&b.length()))
    }
}
