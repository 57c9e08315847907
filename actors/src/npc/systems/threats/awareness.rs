//! Feeds percepts into an NPC's [awareness](ThreatAwareness) of a threat, and ends that awareness.

use townsfolk_content::AwarenessResponse;
use townsfolk_messages::perception::ARMED;
use townsfolk_messages::{
    Tick,
    channel::TaskKey,
    perception::{Percept, PerceptSource, ThreatInfo},
};
use townsfolk_messages::{event::EventData, perception::BODY};

use super::crimes;
use crate::{
    npc::{NpcRecord, ThreatAwareness},
    turn::TurnContext,
};

/// Takes in a percept. A crime is remembered even if a worse threat has the NPC's attention.
/// Returns whether the percept is about the threat that the NPC is now attending to.
pub fn perceive(record: &mut NpcRecord, percept: &Percept, turn: &mut TurnContext) -> bool {
    let new = percept.threat_info;
    if let Some(body) = percept.body
        && !record.vitals.is_dead()
        && record.edit_perception(turn).note_body(body)
        && new.act == BODY
    {
        turn.emit_event(EventData::BodyFound(body));
    }
    if new.threat <= 0.0 || record.vitals.is_dead() || turn.blackboard.is_pardoned(&new) {
        return false;
    }
    if percept.is_a_crime {
        crimes::remember(record, percept, turn);
    }
    if let Some(awareness) = record.awareness()
        && awareness.threat_info.target != new.target
        && !awareness.gives_way_to(&new, turn)
    {
        return false;
    }
    let memory = record.edit_perception(turn);
    let awareness = memory.awareness.get_or_insert_with(|| ThreatAwareness::new(new));
    let is_report_due = awareness.absorb(percept, turn);
    let first_hand = Some(percept.source).filter(|&source| source != PerceptSource::Hearsay);
    update_alertness(record, first_hand, is_report_due, turn);
    true
}

/// Makes a target the NPC's one threat for as long as a task runs. The NPC joins no alert about it.
pub fn mark_target(
    record: &mut NpcRecord,
    target: ThreatInfo,
    task: TaskKey,
    turn: &mut TurnContext,
) {
    stand_down(record, turn);
    record.edit_perception(turn).awareness = Some(ThreatAwareness::marked(target, task, turn));
    update_alertness(record, None, false, turn);
}

fn update_alertness(
    record: &mut NpcRecord,
    first_hand: Option<PerceptSource>,
    is_report_due: bool,
    turn: &mut TurnContext,
) {
    let identity = record.identity.clone();
    if let Some(awareness) = record.edit_awareness(turn) {
        awareness.update_alertness(identity.as_deref(), first_hand, is_report_due, turn);
    }
}

/// Joins the alert about the NPC's own target again. This is needed after an alert has told the NPC
/// of another target, which the NPC will not switch to.
pub fn rejoin_alert(record: &mut NpcRecord, turn: &mut TurnContext) {
    if record.edit_awareness(turn).and_then(|awareness| awareness.joined_alert.take()).is_some() {
        update_alertness(record, None, true, turn);
    }
}

/// Lowers awareness by one step. The NPC stands down when none is left.
pub fn decay(record: &mut NpcRecord, turn: &mut TurnContext) {
    if record.edit_awareness(turn).is_some_and(|awareness| awareness.decay(turn)) {
        update_alertness(record, None, false, turn);
    } else {
        stand_down(record, turn);
    }
}

/// Drops the threat, and leaves its alert.
pub fn stand_down(record: &mut NpcRecord, turn: &mut TurnContext) {
    let Some(awareness) = record.edit_awareness(turn) else { return };
    awareness.value = 0.0;
    let known = awareness.threat_info;
    if let Some(who) = known.target.agent().filter(|_| known.act == ARMED) {
        record.edit_perception(turn).tolerated = Some((who, turn.now));
    }
    update_alertness(record, None, false, turn);
    record.edit_perception(turn).awareness = None;
}

/// Keeps awareness from decaying before the given tick.
pub fn postpone_decay(record: &mut NpcRecord, until: Tick, turn: &mut TurnContext) {
    if record.awareness().is_some_and(|awareness| awareness.next_decay() < until)
        && let Some(awareness) = record.edit_awareness(turn)
    {
        awareness.hold_until(until);
    }
}

/// Drops the marked target or the combat mode that a task has set, because that task has ended.
pub fn clear_task(record: &mut NpcRecord, key: TaskKey, turn: &mut TurnContext) {
    let Some(awareness) = record.awareness() else { return };
    if awareness.marked_by == Some(key) {
        stand_down(record, turn);
    } else if awareness.combat.as_ref().is_some_and(|&(task, ..)| task == key)
        && let Some(awareness) = record.edit_awareness(turn)
    {
        awareness.combat = None;
    }
}

/// What the NPC wants to do about its threat, if it has one.
pub fn wanted_response(record: &NpcRecord, turn: &TurnContext) -> AwarenessResponse {
    let identity = record.identity.as_deref();
    record
        .awareness()
        .map_or(AwarenessResponse::Nothing, |awareness| awareness.wanted_response(identity, turn))
}
