//! The region's part in traffic: people who are run over or change seats, and vehicles that have
//! failed.

use std::sync::Arc;

use townsfolk_actors::task::Seat;
use townsfolk_messages::{
    AgentId, Cause, Tag,
    cause::initiative,
    city_request::CityRequest,
    claim::{ClaimEnd, GrantId},
    crew::CREW_GRANT,
    event::EventData,
    grant_table::{GrantChange, LedgerWrite},
    id::HOST,
    impact::Blow,
    interrupt::Interrupt,
    mail::Envelope,
    token::Token,
};
use townsfolk_traffic::HARMLESS_SPEED;
use townsfolk_world::{bodies::MoveResults, outline::VehicleOutline};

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

    /// Gives a seat of a vehicle's crew to a person in place of its stand-in, or with `None` back to a
    /// stand-in. The ledger and the vehicle's record change together, even if the vehicle is not running.
    pub fn change_crew(&mut self, slot: &mut AgentSlot, seat: u16, person: Option<AgentId>) {
        let vehicle = slot.id;
        let held =
            self.ledger.grants_of(vehicle).and_then(|it| it.grants().find(|it| it.0.slot == seat));
        let write = match (person, held) {
            (Some(holder), _) => LedgerWrite {
                grant: GrantId { slot: seat, sequence: CREW_GRANT },
                holder,
                change: GrantChange::GrantToCrew(Token::Seat(vehicle, Some(seat))),
            },
            (None, Some((grant, entry))) => {
                let change = GrantChange::End(ClaimEnd::HolderDespawned);
                LedgerWrite { grant, holder: entry.holder, change }
            }
            (None, None) => return,
        };
        self.begin_supervision(slot, Cause::default());
        self.write_ledger(vehicle, write, Cause::default());
        let grants = self.ledger.grants_of(vehicle).cloned();
        let (Agent::Vehicle(actor), Some(grants)) = (&mut slot.agent, grants) else { return };
        actor.change_crew(seat, person, grants, self.turn);
        self.commit(slot);
        match slot.lifecycle {
            LifecycleState::Running => self.wake(slot),
            _ => self.stop_failed_vehicle(slot),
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
        if let Agent::Vehicle(vehicle) = &slot.agent
            && matches!(slot.lifecycle, LifecycleState::BackingOff | LifecycleState::Quarantined)
            && let Some(grants) = self.ledger.grants_of(slot.id)
        {
            let request = CityRequest::StopFailedVehicle(
                grants.holders_by_slot(),
                vehicle.crew().clone().into(),
            );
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
