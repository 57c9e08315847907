//! People, vehicles, their ids and their requests, as C structs.

use std::{
    ffi::c_char,
    mem::{MaybeUninit, offset_of},
};

use townsfolk::{AgentId, Indicator, Intent, Person, Pose, Request, RequestId, Space, Vehicle};

use crate::{
    pointers::{TfBuffer, TfVec3, Versioned, inline_text, required, text},
    service::{TfService, call},
    status::{CallResult, TfStatus, invalid},
};

/// The id of a person, a vehicle, a place's cluster or an alert. An id is never reused.
pub type TfAgent = u64;

/// The bytes of a text field in a struct, including its final 0. Longer text is cut there, but is
/// whole in the JSON.
pub const TF_WORD: usize = 64;

/// The person is a player.
pub const TF_FLAG_PLAYER: u32 = 1;
/// The game moves the agent's body.
pub const TF_FLAG_HOSTED: u32 = 2;
/// The person is in a building, and should not be drawn.
pub const TF_FLAG_INDOORS: u32 = 4;
/// The person is dead.
pub const TF_FLAG_DEAD: u32 = 8;
/// The person occupies a scenario point.
pub const TF_FLAG_SEATED: u32 = 16;
/// The vehicle's siren is on.
pub const TF_FLAG_SIREN: u32 = 32;
/// The vehicle has a stand-in driver, who is not simulated as an agent.
pub const TF_FLAG_STAND_IN: u32 = 64;
/// The vehicle has a stand-in in the seat beside the driver.
pub const TF_FLAG_STAND_IN_PASSENGER: u32 = 128;
/// The vehicle's left indicators are blinking. With the right ones, those are its hazard lights.
pub const TF_FLAG_LEFT_INDICATOR: u32 = 256;
/// The vehicle's right indicators are blinking.
pub const TF_FLAG_RIGHT_INDICATOR: u32 = 512;
/// The vehicle's headlights are on.
pub const TF_FLAG_HEADLIGHTS: u32 = 1024;
/// The person's head should turn to its `look_at`.
pub const TF_FLAG_LOOKING: u32 = 2048;

/// An agent's level of detail, which depends on its distance from the observers.
#[repr(i32)]
#[expect(dead_code, reason = "a struct holds its number")]
pub enum TfTier {
    Near = 0,
    Mid = 1,
    Far = 2,
    Unloaded = 3,
}

/// How aware a person is of a threat.
#[repr(i32)]
#[expect(dead_code, reason = "a struct holds its number")]
pub enum TfAwareness {
    Neutral = 0,
    Curious = 1,
    Suspicious = 2,
    Alert = 3,
}

/// Where a body is at the end of a tick, and where it was at the start.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TfPose {
    pub position: TfVec3,
    pub velocity: TfVec3,
    pub heading: f32,
    pub previous_position: TfVec3,
    pub previous_heading: f32,
    /// A count of the body's jumps. Do not smooth between two poses that differ in this.
    pub teleports: u32,
}

impl From<Pose> for TfPose {
    fn from(
        Pose {
            position, velocity, heading, previous_position, previous_heading, teleports, ..
        }: Pose,
    ) -> Self {
        let [position, velocity, previous_position] =
            [position, velocity, previous_position].map(Into::into);
        Self {
            position,
            velocity,
            heading,
            previous_position,
            previous_heading,
            teleports: teleports.into(),
        }
    }
}

/// Identifies one revision of a request, for tf_town_answer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct TfRequest {
    /// The agent that asks.
    pub agent: TfAgent,
    /// The request's number among that agent's requests.
    pub number: u32,
    pub revision: u32,
}

impl TfRequest {
    pub fn new(id: RequestId, revision: u32) -> Self {
        let number = id.to_string().split_once('#').and_then(|it| it.1.parse().ok());
        Self { agent: id.agent().to_bits(), number: number.unwrap_or_default(), revision }
    }

    pub fn id(self) -> CallResult<RequestId> {
        format!("{}#{}", AgentId::from_bits(self.agent), self.number).parse().map_err(invalid)
    }
}

impl From<&Request> for TfRequest {
    fn from(request: &Request) -> Self {
        Self::new(request.id, request.revision)
    }
}

/// The most used fields of a person. tf_frame_json gives all the fields.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TfPerson {
    pub size: u32,
    /// Any of TF_FLAG_*.
    pub flags: u32,
    pub id: TfAgent,
    /// The number that the game gave the person.
    pub game_tag: u64,
    /// The vehicle that the person is in, or 0.
    pub aboard: TfAgent,
    pub pose: TfPose,
    /// A TfTier.
    pub tier: i32,
    /// A TfAwareness.
    pub awareness: i32,
    /// The person's health, from 0 to 1.
    pub health: f32,
    /// The spot that the person is heading for, or else its own position. A feed gives this in the
    /// feed's TfSpace.
    pub target: TfVec3,
    /// The speed at which the person wants to go to `target`, in metres per second. It is 0 if the
    /// person is heading nowhere.
    pub wanted_speed: f32,
    /// While the game moves its body, the `revision` for a TfPoseReport.
    pub revision: u32,
    /// The innermost task on the person's primary channel.
    pub task: [c_char; TF_WORD],
    /// The phase of that task.
    pub phase: [c_char; TF_WORD],
    /// The animation that the person should be playing, if any.
    pub cue: [c_char; TF_WORD],
    /// The name of the model to draw the person with, if it has one.
    pub model: [c_char; TF_WORD],
    /// A number from which to choose the person's face and clothes. It never changes.
    pub appearance: u32,
    /// With TF_FLAG_LOOKING, the point that the person looks at. A feed gives this in the feed's TfSpace.
    pub look_at: TfVec3,
    /// What the person holds, if anything.
    pub prop: [c_char; TF_WORD],
}

/// The most used fields of a vehicle. tf_frame_json gives all the fields.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TfVehicle {
    pub size: u32,
    /// Any of TF_FLAG_*.
    pub flags: u32,
    pub id: TfAgent,
    /// The number that the game gave the vehicle.
    pub game_tag: u64,
    /// The person in the driver's seat, or 0.
    pub driver: TfAgent,
    pub pose: TfPose,
    /// A TfTier.
    pub tier: i32,
    /// The driver's steering, from -1 to 1. The game's physics can apply this and the next three
    /// controls.
    pub steering: f32,
    /// The throttle, from -1 to 1.
    pub throttle: f32,
    /// The brake, from 0 to 1.
    pub brake: f32,
    /// The handbrake: 0 or 1.
    pub handbrake: f32,
    /// The share of its full health that the vehicle has left. At 0 it is a wreck.
    pub health: f32,
    /// The vehicle's model, such as "car".
    pub model: [c_char; TF_WORD],
    /// A bit for each seat whose door is open. The lowest is the driver's.
    pub open_doors: u64,
    /// The angle of the front wheels in radians, positive to the left.
    pub wheel_angle: f32,
    /// A number from which to choose the vehicle's paint. It never changes.
    pub appearance: u32,
    /// With TF_FLAG_STAND_IN, the `appearance` that the driver has when it is a person.
    pub driver_appearance: u32,
    /// The same for the passenger, with TF_FLAG_STAND_IN_PASSENGER.
    pub passenger_appearance: u32,
    /// The bus line that the vehicle serves, if any.
    pub bus_line: [c_char; TF_WORD],
}

/// A person of whom only the pose has changed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TfMove {
    pub size: u32,
    pub reserved: u32,
    pub id: TfAgent,
    pub pose: TfPose,
}

unsafe impl Versioned for TfPerson {
    const LEAST: usize = offset_of!(Self, appearance);
}
unsafe impl Versioned for TfVehicle {
    const LEAST: usize = offset_of!(Self, open_doors);
}
unsafe impl Versioned for TfMove {}

fn pack_flags<const N: usize>(all: [(u32, bool); N]) -> u32 {
    all.into_iter().filter(|it| it.1).map(|it| it.0).sum()
}

impl From<&Person> for TfPerson {
    fn from(it: &Person) -> Self {
        Self::in_space(it, Space::TOWN)
    }
}

impl TfPerson {
    /// Converts a person whose pose is in `space` already. Its target is converted to that space
    /// too.
    pub fn in_space(it: &Person, space: Space) -> Self {
        let (target, wanted_speed) = match it.motion.intent {
            Intent::Move { target, .. } | Intent::Cross { to: target, .. } => {
                (space.position(target), it.motion.speed)
            }
            _ => (it.pose.position, 0.0),
        };
        Self {
            size: 0,
            flags: pack_flags([
                (TF_FLAG_PLAYER, it.is_player),
                (TF_FLAG_HOSTED, it.hosted.is_some()),
                (TF_FLAG_INDOORS, it.inside.is_some()),
                (TF_FLAG_DEAD, it.vitals.is_dead()),
                (TF_FLAG_SEATED, it.seat.is_some()),
                (TF_FLAG_LOOKING, it.look_at.is_some()),
            ]),
            id: it.id.to_bits(),
            game_tag: it.game_tag,
            aboard: it.aboard.map_or(0, |seat| seat.vehicle.to_bits()),
            pose: it.pose.into(),
            tier: it.tier as i32,
            awareness: it.awareness.level as i32,
            health: it.vitals.health(),
            target: target.into(),
            wanted_speed,
            revision: it.motion.revision,
            task: inline_text(it.task),
            phase: inline_text(it.phase),
            cue: inline_text(it.cues.last().map_or("", |cue| &cue.name)),
            model: inline_text(it.model.as_deref().unwrap_or_default()),
            appearance: it.appearance,
            look_at: it.look_at.map_or(it.pose.position, |point| space.position(point)).into(),
            prop: inline_text(it.prop.as_deref().unwrap_or_default()),
        }
    }
}

impl From<&Vehicle> for TfVehicle {
    fn from(it: &Vehicle) -> Self {
        let [driver, passenger] = [0, 1].map(|seat| it.stand_ins.iter().find(|it| it.seat == seat));
        let indicates = |side| it.indicator == side || it.indicator == Indicator::Hazard;
        Self {
            size: 0,
            flags: pack_flags([
                (TF_FLAG_HOSTED, it.is_hosted),
                (TF_FLAG_SIREN, it.siren),
                (TF_FLAG_STAND_IN, it.has_stand_in),
                (TF_FLAG_STAND_IN_PASSENGER, passenger.is_some()),
                (TF_FLAG_LEFT_INDICATOR, indicates(Indicator::Left)),
                (TF_FLAG_RIGHT_INDICATOR, indicates(Indicator::Right)),
                (TF_FLAG_HEADLIGHTS, it.headlights),
            ]),
            id: it.id.to_bits(),
            game_tag: it.game_tag,
            driver: it.seats.first().copied().flatten().map_or(0, AgentId::to_bits),
            pose: it.pose.into(),
            tier: it.tier as i32,
            steering: it.controls.steering,
            throttle: it.controls.throttle,
            brake: it.controls.brake,
            handbrake: it.controls.handbrake.into(),
            health: it.health,
            model: inline_text(&it.model),
            open_doors: it.open_doors,
            wheel_angle: it.wheel_angle,
            appearance: it.appearance,
            driver_appearance: driver.map_or(0, |it| it.appearance),
            passenger_appearance: passenger.map_or(0, |it| it.appearance),
            bus_line: inline_text(it.bus_line.as_deref().unwrap_or_default()),
        }
    }
}

/// Writes an id as JSON and the program's outputs show it, such as "12v1". 24 bytes are enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_agent_text(
    service: Option<&TfService>,
    agent: TfAgent,
    text: Option<&mut TfBuffer>,
) -> TfStatus {
    call(service, |_| unsafe {
        required(text, "text")?.fill_text(&AgentId::from_bits(agent).to_string())
    })
}

/// Reads an id from its text, such as "12v1".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_agent_parse(
    service: Option<&TfService>,
    id: *const c_char,
    agent: Option<&mut MaybeUninit<TfAgent>>,
) -> TfStatus {
    call(service, |_| {
        required(agent, "agent")?
            .write(unsafe { text(id, "id") }?.parse::<AgentId>().map_err(invalid)?.to_bits());
        Ok(())
    })
}
