//! Checks every item of a layout, and removes the invalid ones so that later checks can still run.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
};

use glam::Vec3;

use super::check_range;
use crate::{
    condition::Condition,
    geometry::validity,
    layout::{KeyProblems, Layout, check_position, each_list},
    limits::{MAX_POINTS, too_many_points},
    names::{check_agent_name, suggest},
    problems::{ContentError, ItemOrigin, ProblemLog},
    settings::Settings,
};

/// Returns the namespace in which the names of a list's items must be unique. Everything that a
/// task can be sent to shares the namespace `world`.
fn namespace(list: &'static str) -> Option<&'static str> {
    match list {
        "building" | "room" | "link" | "place" | "person" => Some("world"),
        "road" | "lane" => Some(list),
        _ => None,
    }
}

impl Layout {
    /// Returns the names that must be unique in a world, each with its namespace.
    #[doc(hidden)]
    pub fn unique_names(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let mut names = Vec::new();
        each_list!(self, |list, items| if let Some(space) = namespace(list) {
            names.extend(items.iter().filter_map(|item| Some((space, item.name()?))));
        });
        names.into_iter()
    }
}

/// An item of one of the layout's lists.
pub(crate) trait LayoutItem {
    /// The name by which messages refer to the item, if it has one.
    fn name(&self) -> Option<&str>;

    fn check(&self, check: &mut ItemChecker);
}

/// Runs the checks of one layout item, and logs each problem under the key that it is about.
pub(crate) struct ItemChecker<'a> {
    pub settings: &'a Settings,
    /// The list that the item is in.
    list: &'static str,
    /// The item's position in its list.
    index: usize,
    /// The names that may own a room or a link: the factions and the named people.
    owners: &'a BTreeSet<String>,
    log: &'a mut ProblemLog,
    /// The items that will be removed, each as its list and its index.
    invalid_items: &'a mut BTreeSet<(&'static str, usize)>,
}

impl ItemChecker<'_> {
    /// If `outcome` is an error, logs it and marks the item for removal.
    pub fn require(&mut self, key: &'static str, outcome: Result<(), String>) {
        if let Err(problem) = outcome {
            self.log.error(ContentError::item(self.list, self.index, key, problem));
            self.invalid_items.insert((self.list, self.index));
        }
    }

    /// If `outcome` is an error, logs it but keeps the item, so that later checks see it too. This
    /// is for values from which nothing is derived, such as the name of a faction.
    pub fn require_reference(&mut self, key: &'static str, outcome: Result<(), String>) {
        if let Err(problem) = outcome {
            self.log.error(ContentError::item(self.list, self.index, key, problem));
        }
    }

    /// Logs each problem as an error. If there is any, the item is marked for removal.
    pub fn reject_all(&mut self, problems: KeyProblems) {
        problems.into_iter().for_each(|(key, problem)| self.require(key, Err(problem)));
    }

    /// Logs a fault: a problem that does not stop the world from running.
    pub fn warn(&mut self, key: &'static str, problem: String) {
        self.log.fault(ContentError::item(self.list, self.index, key, problem));
    }

    pub fn check_range<T: PartialOrd + Display + Copy>(
        &mut self,
        key: &'static str,
        value: T,
        least: T,
        most: T,
    ) {
        self.require(key, check_range(key, value, least, most).map_err(|error| error.problem));
    }

    pub fn check_cost(&mut self, cost: f32) {
        self.check_range("cost", cost, 1.0, 1000.0);
    }

    pub fn check_facing(&mut self, degrees: Option<f32>) {
        self.check_range("facing", degrees.unwrap_or(0.0), -360.0, 360.0);
    }

    pub fn check_positions(&mut self, key: &'static str, positions: &[Vec3]) {
        let checked = positions.iter().copied().try_for_each(check_position);
        self.require(key, checked);
    }

    /// Checks that a line has at least `least` points and not too many, and that they lie within
    /// the world.
    pub fn check_line(&mut self, key: &'static str, points: &[Vec3], least: usize) {
        match points.len() {
            count if count < least => self.require(
                key,
                Err(format!("it has {count} of the {least} points that it needs; add more")),
            ),
            count if count > MAX_POINTS => self.require(key, Err(too_many_points())),
            _ => self.check_positions(key, points),
        }
    }

    /// Checks only the limit on the number of points, for a line whose other checks are made
    /// elsewhere.
    pub fn check_point_count(&mut self, key: &'static str, points: &[Vec3]) {
        if points.len() > MAX_POINTS {
            self.require(key, Err(too_many_points()));
        }
    }

    /// Checks the corners of a polygon. A flat or self-crossing outline, or a hole outside it, is
    /// only a fault.
    pub fn check_polygon(&mut self, outline: &[Vec3], holes: &[Vec<Vec3>]) {
        let rings = || {
            [("outline", outline)].into_iter().chain(holes.iter().map(|hole| ("holes", &hole[..])))
        };
        rings().for_each(|(key, ring)| self.check_line(key, ring, 3));
        if self.invalid_items.contains(&(self.list, self.index)) {
            return;
        }
        for (key, ring) in rings() {
            if validity::is_collinear(ring) {
                self.warn(key, "it encloses nothing; its corners must not lie on one line".into());
            } else if let Some(at) = validity::self_crossing(ring) {
                self.warn(
                    key,
                    format!(
                        "it crosses itself at [{:.2}, {:.2}]; list its corners in order round it",
                        at.x, at.y
                    ),
                );
            }
        }
        if let Some(hole) = validity::stray_hole(outline, holes) {
            self.warn(
                "holes",
                format!("hole {} lies outside the outline; move or remove it", hole + 1),
            );
        }
    }

    pub fn check_condition(
        &mut self,
        key: &'static str,
        condition: &Option<Condition>,
        has_person: bool,
    ) {
        self.require_reference(
            key,
            condition.iter().try_for_each(|condition| condition.check(self.settings, has_person)),
        );
    }

    /// Checks the `owner` key. An unknown owner is only a fault, because the game may spawn someone
    /// of that name.
    pub fn check_owner(&mut self, owner: &Option<String>) {
        if let Some(owner) = owner.as_ref().filter(|owner| !self.owners.contains(*owner)) {
            self.require("owner", check_agent_name("owner", owner));
            let remedy = match self.owners.is_empty() {
                true => "add the person, or list the name in population.factions".into(),
                false => {
                    suggest(owner, self.owners)
                        + " (if the game spawns them, list the name in population.factions)"
                }
            };
            self.warn("owner", format!("no faction or person `{owner}`; {remedy}"));
        }
    }
}

/// Checks every item, logs the problems, and removes the items that have errors.
pub(crate) fn check_layout(layout: &mut Layout, settings: &Settings, log: &mut ProblemLog) {
    let people = layout.person.iter().map(|person| &person.name);
    let owners = people.chain(&settings.population.factions).cloned().collect();
    let mut invalid_items = BTreeSet::new();
    let mut names = BTreeMap::new();
    each_list!(layout, |list, items| {
        record_item_names(list, items, log);
        for (index, item) in items.iter().enumerate() {
            if log.is_full() {
                return;
            }
            let mut check = ItemChecker {
                settings,
                list,
                index,
                owners: &owners,
                log,
                invalid_items: &mut invalid_items,
            };
            item.check(&mut check);
            if let Some((name, space)) = item.name().zip(namespace(list)) {
                let first = *names.entry((space, name.to_owned())).or_insert((list, index));
                check.check_unique(name, first);
            }
        }
    });
    each_list!(layout, |list, items| remove_invalid_items(list, items, &invalid_items, log));
}

impl ItemChecker<'_> {
    /// Refuses the item's name unless this item is the first to use it. The second argument is the
    /// list and the index of that first item.
    fn check_unique(&mut self, name: &str, (list, index): (&'static str, usize)) {
        if namespace(list) == Some("world") {
            self.require("name", check_agent_name(self.list, name));
        }
        if (list, index) != (self.list, self.index) {
            let article = if list == self.list { "another" } else { "a" };
            let there = self.log.item_file_and_line(list, index).map(|at| format!(", at {at}"));
            self.require(
                "name",
                Err(format!(
                    "{article} {list} has this name{}; rename one",
                    there.unwrap_or_default()
                )),
            );
        }
    }
}

/// Gives the log the name of each item, for use in messages.
fn record_item_names<T: LayoutItem>(list: &'static str, items: &[T], log: &mut ProblemLog) {
    let origins = log.origins.entry(list).or_default();
    origins.resize_with(items.len(), ItemOrigin::default);
    for (origin, item) in origins.iter_mut().zip(items) {
        origin.name = item.name().map(Into::into);
    }
}

fn remove_invalid_items<T: LayoutItem>(
    list: &'static str,
    items: &mut Vec<T>,
    invalid_items: &BTreeSet<(&str, usize)>,
    log: &mut ProblemLog,
) {
    for &(_, index) in invalid_items.range((list, 0)..(list, usize::MAX)) {
        log.removed_names.extend(items[index].name().map(String::from));
        log.note_gap(list);
    }
    let keep_flags = || (0..).map(|index| !invalid_items.contains(&(list, index)));
    let mut for_items = keep_flags();
    let mut for_origins = keep_flags();
    items.retain(|_| for_items.next() == Some(true));
    log.origins.entry(list).or_default().retain(|_| for_origins.next() == Some(true));
}
