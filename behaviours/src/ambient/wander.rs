//! The task `wander`: the person strolls, pauses, and now and then uses a place nearby. It ends only
//! if a passer-by drives off in a parked car.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_content::Span;
use townsfolk_messages::{
    Random, Tag,
    channel::{Channel, Origin},
    intent::Gait,
    order::TaskSpec,
};

use crate::{
    Progress, Walk,
    boarding::enter_vehicle::EnterVehicle,
    compose::choice::{self, Alternative},
    scenario::use_scenario::UseScenario,
};

/// The settings in `[task.wander]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WanderTuning {
    /// The length of one stroll, in metres.
    stroll: Span,
    /// The probability of a pause after a stroll.
    #[serde(deserialize_with = "chance")]
    pause_chance: f32,
    /// How long a pause lasts, in seconds.
    pause: Span,
    /// The tag of the places that a wanderer may use.
    #[serde(deserialize_with = "tag_by_name")]
    visits: Tag,
    /// The probability of looking for a place to use before each stroll.
    #[serde(deserialize_with = "chance")]
    visit_chance: f32,
    /// How far away such a place may be, in metres.
    #[serde(deserialize_with = "search_radius")]
    visit_radius: f32,
    /// The probability that a passer-by drives off in a parked car that is as near, before each stroll.
    #[serde(deserialize_with = "chance")]
    drive_chance: f32,
    /// The probability of playing a pastime during a stroll.
    #[serde(deserialize_with = "chance")]
    pastime_chance: f32,
    /// The tasks, such as holding a phone, that may run on the animation channel during a stroll.
    pastimes: Arc<[Alternative]>,
}

impl Tuning for WanderTuning {
    const NAME: &'static str = Wander::NAME;

    fn check(&self, places: Places) -> Result<(), String> {
        let refuse = || "visits: no kind of place has this tag".to_owned();
        places.has_tag(self.visits).then_some(()).ok_or_else(refuse)?;
        choice::check(&self.pastimes, places)
    }

    fn named_tasks(&self) -> Vec<&TaskSpec> {
        choice::tasks(&self.pastimes)
    }
}

/// A stroll may end this many metres from its target.
const ARRIVAL_RADIUS: f32 = 3.0;

/// The greatest `visit_radius`, in metres. It limits the work of looking for a place.
const MAX_VISIT_RADIUS: f32 = 1000.0;

/// Reads a number, and refuses one outside the range from 0 to `most`.
fn up_to<'de, D: Deserializer<'de>>(most: f32, deserializer: D) -> Result<f32, D::Error> {
    let value = f32::deserialize(deserializer)?;
    let refuse = || {
        D::Error::custom(format!("{value} is not from 0 to {most}; write a number in that range"))
    };
    (0.0..=most).contains(&value).then_some(value).ok_or_else(refuse)
}

fn chance<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    up_to(1.0, deserializer)
}

fn search_radius<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    up_to(MAX_VISIT_RADIUS, deserializer)
}

fn tag_by_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Tag, D::Error> {
    Ok(Tag::new(&String::deserialize(deserializer)?))
}

/// Strolls about the town with no goal. It is what a passer-by does.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wander {
    phase: Phase,
}

/// What a wanderer is doing.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Pausing,
    Strolling {
        to: Vec3,
        walk: Walk,
    },
    Visiting,
    /// Getting into a parked car.
    Boarding,
}

impl Wander {
    /// Chooses what to do next: visit a place, pause, or stroll.
    fn choose(&mut self, may_pause: bool, context: &mut TaskContext) -> Step {
        let tuning: WanderTuning = context.tuning();
        if context.rank().origin == Origin::Default
            && context.vehicles().are_about()
            && context.random().chance(tuning.drive_chance)
            && let Some(car) = context.crew().parked_car(tuning.visit_radius)
        {
            self.phase = Phase::Boarding;
            return Step::run(EnterVehicle::as_driver(car));
        }
        if context.random().chance(tuning.visit_chance)
            && let Some(place) = open_place_nearby(&tuning, context)
        {
            self.phase = Phase::Visiting;
            return Step::run(UseScenario::at(place));
        }
        if may_pause
            && context.random().chance(tuning.pause_chance)
            && !context.ways().is_in_a_lane()
        {
            return self.pause(context);
        }
        self.stroll(context)
    }

    fn pause(&mut self, context: &mut TaskContext) -> Step {
        self.phase = Phase::Pausing;
        context.body().stand(None);
        Step::wait(context.tuning::<WanderTuning>().pause.draw(context.random()))
    }

    fn stroll(&mut self, context: &mut TaskContext) -> Step {
        let tuning: WanderTuning = context.tuning();
        if context.channel() == Channel::Primary
            && context.random().chance(tuning.pastime_chance)
            && let Some(pastime) = choice::choose(&tuning.pastimes, &[], context)
        {
            context.alongside(Channel::Animation, tuning.pastimes[pastime].task.clone());
        }
        let length = tuning.stroll.draw(context.random());
        let to = context.ways().stroll(length);
        self.stroll_to(to, context)
    }

    fn stroll_to(&mut self, to: Vec3, context: &mut TaskContext) -> Step {
        let (walk, step) = Walk::near(to, ARRIVAL_RADIUS, Gait::Walk, context);
        self.phase = Phase::Strolling { to, walk };
        step
    }
}

/// Draws one of the nearby places that would admit the person, and returns its name if a draw
/// against its kind's probability succeeds.
fn open_place_nearby(tuning: &WanderTuning, context: &mut TaskContext) -> Option<String> {
    let here = context.body().position();
    let mut random = Random::keyed([context.random().bits()]);
    let probability = |kind: &str| context.places().kind(kind).map_or(0.0, |kind| kind.probability);
    let nearby = context.places().around(here, tuning.visit_radius, tuning.visits);
    let open: Vec<_> = nearby
        .filter(|place| probability(&place.kind) > 0.0 && context.facts().admit_to(place).is_ok())
        .collect();
    let place = open.get(random.below(open.len()))?;
    random.chance(probability(&place.kind)).then(|| place.name.clone())
}

impl Task for Wander {
    const NAME: &'static str = "wander";
    const STATE: &'static [&'static str] = &["phase"];

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        match (&mut self.phase, signal) {
            (&mut Phase::Strolling { to, .. }, Signal::Started) => self.stroll_to(to, context),
            (_, Signal::Started) | (Phase::Pausing, Signal::Deadline) => {
                self.choose(false, context)
            }
            (Phase::Boarding, Signal::ChildEnded(exit)) if exit.succeeded() => {
                context.crew().join();
                Step::succeed("drove_off")
            }
            (Phase::Visiting | Phase::Boarding, Signal::ChildEnded(_)) => self.stroll(context),
            (Phase::Strolling { walk, .. }, signal) => match walk.follow(&signal, context) {
                Progress::Going(step) => step,
                Progress::Arrived => self.choose(true, context),
                Progress::Failed(_) => self.pause(context),
            },
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        match self.phase {
            Phase::Pausing => "pausing",
            Phase::Strolling { .. } => "strolling",
            Phase::Visiting => "visiting",
            Phase::Boarding => "boarding",
        }
    }

    fn is_at_leisure(&self) -> bool {
        !matches!(self.phase, Phase::Visiting | Phase::Boarding)
    }

    fn resume(&self) -> Option<Self> {
        matches!(self.phase, Phase::Strolling { .. }).then_some(Self { phase: self.phase })
    }
}
