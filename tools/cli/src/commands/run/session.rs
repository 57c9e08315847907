//! The main loop of a run. It steps the town to its end, sends it the script, and writes the
//! events, tracks and census as it goes.

use std::{
    collections::{BTreeMap, VecDeque},
    io::Write,
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};
use townsfolk::{Event, EventKind, Ticket, Town, World};
use townsfolk_inspector::Inspector;

use super::{
    Options,
    folder_watcher::FolderWatcher,
    outputs,
    script::{self, ScriptCommand},
};
use crate::{
    console,
    failure::Failure,
    output_stream::OutputStream,
    serve,
    stop_signal::{self, StopSignal},
};

/// A run that is under way.
pub struct Session {
    pub town: Town,
    /// Wall time spent in stepping the town.
    pub stepping_time: Duration,
    /// How many violations the audit has reported.
    pub violations: u64,
    /// The tick at which the run began. It is not 0 after a load.
    first_tick: u64,
    /// The tick that the town has reached.
    tick: u64,
    /// The tick at which the run is to end.
    last_tick: u64,
    ticks_per_second: u64,
    is_realtime: bool,
    has_all_events: bool,
    has_all_tracks: bool,
    /// The script's commands that are not yet sent.
    script: VecDeque<ScriptCommand>,
    /// The script's line for each command that has yet to end.
    script_lines: BTreeMap<Ticket, usize>,
    events: Option<OutputStream>,
    tracks: Option<OutputStream>,
    /// Ticks between samples of the tracks.
    tracks_every: u64,
    census: Option<OutputStream>,
    /// Ticks between samples of the census.
    census_every: u64,
    progress: ProgressBar,
    inspector: Option<Inspector>,
    /// Ticks that the inspector has asked for, and that are yet to be stepped.
    inspector_ticks_due: u64,
    /// The most ticks to step in one call, so that a signal is soon noticed.
    max_stride: u64,
}

impl Session {
    pub fn new(
        options: &Options,
        world: &World,
        town: Town,
        script: VecDeque<ScriptCommand>,
        inspector: Option<Inspector>,
        stop: &StopSignal,
    ) -> Self {
        let tick = town.frame().tick().0;
        let ticks = world.ticks(options.seconds()).max(1);
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left");
        Self {
            town,
            stepping_time: Duration::ZERO,
            violations: 0,
            first_tick: tick,
            tick,
            last_tick: tick + ticks,
            ticks_per_second: world.ticks_per_second().into(),
            is_realtime: options.realtime && inspector.is_none(),
            has_all_events: options.all_events,
            has_all_tracks: options.all_tracks,
            script,
            script_lines: BTreeMap::new(),
            events: OutputStream::create(options.events.as_deref(), stop),
            tracks: OutputStream::create(options.tracks.as_deref(), stop),
            tracks_every: world.ticks(options.tracks_every).max(1),
            census: OutputStream::create(options.census.as_deref(), stop),
            census_every: world.ticks(options.census_every).max(1),
            progress: match inspector {
                Some(_) => ProgressBar::hidden(),
                None => ProgressBar::new(ticks).with_style(style.expect("the template is sound")),
            },
            inspector,
            inspector_ticks_due: 0,
            max_stride: 1,
        }
    }

    /// Runs to the end or to a signal, and returns how many claims are then held.
    pub fn play(
        &mut self,
        mut watcher: Option<FolderWatcher>,
        stop: &StopSignal,
        options: &Options,
    ) -> Result<u64, Failure> {
        if let Some(tracks) = &mut self.tracks {
            tracks.write(|file| writeln!(file, "{}", outputs::TRACKS_HEADER));
        }
        if let Some(census) = &mut self.census {
            census.write(|file| writeln!(file, "{}", outputs::CENSUS_HEADER));
        }
        let began = Instant::now();
        while !self.is_at_end() && stop.signal().is_none() && self.has_live_output(options) {
            if let Some(message) =
                watcher.as_mut().and_then(|watcher| watcher.poll(options, &mut self.town))
            {
                self.notify(self.town.frame().seconds(), &message);
            }
            let stride = match &mut self.inspector {
                Some(inspector) if self.inspector_ticks_due == 0 => {
                    inspector.ticks_due(&mut self.town)
                }
                Some(_) => self.inspector_ticks_due,
                None if self.is_realtime => 1,
                None => self.ticks_per_second,
            };
            if stride == 0 {
                std::thread::sleep(serve::IDLE_SLEEP);
                continue;
            }
            script::send_due(&mut self.script, self.tick, &mut self.town, |ticket, line| {
                _ = self.script_lines.insert(ticket, line)
            })?;
            self.step(stride)?;
            if self.is_realtime {
                let ticks = self.tick - self.first_tick;
                let due = Duration::from_secs_f64(ticks as f64 / self.ticks_per_second as f64);
                std::thread::sleep(due.saturating_sub(began.elapsed()));
            }
        }
        self.progress.finish_and_clear();
        let claims_held = self.town.audit()?.claims_held;
        self.take_events();
        Ok(claims_held)
    }

    /// Tells the user if the run has ended before its time, or before the end of its script.
    pub fn tell_of_early_end(&self) {
        if !self.is_at_end() {
            self.notify(self.town.frame().seconds(), "the run was stopped");
        }
        if let Some(ScriptCommand { line, .. }) = self.script.front() {
            let left = self.script.len();
            console::warn(format_args!(
                "the run ended before {left} of the script's lines, such as line {line}"
            ));
        }
    }

    /// Whether the town has run for as long as was asked.
    pub fn is_at_end(&self) -> bool {
        self.tick >= self.last_tick
    }

    /// Closes the events, the tracks and the census. It is an error if any of them could not be
    /// written whole.
    pub fn finish_streams(&mut self) -> Result<(), Failure> {
        // All the streams get their last bytes before any of them is waited for.
        self.streams().for_each(OutputStream::flush);
        let streams = [self.events.take(), self.tracks.take(), self.census.take()];
        Failure::combine(streams.into_iter().flatten().map(OutputStream::finish))
    }

    fn streams(&mut self) -> impl Iterator<Item = &mut OutputStream> {
        [&mut self.events, &mut self.tracks, &mut self.census].into_iter().flatten()
    }

    /// Whether there is still a reason to run. A run whose only outputs have all failed, as with
    /// `--events /dev/stdout | head`, need not go on.
    fn has_live_output(&mut self, options: &Options) -> bool {
        options.has_more_than_streams()
            || self.streams().next().is_none()
            || self.streams().any(|stream| !stream.has_failed())
    }

    /// Prints a message with its simulated time, without disturbing the progress bar.
    fn notify(&self, seconds: f64, message: &str) {
        self.progress.suspend(|| console::notify(format_args!("at {seconds:.2} s: {message}")));
    }

    /// Steps at most `stride` ticks. It stops early for the script's next command or the next
    /// sample, and then writes what is due.
    fn step(&mut self, stride: u64) -> Result<(), Failure> {
        let next_command = self.script.front().map(|command| command.after_tick.max(self.tick + 1));
        let next_sample =
            self.tracks.as_ref().map(|_| (self.tick + 1).next_multiple_of(self.tracks_every));
        let next_census =
            self.census.as_ref().map(|_| (self.tick + 1).next_multiple_of(self.census_every));
        let until = next_command
            .into_iter()
            .chain(next_sample)
            .chain(next_census)
            .fold(self.last_tick.min(self.tick + stride.min(self.max_stride)), u64::min);
        let began = Instant::now();
        let stepped = self.town.step(until - self.tick);
        let elapsed = began.elapsed();
        self.stepping_time += elapsed;
        self.max_stride = stop_signal::next_stride(until - self.tick, elapsed);
        self.inspector_ticks_due = self.tick + stride - until;
        self.tick = until;
        self.take_events();
        stepped?;
        let frame = self.town.frame();
        if let Some(tracks) = self.tracks.as_mut().filter(|_| next_sample == Some(until)) {
            tracks.write(|file| outputs::write_tracks(file, &frame, self.has_all_tracks));
        }
        if let Some(census) = self.census.as_mut().filter(|_| next_census == Some(until)) {
            census.write(|file| outputs::write_census(file, &frame));
        }
        self.streams().for_each(OutputStream::flush);
        self.progress.set_message(frame.time_of_day().to_string());
        self.progress.set_position(until - self.first_tick);
        Ok(())
    }

    /// Drains the town's events, writes them, and prints a warning for those that need one.
    fn take_events(&mut self) {
        for event in self.town.drain_events() {
            if let Some(warning) = self.warning(&event) {
                self.notify(event.time, &warning);
            }
            if let Some(events) =
                self.events.as_mut().filter(|_| event.agent.is_some() || self.has_all_events)
            {
                events.write(|file| outputs::write_event(file, &event));
            }
        }
    }

    fn warning(&mut self, event: &Event) -> Option<String> {
        match &event.kind {
            EventKind::Violation { description, .. } => {
                self.violations += 1;
                Some(format!("violation: {description}"))
            }
            EventKind::PartRestarted { part, reason, .. } => {
                Some(format!("the city's {part:?} part failed, and was restarted: {reason}"))
            }
            EventKind::RegionRestarted { centre, reason, .. } => {
                Some(format!("the region at {centre} failed, and was restarted: {reason}"))
            }
            EventKind::JunctionRestarted { position, reason, .. } => {
                Some(format!("the junction at {position} failed, and was restarted: {reason}"))
            }
            _ => script::failure_warning(event, &mut self.script_lines),
        }
    }
}
