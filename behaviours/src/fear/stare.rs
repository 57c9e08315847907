//! The task `stare`: the person stops, and stares at something that is wrong but not dangerous, such as a
//! petty crime.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Signal, Step, Task, TaskContext, Tuning};
use townsfolk_content::Span;
use townsfolk_messages::motion::Posture;

use super::threat::{face_and_play, threat_position};

/// The settings in `[task.stare]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StareTuning {
    /// How long the person stares, in seconds.
    seconds: Span,
}

impl Tuning for StareTuning {
    const NAME: &'static str = Stare::NAME;
}

/// Faces the source of the interrupt that the task responds to, for a moment.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stare {}

impl Task for Stare {
    const NAME: &'static str = "stare";

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        match signal {
            Signal::Started => {
                let seconds = context.tuning::<StareTuning>().seconds.draw(context.random());
                context.senses().say("outrage");
                face_and_play(
                    threat_position(None, context),
                    Posture::Upright,
                    "gawk",
                    seconds,
                    context,
                )
            }
            Signal::Deadline => Step::succeed("stared"),
            _ => Step::keep_waiting(),
        }
    }
}
