//! The tasks and helpers that take a person somewhere on foot.

pub mod go_to;
pub mod move_as;
pub mod path_follower;
pub mod return_to_post;
pub mod traverse;
pub mod walk;
