//! The tasks that the runtime itself needs.

use serde::{Deserialize, Serialize};
use townsfolk_messages::intent::{Gait, Intent, MoveEnd};

use super::{Places, Signal, Step, Task, TaskContext};

/// Stands still.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Idle {
    pub seconds: f32,
}

impl Default for Idle {
    fn default() -> Self {
        Self { seconds: 3600.0 }
    }
}

impl Task for Idle {
    const NAME: &'static str = "idle";

    fn step(&mut self, signal: Signal, _: &mut TaskContext) -> Step {
        match signal {
            Signal::Started => Step::wait(self.seconds),
            Signal::Deadline => Step::succeed("waited"),
            _ => Step::keep_waiting(),
        }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        let is_sound = (0.0..=1e9).contains(&self.seconds);
        is_sound.then_some(()).ok_or_else(|| format!("cannot idle for {} seconds", self.seconds))
    }
}

/// Follows intents that come as mail. Each revision starts it again in place.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Steered {
    intent: Intent,
    #[serde(default)]
    has_arrived: bool,
}

impl Steered {
    pub fn new(intent: Intent) -> Self {
        Self { intent, has_arrived: false }
    }
}

/// Seconds that a steered NPC stands and waits for another intent before it goes its own way.
const PATIENCE: f32 = 2.0;
/// Seconds that it follows one intent: enough to cross a town.
const LONGEST_MOVE: f32 = 3600.0;

impl Task for Steered {
    const NAME: &'static str = "steered";
    const STATE: &'static [&'static str] = &["has_arrived"];

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let is_moving = matches!(self.intent, Intent::Move { .. }) && !self.has_arrived;
        match signal {
            Signal::Moved(MoveEnd::AtLink(passage)) => context.traverse(passage, Gait::Walk),
            Signal::ChildEnded(exit) if !exit.succeeded() && exit.reason != "barred" => {
                Step::fail(exit.reason)
            }
            Signal::Started | Signal::ChildEnded(_) => {
                context.body().intend(self.intent);
                Step::wait(if is_moving { LONGEST_MOVE } else { PATIENCE })
            }
            Signal::Moved(MoveEnd::Arrived) => {
                self.has_arrived = true;
                Step::wait(PATIENCE)
            }
            Signal::Moved(end) => Step::fail(end.name()),
            Signal::Deadline if !is_moving => Step::succeed("let_go"),
            _ => Step::keep_waiting(),
        }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        super::context::check_intent(self.intent)
    }
}

/// Stands and awaits the host's word: the default of a player, and of anyone under a mission.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Controlled {}

impl Task for Controlled {
    const NAME: &'static str = "controlled";

    fn step(&mut self, signal: Signal, _: &mut TaskContext) -> Step {
        match signal {
            Signal::Started | Signal::Deadline => Step::wait(Idle::default().seconds),
            _ => Step::keep_waiting(),
        }
    }
}
