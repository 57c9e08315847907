//! Joins the [`TaskRegistry`] to a world. That checks every task that the content names, and makes
//! the registry the [`TaskCatalogue`] of the town's static data.

use std::{
    any::{Any, TypeId},
    sync::Arc,
};

use townsfolk_content::{ContentError, Settings, look_up};
use townsfolk_messages::{Tag, order::TaskSpec};
use townsfolk_world::World;

use super::{Idle, Places, RECOVERING, Retired, Task, TaskBox, TaskRegistry};
use crate::static_data::{StaticData, TaskCatalogue};

/// How deep content may nest tasks. The rest of the runner's depth is left for the children that
/// tasks start by themselves.
const MAX_TASK_NESTING: usize = 10;
/// The most tasks that one task may name, counting those at every depth.
const MAX_NAMED_TASKS: usize = 10_000;

impl TaskRegistry {
    /// Joins the tasks to a world, and checks every task that the content names.
    pub fn join(mut self, world: Arc<World>, seed: u64) -> Result<StaticData, Vec<ContentError>> {
        let settings = &world.settings;
        self.behaviours.clone_from(&settings.behaviour);
        self.retired_by_game = self.retired.clone();
        self.retired.extend(settings.retired.clone());
        let (mut errors, named_by_tunings) = self.load_tunings(&settings.task, Places::new(&world));
        for (key, spec) in named_by_tunings.into_iter().chain(tasks_named_in(settings)) {
            errors
                .extend(self.check(&spec, &world).err().map(|error| ContentError::new(key, error)));
        }
        errors.extend(self.check_names(&world));
        for (index, person) in world.people.iter().enumerate() {
            let error = person.behaviour.as_ref().and_then(|task| self.check(task, &world).err());
            errors
                .extend(error.map(|error| ContentError::item("person", index, "behaviour", error)));
        }
        if errors.is_empty() {
            Ok(StaticData::new(world, Box::new(self), seed))
        } else {
            Err(errors)
        }
    }

    /// The registry that [`join`](Self::join) has put into this static data.
    pub fn of(static_data: &StaticData) -> &Self {
        let catalogue: &dyn Any = &*static_data.tasks;
        catalogue.downcast_ref().expect("only a registry makes static data")
    }

    /// Finds behaviours that have a task's name, retired names with no valid replacement, and
    /// unknown names in `ecology.off`.
    fn check_names(&self, world: &World) -> Vec<ContentError> {
        let clashing = self.behaviours.keys().filter(|name| self.is_registered(name));
        let mut errors: Vec<_> = clashing
            .map(|name| {
                ContentError::new(format!("behaviour.{name}"), "a task has this name; rename it")
            })
            .collect();
        for (old, new) in &self.retired {
            let problem = if self.retired.contains_key(new) {
                Err(format!("`{new}` is retired too; name its replacement"))
            } else {
                self.check(&TaskSpec::named(new), world).map_err(|problem| {
                    format!("a replacement must run with no parameters: {problem}")
                })
            };
            errors.extend(
                problem.err().map(|problem| ContentError::new(format!("retired.{old}"), problem)),
            );
        }
        let is_a_group =
            |name: &String| world.places.iter().any(|place| place.group.as_ref() == Some(name));
        let settings = &world.settings;
        let unknown = settings
            .ecology
            .off
            .iter()
            .filter(|&name| !settings.scenario.contains_key(name) && !is_a_group(name))
            .filter_map(|name| look_up("kind or group", name, &settings.scenario).err());
        errors.extend(unknown.map(|problem| ContentError::new("ecology.off", problem)));
        errors
    }

    /// Checks a task with `depth` more levels of nesting allowed. `budget` counts down the tasks
    /// that may still be checked.
    fn check_nested_task(
        &self,
        spec: &TaskSpec,
        world: &World,
        depth: usize,
        budget: &mut usize,
    ) -> Result<(), String> {
        if depth == 0 || *budget == 0 {
            return Err(format!(
                "tasks are nested over {MAX_TASK_NESTING} deep, or name over {MAX_NAMED_TASKS} others; a behaviour must not name itself"
            ));
        }
        *budget -= 1;
        let task = self.build(spec)?;
        task.task()
            .check(Places::new(world))
            .map_err(|problem| format!("task `{}`: {problem}", spec.name()))?;
        task.task()
            .named_tasks()
            .into_iter()
            .try_for_each(|inner| self.check_nested_task(inner, world, depth - 1, budget))
    }
}

impl TaskCatalogue for TaskRegistry {
    /// The only running task that is not registered is [`RECOVERING`].
    fn running_task_name(&self, task: Tag) -> &'static str {
        self.name(task).unwrap_or(RECOVERING)
    }

    fn is_physical(&self, spec: &TaskSpec) -> bool {
        self.names_physical_task(spec)
    }

    fn check(&self, spec: &TaskSpec, world: &World) -> Result<(), String> {
        self.check_nested_task(spec, world, MAX_TASK_NESTING, &mut { MAX_NAMED_TASKS })
    }

    fn tuning(&self, tuning_type: TypeId) -> Option<&(dyn Any + Send + Sync)> {
        self.tunings.get(&tuning_type).map(Box::as_ref)
    }
}

/// Builds a task that has passed [`StaticData::check_task`]. If a reload has since removed the
/// task, the result is a stand-in that fails at once.
pub(crate) fn build_task(static_data: &StaticData, spec: &TaskSpec) -> TaskBox {
    let gone = |_| {
        TaskBox::new(Retired {
            was: spec.name().into(),
            replacement: Some(TaskSpec::named(Idle::NAME).with("seconds", 0)),
        })
    };
    TaskRegistry::of(static_data).build(spec).unwrap_or_else(gone)
}

/// Every task that the settings name, each with the key under which an error in it is reported.
fn tasks_named_in(settings: &Settings) -> Vec<(String, TaskSpec)> {
    let health = &settings.health;
    let fixed = [
        ("population.behaviour", &settings.population.behaviour),
        ("health.reaction", &health.reaction),
        ("health.when_unsteady", &health.when_unsteady),
        ("health.when_down", &health.when_down),
        ("combat.fallback", &settings.combat.fallback),
        ("traffic.aboard", &settings.traffic.aboard),
    ];
    let mut named: Vec<_> = fixed.map(|(key, task)| (key.to_owned(), Some(task))).into();
    named.extend(
        settings.behaviour.iter().map(|(name, task)| (format!("behaviour.{name}"), Some(task))),
    );
    named.extend(
        settings
            .response
            .iter()
            .map(|(tag, row)| (format!("response.\"{tag}\".task"), row.task.as_ref())),
    );
    named.extend(
        settings
            .scenario
            .iter()
            .map(|(name, kind)| (format!("scenario.{name}.task"), kind.task.as_ref())),
    );
    named.extend(
        settings
            .weapon
            .iter()
            .map(|(name, it)| (format!("weapon.{name}.reaction"), it.reaction.as_ref())),
    );
    named.extend(
        settings
            .archetype
            .iter()
            .map(|(name, it)| (format!("archetype.{name}.behaviour"), it.behaviour.as_ref())),
    );
    named.extend(
        settings
            .activity
            .iter()
            .map(|(name, it)| (format!("activity.{name}.task"), it.task.as_ref())),
    );
    for (name, style) in &settings.style {
        named.push((format!("style.{name}.fallback"), style.fallback.as_ref()));
        named.extend(
            style.rules.iter().map(|rule| (format!("style.{name}.rules"), rule.task.as_ref())),
        );
    }
    for (name, routine) in &settings.routine {
        named.extend(routine.blocks.iter().map(|it| {
            (format!("routine.{name}.blocks, block `{}`", it.id), it.behaviour.as_ref())
        }));
    }
    named.into_iter().filter_map(|(key, task)| Some((key, task?.clone()))).collect()
}
