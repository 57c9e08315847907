//! The tasks `carry` and `drag`: the person goes to someone who is on the ground, and takes that
//! body to a destination.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Destination, Places, Signal, Step, Task, TaskContext};
use townsfolk_messages::{intent::Gait, motion::Posture, order::TaskSpec, request::Question};

use super::carried::Carried;
use crate::{
    Progress, Walk,
    social::{
        heartbeat::LeaderHeartbeat,
        person_tracker::{PersonTracker, Tracking, find_person},
    },
};

/// A body can be picked up from within this many metres.
const REACH: f32 = 1.2;

/// How long picking up takes, in seconds.
const LIFT_SECONDS: f32 = 1.5;

/// The seconds between checks that the body is still being carried.
const LOAD_CHECK_INTERVAL: f32 = 1.0;

/// The body may be set down this many metres from the destination, if others are standing there.
const ARRIVAL_RADIUS: f32 = 2.0;

/// Carries another person, or drags it if `DRAGS` is true.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Carry<const DRAGS: bool> {
    /// The name or id of the person to move.
    who: String,
    to: Destination,
    #[serde(default)]
    tracker: PersonTracker,
    /// The check that the other person is still being carried.
    #[serde(default)]
    leader_heartbeat: LeaderHeartbeat,
    #[serde(default)]
    phase: Phase,
}

/// The steps of moving a body.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Approaching,
    Lifting,
    Bearing(Walk),
}

impl<const DRAGS: bool> Carry<DRAGS> {
    /// The share of its walking speed that the bearer keeps.
    const PACE: f32 = if DRAGS { 0.45 } else { 0.75 };

    /// Walks up to the body, and starts to lift it once within reach.
    fn approach(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        match self.tracker.handle_signal(Some(&self.who), signal, context) {
            Tracking::Going(step) => step,
            Tracking::At(load) if !load.is_down => Step::fail("not_down"),
            Tracking::At(load) if !context.ways().is_within_reach(load.position, REACH) => {
                self.tracker.go(load.position, Gait::Walk, context)
            }
            Tracking::At(load) => {
                let task = TaskSpec::named(Carried::<DRAGS>::NAME).with("by", context.agent());
                let heading = context.body().heading_to(load.position);
                self.tracker
                    .who()
                    .into_iter()
                    .for_each(|who| context.others().invite(who, task.clone()));
                context.body().pose(Posture::Crouched, Some(heading));
                context.host().ask(Question::Play { cue: "pick_up".into(), seconds: LIFT_SECONDS });
                self.phase = Phase::Lifting;
                Step::wait(LIFT_SECONDS)
            }
        }
    }
}

impl<const DRAGS: bool> Task for Carry<DRAGS> {
    const NAME: &'static str = if DRAGS { "drag" } else { "carry" };
    const STATE: &'static [&'static str] = &["tracker", "leader_heartbeat", "phase"];
    const EXAMPLE: &'static str = r#"{"who": "friend", "to": [-2, 0]}"#;

    fn ready(&self, context: &mut TaskContext) -> Result<(), &'static str> {
        find_person(Some(&self.who), context).map(drop)
    }

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        self.leader_heartbeat.handle_signal(self.tracker.who(), &signal, context);
        match (&mut self.phase, signal) {
            (Phase::Approaching, signal) => self.approach(signal, context),
            (Phase::Lifting, Signal::Deadline) if !self.leader_heartbeat.has_follower(context) => {
                Step::fail("dropped")
            }
            (Phase::Lifting, Signal::Deadline) => {
                let Ok(to) = self.to.find(context.places()) else { return Step::fail("gone") };
                let speed = context.body().speed(Gait::Walk) * Self::PACE;
                let (walk, step) = Walk::at_speed(to, ARRIVAL_RADIUS, speed, context);
                self.phase = Phase::Bearing(walk);
                step.within(LOAD_CHECK_INTERVAL)
            }
            (Phase::Bearing(_), Signal::Deadline)
                if self.leader_heartbeat.has_follower(context) =>
            {
                Step::wait(LOAD_CHECK_INTERVAL)
            }
            (Phase::Bearing(walk), signal) => match walk.follow(&signal, context) {
                _ if !self.leader_heartbeat.has_follower(context) => Step::fail("dropped"),
                Progress::Going(step) if matches!(signal, Signal::ChildEnded(_)) => {
                    step.within(LOAD_CHECK_INTERVAL)
                }
                Progress::Going(step) => step,
                Progress::Arrived => Step::succeed("set_down"),
                Progress::Failed(reason) => Step::fail(reason),
            },
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        match self.phase {
            Phase::Approaching => "approaching",
            Phase::Lifting => "lifting",
            Phase::Bearing(_) => "bearing",
        }
    }

    fn check(&self, places: Places) -> Result<(), String> {
        self.to.find(places).map(drop)
    }
}
