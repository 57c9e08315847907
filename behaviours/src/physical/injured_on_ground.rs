//! Lies and writhes, before it crawls off.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_content::Span;
use townsfolk_messages::impact::{PhysicsMode, Shove};

use super::{
    crawl::Crawl,
    relax::Relax,
    rung::{self, Drive, Rung},
};

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InjuredTuning {
    lie: Span,
}

impl Tuning for InjuredTuning {
    const NAME: &'static str = InjuredOnGround::NAME;
}

/// The muscle tone of someone who writhes.
const WRITHING: f32 = 0.4;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InjuredOnGround {
    shove: Shove,
    rung: Rung,
}

impl InjuredOnGround {
    pub fn after(shove: Shove) -> Self {
        Self { shove, rung: Rung::PUSHED }
    }
}

impl Task for InjuredOnGround {
    const NAME: &'static str = "injured_on_ground";
    const STATE: &'static [&'static str] = &["rung"];
    const IS_PHYSICAL: bool = true;
    const EXAMPLE: &'static str = r#"{}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let lying = Drive::new(
            PhysicsMode::Limp,
            context.tuning::<InjuredTuning>().lie.draw(context.random()),
        );
        self.shove.stiffness = WRITHING;
        if signal == Signal::Hit && context.health().vitals().is_dead() {
            return Step::keep_waiting();
        }
        match self.rung.follow(lying, &mut self.shove, signal, context) {
            Err(step) => step,
            Ok(_) if context.health().vitals().is_dead() => {
                Step::succeed("still").then(Relax::after(self.shove))
            }
            Ok(_) => Step::succeed("stirred").then(Crawl {}),
        }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        rung::check(&self.shove)
    }
}
