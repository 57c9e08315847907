//! Hosts and supervises the junction groups of one sector.

use std::collections::BTreeSet;

use actix::{Handler, Supervised};
use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, driving::Remedy, fault};

use super::supervision::contain;
use crate::{
    events::{TrafficEvent, TrafficFailure, VehicleEvent},
    junctions::{
        Answer, CrossingCall, Decision, JunctionActor, JunctionContext, JunctionLedger, PathClaim,
        PathRelease, Standing,
    },
    network::{Edges, Renumbering},
    shared::SignalState,
};

/// One junction group: its actor, and the ledger that outlives the actor's failures.
#[derive(Debug, Default, Serialize, Deserialize)]
struct HostedJunction {
    actor: JunctionActor,
    ledger: JunctionLedger,
    /// Whether the host has asked for the actor's next turn to panic.
    must_panic: bool,
}

/// The junction groups that have a grant or a waiting vehicle. Any other is as it would be if it
/// were new.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct JunctionHost {
    /// The groups that are in use.
    groups: Vec<u32>,
    /// Their junctions, in the same order, followed by spare ones whose memory is used again.
    junctions: Vec<HostedJunction>,
}

impl JunctionHost {
    pub fn ledgers(&self) -> impl Iterator<Item = &JunctionLedger> {
        self.junctions.iter().map(|it| &it.ledger)
    }

    fn index_of(&self, group: u32) -> Option<usize> {
        self.groups.iter().position(|&it| it == group)
    }

    /// Returns a group's junction, which is put in use if it was not.
    fn open(&mut self, group: u32) -> &mut HostedJunction {
        let index = self.index_of(group).unwrap_or_else(|| {
            self.groups.push(group);
            self.junctions
                .resize_with(self.groups.len().max(self.junctions.len()), Default::default);
            self.groups.len() - 1
        });
        &mut self.junctions[index]
    }

    pub fn inject_fault(&mut self, group: u32) {
        self.open(group).must_panic = true;
    }

    /// Runs a junction's turn on a claim, and commits a grant to its ledger. If the turn panics,
    /// the actor is restarted and nothing is committed. The vehicle then claims again.
    pub fn answer(
        &mut self,
        claim: PathClaim,
        context: &mut JunctionContext,
        events: &mut Vec<VehicleEvent>,
    ) -> Result<Option<Decision>, TrafficFailure> {
        let edges = &context.inputs.network.edges;
        let first_edge = claim.via[0].0;
        let junction = self.open(edges[first_edge].group);
        // A claim that was made again before its grant arrived has been answered already.
        if junction
            .ledger
            .holders()
            .iter()
            .any(|it| (it.vehicle, it.number) == (claim.vehicle, claim.number))
        {
            return Ok(None);
        }
        // An inherited claim is made only once, so it is spared an injected fault.
        let must_panic = !claim.is_inherited() && std::mem::take(&mut junction.must_panic);
        // An actix context cannot borrow, so it owns the ledger for the length of the turn.
        std::mem::swap(&mut junction.ledger, &mut context.ledger);
        let turn = contain(|| {
            let decision = junction.actor.handle(claim, context).0;
            if must_panic { fault::inject() } else { decision }
        });
        std::mem::swap(&mut junction.ledger, &mut context.ledger);
        let decision = turn.map_err(|reason| {
            junction.actor.restarting(context);
            let position = context.inputs.network.edges.point(first_edge, 0.0);
            TrafficFailure::Junction { position, reason }
        })?;
        if let Answer::Grant(_) = decision.answer {
            let claim = &decision.claim;
            junction.ledger.grant(claim, &context.inputs.network.edges, events);
            if claim.standing == Standing::Squeezing {
                events.push((claim.vehicle, claim.cause, TrafficEvent::Remedied(Remedy::Squeeze)));
            }
        }
        Ok(Some(decision))
    }

    /// Runs a junction's turn on a walker's call. Returns a signal plan's new state, if it changes.
    pub fn hear(
        &mut self,
        call: CrossingCall,
        context: &mut JunctionContext,
    ) -> Result<Option<(u32, SignalState)>, TrafficFailure> {
        let actor = &mut self.open(call.group).actor;
        contain(|| actor.handle(call, context)).map_err(|reason| {
            actor.restarting(context);
            let position =
                context.inputs.surroundings().world.roads.crossings[call.crossing].ends[0];
            TrafficFailure::Junction { position, reason }
        })
    }

    pub fn release(&mut self, release: PathRelease, edges: &Edges, events: &mut Vec<VehicleEvent>) {
        if let Some(index) = self.index_of(edges[release.edge].group) {
            let junction = &mut self.junctions[index];
            junction.ledger.release(release, events);
            if junction.ledger.holders().is_empty()
                && junction.actor.is_idle()
                && !junction.must_panic
            {
                junction.actor.forget();
                self.groups.swap_remove(index);
                self.junctions.swap(index, self.groups.len());
            }
        }
    }

    /// Finds the junctions on a new network. One that has changed ends its grants, whose holders are
    /// returned.
    pub fn renumber(&mut self, ids: &Renumbering, events: &mut Vec<VehicleEvent>) -> Vec<AgentId> {
        let Self { groups, junctions } = std::mem::take(self);
        let mut holders = Vec::new();
        for (group, mut junction) in groups.into_iter().zip(junctions) {
            match ids.group(group).zip(junction.ledger.renumber(ids)) {
                Some((group, ())) => {
                    junction.actor.renumber(ids);
                    *self.open(group) = junction;
                }
                None => holders.extend(junction.ledger.release_all(events)),
            }
        }
        holders
    }

    /// Ends all the grants of each junction at which one of these vehicles has any, and adds their
    /// holders to the vehicles.
    pub fn end_grants_shared_with(
        &mut self,
        vehicles: &mut BTreeSet<AgentId>,
        events: &mut Vec<VehicleEvent>,
    ) {
        for HostedJunction { ledger, .. } in &mut self.junctions {
            if ledger.holders().iter().any(|it| vehicles.contains(&it.vehicle)) {
                vehicles.extend(ledger.release_all(events));
            }
        }
    }
}
