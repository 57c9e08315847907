//! `townsfolk bench city`: times whole cities, either generated scenes or a world's residents.

use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

use townsfolk::{TimeOfDay, WorldBuilder};
use townsfolk_lab::{CityRun, CityScene, SceneScale};

use crate::{
    failure::Failure,
    values::{self, with_commas},
};

/// The flags of `bench city`.
#[derive(clap::Args)]
pub struct Options {
    /// A world folder, a compiled world or a map, whose residents are run in place of the scenes
    #[arg(conflicts_with_all = ["scene", "size"])]
    world: Option<PathBuf>,
    /// Run only this scene; repeatable [possible values: streets, server, game, workers, scale, bursts]
    #[arg(long)]
    scene: Vec<CityScene>,
    /// The scenes' size, in percent
    #[arg(long, value_name = "PERCENT", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=400))]
    size: u32,
    /// How many residents the world has
    #[arg(long, value_name = "N", requires = "world", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..=1_900_000))]
    residents: u32,
    /// How many passers-by it has
    #[arg(long, value_name = "N", requires = "world", default_value_t = 0, value_parser = clap::value_parser!(u32).range(0..=100_000))]
    people: u32,
    /// How many vehicles it has
    #[arg(long, value_name = "N", requires = "world", default_value_t = 0, value_parser = clap::value_parser!(u32).range(0..=100_000))]
    vehicles: u32,
    /// The radius of its near tier
    #[arg(long, value_name = "METRES|all", requires = "world", value_parser = values::radius)]
    near: Option<f32>,
    /// Its game clock at the start
    #[arg(long, value_name = "HH:MM", requires = "world", default_value = "07:00")]
    start: TimeOfDay,
    /// Simulated time for each run
    #[arg(long = "for", value_name = "TIME", default_value = "20s", value_parser = values::duration)]
    seconds: f64,
    /// Threads
    #[arg(long, value_name = "N", default_value_t = 2)]
    workers: usize,
    /// Print JSON, with the ticks of each second
    #[arg(long)]
    json: bool,
}

/// The JSON output. A scene that runs in a process of its own is read back from this too.
#[derive(serde::Serialize, serde::Deserialize)]
struct CityResults {
    runs: Vec<CityRun>,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let seconds = (options.seconds.ceil() as u32).max(1);
    let workers = options.workers;
    let runs = match (&options.world, &options.scene[..]) {
        (Some(world), _) => {
            let content =
                crate::load::world(Some(world))?.start_time(options.start).time_scale(1.0);
            let content = options.near.into_iter().fold(content, WorldBuilder::near_radius);
            let content = content.residents(options.residents).people(options.people);
            townsfolk_lab::commute(content.vehicles(options.vehicles), seconds, workers)?
        }
        (None, [scene]) => {
            scene.measure(SceneScale { share: options.size as f32 / 100.0, seconds, workers })?
        }
        (None, scenes) => {
            let scenes = if scenes.is_empty() { &CityScene::ALL[..] } else { scenes };
            scenes
                .iter()
                .map(|&scene| run_in_own_process(scene, options))
                .collect::<Result<Vec<_>, _>>()?
                .concat()
        }
    };
    super::print(options.json, &CityResults { runs }, table)
}

/// Runs a scene in a new process, so that its memory figures include nothing of another scene.
fn run_in_own_process(scene: CityScene, options: &Options) -> Result<Vec<CityRun>, Failure> {
    let flags = format!(
        "bench city --json --scene {} --size {} --for {} --workers {}",
        scene.name(),
        options.size,
        options.seconds,
        options.workers
    );
    let output = std::env::current_exe()
        .and_then(|own| Command::new(own).args(flags.split(' ')).stderr(Stdio::inherit()).output());
    let city =
        output.ok().and_then(|output| serde_json::from_slice::<CityResults>(&output.stdout).ok());
    city.map(|it| it.runs)
        .ok_or_else(|| Failure::Input(format!("the scene `{}` has failed", scene.name())))
}

fn table(city: &CityResults) -> String {
    let heading = "                 people vehicles   near  moving  x real time  cores  tick p50     p99   worst, ms     MB";
    let row = |run: &CityRun| {
        let [p50, p99, worst] = run.tick_ms;
        format!(
            "\n{:<13} {:>9} {:>8} {:>6} {:>7} {:>12.1} {:>6.3} {p50:>9.2} {p99:>7.2} {worst:>11.1} {:>6.0}",
            run.name,
            with_commas(run.people),
            with_commas(run.vehicles),
            with_commas(run.near),
            with_commas(run.moving),
            run.times_real_time,
            run.cores,
            run.memory_bytes as f64 / 1e6,
        )
    };
    let notes = |run: &CityRun| {
        let fed = run.bytes_per_observer_second.map(|bytes| {
            format!(
                "\n{}: an observer's feed comes to {} bytes a second.",
                run.name,
                with_commas(bytes)
            )
        });
        let departed = run.departures.map(|departures| {
            let each = run.memory_bytes / u64::from(run.people.max(1));
            format!(
                "\n{} departures, and {} bytes for each person.",
                with_commas(departures),
                with_commas(each)
            )
        });
        fed.into_iter().chain(departed)
    };
    let lines = city.runs.iter().map(row).chain(city.runs.iter().flat_map(notes));
    heading.to_owned() + &lines.collect::<String>()
}
