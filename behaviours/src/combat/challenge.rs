//! The task `challenge`: a guard catches up with a culprit, and asks it to submit. One guard speaks
//! while any others stand by.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_messages::{
    AgentId, Tick,
    claim::Refused,
    intent::Gait,
    request::{Answer, Question},
    token::Engagement,
};

use crate::{
    checks::up_to,
    combat::target::{DECISION_INTERVAL, current_target, mark_ordered_target},
    movement::path_follower::{PathFollower, PathProgress},
};

/// The settings in `[task.challenge]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChallengeTuning {
    /// The distance from which the guard speaks, in metres.
    distance: f32,
    /// A culprit in sight whom the guard has not reached after this many seconds counts as
    /// resisting.
    patience: f32,
    /// How long the guard waits for the culprit's answer, in seconds.
    wait: f32,
}

impl Tuning for ChallengeTuning {
    const NAME: &'static str = Challenge::NAME;

    fn check(&self, _: Places) -> Result<(), String> {
        up_to("distance", self.distance, 50.0)
            .and(up_to("patience", self.patience, 3600.0))
            .and(up_to("wait", self.wait, 3600.0))
    }
}

/// Chases a culprit and challenges it. The task succeeds if the culprit submits.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Challenge {
    /// The culprit's name or id. By default it is the threat that the person is responding to.
    target: Option<String>,
    /// Whether `target` has been located and made the person's threat.
    is_marked: bool,
    path: PathFollower,
    /// The culprit, and the tick since which the guard has been trying to reach it.
    chase: Option<(AgentId, Tick)>,
    /// Whether the guard is waiting for the reply to its claim on the turn to speak.
    is_asking: bool,
    /// Whether the guard has made its challenge, and is waiting for the answer.
    is_speaking: bool,
}

impl Challenge {
    /// Runs towards the culprit, or claims the turn to speak once near enough. The error is the
    /// step that ends the task.
    fn decide(&mut self, context: &mut TaskContext) -> Result<Step, Step> {
        let (threat, culprit) = current_target(context)?;
        let tuning = context.tuning::<ChallengeTuning>();
        if self.chase.is_none_or(|(before, _)| before != culprit) {
            context.senses().say("halt");
            self.chase = Some((culprit, context.tick()));
        }
        if threat.is_in_sight
            && context.body().position().distance(threat.position) <= tuning.distance.max(1.0)
        {
            self.path.halt(threat.position, context);
            self.chase = Some((culprit, context.tick()));
            self.is_asking =
                self.is_asking || context.claims().turn(Engagement::Challenge, culprit).is_ok();
        } else if threat.is_in_sight
            && !threat.has_surrendered
            && self.chase.is_some_and(|(_, since)| context.seconds_since(since) > tuning.patience)
        {
            return Ok(self.conclude(false, context));
        } else {
            self.path.go(threat.position, Gait::Run, context);
        }
        Ok(Step::wait(DECISION_INTERVAL))
    }

    /// Asks the host whether the culprit submits. The error is the step that ends the task.
    fn speak(&mut self, context: &mut TaskContext) -> Result<Step, Step> {
        let (threat, culprit) = current_target(context)?;
        let seconds = context.tuning::<ChallengeTuning>().wait;
        let act = context.places().tag_name(threat.act).unwrap_or_default().into();
        self.is_speaking = true;
        self.chase = Some((culprit, context.tick()));
        self.path.halt(threat.position, context);
        context.host().ask(Question::Challenge { culprit, act, seconds });
        // Wait with no deadline: the request has one of its own.
        Ok(Step::wait(f32::INFINITY))
    }

    /// Reports the result of the challenge, and ends the task.
    fn conclude(&self, has_submitted: bool, context: &mut TaskContext) -> Step {
        self.chase
            .inspect(|&(culprit, _)| context.senses().conclude_challenge(culprit, has_submitted));
        if has_submitted { Step::succeed("submitted") } else { Step::fail("resisted") }
    }
}

impl Task for Challenge {
    const NAME: &'static str = "challenge";
    const STATE: &'static [&'static str] =
        &["is_marked", "path", "chase", "is_asking", "is_speaking"];
    const EXAMPLE: &'static str = r#"{"target": "friend"}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        if let Err(step) =
            mark_ordered_target(self.target.as_deref(), &mut self.is_marked, &signal, context)
        {
            return step;
        }
        if matches!(signal, Signal::Granted(..) | Signal::Refused(..)) {
            self.is_asking = false;
        }
        let stepped = match (self.path.handle_signal(&signal, context), signal) {
            (PathProgress::Busy(step), Signal::Granted(claim, _)) => {
                context.claims().release(claim);
                Ok(step)
            }
            (PathProgress::Busy(step), _) => Ok(step),
            (_, Signal::Answered(_, Answer::Yes)) => Ok(self.conclude(true, context)),
            (_, Signal::Answered(..) | Signal::Unanswered(_)) => {
                let has_hands_up = context.senses().threat().is_some_and(|it| it.has_surrendered);
                Ok(self.conclude(has_hands_up, context))
            }
            _ if self.is_speaking => Ok(Step::keep_waiting()),
            (_, Signal::Granted(..) | Signal::Refused(_, Refused::Unavailable)) => {
                self.speak(context)
            }
            (PathProgress::Ended(_), _) => Ok(Step::wait(DECISION_INTERVAL)),
            (_, Signal::Started | Signal::Deadline | Signal::Located(..)) => self.decide(context),
            _ => Ok(Step::keep_waiting()),
        };
        stepped.unwrap_or_else(|end| end)
    }

    fn phase(&self) -> &'static str {
        match self.is_speaking {
            true => "challenging",
            false if self.path.is_going() => "chasing",
            false => "standing_by",
        }
    }
}
