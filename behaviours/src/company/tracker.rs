//! Keeps an eye on another person, and goes towards a goal that may move, through whatever doors.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Signal, Step, TaskContext};
use townsfolk_messages::{
    AgentId, Tick,
    contact::Sighting,
    intent::{Gait, Intent, MoveEnd},
};

/// Seconds between looks.
const LOOK_EVERY: f32 = 0.4;

/// Metres that a goal must move for a new intent.
const SAME_GOAL: f32 = 0.75;

/// Moves in a row that may fail.
const MAX_SETBACKS: u8 = 8;

/// The person with this name or id; with neither, the first player.
pub fn find(name: Option<&str>, context: &mut TaskContext) -> Result<AgentId, &'static str> {
    let (own, others) = (context.agent(), context.others());
    let found = name.map_or_else(|| others.players().first().copied(), |name| others.find(name));
    found.filter(|&other| other != own).ok_or("unknown_person")
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tracker {
    who: Option<AgentId>,
    goal: Option<(Vec3, Gait)>,
    is_crossing: bool,
    setbacks: u8,
}

pub enum Seen {
    /// Nothing new: the task should answer with this.
    Going(Step),
    At(Sighting),
}

impl Tracker {
    pub fn who(&self) -> Option<AgentId> {
        self.who
    }

    /// Takes every signal.
    pub fn follow(
        &mut self,
        name: Option<&str>,
        signal: Signal,
        context: &mut TaskContext,
    ) -> Seen {
        let who = match self.who.map_or_else(|| find(name, context), Ok) {
            Ok(who) => *self.who.insert(who),
            Err(reason) => return Seen::Going(Step::fail(reason)),
        };
        let setback = match signal {
            Signal::Located(other, None) if other == who => return Seen::Going(Step::fail("gone")),
            Signal::Located(other, Some(sighting)) if other == who && !self.is_crossing => {
                return Seen::At(sighting);
            }
            Signal::Moved(MoveEnd::AtLink(passage)) => {
                self.is_crossing = true;
                return Seen::Going(
                    context
                        .traverse(passage, self.goal.take().map(|goal| goal.1).unwrap_or_default()),
                );
            }
            Signal::Started | Signal::Deadline => return Seen::Going(Self::look(who, context)),
            Signal::Moved(end) => (end != MoveEnd::Arrived).then(|| end.name().into()),
            Signal::ChildEnded(exit) => (!exit.succeeded()).then_some(exit.reason),
            _ => return Seen::Going(Step::keep_waiting()),
        };
        (self.goal, self.is_crossing) = (None, false);
        self.setbacks = if setback.is_some() { self.setbacks + 1 } else { 0 };
        Seen::Going(match setback {
            Some(reason) if self.setbacks >= MAX_SETBACKS => Step::fail(reason),
            Some(_) => Step::wait(LOOK_EVERY),
            None => Self::look(who, context),
        })
    }

    fn look(who: AgentId, context: &mut TaskContext) -> Step {
        context.others().locate(who);
        Step::wait(LOOK_EVERY)
    }

    pub fn go(&mut self, target: Vec3, gait: Gait, context: &mut TaskContext) -> Step {
        if self
            .goal
            .is_none_or(|(goal, before)| before != gait || goal.distance(target) > SAME_GOAL)
        {
            self.goal = Some((target, gait));
            context.body().intend(Intent::Move { target, gait, within: 1.0 });
        }
        Step::keep_waiting()
    }

    /// Stands, and faces `point`.
    pub fn halt(&mut self, point: Vec3, context: &mut TaskContext) -> Step {
        let heading = context.body().heading_to(point);
        if self.goal.take().is_some() || (heading - context.body().heading()).abs() > 0.1 {
            context.body().stand(Some(heading));
        }
        self.setbacks = 0;
        Step::keep_waiting()
    }
}

/// Whether `seconds` have passed since a task first asked.
pub fn is_over(since: &mut Option<Tick>, seconds: f32, context: &TaskContext) -> bool {
    context.seconds_since(*since.get_or_insert(context.tick())) >= seconds
}
