//! `townsfolk run`.

mod options;
pub mod outputs;
mod report;
pub mod script;
mod session;
pub mod setup;
mod watch;

use std::{
    io::Write,
    time::{Duration, Instant},
};

pub use options::Options;
use outputs::Output;
use report::Report;
use session::Session;
use townsfolk::{Loss, Save, Town, World, WorldBuilder};

use crate::{
    failure::{self, Failure},
    trace::Trace,
};

/// A tick that takes longer is told of.
const PATIENCE: Duration = Duration::from_secs(60);
const MOST_LOSSES_SHOWN: usize = 20;

pub fn run(mut options: Options) -> Result<(), Failure> {
    options.check_paths()?;
    let (began, is_aimed) = (Instant::now(), !options.setup.observer.is_empty());
    let save = options.load.as_ref().map(Save::read).transpose()?;
    let saved = save.as_ref().map(|save| options.setup.inherit(save)).transpose()?;
    let watch = watch::Watch::new(&options)?;
    let (world, workers) = (content(&options)?.build()?, crate::values::workers(options.workers));
    let mut town = start(&options, &world, workers, save.as_ref())?;
    options.setup.direct(&mut town, saved.as_ref())?;
    let (note, options) = (options.setup.note(), &options);
    let cues = options.script.as_ref().map(|path| script::read(path, &world, &town)).transpose()?;
    let inspector = options.serve.start(&town)?;
    let load_seconds = began.elapsed().as_secs_f64();

    // No output is touched until all the input has proved sound.
    let mut report_file = Output::create(options.report.as_deref())?;
    options.record.iter().try_for_each(|path| town.start_recording(path, options.hash_every))?;
    let mut session = Session::new(options, &world, town, cues.unwrap_or_default(), inspector)?;
    let trace = options.trace.as_deref().map(Trace::start).transpose()?;
    let played = session.play(watch, options);
    let Session { mut town, stepping, violations, .. } = session;
    let report = played.and_then(|claims_held| {
        town.stop_recording()?;
        options.save.iter().try_for_each(|path| town.save()?.with_note(&note)?.write(path))?;
        Ok(Report {
            frame: town.frame(),
            load_seconds,
            wall_seconds: stepping.as_secs_f64(),
            workers,
            seed: options.setup.seed.unwrap_or(0),
            state_hash: town.state_hash()?,
            origin: world.origin(),
            observers: options.setup.observer.clone(),
            losses: town.losses().to_vec(),
            tick_ms: [0.5, 0.99, 1.0]
                .map(|quantile| town.tick_time(quantile).as_nanos() as f64 / 1e6),
            claims_held,
            violations,
            is_checked: options.check,
        })
    });
    drop(town);
    trace.map_or(Ok(()), |trace| trace.finish(options.turn_filter().is_some()))?;
    let report = report?;
    if let Some(output) = &mut report_file {
        output.write(|file| writeln!(file, "{:#}", report.json()).and_then(|()| file.flush()))?;
    }
    if report.frame.tiers().total() == 0 && options.setup.people != Some(0) && is_aimed {
        eprintln!("warning: nobody is about; people appear only on streets near an observer");
    }
    failure::print(&report)?;
    match violations {
        0 => Ok(()),
        _ => Err(Failure::Work(format!("the audit found {violations} violations"))),
    }
}

fn content(options: &Options) -> Result<WorldBuilder, Failure> {
    Ok(options.setup.shape(crate::load::world(options.world.as_deref())?))
}

fn tell(losses: &[Loss]) {
    for loss in losses.iter().take(MOST_LOSSES_SHOWN) {
        eprintln!("warning: {}", failure::plain(&loss.to_string()));
    }
    if let Some(more @ 1..) = losses.len().checked_sub(MOST_LOSSES_SHOWN) {
        eprintln!("warning: the load has lost {more} more things; --report lists them all");
    }
}

fn start(
    options: &Options,
    world: &World,
    workers: usize,
    save: Option<&Save>,
) -> Result<Town, Failure> {
    // The events are drained after every step, so none need be lost.
    let builder = Town::builder(world).workers(workers).event_capacity(usize::MAX);
    let builder = builder.command_capacity(script::MAX_PER_TICK).audited(options.check);
    let builder = builder.watchdog(PATIENCE, |stall| eprintln!("warning: {stall}"));
    let builder = builder.seed(options.setup.seed.unwrap_or(0));
    let town = save.into_iter().fold(builder, |builder, save| builder.load(save)).lockstep()?;
    tell(town.losses());
    town.trace_turns(options.turn_filter());
    Ok(town)
}
