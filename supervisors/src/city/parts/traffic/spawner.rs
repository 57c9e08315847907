//! Decides how many ambient vehicles there should be, and queues what agents ask of vehicles.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, Cause, Name, PlaceId, ecology::GatheringStage, fault::Supervisor, impact::Blow,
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
    /// The stand-in driver of this vehicle has been pulled out, and is to become a person.
    SpawnDriver(AgentId, Cause),
    /// The same for the stand-in driver of a wreck, who then takes this blow.
    SpawnHurtDriver(AgentId, Arc<Blow>, Cause),
}

/// The demand for vehicles.
#[derive(Serialize, Deserialize)]
pub struct VehicleSpawner {
    /// The number of ambient vehicles before density: `traffic.vehicles`, or what the host has set.
    base_count: u32,
    requests: Vec<VehicleRequest>,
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
        Self { base_count: world.settings.traffic.vehicles, requests: Vec::new() }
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

impl Part for VehicleSpawner {
    const NAME: Supervisor = Supervisor::Vehicles;

    /// The count and the queued requests are durable, and nothing is derived from them.
    fn restart(&mut self, _: &mut CityContext) {}
}
