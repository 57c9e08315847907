//! All the sectors of a town, and the serial work between two steps: passing on the vehicles, the
//! messages and the marks that cross from one sector to another.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, claim::ClaimEnd};
use townsfolk_world::lod::tier::Tier;

use crate::{
    events::{TrafficFailure, VehicleEvent},
    fleet::FleetPage,
    inputs::{RoadState, TrafficContext},
    junctions::{Answer, Decision, PathRelease},
    network::{DrivingNetwork, Edges},
    occupancy::{Location, MarkSource, Occupancy, Presence},
    outbox::Outbox,
    sector::Sector,
    shared::second_of,
    vehicle::VehicleBody,
};

/// The sectors, by id. One that a worker is stepping is absent.
#[derive(Default, Serialize, Deserialize)]
pub struct Sectors(Vec<Option<Box<Sector>>>);

/// What the work between two steps reads and writes, besides the sectors.
pub struct Exchange<'a> {
    pub context: &'a TrafficContext,
    pub network: &'a DrivingNetwork,
    pub roads: &'a mut RoadState,
}

impl Exchange<'_> {
    fn occupancy(&mut self) -> &mut Occupancy {
        Arc::make_mut(&mut self.roads.occupancy)
    }

    fn presence_of(&self, body: &VehicleBody) -> Presence {
        body.presence(&self.roads.surroundings(self.context, self.network))
    }

    fn set_noticeable(&mut self, id: AgentId, is_noticeable: bool) {
        let noticeable = &mut self.occupancy().noticeable;
        _ = if is_noticeable { noticeable.insert(id) } else { noticeable.remove(&id) };
    }

    fn add_marks(&mut self, body: &VehicleBody) {
        let marks = &mut self.occupancy().marks;
        body.marks()
            .iter()
            .for_each(|&(edge, mark)| marks.add(MarkSource::Vehicle(body.record.id), edge, mark));
    }

    fn set_location(&mut self, id: AgentId, sector: u16, index: usize) {
        Arc::make_mut(&mut self.occupancy().locations)
            .insert(id, Location { sector, index: index as u32 });
    }
}

impl Sectors {
    pub fn new(network: &DrivingNetwork) -> Self {
        Self(
            (0..network.sectors.all.len() as u16)
                .map(|id| Some(Box::new(Sector::new(id))))
                .collect(),
        )
    }

    pub fn iter(&self) -> impl Iterator<Item = &Sector> {
        self.0.iter().flatten().map(|it| &**it)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Sector> {
        self.0.iter_mut().flatten().map(|it| &mut **it)
    }

    pub fn get_mut(&mut self, id: u16) -> &mut Sector {
        self.0[usize::from(id)].as_mut().expect("no sector is away between two steps")
    }

    pub fn vehicle(&self, at: Location) -> Option<&VehicleBody> {
        self.0[usize::from(at.sector)].as_ref()?.vehicles.get(at.index as usize)
    }

    /// Takes out the sectors that `has_work` accepts, for the workers to step.
    #[expect(clippy::vec_box, reason = "a sector is large, and moves to a worker at every step")]
    pub fn take(&mut self, has_work: impl Fn(&Sector) -> bool) -> Vec<Box<Sector>> {
        self.0.iter_mut().filter_map(|it| it.take_if(|sector| has_work(sector))).collect()
    }

    /// Enters the vehicles that the sectors already have in an empty occupancy, after a load.
    pub fn publish_all(&mut self, exchange: &mut Exchange) {
        for sector in self.iter_mut() {
            for (index, body) in sector.vehicles.iter().enumerate() {
                let presence = exchange.presence_of(body);
                let edges = &exchange.network.edges;
                exchange.occupancy().queues[sector.index()].push(presence, edges);
                exchange.set_location(presence.id, sector.id, index);
                exchange.set_noticeable(presence.id, presence.notice != Default::default());
                exchange.add_marks(body);
            }
        }
    }

    /// Adds a vehicle that is new to the network.
    pub fn add(&mut self, mut body: VehicleBody, exchange: &mut Exchange) {
        body.update_marks(
            &mut Vec::new(),
            &exchange.roads.surroundings(exchange.context, exchange.network),
        );
        let presence = exchange.presence_of(&body);
        exchange.add_marks(&body);
        exchange.set_noticeable(presence.id, presence.notice != Default::default());
        self.put(
            exchange.network.sector_of(presence.edge(), presence.position),
            body,
            presence,
            exchange,
        );
    }

    /// Removes a vehicle from the town, and ends its claims.
    pub fn remove(&mut self, at: Location, exchange: &mut Exchange) {
        let (mut body, _) = self.take_vehicle(at, exchange);
        let id = body.record.id;
        Arc::make_mut(&mut exchange.occupancy().locations).remove(&id);
        body.marks()
            .iter()
            .for_each(|it| exchange.occupancy().marks.clear(MarkSource::Vehicle(id), it.0));
        exchange.set_noticeable(id, false);
        let mut releases = Vec::new();
        body.leave_lanes(Box::default(), ClaimEnd::HolderDespawned, &mut releases);
        self.post_releases(releases, &exchange.network.edges);
    }

    fn put(&mut self, id: u16, body: VehicleBody, presence: Presence, exchange: &mut Exchange) {
        let sector = self.get_mut(id);
        let index = sector.vehicles.len();
        let edges = &exchange.network.edges;
        exchange.occupancy().queues[usize::from(id)].push(presence, edges);
        exchange.set_location(presence.id, id, index);
        sector.page.iter_mut().for_each(|page| Arc::make_mut(page).set(index, &body));
        sector.next_due = if index == 0 { body.due() } else { sector.next_due.min(body.due()) };
        sector.near_count += u32::from(body.record.tier == Tier::Near);
        sector.vehicles.push(body);
    }

    fn take_vehicle(&mut self, at: Location, exchange: &mut Exchange) -> (VehicleBody, Presence) {
        let (sector, index) = (self.get_mut(at.sector), at.index as usize);
        let edges = &exchange.network.edges;
        let queues = &mut exchange.occupancy().queues[usize::from(at.sector)];
        let presence = queues.presences()[index];
        queues.swap_remove(index, edges);
        sector.page.iter_mut().for_each(|page| Arc::make_mut(page).swap_remove(index));
        let body = sector.vehicles.swap_remove(index);
        sector.near_count =
            sector.near_count.saturating_sub(u32::from(body.record.tier == Tier::Near));
        if let Some(moved) = sector.vehicles.get(index) {
            exchange.set_location(moved.record.id, at.sector, index);
        }
        (body, presence)
    }

    /// Changes a vehicle between two steps, and publishes the result.
    pub fn edit<T>(
        &mut self,
        at: Location,
        exchange: &mut Exchange,
        change: impl FnOnce(&mut VehicleBody) -> T,
    ) -> T {
        let (sector, index) = (self.get_mut(at.sector), at.index as usize);
        let body = &mut sector.vehicles[index];
        sector.near_count =
            sector.near_count.saturating_sub(u32::from(body.record.tier == Tier::Near));
        let result = change(body);
        sector.near_count += u32::from(body.record.tier == Tier::Near);
        sector.next_due = sector.next_due.min(body.due());
        sector.page.iter_mut().for_each(|page| Arc::make_mut(page).set(index, body));
        let presence = exchange.presence_of(body);
        let edges = &exchange.network.edges;
        let queues = &mut exchange.occupancy().queues[usize::from(at.sector)];
        let has_new_notice = queues.presences()[index].notice != presence.notice;
        queues.reinsert(index, presence, edges);
        if has_new_notice {
            exchange.set_noticeable(presence.id, presence.notice != Default::default());
        }
        result
    }

    /// Returns a sector's page of the fleet, and makes it if the step did not.
    pub fn pages(&mut self) -> Vec<Arc<FleetPage>> {
        let page = |it: &mut Sector| {
            it.page.get_or_insert_with(|| Arc::new(FleetPage::of(&it.vehicles))).clone()
        };
        self.iter_mut().map(page).collect()
    }

    /// Sends claims and releases to the sectors of their junctions.
    pub fn post(&mut self, outbox: &mut Outbox, edges: &Edges) {
        for claim in outbox.claims.drain(..) {
            self.get_mut(edges[claim.via[0].0].sector).outbox.claims.push(claim);
        }
        self.post_releases(outbox.releases.drain(..), edges);
    }

    fn post_releases(&mut self, releases: impl IntoIterator<Item = PathRelease>, edges: &Edges) {
        releases
            .into_iter()
            .for_each(|it| self.get_mut(edges[it.edge].sector).outbox.releases.push(it));
    }

    /// Takes back the sectors that have stepped, and passes on all that they report, in the order
    /// of their ids.
    #[expect(clippy::vec_box, reason = "a sector is large, and moves to a worker at every step")]
    pub fn commit(
        &mut self,
        mut stepped: Vec<Box<Sector>>,
        exchange: &mut Exchange,
        events: &mut Vec<VehicleEvent>,
        failures: &mut Vec<TrafficFailure>,
    ) {
        stepped.sort_unstable_by_key(|it| it.id);
        let second = second_of(exchange.context.now, exchange.context.world.clock.step());
        let mut mail = Outbox::default();
        let mut decisions = Vec::new();
        let mut departures = Vec::new();
        let occupancy = Arc::make_mut(&mut exchange.roads.occupancy);
        let conditions = Arc::make_mut(&mut exchange.roads.conditions);
        for mut sector in stepped {
            let Sector { id, report, outbox, vehicles, .. } = &mut *sector;
            std::mem::swap(&mut occupancy.queues[usize::from(*id)], &mut report.queues);
            for (index, old) in report.old_marks.drain(..) {
                let source = MarkSource::Vehicle(vehicles[index].record.id);
                old.iter().for_each(|it| occupancy.marks.clear(source, it.0));
                vehicles[index]
                    .marks()
                    .iter()
                    .for_each(|&(edge, mark)| occupancy.marks.add(source, edge, mark));
            }
            for (id, is_noticeable) in report.notices.drain(..) {
                _ = if is_noticeable {
                    occupancy.noticeable.insert(id)
                } else {
                    occupancy.noticeable.remove(&id)
                };
            }
            report.signals.drain(..).for_each(|(plan, state)| {
                Arc::make_mut(&mut exchange.roads.signals).set(plan, state)
            });
            outbox.delays.drain(..).for_each(|it| conditions.report(it, second));
            departures.extend(
                report.departures.drain(..).map(|(index, to)| (vehicles[index].record.id, to)),
            );
            decisions.append(&mut report.decisions);
            failures.append(&mut report.failures);
            events.append(&mut outbox.events);
            mail.claims.append(&mut outbox.claims);
            mail.releases.append(&mut outbox.releases);
            let index = sector.index();
            self.0[index] = Some(sector);
        }
        for (id, to) in departures {
            let (body, presence) =
                self.take_vehicle(exchange.roads.occupancy.locations[&id], exchange);
            self.put(to, body, presence, exchange);
        }
        decisions.into_iter().for_each(|it| self.deliver(it, &mut mail.releases, exchange));
        self.post(&mut mail, &exchange.network.edges);
    }

    /// Gives a junction's answer to a vehicle that was not being stepped with it.
    fn deliver(
        &mut self,
        Decision { claim, answer, .. }: Decision,
        releases: &mut Vec<PathRelease>,
        exchange: &mut Exchange,
    ) {
        let (network, now) = (exchange.network, exchange.context.now);
        match (exchange.roads.occupancy.locations.get(&claim.vehicle), answer) {
            (Some(&at), answer) => self.edit(at, exchange, |body| {
                body.take_answer(&claim, answer, &network.edges, now, releases)
            }),
            (None, Answer::Grant(_)) => releases.push(claim.release(ClaimEnd::HolderDespawned)),
            (None, Answer::Refusal(..)) => {}
        }
    }
}
