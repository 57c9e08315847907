//! The task `follow`: the person stays near someone, and hurries when it has fallen behind.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext};
use townsfolk_messages::{Tick, intent::Gait};

use super::person_tracker::{PersonTracker, Tracking, has_elapsed};
use crate::checks::{duration, up_to};

/// The distance that the follower keeps by default, in metres.
const DEFAULT_DISTANCE: f32 = 2.0;
/// How many metres beyond that distance the other may get before the follower walks, jogs and runs.
const LAG: [f32; 3] = [0.5, 4.0, 12.0];

/// The speed from which the other person counts as moving, in metres a second.
const MOVING: f32 = 0.3;
/// The share of its lag that a follower makes up in a second.
const CATCHING_UP: f32 = 0.4;
/// A gait serves up to this many times its usual speed.
const TOP_OF_GAIT: f32 = 1.3;

/// Follows another person.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Follow {
    /// The other person's name or id. By default it is the first player.
    who: Option<String>,
    /// The distance to keep, in metres.
    distance: Option<f32>,
    /// How long to follow, in seconds. By default the task never ends.
    seconds: Option<f32>,
    tracker: PersonTracker,
    /// The tick at which the other person was first located.
    since: Option<Tick>,
    /// The present gait. It is absent while the follower stands.
    gait: Option<Gait>,
    /// Where the other person was last located, and when.
    last_seen: Option<(Vec3, Tick)>,
}

impl Follow {
    /// Returns how fast the other person has moved away since it was last located, in metres a second.
    fn note_sighting(&mut self, other: Vec3, context: &mut TaskContext) -> f32 {
        let Some((before, tick)) = self.last_seen.replace((other, context.tick())) else {
            return 0.0;
        };
        let moved = other - before;
        let is_leaving = moved.dot(other - context.body().position()) > 0.0;
        if is_leaving { moved.length() / context.seconds_since(tick).max(0.1) } else { 0.0 }
    }

    /// Goes after someone who is moving, at the gait that suits `speed`, so that there is no need to stop.
    fn keep_pace(&mut self, other: Vec3, speed: f32, context: &mut TaskContext) -> Step {
        let body = context.body();
        let gait =
            [Gait::Walk, Gait::Jog].into_iter().find(|&it| speed <= TOP_OF_GAIT * body.speed(it));
        let gait = *self.gait.insert(gait.unwrap_or(Gait::Run));
        let speed = speed.clamp(MOVING, (TOP_OF_GAIT * body.speed(gait)).max(MOVING));
        self.tracker.go_at(other, gait, speed, context)
    }
}

impl Task for Follow {
    const NAME: &'static str = "follow";
    const STATE: &'static [&'static str] = &["tracker", "since", "gait", "last_seen"];
    const EXAMPLE: &'static str = r#"{"who": "friend", "seconds": 3}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let other = match self.tracker.handle_signal(self.who.as_deref(), signal, context) {
            Tracking::Going(step) => return step,
            Tracking::At(other) if other.is_dead => return Step::fail("dead"),
            Tracking::At(other) => other.position,
        };
        if has_elapsed(&mut self.since, self.seconds.unwrap_or(f32::INFINITY), context) {
            return Step::succeed("followed");
        }
        let distance = context.body().position().distance(other);
        let mut lag = distance - self.distance.unwrap_or(DEFAULT_DISTANCE);
        if !context.ways().is_within_reach(other, distance + 1.0) {
            lag = lag.max(2.0 * LAG[0]);
        }
        let speed_away = self.note_sighting(other, context);
        if speed_away > MOVING
            && (self.gait.is_some() || lag > 0.0)
            && (-LAG[0]..LAG[1]).contains(&lag)
        {
            return self.keep_pace(other, speed_away + CATCHING_UP * lag, context);
        }
        // Keep a faster gait until most of the gap is closed, so that the gait does not keep
        // changing.
        self.gait = match self.gait {
            _ if lag > LAG[2] => Some(Gait::Run),
            Some(Gait::Run) if lag > LAG[1] => Some(Gait::Run),
            _ if lag > LAG[1] => Some(Gait::Jog),
            Some(Gait::Run | Gait::Jog) if lag > 2.0 * LAG[0] => Some(Gait::Jog),
            _ if lag > LAG[0] => Some(Gait::Walk),
            before => before.filter(|_| lag > 0.0).map(|_| Gait::Walk),
        };
        match self.gait {
            Some(gait) => self.tracker.go(other, gait, context),
            None => self.tracker.halt(other, context),
        }
    }

    fn phase(&self) -> &'static str {
        if self.gait.is_some() { "following" } else { "waiting" }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        up_to("distance", self.distance, 1000.0).and(duration(self.seconds))
    }

    fn resume(&self) -> Option<Self> {
        Some(Self {
            who: self.who.clone(),
            tracker: PersonTracker::default(),
            gait: None,
            last_seen: None,
            ..*self
        })
    }
}
