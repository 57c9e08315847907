//! Values of one kind, packed closely. Each keeps its slot, so it can be written over without a search.

use std::ops::{Index, IndexMut};

#[derive(Clone)]
pub(super) struct Shelf<T> {
    items: Vec<T>,
    free: Vec<u32>,
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self { items: Vec::new(), free: Vec::new() }
    }
}

impl<T> Shelf<T> {
    pub fn clear(&mut self) {
        self.items.clear();
        self.free.clear();
    }

    pub fn put(&mut self, value: T) -> u32 {
        let Some(slot) = self.free.pop() else {
            self.items.push(value);
            return self.items.len() as u32 - 1;
        };
        self[slot] = value;
        slot
    }

    pub fn free(&mut self, slot: u32) {
        self.free.push(slot);
    }

    #[inline]
    pub fn fetch(&self, slot: u32) {
        prefetch_index::prefetch_index(&self.items, slot as usize);
    }
}

impl<T> Index<u32> for Shelf<T> {
    type Output = T;

    #[inline]
    fn index(&self, slot: u32) -> &T {
        &self.items[slot as usize]
    }
}

impl<T> IndexMut<u32> for Shelf<T> {
    #[inline]
    fn index_mut(&mut self, slot: u32) -> &mut T {
        &mut self.items[slot as usize]
    }
}
