//! The task `go_to`: the person goes to a position or a place.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Destination, MAX_SPREAD, Places, Signal, Step, Task, TaskContext};
use townsfolk_messages::intent::Gait;

use super::walk::{Progress, Walk};

/// The default for `within`, in metres. It leaves room for about two hundred people at one
/// destination.
pub const DEFAULT_SPREAD: f32 = 5.0;

/// Goes to a destination on foot.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GoTo {
    to: Destination,
    #[serde(default)]
    gait: Gait,
    /// The person may stop this many metres from the destination, if others are standing there.
    within: Option<f32>,
    #[serde(default)]
    walk: Option<Walk>,
}

impl GoTo {
    pub(crate) fn position(to: glam::Vec3) -> Self {
        Self { to: Destination::Position(to), gait: Gait::default(), within: None, walk: None }
    }
}

impl Task for GoTo {
    const NAME: &'static str = "go_to";
    const STATE: &'static [&'static str] = &["walk"];
    const EXAMPLE: &'static str = r#"{"to": [6, 0]}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let Some(walk) = self.walk.as_mut().filter(|_| signal != Signal::Started) else {
            let Ok(target) = self.to.find(context.places()) else { return Step::fail("gone") };
            let seconds =
                context.body().position().distance(target) / context.body().speed(self.gait);
            context.expect(seconds);
            let (walk, step) =
                Walk::near(target, self.within.unwrap_or(DEFAULT_SPREAD), self.gait, context);
            self.walk = Some(walk);
            return step;
        };
        match walk.follow(&signal, context) {
            Progress::Going(step) => step,
            Progress::Arrived => Step::succeed("arrived"),
            Progress::Failed(reason) => Step::fail(reason),
        }
    }

    fn phase(&self) -> &'static str {
        "walking"
    }

    fn check(&self, places: Places) -> Result<(), String> {
        match self.within.filter(|within| !(0.0..=MAX_SPREAD).contains(within)) {
            Some(within) => Err(format!("within {within} is not from 0 to {MAX_SPREAD}")),
            None => self.to.find(places).map(drop),
        }
    }

    fn resume(&self) -> Option<Self> {
        Some(Self { to: self.to.clone(), walk: None, ..*self })
    }
}
