//! Reads the tracks that `run --tracks` writes.

use std::{collections::BTreeMap, path::Path};

use townsfolk::Vec3;

use crate::failure::Failure;

/// About a day of 200 people, and more than a drawing can show.
const MAX_ROWS: usize = 20_000_000;
/// Metres from the origin, beyond which nobody has been.
const MAX_COORDINATE: f32 = 1e6;

/// Where each agent was, in the order of the file.
pub fn read(path: &Path) -> Result<Vec<Vec<Vec3>>, Failure> {
    gather(path).map_err(|problem| Failure::Input(format!("{}: {problem}", path.display())))
}

fn gather(path: &Path) -> Result<Vec<Vec<Vec3>>, String> {
    let mut reader = csv::Reader::from_path(path).map_err(|error| error.to_string())?;
    let header = reader.headers().map_err(|error| error.to_string())?;
    let column = |name: &str| {
        let found = header.iter().position(|title| title.trim().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            format!("it has no column `{name}`; `townsfolk run --tracks` writes such a file")
        })
    };
    let (id, axes) = (column("id")?, [column("x")?, column("y")?, column("z")?]);
    let mut tracks = BTreeMap::<String, Vec<Vec3>>::new();
    for (index, row) in reader.records().enumerate() {
        let row = row.map_err(|error| error.to_string())?;
        if index == MAX_ROWS {
            return Err(format!(
                "it has over {MAX_ROWS} rows; sample less often with --tracks-every"
            ));
        }
        let metres =
            |axis: usize| row[axis].trim().parse().ok().filter(|n: &f32| n.abs() < MAX_COORDINATE);
        let [Some(x), Some(y), Some(z)] = axes.map(metres) else {
            let line = row.position().map_or(0, csv::Position::line);
            return Err(format!("line {line}: x, y and z are not a position in metres"));
        };
        let (track, position) = (tracks.entry(row[id].to_owned()).or_default(), Vec3::new(x, y, z));
        if track.len() < 2 || track.last() != Some(&position) {
            track.push(position);
        }
    }
    Ok(tracks.into_values().collect())
}
