//! Adds and ends the overrides by which quests change an NPC's routine and archetype.

use std::sync::Arc;

use townsfolk_messages::{event::EventData, reason::OverrideEnd, routine::RoutineOverride};

use crate::{
    npc::{CommandError, NpcRecord},
    turn::TurnContext,
};

/// The most overrides that one NPC may have.
const MAX_OVERRIDES: usize = 16;

fn overrides(record: &NpcRecord) -> impl Iterator<Item = &RoutineOverride> {
    record.routine.iter().flat_map(|routine| routine.overrides())
}

/// Adds an override, in place of any other from the same quest. The list is kept in order of
/// priority, and among equals the newest comes first. The caller must then update the routine.
pub fn add(
    record: &mut NpcRecord,
    new: &RoutineOverride,
    turn: &mut TurnContext,
) -> Result<(), CommandError> {
    if overrides(record).filter(|other| other.quest != new.quest).count() >= MAX_OVERRIDES {
        return Err(CommandError::TooManyOverrides);
    }
    let own_archetype = record.identity.as_ref().and_then(|identity| identity.archetype.clone());
    let time = turn.blackboard.clock.time(turn.now);
    let extras = record.edit_routine(turn).extras.get_or_insert_default();
    if extras.overrides.is_empty() {
        extras.archetype = own_archetype;
    }
    extras.overrides.retain(|other| other.quest != new.quest);
    let index = extras.overrides.partition_point(|other| other.priority > new.priority);
    // The command gives a duration, and the record keeps the game time at which that is over.
    let until = new.until.map(|seconds| time + seconds);
    extras.overrides.insert(index, RoutineOverride { until, ..new.clone() });
    apply_archetype(record, turn);
    Ok(())
}

/// Ends the chosen overrides, and tells the host. Returns whether there were any.
pub fn end(
    record: &mut NpcRecord,
    chosen: impl Fn(&RoutineOverride) -> bool,
    reason: OverrideEnd,
    turn: &mut TurnContext,
) -> bool {
    if !overrides(record).any(&chosen) {
        return false;
    }
    let extras = record.edit_routine(turn).extras.get_or_insert_default();
    for RoutineOverride { quest, .. } in extras.overrides.extract_if(.., |it| chosen(it)) {
        turn.emit_event(EventData::OverrideEnded { quest, reason });
    }
    apply_archetype(record, turn);
    true
}

/// Ends the overrides that have run out by the game time `time`.
pub fn end_expired(record: &mut NpcRecord, time: u64, turn: &mut TurnContext) {
    end(record, |it| it.until.is_some_and(|until| until <= time), OverrideEnd::Expired, turn);
}

/// Gives the NPC the archetype of the first override that names one, or else its own archetype.
fn apply_archetype(record: &mut NpcRecord, turn: &TurnContext) {
    let Some(extras) = record.routine.as_ref().and_then(|routine| routine.extras.as_ref()) else {
        return;
    };
    let overridden = extras.overrides.iter().find_map(|it| it.archetype.clone());
    let wanted = overridden.or(extras.archetype.clone());
    if record.identity.as_ref().and_then(|who| who.archetype.as_ref()) != wanted.as_ref() {
        let identity = Arc::make_mut(record.identity.get_or_insert_default());
        turn.static_data.world.settings.apply_archetype(identity, wanted);
    }
}
