//! Queries on one frame. None of them waits for the town.

use std::{ffi::c_char, mem::MaybeUninit};

use serde_json::json;
use townsfolk::{AgentId, Frame, Person, Vec3, World, roads::Lane};

use crate::{
    agents::{TfAgent, TfPerson, TfVehicle},
    pointers::{TfBuffer, TfVec3, Versioned, optional_text, required, text, write_struct},
    service::{HandleTarget, TfService, call},
    status::{CallResult, TfStatus, nothing},
    towns::TfTown,
    worlds::TfWorld,
};

/// The town at the end of one tick. A frame never changes. Release it after use.
pub type TfFrame = u64;

impl HandleTarget for Frame {
    const NAME: &'static str = "frame";
}

/// A frame's time, and its numbers of people and vehicles.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TfFrameInfo {
    pub size: u32,
    /// The factor to blend poses by. For a town in the background, it is the share of a tick that
    /// has passed since the frame was made. Otherwise it is 1.
    pub blend: f32,
    pub tick: u64,
    /// Simulated seconds since the town began.
    pub seconds: f64,
    /// The day on the game clock, counted from 1.
    pub day: u32,
    /// Seconds since midnight on the game clock.
    pub time_of_day: u32,
    pub people: u32,
    pub vehicles: u32,
}

unsafe impl Versioned for TfFrameInfo {}

/// Writes the agent that was found. If none was, it writes 0 and gives `TfStatus::Nothing`.
fn write_agent(found: Option<AgentId>, to: Option<&mut MaybeUninit<TfAgent>>) -> CallResult {
    required(to, "agent")?.write(found.map_or(0, AgentId::to_bits));
    found.map(drop).ok_or_else(nothing)
}

unsafe fn write_people(all: &[Person], size: usize, to: Option<&mut TfBuffer>) -> CallResult {
    unsafe { required(to, "people")?.fill_structs(size, all.iter().map(TfPerson::from)) }
}

/// Takes the town's newest frame.
#[unsafe(no_mangle)]
pub extern "C" fn tf_town_frame(
    service: Option<&TfService>,
    town: TfTown,
    frame: Option<&mut MaybeUninit<TfFrame>>,
) -> TfStatus {
    call(service, |objects| objects.add(frame, |objects| Ok(objects.town(town)?.frame())))
}

/// Writes a frame's time, and its numbers of people and vehicles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_info(
    service: Option<&TfService>,
    frame: TfFrame,
    info: *mut TfFrameInfo,
) -> TfStatus {
    let describe = |frame: &mut Frame| TfFrameInfo {
        size: 0,
        blend: frame.blend(),
        tick: frame.tick().0,
        seconds: frame.seconds(),
        day: frame.date().day as u32,
        time_of_day: frame.time_of_day().seconds(),
        people: frame.tiers().total(),
        vehicles: frame.vehicles().len() as u32,
    };
    call(service, |objects| unsafe {
        write_struct(info, "info", || objects.get(frame).map(describe))
    })
}

/// Writes the person with this id, or gives TF_STATUS_NOTHING.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_person(
    service: Option<&TfService>,
    frame: TfFrame,
    agent: TfAgent,
    person: *mut TfPerson,
) -> TfStatus {
    call(service, |objects| {
        let found = objects.get::<Frame>(frame)?.person(AgentId::from_bits(agent));
        unsafe {
            write_struct(person, "person", || found.as_ref().map(Into::into).ok_or_else(nothing))
        }
    })
}

/// Writes the vehicle with this id, or gives TF_STATUS_NOTHING.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_vehicle(
    service: Option<&TfService>,
    frame: TfFrame,
    agent: TfAgent,
    vehicle: *mut TfVehicle,
) -> TfStatus {
    call(service, |objects| {
        let found = objects.get::<Frame>(frame)?.vehicle(AgentId::from_bits(agent));
        unsafe {
            write_struct(vehicle, "vehicle", || found.as_ref().map(Into::into).ok_or_else(nothing))
        }
    })
}

/// Writes everything that the frame has about a person or a vehicle, as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_json(
    service: Option<&TfService>,
    frame: TfFrame,
    agent: TfAgent,
    json: Option<&mut TfBuffer>,
) -> TfStatus {
    call(service, |objects| {
        let frame = objects.get::<Frame>(frame)?;
        let id = AgentId::from_bits(agent);
        let json = required(json, "json")?;
        match frame.vehicle(id) {
            Some(vehicle) => unsafe { json.fill_json(&vehicle) },
            None => unsafe { json.fill_json(&frame.person(id).ok_or_else(nothing)?) },
        }
    })
}

/// Lists everyone within `radius` metres, the nearest first. The radius may be INFINITY. `size` is
/// the sizeof a TfPerson.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_near(
    service: Option<&TfService>,
    frame: TfFrame,
    position: TfVec3,
    radius: f32,
    size: usize,
    people: Option<&mut TfBuffer>,
) -> TfStatus {
    call(service, |objects| unsafe {
        write_people(
            &objects.get::<Frame>(frame)?.near(Vec3::from(position), radius)?,
            size,
            people,
        )
    })
}

/// Lists every vehicle. `size` is the sizeof a TfVehicle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_vehicles(
    service: Option<&TfService>,
    frame: TfFrame,
    size: usize,
    vehicles: Option<&mut TfBuffer>,
) -> TfStatus {
    call(service, |objects| {
        let all = objects.get::<Frame>(frame)?.vehicles().map(|it| TfVehicle::from(&it));
        unsafe { required(vehicles, "vehicles")?.fill_structs(size, all) }
    })
}

/// Finds the person, vehicle or place with this name, or gives TF_STATUS_NOTHING.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_find(
    service: Option<&TfService>,
    frame: TfFrame,
    name: *const c_char,
    agent: Option<&mut MaybeUninit<TfAgent>>,
) -> TfStatus {
    call(service, |objects| {
        let name = unsafe { text(name, "name") }?;
        write_agent(objects.get::<Frame>(frame)?.find(name), agent)
    })
}

/// Finds who holds a scenario point, such as "bench/0", or gives TF_STATUS_NOTHING.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_holder(
    service: Option<&TfService>,
    frame: TfFrame,
    point: *const c_char,
    agent: Option<&mut MaybeUninit<TfAgent>>,
) -> TfStatus {
    call(service, |objects| {
        let point = unsafe { text(point, "point") }?;
        write_agent(objects.get::<Frame>(frame)?.holder(point)?, agent)
    })
}

/// Lists the corners of the shortest walk, each as a TfVec3, or gives TF_STATUS_NOTHING.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_path(
    service: Option<&TfService>,
    frame: TfFrame,
    from: TfVec3,
    to: TfVec3,
    corners: Option<&mut TfBuffer>,
) -> TfStatus {
    call(service, |objects| {
        let path =
            objects.get::<Frame>(frame)?.path(from.into(), to.into())?.ok_or_else(nothing)?;
        unsafe {
            required(corners, "corners")?
                .fill(&path.into_iter().map(TfVec3::from).collect::<Vec<_>>())
        }
    })
}

/// Sets `metres` to the length of the shortest walk for a body of an archetype's size, or gives
/// TF_STATUS_NOTHING if it cannot get there. `archetype` may be null, for an ordinary person.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_walking_distance(
    service: Option<&TfService>,
    frame: TfFrame,
    archetype: *const c_char,
    from: TfVec3,
    to: TfVec3,
    metres: Option<&mut MaybeUninit<f32>>,
) -> TfStatus {
    call(service, |objects| {
        let archetype = unsafe { optional_text(archetype, "archetype") }?;
        let found =
            objects.get::<Frame>(frame)?.walking_distance(archetype, from.into(), to.into());
        required(metres, "metres")?.write(found?.ok_or_else(nothing)?);
        Ok(())
    })
}

/// Sets `is_clear` to 1 if nothing that blocks sight lies between two points, and otherwise to 0.
#[unsafe(no_mangle)]
pub extern "C" fn tf_frame_is_line_clear(
    service: Option<&TfService>,
    frame: TfFrame,
    from: TfVec3,
    to: TfVec3,
    is_clear: Option<&mut MaybeUninit<u32>>,
) -> TfStatus {
    call(service, |objects| {
        let found = objects.get::<Frame>(frame)?.is_line_clear(from.into(), to.into())?;
        required(is_clear, "is_clear")?.write(found.into());
        Ok(())
    })
}

/// Evaluates a condition as content would, and sets `holds` to 1 or 0. `about` is the person that
/// the condition is about, or 0 for nobody.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_holds(
    service: Option<&TfService>,
    frame: TfFrame,
    condition: *const c_char,
    about: TfAgent,
    holds: Option<&mut MaybeUninit<u32>>,
) -> TfStatus {
    call(service, |objects| {
        let condition = unsafe { text(condition, "condition") }?;
        let about = (about != 0).then(|| AgentId::from_bits(about));
        required(holds, "holds")?
            .write(objects.get::<Frame>(frame)?.holds(condition, about)?.into());
        Ok(())
    })
}

/// Writes a fact's value as JSON, or gives TF_STATUS_NOTHING. `about` is the person that the fact
/// is about, or 0 for the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_fact(
    service: Option<&TfService>,
    frame: TfFrame,
    name: *const c_char,
    about: TfAgent,
    json: Option<&mut TfBuffer>,
) -> TfStatus {
    call(service, |objects| {
        let frame = objects.get::<Frame>(frame)?;
        let name = unsafe { text(name, "name") }?;
        let value = if about == 0 {
            frame.fact(name)
        } else {
            frame.agent_fact(AgentId::from_bits(about), name)
        };
        unsafe { required(json, "json")?.fill_json(&value.ok_or_else(nothing)?) }
    })
}

/// Writes the state of a door, a ladder or a jump as JSON, with `is_locked`, `is_open` and `users`.
/// An unknown name gives TF_STATUS_NOTHING.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_link(
    service: Option<&TfService>,
    frame: TfFrame,
    name: *const c_char,
    json: Option<&mut TfBuffer>,
) -> TfStatus {
    call(service, |objects| {
        let link = objects.get::<Frame>(frame)?.link(unsafe { text(name, "name") }?);
        unsafe { required(json, "json")?.fill_json(&link.ok_or_else(nothing)?) }
    })
}

/// Writes the open alerts, as a JSON list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_alerts(
    service: Option<&TfService>,
    frame: TfFrame,
    json: Option<&mut TfBuffer>,
) -> TfStatus {
    call(service, |objects| {
        let alerts: Vec<_> = objects.get::<Frame>(frame)?.alerts().collect();
        unsafe { required(json, "json")?.fill_json(&alerts) }
    })
}

/// Writes the troubles so far as JSON: `counts` for each kind, the `worst` groups, and the `recent`
/// troubles, the newest first. Each list has at most `most` entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_troubles(
    service: Option<&TfService>,
    frame: TfFrame,
    most: usize,
    json: Option<&mut TfBuffer>,
) -> TfStatus {
    call(service, |objects| {
        let troubles = objects.get::<Frame>(frame)?.troubles();
        let mut recent = troubles.recent();
        recent.truncate(most);
        let all =
            json!({ "counts": troubles.counts(), "worst": troubles.worst(most), "recent": recent });
        unsafe { required(json, "json")?.fill_json(&all) }
    })
}

/// Writes the traffic lights within `radius` metres, as a JSON list. Each has its `position` on the
/// stop line, the `heading` of its traffic, and its `aspect`. The call looks through every lane, so
/// make it only a few times a second.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_frame_lights(
    service: Option<&TfService>,
    frame: TfFrame,
    world: TfWorld,
    position: TfVec3,
    radius: f32,
    json: Option<&mut TfBuffer>,
) -> TfStatus {
    call(service, |objects| {
        let frame = objects.get::<Frame>(frame)?.clone();
        let world = objects.get::<World>(world)?;
        let light = |(index, lane): (usize, Lane)| {
            let &[line, next, ..] = lane.points else { return None };
            let aspect = frame.light(index).filter(|_| line.distance(position.into()) <= radius)?;
            Some(
                json!({ "position": line, "heading": (next - line).truncate().to_angle(), "aspect": aspect }),
            )
        };
        let lights: Vec<_> = world.roads().lanes().enumerate().filter_map(light).collect();
        unsafe { required(json, "json")?.fill_json(&lights) }
    })
}
