//! The lane graph, and its derivation from a layout's roads.
//!
//! `build` runs the stages. `plan` cuts the roads into legs, groups their ends into junctions, and
//! sites the crossings, which decides where lanes stop. `lanes` lays out the lanes and the
//! connectors through the junctions. `walkways` makes the pavements and crossings. Last,
//! `right_of_way` works out the conflicts and the signal phases. `graph` has the types of the
//! result.

mod build;
mod components;
mod curve;
mod faults;
mod graph;
mod lane_ids;
mod lane_index;
mod lanes;
mod limits;
mod plan;
mod polyline;
mod right_of_way;
#[cfg(test)]
mod tests;
mod walkways;

use std::{
    any::Any,
    sync::{Arc, Mutex, OnceLock},
};

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::{Layout, Settings, geometry};

pub(crate) use self::build::blocks_vehicles;
pub use self::{
    components::largest_strong_component,
    graph::*,
    lane_index::{LanePosition, MAX_LANE_REACH, SAME_LEVEL},
    polyline::{LinePose, Polyline},
};
use crate::{box_index::BoxIndex, fault::LayoutFault};

/// A line that comes within this many metres of a road's centre line may cross it.
const CROSSING_TOLERANCE: f32 = 0.5;

/// The road network of a world, as traffic and people use it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Roads {
    /// The ordinary lanes and the connectors, indexed by [`LaneId`].
    pub lanes: Vec<Lane>,
    /// The junctions, indexed by [`JunctionId`].
    pub junctions: Vec<Junction>,
    /// The pedestrian crossings, indexed by [`CrossingId`].
    pub crossings: Vec<Crossing>,
    /// The strips along the kerbs in which cars park.
    pub parking: Vec<ParkingStrip>,
    /// Each road's centre line and its width in metres from kerb to kerb, in the layout's order.
    pub carriageways: Vec<(Polyline, f32)>,
    /// A layout with only the ways that the roads give people to walk on: pavements, crossings, and
    /// carriageways on which walking is allowed.
    pub walkways: Arc<Layout>,
    /// A hash of all that the roads were derived from.
    pub(crate) fingerprint: u64,
    /// The mistakes that were found in the layout's roads.
    pub faults: Vec<LayoutFault>,
    /// A grid for finding lanes by position. It is built on first use.
    #[serde(skip)]
    lane_index: OnceLock<lane_index::LaneIndex>,
    /// The carriageways, by their bounding boxes. The index is built on first use.
    #[serde(skip)]
    carriageway_index: OnceLock<BoxIndex>,
    /// The ids by which the host knows the lanes. They are worked out on first use.
    #[serde(skip)]
    stable_ids: OnceLock<lane_ids::StableIds>,
    /// The driving network that the traffic has derived from these roads, if it has. It is kept
    /// here so that the worlds that share the roads share it too.
    #[serde(skip)]
    pub driving_network: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
}

impl Roads {
    /// Derives the road network from a layout. Mistakes in the layout are collected in `faults`.
    /// If the result would equal one of the `earlier` networks, that one is returned.
    pub fn build(layout: &Layout, settings: &Settings, earlier: &[&Arc<Self>]) -> Arc<Self> {
        build::build_roads(layout, settings, earlier)
    }

    /// Whether a way through these points may cross a road, at any height.
    pub(crate) fn is_touched_by(&self, points: &[Vec3]) -> bool {
        let bounds = |points: &[Vec3]| {
            geometry::bounds(points.iter().map(|it| it.truncate()), CROSSING_TOLERANCE)
        };
        let segment = |ends: &[Vec3]| [ends[0].truncate(), ends[1].truncate()];
        let roads = self.carriageways.iter().map(|it| bounds(it.0.points()));
        let index = self.carriageway_index.get_or_init(|| roads.zip(0..).collect());
        points.windows(2).any(|way| {
            let mut near = index
                .overlapping(bounds(way))
                .flat_map(|at| self.carriageways[at].0.points().windows(2));
            near.any(|road| {
                geometry::segment_distance(segment(way), segment(road)) <= CROSSING_TOLERANCE
            })
        })
    }

    /// Returns a lane's connector data. Panics if the lane is not a connector.
    pub fn connector(&self, lane: LaneId) -> &Connector {
        self.lanes[lane].connector.as_ref().expect("a junction lists only connectors")
    }

    fn connector_mut(&mut self, lane: LaneId) -> &mut Connector {
        self.lanes[lane].connector.as_mut().expect("a junction lists only connectors")
    }

    /// Returns the lane nearest to the kerb, among the lanes that run side by side with this one.
    fn kerb_lane(&self, mut lane: LaneId) -> LaneId {
        while let Some(nearer) = self.lanes[lane].beside[0] {
            lane = nearer;
        }
        lane
    }

    /// Returns the direction in which traffic enters a connector.
    fn heading_in(&self, connector: LaneId) -> Vec2 {
        self.lanes[self.connector(connector).from].line.end().direction
    }

    /// Returns the direction in which traffic leaves a connector.
    fn heading_out(&self, connector: LaneId) -> Vec2 {
        self.lanes[self.connector(connector).to].line.start().direction
    }

    /// Records a conflict in both connectors. `yields` says whether the first gives way to the
    /// second.
    fn set_conflict(&mut self, pair: [LaneId; 2], spans: [[f32; 2]; 2], yields: bool) {
        for (this, yields) in [(0, yields), (1, !yields)] {
            let conflict = Conflict { other: pair[1 - this], span: spans[this], yields };
            self.connector_mut(pair[this]).conflicts.push(conflict);
        }
    }

    /// Removes the conflict between two connectors, and returns its span on each.
    fn take_conflict(&mut self, [first, second]: [LaneId; 2]) -> Option<[[f32; 2]; 2]> {
        let mut take = |lane: LaneId, other: LaneId| {
            let conflicts = &mut self.connector_mut(lane).conflicts;
            let at = conflicts.iter().position(|conflict| conflict.other == other)?;
            Some(conflicts.remove(at).span)
        };
        Some([take(first, second)?, take(second, first)?])
    }
}
