//! The `townsfolk` program.

mod bench;
mod failure;
mod load;
mod run;
mod trace;
mod values;

use std::process::ExitCode;

use clap::Parser;

/// Runs and measures the living population of an open-world game.
#[derive(Parser)]
#[command(name = "townsfolk", version)]
enum Cli {
    /// Runs a town, and sums up what happened
    Run(Box<run::Options>),
    /// Measures the runtime beside a baseline
    #[command(subcommand)]
    Bench(bench::Bench),
}

fn main() -> ExitCode {
    let done = match Cli::parse() {
        Cli::Run(options) => run::run(&options),
        Cli::Bench(bench) => bench.run(),
    };
    done.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
