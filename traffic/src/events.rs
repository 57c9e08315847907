//! What the traffic reports to the city.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, Cause,
    claim::ClaimEnd,
    driving::{DriveEnd, Remedy},
};

/// Something that has happened to a vehicle, which the city acts on or passes to the host.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TrafficEvent {
    /// The vehicle was granted a way over this lane, in this slot of the junction's ledger.
    Granted {
        lane: u32,
        slot: u16,
    },
    /// Such a grant has ended.
    Released {
        lane: u32,
        slot: u16,
        reason: ClaimEnd,
    },
    /// The goal of this revision of the drive command has ended.
    GoalEnded {
        revision: u32,
        end: DriveEnd,
    },
    /// A trip is over, and has either arrived or failed.
    TripEnded {
        has_arrived: bool,
    },
    Remedied(Remedy),
    /// These vehicles all wait for each other.
    Gridlock(Vec<AgentId>),
    /// The vehicle has entered or left the near tier.
    CrossedNearTier,
    /// Nobody has a use for the vehicle, and nobody would see it go.
    Abandoned,
    /// The vehicle sounds its horn at this position.
    Horn(Vec3),
    /// The vehicle is moving fast enough to hurt, and someone may be in its way.
    MayHaveHitPedestrian,
    /// The vehicle has run into this other one.
    /// It comes with the speed that this vehicle had, in metres a second.
    Collided(AgentId, f32),
    /// The vehicle's driving has panicked with this message, and was restarted.
    Failed(String),
}

/// A [`TrafficEvent`], with its vehicle and the cause of what that vehicle is doing.
pub type VehicleEvent = (AgentId, Cause, TrafficEvent);

/// A panic in the traffic that was not a vehicle's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TrafficFailure {
    /// The junction group at this position has been restarted.
    Junction { position: Vec3, reason: String },
    /// The sector with this centre has been restarted, unless that failed too.
    Sector { centre: Vec3, reason: String, is_recovered: bool },
}
