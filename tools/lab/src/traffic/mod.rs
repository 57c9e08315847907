//! `bench traffic`: times vehicles in the near tier and in the far tier, and measures the
//! saturation flow of a queue at a green light.

mod offences;
mod soak;
mod stands;

pub use offences::Offence;
pub use soak::TrafficSoak;

use std::time::Instant;

use cpu_time::ProcessTime;
use serde::Serialize;
use townsfolk::drive;
use townsfolk::{Command, Error, Frame, Tier, Town, Vec3, VehicleSpawn, World, WorldBuilder};

/// Simulated seconds in which the vehicles find their routes and get moving.
const WARM_UP: f64 = 30.0;
/// How many cars queue at the light.
const QUEUE_LENGTH: usize = 24;
/// How many cars at the head of the queue are left out of the flow, as the Highway Capacity Manual
/// prescribes.
const START_UP_CARS: usize = 4;

/// The results of `bench traffic`.
#[derive(Serialize)]
pub struct TrafficBench {
    pub vehicles: u32,
    /// How many of them were in the near tier at the end of the near run.
    pub near_vehicles: u32,
    pub workers: usize,
    pub sim_seconds: f64,
    /// The speed of the near tier. One update takes one vehicle through a whole tick of 0.1 s.
    pub updates_per_cpu_second: f64,
    /// The near tier's updates per second of real time. Only this shows what more workers gain.
    pub updates_per_second: f64,
    /// The speed of the far tier, in updates per CPU second.
    pub far_updates_per_cpu_second: f64,
    /// Simulated seconds, summed over the vehicles, per CPU second. This is in the near tier, at
    /// the world's own tick rate.
    pub vehicle_seconds_per_cpu_second: f64,
    /// The vehicles' mean speed at the end, in metres per second.
    pub mean_speed: f32,
    /// How many cars one lane would pass in an hour of green.
    pub saturation_flow: f64,
}

impl TrafficBench {
    pub fn measure(
        content: WorldBuilder,
        vehicles: u32,
        seconds: f64,
        workers: usize,
    ) -> Result<Self, Error> {
        // Every region is loaded, since a vehicle in an unloaded one is never near.
        let content = content.people(0).residents(0).vehicles(vehicles);
        let content = content.toml("ecology.radius = 0\nregions.load_radius = 30000")?;
        // The peers simulate only the moving vehicles.
        let content = content.toml("traffic = { crews = false, parked = 0 }\nbuses.run = false")?;
        let usual = content.clone().near_radius(f32::INFINITY).build()?;
        let content = content.toml("time.ticks_per_second = 10")?;
        let near = usual.revised(content.clone().near_radius(f32::INFINITY))?;
        let far = near.revised(content.toml("tiers = { near = 0, mid = 0 }")?)?;
        let (near_rate, frame) = measure_updates(&near, seconds, workers)?;
        let (far_rate, _) = measure_updates(&far, seconds, workers)?;
        let vehicles = frame.vehicles().len() as u32;
        if vehicles == 0 {
            return Err(Error::Invalid("the world has no roads that lead round".into()));
        }
        let mean_speed =
            frame.vehicles().map(|it| it.pose.velocity.length()).sum::<f32>() / vehicles as f32;
        Ok(Self {
            vehicles,
            near_vehicles: frame.vehicles().filter(|it| it.tier == Tier::Near).count() as u32,
            workers,
            sim_seconds: seconds,
            updates_per_cpu_second: near_rate.per_cpu_second,
            updates_per_second: near_rate.per_second,
            far_updates_per_cpu_second: far_rate.per_cpu_second,
            vehicle_seconds_per_cpu_second: measure_updates(&usual, seconds, workers)?
                .0
                .per_cpu_second
                / f64::from(usual.ticks_per_second()),
            mean_speed,
            saturation_flow: saturation_flow()?,
        })
    }
}

/// How many vehicle updates a run has made, by the time of all threads together and by real time.
struct UpdateRate {
    per_cpu_second: f64,
    per_second: f64,
}

/// Runs a world's traffic. Returns the rate of updates, and the last frame.
fn measure_updates(
    world: &World,
    seconds: f64,
    workers: usize,
) -> Result<(UpdateRate, Frame), Error> {
    let mut town = Town::builder(world).workers(workers).lockstep()?;
    town.send(Command::observe(world.busiest_place()))?;
    town.step(world.ticks(WARM_UP))?;
    town.drain_events();
    let cpu_began = ProcessTime::now();
    let began = Instant::now();
    let mut updates = 0;
    for _ in 0..seconds.ceil().max(1.0) as u64 {
        town.step(world.ticks(1.0))?;
        town.drain_events();
        updates += world.ticks(1.0) * town.frame().vehicles().len() as u64;
    }
    let rate = UpdateRate {
        per_cpu_second: updates as f64 / cpu_began.elapsed().as_secs_f64(),
        per_second: updates as f64 / began.elapsed().as_secs_f64(),
    };
    Ok((rate, town.frame()))
}

/// Queues cars at a red light, and returns the rate at which they cross the line on green, in cars
/// per hour.
fn saturation_flow() -> Result<f64, Error> {
    let world = WorldBuilder::new()
        .near_radius(f32::INFINITY)
        .toml(
            "
        tiers.mid = 0
        road = [
          { name = 'main', speed_kmh = 50, points = [[-400, 0], [0, 0], [600, 0]] },
          { name = 'side', points = [[0, -60], [0, 0], [0, 60]] },
        ]
        junction = [{ at = [0, 0], phases = [
          { seconds = 90, permitted = [{ from = 'side' }] },
          { seconds = 90, permitted = [{ from = 'main' }] },
        ] }]",
        )?
        .build()?;
    let mut town = Town::builder(&world).lockstep()?;
    town.send(Command::observe(Vec3::new(0.0, 60.0, 0.0)))?;
    let junction = world.roads().junctions().position(|it| !it.phases.is_empty()).unwrap_or(0);
    while town.frame().signal(junction).is_some_and(|(phase, left)| phase != 0 || left < 45.0) {
        town.step(world.ticks(1.0))?;
    }
    for place in 0..QUEUE_LENGTH {
        let car = town.spawn_vehicle(VehicleSpawn::new(
            "car",
            Vec3::new(-20.0 - 9.0 * place as f32, -1.6, 0.0),
        ))?;
        town.order(
            car,
            drive().with("to", [580.0 - 12.0 * place as f32, -1.6]).with("end", "stop"),
        )?;
    }
    let mut crossed = Vec::new();
    while crossed.len() < QUEUE_LENGTH && town.frame().seconds() < 600.0 {
        town.step(1)?;
        let frame = town.frame();
        crossed.resize(
            frame.vehicles().filter(|it| it.pose.position.x > -5.0).count(),
            frame.seconds(),
        );
    }
    let counted = crossed.get(START_UP_CARS - 1..).unwrap_or_default();
    Ok(counted
        .first()
        .zip(counted.last())
        .map_or(0.0, |(first, last)| 3600.0 * (counted.len() - 1) as f64 / (last - first)))
}
