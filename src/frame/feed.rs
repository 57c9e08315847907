//! A feed runs on the game's thread, whose caches are cold, so it compares pages and keeps nothing
//! per person. Only those whose place in a page has changed are looked up.

use std::{fmt, sync::Arc};

use glam::Vec3;
use rustc_hash::FxHashMap;
use townsfolk_content::EVERYWHERE;
use townsfolk_supervisors::publication::{Entry, Page};

use super::changes::{Mask, Shown, bits};
use crate::{AgentId, Changes, Frame, ObserverId, Person, Pose, Space, Tick};

/// One reader's cursor over the people around one observer.
///
/// It remembers what it last told, and tells the difference to whichever frame it reads next. So
/// frames can be skipped freely, and any number of feeds can read at their own pace on any thread.
#[must_use]
pub struct Feed {
    observer: ObserverId,
    radius: Option<f32>,
    space: Space,
    /// Whether a setting has changed since the last read.
    is_altered: bool,
    changes: Changes,
}

impl Feed {
    /// A feed that reaches as far as the mid tier, in the town's own space. While the town has no
    /// such observer, nobody is in range.
    pub fn new(observer: ObserverId) -> Self {
        Self {
            observer,
            radius: None,
            space: Space::TOWN,
            is_altered: false,
            changes: Changes::default(),
        }
    }

    /// People appear within this many metres over the ground, and vanish `tiers.hysteresis` beyond.
    pub fn radius(self, metres: f32) -> Self {
        Self { radius: Some(metres.clamp(0.0, EVERYWHERE)), is_altered: true, ..self }
    }

    /// Gives poses in the game's terms from now on. When the origin shifts, everyone has moved.
    pub fn set_space(&mut self, space: Space) {
        self.is_altered |= std::mem::replace(&mut self.space, space) != space;
    }

    /// Forgets what it has told, so that the next read is a snapshot.
    pub fn reset(&mut self) {
        self.changes = Changes::default();
    }

    /// What `frame` has that the last read did not.
    pub fn read(&mut self, frame: &Frame) -> &Changes {
        let (changes, is_altered) = (&mut self.changes, std::mem::take(&mut self.is_altered));
        (changes.tick, changes.is_snapshot) = (frame.tick(), changes.frame.is_none());
        changes.appeared.clear();
        changes.changed.clear();
        changes.vanished.clear();
        let last = changes
            .frame
            .as_ref()
            .filter(|last| !is_altered && Arc::ptr_eq(&last.stage, &frame.stage));
        if last.is_some_and(|last| Arc::ptr_eq(&last.publication, &frame.publication)) {
            changes.shown.iter_mut().for_each(|shown| shown.moved = 0);
        } else {
            let since = last.map(Frame::tick).filter(|&tick| tick <= frame.tick());
            self.compare(frame, since.unwrap_or_default());
        }
        &self.changes
    }

    /// Poses that have not changed `since` are no news.
    fn compare(&mut self, frame: &Frame, since: Tick) {
        let (world, changes) = (&frame.stage.world, &mut self.changes);
        let inner = self.radius.unwrap_or(world.settings.tiers.mid.max(world.settings.tiers.near));
        let outer = inner + world.settings.tiers.hysteresis;
        let last = changes.frame.replace(frame.clone());
        let before = std::mem::take(&mut changes.shown);
        changes.shown.reserve(before.len());
        changes.space = self.space;

        let last_page =
            |shown: &Shown| last.as_ref().expect("it was shown").publication.page(shown.page);
        let (mut left, mut entered) = (Left::default(), Vec::new());
        let mut before = before.iter().peekable();
        let centre = frame.observer(self.observer);
        for (key, page) in
            centre.iter().flat_map(|&at| frame.publication.pages_around(at, outer, world))
        {
            while let Some(gone) = before.next_if(|shown| shown.page < key) {
                left.add(last_page(gone), gone.in_range);
            }
            let sight = Sight::of(page, frame, centre.unwrap_or_default(), [inner, outer], since);
            let (mut same, mut kept) = (0, 0);
            if let Some(shown) = before.next_if(|shown| shown.page == key) {
                same = unchanged(last_page(shown), page);
                kept = shown.in_range & same & sight.outer;
                left.add(last_page(shown), shown.in_range & !kept);
            }
            let others = sight.outer & !kept & (sight.inner | !same);
            entered.extend((others != 0).then_some((changes.shown.len(), others, sight)));
            changes.shown.push(Shown { page: key, in_range: kept, moved: kept & sight.moved });
        }
        before.for_each(|gone| left.add(last_page(gone), gone.in_range));

        for (index, others, sight) in entered {
            bits(others).for_each(|at| changes.admit(frame, index, at, sight, &mut left));
        }
        changes.vanished.extend(left.0.keys());
    }
}

/// Those who were in range, and are not where they were in their pages, or not as they were.
#[derive(Default)]
struct Left<'a>(FxHashMap<AgentId, &'a Entry>);

impl<'a> Left<'a> {
    fn add(&mut self, page: &'a Page, who: Mask) {
        self.0.extend(bits(who).map(|at| (page.entries[at].id, &page.entries[at])));
    }
}

/// Who in a page is within each radius, and who may have moved.
#[derive(Clone, Copy, Default)]
struct Sight {
    inner: Mask,
    outer: Mask,
    moved: Mask,
}

impl Sight {
    fn of(page: &Page, frame: &Frame, centre: Vec3, [inner, outer]: [f32; 2], since: Tick) -> Self {
        let (tick, step, mut sight) =
            (frame.tick(), frame.stage.world.clock.step(), Self::default());
        // From the last to the first, so that each bit is shifted into its place.
        for spot in page.spots(tick, step).iter().rev() {
            let squared = spot.position.distance_squared(centre.truncate());
            sight.inner = sight.inner << 1 | Mask::from(squared <= inner * inner);
            sight.outer = sight.outer << 1 | Mask::from(squared <= outer * outer);
            sight.moved = sight.moved << 1 | Mask::from(spot.changes_until >= since);
        }
        sight
    }
}

/// The places at which two versions of a page have the very same entry.
fn unchanged(before: &Page, after: &Page) -> Mask {
    if Arc::ptr_eq(&before.entries, &after.entries) {
        return Mask::MAX;
    }
    let pairs = before.entries.iter().zip(&*after.entries).enumerate();
    pairs.fold(0, |same, (at, (a, b))| {
        same | Mask::from(Arc::ptr_eq(&a.profile, &b.profile) && a.tier == b.tier) << at
    })
}

impl Changes {
    /// Tells of someone who is not where, or as, they were in the page `shown[index]`.
    fn admit(&mut self, frame: &Frame, index: usize, at: usize, sight: Sight, left: &mut Left) {
        let (shown, bit) = (&mut self.shown[index], 1 << at);
        let page = frame.publication.page(shown.page);
        let entry = &page.entries[at];
        let whole = || {
            let pose = Pose::of(&page.poses[at], frame.tick(), frame.stage.world.clock.step());
            Person::new(entry, self.space.pose(&pose), &frame.stage)
        };
        match left.0.remove(&entry.id) {
            Some(known) if known == entry => shown.moved |= bit & sight.moved,
            Some(_) => self.changed.push(whole()),
            None if sight.inner & bit != 0 => self.appeared.push(whole()),
            None => return,
        }
        shown.in_range |= bit;
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Feed").field("observer", &self.observer).finish_non_exhaustive()
    }
}
