//! What the `townsfolk` program and the bindings need beyond the public API. This interface is not
//! stable.

use std::path::Path;

use crossbeam_channel::{Receiver, bounded};
#[cfg(feature = "bake")]
pub use townsfolk_bake::Columns;
use townsfolk_content::write_import;
pub use townsfolk_content::{
    MAX_ITEMS, WrittenImport, built_in_kinds, closest_name, decode_with_note, escape_formulas,
    geometry, read_rows, read_schedules, without_type_names,
};
use townsfolk_messages::id::HOST;

use crate::{
    Command, Error, Problem, Problems, Ticket, Town, WorldBuilder,
    builds::{Footprint, Mentions},
};
pub use crate::{parallel::in_parallel, save::replace_file, world::is_compiled};

/// A layout with more positions than this may be too large to save.
const MANY_POSITIONS: usize = 1_000_000;

/// Checks a script as [`Town::check_all`] does, but builds no ground if the script is valid. It
/// misses the few errors that only a build finds, which [`Town::send`] returns later.
pub fn check_script(town: &Town, commands: &[&Command]) -> Result<(), (usize, Error)> {
    // A preview has no scattered places, so only the full check can say that a command is invalid.
    check_with_previews(town, commands).or_else(|_| town.check_all(commands.iter().copied()))
}

/// Checks commands against previews of the worlds that they lead to. All changes of chunks share one
/// preview, up to the first command that names something in one of them.
fn check_with_previews(town: &Town, commands: &[&Command]) -> Result<(), Error> {
    let blackboard = &town.service.host_channel.latest().blackboard;
    let mut world = town.current_world.clone();
    let mut chunks = Vec::new();
    let mut footprint = Footprint::default();
    for &command in commands {
        if let Some((name, chunk)) = command.chunk_edit() {
            footprint.add_chunk(name, chunk, &world.world);
            chunks.push(command);
            continue;
        }
        let needs_chunks = || {
            command.changes_world() || footprint.affects_check(&Mentions::of(command, blackboard))
        };
        if !chunks.is_empty() && needs_chunks() {
            world = world.preview(&std::mem::take(&mut chunks))?;
            footprint = Footprint::default();
        }
        if command.changes_world() {
            world = world.preview(&[command])?;
        } else {
            command.clone().resolve(&world.static_data, HOST).map_err(Error::Invalid)?;
        }
    }
    if chunks.is_empty() { Ok(()) } else { world.preview(&chunks).map(drop) }
}

/// Commands that [`send_all`] has accepted, and whose world may still be being built.
#[must_use]
pub struct SentBatch {
    tickets: Vec<Ticket>,
    error: Receiver<Error>,
}

impl SentBatch {
    /// Returns what [`Town::batch`] would have returned.
    pub fn wait(self) -> Result<Vec<Ticket>, Error> {
        self.error.recv().map_or(Ok(self.tickets), Err)
    }
}

/// Sends commands as one batch, and builds no world on this thread. A binding that keeps its towns
/// behind a lock can release the lock before it [waits](SentBatch::wait).
pub fn send_all(town: &mut Town, commands: Vec<Command>) -> Result<SentBatch, Error> {
    let (reply, error) = bounded(1);
    let must_wait = !town.is_running() && commands.iter().any(Command::changes_world);
    let tickets = town.batch_with_reply(must_wait.then_some(reply), |batch| {
        commands.into_iter().map(|command| batch.send(command)).collect()
    })?;
    Ok(SentBatch { tickets, error })
}

/// Saves an imported world over an earlier import. Returns what became of the designer's own files,
/// and the faults that the world was made to accept.
pub fn save_import(
    world: WorldBuilder,
    folder: &Path,
    may_replace: bool,
) -> Result<(WrittenImport, Problems), Error> {
    world.0.check_size().map_err(Error::Content)?;
    let lists = || world.0.list_files().map_err(Error::save);
    let build = || world.clone().build();
    let (lists, built) = if world.contents().positions().nth(MANY_POSITIONS).is_some() {
        // A world that is too large to save is refused before the longer work of building it.
        (Ok(lists()?), build())
    } else {
        in_parallel(lists, build)
    };
    let lists = lists?;
    // A map's edge cuts lanes off and leaves islands. Those faults are accepted, because they tell
    // the world's editor nothing new.
    let faults = match built? {
        built if built.origin().is_some() => built.faults(),
        _ => Problems::default(),
    };
    let causes = faults.iter().map(|fault| {
        fault.message.split_once(": ").map_or(&*fault.message, |(_, cause)| cause).to_owned()
    });
    let files = world.accept_faults(causes).0.files_with(lists);
    let written = files.and_then(|files| write_import(folder, files, may_replace));
    Ok((written.map_err(Error::save)?, faults))
}

/// Returns notes on whatever was skipped or guessed in reading a world's files.
pub fn notes(world: &WorldBuilder) -> Vec<Problem> {
    world.0.notes()
}

/// Declares the kinds, facts, factions and tags that places and links use without a declaration.
/// Returns what it has declared.
pub fn declare_unknown(world: &mut WorldBuilder) -> Vec<String> {
    world.0.declare_unknown()
}

/// Returns a builder's layout, so that the caller can take things out of it.
pub fn layout_mut(world: &mut WorldBuilder) -> &mut crate::layout::Layout {
    &mut world.0.layout
}

/// Returns a world's settings.
pub fn settings(world: &crate::World) -> &townsfolk_content::Settings {
    &world.built.settings
}

/// Returns the centre line and the width of every lane that a world's roads give, through the junctions
/// too. It builds nothing else, and returns none if the content is unsound.
pub fn lanes(world: WorldBuilder) -> Vec<(Vec<crate::Vec3>, f32)> {
    let Some(content) = world.0.into_draft().validate().0 else { return Vec::new() };
    let roads = townsfolk_world::roads::Roads::build(&content.layout, &content.settings, &[]);
    roads.lanes.iter().map(|lane| (lane.line.points().to_vec(), lane.width)).collect()
}
