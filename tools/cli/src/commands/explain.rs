//! `townsfolk explain`: runs a town or a recording up to a given time, and says why an agent is
//! doing what it does then.

use std::path::PathBuf;

use townsfolk::{Recording, TimeOfDay, Town};

use crate::{
    commands::run::{script, setup::Setup},
    console,
    failure::Failure,
    stdout, values,
};

/// How many entries of history are kept. They take about 400 MB at the most.
const HISTORY_ENTRIES: usize = 1 << 22;

/// The flags of `explain`.
#[derive(clap::Args)]
pub struct Options {
    /// A world folder, a compiled world, a map or a level mesh [default: the bundled town]
    world: Option<PathBuf>,
    /// An agent's id, such as 12v1, or the name of a person, a vehicle or a place
    #[arg(long, value_name = "ID")]
    agent: String,
    /// Simulated time from the start, such as 90s or 10m; or the game clock's next HH:MM
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    at: Moment,
    #[command(flatten)]
    setup: Setup,
    /// Host commands, as JSON Lines
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Explain a recording, in place of a world
    #[arg(long, value_name = "FILE", conflicts_with_all = ["world", "script", "Setup"])]
    recording: Option<PathBuf>,
    /// Threads; the result is the same with any number [default: the cores, up to 4]
    #[arg(long, value_name = "N")]
    workers: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The value of `--at`.
#[derive(Clone, Copy)]
enum Moment {
    /// Simulated seconds from the start.
    Seconds(f64),
    /// The next time that the game clock shows this.
    Clock(TimeOfDay),
}

fn parse_moment(text: &str) -> Result<Moment, String> {
    if text.contains(':') {
        text.parse().map(Moment::Clock)
    } else {
        values::duration(text).map(Moment::Seconds)
    }
}

/// Works out how many ticks to step, so that the town stops at a moment and does not overshoot it.
struct Countdown {
    moment: Moment,
    /// The game clock's seconds that remained at the last check.
    seconds_left: Option<u32>,
    /// For how many checks in a row the game clock has stood still.
    checks_without_change: u32,
    /// The tick of the last look.
    last_checked_tick: u64,
}

impl Countdown {
    /// After this many checks, each a simulated second apart at most, a game clock that stands
    /// still is an error.
    const MAX_CHECKS_WITHOUT_CHANGE: u32 = 3600;
    const SECONDS_PER_DAY: u32 = 24 * 3600;

    /// How many ticks to step before the next check. It is 0 once the moment has come.
    fn ticks_to_step(&mut self, town: &Town) -> Result<u64, Failure> {
        let frame = town.frame();
        let second = town.world().ticks(1.0);
        let time = match self.moment {
            Moment::Seconds(at) => {
                return Ok(town
                    .world()
                    .ticks(at)
                    .max(1)
                    .saturating_sub(frame.tick().0)
                    .min(second));
            }
            Moment::Clock(time) => time,
        };
        let left = (time.seconds() + Self::SECONDS_PER_DAY - frame.time_of_day().seconds())
            % Self::SECONDS_PER_DAY;
        let before = self.seconds_left.replace(left);
        let ticks = frame.tick().0 - std::mem::replace(&mut self.last_checked_tick, frame.tick().0);
        self.checks_without_change =
            if before == Some(left) { self.checks_without_change + 1 } else { 0 };
        match (left, before) {
            _ if self.checks_without_change > Self::MAX_CHECKS_WITHOUT_CHANGE => {
                Err(Failure::Input(format!(
                    "the game clock stands at {}; give --at as simulated time",
                    frame.time_of_day()
                )))
            }
            _ if frame.tick().0 == 0 => Ok(1),
            (0, _) => Ok(0),
            (_, Some(before)) if left > before => Ok(0),
            // Assume that the clock keeps the rate that it had in the last step, and round down.
            _ => Ok((u64::from(left) * ticks
                / u64::from(before.unwrap_or(u32::MAX - 1) - left + 1))
            .clamp(1, second)),
        }
    }
}

fn print_explanation(town: &Town, options: &Options) -> Result<(), Failure> {
    let explanation = town.explain(&*options.agent)?;
    stdout::print(match options.json {
        true => format!("{:#}", serde_json::json!(explanation)),
        false => console::printable(&explanation.to_string()),
    })
}

fn explain_recording(
    path: &PathBuf,
    mut countdown: Countdown,
    options: &Options,
) -> Result<(), Failure> {
    let recording = Recording::open(path)?;
    let builder = Town::builder(recording.world()).workers(values::workers(options.workers));
    let mut replay = recording.replay(builder)?;
    replay.town().window().keep_history(HISTORY_ENTRIES);
    let [first, last] = replay
        .span()
        .map(|tick| tick.0 as f64 / f64::from(replay.town().world().ticks_per_second()));
    let outside = || {
        Failure::Input(format!(
            "--at is outside the recording, which is from {first:.2} s to {last:.2} s"
        ))
    };
    if matches!(options.at, Moment::Seconds(at) if at < first) {
        return Err(outside());
    }
    let mut has_more = true;
    while let ticks @ 1.. = countdown.ticks_to_step(replay.town())? {
        has_more = has_more.then(|| replay.step(ticks)).ok_or_else(outside)??;
        replay.drain_events();
    }
    print_explanation(replay.town(), options)
}

pub fn run(mut options: Options) -> Result<(), Failure> {
    let mut countdown = Countdown {
        moment: options.at,
        seconds_left: None,
        checks_without_change: 0,
        last_checked_tick: 0,
    };
    if let Some(path) = &options.recording {
        return explain_recording(path, countdown, &options);
    }
    let world =
        options.setup.apply_to_content(crate::load::world(options.world.as_deref())?).build()?;
    let builder = Town::builder(&world)
        .workers(values::workers(options.workers))
        .command_capacity(script::MAX_PER_TICK);
    let mut town = builder.seed(options.setup.seed.unwrap_or(0)).lockstep()?;
    town.window().keep_history(HISTORY_ENTRIES);
    options.setup.send_initial_commands(&mut town, None)?;
    let mut script = options
        .script
        .as_ref()
        .map(|path| script::read(path, &world, &town))
        .transpose()?
        .unwrap_or_default();
    let mut lines = std::collections::BTreeMap::new();
    while let ticks @ 1.. = countdown.ticks_to_step(&town)? {
        let now = town.frame().tick().0;
        script::send_due(&mut script, now, &mut town, |ticket, line| {
            _ = lines.insert(ticket, line)
        })?;
        town.step(
            script
                .front()
                .map_or(ticks, |command| command.after_tick.saturating_sub(now).clamp(1, ticks)),
        )?;
        for warning in town
            .drain_events()
            .iter()
            .filter_map(|event| script::failure_warning(event, &mut lines))
        {
            console::warn(warning);
        }
    }
    print_explanation(&town, &options)
}
