//! The tasks of a person who deals with a threat: investigating, reporting, challenging and fighting.

pub mod arrest;
pub mod challenge;
pub mod cover_seeker;
pub mod fight;
pub mod investigate;
pub mod report_crime;
pub mod target;
