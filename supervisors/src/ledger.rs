//! The ledger: a region's authoritative copy of the grants that its owners have made. An owner is a
//! cluster, a vehicle or the commons.
//!
//! The ledger is outside the agents, so it survives their failures and unloading. A region's
//! `claim_granted` and `claim_ended` events all come from here.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, PlaceId,
    event::EventData,
    grant_table::{GrantChange, GrantTable, LedgerWrite},
};
use townsfolk_world::places::PlaceTable;

/// The account of each owner in one region.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ledger(BTreeMap<AgentId, LedgerAccount>);

/// One owner's part of the ledger. It moves with the owner from region to region.
#[derive(Debug, Serialize, Deserialize)]
pub struct LedgerAccount {
    /// The place whose slots the owner grants.
    pub place: PlaceId,
    pub grants: GrantTable,
}

impl Ledger {
    pub fn insert(&mut self, owner: AgentId, account: LedgerAccount) {
        self.0.insert(owner, account);
    }

    pub fn remove(&mut self, owner: AgentId) -> Option<LedgerAccount> {
        self.0.remove(&owner)
    }

    pub fn grants_of(&self, owner: AgentId) -> Option<&GrantTable> {
        self.0.get(&owner).map(|account| &account.grants)
    }

    /// If the owner's place opens another place, as a shop counter does, returns the owner's place
    /// and whether anyone occupies it.
    pub fn tended_state(&self, owner: AgentId, places: &PlaceTable) -> Option<(PlaceId, bool)> {
        let LedgerAccount { place, grants } = self.0.get(&owner)?;
        places
            .get(*place)
            .opens
            .as_ref()
            .map(|_| (*place, grants.grants().any(|(_, entry)| entry.is_occupied)))
    }

    /// Applies a change to an owner's grants. Returns the event to report about the holder, if the
    /// change began or ended a grant.
    pub fn write(&mut self, owner: AgentId, write: LedgerWrite) -> Option<EventData> {
        let account = self.0.get_mut(&owner)?;
        let place = account.place;
        let slot = write.grant.slot;
        let token = account.grants.entry(write.grant).and_then(|entry| entry.token);
        match (account.grants.write(write), write.change) {
            (true, GrantChange::Grant) => {
                Some(EventData::ClaimGranted { place, slot, token: None })
            }
            (true, GrantChange::GrantToken(token) | GrantChange::GrantToCrew(token)) => {
                Some(EventData::ClaimGranted { place, slot, token: Some(token) })
            }
            (true, GrantChange::End(reason)) => {
                Some(EventData::ClaimEnded { place, slot, token, reason })
            }
            _ => None,
        }
    }
}
