//! How vehicles drive: the driving network, the layers of driving, the junction groups, and the
//! sectors that step them in parallel. `docs/traffic.md` describes the behaviour, and
//! `docs/architecture.md` the step.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`. It
//! knows nothing of people's tasks, of seats or of threads. A vehicle's actor gives its body a
//! drive command, and the city is told what happens.
//!
//! | module | job |
//! | --- | --- |
//! | `network` | what is derived from the roads, and never changes |
//! | `occupancy`, `shared` | what every vehicle reads during a step |
//! | `routing`, `avoidance`, `control` | the first three layers of driving. The fourth, tactics, is in the vehicle's actor |
//! | `off_road`, `parking`, `recovery` | driving off the lanes, and getting out of trouble |
//! | `lane_queue` | how far vehicles move without their drivers |
//! | `junctions` | the actors that grant ways through junctions |
//! | `vehicle`, `sector`, `town` | one vehicle's step, one sector's step, and the work between steps |
//! | `road_routes` | routes between two positions, for the host |

mod avoidance;
mod control;
mod events;
mod fleet;
mod inputs;
mod junctions;
mod kinematics;
mod lane_queue;
mod network;
mod occupancy;
mod off_road;
mod outbox;
mod parking;
mod path;
mod pedestrians;
mod recovery;
mod road_routes;
mod routing;
mod sector;
mod shared;
mod status;
mod tiers;
mod town;
mod vehicle;

pub use events::{TrafficEvent, TrafficFailure};
pub use fleet::{CarView, Fleet};
pub use inputs::{TrafficContext, TrafficInputs};
pub use kinematics::HARMLESS_SPEED;
pub use kinematics::KinematicState;
pub use network::DrivingNetwork;
pub use occupancy::RoadUsers;
pub use pedestrians::{Lookout, TrafficHazards};
pub use road_routes::{RoadRoute, road_route};
pub use sector::{Sector, SectorContext, StepSector};
pub use shared::{Aspect, RoadConditions, SignalStates, Signals, TownState};
pub use status::DriveStatus;
pub use town::{Traffic, VehicleSet};
pub use vehicle::{
    SeatLayout, VehicleBody, VehicleOwner, VehiclePlacement, VehicleRecord, VehicleSpec,
};
