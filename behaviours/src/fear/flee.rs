//! The task `flee`: the person runs from a threat, by a route that does not pass it, and then looks
//! back for a while. It may take an empty vehicle that is close by.

use super::take_cover::TakeCover;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_content::optional_point;
use townsfolk_messages::Tick;
use townsfolk_messages::intent::Gait;

use super::{flee_tuning::FleeTuning, threat::threat_position};
use crate::{
    Progress, Walk, boarding::enter_vehicle::EnterVehicle, checks::position,
    driving::stay_in_vehicle::StayInVehicle, social::follow::Follow,
};

/// A new threat within this many metres of the last does not change the route.
const SAME_THREAT_RADIUS: f32 = 10.0;

/// The least seconds between two searches for a refuge, while the person runs.
const RETHINK_AFTER: f32 = 1.5;
/// People who flee to the same spot spread out over this many metres.
const REFUGE_RADIUS: f32 = 5.0;
/// The person may take an empty vehicle that is within this many metres.
const CAR_SEARCH_RADIUS: f32 = 12.0;

/// Runs away from a threat.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flee {
    /// The position of the threat. By default it is the source of the interrupt that the task
    /// responds to.
    #[serde(deserialize_with = "optional_point")]
    from: Option<Vec3>,
    /// Whether a cornered person takes cover where it can, instead of failing.
    cowers: bool,
    /// The position that the person is running from, and the run. It is absent once the person has
    /// stopped to look back.
    running: Option<(Vec3, Walk)>,
    /// Whether the person is getting into a vehicle to escape in.
    is_boarding: bool,
    /// Whether the person is waiting for its turn to search for a refuge.
    is_waiting: bool,
    /// The tick of the last search.
    searched: Option<Tick>,
    /// Whether the person has lost the leader of its group.
    is_alone: bool,
}

impl Flee {
    /// The flight of someone who has lost the leader of its group.
    pub fn alone() -> Self {
        Self { is_alone: true, cowers: true, ..Self::default() }
    }

    /// Picks a refuge and starts running to it, or fails if the person is cornered.
    fn run_to_refuge(&mut self, threat: Vec3, context: &mut TaskContext) -> Step {
        self.is_waiting = !context.ways().may_search();
        if self.is_waiting {
            return Step::wait(0.0);
        }
        self.searched = Some(context.tick());
        let length = context.tuning::<FleeTuning>().distance.draw(context.random());
        let here = context.body().position();
        let straight = |context: &mut TaskContext| {
            Some(context.ways().ahead(here - threat, length))
                .filter(|spot| spot.distance(here) >= length.min(REFUGE_RADIUS) / 2.0)
        };
        let Some(refuge) = context.ways().escape(threat, length).or_else(|| straight(context))
        else {
            return match self.cowers {
                true => Step::succeed("cornered").then(TakeCover::default()),
                false => Step::fail("cornered"),
            };
        };
        let (walk, step) = Walk::near(refuge, REFUGE_RADIUS, Gait::Run, context);
        self.running = Some((threat, walk));
        step.within(context.tuning::<FleeTuning>().longest)
    }

    /// Stops, and faces the threat for a while.
    fn look_back(&mut self, threat: Vec3, context: &mut TaskContext) -> Step {
        let heading = context.body().heading_to(threat);
        context.body().stand(Some(heading));
        self.running = None;
        Step::wait(context.tuning::<FleeTuning>().recovery.draw(context.random()))
    }
}

impl Task for Flee {
    const NAME: &'static str = FleeTuning::NAME;
    const STATE: &'static [&'static str] =
        &["running", "is_boarding", "is_waiting", "searched", "is_alone"];
    const EXAMPLE: &'static str = r#"{"from": [-4, 0]}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let threat = threat_position(self.from, context);
        match (&mut self.running, signal) {
            (None, Signal::Started)
                if !self.is_alone
                    && let Some(step) = Follow::stay_with_group(context) =>
            {
                step
            }
            (None, Signal::Started)
                if let Some(car) = context.vehicles().nearest_empty(CAR_SEARCH_RADIUS, true)
                    && {
                        let chance = context.tuning::<FleeTuning>().takes_car;
                        context.random().chance(chance)
                    } =>
            {
                self.is_boarding = true;
                Step::run(EnterVehicle::as_driver(car))
            }
            (None, Signal::ChildEnded(exit)) if self.is_boarding && exit.succeeded() => {
                Step::succeed("took_a_car").then(StayInVehicle::from(threat))
            }
            (None, Signal::ChildEnded(_)) if std::mem::take(&mut self.is_boarding) => {
                self.run_to_refuge(threat, context)
            }
            _ if self.is_boarding => Step::keep_waiting(),
            (None, Signal::Deadline) if self.is_waiting => self.run_to_refuge(threat, context),
            (None, Signal::Started | Signal::Provoked) => self.run_to_refuge(threat, context),
            (Some((known, _)), Signal::Provoked)
                if known.distance(threat) > SAME_THREAT_RADIUS
                    && self
                        .searched
                        .is_none_or(|it| context.seconds_since(it) >= RETHINK_AFTER)
                    && context.ways().may_search() =>
            {
                self.run_to_refuge(threat, context)
            }
            (Some((_, walk)), signal) => match walk.follow(&signal, context) {
                Progress::Going(step) => step,
                Progress::Arrived | Progress::Failed(_) => self.look_back(threat, context),
            },
            (None, Signal::Deadline) => Step::succeed("calmed"),
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        if self.running.is_some() || self.is_boarding || self.is_waiting {
            "running"
        } else {
            "recovering"
        }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        position(self.from)
    }
}
