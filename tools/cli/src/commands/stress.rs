//! `townsfolk stress`: runs the fault simulator for one or more seeds, and records the first seed
//! that fails.

use std::{collections::BTreeMap, path::PathBuf};

use townsfolk::WorldBuilder;
use townsfolk_lab::{StressOptions, StressRun};

use crate::{
    console,
    failure::Failure,
    files, stdout,
    values::{self, with_commas},
};

/// The flags of `stress`.
#[derive(clap::Args)]
pub struct Options {
    /// A world folder, a compiled world, a map or a level mesh [default: the bundled town]
    world: Option<PathBuf>,
    /// It chooses the faults, and all else
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Run so many seeds, from that one on
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    seeds: u32,
    /// Simulated time for which faults are dealt
    #[arg(long = "for", value_name = "TIME", default_value = "1m", value_parser = values::duration)]
    seconds: f64,
    /// Simulated time within which everyone must recover
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = values::duration)]
    recovery: f64,
    /// Make at least N agents panic in each simulated second
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=100_000))]
    faults: u32,
    /// Ambient people to keep on the streets
    #[arg(long, value_name = "N")]
    people: Option<u32>,
    /// Ambient vehicles to keep on the roads
    #[arg(long, value_name = "N")]
    vehicles: Option<u32>,
    /// People with homes and routines
    #[arg(long, value_name = "N")]
    residents: Option<u32>,
    /// Where the first seed that fails is recorded [default: stress-SEED.recording]
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Print a line of JSON for each seed
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    files::check_outputs(&files::world_files(options.world.as_ref()), &options.record)?;
    let content = crate::load::world(options.world.as_deref())?;
    let content = options.people.into_iter().fold(content, WorldBuilder::people);
    let content = options.vehicles.into_iter().fold(content, WorldBuilder::vehicles);
    let world =
        StressRun::world(options.residents.into_iter().fold(content, WorldBuilder::residents))?;
    let stress_options = StressOptions {
        fault_seconds: options.seconds,
        recovery_seconds: options.recovery,
        panics_per_second: options.faults,
    };
    let mut failed = Vec::new();
    for seed in (0..options.seeds).map(|nth| options.seed.wrapping_add(nth.into())) {
        let run = StressRun::run(&world, seed, stress_options, None)?;
        stdout::print(match options.json {
            true => serde_json::json!(run).to_string(),
            false if options.seeds == 1 => summary(&run) + &details(&run),
            false => summary(&run),
        })?;
        for violation in &run.violations {
            console::notify(format_args!("seed {seed}: {violation}"));
        }
        if !run.violations.is_empty() && failed.is_empty() {
            let path = options.record.clone().unwrap_or(format!("stress-{seed}.recording").into());
            StressRun::run(&world, seed, stress_options, Some(&path))?;
            console::notify(format_args!(
                "seed {seed}: these flags with `--seed {seed}` repeat it; {} has its run, for `townsfolk replay --check --events FILE`",
                path.display()
            ));
        }
        failed.extend((!run.violations.is_empty()).then(|| seed.to_string()));
    }
    match &failed[..] {
        [] => Ok(()),
        _ => Err(Failure::Work(format!("these seeds failed: {}", failed.join(", ")))),
    }
}

/// One line that says whether a seed passed.
fn summary(run: &StressRun) -> String {
    let [faults, panics] =
        [&run.faults, &run.panics].map(|all| with_commas(all.values().sum::<u64>()));
    let verdict = match run.violations.len() {
        0 => format!("no violation; all had recovered after {:.0} s", run.recovery_seconds),
        _ => format!("FAILED by tick {}", run.ticks),
    };
    format!("Seed {}: {faults} faults, {panics} panics, {verdict}.", run.seed)
}

/// The counts of a seed's faults, panics and commands, and the growth of its saves and memory.
fn details(run: &StressRun) -> String {
    let list = |all: &BTreeMap<&str, u64>| {
        let all = all.iter().map(|(name, &times)| format!("{} {name}", with_commas(times)));
        Some(all.collect::<Vec<_>>().join(", "))
            .filter(|it| !it.is_empty())
            .unwrap_or("none".into())
    };
    let sizes = |all: &[usize], unit: usize| {
        all.iter()
            .map(|bytes| with_commas((bytes / unit) as u64))
            .collect::<Vec<_>>()
            .join(" then ")
    };
    format!(
        "\n\n  faults    {}\n  panics    {}\n  commands  {}, of which {} did not fit the world\n  \
         save, kB  {}\n  RAM, MB   {}",
        list(&run.faults),
        list(&run.panics),
        with_commas(run.commands),
        with_commas(run.refused),
        sizes(&run.save_bytes, 1000),
        sizes(&run.memory_bytes, 1_000_000),
    )
}
