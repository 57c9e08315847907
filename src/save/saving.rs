//! Takes saves, either on the game's thread or on a background thread.

use std::path::{Path, PathBuf};

use townsfolk_supervisors::{PendingReply, save::Snapshot};

use super::{Save, Saving, check_note};
use crate::{Error, Town};

/// Waits for the town's snapshot, and turns it into a save.
fn await_save(snapshot: PendingReply<Snapshot>) -> Result<Save, Error> {
    Save::assemble(snapshot.wait().map_err(Error::service)?).map_err(Error::Save)
}

/// A save is taken between two ticks, as soon as the current tick has ended. It has every command
/// that was sent before the call, whether carried out or still queued, and none that was sent after
/// the call.
///
/// It also has the command results and other lossless events that the game had not read by the time
/// of the call. A town that loads the save reports those first.
impl Town {
    fn snapshot(&self) -> Result<PendingReply<Snapshot>, Error> {
        let taken = self.buffered_events.iter().cloned().collect();
        self.service.snapshot(self.sender.last_ticket, taken).map_err(Error::service)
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
