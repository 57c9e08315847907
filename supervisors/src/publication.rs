//! The town as the host sees it at the end of a tick. What has not changed is shared with the
//! publication before, so sleepers cost nothing to publish.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use glam::Vec3;
use townsfolk_actors::{
    board::Board,
    directory::Directory,
    npc::{Npc, Profile},
};
use townsfolk_messages::{AgentId, ObserverId, RegionId, Tick};
use townsfolk_world::{
    World,
    bodies::{Bodies, PAGE, Pose},
};

use crate::{Totals, city::Register};

/// Some people. Poses change far more often than profiles, so the two are shared apart.
#[derive(Clone, Default)]
pub struct Page {
    poses: Arc<[(AgentId, Pose)]>,
    profiles: Arc<[Arc<Profile>]>,
}

#[derive(Clone, Copy)]
pub struct PersonView<'a> {
    pub id: AgentId,
    pub pose: &'a Pose,
    pub profile: &'a Arc<Profile>,
}

impl Page {
    pub(crate) fn of<'a>(people: impl Iterator<Item = PersonView<'a>>) -> Self {
        let (poses, profiles): (Vec<_>, Vec<_>) =
            people.map(|view| ((view.id, *view.pose), view.profile.clone())).unzip();
        Self { poses: poses.into(), profiles: profiles.into() }
    }

    #[inline]
    pub fn people(&self) -> impl Iterator<Item = PersonView<'_>> {
        let people = self.poses.iter().zip(&*self.profiles);
        people.map(|((id, pose), profile)| PersonView { id: *id, pose, profile })
    }
}

/// Pages per chapter. With two levels, a change copies few pointers even in a crowded region.
const CHAPTER: usize = 32;

#[derive(Clone, Default)]
pub struct RegionView(Arc<Vec<Arc<Vec<Page>>>>);

impl RegionView {
    pub(crate) fn refresh<'a>(
        &mut self,
        bodies: &mut Bodies,
        npc: impl Fn(AgentId) -> Option<&'a Npc>,
    ) {
        self.truncate(bodies.count().div_ceil(PAGE));
        for (number, changed) in bodies.take_changed_pages() {
            let range = number * PAGE..bodies.count().min((number + 1) * PAGE);
            let page = self.page_mut(number);
            if changed.poses {
                page.poses = bodies.range(range.clone()).map(|(id, pose)| (id, *pose)).collect();
            }
            if changed.profiles {
                let profile = |(id, _)| npc(id).expect("a body has its NPC").profile().clone();
                page.profiles = bodies.range(range).map(profile).collect();
            }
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

    /// A page that it has, or the next.
    fn page_mut(&mut self, number: usize) -> &mut Page {
        let chapters = Arc::make_mut(&mut self.0);
        chapters.resize_with(chapters.len().max(number / CHAPTER + 1), Arc::default);
        let chapter = Arc::make_mut(&mut chapters[number / CHAPTER]);
        chapter.resize_with(chapter.len().max(number % CHAPTER + 1), Page::default);
        &mut chapter[number % CHAPTER]
    }

    fn pages(&self) -> impl Iterator<Item = &Page> {
        self.0.iter().flat_map(|chapter| chapter.iter())
    }
}

#[derive(Default)]
pub struct Publication {
    pub tick: Tick,
    pub totals: Totals,
    /// People by tier.
    pub census: [u32; 4],
    pub board: Arc<Board>,
    pub register: Register,
    pub observers: Arc<BTreeMap<ObserverId, Vec3>>,
    pub directory: Arc<Directory>,
    /// In background mode, when it was made and how long a tick lasts by the wall clock.
    pub pace: Option<(Instant, Duration)>,
    /// The regions that hold someone who was put far outside them.
    pub(crate) overhanging: Vec<RegionId>,
    pub(crate) regions: Vec<RegionView>,
    pub(crate) between_regions: Page,
}

impl Publication {
    pub fn people(&self) -> impl Iterator<Item = PersonView<'_>> {
        let pages = self.regions.iter().flat_map(RegionView::pages);
        pages.chain([&self.between_regions]).flat_map(Page::people)
    }

    pub fn person(&self, id: AgentId) -> Option<PersonView<'_>> {
        let pages = self.regions[self.directory.home(id)?.index()].pages();
        pages.chain([&self.between_regions]).flat_map(Page::people).find(|person| person.id == id)
    }

    /// Every page that may hold someone within `radius` metres of `position`.
    pub fn pages_around(
        &self,
        position: Vec3,
        radius: f32,
        world: &World,
    ) -> impl Iterator<Item = &Page> {
        let regions = world.regions.around_and(position, radius, &self.overhanging).into_iter();
        regions
            .flat_map(|region| self.regions[region.index()].pages())
            .chain([&self.between_regions])
    }
}
