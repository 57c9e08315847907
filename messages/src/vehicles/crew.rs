//! The people whom the town puts in a vehicle, and the trip of a bus.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{AgentId, Name, Random, impact::Blow, vehicle::DRIVER_SEAT};

/// The sequence number of the grant of a seat to a stand-in who has become a person. The city makes such a
/// grant, and does not know the vehicle's own count.
pub const CREW_GRANT: u32 = 0;

/// One of a vehicle's crew. It is a person near an observer, and elsewhere a stand-in, who is no agent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CrewMember {
    /// The person that the member now is, whether in its seat or not. It is absent for a stand-in.
    pub person: Option<AgentId>,
    /// The seed of the member's looks, unless that follows from its vehicle and seat.
    pub appearance: Option<u32>,
    pub model: Option<Name>,
}

impl CrewMember {
    /// Returns the seed of the looks of the member who has this seat in this vehicle.
    pub fn appearance(&self, vehicle: AgentId, seat: u16) -> u32 {
        self.appearance
            .unwrap_or_else(|| Random::keyed([vehicle.to_bits(), seat.into()]).bits() as u32)
    }
}

/// The driver and the passenger whom the town has put in a vehicle, by their seats.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Crew([Option<CrewMember>; 2]);

impl Crew {
    pub fn new(driver: CrewMember, passenger: Option<CrewMember>) -> Self {
        Self([Some(driver), passenger])
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    pub fn member(&self, seat: u16) -> Option<&CrewMember> {
        self.0.get(usize::from(seat))?.as_ref()
    }

    /// Replaces the member who has a seat, and returns the old one. Only the first two seats can have one.
    pub fn set(&mut self, seat: u16, member: Option<CrewMember>) -> Option<CrewMember> {
        std::mem::replace(self.0.get_mut(usize::from(seat))?, member)
    }

    fn members(&self) -> impl Iterator<Item = (u16, &CrewMember)> {
        (0..).zip(&self.0).filter_map(|(seat, member)| Some((seat, member.as_ref()?)))
    }

    /// The members who are stand-ins, each with its seat.
    pub fn stand_ins(&self) -> impl Iterator<Item = (u16, &CrewMember)> {
        self.members().filter(|it| it.1.person.is_none())
    }

    /// The members who are people, each with its seat.
    pub fn people(&self) -> impl Iterator<Item = (u16, AgentId)> {
        self.members().filter_map(|(seat, member)| Some((seat, member.person?)))
    }

    pub fn seat_of(&self, person: AgentId) -> Option<u16> {
        self.people().find(|it| it.1 == person).map(|it| it.0)
    }

    pub fn has_stand_in(&self, seat: u16) -> bool {
        self.member(seat).is_some_and(|it| it.person.is_none())
    }

    /// Whether the crew's driver is at the wheel, given the person who sits in the driver's seat.
    pub fn is_driving(&self, at_the_wheel: Option<AgentId>) -> bool {
        self.member(DRIVER_SEAT).is_some_and(|it| it.person == at_the_wheel)
    }
}

/// A stand-in who is pulled out of a vehicle, or leaves a wreck.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ejection {
    pub seat: u16,
    pub member: CrewMember,
    /// The blow that the stand-in takes, if any.
    pub blow: Option<Arc<Blow>>,
}

/// How far a bus has got along its line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BusTrip {
    pub line: Name,
    /// The index among the line's stops of the one that the bus is heading for, or standing at.
    pub stop: u16,
    pub is_at_stop: bool,
}

/// Tells a vehicle that the sender, who is at its wheel, becomes its driver with these looks. With `None`,
/// the sender leaves the crew.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetCrew(pub Option<Box<CrewMember>>);

messages!(SetCrew);
