//! The traffic of a whole town, as the city holds it between steps.

mod obstacles;
mod restrictions;
mod sectors;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use glam::Vec3;
use rpds::RedBlackTreeSetSync;
use serde::{Deserialize, Serialize};
use townsfolk_content::{MAX_DISTANCE, Restriction};
use townsfolk_messages::{
    AgentId, Cause, RegionId, Tick, driving::Remedy, intent::ReportedPose, vehicle::DriveCommand,
};
use townsfolk_world::{World, lod::tier::Tier};

use self::{
    obstacles::MarkedBlocks,
    restrictions::Restrictions,
    sectors::{Exchange, Sectors},
};
use crate::{
    events::{TrafficEvent, TrafficFailure, VehicleEvent},
    fleet::Fleet,
    inputs::{RoadState, TrafficContext, TrafficInputs},
    network::{DrivingNetwork, NO_EDGE},
    occupancy::{Location, MarkSource, Occupancy, RoadUsers},
    outbox::Outbox,
    pedestrians::TrafficHazards,
    recovery::Gridlocks,
    sector::Sector,
    shared::{RoadConditions, SignalStates, second_of},
    tiers,
    vehicle::{UnplacedVehicle, VehicleBody, VehicleOwner, VehiclePlacement, VehicleRecord},
};

/// The seconds between searches for gridlocks.
const GRIDLOCK_SEARCH_INTERVAL: f32 = 2.0;

/// Sets of vehicles that the city asks for often. They follow from the vehicles, and are not saved.
#[derive(Default)]
struct Roster {
    all: RedBlackTreeSetSync<AgentId>,
    /// The vehicles that have people in them.
    occupied: BTreeSet<AgentId>,
    /// The vehicles that are lent to someone.
    lent: BTreeSet<AgentId>,
    ambient: BTreeSet<AgentId>,
    police: BTreeSet<AgentId>,
}

impl Roster {
    /// Enters a vehicle in the sets that it belongs in, or with `None` removes it from all.
    fn update(&mut self, id: AgentId, record: Option<&VehicleRecord>) {
        match record {
            Some(_) if self.all.contains(&id) => {}
            Some(_) => self.all.insert_mut(id),
            None => _ = self.all.remove_mut(&id),
        }
        let set = |set: &mut BTreeSet<_>, belongs: fn(&VehicleRecord) -> bool| {
            _ = if record.is_some_and(belongs) { set.insert(id) } else { set.remove(&id) };
        };
        set(&mut self.occupied, |it| it.drive_command.occupants().next().is_some());
        set(&mut self.lent, |it| matches!(it.owner, VehicleOwner::Lent(Some(_))));
        set(&mut self.ambient, |it| it.owner == VehicleOwner::Ambient);
        set(&mut self.police, |it| it.spec.handling.police);
    }
}

/// Some of the town's vehicles.
#[derive(Clone, Copy)]
pub enum VehicleSet {
    Occupied,
    Lent,
    Ambient,
    Police,
}

/// Every vehicle and junction of a town, and the state of its roads.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Traffic {
    /// The fingerprint of the network that the edge ids belong to. It is absent until the town has
    /// had a vehicle.
    network_fingerprint: Option<u64>,
    sectors: Sectors,
    roads: RoadState,
    restrictions: Restrictions,
    gridlocks: Gridlocks,
    unplaced: Vec<UnplacedVehicle>,
    #[serde(skip)]
    network: Option<Arc<DrivingNetwork>>,
    #[serde(skip)]
    roster: Roster,
    #[serde(skip)]
    blocks: MarkedBlocks,
    /// The newest fleet, unless a vehicle has changed since.
    #[serde(skip)]
    fleet: Option<Arc<Fleet>>,
    #[serde(skip)]
    events: Vec<VehicleEvent>,
}

impl Traffic {
    pub fn is_empty(&self) -> bool {
        self.roster.all.is_empty()
    }

    fn location(&self, id: AgentId) -> Option<Location> {
        self.roads.occupancy.locations.get(&id).copied()
    }

    pub fn body(&self, id: AgentId) -> Option<&VehicleBody> {
        self.sectors.vehicle(self.location(id)?)
    }

    pub fn get(&self, id: AgentId) -> Option<&VehicleRecord> {
        self.body(id).map(|it| &it.record)
    }

    /// Returns every vehicle, in the order of their ids.
    pub fn bodies(&self) -> impl Iterator<Item = &VehicleBody> {
        self.roster.all.iter().filter_map(|&id| self.body(id))
    }

    /// Returns the vehicles of a set, in the order of their ids.
    pub fn vehicles(&self, set: VehicleSet) -> impl ExactSizeIterator<Item = &VehicleRecord> {
        let Roster { occupied, lent, ambient, police, .. } = &self.roster;
        [occupied, lent, ambient, police][set as usize]
            .iter()
            .map(|&id| self.get(id).expect("the roster has only vehicles"))
    }

    /// Returns the vehicles within `radius` metres of a position, in the order of their ids.
    pub fn around(&self, position: Vec3, radius: f32) -> Vec<&VehicleRecord> {
        let near = self
            .network
            .iter()
            .flat_map(|network| self.roads.occupancy.around(position, radius, network));
        let mut found: Vec<_> = near
            .filter(|it| it.position.distance(position) <= radius)
            .filter_map(|it| self.get(it.id))
            .collect();
        found.sort_unstable_by_key(|it| it.id);
        found
    }

    /// Returns the number of junction grants that are in force.
    pub fn grants(&self) -> u64 {
        self.sectors.iter().map(|it| it.junctions.grant_count() as u64).sum()
    }

    /// Returns the vehicles that a junction's ledger and the vehicle itself disagree about, for the
    /// audit.
    pub fn unmatched_claims(&self) -> Vec<AgentId> {
        let mut claims = BTreeMap::<_, [u8; 2]>::new();
        for sector in self.sectors.iter() {
            for holder in sector.junctions.ledgers().flat_map(|it| it.holders()) {
                claims.entry(holder.vehicle).or_default()[0] |= 1 << holder.number;
            }
            for release in &sector.outbox.releases {
                claims.entry(release.vehicle).or_default()[0] &= !(1 << release.number);
            }
        }
        for claim in
            self.sectors.iter().flat_map(|it| &it.outbox.claims).filter(|it| it.is_inherited())
        {
            claims.entry(claim.vehicle).or_default()[0] |= 1 << claim.number;
        }
        for presence in self.roads.occupancy.queues.iter().flat_map(|it| it.presences()) {
            claims.entry(presence.id).or_default()[1] = presence.live_claims;
        }
        claims
            .into_iter()
            .filter(|(id, [ledger, own])| ledger != own && self.get(*id).is_some())
            .map(|it| it.0)
            .collect()
    }

    /// Returns the vehicles as the regions and the host's frames see them.
    pub fn fleet(&mut self) -> Arc<Fleet> {
        let fleet = self.fleet.get_or_insert_with(|| {
            let locations = self.roads.occupancy.locations.clone();
            Arc::new(Fleet { pages: self.sectors.pages(), locations, ids: self.roster.all.clone() })
        });
        fleet.clone()
    }

    /// Returns what pedestrians must look out for, unless the town has no vehicles.
    pub fn hazards(&self) -> Option<TrafficHazards> {
        let RoadState { occupancy, signals, .. } = &self.roads;
        (!self.is_empty())
            .then(|| TrafficHazards { occupancy: occupancy.clone(), signals: signals.clone() })
    }

    /// Returns the network that the vehicles drive on, unless the town has never had a vehicle.
    pub fn network(&self) -> Option<&Arc<DrivingNetwork>> {
        self.network.as_ref()
    }

    pub fn signal_states(&self) -> Arc<SignalStates> {
        self.roads.signals.clone()
    }

    /// Returns the closures, speed zones and measured delays, for the host's route queries.
    pub fn road_conditions(&self) -> Arc<RoadConditions> {
        self.roads.conditions.clone()
    }

    pub fn restrictions(&self) -> &BTreeMap<String, Restriction> {
        self.restrictions.by_name()
    }

    pub fn take_events(&mut self) -> Vec<VehicleEvent> {
        std::mem::take(&mut self.events)
    }

    /// Runs `work` on the sectors, with the network. The first call derives that.
    fn exchange<T>(
        &mut self,
        context: &TrafficContext,
        work: impl FnOnce(&mut Sectors, &mut Exchange) -> T,
    ) -> T {
        if self.network.is_none() {
            self.move_to_network(context);
        }
        self.fleet = None;
        let network = self.network.as_deref().expect("the network has just been derived");
        work(&mut self.sectors, &mut Exchange { context, network, roads: &mut self.roads })
    }

    /// Rebuilds what is not saved, after a load or a panic.
    pub fn restore(&mut self, context: &TrafficContext) {
        self.roster = Roster::default();
        let is_same_network = self
            .network_fingerprint
            .is_some_and(|it| it == DrivingNetwork::of(&context.world).fingerprint);
        if is_same_network {
            self.index_roads(DrivingNetwork::of(&context.world), context);
            self.exchange(context, Sectors::publish_all);
            self.sectors
                .iter()
                .flat_map(|it| &it.vehicles)
                .for_each(|it| self.roster.update(it.record.id, Some(&it.record)));
        } else if self.network_fingerprint.is_some() || !self.unplaced.is_empty() {
            self.move_to_network(context);
        } else {
            self.restrictions
                .apply_all(&context.world.roads, Arc::make_mut(&mut self.roads.conditions));
        }
    }

    /// Takes up a changed world: its settings, and its roads if `is_ground_new`.
    pub fn change_world(&mut self, context: &TrafficContext, is_ground_new: bool) {
        match &self.network {
            Some(old)
                if !is_ground_new && old.has_same_sizes(&DrivingNetwork::of(&context.world)) => {}
            Some(_) => self.move_to_network(context),
            None => {
                return self
                    .restrictions
                    .apply_all(&context.world.roads, Arc::make_mut(&mut self.roads.conditions));
            }
        }
        for id in self.roster.all.clone().iter() {
            self.edit(*id, context, |body| body.adopt_settings(&context.world.settings.traffic));
        }
    }

    /// Starts an occupancy for a network, with all that is on the roads except the vehicles.
    fn index_roads(&mut self, network: Arc<DrivingNetwork>, context: &TrafficContext) {
        let mut occupancy = Occupancy::new(&network);
        obstacles::mark_objects(&context.world.roads, &network.edges, &mut occupancy.marks);
        for (&region, users) in self.roads.pedestrians.iter() {
            users.marks.iter().for_each(|&(edge, mark)| {
                occupancy.marks.add(MarkSource::Region(region), edge, mark)
            });
        }
        self.roads.occupancy = Arc::new(occupancy);
        self.restrictions
            .apply_all(&context.world.roads, Arc::make_mut(&mut self.roads.conditions));
        self.network_fingerprint = Some(network.fingerprint);
        self.network = Some(network);
        self.blocks = MarkedBlocks::default();
        self.update_blocks(context);
    }

    /// Moves every vehicle to the world's network. All grants end, and those that are in use are
    /// made again. A vehicle keeps its route if the edges of that are unchanged.
    fn move_to_network(&mut self, context: &TrafficContext) {
        let network = DrivingNetwork::of(&context.world);
        let old = self.network.take();
        let renumbering = old.as_ref().map(|old| old.renumbering(&network));
        let new_id = |edge| renumbering.as_ref()?(edge);
        let mut bodies = Vec::new();
        for sector in std::mem::replace(&mut self.sectors, Sectors::new(&network)).iter_mut() {
            sector.junctions.release_all(&mut self.events);
            bodies.append(&mut sector.vehicles);
        }
        Arc::make_mut(&mut self.roads.conditions).renumber(network.edges.link_count, new_id);
        self.roads.pedestrians = Arc::default();
        self.roads.signals = Arc::new(SignalStates::new(
            &network,
            old.as_deref().map(|it| (it, &*self.roads.signals)),
        ));
        self.index_roads(network.clone(), context);

        let mut outbox = Outbox::default();
        let around = self.roads.surroundings(context, &network);
        let mut bodies: Vec<_> =
            bodies.into_iter().map(|it| it.change_network(new_id, &around, &mut outbox)).collect();
        let unplaced = std::mem::take(&mut self.unplaced);
        bodies.extend(UnplacedVehicle::place_all(unplaced, &around, &mut outbox, &mut self.events));
        bodies.iter().for_each(|it| self.roster.update(it.record.id, Some(&it.record)));
        self.exchange(context, |sectors, exchange| {
            bodies.into_iter().for_each(|body| sectors.add(body, exchange));
            sectors.post(&mut outbox, &network.edges);
        });
    }

    /// Marks the host's blocks on the roads, after they have changed.
    pub fn update_blocks(&mut self, context: &TrafficContext) {
        if let Some(network) = &self.network {
            let marks = &mut Arc::make_mut(&mut self.roads.occupancy).marks;
            self.blocks.update(&context.town.closures, &context.world.roads, &network.edges, marks);
        }
    }

    /// Sets a speed zone or a closure, or with `None` lifts it.
    pub fn restrict(&mut self, name: String, restriction: Option<Restriction>, world: &World) {
        self.restrictions.set(
            name,
            restriction,
            &world.roads,
            Arc::make_mut(&mut self.roads.conditions),
        );
    }

    /// Replaces a region's report of the people on its roads.
    pub fn set_pedestrians(&mut self, region: RegionId, users: RoadUsers) {
        if users.is_empty() && !self.roads.pedestrians.contains_key(&region) {
            return;
        }
        let source = MarkSource::Region(region);
        let marks = &mut Arc::make_mut(&mut self.roads.occupancy).marks;
        let by_region = Arc::make_mut(&mut self.roads.pedestrians);
        by_region
            .remove(&region)
            .iter()
            .flat_map(|old| &old.marks)
            .for_each(|it| marks.clear(source, it.0));
        users.marks.iter().for_each(|&(edge, mark)| marks.add(source, edge, mark));
        by_region.extend((!users.is_empty()).then_some((region, users)));
    }

    /// Adds a vehicle. Returns where it is, unless there is no room for it.
    pub fn insert(
        &mut self,
        record: VehicleRecord,
        placement: VehiclePlacement,
        context: &TrafficContext,
    ) -> Option<Vec3> {
        let id = record.id;
        self.exchange(context, |sectors, exchange| {
            let around = exchange.roads.surroundings(context, exchange.network);
            let mut body = VehicleBody::place(record, placement, &around)?;
            let tier = tiers::tier_by_distance(&body, &context.town.observers, &around);
            body.record.tier = if body.record.is_hosted { tier } else { tier.max(Tier::Mid) };
            sectors.add(body, exchange);
            Some(())
        })?;
        self.update_roster(id);
        self.get(id).map(|it| it.kinematics.position)
    }

    /// Whether a bay near a position is free for a vehicle.
    pub fn can_park(
        &mut self,
        record: VehicleRecord,
        near: Vec3,
        context: &TrafficContext,
    ) -> bool {
        self.exchange(context, |_, exchange| {
            VehicleBody::can_park(
                record,
                near,
                &exchange.roads.surroundings(context, exchange.network),
            )
        })
    }

    pub fn remove(&mut self, id: AgentId, context: &TrafficContext) {
        if let Some(at) = self.location(id) {
            self.exchange(context, |sectors, exchange| sectors.remove(at, exchange));
            self.roster.update(id, None);
            // With no vehicle left there may be no next step, so the grants end now.
            let edges = &self.network.as_ref().expect("a vehicle was on it").edges;
            for sector in self
                .sectors
                .iter_mut()
                .filter(|it| it.outbox.releases.iter().any(|it| it.vehicle == id))
            {
                sector.outbox.claims.retain(|it| it.vehicle != id);
                for release in sector.outbox.releases.extract_if(.., |it| it.vehicle == id) {
                    sector.junctions.release(release, edges, &mut self.events);
                }
            }
        }
    }

    fn update_roster(&mut self, id: AgentId) {
        let record = self.location(id).and_then(|at| self.sectors.vehicle(at)).map(|it| &it.record);
        self.roster.update(id, record);
    }

    fn edit(
        &mut self,
        id: AgentId,
        context: &TrafficContext,
        change: impl FnOnce(&mut VehicleBody),
    ) {
        if let Some(at) = self.location(id) {
            self.exchange(context, |sectors, exchange| sectors.edit(at, exchange, change));
        }
    }

    /// Changes a vehicle, which is then stepped in the tick `from` even if it was asleep.
    fn wake_and_edit(
        &mut self,
        id: AgentId,
        from: Tick,
        context: &TrafficContext,
        change: impl FnOnce(&mut VehicleBody),
    ) {
        self.edit(id, context, |body| {
            body.wake(from, context.world.clock.step());
            change(body);
        });
    }

    /// Takes a vehicle actor's new drive command, which holds from the next tick.
    pub fn set_drive_command(
        &mut self,
        id: AgentId,
        command: Arc<DriveCommand>,
        cause: Cause,
        context: &TrafficContext,
    ) {
        let from = context.now + 1;
        self.wake_and_edit(id, from, context, |it| {
            it.set_drive_command(command, cause, &context.world.settings.traffic, from)
        });
        self.update_roster(id);
    }

    /// Takes a lent vehicle back. It stays where it is, with no owner.
    pub fn end_loan(&mut self, id: AgentId, context: &TrafficContext) {
        self.edit(id, context, |body| body.record.owner = VehicleOwner::Lent(None));
        self.update_roster(id);
    }

    /// Gives a body to the host's physics, or takes it back, before this tick's step.
    pub fn set_hosted(&mut self, id: AgentId, is_hosted: bool, context: &TrafficContext) {
        self.wake_and_edit(id, context.now, context, |body| body.set_hosted(is_hosted));
    }

    /// Takes the host's word on where a body that it moves is, before this tick's step.
    pub fn apply_host_report(
        &mut self,
        id: AgentId,
        report: &ReportedPose,
        context: &TrafficContext,
    ) {
        self.edit(id, context, |body| {
            body.apply_host_report(report, context.now, context.world.clock.step())
        });
    }

    /// Stops a vehicle for a few seconds, because another has run into it in this tick's step.
    pub fn stun(&mut self, id: AgentId, context: &TrafficContext) {
        self.wake_and_edit(id, context.now + 1, context, |body| {
            body.stun(context.now, context.world.clock.step())
        });
    }

    /// Makes a vehicle's next steps panic.
    pub fn inject_vehicle_fault(&mut self, id: AgentId, times: u32, context: &TrafficContext) {
        self.wake_and_edit(id, context.now, context, |body| body.inject_faults(times));
    }

    /// Makes the next step of the sector at a position panic.
    pub fn inject_sector_fault(&mut self, position: Vec3, context: &TrafficContext) {
        self.exchange(context, |sectors, it| {
            sectors.get_mut(it.network.sector_of(NO_EDGE, position)).must_panic = true
        });
    }

    /// Makes the junction group that is nearest to a position panic at its next claim.
    pub fn inject_junction_fault(&mut self, position: Vec3, context: &TrafficContext) {
        self.exchange(context, |sectors, exchange| {
            let edges = &exchange.network.edges;
            let nearest = context.world.roads.nearest_by(position, |at| {
                let edge = edges[edges.at(at.lane, at.along).0];
                edge.is_connector.then(|| (at.foot.distance(position), edge))
            });
            nearest
                .into_iter()
                .for_each(|edge| sectors.get_mut(edge.sector).junctions.inject_fault(edge.group));
        });
    }

    /// Begins a step. Returns the sectors that have work in this tick, and what they read. Step
    /// each of them, and give them all to [`finish_step`](Self::finish_step). If `is_watched`, the
    /// sectors publish their vehicles as they step.
    pub fn begin_step(
        &mut self,
        context: TrafficContext,
        is_watched: bool,
    ) -> Option<(Arc<TrafficInputs>, Vec<Box<Sector>>)> {
        let network = self.network.clone()?;
        self.share_out_near_budget(&context.world);
        let around = self.roads.surroundings(&context, &network);
        let stepped = self.sectors.take(|it| {
            let has_mail = !it.outbox.claims.is_empty() || !it.outbox.releases.is_empty();
            has_mail
                || it.must_panic
                || !it.vehicles.is_empty()
                    && (it.next_due <= context.now || it.beat(&around)[1] == 0)
        });
        if stepped.is_empty() {
            self.search_for_gridlocks(&context);
            return None;
        }
        self.fleet = None;
        Some((
            Arc::new(TrafficInputs { context, network, roads: self.roads.clone(), is_watched }),
            stepped,
        ))
    }

    /// Ends a step. Returns the panics that the sectors have contained, other than those of
    /// vehicles.
    pub fn finish_step(
        &mut self,
        inputs: Arc<TrafficInputs>,
        stepped: Vec<Box<Sector>>,
    ) -> Vec<TrafficFailure> {
        // The shared state is changed in place, once nothing else refers to it.
        let context =
            Arc::try_unwrap(inputs).map_or_else(|shared| shared.context.clone(), |it| it.context);
        let mut events = std::mem::take(&mut self.events);
        let mut failures = Vec::new();
        self.exchange(&context, |sectors, exchange| {
            sectors.commit(stepped, exchange, &mut events, &mut failures)
        });
        self.events = events;
        self.search_for_gridlocks(&context);
        failures
    }

    /// Gives the room that is left in the near tier to the sectors that have vehicles waiting for
    /// it.
    fn share_out_near_budget(&mut self, world: &World) {
        let is_unlimited = world.settings.tiers.near >= MAX_DISTANCE;
        let near: u32 = self.sectors.iter().map(|it| it.near_count).sum();
        let mut room = world.settings.traffic.near_budget.saturating_sub(near);
        // When there is room for every vehicle, nobody need wait a beat to be given its share.
        let has_room_for_all =
            is_unlimited || self.roster.all.size() <= world.settings.traffic.near_budget as usize;
        for demand in self.sectors.iter_mut().map(|it| &mut it.near_demand) {
            demand.allowance = if has_room_for_all { u32::MAX } else { demand.waiting.min(room) };
            room = room.saturating_sub(demand.allowance);
        }
    }

    /// Tells the members of each gridlock, and as a last resort removes one of them.
    fn search_for_gridlocks(&mut self, context: &TrafficContext) {
        let world = &context.world;
        if !context.now.0.is_multiple_of(world.clock.ticks(GRIDLOCK_SEARCH_INTERVAL).max(1)) {
            return;
        }
        Arc::make_mut(&mut self.roads.conditions)
            .forget_faded(second_of(context.now, world.clock.step()));
        let stalled = self
            .sectors
            .iter()
            .filter(|it| !it.vehicles.is_empty())
            .flat_map(|it| &it.stalled)
            .copied()
            .collect();
        let search = self.gridlocks.search(stalled);
        search
            .freed
            .into_iter()
            .for_each(|id| self.edit(id, context, |body| body.set_gridlocked(false)));
        for (cycle, is_new) in search.cycles {
            cycle.iter().for_each(|&id| self.edit(id, context, |body| body.set_gridlocked(true)));
            let members = || cycle.iter().filter_map(|&id| self.body(id));
            let event = |body: &VehicleBody, event| (body.record.id, body.record.cause, event);
            let report = members()
                .next()
                .filter(|_| is_new)
                .map(|it| event(it, TrafficEvent::Gridlock(cycle.clone())));
            let patience = world.clock.ticks(world.settings.traffic.remove_after);
            let is_hidden = |it: &VehicleBody| {
                !townsfolk_world::lod::observer::is_in_view(
                    it.record.kinematics.position,
                    &context.town.observers,
                    world,
                )
            };
            let is_overdue = members().any(|it| context.now.since(it.stands_since()) >= patience);
            let removable =
                members().filter(|it| is_overdue && it.record.is_spare() && is_hidden(it));
            let removal = removable
                // The longest vehicle is the likeliest cause.
                .min_by_key(|it| (!it.record.spec.handling.length.to_bits(), it.stands_since()))
                .map(|it| event(it, TrafficEvent::Remedied(Remedy::Removal)));
            self.events.extend(report.into_iter().chain(removal));
        }
    }
}
