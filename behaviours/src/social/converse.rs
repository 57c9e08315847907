//! The task `converse`: the person walks up to someone and talks. The other stops and joins in,
//! unless it has something more urgent to do.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext};
use townsfolk_messages::{Tick, intent::Gait, order::TaskSpec, request::Question};

use super::{
    heartbeat::{FollowerHeartbeat, LeaderHeartbeat},
    person_tracker::{PersonTracker, Tracking, find_person, has_elapsed},
};
use crate::checks::duration;

/// The distance at which the person invites the other to talk, in metres.
const INVITE_DISTANCE: f32 = 6.0;
/// The distance at which the two talk, in metres.
const TALK_DISTANCE: f32 = 1.5;
/// If the other gets farther than this many metres during the talk, it has left.
const LEFT_DISTANCE: f32 = 5.0;

/// How long a conversation lasts by default, in seconds.
const DEFAULT_SECONDS: f32 = 20.0;

/// One side of a conversation. Both people run this task, and the invited one has `guest` set.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Converse {
    /// The other person's name or id. By default it is the first player.
    who: Option<String>,
    /// How long to talk, in seconds.
    seconds: Option<f32>,
    /// True if the other person began the conversation, and so decides when it ends.
    guest: Option<bool>,
    tracker: PersonTracker,
    /// The guest's check that the other is still in the conversation.
    follower_heartbeat: FollowerHeartbeat,
    /// The inviter's check that the guest is still in the conversation.
    leader_heartbeat: LeaderHeartbeat,
    /// Whether the invitation has been sent.
    has_hailed: bool,
    talking_since: Option<Tick>,
}

impl Converse {
    /// Faces the other and talks. The inviter ends the conversation when its time is up.
    fn talk(&mut self, other: Vec3, context: &mut TaskContext) -> Step {
        let seconds = self.seconds.unwrap_or(DEFAULT_SECONDS);
        if self.talking_since.is_none() {
            context.expect(seconds);
            context.host().ask(Question::Play { cue: "talk".into(), seconds });
        }
        if has_elapsed(&mut self.talking_since, seconds, context) && self.guest != Some(true) {
            return Step::succeed("talked");
        }
        self.tracker.halt(other, context)
    }

    /// Takes a step as the invited person, who stands and faces the inviter until that one stops.
    fn as_guest(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let Ok(host) = find_person(self.who.as_deref(), context) else { return Step::fail("gone") };
        let Some(step) = self.follower_heartbeat.handle_signal(host, &signal, context) else {
            return Step::succeed("talked");
        };
        match signal {
            Signal::Started | Signal::Deadline => context.others().locate(host),
            Signal::Located(_, Some(other))
                if context.ways().is_within_reach(other.position, TALK_DISTANCE) =>
            {
                return self.talk(other.position, context);
            }
            Signal::Located(_, Some(other)) => return self.tracker.halt(other.position, context),
            _ => {}
        }
        step
    }
}

impl Task for Converse {
    const NAME: &'static str = "converse";
    const STATE: &'static [&'static str] =
        &["tracker", "follower_heartbeat", "leader_heartbeat", "has_hailed", "talking_since"];
    const EXAMPLE: &'static str = r#"{"who": "friend", "seconds": 2}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        if self.guest == Some(true) {
            return self.as_guest(signal, context);
        }
        self.leader_heartbeat.handle_signal(self.tracker.who(), &signal, context);
        let other = match self.tracker.handle_signal(self.who.as_deref(), signal, context) {
            Tracking::Going(step) => return step,
            Tracking::At(other) if other.is_down => return Step::fail("down"),
            Tracking::At(other) => other.position,
        };
        let distance = context.body().position().distance(other);
        if context.ways().is_within_reach(other, INVITE_DISTANCE)
            && !std::mem::replace(&mut self.has_hailed, true)
        {
            let task = TaskSpec::named(Self::NAME)
                .with("who", context.agent())
                .with("guest", true)
                .with("seconds", self.seconds.unwrap_or(DEFAULT_SECONDS));
            self.tracker
                .who()
                .into_iter()
                .for_each(|who| context.others().invite(who, task.clone()));
        }
        match self.talking_since {
            _ if self.leader_heartbeat.has_lost_follower(context) => Step::fail("left"),
            Some(_) if !context.ways().is_within_reach(other, LEFT_DISTANCE) => Step::fail("left"),
            None if !context.ways().is_within_reach(other, TALK_DISTANCE) => self.tracker.go(
                other,
                if distance > 2.0 * INVITE_DISTANCE { Gait::Jog } else { Gait::Walk },
                context,
            ),
            _ => self.talk(other, context),
        }
    }

    fn phase(&self) -> &'static str {
        if self.talking_since.is_some() { "talking" } else { "approaching" }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        duration(self.seconds)
    }
}
