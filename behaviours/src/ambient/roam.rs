//! The task `roam`: the person alternates between short walks and pauses, near where it began. It
//! never ends by itself.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_content::{Span, check_name};
use townsfolk_messages::{intent::Gait, request::Question};

use crate::{Progress, Walk, checks::up_to};

/// The longest pause of someone who has strayed into a lane, in seconds.
const PAUSE_IN_A_LANE: f32 = 0.5;

/// How far the person goes from the centre by default, in metres.
const DEFAULT_RADIUS: f32 = 20.0;
/// A walk may end this many metres from its target.
const ARRIVAL_RADIUS: f32 = 1.5;

/// The settings in `[task.roam]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RoamTuning {
    /// How long the person pauses between walks, in seconds.
    pause: Span,
}

impl Tuning for RoamTuning {
    const NAME: &'static str = Roam::NAME;
}

/// Walks to random points within a circle, and pauses at each.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Roam {
    /// The circle's radius, in metres.
    radius: Option<f32>,
    /// The animation to play during each pause.
    cue: Option<String>,
    /// The circle's centre, which is where the task began.
    centre: Option<Vec3>,
    /// The walk under way. It is absent during a pause.
    walk: Option<Walk>,
}

impl Roam {
    pub fn around(centre: Vec3, radius: f32) -> Self {
        Self { radius: Some(radius), centre: Some(centre), ..Self::default() }
    }

    /// Starts a walk towards a random point in the circle, for as far as the ground allows. A
    /// person outside the circle walks back to its centre.
    fn set_off(&mut self, context: &mut TaskContext) -> Step {
        let here = context.body().position();
        let radius = self.radius.unwrap_or(DEFAULT_RADIUS);
        let centre = *self.centre.get_or_insert(here);
        let way =
            Vec2::from_angle(context.random().between(0.0, std::f32::consts::TAU)).extend(0.0);
        let aim = centre + way * radius * context.random().between(0.0, 1.0).sqrt();
        let to = if here.distance(centre) > radius + ARRIVAL_RADIUS {
            centre
        } else {
            context.ways().ahead(aim - here, here.distance(aim))
        };
        context.host().withdraw_all();
        let (walk, step) = Walk::near(to, ARRIVAL_RADIUS, Gait::Walk, context);
        self.walk = Some(walk);
        step
    }

    fn pause(&mut self, context: &mut TaskContext) -> Step {
        let seconds = context.tuning::<RoamTuning>().pause.draw(context.random());
        self.walk = None;
        if context.ways().is_in_a_lane() {
            return Step::wait(seconds.min(PAUSE_IN_A_LANE));
        }
        if let Some(cue) = self.cue.clone() {
            context.host().ask(Question::Play { cue, seconds });
        }
        Step::wait(seconds)
    }
}

impl Task for Roam {
    const NAME: &'static str = "roam";
    const STATE: &'static [&'static str] = &["centre", "walk"];
    const EXAMPLE: &'static str = r#"{"radius": 3, "cue": "graze"}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        match (&mut self.walk, signal) {
            (_, Signal::Started) | (None, Signal::Deadline) => self.set_off(context),
            (Some(walk), signal) => match walk.follow(&signal, context) {
                Progress::Going(step) => step,
                _ => self.pause(context),
            },
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        if self.walk.is_some() { "walking" } else { "pausing" }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        up_to("radius", self.radius, 1000.0)
            .and(self.cue.iter().try_for_each(|cue| check_name("cue", cue)))
    }

    fn resume(&self) -> Option<Self> {
        Some(Self { cue: self.cue.clone(), walk: None, ..*self })
    }
}
