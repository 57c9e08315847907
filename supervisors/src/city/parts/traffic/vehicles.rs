//! Adds vehicles to the town and removes them. The population supervisor admits each one first.

use std::sync::Arc;

use actix::MailboxError;
use glam::Vec3;
use townsfolk_actors::{directory::AgentSource, vehicle::VehicleActor};
use townsfolk_messages::{
    AgentId, Cause, Name,
    crew::{BusTrip, Crew},
    event::EventData,
    grant_table::GrantTable,
    reason::{BodyReturn, SpawnReason},
    token::COMMONS,
};
use townsfolk_traffic::{VehicleOwner, VehiclePlacement, VehicleRecord, VehicleSpec};
use townsfolk_world::World;

use super::{CityTraffic, crews, traffic_context};
use crate::{
    CheckedVehicleSpawn,
    city::{
        context::{CityContext, CommandFailure, RandomStream, SpawnOrigin},
        parts::{places, streaming::Streaming},
    },
    ledger::LedgerAccount,
    region::Agent,
};

/// The most ambient vehicles that are spawned at one time, while anyone may be watching.
const MAX_SPAWNS_AT_ONCE: usize = 64;
/// After this many failed spawns in a row, the roads or the budget are taken to be full.
const MAX_FAILURES_IN_A_ROW: u32 = 16;

/// A vehicle that the town puts out by itself.
pub struct NewVehicle {
    pub model: Name,
    pub placement: VehiclePlacement,
    pub owner: VehicleOwner,
    pub bus_trip: Option<BusTrip>,
}

impl NewVehicle {
    pub fn new(model: Name, placement: VehiclePlacement, owner: VehicleOwner) -> Self {
        Self { model, placement, owner, bus_trip: None }
    }
}

/// The specification of a nameless vehicle, if the content has this model.
fn spec_of(world: &World, model: &Name) -> Option<VehicleSpec> {
    let handling = *world.settings.vehicle.get(model)?;
    Some(VehicleSpec {
        model: model.clone(),
        name: None,
        game_tag: 0,
        is_unlocked: false,
        handling,
    })
}

impl CityTraffic {
    /// Carries out the host's `spawn_vehicle` command.
    pub async fn spawn_for_host(
        &mut self,
        context: &mut CityContext<'_>,
        streaming: &Streaming,
        spawn: CheckedVehicleSpawn,
        cause: Cause,
    ) -> Result<Result<(), CommandFailure>, MailboxError> {
        self.spawn(context, streaming, spawn, (VehicleOwner::Host, None), cause).await
    }

    /// Tries to spawn `count` ambient vehicles of random models. With `is_instant` they may appear
    /// in plain view, and all at once.
    pub async fn spawn_ambient(
        &mut self,
        context: &mut CityContext<'_>,
        streaming: &Streaming,
        count: usize,
        is_instant: bool,
    ) -> Result<(), MailboxError> {
        let world = context.world();
        let models = &world.settings.vehicle;
        let mut random = context.random(RandomStream::Vehicles);
        let mut failures = 0;
        for _ in 0..if is_instant { count } else { count.min(MAX_SPAWNS_AT_ONCE) } {
            let index = random.weighted(models.values().map(|model| model.weight));
            let Some(model) = index.and_then(|index| models.keys().nth(index)) else { break };
            let placement = VehiclePlacement::Anywhere { may_be_seen: is_instant };
            let new = NewVehicle::new(model.clone(), placement, VehicleOwner::Ambient);
            let is_spawned = self.spawn_own(context, streaming, new).await?.is_some();
            failures = if is_spawned { 0 } else { failures + 1 };
            if failures == MAX_FAILURES_IN_A_ROW {
                break;
            }
        }
        Ok(())
    }

    /// Parks a vehicle near `from` and lends it to `owner`. Nothing is spawned if the owner has a
    /// vehicle nearby already, or if there is nowhere to park at `to`.
    pub async fn lend_vehicle(
        &mut self,
        context: &mut CityContext<'_>,
        streaming: &Streaming,
        owner: AgentId,
        model: &Name,
        [from, to]: [Vec3; 2],
    ) -> Result<(), MailboxError> {
        let world = context.world();
        let Some(spec) = spec_of(world, model) else { return Ok(()) };
        let loan = VehicleOwner::Lent(Some(owner));
        let is_at_hand = |car: &VehicleRecord| {
            car.kinematics.position.distance(from) <= world.settings.traffic.parking_radius
        };
        if self.traffic.lent_to(owner).any(is_at_hand) {
            return Ok(());
        }
        // The vehicle has no id yet, so the search for a bay is made in its borrower's name.
        let trial = VehicleRecord::new(owner, Arc::new(spec), loan, 1.0, Cause::default());
        if !self.traffic.can_park(trial, to, &traffic_context(context, streaming)) {
            return Ok(());
        }
        self.end_loans(context, streaming, owner);
        let placement =
            VehiclePlacement::Parked { near: from, may_be_seen: places::is_opening_scene(context) };
        self.spawn_own(context, streaming, NewVehicle::new(model.clone(), placement, loan))
            .await
            .map(drop)
    }

    /// Takes back the vehicles that are lent to an agent. They stay where they are, with no owner.
    pub fn end_loans(&mut self, context: &CityContext, streaming: &Streaming, borrower: AgentId) {
        self.traffic.end_loans(borrower, &traffic_context(context, streaming));
    }

    /// Takes back the vehicles whose borrowers have despawned.
    pub fn end_orphaned_loans(&mut self, context: &CityContext, streaming: &Streaming) {
        let gone = self.traffic.borrowers().filter(|&it| !context.is_alive(it));
        for borrower in gone.collect::<Vec<_>>() {
            self.end_loans(context, streaming, borrower);
        }
    }

    /// Removes the body of a vehicle that has despawned.
    pub fn remove_vehicle(
        &mut self,
        context: &mut CityContext,
        streaming: &Streaming,
        vehicle: AgentId,
    ) {
        if let Some(car) = self.traffic.get(vehicle).filter(|car| car.is_hosted) {
            let position = car.kinematics.position;
            let returned = EventData::BodyReturned { position, reason: BodyReturn::Despawned };
            context.outbox.emit(Some(vehicle), Cause::default(), returned);
        }
        self.traffic.remove(vehicle, &traffic_context(context, streaming));
        context.population.remove_vehicle();
        self.pass_on_events(context, streaming);
    }

    /// Spawns one of the town's own vehicles, if the roads and the budget have room for it.
    pub async fn spawn_own(
        &mut self,
        context: &mut CityContext<'_>,
        streaming: &Streaming,
        NewVehicle { model, placement, owner, bus_trip }: NewVehicle,
    ) -> Result<Option<AgentId>, MailboxError> {
        let Some(spec) = spec_of(context.world(), &model) else { return Ok(None) };
        let id = context.ids.allocate();
        let has_stand_in = matches!(owner, VehicleOwner::Ambient | VehicleOwner::Dispatched);
        let spawn = CheckedVehicleSpawn { id, spec, placement, has_stand_in, is_hosted: false };
        let spawned =
            self.spawn(context, streaming, spawn, (owner, bus_trip), Cause::default()).await?;
        if spawned.is_err() {
            context.ids.recycle(id, AgentSource::Vehicle);
        }
        Ok(spawned.ok().map(|()| id))
    }

    /// Puts a vehicle's body on the road, and spawns its actor.
    async fn spawn(
        &mut self,
        context: &mut CityContext<'_>,
        streaming: &Streaming,
        spawn: CheckedVehicleSpawn,
        (owner, bus_trip): (VehicleOwner, Option<BusTrip>),
        cause: Cause,
    ) -> Result<Result<(), CommandFailure>, MailboxError> {
        let CheckedVehicleSpawn { id, spec, placement, has_stand_in, is_hosted } = spawn;
        if spec.name.as_ref().is_some_and(|name| context.is_name_taken(name)) {
            return Ok(Err(CommandFailure::NameTaken));
        }
        if !context.admit_vehicle().await? {
            return Ok(Err(CommandFailure::OverBudget));
        }
        let spec = Arc::new(spec);
        let spread = context.world().settings.traffic.spread;
        let speed_factor =
            1.0 + context.random_for(RandomStream::Body, id.to_bits()).between(-spread, spread);
        let mut car = VehicleRecord::new(id, spec.clone(), owner, speed_factor, cause);
        car.is_hosted = is_hosted;
        let crew = if has_stand_in { crews::new_crew(context, &car) } else { Crew::default() };
        let command = Arc::make_mut(&mut car.drive_command);
        command.crew = crew.clone();
        command.bus_trip = bus_trip.clone();
        let inserted = self.traffic.insert(car, placement, &traffic_context(context, streaming));
        let Some(position) = inserted else {
            context.population.remove_vehicle();
            return Ok(Err(CommandFailure::NoRoom));
        };

        if let Some(name) = &spec.name {
            context.register_name(id, name);
        }
        let agent = Agent::Vehicle(VehicleActor::new(crew, bus_trip).into());
        let grants = GrantTable::with_slots(spec.handling.seats.into());
        let reason = match owner {
            VehicleOwner::Ambient => SpawnReason::Ambient,
            VehicleOwner::Host => SpawnReason::Host,
            VehicleOwner::Lent(_) => SpawnReason::Fetched,
            VehicleOwner::Parked => SpawnReason::Parked,
            VehicleOwner::Dispatched => SpawnReason::Dispatched,
        };
        let origin = SpawnOrigin { reason, ..SpawnOrigin::unbudgeted(AgentSource::Vehicle, cause) };
        let account = LedgerAccount { place: COMMONS, grants };
        context.add_bodiless_agent(id, agent, position, Some(account), &origin);
        Ok(Ok(()))
    }
}
