//! The task `arrest`: an officer runs a culprit down, and takes hold of it.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{ARREST, Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_messages::{
    AgentId, Tick,
    intent::Gait,
    order::TaskSpec,
    perception::{DEALT_DAMAGE, KILLED},
    request::{Answer, Question, QuestionKind},
};

use super::{
    fight::Fight,
    target::{DECISION_INTERVAL, current_target, mark_ordered_target},
};
use crate::{
    checks::{duration, up_to},
    fear::surrender::Surrender,
    movement::path_follower::{PathFollower, PathProgress},
    social::person_tracker::has_elapsed,
};

/// A vehicle that is faster than this cannot be caught on foot, in metres a second.
const DRIVING_OFF: f32 = 4.0;

/// The settings in `[task.arrest]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ArrestTuning {
    /// The distance from which the officer takes hold of a culprit on foot, in metres.
    reach: f32,
    /// How long the culprit must stay within reach, in seconds.
    seconds: f32,
    /// How long the officer keeps up the chase, in seconds.
    longest: f32,
}

impl Tuning for ArrestTuning {
    const NAME: &'static str = Arrest::NAME;

    fn check(&self, _: Places) -> Result<(), String> {
        up_to("reach", self.reach, 50.0).and(duration(self.seconds)).and(duration(self.longest))
    }
}

/// Chases a culprit on foot, and arrests it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arrest {
    /// The culprit's name or id.
    target: String,
    /// Whether the culprit has been located and made the person's threat.
    #[serde(default)]
    is_marked: bool,
    #[serde(default)]
    path: PathFollower,
    /// The ticks at which the chase began, and since which the culprit has been within reach.
    #[serde(default)]
    since: [Option<Tick>; 2],
    /// The culprit, while the game is being asked whether it submits.
    #[serde(default)]
    asked: Option<AgentId>,
}

impl Arrest {
    /// Runs after the culprit, or holds on to it. The error is the step that ends the task.
    fn decide(&mut self, context: &mut TaskContext) -> Result<Step, Step> {
        let (threat, culprit) = current_target(context)?;
        if threat.has_hurt || [KILLED, DEALT_DAMAGE].contains(&threat.act) {
            return Err(self.fight());
        }
        let tuning = context.tuning::<ArrestTuning>();
        let vehicles = context.vehicles();
        let vehicle = vehicles.carrying(culprit).and_then(|it| vehicles.motion(it));
        if vehicle.is_some_and(|[_, velocity]| velocity.length() > DRIVING_OFF) {
            return Err(Step::fail("drove_off"));
        }
        if has_elapsed(&mut self.since[0], tuning.longest, context) {
            return Err(Step::fail("gave_up"));
        }
        let reach = tuning.reach * if vehicle.is_some() { 2.0 } else { 1.0 };
        let has_hold = context.vehicles().seat().is_none()
            && threat.is_in_sight
            && context.ways().is_within_reach(threat.position, reach);
        if !has_hold {
            self.since[1] = None;
            self.path.go_after(threat.position, 0.7 * reach, Gait::Run, context);
            return Ok(Step::wait(DECISION_INTERVAL));
        }
        self.path.halt(threat.position, context);
        if self.since[1].is_none() {
            context.senses().say("halt");
        }
        if !has_elapsed(&mut self.since[1], tuning.seconds, context) {
            return Ok(Step::wait(DECISION_INTERVAL));
        }
        if !context.host().serves(QuestionKind::Challenge) {
            return Err(Self::conclude(culprit, context));
        }
        self.asked = Some(culprit);
        let act = context.places().tag_name(threat.act).unwrap_or_default().into();
        context.host().ask(Question::Challenge { culprit, act, seconds: 0.0 });
        // Wait with no deadline: the request has one of its own.
        Ok(Step::wait(f32::INFINITY))
    }

    /// Ends the arrest of someone who resists it.
    fn fight(&self) -> Step {
        Step::fail("resisted").then_start(TaskSpec::named(Fight::NAME).with("target", &self.target))
    }

    fn conclude(culprit: AgentId, context: &mut TaskContext) -> Step {
        let here = context.body().position();
        context.senses().arrest(culprit);
        context.others().invite(culprit, TaskSpec::named(Surrender::NAME).with("from", here));
        Step::succeed("arrested")
    }
}

impl Task for Arrest {
    const NAME: &'static str = ARREST;
    const STATE: &'static [&'static str] = &["is_marked", "path", "since", "asked"];
    const EXAMPLE: &'static str = r#"{"target": "friend"}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        if let Err(step) =
            mark_ordered_target(Some(&self.target), &mut self.is_marked, &signal, context)
        {
            return step;
        }
        let was_on_the_road = self.path.is_on_the_road();
        match (self.path.handle_signal(&signal, context), signal, self.asked) {
            (PathProgress::Busy(step), ..) => step,
            (_, Signal::Answered(_, Answer::No), Some(culprit)) => {
                context.senses().conclude_challenge(culprit, false);
                self.fight()
            }
            (_, Signal::Answered(..) | Signal::Unanswered(_), Some(culprit)) => {
                Self::conclude(culprit, context)
            }
            (.., Some(_)) => Step::keep_waiting(),
            (PathProgress::Ended(_), ..) if was_on_the_road => Step::wait(0.0),
            (PathProgress::Ended(_), ..) => Step::wait(DECISION_INTERVAL),
            (_, Signal::Deadline | Signal::Located(..), _) => {
                self.decide(context).unwrap_or_else(|end| end)
            }
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        if self.since[1].is_some() { "arresting" } else { "chasing" }
    }
}
