//! Checks activities and routines, and the locations that they and the layout refer to.

use std::collections::{BTreeMap, BTreeSet};

use townsfolk_messages::Name;

use super::{CheckResult, at_key, check_range, check_tag_exists, population::check_population};
use crate::{
    layout::Layout,
    names::{look_up, suggest},
    problems::{ContentError, ProblemLog},
    schedule::BlockDef,
    settings::{HOME, Settings, WORK},
};

/// The maximum search radius of an activity, in metres. It bounds the work of finding a venue.
const MAX_RADIUS: f32 = 2000.0;

fn check_activity_name(settings: &Settings, name: &Option<Name>) -> Result<(), String> {
    name.iter().try_for_each(|name| look_up("activity", name, &settings.activity).map(drop))
}

fn check_target_tag(settings: &Settings, tag: &Option<String>) -> Result<(), String> {
    tag.iter()
        .try_for_each(|tag| check_tag_exists(tag, settings.scenario.values().map(|kind| &kind.tag)))
}

fn check_block(settings: &Settings, block: &BlockDef) -> Result<(), String> {
    if !block.has_activity() {
        return Err("it has no activity; give it `activity` or `choices`".into());
    }
    let choices = block.choices.iter();
    choices.clone().try_for_each(|choice| {
        look_up("activity", &choice.activity, &settings.activity).map(drop)
    })?;
    choices
        .flat_map(|choice| &choice.when)
        .chain(&block.when)
        .try_for_each(|when| when.check(settings, true))?;
    check_activity_name(settings, &block.activity)
        .and(check_activity_name(settings, &block.fallback))
        .and(check_target_tag(settings, &block.interaction))
}

fn check_activities(settings: &Settings) -> Vec<CheckResult> {
    let last_resort =
        look_up("activity", &settings.daily.fallback, &settings.activity).and_then(|activity| {
            activity
                .task
                .as_ref()
                .map(drop)
                .ok_or("it may find nowhere to go; name an activity that has a `task`".into())
        });
    let mut checks = vec![at_key("daily.fallback".into(), last_resort)];
    for (name, activity) in &settings.activity {
        checks.push(at_key(
            format!("activity.{name}.target"),
            check_target_tag(settings, &activity.target),
        ));
        checks.push(check_range(
            &format!("activity.{name}.radius"),
            activity.radius,
            0.0,
            MAX_RADIUS,
        ));
    }
    for (name, kind) in &settings.scenario {
        let served = kind.serves.iter().try_for_each(|tag| {
            check_tag_exists(tag, settings.activity.values().map(|it| &it.tag))
        });
        checks.push(at_key(format!("scenario.{name}.serves"), served));
        checks.push(at_key(
            format!("scenario.{name}.for"),
            kind.users.iter().try_for_each(|tag| settings.population.check_tag(tag)),
        ));
    }
    for (name, routine) in &settings.routine {
        checks.extend([
            at_key(
                format!("routine.{name}.fallback"),
                check_activity_name(settings, &routine.fallback),
            ),
            at_key(
                format!("routine.{name}.otherwise"),
                settings.known_routine(routine.otherwise.as_deref()),
            ),
            at_key(
                format!("routine.{name}.when"),
                routine.when.iter().try_for_each(|when| when.check(settings, true)),
            ),
        ]);
    }
    checks
}

/// Checks the routines, the settings that refer to them, and the locations that they name. A missing
/// location is only a fault, because a chunk that is added later may supply it.
pub(crate) fn check_routines(layout: &Layout, settings: &Settings, log: &mut ProblemLog) {
    let checks = check_activities(settings).into_iter().chain(check_population(settings));
    checks.filter_map(Result::err).for_each(|error| log.error(error));
    let locations = Locations::of(layout);
    check_blocks(layout, settings, &locations, log);
    check_named_locations(layout, settings, &locations, log);
}

/// The names that may be given as a location: places, buildings, rooms, `home` and `work`.
struct Locations<'a>(BTreeSet<&'a str>);

impl<'a> Locations<'a> {
    fn of(layout: &'a Layout) -> Self {
        let places = layout.place.iter().map(|it| &*it.name);
        let buildings = layout.building.iter().map(|it| &*it.name);
        let rooms = layout.room.iter().map(|it| &*it.name);
        Self(places.chain(buildings).chain(rooms).chain([HOME, WORK]).collect())
    }

    /// Describes the problem if `name` is given and is no known location.
    fn missing(&self, name: Option<&str>) -> Option<String> {
        let name = name.filter(|name| !self.0.contains(name))?;
        Some(format!("no place `{name}`; {}", suggest(name, &self.0)))
    }
}

/// Checks the blocks of every routine. A problem points at the block's row in the `schedule` list,
/// if the block came from there.
fn check_blocks(layout: &Layout, settings: &Settings, locations: &Locations, log: &mut ProblemLog) {
    let mut rows_by_routine = BTreeMap::<_, Vec<usize>>::new();
    for (row, block) in layout.schedule.iter().enumerate() {
        rows_by_routine.entry(block.routine.as_ref()).or_default().push(row);
    }
    for (name, routine) in &settings.routine {
        let rows = rows_by_routine.remove(&Some(name)).unwrap_or_default();
        let locate = |block: Option<usize>, problem: String| match rows.get(block.unwrap_or(0)) {
            Some(&row) => {
                ContentError::item("schedule", row, "", format!("routine `{name}`: {problem}"))
            }
            None => ContentError::new(format!("routine.{name}.blocks"), problem),
        };
        for (block, problem) in routine.problems() {
            log.error(locate(block, problem));
        }
        for (index, block) in routine.blocks.iter().enumerate() {
            let locate = |problem| locate(Some(index), format!("block `{}`: {problem}", block.id));
            if let Err(problem) = check_block(settings, block) {
                log.error(locate(problem));
            }
            if let Some(problem) = locations.missing(block.location.as_deref()) {
                log.fault(locate(problem));
            }
        }
    }
}

/// Logs a fault for each unknown location that an activity, a bus line, a person or a place names.
fn check_named_locations(
    layout: &Layout,
    settings: &Settings,
    locations: &Locations,
    log: &mut ProblemLog,
) {
    for (name, activity) in &settings.activity {
        if let Some(problem) = locations.missing(activity.location.as_deref()) {
            log.fault(ContentError::new(format!("activity.{name}.location"), problem));
        }
    }
    let places = Locations(layout.place.iter().map(|it| &*it.name).collect());
    for (name, line) in &settings.bus_line {
        for problem in line.stops.iter().filter_map(|stop| places.missing(Some(stop))) {
            log.fault(ContentError::new(format!("bus_line.{name}.stops"), problem));
        }
    }
    for (index, person) in layout.person.iter().enumerate() {
        for (key, name) in [(HOME, &person.home), (WORK, &person.work)] {
            if let Some(problem) = locations.missing(name.as_deref()) {
                log.fault(ContentError::item("person", index, key, problem));
            }
        }
    }
    for (index, place) in layout.place.iter().enumerate() {
        if let Some(problem) = locations.missing(place.opens.as_deref()) {
            log.fault(ContentError::item("place", index, "opens", problem));
        }
    }
}
