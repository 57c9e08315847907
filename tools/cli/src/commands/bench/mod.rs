//! `townsfolk bench`: reads each benchmark's flags, runs it in `townsfolk_lab`, and prints the
//! result.

mod city;
mod tables;

use tables::*;
use townsfolk_lab::{
    ChunkBench, CrowdBench, FloodBench, FloodPattern, FrameCost, InspectorCost, RouteBench,
    SaveBench, SleepBench, TrafficSoak, WalkingBench,
};

use crate::{failure::Failure, stdout};

/// The benchmarks, each with its flags.
#[derive(clap::Subcommand)]
pub enum Bench {
    /// Floods NPC actors with messages, beside one plain actix address per actor
    Flood {
        #[command(flatten)]
        size: Size,
        /// Run only this pattern; repeatable [possible values: tokens, fan-in, broadcast, claims, host]
        #[arg(long)]
        pattern: Vec<FloodPattern>,
    },
    /// Walks a crowd four ways through itself, beside dodgy_2d
    Crowd {
        /// How many people
        #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=500_000))]
        agents: u32,
        /// Threads
        #[arg(long, value_name = "N", default_value_t = 1)]
        workers: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Runs whole cities: full streets, a server, a small game and bursts; or a world's residents
    City(city::Options),
    /// Times vehicles that are all in the near tier, beside the same in the far; and a green light's flow
    Traffic {
        /// A world folder, a compiled world or a map [default: the bundled town]
        world: Option<std::path::PathBuf>,
        /// How many vehicles
        #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=100_000))]
        vehicles: u32,
        /// Simulated time to run
        #[arg(long = "for", value_name = "TIME", default_value = "5m", value_parser = crate::values::duration)]
        seconds: f64,
        /// Threads
        #[arg(long, value_name = "N", default_value_t = 1)]
        workers: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Drives vehicles among people, and counts trips, jams, overlaps and those that stray
    Roads {
        /// A world folder, a compiled world or a map [default: the bundled town]
        world: Option<std::path::PathBuf>,
        /// How many vehicles
        #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=100_000))]
        vehicles: u32,
        /// How many people
        #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(0..=100_000))]
        people: u32,
        /// The radius of the near tier
        #[arg(long, value_name = "METRES|all", value_parser = crate::values::radius)]
        near: Option<f32>,
        /// Simulated time to run
        #[arg(long = "for", value_name = "TIME", default_value = "1h", value_parser = crate::values::duration)]
        seconds: f64,
        /// It chooses who goes where
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
        /// Threads
        #[arg(long, value_name = "N", default_value_t = 1)]
        workers: usize,
        /// Print JSON, with the time and place of each incident
        #[arg(long)]
        json: bool,
    },
    /// Streams ten 64 m cells a second into a running town, and times what each costs
    Chunks {
        /// A world folder, a compiled world or a map [default: the bundled town]
        world: Option<std::path::PathBuf>,
        /// Real time to stream each kind of cell for
        #[arg(long = "for", value_name = "TIME", default_value = "30s", value_parser = crate::values::duration)]
        seconds: f64,
        /// Threads, besides the game's and the one that builds
        #[arg(long, value_name = "N", default_value_t = 1)]
        workers: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Times whole walking routes on one thread
    Routes {
        /// A world folder, a map or a level [default: the bundled town]
        world: Option<std::path::PathBuf>,
        /// CSV of the routes' ends, as for `path` [default: random pairs of points on the ways]
        #[arg(long, value_name = "FILE")]
        queries: Option<std::path::PathBuf>,
        /// How many random pairs
        #[arg(long, value_name = "N", default_value_t = 200, conflicts_with = "queries", value_parser = clap::value_parser!(u32).range(1..=100_000))]
        pairs: u32,
        /// CPU time to repeat the queries for
        #[arg(long = "for", value_name = "TIME", default_value = "2s", value_parser = crate::values::duration)]
        seconds: f64,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Times a save and a load of a city of residents, beside a half and a quarter as many
    Saves {
        /// A world folder, a compiled world or a map [default: the bundled town]
        world: Option<std::path::PathBuf>,
        /// How many residents
        #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..=2_000_000))]
        residents: u32,
        /// Threads
        #[arg(long, value_name = "N", default_value_t = 2)]
        workers: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Times a city with the inspector open, beside the same city with none; and spans with tracing off
    Inspector {
        /// A world folder, a compiled world or a map [default: the bundled town]
        world: Option<std::path::PathBuf>,
        /// How many residents
        #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..=2_000_000))]
        residents: u32,
        /// How many vehicles
        #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(0..=100_000))]
        vehicles: u32,
        /// The game clock at the start
        #[arg(long, value_name = "HH:MM", default_value = "07:45")]
        start: townsfolk::TimeOfDay,
        /// Simulated time to run
        #[arg(long = "for", value_name = "TIME", default_value = "5m", value_parser = crate::values::duration)]
        seconds: f64,
        /// Threads
        #[arg(long, value_name = "N", default_value_t = 1)]
        workers: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Plays published experiments with real crowds, beside their figures
    Walking {
        /// Print JSON, with the tracks round the corner
        #[arg(long)]
        json: bool,
    },
    /// Times a 60 Hz game loop's calls to a town in the background, beside copying every frame whole
    Frame {
        /// How many people, all in the near tier
        #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
        agents: u32,
        /// How many frames to time
        #[arg(long, value_name = "N", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
        frames: u32,
        /// The town's threads, besides the game's
        #[arg(long, value_name = "N", default_value_t = 1)]
        workers: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Counts a gunshot's messages in crowds of three sizes, and times sight in two
    Senses {
        /// How many hear the largest shot
        #[arg(long, value_name = "N", default_value_t = 5000, value_parser = clap::value_parser!(u32).range(4..=100_000))]
        hearers: u32,
        /// How many look at each other in the larger crowd
        #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(10..=100_000))]
        lookers: u32,
        /// Threads
        #[arg(long, value_name = "N", default_value_t = 1)]
        workers: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Times the bundled town's tick with and without sleeping NPCs
    Sleep {
        #[command(flatten)]
        size: Size,
    },
}

/// The flags that `bench flood` and `bench sleep` share.
#[derive(clap::Args)]
pub struct Size {
    /// How many NPCs
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1..=2_000_000))]
    actors: u32,
    /// Threads, for the baseline too
    #[arg(long, value_name = "N", default_value_t = 2)]
    workers: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Bench {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Self::Flood { size, pattern } => {
                let patterns = if pattern.is_empty() { &FloodPattern::ALL[..] } else { &pattern };
                let flood = FloodBench::measure(size.actors, size.workers, patterns)?;
                print(size.json, &flood, flood_table)
            }
            Self::Sleep { size } => {
                print(size.json, &SleepBench::measure(size.actors, size.workers)?, sleep_text)
            }
            Self::Crowd { agents, workers, json } => {
                print(json, &CrowdBench::measure(agents, workers)?, crowd_table)
            }
            Self::City(options) => city::run(&options),
            Self::Senses { hearers, lookers, workers, json } => print(
                json,
                &townsfolk_lab::SensesBench::measure(hearers, lookers, workers)?,
                senses_table,
            ),
            Self::Traffic { world, vehicles, seconds, workers, json } => print(
                json,
                &townsfolk_lab::TrafficBench::measure(
                    crate::load::world(world.as_deref())?,
                    vehicles,
                    seconds,
                    workers,
                )?,
                traffic_text,
            ),
            Self::Roads { world, vehicles, people, near, seconds, seed, workers, json } => {
                let content = crate::load::world(world.as_deref())?;
                let content = near.into_iter().fold(content, townsfolk::WorldBuilder::near_radius);
                let content = content.vehicles(vehicles).people(people);
                print(json, &TrafficSoak::measure(content, seconds, seed, workers)?, soak_text)
            }
            Self::Chunks { world, seconds, workers, json } => {
                let world = crate::load::world(world.as_deref())?.build()?;
                print(json, &ChunkBench::measure(&world, seconds, workers)?, |it| chunks_table(it))
            }
            Self::Routes { world, queries, pairs, seconds, json } => {
                let rows = queries.as_deref().map(super::path::read_queries).transpose()?;
                let world = crate::load::world(world.as_deref())?.build()?;
                let queries = match rows {
                    Some(rows) => rows.into_iter().map(|(_, ends)| ends).collect(),
                    None => RouteBench::random_queries(&world, pairs as usize),
                };
                print(json, &RouteBench::measure(&world, &queries, seconds)?, routes_text)
            }
            Self::Saves { world, residents, workers, json } => {
                let content = crate::load::world(world.as_deref())?.people(0);
                print(json, &SaveBench::measure(content, residents, workers)?, |it| saves_table(it))
            }
            Self::Inspector { world, residents, vehicles, start, seconds, workers, json } => {
                let content = crate::load::world(world.as_deref())?.people(0).residents(residents);
                let content = content.vehicles(vehicles).start_time(start).time_scale(1.0);
                print(
                    json,
                    &InspectorCost::measure(content, (seconds.ceil() as u32).max(1), workers)?,
                    inspector_cost_text,
                )
            }
            Self::Walking { json } => print(json, &WalkingBench::measure()?, walking_text),
            Self::Frame { agents, frames, workers, json } => {
                print(json, &FrameCost::measure(agents, workers, frames)?, frame_table)
            }
        }
    }
}

/// Prints a result as JSON, or as the `text` for people to read.
fn print<T: serde::Serialize>(
    as_json: bool,
    result: &T,
    text: fn(&T) -> String,
) -> Result<(), Failure> {
    stdout::print(if as_json { format!("{:#}", serde_json::json!(result)) } else { text(result) })
}
