//! Copy-on-write tables. Clones share the pages that neither has changed, so a write after a frame
//! has been published copies one page, and not the table.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, Generational,
    id::{HOST_ALLOCATED, PLACE_ALLOCATED},
};

/// A list in pages of `PAGE` values. It grows as it is written to, with default values in any gap.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PagedList<T, const PAGE: usize>(Vec<Arc<[T]>>);

impl<T: Copy + Default, const PAGE: usize> PagedList<T, PAGE> {
    #[inline]
    pub fn get(&self, index: u32) -> Option<T> {
        self.0.get(index as usize / PAGE)?.get(index as usize % PAGE).copied()
    }

    pub fn set(&mut self, index: u32, value: T) {
        let page = index as usize / PAGE;
        if page >= self.0.len() {
            self.0.resize(page + 1, [T::default(); PAGE].into());
        }
        Arc::make_mut(&mut self.0[page])[index as usize % PAGE] = value;
    }

    /// Returns how many values the pages have room for.
    pub fn size(&self) -> u32 {
        (self.0.len() * PAGE) as u32
    }
}

/// The first index of each range of ids: the runtime's, the host's and that of added places. Saves
/// have the lists in this order.
const RANGE_STARTS: [u32; 3] = [0, HOST_ALLOCATED, PLACE_ALLOCATED];

/// Returns the range that an id is in, and the id's offset within it.
#[inline]
fn locate(id: AgentId) -> (usize, u32) {
    let range = [0, 2, 1, 1][(id.index() / PLACE_ALLOCATED) as usize];
    (range, id.index() - RANGE_STARTS[range])
}

/// A table with one value for each id index. It has one list for each range of ids.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<PagedList<T, PAGE>>")]
pub struct PagedTable<T, const PAGE: usize>([PagedList<T, PAGE>; 3]);

/// A save of format 1 has only the first two lists.
impl<T, const PAGE: usize> From<Vec<PagedList<T, PAGE>>> for PagedTable<T, PAGE> {
    fn from(lists: Vec<PagedList<T, PAGE>>) -> Self {
        let mut lists = lists.into_iter();
        Self(std::array::from_fn(|_| lists.next().unwrap_or(PagedList(Vec::new()))))
    }
}

impl<T: Copy + Default, const PAGE: usize> PagedTable<T, PAGE> {
    #[inline]
    pub fn get(&self, id: AgentId) -> Option<T> {
        let (range, offset) = locate(id);
        self.0[range].get(offset)
    }

    pub fn set(&mut self, id: AgentId, value: T) {
        let (range, offset) = locate(id);
        self.0[range].set(offset, value);
    }

    /// Returns the indices that the table has room for, in ascending order.
    pub fn indices(&self) -> impl DoubleEndedIterator<Item = u32> + use<T, PAGE> {
        let [runtime, host, places] =
            [0, 1, 2].map(|it| RANGE_STARTS[it]..RANGE_STARTS[it] + self.0[it].size());
        runtime.chain(places).chain(host)
    }

    /// Returns the number of [`indices`](Self::indices).
    pub fn size(&self) -> u32 {
        self.0.iter().map(PagedList::size).sum()
    }
}
