//! The benchmarks, each beside a baseline, and the fault simulator. They drive a real town through
//! the public API.
//!
//! This crate is internal to Townsfolk and promises no stable interface. Use `townsfolk bench` and
//! `townsfolk stress`.

mod chunks;
mod city;
mod crowd;
mod flood;
mod frame_cost;
mod inspector_cost;
mod routes;
mod saves;
mod senses;
mod sleep;
mod stress;
mod traffic;

pub use chunks::ChunkBench;
pub use city::{CityRun, CityScene, SceneScale, commute};
pub use crowd::{CrowdBench, WalkingBench};
pub use flood::{FloodBench, FloodPattern};
pub use frame_cost::FrameCost;
pub use inspector_cost::InspectorCost;
pub use routes::RouteBench;
pub use saves::SaveBench;
pub use senses::SensesBench;
pub use sleep::SleepBench;
pub use stress::{StressOptions, StressRun};
use townsfolk::{AgentId, Error, Spawn, Town};
pub use traffic::{Offence, TrafficBench, TrafficSoak};

/// The process's resident memory, in bytes.
fn process_memory() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}

/// Spawns any number of people. Whenever the command queue is full, it steps a tick.
fn spawn_all(town: &mut Town, spawns: impl Iterator<Item = Spawn>) -> Result<Vec<AgentId>, Error> {
    let mut ids = Vec::new();
    for spawn in spawns {
        ids.push(match town.spawn(spawn.clone()) {
            Err(Error::QueueFull) => {
                town.step(1)?;
                town.drain_events();
                town.spawn(spawn)?
            }
            other => other?,
        });
    }
    town.step(2)?;
    town.drain_events();
    Ok(ids)
}
