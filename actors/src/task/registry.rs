//! Tasks by name: how they are built from parameters, tuned, saved and loaded.

use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use townsfolk_content::{ContentError, suggest};
use townsfolk_messages::{Tag, order::TaskSpec};

use super::{Controlled, Idle, Places, Saved, Steered, Task, TaskBox, Tuning};

type AnyTuning = Box<dyn Any + Send + Sync>;
type ReadTuning = fn(&Value, Places) -> Result<AnyTuning, String>;

struct Kind {
    name: &'static str,
    build: fn(&TaskSpec) -> Result<TaskBox, String>,
    load: fn(&[u8]) -> Result<TaskBox, rmp_serde::decode::Error>,
}

/// The tasks that a town can run.
pub struct Registry {
    kinds: FxHashMap<Tag, Kind>,
    readers: BTreeMap<&'static str, ReadTuning>,
    tunings: FxHashMap<TypeId, AnyTuning>,
    collision: Option<[&'static str; 2]>,
}

impl Default for Registry {
    fn default() -> Self {
        let (kinds, readers, tunings) = Default::default();
        let mut registry = Self { kinds, readers, tunings, collision: None };
        registry.add::<Idle>();
        registry.add::<Steered>();
        registry.add::<Controlled>();
        registry
    }
}

fn read<'a, T: Deserialize<'a>>(
    from: impl Deserializer<'a, Error = serde_json::Error>,
) -> Result<T, String> {
    serde_path_to_error::deserialize(from).map_err(|error| error.to_string())
}

impl Registry {
    /// Registers a task, in place of any other of its name.
    pub fn add<T: Task>(&mut self) {
        let kind = Kind {
            name: T::NAME,
            build: |spec| match T::STATE.iter().find(|&&key| spec.parameters().contains_key(key)) {
                Some(key) => Err(format!("`{key}` is its own state, and no parameter")),
                None => read::<T>(spec.parameters()).map(TaskBox::new),
            },
            load: |bytes| rmp_serde::from_slice::<T>(bytes).map(TaskBox::new),
        };
        let other =
            self.kinds.insert(Tag::new(T::NAME), kind).filter(|other| other.name != T::NAME);
        self.collision = self.collision.or(other.map(|other| [other.name, T::NAME]));
    }

    pub fn add_tuning<T: Tuning>(&mut self) {
        self.readers.insert(T::NAME, |table, places| {
            let tuning = read::<T>(table)?;
            tuning.check(places).map(|()| Box::new(tuning) as AnyTuning)
        });
    }

    pub(crate) fn tune(
        &mut self,
        tables: &BTreeMap<String, Value>,
        places: Places,
    ) -> Vec<ContentError> {
        let mut errors = Vec::new();
        if let Some([first, second]) = self.collision {
            let problem = format!("its number is also that of `{first}`; rename one");
            errors.push(ContentError::new(format!("task `{second}`"), problem));
        }
        for name in tables.keys().filter(|name| !self.readers.contains_key(name.as_str())) {
            let problem =
                format!("no task has tuning of this name; {}", suggest(name, self.readers.keys()));
            errors.push(ContentError::new(format!("task.{name}"), problem));
        }
        let empty = Value::Object(serde_json::Map::new());
        for (&name, read) in &self.readers {
            match read(tables.get(name).unwrap_or(&empty), places) {
                Ok(tuning) => drop(self.tunings.insert((*tuning).type_id(), tuning)),
                Err(error) => errors.push(ContentError::new(format!("task.{name}"), error)),
            }
        }
        errors
    }

    pub(crate) fn tuning<T: 'static>(&self) -> Option<&T> {
        self.tunings.get(&TypeId::of::<T>())?.downcast_ref()
    }

    pub fn name(&self, task: Tag) -> Option<&'static str> {
        self.kinds.get(&task).map(|kind| kind.name)
    }

    fn kind(&self, name: &str) -> Result<&Kind, String> {
        self.kinds.get(&Tag::new(name)).filter(|kind| kind.name == name).ok_or_else(|| {
            let mut names: Vec<_> = self.kinds.values().map(|kind| kind.name).collect();
            names.sort_unstable();
            format!("no task `{name}`; {}", suggest(name, names))
        })
    }

    pub(crate) fn load(&self, saved: &Saved) -> Result<TaskBox, String> {
        let loaded = (self.kind(&saved.name)?.load)(&saved.state);
        loaded.map_err(|error| format!("task `{}`: {error}", saved.name))
    }

    pub(crate) fn build(&self, spec: &TaskSpec) -> Result<TaskBox, String> {
        // JSON has no NaN, so one arrives as null, and would pass for a parameter left out.
        if let Some((key, _)) = spec.parameters().iter().find(|(_, value)| value.is_null()) {
            return Err(format!("task `{}`: `{key}` is null, or not a finite number", spec.name()));
        }
        (self.kind(spec.name())?.build)(spec)
            .map_err(|error| format!("task `{}`: {error}", spec.name()))
    }
}
