//! How vehicles are ordered about, and what they report.

pub mod crew;
pub mod driving;
pub mod vehicle;
