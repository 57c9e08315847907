//! The task `take_cover`: the person gets out of the line of fire and crouches. It uses a place
//! that is meant for cover, or a spot behind a wall, or else stays where it is.
//!
//! The crouching is a [`Visit`] to the cover kind of place, just as sitting is a visit to a bench.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext};
use townsfolk_content::optional_point;
use townsfolk_messages::Tick;

use crate::{
    checks::{duration, position},
    combat::cover_seeker::{CoverProgress, CoverSeeker},
    fear::threat::threat_position,
    scenario::visit::{Visit, VisitEnd, VisitProgress},
};

/// Threats within this many seconds of each other prolong the stay only once.
const ONE_VOLLEY: f32 = 0.5;

/// Runs to cover and crouches there.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TakeCover {
    /// The position of the threat. By default it is the source of the interrupt that the task
    /// responds to.
    #[serde(deserialize_with = "optional_point")]
    from: Option<Vec3>,
    /// How long to stay in cover, in seconds. By default it is drawn from the cover kind's `stay`.
    seconds: Option<f32>,
    shelter: CoverSeeker,
    /// The crouching. It is present once the search for cover has ended.
    visit: Option<Visit>,
    /// The tick at which a new threat last prolonged the stay.
    provoked: Option<Tick>,
}

impl TakeCover {
    /// Goes on with the search for cover, or starts crouching if that has ended, with or without
    /// cover.
    fn crouch_when_ready(
        &mut self,
        cover: CoverProgress,
        threat: Vec3,
        context: &mut TaskContext,
    ) -> VisitProgress {
        let kind = context.ways().cover_rules().0;
        let heading = context.body().heading_to(threat);
        let mut visit = Visit::default();
        visit.seconds = self.seconds;
        self.visit = None;
        match cover {
            CoverProgress::Going(step) => Ok(step),
            CoverProgress::Reached(claim, Some(place)) => {
                self.visit.insert(visit).begin_on_point(&place, claim, heading, context)
            }
            _ => self.visit.insert(visit).begin_in_place(&kind, heading, context),
        }
    }
}

impl Task for TakeCover {
    const NAME: &'static str = "take_cover";
    const STATE: &'static [&'static str] = &["shelter", "visit", "provoked"];
    const EXAMPLE: &'static str = r#"{"from": [-4, 0], "seconds": 1}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let threat = threat_position(self.from, context);
        let here = context.body().position();
        let progress = match (&mut self.visit, signal) {
            (_, Signal::Started | Signal::Provoked) if context.ways().is_in_a_hazard() => {
                return Step::fail("hazard");
            }
            (Some(_), Signal::Provoked)
                if self.provoked.is_some_and(|it| context.seconds_since(it) < ONE_VOLLEY) =>
            {
                Ok(Step::keep_waiting())
            }
            (Some(visit), Signal::Provoked)
                if !self.shelter.has_cooled_down(context)
                    || !context.ways().may_search()
                    || context.ways().is_sheltered(here, threat) =>
            {
                self.provoked = Some(context.tick());
                visit.prolong(context)
            }
            (None, Signal::Started | Signal::Deadline)
                if !self.shelter.has_searched() && !context.ways().may_search() =>
            {
                Ok(Step::wait(0.0))
            }
            (None, Signal::Deadline) if !self.shelter.has_searched() => {
                let cover = self.shelter.search(threat, None, context);
                self.crouch_when_ready(cover, threat, context)
            }
            (None, Signal::Started) | (Some(_), Signal::Provoked | Signal::Revoked(..)) => {
                context.host().withdraw_all();
                let cover = self.shelter.search(threat, None, context);
                self.crouch_when_ready(cover, threat, context)
            }
            (Some(visit), signal) => visit.handle_signal(signal, context),
            (None, signal) => {
                let cover = self.shelter.handle_signal(&signal, threat, context);
                self.crouch_when_ready(cover, threat, context)
            }
        };
        match progress {
            Ok(step) => step,
            Err(VisitEnd::Succeeded(_)) => Step::succeed("calmed"),
            Err(VisitEnd::Failed(reason)) => Step::fail(reason),
        }
    }

    fn phase(&self) -> &'static str {
        self.visit.as_ref().map_or(
            if self.shelter.is_running() { "approaching" } else { "claiming" },
            Visit::phase,
        )
    }

    fn check(&self, _: Places) -> Result<(), String> {
        position(self.from).and(duration(self.seconds))
    }
}
