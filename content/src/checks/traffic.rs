//! Checks vehicle models, road restrictions, and the names that the traffic settings refer to.

use super::{CheckResult, at_key, check_range};
use crate::{
    names::look_up,
    settings::{HandlingState, Settings},
};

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
