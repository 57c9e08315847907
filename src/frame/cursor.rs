//! Computes the difference between two frames, for the people around one observer.
//!
//! The algorithm is a merge of two sorted lists of pages, with a bit mask for each page. Frames
//! share unchanged pages, so a comparison of pointers skips most people. Nothing is stored per
//! person, and only people whose position in a page has changed are looked up by id.

use std::sync::Arc;

use glam::Vec3;
use rustc_hash::FxHashMap;
use townsfolk_supervisors::publication::{PageKey, PeoplePage, PersonEntry};
use townsfolk_world::bodies::PAGE_SIZE;

use crate::{AgentId, Changes, Frame, ObserverId, Person, Pose, Space, Tick, Tier, Vehicle};

/// One bit for each person in a page.
type Mask = u64;

const _: () = assert!(PAGE_SIZE <= Mask::BITS as usize);

/// Returns the indices of the set bits, the lowest first.
fn set_bits(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let rest = mask.checked_sub(1)?;
        let lowest = mask.trailing_zeros();
        mask &= rest;
        Some(lowest as usize)
    })
}

/// The settings of a feed: whom it shows, and in which coordinates.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct FeedView {
    pub observer: ObserverId,
    /// The range in metres. The default is that of the mid tier.
    pub radius: Option<f32>,
    pub space: Space,
}

/// A feed's position: the frame that it last read, and who was in range then.
pub(super) struct FeedCursor {
    pub frame: Frame,
    pub view: FeedView,
    /// The people in range, as a mask for each page, in the order of the pages.
    in_range: Vec<(PageKey, Mask)>,
}

impl FeedCursor {
    /// Whether this cursor came from reading this very frame with these settings.
    pub fn is_at(&self, frame: &Frame, view: &FeedView) -> bool {
        Arc::ptr_eq(&self.frame.publication, &frame.publication) && self.view == *view
    }

    /// Fills `changes` with the difference from `last` to `frame`, and returns the new cursor.
    /// Without `last`, everyone in range appears.
    pub fn advance(
        last: Option<&Self>,
        frame: &Frame,
        view: FeedView,
        changes: &mut Changes,
    ) -> Self {
        changes.clear();
        changes.tick = frame.tick();
        changes.is_snapshot = last.is_none();
        let is_earlier = |last: &&Self| {
            let is_same_town = Arc::ptr_eq(&last.frame.read_ahead, &frame.read_ahead);
            is_same_town && last.view == view && last.frame.tick() <= frame.tick()
        };
        let since = last.filter(is_earlier).map_or(Tick(0), |last| last.frame.tick());
        let mut diff = DiffBuilder {
            frame,
            space: view.space,
            since,
            changes,
            displaced: FxHashMap::default(),
        };

        let previous = last.into_iter().flat_map(|last| {
            last.in_range.iter().map(|&(key, who)| (key, last.frame.publication.page(key), who))
        });
        let mut previous = previous.peekable();
        let mut shown = Vec::new();
        let mut newcomers = Vec::new();
        for (key, page, [inner, outer]) in pages_in_range(frame, &view) {
            while let Some((_, gone, who)) = previous.next_if(|previous| previous.0 < key) {
                diff.mark_displaced(gone, who);
            }
            let mut same = 0;
            let mut kept = 0;
            if let Some((_, before, who)) = previous.next_if(|previous| previous.0 == key) {
                same = unchanged_entries(before, page);
                kept = who & same & outer;
                diff.mark_displaced(before, who & !kept);
            }
            set_bits(kept).for_each(|at| diff.report_pose(page, at));
            let others = set_bits(outer & !kept & (inner | !same));
            newcomers.extend(others.map(|at| (shown.len(), page, at, inner & 1 << at != 0)));
            shown.push((key, kept));
        }
        previous.for_each(|(_, gone, who)| diff.mark_displaced(gone, who));

        for (index, page, at, is_inner) in newcomers {
            shown[index].1 |= Mask::from(diff.report_new_entry(page, at, is_inner)) << at;
        }
        diff.changes.vanished.extend(diff.displaced.keys());
        changes.vehicles.clear();
        changes.vehicles.extend(vehicles_in_range(frame, &view));
        Self { frame: frame.clone(), view, in_range: shown }
    }
}

/// Returns the distance in metres within which people appear.
fn feed_radius(frame: &Frame, view: &FeedView) -> f32 {
    let tiers = &frame.static_data.world.settings.tiers;
    view.radius.unwrap_or(tiers.mid.max(tiers.near))
}

fn vehicles_in_range(frame: &Frame, view: &FeedView) -> impl Iterator<Item = Vehicle> {
    let centre = frame.observer(view.observer);
    let radius = feed_radius(frame, view);
    let is_dark = frame.is_dark();
    let around =
        centre.into_iter().flat_map(move |centre| frame.publication.fleet.around(centre, radius));
    around
        .filter(|car| car.tier != Tier::Unloaded)
        .map(move |car| Vehicle::new(car, frame.tick(), is_dark))
        .map(|it| Vehicle { pose: view.space.pose(&it.pose), ..it })
}

/// Returns the pages around the observer, each with two masks: the people who are near enough to
/// appear, and those who are near enough to stay.
fn pages_in_range<'a>(
    frame: &'a Frame,
    view: &FeedView,
) -> impl Iterator<Item = (PageKey, &'a PeoplePage, [Mask; 2])> + use<'a> {
    let world = &*frame.static_data.world;
    let tick = frame.tick();
    let inner = feed_radius(frame, view);
    let outer = inner + world.settings.tiers.hysteresis;
    let step = world.clock.step();
    let masks = move |page: &PeoplePage, centre: Vec3| {
        let loaded = page.poses.iter().enumerate().filter(|(_, pose)| pose.tier != Tier::Unloaded);
        loaded.fold([0; 2], |[near, kept], (at, pose)| {
            let squared = (pose.position_at(tick, step) - centre).truncate().length_squared();
            let within = |radius: f32| Mask::from(squared <= radius * radius) << at;
            [near | within(inner), kept | within(outer)]
        })
    };
    frame.observer(view.observer).into_iter().flat_map(move |centre| {
        let pages = frame.publication.pages_around(centre, outer, world);
        pages.map(move |(key, page)| (key, page, masks(page, centre)))
    })
}

/// Returns the positions at which two versions of a page share the same entry.
fn unchanged_entries(before: &PeoplePage, after: &PeoplePage) -> Mask {
    if Arc::ptr_eq(&before.entries, &after.entries) {
        return Mask::MAX;
    }
    let pairs = before.entries.iter().zip(&*after.entries).enumerate();
    pairs.fold(0, |same, (at, (a, b))| {
        same | Mask::from(Arc::ptr_eq(&a.snapshot, &b.snapshot) && a.tier == b.tier) << at
    })
}

/// Sorts people into the lists of a [`Changes`].
struct DiffBuilder<'a> {
    frame: &'a Frame,
    space: Space,
    /// The tick of the previous read. A pose that has not changed since then is left out.
    since: Tick,
    changes: &'a mut Changes,
    /// The people who were in range, and whose entries are no longer where they were. Those who are
    /// not found again in another position have vanished.
    displaced: FxHashMap<AgentId, &'a PersonEntry>,
}

impl<'a> DiffBuilder<'a> {
    /// Adds the people in the mask `who` to `displaced`.
    fn mark_displaced(&mut self, page: &'a PeoplePage, who: Mask) {
        self.displaced.extend(set_bits(who).map(|at| (page.entries[at].id, &page.entries[at])));
    }

    fn pose(&self, page: &PeoplePage, at: usize) -> Pose {
        let step = self.frame.static_data.world.clock.step();
        self.space.pose(&Pose::of(&page.poses[at], self.frame.tick(), step))
    }

    /// Adds a person to `moved`, unless it has stood still since the previous read.
    fn report_pose(&mut self, page: &PeoplePage, at: usize) {
        if page.poses[at].changes_until() >= self.since {
            self.changes.moved.push((page.entries[at].id, self.pose(page, at)));
        }
    }

    /// Reports a person whose entry is new at this position in a page. Returns whether the person
    /// is in range.
    fn report_new_entry(&mut self, page: &PeoplePage, at: usize, is_inner: bool) -> bool {
        let entry = &page.entries[at];
        let whole = |this: &Self| Person::new(entry, this.pose(page, at), &this.frame.static_data);
        match self.displaced.remove(&entry.id) {
            Some(known) if known == entry => self.report_pose(page, at),
            Some(_) => self.changes.changed.push(whole(self)),
            None if is_inner => self.changes.appeared.push(whole(self)),
            None => return false,
        }
        true
    }
}
