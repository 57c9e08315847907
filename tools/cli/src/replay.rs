//! `townsfolk replay`.

use std::{io::Write, path::PathBuf};

use townsfolk::{Error, EventKind, Recording, Replay, Town};
use townsfolk_inspector::Inspector;

use crate::{
    failure::{self, Failure},
    run::outputs::{self, Output},
    serve::{self, Serve},
    values,
};

#[derive(clap::Args)]
pub struct Options {
    /// What `run --record`, `stress` or a game has recorded
    file: PathBuf,
    /// Threads; the result is the same with any number [default: the cores, up to 4]
    #[arg(long, value_name = "N")]
    workers: Option<usize>,
    /// Stop at this simulated time
    #[arg(long, value_name = "TIME", conflicts_with = "serve", value_parser = values::duration)]
    until: Option<f64>,
    /// Audit the invariants throughout, and fail on a violation
    #[arg(long, conflicts_with = "serve")]
    check: bool,
    /// Write every agent's events as JSON Lines
    #[arg(long, value_name = "FILE", conflicts_with = "serve")]
    events: Option<PathBuf>,
    #[command(flatten)]
    serve: Serve,
}

fn open(options: &Options) -> Result<Recording, Failure> {
    failure::check_paths([&options.file], &options.events)?;
    options.events.iter().try_for_each(|path| failure::probe(path))?;
    let recording = Recording::open(&options.file)?;
    if !recording.is_whole() {
        eprintln!("warning: the recording was cut off after tick {}", recording.last_tick().0);
    }
    if !recording.is_verifiable() {
        eprintln!("warning: another build made the recording, so its hashes are not compared");
    }
    Ok(recording)
}

fn start(recording: Recording, options: &Options) -> Result<Replay, Error> {
    let builder = Town::builder(recording.world()).workers(values::workers(options.workers));
    recording.replay(builder.audited(options.check).event_capacity(usize::MAX))
}

/// Goes wherever the page scrubs to, until it is stopped.
fn show(mut inspector: Inspector, mut replay: Replay, options: &Options) -> Result<(), Failure> {
    loop {
        if !inspector.play(&mut replay, || start(Recording::open(&options.file)?, options))? {
            std::thread::sleep(serve::IDLE);
        }
        replay.drain_events();
    }
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let mut replay = start(open(options)?, options)?;
    if let Some(inspector) = options.serve.start(replay.town())? {
        return show(inspector, replay, options);
    }
    let world = replay.town().world().clone();
    let (mut events, mut violations) = (Output::create(options.events.as_deref())?, 0);
    let until = options.until.map_or(u64::MAX, |seconds| world.ticks(seconds));
    loop {
        let left = until.saturating_sub(replay.town().frame().tick().0);
        let stepped = replay.step(left.min(world.ticks(1.0)));
        let has_more = stepped == Ok(true) && left > 0;
        if options.check && !has_more && stepped.is_ok() {
            replay.town().audit()?;
        }
        for event in replay.drain_events() {
            if let EventKind::Violation { description, .. } = &event.kind {
                eprintln!("at {:.2} s: violation: {}", event.time, failure::plain(description));
                violations += 1;
            }
            if let Some(output) = events.as_mut().filter(|_| event.agent.is_some()) {
                output.write(|file| outputs::write_event(file, &event))?;
            }
        }
        if !(stepped? && has_more) {
            break;
        }
    }
    events.iter_mut().try_for_each(|output| output.write(Write::flush))?;
    let (town, hashes) = (replay.town(), values::count(replay.hashes()));
    let (tick, seconds, state) =
        (town.frame().tick().0, town.frame().seconds(), town.state_hash()?);
    failure::print(format!(
        "Replayed to tick {tick}, at {seconds:.1} s.\n\n  hashes  {hashes} agree\n  state   {state:016x}"
    ))?;
    match violations {
        0 => Ok(()),
        _ => Err(Failure::Work(format!("the audit found {violations} violations"))),
    }
}
