//! Finds the nearest keeper of order, and tells it what it has seen.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_messages::{Tick, intent::Gait, motion::Posture};

use crate::{
    checks::up_to,
    company::tracker::is_over,
    fear::threat::perform,
    traverse::legs::{Legs, Stride},
};

/// Metres from which it speaks, and seconds between looks for its listener.
const EARSHOT: f32 = 3.0;
const LOOK_EVERY: f32 = 0.5;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReportTuning {
    longest: f32,
    tell: f32,
}

impl Tuning for ReportTuning {
    const NAME: &'static str = ReportCrime::NAME;

    fn check(&self, _: Places) -> Result<(), String> {
        up_to("longest", self.longest, 3600.0).and(up_to("tell", self.tell, 3600.0))
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReportCrime {
    legs: Legs,
    since: Option<Tick>,
    is_telling: bool,
}

impl ReportCrime {
    fn seek(&mut self, context: &mut TaskContext) -> Step {
        let tuning = context.tuning::<ReportTuning>();
        let has_hope =
            !is_over(&mut self.since, tuning.longest, context) && !self.legs.is_thwarted();
        let Some((guard, position)) = context.senses().keeper_of_order().filter(|_| has_hope)
        else {
            context.senses().report(None);
            return Step::fail("nobody_to_tell");
        };
        if context.body().position().distance(position) > EARSHOT {
            self.legs.go(position, Gait::Jog, context);
            return Step::wait(LOOK_EVERY);
        }
        self.is_telling = true;
        context.senses().report(Some(guard));
        perform(position, Posture::Upright, "report", tuning.tell, context)
    }
}

impl Task for ReportCrime {
    const NAME: &'static str = "report_crime";
    const STATE: &'static [&'static str] = &["legs", "since", "is_telling"];

    fn ready(&self, context: &mut TaskContext) -> Result<(), &'static str> {
        context.senses().has_news().then_some(()).ok_or("nothing_to_tell")
    }

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        match (self.legs.follow(&signal, context), signal) {
            (Stride::Busy(step), _) => step,
            (Stride::Ended(_), _) => Step::wait(LOOK_EVERY),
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
