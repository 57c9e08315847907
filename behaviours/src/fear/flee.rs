//! Starts, runs from a threat by a route that does not pass it, and looks back for a while.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_content::{Span, check_position};
use townsfolk_messages::intent::Gait;

use crate::{Progress, Walk};

/// Metres. A new threat this near the last is no reason to change course.
const SAME_THREAT: f32 = 10.0;

/// Metres over which those who run to one spot spread out.
const REFUGE: f32 = 5.0;

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FleeTuning {
    reaction: Span,
    distance: Span,
    recovery: Span,
}

impl Tuning for FleeTuning {
    const NAME: &'static str = Flee::NAME;
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flee {
    /// What to run from. An interrupt replaces it; with neither, it is where the agent stands.
    #[serde(deserialize_with = "townsfolk_content::optional_point")]
    from: Option<Vec3>,
    /// What it is running from now.
    threat: Option<Vec3>,
    phase: Phase,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Startled,
    Running(Walk),
    Recovering,
}

impl Flee {
    fn run(&mut self, threat: Vec3, context: &mut TaskContext) -> Step {
        let length = context.tuning::<FleeTuning>().distance.draw(context.random());
        let Some(refuge) = context.ways().escape(threat, length) else {
            return self.look_back(threat, context);
        };
        let (walk, step) = Walk::near(refuge, REFUGE, Gait::Run, context);
        self.phase = Phase::Running(walk);
        step
    }

    fn look_back(&mut self, threat: Vec3, context: &mut TaskContext) -> Step {
        let towards = (threat - context.body().position()).truncate();
        context.body().stand(Some(towards.to_angle()));
        self.phase = Phase::Recovering;
        Step::wait(context.tuning::<FleeTuning>().recovery.draw(context.random()))
    }
}

impl Task for Flee {
    const NAME: &'static str = "flee";
    const STATE: &'static [&'static str] = &["threat", "phase"];

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let sensed = context.senses().interrupt().map(|interrupt| interrupt.position);
        let threat =
            sensed.or(self.threat).or(self.from).unwrap_or_else(|| context.body().position());
        let is_new = self.threat.is_none_or(|known| known.distance(threat) > SAME_THREAT);
        if is_new {
            self.threat = Some(threat);
        }
        match (&mut self.phase, signal) {
            (_, Signal::Started) => {
                self.phase = Phase::Startled;
                Step::wait(context.tuning::<FleeTuning>().reaction.draw(context.random()))
            }
            (Phase::Running(_), Signal::Provoked) if is_new => self.run(threat, context),
            (Phase::Startled, Signal::Deadline) | (Phase::Recovering, Signal::Provoked) => {
                self.run(threat, context)
            }
            (Phase::Running(walk), signal) => match walk.follow(&signal, context) {
                Progress::Going(step) => step,
                Progress::Arrived | Progress::Failed(_) => self.look_back(threat, context),
            },
            (Phase::Recovering, Signal::Deadline) => Step::succeed("calmed"),
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        match self.phase {
            Phase::Startled => "startled",
            Phase::Running(_) => "running",
            Phase::Recovering => "recovering",
        }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        self.from.map_or(Ok(()), check_position)
    }
}
