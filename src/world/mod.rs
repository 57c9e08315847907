//! The public handle to a built world, and the steps that build one from its source.

mod base;
mod builder;
mod chunk;
mod compiled;
mod derived;
mod edits;
mod problems;
mod source;

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

pub(crate) use base::BaseContent;
pub use builder::{PlaceSpec, WorldBuilder};
pub use chunk::Chunk;
pub use compiled::is_compiled;
use glam::Vec3;
use problems::WorldProblems;
pub(crate) use problems::log_faults;
pub(crate) use source::{Additions, WorldSource};
use townsfolk_actors::{static_data::StaticData, task::TaskRegistry};
use townsfolk_content::{ContentError, Draft, ProblemLog, Schedule, Side};
use townsfolk_traffic::DrivingNetwork;
use townsfolk_world::{Blueprint, World as BuiltWorld};

use crate::{Error, Place, Problems};

/// A world's ways, places and settings, checked and ready to run. Clones are cheap, and several
/// towns can share one world.
#[derive(Clone)]
pub struct World {
    /// The ground, routes, places and settings that were built from the content.
    pub(crate) built: Arc<BuiltWorld>,
    /// The faults that were found, with the source positions that later errors point to.
    problems: Arc<WorldProblems>,
    pub(crate) source: Arc<WorldSource>,
    /// The links and then the places, as a game is given them. They are listed on first use.
    listed_places: Arc<OnceLock<Vec<Place>>>,
}

impl World {
    /// Returns Millbrook, the small town that comes with Townsfolk.
    pub fn bundled() -> Self {
        WorldBuilder::bundled().build().expect("the bundled town is sound")
    }

    /// Returns the world's name, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.built.settings.world.name.as_deref()
    }

    /// Returns the attribution that the world's sources require. Show it wherever the world is
    /// shown.
    pub fn credit(&self) -> Option<&str> {
        self.built.settings.world.credit.as_deref()
    }

    /// Returns the latitude and longitude of the origin, if the world was made from a map.
    /// Positions are metres east and north of that point.
    pub fn origin(&self) -> Option<[f64; 2]> {
        self.built.settings.world.origin
    }

    /// Returns the side of the road that traffic keeps to.
    pub fn drive_on(&self) -> Side {
        self.built.settings.world.drive_on
    }

    /// Returns the likely mistakes in the world that do not stop it from running, such as a bench
    /// that nobody can reach. The first call surveys the whole world, unless it was compiled.
    pub fn faults(&self) -> Problems {
        self.problems.faults(&self.built, &self.source)
    }

    /// Returns every place: first those that were added, in that order, and then those that were
    /// scattered.
    pub fn places(&self) -> &[Place] {
        &self.listed_places()[self.links().len()..]
    }

    /// Returns every door, ladder and jump, in the order in which they were added.
    pub fn links(&self) -> &[Place] {
        let all = self.listed_places();
        &all[..all.partition_point(|place| place.link.is_some())]
    }

    fn listed_places(&self) -> &[Place] {
        let list =
            || self.built.places_in_order().map(|id| self.built.places.get(id).clone()).collect();
        self.listed_places.get_or_init(list)
    }

    /// Returns the place or link with this name.
    pub fn place(&self, name: &str) -> Option<&Place> {
        self.built.places.named(name).map(|place| self.built.places.get(place))
    }

    /// Returns the two ends of every straight segment in the network that people walk on.
    pub fn ways(&self) -> impl Iterator<Item = [Vec3; 2]> {
        self.built.navigation.edges().map(|edge| edge.ends)
    }

    /// Whether a point on the ground is in a room, within a building, or under a level's roof.
    pub fn is_indoors(&self, point: Vec3) -> bool {
        self.built.ground.is_indoors(point)
    }

    /// Returns a point on a way, in the area where ways and places are densest.
    pub fn busiest_place(&self) -> Vec3 {
        let places = self.built.places_in_order().map(|id| self.built.places.get(id));
        self.built.regions.busiest_spot(&self.built.navigation, &places.collect::<Vec<_>>())
    }

    /// Returns the routine with this name.
    pub fn routine(&self, name: &str) -> Option<&Schedule> {
        self.built.settings.routine.get(name)
    }

    /// Returns the names of the world's routines, sorted.
    pub fn routines(&self) -> impl Iterator<Item = &str> {
        self.built.settings.routine.keys().map(|name| &**name)
    }

    fn new(built: BuiltWorld, problems: WorldProblems, source: WorldSource) -> Self {
        Self {
            built: Arc::new(built),
            problems: Arc::new(problems),
            source: Arc::new(source),
            listed_places: Arc::default(),
        }
    }

    /// Builds a world. It shares whatever is unchanged with the `earlier` worlds, above all the first.
    pub(crate) fn from_source(source: WorldSource, earlier: &[&Self]) -> Result<Self, Error> {
        let (blueprint, problems) = check(&source, earlier)?;
        Self::from_blueprint(blueprint, problems, source, earlier)
    }

    /// Builds a world from `draft`, which must be the content of `source`. The caller passes it
    /// separately so that errors point into the text that the game gave.
    pub(crate) fn from_draft(
        draft: Draft,
        source: WorldSource,
        earlier: &[&Self],
    ) -> Result<Self, Error> {
        let (blueprint, log) = check_whole(draft, &source, earlier)?;
        Self::from_blueprint(blueprint, log.into(), source, earlier)
    }

    fn from_blueprint(
        blueprint: Blueprint,
        problems: WorldProblems,
        source: WorldSource,
        earlier: &[&Self],
    ) -> Result<Self, Error> {
        let earlier = built_worlds(earlier);
        let world = BuiltWorld::from_blueprint(blueprint, &earlier);
        let world = world.map_err(|error| problems.errors_with(vec![error], &source))?;
        let network = earlier.into_iter().find_map(DrivingNetwork::if_derived);
        if world.settings.traffic.vehicles > 0 || network.is_some() {
            // The network is slow to derive, so that is done now and not during a tick.
            DrivingNetwork::after(&world, network.as_deref());
        }
        Ok(Self::new(world, problems, source))
    }

    /// Returns this world with other ids for its places and regions, as `renumber` gives them.
    pub(crate) fn numbered(
        self,
        renumber: impl FnOnce(&Arc<BuiltWorld>) -> Result<Arc<BuiltWorld>, ContentError>,
    ) -> Result<Self, Error> {
        let built = renumber(&self.built)
            .map_err(|error| self.problems.errors_with(vec![error], &self.source))?;
        Ok(Self { built, ..self })
    }

    /// Combines the world with a town's tasks and seed.
    pub(crate) fn build_static_data(
        &self,
        tasks: TaskRegistry,
        seed: u64,
    ) -> Result<Arc<StaticData>, Error> {
        let static_data = tasks.join(self.built.clone(), seed);
        static_data.map(Arc::new).map_err(|errors| self.problems.errors_with(errors, &self.source))
    }

    /// Returns the number of ticks in a simulated second.
    pub fn ticks_per_second(&self) -> u32 {
        self.built.settings.time.ticks_per_second
    }

    /// Converts seconds to the nearest whole number of ticks.
    pub fn ticks(&self, seconds: f64) -> u64 {
        self.built.clock.ticks(seconds)
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("places", &self.places().len()).finish_non_exhaustive()
    }
}

fn built_worlds<'a>(worlds: &[&'a World]) -> Vec<&'a BuiltWorld> {
    worlds.iter().map(|it| &*it.built).collect()
}

/// Checks a source. If it differs from that of the first `earlier` world only in some chunks, those are
/// mostly all that must be looked at.
fn check(source: &WorldSource, earlier: &[&World]) -> Result<(Blueprint, WorldProblems), Error> {
    if let Some(first) = earlier.first().filter(|it| it.source.has_same_content(source)) {
        let valid = first.built.blueprint();
        let blueprint = valid.clone().with_chunks(source.chunk_layouts(), &built_worlds(earlier));
        if blueprint.has_plainly_valid_chunks(valid) {
            return Ok((blueprint, WorldProblems::default()));
        }
    }
    check_whole(source.draft()?, source, earlier).map(|(blueprint, log)| (blueprint, log.into()))
}

/// Checks `draft` together with the chunks of `source`.
fn check_whole(
    draft: Draft,
    source: &WorldSource,
    earlier: &[&World],
) -> Result<(Blueprint, ProblemLog), Error> {
    let own_layout = (!source.additions.chunks.is_empty()).then(|| draft.layout.clone());
    match source.with_chunks_in(draft).validate() {
        (Some(mut content), log) if !log.has_errors() => {
            content.layout = own_layout.unwrap_or(content.layout);
            let earlier = built_worlds(earlier);
            Ok((
                Blueprint::new(content, &earlier).with_chunks(source.chunk_layouts(), &earlier),
                log,
            ))
        }
        (_, log) => Err(Error::Content(log.errors())),
    }
}
