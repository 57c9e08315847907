//! `--watch`: polls a world folder, and hot-reloads the town's world when the files change.

use std::{
    path::PathBuf,
    time::{Duration, Instant, SystemTime},
};

use townsfolk::{Town, World, authoring};

use super::Options;
use crate::failure::Failure;

/// Wall time between polls. A change is reloaded once two polls in a row find the same files, so
/// that an editor has finished writing them.
const POLL_EVERY: Duration = Duration::from_millis(200);

/// Each file of the folder, with its modification time and its size.
type Listing = Vec<(PathBuf, Option<(SystemTime, u64)>)>;

/// Notices changes in a world folder.
pub struct FolderWatcher {
    folder: PathBuf,
    /// The files as they were at the last load.
    loaded: Listing,
    /// The files as they were at the last poll.
    seen: Listing,
    last_poll: Instant,
}

fn list_files(folder: &PathBuf) -> Listing {
    let stamp =
        |path: &PathBuf| path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
    authoring::files(folder).into_iter().map(|path| (path.clone(), stamp(&path))).collect()
}

impl FolderWatcher {
    /// Returns `None` unless `--watch` was given.
    pub fn new(options: &Options) -> Result<Option<Self>, Failure> {
        match options.world.clone().filter(|_| options.watch) {
            Some(folder) if folder.is_dir() => Ok(Some(Self {
                loaded: list_files(&folder),
                seen: list_files(&folder),
                last_poll: Instant::now(),
                folder,
            })),
            Some(file) if townsfolk::tooling::is_compiled(&file) => Err(Failure::Input(
                "--watch needs a world folder; give the one that this file was compiled from"
                    .into(),
            )),
            Some(_) => Err(Failure::Input(
                "--watch needs a world folder; `townsfolk import` makes one".into(),
            )),
            None => Ok(None),
        }
    }

    /// Reloads the world if its files have changed. Returns a message for the user if a reload was
    /// attempted.
    pub fn poll(&mut self, options: &Options, town: &mut Town) -> Option<String> {
        if self.last_poll.elapsed() < POLL_EVERY {
            return None;
        }
        let before = std::mem::replace(&mut self.seen, list_files(&self.folder));
        self.last_poll = Instant::now();
        if self.seen != before || self.seen == self.loaded {
            return None;
        }
        self.loaded = before;
        Some(match reload(options, town) {
            Ok(world) => match super::world_faults::warning(&world, &self.folder) {
                Some(faults) => format!("the world was reloaded\nwarning: {faults}"),
                None => "the world was reloaded".into(),
            },
            Err(problem) => format!("the world stays as it was: {problem}"),
        })
    }
}

fn reload(options: &Options, town: &mut Town) -> Result<World, Failure> {
    let world = town.world().revised(super::load_content(options)?)?;
    town.set_world(&world)?;
    Ok(world)
}
