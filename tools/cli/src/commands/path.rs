//! `townsfolk path`: prints the distance on foot or by road between each pair of positions in a CSV
//! file.

use std::{
    fmt::Write,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use townsfolk::{Error, Frame, Town, Vec3, tooling};

use crate::{failure::Failure, load, stdout};

/// The largest file of queries that is read.
const MAX_BYTES: u64 = 256 << 20;

/// The flags of `path`.
#[derive(clap::Args)]
pub struct Options {
    /// A world folder, a compiled world, a map or a level
    world: PathBuf,
    /// CSV with the header x0,y0,x1,y1, and z0 and z1 where floors lie over each other
    #[arg(long, value_name = "FILE")]
    queries: PathBuf,
    /// After each distance, print the corners of the route as x,y,z
    #[arg(long)]
    corners: bool,
    /// Go by road, and print the expected seconds after each distance
    #[arg(long)]
    drive: bool,
    /// Walk with a body of this archetype's size
    #[arg(long, value_name = "NAME", conflicts_with = "drive")]
    archetype: Option<String>,
}

/// One row of the file: a start and an end, in metres.
#[derive(Deserialize)]
struct Query {
    x0: f32,
    y0: f32,
    #[serde(default)]
    z0: f32,
    x1: f32,
    y1: f32,
    #[serde(default)]
    z1: f32,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let refuse = |problem| Failure::Input(format!("{}: {problem}", options.queries.display()));
    let queries = read_queries(&options.queries)?;
    let world = load::world(Some(&options.world))?.build()?;
    let frame = Town::builder(&world).lockstep()?.frame();

    let mut lines = Vec::new();
    for (line, ends) in queries {
        let answer = answer(&frame, ends, options)
            .map_err(|error| refuse(format!("line {line}: {error}")))?;
        lines.push(answer.unwrap_or_else(|| "unreachable".into()));
    }
    if lines.is_empty() { Ok(()) } else { stdout::print(lines.join("\n")) }
}

/// One line of output: the route's length, a drive's time, and the corners if they are wanted.
fn answer(
    frame: &Frame,
    [from, to]: [Vec3; 2],
    options: &Options,
) -> Result<Option<String>, Error> {
    let route = if options.drive {
        frame.roads().route(from, to)?.map(|route| (route.points, Some(route.seconds)))
    } else {
        frame.path_for(options.archetype.as_deref(), from, to)?.map(|corners| (corners, None))
    };
    let Some((corners, seconds)) = route else { return Ok(None) };
    let metres = corners.windows(2).fold(0.0, |sum, leg| sum + f64::from(leg[0].distance(leg[1])));
    let mut text = format!("{metres:.3}");
    if let Some(seconds) = seconds {
        let _ = write!(text, " {seconds:.1}");
    }
    for corner in corners.iter().filter(|_| options.corners) {
        let _ = write!(text, " {:.3},{:.3},{:.3}", corner.x, corner.y, corner.z);
    }
    Ok(Some(text))
}

/// Reads the two ends of each query, with its line number.
pub fn read_queries(path: &Path) -> Result<Vec<(usize, [Vec3; 2])>, Failure> {
    let name = path.display().to_string();
    let text = load::text(path, MAX_BYTES)?;
    let rows = tooling::read_rows(&name, &text, &["x0", "y0", "x1", "y1"], &["z0", "z1"])
        .map_err(|problems| Failure::Input(problems.to_string()))?;
    let ends = |Query { x0, y0, z0, x1, y1, z1 }| [Vec3::new(x0, y0, z0), Vec3::new(x1, y1, z1)];
    Ok(rows.into_iter().map(|(line, query)| (line, ends(query))).collect())
}
