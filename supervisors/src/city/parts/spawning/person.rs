//! Builds a person and brings it into the town. Every source of people goes through [`spawn`].

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use townsfolk_actors::{
    directory::AgentSource,
    npc::Npc,
    routine::{RoutineState, catch_up},
    scenario::models,
};
use townsfolk_content::{Respawn, Settings};
use townsfolk_messages::{
    AgentId, Name, Random, Tick, event::EventData, identity::Identity, order::TaskSpec,
    reason::DespawnReason,
};
use townsfolk_world::{bodies::Body, lod::tier::distance_to_nearest};

use crate::{
    PersonSpawn,
    city::{
        context::{CityContext, RandomStream, SpawnOrigin},
        parts::streaming::Streaming,
    },
    region::{Agent, RegionCommand},
};

/// A model and an archetype, either of which a person may lack.
type IdentityKey = (Option<Name>, Option<Name>);

/// The identities of nameless people. All who have the same model and archetype share one.
#[derive(Default)]
pub struct IdentityCache(BTreeMap<IdentityKey, Option<Arc<Identity>>>);

impl IdentityCache {
    /// Returns `None` for an identity that has nothing but defaults.
    pub fn get(
        &mut self,
        settings: &Settings,
        model: Option<Name>,
        archetype: Option<Name>,
    ) -> Option<Arc<Identity>> {
        let make = |(model, archetype): &IdentityKey| {
            let mut identity = model
                .as_ref()
                .and_then(|name| Some(settings.model.get(&**name)?.identity(name)))
                .unwrap_or_default();
            settings.apply_archetype(&mut identity, archetype.clone());
            (identity != Identity::default()).then(|| Arc::new(identity))
        };
        self.0.entry((model, archetype)).or_insert_with_key(make).clone()
    }
}

/// Describes a nameless person of an archetype, with a new id and a random model.
pub fn of_archetype(
    context: &mut CityContext,
    identities: &mut IdentityCache,
    name: &Name,
    position: Vec3,
    random: &mut Random,
) -> PersonSpawn {
    let settings = &context.world().settings;
    let archetype = &settings.archetype[name];
    let routine_state = Some(RoutineState::new(position, Some(archetype), false));
    let has_model = !archetype.creature || !archetype.models.is_empty();
    let model = has_model.then(|| {
        models::choose(&archetype.models, None, context.situation(), random).ok().flatten()
    });
    let identity = identities.get(settings, model.flatten(), Some(name.clone()));
    let id = context.ids.allocate();
    PersonSpawn { id, position, heading: None, identity, behaviour: None, routine_state }
}

/// Spawns a person whom the population supervisor has admitted. `assignment` is a task that it does
/// before its own behaviour.
///
/// The person is built whole before any shared table is changed, so a panic leaves no trace of it.
pub fn spawn(
    context: &mut CityContext,
    spawn: PersonSpawn,
    assignment: Option<Arc<TaskSpec>>,
    origin: &SpawnOrigin,
) {
    let mut body = build_body(context, &spawn);
    let PersonSpawn { id, position, identity, behaviour, mut routine_state, .. } = spawn;
    if let Some(routine) = &mut routine_state {
        start_routine(context, routine, &mut body, identity.as_deref(), origin.source);
    }
    let name = identity.as_ref().and_then(|it| it.name.clone());
    let is_player = identity.as_ref().is_some_and(|it| it.is_player);
    let mut npc = Npc::new(identity);
    npc.record.behaviour = behaviour;
    npc.record.routine = routine_state.map(Arc::new);
    npc.record.assignment = assignment;
    let first_appointment = npc.record.appointment().cloned();

    if let Some(name) = &name {
        context.register_name(id, name);
    }
    if is_player {
        context.register_player(id, position);
    }
    context.add_person(Agent::Npc(npc), body, origin);
    if let Some(appointment) = first_appointment {
        context.outbox.emit(Some(id), origin.cause, EventData::Activity(Box::new(appointment)));
    }
}

pub fn build_body(context: &CityContext, spawn: &PersonSpawn) -> Body {
    let settings = &context.world().settings;
    let mut random = context.random_for(RandomStream::Body, spawn.id.to_bits());
    let mut body =
        Body::new(spawn.id, spawn.position, spawn.heading, &settings.walking, &mut random);
    if let Some(identity) = &spawn.identity {
        let archetype = identity.archetype.as_ref().and_then(|name| settings.archetype.get(name));
        body.pose.is_hosted = identity.is_player;
        body.scale_speed(archetype.map_or(1.0, |archetype| archetype.pace));
        body.set_size(archetype.and_then(|archetype| settings.body_size(archetype)));
    }
    body
}

/// Works out a new person's first appointment. A resident is moved to where its day so far would
/// have taken it.
fn start_routine(
    context: &CityContext,
    routine: &mut RoutineState,
    body: &mut Body,
    identity: Option<&Identity>,
    source: AgentSource,
) {
    let seed = context.static_data.seed;
    let situation = context.situation().about(body.id, identity);
    if source == AgentSource::Resident {
        let speed = body.walking_speed(&context.world().settings.walking);
        body.set_position(catch_up(routine, situation, seed, (body.pose.position, 0), speed));
    } else {
        routine.update_appointment(situation, seed, body.pose.position, true);
    }
    routine.set_alarm(&context.blackboard.clock, context.now);
}

/// Asks a person's region to despawn it. The region declines if the person is in view, or if the
/// host holds on to it.
pub fn despawn_if_unseen(context: &mut CityContext, agent: AgentId, reason: DespawnReason) {
    if let Some(region) = context.directory.holding_region(agent) {
        context.outbox.command(region, RegionCommand::Recycle { agent, reason });
    }
}

/// When someone who despawns now may respawn, if ever. Whoever the host despawns stays gone.
pub fn respawn_tick(
    context: &CityContext,
    respawn: Option<&Respawn>,
    reason: DespawnReason,
) -> Option<Tick> {
    let respawn = respawn.filter(|_| reason != DespawnReason::Host)?;
    Some(context.now + context.world().clock.ticks(respawn.delay))
}

/// Whether no player is in the district, or with no district, within sight range of `position`.
pub fn are_players_away(
    context: &CityContext,
    streaming: &Streaming,
    district: Option<&Name>,
    position: Vec3,
) -> bool {
    let world = context.world();
    let players = streaming.player_positions(context);
    match district.and_then(|name| world.districts.named(name)) {
        Some(area) => !players.into_iter().any(|player| area.contains(player)),
        None => distance_to_nearest(position, &players) > world.settings.sight.range,
    }
}
