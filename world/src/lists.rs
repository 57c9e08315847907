//! A list of short lists in one block of memory, known as compressed sparse rows.

use serde::{Deserialize, Serialize};

/// One list for each index.
#[derive(Debug, Serialize, Deserialize)]
pub struct Lists<T> {
    /// Where each list begins in `items`, followed by where the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<T, L: IntoIterator<Item = T>> FromIterator<L> for Lists<T> {
    fn from_iter<I: IntoIterator<Item = L>>(lists: I) -> Self {
        let mut all = Self::default();
        lists.into_iter().for_each(|list| all.push(list));
        all
    }
}

impl<T> Lists<T> {
    /// Adds a list after the others.
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
    }

    /// Returns the number of lists.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Makes `count` lists from items that each name their list. Each list keeps its items' order.
    pub fn grouped(count: usize, mut items: Vec<(u32, T)>) -> Self {
        items.sort_by_key(|it| it.0);
        let mut starts = vec![0; count + 1];
        items.iter().for_each(|it| starts[it.0 as usize + 1] += 1);
        (0..count).for_each(|index| starts[index + 1] += starts[index]);
        Self { starts, items: items.into_iter().map(|it| it.1).collect() }
    }

    /// Returns where a list begins, among the items of all lists.
    #[inline]
    pub fn start_of(&self, index: u32) -> u32 {
        self.starts[index as usize]
    }

    /// Asks the processor to load one of the items of all lists into its cache, without waiting.
    #[inline]
    pub fn prefetch(&self, item: u32) {
        prefetch_index::prefetch_index(&self.items, item as usize);
    }

    /// Returns the list with this index.
    #[inline]
    pub fn of(&self, index: u32) -> &[T] {
        &self.items[self.starts[index as usize] as usize..self.starts[index as usize + 1] as usize]
    }
}
