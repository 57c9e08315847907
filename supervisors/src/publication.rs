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

#[derive(Clone, Default)]
pub struct RegionView(Arc<Vec<Arc<[PersonView]>>>);

impl RegionView {
    pub(crate) fn refresh<'a>(
        &mut self,
        bodies: &mut Bodies,
        npc: impl Fn(AgentId) -> Option<&'a Npc>,
    ) {
        let changed: Vec<bool> = bodies.take_changed_pages().collect();
        if changed.len() == self.0.len() && !changed.contains(&true) {
            return;
        }
        let page = |(number, is_changed): (usize, bool)| match self.0.get(number) {
            Some(page) if !is_changed => page.clone(),
            _ => {
                let range = number * PAGE..bodies.count().min((number + 1) * PAGE);
                let view =
                    |(id, pose)| PersonView::of(id, pose, npc(id).expect("a body has its NPC"));
                bodies.range(range).map(view).collect()
            }
        };
        self.0 = Arc::new(changed.into_iter().enumerate().map(page).collect());
    }

    fn people(&self) -> impl Iterator<Item = &PersonView> {
        self.0.iter().flat_map(|page| page.iter())
    }
}

#[derive(Default)]
pub struct Publication {
    pub tick: Tick,
    pub totals: Totals,
    /// People by tier.
    pub census: [u32; 4],
    pub(crate) directory: Directory,
    pub(crate) regions: Vec<RegionView>,
    pub(crate) between_regions: Vec<PersonView>,
}

impl Publication {
    pub fn people(&self) -> impl Iterator<Item = &PersonView> {
        self.regions.iter().flat_map(RegionView::people).chain(&self.between_regions)
    }

    pub fn person(&self, id: AgentId) -> Option<&PersonView> {
        let home = &self.regions[self.directory.get(id)?.home.index()];
        home.people().chain(&self.between_regions).find(|person| person.id == id)
    }
}
