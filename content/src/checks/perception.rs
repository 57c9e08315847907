//! Checks perception and sensitivity profiles, actions, affiliations and zones.

use super::{CheckResult, at_key, check_range, check_tag_exists};
use crate::{
    limits::{MAX_DISTANCE, MAX_FACTOR, MAX_SIGHT},
    names::look_up,
    settings::{Affiliation, Exclusion, RelationFactors, Settings},
};

pub(super) fn check_perception(settings: &Settings) -> Vec<CheckResult> {
    let levels = &settings.awareness;
    let mut checks = Vec::new();
    checks.extend([
        at_key(
            "senses.perception".into(),
            look_up("perception", &settings.senses.perception, &settings.perception).map(drop),
        ),
        at_key(
            "senses.indoors".into(),
            look_up("stimulus", &settings.senses.indoors, &settings.stimulus).map(drop),
        ),
        check_range("awareness.suspicious", levels.suspicious, levels.curious, 1.0),
        check_range("awareness.alert", levels.alert, levels.suspicious, 1.0),
        check_range("awareness.hearing", levels.hearing, 0.0, levels.alert - 0.01),
        check_range("awareness.obscured", levels.obscured, 0.0, levels.alert - 0.01),
        check_factors(&settings.crime.victim, "crime.victim"),
    ]);
    check_profiles(settings, &mut checks);
    check_sensitivities(settings, &mut checks);
    checks.extend(check_actions(settings));
    checks.extend(check_affiliations(settings));
    check_zones(settings, &mut checks);
    checks
}

fn check_actions(settings: &Settings) -> Vec<CheckResult> {
    let mut checks = Vec::new();
    for (name, action) in &settings.action {
        let key = |key| format!("action.{name}.{key}");
        let twin =
            settings.action.iter().find(|(other, it)| *other != name && it.tag == action.tag);
        checks.extend([
            check_range(&key("threat"), action.threat, 0.0, MAX_FACTOR),
            at_key(
                key("stimulus"),
                action
                    .stimulus
                    .iter()
                    .try_for_each(|it| look_up("stimulus", it, &settings.stimulus).map(drop)),
            ),
            at_key(
                key("tag"),
                twin.map_or(Ok(()), |(other, _)| {
                    Err(format!("`{other}` has this tag too; add a word to one"))
                }),
            ),
        ]);
    }
    checks
}

fn check_affiliations(settings: &Settings) -> Vec<CheckResult> {
    let mut checks = Vec::new();
    for (name, Affiliation { friends, enemies }) in &settings.affiliation {
        let check = |other: &String| match settings.population.check_faction(other) {
            Ok(()) if other == name => Err("a faction is its own; name only others".into()),
            Ok(()) if friends.contains(other) && enemies.contains(other) => {
                Err(format!("`{other}` is a friend and an enemy; choose one"))
            }
            checked => checked,
        };
        for (key, others) in [("friends", friends), ("enemies", enemies)] {
            checks.push(at_key(
                format!("affiliation.{name}.{key}"),
                others.iter().try_for_each(check),
            ));
        }
    }
    checks
}

fn check_profiles(settings: &Settings, checks: &mut Vec<CheckResult>) {
    for (name, row) in &settings.perception {
        let key = |key| format!("perception.{name}.{key}");
        let profile = |name| look_up("sensitivity", name, &settings.sensitivity).map(drop);
        checks.extend([
            check_range(&key("sight"), row.sight, 0.0, MAX_SIGHT),
            check_range(&key("chase"), row.chase.unwrap_or(0.0), 0.0, MAX_DISTANCE),
            check_range(&key("cone"), row.cone, 0.0, 360.0),
            check_range(&key("hearing"), row.hearing, 0.0, MAX_FACTOR),
            check_range(&key("influence"), row.influence, 0.0, MAX_FACTOR),
            at_key(key("broadcast"), profile(&row.broadcast)),
            at_key(key("receiving"), profile(&row.receiving)),
            at_key(
                key("ignores"),
                row.ignores.iter().try_for_each(|tag| settings.stimulus_tag(tag).map(drop)),
            ),
        ]);
    }
}

fn check_sensitivities(settings: &Settings, checks: &mut Vec<CheckResult>) {
    for (name, profile) in &settings.sensitivity {
        checks.push(check_range(
            &format!("sensitivity.{name}.propagation"),
            profile.propagation,
            0.0,
            1.0,
        ));
        for (tag, factors) in &profile.event {
            let key = format!("sensitivity.{name}.event.\"{tag}\"");
            checks.extend([
                check_factors(factors, &key),
                at_key(key, check_tag_exists(tag, settings.action.values().map(|it| &it.tag))),
            ]);
        }
    }
}

fn check_zones(settings: &Settings, checks: &mut Vec<CheckResult>) {
    for (name, zone) in &settings.zone {
        let key = |key| format!("zone.{name}.{key}");
        checks.extend([
            at_key(
                key("outline"),
                Exclusion { outline: zone.outline.clone(), height: None, when: None }.check(),
            ),
            check_range(&key("height"), zone.height, 0.0, MAX_DISTANCE),
            check_range(&key("visibility"), zone.visibility, 0.0, 1.0),
            at_key(key("access"), zone.access.iter().try_for_each(|it| it.check(settings, true))),
            at_key(key("when"), zone.when.iter().try_for_each(|it| it.check(settings, false))),
        ]);
    }
}

fn check_factors(factors: &RelationFactors, key: &str) -> CheckResult {
    factors.factors().into_iter().try_for_each(|factor| check_range(key, factor, 0.0, MAX_FACTOR))
}
