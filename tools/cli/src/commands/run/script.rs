//! Reads a script and sends its commands. A script is JSON Lines: one host command on each line,
//! with its time in `at`. Blank lines and comment lines are skipped.

use std::{
    collections::{BTreeMap, VecDeque},
    path::Path,
};

use serde_json::{Map, Value};
use townsfolk::{Command, Error, Event, EventKind, Outcome, Ticket, Town, World, tooling};

use crate::{console, failure::Failure, load, values};

/// The largest script that is read.
const MAX_BYTES: u64 = 256 << 20;
/// The capacity of the town's command queue, and so the most commands that take effect in one tick.
pub const MAX_PER_TICK: usize = 1 << 20;

/// One command of a script.
pub struct ScriptCommand {
    /// The command takes effect in the tick after this one.
    pub after_tick: u64,
    /// The command's line in the script, counted from 1.
    pub line: usize,
    pub command: Command,
}

/// Reads and checks a whole script, and returns its commands in order of time.
pub fn read(path: &Path, world: &World, town: &Town) -> Result<VecDeque<ScriptCommand>, Failure> {
    let refuse = |problem: String| {
        Failure::Input(format!("{}: {}", path.display(), tooling::without_type_names(&problem)))
    };
    let contents = load::text(path, MAX_BYTES)?;
    let mut script = Vec::new();
    // A lone carriage return ends a line too, or a comment would swallow the rest of such a file.
    for (text, line) in contents.lines().flat_map(|line| line.split('\r')).zip(1..) {
        if !is_blank_or_comment(text) {
            let (seconds, command) =
                parse_line(text).map_err(|problem| refuse(format!("line {line}: {problem}")))?;
            script.push(ScriptCommand {
                after_tick: world.ticks(seconds).saturating_sub(1),
                line,
                command,
            });
        }
    }
    script.sort_by_key(|it| it.after_tick);
    let now = town.frame().tick().0;
    let seconds = town.frame().seconds();
    if let past @ 1.. = script.drain(..script.partition_point(|it| it.after_tick < now)).count() {
        console::warn(format_args!(
            "the save is at {seconds:.2} s, so {past} of the script's lines are past, and are left out"
        ));
    }
    tooling::check_script(town, &Vec::from_iter(script.iter().map(|it| &it.command)))
        .map_err(|(at, error)| refuse(format!("line {}: {error}", script[at].line)))?;
    Ok(script.into())
}

/// Sends the commands that are due after `tick`, and passes each one's ticket and line to `sent`.
/// Commands that do not fit in the town's queue stay in the script, and go a tick later.
pub fn send_due(
    script: &mut VecDeque<ScriptCommand>,
    tick: u64,
    town: &mut Town,
    mut sent: impl FnMut(Ticket, usize),
) -> Result<(), Failure> {
    while let Some(next) = script.front().filter(|it| it.after_tick <= tick) {
        match town.send(next.command.clone()) {
            Err(Error::QueueFull) => break,
            Err(error @ (Error::Content(_) | Error::Invalid(_))) => {
                return Err(Failure::Input(format!("line {} of the script: {error}", next.line)));
            }
            ticket => sent(ticket?, next.line),
        }
        script.pop_front();
    }
    Ok(())
}

/// A warning, if the event says that a script's command has failed. `lines` has the line of each
/// command that is still running, and a command that ends is removed from it.
pub fn failure_warning(event: &Event, lines: &mut BTreeMap<Ticket, usize>) -> Option<String> {
    let EventKind::Finished { ticket, exit, .. } = &event.kind else { return None };
    let line = lines.remove(ticket).filter(|_| exit.outcome == Outcome::Failed)?;
    Some(format!("line {line} of the script {exit}"))
}

fn is_blank_or_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty() || line.starts_with('#') || line.starts_with("//")
}

/// Parses one line into its time in seconds and its command.
fn parse_line(text: &str) -> Result<(f64, Command), String> {
    let mut object: Map<String, Value> = serde_json::from_str(text.trim()).map_err(|error| {
        let problem = error.to_string().replace(" at line 1 column", " at column");
        let hint = if text.contains("NaN") || text.contains("Infinity") {
            "; numbers must be finite"
        } else {
            ""
        };
        format!("it is not one JSON object: {problem}{hint}")
    })?;
    let at = object.remove("at").ok_or("it needs `at`, its time in seconds")?;
    let seconds = at.as_f64().filter(|seconds| (0.0..=values::MAX_SECONDS).contains(seconds));
    let seconds = seconds
        .ok_or_else(|| format!("`at` is {at}, and not a number of seconds from 0 to a year"))?;
    let command = serde_json::from_value(object.into()).map_err(|error| error.to_string())?;

    Ok((seconds, command))
}
