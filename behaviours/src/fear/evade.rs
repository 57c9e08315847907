//! Leaps out of the way of something, and glares after it.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_content::{Span, optional_point};
use townsfolk_messages::{intent::Gait, motion::Posture};

use super::threat::{perform, threat};
use crate::checks::position;

/// Seconds that a leap may take.
const LONGEST_LEAP: f32 = 2.0;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EvadeTuning {
    distance: Span,
    glare: Span,
}

impl Tuning for EvadeTuning {
    const NAME: &'static str = Evade::NAME;
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Evade {
    /// What it is afraid of, if it is no response to an interrupt.
    #[serde(deserialize_with = "optional_point")]
    from: Option<Vec3>,
    is_clear: bool,
}

impl Task for Evade {
    const NAME: &'static str = "evade";
    const STATE: &'static [&'static str] = &["is_clear"];
    const EXAMPLE: &'static str = r#"{"from": [-2, 0]}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let (threat, tuning) = (threat(self.from, context), context.tuning::<EvadeTuning>());
        match (self.is_clear, signal) {
            (_, Signal::Started) | (true, Signal::Provoked) => {
                let (here, length) =
                    (context.body().position(), tuning.distance.draw(context.random()));
                let away = (here - threat).truncate().normalize_or(Vec2::X);
                let side = away.perp() * if context.random().chance(0.5) { 1.0 } else { -1.0 };
                let spots =
                    [side, -side, away].map(|way| context.ways().ahead(way.extend(0.0), length));
                let is_far_enough = |spot: &&Vec3| spot.distance(here) >= 0.6 * length;
                let farthest =
                    spots.iter().max_by(|a, b| a.distance(here).total_cmp(&b.distance(here)));
                // Off the ground, as on a carriageway, the only way is back to it.
                let spot = spots
                    .iter()
                    .find(is_far_enough)
                    .or(farthest)
                    .copied()
                    .filter(|&spot| spot != here)
                    .unwrap_or_else(|| context.ways().stroll(length));
                context.body().move_to(spot, Gait::Run);
                self.is_clear = false;
                Step::wait(LONGEST_LEAP)
            }
            (false, Signal::Moved(_) | Signal::Deadline) => {
                self.is_clear = true;
                perform(
                    threat,
                    Posture::Upright,
                    "glare",
                    tuning.glare.draw(context.random()),
                    context,
                )
            }
            (true, Signal::Deadline) => Step::succeed("evaded"),
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        if self.is_clear { "glaring" } else { "leaping" }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        position(self.from)
    }
}
