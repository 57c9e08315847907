//! The task `report_crime`: a witness finds the nearest keeper of order, such as a guard, and tells
//! it about a crime.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_messages::{Tick, intent::Gait, motion::Posture};

use crate::{
    checks::up_to,
    fear::threat::face_and_play,
    movement::path_follower::{PathFollower, PathProgress},
    social::person_tracker::has_elapsed,
};

/// The distance from which the witness speaks, in metres.
const EARSHOT: f32 = 3.0;
/// The seconds between searches for a keeper of order.
const POLL_INTERVAL: f32 = 0.5;

/// The settings in `[task.report_crime]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReportCrimeTuning {
    /// How long the witness looks for a keeper of order, in seconds.
    longest: f32,
    /// How long the telling takes, in seconds.
    tell: f32,
}

impl Tuning for ReportCrimeTuning {
    const NAME: &'static str = ReportCrime::NAME;

    fn check(&self, _: Places) -> Result<(), String> {
        up_to("longest", self.longest, 3600.0).and(up_to("tell", self.tell, 3600.0))
    }
}

/// Reports the crimes that the person has witnessed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReportCrime {
    path: PathFollower,
    /// The tick at which the search began.
    since: Option<Tick>,
    is_telling: bool,
}

impl ReportCrime {
    /// Goes towards the nearest keeper of order, and reports to it once within earshot.
    fn seek(&mut self, context: &mut TaskContext) -> Step {
        // The police have heard of the crime already, so nobody leaves a vehicle to tell of it.
        if context.vehicles().seat().is_some() {
            context.senses().report(None);
            return Step::succeed("told");
        }
        let tuning = context.tuning::<ReportCrimeTuning>();
        let has_hope =
            !has_elapsed(&mut self.since, tuning.longest, context) && !self.path.has_no_way();
        let Some((guard, position)) = context.senses().keeper_of_order().filter(|_| has_hope)
        else {
            context.senses().report(None);
            return Step::fail("nobody_to_tell");
        };
        if !context.ways().is_within_reach(position, EARSHOT) {
            self.path.go(position, Gait::Jog, context);
            return Step::wait(POLL_INTERVAL);
        }
        self.is_telling = true;
        context.senses().report(Some(guard));
        face_and_play(position, Posture::Upright, "report", tuning.tell, context)
    }
}

impl Task for ReportCrime {
    const NAME: &'static str = "report_crime";
    const STATE: &'static [&'static str] = &["path", "since", "is_telling"];

    fn ready(&self, context: &mut TaskContext) -> Result<(), &'static str> {
        context.senses().has_news().then_some(()).ok_or("nothing_to_tell")
    }

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        match (self.path.handle_signal(&signal, context), signal) {
            (PathProgress::Busy(step), _) => step,
            (PathProgress::Ended(_), _) => Step::wait(POLL_INTERVAL),
            (_, Signal::Deadline) if self.is_telling => Step::succeed("told"),
            (_, Signal::Deadline) if !context.senses().has_news() => Step::succeed("over"),
            (_, Signal::Started | Signal::Deadline) => self.seek(context),
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        if self.is_telling { "telling" } else { "seeking" }
    }
}
