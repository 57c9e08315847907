//! The grants of a region's owners, kept outside the state that a failure or an unload discards.
//!
//! Every `claim_granted` and `claim_ended` event comes from here.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use townsfolk_actors::claims::{Book, Change, LedgerWrite};
use townsfolk_messages::{AgentId, PlaceId, event::What};
use townsfolk_world::places::Places;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ledger(BTreeMap<AgentId, Account>);

/// One owner's part of the ledger, which travels with it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Account {
    pub place: PlaceId,
    pub book: Book,
}

impl Ledger {
    pub fn open(&mut self, owner: AgentId, account: Account) {
        self.0.insert(owner, account);
    }

    pub fn take(&mut self, owner: AgentId) -> Option<Account> {
        self.0.remove(&owner)
    }

    pub fn book(&self, owner: AgentId) -> Option<&Book> {
        self.0.get(&owner).map(|account| &account.book)
    }

    /// If an owner's place opens another: that place, and whether anyone is at it.
    pub fn tending(&self, owner: AgentId, places: &Places) -> Option<(PlaceId, bool)> {
        let Account { place, book } = self.0.get(&owner)?;
        places
            .get(*place)
            .opens
            .as_ref()
            .map(|_| (*place, book.grants().any(|(_, entry)| entry.is_occupied)))
    }

    /// Applies a write, and returns what the host should hear about its holder.
    pub fn write(&mut self, owner: AgentId, write: LedgerWrite) -> Option<What> {
        let account = self.0.get_mut(&owner)?;
        let (place, slot) = (account.place, write.grant.slot);
        let token = account.book.entry(write.grant).and_then(|entry| entry.token);
        match (account.book.write(write), write.change) {
            (true, Change::Grant) => Some(What::ClaimGranted { place, slot, token: None }),
            (true, Change::Lend(token)) => {
                Some(What::ClaimGranted { place, slot, token: Some(token) })
            }
            (true, Change::End(reason)) => Some(What::ClaimEnded { place, slot, token, reason }),
            _ => None,
        }
    }
}
