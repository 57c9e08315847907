//! Handles whatever has come due in an NPC's record: a replanning of the routine, the decay of
//! awareness, a step of healing, the lapse of a kept point, a request's deadline, or the expiry of a mission's lease.
//!
//! The record has an alarm of its own, apart from the tasks' timer. So leases and requests run out
//! on time whatever state the tasks are in.

use townsfolk_messages::{claim::ClaimEnd, request::RequestId};

use super::{answers, awareness, host_body, lease, routine};
use crate::{
    npc::{FollowUp, NpcRecord, OpenRequest},
    turn::TurnContext,
};

/// Handles one thing that is due, so that it is due no longer. The region calls this for as long as
/// [`NpcRecord::next_alarm`] is not in the future.
pub fn handle_one_due_alarm(record: &mut NpcRecord, turn: &mut TurnContext) -> Option<FollowUp> {
    let now = turn.now;
    if record.routine.as_ref().is_some_and(|routine| routine.alarm <= now) {
        return routine::replan_if_due(record, false, turn);
    }
    if record.awareness().is_some_and(|awareness| awareness.next_decay() <= now) {
        awareness::decay(record, turn);
        return None;
    }
    if record.next_recovery().is_some_and(|tick| tick <= now) {
        super::body::recovery::step(record, turn);
        return None;
    }
    if record.claims.iter().any(|held| held.kept_until.is_some_and(|until| until <= now)) {
        record.edit(turn).claims.release_kept_points(now, ClaimEnd::Lapsed, turn);
        return None;
    }
    if let Some(&OpenRequest { id, cause, .. }) =
        record.requests().iter().find(|request| request.deadline <= now)
    {
        turn.cause = cause;
        return time_out_request(record, id, turn);
    }
    // Every other source of `next_alarm` has been ruled out, so the lease is what has run out.
    lease::expire(record, turn)
}

/// Ends a request whose deadline has passed with no answer from the host. If it is a request to
/// move, the built-in mover may take the body back instead.
fn time_out_request(
    record: &mut NpcRecord,
    id: RequestId,
    turn: &mut TurnContext,
) -> Option<FollowUp> {
    if host_body::recover_overdue_move(record, id, turn) {
        return None;
    }
    answers::finish_request(record, id, None, turn)
}
