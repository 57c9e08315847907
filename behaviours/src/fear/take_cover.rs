//! Gets out of the line of fire and crouches: at a place that is meant for it, behind a wall, or where
//! it stands. The crouching is a kind of place's performance, like sitting on a bench.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_content::optional_point;
use townsfolk_messages::intent::Gait;

use super::threat::threat;
use crate::{
    Progress, Walk,
    checks::{duration, position, up_to},
    scenario::visit::{Visit, Visiting},
};

/// Places that it tries, before it makes do.
const MAX_TRIED: usize = 3;

/// Metres over which those who run behind one wall spread out.
const HUDDLE: f32 = 1.5;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CoverTuning {
    kind: String,
    radius: f32,
}

impl Tuning for CoverTuning {
    const NAME: &'static str = TakeCover::NAME;

    fn check(&self, places: Places) -> Result<(), String> {
        places.kind(&self.kind).ok_or_else(|| format!("kind: no kind of place `{}`", self.kind))?;
        up_to("radius", self.radius, 200.0)
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TakeCover {
    /// What it is afraid of, if it is no response to an interrupt.
    #[serde(deserialize_with = "optional_point")]
    from: Option<Vec3>,
    seconds: Option<f32>,
    tried: Vec<String>,
    /// The run to a spot that is no place.
    run: Option<Walk>,
    visit: Visit,
}

impl TakeCover {
    fn seek(&mut self, threat: Vec3, context: &mut TaskContext) -> Visiting {
        let (CoverTuning { kind, radius }, here) = (context.tuning(), context.body().position());
        context.claims().release_all();
        self.visit = Visit::default();
        (self.visit.gait, self.visit.seconds) = (Gait::Run, self.seconds);
        let places = context.places();
        let around =
            places.kind(&kind).into_iter().flat_map(|kind| places.around(here, radius, kind.tag));
        let fit = around.filter(|place| {
            !self.tried.contains(&place.name)
                && context.facts().admit_to(place).is_ok()
                && places.is_sheltered(place.position, threat)
        });
        let nearest =
            fit.min_by(|a, b| a.position.distance(here).total_cmp(&b.position.distance(here)));
        if let Some(place) =
            nearest.filter(|_| self.tried.len() < MAX_TRIED).map(|place| place.name.clone())
        {
            self.tried.push(place.clone());
            return self.visit.claim(&place, None, context);
        }
        self.tried.resize(MAX_TRIED + 1, String::new());
        let is_exposed = !places.is_sheltered(here, threat);
        let Some(spot) = is_exposed.then(|| context.ways().shelter(threat, radius)).flatten()
        else {
            return self.crouch(threat, context);
        };
        let (walk, step) = Walk::near(spot, HUDDLE, Gait::Run, context);
        self.run = Some(walk);
        Ok(step)
    }

    fn crouch(&mut self, threat: Vec3, context: &mut TaskContext) -> Visiting {
        self.run = None;
        let heading = context.body().heading_to(threat);
        self.visit.on_the_spot(&context.tuning::<CoverTuning>().kind, heading, context)
    }
}

impl Task for TakeCover {
    const NAME: &'static str = "take_cover";
    const STATE: &'static [&'static str] = &["tried", "run", "visit"];
    const EXAMPLE: &'static str = r#"{"from": [-4, 0], "seconds": 1}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let threat = threat(self.from, context);
        let mut visiting = match (&mut self.run, signal) {
            (_, Signal::Started) => self.seek(threat, context),
            (Some(walk), signal) => match walk.follow(&signal, context) {
                Progress::Going(step) => Ok(step),
                Progress::Arrived | Progress::Failed(_) => self.crouch(threat, context),
            },
            (None, Signal::Provoked) => self.visit.prolong(context),
            (None, signal) => self.visit.follow(signal, context),
        };
        while matches!(visiting, Err((false, _))) && self.tried.len() <= MAX_TRIED {
            visiting = self.seek(threat, context);
        }
        visiting.unwrap_or_else(
            |(is_well, reason)| if is_well { Step::succeed("calmed") } else { Step::fail(reason) },
        )
    }

    fn phase(&self) -> &'static str {
        if self.run.is_some() { "approaching" } else { self.visit.phase() }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        position(self.from).and(duration(self.seconds))
    }
}
