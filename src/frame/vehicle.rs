//! What a frame shows of vehicles and traffic lights.

use glam::Vec2;
use serde::Serialize;
use townsfolk_actors::blackboard::Situation;
use townsfolk_content::clamp_position;
use townsfolk_messages::{
    Name,
    driving::{AvoidanceState, Indicator, JunctionWait, Preview, Pursuit, RouteState, StopReason},
    identity,
    vehicle::DRIVER_SEAT,
};
use townsfolk_traffic::{CarView, Signals};

use super::{Frame, Pose};
use crate::{AgentId, Authority, Controls, Handling, Tick, Tier};

/// One vehicle at the end of a tick.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Vehicle {
    /// The vehicle's id.
    pub id: AgentId,
    /// The pose of the vehicle's centre, at ground level.
    pub pose: Pose,
    /// How much detail the vehicle is simulated in.
    pub tier: Tier,
    /// Which of the world's `vehicle` models this is.
    pub model: Name,
    /// The name by which commands can find the vehicle.
    pub name: Option<Name>,
    /// The number that the game has attached to the vehicle, or 0.
    pub game_tag: u64,
    /// The model's handling figures, as they were when the vehicle was spawned.
    pub handling: Handling,
    /// Who decides how the vehicle drives.
    pub authority: Authority,
    /// The occupant of each seat. The first seat is the driver's.
    pub seats: Vec<Option<AgentId>>,
    /// Whether the vehicle has a driver who is not an agent. The game should draw one.
    pub has_stand_in: bool,
    /// That driver, and any passenger who is not an agent.
    pub stand_ins: Vec<StandIn>,
    /// A number from which the game can choose the vehicle's paint and trim. It never changes.
    pub appearance: u32,
    /// The bus line that the vehicle serves.
    pub bus_line: Option<Name>,
    /// The angle of the front wheels in radians, positive to the left.
    pub wheel_angle: f32,
    /// Which indicators are blinking. They are off beyond the mid tier.
    pub indicator: Indicator,
    /// Whether the headlights are on, as they are on a vehicle that has a driver between dusk and dawn.
    pub headlights: bool,
    /// Whether the game moves the vehicle's body.
    pub is_hosted: bool,
    /// The share of its full health that the vehicle has left. At 0 it is a wreck.
    pub health: f32,
    /// A bit for each seat whose occupant is getting in or out, through an open door.
    pub open_doors: u64,
    /// Whether the siren is on.
    pub siren: bool,
    /// The vehicle's tactic, while it is in a pursuit.
    pub pursuit: Option<Pursuit>,
    /// The state of the vehicle's route following.
    pub route: RouteState,
    /// The state of the vehicle's local avoidance.
    pub avoidance: AvoidanceState,
    /// Why the vehicle is meant to stand still.
    pub stop_reason: Option<StopReason>,
    /// Why the vehicle may not enter the junction ahead yet.
    pub junction_wait: Option<JunctionWait>,
    /// The agent that the vehicle is waiting for.
    pub blocker: Option<AgentId>,
    /// The controls that the driving logic has set. Only vehicles in the near tier steer.
    pub controls: Controls,
    /// The motion that those controls are predicted to produce.
    pub preview: Preview,
}

/// Someone in a vehicle who is not an agent. Near an observer it becomes a [`Person`](super::Person) with the
/// same `appearance` and `model`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StandIn {
    /// The index of the seat, where 0 is the driver's.
    pub seat: u16,
    /// A number from which the game can choose the stand-in's looks.
    pub appearance: u32,
    /// Which of the world's `model`s to draw, if the town has chosen one.
    pub model: Option<Name>,
}

/// Returns the angle of a vehicle's front wheels. Where the town does not steer, that follows from the motion.
fn wheel_angle(car: &CarView) -> f32 {
    let handling = &car.spec.handling;
    let lock = handling.steering.to_radians().abs();
    match car.tier {
        Tier::Near if !car.is_hosted => car.status.preview.steering_angle,
        _ => Vec2::new(1.0, car.kinematics.curvature() * handling.wheelbase)
            .to_angle()
            .min(lock)
            .max(-lock),
    }
}

/// Returns the indicators of a vehicle. A wreck, and a vehicle that has failed, show their hazard lights.
fn indicator(car: &CarView) -> Indicator {
    match car.stop_reason {
        _ if car.tier > Tier::Mid => Indicator::Off,
        Some(StopReason::Wrecked | StopReason::Recovering) => Indicator::Hazard,
        _ if !car.drive_command.has_a_driver() || car.is_hosted => Indicator::Off,
        _ => car.status.indicator,
    }
}

impl Vehicle {
    pub(super) fn new(car: &CarView, tick: Tick, is_dark: bool) -> Self {
        let spec = &car.spec;
        let drive = &car.drive_command;
        let status = &car.status;
        let [(previous_position, before), (position, facing)] =
            [tick.previous(), tick].map(|tick| car.kinematics.at(tick));
        Self {
            id: car.id,
            pose: Pose {
                position: clamp_position(position),
                velocity: car.kinematics.velocity(),
                heading: facing.to_angle(),
                previous_position: clamp_position(previous_position),
                previous_heading: before.to_angle(),
                teleports: 0,
            },
            tier: car.tier,
            model: spec.model.clone(),
            name: spec.name.clone(),
            game_tag: spec.game_tag,
            handling: spec.handling,
            authority: drive.authority,
            seats: drive.seats.iter().map(|seat| seat.filter(|it| it.1).map(|it| it.0)).collect(),
            has_stand_in: drive.crew.has_stand_in(DRIVER_SEAT),
            stand_ins: Vec::from_iter(drive.crew.stand_ins().map(|(seat, it)| StandIn {
                seat,
                appearance: it.appearance(car.id, seat),
                model: it.model.clone(),
            })),
            appearance: identity::appearance(car.id, None),
            bus_line: drive.bus_trip.as_ref().map(|it| it.line.clone()),
            wheel_angle: wheel_angle(car),
            indicator: indicator(car),
            headlights: is_dark
                && drive.damage < 1.0
                && (drive.has_a_driver() || drive.authority != Authority::Nobody),
            is_hosted: car.is_hosted,
            health: 1.0 - drive.damage,
            open_doors: drive.open_doors,
            siren: drive.siren,
            pursuit: drive.pursuit,
            route: status.route,
            avoidance: status.avoidance,
            stop_reason: car.stop_reason,
            junction_wait: status.wait,
            blocker: status.blocker,
            controls: status.controls,
            preview: status.preview,
        }
    }
}

impl Frame {
    /// Returns every vehicle, loaded or not, in the order of their ids.
    pub fn vehicles(&self) -> impl ExactSizeIterator<Item = Vehicle> {
        let is_dark = self.is_dark();
        self.publication.fleet.all().map(move |car| Vehicle::new(car, self.tick(), is_dark))
    }

    /// Returns one vehicle, or `None` once it has been despawned.
    pub fn vehicle(&self, id: AgentId) -> Option<Vehicle> {
        Some(Vehicle::new(self.publication.fleet.get(id)?, self.tick(), self.is_dark()))
    }

    pub(super) fn is_dark(&self) -> bool {
        Situation::new(&self.static_data.world, &self.publication.blackboard, self.tick()).is_dark()
    }

    /// Returns what the traffic light of a connector shows, if it has one. `lane` is an index into
    /// [`Roads::lanes`](crate::roads::Roads::lanes).
    pub fn light(&self, lane: usize) -> Option<crate::roads::Aspect> {
        self.signals().aspect(lane)
    }

    /// Returns whether people may step on to a crossing, which they may unless a light holds them
    /// back. Returns `None` if no crossing has this index.
    pub fn may_cross(&self, crossing: usize) -> Option<bool> {
        let world = &self.static_data.world;
        world.roads.crossings.get(crossing).map(|_| self.signals().may_cross(crossing))
    }

    /// Returns the index of the phase that a junction's lights are in, and the seconds of green
    /// that remain. The seconds are negative during the amber and the red that follows it.
    /// `junction` is an index into [`Roads::junctions`](crate::roads::Roads::junctions).
    pub fn signal(&self, junction: usize) -> Option<(usize, f32)> {
        let world = &self.static_data.world;
        world.roads.junctions.get(junction).and_then(|_| self.signals().phase(junction))
    }

    fn signals(&self) -> Signals<'_> {
        self.publication.signals(&self.static_data.world)
    }
}
