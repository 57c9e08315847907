//! Lays out what vehicles drive on: the lanes along roads, explicit lanes, and the connectors that
//! join lanes in junctions.

mod arrows;
pub mod connectors;
mod exit_choice;
pub mod explicit_lanes;
pub mod road_lanes;
