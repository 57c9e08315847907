//! A short way to write each command. A command that has a builder, such as [`Spawn`](crate::Spawn), converts from
//! that instead.

use glam::Vec3;

use super::{Command, Subject};
use crate::{
    Answer, Channel, Chunk, Coverage, FactValue, FaultSite, Gait, ObserverId, Phase, QuestionKind,
    Relation, Request, RequestId, Supervisor, TaskSpec, TimeOfDay,
};

/// Defines functions that each build one variant. An argument fills the field of its name, and the other fields
/// follow in braces.
macro_rules! shorthands {
    ($($name:ident($($argument:ident: $type:ty),*) => $variant:ident { $($field:ident: $value:expr),* } $($doc:literal)?;)*) => {
        impl Command {$(
            #[doc = concat!("Returns a [`", stringify!($variant), "`](Self::", stringify!($variant), ")", $(" that ", $doc,)? ".")]
            pub fn $name($($argument: $type),*) -> Self {
                Self::$variant { $($argument: $argument.into(),)* $($field: $value),* }
            }
        )*}
    };
}

shorthands! {
    take_wheel(vehicle: impl Into<Subject>, taken: bool) => TakeWheel {};
    set_vehicles(count: u32) => SetVehicles {};
    restrict(name: &str, outline: &[Vec3], speed_kmh: f32) => Restrict {};
    unrestrict(name: &str) => Unrestrict {};
    despawn(agent: impl Into<Subject>) => Despawn {};
    set_essential(agent: impl Into<Subject>, essential: bool) => Amend {
        game_tag: None, faction: None, tags: None, armour: None, armed: None
    } "changes only whether a person is essential";
    set_armed(agent: impl Into<Subject>, armed: bool) => Amend {
        essential: None, game_tag: None, faction: None, tags: None, armour: None
    } "changes only whether a person is armed";
    set_health(agent: impl Into<Subject>, health: f32) => SetHealth {};
    steer(agent: impl Into<Subject>, position: Vec3, gait: Gait) => Steer { mission: None } "is for a person who is under no lease";
    note(agent: impl Into<Subject>, topic: &str, value: u64) => Note {};
    teleport(agent: impl Into<Subject>, position: Vec3) => Teleport { heading: None } "keeps the person's heading";
    renew(agent: impl Into<Subject>, mission: &str) => Renew { seconds: None } "renews a lease for its own length";
    hand_back(agent: impl Into<Subject>, mission: &str) => HandBack {};
    take_body(agent: impl Into<Subject>) => TakeBody {};
    return_body(agent: impl Into<Subject>) => ReturnBody {};
    serve(kinds: &[QuestionKind]) => Serve {};
    extend(request: RequestId, seconds: f32) => Extend {};
    lock(link: &str, locked: bool) => Lock {};
    block(name: &str, outline: &[Vec3]) => Block { height: None } "has the default height";
    unblock(name: &str) => Unblock {};
    evict(place: &str) => Evict {};
    set_coverage(place: &str, coverage: Coverage) => SetCoverage {};
    exclude(name: &str, outline: &[Vec3]) => Exclude { height: None } "covers every level";
    unexclude(name: &str) => Unexclude {};
    switch(name: &str, on: bool) => Switch {};
    set_influence(radius: f32) => SetInfluence {};
    report_motion(on: bool) => ReportMotion {};
    crouch(agent: impl Into<Subject>, crouched: bool) => Conceal { stealthy: None, visibility: None } "changes only whether a person crouches";
    set_visibility(agent: impl Into<Subject>, visibility: f32) => Conceal { stealthy: None, crouched: None } "changes only a person's visibility";
    calm(agent: impl Into<Subject>) => Calm { forget: false } "leaves the person its memories";
    pardon(agent: impl Into<Subject>) => Pardon {};
    set_relation(faction: &str, toward: &str, relation: Relation) => SetRelation { mutual: true } "is mutual";
    set_difficulty(factor: f32) => SetDifficulty {};
    open(link: &str, open: bool) => Open {};
    remove_observer(observer: ObserverId) => RemoveObserver {};
    set_view(heading: f32, angle: f32) => SetView { observer: ObserverId(0) } "is for observer 0";
    pin(agent: impl Into<Subject>, pinned: bool) => Pin {};
    force_area(outline: &[Vec3], loaded: Option<bool>) => ForceArea {};
    force_district(district: &str, loaded: Option<bool>) => ForceDistrict {};
    force_region(position: Vec3, loaded: Option<bool>) => ForceRegion {};
    set_chunk(name: &str, chunk: Chunk) => SetChunk { await_collision: false } "awaits no collision geometry";
    remove_chunk(name: &str) => RemoveChunk {};
    configure(toml: &str) => Configure {};
    await_collision(name: &str, outline: &[Vec3]) => AwaitCollision {};
    confirm_collision(name: &str) => ConfirmCollision {};
    set_time_scale(scale: f64) => SetClock { paused: None } "changes only the clock's speed";
    pause_clock(paused: bool) => SetClock { scale: None } "only pauses the clock, or lets it run";
    skip_minutes(minutes: f64) => SkipTime { to: None } "skips so many minutes";
    end_override(agent: impl Into<Subject>, quest: &str) => EndOverride {};
    give(agent: impl Into<Subject>, item: &str, count: i32) => Give {};
    set_density(factor: f32) => SetDensity { district: None } "is for the whole world";
    set_limit(limit: u32) => SetLimit {};
    fill() => Fill {};
    set_people(count: u32) => SetPeople {};
    fault(agent: impl Into<Subject>, site: FaultSite) => Fault { times: None } "makes an agent panic once";
    fault_region(position: Vec3, phase: Phase) => FaultRegion {};
    fault_supervisor(supervisor: Supervisor) => FaultSupervisor {};
    set_faults(per_second: u32) => SetFaults {};
    set_wanted(agent: impl Into<Subject>, level: u8) => SetWanted {};
    enter_vehicle(agent: impl Into<Subject>, vehicle: impl Into<Subject>, seat: u16) => EnterVehicle { force: false } "fails if the seat is taken";
    carjack(agent: impl Into<Subject>, vehicle: impl Into<Subject>) => EnterVehicle { seat: 0, force: true } "pulls out any driver, and takes the wheel";
    leave_vehicle(agent: impl Into<Subject>) => LeaveVehicle {};
}

impl Command {
    /// Returns an order to run `task` on `channel`, for an agent that is under no lease.
    pub fn order(agent: impl Into<Subject>, channel: Channel, task: impl Into<TaskSpec>) -> Self {
        Self::Order { agent: agent.into(), task: task.into(), channel, mission: None }
    }

    /// Returns the command that ends all tasks of a person who is under no lease.
    pub fn cancel(agent: impl Into<Subject>) -> Self {
        Self::Cancel { agent: agent.into(), channel: None, mission: None }
    }

    /// Returns the command for one of the world's `stimulus` kinds, such as `gunshot`, with that
    /// kind's usual radius.
    pub fn stimulus(kind: &str, position: Vec3) -> Self {
        Self::Stimulus { kind: kind.into(), position, radius: None }
    }

    /// Returns the command that adds or moves observer 0. A game with one player needs no other
    /// observer.
    pub fn observe(position: Vec3) -> Self {
        Self::SetObserver { observer: ObserverId(0), position }
    }

    /// Returns the command that moves the game clock forward to the next time that it shows `time`.
    pub fn skip_to(time: TimeOfDay) -> Self {
        Self::SkipTime { minutes: None, to: Some(time) }
    }

    /// Returns the command that makes a person perform an action that has no victim.
    pub fn act(agent: impl Into<Subject>, action: &str) -> Self {
        Self::Act { agent: agent.into(), action: action.into(), victim: None }
    }

    /// Returns the command that answers this revision of a request.
    pub fn answer(request: &Request, answer: Answer) -> Self {
        Self::Answer { request: request.id, revision: request.revision, answer }
    }

    /// Returns the command that sets a fact about the world.
    pub fn set_fact(name: &str, value: impl Into<FactValue>) -> Self {
        Self::SetFact { name: name.into(), value: value.into(), agent: None, faction: None }
    }
}
