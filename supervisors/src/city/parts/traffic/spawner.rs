//! Decides how many ambient vehicles there should be, and queues what agents ask of vehicles.

use std::collections::BTreeSet;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::bus_lines;
use townsfolk_messages::{
    AgentId, Cause, Name, PlaceId, crew::Ejection, ecology::GatheringStage, fault::Supervisor,
    vehicle::DriveGoal,
};
use townsfolk_traffic::{Traffic, VehicleSet};
use townsfolk_world::World;

use crate::city::{
    context::CityContext,
    parts::{streaming::Streaming, supervision::Part},
};

/// Something that a turn has asked for, which the city does at the start of the next tick.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum VehicleRequest {
    /// `owner` needs a vehicle of this model parked near `from`, for a trip to `to`.
    Fetch { owner: AgentId, model: Name, from: Vec3, to: Vec3 },
    /// This agent no longer needs the vehicle that it was lent.
    Release(AgentId),
    /// One of this vehicle's stand-ins gets out, and is to become a person.
    SpawnDriver(AgentId, Cause, #[serde(default)] Ejection),
    /// This person, who is of this vehicle's crew, is to become a stand-in.
    BecomeStandIn { person: AgentId, vehicle: AgentId },
}

/// The demand for vehicles.
#[derive(Serialize, Deserialize)]
pub struct VehicleSpawner {
    /// The number of ambient vehicles before density: `traffic.vehicles`, or what the host has set.
    base_count: u32,
    requests: Vec<VehicleRequest>,
    /// The bus lines on which a bus is due, and has yet to find room on the road.
    #[serde(default)]
    overdue_lines: BTreeSet<Name>,
}

/// How the ambient traffic differs from its target. At most one of the two is not empty.
pub struct AmbientImbalance {
    /// The vehicles to despawn.
    pub surplus: Vec<AgentId>,
    /// How many vehicles to spawn.
    pub lacking: usize,
}

impl VehicleSpawner {
    pub fn new(world: &World) -> Self {
        Self {
            base_count: world.settings.traffic.vehicles,
            requests: Vec::new(),
            overdue_lines: BTreeSet::new(),
        }
    }

    pub fn base_count(&self) -> u32 {
        self.base_count
    }

    pub fn set_base_count(&mut self, count: u32) {
        self.base_count = count;
    }

    pub fn queue_request(&mut self, request: VehicleRequest) {
        self.requests.push(request);
    }

    pub fn take_requests(&mut self) -> Vec<VehicleRequest> {
        std::mem::take(&mut self.requests)
    }

    /// Returns the bus lines on which a bus is to set off now. It is called once a second.
    pub fn take_due_lines(&mut self, context: &CityContext) -> BTreeSet<Name> {
        let mut lines = std::mem::take(&mut self.overdue_lines);
        lines.extend(super::buses::lines_due(context));
        let has_stops = |line: &Name| context.static_data.bus_lines.stops_from(line, 0).len() >= 2;
        lines.retain(|line| has_stops(line) && bus_lines::is_running(line, context.situation()));
        lines
    }

    /// Has a bus that found no room tried again in the next second.
    pub fn delay_bus(&mut self, line: Name) {
        self.overdue_lines.insert(line);
    }

    /// A gathering whose kind has a `vehicle` gets one when it assembles, and gives it up when it
    /// rests.
    pub fn follow_gathering(
        &mut self,
        world: &World,
        cluster: AgentId,
        place: PlaceId,
        stage: GatheringStage,
    ) {
        let place = world.places.get(place);
        let kind = world.settings.scenario.get(&place.kind);
        let Some(model) = kind.and_then(|kind| kind.vehicle.clone()) else { return };
        let at = place.position;
        match stage {
            GatheringStage::Assembling => self.queue_request(VehicleRequest::Fetch {
                owner: cluster,
                model,
                from: at,
                to: at,
            }),
            GatheringStage::Resting => self.queue_request(VehicleRequest::Release(cluster)),
            _ => {}
        }
    }

    /// Compares the ambient traffic with its target. A surplus vehicle must be one that nobody
    /// uses, and unless `is_instant` it must be out of view.
    pub fn compare_with_target(
        &self,
        context: &CityContext,
        traffic: &Traffic,
        streaming: &Streaming,
        is_instant: bool,
    ) -> AmbientImbalance {
        let target = (self.base_count as f32 * context.situation().density(None)).round() as usize;
        let ambient = traffic.vehicles(VehicleSet::Ambient);
        let present = ambient.len();
        let expendable = ambient.filter(|car| {
            car.is_spare()
                && (is_instant || !streaming.is_in_view(car.kinematics.position, context.world()))
        });
        AmbientImbalance {
            surplus: expendable.map(|car| car.id).take(present.saturating_sub(target)).collect(),
            lacking: target.saturating_sub(present),
        }
    }
}

/// Returns the buses and dispatched patrols that have nothing more to do, and are out of view.
pub fn off_duty(context: &CityContext, traffic: &Traffic, streaming: &Streaming) -> Vec<AgentId> {
    let idle = traffic.vehicles(VehicleSet::Dispatched).filter(|car| {
        let command = &car.drive_command;
        car.is_spare()
            && command.goal == DriveGoal::Cruise
            && command.pursuit.is_none()
            && command.bus_trip.is_none()
            && !streaming.is_in_view(car.kinematics.position, context.world())
    });
    idle.map(|car| car.id).collect()
}

impl Part for VehicleSpawner {
    const NAME: Supervisor = Supervisor::Vehicles;

    /// The count and the queued requests are durable, and nothing is derived from them.
    fn restart(&mut self, _: &mut CityContext) {}
}
