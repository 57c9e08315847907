//! The flags of `townsfolk run`.

use std::path::PathBuf;

use townsfolk::{AgentId, Vec3, inspect::TurnFilter};

use super::setup::Setup;
use crate::{failure::Failure, files, serve::ServeOptions, values};

/// The flags of `run`.
#[derive(clap::Args)]
pub struct Options {
    /// A world folder, a compiled world, a map or a level mesh [default: the bundled town]
    pub world: Option<PathBuf>,
    /// Simulated time to run, such as 90s, 10m or 24h [default: 10m, or with --serve until it is stopped]
    #[arg(long = "for", value_name = "TIME", value_parser = values::duration)]
    seconds: Option<f64>,
    #[command(flatten)]
    pub serve: ServeOptions,
    /// Keep to real time, instead of running as fast as possible
    #[arg(long)]
    pub realtime: bool,
    #[command(flatten)]
    pub setup: Setup,
    /// Threads; the result is the same with any number [default: the cores, up to 4]
    #[arg(long, value_name = "N")]
    pub workers: Option<usize>,
    /// Reload the world folder whenever one of its files is saved
    #[arg(long, requires = "world")]
    pub watch: bool,
    /// Host commands, as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub script: Option<PathBuf>,
    /// Continue from a save, for as long again as --for says
    #[arg(long, value_name = "FILE")]
    pub load: Option<PathBuf>,
    /// Save at the end
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Record the run, for `replay`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Ticks between a recording's hashes
    #[arg(long, value_name = "TICKS", default_value_t = 300, requires = "record", value_parser = clap::value_parser!(u64).range(1..))]
    pub hash_every: u64,
    /// Audit the invariants throughout, and fail on a violation
    #[arg(long)]
    pub check: bool,
    /// Write the run's figures as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write every agent's events as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
    /// Also write the events that concern no agent, such as `clock`
    #[arg(long, requires = "events")]
    pub all_events: bool,
    /// Write every person's and vehicle's position as CSV
    #[arg(long, value_name = "FILE")]
    pub tracks: Option<PathBuf>,
    /// Also write the positions of the unloaded
    #[arg(long, requires = "tracks")]
    pub all_tracks: bool,
    /// Simulated time between samples of the tracks
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = values::duration)]
    pub tracks_every: f64,
    /// Write how many people are at each activity, loaded or not, as CSV
    #[arg(long, value_name = "FILE")]
    pub census: Option<PathBuf>,
    /// Simulated time between samples of the census
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = values::duration)]
    pub census_every: f64,
    /// Write tracing spans for Perfetto
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Also trace this agent's turns; repeatable
    #[arg(long, value_name = "ID|all", requires = "trace", value_parser = parse_traced_agent)]
    trace_agent: Vec<TracedAgent>,
    /// Trace the turns in the region at this position; repeatable
    #[arg(long, value_name = "X,Y", requires = "trace", allow_hyphen_values = true, value_parser = values::position)]
    trace_region: Vec<Vec3>,
    /// Trace the turns of this type of message, such as Interrupt; repeatable
    #[arg(long, value_name = "TYPE", requires = "trace")]
    trace_message: Vec<String>,
}

/// A value of `--trace-agent`: one agent, or `None` for `all`.
#[derive(Clone, Copy)]
struct TracedAgent(Option<AgentId>);

fn parse_traced_agent(text: &str) -> Result<TracedAgent, String> {
    (text != "all").then(|| text.parse()).transpose().map(TracedAgent)
}

impl Options {
    /// The simulated seconds to run. Without `--for`, a run with the inspector goes on until it is
    /// stopped, unless it has something to write at its end.
    pub fn seconds(&self) -> f64 {
        let has_an_end = [&self.report, &self.save, &self.trace].iter().any(|it| it.is_some());
        self.seconds.unwrap_or(if self.serve.is_on() && !has_an_end {
            values::MAX_SECONDS
        } else {
            600.0
        })
    }

    /// Which turns to trace, or `None` if no flag asks for turns.
    pub fn turn_filter(&self) -> Option<TurnFilter> {
        let agents: Option<Vec<_>> = self.trace_agent.iter().map(|it| it.0).collect();
        let filter = agents.into_iter().flatten().fold(TurnFilter::all(), TurnFilter::agent);
        let filter = self.trace_region.iter().copied().fold(filter, TurnFilter::region);
        let given = self.trace_agent.len() + self.trace_region.len() + self.trace_message.len();
        (given > 0).then(|| self.trace_message.iter().fold(filter, TurnFilter::message))
    }

    /// Makes sure that every output can be written, and would overwrite no input or other output.
    pub fn check_paths(&self) -> Result<(), Failure> {
        let world_files = files::world_files(self.world.as_ref());
        let streams =
            [&self.report, &self.events, &self.tracks, &self.census, &self.trace, &self.record];
        let streams = || streams.into_iter().flatten();
        // A save may take the place of the one that was loaded.
        files::check_outputs(&self.load, streams())?;
        files::check_outputs(world_files.iter().chain(&self.script), streams().chain(&self.save))?;
        self.save.iter().try_for_each(|path| files::check_replaceable(path))
    }

    /// Whether the run has a purpose besides writing its events, tracks and census.
    pub fn has_more_than_streams(&self) -> bool {
        let others = [&self.save, &self.report, &self.trace, &self.record];
        self.check || self.serve.is_on() || others.iter().any(|path| path.is_some())
    }
}
