//! The bodies of one region's people: where each one is, and how it moves.
//!
//! [`Bodies`] keeps them in packed arrays (`store`). An actor tells its body what to do with a
//! motion intent (`intents`), while the host and vehicles set positions directly (`placement`).
//! Each tick, the `passes` plan routes, move the bodies and give them their tiers. Walkers in the
//! near tier avoid each other through the `crowd`. Spatial questions are answered in `queries`.

mod area_set;
mod body;
mod changes;
mod context;
mod crowd;
mod flight;
mod intents;
mod near_index;
mod passes;
mod placement;
mod pose;
mod queries;
mod route_bounds;
mod route_queue;
mod standing_grid;
mod store;
mod tier_sweep;
mod trip;

pub use area_set::AreaSet;
pub use body::{Body, Presence};
pub use changes::{PAGE_SIZE, PageChanges};
pub use context::{
    AgentLocator, GhostBodies, MoveContext, MoveResults, SolidVehicle, VehicleLocator,
};
pub use near_index::sense_phase;
pub use passes::{Passer, RoadWatch, Walk};
pub use placement::PassengerPose;
pub use pose::Pose;
pub use store::Bodies;
pub use tier_sweep::TierReview;
