//! What every turn may read and none can change.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use townsfolk_content::{ContentError, Response};
use townsfolk_messages::{Tag, order::TaskSpec};
use townsfolk_world::World;

use crate::{
    board::Situation,
    npc::RECOVERING,
    task::{Places, Registry, TaskBox},
};

pub struct Stage {
    pub world: Arc<World>,
    pub tasks: Registry,
    pub seed: u64,
    responses: FxHashMap<Tag, Response>,
}

impl Stage {
    /// Joins a world to its tasks, and checks every task that the content names.
    pub fn new(
        world: Arc<World>,
        mut tasks: Registry,
        seed: u64,
    ) -> Result<Self, Vec<ContentError>> {
        let settings = &world.settings;
        let mut errors = tasks.tune(&settings.task, Places::new(&world));
        let responses = settings.response.iter().map(|(tag, row)| (Tag::new(tag), row.clone()));
        let stage = Self { responses: responses.collect(), world: world.clone(), tasks, seed };
        let check =
            |key: String, spec| stage.check(spec).err().map(|error| ContentError::new(key, error));
        errors.extend(check("population.behaviour".into(), &settings.population.behaviour));
        for (tag, response) in &settings.response {
            errors.extend(check(format!("response.\"{tag}\".task"), &response.task));
        }
        for (index, person) in world.people.iter().enumerate() {
            let error = person.behaviour.as_ref().and_then(|task| stage.check(task).err());
            errors
                .extend(error.map(|error| ContentError::item("person", index, "behaviour", error)));
        }
        if errors.is_empty() { Ok(stage) } else { Err(errors) }
    }

    /// Says what is wrong with a task's name or parameters.
    pub fn check(&self, spec: &TaskSpec) -> Result<(), String> {
        let checked = self.tasks.build(spec)?.live().check(Places::new(&self.world));
        checked.map_err(|problem| format!("task `{}`: {problem}", spec.name()))
    }

    /// The name of a task that has been opened. All are registered, but for the runtime's own.
    pub fn task_name(&self, task: Tag) -> &'static str {
        self.tasks.name(task).unwrap_or(RECOVERING)
    }

    /// Builds a task that has passed [`check`](Self::check).
    pub(crate) fn build(&self, spec: &TaskSpec) -> TaskBox {
        self.tasks.build(spec).expect("tasks are checked before they reach an agent")
    }

    /// The response with the most specific tag that covers `stimulus`, of those that apply.
    pub(crate) fn response(&self, stimulus: Tag, situation: &Situation) -> Option<&Response> {
        let mut rows = self.world.tags.lineage(stimulus).filter_map(|tag| self.responses.get(&tag));
        rows.find(|row| situation.meets(row.when.as_ref()))
    }
}
