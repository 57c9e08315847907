//! Allocates the ids of the agents that the host spawns, on the host's own thread.

use std::collections::BTreeMap;

use townsfolk_messages::{AgentId, Generational, id::HOST_ALLOCATED};

/// It always gives the lowest free index, so that a restored town gives the ids that the original
/// would have.
pub struct HostIds {
    free: BTreeMap<u32, AgentId>,
    used: u32,
}

impl HostIds {
    pub fn new(used: u32) -> Self {
        Self { free: BTreeMap::new(), used }
    }

    pub fn recycle(&mut self, spent: impl Iterator<Item = AgentId>) {
        self.free.extend(spent.filter_map(AgentId::successor).map(|id| (id.index(), id)));
    }

    /// The id for the next spawn. It stays so until [`take`](Self::take).
    pub fn next(&self) -> AgentId {
        let fresh = AgentId::from_parts(HOST_ALLOCATED | self.used, 1);
        self.free.values().next().copied().unwrap_or(fresh)
    }

    pub fn take(&mut self) {
        if self.free.pop_first().is_none() {
            self.used += 1;
        }
    }

    /// Takes back an id that was never used.
    pub fn put_back(&mut self, id: AgentId) {
        self.free.insert(id.index(), id);
    }
}
