//! Opens, revises and withdraws an NPC's requests to the host.
//!
//! Each request ends exactly once: it is withdrawn here, or it is answered or times out in
//! [`answers`](super::answers).

use std::mem::discriminant;

use townsfolk_messages::{
    channel::TaskKey,
    request::{self, Question, RequestId},
};

use crate::{
    npc::{NpcRecord, OpenRequest},
    turn::TurnContext,
};

/// Opens a request on behalf of a task.
pub fn start(
    record: &mut NpcRecord,
    question: Question,
    revision: u32,
    task: TaskKey,
    turn: &mut TurnContext,
) -> RequestId {
    let id = request::id(turn.agent, record.next_request_number(turn));
    let request = OpenRequest::open(id, question, revision, task, turn);
    record.edit_host_bindings(turn).requests.push(request);
    id
}

/// Backs the record up, and returns an open request for changing.
pub(crate) fn edit<'a>(
    record: &'a mut NpcRecord,
    id: RequestId,
    turn: &mut TurnContext,
) -> Option<&'a mut OpenRequest> {
    record.edit_host_bindings(turn).request_mut(id)
}

/// Changes the question of an open request, and returns whether that was done. A question of
/// another kind is a fault.
pub fn revise(
    record: &mut NpcRecord,
    id: RequestId,
    question: Question,
    revision: u32,
    turn: &mut TurnContext,
) -> bool {
    let Some(request) = edit(record, id, turn) else { return false };
    if discriminant(&request.question) != discriminant(&question) {
        turn.report_fault("a revision must ask the same kind of question");
        return false;
    }
    request.revise(question, revision, turn);
    true
}

/// Withdraws the chosen requests.
pub fn withdraw(
    record: &mut NpcRecord,
    chosen: impl Fn(&OpenRequest) -> bool,
    turn: &mut TurnContext,
) {
    if record.requests().iter().any(&chosen) {
        record.edit_host_bindings(turn).withdraw_requests(chosen, turn);
    }
}
