//! Holds all the sectors of a town, and hands out those that have work.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use townsfolk_messages::AgentId;

use crate::{
    fleet::FleetPage,
    network::{DrivingNetwork, Edges},
    occupancy::{Location, Occupancy},
    outbox::Outbox,
    sector::Sector,
    shared::Surroundings,
    vehicle::VehicleBody,
};

/// The sectors of a town.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Sectors {
    /// The sectors, by id. One that a worker is stepping is absent.
    all: Vec<Option<Box<Sector>>>,
    /// The sectors that may have a vehicle or mail. A step does not look at any other.
    #[serde(skip)]
    active: BTreeSet<u16>,
}

impl Sectors {
    pub fn new(network: &DrivingNetwork) -> Self {
        let ids = 0..network.sectors.all.len() as u16;
        Self { all: ids.map(|id| Some(Box::new(Sector::new(id)))).collect(), ..Self::default() }
    }

    pub fn into_all(self) -> impl Iterator<Item = Box<Sector>> {
        self.all.into_iter().flatten()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Sector> {
        self.all.iter().flatten().map(|it| &**it)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Sector> {
        self.active = (0..self.all.len() as u16).collect();
        self.all.iter_mut().flatten().map(|it| &mut **it)
    }

    /// Returns the sectors that have vehicles, in the order of their ids.
    pub fn populated(&self) -> impl Iterator<Item = &Sector> {
        let active = self.active.iter().filter_map(|&id| self.all[usize::from(id)].as_deref());
        active.filter(|it| !it.vehicles.is_empty())
    }

    pub fn get_mut(&mut self, id: u16) -> &mut Sector {
        self.active.insert(id);
        self.all[usize::from(id)].as_mut().expect("no sector is away between two steps")
    }

    pub fn vehicle(&self, at: Location) -> Option<&VehicleBody> {
        self.all[usize::from(at.sector)].as_ref()?.vehicles.get(at.index as usize)
    }

    /// Takes out the sectors that have work in this tick, for the workers to step.
    #[expect(clippy::vec_box, reason = "a sector is large, and moves to a worker at every step")]
    pub fn take_due(&mut self, around: &Surroundings) -> Vec<Box<Sector>> {
        let mut due = Vec::with_capacity(self.active.len());
        self.active.retain(|&id| {
            let slot = &mut self.all[usize::from(id)];
            due.extend(slot.take_if(|it| it.has_work(around)));
            slot.as_ref().is_none_or(|it| !it.vehicles.is_empty())
        });
        due
    }

    pub fn put_back(&mut self, sector: Box<Sector>) {
        let index = sector.index();
        self.all[index] = Some(sector);
    }

    /// Returns each sector's page of the fleet.
    pub fn pages(&mut self) -> Vec<Arc<FleetPage>> {
        self.all.iter_mut().flatten().map(|it| it.page()).collect()
    }

    /// Sends claims and releases to the sectors of their junctions.
    pub fn post(&mut self, outbox: &mut Outbox, edges: &Edges) {
        for claim in outbox.claims.drain(..) {
            self.get_mut(edges[claim.via[0].0].sector).outbox.claims.push(claim);
        }
        for release in outbox.releases.drain(..) {
            self.get_mut(edges[release.edge].sector).outbox.releases.push(release);
        }
    }

    /// Returns the vehicles that hold other claims than the ledgers will, once the mail has arrived.
    pub fn unmatched_claims(&self, occupancy: &Occupancy) -> Vec<AgentId> {
        // For each vehicle, one bit for each claim's number.
        let mut granted = BTreeMap::<_, u8>::new();
        for sector in self.iter() {
            for holder in sector.junctions.ledgers().flat_map(|it| it.holders()) {
                *granted.entry(holder.vehicle).or_default() |= 1 << holder.number;
            }
            for release in &sector.outbox.releases {
                *granted.entry(release.vehicle).or_default() &= !(1 << release.number);
            }
        }
        for claim in self.iter().flat_map(|it| &it.outbox.claims).filter(|it| it.is_inherited()) {
            *granted.entry(claim.vehicle).or_default() |= 1 << claim.number;
        }
        let vehicles = occupancy.queues.iter().flat_map(|it| it.presences());
        let unmatched = vehicles.filter(|it| it.live_claims != *granted.get(&it.id).unwrap_or(&0));
        unmatched.map(|it| it.id).collect()
    }
}
