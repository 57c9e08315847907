//! `townsfolk path`.

use std::{
    fmt::Write,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use townsfolk::{Town, Vec3};

use crate::{
    failure::{self, Failure},
    load,
};

const MAX_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
pub struct Options {
    /// A world folder, a map or a level
    world: PathBuf,
    /// CSV with the header x0,y0,x1,y1, and z0 and z1 where floors lie over each other
    #[arg(long, value_name = "FILE")]
    queries: PathBuf,
    /// After each distance, print the corners of the walk as x,y,z
    #[arg(long)]
    corners: bool,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let refuse = |problem| Failure::Input(format!("{}: {problem}", options.queries.display()));
    let queries = read(&options.queries).map_err(refuse)?;
    let world = load::world(Some(&options.world))?.build()?;
    let frame = Town::builder(&world).lockstep()?.frame();

    let mut lines = Vec::new();
    for (line, [from, to]) in queries {
        let path = frame.path(from, to).map_err(|error| refuse(format!("line {line}: {error}")))?;
        lines.push(path.map_or("unreachable".into(), |path| describe(&path, options.corners)));
    }
    if lines.is_empty() { Ok(()) } else { failure::print(lines.join("\n")) }
}

fn describe(path: &[Vec3], with_corners: bool) -> String {
    let metres = path.windows(2).fold(0.0, |sum, leg| sum + f64::from(leg[0].distance(leg[1])));
    let mut text = format!("{metres:.3}");
    for corner in path.iter().filter(|_| with_corners) {
        let _ = write!(text, " {:.3},{:.3},{:.3}", corner.x, corner.y, corner.z);
    }
    text
}

/// Each query, with its line.
fn read(path: &Path) -> Result<Vec<(u64, [Vec3; 2])>, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| format!("cannot read it: {error}"))? as u64 > MAX_BYTES {
        return Err(format!("it is over {} MiB", MAX_BYTES >> 20));
    }
    let text = townsfolk::decode_text(&bytes);
    let is_header =
        |line: &str| line.to_lowercase().contains("x0") && line.to_lowercase().contains("y1");
    let (above, header) = text
        .lines()
        .enumerate()
        .find(|(_, line)| is_header(line))
        .ok_or("it needs the header x0,y0,x1,y1")?;
    let delimiter =
        [b';', b'\t'].into_iter().find(|&sign| header.contains(char::from(sign))).unwrap_or(b',');
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .trim(csv::Trim::All)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let rows =
        reader.records().collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
    let line = |row: &csv::StringRecord| row.position().map_or(0, csv::Position::line);
    let mut rows = rows
        .iter()
        .filter(|row| row.iter().any(|cell| !cell.is_empty()))
        .skip_while(|row| !is_header(&row.iter().collect::<String>()));
    let header =
        rows.next().ok_or_else(|| format!("line {}: the header is not one row", above + 1))?;

    let query = |row: &csv::StringRecord| {
        let number = |name: &str| match header
            .iter()
            .position(|column| column.eq_ignore_ascii_case(name))
        {
            None if name.starts_with('z') => Ok(0.0),
            None => Err(format!("the header has no column {name}")),
            Some(column) => {
                let cell = row.get(column).unwrap_or("");
                let number =
                    if delimiter == b',' { cell.parse() } else { cell.replace(',', ".").parse() };
                number.map_err(|_| {
                    format!("line {}: {name} is `{cell}`, and not a number", line(row))
                })
            }
        };
        if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "line {}: it has more cells than the header; decimal commas need semicolons",
                line(row)
            ));
        }
        Ok((
            line(row),
            [
                Vec3::new(number("x0")?, number("y0")?, number("z0")?),
                Vec3::new(number("x1")?, number("y1")?, number("z1")?),
            ],
        ))
    };
    rows.map(query).collect()
}
