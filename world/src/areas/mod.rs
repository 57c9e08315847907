//! The ways in which the map is divided: into regions, districts, buildings, rooms and zones.

pub mod buildings;
pub mod districts;
pub mod enclosures;
mod region_cell;
pub mod regions;
