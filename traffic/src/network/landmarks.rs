//! Lower bounds on the travel time between two links, by the ALT method (Goldberg and Harrelson,
//! 2005): each link's times to and from a few landmarks at the edges of the map, and the triangle
//! inequality.

use std::{cmp::Reverse, collections::BinaryHeap, f32::consts::TAU};

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::{
    design_vehicles::SizeClass,
    edges::{EdgeId, Edges},
    lists::Lists,
    route_graph::RouteGraph,
};

const LANDMARK_COUNT: usize = 8;
/// The seconds in each unit of the table.
const UNIT: f32 = 0.5;
/// The most units that a route counts for. A greater difference between two rows means no route.
const LONGEST: u16 = u16::MAX / 2 - 1;

/// For each link, the time from each landmark, followed by the bitwise complement of the time to
/// each. Where there is no route, the time is `u16::MAX`. So every difference between two rows is a
/// bound.
#[derive(Debug, Serialize, Deserialize)]
pub struct Landmarks(Vec<[u16; 2 * LANDMARK_COUNT]>);

impl Landmarks {
    /// Chooses the landmarks among the links of `circuit`.
    pub(super) fn new(
        graph: &RouteGraph,
        edges: &Edges,
        class: SizeClass,
        circuit: &[EdgeId],
    ) -> Self {
        let count = graph.link_count as usize;
        let arcs = || {
            let all = (0..graph.link_count)
                .flat_map(|it| graph.arcs.of(it).iter().map(move |arc| (it, arc)));
            all.map(|(from, arc)| (from, arc.to, arc.seconds[class as usize]))
                .filter(|it| it.2.is_finite())
        };
        let onward = Lists::grouped(count, arcs().map(|it| (it.0, (it.1, it.2))).collect());
        let back = Lists::grouped(count, arcs().map(|it| (it.1, (it.0, it.2))).collect());
        let mut table = vec![[0; 2 * LANDMARK_COUNT]; count];
        for landmark in 0..LANDMARK_COUNT {
            let direction = Vec2::from_angle(TAU * landmark as f32 / LANDMARK_COUNT as f32);
            let reach = |link: &&EdgeId| edges.point(**link, 0.0).truncate().dot(direction);
            let Some(&link) = circuit.iter().max_by(|a, b| reach(a).total_cmp(&reach(b))) else {
                break;
            };
            let [from, to] = [&onward, &back].map(|arcs| times_from(link, arcs, count));
            for (row, (from, to)) in table.iter_mut().zip(from.into_iter().zip(to)) {
                row[landmark] = from;
                row[LANDMARK_COUNT + landmark] = !to;
            }
        }
        Self(table)
    }

    /// Returns the fewest seconds that a route can take, or `None` if the table shows there is
    /// none.
    #[inline]
    pub fn bound(&self, from: EdgeId, to: EdgeId) -> Option<f32> {
        let pairs = self.0[to as usize].iter().zip(&self.0[from as usize]);
        let most = pairs.map(|(there, here)| there.saturating_sub(*here)).fold(0, u16::max);
        (most <= LONGEST).then_some(f32::from(most) * UNIT)
    }
}

/// Returns the time from one link to every other in table units, by Dijkstra's algorithm.
fn times_from(first: EdgeId, arcs: &Lists<(EdgeId, f32)>, count: usize) -> Vec<u16> {
    let mut times = vec![u16::MAX; count];
    // The bits of a positive float sort as the float does.
    let mut open = BinaryHeap::from([Reverse((0, first))]);
    while let Some(Reverse((bits, link))) = open.pop() {
        if times[link as usize] == u16::MAX {
            let seconds = f32::from_bits(bits);
            times[link as usize] = ((seconds / UNIT) as u16).min(LONGEST);
            let fresh = arcs.of(link).iter().filter(|it| times[it.0 as usize] == u16::MAX);
            open.extend(fresh.map(|&(next, more)| Reverse(((seconds + more).to_bits(), next))));
        }
    }
    times
}
