//! What the game's thread and the server's share. No lock is held while a request is worked on.

use std::sync::{Arc, OnceLock};

use crossbeam_channel::Sender;
use parking_lot::Mutex;
use townsfolk::{Frame, Tick, Town, World, inspect::Window};

use crate::{atlas::Atlas, control::Request, pace::Pace, reel::Reel};

/// The town that is looked at.
#[derive(Clone)]
pub struct Source {
    pub window: Window,
    pub world: World,
    /// It is made when a page first asks.
    atlas: Arc<OnceLock<Atlas>>,
    reel: Arc<Mutex<Reel>>,
}

impl Source {
    pub fn atlas(&self) -> &Atlas {
        self.atlas.get_or_init(|| Atlas::of(&self.world))
    }

    /// Keeps the newest frame for scrubbing, if it is time to.
    pub fn sample(&self) {
        self.reel.lock().offer(self.window.frame());
    }

    /// The newest frame, or the last that was kept at or before a tick.
    pub fn frame(&self, tick: Option<u64>) -> Frame {
        let newest = self.window.frame();
        let tick = tick.map(Tick).filter(|&tick| tick < newest.tick());
        tick.and_then(|tick| self.reel.lock().at(tick)).unwrap_or(newest)
    }

    pub fn oldest_tick(&self) -> Option<Tick> {
        self.reel.lock().at(Tick(0)).map(|frame| frame.tick())
    }
}

pub struct Shared {
    source: Mutex<Source>,
    pace: Mutex<Pace>,
    /// Absent while it only looks.
    pub requests: Option<Sender<Request>>,
}

impl Shared {
    pub fn new(town: &Town, requests: Option<Sender<Request>>) -> Self {
        let (atlas, reel) = Default::default();
        let source = Source { window: town.window(), world: town.world().clone(), atlas, reel };
        Self { source: Mutex::new(source), pace: Mutex::default(), requests }
    }

    pub fn source(&self) -> Source {
        self.source.lock().clone()
    }

    pub fn pace(&self) -> Pace {
        *self.pace.lock()
    }

    pub fn show(&self, pace: &Pace) {
        *self.pace.lock() = *pace;
    }

    pub fn follow(&self, world: &World, pace: &Pace) {
        self.show(pace);
        let mut source = self.source.lock();
        if source.world.fingerprint() != world.fingerprint() {
            (source.world, source.atlas) = (world.clone(), Arc::default());
        }
    }

    /// Looks at another town, which the frames so far are not of.
    pub fn start_afresh(&self, town: &Town) {
        let mut source = self.source.lock();
        (source.window, source.reel) = (town.window(), Arc::default());
    }
}
