//! `townsfolk check`: lists a world's errors and faults, each with its file, line and remedy.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use townsfolk::{Problem, Severity, authoring};

use crate::{console, failure::Failure, load, stdout};

/// The flags of `check`.
#[derive(clap::Args)]
pub struct Options {
    /// A world folder, a compiled world, or a file to import
    world: PathBuf,
    /// Print each problem as a line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Options { world, json }: &Options) -> Result<(), Failure> {
    let is_part = world.extension().is_some_and(|ending| ending == "toml" || ending == "csv");
    let problems = match world.parent() {
        Some(folder) if is_part && world.is_file() => authoring::check(Path::new(".").join(folder)),
        _ if world.is_file() => load::world(Some(world))?.check(),
        _ => authoring::check(world),
    };
    for note in problems.notes() {
        console::notify(format_args!("note: {note}\n"));
    }
    for problem in problems.iter() {
        if *json {
            stdout::print(as_json(problem))?;
        } else {
            stdout::print(format_args!("{}: {problem}\n", severity_label(problem)))?;
        }
    }
    let errors = problems.iter().filter(|problem| problem.severity == Severity::Error).count();
    let faults = with_noun(problems.len() - errors, "fault");
    match errors {
        0 if problems.is_empty() && *json => Ok(()),
        0 if problems.is_empty() => stdout::print("No problems found."),
        0 => Err(Failure::Work(format!("the world runs, but has {faults}"))),
        _ => Err(Failure::Input(format!(
            "the world cannot run: it has {} and {faults}; more may show once the errors are mended",
            with_noun(errors, "error")
        ))),
    }
}

fn severity_label(problem: &Problem) -> &'static str {
    if problem.severity == Severity::Error { "error" } else { "fault" }
}

/// A count with its noun, such as `1 error` or `2 errors`.
fn with_noun(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn as_json(problem: &Problem) -> Value {
    let location = problem.location.as_ref();
    json!({
        "severity": severity_label(problem),
        "message": problem.message,
        "remedy": problem.remedy,
        "file": location.map(|at| &at.file),
        "line": location.map(|at| at.line),
        "column": location.map(|at| at.column),
        "text": location.map(|at| at.text()),
    })
}
