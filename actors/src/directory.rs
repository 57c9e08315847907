//! Who is alive, and in which region. It is frozen while regions run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, Generational, PlaceId, RegionId, id::HOST_ALLOCATED};

/// Entries per page. Copies of the directory share the pages that neither has changed.
const PAGE: usize = 256;

/// Where an agent came from, which decides whose budget it counts against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// A passer-by, made to fill the streets and removed when its region unloads.
    Ambient,
    /// Spawned by the host.
    Host,
    /// The owner of a place.
    Place,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    /// That of the index's present or last agent; 0 if it has had none.
    generation: u32,
    /// Absent once the agent is gone.
    source: Option<Source>,
    /// The region that holds the agent in the coming tick.
    pub home: RegionId,
    /// The region that holds it a tick later, and so gets the mail sent in the coming tick.
    pub route: RegionId,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Directory {
    /// The ids that the runtime allocates, and those that the host does.
    spaces: [Vec<Arc<Vec<Entry>>>; 2],
    /// The cluster of each place.
    owners: Arc<Vec<AgentId>>,
}

#[inline]
fn locate(id: AgentId) -> (usize, usize, usize) {
    let index = (id.index() & !HOST_ALLOCATED) as usize;
    (usize::from(id.index() & HOST_ALLOCATED != 0), index / PAGE, index % PAGE)
}

impl Directory {
    #[inline]
    fn entry(&self, id: AgentId) -> Option<&Entry> {
        let (space, page, at) = locate(id);
        self.spaces[space].get(page)?.get(at)
    }

    /// The entry of a living agent.
    pub fn get(&self, id: AgentId) -> Option<&Entry> {
        self.entry(id).filter(|entry| entry.generation == id.generation() && entry.source.is_some())
    }

    pub fn source(&self, id: AgentId) -> Option<Source> {
        self.get(id)?.source
    }

    /// Where to send mail. For a stale id it is any region, which will find the mail dead.
    #[inline]
    pub fn route(&self, id: AgentId) -> Option<RegionId> {
        self.entry(id).map(|entry| entry.route)
    }

    pub fn owner(&self, place: PlaceId) -> AgentId {
        self.owners[place.0 as usize]
    }

    /// Every id that was the last at its index, with its source if it is alive.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = (AgentId, Option<Source>)> {
        self.spaces.iter().zip([0, HOST_ALLOCATED]).flat_map(|(pages, space)| {
            pages.iter().enumerate().flat_map(move |(number, page)| {
                let used = page.iter().enumerate().filter(|(_, entry)| entry.generation > 0);
                used.map(move |(at, entry)| {
                    let index = space | (number * PAGE + at) as u32;
                    (AgentId::from_parts(index, entry.generation), entry.source)
                })
            })
        })
    }

    /// The `nth` of the ids that have ever been in use, wrapping round, if that one is alive.
    pub fn draw(&self, nth: usize) -> Option<AgentId> {
        let sizes = self.spaces.each_ref().map(|pages| pages.len() * PAGE);
        let nth = nth.checked_rem(sizes[0] + sizes[1])?;
        let index = nth.checked_sub(sizes[0]).map_or(nth as u32, |nth| HOST_ALLOCATED | nth as u32);
        let entry = self.entry(AgentId::from_parts(index, 0))?;
        entry.source.map(|_| AgentId::from_parts(index, entry.generation))
    }

    fn entry_mut(&mut self, id: AgentId) -> &mut Entry {
        let (space, page, at) = locate(id);
        let pages = &mut self.spaces[space];
        if pages.len() <= page {
            pages.resize_with(page + 1, || Arc::new(vec![Entry::default(); PAGE]));
        }
        &mut Arc::make_mut(&mut pages[page])[at]
    }

    pub fn insert(&mut self, id: AgentId, source: Source, home: RegionId) {
        *self.entry_mut(id) =
            Entry { generation: id.generation(), source: Some(source), home, route: home };
        if source == Source::Place {
            Arc::make_mut(&mut self.owners).push(id);
        }
    }

    /// Records that `id` is spent, whether or not it ever lived.
    pub fn retire(&mut self, id: AgentId) {
        let entry = self.entry_mut(id);
        (entry.generation, entry.source) = (id.generation(), None);
    }

    /// The entry of a living agent, to change.
    pub fn get_mut(&mut self, id: AgentId) -> Option<&mut Entry> {
        self.get(id)?;
        Some(self.entry_mut(id))
    }
}
