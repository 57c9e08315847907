//! The task `wait_for_player`: the person stands until any player comes near, and then turns to
//! face that player.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext};
use townsfolk_messages::Tick;

use super::person_tracker::has_elapsed;
use crate::checks::{duration, up_to};

/// How near a player must come by default, in metres.
const DEFAULT_DISTANCE: f32 = 3.0;
/// The seconds between requests for the players' positions.
const LOCATE_INTERVAL: f32 = 0.4;

/// Waits for a player to come near.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WaitForPlayer {
    /// How near a player must come, in metres.
    within: Option<f32>,
    /// How long to wait before the task fails, in seconds. By default it waits for ever.
    seconds: Option<f32>,
    /// The tick at which the wait began.
    since: Option<Tick>,
}

impl Task for WaitForPlayer {
    const NAME: &'static str = "wait_for_player";
    const STATE: &'static [&'static str] = &["since"];
    const EXAMPLE: &'static str = r#"{"seconds": 2}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        match signal {
            Signal::Started | Signal::Deadline
                if has_elapsed(&mut self.since, self.seconds.unwrap_or(f32::INFINITY), context) =>
            {
                Step::fail("timed_out")
            }
            Signal::Started | Signal::Deadline => {
                let players = context.others().players().to_vec();
                players.into_iter().for_each(|player| context.others().locate(player));
                Step::wait(LOCATE_INTERVAL)
            }
            Signal::Located(who, Some(seen))
                if context.others().players().contains(&who)
                    && context.ways().is_within_reach(
                        seen.position,
                        self.within.unwrap_or(DEFAULT_DISTANCE),
                    ) =>
            {
                let heading = context.body().heading_to(seen.position);
                context.body().stand(Some(heading));
                Step::succeed("met")
            }
            _ => Step::keep_waiting(),
        }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        up_to("within", self.within, 1e5).and(duration(self.seconds))
    }

    fn resume(&self) -> Option<Self> {
        Some(Self { ..*self })
    }

    fn holds_a_post(&self) -> bool {
        true
    }
}
