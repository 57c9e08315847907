//! One edge of the navigation graph, which is a straight walk or a link.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::Random;

/// Open ground has about this many metres of edge where a way would have one.
const OPEN_EDGES_PER_WAY: f32 = 4.0;

/// A connection between two nodes. Edges meet wherever their ends are the same to a centimetre.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub ends: [Vec3; 2],
    /// The edge's length, weighted by the cost of the ground.
    pub cost: f32,
    /// How many metres to either side of the edge a walker's middle may be.
    pub room: f32,
    pub kind: EdgeKind,
    /// Whether vehicles drive along the edge too.
    pub(super) is_on_a_road: bool,
    /// Whether passers-by would like to walk here, if it is joined to the streets.
    pub(super) setting: Setting,
    /// The index of the edge's [piece](super::tiles::Piece) in its tile.
    pub(super) piece: u32,
}

/// What an edge runs over.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum EdgeKind {
    /// The centre line of a way, with half the way's width in metres.
    Way(f32),
    /// A straight walk over open ground.
    Open,
    /// The step from the end of a link to the ground nearby.
    Free,
    /// A door, a ladder or a jump.
    Link {
        /// The link's index among those of its tile.
        index: u32,
        is_one_way: bool,
    },
}

/// What surrounds an edge, as a passer-by sees it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Setting {
    /// The edge is a link, is in a room or a building, or is costly to walk on.
    Private,
    /// The edge is under a level's roof.
    Roofed,
    Outdoors,
}

impl Edge {
    /// Makes an edge that costs as much as it is long.
    pub(super) fn new(ends: [Vec3; 2], kind: EdgeKind) -> Self {
        let cost = ends[0].distance(ends[1]);
        Self {
            ends,
            cost,
            room: 0.0,
            kind,
            is_on_a_road: false,
            setting: Setting::Private,
            piece: 0,
        }
    }

    pub fn length(&self) -> f32 {
        self.ends[0].distance(self.ends[1])
    }

    pub fn middle(&self) -> Vec3 {
        self.ends[0].midpoint(self.ends[1])
    }

    pub(super) fn cost_per_metre(&self) -> f32 {
        self.cost / self.length().max(0.01)
    }

    pub(super) fn is_link(&self) -> bool {
        matches!(self.kind, EdgeKind::Link { .. })
    }

    pub(super) fn is_one_way(&self) -> bool {
        matches!(self.kind, EdgeKind::Link { is_one_way: true, .. })
    }

    /// Returns how many metres of way the edge counts for.
    pub(super) fn way_metres(&self) -> f32 {
        self.length() / if self.kind == EdgeKind::Open { OPEN_EDGES_PER_WAY } else { 1.0 }
    }

    /// Returns the point of the edge that is nearest to `position`.
    #[inline]
    pub fn nearest_point(&self, position: Vec3) -> Vec3 {
        let [from, to] = self.ends;
        match (position - from).dot(to - from) / from.distance_squared(to) {
            1.0.. => to,
            along @ 0.0.. => from + (to - from) * along,
            _ => from,
        }
    }

    /// Returns a random position at which a walker on the edge may be.
    pub fn random_spot(&self, random: &mut Random) -> Vec3 {
        let [from, to] = self.ends;
        let across = right_of(to - from) * self.room * random.between(-0.9, 0.9);
        from.lerp(to, random.between(0.0, 1.0)) + across
    }
}

/// Returns the level unit vector to the right of `direction`.
pub(super) fn right_of(direction: Vec3) -> Vec3 {
    Vec3::new(direction.y, -direction.x, 0.0).normalize_or_zero()
}
