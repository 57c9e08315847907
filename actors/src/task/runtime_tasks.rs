//! The tasks that the runtime itself needs. They are always registered.

use serde::{Deserialize, Serialize};
use townsfolk_messages::Tick;
use townsfolk_messages::{
    intent::{Gait, Intent, MoveEnd},
    motion::Posture,
    order::TaskSpec,
};

use super::{Places, Signal, Step, Task, TaskContext, views::check_intent};

/// Stands still for a time.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Idle {
    /// How long to stand.
    pub seconds: f32,
    /// The tick at which the wait began.
    since: Option<Tick>,
}

/// Someone who is to stand for at least this many seconds is at a post.
const POST_SECONDS: f32 = 600.0;

/// The seconds of an `idle` that is given none.
const DEFAULT_SECONDS: f32 = 3600.0;

impl Idle {
    pub fn for_seconds(seconds: f32) -> Self {
        Self { seconds, since: None }
    }
}

impl Default for Idle {
    fn default() -> Self {
        Self::for_seconds(DEFAULT_SECONDS)
    }
}

impl Task for Idle {
    const NAME: &'static str = "idle";
    const STATE: &'static [&'static str] = &["since"];
    const EXAMPLE: &'static str = r#"{"seconds": 2}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        match signal {
            Signal::Started => {
                let left =
                    self.seconds - context.seconds_since(*self.since.get_or_insert(context.tick()));
                context.expect(left);
                Step::wait(left)
            }
            Signal::Deadline => Step::succeed("waited"),
            _ => Step::keep_waiting(),
        }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        let is_sound = (0.0..=1e9).contains(&self.seconds);
        is_sound.then_some(()).ok_or_else(|| format!("cannot idle for {} seconds", self.seconds))
    }

    fn resume(&self) -> Option<Self> {
        // The default hour stands for "until further notice", so it has no clock worth keeping.
        let is_timed = self.seconds > crate::npc::RETRY_PAUSE && self.seconds != DEFAULT_SECONDS;
        is_timed.then(|| self.clone())
    }

    fn holds_a_post(&self) -> bool {
        self.seconds >= POST_SECONDS
    }
}

/// Follows the motion intents that the host sends as it steers a person. Each new intent starts the
/// task again without ending it.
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

/// Seconds for which a steered NPC stands and waits for another intent, before it goes its own way.
const STEERING_TIMEOUT: f32 = 2.0;
/// Seconds for which a steered NPC follows one intent. This is enough to cross a town.
const MAX_MOVE_SECONDS: f32 = 3600.0;

impl Task for Steered {
    const NAME: &'static str = "steered";
    const STATE: &'static [&'static str] = &["has_arrived"];
    const EXAMPLE: &'static str = r#"{"intent": {"move": {"target": [8, 0, 0], "gait": "walk"}}}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let is_moving = matches!(self.intent, Intent::Move { .. }) && !self.has_arrived;
        match signal {
            Signal::Moved(MoveEnd::AtLink(passage)) => context.traverse(passage, Gait::Walk),
            Signal::ChildEnded(exit) if !exit.succeeded() && exit.reason != "barred" => {
                Step::fail(exit.reason)
            }
            Signal::Started | Signal::ChildEnded(_) => {
                context.body().intend(self.intent);
                Step::wait(if is_moving { MAX_MOVE_SECONDS } else { STEERING_TIMEOUT })
            }
            Signal::Moved(MoveEnd::Arrived) => {
                self.has_arrived = true;
                Step::wait(STEERING_TIMEOUT)
            }
            Signal::Moved(end) => Step::fail(end.name()),
            Signal::Deadline if !is_moving => Step::succeed("let_go"),
            _ => Step::keep_waiting(),
        }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        check_intent(self.intent)
    }
}

/// Stands and waits for the host's commands. This is the default task of a player, and of anyone
/// under a mission.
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

/// Lies where the body has come to rest. After `health.corpse` seconds it asks for the NPC to be
/// despawned, unless the host counts on that NPC.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dead {}

impl Task for Dead {
    const NAME: &'static str = "dead";
    const IS_PHYSICAL: bool = true;

    fn ready(&self, context: &mut TaskContext) -> Result<(), &'static str> {
        context.record.vitals.is_dead().then_some(()).ok_or("alive")
    }

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        match signal {
            Signal::Started => context.body().pose(Posture::Lying, None),
            Signal::Deadline => {
                context.turn.effects_mut().wants_despawn = !context.record.is_retained()
            }
            _ => return Step::keep_waiting(),
        }
        Step::wait(context.turn.static_data.world.settings.health.corpse.max(1.0))
    }
}

/// Stands in for a task that is retired or no longer exists. It fails at once, and then starts the
/// replacement, if there is one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Retired {
    /// The name of the task that is gone.
    pub was: String,
    pub replacement: Option<TaskSpec>,
}

impl Task for Retired {
    const NAME: &'static str = "retired";
    const EXAMPLE: &'static str =
        r#"{"was": "loiter", "replacement": {"name": "idle", "seconds": 1}}"#;

    fn step(&mut self, _: Signal, _: &mut TaskContext) -> Step {
        let Self { was, replacement } = self;
        match replacement {
            Some(new) => Step::fail(format!("retired: `{was}` is now `{}`", new.name()))
                .then_start(new.clone()),
            None => Step::fail(format!("retired: `{was}` is gone")),
        }
    }

    fn named_tasks(&self) -> Vec<&TaskSpec> {
        self.replacement.iter().collect()
    }
}
