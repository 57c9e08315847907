//! The region's part in traffic: people who are run over or change seats, and vehicles that have
//! failed.

use std::sync::Arc;
use townsfolk_messages::{Tag, cause::initiative, interrupt::Interrupt};
use townsfolk_traffic::HARMLESS_SPEED;
use townsfolk_world::bodies::MoveResults;

use townsfolk_actors::task::Seat;
use townsfolk_messages::{
    AgentId, Cause, city_request::CityRequest, event::EventData, id::HOST, impact::Blow,
    mail::Envelope,
};
use townsfolk_world::outline::VehicleOutline;

use super::TurnRunner;
use crate::region::{Agent, AgentSlot, LifecycleState};

/// The most metres that a slow vehicle pushes a person in one of its steps.
const MAX_NUDGE: f32 = 0.3;

impl TurnRunner<'_> {
    /// Has those dive aside whom a vehicle comes at, and pushes people out of standing vehicles.
    pub fn mind_vehicles(&mut self, results: &mut MoveResults) {
        let settings = &self.static_data.world.settings;
        let near_miss = &settings.stimulus[&settings.traffic.near_miss];
        for (to, vehicle) in self.turn.bodies.mind_vehicles(&self.move_context(), results) {
            let mail = Interrupt::new(Tag::new(&near_miss.tag), vehicle, near_miss.strength).into();
            self.send(Envelope { to, from: HOST, cause: initiative(to, self.inputs.now), mail });
        }
    }

    /// Sends a blow to everyone whom a vehicle's outline touches. A slow vehicle only pushes them.
    pub fn run_over(&mut self, outline: &VehicleOutline, blow: &Arc<Blow>, cause: Cause) {
        if blow.velocity.is_some_and(|it| it.length() <= HARMLESS_SPEED) {
            return self.turn.bodies.push_out_of(outline, MAX_NUDGE, &self.move_context());
        }
        for to in self.turn.bodies.touched_by_vehicle(outline, &self.move_context()) {
            self.send(Envelope { to, from: HOST, cause, mail: blow.clone().into() });
        }
    }

    /// Withdraws a driver's intent from a vehicle's record, even if the vehicle is not running. A
    /// drive survives the vehicle's failure, so its withdrawal must too.
    pub fn withdraw_intent(&mut self, slot: &mut AgentSlot, driver: AgentId, intent: u32) {
        if let Agent::Vehicle(vehicle) = &mut slot.agent {
            vehicle.withdraw_driver_order(driver, intent, self.turn);
            self.commit(slot);
        }
    }

    /// Treats a panic in a vehicle's driving as a failure of its actor. It does not end a
    /// quarantine.
    pub fn fail_vehicle(&mut self, slot: &mut AgentSlot, reason: String, cause: Cause) {
        if slot.lifecycle != LifecycleState::Quarantined {
            self.begin_supervision(slot, cause);
            self.handle_failure(slot, reason);
        }
    }

    /// Asks the city to stop a vehicle that is waiting for its restart. The request carries the
    /// vehicle's occupants, according to the ledger.
    pub fn stop_failed_vehicle(&mut self, slot: &AgentSlot) {
        if matches!(slot.agent, Agent::Vehicle(_))
            && matches!(slot.lifecycle, LifecycleState::BackingOff | LifecycleState::Quarantined)
            && let Some(grants) = self.ledger.grants_of(slot.id)
        {
            let request = CityRequest::StopFailedVehicle(grants.holders_by_slot());
            self.report.city_requests.push((slot.id, request, self.turn.cause));
        }
    }

    /// Reports that a person has taken or left a seat in a vehicle. A person who gets out is put at
    /// the door, unless it has teleported.
    pub fn change_seat(
        &mut self,
        person: AgentId,
        [before, after]: [Option<Seat>; 2],
        has_teleported: bool,
    ) {
        let world = &self.static_data.world;
        let cause = self.turn.cause;
        let Some(Seat { vehicle, index, .. }) = after.or(before) else { return };
        self.emit_event(
            person,
            cause,
            EventData::Seated { vehicle, seat: after.map(|it| it.index) },
        );
        if after.is_none() {
            let door = self
                .inputs
                .fleet
                .get(vehicle)
                .map(|it| it.door(index, world))
                .filter(|_| !has_teleported);
            let spot = door
                .or(self.turn.bodies.pose(person).map(|pose| pose.position))
                .unwrap_or_default();
            self.turn.bodies.drop_off_passenger(person, spot, self.inputs.now, world.clock.step());
            self.report.alighted.push(person);
        }
    }
}
