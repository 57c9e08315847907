//! The task `knocked_out`: the person goes limp, and lies senseless until it comes round or is woken.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{KNOCKED_OUT, Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_content::Span;
use townsfolk_messages::{
    channel::Origin,
    combat::ROUSE,
    impact::{PhysicsMode, Shove},
    motion::Posture,
    note::Note,
};

use super::{
    get_up::GetUp,
    lie_still,
    reaction_stage::{self, PhysicsRequest, ReactionStage},
};
use crate::checks::duration;

/// The request for the fall to the ground.
const COLLAPSE: PhysicsRequest = PhysicsRequest::new(PhysicsMode::Limp, 1.5);

/// The settings in `[task.knocked_out]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnockedOutTuning {
    /// How long the person stays down, in seconds.
    lie: Span,
}

impl Tuning for KnockedOutTuning {
    const NAME: &'static str = KnockedOut::NAME;
}

/// Lies unconscious, and then hands over to `get_up`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KnockedOut {
    /// How long to stay down, in seconds, in place of the tuning's `lie`.
    seconds: Option<f32>,
    shove: Shove,
    stage: ReactionStage,
    /// Whether the body has come to rest.
    is_lying: bool,
}

impl Task for KnockedOut {
    const NAME: &'static str = KNOCKED_OUT;
    const STATE: &'static [&'static str] = &["shove", "stage", "is_lying"];
    const IS_PHYSICAL: bool = true;
    const EXAMPLE: &'static str = r#"{"seconds": 2}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let is_dead = context.health().vitals().is_dead();
        if !self.is_lying {
            if signal == Signal::Started {
                reaction_stage::take_shove_from_impact(&mut self.shove, context);
            }
            self.shove.stiffness = 0.0;
            if let Err(step) = self.stage.handle_signal(COLLAPSE, &mut self.shove, signal, context)
            {
                return step;
            }
        } else if matches!(signal, Signal::Deadline | Signal::Note(Note { topic: ROUSE, .. }, _)) {
            context.health().set_unconscious(0.0);
            return Step::succeed("came_round").then(GetUp {});
        } else if signal != Signal::Hit {
            return Step::keep_waiting();
        }
        if is_dead {
            return lie_still(self.shove);
        }
        // A further blow starts the time again.
        self.is_lying = true;
        let usual = context.tuning::<KnockedOutTuning>().lie.draw(context.random());
        context.body().pose(Posture::Lying, None);
        let seconds = self.seconds.unwrap_or(usual);
        // As a person's own behaviour, the task leaves nothing behind when it ends.
        if context.rank().origin == Origin::Physical {
            context.health().set_unconscious(seconds);
        }
        context.expect(seconds);
        Step::wait(seconds)
    }

    fn phase(&self) -> &'static str {
        if self.is_lying { "lying" } else { "collapsing" }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        duration(self.seconds)
    }
}
