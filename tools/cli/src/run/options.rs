use std::path::{Path, PathBuf};

use townsfolk::{AgentId, TimeOfDay, Vec3, authoring};

use crate::{failure::Failure, values};

#[derive(clap::Args)]
pub struct Options {
    /// A world folder, a map or a level mesh [default: the bundled town]
    pub world: Option<PathBuf>,
    /// Simulated time to run, such as 90s, 10m or 24h
    #[arg(long = "for", value_name = "TIME", default_value = "10m", value_parser = values::duration)]
    pub seconds: f64,
    /// Keep to real time, instead of running as fast as possible
    #[arg(long)]
    pub realtime: bool,
    /// The game clock at the start
    #[arg(long, value_name = "HH:MM")]
    pub start: Option<TimeOfDay>,
    /// Game seconds per simulated second
    #[arg(long, value_name = "N")]
    pub time_scale: Option<f64>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Threads; the result is the same with any number [default: the cores, up to 4]
    #[arg(long, value_name = "N")]
    pub workers: Option<usize>,
    /// Ambient people to keep on the streets
    #[arg(long, value_name = "N")]
    pub people: Option<u32>,
    /// Ambient vehicles to keep on the roads
    #[arg(long, value_name = "N")]
    pub vehicles: Option<u32>,
    /// People with homes and routines, besides the ambient ones
    #[arg(long, value_name = "N")]
    pub residents: Option<u32>,
    /// Reload the world folder whenever one of its files is saved
    #[arg(long, requires = "world")]
    pub watch: bool,
    /// Where someone is watching; repeatable [default: the busiest place]
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true, value_parser = values::position)]
    pub observer: Vec<Vec3>,
    /// The radius of the near tier
    #[arg(long, value_name = "METRES|all", value_parser = values::radius)]
    pub near: Option<f32>,
    /// Host commands, as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub script: Option<PathBuf>,
    /// Make N agents panic in each simulated second
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub faults: u32,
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
    #[arg(long, value_name = "ID|all", requires = "trace", value_parser = traced)]
    pub trace_agent: Vec<Traced>,
}

#[derive(Clone, Copy)]
pub enum Traced {
    All,
    Agent(AgentId),
}

fn traced(text: &str) -> Result<Traced, String> {
    if text == "all" { Ok(Traced::All) } else { text.parse().map(Traced::Agent) }
}

impl Options {
    pub fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.report, &self.events, &self.tracks, &self.census, &self.trace].into_iter().flatten()
    }

    /// Refuses an output that would overwrite an input or another output.
    pub fn check_paths(&self) -> Result<(), Failure> {
        let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let world_files = self.world.as_ref().map(authoring::files).unwrap_or_default();
        let inputs = [&self.world, &self.script].into_iter().flatten().chain(&world_files);
        let mut taken: Vec<_> = inputs.map(|path| real(path)).collect();
        for path in self.outputs() {
            let is_device = path.exists() && !path.is_file();
            if !is_device && taken.contains(&real(path)) {
                return Err(Failure::Input(format!(
                    "{} is named twice, and would be overwritten",
                    path.display()
                )));
            }
            taken.push(real(path));
        }
        Ok(())
    }
}
