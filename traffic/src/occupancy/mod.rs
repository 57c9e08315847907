//! What is on the roads, as it was at the end of the last step.
//!
//! Every sector reads this while it steps, and none writes it. So no vehicle's plan depends on the
//! order in which the vehicles or the sectors are stepped.

mod marks;
mod queues;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use glam::Vec3;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_messages::{AgentId, RegionId};

pub use self::{
    marks::{Mark, MarkKind, MarkSource, Marks, WHOLE_LANE, project},
    queues::{Notice, Presence, Queues, SHOWN_EDGES},
};
use crate::network::{DrivingNetwork, Edge, EdgeId, Edges};

/// Where a vehicle is kept.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Location {
    pub sector: u16,
    /// The vehicle's index among those of the sector.
    pub index: u32,
}

/// The people of one region who matter to drivers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RoadUsers {
    /// Their marks on the edges.
    pub(crate) marks: Vec<(EdgeId, Mark)>,
    /// The positions of those who are on a lane, or near a vehicle that has left its lane.
    pub(crate) positions: Vec<(AgentId, Vec3)>,
}

impl RoadUsers {
    pub fn is_empty(&self) -> bool {
        self.marks.is_empty() && self.positions.is_empty()
    }
}

/// Every vehicle and every mark. It follows from the saved state, and is rebuilt after a load.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Occupancy {
    /// The queues of each sector.
    pub(crate) queues: Vec<Queues>,
    pub(crate) locations: Arc<FxHashMap<AgentId, Location>>,
    pub(crate) marks: Marks,
    /// The vehicles that have any [`Notice`].
    pub(crate) noticeable: BTreeSet<AgentId>,
}

/// The people on the roads, by region.
pub type Pedestrians = BTreeMap<RegionId, RoadUsers>;

impl Occupancy {
    pub(crate) fn new(network: &DrivingNetwork) -> Self {
        let sectors = (0..).zip(&network.sectors.all);
        Self {
            queues: sectors.map(|(id, area)| Queues::new(id, area.edge_count)).collect(),
            marks: Marks::new(network.edges.all.len()),
            ..Self::default()
        }
    }

    #[inline]
    pub(crate) fn find(&self, id: AgentId) -> Option<&Presence> {
        let at = self.locations.get(&id)?;
        Some(&self.queues[usize::from(at.sector)].presences()[at.index as usize])
    }

    /// Returns the vehicles whose rears are on an edge, from back to front.
    #[inline]
    pub(crate) fn queue(&self, edge: &Edge) -> impl Iterator<Item = &Presence> {
        self.queues[usize::from(edge.sector)].on(edge.index_in_sector)
    }

    pub(crate) fn noticeable(&self) -> impl Iterator<Item = &Presence> {
        self.noticeable.iter().filter_map(|&id| self.find(id))
    }

    /// Returns the vehicles on an edge, and those whose routes lead on to it from within `range`
    /// metres before its start. Each comes with the metres from that start to the start of its own
    /// edge.
    pub(crate) fn on_or_before<'a>(
        &'a self,
        target: EdgeId,
        range: f32,
        edges: &'a Edges,
    ) -> impl Iterator<Item = (&'a Presence, f32)> {
        let mut open = SmallVec::<[_; 16]>::from_slice(&[(target, 0.0, 0)]);
        let upstream = std::iter::from_fn(move || {
            let (edge, start, depth) = open.pop()?;
            if start > -range && depth + 1 < SHOWN_EDGES {
                let before = edges.previous.of(edge).iter();
                open.extend(before.map(|&it| (it, start - edges[it].length, depth + 1)));
            }
            Some((edge, start, depth))
        });
        upstream.flat_map(move |(edge, start, depth)| {
            let bound_here = self.queue(&edges[edge]).filter(move |it| it.route[depth] == target);
            bound_here.map(move |it| (it, start))
        })
    }

    /// Returns the vehicles whose centres are within `radius` metres of a position, seen from
    /// above.
    pub(crate) fn around<'a>(
        &'a self,
        position: Vec3,
        radius: f32,
        network: &'a DrivingNetwork,
    ) -> impl Iterator<Item = &'a Presence> {
        // A vehicle is in the sector of the edge under its rear, and a far one is ahead of the
        // present.
        let sectors = network.sectors.around(position, radius + 20.0);
        let all = sectors.flat_map(|sector| self.queues[usize::from(sector)].presences());
        all.filter(move |it| {
            let reach = radius + it.reach;
            (it.position - position).truncate().length_squared() < reach * reach
        })
    }
}
