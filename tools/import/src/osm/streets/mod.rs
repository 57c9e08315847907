//! Turns streets into roads, with their signs, signals and turn restrictions.

pub mod carriageways;
pub mod driving_side;
pub mod graph;
pub mod inherited_lanes;
pub mod roadblocks;
pub mod roads;
pub mod sign_targets;
pub mod signs;
pub mod turns;
