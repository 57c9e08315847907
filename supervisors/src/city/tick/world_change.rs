//! Moves a town over to a changed world: after a reload, after a chunk has come or gone, or when a
//! save is loaded into patched content.
//!
//! The new world is numbered as the old one was, so every id still means what it did. A change that
//! leaves the settings alone wakes only the regions that it concerns.

use std::{collections::BTreeSet, sync::Arc};

use townsfolk_content::geometry::{self, Bounds};
use townsfolk_messages::{Cause, PlaceId, RegionId, reason::DespawnReason};
use townsfolk_world::{
    World,
    bodies::AreaSet,
    changes::{self, GroundChange, WorldDiff},
};

use super::Simulation;
use crate::{
    WorldChange,
    city::{
        context::CityContext,
        parts::{Parts, places},
        world_summary::WorldSummary,
    },
    region::{CHANGE_REACH, RegionCommand, RegionInput},
};

impl Simulation {
    /// Carries out the host's command to change the world.
    pub(super) fn change_world(&mut self, change: WorldChange, cause: Cause) {
        let WorldChange { static_data, diff, world_source, collision } = change;
        self.world_source = world_source;
        let old = &std::mem::replace(&mut self.runtime.static_data, static_data).world;
        self.adapt_layout(&diff, cause);
        if diff.has_new_settings || diff.ground == GroundChange::Everywhere {
            self.adapt_everyone(&WorldSummary::of(old), &diff, cause);
        } else {
            self.adapt_those_nearby(old, &diff, cause);
        }
        self.set_chunk_collision(collision);
    }

    /// Fits a loaded state, which was saved in the world that `old` summarises, to the current world.
    pub(super) fn adapt_to_patch(&mut self, old: &WorldSummary) {
        let diff = old.diff_to(&self.runtime.static_data.world);
        self.adapt_layout(&diff, Cause::default());
        self.adapt_everyone(old, &diff, Cause::default());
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

    /// Takes up the current world's regions, ground, roads and places.
    fn adapt_layout(&mut self, diff: &WorldDiff, cause: Cause) {
        let region_count = self.runtime.static_data.world.regions.count();
        self.regions.change_world(&self.runtime.static_data);
        self.state.inbound.resize_with(region_count, RegionInput::default);
        self.state.region_failures.resize(region_count, Vec::new());

        let (mut context, parts) = self.split();
        let context = &mut context;
        // Without this, the population supervisor would keep the old world in memory.
        context.set_population_limit(context.population.limit());
        parts.streaming.run(context, |it, context| it.change_world(context, diff));
        if diff.ground != GroundChange::None {
            parts.closures.run(context, |it, context| it.change_ground(context, &diff.ground));
        }
        parts.traffic.run(context, |it, context| it.change_world(context, &parts.streaming, diff));
        adapt_places(context, parts, diff, cause);
    }

    /// Has every region and every part take up a change that may matter anywhere.
    fn adapt_everyone(&mut self, old: &WorldSummary, diff: &WorldDiff, cause: Cause) {
        let (mut context, parts) = self.split();
        let context = &mut context;
        if let GroundChange::Within(areas) = &diff.ground {
            let areas = Arc::new(AreaSet::from(areas.to_vec()));
            context.command_all(|| RegionCommand::GroundChanged(areas.clone()));
            context.command_all(|| RegionCommand::ReplanRoutes(areas.clone()));
        }
        let is_ground_new = diff.ground == GroundChange::Everywhere;
        context.command_all(|| RegionCommand::WorldChanged { is_ground_new });
        adapt_settings(context, parts, old, cause);
        places::recheck_users_of_places(context, |_| true, cause);
        parts.spawning.run(context, |it, context| it.change_world(context, old));
    }

    /// Tells those who are near a change, or whose routes lead through it. It leaves the other
    /// regions asleep.
    fn adapt_those_nearby(&mut self, old: &World, diff: &WorldDiff, cause: Cause) {
        let (mut context, parts) = self.state.split(&mut self.runtime);
        let context = &mut context;
        let new = context.world();
        let with_outliers = parts.streaming.regions_with_outliers(context.directory);
        let regions_near = |areas: &[Bounds]| regions_near(areas, [old, new], &with_outliers);
        let mut changed = areas_of_changed_places(old, new, diff);
        if let GroundChange::Within(areas) = &diff.ground {
            let ground = Arc::new(AreaSet::from(areas.to_vec()));
            for region in regions_near(areas) {
                context.outbox.command(region, RegionCommand::GroundChanged(ground.clone()));
            }
            let replan = || RegionCommand::ReplanRoutes(ground.clone());
            self.regions.command_walkers_through(&ground, &mut context.outbox, replan);
            changed.extend(areas.iter());
        }
        let regions = regions_near(&changed);
        let changed = Arc::new(AreaSet::from(changed));
        for region in regions {
            context.outbox.command(region, RegionCommand::VenuesChanged(changed.clone()));
        }
        if diff.has_new_people {
            let names: Vec<_> = old.people.iter().map(|person| person.name.clone()).collect();
            parts.spawning.run(context, |it, context| it.change_people(context, &names));
        }
        for &place in &diff.places_with_new_rules {
            places::recheck_users_of_place(context, place, cause);
        }
    }
}

/// Returns a few boxes that cover the places that have come and gone.
fn areas_of_changed_places(old: &World, new: &World, diff: &WorldDiff) -> Vec<Bounds> {
    let spot = |world: &World, id: PlaceId| [world.places.get(id).position.truncate(); 2];
    let removed = diff.removed_places.iter().map(|&id| spot(old, id));
    changes::gather(removed.chain(diff.added_places.iter().map(|&id| spot(new, id))).collect())
}

/// Returns the regions that may hold someone within [`CHANGE_REACH`] of the `areas`. It looks in the
/// old world too, since a new region takes ground from those whose people still stand on it.
fn regions_near(
    areas: &[Bounds],
    worlds: [&World; 2],
    with_outliers: &[RegionId],
) -> BTreeSet<RegionId> {
    let mut regions = BTreeSet::new();
    for &area in areas {
        let [low, high] = geometry::bounds(area, CHANGE_REACH);
        let centre = low.midpoint(high).extend(0.0);
        let radius = (high - low).max_element() / 2.0;
        for world in worlds {
            regions.extend(world.regions.around_including(centre, radius, with_outliers));
        }
    }
    regions
}

/// Despawns the clusters of places that have gone, and spawns clusters for new places.
fn adapt_places(context: &mut CityContext, parts: &mut Parts, diff: &WorldDiff, cause: Cause) {
    for &place in &diff.removed_places {
        parts.closures.run(context, |it, context| it.pass_lock_to_replacement(context, place));
        let cluster = context.directory.owner(place);
        parts.despawn(context, cluster, DespawnReason::Removed, cause);
    }
    for &place in &diff.added_places {
        let cluster = context.ids.allocate_for_added_place();
        places::spawn_cluster(context, place, cluster);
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
