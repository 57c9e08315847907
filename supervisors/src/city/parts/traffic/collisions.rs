//! What follows when a vehicle runs into another vehicle or into a person.

use std::sync::Arc;

use glam::Vec2;
use townsfolk_messages::{
    AgentId, Cause,
    driving::Authority,
    event::EventData,
    impact::Blow,
    interrupt::Stimulus,
    tag::Tag,
    vehicle::{Crash, DRIVER_SEAT},
};
use townsfolk_traffic::Traffic;
use townsfolk_world::lod::tier::Tier;

use crate::{
    city::{
        context::CityContext,
        parts::{stimuli, streaming::Streaming},
    },
    region::RegionCommand,
};

/// Works out a collision as a wholly inelastic one along the heading of `vehicle`, which had this `speed`.
/// Tells both vehicles and the bystanders, and returns the event for the host.
pub(super) fn collide(
    context: &mut CityContext,
    streaming: &Streaming,
    traffic: &Traffic,
    [vehicle, other]: [AgentId; 2],
    speed: f32,
    cause: Cause,
) -> Option<EventData> {
    let [own, struck] = [traffic.get(vehicle)?, traffic.get(other)?];
    let outline = own.outline();
    let position =
        struck.outline().nearest_point(outline.point(outline.half.x.copysign(speed), 0.0));
    let normal = outline.facing * speed.signum();
    let closing = (speed.abs() - struck.kinematics.velocity().truncate().dot(normal)).max(0.0);
    // A model that cannot be driven may have no mass.
    let masses = [own, struck].map(|it| it.spec.handling.mass.max(1.0));
    let impulse = closing * masses[0] * masses[1] / (masses[0] + masses[1]);
    let changes: [Vec2; 2] = [-normal * impulse / masses[0], normal * impulse / masses[1]];
    context.send(vehicle, Arc::new(Crash { change: changes[0], other }), cause);
    context.send(other, Arc::new(Crash { change: changes[1], other: vehicle }), cause);

    let settings = &context.world().settings;
    if changes.iter().any(|it| it.length() > settings.crash.harmless) {
        let sound = &settings.stimulus[&settings.crash.stimulus];
        let kind = Tag::new(&sound.tag);
        let stimulus =
            Stimulus { kind, position, radius: sound.radius, strength: sound.strength, cause };
        stimuli::spread(context, streaming, traffic, &[stimulus]);
    }
    Some(EventData::Collided { other, position, impulse })
}

/// Has the regions under a vehicle deal a blow to everyone whom its outline touches.
pub(super) fn run_over_pedestrians(
    context: &mut CityContext,
    traffic: &Traffic,
    vehicle: AgentId,
    cause: Cause,
) {
    // A far vehicle is simulated ahead of the present, so nobody is really where it is.
    let Some(car) = traffic.get(vehicle).filter(|car| car.tier <= Tier::Mid) else { return };
    let world = context.world();
    let outline = car.outline();
    let velocity = car.kinematics.velocity();
    let command = &car.drive_command;
    let driver =
        command.occupants().find(|&(seat, _)| seat == DRIVER_SEAT).map(|(_, person)| person);
    // If the game drives with nobody in the seat, the vehicle itself is to blame.
    let is_driven_by_host = command.authority == Authority::Host
        || car.is_hosted && command.authority == Authority::Nobody;
    let attacker = driver.or(is_driven_by_host.then_some(vehicle));
    let blow = Arc::new(Blow {
        velocity: Some(velocity),
        attacker,
        ..Blow::plain(world.settings.traffic.weapon.clone(), velocity)
    });
    for region in world.regions.around(outline.middle, 0.0) {
        context.outbox.command(region, RegionCommand::RunOver(outline, blow.clone(), cause));
    }
}
