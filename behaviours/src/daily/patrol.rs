//! The task `patrol`: the person claims a patrol path, joins it at the nearest waypoint, and walks
//! round it, or up and down it if it is not a loop.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Place, Places, Signal, Step, Task, TaskContext};
use townsfolk_messages::{Tick, intent::Gait};

use crate::{
    Progress, Walk,
    checks::duration,
    scenario::{use_scenario::check_point, visit::CLAIM_TIMEOUT},
};

/// A waypoint counts as reached from within this many metres.
const ARRIVAL_RADIUS: f32 = 2.0;
/// How many waypoints in a row may be unreachable, as they are where the path's spline swings
/// through a house.
const MAX_MISSED: u8 = 8;

/// Walks a patrol path for a time.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Patrol {
    /// The name of the place that has the path.
    place: String,
    /// How long to patrol, in seconds. By default it is drawn from the place's `stay`.
    seconds: Option<f32>,
    #[serde(default)]
    progress: Option<PatrolProgress>,
    /// How far the patrol had got when it was interrupted.
    #[serde(default)]
    interrupted: Option<PatrolProgress>,
}

/// How far a patrol has got. It exists once the path has been granted.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct PatrolProgress {
    /// The number of the next waypoint, which keeps counting past the end of the path.
    step: usize,
    walk: Option<Walk>,
    /// How many waypoints in a row have been unreachable.
    missed: u8,
    /// The tick at which the patrol began.
    since: Tick,
    /// How long the patrol lasts, in seconds.
    seconds: f32,
}

/// The position of the waypoint with this number, going round a loop, or there and back along an
/// open path.
fn waypoint(place: &Place, step: usize) -> Vec3 {
    let Some(last) = place.path.len().checked_sub(1).filter(|&last| last > 0) else {
        return place.position;
    };
    place.path[if place.path[0] == place.path[last] {
        step % last
    } else {
        last - (step % (2 * last)).abs_diff(last)
    }]
}

impl Patrol {
    pub fn of(place: String) -> Self {
        Self { place, seconds: None, progress: None, interrupted: None }
    }

    /// Walks to the next waypoint, or ends the task if its time is up.
    fn walk_on(&mut self, context: &mut TaskContext) -> Step {
        let (Some(progress), Some(place)) =
            (&mut self.progress, context.places().named(&self.place))
        else {
            return Step::fail("gone");
        };
        if context.seconds_since(progress.since) >= progress.seconds {
            return Step::succeed("relieved");
        }
        let (walk, step) =
            Walk::near(waypoint(place, progress.step), ARRIVAL_RADIUS, Gait::Walk, context);
        progress.walk = Some(walk);
        progress.step += 1;
        step
    }
}

impl Task for Patrol {
    const NAME: &'static str = "patrol";
    const STATE: &'static [&'static str] = &["progress", "interrupted"];
    const EXAMPLE: &'static str = r#"{"place": "bench", "seconds": 2}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        match (&mut self.progress, signal) {
            (_, Signal::Started) => {
                let claimed = context.claims().claim(&self.place, None);
                claimed
                    .map_or_else(|reason| Step::fail(reason.name()), |_| Step::wait(CLAIM_TIMEOUT))
            }
            (_, Signal::Refused(_, reason) | Signal::Revoked(_, reason)) => {
                Step::fail(reason.name())
            }
            (None, Signal::Granted(..)) if let Some(progress) = self.interrupted.take() => {
                context.expect(progress.seconds - context.seconds_since(progress.since));
                self.progress = Some(progress);
                self.walk_on(context)
            }
            (None, Signal::Granted(..)) => {
                let here = context.body().position();
                let Some(place) = context.places().named(&self.place) else {
                    return Step::fail("gone");
                };
                let apart = |at: &usize| place.path[*at].distance(here);
                let step =
                    (0..place.path.len()).min_by(|a, b| apart(a).total_cmp(&apart(b))).unwrap_or(0);
                let stay = place.stay;
                let seconds = self.seconds.unwrap_or_else(|| stay.draw(context.random()));
                context.expect(seconds);
                self.progress = Some(PatrolProgress {
                    step,
                    walk: None,
                    missed: 0,
                    since: context.tick(),
                    seconds,
                });
                self.walk_on(context)
            }
            (Some(PatrolProgress { walk: Some(walk), missed, .. }), signal) => {
                match walk.follow(&signal, context) {
                    Progress::Going(step) => step,
                    Progress::Failed(reason) if *missed == MAX_MISSED => Step::fail(reason),
                    ended => {
                        *missed = if matches!(ended, Progress::Arrived) { 0 } else { *missed + 1 };
                        self.walk_on(context)
                    }
                }
            }
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        if self.progress.is_some() { "patrolling" } else { "claiming" }
    }

    fn check(&self, places: Places) -> Result<(), String> {
        check_point(&self.place, None, places).and(duration(self.seconds))
    }

    fn resume(&self) -> Option<Self> {
        // The waypoint that the person was heading for is still to be reached.
        let interrupted = self.progress.map(|it| PatrolProgress {
            step: it.step.saturating_sub(1),
            walk: None,
            ..it
        });
        Some(Self {
            place: self.place.clone(),
            seconds: self.seconds,
            progress: None,
            interrupted: interrupted.or(self.interrupted),
        })
    }
}
