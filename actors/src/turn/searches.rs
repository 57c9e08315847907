//! Counts a region's costly searches in one tick, and lets people who stand together share one.

use std::sync::Arc;

use glam::Vec3;
use townsfolk_world::nav::Edge;

/// Two people share a search if they are this close, in metres, and so are their threats.
const SHARING_RANGE: f32 = 3.0;

/// The searches of one region in one tick.
#[derive(Default)]
pub(crate) struct Searches {
    pub count: u32,
    /// For each search for refuges: where it began, the threat, and what it found.
    refuges: Vec<([Vec3; 2], Arc<[Edge]>)>,
}

impl Searches {
    /// Returns the refuges that were found from near `from`, at a spot that `is_beside` accepts.
    pub fn refuges_near(
        &self,
        [from, threat]: [Vec3; 2],
        is_beside: impl Fn(Vec3) -> bool,
    ) -> Option<Arc<[Edge]>> {
        // Close to a threat, a few metres decide which way leads past it.
        let range = SHARING_RANGE.min(from.distance(threat) / 4.0);
        let is_alike = |&[start, other]: &[Vec3; 2]| {
            start.distance(from) <= range && other.distance(threat) <= range && is_beside(start)
        };
        self.refuges.iter().find(|it| is_alike(&it.0)).map(|it| it.1.clone())
    }

    pub fn note_refuges(&mut self, ends: [Vec3; 2], refuges: Arc<[Edge]>) {
        self.count += 1;
        self.refuges.push((ends, refuges));
    }
}
