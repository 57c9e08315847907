//! The built-in model of an attack, for a host that does not resolve attacks itself.
//!
//! The victim resolves the attack with random draws: first whether it misses, then whether it is
//! blocked, then whether it is dodged.

use actix::Handler;
use glam::{Vec2, Vec3};
use townsfolk_content::CombatSettings;
use townsfolk_messages::perception::BRAWLED;
use townsfolk_messages::{
    channel::Channel,
    combat::{AttackAttempt, AttackResult, DEFENDED, Wounded},
    event::EventData,
    impact::Blow,
    note::Note,
    perception::{DEALT_DAMAGE, FactionMember, KILLED},
};

use super::impacts;
use crate::{
    npc::{Attack, Npc, NpcRecord, systems::crimes},
    perception::{CHEST_HEIGHT, CROUCHED_HEIGHT, EYE_HEIGHT, SenseProfile},
    task::Signal,
    turn::TurnContext,
};

/// The highest chance of blocking an attack, so that no NPC is invulnerable.
const MAX_DEFENCE: f32 = 0.95;

/// Decides how an attack on this NPC turns out.
fn resolve_attack(
    record: &NpcRecord,
    attack: &AttackAttempt,
    turn: &mut TurnContext,
) -> AttackResult {
    let &AttackAttempt { ref weapon, from, hit_chance } = attack;
    let static_data = turn.static_data.clone();
    let settings = &static_data.world.settings;
    let here = turn.position();
    let &CombatSettings { lunge, scatter, dodging, .. } = &settings.combat;
    let Some(wield) = settings.weapon.get(weapon).and_then(|it| it.wield.as_ref()) else {
        return AttackResult::Missed;
    };

    let height = if record.concealment().is_crouched { CROUCHED_HEIGHT } else { CHEST_HEIGHT };
    let line_of_fire = [from + Vec3::Z * EYE_HEIGHT, here + Vec3::Z * height];
    let share_of_reach = here.distance(from) / (wield.reach + lunge);
    let hit_chance = hit_chance * if wield.ranged { 1.0 - scatter * share_of_reach } else { 1.0 };
    if share_of_reach > 1.0 || !turn.is_line_clear(line_of_fire) || !turn.random.chance(hit_chance)
    {
        return AttackResult::Missed;
    }

    let SenseProfile { style, fighter, .. } =
        static_data.sense_profiles.of(record.identity.as_deref());
    let is_fighting = record.awareness().is_some_and(|awareness| awareness.combat.is_some());
    let defence = if is_fighting && !record.is_incapacitated() {
        (fighter.defence * turn.blackboard.difficulty(&static_data.world)).min(MAX_DEFENCE)
    } else {
        0.0
    };
    let is_in_front = (from - here).truncate().dot(Vec2::from_angle(turn.pose().heading)) > 0.0;
    if style.blocks && !wield.ranged && is_in_front && turn.random.chance(defence) {
        AttackResult::Blocked
    } else if style.dodges
        && turn.random.chance(defence * dodging * if wield.ranged { dodging } else { 1.0 })
    {
        AttackResult::Dodged
    } else {
        AttackResult::Hit
    }
}

impl Handler<AttackAttempt> for Npc {
    type Result = ();

    /// A hit is taken as a blow. A block or a dodge reaches the primary tasks as a `DEFENDED` note.
    fn handle(&mut self, attack: AttackAttempt, turn: &mut TurnContext) {
        if self.record.vitals.is_dead() {
            return;
        }
        let attacker = turn.sender;
        let weapon = turn.static_data.world.settings.weapon.get(&attack.weapon);
        crimes::note_attack(&mut self.record, attacker, weapon.is_some_and(|it| it.unarmed), turn);
        let result = resolve_attack(&self.record, &attack, turn);
        turn.emit_event(EventData::Attacked { attacker, weapon: attack.weapon.clone(), result });
        if result == AttackResult::Hit {
            let direction = turn.position() - attack.from;
            let blow = Blow { attacker: Some(attacker), ..Blow::plain(attack.weapon, direction) };
            impacts::take_blow(self, &blow, turn);
        } else if result != AttackResult::Missed {
            let note = Note { topic: DEFENDED, value: (result == AttackResult::Blocked).into() };
            let signal = || Signal::Note(note, Some(attacker));
            self.runner.offer_signal(Some(Channel::Primary), signal, &mut self.record, turn);
        }
    }
}

impl Handler<Wounded> for Npc {
    type Result = ();

    /// The sender is this NPC's victim. Wounding or killing it is an action that others can
    /// witness.
    fn handle(
        &mut self,
        Wounded { faction, is_fatal, is_unarmed, is_a_creature, is_self_defence }: Wounded,
        turn: &mut TurnContext,
    ) {
        if !self.record.vitals.is_dead() {
            let victim = FactionMember { agent: turn.sender, faction };
            let memory = self.record.edit_perception(turn);
            if !is_self_defence {
                memory.note_victim(Attack { other: victim.agent, tick: turn.now, is_unarmed });
                if !is_unarmed && !is_a_creature {
                    memory.last_assault = Some(turn.now);
                }
            }
            let act = match (is_fatal, is_unarmed) {
                (true, _) => KILLED,
                (_, true) => BRAWLED,
                _ => DEALT_DAMAGE,
            };
            if is_fatal {
                memory.note_body(victim.agent);
            }
            crimes::emit_action_in_context(
                &mut self.record,
                act,
                Some(victim),
                is_self_defence,
                turn,
            );
        }
    }
}
