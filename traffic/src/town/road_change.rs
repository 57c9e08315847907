//! Moves the sectors to a new network. Only the vehicles and the junctions that the change touches
//! notice it.

use std::collections::BTreeSet;

use townsfolk_messages::AgentId;

use super::sectors::Sectors;
use crate::{
    events::VehicleEvent,
    network::{DrivingNetwork, Renumbering},
    sector::Sector,
    vehicle::VehicleBody,
};

/// The sectors on a new network, and the vehicles that could not stay in them as they were.
pub struct MovedSectors {
    pub sectors: Sectors,
    /// The vehicles whose edges are still there, but whose grants have ended or whose sector is gone.
    pub reclaiming: Vec<VehicleBody>,
    /// The vehicles that were on an edge that is gone.
    pub lost: Vec<VehicleBody>,
}

impl MovedSectors {
    /// `events` is told of the grants that end.
    pub fn new(
        old: Sectors,
        ids: &Renumbering,
        network: &DrivingNetwork,
        events: &mut Vec<VehicleEvent>,
    ) -> Self {
        let mut old: Vec<_> = old.into_all().collect();
        let mut lost = Vec::new();
        let mut unsettled = BTreeSet::new();
        for sector in &mut old {
            let new_id = ids.sector(sector.id);
            lost.extend(sector.vehicles.extract_if(.., |it| it.renumber(ids, network).is_none()));
            let homeless = sector.vehicles.iter().filter(|it| !it.belongs_in(new_id, network));
            unsettled.extend(homeless.map(|it| it.record.id));
            // Such a claim has yet to reach a ledger, where its holder would be found.
            let inherited = sector.outbox.claims.iter().filter(|it| it.is_inherited());
            unsettled.extend(inherited.map(|it| it.vehicle));
            unsettled.extend(sector.junctions.renumber(ids, events));
        }
        unsettled.extend(lost.iter().map(|it| it.record.id));
        end_grants_of(&mut unsettled, &mut old, events);

        let mut moved = Self { sectors: Sectors::new(network), reclaiming: Vec::new(), lost };
        for mut sector in old {
            let is_unsettled = |id: AgentId| unsettled.contains(&id);
            moved
                .reclaiming
                .extend(sector.vehicles.extract_if(.., |it| is_unsettled(it.record.id)));
            if let Some(id) = ids.sector(sector.id) {
                sector.outbox.renumber(ids, &network.edges, is_unsettled);
                sector.take_id(id);
                moved.sectors.put_back(sector);
            }
        }
        moved
    }
}

/// Ends every grant of each junction at which one of these vehicles has any, and adds the other
/// holders to the vehicles. They can then all claim again, in the order that they had.
fn end_grants_of(
    vehicles: &mut BTreeSet<AgentId>,
    sectors: &mut [Box<Sector>],
    events: &mut Vec<VehicleEvent>,
) {
    let mut count = 0;
    while std::mem::replace(&mut count, vehicles.len()) < vehicles.len() {
        sectors.iter_mut().for_each(|it| it.junctions.end_grants_shared_with(vehicles, events));
    }
}
