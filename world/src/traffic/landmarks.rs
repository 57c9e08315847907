//! Lower bounds on the time between two lanes, from each one's times to and from a few at the edges of the map.

use std::{cmp::Reverse, collections::BinaryHeap, f32::consts::TAU};

use glam::Vec2;

use super::lists::Lists;
use crate::roads::Roads;

const COUNT: usize = 8;
/// Tenths of a second in each unit of the table, and the most units that a way counts for.
const UNIT: u32 = 5;
const LONGEST: u16 = u16::MAX / 2 - 1;

/// By lane, the time from each landmark, and then the complement of the time to each. Where there is no
/// way, that time is the greatest. So each difference between two rows is a bound.
#[derive(Debug)]
pub(super) struct Landmarks(Vec<[u16; 2 * COUNT]>);

impl Landmarks {
    /// `steps` are from one lane to another, with their tenths of a second.
    pub fn new(roads: &Roads, steps: &[(u32, u32, u32)]) -> Self {
        let (count, chart) = (roads.lanes.len(), roads.chart());
        let (mut onward, mut back) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for &(from, to, tenths) in steps {
            onward[from as usize].push((to, tenths));
            back[to as usize].push((from, tenths));
        }
        let [onward, back] = [onward, back].map(Lists::from_iter);
        let mut table = vec![[0; 2 * COUNT]; count];
        for mark in 0..COUNT {
            let way = Vec2::from_angle(TAU * mark as f32 / COUNT as f32);
            let reach = |lane: usize| roads.lanes[lane].line.end().position.truncate().dot(way);
            let fit =
                (0..count).filter(|&lane| chart.is_core[lane] && !chart.lanes[lane].is_connector());
            let Some(lane) = fit.max_by(|&a, &b| reach(a).total_cmp(&reach(b))) else { break };
            let [from, to] = [&onward, &back].map(|steps| times(steps, lane, count));
            for (row, (from, to)) in table.iter_mut().zip(from.into_iter().zip(to)) {
                (row[mark], row[COUNT + mark]) = (from, !to);
            }
        }
        Self(table)
    }

    /// Tenths of a second; or none, if it shows that there is no way.
    #[inline]
    pub fn bound(&self, from: u32, to: u32) -> Option<u32> {
        let (here, there) = (&self.0[from as usize], &self.0[to as usize]);
        let most = there
            .iter()
            .zip(here)
            .map(|(there, here)| there.saturating_sub(*here))
            .fold(0, u16::max);
        (most <= LONGEST).then_some(u32::from(most) * UNIT)
    }
}

fn times(steps: &Lists<(u32, u32)>, first: usize, count: usize) -> Vec<u16> {
    let (mut found, mut open) =
        (vec![u16::MAX; count], BinaryHeap::from([Reverse((0, first as u32))]));
    while let Some(Reverse((tenths, lane))) = open.pop() {
        if found[lane as usize] == u16::MAX {
            found[lane as usize] = u32::min(tenths / UNIT, LONGEST.into()) as u16;
            let fresh = steps.of(lane).iter().filter(|it| found[it.0 as usize] == u16::MAX);
            open.extend(fresh.map(|&(next, more)| Reverse((tenths + more, next))));
        }
    }
    found
}
