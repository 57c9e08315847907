//! `townsfolk schedule`: evaluates one schedule at a time of day, without running a town.

use std::{collections::BTreeMap, fmt::Write, path::PathBuf};

use townsfolk::{
    Error, TimeOfDay, Weekday,
    schedule::{Evaluation, IssueKind, Request, Schedule},
    tooling,
};

use crate::{console, failure::Failure, load, stdout};

/// The flags of `schedule`.
#[derive(clap::Args)]
pub struct Options {
    /// A TOML or CSV file of schedules, a world folder or a compiled world
    file: PathBuf,
    /// The time of day
    #[arg(long, value_name = "HH:MM")]
    at: TimeOfDay,
    /// The day of the week
    #[arg(long, default_value = "monday")]
    day: Weekday,
    /// Which schedule, if there are several
    #[arg(long, value_name = "NAME")]
    routine: Option<String>,
    /// Whom the command is for
    #[arg(long, value_name = "ID", default_value = "npc")]
    npc: String,
    /// Take this block's condition as holding; repeatable
    #[arg(long, value_name = "BLOCK")]
    given: Vec<String>,
    /// Select a block, and issue no command
    #[arg(long)]
    no_command: bool,
    /// Issue no command in a gap
    #[arg(long)]
    no_idle: bool,
    /// A tag of the command in a gap; repeatable
    #[arg(long, value_name = "TAG")]
    idle_tag: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let schedules = read(options)?;
    let chosen = match &options.routine {
        Some(name) => schedules.get_key_value(name),
        None => schedules.first_key_value().filter(|_| schedules.len() == 1),
    };
    let Some((name, schedule)) = chosen else {
        let names: Vec<_> = schedules.keys().map(String::as_str).collect();
        let remedy = if names.is_empty() {
            "it has no schedule".into()
        } else {
            format!("choose one of {} with --routine", names.join(", "))
        };
        return Err(Failure::Input(format!("{}: {remedy}", options.file.display())));
    };
    let mut request = Request::new(name, schedule, options.at);
    request.npc = &options.npc;
    request.weekday = options.day;
    request.issues_command = !options.no_command;
    request.allows_idle = !options.no_idle;
    request.idle_tags = options.idle_tag.clone();
    request.given = options.given.clone();
    let result = request.evaluate();

    let faults = result
        .issues
        .iter()
        .filter(|it| matches!(it.kind, IssueKind::InvalidInput | IssueKind::InvalidCommand));
    let faults: Vec<_> =
        faults.map(|it| format!("{}: {}", options.file.display(), it.message)).collect();
    if options.json {
        stdout::print(format_args!("{:#}", serde_json::json!(result)))?;
    } else if result.minutes_until_transition.is_some() {
        stdout::print(console::printable(text(&result).trim_end()))?;
    }
    if faults.is_empty() { Ok(()) } else { Err(Failure::Input(faults.join("\n"))) }
}

/// Reads the schedules of a file or of a world, by name.
fn read(Options { file, .. }: &Options) -> Result<BTreeMap<String, Schedule>, Failure> {
    if !file.is_dir() && !tooling::is_compiled(file) {
        let (schedules, notes) = tooling::read_schedules(file).map_err(Error::Content)?;
        load::tell_notes(&notes);
        return Ok(schedules.into_iter().map(|(name, it)| (name.to_string(), it)).collect());
    }
    let world = load::world(Some(file))?.build()?;
    Ok(world
        .routines()
        .filter_map(|name| Some((name.into(), world.routine(name)?.clone())))
        .collect())
}

/// Formats an evaluation for people to read: the block, and then the fields of its command.
fn text(result: &Evaluation) -> String {
    let clock = |minute: u32| format!("{:02}:{:02}", minute / 60, minute % 60);
    let until = result.minutes_until_transition.unwrap_or_default();
    let mut text = match &result.block {
        Some(it) => format!(
            "{}, {} to {}: {} min elapsed, {until} min until the transition\n",
            it.id,
            clock(it.start_minute),
            clock(it.end_minute),
            it.minutes_elapsed
        ),
        None => format!("no block: {until} min until the transition\n"),
    };
    let fields = result.command.as_ref().map(|command| serde_json::json!(command));
    for (key, value) in fields.iter().flat_map(|fields| fields.as_object()).flatten() {
        if !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()) {
            let _ = writeln!(
                text,
                "  {key:<14}{}",
                value.as_str().map_or_else(|| value.to_string(), Into::into)
            );
        }
    }
    text
}
