//! The town as the host sees it at the end of a tick. What has not changed is shared with the
//! publication before, so sleepers cost nothing to publish.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use townsfolk_actors::{
    directory::Directory,
    npc::{Npc, OpenTask},
};
use townsfolk_messages::{AgentId, PlaceId, Tick};
use townsfolk_world::bodies::{Bodies, PAGE, Pose};

use crate::Totals;

#[derive(Clone, Copy, Debug)]
pub struct PersonView {
    pub id: AgentId,
    pub pose: Pose,
    /// The innermost task, and its phase.
    pub task: Option<OpenTask>,
    pub phase: &'static str,
    /// The scenario point that it occupies.
    pub seat: Option<(PlaceId, u16)>,
}

impl PersonView {
    pub(crate) fn of(id: AgentId, pose: &Pose, npc: &Npc) -> Self {
        let seat = npc.record.holdings.iter().find(|holding| holding.is_occupied);
        Self {
            id,
            pose: *pose,
            task: npc.record.tasks.last().copied(),
            // Looking must change nothing. A task that panics here does so in its next turn too.
            phase: catch_unwind(AssertUnwindSafe(|| npc.phase())).unwrap_or(""),
            seat: seat.and_then(|holding| Some((holding.place, holding.grant?.slot))),
        }
    }
}

/// Pages per chapter. With two levels, a change copies few pointers even in a crowded region.
const CHAPTER: usize = 32;

type Page = Arc<[PersonView]>;

#[derive(Clone, Default)]
pub struct RegionView(Arc<Vec<Arc<Vec<Page>>>>);

impl RegionView {
    pub(crate) fn refresh<'a>(
        &mut self,
        bodies: &mut Bodies,
        npc: impl Fn(AgentId) -> Option<&'a Npc>,
    ) {
        self.truncate(bodies.count().div_ceil(PAGE));
        for number in bodies.take_changed_pages() {
            let range = number * PAGE..bodies.count().min((number + 1) * PAGE);
            let view = |(id, pose)| PersonView::of(id, pose, npc(id).expect("a body has its NPC"));
            self.put(number, bodies.range(range).map(view).collect());
        }
    }

    fn truncate(&mut self, pages: usize) {
        if self.0.last().is_some_and(|last| (self.0.len() - 1) * CHAPTER + last.len() > pages) {
            let chapters = Arc::make_mut(&mut self.0);
            chapters.truncate(pages.div_ceil(CHAPTER));
            if let Some(last) = chapters.get_mut(pages / CHAPTER) {
                Arc::make_mut(last).truncate(pages % CHAPTER);
            }
        }
    }

    /// Replaces a page, or adds the next.
    fn put(&mut self, number: usize, page: Page) {
        let chapters = Arc::make_mut(&mut self.0);
        chapters.resize_with(chapters.len().max(number / CHAPTER + 1), Arc::default);
        let chapter = Arc::make_mut(&mut chapters[number / CHAPTER]);
        match chapter.get_mut(number % CHAPTER) {
            Some(old) => *old = page,
            None => chapter.push(page),
        }
    }

    fn people(&self) -> impl Iterator<Item = &PersonView> {
        self.0.iter().flat_map(|chapter| chapter.iter()).flat_map(|page| page.iter())
    }
}

#[derive(Default)]
pub struct Publication {
    pub tick: Tick,
    pub totals: Totals,
    /// People by tier.
    pub census: [u32; 4],
    pub(crate) directory: Arc<Directory>,
    pub(crate) regions: Vec<RegionView>,
    pub(crate) between_regions: Vec<PersonView>,
}

impl Publication {
    pub fn people(&self) -> impl Iterator<Item = &PersonView> {
        self.regions.iter().flat_map(RegionView::people).chain(&self.between_regions)
    }

    pub fn person(&self, id: AgentId) -> Option<&PersonView> {
        let home = &self.regions[self.directory.home(id)?.index()];
        home.people().chain(&self.between_regions).find(|person| person.id == id)
    }
}
