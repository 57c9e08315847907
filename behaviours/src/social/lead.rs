//! The task `lead`: the person leads someone to a destination, and waits whenever the other falls
//! behind.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Destination, Places, Signal, Step, Task, TaskContext};
use townsfolk_messages::{Tick, intent::Gait};

use super::person_tracker::{PersonTracker, Tracking, has_elapsed};
use crate::checks::{duration, up_to};

/// How far the other may fall behind by default, in metres.
const DEFAULT_MAX_LAG: f32 = 8.0;
/// How long the leader waits for the other by default, in seconds.
const DEFAULT_PATIENCE: f32 = 120.0;

/// How near the destination counts as arriving, in metres: horizontally, and vertically.
const ARRIVAL_TOLERANCE: [f32; 2] = [1.5, 1.5];

/// Leads another person to a destination.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lead {
    to: Destination,
    /// The other person's name or id. By default it is the first player.
    who: Option<String>,
    #[serde(default)]
    gait: Gait,
    /// How far the other may fall behind before the leader waits, in metres.
    within: Option<f32>,
    /// How long the leader waits before it gives up, in seconds.
    patience: Option<f32>,
    #[serde(default)]
    tracker: PersonTracker,
    #[serde(default)]
    waiting_since: Option<Tick>,
}

impl Task for Lead {
    const NAME: &'static str = "lead";
    const STATE: &'static [&'static str] = &["tracker", "waiting_since"];
    const EXAMPLE: &'static str = r#"{"who": "friend", "to": [5, 0]}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let other = match self.tracker.handle_signal(self.who.as_deref(), signal, context) {
            Tracking::Going(step) => return step,
            Tracking::At(other) if other.is_dead => return Step::fail("dead"),
            Tracking::At(other) => other.position,
        };
        let Ok(goal) = self.to.find(context.places()) else { return Step::fail("gone") };
        let here = context.body().position();
        let leash = self.within.unwrap_or(DEFAULT_MAX_LAG);
        let is_there = (goal - here).truncate().length() <= ARRIVAL_TOLERANCE[0]
            && (goal.z == 0.0 || (goal.z - here.z).abs() <= ARRIVAL_TOLERANCE[1])
            && context.ways().is_within_reach(goal.with_z(here.z), f32::INFINITY);
        // Once the leader has stopped, it waits until the other is within half the limit. It does
        // not wait for someone who has run ahead.
        let is_behind = here.distance(other)
            > if self.waiting_since.is_some() { leash / 2.0 } else { leash }
            && (is_there || other.distance(goal) > here.distance(goal));
        if is_behind
            && has_elapsed(
                &mut self.waiting_since,
                self.patience.unwrap_or(DEFAULT_PATIENCE),
                context,
            )
        {
            Step::fail("abandoned")
        } else if is_behind {
            self.tracker.halt(other, context)
        } else if is_there {
            Step::succeed("arrived")
        } else {
            self.waiting_since = None;
            self.tracker.go(goal, self.gait, context)
        }
    }

    fn phase(&self) -> &'static str {
        if self.waiting_since.is_some() { "waiting" } else { "leading" }
    }

    fn check(&self, places: Places) -> Result<(), String> {
        self.to.find(places).and(up_to("within", self.within, 1000.0)).and(duration(self.patience))
    }

    fn resume(&self) -> Option<Self> {
        Some(Self {
            to: self.to.clone(),
            who: self.who.clone(),
            tracker: PersonTracker::default(),
            waiting_since: None,
            ..*self
        })
    }
}
