//! `townsfolk import`: makes a world folder from a map or a level.

use std::path::PathBuf;

use townsfolk::{layout::Side, tooling};
use townsfolk_import::{Axis, Engine, LevelKind};

use crate::{console, failure::Failure, load, stdout};

/// The flags of `import`.
#[derive(clap::Args)]
pub struct Options {
    /// An OpenStreetMap file, a glTF, GLB or OBJ level, or a Moving AI grid
    file: PathBuf,
    /// The world folder to write
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Replace files of yours that the import must write, and keep a copy of each
    #[arg(long)]
    replace: bool,
    /// The side of the road that traffic keeps to [default: told from the map]
    #[arg(long, value_name = "left|right", value_parser = parse_side)]
    drive_on: Option<Side>,
    /// The axis that points up in a mesh [default: y]
    #[arg(long, value_name = "x|y|z", value_parser = parse_axis)]
    up: Option<Axis>,
    /// A mesh's unit: m, cm, mm, ft, in, or a number of metres [default: m]
    #[arg(long, value_parser = parse_unit)]
    unit: Option<f32>,
    /// How far the engine has already drawn a mesh back from the walls [default: 0]
    #[arg(long, value_name = "METRES", value_parser = parse_inset)]
    inset: Option<f32>,
    /// The editor that exported a level, whose change of axes is undone
    #[arg(long, value_name = "unity|unreal|godot|blender", value_parser = parse_engine, conflicts_with = "up")]
    from: Option<Engine>,
    /// Whether a level is raw geometry or a baked navigation mesh [default: told from the file]
    #[arg(long, value_name = "raw|baked", value_parser = parse_kind)]
    kind: Option<LevelKind>,
    /// The steepest slope of raw geometry that can be walked [default: 45]
    #[arg(long, value_name = "DEGREES")]
    slope: Option<f32>,
    /// The highest step of raw geometry that can be climbed [default: 0.6]
    #[arg(long, value_name = "METRES")]
    step: Option<f32>,
    /// The least headroom under which raw geometry can be walked [default: 1.8]
    #[arg(long, value_name = "METRES")]
    height: Option<f32>,
    /// The width of the voxels with which raw geometry is baked [default: 0.1]
    #[arg(long, value_name = "METRES")]
    cell: Option<f32>,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let Options { drive_on, up, unit, inset, from, kind, slope, step, height, cell, .. } = *options;
    let flags = townsfolk_import::Options {
        drive_on,
        up,
        unit,
        inset,
        from,
        kind,
        slope,
        step,
        height,
        cell,
    };
    let import = load::import(&options.file, &flags)?;
    let (tooling::WrittenImport { kept, replaced }, faults) =
        tooling::save_import(import.world, &options.output, options.replace)?;
    load::print_import_summary(&import.summary);
    for (name, copy) in replaced {
        console::notify(format_args!("Replaced your {name}. A copy is kept as {}", copy.display()));
    }
    if !kept.is_empty() {
        let names = console::printable(&kept.join(", "));
        console::notify(format_args!(
            "Kept as you wrote them: {names}. `townsfolk check` says whether they still fit."
        ));
    }
    if !faults.is_empty() {
        console::notify(format_args!(
            "Faults of the map itself, listed in `world.accepted_faults`: {}",
            faults.len()
        ));
    }
    stdout::print(console::printable(&format!("Wrote the world to {}", options.output.display())))
}

fn parse_side(text: &str) -> Result<Side, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "left" => Ok(Side::Left),
        "right" => Ok(Side::Right),
        _ => Err("it is left or right"),
    }
}

fn parse_axis(text: &str) -> Result<Axis, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "x" => Ok(Axis::X),
        "y" => Ok(Axis::Y),
        "z" => Ok(Axis::Z),
        _ => Err("it is x, y or z"),
    }
}

fn parse_engine(text: &str) -> Result<Engine, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "unity" => Ok(Engine::Unity),
        "unreal" => Ok(Engine::Unreal),
        "godot" => Ok(Engine::Godot),
        "blender" => Ok(Engine::Blender),
        _ => Err("it is unity, unreal, godot or blender"),
    }
}

fn parse_kind(text: &str) -> Result<LevelKind, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "raw" => Ok(LevelKind::Raw),
        "baked" => Ok(LevelKind::Baked),
        _ => Err("it is raw or baked"),
    }
}

fn parse_unit(text: &str) -> Result<f32, &'static str> {
    const UNITS: [(&str, f32); 5] =
        [("m", 1.0), ("cm", 0.01), ("mm", 0.001), ("ft", 0.3048), ("in", 0.0254)];
    let named = UNITS.iter().find(|(name, _)| text.eq_ignore_ascii_case(name));
    let metres = named.map(|(_, metres)| *metres).or(text.parse().ok());
    let metres = metres.filter(|metres| (1e-6..=1000.0).contains(metres));
    metres.ok_or("it is m, cm, mm, ft, in, or from 0.000001 to 1000 metres")
}

fn parse_inset(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|metres| (0.0..=2.0).contains(metres))
        .ok_or("it is from 0 to 2 metres")
}
