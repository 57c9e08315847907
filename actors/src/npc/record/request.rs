//! One open request to the host, and the built-in answers for questions that the host does not
//! serve.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    Cause, Tick,
    channel::TaskKey,
    event::EventData,
    impact::{PhysicsMode, Shove},
    request::{self, Answer, Question, Request, RequestId},
};

use crate::{reasons::RequestEnd, turn::TurnContext};

/// The strongest push that an NPC absorbs without a step, as a fraction of the push that topples
/// it.
const ABSORBED_PUSH_FRACTION: f32 = 0.45;

/// A stumbling NPC that lands faster than this, in metres a second, falls over.
const HARD_LANDING_SPEED: f32 = 3.0;

/// A request that is waiting for its answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenRequest {
    pub id: RequestId,
    /// Goes up when the question changes. An answer must name the present revision.
    pub revision: u32,
    pub deadline: Tick,
    pub question: Question,
    /// The task that asked.
    pub task: TaskKey,
    /// The cause of the turn in which the question was asked or last revised.
    pub cause: Cause,
    /// If false, the host never hears of the request, and the built-in answer comes at the
    /// deadline.
    pub is_served_by_host: bool,
    /// When the NPC last set the deadline and, for a move, where the body was then.
    pub last_renewal: (Tick, Vec3),
    /// The built-in answer to a physics request, once the body's flight has decided it.
    pub physics_answer: Option<Answer>,
}

impl OpenRequest {
    /// Makes a request, and tells the host of it if the host serves such questions.
    pub(crate) fn open(
        id: RequestId,
        question: Question,
        revision: u32,
        task: TaskKey,
        turn: &mut TurnContext,
    ) -> Self {
        let mut request = Self {
            id,
            revision,
            deadline: Tick::default(),
            is_served_by_host: turn.blackboard.is_answered_by_host(&question),
            question,
            task,
            cause: Cause::default(),
            last_renewal: Default::default(),
            physics_answer: None,
        };
        request.renew_deadline(turn);
        request.announce(true, turn);
        request
    }

    /// Changes the question, and tells the host.
    pub(crate) fn revise(&mut self, question: Question, revision: u32, turn: &mut TurnContext) {
        // A host that should already be moving the body gets no more time for a change of course.
        let is_under_way = matches!(self.question, Question::Move { speed: 1e-6.., .. });
        self.question = question;
        self.revision = revision;
        if !is_under_way {
            self.renew_deadline(turn);
        }
        self.announce(false, turn);
    }

    /// The request as the host sees it.
    pub fn request(&self) -> Request {
        request::new(self.id, self.revision, self.deadline, self.question.clone())
    }

    /// Whether this asks the host to move the body.
    pub(crate) fn is_move(&self) -> bool {
        matches!(self.question, Question::Move { .. })
    }

    /// Sets the deadline to the question's duration from now, plus `host.timeout` if the host
    /// answers.
    pub(crate) fn renew_deadline(&mut self, turn: &TurnContext) {
        let settings = &turn.static_data.world.settings;
        let timeout = if self.is_served_by_host { settings.host.timeout } else { 0.0 };
        // Only a host can carry out an action, so without one the answer is known at once.
        let is_known = !self.is_served_by_host && matches!(self.question, Question::Action { .. });
        let seconds = if is_known { 0.0 } else { self.question.seconds() + timeout };
        self.deadline = turn.tick_after(seconds);
        let position = turn.bodies.pose(turn.agent).map(|pose| pose.position);
        self.last_renewal = (turn.now, position.filter(|_| self.is_move()).unwrap_or_default());
    }

    fn announce(&mut self, is_new: bool, turn: &mut TurnContext) {
        self.cause = turn.cause;
        if self.is_served_by_host {
            turn.emit_event(EventData::Requested { request: Box::new(self.request()), is_new });
        }
    }

    /// Tells the host how the request has ended, if the host knew of it.
    pub(super) fn announce_end(&self, end: RequestEnd, turn: &mut TurnContext) {
        if self.is_served_by_host {
            turn.emit_event(EventData::RequestEnded { request: self.id, exit: end.into() });
        }
    }

    /// The answer when the host does not serve the question. Every animation plays to its end,
    /// every asset is loaded, no action is carried out, and only a player resists arrest.
    pub(crate) fn built_in_answer(&self, turn: &TurnContext) -> Answer {
        match self.question {
            Question::Physics { mode, shove, .. } => {
                self.physics_answer.unwrap_or(physics_answer(mode, &shove, 0.0))
            }
            Question::Action { .. } => Answer::No,
            Question::LineClear { from, to } if !turn.is_line_clear([from, to]) => Answer::No,
            Question::Challenge { culprit, .. }
                if turn.world_situation().blackboard.players.contains(&culprit) =>
            {
                Answer::No
            }
            _ if self.question.takes(Answer::Done) => Answer::Done,
            _ => Answer::Yes,
        }
    }
}

/// The answer that a ragdoll would give for a body that has come to rest. `landing_speed` is in
/// metres a second.
pub(crate) fn physics_answer(mode: PhysicsMode, shove: &Shove, landing_speed: f32) -> Answer {
    match mode {
        PhysicsMode::Balance | PhysicsMode::Stumble if shove.push.length() > shove.balance => {
            Answer::Toppled
        }
        PhysicsMode::Balance if shove.push.length() > shove.balance * ABSORBED_PUSH_FRACTION => {
            Answer::Staggering
        }
        PhysicsMode::Balance | PhysicsMode::Stumble if landing_speed > HARD_LANDING_SPEED => {
            Answer::Toppled
        }
        PhysicsMode::Balance | PhysicsMode::Stumble => Answer::Balanced,
        PhysicsMode::Fall | PhysicsMode::Limp => Answer::Settled(landing_speed),
        _ => Answer::Done,
    }
}
