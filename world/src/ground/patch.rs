//! The convex quadrilateral from which all ground and all obstacles are made.

use std::cmp::Ordering;

use glam::{Vec2, Vec3};
use rstar::{AABB, RTreeObject};
use townsfolk_content::{
    USUAL_HEIGHT,
    geometry::{self, Bounds},
};

use crate::box_index::envelope;

/// A point counts as on a patch if it is within this many metres, so that no point falls between
/// two adjacent patches.
const EDGE_TOLERANCE: f32 = 0.004;

/// An obstacle blocks the ground from this many metres below its base, to at least this many metres
/// above it.
pub(super) const FOOTING_DEPTH: f32 = 0.5;

/// What a patch represents. The kinds up to `CostOverlay` are floors. Where floors overlap, the
/// cost of the later kind applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SurfaceKind {
    /// Open ground, from an area or a mesh.
    Area,
    /// A strip of ground along a centre line, such as a pavement.
    Way,
    /// A way that buildings and obstacles do not block.
    Passage,
    /// The floor of a room. Its outline is a wall.
    Room,
    /// An area whose cost overrides the cost of the ways under it.
    CostOverlay,
    /// An obstacle that blocks sight but not walking.
    SightBlocker,
    /// A building, which blocks every floor except rooms and passages.
    Building,
    /// A solid obstacle, which blocks every floor except passages.
    Obstacle,
    /// A door's leaf, or an area that the host has closed. It blocks every floor.
    Barrier,
}

impl SurfaceKind {
    /// Whether people can walk on this kind of patch.
    pub fn is_floor(self) -> bool {
        self <= Self::CostOverlay
    }

    /// Whether this is open ground, which has no centre line for a route to follow.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Area | Self::Room | Self::CostOverlay)
    }

    /// Whether a patch of this kind makes a floor of the kind `floor` unwalkable.
    pub fn blocks(self, floor: Self) -> bool {
        match self {
            Self::Building => !matches!(floor, Self::Passage | Self::Room),
            Self::Obstacle => floor != Self::Passage,
            _ => self == Self::Barrier,
        }
    }
}

/// The properties of a patch, apart from its shape.
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    /// What the patch represents.
    pub kind: SurfaceKind,
    /// For a floor, the cost of walking a metre on it. For any other kind, its height in metres.
    pub cost_or_height: f32,
    /// How many metres the patch's edges are already set back from the real walls, as in a
    /// navigation mesh that was baked for an agent radius.
    pub inset: f32,
    /// Where two floors of one kind overlap, the cost of the one with the higher rank applies. For
    /// a door's leaf, this is the door's [key](crate::places::name_key).
    pub rank: u64,
    /// For an obstacle, the metres of room that a walker needs to pass under it.
    pub headroom: f32,
}

impl Surface {
    /// Makes a surface with no inset and the lowest rank.
    pub fn new(kind: SurfaceKind, cost_or_height: f32) -> Self {
        Self { kind, cost_or_height, inset: 0.0, rank: 0, headroom: 0.0 }
    }

    /// Whether this is part of a mesh. Meshes have the lowest rank, and areas rank from 1.
    pub fn is_mesh(&self) -> bool {
        self.kind == SurfaceKind::Area && self.rank == 0
    }
}

/// A planar, convex quadrilateral, which may slope.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    /// The corners, in anticlockwise order. A triangle repeats one corner.
    corners: [Vec3; 4],
    /// The metres that the patch rises per metre east, and per metre north.
    slope: Vec2,
    /// The bounding box, seen from above.
    bounds: Bounds,
    /// One bit for each side, which is set if the side is on the outline of the shape that the
    /// patch was cut from.
    outline_mask: u8,
    /// What the patch represents.
    pub surface: Surface,
}

impl Patch {
    /// Makes a patch from corners in either winding order. `outline` says which sides are on the
    /// outline of the whole shape. Returns `None` if the corners enclose no area.
    pub fn new(mut corners: [Vec3; 4], mut outline: [bool; 4], surface: Surface) -> Option<Self> {
        let normal = (corners[2] - corners[0]).cross(corners[3] - corners[1]);
        if normal.z < 0.0 {
            corners.swap(1, 3);
            outline.reverse();
        }
        let outline =
            outline.iter().rev().fold(0, |bits, &is_outline| bits << 1 | u8::from(is_outline));
        let slope = -normal.truncate() / normal.z;
        let bounds = geometry::bounds(corners.map(Vec3::truncate), 0.0);
        (normal.z.abs() > 1e-7).then_some(Self {
            corners,
            slope,
            bounds,
            outline_mask: outline,
            surface,
        })
    }

    /// Returns the four sides, in anticlockwise order.
    fn sides(&self) -> [[Vec3; 2]; 4] {
        std::array::from_fn(|side| [self.corners[side], self.corners[(side + 1) % 4]])
    }

    pub fn corners(&self) -> [Vec3; 4] {
        self.corners
    }

    /// Returns the sides that are on the outline of the whole shape. The patch lies to the left of
    /// each.
    pub fn outline(&self) -> impl Iterator<Item = [Vec3; 2]> {
        self.sides()
            .into_iter()
            .enumerate()
            .filter(|(side, _)| self.outline_mask >> side & 1 == 1)
            .map(|(_, ends)| ends)
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Returns the mean of the corners.
    pub fn middle(&self) -> Vec3 {
        self.corners.iter().sum::<Vec3>() / 4.0
    }

    /// Returns the patch's height if it is horizontal.
    pub fn level_height(&self) -> Option<f32> {
        self.corners.iter().all(|corner| corner.z == self.corners[0].z).then_some(self.corners[0].z)
    }

    /// Returns the metres that the patch rises per metre in its steepest direction.
    pub fn gradient(&self) -> f32 {
        self.slope.length()
    }

    /// Returns the patch's height at a point, or `None` if the point is outside the patch.
    #[inline]
    pub fn height_at(&self, point: Vec2) -> Option<f32> {
        // Without this test, the edge tolerance would extend a sharp corner into a long spike.
        let is_near =
            geometry::overlap(self.bounds, [point - EDGE_TOLERANCE, point + EDGE_TOLERANCE]);
        let is_inside = is_near
            && self.sides().iter().all(|[from, to]| {
                let side = (*to - *from).truncate();
                side.perp_dot(point - from.truncate()) >= -EDGE_TOLERANCE * side.abs().max_element()
            });
        is_inside.then(|| self.corners[0].z + self.slope.dot(point - self.corners[0].truncate()))
    }

    /// Whether a line passes through the patch, from above it to below it or the reverse.
    pub fn is_pierced(&self, from: Vec3, to: Vec3) -> bool {
        let [first, last] = [from, to].map(|end| {
            end.z - self.corners[0].z - self.slope.dot((end - self.corners[0]).truncate())
        });
        first * last < 0.0
            && self.height_at(from.lerp(to, first / (first - last)).truncate()).is_some()
    }

    /// Whether the patch overlaps a box, by the separating axis test.
    pub fn touches(&self, [low, high]: Bounds) -> bool {
        let corners = [low, high, Vec2::new(low.x, high.y), Vec2::new(high.x, low.y)];
        let is_beyond = |[from, to]: [Vec3; 2]| {
            corners
                .iter()
                .all(|&corner| (to - from).truncate().perp_dot(corner - from.truncate()) < 0.0)
        };
        geometry::overlap(self.bounds(), [low, high]) && !self.sides().into_iter().any(is_beyond)
    }

    /// Returns the lowest and highest heights at which the patch blocks a floor of the kind `floor`.
    /// A way is laid for people, so it is taken to have room for anyone of their height.
    pub fn blocking_heights(&self, floor: SurfaceKind) -> [f32; 2] {
        let is_exempt = floor == SurfaceKind::Way && self.surface.headroom <= USUAL_HEIGHT;
        [
            self.corners[0].z
                - FOOTING_DEPTH.max(if is_exempt { 0.0 } else { self.surface.headroom }),
            self.corners[0].z + self.surface.cost_or_height.max(FOOTING_DEPTH),
        ]
    }

    /// Whether the patch is over or under a floor, at a height at which it would block it.
    pub(super) fn may_block(&self, floor: &Self) -> bool {
        let [low, high] = self.blocking_heights(floor.surface.kind);
        floor.surface.kind.is_floor()
            && geometry::overlap(self.bounds, floor.bounds)
            && floor.corners.iter().any(|it| it.z >= low)
            && floor.corners.iter().any(|it| it.z < high)
    }

    /// Orders patches by all that they are made from.
    pub(super) fn total_cmp(&self, other: &Self) -> Ordering {
        let key = |&Self { corners, surface, outline_mask, .. }: &Self| {
            let shape = corners.map(|it| it.to_array().map(f32::to_bits));
            let values = [surface.cost_or_height, surface.inset].map(f32::to_bits);
            (surface.kind, surface.rank, shape, values, outline_mask)
        };
        key(self).cmp(&key(other))
    }

    /// Whether the patch makes a floor of the kind `floor` unwalkable at `point`.
    #[inline]
    pub fn blocks(&self, floor: SurfaceKind, point: Vec3) -> bool {
        let [low, high] = self.blocking_heights(floor);
        self.surface.kind.blocks(floor)
            && (low..high).contains(&point.z)
            && self.height_at(point.truncate()).is_some()
    }
}

impl RTreeObject for Patch {
    type Envelope = AABB<[f32; 2]>;

    fn envelope(&self) -> Self::Envelope {
        envelope(self.bounds())
    }
}
