#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod adapter;
pub mod authoring;
mod batch;
mod builder;
mod builds;
mod command;
mod current_world;
mod error;
mod event;
mod frame;
mod ids;
pub mod inspect;
mod parallel;
pub mod physics;
pub mod roads;
mod save;
pub mod schedule;
pub mod tasks;
#[doc(hidden)]
pub mod tooling;
mod town;
mod watchdog;
mod world;

#[cfg(feature = "bake")]
pub mod bake {
    //! Bakes walkable ground from a level's raw triangles. This module needs the feature `bake`.

    pub use townsfolk_bake::{BakeError, BakeOptions, bake};
}

pub mod layout {
    //! The parts that a world is made of, in the form in which its files describe them.

    pub use townsfolk_content::{
        ApproachDef, AreaDef, BuildingDef, BuildingUse, Condition, ConflictDef, Control,
        CrossingDef, JunctionDef, LaneArrow, LaneDef, Layout, LinkDef, LinkKind, MAX_VIA_METRES,
        MeshDef, Movement, ObstacleDef, PersonDef, PhaseDef, PlaceDef, Respawn, RoadDef,
        RoadDirection, RoadSign, RoomDef, Side, SolidDef, Turn, TurnDef, WayDef,
    };
}

pub mod task {
    //! Everything that a game needs to write its own tasks. The built-in tasks use nothing else.

    pub use townsfolk_actors::task::{
        Body, Buses, Claims, Combat, Cover, Crew, Day, DriveSpec, Duty, Facts, Health, Host, Kind,
        Others, Places, RideState, Senses, Signal, Site, Step, Tactic, Task, TaskContext, Threat,
        Tuning, VehicleNews, Vehicles, Ways, Wielding,
    };
    pub use townsfolk_behaviours::{Progress, Walk};
    pub use townsfolk_content::{Span, Style};
    pub use townsfolk_messages::{
        Random,
        claim::{ClaimId, Refused},
        combat::DEFENDED,
        contact::{Observation, Sighting},
        impact::Impact,
        intent::{MoveEnd, Passage},
        interrupt::Interrupt,
        motion::Motion,
        note::Note,
        token::Engagement,
    };
}

pub use adapter::{MotionAdapter, MotionRecorder};
pub use batch::Batch;
pub use builder::TownBuilder;
pub use command::{
    Command, Lease, Override, PoseReport, Spawn, Strike, Subject, VehicleSpawn, drive,
    enter_vehicle, go_to, play, use_scenario,
};
pub use error::{Divergence, Error};
pub use event::{Event, EventKind, Slot};
pub use frame::{
    Activity, Alert, Awareness, Changes, Cue, Feed, Frame, Life, LinkState, Memory, Mission,
    Parameters, Person, Pose, Space, StandIn, Suspended, TaskState, TierCounts, Trouble,
    TroubleGroup, Troubles, Vehicle,
};
pub use glam::{Vec2, Vec3};
pub use save::{Recording, Replay, Save, Saving};
pub use town::{Audit, Town};
pub use townsfolk_actors::task::{Destination, Seat};
pub use townsfolk_content::{
    FactValue, Handling, HandlingState, Location, Problem, Problems, Severity, decode_text,
};
pub use townsfolk_messages::{
    AgentId, AgentKind, Cause, Name, ObserverId, Tag, Tick, Ticket, TimeOfDay,
    calendar::{Date, Season, Weekday},
    channel::{Channel, Origin, Rank, Verdict},
    claim::ClaimEnd,
    combat::{AttackResult, CombatMode},
    driving::{
        Authority, AvoidanceState, Controls, DriveEnd, Ending, Indicator, JunctionWait, Manoeuvre,
        Preview, Pursuit, Remedy, RouteState, StopReason,
    },
    ecology::{Coverage, GatheringStage, GatheringState, Generation},
    fault::{FaultSite, Phase, Supervisor},
    impact::{BodyPart, Footing, PhysicsMode, Shove, Vitals},
    intent::{Gait, Intent},
    motion::{MotionIntent, NotReady, Posture},
    order::{Exit, Outcome, TaskSpec},
    perception::{AlertTarget, Alertness, Concealment, Relation},
    request::{Answer, Question, QuestionKind, Request, RequestId},
    routine::TravelMode,
};
pub use townsfolk_supervisors::{
    Totals,
    save::{Loss, LossKind},
    troubles::TroubleKind,
};
pub use townsfolk_world::{
    lod::tier::Tier,
    places::{Place, ScenarioPoint, links::Link},
};
pub use watchdog::Stall;
pub use world::{Chunk, PlaceSpec, World, WorldBuilder};

/// Includes the guides, so that the doctests compile and run their code.
#[cfg(doctest)]
mod guides {
    #[doc = include_str!("../docs/start.md")]
    struct Start;
    #[doc = include_str!("../docs/embedding.md")]
    struct Embedding;
    #[doc = include_str!("../docs/authoring.md")]
    struct Authoring;
    #[doc = include_str!("../docs/writing-a-task.md")]
    struct WritingATask;
    #[doc = include_str!("../docs/frames.md")]
    struct Frames;
    #[doc = include_str!("../docs/roads.md")]
    #[allow(rustdoc::invalid_codeblock_attributes, reason = "a block names its file")]
    struct Roads;
}
