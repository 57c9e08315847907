//! The registry of task types. It builds a task from a name and parameters, loads a task from a
//! save, and holds each task's tuning.

use std::{
    any::{Any, TypeId},
    borrow::Cow,
    collections::BTreeMap,
};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use townsfolk_content::{ContentError, suggest};
use townsfolk_messages::{Tag, Tick, order::TaskSpec};

use super::{
    Controlled, Dead, Idle, LostTask, Places, Retired, SavedTask, Steered, Task, TaskBox, Tuning,
};

/// How many times one behaviour may stand for another before a task is reached. The limit stops a
/// cycle.
const MAX_ALIASES: usize = 8;

/// A [`Tuning`] of any type.
type AnyTuning = Box<dyn Any + Send + Sync>;
/// Reads and checks one tuning from its table, and returns it with the tasks that it names.
type ReadTuning = fn(&Value, Places) -> Result<(AnyTuning, Vec<TaskSpec>), String>;

/// What the registry knows of one type of task.
#[derive(Clone)]
struct TaskType {
    name: &'static str,
    is_physical: bool,
    /// Example parameters, as a JSON object.
    example: &'static str,
    /// Makes a task from parameters.
    build: fn(&TaskSpec) -> Result<TaskBox, String>,
    /// Makes a task from its saved fields.
    load: fn(&[u8]) -> Result<TaskBox, rmp_serde::decode::Error>,
}

/// The tasks that a town can run, and their tunings.
pub struct TaskRegistry {
    /// The task types, by the tag of each one's name.
    types: FxHashMap<Tag, TaskType>,
    /// The readers of tunings, by the name of each one's table.
    tuning_readers: BTreeMap<&'static str, ReadTuning>,
    /// The tunings that have been read from the content.
    pub(super) tunings: FxHashMap<TypeId, AnyTuning>,
    /// Two task names that hash to the same tag. This is reported when the tunings are loaded.
    tag_collision: Option<[&'static str; 2]>,
    /// The content's behaviours: its own names for tasks with preset parameters.
    pub(crate) behaviours: BTreeMap<String, TaskSpec>,
    /// Task names that are no longer used, each with the name of its replacement.
    pub retired: BTreeMap<String, String>,
    /// The retired names that came from the game's code, and not from the content.
    pub(crate) retired_by_game: BTreeMap<String, String>,
}

impl Default for TaskRegistry {
    /// A registry with only the tasks that the runtime itself needs.
    fn default() -> Self {
        let mut registry = Self {
            types: FxHashMap::default(),
            tuning_readers: BTreeMap::new(),
            tunings: FxHashMap::default(),
            tag_collision: None,
            behaviours: BTreeMap::new(),
            retired: BTreeMap::new(),
            retired_by_game: BTreeMap::new(),
        };
        registry.add::<Idle>();
        registry.add::<Steered>();
        registry.add::<Controlled>();
        registry.add::<Dead>();
        registry.add::<Retired>();
        registry
    }
}

/// Deserialises a value. An error names the key that is wrong.
fn read<'a, T: Deserialize<'a>>(
    from: impl Deserializer<'a, Error = serde_json::Error>,
) -> Result<T, String> {
    serde_path_to_error::deserialize(from).map_err(|error| error.to_string())
}

impl TaskRegistry {
    /// A copy of a registry that has been joined to a world, without that world's behaviours,
    /// tunings and retired names.
    pub fn without_content(&self) -> Self {
        Self {
            types: self.types.clone(),
            tuning_readers: self.tuning_readers.clone(),
            retired: self.retired_by_game.clone(),
            tag_collision: self.tag_collision,
            ..Self::default()
        }
    }

    /// A copy of a registry that has not yet been joined to a world.
    pub fn duplicate(&self) -> Self {
        Self { retired: self.retired.clone(), ..self.without_content() }
    }

    /// Registers a task, in place of any other of the same name.
    pub fn add<T: Task>(&mut self) {
        let task_type = TaskType {
            name: T::NAME,
            is_physical: T::IS_PHYSICAL,
            example: T::EXAMPLE,
            build: |spec| match T::STATE.iter().find(|&&key| spec.parameters().contains_key(key)) {
                Some(key) => Err(format!("`{key}` is its own state, and no parameter")),
                None => read::<T>(spec.parameters()).map(TaskBox::new),
            },
            load: |bytes| rmp_serde::from_slice::<T>(bytes).map(TaskBox::new),
        };
        let other =
            self.types.insert(Tag::new(T::NAME), task_type).filter(|other| other.name != T::NAME);
        self.tag_collision = self.tag_collision.or(other.map(|other| [other.name, T::NAME]));
    }

    /// Registers a tuning, so that its table is read from the content.
    pub fn add_tuning<T: Tuning>(&mut self) {
        self.tuning_readers.insert(T::NAME, |table, places| {
            let tuning = read::<T>(table)?;
            let named = tuning.named_tasks().into_iter().cloned().collect();
            tuning.check(places).map(|()| (Box::new(tuning) as AnyTuning, named))
        });
    }

    /// Reads every registered tuning from the content's `[task.NAME]` tables. Returns the errors,
    /// and the tasks that the tunings name, each with its table's key.
    pub(crate) fn load_tunings(
        &mut self,
        tables: &BTreeMap<String, Value>,
        places: Places,
    ) -> (Vec<ContentError>, Vec<(String, TaskSpec)>) {
        let mut errors = Vec::new();
        let mut named = Vec::new();
        if let Some([first, second]) = self.tag_collision {
            let problem = format!("its number is also that of `{first}`; rename one");
            errors.push(ContentError::new(format!("task `{second}`"), problem));
        }
        for name in tables.keys().filter(|name| !self.tuning_readers.contains_key(name.as_str())) {
            let problem = format!(
                "no task has tuning of this name; {}",
                suggest(name, self.tuning_readers.keys())
            );
            errors.push(ContentError::new(format!("task.{name}"), problem));
        }
        let empty = Value::Object(serde_json::Map::new());
        for (&name, read) in &self.tuning_readers {
            match read(tables.get(name).unwrap_or(&empty), places) {
                Ok((tuning, tasks)) => {
                    self.tunings.insert((*tuning).type_id(), tuning);
                    named.extend(tasks.into_iter().map(|task| (format!("task.{name}"), task)));
                }
                Err(error) => errors.push(ContentError::new(format!("task.{name}"), error)),
            }
        }
        (errors, named)
    }

    /// The name of the registered task with this tag.
    pub fn name(&self, task: Tag) -> Option<&'static str> {
        self.types.get(&task).map(|task_type| task_type.name)
    }

    /// Every registered task with its example parameters, sorted by name.
    pub fn examples(&self) -> Vec<TaskSpec> {
        let example = |task_type: &TaskType| {
            let parameters: serde_json::Map<_, _> =
                serde_json::from_str(task_type.example).unwrap_or_default();
            parameters
                .into_iter()
                .fold(TaskSpec::named(task_type.name), |spec, (key, value)| spec.with(&key, value))
        };
        let mut examples: Vec<_> = self.types.values().map(example).collect();
        examples.sort_unstable_by(|a, b| a.name().cmp(b.name()));
        examples
    }

    pub(crate) fn is_registered(&self, name: &str) -> bool {
        self.name(Tag::new(name)) == Some(name)
    }

    /// Whether a task, or the task that a behaviour stands for, is a physical reaction.
    pub(super) fn names_physical_task(&self, spec: &TaskSpec) -> bool {
        self.task_type(self.expand_behaviour(spec).name())
            .is_ok_and(|task_type| task_type.is_physical)
    }

    /// The task type with this name. The error suggests similar names.
    fn task_type(&self, name: &str) -> Result<&TaskType, String> {
        self.types.get(&Tag::new(name)).filter(|task_type| task_type.name == name).ok_or_else(
            || {
                let behaviours = self.behaviours.keys().map(String::as_str);
                let mut names: Vec<_> =
                    self.types.values().map(|task_type| task_type.name).chain(behaviours).collect();
                names.sort_unstable();
                format!("no task `{name}`; {}", suggest(name, names))
            },
        )
    }

    /// Replaces the name of a content behaviour with the task that it stands for. The parameters in
    /// `spec` override the behaviour's own.
    pub(crate) fn expand_behaviour<'a>(&'a self, spec: &'a TaskSpec) -> Cow<'a, TaskSpec> {
        let mut spec = Cow::Borrowed(spec);
        for _ in 0..MAX_ALIASES {
            let Some(behaviour) = self.behaviours.get(spec.name()) else { break };
            let given = spec.parameters().iter();
            spec = given.fold(Cow::Borrowed(behaviour), |behaviour, (key, value)| {
                Cow::Owned(behaviour.into_owned().with(key, value))
            });
        }
        spec
    }

    /// If the task's name is retired, returns a stand-in that fails and then starts the
    /// replacement. The replacement gets the old parameters if it accepts them, and otherwise none.
    fn replace_retired(&self, spec: &TaskSpec) -> Option<TaskBox> {
        let bare = TaskSpec::named(self.retired.get(spec.name())?);
        let with_parameters = spec
            .parameters()
            .iter()
            .fold(bare.clone(), |with_parameters, (key, value)| with_parameters.with(key, value));
        let replacement = if self.construct(&self.expand_behaviour(&with_parameters)).is_ok() {
            with_parameters
        } else {
            bare
        };
        Some(TaskBox::new(Retired { was: spec.name().into(), replacement: Some(replacement) }))
    }

    /// Makes a task from its saved form. The error says why the task can no longer run.
    pub(crate) fn load(&self, saved: &SavedTask) -> Result<TaskBox, String> {
        if let Some(new) = self.retired.get(&saved.name) {
            return Err(format!("it is retired, and `{new}` runs in its place"));
        }
        let task_type = self.task_type(&saved.name).map_err(|_| "it is not registered")?;
        (task_type.load)(&saved.state)
            .map_err(|error| format!("its state no longer fits it: {error}"))
    }

    /// Makes a deserialised task runnable. A task that can no longer run is replaced by a stand-in,
    /// and is returned as lost.
    pub(crate) fn restore(&self, task: &mut TaskBox) -> Option<LostTask> {
        let saved = task.as_saved()?;
        let mut run_state = saved.run_state;
        let mut lost = None;
        *task = self.load(saved).unwrap_or_else(|reason| {
            // The stand-in has yet to take its first step, so it is due at once.
            run_state.deadline = Tick(0);
            lost = Some(LostTask { name: saved.name.clone(), reason });
            self.stand_in(&saved.name)
        });
        *task.run_state_mut() = run_state;
        lost
    }

    /// The task that runs in place of a saved task that can no longer run.
    fn stand_in(&self, name: &str) -> TaskBox {
        let gone = || TaskBox::new(Retired { was: name.into(), replacement: None });
        self.replace_retired(&TaskSpec::named(name)).unwrap_or_else(gone)
    }

    /// Makes a task from a name and parameters. The name may be that of a task, of a content
    /// behaviour, or of a retired task.
    pub(crate) fn build(&self, spec: &TaskSpec) -> Result<TaskBox, String> {
        let spec = self.expand_behaviour(spec);
        self.replace_retired(&spec).map_or_else(|| self.construct(&spec), Ok)
    }

    /// Makes a task whose name is that of a registered type.
    fn construct(&self, spec: &TaskSpec) -> Result<TaskBox, String> {
        // JSON has no NaN, so a NaN arrives as null, and would be taken for a parameter that was
        // left out.
        if let Some((key, _)) = spec.parameters().iter().find(|(_, value)| value.is_null()) {
            return Err(format!("task `{}`: `{key}` is null, or not a finite number", spec.name()));
        }
        if self.behaviours.contains_key(spec.name()) && !self.is_registered(spec.name()) {
            return Err(format!("the behaviour `{}` stands for itself; name a task", spec.name()));
        }
        (self.task_type(spec.name())?.build)(spec)
            .map_err(|error| format!("task `{}`: {error}", spec.name()))
    }
}
