//! The view through which a person joins a vehicle's crew, serves in it, and leaves it.

use std::sync::Arc;

use glam::Vec3;
use townsfolk_messages::{
    AgentId,
    city_request::CityRequest,
    crew::{CrewMember, SetCrew},
    identity,
    vehicle::DRIVER_SEAT,
};
use townsfolk_traffic::{CarView, DrivingNetwork};
use townsfolk_world::lod::tier::Tier;

use crate::{
    directory::AgentSource,
    npc::{NpcRecord, crew_task},
    turn::TurnContext,
};

/// A driver looks for a bay within this many metres of a spot that is as far ahead.
const BAY_SEARCH: f32 = 40.0;

/// The agent's part in a crew, which is the driver and the passenger whom the town has put in a vehicle.
pub struct Crew<'a> {
    pub(in crate::task) turn: &'a mut TurnContext,
    pub(in crate::task) record: &'a mut NpcRecord,
}

impl Crew<'_> {
    fn own_vehicle(&self) -> Option<&CarView> {
        self.turn.fleet().get(self.record.vehicle_seat()?.vehicle)
    }

    /// Whether the town may do with the agent as it likes, because the game has no interest in it.
    fn is_a_passer_by(&self) -> bool {
        self.turn.directory().source(self.turn.agent) == Some(AgentSource::Ambient)
            && !self.record.is_needed_by_host()
    }

    /// The agent's seat in a vehicle's crew, whether or not the agent is in it.
    pub fn seat_in(&self, vehicle: AgentId) -> Option<u16> {
        self.turn.fleet().get(vehicle)?.drive_command.crew.seat_of(self.turn.agent)
    }

    /// Turns the agent into a stand-in in the next tick, if the vehicle that it sits in has left the near tier
    /// and the game has no interest in the agent.
    pub fn become_a_stand_in_if_far(&mut self) {
        if let Some(vehicle) = self.own_vehicle().filter(|it| it.tier != Tier::Near).map(|it| it.id)
            && self.is_a_passer_by()
        {
            self.turn.send_to_city(CityRequest::BecomeStandIn(vehicle));
        }
    }

    /// A parking bay ahead, if the agent drives an ambient vehicle that has nothing better to do.
    pub fn bay_ahead(&self) -> Option<Vec3> {
        let vehicle = self.own_vehicle().filter(|it| it.is_ambient && !it.spec.handling.police)?;
        let ahead = vehicle.outline().point(BAY_SEARCH, 0.0);
        let network = DrivingNetwork::of(&self.turn.static_data.world);
        let mut bays = network.bays_around(ahead, BAY_SEARCH).map(|it| it.0);
        bays.find(|&bay| {
            self.turn.fleet().around(bay, vehicle.spec.handling.length).next().is_none()
        })
        .filter(|_| DrivingNetwork::fits_a_bay(vehicle.spec.handling.length))
    }

    /// The nearest of the street's parked cars within `radius` metres, if the agent is a passer-by who may
    /// drive off in one.
    pub fn parked_car(&self, radius: f32) -> Option<AgentId> {
        let here = self.turn.position();
        let near = self.turn.fleet().around(here, radius).filter(|it| {
            it.is_parked_car
                && it.drive_command.damage < 1.0
                && it.drive_command.seats.iter().all(Option::is_none)
        });
        let nearest = near.min_by_key(|it| it.kinematics.position.distance(here).to_bits());
        nearest.filter(|_| self.is_a_passer_by()).map(|it| it.id)
    }

    /// Makes the agent the crew of the vehicle whose wheel it is at. Its behaviour is then the task `crew`.
    pub fn join(&mut self) {
        let Some(seat) = self.record.vehicle_seat().filter(|it| it.index == DRIVER_SEAT) else {
            return;
        };
        let identity = self.record.identity.as_deref();
        let member = CrewMember {
            person: Some(self.turn.agent),
            appearance: Some(identity::appearance(self.turn.agent, identity)),
            model: identity.and_then(|it| it.model.clone()),
        };
        self.turn.send(seat.vehicle, SetCrew(Some(Box::new(member))));
        self.record.edit(self.turn).behaviour = Some(Arc::new(crew_task(seat.vehicle)));
    }

    /// Takes the agent out of a vehicle's crew, if it is still in it. The agent is then a passer-by.
    pub fn leave(&mut self, vehicle: Option<AgentId>) {
        vehicle.into_iter().for_each(|it| self.turn.send(it, SetCrew(None)));
        if self.record.is_crew() {
            self.record.edit(self.turn).behaviour = None;
            self.turn.send_to_city(CityRequest::LeftCrew);
        }
    }
}
