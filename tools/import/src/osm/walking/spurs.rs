//! Finds spurs: the short, straight ways that connect doors and places to the walking network.

use glam::Vec3;
use rstar::PointDistance;
use townsfolk::{layout::WayDef, tooling::in_parallel};

use super::network::WalkNetwork;
use crate::{
    geometry::{self, Segment, SegmentIndex, round_to_centimetre},
    osm::{
        centrelines::Centreline,
        obstacles::{
            barriers::Barrier,
            solids::{CLEARANCE, Solids},
        },
        projected_map::ProjectedMap,
        shape::{self, Shape, Shapes},
        tagging::highway::{SHARED_COST, is_railway},
    },
};

/// The width of a spur, in metres.
pub const SPUR_WIDTH: f32 = 1.2;
/// The path cost of a spur. It is higher than that of any way that people stroll on, so only those
/// who are going to the door or the place walk up a spur.
const SPUR_COST: f32 = 1.6;
/// How far from a wall a person stands, in metres.
const STAND_OFF: f32 = 0.6;
/// A way counts as on the ground if its height is within this many metres of 0.
const GROUND_TOLERANCE: f32 = 0.25;
/// The longest spur from a centre line to a square, in metres. Mappers often draw a square only up
/// to the kerbs of the streets round it.
const SQUARE_REACH: f32 = 15.0;
/// How many of the nearest network segments are tried for one spur.
const SEGMENTS_TRIED: usize = 12;

/// A straight, unobstructed walk between a door or a place and the network.
pub struct Spur {
    /// The position of the door or the place.
    pub position: Vec3,
    /// The nearest point on the centre line that the spur leads to.
    pub attachment: Vec3,
    /// The unit vector from `position` towards that centre line.
    pub towards: Vec3,
    /// The distance from that centre line to the edge of its path or carriageway, in metres.
    pub half_width: f32,
    /// Whether the spur leads to a carriageway that walkers do not share with cars.
    pub meets_traffic: bool,
}

/// Spatial indexes of the walking network and of everything that a spur must not cross.
pub struct SpurFinder<'a> {
    pub solids: &'a Solids<'a>,
    network: &'a WalkNetwork<'a>,
    /// The network's segments at ground level, each with the index of its walkable line.
    segments: SegmentIndex<usize>,
    squares: Shapes,
    /// The segments that block a spur. Each has half its thickness in metres, and whether it is a
    /// fence or a wall that could be given a gate.
    barriers: SegmentIndex<(f32, bool)>,
    /// The largest half thickness among `barriers`, in metres.
    max_half_thickness: f32,
}

/// Returns the standing position outside a wall that is nearest to `point`.
pub fn point_outside_wall(wall: Segment, point: Vec3) -> Vec3 {
    round_to_centimetre(wall.nearest(point) - wall.left() * STAND_OFF)
}

/// Returns the segments of the railway tracks, which no spur may cross.
fn railways(projected: &ProjectedMap) -> Vec<Segment> {
    let ways = projected.map.ways.values().filter(|way| is_railway(&way.tags));
    let runs = ways.flat_map(|way| projected.runs(&way.nodes)).map(|run| projected.points(run));
    runs.flat_map(|points| geometry::segments(&points).collect::<Vec<_>>()).collect()
}

impl<'a> SpurFinder<'a> {
    pub fn new(
        projected: &ProjectedMap,
        network: &'a WalkNetwork,
        solids: &'a Solids,
        barriers: &[Barrier],
        lines: &[Centreline],
    ) -> Self {
        let is_level =
            |Segment(from, to): &Segment| from.z.abs().max(to.z.abs()) <= GROUND_TOLERANCE;
        let thin = barriers.iter().flat_map(|barrier| {
            let data = (barrier.thickness / 2.0, !barrier.is_water);
            geometry::segments(&barrier.points).map(move |segment| (segment, data))
        });
        let closed = lines.iter().filter(|line| line.highway.cost.is_none());
        let closed = closed.flat_map(Centreline::segments).filter(is_level);
        let closed = closed.chain(railways(projected)).map(|it| (it, (0.0, false)));
        let (segments, barriers_index) = in_parallel(
            || {
                geometry::index_segments(
                    network.segments().filter(|(segment, _)| is_level(segment)),
                )
            },
            || geometry::index_segments(thin.chain(closed)),
        );
        Self {
            solids,
            network,
            segments,
            squares: shape::index(network.squares.iter().map(|(_, square)| square)),
            barriers: barriers_index,
            max_half_thickness: barriers
                .iter()
                .map(|barrier| barrier.thickness / 2.0)
                .fold(0.0, f32::max),
        }
    }

    /// Returns the distance to the nearest centre line in metres, ignoring any obstacles.
    pub fn distance(&self, position: Vec3) -> f32 {
        let position = position.truncate().into();
        self.segments
            .nearest_neighbor(position)
            .map_or(f32::MAX, |it| it.distance_2(&position).sqrt())
    }

    /// Whether a person can walk along the segment without meeting a barrier, a building or water.
    pub fn is_clear(&self, walk: Segment) -> bool {
        self.is_passable(walk, false)
    }

    /// Finds a spur of at most `reach` metres to a place.
    pub fn to_place(&self, position: Vec3, reach: f32) -> Option<Spur> {
        self.spur(position, reach, false).or_else(|| self.on_square(position))
    }

    /// Finds a spur of at most `reach` metres to a door. It may lead through a fence, because a
    /// front garden's gate is seldom mapped.
    pub fn to_door(&self, position: Vec3, reach: f32) -> Option<Spur> {
        self.spur(position, reach, true).or_else(|| self.on_square(position))
    }

    /// Finds spurs to the sides of a square that touches no way, and returns them shortest first.
    pub fn to_square(&self, square: &Shape) -> Vec<Spur> {
        let positions =
            square.edges().map(|side| round_to_centimetre(side.middle() + side.left() * STAND_OFF));
        let positions = positions.filter(|position| square.contains(*position));
        let mut spurs: Vec<_> =
            positions.filter_map(|it| self.spur(it, SQUARE_REACH, false)).collect();
        spurs.sort_by(|a, b| a.gap().total_cmp(&b.gap()));
        spurs
    }

    fn is_passable(&self, walk: Segment, through_fences: bool) -> bool {
        let around = walk.bounds(self.max_half_thickness + CLEARANCE);
        let is_barred = self.barriers.locate_in_envelope_intersecting(around).any(|barrier| {
            let (half, is_fence) = barrier.data;
            !(is_fence && through_fences)
                && walk.interval_within(*barrier.geom(), half + CLEARANCE).is_some()
        });
        !is_barred && self.solids.is_clear(walk)
    }

    fn spur(&self, position: Vec3, reach: f32, through_fences: bool) -> Option<Spur> {
        let nearest =
            self.segments.nearest_neighbor_iter_with_distance_2(position.truncate().into());
        let nearest =
            nearest.take(SEGMENTS_TRIED).take_while(|(_, squared)| *squared <= reach * reach);
        let mut spurs = nearest.map(|(segment, _)| {
            let foot = segment.geom().nearest(position);
            let highway = self.network.lines[segment.data].line.highway;
            Spur {
                position,
                attachment: round_to_centimetre(foot),
                towards: (foot - position).with_z(0.0).normalize_or(segment.geom().left()),
                half_width: highway.width / 2.0,
                meets_traffic: highway.street.is_some() && highway.cost > Some(SHARED_COST),
            }
        });
        spurs.find(|spur| self.is_passable(Segment(position, spur.attachment), through_fences))
    }

    /// Returns a spur of zero length if the position is on a square, and so needs no way to it.
    fn on_square(&self, position: Vec3) -> Option<Spur> {
        let near = self.squares.locate_all_at_point(position.truncate().into());
        let is_on =
            near.into_iter().any(|found| self.network.squares[found.data].1.contains(position));
        let spur = Spur {
            position,
            attachment: position,
            towards: Vec3::Y,
            half_width: 0.0,
            meets_traffic: false,
        };
        (is_on && self.is_clear(Segment(position, position))).then_some(spur)
    }
}

impl Spur {
    /// Returns the distance from `position` to the edge of the path or the carriageway, in metres.
    /// It is negative if the position is on the path or the carriageway.
    pub fn gap(&self) -> f32 {
        Segment(self.position, self.attachment).length() - self.half_width
    }

    /// Returns the way for this spur, if one is needed. At a busy street the way ends just over the
    /// kerb, so that no crossing is derived there.
    pub fn way(&self) -> Option<WayDef> {
        (self.gap() > 0.0).then(|| {
            let end = Segment(self.position, self.attachment).at(self.gap() + SPUR_WIDTH / 2.0);
            let end = if self.meets_traffic { round_to_centimetre(end) } else { self.attachment };
            let mut way = WayDef::new(vec![end, self.position], SPUR_WIDTH);
            way.cost = SPUR_COST;
            way
        })
    }
}
