//! Copy-on-write tables. Clones share the pages that neither has changed, so a write after a frame
//! has been published copies one page, and not the table.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, Generational, id::HOST_ALLOCATED};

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

/// A table with one value for each id index. It has one list for the runtime's ids and one for the
/// host's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PagedTable<T, const PAGE: usize>([PagedList<T, PAGE>; 2]);

impl<T: Copy + Default, const PAGE: usize> PagedTable<T, PAGE> {
    #[inline]
    pub fn get(&self, id: AgentId) -> Option<T> {
        self.0[usize::from(id.index() >= HOST_ALLOCATED)].get(id.index() & !HOST_ALLOCATED)
    }

    pub fn set(&mut self, id: AgentId, value: T) {
        self.0[usize::from(id.index() >= HOST_ALLOCATED)].set(id.index() & !HOST_ALLOCATED, value);
    }

    /// Returns how many indices each of the two lists has room for.
    pub fn sizes(&self) -> [u32; 2] {
        self.0.each_ref().map(PagedList::size)
    }
}
