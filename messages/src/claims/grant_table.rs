//! An owner's table of the grants that it has made, and the changes that a ledger records.
//!
//! An owner works on its own copy of its table, and repeats every change in its ledger, from which
//! the table is restored after a failure.

use serde::{Deserialize, Serialize};

use crate::{
    AgentId, Tick,
    claim::{ClaimEnd, GrantId},
    token::Token,
};

/// A grant, as its owner records it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GrantEntry {
    pub holder: AgentId,
    pub sequence: u32,
    pub token: Option<Token>,
    /// Whether the holder has reached the slot. Until then the slot is only reserved.
    pub is_occupied: bool,
    /// Present once the grant has been revoked. At this tick it ends, whether or not the holder has
    /// replied.
    pub revoke_by: Option<Tick>,
}

/// One owner's grants, indexed by slot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GrantTable {
    pub entries: Vec<Option<GrantEntry>>,
    /// The sequence number of the latest grant.
    pub last_sequence: u32,
}

/// A change to one grant in a [`GrantTable`]. It has no effect if it names an earlier grant of the
/// slot, or another holder.
#[derive(Clone, Copy, Debug)]
pub struct LedgerWrite {
    pub grant: GrantId,
    pub holder: AgentId,
    pub change: GrantChange,
}

/// What a [`LedgerWrite`] does to its grant.
#[derive(Clone, Copy, Debug)]
pub enum GrantChange {
    /// Grants a free slot.
    Grant,
    /// Grants a free slot for a token. The table grows if it lacks the slot.
    GrantToken(Token),
    /// Grants a free seat to a stand-in who has become a person, and is in it already. The owner has not
    /// numbered this grant, so its count stays as it is.
    GrantToCrew(Token),
    /// Marks the slot as occupied.
    Occupy,
    /// Marks the grant as revoked, to end at the tick `by` at the latest.
    Revoke { by: Tick },
    /// Frees the slot.
    End(ClaimEnd),
}

impl GrantTable {
    pub fn with_slots(slots: usize) -> Self {
        Self { entries: vec![None; slots], last_sequence: 0 }
    }

    /// The present grants, in the order of their slots.
    pub fn grants(&self) -> impl Iterator<Item = (GrantId, GrantEntry)> {
        let held = self.entries.iter().zip(0..).filter_map(|(entry, slot)| Some((slot, (*entry)?)));
        held.map(|(slot, entry)| (GrantId { slot, sequence: entry.sequence }, entry))
    }

    /// For each slot, its holder and whether the holder has occupied it.
    pub fn holders_by_slot(&self) -> Vec<Option<(AgentId, bool)>> {
        self.entries.iter().map(|entry| entry.map(|it| (it.holder, it.is_occupied))).collect()
    }

    /// The entry of this grant, or `None` if the grant has ended.
    pub fn entry(&self, grant: GrantId) -> Option<GrantEntry> {
        self.entries.get(usize::from(grant.slot))?.filter(|entry| entry.sequence == grant.sequence)
    }

    /// Applies a change, and returns whether it took effect.
    pub fn write(&mut self, LedgerWrite { grant, holder, change }: LedgerWrite) -> bool {
        let token = if let GrantChange::GrantToken(token) = change { Some(token) } else { None };
        if token.is_some() && self.entries.len() <= grant.slot.into() {
            self.entries.resize(usize::from(grant.slot) + 1, None);
        }
        let Some(slot) = self.entries.get_mut(usize::from(grant.slot)) else { return false };
        let sequence = grant.sequence;
        match (change, slot.as_mut()) {
            (GrantChange::Grant | GrantChange::GrantToken(_), None) => {
                *slot = Some(GrantEntry {
                    holder,
                    sequence,
                    token,
                    is_occupied: false,
                    revoke_by: None,
                });
                self.last_sequence = sequence;
            }
            (GrantChange::GrantToCrew(token), None) => {
                let token = Some(token);
                *slot = Some(GrantEntry {
                    holder,
                    sequence,
                    token,
                    is_occupied: true,
                    revoke_by: None,
                });
            }
            (
                GrantChange::Grant | GrantChange::GrantToken(_) | GrantChange::GrantToCrew(_),
                Some(_),
            )
            | (_, None) => return false,
            (_, Some(entry)) if (entry.holder, entry.sequence) != (holder, sequence) => {
                return false;
            }
            (GrantChange::Occupy, Some(entry)) => entry.is_occupied = true,
            (GrantChange::Revoke { by }, Some(entry)) => entry.revoke_by = Some(by),
            (GrantChange::End(_), Some(_)) => *slot = None,
        }
        true
    }
}
