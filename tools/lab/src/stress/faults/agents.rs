//! The faults that hit agents: panics, spawns, orders, violence, takeovers by the game, and floods.

use townsfolk::{
    AgentId, AgentKind, Channel, Command, FaultSite, Gait, Lease, PoseReport, Spawn, Strike,
    TaskSpec, Vec2, Vec3, VehicleSpawn, drive, enter_vehicle, go_to, use_scenario,
};

use crate::stress::{Abort, harness::Harness};

/// The most commands in one flood.
const MAX_FLOOD_COMMANDS: usize = 300;
/// How many people and vehicles the host may have spawned before it starts to despawn some.
const MAX_SPAWNED: usize = 40;
/// The mission of the simulator's leases, and the topic of its notes.
const MISSION: &str = "stress";

/// Makes a random agent of this kind panic, once or several times.
pub fn panic(harness: &mut Harness, kind: AgentKind) -> Result<(), Abort> {
    use FaultSite::{Message, Now, Restart, Start, Timer};
    let mut picker = harness.picker();
    let site = picker.one_of([Now, Now, Message, Timer, Start, Restart]);
    let times = picker.one_of([1, 1, 2, 3, 7]);
    let Some(agent) = picker.agent_of_kind(kind) else { return Ok(()) };
    harness.send(Command::Fault { agent: agent.into(), site, times: Some(times) })
}

/// Makes a random vehicle's driving panic, once or several times.
pub fn panic_driving(harness: &mut Harness) -> Result<(), Abort> {
    let mut picker = harness.picker();
    let times = Some(picker.one_of([1, 1, 2, 3, 7]));
    let Some(vehicle) = picker.agent_of_kind(AgentKind::Vehicle) else { return Ok(()) };
    harness.send(Command::Fault { agent: vehicle.into(), site: FaultSite::Drive, times })
}

/// Despawns a random person, vehicle or cluster.
pub fn despawn(harness: &mut Harness) -> Result<(), Abort> {
    use AgentKind::{Cluster, Person, Vehicle};
    let mut picker = harness.picker();
    let kind = picker.one_of([Person, Person, Vehicle, Cluster]);
    let Some(agent) = picker.agent_of_kind(kind) else { return Ok(()) };
    harness.send(Command::Despawn { agent: agent.into() })
}

/// Spawns a person or a vehicle. The town never removes what the host has spawned, so the simulator
/// despawns one of those first when there are too many.
pub fn spawn(harness: &mut Harness, position: Vec3) -> Result<(), Abort> {
    let all = harness.model().people_and_vehicles();
    let spawned: Vec<_> = all.filter(|id| id.to_string().starts_with('h')).collect();
    if let Some(agent) = harness.picker().element(&spawned).filter(|_| spawned.len() >= MAX_SPAWNED)
    {
        harness.send(Command::Despawn { agent: agent.into() })?;
    }
    let person = Spawn::at(position);
    let model = harness.picker().one_of(["car", "van", "police"]);
    match harness.random().below(8) {
        0 => harness.send(person.archetype("guard")),
        1 => harness.send(person.archetype("rebel")),
        2 => harness.send(person.archetype("villager")),
        3 => harness.send(person.essential()),
        4 => harness.send(person.player()),
        5 => harness.send(VehicleSpawn::new(model, position).parked()),
        6 => harness.send(VehicleSpawn::new(model, position).stand_in()),
        _ => harness.send(person),
    }
}

/// Gives a person a random task on a random channel, or cancels its orders.
pub fn order_any_task(harness: &mut Harness, person: AgentId, position: Vec3) -> Result<(), Abort> {
    let task = match harness.random().below(6) {
        0 => Some(go_to(position)),
        1 | 2 => harness.picker().some_place().map(|(name, _)| use_scenario(&name)),
        3 => return harness.send(Command::cancel(person)),
        _ => {
            let tasks = harness.town().tasks();
            harness.picker().element(&tasks)
        }
    };
    let is_primary = harness.random().chance(0.85);
    let channel = if is_primary { Channel::Primary } else { harness.picker().one_of(Channel::ALL) };
    let Some(task) = task else { return Ok(()) };
    harness.send_with_undo(Command::order(person, channel, task), Command::cancel(person))
}

/// Orders a task on the primary channel. The recovery phase cancels it.
fn order(harness: &mut Harness, agent: AgentId, task: TaskSpec) -> Result<(), Abort> {
    harness.send_with_undo(Command::order(agent, Channel::Primary, task), Command::cancel(agent))
}

/// Picks a vehicle, and has it driven, entered or left. If there is no vehicle, one is spawned.
pub fn board_or_drive(harness: &mut Harness, position: Vec3) -> Result<(), Abort> {
    let vehicles: Vec<_> = harness.frame().vehicles().collect();
    let Some(vehicle) = harness.picker().element(&vehicles) else {
        return harness.send(VehicleSpawn::new("car", position).parked());
    };
    let id = vehicle.id;
    let occupant = vehicle.seats.iter().flatten().next().copied();
    let nearby = harness.frame().near(vehicle.pose.position, 60.0)?;
    let pedestrian = nearby.into_iter().find(|it| it.aboard.is_none());
    let seat = harness.picker().one_of([0, 0, 1]);
    let taken = harness.random().chance(0.5);
    match (harness.random().below(6), occupant, pedestrian) {
        (0, ..) => order(harness, id, drive().with("to", position)),
        (1, ..) => {
            let wheel = |taken| Command::TakeWheel { vehicle: id.into(), taken };
            harness.send_with_undo(wheel(taken), wheel(false))
        }
        (2, Some(occupant), _) => order(harness, occupant, TaskSpec::named("leave_vehicle")),
        (3, Some(occupant), _) => order(harness, occupant, drive()),
        (4, Some(occupant), _) => order(harness, occupant, enter_vehicle(id, seat)),
        (.., Some(pedestrian)) => order(harness, pedestrian.id, enter_vehicle(id, seat)),
        _ => Ok(()),
    }
}

/// Makes a frightening stimulus, strikes or heals a person, or has the person commit a crime.
pub fn frighten_or_hurt(
    harness: &mut Harness,
    person: AgentId,
    position: Vec3,
) -> Result<(), Abort> {
    let agent = person.into();
    let attacker = harness.picker().someone().unwrap_or(person);
    let weapon = harness.picker().one_of(["fist", "club", "shield", "pistol"]);
    match harness.random().below(7) {
        0 | 1 => {
            let kind = harness.picker().one_of(["gunshot", "explosion", "fire", "noise"]).into();
            harness.send(Command::Stimulus { kind, position, radius: None })
        }
        2 => harness.send(Strike::new(person, weapon).fatal()),
        3 => harness.send(Command::SetHealth { agent, health: 1.0 }),
        4 => {
            let action = harness.picker().one_of(["stole", "fired"]);
            harness.send_with_undo(Command::act(person, action), Command::Pardon { agent })
        }
        _ => harness.send_with_undo(
            Strike::new(person, weapon).attacker(attacker),
            Command::Pardon { agent: attacker.into() },
        ),
    }
}

/// Takes over a person in one of the ways that a game can. It may not let go until the recovery.
pub fn take_over(harness: &mut Harness, person: AgentId, position: Vec3) -> Result<(), Abort> {
    let agent = || person.into();
    let lease = Lease::new(person, MISSION, harness.random().between(0.0, 20.0));
    let here = harness.frame().person(person).map_or(position, |it| it.pose.position);
    let step = Vec2::from_angle(harness.random().between(0.0, 7.0)).extend(0.0) / 2.0;
    match harness.random().below(7) {
        0 => harness.send_with_undo(lease.clone().keep_seat().take(), lease.hand_back()),
        1 => {
            harness.send_with_undo(lease.take(), lease.hand_back())?;
            harness.send(lease.order(go_to(position)))
        }
        2 => harness.send_with_undo(
            Command::TakeBody { agent: agent() },
            Command::ReturnBody { agent: agent() },
        ),
        3 => harness.send(PoseReport::new(person, here + step)),
        4 => {
            let pin = |pinned| Command::Pin { agent: agent(), pinned };
            harness.send_with_undo(pin(true), pin(false))
        }
        _ => harness.send(Command::Teleport { agent: agent(), position, heading: None }),
    }
}

/// Sends many commands of one kind in one tick: orders to use one place, notes, noises or steering.
pub fn flood(harness: &mut Harness, person: AgentId, position: Vec3) -> Result<(), Abort> {
    let kind = harness.random().below(4);
    let place = harness.picker().some_place();
    for value in 0..harness.random().below(MAX_FLOOD_COMMANDS) as u64 {
        let other = harness.picker().someone();
        let agent = person.into();
        match (kind, &place, other) {
            (0, Some((place, _)), Some(other)) => order(harness, other, use_scenario(place))?,
            (1, ..) => harness.send(Command::Note { agent, topic: MISSION.into(), value })?,
            (2, ..) => {
                harness.send(Command::Stimulus { kind: "noise".into(), position, radius: None })?
            }
            _ => {
                let position = Some(position);
                let steer = Command::Steer { agent, position, gait: Gait::Run, mission: None };
                harness.send_with_undo(steer, Command::cancel(person))?
            }
        }
    }
    Ok(())
}
