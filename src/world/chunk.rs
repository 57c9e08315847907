//! Chunks: the parts of a world that a game streams in and out.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::{
    Layout,
    geometry::{self, Bounds},
};

/// The metres around a chunk's positions that count as its ground. This is half the width of a wide
/// road.
const CHUNK_MARGIN: f32 = 10.0;

/// A part of a world that can be added and removed while a town runs, like a streaming cell in a
/// game engine.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Chunk(pub(crate) Arc<Layout>);

impl From<Layout> for Chunk {
    fn from(layout: Layout) -> Self {
        Self(Arc::new(layout))
    }
}

impl PartialEq for Chunk {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || serde_json::to_vec(self).ok() == serde_json::to_vec(other).ok()
    }
}

impl Chunk {
    /// Whether the chunk changes any routine.
    pub(crate) fn has_schedules(&self) -> bool {
        !self.0.schedule.is_empty()
    }

    /// Returns the names by which a command can refer to what is in the chunk.
    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        let Layout { building, room, link, place, person, .. } = &*self.0;
        let places = place.iter().flat_map(|it| [&it.name].into_iter().chain(&it.group));
        places
            .chain(building.iter().map(|it| &it.name))
            .chain(room.iter().map(|it| &it.name))
            .chain(link.iter().map(|it| &it.name))
            .chain(person.iter().map(|it| &it.name))
    }

    /// Returns the bounding box of the chunk's ground.
    pub(crate) fn bounds(&self) -> Bounds {
        geometry::bounds(self.0.positions().map(Vec3::truncate), CHUNK_MARGIN)
    }
}
