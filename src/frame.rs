use std::sync::Arc;

use glam::Vec3;
use serde::Serialize;
use townsfolk_actors::stage::Stage;
use townsfolk_supervisors::publication::{PersonView, Publication};

use crate::{AgentId, Slot, Tick, Tier, TimeOfDay, Totals};

/// The town at the end of one tick. It never changes, and may be kept or sent to other threads.
#[derive(Clone)]
pub struct Frame {
    pub(crate) publication: Arc<Publication>,
    pub(crate) stage: Arc<Stage>,
}

/// One person in a [`Frame`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Person {
    /// Who.
    pub id: AgentId,
    /// Where, in metres: x east, y north, z up.
    pub position: Vec3,
    /// Metres a second.
    pub velocity: Vec3,
    /// Radians anticlockwise from east.
    pub heading: f32,
    /// How closely it is simulated.
    pub tier: Tier,
    /// Its innermost task; empty only while it is unloaded.
    pub task: &'static str,
    /// That task's phase.
    pub phase: &'static str,
    /// When that task began.
    pub task_started: Tick,
    /// The scenario point that it occupies.
    pub seat: Option<Slot>,
}

/// How many people are in each [`Tier`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[expect(missing_docs, reason = "the fields are named for the tiers")]
pub struct TierCounts {
    pub near: u32,
    pub mid: u32,
    pub far: u32,
    pub unloaded: u32,
}

impl TierCounts {
    /// People in every tier together.
    pub fn total(self) -> u32 {
        self.near + self.mid + self.far + self.unloaded
    }
}

impl Frame {
    /// The tick that has just ended.
    pub fn tick(&self) -> Tick {
        self.publication.tick
    }

    /// Simulated seconds since the start.
    pub fn seconds(&self) -> f64 {
        self.stage.world.clock.seconds(self.tick())
    }

    /// The time on the game clock.
    pub fn time_of_day(&self) -> TimeOfDay {
        self.stage.world.clock.time_of_day(self.tick())
    }

    /// Everyone, in no particular order.
    pub fn people(&self) -> impl Iterator<Item = Person> {
        self.publication.people().map(|view| self.describe(view))
    }

    /// One person, if it is alive.
    pub fn person(&self, id: AgentId) -> Option<Person> {
        self.publication.person(id).map(|view| self.describe(view))
    }

    /// How many people are in each tier.
    pub fn tiers(&self) -> TierCounts {
        let [near, mid, far, unloaded] = self.publication.census;
        TierCounts { near, mid, far, unloaded }
    }

    /// The counts of messages, claims, tasks and restarts so far.
    pub fn totals(&self) -> Totals {
        self.publication.totals
    }

    fn describe(&self, view: &PersonView) -> Person {
        Person {
            id: view.id,
            position: view.pose.position_at(self.tick(), self.stage.world.clock.step()),
            velocity: view.pose.velocity,
            heading: view.pose.heading,
            tier: view.pose.tier,
            task: view.task.map_or("", |task| self.stage.task_name(task.name)),
            phase: view.phase,
            task_started: view.task.map_or(Tick(0), |task| task.started),
            seat: view.seat.map(|(place, point)| Slot::new(&self.stage, place, point)),
        }
    }
}
