//! The difference between two frames, around one observer.
//!
//! It compares pages and keeps nothing per person. Only those whose place in a page has changed are
//! looked up.

use std::sync::Arc;

use glam::Vec3;
use rustc_hash::FxHashMap;
use townsfolk_supervisors::publication::{Entry, Page, PageKey};
use townsfolk_world::bodies::PAGE;

use crate::{AgentId, Changes, Frame, ObserverId, Person, Pose, Space, Tick, Tier, Vehicle};

/// A bit for each person in a page.
type Mask = u64;

const _: () = assert!(PAGE <= Mask::BITS as usize);

/// The indices of the bits that are set.
fn bits(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let (rest, lowest) = (mask.checked_sub(1)?, mask.trailing_zeros());
        mask &= rest;
        Some(lowest as usize)
    })
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct View {
    pub observer: ObserverId,
    pub radius: Option<f32>,
    pub space: Space,
}

/// What a reader has been told.
pub(super) struct Cursor {
    pub frame: Frame,
    pub view: View,
    /// Who is in range, in the order of the pages.
    shown: Vec<(PageKey, Mask)>,
}

impl Cursor {
    pub fn is_at(&self, frame: &Frame, view: &View) -> bool {
        Arc::ptr_eq(&self.frame.publication, &frame.publication) && self.view == *view
    }

    /// Makes `changes` the difference from `last`, or from nothing, to `frame`.
    pub fn advance(last: Option<&Self>, frame: &Frame, view: View, changes: &mut Changes) -> Self {
        changes.clear();
        (changes.tick, changes.is_snapshot) = (frame.tick(), last.is_none());
        let is_earlier = |last: &&Self| {
            let is_same_town = Arc::ptr_eq(&last.frame.read_ahead, &frame.read_ahead);
            is_same_town && last.view == view && last.frame.tick() <= frame.tick()
        };
        let since = last.filter(is_earlier).map_or(Tick(0), |last| last.frame.tick());
        let mut teller =
            Teller { frame, space: view.space, since, changes, left: FxHashMap::default() };

        let told = last.into_iter().flat_map(|last| {
            last.shown.iter().map(|&(key, who)| (key, last.frame.publication.page(key), who))
        });
        let (mut told, mut shown, mut newcomers) = (told.peekable(), Vec::new(), Vec::new());
        for (key, page, [inner, outer]) in survey(frame, &view) {
            while let Some((_, gone, who)) = told.next_if(|told| told.0 < key) {
                teller.lose(gone, who);
            }
            let (mut same, mut kept) = (0, 0);
            if let Some((_, before, who)) = told.next_if(|told| told.0 == key) {
                same = unchanged(before, page);
                kept = who & same & outer;
                teller.lose(before, who & !kept);
            }
            bits(kept).for_each(|at| teller.tell_pose(page, at));
            let others = bits(outer & !kept & (inner | !same));
            newcomers.extend(others.map(|at| (shown.len(), page, at, inner & 1 << at != 0)));
            shown.push((key, kept));
        }
        told.for_each(|(_, gone, who)| teller.lose(gone, who));

        for (index, page, at, is_inner) in newcomers {
            shown[index].1 |= Mask::from(teller.find(page, at, is_inner)) << at;
        }
        teller.changes.vanished.extend(teller.left.keys());
        changes.vehicles.clear();
        changes.vehicles.extend(vehicles(frame, &view));
        Self { frame: frame.clone(), view, shown }
    }
}

fn reach(frame: &Frame, view: &View) -> f32 {
    let tiers = &frame.stage.world.settings.tiers;
    view.radius.unwrap_or(tiers.mid.max(tiers.near))
}

fn vehicles(frame: &Frame, view: &View) -> impl Iterator<Item = Vehicle> {
    let (centre, radius) = (frame.observer(view.observer), reach(frame, view));
    let around =
        centre.into_iter().flat_map(move |centre| frame.publication.fleet.around(centre, radius));
    around
        .filter(|car| car.tier != Tier::Unloaded)
        .map(|car| Vehicle::new(car, frame.tick()))
        .map(|it| Vehicle { pose: view.space.pose(&it.pose), ..it })
}

/// The pages around the observer, with who is near enough to appear, and to stay.
fn survey<'a>(
    frame: &'a Frame,
    view: &View,
) -> impl Iterator<Item = (PageKey, &'a Page, [Mask; 2])> + use<'a> {
    let (world, tick) = (&*frame.stage.world, frame.tick());
    let inner = reach(frame, view);
    let (outer, step) = (inner + world.settings.tiers.hysteresis, world.clock.step());
    let masks = move |page: &Page, centre: Vec3| {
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

struct Teller<'a> {
    frame: &'a Frame,
    space: Space,
    /// A pose that has not changed since this tick is no news.
    since: Tick,
    changes: &'a mut Changes,
    /// Those who were in range, and are not where or as they were in their pages.
    left: FxHashMap<AgentId, &'a Entry>,
}

impl<'a> Teller<'a> {
    fn lose(&mut self, page: &'a Page, who: Mask) {
        self.left.extend(bits(who).map(|at| (page.entries[at].id, &page.entries[at])));
    }

    fn pose(&self, page: &Page, at: usize) -> Pose {
        let step = self.frame.stage.world.clock.step();
        self.space.pose(&Pose::of(&page.poses[at], self.frame.tick(), step))
    }

    fn tell_pose(&mut self, page: &Page, at: usize) {
        if page.poses[at].changes_until() >= self.since {
            self.changes.moved.push((page.entries[at].id, self.pose(page, at)));
        }
    }

    /// Tells of someone who is new to this place in a page. Returns whether they are in range.
    fn find(&mut self, page: &Page, at: usize, is_inner: bool) -> bool {
        let entry = &page.entries[at];
        let whole = |this: &Self| Person::new(entry, this.pose(page, at), &this.frame.stage);
        match self.left.remove(&entry.id) {
            Some(known) if known == entry => self.tell_pose(page, at),
            Some(_) => self.changes.changed.push(whole(self)),
            None if is_inner => self.changes.appeared.push(whole(self)),
            None => return false,
        }
        true
    }
}
