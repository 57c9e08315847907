//! The lanes that a vehicle has yet to drive.

use serde::{Deserialize, Serialize};

/// Lanes of which it has a copy at hand. A step seldom looks further.
const AT_HAND: usize = 8;

/// Each whole list is somewhere else in memory, and a step that read it would wait for that.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<u32>", into = "Vec<u32>")]
pub(super) struct Itinerary {
    /// The next one last.
    all: Vec<u32>,
    /// The next one first.
    soon: [u32; AT_HAND],
}

impl From<Vec<u32>> for Itinerary {
    fn from(all: Vec<u32>) -> Self {
        let mut soon = [0; AT_HAND];
        soon.iter_mut().zip(all.iter().rev()).for_each(|(copy, &lane)| *copy = lane);
        Self { all, soon }
    }
}

impl From<Itinerary> for Vec<u32> {
    fn from(itinerary: Itinerary) -> Self {
        itinerary.all
    }
}

impl Itinerary {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// The lane that comes after so many others.
    #[inline]
    pub fn get(&self, after: usize) -> Option<u32> {
        let at = self.all.len().checked_sub(after + 1)?;
        Some(self.soon.get(after).copied().unwrap_or_else(|| self.all[at]))
    }

    /// In order, from the one that comes after so many others.
    #[inline]
    pub fn lanes(&self, after: usize) -> impl Iterator<Item = u32> {
        (after..).map_while(|after| self.get(after))
    }

    /// `change` gets the list with the next one last.
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Vec<u32>) -> T) {
        let mut all = std::mem::take(&mut self.all);
        change(&mut all);
        *self = all.into();
    }
}
