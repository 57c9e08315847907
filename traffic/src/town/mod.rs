//! The traffic of a whole town, as the city holds it between steps.

mod commands;
mod exchange;
mod gridlocks;
mod obstacles;
mod restrictions;
mod road_change;
mod roster;
mod sectors;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::{MAX_DISTANCE, Restriction};
use townsfolk_messages::{AgentId, RegionId, Tick, id::HOST};
use townsfolk_world::{World, changes::WorldDiff, lod::tier::Tier};

pub use self::roster::VehicleSet;
use self::{
    exchange::Exchange, obstacles::MarkedBlocks, restrictions::Restrictions,
    road_change::MovedSectors, roster::Roster, sectors::Sectors,
};
use crate::{
    events::{TrafficEvent, TrafficFailure, VehicleEvent},
    fleet::Fleet,
    inputs::{RoadState, TrafficContext, TrafficInputs},
    network::{DrivingNetwork, NO_EDGE, Renumbering},
    occupancy::{MarkSource, Occupancy, RoadUsers},
    outbox::Outbox,
    pedestrians::TrafficHazards,
    recovery::Gridlocks,
    sector::Sector,
    shared::{RoadConditions, SignalStates, second_of},
    tiers,
    vehicle::{UnplacedVehicle, VehicleBody, VehiclePlacement, VehicleRecord},
};

/// Drivers within this many metres before a lane are told at once that its speed limit, or an
/// object in it, has changed. Any other looks ahead when it enters its next edge.
const LIMIT_NOTICE: f32 = 100.0;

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
    /// The vehicles of a format 1 save, until they have been found on the lanes.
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
    /// The events that the city has yet to take. The rest is empty outside an exchange.
    #[serde(skip)]
    outbox: Outbox,
}

/// Queries.
impl Traffic {
    pub fn is_empty(&self) -> bool {
        self.roster.all.is_empty()
    }

    pub fn body(&self, id: AgentId) -> Option<&VehicleBody> {
        self.sectors.vehicle(self.roads.occupancy.locations.get(id)?)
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
        let ids = self.roster.sets[set as usize].iter();
        ids.map(|&id| self.get(id).expect("the roster has only vehicles"))
    }

    /// Returns the borrower of each vehicle that is lent.
    pub fn borrowers(&self) -> impl Iterator<Item = AgentId> {
        self.roster.loans.iter().map(|it| it.0)
    }

    /// Returns the vehicles that are lent to an agent.
    pub fn lent_to(&self, borrower: AgentId) -> impl Iterator<Item = &VehicleRecord> {
        let loans = self.roster.loans.range((borrower, AgentId::from_bits(0))..(borrower, HOST));
        loans.filter_map(|it| self.get(it.1))
    }

    /// Returns the vehicles within `radius` metres of a position, in the order of their ids.
    pub fn around(&self, position: Vec3, radius: f32) -> Vec<&VehicleRecord> {
        let Some(network) = &self.network else { return Vec::new() };
        let near = self.roads.occupancy.around(position, radius, network);
        let near = near.filter(|it| it.position.distance(position) <= radius);
        let mut found: Vec<_> = near.filter_map(|it| self.get(it.id)).collect();
        found.sort_unstable_by_key(|it| it.id);
        found
    }

    /// Returns the number of junction grants that are in force.
    pub fn grants(&self) -> u64 {
        let ledgers = self.sectors.iter().flat_map(|it| it.junctions.ledgers());
        ledgers.map(|it| it.grant_count() as u64).sum()
    }

    /// Returns the vehicles that a junction's ledger and the vehicle itself disagree about, for the
    /// audit.
    pub fn unmatched_claims(&self) -> Vec<AgentId> {
        self.sectors.unmatched_claims(&self.roads.occupancy)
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
}

/// The step.
impl Traffic {
    /// Begins a step. Returns the sectors that have work in this tick, and what they read. Step
    /// each of them, and give them all to [`finish_step`](Self::finish_step). If `is_watched`, the
    /// sectors publish their vehicles as they step.
    pub fn begin_step(
        &mut self,
        context: TrafficContext,
        is_watched: bool,
    ) -> Option<(Arc<TrafficInputs>, Vec<Box<Sector>>)> {
        let network = self.network.clone()?;
        let around = &self.roads.surroundings(&context, &network);
        let budget = around.rules.near_budget;
        let is_unlimited = context.world.settings.tiers.near >= MAX_DISTANCE
            || self.roster.all.size() <= budget as usize;
        let mut room = (!is_unlimited)
            .then(|| budget.saturating_sub(self.sectors.populated().map(|it| it.near_count).sum()));
        let populated_sectors = self.sectors.populated().count() as u32;
        let mut due = self.sectors.take_due(around);
        if due.is_empty() {
            self.run_periodic_checks(&context);
            return None;
        }
        due.iter_mut().for_each(|it| it.take_near_allowance(room.as_mut(), around));
        self.fleet = None;
        let roads = self.roads.clone();
        Some((
            Arc::new(TrafficInputs { context, network, roads, populated_sectors, is_watched }),
            due,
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
        let failures = self.exchange(&context, |it| it.commit(stepped));
        self.run_periodic_checks(&context);
        failures
    }

    pub fn take_events(&mut self) -> Vec<VehicleEvent> {
        let events: Vec<_> = self.outbox.events.drain(..).collect();
        for (id, ..) in events.iter().filter(|it| matches!(it.2, TrafficEvent::CrossedNearTier)) {
            let at = self.roads.occupancy.locations.get(*id);
            if let Some(body) = at.and_then(|at| self.sectors.vehicle(at)) {
                self.roster.declassify(&body.record);
                self.roster.classify(&body.record);
            }
        }
        events
    }

    fn run_periodic_checks(&mut self, context: &TrafficContext) {
        let clock = &context.world.clock;
        if context.now.0.is_multiple_of(clock.ticks(gridlocks::SEARCH_INTERVAL).max(1)) {
            let second = second_of(context.now, clock.step());
            Arc::make_mut(&mut self.roads.conditions).forget_faded(second);
            let mut known = std::mem::take(&mut self.gridlocks);
            self.exchange(context, |it| gridlocks::resolve(&mut known, it));
            self.gridlocks = known;
        }
    }

    /// Runs `work` on the sectors, and then posts its mail. The first call derives the network.
    fn exchange<T>(
        &mut self,
        context: &TrafficContext,
        work: impl FnOnce(&mut Exchange) -> T,
    ) -> T {
        if self.network.is_none() {
            self.move_to_network(context);
        }
        self.fleet = None;
        let Self { network, roads, sectors, outbox, .. } = self;
        let network = network.as_deref().expect("the network has just been derived");
        let result = work(&mut Exchange { context, network, roads, sectors, outbox });
        sectors.post(outbox, &network.edges);
        result
    }
}

/// Changes to the roads.
impl Traffic {
    /// Rebuilds what is not saved, after a load or a panic.
    pub fn restore(&mut self, context: &TrafficContext) {
        self.roster = Roster::default();
        let network = self.network_fingerprint.map(|_| DrivingNetwork::of(&context.world));
        match network.filter(|it| Some(it.fingerprint) == self.network_fingerprint) {
            Some(network) => {
                self.index_roads(network, context);
                self.exchange(context, |it| it.publish_all());
                let bodies = self.sectors.iter().flat_map(|it| &it.vehicles);
                bodies.for_each(|it| self.roster.add(&it.record));
            }
            None if self.network_fingerprint.is_none() && self.unplaced.is_empty() => {
                self.restrictions.apply_all(&context.world.roads, &mut self.roads.conditions)
            }
            None => self.move_to_network(context),
        }
    }

    /// Takes up a changed world. If its roads and settings are the same, only the vehicles near an
    /// object that has come or gone notice.
    pub fn change_world(&mut self, context: &TrafficContext, diff: &WorldDiff) {
        let Some(old) = &self.network else {
            if diff.has_new_roads {
                self.restore(context);
            }
            return;
        };
        let world = &context.world;
        let is_network_new = diff.has_new_roads
            || diff.has_new_settings && !old.has_same_sizes(&DrivingNetwork::of(world));
        if is_network_new {
            self.move_to_network(context);
        } else {
            self.change_objects(context, diff);
        }
        if diff.has_new_settings {
            for id in self.roster.all.clone().iter() {
                self.edit(*id, context, |body| body.adopt_settings(&world.settings.traffic));
            }
        }
    }

    /// Marks the objects that a change of world has brought, and unmarks those that it has taken. The
    /// drivers on and before their lanes are woken.
    fn change_objects(&mut self, context: &TrafficContext, diff: &WorldDiff) {
        let Some(DrivingNetwork { edges, .. }) = self.network.as_deref() else { return };
        let roads = &context.world.roads;
        let mut changed = Vec::new();
        for outline in &diff.removed_obstacles {
            let marks = &mut Arc::make_mut(&mut self.roads.occupancy).marks;
            changed.extend(obstacles::unmark_object(outline, roads, edges, marks));
        }
        for outline in &diff.added_obstacles {
            let marks = &mut Arc::make_mut(&mut self.roads.occupancy).marks;
            changed.extend(obstacles::mark_object(outline, roads, edges, marks));
        }
        let near = changed
            .into_iter()
            .flat_map(|it| self.roads.occupancy.on_or_before(it, LIMIT_NOTICE, edges));
        for id in near.map(|it| it.0.id).collect::<BTreeSet<_>>() {
            self.edit(id, context, |body| body.wake(context.now + 1, context.world.clock.step()));
        }
    }

    /// Starts an occupancy for a network, with all that is on the roads except the vehicles.
    fn index_roads(&mut self, network: Arc<DrivingNetwork>, context: &TrafficContext) {
        let mut occupancy = Occupancy::new(&network);
        for outline in context.world.vehicle_obstacles() {
            obstacles::mark_object(
                outline,
                &context.world.roads,
                &network.edges,
                &mut occupancy.marks,
            );
        }
        for (&region, users) in self.roads.pedestrians.iter() {
            occupancy.marks.replace(MarkSource::Region(region), &[], &users.marks);
        }
        self.roads.occupancy = Arc::new(occupancy);
        self.restrictions.apply_all(&context.world.roads, &mut self.roads.conditions);
        self.network_fingerprint = Some(network.fingerprint);
        self.network = Some(network);
        self.blocks = MarkedBlocks::default();
        context.town.closures.block_names().for_each(|name| self.update_block(name, context));
    }

    /// Moves the traffic to the world's network. A junction that has changed ends its grants, and
    /// their holders claim again. A vehicle keeps its route if the edges of that are unchanged.
    fn move_to_network(&mut self, context: &TrafficContext) {
        let network = DrivingNetwork::of(&context.world);
        let ids = &self
            .network
            .take()
            .map(|old| Renumbering::between(&old, &network))
            .unwrap_or_default();
        let old = std::mem::take(&mut self.sectors);
        let MovedSectors { sectors, reclaiming: mut bodies, lost } =
            MovedSectors::new(old, ids, &network, &mut self.outbox.events);
        self.sectors = sectors;
        self.roads.renumber(ids, &network);
        self.index_roads(network.clone(), context);
        self.exchange(context, |it| it.publish_all());

        let Self { roads, outbox, unplaced, .. } = self;
        let around = &roads.surroundings(context, &network);
        bodies.iter_mut().for_each(|it| it.reclaim(around, outbox));
        bodies.extend(lost.into_iter().map(|it| it.placed_afresh(around, outbox)));
        let mut ended = Vec::new();
        bodies.extend(UnplacedVehicle::place_all(
            std::mem::take(unplaced),
            around,
            outbox,
            &mut ended,
        ));
        outbox.events.append(&mut ended);
        bodies.iter().for_each(|it| self.roster.add(&it.record));
        self.exchange(context, |it| bodies.into_iter().for_each(|body| it.add(body)));
    }

    /// Marks one of the host's blocks on the roads, after it has been set or lifted.
    pub fn update_block(&mut self, name: &str, context: &TrafficContext) {
        if let Some(network) = &self.network {
            let marks = &mut Arc::make_mut(&mut self.roads.occupancy).marks;
            self.blocks.update(
                name,
                &context.town.closures,
                &context.world.roads,
                &network.edges,
                marks,
            );
        }
    }

    /// Sets a speed zone or a closure, or with `None` lifts it. The drivers on and before each lane
    /// whose limit has changed are told.
    pub fn restrict(&mut self, name: String, new: Option<Restriction>, context: &TrafficContext) {
        let conditions = Arc::make_mut(&mut self.roads.conditions);
        let lanes = self.restrictions.set(name, new, &context.world.roads, conditions);
        let Some(DrivingNetwork { edges, .. }) = self.network.as_deref() else { return };
        let changed = lanes.into_iter().flat_map(|lane| edges.of_lane.of(lane));
        let near =
            changed.flat_map(|&it| self.roads.occupancy.on_or_before(it, LIMIT_NOTICE, edges));
        for id in near.map(|it| it.0.id).collect::<BTreeSet<_>>() {
            self.edit(id, context, VehicleBody::note_new_limits);
        }
    }

    /// Replaces a region's report of the people on its roads.
    pub fn set_pedestrians(
        &mut self,
        region: RegionId,
        users: RoadUsers,
        world: &World,
        now: Tick,
    ) {
        if users.is_empty() && !self.roads.pedestrians.contains_key(&region) {
            return;
        }
        users.calls.iter().for_each(|&it| self.sectors.get_mut(it.sector).outbox.calls.push(it));
        for &crossing in &users.buttons {
            Arc::make_mut(&mut self.roads.signals).press_button(crossing, world, now);
        }
        let by_region = Arc::make_mut(&mut self.roads.pedestrians);
        let old = by_region.remove(&region).unwrap_or_default();
        let marks = &mut Arc::make_mut(&mut self.roads.occupancy).marks;
        marks.replace(MarkSource::Region(region), &old.marks, &users.marks);
        by_region.extend((!users.is_empty()).then_some((region, users)));
    }
}

/// Changes to the vehicles.
impl Traffic {
    /// Adds a vehicle. Returns where it is, unless there is no room for it.
    pub fn insert(
        &mut self,
        record: VehicleRecord,
        placement: VehiclePlacement,
        context: &TrafficContext,
    ) -> Option<Vec3> {
        let body = self.exchange(context, |exchange| {
            let around = &exchange.surroundings();
            let mut body = VehicleBody::place(record, placement, around)?;
            let tier = tiers::tier_by_distance(&body, &context.town.observers, around);
            body.record.tier = if body.record.is_hosted { tier } else { tier.max(Tier::Mid) };
            Some(body)
        })?;
        let position = body.record.kinematics.position;
        let id = body.record.id;
        self.roster.add(&body.record);
        self.exchange(context, |it| it.add(body));
        self.wake_queue_of(id, context);
        Some(position)
    }

    /// Wakes the others on a new vehicle's edge, who may be asleep on their way past its place.
    fn wake_queue_of(&mut self, id: AgentId, context: &TrafficContext) {
        let occupancy = &self.roads.occupancy;
        let edge = occupancy.find(id).map(|it| it.edge()).filter(|&it| it != NO_EDGE);
        let Some((edge, network)) = edge.zip(self.network.as_deref()) else { return };
        let moving = occupancy.queue(&network.edges[edge]).filter(|it| it.speed != 0.0);
        for other in moving.map(|it| it.id).collect::<Vec<_>>() {
            self.edit(other, context, |body| {
                body.wake(context.now + 1, context.world.clock.step())
            });
        }
    }

    /// Whether a bay near a position is free for a vehicle.
    pub fn can_park(
        &mut self,
        record: VehicleRecord,
        near: Vec3,
        context: &TrafficContext,
    ) -> bool {
        self.exchange(context, |it| VehicleBody::can_park(record, near, &it.surroundings()))
    }

    pub fn remove(&mut self, id: AgentId, context: &TrafficContext) {
        if self.body(id).is_some()
            && let Some(body) = self.exchange(context, |it| it.remove(id))
        {
            self.roster.remove(&body.record);
        }
    }

    /// Changes a vehicle, if it exists. A panic in `change` restarts that vehicle.
    fn edit(
        &mut self,
        id: AgentId,
        context: &TrafficContext,
        change: impl FnOnce(&mut VehicleBody),
    ) {
        if self.body(id).is_some() {
            self.exchange(context, |it| it.edit(id, change));
        }
    }

    /// Like [`edit`](Self::edit), for a change of a vehicle's owner, occupants or tier.
    fn edit_and_classify(
        &mut self,
        id: AgentId,
        context: &TrafficContext,
        change: impl FnOnce(&mut VehicleBody),
    ) {
        let Some(at) = self.roads.occupancy.locations.get(id) else { return };
        self.sectors.vehicle(at).inspect(|it| self.roster.declassify(&it.record));
        self.edit(id, context, change);
        self.sectors.vehicle(at).inspect(|it| self.roster.classify(&it.record));
    }
}
