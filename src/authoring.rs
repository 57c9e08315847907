//! Tools for people who write worlds: a starter world, a JSON schema for their editor, and a
//! checker.

use std::path::{Path, PathBuf};

pub use townsfolk_content::schema;
use townsfolk_content::{
    Content, Draft, Layout, ProblemLog, WayDef, starter, world_paths, write_folder,
};

use crate::{Error, Problems, TownBuilder, Vec3, WorldBuilder, world::log_faults};

/// Writes a small, commented world into `folder`. Existing files are treated as in
/// [`WorldBuilder::save`](crate::WorldBuilder::save).
pub fn write_starter(folder: impl AsRef<Path>) -> Result<(), Error> {
    write_folder(folder.as_ref(), &starter()).map_err(Error::save)
}

/// Lists the files of the world in `folder`, in the order in which they are read. The list is empty
/// if the folder holds no world.
pub fn files(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    world_paths(folder.as_ref())
}

/// Returns every problem in a world folder. Task names are checked against the built-in tasks only.
pub fn check(folder: impl AsRef<Path>) -> Problems {
    Draft::open_leniently(folder.as_ref()).map_or_else(|problems| problems, check_draft)
}

/// Collects the problems of the content itself, of the world that is built from it, and of the
/// tasks that it names.
fn check_draft(draft: Draft) -> Problems {
    let (content, mut log) = draft.validate();
    if let Some(world) = content.and_then(|content| build_for_task_check(content, &mut log)) {
        TownBuilder::check_tasks(world).into_iter().for_each(|error| log.error(error));
    }
    log.all()
}

/// Builds a world against which tasks can be checked. If the content's own ground cannot be built,
/// a single short way stands in for it, so that the author still hears of mistakes in tasks.
fn build_for_task_check(
    mut content: Content,
    log: &mut ProblemLog,
) -> Option<townsfolk_world::World> {
    match townsfolk_world::World::build(content.clone(), &[]) {
        Ok(world) => {
            log_faults(&world, log);
            return Some(world);
        }
        Err(_) if log.has_gaps() => {}
        Err(error) => log.error(error),
    }
    let Layout { building, room, link, place, person, .. } = content.layout;
    let way = vec![WayDef::new(vec![Vec3::ZERO, Vec3::X], 1.0)];
    content.layout = Layout::default();
    let kept = &mut content.layout;
    kept.way = way;
    kept.building = building;
    kept.room = room;
    kept.link = link;
    kept.place = place;
    kept.person = person;
    townsfolk_world::World::build(content, &[]).ok()
}

impl WorldBuilder {
    /// Returns every error and fault in the content, including those in the tasks that it names. Task
    /// names are checked against the built-in tasks only.
    pub fn check(self) -> Problems {
        check_draft(self.0.into_draft())
    }
}
