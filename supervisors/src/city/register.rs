//! What the host looks agents up by: people's names, and the points that they hold.

use std::sync::Arc;

use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, PlaceId,
    event::{Event, What},
};

/// Every frame has a copy, which shares with the last all that has not changed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Register {
    by_name: RedBlackTreeMapSync<Arc<str>, AgentId>,
    names: RedBlackTreeMapSync<AgentId, Arc<str>>,
    holders: RedBlackTreeMapSync<(PlaceId, u16), AgentId>,
}

impl Register {
    pub fn named(&self, name: &str) -> Option<AgentId> {
        self.by_name.get(name).copied()
    }

    pub fn holder(&self, place: PlaceId, point: u16) -> Option<AgentId> {
        self.holders.get(&(place, point)).copied()
    }

    pub(super) fn name(&mut self, agent: AgentId, name: Arc<str>) {
        self.by_name.insert_mut(name.clone(), agent);
        self.names.insert_mut(agent, name);
    }

    pub(super) fn forget(&mut self, agent: AgentId) {
        if let Some(name) = self.names.get(&agent).cloned() {
            self.by_name.remove_mut(&name);
            self.names.remove_mut(&agent);
        }
    }

    /// Follows the ledgers, by their events.
    pub(super) fn note(&mut self, event: &Event) {
        match (&event.what, event.agent) {
            (&What::ClaimGranted { place, slot }, Some(holder)) => {
                self.holders.insert_mut((place, slot), holder);
            }
            (&What::ClaimEnded { place, slot, .. }, _) => {
                _ = self.holders.remove_mut(&(place, slot))
            }
            _ => {}
        }
    }
}
