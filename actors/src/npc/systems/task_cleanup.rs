//! Releases everything that a task holds when it ends, using only the record.

use townsfolk_messages::{
    Tag,
    claim::ClaimEnd,
    event::EventData,
    order::{Exit, Outcome},
};

use super::{awareness, driving, motion, requests};
use crate::{
    npc::{NpcRecord, OpenTask},
    task::TRAVERSE,
    turn::TurnContext,
};

/// Ends the task at an index of the record's list, and tells the host. Every task ends through this
/// function, which releases its claims, its motion intent, its requests and its drive order.
pub fn close_task(
    record: &mut NpcRecord,
    index: usize,
    exit: &Exit,
    claim_end: ClaimEnd,
    turn: &mut TurnContext,
) {
    let OpenTask { name, key, authority, .. } = record.edit(turn).tasks.remove(index);
    record.claims.release(|held| held.task == Some(key), claim_end, turn);
    motion::close_intent(record, key, turn);
    requests::withdraw(record, |request| request.task == key, turn);
    awareness::clear_task(record, key, turn);
    driving::withdraw_order(record, key, turn);
    if let Some(bindings) = &mut record.host_bindings {
        bindings.gaze.take_if(|gaze| gaze.0 == key);
    }
    turn.effects.side_tasks.retain(|&(owner, ..)| owner != key);
    // A jammed link fails the trip. A barred link is not counted here, because the NPC then looks
    // for another route, and that walk is counted when it ends.
    let is_jammed =
        name == Tag::new(TRAVERSE) && exit.outcome == Outcome::Failed && exit.reason == "jammed";
    if is_jammed {
        turn.effects.trips_failed += 1;
        turn.effects.walk_failure = "jammed";
    }
    let channel = key.channel();
    turn.emit_event(EventData::TaskEnded { task: name, channel, exit: exit.clone() });
    if let Some((ticket, applied)) = authority.order {
        turn.emit_event(EventData::Finished { ticket, applied, exit: exit.clone() });
    }
}

/// Ends every task, the NPC's awareness and its claims. A vehicle seat is kept unless the NPC is
/// being removed.
pub fn close_all(record: &mut NpcRecord, exit: &Exit, claim_end: ClaimEnd, turn: &mut TurnContext) {
    while let Some(last) = record.tasks.len().checked_sub(1) {
        close_task(record, last, exit, claim_end, turn);
    }
    awareness::stand_down(record, turn);
    record.edit(turn).claims.shut_down(claim_end, turn);
    // The empty list gives its memory back, since the NPC may now stay unloaded for a long time.
    record.tasks = Default::default();
}
