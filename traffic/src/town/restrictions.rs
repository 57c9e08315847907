//! The speed zones and closures that are in force. Setting or lifting one costs only the lanes that
//! it covers.

use std::{collections::BTreeMap, sync::Arc};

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
    /// For each restricted lane, the limit of every restriction on it, in kilometres an hour.
    #[serde(skip)]
    by_lane: FxHashMap<u32, SmallVec<[f32; 2]>>,
}

impl Restrictions {
    pub fn by_name(&self) -> &BTreeMap<String, Restriction> {
        &self.by_name
    }

    /// Sets a restriction under a name, or with `None` lifts it. Returns the lanes whose limits
    /// have changed.
    pub fn set(
        &mut self,
        name: String,
        new: Option<Restriction>,
        roads: &Roads,
        conditions: &mut RoadConditions,
    ) -> Vec<u32> {
        let mut lanes = Vec::new();
        if let Some(old) = self.by_name.remove(&name) {
            lanes = lanes_through(&old, roads);
            for lane in &lanes {
                let limits = self.by_lane.entry(*lane).or_default();
                limits.iter().position(|&it| it == old.speed_kmh).map(|it| limits.swap_remove(it));
            }
        }
        if let Some(new) = new {
            for lane in lanes_through(&new, roads) {
                self.by_lane.entry(lane).or_default().push(new.speed_kmh);
                lanes.push(lane);
            }
            self.by_name.insert(name, new);
        }
        let lowest = |lane| self.by_lane[&lane].iter().map(|it| it / 3.6).reduce(f32::min);
        lanes.retain(|&lane| conditions.set_limit(lane, lowest(lane), roads));
        lanes
    }

    /// Puts every restriction on the lanes of some roads, after a load or a change of roads.
    pub fn apply_all(&mut self, roads: &Roads, conditions: &mut Arc<RoadConditions>) {
        let conditions = Arc::make_mut(conditions);
        conditions.lift_all_limits();
        for (name, restriction) in std::mem::take(self).by_name {
            self.set(name, Some(restriction), roads, conditions);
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
