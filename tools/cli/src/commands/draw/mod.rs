//! `townsfolk draw`: draws a map of a world as SVG, with the tracks of a run if they are given.

mod canvas;
mod map;
mod style;
mod tracks;

use std::path::PathBuf;

use canvas::Canvas;
use townsfolk::Vec3;

use crate::{console, failure::Failure, files, load, values};

/// The largest radius of a view, in metres. It shows any world whole.
const MAX_RADIUS: f32 = 64_000.0;

/// The flags of `draw`.
#[derive(clap::Args)]
pub struct Options {
    /// A world folder, a compiled world, or a file to import [default: the bundled town]
    world: Option<PathBuf>,
    /// The SVG file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Adds the tracks that `run --tracks` wrote
    #[arg(long, value_name = "FILE")]
    tracks: Option<PathBuf>,
    /// Draws only what is around this position
    #[arg(long, value_name = "X,Y", value_parser = parse_centre, allow_hyphen_values = true)]
    around: Option<Vec3>,
    /// How far around it
    #[arg(long, value_name = "METRES", value_parser = parse_radius, default_value = "100", requires = "around")]
    radius: f32,
}

fn parse_centre(text: &str) -> Result<Vec3, String> {
    let is_near = |position: &Vec3| position.abs().cmple(Vec3::splat(MAX_RADIUS)).all();
    Some(values::position(text)?)
        .filter(is_near)
        .ok_or_else(|| format!("`{text}` is outside every world"))
}

fn parse_radius(text: &str) -> Result<f32, String> {
    let metres = text.parse().ok().filter(|metres| (1.0..=MAX_RADIUS).contains(metres));
    metres.ok_or_else(|| format!("`{text}` is not from 1 to {MAX_RADIUS} metres"))
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let path = &options.output;
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) {
        let path = path.display();
        return Err(Failure::Input(format!(
            "{path}: a drawing is SVG, so its name must end in .svg"
        )));
    }
    files::check_outputs(
        files::world_files(options.world.as_ref()).iter().chain(&options.tracks),
        [path],
    )?;
    let tracks = options.tracks.as_deref().map(tracks::read).transpose()?.unwrap_or_default();
    let builder = load::world(options.world.as_deref())?;
    let layout = builder.contents().clone();
    let world = builder.build()?;

    let view =
        options.around.map(|at| [-1.0, 1.0].map(|sign| at.truncate() + sign * options.radius));
    let mut canvas = Canvas::new(view);
    map::draw_ground(&layout, &mut canvas);
    map::draw_structures(&layout, &mut canvas);
    map::draw_roads(world.roads(), &mut canvas);
    map::draw_places(&world, &mut canvas);
    if canvas.is_blank() {
        console::warn("nothing lies within the view");
    }
    tracks.iter().for_each(|track| canvas.line(style::Style::Track, track, 0.0));

    let caption: Vec<_> = [world.name(), world.credit()].into_iter().flatten().collect();
    let mut svg = Vec::new();
    canvas.write(&caption.join(" · "), &mut svg).map_err(|error| Failure::writing(path, error))?;
    files::write_whole(path, &svg)
}
