//! Ends an NPC's requests with the host's answer, with the built-in answer, or with a timeout.

use townsfolk_messages::{
    intent::MoveEnd,
    request::{Answer, RequestId},
};

use super::requests;
use crate::{
    npc::{CommandError, FollowUp, NpcRecord, OpenRequest, systems::motion},
    reasons::RequestEnd,
    task::Signal,
    turn::TurnContext,
};

/// The request that a host command is about. It must still be open, and at `revision` if one is
/// given.
fn find_host_request(
    record: &NpcRecord,
    id: RequestId,
    revision: Option<u32>,
) -> Result<&OpenRequest, CommandError> {
    let is_it = |request: &&OpenRequest| {
        request.id == id
            && request.is_served_by_host
            && revision.is_none_or(|revision| revision == request.revision)
    };
    record.requests().iter().find(is_it).ok_or(CommandError::Stale)
}

/// Ends a request with the host's answer.
pub fn accept(
    record: &mut NpcRecord,
    id: RequestId,
    revision: u32,
    answer: Answer,
    turn: &mut TurnContext,
) -> Result<Option<FollowUp>, CommandError> {
    if !find_host_request(record, id, Some(revision))?.question.takes(answer) {
        return Err(CommandError::WrongAnswer);
    }
    Ok(finish_request(record, id, Some(answer), turn))
}

/// Gives the host `seconds` from now to answer a request.
pub fn extend_deadline(
    record: &mut NpcRecord,
    id: RequestId,
    seconds: f32,
    turn: &mut TurnContext,
) -> Result<(), CommandError> {
    find_host_request(record, id, None)?;
    if let Some(request) = requests::edit(record, id, turn) {
        request.deadline = turn.tick_after(seconds);
    }
    Ok(())
}

/// Ends a request, and returns the signal for the task that made it. With no `answer` from the
/// host, the request gets the built-in answer, or times out if the host should have answered.
pub fn finish_request(
    record: &mut NpcRecord,
    id: RequestId,
    answer: Option<Answer>,
    turn: &mut TurnContext,
) -> Option<FollowUp> {
    let end = if answer.is_some() { RequestEnd::Answered } else { RequestEnd::TimedOut };
    let request = record.edit_host_bindings(turn).remove_request(id, end, turn)?;
    if request.is_move() {
        let end = match answer {
            Some(Answer::Done) => MoveEnd::Arrived,
            Some(Answer::Blocked) => MoveEnd::Blocked,
            Some(_) => MoveEnd::HostFailed,
            None => MoveEnd::TimedOut,
        };
        let task = motion::end_move(record, end, turn)?;
        return Some(FollowUp::Signal(task, Signal::Moved(end)));
    }
    let answer = match request.is_served_by_host {
        true => answer,
        false => Some(request.built_in_answer(turn)),
    };
    let signal = answer.map_or(Signal::Unanswered(id), |answer| Signal::Answered(id, answer));
    Some(FollowUp::Signal(request.task, signal))
}
