//! Allocates generational ids, with first-in, first-out free lists.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use townsfolk_actors::directory::AgentSource;
use townsfolk_messages::{AgentId, Generational, id::PLACE_ALLOCATED};

/// Allocates the ids of the agents that the runtime spawns. The host allocates its own.
#[derive(Default, Serialize, Deserialize)]
pub struct IdAllocator {
    /// The indices of agents that are gone, each with its next generation.
    free: VecDeque<AgentId>,
    /// The lowest index that has never been used.
    next_index: u32,
    /// The same as `free`, for the clusters of places. Only other clusters take these indices.
    #[serde(default)]
    free_for_places: VecDeque<AgentId>,
    /// How many indices have been used from [`PLACE_ALLOCATED`] on.
    #[serde(default)]
    used_by_places: u32,
}

impl IdAllocator {
    pub fn allocate(&mut self) -> AgentId {
        self.free.pop_front().unwrap_or_else(|| {
            self.next_index += 1;
            AgentId::from_parts(self.next_index - 1, 1)
        })
    }

    /// Allocates the id of the cluster of a place that a change of world adds. This has no effect on
    /// the ids that other agents get.
    pub fn allocate_for_added_place(&mut self) -> AgentId {
        self.free_for_places.pop_front().unwrap_or_else(|| {
            self.used_by_places += 1;
            AgentId::from_parts(PLACE_ALLOCATED + self.used_by_places - 1, 1)
        })
    }

    /// Frees the id's index for reuse, unless the index has run out of generations.
    pub fn recycle(&mut self, id: AgentId, source: AgentSource) {
        match source {
            AgentSource::Place => self.free_for_places.extend(id.successor()),
            _ => self.free.extend(id.successor()),
        }
    }
}
