//! The service works out what a few feeds will read next, while the poses are in its own cache.
//!
//! That spares the game's thread most of a read. It is only ever a short cut: a feed that finds
//! nothing ready for its frame does the same work itself, and so never waits.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::cursor::Cursor;
use crate::{Changes, Frame};

/// Enough for a split screen. More would lengthen every tick with work that a server's own threads
/// can share.
const MAX_FEEDS: usize = 4;

/// Publications in a row that a feed may leave unread before it loses its place.
const PATIENCE: u32 = 8;

#[derive(Default)]
pub(crate) struct ReadAhead(Mutex<Vec<Weak<Mutex<Tray>>>>);

/// What passes between one feed and the service. Its lock is only held to swap things.
#[derive(Default)]
pub(super) struct Tray {
    /// Where the feed stands.
    pub from: Option<Arc<Cursor>>,
    /// The step from there to the newest frame.
    pub ready: Option<(Arc<Cursor>, Changes)>,
    /// What the feed has done with, for the service to free or fill again.
    pub spent: (Option<Arc<Cursor>>, Changes),
    pub unread: u32,
}

impl ReadAhead {
    /// Gives a feed a place, if it has none and one is free.
    pub(super) fn enrol(&self, tray: &Arc<Mutex<Tray>>) {
        if Arc::weak_count(tray) == 0 {
            let mut trays = self.0.lock();
            if trays.len() < MAX_FEEDS {
                trays.push(Arc::downgrade(tray));
            }
        }
    }

    pub fn prepare(&self, frame: &Frame) {
        let mut trays = Vec::new();
        self.0.lock().retain(|tray| {
            let tray = tray.upgrade().filter(|tray| tray.lock().unread < PATIENCE);
            tray.map(|tray| trays.push(tray)).is_some()
        });
        trays.iter().for_each(|tray| fill(tray, frame));
    }
}

fn fill(tray: &Mutex<Tray>, frame: &Frame) {
    let mut locked = tray.lock();
    locked.unread += 1;
    let (from, (_spent, mut changes)) = (locked.from.clone(), std::mem::take(&mut locked.spent));
    drop(locked);

    let Some(from) = from else { return };
    let next = Arc::new(Cursor::advance(Some(&from), frame, from.view, &mut changes));
    let mut locked = tray.lock();
    let is_still_there = locked.from.as_ref().is_some_and(|now| Arc::ptr_eq(now, &from));
    let _unread = is_still_there.then(|| locked.ready.replace((next, changes)));
    drop(locked);
}
