//! A city of residents through part of its day, beside the same city with none.

use std::time::Instant;

use serde::Serialize;
use townsfolk::{Command, Error, EventKind, ObserverId, Town, Vec3, World, WorldBuilder};

use crate::memory;

/// Simulated seconds for which the city is run without residents, and that they get to move in.
const BASELINE_SECONDS: f64 = 60.0;
const MOVING_IN: u32 = 10;

#[derive(Serialize)]
pub struct City {
    pub residents: u32,
    pub sim_seconds: u32,
    /// Changes of activity, and the people who are walking at the end, loaded or not.
    pub activities: u64,
    pub walking: u32,
    /// People in loaded regions at the end.
    pub loaded: u32,
    pub times_real_time: f64,
    /// The median, the 99th percentile and the longest, once everyone has moved in.
    pub tick_ms: [f64; 3],
    pub baseline_tick_ms: f64,
    /// The most that the process grew by.
    pub bytes_per_resident: f64,
}

fn start(world: &World, workers: usize) -> Result<Town, Error> {
    let mut town = Town::builder(world).workers(workers).lockstep()?;
    town.send(Command::SetObserver { observer: ObserverId(0), position: world.busiest_place() })?;
    Ok(town)
}

impl City {
    pub fn measure(
        content: WorldBuilder,
        residents: u32,
        seconds: u32,
        workers: usize,
    ) -> Result<Self, Error> {
        let world = content.clone().residents(residents).build()?;
        let empty = world.revised(content.residents(0))?;
        // It is kept to the end, so that the residents get none of its memory.
        let mut baseline = start(&empty, workers)?;
        baseline.step(empty.ticks(BASELINE_SECONDS))?;

        let (before, mut town) = (memory(), start(&world, workers)?);
        let (mut peak, mut activities, mut ticks, began) = (before, 0, Vec::new(), Instant::now());
        for second in 0..seconds {
            for _ in 0..world.ticks_per_second() {
                let began = Instant::now();
                town.step(1)?;
                ticks.extend(
                    (second >= MOVING_IN.min(seconds - 1))
                        .then(|| began.elapsed().as_secs_f32() * 1e3),
                );
                activities += town
                    .drain_events()
                    .iter()
                    .filter(|event| matches!(event.kind, EventKind::Activity { .. }))
                    .count() as u64;
            }
            peak = peak.max(memory());
        }
        let (times_real_time, tiers) =
            (f64::from(seconds) / began.elapsed().as_secs_f64(), town.frame().tiers());
        ticks.sort_by(f32::total_cmp);
        Ok(Self {
            residents,
            sim_seconds: seconds,
            activities,
            walking: town.frame().people().filter(|it| it.pose.velocity != Vec3::ZERO).count()
                as u32,
            loaded: tiers.total() - tiers.unloaded,
            times_real_time,
            tick_ms: [0.5, 0.99, 1.0]
                .map(|share| ticks[((ticks.len() - 1) as f64 * share) as usize].into()),
            baseline_tick_ms: baseline.tick_time(0.5).as_secs_f64() * 1e3,
            bytes_per_resident: (peak - before) as f64 / f64::from(residents),
        })
    }
}
