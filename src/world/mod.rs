//! The public handle to a built world, and the steps that build one from its source.

mod base;
mod builder;
mod chunk;
mod compiled;
mod derived;
mod edits;
mod problems;
mod source;

use std::{fmt, sync::Arc};

pub(crate) use base::BaseContent;
pub use builder::{PlaceSpec, WorldBuilder};
pub use chunk::Chunk;
pub use compiled::is_compiled;
use glam::Vec3;
use problems::WorldProblems;
pub(crate) use source::{Additions, WorldSource};
use townsfolk_actors::{static_data::StaticData, task::TaskRegistry};
use townsfolk_content::{Content, ContentError, Draft, Layout, ProblemLog, Schedule, Side};
use townsfolk_traffic::DrivingNetwork;
use townsfolk_world::numbering::IdNumbering;

use crate::{Error, Place, Problems};

/// A world's ways, places and settings, checked and ready to run. Clones are cheap, and several
/// towns can share one world.
#[derive(Clone)]
pub struct World {
    /// The ground, routes, places and settings that were built from the content.
    pub(crate) built: Arc<townsfolk_world::World>,
    /// The faults that were found, with the source positions that later errors point to.
    problems: Arc<WorldProblems>,
    pub(crate) source: Arc<WorldSource>,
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
    /// that nobody can reach.
    pub fn faults(&self) -> Problems {
        self.problems.faults()
    }

    /// Returns every place: first those that were added, in that order, and then those that were
    /// scattered.
    pub fn places(&self) -> &[Place] {
        &self.built.places.all()[self.links().len()..]
    }

    /// Returns every door, ladder and jump, in the order in which they were added.
    pub fn links(&self) -> &[Place] {
        let all = self.built.places.all();
        &all[..all.partition_point(|place| place.link.is_some())]
    }

    /// Returns the place or link with this name.
    pub fn place(&self, name: &str) -> Option<&Place> {
        self.built.places.named(name).map(|place| self.built.places.get(place))
    }

    /// Returns the two ends of every straight segment in the network that people walk on.
    pub fn ways(&self) -> impl Iterator<Item = [Vec3; 2]> {
        self.built
            .navigation
            .edges()
            .iter()
            .map(|edge| edge.ends.map(|node| self.built.navigation.node(node)))
    }

    /// Whether a point on the ground is in a room, within a building, or under a level's roof.
    pub fn is_indoors(&self, point: Vec3) -> bool {
        self.built.ground.is_indoors(point)
    }

    /// Returns a point on a way, in the area where ways and places are densest.
    pub fn busiest_place(&self) -> Vec3 {
        self.built.regions.busiest_spot(&self.built.navigation, &self.built.places)
    }

    /// Returns the routine with this name.
    pub fn routine(&self, name: &str) -> Option<&Schedule> {
        self.built.settings.routine.get(name)
    }

    /// Returns the names of the world's routines, sorted.
    pub fn routines(&self) -> impl Iterator<Item = &str> {
        self.built.settings.routine.keys().map(|name| &**name)
    }

    /// Builds a world. It shares whatever is unchanged with the `earlier` worlds.
    pub(crate) fn from_source(source: WorldSource, earlier: &[&Self]) -> Result<Self, Error> {
        Self::from_draft(source.draft()?, source, earlier)
    }

    /// Builds a world from `draft`, which must be the content of `source`. The caller passes it
    /// separately so that errors point into the text that the game gave.
    pub(crate) fn from_draft(
        draft: Draft,
        source: WorldSource,
        earlier: &[&Self],
    ) -> Result<Self, Error> {
        let (content, mut log) = validate(draft, &source)?;
        let earlier: Vec<_> = earlier.iter().map(|it| &*it.built).collect();
        let world = townsfolk_world::World::build(content, &earlier);
        let world = world.map_err(|error| Error::Content(log.errors_with([error])))?;
        if world.settings.traffic.vehicles > 0
            || earlier.into_iter().any(DrivingNetwork::is_derived)
        {
            // The network is slow to derive, so that is done now and not during a tick.
            DrivingNetwork::of(&world);
        }
        log_faults(&world, &mut log);
        Ok(Self {
            built: Arc::new(world),
            problems: Arc::new(log.into()),
            source: Arc::new(source),
        })
    }

    /// Combines the world with a town's tasks and seed. With `numbering`, places and regions keep
    /// the ids that the town has given them.
    pub(crate) fn build_static_data(
        &self,
        numbering: Option<&IdNumbering>,
        tasks: TaskRegistry,
        seed: u64,
    ) -> Result<Arc<StaticData>, Error> {
        let world = numbering.map_or(Ok(self.built.clone()), |numbering| {
            self.built.renumbered(numbering).map(Arc::new)
        });
        let static_data =
            world.map_err(|error| vec![error]).and_then(|world| tasks.join(world, seed));
        static_data
            .map(Arc::new)
            .map_err(|errors| Error::Content(self.problems.errors_with(errors, &self.source)))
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

/// Adds the chunks of `source` to its `draft`, and checks the whole.
fn validate(mut draft: Draft, source: &WorldSource) -> Result<(Content, ProblemLog), Error> {
    for chunk in source.additions.chunks.values() {
        draft.layout.append(Layout::clone(&chunk.0));
    }
    match draft.validate() {
        (Some(content), log) if !log.has_errors() => Ok((content, log)),
        (_, log) => Err(Error::Content(log.errors())),
    }
}

/// Adds the likely mistakes that were found in building `world` to `log`.
pub(crate) fn log_faults(world: &townsfolk_world::World, log: &mut ProblemLog) {
    for fault in &world.faults {
        log.derived_fault(
            ContentError::item(fault.list, fault.index, "", &fault.problem),
            &fault.remedy,
        );
    }
}
