//! The requests in an NPC's record. Each ends exactly once: answered, withdrawn or timed out.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    Cause, Tick,
    channel::TaskKey,
    event::What,
    intent::MoveEnd,
    order::{Exit, Outcome},
    request::{self, Answer, Question, Request, RequestId},
};

use super::{Reaction, Record, physics};
use crate::{board::Situation, task::Signal, turn::Turn};

/// A request as the agent knows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    pub id: RequestId,
    pub revision: u32,
    pub deadline: Tick,
    pub question: Question,
    pub task: TaskKey,
    pub cause: Cause,
    /// If not, the host never hears of it, and the built-in answer comes at the deadline.
    pub is_served: bool,
    /// When its deadline was last set by the agent, and where the body was then.
    pub since: (Tick, Vec3),
    /// The built-in answer, once the built-in physics has found it.
    pub outcome: Option<Answer>,
}

impl Ask {
    pub fn request(&self) -> Request {
        request::new(self.id, self.revision, self.deadline, self.question.clone())
    }

    pub(crate) fn is_move(&self) -> bool {
        matches!(self.question, Question::Move { .. })
    }

    pub(super) fn start_clock(&mut self, turn: &Turn) {
        let world = &turn.stage.world;
        let patience = if self.is_served { world.settings.host.timeout } else { 0.0 };
        // Nobody is there to carry out an action, which is known at once.
        let is_moot = !self.is_served && matches!(self.question, Question::Action { .. });
        self.deadline = turn.after(if is_moot { 0.0 } else { self.question.seconds() + patience });
        let position = turn.bodies.pose(turn.agent).map(|pose| pose.position);
        self.since = (turn.now, position.filter(|_| self.is_move()).unwrap_or_default());
    }

    fn put(&mut self, is_new: bool, turn: &mut Turn) {
        self.cause = turn.cause;
        if self.is_served {
            turn.tell_host(What::Requested { request: Box::new(self.request()), is_new });
        }
    }

    fn tell_end(&self, outcome: Outcome, reason: &'static str, turn: &mut Turn) {
        if self.is_served {
            turn.tell_host(What::RequestEnded {
                request: self.id,
                exit: Exit::new(outcome, reason),
            });
        }
    }

    /// With no host, every animation plays to its end, every asset is loaded, and only a player resists arrest.
    fn built_in_answer(&self, situation: Situation) -> Answer {
        match self.question {
            Question::Physics { mode, shove, .. } => {
                self.outcome.unwrap_or(physics::built_in_answer(mode, &shove, 0.0))
            }
            Question::Action { .. } => Answer::No,
            Question::LineClear { from, to } if !situation.is_line_clear([from, to]) => Answer::No,
            Question::Challenge { culprit, .. } if situation.board.players.contains(&culprit) => {
                Answer::No
            }
            _ if self.question.takes(Answer::Done) => Answer::Done,
            _ => Answer::Yes,
        }
    }
}

impl Record {
    pub fn asks(&self) -> &[Ask] {
        self.ties.as_ref().map_or(&[], |ties| &ties.asks)
    }

    pub(super) fn edit_ask(&mut self, id: RequestId, turn: &mut Turn) -> Option<&mut Ask> {
        self.edit_ties(turn).asks.iter_mut().find(|ask| ask.id == id)
    }

    pub(crate) fn ask(
        &mut self,
        question: Question,
        revision: u32,
        task: TaskKey,
        turn: &mut Turn,
    ) -> RequestId {
        self.edit(turn).last_request = self.last_request.wrapping_add(1);
        let id = request::id(turn.agent, self.last_request);
        let is_served = turn.board.serves(&question);
        let (deadline, cause, since) = Default::default();
        let mut ask =
            Ask { id, revision, deadline, question, task, cause, is_served, since, outcome: None };
        ask.start_clock(turn);
        ask.put(true, turn);
        self.edit_ties(turn).asks.push(ask);
        self.put_under_physics(id, turn);
        id
    }

    pub(crate) fn revise(
        &mut self,
        id: RequestId,
        question: Question,
        revision: u32,
        turn: &mut Turn,
    ) {
        let Some(ask) = self.edit_ask(id, turn) else { return };
        if std::mem::discriminant(&ask.question) != std::mem::discriminant(&question) {
            return turn.report_fault("a revision must ask the same kind of question");
        }
        // A change of course gives a host that is already meant to be moving no more time.
        let is_under_way = matches!(ask.question, Question::Move { speed: 1e-6.., .. });
        (ask.question, ask.revision) = (question, revision);
        if !is_under_way {
            ask.start_clock(turn);
        }
        ask.put(false, turn);
        self.put_under_physics(id, turn);
    }

    pub(crate) fn withdraw(&mut self, chosen: impl Fn(&Ask) -> bool, turn: &mut Turn) {
        if self.asks().iter().any(&chosen) {
            for ask in self.edit_ties(turn).asks.extract_if(.., |ask| chosen(ask)) {
                ask.tell_end(Outcome::Cancelled, "withdrawn", turn);
            }
        }
    }

    /// The request that a word from the host is about, unless that word comes too late.
    pub(super) fn open_request(&self, id: RequestId, revision: Option<u32>) -> Result<&Ask, Exit> {
        let is_current = |ask: &Ask| revision.is_none_or(|revision| revision == ask.revision);
        let ask = self.asks().iter().find(|ask| ask.id == id && ask.is_served && is_current(ask));
        ask.ok_or_else(stale)
    }

    /// Takes a request off the record, and tells the host how it ended.
    pub(super) fn close_ask(
        &mut self,
        id: RequestId,
        is_answered: bool,
        turn: &mut Turn,
    ) -> Option<Ask> {
        let ask = self.edit_ties(turn).asks.extract_if(.., |ask| ask.id == id).next()?;
        match is_answered {
            true => ask.tell_end(Outcome::Succeeded, "answered", turn),
            false => ask.tell_end(Outcome::Failed, "timed_out", turn),
        }
        Some(ask)
    }

    /// Ends a request with the host's answer, or at its deadline with none.
    pub(super) fn conclude(
        &mut self,
        id: RequestId,
        answer: Option<Answer>,
        turn: &mut Turn,
    ) -> Option<Reaction> {
        let ask = self.close_ask(id, answer.is_some(), turn)?;
        if ask.is_move() {
            let end = match answer {
                Some(Answer::Done) => MoveEnd::Arrived,
                Some(Answer::Blocked) => MoveEnd::Blocked,
                Some(_) => MoveEnd::HostFailed,
                None => MoveEnd::TimedOut,
            };
            return self.end_move(end, turn).map(|task| Reaction::Signal(task, Signal::Moved(end)));
        }
        let answer =
            if ask.is_served { answer } else { Some(ask.built_in_answer(turn.circumstances())) };
        let signal = answer.map_or(Signal::Unanswered(id), |answer| Signal::Answered(id, answer));
        Some(Reaction::Signal(ask.task, signal))
    }
}

/// The result of a report or an answer that comes too late, or twice.
pub(super) fn stale() -> Exit {
    Exit::new(Outcome::Cancelled, "stale")
}
