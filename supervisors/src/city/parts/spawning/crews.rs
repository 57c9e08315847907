//! Makes people of the stand-ins in vehicles, with the looks that the stand-ins had.

use std::sync::Arc;

use actix::MailboxError;
use glam::Vec3;
use townsfolk_actors::{
    directory::{AgentSource, BudgetGroup},
    npc::Npc,
    routine::RoutineState,
};
use townsfolk_messages::{
    AgentId, Cause, event::EventData, identity::Identity, reason::SpawnReason,
};

use super::person::{self, IdentityCache};
use crate::{
    PersonSpawn,
    city::{
        context::{CityContext, SpawnOrigin},
        parts::traffic::crews::StandIn,
    },
    region::{Agent, RegionCommand},
};

/// Asks for room for a stand-in's person, and describes that person. A crew passes through the districts, and so
/// counts against none.
async fn admit(
    context: &mut CityContext<'_>,
    identities: &mut IdentityCache,
    stand_in: &StandIn,
    position: Vec3,
    cause: Cause,
) -> Result<Option<(PersonSpawn, SpawnOrigin)>, MailboxError> {
    let settings = &context.world().settings;
    let archetype = stand_in.is_an_officer.then(|| settings.police.officer.clone());
    let group = BudgetGroup { district: None, archetype: archetype.clone() };
    if context.population.is_full() || !context.admit_people(&group, 1).await? {
        return Ok(None);
    }
    let routine_state =
        archetype.as_ref().map(|it| RoutineState::new(position, settings.archetype.get(it), false));
    let shared = identities.get(settings, stand_in.member.model.clone(), archetype);
    let identity = Identity {
        appearance: Some(stand_in.member.appearance(stand_in.vehicle, stand_in.seat)),
        ..shared.as_deref().cloned().unwrap_or_default()
    };
    let spawn = PersonSpawn {
        id: context.ids.allocate(),
        position,
        heading: Some(stand_in.pose.heading),
        identity: Some(Arc::new(identity)),
        behaviour: None,
        routine_state,
    };
    let origin = SpawnOrigin {
        source: AgentSource::Ambient,
        budget_group: group,
        reason: SpawnReason::Crew,
        cause,
    };
    Ok(Some((spawn, origin)))
}

/// Spawns a stand-in's person in its seat. The vehicle hears of that before it handles any mail of this tick, so
/// there is no tick with both of them, or with neither.
pub async fn spawn_seated(
    context: &mut CityContext<'_>,
    identities: &mut IdentityCache,
    stand_in: &StandIn,
) -> Result<Option<AgentId>, MailboxError> {
    let &StandIn { vehicle, seat, pose, .. } = stand_in;
    let Some(owner_region) = context.directory.holding_region(vehicle) else { return Ok(None) };
    let admitted = admit(context, identities, stand_in, pose.position, Cause::default()).await?;
    let Some((spawn, origin)) = admitted else { return Ok(None) };
    let id = spawn.id;
    let mut body = person::build_body(context, &spawn);
    body.put_aboard();
    let mut npc = Npc::new(spawn.identity);
    npc.record.routine = spawn.routine_state.map(Arc::new);
    npc.seat_as_crew(vehicle, seat);

    context.add_person(Agent::Npc(npc), body, &origin);
    let region = context.world().regions.at(pose.position);
    context.outbox.command(region, RegionCommand::SetPassengerPose(id, pose));
    context
        .outbox
        .command(owner_region, RegionCommand::ChangeCrew { vehicle, seat, person: Some(id) });
    context.outbox.emit(Some(id), origin.cause, EventData::Seated { vehicle, seat: Some(seat) });
    Ok(Some(id))
}

/// Spawns a stand-in's person outside its door.
pub async fn spawn_on_foot(
    context: &mut CityContext<'_>,
    identities: &mut IdentityCache,
    stand_in: &StandIn,
    door: Vec3,
    cause: Cause,
) -> Result<Option<AgentId>, MailboxError> {
    Ok(admit(context, identities, stand_in, door, cause).await?.map(|(spawn, origin)| {
        let id = spawn.id;
        person::spawn(context, spawn, None, &origin);
        id
    }))
}
