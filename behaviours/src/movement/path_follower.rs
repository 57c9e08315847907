//! A helper for any task that goes towards a moving goal. It submits a new move only when the goal
//! has shifted, and crosses the links on the way.

use std::borrow::Cow;
use townsfolk_messages::motion::{Motion, Posture};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Signal, Step, TaskContext};
use townsfolk_messages::intent::{Gait, Intent, MoveEnd};

/// The goal must shift by this many metres before a new move is submitted.
const SAME_GOAL_RADIUS: f32 = 0.75;
/// After this many failed moves in a row, the goal counts as unreachable.
const MAX_FAILED_MOVES: u8 = 8;
/// A person goes straight over the carriageway to someone within this many metres.
const ACROSS_THE_ROAD: f32 = 25.0;
/// It looks again after at most this many metres of that.
const LONGEST_LEG: f32 = 4.0;

/// Moves a person towards a goal that may change. A task keeps it among its fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PathFollower {
    /// The target and the gait of the move that is under way.
    goal: Option<(Vec3, Gait)>,
    /// Whether the task `traverse` is running as a child.
    is_crossing: bool,
    /// How many moves in a row have failed.
    setbacks: u8,
    /// Whether the move under way has a speed of its own.
    #[serde(default)]
    is_paced: bool,
    /// Whether a straight walk over the carriageway is under way. It cannot be redirected before it ends.
    #[serde(default)]
    is_on_the_road: bool,
}

/// What a signal meant to a [`PathFollower`].
pub enum PathProgress {
    /// The person has reached a link or is crossing one, and the task should return this step.
    Busy(Step),
    /// A move or a crossing has ended. If it failed, this holds the reason.
    Ended(Option<Cow<'static, str>>),
    /// The signal has nothing to do with the movement.
    Other,
}

impl PathFollower {
    /// Handles one of the task's signals. The task must pass every signal to this.
    pub fn handle_signal(&mut self, signal: &Signal, context: &mut TaskContext) -> PathProgress {
        let setback = match signal {
            &Signal::Moved(MoveEnd::AtLink(passage)) => {
                self.is_crossing = true;
                return PathProgress::Busy(
                    context
                        .traverse(passage, self.goal.take().map(|goal| goal.1).unwrap_or_default()),
                );
            }
            &Signal::Moved(end) => (end != MoveEnd::Arrived).then(|| end.name().into()),
            Signal::ChildEnded(exit) => (!exit.succeeded()).then(|| exit.reason.clone()),
            _ if self.is_crossing => return PathProgress::Busy(Step::keep_waiting()),
            _ => return PathProgress::Other,
        };
        self.goal = None;
        self.is_crossing = false;
        self.is_on_the_road = false;
        self.setbacks = if setback.is_some() { self.setbacks.saturating_add(1) } else { 0 };
        PathProgress::Ended(setback)
    }

    /// Whether so many moves in a row have failed that the goal counts as unreachable.
    pub fn has_no_way(&self) -> bool {
        self.setbacks >= MAX_FAILED_MOVES
    }

    pub fn is_going(&self) -> bool {
        self.goal.is_some()
    }

    pub fn is_on_the_road(&self) -> bool {
        self.is_on_the_road
    }

    /// Goes to within `reach` metres of someone at `target`, who may be on the carriageway. No route leads
    /// there, so the last stretch is then a straight line.
    pub fn go_after(&mut self, target: Vec3, reach: f32, gait: Gait, context: &mut TaskContext) {
        let from = context.body().position();
        let is_on_foot = context.vehicles().seat().is_none();
        let ways = context.ways();
        if !ways.is_a_lane_at(target) {
            self.go(target, gait, context);
        } else if !is_on_foot || !ways.is_within_reach(target, ACROSS_THE_ROAD) {
            let kerb = ways.nearest_ground(target);
            self.go(kerb, gait, context);
        } else if !std::mem::replace(&mut self.is_on_the_road, true) {
            let to = context.vehicles().way_round_to(target.move_towards(from, reach));
            let to = from.move_towards(to, LONGEST_LEG);
            self.goal = Some((to, gait));
            context.body().intend(Intent::Cross { from, to, gait, speed: None });
        }
    }

    /// Moves towards `target`, unless the move under way is already close enough to that.
    pub fn go(&mut self, target: Vec3, gait: Gait, context: &mut TaskContext) {
        if self.is_on_the_road {
            return;
        }
        if std::mem::take(&mut self.is_paced)
            || self.goal.is_none_or(|(goal, before)| {
                before != gait || goal.distance(target) > SAME_GOAL_RADIUS
            })
        {
            self.goal = Some((target, gait));
            context.body().look_at(None);
            context.body().intend(Intent::Move { target, gait, within: 1.0 });
        }
    }

    /// Moves towards `target` at `speed` metres a second, upright or else crouched.
    pub fn go_at(
        &mut self,
        target: Vec3,
        (gait, speed): (Gait, f32),
        is_crouched: bool,
        context: &mut TaskContext,
    ) {
        if self.is_on_the_road {
            return;
        }
        let (posture, gait) =
            if is_crouched { (Posture::Crouched, Gait::Walk) } else { (Posture::Upright, gait) };
        self.goal = Some((target, gait));
        self.is_paced = true;
        context.body().look_at(None);
        let mut motion = Motion::posed(posture, None);
        motion.target = Some(target);
        motion.gait = Some(gait);
        motion.within = 1.0;
        motion.speed = Some(speed);
        // This cannot fail: the request has a target, and a gait that suits its posture.
        let _ = context.body().submit(&motion);
    }

    /// Whether the last two moves have failed, so that the goal is out of reach for now.
    pub fn is_cut_off(&self) -> bool {
        self.setbacks >= 2
    }

    /// Stops, and faces `point`.
    pub fn halt(&mut self, point: Vec3, context: &mut TaskContext) {
        let heading = context.body().heading_to(point);
        if self.goal.take().is_some() || (heading - context.body().heading()).abs() > 0.1 {
            context.body().stand(Some(heading));
        }
        context.body().look_at_person(point);
        self.is_on_the_road = false;
        self.setbacks = 0;
    }
}
