//! `townsfolk compile`: writes a world to one file that loads quickly.

use std::path::PathBuf;

use crate::{console, failure::Failure, files, load, stdout};

/// The flags of `compile`.
#[derive(clap::Args)]
pub struct Options {
    /// A world folder, a map or a level mesh [default: the bundled town]
    world: Option<PathBuf>,
    /// The file to write. It may replace only an earlier compiled world
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(Options { world: source, output }: &Options) -> Result<(), Failure> {
    files::check_outputs(&files::world_files(source.as_ref()), [output])?;
    let world = load::world(source.as_deref())?.build()?;
    world.compile(output)?;
    source
        .iter()
        .filter_map(|path| super::run::world_faults::warning(&world, path))
        .for_each(console::warn);
    stdout::print(console::printable(&format!("Wrote the compiled world to {}", output.display())))
}
