//! The view through which a task makes requests to the host.

use townsfolk_content::{MAX_DURATION, check_name, check_position, clamp_position};
use townsfolk_messages::{
    channel::TaskKey,
    request::{Question, QuestionKind, RequestId},
};

use crate::{
    npc::{
        NpcRecord,
        systems::{physics, requests},
    },
    turn::TurnContext,
};

/// A task's requests to the host. Any that are still open when the task ends are withdrawn for it.
pub struct Host<'a> {
    pub(in crate::task) turn: &'a mut TurnContext,
    pub(in crate::task) record: &'a mut NpcRecord,
    pub(in crate::task) key: TaskKey,
}

impl Host<'_> {
    /// Whether the host answers this kind of question itself.
    pub fn serves(&self, kind: QuestionKind) -> bool {
        self.turn.blackboard.host_answers.contains(&kind)
    }

    /// Asks the host a question. Exactly one of [`Signal::Answered`](crate::task::Signal::Answered)
    /// and [`Signal::Unanswered`](crate::task::Signal::Unanswered) follows, in a later tick.
    ///
    /// It is a fault to ask an invalid question, to ask for a move, or to have more than
    /// `host.requests_per_agent` requests open.
    pub fn ask(&mut self, question: Question) -> RequestId {
        let most = self.turn.static_data.world.settings.host.requests_per_agent;
        if self.record.requests().iter().filter(|open| !open.is_move()).count() >= most {
            self.turn.report_fault(format!("it has over {most} requests open"));
        }
        let question = within_world(question);
        self.check(&question);
        let request = requests::start(self.record, question, 1, self.key, self.turn);
        physics::apply_request(self.record, request, self.turn);
        request
    }

    /// Changes the question of an open request, which gets a new revision and a new deadline.
    pub fn revise(&mut self, request: RequestId, question: Question) {
        let question = within_world(question);
        self.check(&question);
        if let Some(open) = self.record.requests().iter().find(|open| open.id == request)
            && requests::revise(self.record, request, question, open.revision + 1, self.turn)
        {
            physics::apply_request(self.record, request, self.turn);
        }
    }

    /// Withdraws a request. Doing so after it has ended is harmless.
    pub fn withdraw(&mut self, request: RequestId) {
        requests::withdraw(self.record, |open| open.id == request, self.turn);
    }

    /// Withdraws all the questions that the task has asked.
    pub fn withdraw_all(&mut self) {
        requests::withdraw(self.record, |open| open.task == self.key && !open.is_move(), self.turn);
    }

    /// Reports a fault if a question is invalid, or is not one that a task may ask directly.
    fn check(&mut self, question: &Question) {
        let checked = match *question {
            _ if !(0.0..=MAX_DURATION).contains(&question.seconds()) => {
                Err(format!("a request cannot take {} seconds", question.seconds()))
            }
            Question::Action { ref action, .. } => check_name("action", action),
            Question::Physics { shove, .. } => check_position(shove.push),
            Question::Play { ref cue, .. } => check_name("cue", cue),
            Question::AssetLoaded { ref asset } => check_name("asset", asset),
            Question::LineClear { from, to } | Question::Traverse { from, to, .. } => {
                check_position(from).and(check_position(to))
            }
            Question::Challenge { .. } => Ok(()),
            Question::Attack { .. } | Question::SightLines { .. } => {
                Err("a task attacks through `combat()`, and sees through `senses()`".into())
            }
            _ => Err("a task moves its body through `body()`".into()),
        };
        checked.unwrap_or_else(|problem| self.turn.report_fault(problem));
    }
}

/// Clamps each of a question's positions to the largest extent that a world can have.
fn within_world(mut question: Question) -> Question {
    match &mut question {
        Question::LineClear { from, to } | Question::Traverse { from, to, .. } => {
            *from = clamp_position(*from);
            *to = clamp_position(*to);
        }
        Question::Physics { shove, .. } => shove.push = clamp_position(shove.push),
        _ => {}
    }
    question
}
