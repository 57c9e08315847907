//! The task `arrest`: an officer runs a culprit down, and takes hold of it.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{ARREST, Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_messages::{
    AgentId, Tick,
    intent::{Gait, Intent},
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

/// An officer runs straight over the carriageway to a culprit within this many metres.
const ACROSS_THE_ROAD: f32 = 25.0;
/// It looks again after at most this many metres of that.
const LONGEST_LEG: f32 = 4.0;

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
    /// Whether a straight run over the carriageway is under way. It cannot be redirected before it ends.
    #[serde(default)]
    is_on_the_road: bool,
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
            self.run_to(threat.position, reach, context);
            return Ok(Step::wait(DECISION_INTERVAL));
        }
        if std::mem::take(&mut self.is_on_the_road) {
            context.body().stand(None);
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

    /// Runs towards the culprit. No route leads on to the carriageway, so the last stretch there is a straight line.
    fn run_to(&mut self, culprit: Vec3, reach: f32, context: &mut TaskContext) {
        if self.is_on_the_road {
            return;
        }
        let from = context.body().position();
        let is_on_foot = context.vehicles().seat().is_none();
        let ways = context.ways();
        if !ways.is_a_lane_at(culprit) {
            self.path.go(culprit, Gait::Run, context);
        } else if is_on_foot && ways.is_within_reach(culprit, ACROSS_THE_ROAD) {
            self.path = PathFollower::default();
            let to = context.vehicles().way_round_to(culprit.move_towards(from, 0.7 * reach));
            self.is_on_the_road = true;
            let to = from.move_towards(to, LONGEST_LEG);
            context.body().intend(Intent::Cross { from, to, gait: Gait::Run, speed: None });
        } else {
            let kerb = ways.nearest_ground(culprit);
            self.path.go(kerb, Gait::Run, context);
        }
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
    const STATE: &'static [&'static str] =
        &["is_marked", "path", "is_on_the_road", "since", "asked"];
    const EXAMPLE: &'static str = r#"{"target": "friend"}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        if let Err(step) =
            mark_ordered_target(Some(&self.target), &mut self.is_marked, &signal, context)
        {
            return step;
        }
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
            (PathProgress::Ended(_), ..) if std::mem::take(&mut self.is_on_the_road) => {
                Step::wait(0.0)
            }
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
