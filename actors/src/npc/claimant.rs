//! An NPC's side of the claim protocol: owners' messages become signals to the claiming task.

use actix::Handler;
use glam::IVec3;
use townsfolk_messages::{
    channel::TaskKey,
    claim::{ClaimEnd, Grant, Refusal, Regrant, Release, Revoke},
    token::Token,
};
use townsfolk_world::places::scenario_point;

use super::Npc;
use crate::{claims::Holding, task::Signal, turn::Turn};

impl Npc {
    fn tell_granted(&mut self, at: usize, task: TaskKey, turn: &mut Turn) {
        let Holding { claim, place, token, grant: Some(grant), .. } = self.record.holdings[at]
        else {
            return;
        };
        let point = match token {
            Some(Token::Spot(spot)) => scenario_point(IVec3::from(spot).as_vec3(), 0.0),
            Some(Token::Seat(vehicle, _)) => {
                let door = turn.fleet().get(vehicle).map(|it| {
                    (
                        it.door(grant.slot, turn.stage.world.settings.world.drive_on),
                        it.stance.facing.to_angle(),
                    )
                });
                door.map_or(scenario_point(turn.position(), 0.0), |(door, heading)| {
                    scenario_point(door, heading)
                })
            }
            Some(Token::Turn(..) | Token::Way(_)) => {
                scenario_point(turn.position(), turn.pose().heading)
            }
            None => turn.stage.world.places.get(place).points[usize::from(grant.slot)],
        };
        self.signal(task, Signal::Granted(claim, point), turn);
    }

    /// The index of the first holding that is `chosen`, among those with the turn's sender.
    fn holding(&self, turn: &Turn, chosen: impl Fn(&Holding) -> bool) -> Option<usize> {
        self.record
            .holdings
            .iter()
            .position(|holding| holding.owner == turn.sender && chosen(holding))
    }
}

impl Handler<Grant> for Npc {
    type Result = ();

    fn handle(&mut self, Grant { claim, grant }: Grant, turn: &mut Turn) {
        if let Some(at) = self.holding(turn, |holding| holding.claim == claim) {
            let holding = &mut self.record.edit(turn).holdings[at];
            if let Some(task) = holding.task {
                holding.grant = Some(grant);
                self.tell_granted(at, task, turn);
                return;
            }
            self.record.holdings.remove(at);
        }
        turn.send(turn.sender, Release { grant, reason: ClaimEnd::Returned });
    }
}

impl Handler<Regrant> for Npc {
    type Result = ();

    fn handle(&mut self, Regrant { claim }: Regrant, turn: &mut Turn) {
        let holdings = &self.record.holdings;
        if let Some(at) = holdings.iter().position(|held| held.claim == claim && !held.is_revoked)
            && let Some(task) = holdings[at].task
        {
            self.tell_granted(at, task, turn);
        }
    }
}

impl Handler<Refusal> for Npc {
    type Result = ();

    fn handle(&mut self, Refusal { claim, reason }: Refusal, turn: &mut Turn) {
        if let Some(at) = self.holding(turn, |holding| holding.claim == claim)
            && let Some(task) = self.record.edit(turn).holdings.remove(at).task
        {
            self.signal(task, Signal::Refused(claim, reason), turn);
        }
    }
}

impl Handler<Revoke> for Npc {
    type Result = ();

    fn handle(&mut self, Revoke { grant, ended, reason }: Revoke, turn: &mut Turn) {
        let Some(at) = self.holding(turn, |holding| holding.grant == Some(grant)) else { return };
        let holdings = &mut self.record.edit(turn).holdings;
        let before = holdings[at];
        holdings[at].is_revoked = true;
        if ended {
            holdings.remove(at);
        }
        if let Some(task) = before.task.filter(|_| !before.is_revoked) {
            self.signal(task, Signal::Revoked(before.claim, reason), turn);
        } else if before.task.is_none() {
            self.record.release(|holding| holding.claim == before.claim, ClaimEnd::Revoked, turn);
        }
        if before.is_berth() {
            self.find_itself_outside(reason, turn);
        }
    }
}
