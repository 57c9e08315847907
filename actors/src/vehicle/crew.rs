//! A vehicle's crew: the driver and the passenger whom the town has put in it. They change between stand-ins
//! and people, get out and come back, and leave for good.

use std::sync::Arc;

use actix::Handler;
use townsfolk_messages::{
    AgentId,
    city_request::CityRequest,
    crew::{Crew, CrewMember, Ejection, SetCrew},
    grant_table::GrantTable,
    impact::Blow,
    vehicle::DRIVER_SEAT,
};

use super::VehicleActor;
use crate::turn::TurnContext;

impl VehicleActor {
    pub fn crew(&self) -> &Crew {
        &self.record.crew
    }

    /// Whether the crew's driver is at the wheel, as a stand-in or as a person.
    pub(super) fn is_crew_driving(&self) -> bool {
        self.record.crew.is_driving(self.occupant(DRIVER_SEAT))
    }

    /// Makes a member of the crew a person, or with `None` a stand-in. `grants` has that change already. This
    /// runs no code that can fail, so the region calls it whether or not the actor is running.
    pub fn change_crew(
        &mut self,
        seat: u16,
        person: Option<AgentId>,
        grants: GrantTable,
        turn: &mut TurnContext,
    ) {
        self.grant_table = grants;
        let crew = &mut self.edit_record(turn).crew;
        let member = crew.member(seat).map(|it| CrewMember { person, ..it.clone() });
        crew.set(seat, member);
    }

    /// The first seat whose member of the crew is a person, and is not in it.
    pub(super) fn seat_of_absent_crew(&self) -> Option<u16> {
        let mut people = self.record.crew.people();
        people.find(|&(seat, person)| self.occupant(seat) != Some(person)).map(|it| it.0)
    }

    /// Gives up on a member of the crew who has been away for too long, is gone, or has lost its seat.
    pub(super) fn review_crew(&mut self, turn: &mut TurnContext) {
        let absent = self.seat_of_absent_crew();
        if absent != self.record.absence.map(|it| it.0) {
            let waits = turn.static_data.world.settings.traffic.crew_waits;
            let absence = absent.map(|seat| (seat, turn.tick_after(waits[usize::from(seat)])));
            self.edit_record(turn).absence = absence;
        }
        let Some((seat, until)) = self.record.absence else { return };
        let person = self.record.crew.member(seat).and_then(|it| it.person);
        let is_gone = person.is_none_or(|it| turn.directory().holding_region(it).is_none());
        if is_gone || until <= turn.now || self.occupant(seat).is_some() {
            self.dismiss(seat, turn);
            self.review_crew(turn);
        }
    }

    /// Takes the member with a seat out of the crew. Without its driver there is no crew, and no bus trip.
    pub(super) fn dismiss(&mut self, seat: u16, turn: &mut TurnContext) {
        let record = self.edit_record(turn);
        if seat == DRIVER_SEAT {
            record.crew = Crew::default();
            record.bus_trip = None;
        } else {
            record.crew.set(seat, None);
        }
    }

    /// Dismisses the member with a seat, and with the driver the whole crew. They get out in fright, and a
    /// stand-in becomes a person who takes `blow`.
    pub(super) fn eject_crew(
        &mut self,
        seat: u16,
        blow: Option<Arc<Blow>>,
        turn: &mut TurnContext,
    ) {
        let crew = self.record.crew.clone();
        let is_leaving = |other: u16| other == seat || seat == DRIVER_SEAT;
        for (seat, member) in crew.stand_ins().filter(|it| is_leaving(it.0)) {
            let ejection = Ejection { seat, member: member.clone(), blow: blow.clone() };
            turn.send_to_city(CityRequest::EjectStandIn(ejection));
        }
        // The people in a wreck get out once it has come to rest.
        if !self.is_wrecked() {
            crew.people().filter(|it| is_leaving(it.0)).for_each(|it| self.turn_out_of(it.0, turn));
        }
        if !crew.is_empty() {
            self.dismiss(seat, turn);
        }
    }
}

impl Handler<SetCrew> for VehicleActor {
    type Result = ();

    fn handle(&mut self, SetCrew(member): SetCrew, turn: &mut TurnContext) {
        match (member, self.record.crew.seat_of(turn.sender)) {
            (Some(driver), _) if self.occupant(DRIVER_SEAT) == Some(turn.sender) => {
                self.edit_record(turn).crew = Crew::new(*driver, None);
            }
            (None, Some(seat)) => self.dismiss(seat, turn),
            _ => {}
        }
        self.finish_turn(turn);
    }
}
