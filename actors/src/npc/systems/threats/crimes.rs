//! Broadcasts an NPC's actions for others to witness, and keeps its memory of the crimes of others.

use townsfolk_content::Crime;
use townsfolk_messages::{AgentId, Tick};
use townsfolk_messages::{
    Tag,
    city_request::CityRequest,
    event::EventData,
    perception::{ActionStimulus, CrimeMemory, FactionMember, Percept, PerceptSource},
};

use crate::{
    npc::{Attack, NpcRecord},
    perception::faction_tag,
    turn::TurnContext,
};

/// Announces that the NPC has performed an action, so that those around it can notice.
pub fn emit_action(
    record: &mut NpcRecord,
    act: Tag,
    victim: Option<FactionMember>,
    turn: &mut TurnContext,
) {
    let settings = &turn.static_data.world.settings;
    let mut uses_of_weapons =
        settings.weapon.values().filter_map(|it| it.wield.as_ref()?.action.as_ref());
    let is_at_the_aggressor = aggression(record, turn).is_some_and(|attack| {
        !attack.is_unarmed && victim.is_none_or(|it| it.agent == attack.other)
    });
    let is_at_an_assailant = victim
        .and_then(|it| turn.perception_target(it.agent))
        .is_some_and(|it| !it.keeps_order && it.last_assault >= Some(start_of_self_defence(turn)));
    let is_self_defence = (is_at_the_aggressor || is_at_an_assailant)
        && uses_of_weapons.any(|action| Tag::new(&settings.action[action].tag) == act);
    emit_action_in_context(record, act, victim, is_self_defence, turn);
}

/// The attack that the NPC has a right to answer, if any.
pub(crate) fn aggression(record: &NpcRecord, turn: &TurnContext) -> Option<Attack> {
    record.perception.as_ref()?.aggressor.filter(|it| it.tick >= start_of_self_defence(turn))
}

/// The earliest tick of an attack that still gives a right to hit back.
fn start_of_self_defence(turn: &TurnContext) -> Tick {
    let world = &turn.static_data.world;
    Tick(turn.now.0.saturating_sub(world.clock.ticks(world.settings.crime.self_defence)))
}

/// Notes that the NPC has been attacked, so that it may use a weapon in return unless it struck first.
pub(crate) fn note_attack(
    record: &mut NpcRecord,
    attacker: AgentId,
    is_unarmed: bool,
    turn: &mut TurnContext,
) {
    let since = start_of_self_defence(turn);
    let memory = record.edit_perception(turn);
    if memory.attack_on(attacker, since).is_none() {
        memory.aggressor = Some(Attack { other: attacker, tick: turn.now, is_unarmed });
    }
}

/// Whether the NPC has itself to blame for a blow from `attacker`, because it struck first or has
/// assaulted someone else. A weapon is no fit answer to a fist, a surrender or a pardon ends the fight, and
/// nobody may defend itself against a keeper of order.
pub(crate) fn has_provoked(
    record: &NpcRecord,
    attacker: AgentId,
    is_unarmed: bool,
    turn: &TurnContext,
) -> bool {
    let pardoned = turn.blackboard.pardons.get(&turn.agent).map(|it| it.0 + 1);
    let since = start_of_self_defence(turn).max(pardoned.unwrap_or_default());
    !turn.static_data.sense_profiles.of(record.identity.as_deref()).perception.keeps_order
        && !record.has_hands_up()
        && record.perception.as_ref().is_some_and(|memory| {
            memory.attack_on(attacker, since).is_some_and(|it| is_unarmed || !it.is_unarmed)
                || memory.last_assault >= Some(since)
        })
}

/// As [`emit_action`], for an action that is no crime if it `is_self_defence`.
pub(crate) fn emit_action_in_context(
    record: &mut NpcRecord,
    act: Tag,
    victim: Option<FactionMember>,
    is_self_defence: bool,
    turn: &mut TurnContext,
) {
    record.edit_perception(turn).is_perception_target = true;
    let identity = record.identity.as_deref();
    let stimulus = ActionStimulus {
        performer: FactionMember { agent: turn.agent, faction: faction_tag(identity) },
        victim,
        act,
        position: turn.pose().position_at(turn.now, turn.static_data.world.clock.step()),
        concealment: record.concealment(),
        is_lawful: is_self_defence
            || turn.static_data.sense_profiles.of(identity).perception.keeps_order,
        cause: turn.cause,
    };
    turn.emit_event(EventData::Acted { act, victim: victim.map(|victim| victim.agent) });
    turn.send_to_city(CityRequest::BroadcastAction(stimulus));
}

/// Stores a perceived crime. The NPC keeps one memory for each culprit and action, and only the
/// `crime.memories` worst. If it witnessed the crime itself, the host is told, and so is the city
/// if the NPC is one who reports crimes or keeps order.
pub(super) fn remember(record: &mut NpcRecord, percept: &Percept, turn: &mut TurnContext) {
    let threat_info = percept.threat_info;
    let Some(culprit) = threat_info.target.agent() else { return };
    let situation = turn.world_situation();
    let rules = &situation.world.settings.crime;
    let is_hearsay = percept.source == PerceptSource::Hearsay;
    let certainty = certainty(percept, rules.doubt);
    let is_the_same = |memory: &CrimeMemory| {
        memory.threat_info.target == threat_info.target && memory.threat_info.act == threat_info.act
    };
    let known = record.remembered_crimes(&situation).find(|it| is_the_same(it)).copied();
    // Seeing the culprit again, or hearing of the crime again, is not a new crime.
    if known.is_some() && (is_hearsay || percept.source == PerceptSource::SeenPerson) {
        return;
    }
    let memory = CrimeMemory {
        threat_info,
        certainty: known.map_or(certainty, |known| known.certainty.max(certainty)),
        time: situation.time,
        is_reported: is_hearsay || known.is_some_and(|known| known.is_reported),
    };
    let mut crimes: Vec<_> =
        record.remembered_crimes(&situation).filter(|it| !is_the_same(it)).copied().collect();
    crimes.insert(0, memory);
    crimes.sort_by(|a, b| b.threat_info.threat.total_cmp(&a.threat_info.threat));
    crimes.truncate(rules.memories);
    record.edit_perception(turn).crimes = crimes;
    if is_hearsay {
        return;
    }
    turn.emit_event(EventData::Witnessed { culprit, act: threat_info.act, certainty });
    let profiles = &turn.static_data.sense_profiles;
    let witness = &profiles.of(record.identity.as_deref()).perception;
    if witness.reports || witness.keeps_order {
        let is_grave = profiles.crime(threat_info.act) == Crime::Grave;
        let scene = threat_info.position;
        turn.send_to_city(CityRequest::ReportCrime { culprit, scene, is_grave });
    }
}

/// How sure a percept makes the NPC of a crime, from 0 to 1. `doubt` is the certainty of hearsay,
/// and also the factor for an obscured view.
fn certainty(percept: &Percept, doubt: f32) -> f32 {
    if percept.source == PerceptSource::Hearsay {
        return doubt;
    }
    (doubt + (1.0 - doubt) * percept.clarity) * if percept.is_obscured { doubt } else { 1.0 }
}

/// The worst crime that the NPC has yet to report, if it is one who reports crimes.
pub fn unreported(record: &NpcRecord, turn: &TurnContext) -> Option<CrimeMemory> {
    record.perception.as_ref()?;
    if !turn.static_data.sense_profiles.of(record.identity.as_deref()).perception.reports {
        return None;
    }
    record.remembered_crimes(&turn.world_situation()).find(|crime| !crime.is_reported).copied()
}

/// Tells the police where a culprit is, if the NPC is a keeper of order who has it in sight.
pub(crate) fn report_sighting(record: &NpcRecord, percept: &Percept, turn: &mut TurnContext) {
    let profiles = &turn.static_data.sense_profiles;
    let known = percept.threat_info;
    if percept.source == PerceptSource::SeenPerson
        && !turn.fleet().is_empty()
        && (profiles.crime(known.act) != Crime::None
            || record.awareness().is_some_and(|it| it.marked_by.is_some()))
        && profiles.of(record.identity.as_deref()).perception.keeps_order
        && let Some(culprit) = known.target.agent()
    {
        turn.send_to_city(CityRequest::Sighted(culprit, known.position));
    }
}
