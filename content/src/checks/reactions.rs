//! Checks stimuli, the response table, weapons and hit factors.

use super::{CheckResult, at_key, check_range};
use crate::{
    limits::{MAX_DISTANCE, MAX_DURATION, MAX_FACTOR},
    names::look_up,
    settings::{BodyPartFactors, HitFactors, Settings},
};

pub(super) fn check_reactions(settings: &Settings) -> Vec<CheckResult> {
    let mut checks = Vec::new();
    check_stimuli(settings, &mut checks);
    check_responses(settings, &mut checks);
    check_weapons(settings, &mut checks);
    let BodyPartFactors { head, torso, arm, leg } = settings.health.part;
    let parts = [("head", head), ("torso", torso), ("arm", arm), ("leg", leg)];
    let parts = parts.map(|(name, factors)| (format!("part.{name}"), factors));
    let actions =
        settings.health.action.iter().map(|(name, &factors)| (format!("action.{name}"), factors));
    for (key, HitFactors { push, damage }) in parts.into_iter().chain(actions) {
        checks.push(check_range(&format!("health.{key}.push"), push, 0.0, MAX_FACTOR));
        checks.push(check_range(&format!("health.{key}.damage"), damage, 0.0, MAX_FACTOR));
    }
    checks
}

fn check_stimuli(settings: &Settings, checks: &mut Vec<CheckResult>) {
    for (name, kind) in &settings.stimulus {
        let key = |key| format!("stimulus.{name}.{key}");
        let weapon =
            kind.weapon.iter().try_for_each(|it| look_up("weapon", it, &settings.weapon).map(drop));
        checks.extend([
            check_range(&key("radius"), kind.radius, 0.01, MAX_DISTANCE),
            check_range(&key("strength"), kind.strength, 0.0, 1000.0),
            check_range(&key("threat"), kind.threat, 0.0, MAX_FACTOR),
            check_range(&key("hazard"), kind.hazard, 0.0, crate::MAX_DURATION),
            check_range(&key("blast"), kind.blast, 0.0, MAX_DISTANCE),
            at_key(key("weapon"), weapon),
        ]);
    }
}

fn check_responses(settings: &Settings, checks: &mut Vec<CheckResult>) {
    for (tag, row) in &settings.response {
        let key = |key| format!("response.\"{tag}\".{key}");
        checks.extend([
            at_key(key("when"), row.when.iter().try_for_each(|when| when.check(settings, true))),
            check_range(&key("chance"), row.chance, 0.0, 1.0),
            check_range(&key("waits"), row.waits, 0.0, MAX_DURATION),
            check_range(&key("cooldown"), row.cooldown, 0.0, MAX_DURATION),
            at_key(
                key("suppresses"),
                row.suppresses.iter().try_for_each(|tag| settings.stimulus_tag(tag).map(drop)),
            ),
        ]);
    }
}

fn check_weapons(settings: &Settings, checks: &mut Vec<CheckResult>) {
    for (name, weapon) in &settings.weapon {
        let key = |key| format!("weapon.{name}.{key}");
        let stimulus = weapon
            .stimulus
            .iter()
            .try_for_each(|it| look_up("stimulus", it, &settings.stimulus).map(drop));
        checks.extend([
            check_range(&key("damage"), weapon.damage, 0.0, MAX_FACTOR),
            check_range(&key("damage_per_speed"), weapon.damage_per_speed, 0.0, MAX_FACTOR),
            check_range(&key("vehicle_damage"), weapon.vehicle_damage, 0.0, MAX_FACTOR),
            check_range(&key("push"), weapon.push, 0.0, MAX_FACTOR),
            at_key(key("stimulus"), stimulus),
        ]);
    }
}
