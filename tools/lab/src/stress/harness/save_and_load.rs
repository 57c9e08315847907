//! Saves the town under test in the middle of a run, and continues in a town loaded from that save.

use townsfolk::{Command, Error, Event, EventKind, Save, Supervisor, Town};

use super::{HASH_EVERY, Harness, OriginalTown, town_builder};
use crate::stress::{Abort, violation};

/// Ticks for which the town that was saved runs on beside the one that was loaded.
const COMPARED_TICKS: u64 = 30;
/// The chance that the save is loaded into changed content, as it would be after a patch.
const PATCH_CHANCE: f32 = 0.3;
/// The chance that the save is taken while a tick's events are unread.
const UNREAD_EVENTS_CHANCE: f32 = 0.5;

impl Harness<'_> {
    pub fn save(&mut self) -> Result<Save, Error> {
        self.town.save()
    }

    /// Replaces the town with one that is loaded from its save. With `crashes_original`, the city
    /// of the replaced town is then made to panic, which must stop that town cleanly.
    pub fn save_and_load(&mut self, crashes_original: bool) -> Result<(), Abort> {
        self.original = None;
        if self.random.chance(UNREAD_EVENTS_CHANCE) {
            self.town.step(1)?;
            self.world_before_reload = None;
        }
        let save = Save::from_bytes(&self.save()?.to_bytes())?;
        let patched =
            if self.random.chance(PATCH_CHANCE) { self.load_patched(&save)? } else { None };
        // A save has no content, so a reload that is still queued takes effect with the load, as a
        // patch does. Only the earlier content gives the state that was saved.
        let earlier = self.world_before_reload.take();
        if let Some(world) = &earlier {
            check_hash(&town_builder(world, &mut self.random).load(&save).lockstep()?, &save)?;
        }
        let is_patched = patched.is_some() || earlier.is_some();
        let loaded = match patched {
            Some(loaded) => loaded,
            None => town_builder(self.town.world(), &mut self.random).load(&save).lockstep()?,
        };

        let mut original = std::mem::replace(&mut self.town, loaded);
        original.stop_recording()?;
        self.handle_events_across_load(&mut original)?;
        if let Some(path) = self.recording {
            self.town.start_recording(path, HASH_EVERY)?;
        }
        if !is_patched {
            check_hash(&self.town, &save)?;
        }

        if crashes_original {
            self.model.count_panic("city");
            return crash(original);
        }
        let until_tick = save.tick().0 + COMPARED_TICKS;
        self.original = (!is_patched).then_some(OriginalTown { town: original, until_tick });
        Ok(())
    }

    /// Loads a save into content from which some things were removed. Returns `None` if that
    /// content is invalid, because what remains refers to something that was removed.
    fn load_patched(&mut self, save: &Save) -> Result<Option<Town>, Error> {
        let content = self.content;
        let world = self.picker().world_with_less_content(content);
        match world.and_then(|world| town_builder(&world, &mut self.random).load(save).lockstep()) {
            Err(Error::Content(_)) => Ok(None),
            loaded => loaded.map(Some),
        }
    }

    /// Handles the events of both towns. The loaded town's events must begin with the lossless
    /// events that were unread in the `original` when it was saved.
    fn handle_events_across_load(&mut self, original: &mut Town) -> Result<(), Abort> {
        let unread = original.drain_events();
        let lossless: Vec<_> = unread.iter().filter(|it| is_lossless(it)).cloned().collect();
        let loaded = self.town.drain_events();
        self.frame = self.town.frame();
        let Some(new) = loaded.strip_prefix(&lossless[..]) else {
            return violation(format!("the save of tick {} has lost events", self.frame.tick().0));
        };
        self.handle_events(&unread)?;
        self.handle_events(new)
    }
}

/// Checks that a town that has just been loaded is in the state that was saved.
fn check_hash(loaded: &Town, save: &Save) -> Result<(), Abort> {
    if loaded.state_hash()? != save.state_hash() {
        return violation(format!("the save of tick {} loads as another state", save.tick().0));
    }
    Ok(())
}

/// Makes a town's city panic, and checks that the town reports that it has stopped.
fn crash(mut town: Town) -> Result<(), Abort> {
    let sent = town.send(Command::FaultSupervisor { supervisor: Supervisor::City });
    match sent.and_then(|_| town.step(1)) {
        Err(Error::Stopped(_) | Error::QueueFull) => Ok(()),
        other => violation(format!("a panic of the city has come to {other:?}")),
    }
}

/// Whether the manual promises that a save keeps this event while it is unread.
fn is_lossless(event: &Event) -> bool {
    use EventKind::*;
    matches!(
        event.kind,
        Finished { .. }
            | Requested { .. }
            | RequestEnded { .. }
            | BodyTaken { .. }
            | BodyReturned { .. }
            | ControlEnded { .. }
            | Died { .. }
            | Violation { .. }
    )
}
