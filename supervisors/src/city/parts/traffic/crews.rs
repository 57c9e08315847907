//! Decides who is in a new vehicle's crew, and which of a crew may change between a stand-in and a person.

use glam::Vec3;
use townsfolk_actors::scenario::models;
use townsfolk_messages::{
    AgentId,
    crew::{Crew, CrewMember, Ejection},
    driving::StopReason,
};
use townsfolk_traffic::{
    DrivingNetwork, SeatLayout, Traffic, VehicleOwner, VehicleRecord, VehicleSet,
};
use townsfolk_world::{bodies::PassengerPose, lod::tier::Tier};

use super::seat_pose;
use crate::city::context::{CityContext, RandomStream};

/// A stand-in who is to become a person.
pub struct StandIn {
    pub vehicle: AgentId,
    pub seat: u16,
    pub member: CrewMember,
    pub is_an_officer: bool,
    /// The pose of the stand-in's seat.
    pub pose: PassengerPose,
}

impl StandIn {
    fn of(context: &CityContext, car: &VehicleRecord, seat: u16, member: &CrewMember) -> Self {
        Self {
            vehicle: car.id,
            seat,
            member: member.clone(),
            is_an_officer: car.spec.handling.police,
            pose: seat_pose(context, car, seat),
        }
    }
}

/// Draws the crew of a new vehicle. One of the town's patrols has two officers, and a share of the ambient
/// cars has a passenger.
pub(super) fn new_crew(context: &CityContext, car: &VehicleRecord) -> Crew {
    let settings = &context.world().settings;
    let handling = &car.spec.handling;
    let random = &mut context.random_for(RandomStream::Crews, car.id.to_bits());
    let has_a_passenger = match car.owner {
        _ if handling.seats < 2 || !DrivingNetwork::fits_a_bay(handling.length) => false,
        VehicleOwner::Host => false,
        _ => handling.police || random.chance(settings.traffic.passengers),
    };
    let officer = settings.archetype.get(&settings.police.officer).filter(|_| handling.police);
    let listed = officer.map_or(&[][..], |it| &it.models);
    let mut member = || CrewMember {
        model: models::choose(listed, None, context.situation(), random).ok().flatten(),
        ..CrewMember::default()
    };
    Crew::new(member(), has_a_passenger.then(member))
}

/// Returns the stand-ins of the vehicles in the near tier. A vehicle whose actor has failed keeps its own.
pub fn near_stand_ins(context: &CityContext, traffic: &Traffic) -> Vec<StandIn> {
    let near = traffic.vehicles(VehicleSet::NearWithStandIn);
    let running =
        near.filter(|car| car.drive_command.temporary_stop != Some(StopReason::Recovering));
    let stand_ins = running.flat_map(|car| {
        let command = &car.drive_command;
        let seated = command
            .crew
            .stand_ins()
            .filter(|it| command.seats.get(usize::from(it.0)) == Some(&None));
        seated.map(move |(seat, member)| StandIn::of(context, car, seat, member))
    });
    stand_ins.collect()
}

/// Returns a stand-in who gets out of a vehicle, with the spot outside its door.
pub fn ejected(context: &CityContext, car: &VehicleRecord, ejection: &Ejection) -> (StandIn, Vec3) {
    let drive_on = context.world().settings.world.drive_on;
    let seats = SeatLayout { handling: &car.spec.handling, drive_on };
    (
        StandIn::of(context, car, ejection.seat, &ejection.member),
        seats.door(car.outline(), ejection.seat),
    )
}

/// Returns the people of a vehicle's crew who are in their own seats, each with its seat.
pub fn seated(car: &VehicleRecord) -> impl Iterator<Item = (u16, AgentId)> {
    let command = &car.drive_command;
    command.occupants().filter(|&(seat, person)| command.crew.seat_of(person) == Some(seat))
}

/// Returns the seat in which a person may become a stand-in now, if there is one.
pub fn seat_to_leave_to_a_stand_in(car: &VehicleRecord, person: AgentId) -> Option<u16> {
    seated(car).find(|it| it.1 == person && car.tier != Tier::Near).map(|it| it.0)
}
