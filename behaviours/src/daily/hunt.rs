//! The task `hunt`: a predator roams until it notices prey, stalks it, and then chases it. The prey
//! is told to flee when the chase begins.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_content::Span;
use townsfolk_messages::{AgentId, Tick, intent::Gait, order::TaskSpec};

use crate::{
    ambient::roam::Roam,
    checks::up_to,
    social::person_tracker::{PersonTracker, Tracking},
};

/// The seconds between searches for prey.
const SEARCH_INTERVAL: f32 = 15.0;
/// The longest that a predator stalks one animal, in seconds.
const LONGEST_STALK: f32 = 90.0;
/// The distance at which the predator has caught its prey, in metres.
const REACH: f32 = 1.2;
/// The tag of the archetypes that are hunted by default.
const DEFAULT_PREY: &str = "Creature.Grazer";

/// The settings in `[task.hunt]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HuntTuning {
    /// The distance within which the predator notices prey, and roams, in metres.
    radius: f32,
    /// The distance at which the stalk turns into a chase, in metres.
    pounce: f32,
    /// How long the predator chases before it gives up, in seconds.
    chase: Span,
}

impl Tuning for HuntTuning {
    const NAME: &'static str = Hunt::NAME;

    fn check(&self, _: Places) -> Result<(), String> {
        up_to("radius", self.radius, 1000.0).and(up_to("pounce", self.pounce, 1000.0))
    }
}

/// Hunts one animal.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hunt {
    /// A tag of the archetypes to hunt.
    prey: Option<String>,
    /// The centre of the area to roam, which is where the task began.
    lair: Option<Vec3>,
    /// The pursuit, once prey has been noticed.
    quarry: Option<PreyPursuit>,
}

/// The stalk and the chase of one animal.
#[derive(Serialize, Deserialize)]
struct PreyPursuit {
    who: AgentId,
    tracker: PersonTracker,
    /// The tick at which the stalk began, or the chase once that has.
    since: Tick,
    /// How long the chase may last, in seconds. It is absent during the stalk.
    chase: Option<f32>,
}

impl PreyPursuit {
    fn pursue(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let prey = match self.tracker.handle_signal(Some(&self.who.to_string()), signal, context) {
            Tracking::Going(step) => return step,
            Tracking::At(prey) => prey.position,
        };
        let here = context.body().position();
        let tuning = context.tuning::<HuntTuning>();
        if context.ways().is_within_reach(prey, REACH) {
            return Step::succeed("caught");
        } else if context.seconds_since(self.since) > self.chase.unwrap_or(LONGEST_STALK) {
            return Step::succeed("gave_up");
        } else if self.chase.is_none() && here.distance(prey) <= tuning.pounce {
            self.since = context.tick();
            self.chase = Some(tuning.chase.draw(context.random()));
            context.others().invite(self.who, TaskSpec::named("flee").with("from", here));
        }
        self.tracker.go(prey, if self.chase.is_some() { Gait::Run } else { Gait::Walk }, context)
    }
}

impl Task for Hunt {
    const NAME: &'static str = "hunt";
    const STATE: &'static [&'static str] = &["lair", "quarry"];

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        if let Some(quarry) = &mut self.quarry {
            return quarry.pursue(signal, context);
        }
        let lair = *self.lair.get_or_insert(context.body().position());
        let radius = context.tuning::<HuntTuning>().radius;
        let noticed = match signal {
            Signal::Started => None,
            Signal::Deadline => {
                context.others().nearest(self.prey.as_deref().unwrap_or(DEFAULT_PREY), radius)
            }
            _ => return Step::keep_waiting(),
        };
        let Some(who) = noticed else {
            return Step::run(Roam::around(lair, radius)).within(SEARCH_INTERVAL);
        };
        self.quarry
            .insert(PreyPursuit {
                who,
                tracker: PersonTracker::default(),
                since: context.tick(),
                chase: None,
            })
            .pursue(Signal::Started, context)
    }

    fn phase(&self) -> &'static str {
        self.quarry.as_ref().map_or("prowling", |quarry| {
            if quarry.chase.is_some() { "chasing" } else { "stalking" }
        })
    }
}
