//! The tasks that carry out a daily routine.

pub mod hunt;
pub mod join;
pub mod patrol;
pub mod routine;
