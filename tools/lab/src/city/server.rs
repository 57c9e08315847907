//! A server's players, each with a feed that is read at every tick.

use townsfolk::{Error, Feed, ObserverId, Town, Vec3};

use super::{Extent, Run, circle, grid, start, timing::Timing, warm_up};
use crate::memory;

/// Observers each way, when they are dispersed.
const ACROSS: u32 = 8;
/// Metres of each one's circle.
const ROUND: f32 = 30.0;
/// Simulated seconds in which the tiers follow them to where they are put.
const SETTLING: u32 = 2;

pub(super) fn measure(extent: Extent) -> Result<Vec<Run>, Error> {
    let (before, world) = (memory(), grid::city(extent)?.build()?);
    let mut town = start(&world, extent.workers, Vec3::ZERO)?;
    warm_up(&mut town, grid::WARM_UP)?;
    let mut feeds: Vec<_> = (0..ACROSS * ACROSS).map(|it| Feed::new(ObserverId(it))).collect();

    let mut runs = Vec::new();
    for (name, spread) in [("dispersed", grid::side(extent)), ("gathered", 0.0)] {
        let middle = |observer: u32| {
            let [x, y] = [observer % ACROSS, observer / ACROSS]
                .map(|it| (it as f32 + 0.5) / ACROSS as f32 - 0.5);
            Vec3::new(x, y, 0.0) * spread
        };
        let walk = |town: &mut Town| {
            (0..ACROSS * ACROSS).try_for_each(|it| circle(town, it, middle(it), ROUND))
        };
        walk(&mut town)?;
        warm_up(&mut town, SETTLING)?;

        let (mut timing, mut bytes) = (Timing::new(name, extent.seconds, before), 0);
        for _ in 0..extent.seconds {
            timing.second(&mut town, |town, _| {
                let frame = town.frame();
                feeds.iter_mut().for_each(|feed| _ = feed.read(&frame));
                walk(town)
            })?;
            // The last tick of each second stands for all of them.
            for feed in &feeds {
                let encoded = rmp_serde::to_vec(feed.changes());
                bytes += encoded.map_err(|error| Error::Invalid(error.to_string()))?.len() as u64;
            }
        }
        let each = bytes * world.ticks(1.0) / u64::from(extent.seconds) / feeds.len() as u64;
        runs.push(Run { bytes_per_observer_second: Some(each), ..timing.finish() });
    }
    Ok(runs)
}
