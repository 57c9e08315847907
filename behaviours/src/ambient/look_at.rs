//! The task `look_at`: the person turns towards something, and checks whether it can see it.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Destination, Places, Signal, Step, Task, TaskContext};
use townsfolk_content::MAX_DURATION;
use townsfolk_messages::request::{Answer, Question};

/// The height of a standing adult's eyes above the ground, in metres.
const EYE_HEIGHT: f32 = 1.6;

/// How long a look lasts by default, in seconds. It is long enough for a body that the game moves
/// to turn.
const DEFAULT_SECONDS: f32 = 1.0;

/// Turns towards a point, and succeeds if the line of sight to it is clear.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LookAt {
    /// What to look at. By default it is the source of the interrupt that the task responds to.
    at: Option<Destination>,
    /// How long to keep looking once the target is seen, in seconds.
    seconds: Option<f32>,
}

impl Task for LookAt {
    const NAME: &'static str = "look_at";
    const EXAMPLE: &'static str = r#"{"at": "bench"}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        match signal {
            Signal::Started => {
                let named = self.at.as_ref().and_then(|at| at.find(context.places()).ok());
                let sensed =
                    context.senses().interrupt().map(|it| it.position + Vec3::Z * EYE_HEIGHT);
                let Some(to) = named.or(sensed) else { return Step::fail("missing_target") };
                let here = context.body().position();
                context.body().stand(Some((to - here).truncate().to_angle()));
                context.body().look_at(Some(to));
                let from = here + Vec3::Z * EYE_HEIGHT;
                context.host().ask(Question::LineClear { from, to });
                // Wait with no deadline: the request has one of its own.
                Step::wait(f32::INFINITY)
            }
            Signal::Answered(_, Answer::Yes) if self.seconds != Some(0.0) => {
                Step::wait(self.seconds.unwrap_or(DEFAULT_SECONDS))
            }
            Signal::Answered(_, Answer::Yes) | Signal::Deadline => Step::succeed("seen"),
            Signal::Answered(_, Answer::No) => Step::fail("hidden"),
            Signal::Answered(..) => Step::fail("host_failed"),
            Signal::Unanswered(_) => Step::fail("timed_out"),
            _ => Step::keep_waiting(),
        }
    }

    fn check(&self, places: Places) -> Result<(), String> {
        match self.seconds.filter(|seconds| !(0.0..=MAX_DURATION).contains(seconds)) {
            Some(seconds) => Err(format!("cannot look for {seconds} seconds")),
            None => self.at.iter().try_for_each(|at| at.find(places).map(drop)),
        }
    }
}
