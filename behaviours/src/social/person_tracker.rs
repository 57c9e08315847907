//! A helper for any task that deals with another person: it keeps asking where that person is, and
//! can walk towards a moving goal.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Signal, Step, TaskContext};
use townsfolk_messages::{AgentId, Tick, contact::Sighting, intent::Gait};

use crate::movement::path_follower::{PathFollower, PathProgress};

/// The seconds between requests for the other person's position.
const LOCATE_INTERVAL: f32 = 0.4;

/// Finds the person with this name or id, or by default the first player. It fails if there is
/// none, or if that is the task's own person.
pub fn find_person(name: Option<&str>, context: &mut TaskContext) -> Result<AgentId, &'static str> {
    let own = context.agent();
    let others = context.others();
    let found = name.map_or_else(|| others.players().first().copied(), |name| others.find(name));
    found.filter(|&other| other != own).ok_or("unknown_person")
}

/// Tracks another person's position. A task keeps it among its fields.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PersonTracker {
    /// The other person, once its name has been looked up.
    pub(super) who: Option<AgentId>,
    pub(super) path: PathFollower,
}

/// What a signal meant to a [`PersonTracker`].
pub enum Tracking {
    /// There is no new position, and the task should return this step.
    Going(Step),
    /// The other person has been located.
    At(Sighting),
}

impl PersonTracker {
    pub fn who(&self) -> Option<AgentId> {
        self.who
    }

    /// Handles one of the task's signals. The task must pass every signal to this.
    pub fn handle_signal(
        &mut self,
        name: Option<&str>,
        signal: Signal,
        context: &mut TaskContext,
    ) -> Tracking {
        let who = match self.who.map_or_else(|| find_person(name, context), Ok) {
            Ok(who) => *self.who.insert(who),
            Err(reason) => return Tracking::Going(Step::fail(reason)),
        };
        Tracking::Going(match (self.path.handle_signal(&signal, context), signal) {
            (_, Signal::Located(other, None)) if other == who => Step::fail("gone"),
            (PathProgress::Busy(step), _) => step,
            (PathProgress::Ended(Some(reason)), _) if self.path.has_no_way() => Step::fail(reason),
            (PathProgress::Ended(Some(_)), _) => Step::wait(LOCATE_INTERVAL),
            (PathProgress::Ended(None), _) | (_, Signal::Started | Signal::Deadline) => {
                Self::locate(who, context)
            }
            (_, Signal::Located(other, Some(sighting))) if other == who => {
                return Tracking::At(sighting);
            }
            _ => Step::keep_waiting(),
        })
    }

    fn locate(who: AgentId, context: &mut TaskContext) -> Step {
        context.others().locate(who);
        Step::wait(LOCATE_INTERVAL)
    }

    /// Moves towards `target`.
    pub fn go(&mut self, target: Vec3, gait: Gait, context: &mut TaskContext) -> Step {
        self.path.go(target, gait, context);
        Step::keep_waiting()
    }

    /// Stops, and faces `point`.
    pub fn halt(&mut self, point: Vec3, context: &mut TaskContext) -> Step {
        self.path.halt(point, context);
        Step::keep_waiting()
    }
}

/// Whether `seconds` have passed since the tick in `since`. The first call stores the present tick
/// there.
pub fn has_elapsed(since: &mut Option<Tick>, seconds: f32, context: &TaskContext) -> bool {
    context.seconds_since(*since.get_or_insert(context.tick())) >= seconds
}
