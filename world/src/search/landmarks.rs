//! Lower bounds on the cost of a route, by the ALT method (Goldberg and Harrelson, 2005): each
//! node's costs to and from a few landmarks at the edges of the map, and the triangle inequality.
//! They steer a search round rivers and railways, of which the straight line knows nothing.

use std::f32::consts::TAU;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::AStar;
use crate::{lists::Lists, parallel};

const LANDMARK_COUNT: usize = 8;
/// The most units that a route counts for. A greater difference between two rows means no route.
const LONGEST: u16 = u16::MAX / 2 - 1;
/// The landmarks of a graph with at least this many nodes are worked out on several threads.
const MANY_NODES: usize = 20_000;

/// For each node, the nodes that it is joined to, with the cost of each arc.
pub type WeightedArcs = Lists<(u32, f32)>;

/// One node's cost from each landmark, followed by the bitwise complement of its cost to each.
/// Where there is no route, the cost is `u16::MAX`. So every difference between two rows is a bound.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LandmarkRow([u16; 2 * LANDMARK_COUNT]);

impl LandmarkRow {
    /// Returns the fewest units that a route from this node to `goal` can cost.
    #[inline]
    fn units_to(&self, goal: &Self) -> u16 {
        goal.0
            .iter()
            .zip(&self.0)
            .map(|(there, here)| there.saturating_sub(*here))
            .fold(0, u16::max)
    }
}

/// The landmark rows of a graph's nodes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Landmarks {
    /// The cost that one unit of a row stands for.
    unit: f32,
    rows: Vec<LandmarkRow>,
}

impl Landmarks {
    /// Takes the outermost `candidates` as landmarks. `back` has the arcs of `onward` reversed, and is
    /// `None` if every arc has a twin in the other direction.
    pub fn new(
        onward: &WeightedArcs,
        back: Option<&WeightedArcs>,
        candidates: &[(u32, Vec2)],
        unit: f32,
    ) -> Self {
        let outermost = |index: usize| {
            let direction = Vec2::from_angle(TAU * index as f32 / LANDMARK_COUNT as f32);
            let best =
                candidates.iter().max_by(|a, b| a.1.dot(direction).total_cmp(&b.1.dot(direction)));
            best.map(|it| it.0)
        };
        let landmarks: Vec<_> = (0..LANDMARK_COUNT).filter_map(outermost).collect();
        let columns = parallel::map(&landmarks, onward.count() >= MANY_NODES, |&landmark| {
            (units_from(landmark, onward, unit), back.map(|back| units_from(landmark, back, unit)))
        });
        let mut rows = vec![LandmarkRow::default(); onward.count()];
        for (landmark, (from, to)) in columns.iter().enumerate() {
            for (row, (from, to)) in
                rows.iter_mut().zip(from.iter().zip(to.as_ref().unwrap_or(from)))
            {
                row.0[landmark] = *from;
                row.0[LANDMARK_COUNT + landmark] = !to;
            }
        }
        Self { unit, rows }
    }

    /// Returns the unit with which a table can hold routes of up to this cost.
    pub fn unit_for(longest_route: f32) -> f32 {
        longest_route / f32::from(LONGEST)
    }

    /// Returns the rows, indexed by node.
    #[inline]
    pub fn rows(&self) -> &[LandmarkRow] {
        &self.rows
    }

    /// Returns the least that a route can cost, or `None` if the table shows that there is none.
    #[inline]
    pub fn bound(&self, from: u32, to: u32) -> Option<f32> {
        let units = self.rows[from as usize].units_to(&self.rows[to as usize]);
        (units <= LONGEST).then_some(f32::from(units) * self.unit)
    }

    /// Returns the row of a goal to which some nodes lead, each at a further cost.
    pub fn goal_beyond<'a>(
        &self,
        ends: impl Iterator<Item = (&'a LandmarkRow, f32)>,
    ) -> LandmarkRow {
        let mut goal = [u16::MAX; 2 * LANDMARK_COUNT];
        for (row, cost) in ends {
            let more = (cost / self.unit) as u16;
            goal.iter_mut()
                .zip(row.0)
                .for_each(|(least, own)| *least = own.saturating_add(more).min(*least));
        }
        LandmarkRow(goal)
    }

    /// Returns the least that a route between two rows can cost. It is very high if there is none.
    #[inline]
    pub fn bound_between(&self, from: &LandmarkRow, goal: &LandmarkRow) -> f32 {
        f32::from(from.units_to(goal)) * self.unit
    }
}

/// Returns the cost from one node to every other in table units, by Dijkstra's algorithm.
fn units_from(first: u32, arcs: &WeightedArcs, unit: f32) -> Vec<u16> {
    let mut units = vec![u16::MAX; arcs.count()];
    let mut search = AStar::default();
    search.begin(arcs.count());
    search.reach(first, 0.0, 0.0, ());
    while let Some(settled) = search.settle_next() {
        units[settled.node as usize] = ((settled.cost / unit) as u16).min(LONGEST);
        for &(next, more) in arcs.of(settled.node) {
            let cost = settled.cost + more;
            if cost < search.cost_to_beat(next) {
                search.reach(next, cost, cost, ());
            }
        }
    }
    units
}
