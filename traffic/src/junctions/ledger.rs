//! The ledger of one junction group: its grants, and the way that each of them covers.
//!
//! The ledger is outside the group's actor, so it survives the actor's failures. Every
//! `claim_granted` and `claim_ended` event of the traffic comes from here.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_messages::{
    AgentId, Cause,
    claim::{ClaimEnd, GrantId},
    grant_table::{GrantChange, GrantTable, LedgerWrite},
    token::Token,
};

use super::protocol::{PathClaim, PathRelease};
use crate::{
    events::{TrafficEvent, VehicleEvent},
    network::{EdgeId, Edges, Renumbering, SizeClass},
};

/// A claim that has been granted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Holder {
    pub vehicle: AgentId,
    pub number: u8,
    pub class: SizeClass,
    /// The vehicle's length, in metres.
    pub length: f32,
    pub from: EdgeId,
    /// The edges that were granted, each with the vehicle's odometer at its start.
    pub via: SmallVec<[(EdgeId, f64); 4]>,
    /// The link on which the vehicle has room.
    pub to: EdgeId,
    /// The entries of the grant table that stand for this claim.
    grants: SmallVec<[GrantId; 2]>,
}

/// The grants of one junction group.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct JunctionLedger {
    table: GrantTable,
    /// The granted claims, from the earliest to the latest.
    holders: Vec<Holder>,
}

impl JunctionLedger {
    pub fn holders(&self) -> &[Holder] {
        &self.holders
    }

    /// Returns the number of grants in the table.
    pub fn grant_count(&self) -> usize {
        self.table.grants().count()
    }

    /// Records a granted claim. It gets one grant for each connector on its way, or one for its
    /// lane if the way has no connector.
    pub fn grant(&mut self, claim: &PathClaim, edges: &Edges, events: &mut Vec<VehicleEvent>) {
        let has_a_connector = claim.via.iter().any(|it| edges[it.0].is_connector);
        let named = claim.via.iter().map(|it| &edges[it.0]).enumerate();
        let named = named.filter(|(index, it)| it.is_connector || *index == 0 && !has_a_connector);
        let mut grants = SmallVec::new();
        for lane in named.map(|(_, edge)| edge.lane) {
            let free = self.table.entries.iter().position(Option::is_none);
            let slot = free.unwrap_or(self.table.entries.len()) as u16;
            let grant = GrantId { slot, sequence: self.table.last_sequence.wrapping_add(1) };
            let change = GrantChange::GrantToken(Token::JunctionPath(lane));
            self.table.write(LedgerWrite { grant, holder: claim.vehicle, change });
            events.push((claim.vehicle, claim.cause, TrafficEvent::Granted { lane, slot }));
            grants.push(grant);
        }
        let PathClaim { vehicle, number, class, length, from, to, front, .. } = *claim;
        let via =
            claim.via.iter().map(|&(edge, metres)| (edge, front + f64::from(metres))).collect();
        self.holders.push(Holder { vehicle, number, class, length, from, via, to, grants });
    }

    /// Ends the grants of one claim. A late or repeated release does nothing.
    pub fn release(&mut self, release: PathRelease, events: &mut Vec<VehicleEvent>) {
        let is_named = |it: &Holder| (it.vehicle, it.number) == (release.vehicle, release.number);
        if let Some(index) = self.holders.iter().position(is_named) {
            self.end(index, release.reason, release.cause, events);
        }
    }

    /// Finds the granted ways on a new network. Returns `None` if any part of one is gone.
    pub fn renumber(&mut self, ids: &Renumbering) -> Option<()> {
        self.holders.iter_mut().try_for_each(|Holder { from, via, to, .. }| {
            ids.apply(via.iter_mut().map(|it| &mut it.0).chain([from, to]))
        })
    }

    /// Ends every grant, because the roads have changed. Returns their holders.
    pub fn release_all(&mut self, events: &mut Vec<VehicleEvent>) -> Vec<AgentId> {
        let holders = self.holders.iter().map(|it| it.vehicle).collect();
        while !self.holders.is_empty() {
            self.end(0, ClaimEnd::Released, Cause::default(), events);
        }
        holders
    }

    fn end(
        &mut self,
        index: usize,
        reason: ClaimEnd,
        cause: Cause,
        events: &mut Vec<VehicleEvent>,
    ) {
        let Holder { vehicle, grants, .. } = self.holders.remove(index);
        for grant in grants {
            if let Some(Token::JunctionPath(lane)) = self.table.entry(grant).and_then(|it| it.token)
            {
                self.table.write(LedgerWrite {
                    grant,
                    holder: vehicle,
                    change: GrantChange::End(reason),
                });
                events.push((
                    vehicle,
                    cause,
                    TrafficEvent::Released { lane, slot: grant.slot, reason },
                ));
            }
        }
    }
}
