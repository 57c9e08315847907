//! The task `routine`: carries out the person's daily routine. It travels to the site of each duty,
//! and there runs the task that suits the site.
//!
//! The duties themselves are planned outside any task, in `townsfolk_actors::routine`.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::RoutineTuning;
use townsfolk_actors::task::{Duty, ROUTINE, Signal, Site, Step, Task, TaskContext};
use townsfolk_messages::{intent::Gait, order::TaskSpec, routine::TravelMode};

use super::{join::Join, patrol::Patrol};
use crate::{
    Progress, Walk,
    driving::{go_by_car::GoByCar, take_bus::TakeBus},
    scenario::use_scenario::UseScenario,
};

/// A building's door counts as reached from within this many metres.
const DOOR_ARRIVAL_RADIUS: f32 = 1.5;
/// A spot, or a place that is yet to be claimed, counts as reached from within this many metres.
const ARRIVAL_RADIUS: f32 = 5.0;
/// The seconds between one attempt at a duty and the next, so that one that fails at once does not
/// loop.
const RETRY_DELAY: f32 = 0.5;

/// Follows the person's daily routine. It never ends while the person has one.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Routine {
    phase: Phase,
    /// Whether the person has already driven or ridden towards its present duty, or tried to.
    has_driven: bool,
}

/// What a person who follows its routine is doing.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Waiting,
    /// Walking to the site. The position is that of a place that is to be claimed on the way.
    Travelling(Walk, Option<Vec3>),
    Driving,
    Riding,
    /// Staying inside a building.
    Inside,
    /// Running the duty's own task as a child.
    Performing,
}

/// Decides how the person travels to `to`. One who is at a wheel or on a bus goes on that way.
fn travel_mode(to: Vec3, context: &mut TaskContext) -> TravelMode {
    match context.vehicles().seat() {
        Some(seat) if seat.index == 0 => TravelMode::Car,
        Some(seat) if !context.buses().stops_ahead(seat.vehicle).is_empty() => TravelMode::Bus,
        Some(_) => TravelMode::Foot,
        None => context.day().usual_mode(to),
    }
}

impl Routine {
    /// Takes the next step towards the present duty. `has_arrived` means that a walk to its site
    /// has just ended.
    fn continue_duty(&mut self, has_arrived: bool, context: &mut TaskContext) -> Step {
        let Some(Duty { site, task, .. }) = context.day().duty() else {
            return Step::fail("no_routine");
        };
        let here = context.body().position();
        let named =
            |name: &str, context: &TaskContext| context.places().position(name).unwrap_or(here);
        match site {
            // A change of world may have removed the building while the person was on the way.
            Site::Building(name) if context.places().position(&name).is_none() => {
                self.give_up(context)
            }
            Site::Building(name) if has_arrived && !context.day().may_enter(&name) => {
                self.give_up(context)
            }
            Site::Building(name) if has_arrived || context.day().inside() == Some(&name) => {
                context.day().note_arrival();
                context.day().go_inside(&name);
                self.wait_in(Phase::Inside, f32::INFINITY, context)
            }
            Site::Building(name) => {
                self.travel(named(&name, context), DOOR_ARRIVAL_RADIUS, false, context)
            }
            Site::Spot(spot) if !has_arrived && here.distance(spot) > ARRIVAL_RADIUS => {
                self.travel(spot, ARRIVAL_RADIUS, false, context)
            }
            Site::Place(name) => self.visit(name, task, has_arrived, context),
            Site::Spot(_) | Site::Anywhere if let Some(task) = task => {
                context.day().note_arrival();
                self.phase = Phase::Performing;
                Step::start(task)
            }
            _ => self.wait_in(Phase::Waiting, f32::INFINITY, context),
        }
    }

    /// Travels to a place, or uses it if it is near enough to claim. The task to run depends only
    /// on the place, so any kind of place can serve any activity.
    fn visit(
        &mut self,
        name: String,
        task: Option<TaskSpec>,
        has_arrived: bool,
        context: &mut TaskContext,
    ) -> Step {
        let here = context.body().position();
        let places = context.places();
        let Some(place) = places.named(&name) else { return self.give_up(context) };
        let position = place.position;
        let is_a_patrol = !place.path.is_empty();
        let is_near = place.distance(here) <= context.tuning::<RoutineTuning>().claim_within
            && context.is_loaded(position);
        let is_members_only = places.kind(&place.kind).is_some_and(|kind| kind.is_members_only);
        if !is_near && !has_arrived {
            return self.travel(position, ARRIVAL_RADIUS, true, context);
        }
        self.phase = Phase::Performing;
        context.day().note_arrival();
        context.body().stand(None);
        match () {
            () if is_a_patrol => Step::run(Patrol::of(name)),
            () if is_members_only => Step::run(Join::at(name)),
            () => Step::run(UseScenario::at(name).doing(task)),
        }
    }

    /// Drives, rides or walks to `to`. With `stops_short`, a walk is cut short once the place there is
    /// near enough to claim.
    fn travel(
        &mut self,
        to: Vec3,
        within: f32,
        stops_short: bool,
        context: &mut TaskContext,
    ) -> Step {
        let (phase, ride) =
            match if self.has_driven { TravelMode::Foot } else { travel_mode(to, context) } {
                TravelMode::Car => (Phase::Driving, Some(Step::run(GoByCar::to(to)))),
                TravelMode::Bus => (Phase::Riding, Some(Step::run(TakeBus::to(to)))),
                _ => (Phase::Waiting, None),
            };
        if let Some(step) = ride {
            self.phase = phase;
            self.has_driven = true;
            return step;
        }
        context.day().note_travel(TravelMode::Foot);
        let (walk, step) = Walk::near(to, within, Gait::Walk, context);
        self.phase = Phase::Travelling(walk, stops_short.then_some(to));
        self.wake_when_near(step, context)
    }

    /// Limits a step's wait, so that the task wakes by the time that the person could be near
    /// enough to claim its place.
    fn wake_when_near(&self, step: Step, context: &mut TaskContext) -> Step {
        let Phase::Travelling(_, Some(to)) = self.phase else { return step };
        let left =
            context.body().position().distance(to) - context.tuning::<RoutineTuning>().claim_within;
        step.within((left / context.body().speed(Gait::Walk)).max(2.0))
    }

    /// Enters a phase, stops any walk, and waits for `seconds`.
    fn wait_in(&mut self, phase: Phase, seconds: f32, context: &mut TaskContext) -> Step {
        if matches!(std::mem::replace(&mut self.phase, phase), Phase::Travelling(..)) {
            context.body().stand(None);
        }
        Step::wait(seconds)
    }

    /// Gives up the present venue, and tries the next after a short delay.
    fn give_up(&mut self, context: &mut TaskContext) -> Step {
        context.day().try_elsewhere();
        self.wait_in(Phase::Waiting, RETRY_DELAY, context)
    }
}

impl Task for Routine {
    const NAME: &'static str = ROUTINE;
    const STATE: &'static [&'static str] = &["phase", "has_driven"];

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        self.has_driven &= signal != Signal::Rescheduled;
        match (&mut self.phase, signal) {
            (phase @ (Phase::Driving | Phase::Riding), Signal::ChildEnded(exit)) => {
                let mode =
                    if matches!(phase, Phase::Driving) { TravelMode::Car } else { TravelMode::Bus };
                context.day().note_travel(if exit.succeeded() { mode } else { TravelMode::Foot });
                self.continue_duty(false, context)
            }
            // End the child task before starting the new duty, because the child may hold the very
            // place that the new duty needs.
            (Phase::Performing, Signal::Rescheduled) => self.wait_in(Phase::Waiting, 0.0, context),
            (_, Signal::Started | Signal::Rescheduled)
            | (Phase::Waiting | Phase::Inside, Signal::Deadline) => {
                self.continue_duty(false, context)
            }
            (Phase::Travelling(_, Some(to)), Signal::Deadline) => {
                let is_near = context.body().position().distance(*to)
                    <= context.tuning::<RoutineTuning>().claim_within;
                if is_near && context.is_loaded(*to) {
                    self.continue_duty(true, context)
                } else {
                    self.wake_when_near(Step::wait(f32::INFINITY), context)
                }
            }
            (Phase::Travelling(walk, _), signal) => match walk.follow(&signal, context) {
                Progress::Going(step) if matches!(signal, Signal::ChildEnded(_)) => {
                    self.wake_when_near(step, context)
                }
                Progress::Going(step) => step,
                Progress::Arrived => self.continue_duty(true, context),
                Progress::Failed(_) => self.give_up(context),
            },
            (Phase::Performing, Signal::ChildEnded(exit)) if exit.succeeded() => {
                context.day().look_again();
                self.wait_in(Phase::Waiting, RETRY_DELAY, context)
            }
            (Phase::Performing, Signal::ChildEnded(_)) => self.give_up(context),
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        match self.phase {
            Phase::Waiting => "waiting",
            Phase::Travelling(..) | Phase::Driving | Phase::Riding => "travelling",
            Phase::Inside => "inside",
            Phase::Performing => "performing",
        }
    }

    fn resume(&self) -> Option<Self> {
        Some(Self::default())
    }

    fn is_at_leisure(&self) -> bool {
        matches!(self.phase, Phase::Performing)
    }
}
