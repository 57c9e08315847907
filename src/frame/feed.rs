use std::{
    collections::hash_map::Entry,
    fmt,
    sync::{Arc, Weak},
};

use glam::Vec3;
use rustc_hash::FxHashMap;
use serde::Serialize;
use townsfolk_actors::npc::Profile;
use townsfolk_content::EVERYWHERE;
use townsfolk_supervisors::publication::Publication;

use crate::{AgentId, Frame, ObserverId, Person, Pose, Space, Tick, Tier};

/// One reader's cursor over the people around one observer.
///
/// It remembers what it last told, and tells the difference to whichever frame it reads next. So
/// frames can be skipped freely, and any number of feeds can read at their own pace on any thread.
#[must_use]
pub struct Feed {
    observer: ObserverId,
    radius: Option<f32>,
    space: Space,
    told: FxHashMap<AgentId, Told>,
    reads: u64,
    /// The frame last read, unless a setting has changed since.
    last: Weak<Publication>,
    changes: Changes,
}

struct Told {
    pose: Pose,
    profile: Arc<Profile>,
    /// The last read that found the person in range.
    read: u64,
}

/// What is different since a [`Feed`] was last read. Nobody is in two of the lists.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// The tick of the frame that was read.
    pub tick: Tick,
    /// Whether this is the first read, in which `appeared` is everyone in range. A mirror should
    /// drop whatever it had.
    pub is_snapshot: bool,
    /// Those who have been spawned or loaded, or have come into range.
    pub appeared: Vec<Person>,
    /// Those of whom more than the pose has changed.
    pub changed: Vec<Person>,
    /// Those of whom only the pose has changed.
    pub moved: Vec<(AgentId, Pose)>,
    /// Those who have been despawned or unloaded, or have gone out of range.
    pub vanished: Vec<AgentId>,
}

impl Feed {
    /// A feed that reaches as far as the mid tier, in the town's own space. While the town has no
    /// such observer, nobody is in range.
    pub fn new(observer: ObserverId) -> Self {
        let (space, told, last, changes) = Default::default();
        Self { observer, radius: None, space, told, reads: 0, last, changes }
    }

    /// People appear within this many metres over the ground, and vanish `tiers.hysteresis` beyond.
    pub fn radius(self, metres: f32) -> Self {
        Self { radius: Some(metres.clamp(0.0, EVERYWHERE)), last: Weak::new(), ..self }
    }

    /// Gives poses in the game's terms from now on. When the origin shifts, everyone has moved.
    pub fn set_space(&mut self, space: Space) {
        if std::mem::replace(&mut self.space, space) != space {
            self.last = Weak::new();
        }
    }

    /// Forgets what it has told, so that the next read is a snapshot.
    pub fn reset(&mut self) {
        self.told.clear();
        (self.reads, self.last) = (0, Weak::new());
    }

    /// What `frame` has that the last read did not.
    pub fn read(&mut self, frame: &Frame) -> &Changes {
        let changes = &mut self.changes;
        (changes.tick, changes.is_snapshot) = (frame.tick(), self.reads == 0);
        changes.appeared.clear();
        changes.changed.clear();
        changes.moved.clear();
        changes.vanished.clear();
        if self.last.as_ptr() != Arc::as_ptr(&frame.publication) {
            self.last = Arc::downgrade(&frame.publication);
            self.reads += 1;
            let in_range = frame.observer(self.observer).map_or(0, |at| self.compare(frame, at));
            if in_range < self.told.len() {
                let gone = self.told.extract_if(|_, told| told.read != self.reads);
                self.changes.vanished.extend(gone.map(|(id, _)| id));
            }
        }
        &self.changes
    }

    /// Returns how many people are in range.
    fn compare(&mut self, frame: &Frame, centre: Vec3) -> usize {
        let (world, tick, read) = (&frame.stage.world, frame.tick(), self.reads);
        let inner = self.radius.unwrap_or(world.settings.tiers.mid.max(world.settings.tiers.near));
        let (outer, step) = (inner + world.settings.tiers.hysteresis, world.clock.step());
        let is_converted = self.space != Space::TOWN;
        let mut in_range = 0;
        for page in frame.publication.pages_around(centre, outer, world) {
            for view in page.people() {
                let pose = Pose::of(view.pose, tick, step);
                let squared = (pose.position - centre).truncate().length_squared();
                if squared > outer * outer || pose.tier == Tier::Unloaded {
                    continue;
                }
                let pose = if is_converted { self.space.pose(&pose) } else { pose };
                let whole = || Person::new(view.id, pose, view.profile, &frame.stage);
                match self.told.entry(view.id) {
                    Entry::Occupied(told) => {
                        let told = told.into_mut();
                        if told.learn(view.profile) {
                            self.changes.changed.push(whole());
                        } else if told.pose != pose {
                            self.changes.moved.push((view.id, pose));
                        }
                        (told.pose, told.read) = (pose, read);
                    }
                    Entry::Vacant(place) if squared <= inner * inner => {
                        place.insert(Told { pose, profile: view.profile.clone(), read });
                        self.changes.appeared.push(whole());
                    }
                    Entry::Vacant(_) => continue,
                }
                in_range += 1;
            }
        }
        in_range
    }
}

impl Told {
    /// Returns whether the profile is news.
    #[inline]
    fn learn(&mut self, profile: &Arc<Profile>) -> bool {
        !Arc::ptr_eq(&self.profile, profile)
            && std::mem::replace(&mut self.profile, profile.clone()) != *profile
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Feed").field("observer", &self.observer).finish_non_exhaustive()
    }
}
