//! `bench chunks`: streams 64 m cells into a running town, and times what each costs.

use std::{
    collections::BTreeMap,
    thread::sleep,
    time::{Duration, Instant},
};

use serde::Serialize;
use townsfolk::{Command, Error, EventKind, Ticket, Town, Vec3, World, WorldBuilder};

use crate::process_memory;

/// The side of a cell, in metres.
const CELL_METRES: f32 = 64.0;
/// The cells lie on a square grid with this many along each side.
const CELLS_ACROSS: u32 = 8;
/// The cells that are in the world at one time. Each later one takes the place of the oldest.
const LOADED_CELLS: u32 = 16;
/// The cells that are sent in each second.
const CELLS_PER_SECOND: u32 = 10;
/// The game's frames for each cell that it sends.
const FRAMES_PER_CELL: u32 = 6;
/// The ticks with a change that are timed in lockstep.
const TIMED_TICKS: u32 = 15;
/// How many times the memory is measured in the course of a run.
const MEMORY_SAMPLES: u32 = 10;
/// Simulated seconds in which everyone finds a route and gets going.
const WARM_UP_SECONDS: f64 = 10.0;

/// The median and the largest of some times, in milliseconds.
#[derive(Serialize)]
pub struct Times {
    pub median_ms: f64,
    pub worst_ms: f64,
}

impl Times {
    fn of(mut times: Vec<Duration>) -> Self {
        times.sort_unstable();
        let ms = |time: Option<&Duration>| time.map_or(0.0, |it| it.as_secs_f64() * 1e3);
        Self { median_ms: ms(times.get(times.len() / 2)), worst_ms: ms(times.last()) }
    }
}

/// The results of `bench chunks` for one kind of cell.
#[derive(Serialize)]
pub struct ChunkBench {
    /// Whether each cell has ways and walls, and not only places.
    pub has_ground: bool,
    /// The number of cells that have taken effect.
    pub cells: usize,
    /// The time that the game's thread spends in sending a cell.
    pub send: Times,
    /// The time of a tick in which a cell takes effect.
    pub tick_with_cell: Times,
    /// The time of the same tick in a twin town that gets no cells.
    pub tick_without: Times,
    /// How much longer each tick with a cell took than its twin.
    pub added_to_tick: Times,
    /// The time from sending a cell until the game reads its result.
    pub until_effect: Times,
    /// The process's memory in megabytes, at even intervals of the run.
    pub memory_mb: Vec<f64>,
}

/// Makes the cells, in a grid to the east of a world's ways.
struct Cells {
    /// The south-west corner of the grid.
    corner: Vec3,
    has_ground: bool,
}

impl Cells {
    /// Returns the command that adds the cell with this number, in place of an older one.
    fn command(&self, number: u32) -> Result<Command, Error> {
        let slot = number % CELLS_ACROSS.pow(2);
        let x = self.corner.x + (slot % CELLS_ACROSS) as f32 * CELL_METRES;
        let y = self.corner.y + (slot / CELLS_ACROSS) as f32 * CELL_METRES;
        let at = |east: f32, north: f32| format!("[{}, {}]", x + east, y + north);
        let mut toml = String::new();
        for (bench, east) in [12.0, 20.0, 44.0, 52.0].into_iter().enumerate() {
            let at = at(east, 33.0);
            toml +=
                &format!("[[place]]\nname = 'cell-{slot}-{bench}'\nkind = 'bench'\nat = {at}\n");
        }
        if self.has_ground {
            for [from, to] in [[at(0., 32.), at(64., 32.)], [at(32., 0.), at(32., 64.)]] {
                toml += &format!("[[way]]\nwidth = 4\npoints = [{from}, {}, {to}]\n", at(32., 32.));
            }
            for [east, north] in [[6., 6.], [38., 6.], [6., 38.], [38., 38.]] {
                let corners = [[0., 0.], [20., 0.], [20., 20.], [0., 20.]];
                let outline = corners.map(|[x, y]| at(east + x, north + y)).join(", ");
                toml += &format!("[[obstacle]]\nheight = 9\noutline = [{outline}]\n");
            }
        }
        let chunk = WorldBuilder::new().toml(&toml)?.try_into()?;
        let name = format!("cell-{}", number % LOADED_CELLS);
        Ok(Command::SetChunk { name, chunk, await_collision: false })
    }
}

fn timed<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<(T, Duration), Error> {
    let began = Instant::now();
    work().map(|done| (done, began.elapsed()))
}

/// Times the ticks in which `town` gets a cell, and the same ticks in its `twin`, which gets none.
/// Only in lockstep can one tick be timed by itself.
fn time_ticks(town: &mut Town, mut twin: Town, cells: &Cells) -> Result<[Vec<Duration>; 2], Error> {
    let mut with_cell = Vec::new();
    let mut without = Vec::new();
    for number in 0..TIMED_TICKS {
        twin.step(2)?;
        town.step(2)?;
        town.send(cells.command(number)?)?;
        // The frame keeps the old world from being freed in the tick, as the build thread does.
        let _frame = town.frame();
        without.push(timed(|| twin.step(1))?.1);
        with_cell.push(timed(|| town.step(1))?.1);
    }
    Ok([with_cell, without])
}

impl ChunkBench {
    /// Measures cells with only places and then cells with ground, each for `seconds` of real time.
    pub fn measure(world: &World, seconds: f64, workers: usize) -> Result<Vec<Self>, Error> {
        let east = world.ways().flatten().map(|it| it.x).fold(f32::MIN, f32::max);
        let corner = Vec3::new(east + CELL_METRES, world.busiest_place().y, 0.0);
        let run = |has_ground| Self::run(world, &Cells { corner, has_ground }, seconds, workers);
        [false, true].into_iter().map(run).collect()
    }

    fn run(world: &World, cells: &Cells, seconds: f64, workers: usize) -> Result<Self, Error> {
        let start = || -> Result<Town, Error> {
            let mut town = Town::builder(world).workers(workers).lockstep()?;
            town.send(Command::observe(world.busiest_place()))?;
            town.step(world.ticks(WARM_UP_SECONDS))?;
            Ok(town)
        };
        let mut town = start()?;
        let [ticks_with_cell, ticks_without] = time_ticks(&mut town, start()?, cells)?;

        town.resume();
        let count = ((seconds * f64::from(CELLS_PER_SECOND)) as u32).max(1);
        let mut stream = Stream { town, sent: BTreeMap::new(), waits: Vec::new() };
        let mut sends = Vec::new();
        let mut memory_mb = Vec::new();
        for number in 1..=count {
            let command = cells.command(TIMED_TICKS + number)?;
            let (ticket, took) = timed(|| stream.town.send(command))?;
            stream.sent.insert(ticket, Instant::now());
            sends.push(took);
            (0..FRAMES_PER_CELL).try_for_each(|_| stream.play_frame())?;
            if number.is_multiple_of(count.div_ceil(MEMORY_SAMPLES)) {
                memory_mb.push(process_memory() as f64 / 1e6);
            }
        }
        while !stream.sent.is_empty() {
            stream.play_frame()?;
        }
        let added =
            ticks_with_cell.iter().zip(&ticks_without).map(|(it, twin)| it.saturating_sub(*twin));
        Ok(Self {
            added_to_tick: Times::of(added.collect()),
            has_ground: cells.has_ground,
            cells: stream.waits.len(),
            send: Times::of(sends),
            tick_with_cell: Times::of(ticks_with_cell),
            tick_without: Times::of(ticks_without),
            until_effect: Times::of(stream.waits),
            memory_mb,
        })
    }
}

/// A town that runs by itself, with the cells that are on their way into it.
struct Stream {
    town: Town,
    /// When each cell was sent whose result has not been read.
    sent: BTreeMap<Ticket, Instant>,
    /// How long each of the other cells took to take effect.
    waits: Vec<Duration>,
}

impl Stream {
    /// Waits for the length of one frame, and then reads the cells' results.
    fn play_frame(&mut self) -> Result<(), Error> {
        sleep(Duration::from_secs(1) / (CELLS_PER_SECOND * FRAMES_PER_CELL));
        for event in self.town.drain_events() {
            match event.kind {
                EventKind::CommandRefused { problem, .. } => return Err(Error::Invalid(problem)),
                EventKind::Finished { ticket, .. } => {
                    self.waits.extend(self.sent.remove(&ticket).map(|sent| sent.elapsed()));
                }
                _ => {}
            }
        }
        self.town.status()
    }
}
