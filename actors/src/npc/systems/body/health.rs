//! Applies blows and damage to an NPC's record, and ends what its death must end.

use super::recovery;
use crate::npc::systems::threats::crimes;
use glam::{Vec2, Vec3};
use townsfolk_content::HealthOwner;
use townsfolk_messages::vehicle::OccupantHit;
use townsfolk_messages::{
    AgentId,
    claim::ClaimEnd,
    combat::Wounded,
    event::EventData,
    impact::{Blow, BodyPart, Footing, Impact},
    reason::{LeaseEnd, OverrideEnd},
};

use super::presence;
use crate::{
    npc::{
        EndReason, FollowUp, NpcRecord,
        record::MIN_ESSENTIAL_HEALTH,
        systems::{awareness, lease, overrides},
    },
    perception::faction_tag,
    turn::TurnContext,
};

/// Metres above the feet below which a blow hits a leg.
const HIP_HEIGHT: f32 = 0.85;
/// Metres above the feet at which a blow lands, if it gives no position.
pub const CHEST_HEIGHT: f32 = 1.2;
/// Metres above the feet from which a blow hits the head.
const CHIN_HEIGHT: f32 = 1.5;

/// Ground that is steeper than this, in metres of rise per metre, counts as stairs.
const STAIRS_SLOPE: f32 = 0.3;

/// Applies a blow's damage, and tells the attacker. Returns the impact for the NPC's tasks to react
/// to.
pub fn apply_blow(record: &mut NpcRecord, blow: &Blow, turn: &mut TurnContext) -> Impact {
    let mut impact = describe_impact(record, blow, turn);
    let seat = record.vehicle_seat();
    let settings = &turn.static_data.world.settings;
    let weapon = &settings.weapon[&blow.weapon];
    let part = settings.health.part.of(impact.part);
    let is_unarmed = weapon.unarmed;
    let [push_factor, damage_factor] = blow.force;
    impact.push = weapon.push * push_factor * part.push;
    let weapon_damage = (weapon.damage * damage_factor * part.damage
        + weapon.damage_per_speed * impact.closing_speed)
        * (1.0 - impact.armour);
    match blow.damage {
        _ if blow.is_fatal => set_harm(record, 1.0, blow.attacker, turn),
        Some(damage) => apply_damage(record, damage, blow.attacker, turn),
        None => apply_simulated_damage(record, weapon_damage, blow.attacker, turn),
    }
    impact.is_fatal = record.vitals.is_dead();
    if let Some(seat) = seat.filter(|_| impact.is_fatal || blow.attacker.is_some()) {
        turn.send(seat.vehicle, OccupantHit { is_fatal: impact.is_fatal });
    }
    if let Some(attacker) = blow.attacker.filter(|&attacker| attacker != turn.agent) {
        let faction = faction_tag(record.identity.as_deref());
        let is_a_creature = record.identity.as_ref().is_some_and(|it| it.is_creature);
        crimes::note_attack(record, attacker, is_unarmed, turn);
        let is_self_defence = crimes::has_provoked(record, attacker, is_unarmed, turn);
        turn.send(
            attacker,
            Wounded {
                faction,
                is_fatal: impact.is_fatal,
                is_unarmed,
                is_a_creature,
                is_self_defence,
            },
        );
    }
    impact
}

/// Fills in what a blow leaves out, such as the body part and the direction, and adds the state of
/// the victim before the blow.
fn describe_impact(record: &NpcRecord, blow: &Blow, turn: &TurnContext) -> Impact {
    let feet = turn.position();
    let pose = turn.pose();
    let mut impact = Impact::from(blow);
    impact.position = blow.position.unwrap_or(feet + Vec3::Z * CHEST_HEIGHT);
    impact.part = blow.part.unwrap_or(match impact.position.z - feet.z {
        ..HIP_HEIGHT => BodyPart::Leg,
        CHIN_HEIGHT.. => BodyPart::Head,
        _ => BodyPart::Torso,
    });
    let closing_velocity =
        blow.velocity.map(|velocity| velocity - pose.velocity_at(turn.now)).unwrap_or_default();
    let backwards = -Vec2::from_angle(pose.heading).extend(0.0);
    let directions = [blow.direction, closing_velocity, backwards];
    impact.direction = directions.into_iter().find_map(Vec3::try_normalize).unwrap_or_default();
    impact.closing_speed = closing_velocity.length();
    let slope = || turn.blackboard.closures.terrain(&turn.static_data.world).slope(feet);
    impact.is_on_stairs = blow.is_on_stairs.unwrap_or_else(|| slope() > STAIRS_SLOPE);
    impact.armour = record.vitals.armour;
    impact.is_armed = record.vitals.is_armed;
    impact.is_player = record.is_player();
    impact.is_down = record.vitals.footing == Footing::Down;
    impact
}

/// Applies damage that the simulation has worked out. It is ignored if the host owns health.
pub fn apply_simulated_damage(
    record: &mut NpcRecord,
    damage: f32,
    attacker: Option<AgentId>,
    turn: &mut TurnContext,
) {
    if turn.static_data.world.settings.health.owner == HealthOwner::Town {
        apply_damage(record, damage, attacker, turn);
    }
}

/// Takes away a fraction of full health, but never so much as to kill an essential NPC.
fn apply_damage(
    record: &mut NpcRecord,
    damage: f32,
    attacker: Option<AgentId>,
    turn: &mut TurnContext,
) {
    let harm = record.vitals.harm;
    let limit = if record.is_unkillable() { harm.max(1.0 - MIN_ESSENTIAL_HEALTH) } else { 1.0 };
    set_harm(record, (harm + damage).min(limit), attacker, turn);
}

/// Sets the fraction of full health that the NPC has lost. At 1 it dies.
fn set_harm(record: &mut NpcRecord, harm: f32, attacker: Option<AgentId>, turn: &mut TurnContext) {
    let before = std::mem::replace(&mut record.edit(turn).vitals.harm, harm);
    if harm > before {
        turn.emit_event(EventData::Hurt { damage: harm - before, health: 1.0 - harm, attacker });
        recovery::begin(record, turn);
    }
    if before < 1.0 && record.vitals.is_dead() {
        die(record, attacker, turn);
    }
}

/// Ends the lease, awareness, overrides and claims of an NPC that has just died.
fn die(record: &mut NpcRecord, attacker: Option<AgentId>, turn: &mut TurnContext) {
    turn.emit_event(EventData::Died { attacker });
    lease::end(record, LeaseEnd::Died, turn);
    awareness::stand_down(record, turn);
    overrides::end(record, |_| true, OverrideEnd::Died, turn);
    presence::go_outside(record, turn);
    record.claims.release(|_| true, ClaimEnd::HolderDied, turn);
    record.vitals.footing = Footing::Down;
    record.assignment = None;
    // Otherwise a walk that was waiting for the body would get it as the NPC's tasks end.
    record.motion.clear_waiting();
}

/// Sets the health, from 0 to 1, as the host commands. This can kill an essential NPC, and can
/// revive a dead one.
pub fn set_health(record: &mut NpcRecord, health: f32, turn: &mut TurnContext) -> Option<FollowUp> {
    let was_dead = record.vitals.is_dead();
    set_harm(record, 1.0 - health, None, turn);
    let reason = if was_dead { EndReason::Revived } else { EndReason::Died };
    (was_dead != record.vitals.is_dead()).then_some(FollowUp::DiedOrRevived(reason))
}
