//! Turns an owner's grants, refusals and revocations into signals to the task that made the claim.

use actix::Handler;
use glam::IVec3;
use townsfolk_messages::{
    channel::TaskKey,
    claim::{ClaimEnd, Grant, Refusal, Regrant, Release, Revoke},
    token::Token,
};
use townsfolk_world::places::scenario_point;

use super::vehicles;
use crate::{claims::HeldClaim, npc::Npc, task::Signal, turn::TurnContext};

/// Tells a task that the claim at `index` is granted, and gives it the point to go to.
fn signal_granted(npc: &mut Npc, index: usize, task: TaskKey, turn: &mut TurnContext) {
    let HeldClaim { claim, place, token, grant: Some(grant), .. } = npc.record.claims[index] else {
        return;
    };
    let world = &turn.static_data.world;
    let point = match token {
        Some(Token::CoverSpot(spot)) => scenario_point(IVec3::from(spot).as_vec3(), 0.0),
        Some(Token::Seat(vehicle, _)) => match turn.fleet().get(vehicle) {
            Some(vehicle) => scenario_point(
                vehicle.door(grant.slot, world),
                vehicle.kinematics.facing.to_angle(),
            ),
            None => scenario_point(turn.position(), 0.0),
        },
        Some(Token::Engagement(..) | Token::JunctionPath(_)) => {
            scenario_point(turn.position(), turn.pose().heading)
        }
        None => world.places.get(place).points[usize::from(grant.slot)],
    };
    npc.runner.signal(task, Signal::Granted(claim, point), &mut npc.record, turn);
}

/// The index of the first chosen claim whose owner is the turn's sender.
fn find_claim(npc: &Npc, turn: &TurnContext, chosen: impl Fn(&HeldClaim) -> bool) -> Option<usize> {
    npc.record.claims.iter().position(|held| held.owner == turn.sender && chosen(held))
}

impl Handler<Grant> for Npc {
    type Result = ();

    /// A grant that no task is waiting for goes straight back to its owner.
    fn handle(&mut self, Grant { claim, grant }: Grant, turn: &mut TurnContext) {
        if let Some(index) = find_claim(self, turn, |held| held.claim == claim) {
            let claims = &mut self.record.edit(turn).claims;
            if let Some(task) = claims[index].task {
                claims.set_grant(index, grant);
                return signal_granted(self, index, task, turn);
            }
            claims.remove(index);
        }
        turn.send(turn.sender, Release { grant, reason: ClaimEnd::Returned });
    }
}

impl Handler<Regrant> for Npc {
    type Result = ();

    /// The NPC sends this to itself when a task claims a point that was kept for it.
    fn handle(&mut self, Regrant { claim }: Regrant, turn: &mut TurnContext) {
        let claims = &self.record.claims;
        if let Some(index) = claims.iter().position(|held| held.claim == claim && !held.is_revoked)
            && let Some(task) = claims[index].task
        {
            signal_granted(self, index, task, turn);
        }
    }
}

impl Handler<Refusal> for Npc {
    type Result = ();

    fn handle(&mut self, Refusal { claim, reason }: Refusal, turn: &mut TurnContext) {
        if let Some(index) = find_claim(self, turn, |held| held.claim == claim)
            && let Some(task) = self.record.edit(turn).claims.remove(index).task
        {
            self.runner.signal(task, Signal::Refused(claim, reason), &mut self.record, turn);
        }
    }
}

impl Handler<Revoke> for Npc {
    type Result = ();

    /// A task is told of a revocation once. A claim that belongs to no task is released at once.
    fn handle(&mut self, Revoke { grant, has_ended, reason }: Revoke, turn: &mut TurnContext) {
        let Some(index) = find_claim(self, turn, |held| held.grant == Some(grant)) else { return };
        let claims = &mut self.record.edit(turn).claims;
        let before = claims[index];
        if has_ended {
            claims.remove(index);
        } else {
            claims.mark_revoked(index);
        }
        match before.task {
            Some(_) if before.is_revoked => {}
            Some(task) => {
                let signal = Signal::Revoked(before.claim, reason);
                self.runner.signal(task, signal, &mut self.record, turn);
            }
            None => claims.release(|held| held.claim == before.claim, ClaimEnd::Revoked, turn),
        }
        if before.is_vehicle_seat() {
            vehicles::on_seat_revoked(self, reason, turn);
        }
    }
}
