//! Checks archetypes, districts, densities and spawn rules.

use std::collections::BTreeSet;

use super::{CheckResult, at_key, check_range};
use crate::{
    body_size::{MAX_BODY_RADIUS, MAX_BODY_SIZES},
    layout::{Respawn, check_position},
    limits::{MAX_DENSITY, MAX_DURATION, MAX_PEOPLE},
    names::look_up,
    settings::{Density, Exclusion, Settings, SpawnRule},
};

/// The maximum number of archetypes. Every pair of an archetype and a district must have a 16-bit
/// number, so this limit and [`MAX_DISTRICTS`] depend on each other.
const MAX_ARCHETYPES: usize = 64;
/// The maximum number of districts.
const MAX_DISTRICTS: usize = 1000;

pub(super) fn check_population(settings: &Settings) -> Vec<CheckResult> {
    let mut checks = vec![
        check_range("archetype", settings.archetype.len(), 0, MAX_ARCHETYPES),
        check_range("district", settings.district.len(), 0, MAX_DISTRICTS),
    ];
    checks.extend(check_density_and_spawn_rules(
        settings,
        "population",
        &settings.population.density,
        &settings.population.spawn,
    ));
    check_archetypes(settings, &mut checks);
    let sizes = settings.body_sizes().len();
    if sizes > MAX_BODY_SIZES {
        let problem = format!(
            "they have {sizes} sizes of body besides the usual one, and {MAX_BODY_SIZES} is the most; give some the same `radius` and `height`"
        );
        checks.push(at_key("archetype".into(), Err(problem)));
    }
    if settings.population.residents > 0
        && settings.archetype.values().all(|it| it.residents == 0.0)
    {
        checks.push(at_key(
            "population.residents".into(),
            Err("no archetype is for residents; give one a `residents` weight".into()),
        ));
    }
    check_districts(settings, &mut checks);
    checks
}

fn check_density_and_spawn_rules(
    settings: &Settings,
    table: &str,
    density: &[Density],
    rules: &[SpawnRule],
) -> Vec<CheckResult> {
    let mut checks = Vec::new();
    let mut seen = BTreeSet::new();
    for Density { factor, when } in density {
        checks.push(check_range(&format!("{table}.density"), *factor, 0.0, MAX_DENSITY));
        checks.push(at_key(
            format!("{table}.density"),
            when.iter().try_for_each(|when| when.check(settings, false)),
        ));
    }
    for SpawnRule { archetype, min, max, respawn } in rules {
        let numbers = match () {
            () if !seen.insert(archetype) => {
                Err(format!("`{archetype}` is there twice; join the two"))
            }
            () if min > max || *max > MAX_PEOPLE => Err(format!(
                "{min} to {max} is no range within {MAX_PEOPLE}; make `min` the smaller"
            )),
            () => respawn.iter().try_for_each(Respawn::check),
        };
        checks.push(at_key(
            format!("{table}.spawn"),
            look_up("archetype", archetype, &settings.archetype).and(numbers),
        ));
    }
    checks
}

fn check_archetypes(settings: &Settings, checks: &mut Vec<CheckResult>) {
    for (name, archetype) in &settings.archetype {
        let key = |key: &str| format!("archetype.{name}.{key}");
        checks.extend([
            at_key(
                key("faction"),
                archetype
                    .faction
                    .iter()
                    .try_for_each(|name| settings.population.check_faction(name)),
            ),
            at_key(
                key("models"),
                archetype
                    .models
                    .iter()
                    .try_for_each(|model| look_up("model", model, &settings.model).map(drop)),
            ),
            at_key(key("routine"), settings.known_routine(archetype.routine.as_deref())),
            at_key(
                key("perception"),
                archetype
                    .perception
                    .iter()
                    .try_for_each(|it| look_up("perception", it, &settings.perception).map(drop)),
            ),
            at_key(
                key("fighter"),
                archetype
                    .fighter
                    .iter()
                    .try_for_each(|it| look_up("fighter", it, &settings.fighter).map(drop)),
            ),
            check_range(&key("pace"), archetype.pace, 0.1, 5.0),
            archetype
                .radius
                .map_or(Ok(()), |it| check_range(&key("radius"), it, 0.05, MAX_BODY_RADIUS)),
            archetype.height.map_or(Ok(()), |it| check_range(&key("height"), it, 0.1, 20.0)),
            check_range(&key("residents"), archetype.residents, 0.0, 1e6),
        ]);
    }
}

fn check_districts(settings: &Settings, checks: &mut Vec<CheckResult>) {
    for (name, district) in &settings.district {
        let outline =
            Exclusion { outline: district.outline.clone(), height: None, when: None }.check();
        checks.push(at_key(format!("district.{name}.outline"), outline));
        let least: u64 = district.spawn.iter().map(|rule| u64::from(rule.min)).sum();
        let too_low = district.limit.filter(|&limit| u64::from(limit) < least);
        checks.extend(too_low.map(|limit| {
            at_key(
                format!("district.{name}.limit"),
                Err(format!("{limit} is below the {least} of its minima; raise it")),
            )
        }));
        checks.extend(check_density_and_spawn_rules(
            settings,
            &format!("district.{name}"),
            &district.density,
            &district.spawn,
        ));
    }
}

impl Respawn {
    pub(crate) fn check(&self) -> Result<(), String> {
        check_range("", self.delay, 0.0, MAX_DURATION)
            .map_err(|error| format!("delay {}", error.problem))?;
        self.at.into_iter().try_for_each(check_position)
    }
}
