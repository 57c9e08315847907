#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod builder;
mod command;
mod error;
mod event;
mod frame;
mod ids;
mod town;
mod world;

pub mod task {
    //! The contract for a game's own tasks. The built-in ones use nothing else.

    pub use townsfolk_actors::task::{
        Body, Claims, Places, Senses, Signal, Step, Task, TaskContext, Tuning, Ways,
    };
    pub use townsfolk_behaviours::{Progress, Walk};
    pub use townsfolk_content::Span;
    pub use townsfolk_messages::{
        Random,
        claim::{ClaimId, Refused},
        intent::MoveEnd,
        interrupt::Interrupt,
        note::Note,
    };
}

pub use builder::TownBuilder;
pub use command::{Command, Spawn, Subject, go_to, use_scenario};
pub use error::Error;
pub use event::{Event, EventKind, Slot};
pub use frame::{Frame, Person, TierCounts};
pub use glam::{Vec2, Vec3};
pub use town::{Audit, Snapshot, Town};
pub use townsfolk_behaviours::Destination;
pub use townsfolk_content::decode_text;
pub use townsfolk_messages::{
    AgentId, AgentKind, Cause, ObserverId, Tag, Tick, Ticket, TimeOfDay,
    claim::ClaimEnd,
    fault::{FaultSite, Phase},
    intent::{Gait, Intent},
    order::{Exit, Outcome, TaskSpec},
};
pub use townsfolk_supervisors::Totals;
pub use townsfolk_world::{
    places::{Place, ScenarioPoint},
    tier::Tier,
};
pub use world::{PlaceSpec, World, WorldBuilder};
