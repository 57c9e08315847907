//! The claims in an NPC's record.

use glam::Vec3;
use townsfolk_messages::{
    PlaceId,
    claim::{Claim, ClaimEnd, ClaimId, Occupy, Queuing, Refused, Regrant, Release},
    intent,
};

use super::Record;
use crate::{claims::Holding, turn::Turn};

/// Metres. Someone who goes no farther from a seat is still on it.
const ON_THE_SEAT: f32 = 0.1;

impl Record {
    pub(crate) fn claim(
        &mut self,
        place: PlaceId,
        (slot, queuing): (Option<u16>, Option<Queuing>),
        depth: u8,
        turn: &mut Turn,
    ) -> Result<ClaimId, Refused> {
        self.edit(turn).last_claim = self.last_claim.wrapping_add(1);
        let (claim, owner) = (ClaimId(self.last_claim), turn.directory().owner(place));
        let fits = |held: &&mut Holding| {
            let is_the_slot = slot.is_none_or(|slot| held.grant.is_some_and(|g| g.slot == slot));
            held.is_kept && held.task.is_none() && held.place == place && is_the_slot
        };
        if let Some(kept) = self.holdings.iter_mut().find(fits) {
            (kept.claim, kept.task) = (claim, Some(depth));
            turn.send(turn.agent, Regrant { claim });
            return Ok(claim);
        }

        let world = &turn.stage.world;
        let (kind, situation) =
            (world.settings.scenario.get(&world.places.get(place).kind), turn.situation(self));
        let is_allowed = match queuing {
            Some(queuing) => situation.may_pass(intent::passage(place, queuing.is_reversed)),
            None => kind.is_some_and(|kind| situation.meets(kind.when.as_ref())),
        };
        if !is_allowed {
            return Err(Refused::Barred);
        }
        if self.holdings.len() >= world.settings.claims.per_agent {
            return Err(Refused::TooMany);
        }
        self.holdings.reserve_exact(1);
        self.holdings.push(Holding {
            claim,
            owner,
            place,
            task: Some(depth),
            grant: None,
            is_occupied: false,
            seated: None,
            is_revoked: false,
            is_kept: false,
        });
        turn.send(owner, Claim { claim, slot, queuing });
        Ok(claim)
    }

    pub(crate) fn occupy(&mut self, claim: ClaimId, turn: &mut Turn) {
        let holding = self.edit(turn).holdings.iter_mut().find(|holding| holding.claim == claim);
        if let Some(holding) = holding
            && let Some(grant) = holding.grant
        {
            holding.seated.get_or_insert(turn.now);
            if !std::mem::replace(&mut holding.is_occupied, true) {
                turn.send(holding.owner, Occupy { grant });
            }
        }
    }

    /// Gives up the chosen claims. One that awaits its answer stays listed, with no task, and so
    /// does one that a mission keeps, if it is only its task that has done with it.
    pub(crate) fn release(
        &mut self,
        chosen: impl Fn(&Holding) -> bool,
        reason: ClaimEnd,
        turn: &mut Turn,
    ) {
        let may_keep = matches!(reason, ClaimEnd::Released | ClaimEnd::TaskEnded);
        self.edit(turn).holdings.retain_mut(|holding| {
            if !chosen(holding) {
                return true;
            }
            holding.task = None;
            let is_kept = may_keep && holding.is_kept && !holding.is_revoked;
            let Some(grant) = holding.grant.filter(|_| !is_kept) else { return true };
            let reason = if holding.is_revoked { ClaimEnd::Revoked } else { reason };
            turn.send(holding.owner, Release { grant, reason });
            false
        });
    }

    /// Has every grant outlast its task.
    pub(super) fn keep_seats(&mut self, turn: &mut Turn) {
        let holdings = self.edit(turn).holdings.iter_mut();
        holdings.for_each(|held| {
            held.is_kept = held.grant.is_some()
                && !held.is_revoked
                && turn.stage.world.places.get(held.place).link.is_none()
        });
    }

    /// Undoes [`keep_seats`](Self::keep_seats), and releases what no task has taken up.
    pub(super) fn stop_keeping_seats(&mut self, turn: &mut Turn) {
        self.edit(turn).holdings.iter_mut().for_each(|holding| holding.is_kept = false);
        self.release(|holding| holding.task.is_none(), ClaimEnd::Released, turn);
    }

    /// Has it get up from any kept seat that is not at `target`.
    pub(super) fn leave_seats(&mut self, target: Vec3, turn: &mut Turn) {
        for holding in self.edit(turn).holdings.iter_mut().filter(|holding| holding.is_kept) {
            let points = &turn.stage.world.places.get(holding.place).points;
            let point = holding.grant.map(|grant| points[usize::from(grant.slot)].position);
            holding.seated.take_if(|_| point.is_some_and(|at| at.distance(target) > ON_THE_SEAT));
        }
    }
}
