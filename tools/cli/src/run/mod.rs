//! `townsfolk run`.

mod options;
mod outputs;
mod report;
mod script;
mod session;
mod watch;

use std::{io::Write, thread::available_parallelism, time::Instant};

pub use options::Options;
use options::Traced;
use outputs::Output;
use report::Report;
use session::Session;
use townsfolk::{Command, ObserverId, Town, Vec3, World, WorldBuilder};

use crate::{
    failure::{self, Failure},
    trace::Trace,
};

const MAX_OBSERVERS: usize = 1024;
const MAX_COMMANDS_PER_TICK: usize = 1 << 20;

pub fn run(options: &Options) -> Result<(), Failure> {
    options.check_paths()?;
    options.outputs().try_for_each(|path| failure::probe(path))?;
    let began = Instant::now();
    let watch = watch::Watch::new(options)?;
    let world = content(options)?.build()?;
    let workers = options
        .workers
        .unwrap_or_else(|| available_parallelism().map_or(1, |cores| cores.get().min(4)));
    let observers = if options.observer.is_empty() {
        vec![world.busiest_place()]
    } else {
        options.observer.clone()
    };
    let town = start(options, &world, workers, &observers)?;
    let cues = options.script.as_ref().map(|path| script::read(path, &world, &town)).transpose()?;
    let load_seconds = began.elapsed().as_secs_f64();

    // No output is touched until all the input has proved sound.
    let mut report_file = Output::create(options.report.as_deref())?;
    let mut session = Session::new(options, &world, town, cues.unwrap_or_default())?;
    let trace = options.trace.as_deref().map(Trace::start).transpose()?;
    let played = session.play(watch, options);
    let Session { town, stepping, violations, .. } = session;
    let report = played.and_then(|claims_held| {
        Ok(Report {
            frame: town.frame(),
            load_seconds,
            wall_seconds: stepping.as_secs_f64(),
            workers,
            seed: options.seed,
            state_hash: town.state_hash()?,
            origin: world.origin(),
            observers,
            tick_ms: [0.5, 0.99, 1.0]
                .map(|quantile| town.tick_time(quantile).as_nanos() as f64 / 1e6),
            claims_held,
            violations,
            is_checked: options.check,
        })
    });
    drop(town);
    trace.map_or(Ok(()), Trace::finish)?;
    let report = report?;
    if let Some(output) = &mut report_file {
        output.write(|file| writeln!(file, "{:#}", report.json()).and_then(|()| file.flush()))?;
    }
    if report.frame.tiers().total() == 0
        && options.people != Some(0)
        && !options.observer.is_empty()
    {
        eprintln!("warning: nobody is about; people appear only on streets near an observer");
    }
    failure::print(&report)?;
    match violations {
        0 => Ok(()),
        _ => Err(Failure::Work(format!("the audit found {violations} violations"))),
    }
}

fn content(options: &Options) -> Result<WorldBuilder, Failure> {
    let builder = crate::load::world(options.world.as_deref())?;
    let builder = options.people.into_iter().fold(builder, WorldBuilder::people);
    let builder = options.vehicles.into_iter().fold(builder, WorldBuilder::vehicles);
    let builder = options.near.into_iter().fold(builder, WorldBuilder::near_radius);
    let builder = options.start.into_iter().fold(builder, WorldBuilder::start_time);
    let builder = options.residents.into_iter().fold(builder, WorldBuilder::residents);
    Ok(options.time_scale.into_iter().fold(builder, WorldBuilder::time_scale))
}

fn start(
    options: &Options,
    world: &World,
    workers: usize,
    observers: &[Vec3],
) -> Result<Town, Failure> {
    if observers.len() > MAX_OBSERVERS {
        return Err(Failure::Input(format!("there may be at most {MAX_OBSERVERS} observers")));
    }
    // The events are drained after every step, so none need be lost.
    let builder =
        Town::builder(world).seed(options.seed).workers(workers).event_capacity(usize::MAX);
    let mut town =
        builder.command_capacity(MAX_COMMANDS_PER_TICK).audited(options.check).lockstep()?;
    for (&position, observer) in observers.iter().zip((0..).map(ObserverId)) {
        town.send(Command::SetObserver { observer, position })?;
    }
    town.send(Command::SetFaults { per_second: options.faults })?;
    for traced in &options.trace_agent {
        match *traced {
            Traced::All => town.trace_all_agents(true),
            Traced::Agent(agent) => town.trace_agent(agent, true),
        }
    }
    Ok(town)
}
