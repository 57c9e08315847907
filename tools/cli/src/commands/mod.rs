//! The subcommands, one to a module.

pub mod bench;
pub mod check;
pub mod compile;
pub mod draw;
pub mod explain;
pub mod import;
pub mod new;
pub mod path;
pub mod replay;
pub mod run;
pub mod schedule;
pub mod stress;
