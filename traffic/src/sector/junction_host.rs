//! Hosts and supervises the junction groups of one sector.

use std::collections::BTreeMap;

use actix::{Handler, Supervised};
use serde::{Deserialize, Serialize};
use townsfolk_messages::{driving::Remedy, fault};

use super::supervision::contain;
use crate::{
    events::{TrafficEvent, TrafficFailure, VehicleEvent},
    junctions::{
        Answer, CrossingCall, Decision, JunctionActor, JunctionContext, JunctionLedger, PathClaim,
        PathRelease, Standing,
    },
    network::Edges,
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

/// The junction groups that have a grant or a waiting vehicle, by group. Any other is as it would
/// be if it were new.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct JunctionHost(BTreeMap<u32, Box<HostedJunction>>);

impl JunctionHost {
    pub fn ledgers(&self) -> impl Iterator<Item = &JunctionLedger> {
        self.0.values().map(|it| &it.ledger)
    }

    pub fn inject_fault(&mut self, group: u32) {
        self.0.entry(group).or_default().must_panic = true;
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
        let junction = self.0.entry(edges[first_edge].group).or_default();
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
        let actor = &mut self.0.entry(call.group).or_default().actor;
        contain(|| actor.handle(call, context)).map_err(|reason| {
            actor.restarting(context);
            let position =
                context.inputs.surroundings().world.roads.crossings[call.crossing].ends[0];
            TrafficFailure::Junction { position, reason }
        })
    }

    pub fn release(&mut self, release: PathRelease, edges: &Edges, events: &mut Vec<VehicleEvent>) {
        let group = edges[release.edge].group;
        if let Some(junction) = self.0.get_mut(&group) {
            junction.ledger.release(release, events);
            if junction.ledger.holders().is_empty()
                && junction.actor.is_idle()
                && !junction.must_panic
            {
                self.0.remove(&group);
            }
        }
    }

    /// Ends every grant, because the roads have changed.
    pub fn release_all(&mut self, events: &mut Vec<VehicleEvent>) {
        std::mem::take(&mut self.0).into_values().for_each(|mut it| it.ledger.release_all(events));
    }
}
