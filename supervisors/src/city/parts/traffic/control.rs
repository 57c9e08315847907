//! Carries out what the vehicles' actors and the host ask of the traffic: drive commands, the
//! hand-over of a body to the host's physics, restrictions on roads, and injected faults.

use std::sync::Arc;

use glam::Vec3;
use townsfolk_content::Restriction;
use townsfolk_messages::{
    AgentId, Cause, Tick,
    agent_command::AgentCommand,
    crew::Crew,
    driving::{Authority, StopReason},
    event::EventData,
    reason::BodyReturn,
    vehicle::DriveCommand,
};
use townsfolk_traffic::VehicleRecord;

use super::{CityTraffic, traffic_context};
use crate::city::{
    context::{CityContext, CommandFailure},
    parts::streaming::Streaming,
};

/// The most speed zones and road closures that the host may have set at once.
const MAX_RESTRICTIONS: usize = 1024;

/// Returns the event that hands a vehicle's body to the host, as the body is at the end of a tick.
fn body_taken(car: &VehicleRecord, tick: Tick) -> EventData {
    let (position, facing) = car.kinematics.at(tick);
    let velocity = car.kinematics.velocity();
    EventData::BodyTaken { position, velocity, heading: facing.to_angle(), revision: 0 }
}

impl CityTraffic {
    /// Takes a vehicle actor's new drive command, which holds from the next tick.
    pub fn drive(
        &mut self,
        context: &mut CityContext,
        streaming: &Streaming,
        vehicle: AgentId,
        command: Arc<DriveCommand>,
        cause: Cause,
    ) {
        let town = traffic_context(context, streaming);
        let is_wheel_free = command.seats.first().is_none_or(Option::is_none);
        self.traffic.set_drive_command(vehicle, command, cause, &town);
        if let Some(car) =
            self.traffic.get(vehicle).filter(|it| it.is_hosted_for_driver && is_wheel_free)
        {
            let returned = EventData::BodyReturned {
                position: car.kinematics.position,
                reason: BodyReturn::Host,
            };
            self.traffic.set_hosted_for_driver(vehicle, false, &town);
            context.outbox.emit(Some(vehicle), cause, returned);
        }
    }

    /// Gives a vehicle's body to the host, for as long as `driver` has the driver's seat.
    pub fn host_body_for_driver(
        &mut self,
        context: &mut CityContext,
        streaming: &Streaming,
        [vehicle, driver]: [AgentId; 2],
        cause: Cause,
    ) {
        let Some(car) = self.traffic.get(vehicle).filter(|it| !it.is_hosted) else { return };
        if car.drive_command.seats.first().copied().flatten().is_some_and(|it| it.0 == driver) {
            let taken = body_taken(car, context.now);
            self.traffic.set_hosted_for_driver(vehicle, true, &traffic_context(context, streaming));
            context.outbox.emit(Some(vehicle), cause, taken);
        }
    }

    /// Brings a vehicle whose actor has failed to a stop. `seats` is who the ledger says is in it.
    pub fn stop_failed_vehicle(
        &mut self,
        context: &mut CityContext,
        streaming: &Streaming,
        vehicle: AgentId,
        (seats, crew): (Vec<Option<(AgentId, bool)>>, Crew),
        cause: Cause,
    ) {
        let Some(car) = self.traffic.get(vehicle) else { return };
        let mut command = DriveCommand {
            temporary_stop: Some(StopReason::Recovering),
            seats,
            crew,
            open_doors: 0,
            siren: false,
            ..DriveCommand::clone(&car.drive_command)
        };
        if command.authority == Authority::Driver && !command.has_a_driver() {
            command.authority = Authority::Nobody;
        }
        self.drive(context, streaming, vehicle, Arc::new(command), cause);
    }

    /// Carries out the host's command to take a vehicle's body, to report its pose, or to return
    /// it.
    pub fn command_body(
        &mut self,
        context: &mut CityContext,
        streaming: &Streaming,
        vehicle: AgentId,
        command: &AgentCommand,
        cause: Cause,
    ) -> Result<(), CommandFailure> {
        let car = self.traffic.get(vehicle).ok_or(CommandFailure::Gone)?;
        let town = traffic_context(context, streaming);
        let (position, _) = car.kinematics.at(context.now.previous());
        match (command, car.is_hosted) {
            (AgentCommand::TakeBody, true) => return Err(CommandFailure::AlreadyTaken),
            (AgentCommand::ReturnBody | AgentCommand::ReportPose(_), false) => {
                return Err(CommandFailure::NotTaken);
            }
            (AgentCommand::TakeBody, false) => {
                let taken = body_taken(car, context.now.previous());
                self.traffic.set_hosted(vehicle, true, &town);
                context.outbox.emit(Some(vehicle), cause, taken);
            }
            (AgentCommand::ReturnBody, true) => {
                self.traffic.set_hosted(vehicle, false, &town);
                let returned = EventData::BodyReturned { position, reason: BodyReturn::Host };
                context.outbox.emit(Some(vehicle), cause, returned);
            }
            (AgentCommand::ReportPose(pose), true) => {
                self.traffic.apply_host_report(vehicle, pose, &town)
            }
            _ => return Err(CommandFailure::NotAPerson),
        }
        Ok(())
    }

    /// Sets one of the host's restrictions under a name, or with `None` lifts it.
    pub fn set_restriction(
        &mut self,
        context: &CityContext,
        streaming: &Streaming,
        name: String,
        restriction: Option<Restriction>,
    ) -> Result<(), CommandFailure> {
        let world = context.world();
        let in_force = self.traffic.restrictions();
        if !in_force.contains_key(&name) {
            if restriction.is_none() {
                return Err(CommandFailure::UnknownName);
            }
            let from_content =
                world.settings.restriction.keys().filter(|it| in_force.contains_key(*it));
            if in_force.len() >= MAX_RESTRICTIONS
                && in_force.len() - from_content.count() >= MAX_RESTRICTIONS
            {
                return Err(CommandFailure::TooManyRestrictions);
            }
        }
        self.traffic.restrict(name, restriction, &traffic_context(context, streaming));
        Ok(())
    }

    /// Keeps each of the content's restrictions in force while its condition holds.
    pub fn recheck_restriction_conditions(&mut self, context: &CityContext, streaming: &Streaming) {
        let world = context.world();
        for (name, restriction) in &world.settings.restriction {
            let holds = context.situation().meets(restriction.when.as_ref());
            if holds != self.traffic.restrictions().contains_key(name) {
                let new = holds.then(|| restriction.clone());
                self.traffic.restrict(name.clone(), new, &traffic_context(context, streaming));
            }
        }
    }

    /// Replaces an old world's restrictions, which have these names, with the current world's.
    pub fn replace_restrictions(
        &mut self,
        context: &CityContext,
        streaming: &Streaming,
        old_names: &[String],
    ) {
        for name in old_names {
            self.traffic.restrict(name.clone(), None, &traffic_context(context, streaming));
        }
        self.recheck_restriction_conditions(context, streaming);
    }

    /// Makes a vehicle's driving panic in each of its next `times` steps.
    pub fn inject_driving_fault(
        &mut self,
        context: &CityContext,
        streaming: &Streaming,
        vehicle: AgentId,
        times: u32,
    ) {
        self.traffic.inject_vehicle_fault(vehicle, times, &traffic_context(context, streaming));
    }

    /// Makes the sector at a position panic in this tick's step.
    pub fn inject_sector_fault(
        &mut self,
        context: &CityContext,
        streaming: &Streaming,
        position: Vec3,
    ) {
        self.traffic.inject_sector_fault(position, &traffic_context(context, streaming));
    }

    /// Makes the junction that is nearest to a position panic at its next claim.
    pub fn inject_junction_fault(
        &mut self,
        context: &CityContext,
        streaming: &Streaming,
        position: Vec3,
    ) {
        self.traffic.inject_junction_fault(position, &traffic_context(context, streaming));
    }
}
