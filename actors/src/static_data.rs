//! The data that every turn may read and none can change: the world, the registered tasks, and the
//! lookup tables that are built from the content. A reload builds a new one.
//!
//! Tasks run on top of this module, so it knows them only by name, through a [`TaskCatalogue`].

use std::{
    any::{Any, TypeId},
    sync::{Arc, LazyLock},
};

use rustc_hash::FxHashMap;
use townsfolk_content::{Response, StimulusKind};
use townsfolk_messages::{Tag, order::TaskSpec};
use townsfolk_world::World;

use crate::{blackboard::Situation, bus_lines::BusLines, perception::SenseProfiles};

/// What can be asked about the registered tasks without running one.
///
/// The only implementation is [`TaskRegistry`](crate::task::TaskRegistry). Code that builds or runs
/// tasks gets the whole registry from [`TaskRegistry::of`](crate::task::TaskRegistry::of).
pub trait TaskCatalogue: Any + Send + Sync {
    /// The name of a running task, from its tag.
    fn running_task_name(&self, task: Tag) -> &'static str;

    /// Whether a task, or the task that a behaviour stands for, is a physical reaction.
    fn is_physical(&self, spec: &TaskSpec) -> bool;

    /// Checks a task's name and parameters, and those of every task that it names.
    fn check(&self, spec: &TaskSpec, world: &World) -> Result<(), String>;

    /// The registered tuning of this type, as the content has set it.
    fn tuning(&self, tuning_type: TypeId) -> Option<&(dyn Any + Send + Sync)>;
}

/// A world joined to the tasks that can run in it.
pub struct StaticData {
    pub world: Arc<World>,
    pub tasks: Box<dyn TaskCatalogue>,
    /// The town's random seed.
    pub seed: u64,
    pub sense_profiles: SenseProfiles,
    pub bus_lines: BusLines,
    /// The response table, by the tag of each row.
    responses: FxHashMap<Tag, ResponseRow>,
    /// For each stimulus that has a blast, by its tag: the weapon's name, and the radius in metres.
    blasts: FxHashMap<Tag, (String, f32)>,
}

/// A row of the response table, which says how an NPC responds to a stimulus.
pub(crate) struct ResponseRow {
    /// The stimulus that the row is for. It also covers the tags within that one.
    pub tag: Tag,
    pub response: Response,
    /// The stimuli that are ignored while this row's response runs.
    pub suppresses: Vec<Tag>,
}

impl StaticData {
    /// Builds the lookup tables. The tasks must have been checked against the world, as
    /// [`TaskRegistry::join`](crate::task::TaskRegistry::join) does.
    pub(crate) fn new(world: Arc<World>, tasks: Box<dyn TaskCatalogue>, seed: u64) -> Self {
        let settings = &world.settings;
        let row = |(tag, response): (&String, &Response)| {
            let suppresses = response.suppresses.iter().map(|tag| Tag::new(tag)).collect();
            (
                Tag::new(tag),
                ResponseRow { tag: Tag::new(tag), response: response.clone(), suppresses },
            )
        };
        let blast = |kind: &StimulusKind| {
            Some((
                Tag::new(&kind.tag),
                (kind.weapon.clone().filter(|_| kind.blast > 0.0)?, kind.blast),
            ))
        };
        let responses = settings.response.iter().map(row).collect();
        let blasts = settings.stimulus.values().filter_map(blast).collect();
        let sense_profiles = SenseProfiles::new(settings);
        let bus_lines = BusLines::new(&world);
        Self { world, tasks, seed, sense_profiles, bus_lines, responses, blasts }
    }

    /// The content's tuning of type `T`, if that is registered.
    pub fn tuning<T: Any>(&self) -> Option<&T> {
        self.tasks.tuning(TypeId::of::<T>())?.downcast_ref()
    }

    /// Checks a task's name and parameters, and those of every task that it names.
    pub fn check_task(&self, spec: &TaskSpec) -> Result<(), String> {
        self.tasks.check(spec, &self.world)
    }

    /// The name of a running task, from its tag.
    pub fn task_name(&self, task: Tag) -> &'static str {
        self.tasks.running_task_name(task)
    }

    /// The tag of the most specific row that covers `stimulus` and whose condition holds.
    pub(crate) fn find_response(&self, stimulus: Tag, situation: &Situation) -> Option<Tag> {
        let mut rows = self.world.tags.lineage(stimulus).filter_map(|tag| self.responses.get(&tag));
        rows.find(|row| situation.meets(row.response.when.as_ref())).map(|row| row.tag)
    }

    /// The row with this tag. If a reload has removed it, the result is a blank row that does
    /// nothing.
    pub(crate) fn response_row(&self, tag: Tag) -> &ResponseRow {
        static BLANK: LazyLock<ResponseRow> = LazyLock::new(|| {
            let response = serde_json::from_str("{}").expect("every key has a default");
            ResponseRow { tag: Tag::new(""), response, suppresses: Vec::new() }
        });
        self.responses.get(&tag).unwrap_or_else(|| &BLANK)
    }

    /// The weapon's name and the radius in metres of a stimulus's blast, if it has one.
    pub fn blast(&self, stimulus: Tag) -> Option<(&str, f32)> {
        self.blasts.get(&stimulus).map(|(weapon, radius)| (weapon.as_str(), *radius))
    }
}
