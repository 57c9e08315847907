//! Takes saves, either on the game's thread or on a background thread.

use std::path::{Path, PathBuf};

use townsfolk_supervisors::{PendingReply, save::Snapshot};

use super::{Save, Saving, check_note};
use crate::{Error, Town, builds::DeferredCommands};

/// A snapshot that has been asked for, and the commands that were then waiting for a build.
type PendingSave = (PendingReply<Snapshot>, DeferredCommands);

/// Waits for the town's snapshot, and turns it into a save.
fn await_save((snapshot, deferred): PendingSave) -> Result<Save, Error> {
    let mut snapshot = snapshot.wait().map_err(Error::service)?;
    snapshot.queued.extend(deferred.into_queued());
    Save::assemble(snapshot).map_err(Error::Save)
}

/// A save is taken between two ticks, as soon as the current tick has ended. It has every command
/// that was sent before the call, whether carried out or still waiting, and none that was sent after
/// the call.
///
/// It also has the command results and other lossless events that the game had not read by the time
/// of the call. A town that loads the save reports those first.
impl Town {
    fn snapshot(&self) -> Result<PendingSave, Error> {
        let taken = self.buffered_events.iter().cloned().collect();
        // The lock keeps a command from moving to the queue between the two steps.
        let backlog = self.builds.lock();
        let snapshot = self.service.snapshot(taken).map_err(Error::service)?;
        Ok((snapshot, DeferredCommands::of(&backlog)))
    }

    /// Takes a save, and waits until it is complete.
    pub fn save(&self) -> Result<Save, Error> {
        await_save(self.snapshot()?)
    }

    /// Starts a save in the background, and returns at once. It returns an error if another save is
    /// still under way.
    pub fn start_save(&mut self) -> Result<Saving, Error> {
        self.save_in_background(None)
    }

    /// Starts a save in the background, like [`start_save`](Self::start_save), and then
    /// [writes](Save::write) it to `path` with a [note](Save::with_note). The note may be empty.
    pub fn start_save_to(
        &mut self,
        path: impl AsRef<Path>,
        note: Vec<u8>,
    ) -> Result<Saving, Error> {
        check_note(&note)?;
        self.save_in_background(Some((path.as_ref().into(), note)))
    }

    fn save_in_background(&mut self, file: Option<(PathBuf, Vec<u8>)>) -> Result<Saving, Error> {
        if self.save_thread.is_busy() {
            return Err(Error::Save("another save is under way".into()));
        }
        let snapshot = self.snapshot()?;
        self.save_thread.start(move || {
            let save = await_save(snapshot)?;
            let Some((path, note)) = file else { return Ok(save) };
            let save = save.with_note(&note)?;
            save.write(path).map(|()| save)
        })
    }
}
