//! Checks vehicle models, the police, bus lines, road restrictions, and the names that the traffic settings refer to.

use super::{CheckResult, at_key, check_range};
use crate::{
    limits::MAX_DURATION,
    names::look_up,
    problems::ContentError,
    settings::{HandlingState, Settings},
};
use townsfolk_messages::Name;

/// The most stops on one bus line.
const MAX_STOPS: usize = 1000;
/// The most people in one group of passers-by.
const MAX_GROUP: usize = 8;

pub(super) fn check_traffic(settings: &Settings) -> Vec<CheckResult> {
    let mut checks = vec![
        at_key(
            "traffic.weapon".into(),
            look_up("weapon", &settings.traffic.weapon, &settings.weapon).map(drop),
        ),
        at_key(
            "crash.stimulus".into(),
            look_up("stimulus", &settings.crash.stimulus, &settings.stimulus).map(drop),
        ),
        at_key(
            "traffic.near_miss".into(),
            look_up("stimulus", &settings.traffic.near_miss, &settings.stimulus).map(drop),
        ),
        at_key(
            "traffic.horn".into(),
            look_up("stimulus", &settings.traffic.horn, &settings.stimulus).map(drop),
        ),
    ];
    check_police(settings, &mut checks);
    check_bus_lines(settings, &mut checks);
    for wait in settings.traffic.crew_waits {
        checks.push(check_range("traffic.crew_waits", wait, 0.0, MAX_DURATION));
    }
    let groups = &settings.population.groups;
    checks.push(check_range("population.groups", groups.len(), 0, MAX_GROUP).map_err(|_| {
        ContentError::new("population.groups", format!("give at most {MAX_GROUP} weights"))
    }));
    checks.extend(groups.iter().map(|&it| check_range("population.groups", it, 0.0, 1e6)));
    for (name, handling) in &settings.vehicle {
        checks.extend(handling.out_of_range_figures().map(|(key, value, [least, most])| {
            check_range(&format!("vehicle.{name}.{key}"), value, least, most)
        }));
        if handling.weight > 0.0 && handling.state() == HandlingState::Incomplete {
            checks.push(at_key(format!("vehicle.{name}"), Err("it cannot be driven; give it a wheelbase, mass, top_speed_kmh, acceleration, braking and steering, or a weight of 0".into())));
        }
    }
    for (name, area) in &settings.restriction {
        checks.push(at_key(format!("restriction.{name}"), area.check()));
        checks.push(at_key(
            format!("restriction.{name}.when"),
            area.when.iter().try_for_each(|when| when.check(settings, false)),
        ));
    }
    let brought =
        settings.scenario.iter().filter_map(|(name, kind)| Some((name, kind.vehicle.as_ref()?)));
    checks.extend(brought.map(|(name, model)| {
        at_key(
            format!("scenario.{name}.vehicle"),
            look_up("vehicle", model, &settings.vehicle).map(drop),
        )
    }));
    checks
}

fn check_police(settings: &Settings, checks: &mut Vec<CheckResult>) {
    let police = &settings.police;
    let vehicle = look_up("vehicle", &police.vehicle, &settings.vehicle).and_then(|it| {
        (it.police || !police.dispatch)
            .then_some(())
            .ok_or("it must be a model with `police = true`".into())
    });
    let officer = look_up("archetype", &police.officer, &settings.archetype).map(drop);
    checks.push(at_key("police.vehicle".into(), vehicle));
    checks.push(at_key("police.officer".into(), officer));
    checks.extend(police.extra_patrols.map(|it| check_range("police.extra_patrols", it, 0, 64)));
    for (key, [least, most]) in [
        ("police.dispatch_within", police.dispatch_within),
        ("police.roadblock_ahead", police.roadblock_ahead),
    ] {
        checks.push(check_range(key, most, 10.0, 2000.0).and(check_range(key, least, 0.0, most)));
    }
}

fn check_bus_lines(settings: &Settings, checks: &mut Vec<CheckResult>) {
    let check_model = |model: &Name| {
        look_up("vehicle", model, &settings.vehicle).and_then(|it| {
            let is_fit = it.state() == HandlingState::Valid && it.seats > 1;
            is_fit.then_some(()).ok_or("it must be fit to drive, and have seats for riders".into())
        })
    };
    // A world with no line is free to change these models as it likes.
    if settings.bus_line.values().any(|it| it.vehicle.is_none()) {
        checks.push(at_key("buses.vehicle".into(), check_model(&settings.buses.vehicle)));
        checks
            .push(at_key("buses.small_vehicle".into(), check_model(&settings.buses.small_vehicle)));
    }
    for (name, line) in &settings.bus_line {
        let key = |key| format!("bus_line.{name}.{key}");
        let has_enough_stops = (2..=MAX_STOPS).contains(&line.stops.len());
        let stops = has_enough_stops.then_some(()).ok_or(format!("give 2 to {MAX_STOPS} stops"));
        checks.extend([
            at_key(key("stops"), stops),
            at_key(key("vehicle"), line.vehicle.iter().try_for_each(check_model)),
            at_key(key("when"), line.when.iter().try_for_each(|it| it.check(settings, false))),
            check_range(&key("headway"), line.headway, 10.0, MAX_DURATION),
        ]);
    }
}
