//! The `townsfolk` program. Each subcommand is a module of [`commands`], and the other modules are
//! what they share.

// The printing macros panic on a closed pipe. The modules `console` and `stdout` do not.
#![deny(clippy::print_stderr, clippy::print_stdout)]

mod commands;
mod console;
mod failure;
mod files;
mod load;
mod output_stream;
mod serve;
mod stdout;
mod stop_signal;
mod trace;
mod values;

use std::process::ExitCode;

use clap::Parser;
use commands::{
    bench, check, compile, draw, explain, import, new, path, replay, run, schedule, stress,
};

/// Runs and measures the living population of an open-world game.
#[derive(Parser)]
#[command(name = "townsfolk", version)]
enum Cli {
    /// Runs a town, and sums up what happened
    Run(Box<run::Options>),
    /// Says why an agent is doing what it does at some time
    Explain(Box<explain::Options>),
    /// Runs a recording again, and verifies its hashes
    Replay(replay::Options),
    /// Deals seeded faults to a world under the audit, and then demands that everyone recovers
    Stress(stress::Options),
    /// Draws a map of a world, as SVG
    Draw(draw::Options),
    /// Writes a world to start from
    New(new::Options),
    /// Lists every problem in a world, with its file, line and remedy
    Check(check::Options),
    /// Prints the JSON Schema of a world's TOML files, for editors
    Schema,
    /// Prints the distance on foot or by road between pairs of positions
    Path(path::Options),
    /// Makes a world folder from a map or a level mesh
    Import(import::Options),
    /// Writes a world to one file that loads quickly
    Compile(compile::Options),
    /// Says what a schedule asks for at a time of day
    Schedule(schedule::Options),
    /// Measures the runtime beside a baseline
    #[command(subcommand)]
    Bench(bench::Bench),
}

fn main() -> ExitCode {
    let done = match Cli::parse() {
        Cli::Run(options) => run::run(*options),
        Cli::Explain(options) => explain::run(*options),
        Cli::Replay(options) => replay::run(&options),
        Cli::Stress(options) => stress::run(&options),
        Cli::Draw(options) => draw::run(&options),
        Cli::New(options) => new::run(&options),
        Cli::Check(options) => check::run(&options),
        Cli::Schema => stdout::print(townsfolk::authoring::schema().trim_end()),
        Cli::Path(options) => path::run(&options),
        Cli::Import(options) => import::run(&options),
        Cli::Compile(options) => compile::run(&options),
        Cli::Schedule(options) => schedule::run(&options),
        Cli::Bench(bench) => bench.run(),
    };
    done.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
