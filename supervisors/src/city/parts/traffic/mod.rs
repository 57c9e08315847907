//! Runs the traffic simulation in the city, and passes its results on to the regions, the vehicles'
//! actors and the host.

pub mod buses;
mod collisions;
mod control;
pub mod crews;
pub mod parked_cars;
mod spawner;
mod vehicles;

use std::{ops::Deref, sync::Arc};

use glam::Vec3;
use serde::{Deserialize, Serialize};
pub use spawner::{VehicleRequest, VehicleSpawner, off_duty};
use townsfolk_actors::directory::AgentSource;
use townsfolk_messages::{
    AgentId, Cause, RegionId, Tick,
    driving::Remedy,
    event::EventData,
    fault::Supervisor,
    interrupt::Stimulus,
    reason::DespawnReason,
    tag::Tag,
    token::{COMMONS, Token},
    vehicle::Driven,
};
use townsfolk_traffic::{
    Fleet, RoadUsers, SeatLayout, TownState, Traffic, TrafficContext, TrafficEvent, TrafficFailure,
    VehicleRecord, VehicleSet,
};
use townsfolk_world::{
    bodies::PassengerPose, changes::WorldDiff, lod::tier::Tier, outline::VehicleOutline,
};
pub use vehicles::NewVehicle;

use super::{stimuli, streaming::Streaming, supervision::Part};
use crate::{ServiceError, city::context::CityContext, region::RegionCommand, workers::WorkerPool};

/// The bodies of all vehicles. Anyone may read the [`Traffic`] inside, but only these methods
/// change it.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CityTraffic {
    traffic: Traffic,
}

impl Deref for CityTraffic {
    type Target = Traffic;

    fn deref(&self) -> &Traffic {
        &self.traffic
    }
}

/// Gathers what the traffic needs to know of the town in this tick.
fn traffic_context(context: &CityContext, streaming: &Streaming) -> TrafficContext {
    let blackboard = &context.blackboard;
    let town = TownState {
        observers: streaming.observer_list().clone(),
        closures: blackboard.closures.clone(),
        is_unloaded: blackboard.is_unloaded.clone(),
        forced: streaming.forced().clone(),
        awaiting_collision: blackboard.awaiting_collision.clone(),
    };
    let static_data = context.static_data;
    TrafficContext {
        world: static_data.world.clone(),
        now: context.now,
        seed: static_data.seed,
        town,
    }
}

/// Returns the pose of whoever sits in a seat, at the end of this tick's step.
fn seat_pose(context: &CityContext, car: &VehicleRecord, seat: u16) -> PassengerPose {
    let world = context.world();
    let seats =
        SeatLayout { handling: &car.spec.handling, drive_on: world.settings.world.drive_on };
    let outlines = [context.now, context.now + 1].map(|tick| {
        let (middle, facing) = car.kinematics.at(tick);
        VehicleOutline { middle, facing, ..car.outline() }
    });
    let [position, next] = outlines.map(|outline| seats.seat(outline, seat));
    let velocity = if car.tier <= Tier::Mid {
        car.kinematics.velocity()
    } else {
        (next - position) / world.clock.step()
    };
    PassengerPose { position, velocity, heading: outlines[0].facing.to_angle(), tier: car.tier }
}

impl Part for CityTraffic {
    const NAME: Supervisor = Supervisor::Traffic;

    /// The vehicles and the junctions are durable, and the indices are rebuilt from them. A vehicle
    /// that was left with only a body, or only an actor, is removed.
    fn restart(&mut self, context: &mut CityContext) {
        // The indices do not depend on the observers, or on which regions are loaded.
        let town = traffic_context(context, &Streaming::new(0));
        self.traffic.restore(&town);
        let bodies = self.traffic.bodies().map(|body| body.record.id);
        for vehicle in bodies.filter(|&id| !context.is_alive(id)).collect::<Vec<_>>() {
            self.traffic.remove(vehicle, &town);
        }
        for (id, source) in context.directory.ids() {
            if source == Some(AgentSource::Vehicle) && self.traffic.get(id).is_none() {
                context.outbox.despawn_next_tick(id, DespawnReason::Removed, Cause::default());
            }
        }
        // A vehicle may have been admitted and never spawned, so everyone is counted again.
        context.start_population();
    }
}

impl CityTraffic {
    /// Rebuilds what a save leaves out, and puts the vehicles on the roads if those have changed.
    pub fn restore_after_load(&mut self, context: &mut CityContext, streaming: &Streaming) {
        self.traffic.restore(&traffic_context(context, streaming));
        // The routes of a new town's first frame must allow for the content's closures too.
        if context.now == Tick(0) {
            self.recheck_restriction_conditions(context, streaming);
        }
        self.pass_on_events(context, streaming);
    }

    /// The vehicles as the regions and the host's frames see them.
    pub fn fleet(&mut self) -> Arc<Fleet> {
        self.traffic.fleet()
    }

    /// Marks one of the host's blocks on the roads, after it has been set or lifted.
    pub fn update_block(&mut self, context: &CityContext, streaming: &Streaming, name: &str) {
        self.traffic.update_block(name, &traffic_context(context, streaming));
    }

    /// Takes up a changed world's settings and roads, as far as they differ.
    pub fn change_world(
        &mut self,
        context: &mut CityContext,
        streaming: &Streaming,
        diff: &WorldDiff,
    ) {
        self.traffic.change_world(&traffic_context(context, streaming), diff);
        self.pass_on_events(context, streaming);
    }

    /// Takes a region's report of the people who are on its roads.
    pub fn set_pedestrians(&mut self, context: &CityContext, region: RegionId, users: RoadUsers) {
        self.traffic.set_pedestrians(region, users, context.world(), context.now);
    }

    /// Has the workers step the sectors. Returns the panics that those have contained, other than
    /// the vehicles' own. `is_watched` says that the fleet will be read after this step.
    pub fn step(
        &mut self,
        context: &CityContext,
        streaming: &Streaming,
        workers: &mut WorkerPool,
        is_watched: bool,
    ) -> Result<Vec<TrafficFailure>, ServiceError> {
        let town = traffic_context(context, streaming);
        let Some((inputs, sectors)) = self.traffic.begin_step(town, is_watched) else {
            return Ok(Vec::new());
        };
        let stepped = workers.step_sectors(&inputs, sectors)?;
        Ok(self.traffic.finish_step(inputs, stepped))
    }

    /// Passes the results of a step on to the host, the vehicles' actors and the passengers.
    pub fn follow_step(&mut self, context: &mut CityContext, streaming: &Streaming) {
        self.pass_on_events(context, streaming);
        self.move_passengers(context);
    }

    /// Drops the last reports of the regions that have checked their roads in this tick. Each has a
    /// new report, unless nobody is on its roads any more.
    pub fn forget_pedestrians(&mut self, context: &CityContext) {
        for region in context.world().regions_on_slow_tick(context.now) {
            self.set_pedestrians(context, region, RoadUsers::default());
        }
    }

    /// Tells the region of each person in a vehicle where the person's seat now is.
    fn move_passengers(&self, context: &mut CityContext) {
        let now = context.now;
        let occupied = self.traffic.vehicles(VehicleSet::Occupied);
        for car in occupied.filter(|it| it.tier <= Tier::Mid || it.kinematics.has_woken(now)) {
            for (seat, person) in car.drive_command.occupants() {
                let pose = seat_pose(context, car, seat);
                if let Some(region) = context.directory.holding_region(person) {
                    context.outbox.command(region, RegionCommand::SetPassengerPose(person, pose));
                }
            }
        }
    }

    fn pass_on_events(&mut self, context: &mut CityContext, streaming: &Streaming) {
        for (vehicle, cause, event) in self.traffic.take_events() {
            if let Some(data) = self.handle_event(context, streaming, vehicle, cause, event) {
                context.outbox.emit(Some(vehicle), cause, data);
            }
        }
    }

    /// Counts one of the traffic's events and acts on it. Returns what the host should be told, if
    /// anything.
    fn handle_event(
        &mut self,
        context: &mut CityContext,
        streaming: &Streaming,
        vehicle: AgentId,
        cause: Cause,
        event: TrafficEvent,
    ) -> Option<EventData> {
        let totals = &mut *context.outbox.totals;
        match event {
            TrafficEvent::Granted { lane, slot } => {
                totals.claims_granted += 1;
                let token = Some(Token::JunctionPath(lane));
                return Some(EventData::ClaimGranted { place: COMMONS, slot, token });
            }
            TrafficEvent::Released { lane, slot, reason } => {
                totals.claims_ended += 1;
                let token = Some(Token::JunctionPath(lane));
                return Some(EventData::ClaimEnded { place: COMMONS, slot, token, reason });
            }
            TrafficEvent::Remedied(remedy) => {
                match remedy {
                    Remedy::LaneChange => totals.lane_changes += 1,
                    Remedy::Reroute => totals.reroutes += 1,
                    Remedy::Squeeze => totals.squeezes += 1,
                    _ => totals.rescues += 1,
                }
                if remedy == Remedy::Removal {
                    context.outbox.despawn_next_tick(vehicle, DespawnReason::Jammed, cause);
                }
                return Some(EventData::Remedied(remedy));
            }
            TrafficEvent::Gridlock(ring) => {
                totals.gridlocks += 1;
                return Some(EventData::Gridlock(ring));
            }
            TrafficEvent::Collided(other, speed) => {
                let event = collisions::collide(
                    context,
                    streaming,
                    &self.traffic,
                    [vehicle, other],
                    speed,
                    cause,
                );
                self.traffic.stun(other, &traffic_context(context, streaming));
                return event;
            }
            TrafficEvent::Horn(position) => {
                let command = &self.traffic.get(vehicle)?.drive_command;
                if !command.has_a_driver() && command.occupants().next().is_none() {
                    return None;
                }
                self.sound_horn(context, streaming, position, cause);
                return Some(EventData::Horn);
            }
            TrafficEvent::TripEnded { has_arrived } => {
                totals.trips_driven += u64::from(has_arrived);
                totals.trips_failed += u64::from(!has_arrived);
                totals.drives_failed += u64::from(!has_arrived);
            }
            TrafficEvent::GoalEnded { revision, end } => {
                context.send(vehicle, Driven(revision, end), cause)
            }
            TrafficEvent::CrossedNearTier => {}
            TrafficEvent::Abandoned => {
                context.outbox.despawn_next_tick(vehicle, DespawnReason::Abandoned, cause)
            }
            TrafficEvent::Failed(reason) => {
                if let Some(region) = context.directory.holding_region(vehicle) {
                    context
                        .outbox
                        .command(region, RegionCommand::FailVehicle { vehicle, reason, cause });
                }
            }
            TrafficEvent::MayHaveHitPedestrian => {
                collisions::run_over_pedestrians(context, &self.traffic, vehicle, cause)
            }
        }
        None
    }

    fn sound_horn(
        &self,
        context: &mut CityContext,
        streaming: &Streaming,
        position: Vec3,
        cause: Cause,
    ) {
        let settings = &context.world().settings;
        let horn = &settings.stimulus[&settings.traffic.horn];
        let kind = Tag::new(&horn.tag);
        let stimulus =
            Stimulus { kind, position, radius: horn.radius, strength: horn.strength, cause };
        stimuli::spread(context, streaming, &self.traffic, &[stimulus]);
    }
}
