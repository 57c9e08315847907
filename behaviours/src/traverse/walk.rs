//! A walk from here to there, as a part of any task.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Signal, Step, TaskContext};
use townsfolk_messages::intent::{Gait, MoveEnd};

/// Seconds between looks at whether the walker is getting anywhere.
const CHECK_EVERY: f32 = 30.0;
/// Metres. A walker who has moved less between two looks is stuck.
const HEADWAY: f32 = 0.25;

/// A walk that a task keeps among its fields. It renews the task's deadline while it makes headway.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Walk {
    last_seen: Vec3,
}

/// How a [`Walk`] is going.
#[must_use]
pub enum Progress {
    /// It goes on, and the task should answer with this.
    Going(Step),
    /// The walker is there.
    Arrived,
    /// It has failed, as `stuck` or with the [name](MoveEnd::name) of its move's end.
    Failed(&'static str),
}

impl Walk {
    /// Sets off, and returns the walk with the step that the task should answer with.
    pub fn start(target: Vec3, gait: Gait, context: &mut TaskContext) -> (Self, Step) {
        context.body().move_to(target, gait);
        (Self { last_seen: context.body().position() }, Step::wait(CHECK_EVERY))
    }

    /// Takes every signal that the task has no use for itself.
    pub fn follow(&mut self, signal: &Signal, context: &mut TaskContext) -> Progress {
        match signal {
            Signal::Moved(MoveEnd::Arrived) => Progress::Arrived,
            Signal::Moved(end) => Progress::Failed(end.name()),
            Signal::Deadline => {
                let here = context.body().position();
                if std::mem::replace(&mut self.last_seen, here).distance(here) < HEADWAY
                    && !context.body().is_hosted()
                {
                    return Progress::Failed("stuck");
                }
                Progress::Going(Step::wait(CHECK_EVERY))
            }
            _ => Progress::Going(Step::keep_waiting()),
        }
    }
}
