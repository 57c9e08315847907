//! The task `fear`: chooses how a frightened person responds, such as by fleeing or by
//! surrendering, and chooses again if that response fails.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_content::optional_point;
use townsfolk_messages::order::TaskSpec;

use super::{brace::Brace, threat::threat_position};
use crate::{
    checks::position,
    compose::choice::{self, Alternative},
    social::follow::Follow,
};

/// The settings in `[task.fear]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FearTuning {
    /// The responses that a person on foot chooses from.
    options: Arc<[Alternative]>,
    /// The responses that a person in a vehicle chooses from.
    aboard: Arc<[Alternative]>,
}

impl Tuning for FearTuning {
    const NAME: &'static str = Fear::NAME;

    fn check(&self, places: Places) -> Result<(), String> {
        choice::check(&self.options, places).and(choice::check(&self.aboard, places))
    }

    fn named_tasks(&self) -> Vec<&TaskSpec> {
        [choice::tasks(&self.options), choice::tasks(&self.aboard)].concat()
    }
}

/// Chooses a response to a threat by a weighted draw, and runs it as a child.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fear {
    /// The position of the threat. By default it is the source of the interrupt that the task
    /// responds to.
    #[serde(deserialize_with = "optional_point")]
    from: Option<Vec3>,
    /// The indices of the responses that have been tried.
    tried: Vec<usize>,
    /// Whether the person was in a vehicle at the last choice, which tells the list that `tried`
    /// refers to.
    is_aboard: bool,
}

impl Task for Fear {
    const NAME: &'static str = "fear";
    const STATE: &'static [&'static str] = &["tried", "is_aboard"];
    const EXAMPLE: &'static str = r#"{"from": [-4, 0]}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        match signal {
            Signal::Started if let Some(step) = Follow::stay_with_group(context) => return step,
            Signal::Started => _ = threat_position(self.from, context),
            Signal::ChildEnded(exit) if !exit.succeeded() => {}
            _ => return Step::keep_waiting(),
        }
        let FearTuning { options, aboard } = context.tuning();
        let is_aboard = context.vehicles().seat().is_some();
        if std::mem::replace(&mut self.is_aboard, is_aboard) != is_aboard {
            self.tried.clear();
        }
        let options = if is_aboard { aboard } else { options };
        let Some(chosen) = choice::choose(&options, &self.tried, context) else {
            return Step::fail("no_option");
        };
        self.tried.push(chosen);
        let task = options[chosen].task.clone();
        // Only the first response needs `brace`. After it, the person is already up and facing the
        // threat.
        if self.tried.len() == 1 { Step::run(Brace::before(task)) } else { Step::start(task) }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        position(self.from)
    }
}
