//! Steps a town to its end, feeding it the script and writing what comes out.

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
    outputs::{self, Output},
    script::{self, Cue},
};
use crate::{
    failure::{Failure, plain},
    run::watch::Watch,
    serve,
};

pub struct Session {
    pub town: Town,
    pub stepping: Duration,
    pub violations: u64,
    first_tick: u64,
    tick: u64,
    last_tick: u64,
    ticks_per_second: u64,
    is_realtime: bool,
    has_all_events: bool,
    has_all_tracks: bool,
    cues: VecDeque<Cue>,
    /// The script's line for each command that has yet to end.
    lines: BTreeMap<Ticket, usize>,
    events: Option<Output>,
    tracks: Option<Output>,
    tracks_every: u64,
    census: Option<Output>,
    census_every: u64,
    progress: ProgressBar,
    inspector: Option<Inspector>,
    /// Ticks that it has asked for, and that are yet to be stepped.
    owed: u64,
}

impl Session {
    pub fn new(
        options: &Options,
        world: &World,
        town: Town,
        cues: VecDeque<Cue>,
        inspector: Option<Inspector>,
    ) -> Result<Self, Failure> {
        let (tick, ticks) = (town.frame().tick().0, world.ticks(options.seconds()).max(1));
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left");
        Ok(Self {
            town,
            stepping: Duration::ZERO,
            violations: 0,
            first_tick: tick,
            tick,
            last_tick: tick + ticks,
            ticks_per_second: world.ticks_per_second().into(),
            is_realtime: options.realtime && inspector.is_none(),
            has_all_events: options.all_events,
            has_all_tracks: options.all_tracks,
            cues,
            lines: BTreeMap::new(),
            events: Output::create(options.events.as_deref())?,
            tracks: Output::create(options.tracks.as_deref())?,
            tracks_every: world.ticks(options.tracks_every).max(1),
            census: Output::create(options.census.as_deref())?,
            census_every: world.ticks(options.census_every).max(1),
            progress: match inspector {
                Some(_) => ProgressBar::hidden(),
                None => ProgressBar::new(ticks).with_style(style.expect("the template is sound")),
            },
            inspector,
            owed: 0,
        })
    }

    /// Runs to the end, and returns how many claims are then held.
    pub fn play(&mut self, mut watch: Option<Watch>, options: &Options) -> Result<u64, Failure> {
        if let Some(tracks) = &mut self.tracks {
            tracks.write(|file| writeln!(file, "{}", outputs::TRACKS_HEADER))?;
        }
        if let Some(census) = &mut self.census {
            census.write(|file| writeln!(file, "{}", outputs::CENSUS_HEADER))?;
        }
        let began = Instant::now();
        while self.tick < self.last_tick {
            if let Some(news) = watch.as_mut().and_then(|watch| watch.poll(options, &mut self.town))
            {
                self.progress.suspend(|| {
                    eprintln!("at {:.2} s: {}", self.town.frame().seconds(), plain(&news))
                });
            }
            let stride = match &mut self.inspector {
                Some(inspector) if self.owed == 0 => inspector.ticks_due(&mut self.town),
                Some(_) => self.owed,
                None if self.is_realtime => 1,
                None => self.ticks_per_second,
            };
            if stride == 0 {
                self.flush()?;
                std::thread::sleep(serve::IDLE);
                continue;
            }
            script::send_due(&mut self.cues, self.tick, &mut self.town, |ticket, line| {
                _ = self.lines.insert(ticket, line)
            })?;
            self.step(stride)?;
            if self.is_realtime {
                let ticks = self.tick - self.first_tick;
                let due = Duration::from_secs_f64(ticks as f64 / self.ticks_per_second as f64);
                std::thread::sleep(due.saturating_sub(began.elapsed()));
            }
        }
        self.progress.finish_and_clear();
        if let Some(cue) = self.cues.front() {
            eprintln!(
                "warning: the run ended before {} of the script's lines, such as line {}",
                self.cues.len(),
                cue.line
            );
        }
        let claims_held = self.town.audit()?.claims_held;
        self.take_events()?;
        self.flush().map(|()| claims_held)
    }

    fn flush(&mut self) -> Result<(), Failure> {
        let mut outputs = self.events.iter_mut().chain(&mut self.tracks).chain(&mut self.census);
        outputs.try_for_each(|output| output.write(Write::flush))
    }

    /// Steps to the next tick at which there is something to do here, and does it.
    fn step(&mut self, stride: u64) -> Result<(), Failure> {
        let cue = self.cues.front().map(|cue| cue.after_tick.max(self.tick + 1));
        let sample =
            self.tracks.as_ref().map(|_| (self.tick + 1).next_multiple_of(self.tracks_every));
        let count =
            self.census.as_ref().map(|_| (self.tick + 1).next_multiple_of(self.census_every));
        let until = cue
            .into_iter()
            .chain(sample)
            .chain(count)
            .fold(self.last_tick.min(self.tick + stride), u64::min);
        let began = Instant::now();
        let stepped = self.town.step(until - self.tick);
        self.stepping += began.elapsed();
        (self.owed, self.tick) = (self.tick + stride - until, until);
        self.take_events()?;
        stepped?;
        let frame = self.town.frame();
        if let Some(tracks) = self.tracks.as_mut().filter(|_| sample == Some(until)) {
            tracks.write(|file| outputs::write_tracks(file, &frame, self.has_all_tracks))?;
        }
        if let Some(census) = self.census.as_mut().filter(|_| count == Some(until)) {
            census.write(|file| outputs::write_census(file, &frame))?;
        }
        self.progress.set_message(frame.time_of_day().to_string());
        self.progress.set_position(until - self.first_tick);
        Ok(())
    }

    fn take_events(&mut self) -> Result<(), Failure> {
        for event in self.town.drain_events() {
            if let Some(warning) = self.warning(&event) {
                self.progress.suspend(|| eprintln!("at {:.2} s: {}", event.time, plain(&warning)));
            }
            if let Some(events) =
                self.events.as_mut().filter(|_| event.agent.is_some() || self.has_all_events)
            {
                events.write(|file| outputs::write_event(file, &event))?;
            }
        }
        Ok(())
    }

    fn warning(&mut self, event: &Event) -> Option<String> {
        match &event.kind {
            EventKind::Violation { description, .. } => {
                self.violations += 1;
                Some(format!("violation: {description}"))
            }
            EventKind::RegionRestarted { centre, reason, .. } => {
                Some(format!("the region at {centre} failed, and was restarted: {reason}"))
            }
            _ => script::failure(event, &mut self.lines),
        }
    }
}
