//! The commands that a game sends to a town, and helpers that build the most common tasks.

mod checker;
mod lease;
mod pose;
mod quest;
mod resolve;
mod shorthands;
mod spawn;
mod strike;
mod values;
mod vehicle;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::{optional_point, point, points};
use townsfolk_messages::{TimeOfDay, perception::Relation};

use crate::{
    AgentId, Answer, Channel, Chunk, Coverage, Destination, FactValue, FaultSite, Gait, ObserverId,
    Phase, QuestionKind, RequestId, Supervisor, TaskSpec,
};

pub use lease::Lease;
pub use pose::PoseReport;
pub use quest::Override;
pub use spawn::Spawn;
pub use strike::Strike;
pub(crate) use values::check_range;
pub use vehicle::VehicleSpawn;

/// An instruction from the game to the town. It takes effect at the start of the next tick, and
/// ends in exactly one [`EventKind::Finished`](crate::EventKind::Finished).
///
/// In JSON, a command is an object whose `command` key holds the variant's name in snake case.
///
/// A variant never gains fields, so it is safe to write one out in full. New options come as new
/// variants, or as methods of a builder such as [`Spawn`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's text describes its fields")]
pub enum Command {
    /// Adds a person. The command fails as `name_taken`, or as `over_budget` if the town is at
    /// `population.limit`.
    Spawn(Spawn),
    /// Adds a vehicle. The command fails as `name_taken`, as `no_room`, or as `over_budget` if the
    /// town is at `traffic.limit`.
    ///
    /// A vehicle accepts `Despawn`, `Fault`, `TakeBody`, `ReturnBody`, `Pose`, `Cancel`, and an
    /// `Order` to [`drive`].
    SpawnVehicle(VehicleSpawn),
    /// Hands the driving of a vehicle to the game, whatever its driver or an order asks for. If
    /// `taken` is false, the game hands it back.
    TakeWheel {
        vehicle: Subject,
        #[serde(default = "yes")]
        taken: bool,
    },
    /// Changes how many ambient vehicles are kept on the roads.
    SetVehicles { count: u32 },
    /// Lowers the speed limit on every lane that runs through `outline`. A limit of 0 closes those
    /// lanes. This replaces any restriction of the same name.
    Restrict {
        name: String,
        #[serde(deserialize_with = "points")]
        outline: Vec<Vec3>,
        #[serde(default)]
        speed_kmh: f32,
    },
    /// Lifts the restriction with this name.
    Unrestrict { name: String },
    /// Removes an agent for good. Removing the cluster of a place revokes its grants and closes the
    /// place.
    Despawn { agent: Subject },
    /// Changes a person's attributes. Fields that are `None` stay as they are, and an empty
    /// `faction` takes the person out of its faction.
    Amend {
        agent: Subject,
        essential: Option<bool>,
        game_tag: Option<u64>,
        faction: Option<String>,
        tags: Option<Vec<String>>,
        armour: Option<f32>,
        armed: Option<bool>,
    },
    /// Hits a person. The command fails as `dead` if the person is dead already.
    Strike(Strike),
    /// Sets a person's health, from 0 to 1. A health of 0 kills the person, and any other value
    /// revives a dead one.
    SetHealth { agent: Subject, health: f32 },
    /// Makes a person drop what it is doing on `channel` and run `task`. The command's result is
    /// that task's exit.
    ///
    /// Here and in `Cancel` and `Steer`, `mission` names the [`Lease`] that the person is under.
    Order {
        agent: Subject,
        task: TaskSpec,
        #[serde(default)]
        channel: Channel,
        mission: Option<String>,
    },
    /// Ends a person's tasks on one channel, or on all if `channel` is `None`. The person returns
    /// to its default behaviour.
    Cancel { agent: Subject, channel: Option<Channel>, mission: Option<String> },
    /// Makes a person head for `position`, or stand still if that is `None`. If several are sent
    /// for one person in one tick, the newest wins. Two seconds after stopping, the person returns
    /// to its own behaviour.
    Steer {
        agent: Subject,
        #[serde(default, deserialize_with = "optional_point")]
        position: Option<Vec3>,
        #[serde(default)]
        gait: Gait,
        mission: Option<String>,
    },
    /// Sends a [`Note`](crate::task::Note) to a person's tasks.
    Note {
        agent: Subject,
        topic: String,
        #[serde(default)]
        value: u64,
    },
    /// Moves a person instantly. A walking person walks on from the new position, and a seated
    /// person's task is cancelled.
    Teleport {
        agent: Subject,
        #[serde(deserialize_with = "point")]
        position: Vec3,
        heading: Option<f32>,
    },
    /// Puts a person under a mission's control. If that mission has the person already, this
    /// changes the terms of its lease.
    TakeControl(Lease),
    /// Makes a lease end `seconds` from now. The default is the lease's own length.
    Renew { agent: Subject, mission: String, seconds: Option<f32> },
    /// Ends a lease. The person goes back to whatever the mission interrupted.
    HandBack { agent: Subject, mission: String },
    /// Makes the game responsible for moving this agent's body. The game gets the agent's intents
    /// as requests, and reports back with `Pose`.
    TakeBody { agent: Subject },
    /// Gives a body back to the built-in mover, which carries on from the last reported pose.
    ReturnBody { agent: Subject },
    /// Reports the position of a body that the game has taken.
    Pose(PoseReport),
    /// Declares which kinds of question the game answers. All other kinds get built-in answers.
    Serve { kinds: Vec<QuestionKind> },
    /// Answers a request. A late or repeated answer changes nothing, and is cancelled as `stale`.
    Answer { request: RequestId, revision: u32, answer: Answer },
    /// Moves a request's deadline to `seconds` from now.
    Extend { request: RequestId, seconds: f32 },
    /// Sets a fact that the world declares. The fact is about `agent` or about `faction`; if both
    /// are `None`, it is about the world.
    SetFact { name: String, value: FactValue, agent: Option<Subject>, faction: Option<String> },
    /// Locks or unlocks a link: a door, a ladder or a jump. People on their way to a locked link
    /// find another route or give up.
    Lock {
        link: String,
        #[serde(default = "yes")]
        locked: bool,
    },
    /// Makes the ground within `outline` unwalkable, from the outline's lowest corner up to
    /// `height` (2 m by default). This replaces any block of the same name. A town may have 1,024
    /// blocks, each up to 256 m across.
    Block {
        name: String,
        #[serde(deserialize_with = "points")]
        outline: Vec<Vec3>,
        height: Option<f32>,
    },
    /// Removes the block with this name.
    Unblock { name: String },
    /// Revokes every grant of a place, which sends its users away.
    Evict { place: String },
    /// Reports the state of the game object that a place stands for.
    SetCoverage { place: String, coverage: Coverage },
    /// Closes every place that has a point within `outline`, and sends its users away. The volume
    /// reaches `height` metres up from its lowest corner, or covers every level if that is `None`.
    /// This replaces any volume of the same name.
    Exclude {
        name: String,
        #[serde(deserialize_with = "points")]
        outline: Vec<Vec3>,
        height: Option<f32>,
    },
    /// Removes the exclusion volume with this name.
    Unexclude { name: String },
    /// Switches a kind or a group of places on or off. Switching them off sends their users away.
    Switch { name: String, on: bool },
    /// Breaks up the gatherings within `radius` metres of any player, and stops new ones from
    /// starting there. A radius of 0 ends the effect.
    SetInfluence { radius: f32 },
    /// Turns on or off the event for each revision of a motion intent, which a
    /// [`MotionAdapter`](crate::MotionAdapter) needs.
    ReportMotion {
        #[serde(default = "yes")]
        on: bool,
    },
    /// Makes one of the world's `stimulus` kinds, such as a gunshot, happen at `position`. The
    /// default `radius` is that of the kind.
    Stimulus {
        kind: String,
        #[serde(deserialize_with = "point")]
        position: Vec3,
        radius: Option<f32>,
    },
    /// Makes a person perform one of the world's `action`s, optionally on a `victim`, so that
    /// others can notice it.
    Act { agent: Subject, action: String, victim: Option<Subject> },
    /// Changes how hard a person is to see. Fields that are `None` stay as they are. `visibility`
    /// is from 0 to 10.
    Conceal {
        agent: Subject,
        stealthy: Option<bool>,
        crouched: Option<bool>,
        visibility: Option<f32>,
    },
    /// Makes a person drop its current threat. With `forget`, the person also forgets the crimes
    /// that it knows of.
    Calm {
        agent: Subject,
        #[serde(default)]
        forget: bool,
    },
    /// Makes everyone forget what a person has done so far, and ends the alert about that person.
    Pardon { agent: Subject },
    /// Sets how `faction` regards the faction `toward`. Unless `mutual` is false, the same relation
    /// is set in the other direction.
    SetRelation {
        faction: String,
        toward: String,
        relation: Relation,
        #[serde(default = "yes")]
        mutual: bool,
    },
    /// Scales everyone's aggression, skill and defence by `factor`, from 0.1 to 10. This overrides
    /// `combat.difficulty`.
    SetDifficulty { factor: f32 },
    /// Holds a door open, so that sight and sound pass through it. If `open` is false, the door is
    /// again open only while someone passes.
    Open {
        link: String,
        #[serde(default = "yes")]
        open: bool,
    },
    /// Adds or moves an observer, which is usually a camera. Tiers and the loading of regions
    /// depend on the distance to the nearest observer. A town may have 1,024.
    SetObserver {
        #[serde(default)]
        observer: ObserverId,
        #[serde(deserialize_with = "point")]
        position: Vec3,
    },
    /// Removes an observer. When none is left, every region is loaded and everyone is in the far
    /// tier.
    RemoveObserver { observer: ObserverId },
    /// Gives an observer a view cone, `angle` radians wide and centred on `heading`. If `heading`
    /// is `None`, the observer sees all round.
    SetView {
        #[serde(default)]
        observer: ObserverId,
        heading: Option<f32>,
        #[serde(default = "right_angle")]
        angle: f32,
    },
    /// Keeps a person in the near tier and its region loaded, or stops doing so if `pinned` is
    /// false. A town may have 1,024 pinned people.
    Pin {
        agent: Subject,
        #[serde(default = "yes")]
        pinned: bool,
    },
    /// Forces every region that the bounding box of `outline` touches to be loaded or unloaded. If
    /// `loaded` is `None`, the observers decide again.
    ForceArea {
        #[serde(deserialize_with = "points")]
        outline: Vec<Vec3>,
        loaded: Option<bool>,
    },
    /// Does what `ForceArea` does, with the outline of one of the world's districts.
    ForceDistrict { district: String, loaded: Option<bool> },
    /// Adds a chunk to the world, replacing any chunk of the same name. With `await_collision`, no
    /// body within the chunk's bounds is in the near tier until the game sends `ConfirmCollision`
    /// with that name.
    ///
    /// `SetChunk`, `RemoveChunk` and `Configure` build a new world. In a town that advances by
    /// itself, they take effect once that is done. See [`Town::send`](crate::Town::send).
    SetChunk {
        name: String,
        chunk: Chunk,
        #[serde(default)]
        await_collision: bool,
    },
    /// Takes a chunk out of the world.
    RemoveChunk { name: String },
    /// Applies `toml`, which is written like a `world.toml`, on top of the world's content.
    Configure { toml: String },
    /// Keeps bodies within the bounding box of `outline` out of the near tier, until the game sends
    /// `ConfirmCollision` with the same name.
    AwaitCollision {
        name: String,
        #[serde(deserialize_with = "points")]
        outline: Vec<Vec3>,
    },
    /// Reports that the game has loaded the collision geometry for the area or chunk with this
    /// name.
    ConfirmCollision { name: String },
    /// Changes the speed of the game clock, or pauses it. Fields that are `None` stay as they are.
    /// People keep walking while the clock is paused.
    SetClock { scale: Option<f64>, paused: Option<bool> },
    /// Moves the game clock forward, either by `minutes` or `to` a time of day. People drop what
    /// they were doing, and appear where their routines would have taken them.
    SkipTime { minutes: Option<f64>, to: Option<TimeOfDay> },
    /// Replaces a person's routine, home, workplace or archetype for a quest. A person may have 16
    /// overrides at once.
    Override(Override),
    /// Ends a quest's override. The command fails as `unknown_quest` if the person has none from
    /// that quest.
    EndOverride { agent: Subject, quest: String },
    /// Adds `count` of an item to a person's possessions, or takes some away if `count` is
    /// negative. The command fails as `too_few` or `too_many`.
    Give { agent: Subject, item: String, count: i32 },
    /// Scales the population density of a district by `factor`, or that of the whole world if
    /// `district` is `None`.
    SetDensity { district: Option<String>, factor: f32 },
    /// Changes `population.limit`. Only passers-by are removed to meet a lower limit.
    SetLimit { limit: u32 },
    /// Spawns the whole wanted population at once, even where an observer can see it. Send it
    /// behind a loading screen.
    Fill {},
    /// Changes how many ambient people are kept on the streets.
    SetPeople { count: u32 },
    /// Forces the region at `position` to be loaded or unloaded. If `loaded` is `None`, the
    /// observers decide again.
    ForceRegion {
        #[serde(deserialize_with = "point")]
        position: Vec3,
        loaded: Option<bool>,
    },
    /// Makes an agent panic at `site`, to test recovery. It panics `times` times: once by default,
    /// and at most 100.
    Fault {
        agent: Subject,
        #[serde(default)]
        site: FaultSite,
        times: Option<u32>,
    },
    /// Makes the region at `position` panic in one phase of its tick, to test recovery. The phase
    /// `traffic` fails the sector there, and `junction` the nearest junction.
    FaultRegion {
        #[serde(deserialize_with = "point")]
        position: Vec3,
        phase: Phase,
    },
    /// Makes a supervisor panic, to test recovery. A panic of the city supervisor stops the town.
    FaultSupervisor { supervisor: Supervisor },
    /// Makes this many agents panic in each simulated second. The seed decides which.
    SetFaults { per_second: u32 },
    /// Sets the wanted level of a person or a vehicle, from 0 to 5. The police know where it is at that moment.
    /// Level 0 is a pardon.
    SetWanted { agent: Subject, level: u8 },
    /// Puts a person in a seat at once, for a game that plays its own animation. Seat 0 is the driver's, and
    /// whoever is in the seat is pulled out if `force` is set. A player who takes the wheel gives the game the
    /// vehicle's body, as `TakeBody` does, until the player leaves. The result is that of `enter_vehicle`.
    EnterVehicle {
        agent: Subject,
        vehicle: Subject,
        #[serde(default)]
        seat: u16,
        #[serde(default)]
        force: bool,
    },
    /// Puts a person outside its door at once. The result is that of `leave_vehicle`.
    LeaveVehicle { agent: Subject },
}

fn right_angle() -> f32 {
    std::f32::consts::FRAC_PI_2
}

fn yes() -> bool {
    true
}

impl Command {
    /// Whether sending this command builds a new world.
    pub(crate) fn changes_world(&self) -> bool {
        matches!(self, Self::SetChunk { .. } | Self::RemoveChunk { .. } | Self::Configure { .. })
    }

    pub(crate) fn is_configure(&self) -> bool {
        matches!(self, Self::Configure { .. })
    }

    pub(crate) fn is_a_spawn(&self) -> bool {
        matches!(self, Self::Spawn(_) | Self::SpawnVehicle(_))
    }

    /// Returns the name of the chunk that this command changes, with the new chunk unless the
    /// command removes it.
    pub(crate) fn chunk_edit(&self) -> Option<(&str, Option<&Chunk>)> {
        match self {
            Self::SetChunk { name, chunk, .. } => Some((name, Some(chunk))),
            Self::RemoveChunk { name } => Some((name, None)),
            _ => None,
        }
    }
}

/// The agent that a command is for, given by id or by name. The name of a place stands for that
/// place's cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected an agent's id or name")]
#[non_exhaustive]
pub enum Subject {
    /// The agent with this id.
    Id(AgentId),
    /// The agent that has this name when the command takes effect. If none has, the command fails
    /// as `unknown_name`.
    Name(String),
}

impl From<AgentId> for Subject {
    fn from(id: AgentId) -> Self {
        Self::Id(id)
    }
}

impl From<&str> for Subject {
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

/// Returns the task of walking to a place or a position.
pub fn go_to(to: impl Into<Destination>) -> TaskSpec {
    TaskSpec::named("go_to").with("to", to.into())
}

/// Returns the task of claiming a point of `place`, walking there and staying a while.
pub fn use_scenario(place: &str) -> TaskSpec {
    TaskSpec::named("use_scenario").with("place", place)
}

/// Returns the task of playing the animation `cue`, which takes about `seconds`.
pub fn play(cue: &str, seconds: f32) -> TaskSpec {
    TaskSpec::named("play").with("cue", cue).with("seconds", seconds)
}

/// Returns the task of driving, for a vehicle or for the person at its wheel. Without parameters
/// the vehicle cruises; [`DriveSpec`](crate::task::DriveSpec) lists them.
pub fn drive() -> TaskSpec {
    TaskSpec::named("drive")
}

/// Returns the task of taking a seat in the vehicle with this name or id. Seat 0 is the driver's.
pub fn enter_vehicle(vehicle: impl ToString, seat: u16) -> TaskSpec {
    TaskSpec::named("enter_vehicle").with("vehicle", vehicle.to_string()).with("seat", seat)
}
