//! `townsfolk bench`.

use std::fmt::Write;

use townsfolk_lab::{Flood, FrameCost, Pattern, Sleep};

use crate::{
    failure::{self, Failure},
    values::count,
};

#[derive(clap::Subcommand)]
pub enum Bench {
    /// Floods NPC actors with messages, beside one plain actix address per actor
    Flood {
        #[command(flatten)]
        size: Size,
        /// Run only this pattern; repeatable [possible values: tokens, fan-in, broadcast, claims, host]
        #[arg(long)]
        pattern: Vec<Pattern>,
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
    /// Times the bundled town's tick with and without sleeping NPCs
    Sleep {
        #[command(flatten)]
        size: Size,
    },
}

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
                let patterns = if pattern.is_empty() { &Pattern::ALL[..] } else { &pattern };
                let flood = Flood::measure(size.actors, size.workers, patterns)?;
                print(size.json, &flood, flood_table)
            }
            Self::Sleep { size } => {
                print(size.json, &Sleep::measure(size.actors, size.workers)?, sleep_text)
            }
            Self::Frame { agents, frames, workers, json } => {
                print(json, &FrameCost::measure(agents, workers, frames)?, frame_table)
            }
        }
    }
}

fn print<T: serde::Serialize>(
    as_json: bool,
    result: &T,
    text: fn(&T) -> String,
) -> Result<(), Failure> {
    failure::print(if as_json { format!("{:#}", serde_json::json!(result)) } else { text(result) })
}

fn frame_table(cost: &FrameCost) -> String {
    let mut text =
        format!("{} near agents, {} frames at 60 Hz\n\n", count(cost.agents), count(cost.frames));
    text += "µs a frame      mean  with a new tick      p99    worst   tick, ms  people told\n";
    for (name, run) in [("steady", &cost.steady), ("stalled", &cost.stalled)] {
        let _ = writeln!(
            text,
            "{name:<10} {:>9.1} {:>16.1} {:>8.1} {:>8.1} {:>10.2} {:>12}",
            run.mean_us,
            run.new_tick_us,
            run.p99_us,
            run.max_us,
            run.tick_ms,
            count(run.people_per_tick as u64)
        );
    }
    text + &format!("\nCopying everyone out of a frame takes {:.0} µs.", cost.baseline_us)
}

fn flood_table(flood: &Flood) -> String {
    let mut text = format!("{} actors, {} workers\n\n", count(flood.actors), flood.workers);
    text += "pattern    panics   M msg/s  latency p50     p99     handled     dropped  restarts  peak MB\n";
    for run in &flood.runs {
        let _ = writeln!(
            text,
            "{:<10} {:<6} {:>9.2} {:>9.2} ms {:>4.0} ms {:>11} {:>11} {:>9} {:>8.0}",
            run.pattern.name(),
            if run.with_panics { "yes" } else { "no" },
            run.messages_per_second / 1e6,
            run.latency_ms_p50,
            run.latency_ms_p99,
            count(run.handled),
            count(run.dropped),
            count(run.restarts),
            run.peak_memory_bytes as f64 / 1e6,
        );
    }
    if let Some((ours, plain)) = flood.messages_per_second.zip(flood.baseline_messages_per_second) {
        let _ = write!(text, "\nPlain actix passes the same tokens at {:.2} M msg/s.", plain / 1e6);
        let _ = write!(text, " Townsfolk is {:.1} times as fast.", ours / plain);
    }
    text.trim_end().into()
}

fn sleep_text(sleep: &Sleep) -> String {
    format!(
        "A tick of the bundled town takes {:.1} µs alone, and {:.1} µs with {} sleepers: {:.2} ns for each.",
        sleep.baseline_tick_us,
        sleep.tick_us,
        count(sleep.sleepers),
        (sleep.tick_us - sleep.baseline_tick_us).max(0.0) * 1000.0 / f64::from(sleep.sleepers),
    )
}
