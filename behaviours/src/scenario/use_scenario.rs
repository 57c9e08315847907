//! Claims a point of a place, walks to it, stays a while, and leaves.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext};
use townsfolk_messages::{claim::ClaimId, intent::Gait};

use crate::{Progress, Walk};

/// Seconds to wait for an answer. It takes two ticks, unless the owner has a long queue.
const ANSWER_WITHIN: f32 = 10.0;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UseScenario {
    place: String,
    /// Which of the place's points; any, if absent.
    point: Option<u16>,
    /// How long to stay; as long as is usual there, if absent.
    seconds: Option<f32>,
    #[serde(default)]
    phase: Phase,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Claiming,
    Approaching {
        claim: ClaimId,
        heading: f32,
        walk: Walk,
    },
    Using,
}

impl UseScenario {
    pub fn at(place: String) -> Self {
        Self { place, point: None, seconds: None, phase: Phase::Claiming }
    }

    fn settle(&mut self, claim: ClaimId, heading: f32, context: &mut TaskContext) -> Step {
        let Some(usual) = context.places().named(&self.place).map(|place| place.stay) else {
            return Step::fail("gone");
        };
        context.claims().occupy(claim);
        context.body().stand(Some(heading));
        self.phase = Phase::Using;
        Step::wait(self.seconds.unwrap_or_else(|| usual.draw(context.random())))
    }
}

impl Task for UseScenario {
    const NAME: &'static str = "use_scenario";
    const STATE: &'static [&'static str] = &["phase"];

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        match (&mut self.phase, signal) {
            (_, Signal::Started) => {
                self.phase = Phase::Claiming;
                let claimed = context.claims().claim(&self.place, self.point);
                claimed
                    .map_or_else(|reason| Step::fail(reason.name()), |_| Step::wait(ANSWER_WITHIN))
            }
            (_, Signal::Refused(_, reason)) => Step::fail(reason.name()),
            (_, Signal::Revoked(_)) => Step::fail("revoked"),
            (_, Signal::Granted(claim, point)) => {
                let (walk, step) = Walk::start(point.position, Gait::Walk, context);
                self.phase = Phase::Approaching { claim, heading: point.heading, walk };
                step
            }
            (Phase::Approaching { claim, heading, walk }, signal) => {
                match walk.follow(&signal, context) {
                    Progress::Going(step) => step,
                    Progress::Failed(reason) => Step::fail(reason),
                    Progress::Arrived => {
                        let (claim, heading) = (*claim, *heading);
                        self.settle(claim, heading, context)
                    }
                }
            }
            (Phase::Using, Signal::Deadline) => Step::succeed("stayed"),
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        match self.phase {
            Phase::Claiming => "claiming",
            Phase::Approaching { .. } => "approaching",
            Phase::Using => "using",
        }
    }

    fn check(&self, places: Places) -> Result<(), String> {
        let place = places
            .named(&self.place)
            .filter(|place| place.link.is_none())
            .ok_or_else(|| format!("no place `{}`", self.place))?;
        if let Some(point) = self.point.filter(|&point| usize::from(point) >= place.points.len()) {
            return Err(format!(
                "`{}` has points 0 to {}, not {point}",
                place.name,
                place.points.len() - 1
            ));
        }
        match self.seconds.filter(|seconds| !(0.0..=1e9).contains(seconds)) {
            Some(seconds) => Err(format!("cannot stay for {seconds} seconds")),
            None => Ok(()),
        }
    }

    fn resume(&self) -> Option<Self> {
        Some(Self { place: self.place.clone(), phase: Phase::Claiming, ..*self })
    }
}
