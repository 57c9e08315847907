//! What a vehicle is, where it is, and what it has been told to do.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::Handling;
use townsfolk_messages::{
    AgentId, Cause, Name, Tick,
    driving::{Authority, Manoeuvre, RouteState, StopReason},
    vehicle::{DriveCommand, DriveGoal},
};
use townsfolk_world::{lod::tier::Tier, outline::VehicleOutline};

use crate::{kinematics::KinematicState, status::DriveStatus};

/// A vehicle's model, name and handling, which never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VehicleSpec {
    pub model: Name,
    pub name: Option<Name>,
    pub game_tag: u64,
    /// Whether people may drive off in the vehicle unasked, although it is the host's.
    #[serde(default)]
    pub is_unlocked: bool,
    pub handling: Handling,
}

/// Who a vehicle belongs to, which decides when the town may remove it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum VehicleOwner {
    /// The vehicle counts towards `traffic.vehicles`.
    Ambient,
    Host,
    /// The vehicle was brought for this resident or gathering, or has lost its driver.
    Lent(Option<AgentId>),
    /// The vehicle is one of the parked cars that line the streets.
    Parked,
    /// The vehicle is a bus or a police vehicle, which is removed once its work is done.
    Dispatched,
}

/// The part of a vehicle that does not depend on the driving network.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VehicleRecord {
    pub id: AgentId,
    pub cause: Cause,
    pub kinematics: KinematicState,
    pub status: DriveStatus,
    pub tier: Tier,
    /// Whether the host moves the body.
    pub is_hosted: bool,
    /// Whether the body goes back to the town when the person at the wheel gets out.
    #[serde(default)]
    pub is_hosted_for_driver: bool,
    /// Whether the end of the goal has been reported.
    pub(super) is_done: bool,
    /// The driver's speed, as a share of the limit.
    pub(super) pace: f32,
    pub owner: VehicleOwner,
    pub spec: Arc<VehicleSpec>,
    pub drive_command: Arc<DriveCommand>,
    /// The tick in which the goal was set.
    pub goal_set_at: Tick,
    /// The tick until which the vehicle stands after a collision.
    pub(super) stunned_until: Tick,
    /// The tick until which a stand-in driver that has found no way to a road waits to look again.
    #[serde(default)]
    pub(super) stranded_until: Tick,
    /// The tick of the last collision that was reported for a body that the host moves.
    pub(super) collided_at: Tick,
}

impl VehicleRecord {
    /// Makes an empty vehicle that has yet to be placed. `pace` is its driver's share of the speed
    /// limit.
    pub fn new(
        id: AgentId,
        spec: Arc<VehicleSpec>,
        owner: VehicleOwner,
        pace: f32,
        cause: Cause,
    ) -> Self {
        Self {
            id,
            cause,
            kinematics: KinematicState::at_rest(Vec3::ZERO, Vec2::X),
            status: DriveStatus::default(),
            tier: Tier::Far,
            is_hosted: false,
            is_hosted_for_driver: false,
            is_done: false,
            pace,
            owner,
            drive_command: Arc::new(DriveCommand::idle(spec.handling.seats)),
            spec,
            goal_set_at: Tick(0),
            stunned_until: Tick(0),
            stranded_until: Tick(0),
            collided_at: Tick(0),
        }
    }

    /// Returns what the vehicle is to do in a tick.
    pub(crate) fn goal(&self, now: Tick) -> DriveGoal {
        match self.drive_command.temporary_stop {
            _ if now < self.stunned_until => DriveGoal::Manoeuvre(Manoeuvre::Brake, f32::INFINITY),
            Some(reason) => DriveGoal::Halt(reason),
            None if self.is_done => DriveGoal::Halt(StopReason::Arrived),
            None if now < self.stranded_until => DriveGoal::Halt(StopReason::NoRoute),
            None => self.drive_command.goal,
        }
    }

    /// Returns why the vehicle has been told to stand, if it has.
    pub fn stop_reason(&self, now: Tick) -> Option<StopReason> {
        match self.goal(now) {
            DriveGoal::Halt(reason) => Some(reason),
            DriveGoal::Manoeuvre(Manoeuvre::Stop, _) => Some(StopReason::Ordered),
            _ => None,
        }
    }

    /// Whether nobody would miss the vehicle, or its crew.
    pub fn is_spare(&self) -> bool {
        let command = &self.drive_command;
        self.owner != VehicleOwner::Host
            && !self.is_hosted
            && command.seats.iter().flatten().all(|it| it.1 && command.crew.seat_of(it.0).is_some())
            && matches!(command.authority, Authority::Nobody | Authority::Driver)
    }

    /// Whether the crew drives the vehicle about, with nobody waiting to hear how that ends.
    pub(super) fn is_cruising_by_itself(&self) -> bool {
        let command = &self.drive_command;
        command.is_crew_driving()
            && command.authority == Authority::Driver
            && matches!(command.goal, DriveGoal::Cruise | DriveGoal::Flee(_))
    }

    /// Returns who the vehicle belongs to, now that its crew may have come or gone.
    pub(super) fn owner_by_crew(&self) -> VehicleOwner {
        match (self.owner, self.drive_command.is_crew_driving()) {
            (VehicleOwner::Ambient, false) if self.status.route == RouteState::Parked => {
                VehicleOwner::Parked
            }
            (VehicleOwner::Ambient, false) => VehicleOwner::Lent(None),
            (VehicleOwner::Parked | VehicleOwner::Lent(None), true) => VehicleOwner::Ambient,
            (owner, _) => owner,
        }
    }

    /// Whether the vehicle is one of the parked cars, and is still in its bay.
    pub fn is_parked_car(&self) -> bool {
        self.owner == VehicleOwner::Parked && self.status.route == RouteState::Parked
    }

    pub fn outline(&self) -> VehicleOutline {
        self.kinematics.outline(&self.spec.handling)
    }
}
