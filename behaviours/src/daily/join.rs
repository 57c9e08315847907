//! The task `join`: the person goes to a place that is only for gatherings, and keeps asking its
//! cluster to start one. The cluster's invitation then replaces this task, or runs as its child if
//! the task was ordered.

use crate::scenario::use_scenario::UseScenario;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::RoutineTuning;
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext};
use townsfolk_messages::intent::Gait;

use crate::{Progress, Walk, scenario::use_scenario::check_point};

/// How far from the place the person waits, so as to stay off its points, in metres.
const WAITING_DISTANCE: f32 = 2.5;
/// The seconds between requests for a gathering.
const CALL_INTERVAL: f32 = 5.0;

/// Waits beside a place to be invited to a gathering there.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Join {
    place: String,
    /// The walk to the place. It is absent once the person is waiting there.
    #[serde(default)]
    walk: Option<Walk>,
    /// How long the person has waited, in seconds.
    #[serde(default)]
    waited: f32,
    /// Whether the gathering runs as a child of this task.
    #[serde(default)]
    is_taking_part: bool,
}

impl Join {
    pub fn at(place: String) -> Self {
        Self { place, walk: None, waited: 0.0, is_taking_part: false }
    }

    /// Asks the cluster for a gathering, or fails if the person has waited too long.
    fn request_gathering(&mut self, context: &mut TaskContext) -> Step {
        if self.waited >= context.tuning::<RoutineTuning>().company {
            return Step::fail("no_company");
        }
        self.walk = None;
        self.waited += CALL_INTERVAL;
        context.others().convene(&self.place);
        Step::wait(CALL_INTERVAL)
    }
}

impl Task for Join {
    const NAME: &'static str = "join";
    const STATE: &'static [&'static str] = &["walk", "waited", "is_taking_part"];
    const EXAMPLE: &'static str = r#"{"place": "bench"}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let Some(place) = context.places().position(&self.place) else { return Step::fail("gone") };
        match (&mut self.walk, signal) {
            (_, Signal::Invited(task)) => {
                self.walk = None;
                self.is_taking_part = true;
                let point = task.parameters().get("point").and_then(|it| it.as_u64());
                Step::run(UseScenario::as_member(self.place.clone(), point.map(|it| it as u16)))
            }
            _ if self.is_taking_part => Step::keep_waiting(),
            (_, Signal::Started) => {
                let (walk, step) = Walk::near(place, WAITING_DISTANCE, Gait::Walk, context);
                self.walk = Some(walk);
                step.within(1.0)
            }
            (Some(_), Signal::Deadline)
                if context.body().position().distance(place) > WAITING_DISTANCE + 1.5 =>
            {
                Step::wait(1.0)
            }
            (_, Signal::Deadline) => {
                let heading = context.body().heading_to(place);
                context.body().stand(Some(heading));
                self.request_gathering(context)
            }
            (Some(walk), signal) => match walk.follow(&signal, context) {
                Progress::Going(step) if matches!(signal, Signal::ChildEnded(_)) => {
                    step.within(1.0)
                }
                Progress::Going(step) => step,
                Progress::Arrived => self.request_gathering(context),
                Progress::Failed(reason) => Step::fail(reason),
            },
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        match self.walk {
            _ if self.is_taking_part => "taking_part",
            Some(_) => "approaching",
            None => "waiting",
        }
    }

    fn check(&self, places: Places) -> Result<(), String> {
        check_point(&self.place, None, places)
    }

    fn is_at_leisure(&self) -> bool {
        true
    }

    fn awaited_place(&self) -> Option<&str> {
        Some(&self.place)
    }
}
