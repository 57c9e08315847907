//! The task `return_to_post`: the person walks back to where it stood before it was called away, and
//! faces the same way again.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{
    Destination, Places, RETURN_TO_POST, Signal, Step, Task, TaskContext,
};
use townsfolk_messages::intent::Gait;

use super::walk::{Progress, Walk};

/// The person may stop this many metres from its post, if someone else stands there.
const BESIDE_THE_POST: f32 = 1.5;

/// Walks to a post.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReturnToPost {
    to: Destination,
    /// The direction to face there, in radians anticlockwise from east.
    heading: f32,
    #[serde(default)]
    walk: Option<Walk>,
}

impl Task for ReturnToPost {
    const NAME: &'static str = RETURN_TO_POST;
    const STATE: &'static [&'static str] = &["walk"];
    const EXAMPLE: &'static str = r#"{"to": [6, 0], "heading": 0}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let Some(walk) = &mut self.walk else {
            let Ok(post) = self.to.find(context.places()) else { return Step::fail("gone") };
            let (walk, step) = Walk::near(post, BESIDE_THE_POST, Gait::Walk, context);
            self.walk = Some(walk);
            return step;
        };
        match walk.follow(&signal, context) {
            Progress::Going(step) => step,
            Progress::Arrived => {
                context.body().stand(Some(self.heading));
                Step::succeed("arrived")
            }
            Progress::Failed(reason) => Step::fail(reason),
        }
    }

    fn phase(&self) -> &'static str {
        "walking"
    }

    fn check(&self, places: Places) -> Result<(), String> {
        match self.heading.is_finite() {
            true => self.to.find(places).map(drop),
            false => Err(format!("heading {} is not a finite number", self.heading)),
        }
    }
}
