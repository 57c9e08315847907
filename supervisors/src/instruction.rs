//! The host's commands in the form in which the city carries them out: checked, and with most names
//! resolved to ids.

use std::{any::Any, fmt, sync::Arc};

use glam::Vec3;
use townsfolk_actors::{routine::RoutineState, static_data::StaticData};
use townsfolk_content::{Exclusion, FactValue, Restriction, geometry::Bounds};
use townsfolk_messages::{
    AgentId, Name, ObserverId, PlaceId, Ticket, TimeOfDay,
    agent_command::{AgentCommand, AgentCommandEnvelope},
    ecology::Coverage,
    fault::{FaultSite, Phase, Supervisor},
    identity::Identity,
    interrupt::Stimulus,
    note::Note,
    order::TaskSpec,
    perception::Relation,
    request::QuestionKind,
    tag::Tag,
};
use townsfolk_traffic::{VehiclePlacement, VehicleSpec};
use townsfolk_world::{changes::WorldDiff, lod::observer::ViewCone, nav::Block};

/// The most observers that a town may have.
pub const MAX_OBSERVERS: usize = 1024;
/// The most chunks in one world, and also the most areas that await the host's collision geometry.
pub const MAX_CHUNKS: usize = 4096;

/// A command or a world's source, as the host gave it. The supervisors only pass it on. The library
/// reads it to write saves and recordings.
pub type OpaquePayload = Arc<dyn Any + Send + Sync>;

/// A command that waits for the next tick.
#[derive(Debug)]
pub struct QueuedCommand {
    pub ticket: Ticket,
    pub instruction: Instruction,
    /// The command as the host gave it.
    pub payload: OpaquePayload,
}

/// What a save or a recording needs in order to send a command again.
#[derive(Clone)]
pub struct ResendableCommand {
    pub ticket: Ticket,
    /// The id of the new agent, if the command is a spawn.
    pub spawned: Option<AgentId>,
    pub payload: OpaquePayload,
}

impl QueuedCommand {
    pub fn to_resendable(&self) -> ResendableCommand {
        let spawned = self.instruction.spawned();
        let payload = self.payload.clone();
        ResendableCommand { ticket: self.ticket, spawned, payload }
    }
}

/// A checked command. Most variants mirror the public `Command` of the same name, whose
/// documentation describes them. Where a variant has a name and an `Option`, `None` removes the
/// thing with that name.
#[derive(Debug)]
pub enum Instruction {
    Spawn(Box<PersonSpawn>),
    Despawn(CommandTarget),
    /// A command that is sent to an agent as mail, for the agent to carry out.
    AgentCommand(CommandTarget, Arc<AgentCommandEnvelope>),
    Note(CommandTarget, Note),
    Evict(PlaceId),
    Stimulus(Stimulus),
    /// Adds or moves an observer, or removes it if there is no position.
    SetObserver(ObserverId, Option<Vec3>),
    SetFact(FactHolder, String, FactValue),
    Serve(Vec<QuestionKind>),
    Lock(PlaceId, bool),
    Block(String, Option<Block>),
    SetCoverage(PlaceId, Coverage),
    Exclude(String, Option<Exclusion>),
    Switch(String, bool),
    SetInfluence(f32),
    ReportMotion(bool),
    SetPeople(u32),
    SetLimit(u32),
    SetDensity(Option<Name>, f32),
    Fill,
    /// Sets or removes an observer's view cone.
    SetView(ObserverId, Option<ViewCone>),
    Pin(CommandTarget, bool),
    /// Forces the regions in an area to be loaded (`true`) or unloaded (`false`), or stops forcing
    /// them.
    ForceArea(Bounds, Option<bool>),
    /// Marks a named area as lacking the host's collision geometry, or confirms it if there are no
    /// bounds.
    AwaitCollision(String, Option<Bounds>),
    /// Sets the game clock's scale, and whether it is paused.
    SetClock(Option<f64>, Option<bool>),
    SkipTime(TimeSkip),
    /// Moves the town to another world.
    ChangeWorld(WorldChange),
    /// A change of a chunk that an earlier `ChangeWorld` of this tick has included. All that is left
    /// to do is its [`WorldChange::collision`].
    MergedChunk(Option<(String, Option<Bounds>)>),
    ForceRegion(Vec3, Option<bool>),
    Fault {
        target: CommandTarget,
        site: FaultSite,
        times: u32,
    },
    FaultRegion(Vec3, Phase),
    FaultSupervisor(Supervisor),
    SetFaults(u32),
    /// Answers a request to test sight lines, or extends its deadline.
    AnswerSightLines(AgentCommand),
    Pardon(CommandTarget),
    /// Sets how the first faction regards the second. The flag sets the same relation in the other
    /// direction too.
    SetRelation([Tag; 2], Relation, bool),
    SetDifficulty(f32),
    OpenDoor(PlaceId, bool),
    /// Makes the first agent perform the action with this tag, optionally on the second.
    PerformAction(CommandTarget, Tag, Option<CommandTarget>),
    SpawnVehicle(Box<CheckedVehicleSpawn>),
    SetVehicles(u32),
    TakeWheel(CommandTarget, bool),
    Restrict(String, Option<Restriction>),
    /// A saved command that is no longer valid, with the id that it would have spawned.
    Obsolete(Option<AgentId>),
    /// A command that waited for a world to be built, and then proved to have this problem.
    Refused {
        spawned: Option<AgentId>,
        problem: String,
    },
}

impl Instruction {
    /// Returns the id of the agent that this instruction spawns, if any.
    pub fn spawned(&self) -> Option<AgentId> {
        match self {
            Self::Spawn(spawn) => Some(spawn.id),
            Self::SpawnVehicle(spawn) => Some(spawn.id),
            Self::Obsolete(id) | Self::Refused { spawned: id, .. } => *id,
            _ => None,
        }
    }

    /// Returns the name of the person that this instruction is for, if it addresses one by name.
    pub(crate) fn target_name(&self) -> Option<&str> {
        let (Self::Despawn(target)
        | Self::AgentCommand(target, _)
        | Self::Note(target, _)
        | Self::Pin(target, _)
        | Self::PerformAction(target, ..)
        | Self::Pardon(target)
        | Self::Fault { target, .. }
        | Self::SetFact(FactHolder::Agent(target), ..)) = self
        else {
            return None;
        };
        if let CommandTarget::Named(name) = target { Some(name) } else { None }
    }

    /// Whether this instruction may change how many people or vehicles are wanted, or how many
    /// there are.
    pub(crate) fn affects_population(&self) -> bool {
        matches!(
            self,
            Self::SetPeople(_)
                | Self::SetVehicles(_)
                | Self::SetLimit(_)
                | Self::SetDensity(..)
                | Self::Despawn(_)
                | Self::ChangeWorld(WorldChange {
                    diff: WorldDiff { has_new_settings: true, .. },
                    ..
                })
                | Self::ForceRegion(..)
                | Self::ForceArea(..)
        )
    }
}

/// A person that the host spawns.
#[derive(Debug)]
pub struct PersonSpawn {
    pub id: AgentId,
    pub position: Vec3,
    /// The heading, in radians anticlockwise from east.
    pub heading: Option<f32>,
    pub identity: Option<Arc<Identity>>,
    /// The task to run when the person has nothing else to do, if it is not the world's default.
    pub behaviour: Option<Arc<TaskSpec>>,
    /// The person's home, work and routine, if it has any of them.
    pub routine_state: Option<RoutineState>,
}

/// How far the game clock is to jump ahead.
#[derive(Clone, Copy, Debug)]
pub enum TimeSkip {
    /// This many seconds of the game clock.
    By(u64),
    /// To the next time that the clock shows this.
    To(TimeOfDay),
}

/// The world that a town is to move to.
pub struct WorldChange {
    pub static_data: Arc<StaticData>,
    /// How that world differs from the one that the town is in until then.
    pub diff: WorldDiff,
    /// What the library built that world from.
    pub world_source: OpaquePayload,
    /// The name of the chunk that was added or removed, with the area in which it awaits the host's
    /// collision geometry, if it does.
    pub collision: Option<(String, Option<Bounds>)>,
}

impl fmt::Debug for WorldChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Revision").finish_non_exhaustive()
    }
}

/// The agent that a command is for.
#[derive(Debug)]
pub enum CommandTarget {
    Agent(AgentId),
    /// The cluster that owns a place.
    Place(PlaceId),
    /// Whichever person has this name when the command takes effect.
    Named(String),
}

/// What a fact is about.
#[derive(Debug)]
pub enum FactHolder {
    World,
    Faction(Name),
    Agent(CommandTarget),
}

/// A vehicle that the host spawns.
#[derive(Debug)]
pub struct CheckedVehicleSpawn {
    pub id: AgentId,
    pub spec: VehicleSpec,
    pub placement: VehiclePlacement,
    /// Whether the vehicle has a driver who is not an agent.
    pub has_stand_in: bool,
    /// Whether the host moves the vehicle's body.
    pub is_hosted: bool,
}
