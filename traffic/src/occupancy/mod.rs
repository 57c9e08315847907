//! What is on the roads, as it was at the end of the last step.
//!
//! Every sector reads this while it steps, and none writes it. So no vehicle's plan depends on the
//! order in which the vehicles or the sectors are stepped.

mod marks;
mod queues;

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_messages::{AgentId, Generational, RegionId};
use townsfolk_world::paged::PagedTable;

pub use self::{
    marks::{Mark, MarkKind, MarkSource, Marks, WHOLE_LANE, project},
    queues::{Notice, Presence, Queues, SHOWN_EDGES},
};
use crate::{
    junctions::CrossingCall,
    network::{DrivingNetwork, Edge, EdgeId, Edges, Renumbering},
};

/// A few marks, each with its edge.
pub type MarkList = SmallVec<[(EdgeId, Mark); 2]>;

/// Where a vehicle is kept.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Location {
    pub sector: u16,
    /// The vehicle's index among those of the sector.
    pub index: u32,
}

/// The location of every vehicle, with the generation of its id. Frames share this table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Locations(PagedTable<Option<(u32, Location)>, 128>);

impl Locations {
    #[inline]
    pub fn get(&self, id: AgentId) -> Option<Location> {
        self.0.get(id)?.filter(|it| it.0 == id.generation()).map(|it| it.1)
    }

    fn set(&mut self, id: AgentId, location: Option<Location>) {
        self.0.set(id, location.map(|it| (id.generation(), it)));
    }
}

/// The people of one region who matter to drivers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RoadUsers {
    /// Their marks on the edges.
    pub(crate) marks: Vec<(EdgeId, Mark)>,
    /// The positions of those who are on a lane, or near a vehicle that has left its lane.
    pub(crate) positions: Vec<PersonNearby>,
    /// The calls of those who wait at a junction's red light.
    pub(crate) calls: Vec<CrossingCall>,
    /// The crossings with lights of their own at which someone waits.
    pub(crate) buttons: Vec<usize>,
}

/// A person whom drivers have been told of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PersonNearby {
    pub who: AgentId,
    pub position: Vec3,
    /// Whether the person is on the way somewhere.
    pub is_passing: bool,
}

impl RoadUsers {
    /// Returns the people with the marks that a new network has edges for.
    pub(crate) fn renumbered(&self, ids: &Renumbering) -> Self {
        let marks = self.marks.iter().filter_map(|&(edge, mark)| Some((ids.edge(edge)?, mark)));
        Self { marks: marks.collect(), positions: self.positions.clone(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
            && self.positions.is_empty()
            && self.calls.is_empty()
            && self.buttons.is_empty()
    }
}

/// Every vehicle and every mark. It follows from the saved state, and is rebuilt after a load.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Occupancy {
    /// The queues of each sector.
    pub(crate) queues: Vec<Queues>,
    pub(crate) locations: Locations,
    pub(crate) marks: Marks,
    /// The vehicles that have any [`Notice`].
    noticeable: BTreeSet<AgentId>,
    /// Those of them whose sirens are on. Every driver looks at these.
    sirens: BTreeSet<AgentId>,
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

    /// Adds a vehicle as the last of a sector.
    pub(crate) fn push(&mut self, sector: u16, presence: Presence, edges: &Edges) {
        let queues = &mut self.queues[usize::from(sector)];
        let index = queues.presences().len() as u32;
        queues.push(presence, edges);
        self.locations.set(presence.id, Some(Location { sector, index }));
        self.set_notice(presence.id, presence.notice);
    }

    /// Removes a vehicle, and gives its location to the last one of its sector.
    pub(crate) fn swap_remove(&mut self, at: Location, edges: &Edges) -> Presence {
        let queues = &mut self.queues[usize::from(at.sector)];
        let removed = queues.swap_remove(at.index as usize, edges);
        if let Some(moved) = queues.presences().get(at.index as usize) {
            self.locations.set(moved.id, Some(at));
        }
        self.locations.set(removed.id, None);
        self.set_notice(removed.id, Notice::default());
        removed
    }

    pub(crate) fn replace(&mut self, at: Location, presence: Presence, edges: &Edges) {
        self.queues[usize::from(at.sector)].reinsert(at.index as usize, presence, edges);
        self.set_notice(presence.id, presence.notice);
    }

    pub(crate) fn set_notice(&mut self, id: AgentId, notice: Notice) {
        let sets = [
            (&mut self.noticeable, notice != Notice::default()),
            (&mut self.sirens, notice.has_siren),
        ];
        for (set, is_member) in sets {
            if is_member {
                set.insert(id)
            } else {
                set.remove(&id)
            };
        }
    }

    #[inline]
    pub(crate) fn find(&self, id: AgentId) -> Option<&Presence> {
        let at = self.locations.get(id)?;
        Some(&self.queues[usize::from(at.sector)].presences()[at.index as usize])
    }

    /// Returns the vehicles whose rears are on an edge, from back to front.
    #[inline]
    pub(crate) fn queue(&self, edge: &Edge) -> impl Iterator<Item = &Presence> {
        self.queues[usize::from(edge.sector)].on(edge.index_in_sector)
    }

    #[inline]
    pub(crate) fn has_sirens(&self) -> bool {
        !self.sirens.is_empty()
    }

    pub(crate) fn sirens(&self) -> impl Iterator<Item = &Presence> {
        self.sirens.iter().filter_map(|&id| self.find(id))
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
