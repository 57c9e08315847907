//! Generated cities whose streets are full, and all loaded.

use std::f32::consts::PI;

use townsfolk::{Error, Town, Vec3, WorldBuilder};

use super::{Extent, Run, circle, start, timing::Timing, warm_up};
use crate::memory;

/// At full size: blocks each way, and who is in them.
const BLOCKS: f32 = 40.0;
const PEOPLE: u32 = 35_000;
const VEHICLES: u32 = 17_000;
const NEAR: u32 = 2_000;
/// The middle is emptier than the mean, so the near tier is this much wider than an even spread would need.
const WIDER: f32 = 1.06;
/// Those who are all near, to compare numbers of workers.
const SHARED_OUT: u32 = 10_000;
/// Metres along a block, and of the observer's circle.
const BLOCK: f32 = 100.0;
const ROUND: f32 = 50.0;
/// Simulated seconds in which everyone finds a route and gets going.
pub(super) const WARM_UP: u32 = 20;

/// Blocks each way, for the same density at any size.
pub(super) fn blocks(extent: Extent) -> u32 {
    ((BLOCKS * extent.share.sqrt()).round() as u32).max(2)
}

/// Metres each way.
pub(super) fn side(extent: Extent) -> f32 {
    blocks(extent) as f32 * BLOCK
}

pub(super) fn city(extent: Extent) -> Result<WorldBuilder, Error> {
    let city = townsfolk_import::grid(blocks(extent)).people(extent.of(PEOPLE));
    city.vehicles(extent.of(VEHICLES))
        .toml("regions.load_radius = 30000\ntraffic.near_budget = 2000")
}

/// With the near tier as wide as holds its share of everyone. At full size that is beyond the mid tier,
/// so no size has one.
fn busy_town(extent: Extent) -> Result<Town, Error> {
    let radius = WIDER * side(extent) * (NEAR as f32 / (PEOPLE + VEHICLES) as f32 / PI).sqrt();
    let world = city(extent)?.toml("tiers.mid = 0")?.near_radius(radius).build()?;
    let mut town = start(&world, extent.workers, Vec3::ZERO)?;
    warm_up(&mut town, WARM_UP).map(|()| town)
}

pub(super) fn streets(extent: Extent) -> Result<Vec<Run>, Error> {
    let timing = Timing::new("streets", extent.seconds, memory());
    Ok(vec![timing.all(&mut busy_town(extent)?, |town, _| circle(town, 0, Vec3::ZERO, ROUND))?])
}

/// Two towns take turns, so that the machine's moods fall on both. Each has the memory that making it took.
fn side_by_side(
    names: [&str; 2],
    seconds: u32,
    make: impl Fn(usize) -> Result<Town, Error>,
) -> Result<Vec<Run>, Error> {
    let mut pairs = Vec::new();
    for (at, name) in names.into_iter().enumerate() {
        let (before, town) = (memory(), make(at)?);
        pairs.push((Timing::new(name, seconds, 0), town, memory().saturating_sub(before) as u64));
    }
    for _ in 0..seconds {
        for (timing, town, _) in &mut pairs {
            timing.second(town, |town, _| circle(town, 0, Vec3::ZERO, ROUND))?;
        }
    }
    Ok(pairs
        .into_iter()
        .map(|(timing, _, memory_bytes)| Run { memory_bytes, ..timing.finish() })
        .collect())
}

pub(super) fn workers(extent: Extent) -> Result<Vec<Run>, Error> {
    let share = extent.share * SHARED_OUT as f32 / (PEOPLE + VEHICLES) as f32;
    let world = city(Extent { share, ..extent })?.near_radius(f32::INFINITY).build()?;
    side_by_side(["1 worker", &format!("{} workers", extent.workers)], extent.seconds, |at| {
        let mut town = start(&world, [1, extent.workers][at], Vec3::ZERO)?;
        warm_up(&mut town, WARM_UP).map(|()| town)
    })
}

pub(super) fn scale(extent: Extent) -> Result<Vec<Run>, Error> {
    side_by_side(["a tenth", "the whole"], extent.seconds, |at| {
        busy_town(Extent { share: extent.share * [0.1, 1.0][at], ..extent })
    })
}
