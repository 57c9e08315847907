//! `townsfolk run`: runs a town, writes the outputs that were asked for, and prints a summary.

mod folder_watcher;
mod options;
pub mod outputs;
mod report;
pub mod script;
mod session;
pub mod setup;
pub mod world_faults;

use std::time::{Duration, Instant};

pub use options::Options;
use report::Report;
use session::Session;
use townsfolk::{Loss, Save, Town, World, WorldBuilder};

use crate::{console, failure::Failure, files, stdout, stop_signal::StopSignal, trace::Trace};

/// A tick that takes longer than this causes a warning.
const WATCHDOG_TIMEOUT: Duration = Duration::from_secs(60);
/// The most losses of a load that are printed. The report lists them all.
const MAX_LOSSES_SHOWN: usize = 20;

pub fn run(mut options: Options) -> Result<(), Failure> {
    options.check_paths()?;
    let began = Instant::now();
    let has_user_observers = !options.setup.observer.is_empty();
    let save = options.load.as_ref().map(Save::read).transpose()?;
    let saved = save.as_ref().map(|save| options.setup.inherit(save)).transpose()?;
    let watcher = folder_watcher::FolderWatcher::new(&options)?;
    let world = load_content(&options)?.build()?;
    let workers = crate::values::workers(options.workers);
    let mut town = start_town(&options, &world, workers, save.as_ref())?;
    options.setup.send_initial_commands(&mut town, saved.as_ref())?;
    let note = options.setup.encode_save_note();
    let options = &options;
    let script =
        options.script.as_ref().map(|path| script::read(path, &world, &town)).transpose()?;

    // All the input has now proved valid, and outputs may be touched. Before this point, a signal
    // could end the process with nothing lost.
    let stop = StopSignal::catch()?;
    let inspector = options.serve.start(&town)?;
    let load_seconds = began.elapsed().as_secs_f64();
    options
        .world
        .iter()
        .filter_map(|path| world_faults::warning(&world, path))
        .for_each(console::warn);
    let recording = start_recording(&mut town, options);
    let trace = options.trace.as_deref().map(Trace::start).transpose()?;
    let mut session =
        Session::new(options, &world, town, script.unwrap_or_default(), inspector, &stop);
    let played = session.play(watcher, &stop, options);

    // Every output is attempted, whatever becomes of the others. The save comes first, because any
    // of the others may be a pipe that blocks.
    let mut results = vec![recording];
    if let Some(path) = options.save.as_ref().filter(|_| played.is_ok()) {
        let saved = session.town.save().and_then(|save| save.with_note(&note)?.write(path));
        results.push(saved.map_err(Failure::from));
    }
    results.push(session.town.stop_recording().map_err(Failure::from));
    if played.is_ok() {
        session.tell_of_early_end();
    }
    results.push(session.finish_streams());
    let is_interrupted = stop.signal().is_some() && !session.is_at_end();
    let Session { town, stepping_time, violations, .. } = session;
    let report = played.and_then(|claims_held| {
        Ok(Report {
            frame: town.frame(),
            load_seconds,
            wall_seconds: stepping_time.as_secs_f64(),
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
            is_interrupted,
        })
    });
    drop(town);
    results.extend(trace.map(|trace| trace.finish(options.turn_filter().is_some())));
    results.push(
        report.and_then(|report| write_report_and_summary(&report, options, has_user_observers)),
    );
    results.push(Failure::if_any_violations(violations));
    Failure::combine(results)?;
    stop.signal().map_or(Ok(()), |signal| Err(Failure::Interrupted(signal)))
}

fn start_recording(town: &mut Town, options: &Options) -> Result<(), Failure> {
    let Some(path) = &options.record else { return Ok(()) };
    let started = town.start_recording(path, options.hash_every);
    Ok(started.inspect_err(|error| console::warn(format_args!("nothing is recorded: {error}")))?)
}

/// Writes the `--report` file and prints the summary. `has_user_observers` says whether
/// `--observer` was given.
fn write_report_and_summary(
    report: &Report,
    options: &Options,
    has_user_observers: bool,
) -> Result<(), Failure> {
    let written = options
        .report
        .iter()
        .try_for_each(|path| files::write_whole(path, format!("{:#}\n", report.json()).as_bytes()));
    if report.frame.tiers().total() == 0 && options.setup.people != Some(0) && has_user_observers {
        console::warn("nobody is about; people appear only on streets near an observer");
    }
    Failure::combine([written, stdout::print(report)])
}

/// Reads the world's content, with the flags applied to it.
fn load_content(options: &Options) -> Result<WorldBuilder, Failure> {
    Ok(options.setup.apply_to_content(crate::load::world(options.world.as_deref())?))
}

fn warn_of_losses(losses: &[Loss]) {
    losses.iter().take(MAX_LOSSES_SHOWN).for_each(console::warn);
    if let Some(more @ 1..) = losses.len().checked_sub(MAX_LOSSES_SHOWN) {
        console::warn(format_args!(
            "the load has lost {more} more things; --report lists them all"
        ));
    }
}

fn start_town(
    options: &Options,
    world: &World,
    workers: usize,
    save: Option<&Save>,
) -> Result<Town, Failure> {
    // The events are drained after every step, so none need be lost.
    let builder = Town::builder(world).workers(workers).event_capacity(usize::MAX);
    let builder = builder.command_capacity(script::MAX_PER_TICK).audited(options.check);
    let builder = builder.watchdog(WATCHDOG_TIMEOUT, console::warn);
    let builder = builder.seed(options.setup.seed.unwrap_or(0));
    let town = save.into_iter().fold(builder, |builder, save| builder.load(save)).lockstep()?;
    warn_of_losses(town.losses());
    town.trace_turns(options.turn_filter());
    Ok(town)
}
