//! Counts the items that an NPC owns, such as weapons and ammunition.

use std::collections::BTreeMap;

use townsfolk_messages::Name;

use crate::{
    npc::{CommandError, NpcRecord},
    turn::TurnContext,
};

/// The most different items that one NPC may own.
const MAX_POSSESSIONS: usize = 256;

fn possessions(record: &NpcRecord) -> Option<&BTreeMap<Name, u32>> {
    Some(&record.routine.as_ref()?.extras.as_ref()?.possessions)
}

/// Whether the NPC owns at least one of an item.
pub fn has(record: &NpcRecord, item: &str) -> bool {
    possessions(record).is_some_and(|owned| owned.contains_key(item))
}

/// How many of an item the NPC has.
pub fn count(record: &NpcRecord, item: &str) -> u32 {
    possessions(record).and_then(|owned| owned.get(item).copied()).unwrap_or(0)
}

/// Adds `count` of an item, or takes some away if `count` is negative. Returns how many the NPC
/// then has.
pub fn add_or_remove(
    record: &mut NpcRecord,
    item: &Name,
    count: i32,
    turn: &mut TurnContext,
) -> Result<u32, CommandError> {
    let owned = possessions(record);
    let before = owned.and_then(|owned| owned.get(item).copied());
    let out_of_range = if count < 0 { CommandError::TooFew } else { CommandError::TooMany };
    let after = before.unwrap_or(0).checked_add_signed(count).ok_or(out_of_range)?;
    if before.is_none() && owned.map_or(0, BTreeMap::len) >= MAX_POSSESSIONS {
        return Err(CommandError::TooMany);
    }
    let owned = &mut record.edit_routine(turn).extras.get_or_insert_default().possessions;
    if after == 0 {
        owned.remove(item);
    } else {
        owned.insert(item.clone(), after);
    }
    Ok(after)
}
