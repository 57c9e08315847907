//! The tasks of a person who travels by vehicle.

pub mod crew;
pub mod drive;
pub mod go_by_car;
pub mod stay_in_vehicle;
pub mod take_bus;
