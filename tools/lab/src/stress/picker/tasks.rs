//! Draws a random task with random parameters, which may include further tasks.

use serde_json::{Value, json};
use townsfolk::{Channel, Command, TaskSpec};

use super::{OPTIONAL_CHANCE, Picker};

/// How deep random tasks are nested within one another.
const MAX_NESTING: usize = 2;

/// Draws a parameter's value. The number is how deep any tasks within the value may be nested.
type Parameter = fn(&mut Picker, usize) -> Value;

/// The parameters of the built-in tasks, by their names. A task is offered each one, and keeps
/// those that it accepts.
const PARAMETERS: &[(&[&str], Parameter)] = &[
    (&["to", "at"], |picker, _| picker.destination()),
    (&["from", "flee", "direction"], |picker, _| json!(picker.position())),
    (&["who", "target", "by"], |picker, _| picker.person()),
    (&["vehicle", "pursue", "alongside"], |picker, _| picker.vehicle()),
    (&["place", "from"], |picker, _| picker.place()),
    (&["link"], |picker, _| picker.link()),
    (&["seconds", "patience", "delay"], |picker, _| picker.seconds()),
    (&["radius", "within", "distance", "aside"], |picker, _| {
        picker.json_one_of([0.0, 0.3, 2.0, 9.0, 1e3])
    }),
    (&["speed", "haste"], |picker, _| picker.json_one_of([0.1, 1.0, 5.0, 100.0])),
    (&["point", "seat", "times", "wanted", "abreast"], |picker, _| {
        picker.json_one_of([0, 1, 2, 5, 1000])
    }),
    (&["force", "reverse", "siren", "succeeds", "at_once", "rides"], |picker, _| picker.flag()),
    (&["gait"], |picker, _| picker.gait()),
    (&["posture"], |picker, _| {
        picker.json_one_of(["upright", "crouched", "seated", "hands_up", "lying"])
    }),
    (&["end"], |picker, _| {
        picker.json_one_of(["pull_over", "stop", "park", "pick_up", "drop_off", "off_road"])
    }),
    (&["manoeuvre"], |picker, _| {
        picker.json_one_of(["stop", "turn_round", "brake", "reverse", "swerve", "burnout", "rev"])
    }),
    (&["shove"], |picker, _| json!({ "push": picker.vector() })),
    (
        &["intent"],
        |picker, _| json!({ "move": { "target": picker.position(), "gait": picker.gait() } }),
    ),
    (&["task", "then", "otherwise", "secondary", "movement", "animation"], |picker, depth| {
        picker.inner_task(depth)
    }),
    (&["steps"], |picker, depth| json!([picker.inner_task(depth), picker.inner_task(depth)])),
    (&["options"], |picker, depth| json!([{ "task": picker.inner_task(depth) }])),
];

impl Picker<'_> {
    /// Draws any registered task, with some of its parameters drawn at random.
    pub fn task(&mut self) -> Value {
        self.task_within(MAX_NESTING)
    }

    fn inner_task(&mut self, depth: usize) -> Value {
        depth.checked_sub(1).map_or(json!("wander"), |depth| self.task_within(depth))
    }

    fn task_within(&mut self, depth: usize) -> Value {
        let Some(mut task) = self.element(&self.town.tasks()) else { return Value::Null };
        // A task's example refers to things in a test's world, so the parameters that it has are
        // redrawn first.
        for is_in_example in [true, false] {
            for (key, make) in PARAMETERS.iter().flat_map(|it| it.0.iter().map(|&key| (key, it.1)))
            {
                let chance = if is_in_example { 0.9 } else { OPTIONAL_CHANCE };
                if task.parameters().contains_key(key) == is_in_example
                    && self.random.chance(chance)
                {
                    let changed = task.clone().with(key, make(self, depth));
                    if self.accepts(&changed) || is_in_example && !self.accepts(&task) {
                        task = changed;
                    }
                }
            }
        }
        if task.name() == "drive" && self.random.chance(0.5) {
            // The example of `drive` has `to`, which rules out every other aim.
            let aim = self.one_of(["flee", "pursue", "alongside", "manoeuvre"]);
            let parameter = PARAMETERS.iter().find(|it| it.0.contains(&aim));
            task = TaskSpec::named("drive").with(aim, parameter.map(|it| it.1(self, depth)));
        }
        json!(task)
    }

    /// Whether the town would accept an order for this task.
    fn accepts(&self, task: &TaskSpec) -> bool {
        self.town.check(&Command::order("anyone", Channel::Primary, task.clone())).is_ok()
    }
}
