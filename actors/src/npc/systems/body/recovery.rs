//! Heals an NPC's wounds and restocks its ammunition as the game clock runs, loaded or not.

use townsfolk_content::HealthOwner;
use townsfolk_messages::Name;

use crate::{
    npc::{NpcRecord, systems::daily_life::possessions},
    turn::TurnContext,
};

/// The simulated seconds between two steps of recovery.
const INTERVAL: f32 = 60.0;

/// Starts the recovery of an NPC that has been hurt or has used ammunition. Players are left to the host.
pub(crate) fn begin(record: &mut NpcRecord, turn: &mut TurnContext) {
    if !record.is_player() {
        let recovery = (turn.tick_after(INTERVAL), turn.world_situation().time);
        record.edit_perception(turn).recovery = Some(recovery);
    }
}

/// Gives back what is due for the game time since the last step, unless the NPC is aware of a threat.
pub(crate) fn step(record: &mut NpcRecord, turn: &mut TurnContext) {
    let Some((_, since)) = record.edit_perception(turn).recovery.take() else { return };
    if record.vitals.is_dead() {
        return;
    }
    let hours = turn.world_situation().time.saturating_sub(since) as f32 / 3600.0;
    let hours = if record.awareness().is_some() { 0.0 } else { hours };
    if heal(record, hours, turn) | restock(record, hours, turn) {
        begin(record, turn);
    }
}

/// Returns whether there is more to heal.
fn heal(record: &mut NpcRecord, hours: f32, turn: &TurnContext) -> bool {
    let rules = &turn.static_data.world.settings.health;
    if rules.owner != HealthOwner::Town || rules.healing == 0.0 {
        return false;
    }
    record.vitals.harm = (record.vitals.harm - rules.healing * hours).max(0.0);
    record.vitals.harm > 0.0
}

/// Returns whether the NPC still has less of some ammunition than its archetype starts with.
fn restock(record: &mut NpcRecord, hours: f32, turn: &mut TurnContext) -> bool {
    let static_data = turn.static_data.clone();
    let settings = &static_data.world.settings;
    let archetype =
        record.identity.as_ref().and_then(|it| settings.archetype.get(it.archetype.as_ref()?));
    let is_ammunition = |item: &Name| {
        settings
            .weapon
            .values()
            .any(|it| it.wield.as_ref().and_then(|it| it.ammunition.as_deref()) == Some(item))
    };
    let full =
        archetype.into_iter().flat_map(|it| &it.possessions).filter(|it| is_ammunition(it.0));
    let due = settings.combat.restock * hours;
    let mut is_short = false;
    for (item, &most) in full {
        let lacking = most.saturating_sub(possessions::count(record, item));
        let gained = (due as u32 + u32::from(turn.random.chance(due.fract()))).min(lacking);
        let has_room =
            gained == 0 || possessions::add_or_remove(record, item, gained as i32, turn).is_ok();
        is_short |= has_room && gained < lacking;
    }
    is_short && settings.combat.restock > 0.0
}
