//! A short list for each lane, all in one block of memory.

#[derive(Debug)]
pub(super) struct Lists<T> {
    /// Where each begins, and last where they all end.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T, L: IntoIterator<Item = T>> FromIterator<L> for Lists<T> {
    fn from_iter<I: IntoIterator<Item = L>>(lists: I) -> Self {
        let (mut starts, mut items) = (vec![0], Vec::new());
        for list in lists {
            items.extend(list);
            starts.push(items.len() as u32);
        }
        Self { starts, items }
    }
}

impl<T> Lists<T> {
    #[inline]
    pub fn all(&self) -> &[T] {
        &self.items
    }

    /// Where among all the items those of a lane begin.
    #[inline]
    pub fn start(&self, lane: u32) -> u32 {
        self.starts[lane as usize]
    }

    /// Has the processor draw an item into its cache.
    #[inline]
    pub fn fetch(&self, at: u32) {
        [0, 1]
            .into_iter()
            .for_each(|end| prefetch_index::prefetch_index(&self.items, at as usize + end));
    }

    #[inline]
    pub fn of(&self, lane: u32) -> &[T] {
        &self.items[self.starts[lane as usize] as usize..self.starts[lane as usize + 1] as usize]
    }
}
