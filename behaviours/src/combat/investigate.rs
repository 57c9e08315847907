//! The task `investigate`: the person goes to where it last perceived a threat, searches around
//! that spot, and gives up.
//!
//! If it finds something on the way, the response table replaces this task with a stronger one.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tuning};
use townsfolk_content::{Span, optional_point};
use townsfolk_messages::{Tick, intent::Gait, perception::Alertness};

use crate::{
    Progress, Walk,
    checks::{position, up_to},
    fear::threat::threat_position,
};

/// The threat must move this many metres to start a new search. A walk may also end this far from
/// its target.
const SAME_SPOT_RADIUS: f32 = 2.0;

/// The settings in `[task.investigate]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InvestigateTuning {
    /// How long the person faces the threat before it sets off, in seconds.
    reaction: Span,
    /// The radius of the search around the last known position, in metres.
    radius: f32,
    /// How many spots the person searches.
    spots: u8,
    /// How long the person looks around at each spot, in seconds.
    look: Span,
    /// The person gives up this many seconds after it last perceived the threat.
    longest: f32,
}

impl Tuning for InvestigateTuning {
    const NAME: &'static str = Investigate::NAME;

    fn check(&self, _: Places) -> Result<(), String> {
        up_to("radius", self.radius, 50.0).and(up_to("longest", self.longest, 3600.0))
    }
}

/// Searches for a threat around its last known position.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Investigate {
    /// Where to search. By default it is the threat that the person is responding to.
    #[serde(deserialize_with = "optional_point")]
    at: Option<Vec3>,
    /// The centre of the search.
    origin: Vec3,
    /// The tick at which the task began, or the threat was last perceived.
    since: Tick,
    /// How many spots the person has set off to search.
    searched: u8,
    /// Whether the person had a threat at its last step. If that goes away, the task ends.
    has_a_threat: bool,
    phase: Phase,
}

/// What an investigator is doing.
#[derive(Debug, Default, Serialize, Deserialize)]
enum Phase {
    /// Facing the threat, before setting off.
    #[default]
    Turning,
    Going(Walk),
    /// Looking around at a spot, with the number of directions that are still to be faced.
    Looking(u8),
}

impl Investigate {
    /// The position to investigate: the one that was ordered, or else the threat's.
    fn threat_position(&self, context: &mut TaskContext) -> Vec3 {
        let own = context.senses().threat().map(|it| it.position);
        self.at.or(own).unwrap_or_else(|| threat_position(None, context))
    }

    fn walk(&mut self, to: Vec3, context: &mut TaskContext) -> Step {
        let gait = match context.senses().threat().map(|it| it.level) {
            Some(Alertness::Alert) if self.searched == 0 => Gait::Run,
            Some(Alertness::Alert) => Gait::Jog,
            _ => Gait::Walk,
        };
        let to = context.senses().within_chase_limit(to);
        let (walk, step) = Walk::near(to, SAME_SPOT_RADIUS, gait, context);
        self.phase = Phase::Going(walk);
        step.within(self.time_left(context))
    }

    /// The seconds until the person gives up.
    fn time_left(&self, context: &TaskContext) -> f32 {
        context.tuning::<InvestigateTuning>().longest - context.seconds_since(self.since)
    }

    /// Turns to face a new direction, after which `turns` more are to come.
    fn look_around(&mut self, turns: u8, context: &mut TaskContext) -> Step {
        let heading = context.body().heading() + context.random().between(1.5, 2.7);
        context.body().stand(Some((heading + PI).rem_euclid(TAU) - PI));
        self.phase = Phase::Looking(turns);
        Step::wait(context.tuning::<InvestigateTuning>().look.draw(context.random()) / 2.0)
    }

    /// Walks to the next random spot, or gives up.
    fn search_on(&mut self, context: &mut TaskContext) -> Step {
        let tuning = context.tuning::<InvestigateTuning>();
        if self.searched >= tuning.spots || self.time_left(context) <= 0.0 {
            context.senses().say("give_up");
            if self.at.is_none() {
                context.senses().stand_down();
            }
            return Step::succeed("found_nothing");
        }
        self.searched += 1;
        let offset = Vec2::from_angle(context.random().between(0.0, TAU))
            * tuning.radius
            * context.random().between(0.5, 1.0);
        let way = self.origin + offset.extend(0.0) - context.body().position();
        let spot = context.ways().ahead(way, way.length());
        self.walk(spot, context)
    }
}

impl Task for Investigate {
    const NAME: &'static str = "investigate";
    const STATE: &'static [&'static str] =
        &["origin", "since", "searched", "has_a_threat", "phase"];
    const EXAMPLE: &'static str = r#"{"at": [4, -3]}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let position = self.threat_position(context);
        if matches!(signal, Signal::Started | Signal::Provoked) {
            let longest = context.tuning::<InvestigateTuning>().longest;
            let before = self.origin;
            context.senses().dwell(longest);
            self.since = context.tick();
            if signal == Signal::Started || before.distance(position) > SAME_SPOT_RADIUS {
                self.origin = position;
                self.searched = 0;
            }
            if self.origin != before && !matches!(self.phase, Phase::Turning) {
                return self.walk(position, context);
            }
        } else if self.has_a_threat && context.senses().threat().is_none() {
            return Step::succeed("over");
        }
        if self.at.is_none() && context.senses().threat().is_some_and(|it| it.is_beyond_the_limit) {
            context.senses().say("give_up");
            context.senses().stand_down();
            return Step::succeed("found_nothing");
        }
        self.has_a_threat = self.at.is_none() && context.senses().threat().is_some();
        match (&mut self.phase, signal) {
            (_, Signal::Started) => {
                let heading = context.body().heading_to(position);
                context.body().stand(Some(heading));
                Step::wait(context.tuning::<InvestigateTuning>().reaction.draw(context.random()))
            }
            (Phase::Turning, Signal::Deadline) => self.walk(position, context),
            (Phase::Going(walk), signal) => match walk.follow(&signal, context) {
                Progress::Going(step) => step,
                Progress::Arrived | Progress::Failed(_) => {
                    context.senses().rouse_body(2.0 * SAME_SPOT_RADIUS);
                    self.look_around(1, context)
                }
            },
            (Phase::Looking(1..), Signal::Deadline) => self.look_around(0, context),
            (Phase::Looking(0), Signal::Deadline) => self.search_on(context),
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        match self.phase {
            Phase::Turning => "turning",
            Phase::Going(_) if self.searched == 0 => "approaching",
            _ => "searching",
        }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        position(self.at)
    }
}
