//! The speed zones and closures that are in force. Setting or lifting one costs only the lanes that
//! it covers.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_content::{Restriction, geometry};
use townsfolk_world::roads::Roads;

use crate::shared::RoadConditions;

/// The restrictions by name, and the limits that they put on each lane.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Restrictions {
    by_name: BTreeMap<String, Restriction>,
    /// For each restricted lane, the limit of every restriction on it, in metres a second.
    #[serde(skip)]
    by_lane: FxHashMap<u32, SmallVec<[f32; 2]>>,
}

impl Restrictions {
    pub fn by_name(&self) -> &BTreeMap<String, Restriction> {
        &self.by_name
    }

    /// Sets a restriction under a name, or with `None` lifts it.
    pub fn set(
        &mut self,
        name: String,
        new: Option<Restriction>,
        roads: &Roads,
        conditions: &mut RoadConditions,
    ) {
        if let Some(old) = self.by_name.remove(&name) {
            self.apply(&old, false, roads, conditions);
        }
        if let Some(new) = new {
            self.apply(&new, true, roads, conditions);
            self.by_name.insert(name, new);
        }
        conditions.note_change();
    }

    /// Puts every restriction on the lanes of some roads, after a load or a change of roads.
    pub fn apply_all(&mut self, roads: &Roads, conditions: &mut RoadConditions) {
        self.by_lane.drain().for_each(|(lane, _)| conditions.set_limit(lane, None));
        let all = std::mem::take(&mut self.by_name);
        all.values().for_each(|it| self.apply(it, true, roads, conditions));
        self.by_name = all;
    }

    fn apply(
        &mut self,
        restriction: &Restriction,
        is_added: bool,
        roads: &Roads,
        conditions: &mut RoadConditions,
    ) {
        let speed = restriction.speed_kmh / 3.6;
        for lane in lanes_through(restriction, roads) {
            let limits = self.by_lane.entry(lane).or_default();
            match limits.iter().position(|&it| it == speed).filter(|_| !is_added) {
                Some(index) => _ = limits.swap_remove(index),
                None => limits.extend(is_added.then_some(speed)),
            }
            conditions.set_limit(lane, limits.iter().copied().reduce(f32::min));
        }
    }
}

/// Returns the lanes that run through a restriction's outline, on any level.
fn lanes_through(restriction: &Restriction, roads: &Roads) -> Vec<u32> {
    let corners = restriction.outline.iter().map(|corner| corner.truncate());
    let bounds = geometry::bounds(corners.clone(), 0.0);
    let mut lanes = roads.lanes_in(bounds);
    lanes.retain(|&lane| {
        let points = roads.lanes[lane as usize].line.points();
        let mut segments = points.windows(2).map(|ends| [ends[0].truncate(), ends[1].truncate()]);
        geometry::contains(corners.clone(), points[0].truncate())
            || segments.any(|segment| {
                geometry::overlap(geometry::bounds(segment, 0.0), bounds)
                    && geometry::ring_edges(corners.clone())
                        .any(|side| geometry::segment_intersection(segment, side).is_some())
            })
    });
    lanes
}
