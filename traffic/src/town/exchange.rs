//! The serial work between two steps: adding, changing and removing vehicles, and passing on the
//! vehicles, the messages and the marks that cross from one sector to another.

use std::sync::Arc;

use townsfolk_messages::{AgentId, claim::ClaimEnd};

use super::sectors::Sectors;
use crate::{
    events::TrafficFailure,
    inputs::{RoadState, TrafficContext},
    junctions::{Answer, Decision},
    network::DrivingNetwork,
    occupancy::{Location, MarkSource, Occupancy, Presence},
    outbox::Outbox,
    sector::{Sector, supervision},
    shared::{Surroundings, second_of},
    vehicle::VehicleBody,
};

/// Changes the sectors and the occupancy together, so that the two agree.
pub struct Exchange<'a> {
    pub context: &'a TrafficContext,
    pub network: &'a DrivingNetwork,
    pub roads: &'a mut RoadState,
    pub sectors: &'a mut Sectors,
    /// The events for the city, and the mail that is posted to the sectors once the work is done.
    pub outbox: &'a mut Outbox,
}

impl Exchange<'_> {
    pub fn surroundings(&self) -> Surroundings<'_> {
        self.roads.surroundings(self.context, self.network)
    }

    pub fn body(&self, id: AgentId) -> Option<&VehicleBody> {
        self.sectors.vehicle(self.roads.occupancy.locations.get(id)?)
    }

    fn occupancy(&mut self) -> &mut Occupancy {
        Arc::make_mut(&mut self.roads.occupancy)
    }

    /// Enters the vehicles that the sectors already have in an empty occupancy, after a load.
    pub fn publish_all(&mut self) {
        for sector in self.sectors.iter_mut() {
            for body in &sector.vehicles {
                let presence = body.presence(&self.roads.surroundings(self.context, self.network));
                let occupancy = Arc::make_mut(&mut self.roads.occupancy);
                occupancy.marks.replace(MarkSource::Vehicle(presence.id), &[], body.marks());
                occupancy.push(sector.id, presence, &self.network.edges);
            }
        }
    }

    /// Adds a vehicle that is new to the network.
    pub fn add(&mut self, mut body: VehicleBody) {
        body.update_marks(&mut Vec::new(), &self.surroundings());
        let presence = body.presence(&self.surroundings());
        self.occupancy().marks.replace(MarkSource::Vehicle(presence.id), &[], body.marks());
        self.put(self.network.sector_of(presence.edge(), presence.position), body, presence);
    }

    /// Removes a vehicle from the town. Its grants end at once.
    pub fn remove(&mut self, id: AgentId) -> Option<VehicleBody> {
        let (mut body, _) = self.take(self.roads.occupancy.locations.get(id)?);
        self.occupancy().marks.replace(MarkSource::Vehicle(id), body.marks(), &[]);
        let edges = &self.network.edges;
        let mut releases = Vec::new();
        body.leave_lanes(Box::default(), ClaimEnd::HolderDespawned, &mut releases);
        for release in releases {
            let sector = self.sectors.get_mut(edges[release.edge].sector);
            sector.outbox.claims.retain(|it| it.vehicle != id);
            sector.junctions.release(release, edges, &mut self.outbox.events);
        }
        Some(body)
    }

    fn put(&mut self, sector: u16, body: VehicleBody, presence: Presence) {
        let edges = &self.network.edges;
        self.occupancy().push(sector, presence, edges);
        self.sectors.get_mut(sector).push(body);
    }

    fn take(&mut self, at: Location) -> (VehicleBody, Presence) {
        let edges = &self.network.edges;
        let presence = self.occupancy().swap_remove(at, edges);
        (self.sectors.get_mut(at.sector).swap_remove(at.index as usize), presence)
    }

    /// Changes a vehicle, if it exists, and publishes the result. A panic restarts the vehicle.
    pub fn edit(&mut self, id: AgentId, change: impl FnOnce(&mut VehicleBody)) {
        self.republish(id, |body, around, outbox| {
            supervision::supervise(body, around, outbox, |body, _| change(body));
        });
    }

    /// Runs `work` on a vehicle, if it exists, and then publishes the vehicle again.
    fn republish(
        &mut self,
        id: AgentId,
        work: impl FnOnce(&mut VehicleBody, &Surroundings, &mut Outbox),
    ) {
        let Some(at) = self.roads.occupancy.locations.get(id) else { return };
        let edges = &self.network.edges;
        let around = &self.roads.surroundings(self.context, self.network);
        let presence = self.sectors.get_mut(at.sector).edit(at.index as usize, |body| {
            work(body, around, self.outbox);
            supervision::supervise_and_retry(body, around, self.outbox, |it| it.presence(around))
        });
        self.occupancy().replace(at, presence, edges);
    }

    /// Takes back the sectors that have stepped, and passes on all that they report, in the order
    /// of their ids. Returns the panics that they have contained, other than those of vehicles.
    #[expect(clippy::vec_box, reason = "a sector is large, and moves to a worker at every step")]
    pub fn commit(&mut self, mut stepped: Vec<Box<Sector>>) -> Vec<TrafficFailure> {
        stepped.sort_unstable_by_key(|it| it.id);
        let second = second_of(self.context.now, self.context.world.clock.step());
        let mut departures = Vec::new();
        let mut decisions = Vec::new();
        let mut failures = Vec::new();
        let occupancy = Arc::make_mut(&mut self.roads.occupancy);
        for mut sector in stepped {
            let Sector { id, report, outbox, vehicles, .. } = &mut *sector;
            std::mem::swap(&mut occupancy.queues[usize::from(*id)], &mut report.queues);
            for (index, old) in report.old_marks.drain(..) {
                let body = &vehicles[index];
                occupancy.marks.replace(MarkSource::Vehicle(body.record.id), &old, body.marks());
            }
            report.notices.drain(..).for_each(|(id, notice)| occupancy.set_notice(id, notice));
            for (plan, state) in report.signals.drain(..) {
                Arc::make_mut(&mut self.roads.signals).set(plan, state);
            }
            for delay in outbox.delays.drain(..) {
                Arc::make_mut(&mut self.roads.conditions).report(delay, second, self.network);
            }
            departures.append(&mut report.departures);
            decisions.append(&mut report.decisions);
            failures.append(&mut report.failures);
            self.outbox.events.append(&mut outbox.events);
            self.outbox.claims.append(&mut outbox.claims);
            self.outbox.releases.append(&mut outbox.releases);
            self.sectors.put_back(sector);
        }
        for (id, to) in departures {
            let at = self.roads.occupancy.locations.get(id).expect("the vehicle has just stepped");
            let (body, presence) = self.take(at);
            self.put(to, body, presence);
        }
        decisions.into_iter().for_each(|it| self.deliver(it));
        failures
    }

    /// Gives a junction's answer to a vehicle that was not being stepped with it.
    fn deliver(&mut self, decision: Decision) {
        let id = decision.claim.vehicle;
        if matches!(decision.answer, Answer::Grant(_)) && self.body(id).is_none() {
            self.outbox.releases.push(decision.claim.release(ClaimEnd::HolderDespawned));
        }
        self.republish(id, |body, around, outbox| {
            supervision::deliver(decision, body, around, outbox)
        });
    }
}
