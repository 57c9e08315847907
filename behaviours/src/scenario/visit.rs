//! A helper for any task that uses a kind of place: it plays the entry, stays, and plays the exit.
//! That happens at a point that it claims, or wherever the person is standing.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Kind, Signal, Step, TaskContext};
use townsfolk_content::Style;
use townsfolk_messages::Tick;
use townsfolk_messages::{
    claim::{ClaimId, Refused},
    ecology::{GATHERING_BEGINS, QUEUE_ADVANCES},
    intent::Gait,
    note::Note,
    order::TaskSpec,
    request::Question,
};

use crate::{Progress, Walk};

/// How long to wait for the reply to a claim, in seconds. The reply takes two ticks, unless the
/// owner has a backlog of claims.
pub const CLAIM_TIMEOUT: f32 = 10.0;

/// How many seconds beyond the kind's longest stay a member waits to hear from its cluster.
const MEMBER_PATIENCE: f32 = 600.0;

/// A person within this many metres of its point never left it, and so skips the entry animation.
const ON_THE_POINT: f32 = 0.1;

/// The least seconds that a person stays after coming back from an interruption.
const SHORTEST_RETURN: f32 = 10.0;

/// One use of a place. A task keeps it among its fields.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Visit {
    /// The name of the kind of place.
    kind: String,
    /// The name of the place. It is absent for a visit where the person stands.
    place: Option<String>,
    /// The gait of the walk to the point.
    pub gait: Gait,
    /// How long to stay, in seconds. By default it is drawn from the kind's `stay`.
    pub seconds: Option<f32>,
    /// A task to run at the point, in place of the one that the kind names.
    pub task: Option<TaskSpec>,
    /// Whether the person is a member of a gathering, whose cluster says when to begin and to end.
    pub is_member: bool,
    /// Whether the cluster has said to begin.
    pub has_begun: bool,
    /// The tick at which the stay began, and its seconds. A resumed visit keeps them.
    #[serde(default)]
    pub stay: Option<(Tick, f32)>,
    claim: Option<ClaimId>,
    phase: Phase,
}

/// The steps of a visit.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Claiming,
    /// Walking to the point, which faces `heading`. With `is_there`, the person was on the point
    /// already.
    Approaching {
        heading: f32,
        walk: Walk,
        is_there: bool,
    },
    Entering,
    /// On the point, waiting for the gathering to begin or for the queue to move.
    Waiting,
    Using,
    /// Playing the exit animation, with the reason with which the visit will end and whether that
    /// is a success.
    Leaving(String, bool),
}

/// Asks the host to play an entry or exit animation, and waits for its answer.
fn play(Style { cue, seconds, .. }: &Style, context: &mut TaskContext) -> Step {
    context.host().ask(Question::Play { cue: cue.clone(), seconds: *seconds });
    // Wait with no deadline: the request has one of its own.
    Step::wait(f32::INFINITY)
}

/// How a visit has ended, with the reason for the task's exit. The reason is text because it may
/// come from the exit of any child task.
pub enum VisitEnd {
    Succeeded(String),
    Failed(String),
}

impl VisitEnd {
    fn new(reason: String, is_success: bool) -> Self {
        if is_success { Self::Succeeded(reason) } else { Self::Failed(reason) }
    }
}

/// The step that the task should return while a visit goes on, or how the visit has ended.
pub type VisitProgress = Result<Step, VisitEnd>;

fn failure(reason: &str) -> VisitProgress {
    Err(VisitEnd::Failed(reason.into()))
}

impl Visit {
    /// Starts a visit by claiming a point, to which the person will then walk.
    pub fn claim(
        &mut self,
        place: &str,
        point: Option<u16>,
        context: &mut TaskContext,
    ) -> VisitProgress {
        self.kind =
            context.places().named(place).map(|place| place.kind.clone()).unwrap_or_default();
        self.place = Some(place.into());
        self.phase = Phase::Claiming;
        let mut claims = context.claims();
        if self.is_member {
            claims.claim_as_member(place, point)
        } else {
            claims.claim(place, point)
        }
        .map_or_else(|reason| failure(reason.name()), |_| Ok(Step::wait(CLAIM_TIMEOUT)))
    }

    /// Starts a visit on a point that the task has already claimed and reached.
    pub fn begin_on_point(
        &mut self,
        place: &str,
        claim: ClaimId,
        heading: f32,
        context: &mut TaskContext,
    ) -> VisitProgress {
        self.kind =
            context.places().named(place).map(|place| place.kind.clone()).unwrap_or_default();
        self.place = Some(place.into());
        self.claim = Some(claim);
        self.enter(heading, false, context)
    }

    /// Starts a visit where the person stands, with no claim.
    pub fn begin_in_place(
        &mut self,
        kind: &str,
        heading: f32,
        context: &mut TaskContext,
    ) -> VisitProgress {
        self.kind = kind.into();
        self.place = None;
        self.enter(heading, false, context)
    }

    /// Reads from the settings of the kind, or returns the default if the kind no longer exists.
    fn read_kind<T: Default>(&self, context: &TaskContext, read: impl FnOnce(Kind) -> T) -> T {
        context.places().kind(&self.kind).map(read).unwrap_or_default()
    }

    pub fn phase(&self) -> &'static str {
        match self.phase {
            Phase::Claiming => "claiming",
            Phase::Approaching { .. } => "approaching",
            Phase::Entering => "entering",
            Phase::Waiting => "waiting",
            Phase::Using => "using",
            Phase::Leaving(..) => "leaving",
        }
    }

    /// Whether the person has reached its point and played the entry, and has not begun to leave.
    pub fn is_on_its_point(&self) -> bool {
        matches!(self.phase, Phase::Waiting | Phase::Using)
    }

    pub fn is_leaving(&self) -> bool {
        matches!(self.phase, Phase::Leaving(..))
    }

    /// Restarts the timer of the stay, if the stay has begun.
    pub fn prolong(&mut self, context: &mut TaskContext) -> VisitProgress {
        if matches!(self.phase, Phase::Using) {
            self.stay = None;
            self.stay(context)
        } else {
            Ok(Step::keep_waiting())
        }
    }

    /// Handles one of the task's signals.
    pub fn handle_signal(&mut self, signal: Signal, context: &mut TaskContext) -> VisitProgress {
        match (&mut self.phase, signal) {
            (Phase::Claiming, Signal::Refused(_, reason)) => failure(reason.name()),
            (Phase::Claiming | Phase::Waiting, Signal::Granted(claim, point)) => {
                self.claim
                    .replace(claim)
                    .into_iter()
                    .for_each(|behind| context.claims().release(behind));
                let is_there = context.body().position().distance(point.position) < ON_THE_POINT;
                let (walk, step) = Walk::start(point.position, self.gait, context);
                self.phase = Phase::Approaching { heading: point.heading, walk, is_there };
                Ok(step)
            }
            (Phase::Leaving(reason, is_success), Signal::Answered(..) | Signal::Unanswered(_)) => {
                Err(VisitEnd::new(reason.clone(), *is_success))
            }
            (Phase::Leaving(..), _) => Ok(Step::keep_waiting()),
            (_, Signal::Revoked(_, reason @ (Refused::Dispersed | Refused::Disbanded))) => {
                context.claims().release_all();
                self.leave(reason.name(), reason == Refused::Dispersed, context)
            }
            (_, Signal::Revoked(_, reason)) => failure(reason.name()),
            (_, Signal::Note(note, _)) => self.handle_note(note, context),
            (Phase::Approaching { heading, walk, is_there }, signal) => {
                match walk.follow(&signal, context) {
                    Progress::Going(step) => Ok(step),
                    Progress::Failed(reason) => failure(reason),
                    Progress::Arrived => {
                        let heading = *heading;
                        let is_there = *is_there;
                        self.enter(heading, is_there, context)
                    }
                }
            }
            (Phase::Entering, Signal::Answered(..) | Signal::Unanswered(_)) => self.stay(context),
            (Phase::Using, Signal::ChildEnded(exit)) if !exit.succeeded() => failure(&exit.reason),
            (Phase::Using, Signal::ChildEnded(_)) if self.is_member => {
                Ok(self.await_cluster(context))
            }
            (Phase::Using, Signal::Deadline | Signal::ChildEnded(_)) => {
                self.leave("stayed", true, context)
            }
            (_, Signal::Deadline) => failure("timed_out"),
            _ => Ok(Step::keep_waiting()),
        }
    }

    /// Handles the cluster's notes to begin a gathering, and to move up a queue.
    fn handle_note(&mut self, note: Note, context: &mut TaskContext) -> VisitProgress {
        self.has_begun |= note.topic == GATHERING_BEGINS;
        match (&self.phase, &self.place) {
            (Phase::Waiting, _) if note.topic == GATHERING_BEGINS => return self.stay(context),
            (Phase::Waiting, Some(place)) if note.topic == QUEUE_ADVANCES => {
                _ = context.claims().claim(place, Some(note.value as u16))
            }
            _ => {}
        }
        Ok(Step::keep_waiting())
    }

    /// Occupies the point and plays the entry animation, which is skipped if the person `is_there`
    /// already.
    fn enter(&mut self, heading: f32, is_there: bool, context: &mut TaskContext) -> VisitProgress {
        let (posture, entry) = self.read_kind(context, |kind| {
            (kind.posture, kind.entry.filter(|_| !kind.is_queue).cloned())
        });
        self.claim.into_iter().for_each(|claim| context.claims().occupy(claim));
        context.body().pose(posture, Some(heading));
        let Some(entry) = entry.filter(|_| !is_there) else { return self.stay(context) };
        self.phase = Phase::Entering;
        Ok(play(&entry, context))
    }

    fn await_cluster(&self, context: &TaskContext) -> Step {
        Step::wait(MEMBER_PATIENCE + self.read_kind(context, |kind| kind.stay.ends()[1]))
    }

    /// Begins the stay. A person in a queue, or in a gathering that has not begun, waits for the
    /// cluster instead.
    fn stay(&mut self, context: &mut TaskContext) -> VisitProgress {
        let about = |kind: Kind| {
            Some((kind.stay, kind.is_queue, kind.cue.map(str::to_owned), kind.task.cloned()))
        };
        let Some((usual, is_queue, cue, task)) = self.read_kind(context, about) else {
            return failure("gone");
        };
        if is_queue && self.place.is_some() || self.is_member && !self.has_begun {
            self.phase = Phase::Waiting;
            return Ok(self.await_cluster(context));
        }
        self.phase = Phase::Using;
        let seconds = if self.is_member {
            MEMBER_PATIENCE + usual.ends()[1]
        } else {
            let drawn = self.seconds.unwrap_or_else(|| usual.draw(context.random()));
            let (since, whole) = *self.stay.get_or_insert((context.tick(), drawn));
            // Someone who has come back stays a moment, even if the time is up.
            (whole - context.seconds_since(since)).max(whole.min(SHORTEST_RETURN))
        };
        context.expect(if self.is_member { usual.ends()[1] } else { seconds });
        // Only a visit with no place must ask for its animation. Frames show the cue of a person on
        // a point without a request.
        if let Some(cue) = cue.filter(|_| self.place.is_none()) {
            context.host().withdraw_all();
            context.host().ask(Question::Play { cue, seconds });
        }
        Ok(self
            .task
            .clone()
            .or(task)
            .map_or(Step::wait(seconds), |task| Step::start(task).within(seconds)))
    }

    /// Plays the exit animation if the person is on the point, and then ends the visit.
    fn leave(
        &mut self,
        reason: &str,
        is_success: bool,
        context: &mut TaskContext,
    ) -> VisitProgress {
        let is_on_it = self.is_on_its_point();
        let Some(exit) = self.read_kind(context, |kind| kind.exit.cloned()).filter(|_| is_on_it)
        else {
            return Err(VisitEnd::new(reason.into(), is_success));
        };
        self.phase = Phase::Leaving(reason.into(), is_success);
        context.host().withdraw_all();
        Ok(play(&exit, context))
    }
}
