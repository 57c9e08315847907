//! The commands that a game sends to a town. Any command can be sent as JSON. The common ones also
//! have a function of their own.

use std::{ffi::c_char, mem::MaybeUninit};

use parking_lot::Mutex;
use serde_json::json;
use townsfolk::{
    AgentId, Answer, Command, ObserverId, PoseReport, Spawn, TaskSpec, VehicleSpawn, WorldBuilder,
    tooling,
};

use crate::{
    agents::{TfAgent, TfRequest},
    pointers::{TfVec3, Versioned, optional_text, parse_json, read_struct, text, write_optional},
    service::{HandleTable, TfService, call, call_unlocked},
    status::{CallResult, TfStatus, invalid},
    towns::TfTown,
    worlds::TfContent,
};

/// The number of a command. The command's one result is an event "finished" with this ticket. A
/// function that returns a ticket accepts a null pointer for it.
pub type TfTicket = u64;

/// A person to spawn. Each of the texts may be null.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TfSpawn {
    pub size: u32,
    pub position: TfVec3,
    pub heading: f32,
    /// If this is not 0, the game moves the person's body from the start, and the person does
    /// nothing unless ordered.
    pub is_player: u32,
    /// A number of the game's choosing, which frames show with the person.
    pub game_tag: u64,
    /// A name by which commands and tf_frame_find can refer to the person.
    pub name: *const c_char,
    /// One of the world's archetypes, such as "guard".
    pub archetype: *const c_char,
    /// The task that the person runs when it has no order, written as for tf_town_order.
    pub behaviour: *const c_char,
}

/// A vehicle to spawn.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TfVehicleSpawn {
    pub size: u32,
    pub position: TfVec3,
    /// The vehicle is put on a lane that runs roughly in this direction.
    pub heading: f32,
    /// If this is not 0, the game moves the vehicle's body from the start.
    pub is_hosted: u32,
    /// A number of the game's choosing, which frames show with the vehicle.
    pub game_tag: u64,
    /// One of the world's `vehicle` models, such as "car".
    pub model: *const c_char,
    /// A name by which commands and tf_frame_find can refer to the vehicle. It may be null.
    pub name: *const c_char,
    /// Any of TF_VEHICLE_*.
    pub options: u64,
}

/// The vehicle is put in the nearest free parking bay.
pub const TF_VEHICLE_PARKED: u64 = 1;
/// The vehicle has a driver, who cruises when it has no order.
pub const TF_VEHICLE_STAND_IN: u64 = 2;
/// People may take the vehicle unasked.
pub const TF_VEHICLE_UNLOCKED: u64 = 4;

/// The pose of a body that the game moves.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TfPoseReport {
    pub size: u32,
    pub position: TfVec3,
    pub velocity: TfVec3,
    pub heading: f32,
    pub agent: TfAgent,
    /// The person's `revision`, as the game last saw it. With this, the town ignores a report that
    /// was made before a teleport.
    pub revision: u32,
    /// Which optional fields are set, as any of TF_GIVEN_*. A velocity or a heading that is not
    /// given is worked out from the positions.
    pub given: u32,
}

/// The TfPoseReport has a `velocity`.
pub const TF_GIVEN_VELOCITY: u32 = 1;
/// The TfPoseReport has a `heading`.
pub const TF_GIVEN_HEADING: u32 = 2;
/// The TfPoseReport has a `revision`.
pub const TF_GIVEN_REVISION: u32 = 4;

unsafe impl Versioned for TfSpawn {}
unsafe impl Versioned for TfVehicleSpawn {
    const LEAST: usize = std::mem::offset_of!(Self, options);
}
unsafe impl Versioned for TfPoseReport {}

/// The answers to a request that carry no value. Send an answer with a value as JSON, with
/// tf_town_send.
#[repr(i32)]
#[expect(dead_code, reason = "C may pass any number, so functions take one")]
pub enum TfAnswer {
    Done = 0,
    Yes = 1,
    No = 2,
    Blocked = 3,
    Failed = 4,
}

/// Sends one command, and writes its ticket if the caller wants it.
fn send(
    objects: &mut HandleTable,
    town: TfTown,
    command: impl Into<Command>,
    ticket: Option<&mut MaybeUninit<TfTicket>>,
) -> CallResult {
    write_optional(ticket, objects.town(town)?.send(command)?.0);
    Ok(())
}

/// Sends commands as one batch. If they need a new world, it is built without holding the lock.
fn send_batch_unlocked(
    objects: &Mutex<HandleTable>,
    town: TfTown,
    commands: Vec<Command>,
    ticket: Option<&mut MaybeUninit<TfTicket>>,
) -> CallResult {
    let sent = tooling::send_all(objects.lock().town(town)?, commands)?;
    write_optional(ticket, sent.wait()?.last().map_or(0, |last| last.0));
    Ok(())
}

/// Parses a task's name, or a JSON object with the task's `name` and its parameters.
fn parse_task(text: &str, name: &str) -> CallResult<TaskSpec> {
    if text.trim_start().starts_with('{') {
        parse_json(text, name)
    } else {
        Ok(TaskSpec::named(text))
    }
}

/// Sends any command as JSON, written as in a script: {"command": "lock", "link": "gate"}. The
/// commands of a JSON list take effect in one tick or not at all, and the ticket is that of the
/// last one. tf_agent_text gives an agent's id as JSON needs it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_town_send(
    service: Option<&TfService>,
    town: TfTown,
    json: *const c_char,
    ticket: Option<&mut MaybeUninit<TfTicket>>,
) -> TfStatus {
    call_unlocked(service, |objects| {
        let json = unsafe { text(json, "json") }?;
        let all: Vec<Command> = if json.trim_start().starts_with('[') {
            parse_json(json, "json")?
        } else {
            vec![parse_json(json, "json")?]
        };
        send_batch_unlocked(objects, town, all, ticket)
    })
}

/// Spawns a person, and writes its id to `agent`, which may be null. The id can be used at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_town_spawn(
    service: Option<&TfService>,
    town: TfTown,
    spawn: *const TfSpawn,
    agent: Option<&mut MaybeUninit<TfAgent>>,
) -> TfStatus {
    call(service, |objects| {
        let given = unsafe { read_struct(spawn, "spawn") }?;
        let [name, archetype, behaviour] =
            [(given.name, "name"), (given.archetype, "archetype"), (given.behaviour, "behaviour")]
                .map(|(text, name)| unsafe { optional_text(text, name) });
        let spawn =
            Spawn::at(given.position.into()).heading(given.heading).game_tag(given.game_tag);
        let archetype = archetype?;
        let spawn = name?.into_iter().fold(spawn, Spawn::named);
        let spawn = archetype.into_iter().fold(spawn, Spawn::archetype);
        let spawn = behaviour?
            .map(|it| parse_task(it, "behaviour"))
            .transpose()?
            .into_iter()
            .fold(spawn, Spawn::behaviour);
        let spawn = if given.is_player != 0 { spawn.player() } else { spawn };
        write_optional(agent, objects.town(town)?.spawn(spawn)?.to_bits());
        Ok(())
    })
}

/// Spawns a vehicle, and writes its id to `agent`, which may be null. The id can be used at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_town_spawn_vehicle(
    service: Option<&TfService>,
    town: TfTown,
    spawn: *const TfVehicleSpawn,
    agent: Option<&mut MaybeUninit<TfAgent>>,
) -> TfStatus {
    call(service, |objects| {
        let given = unsafe { read_struct(spawn, "spawn") }?;
        let model = unsafe { text(given.model, "model") }?;
        let name = unsafe { optional_text(given.name, "name") }?;
        let spawn = VehicleSpawn::new(model, given.position.into())
            .heading(given.heading)
            .game_tag(given.game_tag);
        let spawn = name.into_iter().fold(spawn, VehicleSpawn::named);
        let spawn = if given.is_hosted != 0 { spawn.hosted() } else { spawn };
        let has = |option| given.options & option != 0;
        let spawn = if has(TF_VEHICLE_PARKED) { spawn.parked() } else { spawn };
        let spawn = if has(TF_VEHICLE_STAND_IN) { spawn.stand_in() } else { spawn };
        let spawn = if has(TF_VEHICLE_UNLOCKED) { spawn.unlocked() } else { spawn };
        write_optional(agent, objects.town(town)?.spawn_vehicle(spawn)?.to_bits());
        Ok(())
    })
}

/// Orders an agent to run a task. `spec` is the task's name, or JSON such as {"name": "go_to",
/// "to": "forge"}. The command's result is the task's exit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_town_order(
    service: Option<&TfService>,
    town: TfTown,
    agent: TfAgent,
    spec: *const c_char,
    ticket: Option<&mut MaybeUninit<TfTicket>>,
) -> TfStatus {
    call(service, |objects| {
        let task = parse_task(unsafe { text(spec, "spec") }?, "spec")?;
        send(
            objects,
            town,
            Command::order(AgentId::from_bits(agent), Default::default(), task),
            ticket,
        )
    })
}

/// Makes one of the world's `stimulus` kinds happen, such as "gunshot".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_town_stimulus(
    service: Option<&TfService>,
    town: TfTown,
    kind: *const c_char,
    position: TfVec3,
    ticket: Option<&mut MaybeUninit<TfTicket>>,
) -> TfStatus {
    call(service, |objects| {
        let kind = unsafe { text(kind, "kind") }?.into();
        send(
            objects,
            town,
            Command::Stimulus { kind, position: position.into(), radius: None },
            ticket,
        )
    })
}

/// Adds or moves an observer. The distance to the nearest observer decides what is loaded, and in
/// how much detail it is simulated.
#[unsafe(no_mangle)]
pub extern "C" fn tf_town_set_observer(
    service: Option<&TfService>,
    town: TfTown,
    observer: u32,
    position: TfVec3,
) -> TfStatus {
    call(service, |objects| {
        send(
            objects,
            town,
            Command::SetObserver { observer: ObserverId(observer), position: position.into() },
            None,
        )
    })
}

/// Lets the game move an agent's body from now on. The agent's motion intents then come as
/// requests. If `is_taken` is 0, the body is given back to the town.
#[unsafe(no_mangle)]
pub extern "C" fn tf_town_take_body(
    service: Option<&TfService>,
    town: TfTown,
    agent: TfAgent,
    is_taken: u32,
    ticket: Option<&mut MaybeUninit<TfTicket>>,
) -> TfStatus {
    let agent = AgentId::from_bits(agent).into();
    call(service, |objects| {
        send(
            objects,
            town,
            if is_taken != 0 { Command::TakeBody { agent } } else { Command::ReturnBody { agent } },
            ticket,
        )
    })
}

/// Puts a person in a seat at once, where 0 is the driver's. If `force` is not 0, whoever is there is pulled out.
/// A player who takes the wheel gives the game the vehicle's body, until the player leaves.
#[unsafe(no_mangle)]
pub extern "C" fn tf_town_enter_vehicle(
    service: Option<&TfService>,
    town: TfTown,
    agent: TfAgent,
    vehicle: TfAgent,
    seat: u32,
    force: u32,
    ticket: Option<&mut MaybeUninit<TfTicket>>,
) -> TfStatus {
    let [agent, vehicle] = [agent, vehicle].map(|it| AgentId::from_bits(it).into());
    call(service, |objects| {
        let seat = seat.try_into().map_err(|_| invalid(format!("no vehicle has a seat {seat}")))?;
        send(
            objects,
            town,
            Command::EnterVehicle { agent, vehicle, seat, force: force != 0 },
            ticket,
        )
    })
}

/// Puts a person outside the door of its vehicle at once.
#[unsafe(no_mangle)]
pub extern "C" fn tf_town_leave_vehicle(
    service: Option<&TfService>,
    town: TfTown,
    agent: TfAgent,
    ticket: Option<&mut MaybeUninit<TfTicket>>,
) -> TfStatus {
    call(service, |objects| {
        send(objects, town, Command::leave_vehicle(AgentId::from_bits(agent)), ticket)
    })
}

/// Tells the town where a body is that the game moves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_town_report_pose(
    service: Option<&TfService>,
    town: TfTown,
    report: *const TfPoseReport,
) -> TfStatus {
    call(service, |objects| {
        let TfPoseReport { agent, position, velocity, heading, revision, given, .. } =
            unsafe { read_struct(report, "report") }?;
        let report = PoseReport::new(AgentId::from_bits(agent), position.into());
        let report =
            if given & TF_GIVEN_VELOCITY != 0 { report.velocity(velocity.into()) } else { report };
        let report = if given & TF_GIVEN_HEADING != 0 { report.heading(heading) } else { report };
        send(
            objects,
            town,
            if given & TF_GIVEN_REVISION != 0 { report.revision(revision) } else { report },
            None,
        )
    })
}

/// Sets which kinds of question the game answers from now on. Spaces separate the kinds: "play
/// action".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_town_serve(
    service: Option<&TfService>,
    town: TfTown,
    kinds: *const c_char,
) -> TfStatus {
    call(service, |objects| {
        let kinds: Vec<_> = unsafe { text(kinds, "kinds") }?.split_whitespace().collect();
        send(
            objects,
            town,
            Command::Serve { kinds: serde_json::from_value(json!(kinds)).map_err(invalid)? },
            None,
        )
    })
}

/// Answers the request of an event "requested". `answer` is a TfAnswer.
#[unsafe(no_mangle)]
pub extern "C" fn tf_town_answer(
    service: Option<&TfService>,
    town: TfTown,
    request: TfRequest,
    answer: i32,
) -> TfStatus {
    const ANSWERS: [Answer; 5] =
        [Answer::Done, Answer::Yes, Answer::No, Answer::Blocked, Answer::Failed];
    call(service, |objects| {
        let answer = *ANSWERS
            .get(answer as usize)
            .ok_or_else(|| invalid(format!("{answer} is no TfAnswer")))?;
        send(
            objects,
            town,
            Command::Answer { request: request.id()?, revision: request.revision, answer },
            None,
        )
    })
}

/// Adds the ground, places and people of `content` to a running town, replacing any chunk of this
/// name. If `content` is 0, the chunk is removed. Content with settings gives TF_STATUS_INVALID:
/// send settings with the command `configure`. A town that advances by itself builds the new world
/// in the background, and reports a problem that only the build finds with the event
/// "command_refused". In any other town, the call waits for the build, but holds up no other call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_town_set_chunk(
    service: Option<&TfService>,
    town: TfTown,
    name: *const c_char,
    content: TfContent,
    await_collision: u32,
    ticket: Option<&mut MaybeUninit<TfTicket>>,
) -> TfStatus {
    call_unlocked(service, |objects| {
        let name = unsafe { text(name, "name") }?.into();
        let command = match content {
            0 => Command::RemoveChunk { name },
            _ => {
                let content = objects.lock().get::<WorldBuilder>(content)?.clone();
                Command::SetChunk {
                    name,
                    chunk: content.try_into()?,
                    await_collision: await_collision != 0,
                }
            }
        };
        send_batch_unlocked(objects, town, vec![command], ticket)
    })
}
