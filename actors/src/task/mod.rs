//! The contract that every behaviour implements.
//!
//! A [`Task`] is a state machine. The runtime gives it a [`Signal`], it acts through its
//! [`TaskContext`], and it answers with a [`Step`].

mod catalogue;
mod context;
mod destination;
mod drive_spec;
mod places;
mod registry;
mod runtime_tasks;
mod saved;
mod signal;
mod step;
mod task_box;
mod tunings;
mod views;

use std::sync::Arc;

pub(crate) use catalogue::build_task;
pub use context::TaskContext;
pub use destination::Destination;
pub use drive_spec::DriveSpec;
pub use places::{Kind, Places};
pub use registry::TaskRegistry;
pub use runtime_tasks::{Controlled, Dead, Idle, Retired, Steered};
pub use saved::LostTask;
pub(crate) use saved::{RunState, SavedTask};
use serde::{Serialize, de::DeserializeOwned};
pub use signal::{Signal, VehicleNews};
pub use step::Step;
pub(crate) use step::{NextTask, StepKind};
pub use task_box::TaskBox;
use townsfolk_messages::{AgentId, channel::Channel, order::TaskSpec};
pub use townsfolk_world::{lod::tier::Tier, places::Place};
pub use tunings::{BoardingTuning, RoutineTuning, up_to};
pub use views::{
    Body, Buses, Claims, Combat, Cover, Crew, Day, Duty, Facts, Health, Host, MAX_SPREAD, Others,
    RideState, Senses, Site, Tactic, Threat, Vehicles, Ways, Wielding,
};

pub use crate::npc::Seat;

/// The name of the task that crosses a link.
pub const TRAVERSE: &str = "traverse";
/// The name of the task that uses a scenario point.
pub const USE_SCENARIO: &str = "use_scenario";
/// The name of the task that carries out an NPC's appointment.
pub const ROUTINE: &str = "routine";
/// The name of the task that drives a vehicle.
pub const DRIVE: &str = "drive";
/// The name of the task that gets into a vehicle.
pub const ENTER_VEHICLE: &str = "enter_vehicle";
/// The name of the task that gets out of a vehicle.
pub const LEAVE_VEHICLE: &str = "leave_vehicle";
/// The name of the task of a person who is in a vehicle's crew.
pub const CREW: &str = "crew";
/// The name of the task with which an officer arrests a culprit.
pub const ARREST: &str = "arrest";
/// The name of the task of fighting.
pub const FIGHT: &str = "fight";

/// The name of the task that takes a person back to its post.
pub const RETURN_TO_POST: &str = "return_to_post";

/// The name of the task of a person who lies unconscious.
pub const KNOCKED_OUT: &str = "knocked_out";

/// The task that frames show while an NPC waits to be restarted. No code runs behind it.
pub const RECOVERING: &str = "recovering";

/// A behaviour: a serialisable struct that is told what happens, and answers with its next step.
///
/// A task's fields are its parameters and its whole state. To let content and orders name the task,
/// give each field that is not a parameter `#[serde(default)]`, and list it in
/// [`STATE`](Self::STATE).
///
/// However a task ends, the runtime releases its claims, withdraws its requests and stops its
/// movement. A panic in a task undoes the turn and restarts the agent. To keep the town
/// deterministic, a task must read nothing but its own fields, its signal and its context.
pub trait Task: Serialize + DeserializeOwned + Send + 'static {
    /// The name under which the task is registered, ordered, saved and reported.
    const NAME: &'static str;

    /// The fields that are state and not parameters. Content and orders may not set them, and
    /// frames do not show them. The task should leave every other field as it was given.
    const STATE: &'static [&'static str] = &[];

    /// Whether the task is a physical reaction, such as a fall.
    ///
    /// When such a task is ordered or invited, it runs with the physical rank. On any channel but
    /// the primary one it fails as `not_primary`. When it succeeds with no successor, the person is
    /// steady again.
    const IS_PHYSICAL: bool = false;

    /// Example parameters with which the task can be ordered, as a JSON object. They may name the
    /// place `bench`, the link `door`, the person `friend` and the vehicle `car`.
    const EXAMPLE: &'static str = "{}";

    /// Checks whether the task can begin, before its first signal. If this returns an error, the
    /// task fails with that reason.
    fn ready(&self, _context: &mut TaskContext) -> Result<(), &'static str> {
        Ok(())
    }

    /// Reacts to one signal, and says what to do next.
    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step;

    /// A word for the stage that the task is at, which frames show to the game.
    fn phase(&self) -> &'static str {
        ""
    }

    /// Checks the task's parameters, before an order or a world that names it is accepted.
    fn check(&self, _places: Places) -> Result<(), String> {
        Ok(())
    }

    /// The tasks among this task's parameters. They are checked when it is.
    fn named_tasks(&self) -> Vec<&TaskSpec> {
        Vec::new()
    }

    /// The task to run once an interruption of this one is over, or `None` if it cannot be resumed.
    /// The returned task starts afresh. If it claims the place that this task held, it may find
    /// that the point was kept for it. If a resumed task at once starts the same child as it had, that
    /// child is resumed too.
    fn resume(&self) -> Option<Self> {
        None
    }

    /// Whether a place may call the person away from this task now. It is only asked of a person's
    /// default behaviour.
    fn is_at_leisure(&self) -> bool {
        false
    }

    /// Whether the person is standing at a post. If a response or a blow interrupts such a task, the
    /// person walks back and faces the same way before it goes on.
    fn holds_a_post(&self) -> bool {
        false
    }

    /// The name of a place whose call to a gathering the task is waiting for. The task then gets
    /// [`Signal::Invited`], whatever its rank.
    fn awaited_place(&self) -> Option<&str> {
        None
    }

    /// The leader of the group that the person is in while it runs this task. If a fright interrupts the
    /// task, the person stays with that leader.
    fn group_leader(&self) -> Option<AgentId> {
        None
    }
}

/// A task's settings, which designers set in the content's table `[task.NAME]`.
pub trait Tuning: DeserializeOwned + Clone + Send + Sync + 'static {
    /// The name of the table.
    const NAME: &'static str;

    /// Checks the settings against the world.
    fn check(&self, _places: Places) -> Result<(), String> {
        Ok(())
    }

    /// The tasks that the settings name. They are checked when the settings are.
    fn named_tasks(&self) -> Vec<&TaskSpec> {
        Vec::new()
    }
}

/// The object-safe form of [`Task`], which lets the runner hold tasks of any type.
pub(crate) trait AnyTask: Send {
    fn name(&self) -> &'static str;
    /// Steps the task, after checking that it may run on its channel and that it is ready to begin.
    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step;
    fn phase(&self) -> &'static str;
    fn check(&self, places: Places) -> Result<(), String>;
    fn resume(&self) -> Option<TaskBox>;
    fn named_tasks(&self) -> Vec<&TaskSpec>;
    fn is_physical(&self) -> bool;
    fn is_at_leisure(&self) -> bool;
    fn holds_a_post(&self) -> bool;
    fn awaited_place(&self) -> Option<&str>;
    fn group_leader(&self) -> Option<AgentId>;
    /// The task's fields, as MessagePack.
    fn save(&self) -> Result<Vec<u8>, rmp_serde::encode::Error>;
    /// The task's parameters as a JSON object, if it has any.
    fn parameters(&self) -> Option<Arc<str>>;
}

impl<T: Task> AnyTask for T {
    fn name(&self) -> &'static str {
        T::NAME
    }

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        if T::IS_PHYSICAL && context.channel() != Channel::Primary {
            return Step::fail("not_primary");
        }
        if matches!(signal, Signal::Started)
            && let Err(reason) = self.ready(context)
        {
            return Step::fail(reason);
        }
        Task::step(self, signal, context)
    }

    fn named_tasks(&self) -> Vec<&TaskSpec> {
        Task::named_tasks(self)
    }

    fn is_physical(&self) -> bool {
        T::IS_PHYSICAL
    }

    fn is_at_leisure(&self) -> bool {
        Task::is_at_leisure(self)
    }

    fn holds_a_post(&self) -> bool {
        Task::holds_a_post(self)
    }

    fn awaited_place(&self) -> Option<&str> {
        Task::awaited_place(self)
    }

    fn group_leader(&self) -> Option<AgentId> {
        Task::group_leader(self)
    }

    fn phase(&self) -> &'static str {
        Task::phase(self)
    }

    fn check(&self, places: Places) -> Result<(), String> {
        Task::check(self, places)
    }

    fn resume(&self) -> Option<TaskBox> {
        Task::resume(self).map(TaskBox::new)
    }

    fn save(&self) -> Result<Vec<u8>, rmp_serde::encode::Error> {
        rmp_serde::to_vec_named(self)
    }

    fn parameters(&self) -> Option<Arc<str>> {
        // Going by way of text keeps an `f32` of 0.1 from becoming 0.10000000149.
        let text = serde_json::to_vec(self).ok()?;
        let mut fields: serde_json::Map<_, _> = serde_json::from_slice(&text).ok()?;
        fields.retain(|key, value| !T::STATE.contains(&key.as_str()) && !value.is_null());
        (!fields.is_empty()).then(|| serde_json::Value::Object(fields).to_string().into())
    }
}
