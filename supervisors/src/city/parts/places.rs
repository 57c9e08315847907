//! The city's side of places: it spawns their clusters, keeps the blackboard's record of which may
//! be used, and has the regions' coordinators activate them around the observers.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::{
    blackboard::PlaceAvailability,
    cluster::Cluster,
    directory::AgentSource,
    scenario::admission::{MAX_EXCLUSIONS, is_inside},
};
use townsfolk_content::Exclusion;
use townsfolk_messages::{
    AgentId, Cause, PlaceId,
    ecology::{Coverage, Review},
    fault::Supervisor,
    grant_table::GrantTable,
    token::COMMONS,
};
use townsfolk_world::{World, places::Place};

use super::{streaming::Streaming, supervision::Part};
use crate::{
    city::{
        context::{CityContext, CommandFailure, SpawnOrigin},
        world_summary::WorldSummary,
    },
    ledger::LedgerAccount,
    region::{Agent, CoordinatorInput, RegionCommand},
};

/// Decides which places are open for use: by the host's switches, exclusion volumes and coverage,
/// and by whether anyone tends the place that opens them.
#[derive(Default, Serialize, Deserialize)]
pub struct PlaceControl {
    /// The places that someone began (`true`) or ceased (`false`) to tend in the last tick.
    tending_changes: VecDeque<(PlaceId, bool, Cause)>,
    /// The metres around each player in which the host wants no gathering.
    influence_radius: f32,
}

impl PlaceControl {
    pub fn set_influence_radius(&mut self, radius: f32) {
        self.influence_radius = radius;
    }

    /// Notes that a place which opens another has got its first user, or has lost its last.
    pub fn queue_tending_change(&mut self, place: PlaceId, is_tended: bool, cause: Cause) {
        self.tending_changes.push_back((place, is_tended, cause));
    }

    /// Opens and closes the places whose tending changed in the last tick.
    pub fn apply_tending_changes(&mut self, context: &mut CityContext) {
        let places = &context.world().places;
        while let Some((place, is_tended, cause)) = self.tending_changes.pop_front() {
            if is_tended {
                availability_mut(context).tended.insert(place);
                continue;
            }
            availability_mut(context).tended.remove(&place);
            if let Some(closed) = places.get(place).opens.as_ref().and_then(|it| places.named(it)) {
                recheck_users_of_place(context, closed, cause);
            }
        }
    }

    pub fn set_coverage(
        &self,
        context: &mut CityContext,
        place: PlaceId,
        coverage: Coverage,
        cause: Cause,
    ) {
        availability_mut(context).coverage.insert_mut(place, coverage);
        recheck_users_of_place(context, place, cause);
    }

    /// Switches on or off all places whose kind or group is `name`.
    pub fn switch_kind_or_group(
        &self,
        context: &mut CityContext,
        name: String,
        is_on: bool,
        cause: Cause,
    ) {
        if is_on {
            availability_mut(context).switched_off.remove(&name);
        } else {
            let is_named =
                |place: &Place| place.kind == name || place.group.as_ref() == Some(&name);
            recheck_users_of_places(context, is_named, cause);
            availability_mut(context).switched_off.insert(name);
        }
    }

    /// Sets an exclusion volume under a name, or with `None` removes it.
    pub fn set_exclusion(
        &self,
        context: &mut CityContext,
        name: String,
        volume: Option<Exclusion>,
        cause: Cause,
    ) -> Result<(), CommandFailure> {
        let exclusions = &mut availability_mut(context).exclusions;
        let Some(volume) = volume.map(Arc::new) else {
            return exclusions.remove(&name).map(drop).ok_or(CommandFailure::UnknownName);
        };
        if exclusions.len() >= MAX_EXCLUSIONS && !exclusions.contains_key(&name) {
            return Err(CommandFailure::TooManyExclusions);
        }
        exclusions.insert(name, volume.clone());
        recheck_users_of_places(context, |place| is_inside(place, &volume), cause);
        Ok(())
    }

    /// Keeps each of the content's exclusion volumes in force while its condition holds.
    pub fn recheck_exclusion_conditions(&self, context: &mut CityContext) {
        for (name, volume) in &context.world().settings.exclusion {
            let holds = context.situation().meets(volume.when.as_ref());
            if holds != context.blackboard.availability.exclusions.contains_key(name) {
                let volume = holds.then(|| volume.clone());
                let _ = self.set_exclusion(context, name.clone(), volume, Cause::default());
            }
        }
    }

    /// Replaces the `old` world's exclusion volumes and switches with the current world's.
    pub fn change_world(&self, context: &mut CityContext, old: &WorldSummary, cause: Cause) {
        for name in &old.exclusions {
            let _ = self.set_exclusion(context, name.clone(), None, cause);
        }
        self.recheck_exclusion_conditions(context);
        let switched_off = &context.world().settings.ecology.off;
        for name in old.switched_off.iter().filter(|name| !switched_off.contains(name)) {
            self.switch_kind_or_group(context, name.clone(), true, cause);
        }
        for name in switched_off.iter().filter(|name| !old.switched_off.contains(name)) {
            self.switch_kind_or_group(context, name.clone(), false, cause);
        }
    }

    /// Every `ecology.interval`, has each loaded region near an observer activate its places.
    pub fn run_coordinators(&self, context: &mut CityContext, streaming: &Streaming) {
        let world = context.world();
        let radius = world.settings.ecology.radius;
        if !(context.now.0 - 1).is_multiple_of(coordinator_interval(world)) || radius == 0.0 {
            return;
        }
        let observers = streaming.observers().values();
        let mut regions: BTreeSet<_> =
            observers.flat_map(|it| world.regions.around(it.position, radius)).collect();
        regions.retain(|&region| !world.regions.places(region).is_empty());
        let input = Arc::new(CoordinatorInput {
            pass: coordinator_pass(context),
            players: streaming.player_positions(context),
            influence_radius: self.influence_radius,
        });
        context.command_loaded(regions, || RegionCommand::ActivatePlaces(input.clone()));
    }
}

impl Part for PlaceControl {
    const NAME: Supervisor = Supervisor::Places;

    /// The blackboard still says which places may be used. Some clusters may not have been told of
    /// a change to it, so all review their users.
    fn restart(&mut self, context: &mut CityContext) {
        recheck_users_of_places(context, |_| true, Cause::default());
    }
}

fn availability_mut<'a>(context: &'a mut CityContext) -> &'a mut PlaceAvailability {
    Arc::make_mut(&mut context.blackboard_mut().availability)
}

/// The ticks between two passes of the coordinators.
fn coordinator_interval(world: &World) -> u64 {
    world.clock.ticks(world.settings.ecology.interval).max(1)
}

/// The number of the coordinators' latest pass, counted from 0.
fn coordinator_pass(context: &CityContext) -> u64 {
    (context.now.0 - 1) / coordinator_interval(context.world())
}

/// Whether the coordinators have had only their first pass. What the places ask for in that pass is
/// part of the opening scene, and so may appear in plain view.
pub fn is_opening_scene(context: &CityContext) -> bool {
    coordinator_pass(context) == 0
}

/// Has a place's cluster check whether its users may stay, if the cluster is loaded.
pub fn recheck_users_of_place(context: &mut CityContext, place: PlaceId, cause: Cause) {
    let cluster = context.directory.owner(place);
    if let Some(region) = context.loaded_region_of(cluster) {
        context.outbox.post(region, cluster, Review { is_near_player: false }, cause);
    }
}

/// Has the cluster of each chosen place check whether its users may stay.
pub fn recheck_users_of_places(
    context: &mut CityContext,
    is_chosen: impl Fn(&Place) -> bool,
    cause: Cause,
) {
    for (place, id) in context.world().places.iter().zip(0..) {
        if place.is_usable() && is_chosen(place) {
            recheck_users_of_place(context, PlaceId(id), cause);
        }
    }
}

/// Spawns the cluster that owns a place's points, under the id `cluster`.
pub fn spawn_cluster(context: &mut CityContext, id: PlaceId, cluster: AgentId) {
    let place = context.world().places.get(id);
    let agent = Agent::Cluster(Cluster::new(id).into());
    let account = LedgerAccount { place: id, grants: GrantTable::with_slots(place.points.len()) };
    let origin = SpawnOrigin::unbudgeted(AgentSource::Place, Cause::default());
    context.directory_mut().set_owner(id, cluster);
    context.add_bodiless_agent(cluster, agent, place.position, Some(account), &origin);
}

/// Spawns the commons: the one agent that owns whatever is exclusive but belongs to no place, such
/// as spots of cover and attack tokens.
pub fn spawn_commons(context: &mut CityContext) {
    let id = context.ids.allocate();
    let agent = Agent::Commons(Box::default());
    let account = LedgerAccount { place: COMMONS, grants: GrantTable::default() };
    let origin = SpawnOrigin::unbudgeted(AgentSource::Service, Cause::default());
    context.add_bodiless_agent(id, agent, Vec3::ZERO, Some(account), &origin);
    context.directory_mut().set_owner(COMMONS, id);
}
