//! Moves a town over to a changed world: after a reload, after a chunk has come or gone, or when a
//! save is loaded into patched content.
//!
//! The new world is numbered as the old one was, so every id still means what it did.

use actix::MailboxError;
use townsfolk_content::geometry::Bounds;
use townsfolk_messages::{Cause, PlaceId, reason::DespawnReason};
use townsfolk_world::changes::{GroundChange, WorldDiff};

use super::Simulation;
use crate::{
    WorldChange,
    city::{
        context::CityContext,
        parts::{Parts, places},
        world_summary::WorldSummary,
    },
    region::{RegionCommand, RegionInput},
};

impl Simulation {
    /// Carries out the host's command to change the world.
    pub(super) async fn change_world(
        &mut self,
        change: WorldChange,
        cause: Cause,
    ) -> Result<(), MailboxError> {
        self.world_source = change.world_source;
        let old = WorldSummary::of(&self.runtime.static_data.world);
        self.runtime.static_data = change.static_data;
        self.adapt_to_world(old, &change.diff, cause).await?;
        self.set_chunk_collision(change.collision);
        Ok(())
    }

    /// Has the named chunk await the host's collision geometry in an area. With no area, it
    /// ends any earlier wait of that chunk.
    pub(super) fn set_chunk_collision(&mut self, collision: Option<(String, Option<Bounds>)>) {
        let Some((name, area)) = collision else { return };
        let (mut context, parts) = self.split();
        if area.is_some() || context.blackboard.awaiting_collision.contains_key(&name) {
            // The world has changed either way, so a failure here does not fail the command.
            parts
                .streaming
                .run(&mut context, |it, context| it.await_collision(context, name, area));
        }
    }

    /// Fits the state, which was made in the world that `old` summarises, to the current world.
    /// Whatever `diff` does not touch is left alone.
    pub(super) async fn adapt_to_world(
        &mut self,
        old: WorldSummary,
        diff: &WorldDiff,
        cause: Cause,
    ) -> Result<(), MailboxError> {
        let region_count = self.runtime.static_data.world.regions.count();
        let has_new_regions = region_count > self.state.inbound.len();
        self.regions.change_world(&self.runtime.static_data).await?;
        self.state.inbound.resize_with(region_count, RegionInput::default);
        self.state.region_failures.resize(region_count, Vec::new());

        let (mut context, parts) = self.split();
        let context = &mut context;
        if has_new_regions || diff.has_new_settings {
            parts.streaming.run(context, |it, context| it.add_new_regions(context));
        }
        if diff.ground != GroundChange::None {
            parts.closures.run(context, |it, context| it.rebuild_ground(context));
        }
        parts.traffic.run(context, |it, context| it.change_world(context, &parts.streaming, diff));
        adapt_places(context, parts, &old, cause);
        if let GroundChange::Within(areas) = &diff.ground {
            context.command_all(|| RegionCommand::GroundChanged(areas.clone()));
        }
        let is_ground_new = diff.ground == GroundChange::Everywhere;
        context.command_all(|| RegionCommand::WorldChanged { is_ground_new });
        if diff.has_new_settings {
            adapt_settings(context, parts, &old, cause);
            places::recheck_users_of_places(context, |_| true, cause);
        }
        parts.spawning.run(context, |it, context| it.change_world(context, &old));
        for &place in &diff.places_with_new_rules {
            places::recheck_users_of_place(context, place, cause);
        }
        Ok(())
    }
}

/// Despawns the clusters of places that have gone, and spawns clusters for new places.
fn adapt_places(context: &mut CityContext, parts: &mut Parts, old: &WorldSummary, cause: Cause) {
    let new_places = &context.world().places;
    for place in (0..new_places.all().len() as u32).map(PlaceId) {
        match (old.has_place(place), new_places.has(place)) {
            (true, false) => {
                parts
                    .closures
                    .run(context, |it, context| it.pass_lock_to_replacement(context, place));
                let cluster = context.directory.owner(place);
                parts.despawn(context, cluster, DespawnReason::Removed, cause);
            }
            (false, true) => places::spawn_cluster(context, place),
            _ => {}
        }
    }
}

/// Takes up the new world's settings. A value that the host has set by command stands, unless the
/// content has changed that setting too.
fn adapt_settings(context: &mut CityContext, parts: &mut Parts, old: &WorldSummary, cause: Cause) {
    let new = &context.world().settings;
    if old.ambient_vehicles != new.traffic.vehicles {
        parts.vehicles.run(context, |it, _| it.set_base_count(new.traffic.vehicles));
    }
    parts.traffic.run(context, |it, context| {
        it.replace_restrictions(context, &parts.streaming, &old.restrictions)
    });
    let has_new_limit = old.people_limit != new.population.limit;
    let limit = if has_new_limit { new.population.limit } else { context.population.limit() };
    context.set_population_limit(limit);
    if old.clock_scale != new.time.scale {
        parts.clock.run(context, |it, context| it.set_rate(context, Some(new.time.scale), None));
    }
    parts.places.run(context, |it, context| it.change_world(context, old, cause));
}
