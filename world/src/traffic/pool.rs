//! One copy of what many have alike.

use std::sync::Arc;

/// How many values are remembered.
const RECENT: usize = 16;

/// The most lately used comes first.
pub(super) struct Pool<T>(Vec<Arc<T>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: PartialEq> Pool<T> {
    pub fn share(&mut self, value: Arc<T>) -> Arc<T> {
        match self.0.iter().position(|known| *known == value) {
            Some(at) => self.0[..=at].rotate_right(1),
            None => {
                self.0.truncate(RECENT - 1);
                self.0.insert(0, value);
            }
        }
        self.0[0].clone()
    }
}
