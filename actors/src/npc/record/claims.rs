//! The holder's side of the claim protocol: the scenario points, tokens and vehicle seats that an
//! NPC has asked for or been granted.
//!
//! A claim normally ends with the task that made it. There are two exceptions. A *kept* point stays
//! granted while the NPC is interrupted or on a mission, so that the NPC can return to it. An
//! occupied vehicle seat belongs to no task, so that whichever task runs next finds the NPC in it.

use std::{ops::Deref, sync::Arc};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;
use townsfolk_messages::{
    AgentId, PlaceId, Tick,
    channel::{Channel, Origin, TaskKey},
    claim::{
        Claim, ClaimEnd, ClaimId, GrantId, LinkQueueRequest, Occupy, Refused, Regrant, Release,
    },
    crew::CREW_GRANT,
    identity::Identity,
    intent,
    token::{COMMONS, Token, TokenClaim},
};

use crate::{claims::HeldClaim, turn::TurnContext};

/// An NPC that moves no farther than this from its scenario point, in metres, is still on it.
const ON_POINT_RADIUS: f32 = 0.1;

/// The seat of a vehicle that a person is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Seat {
    /// The id of the vehicle that the person is in.
    pub vehicle: AgentId,
    /// The number of the seat in the vehicle. Seat 0 is the driver's.
    pub index: u16,
}

/// A task's request for a scenario point, or for a token to cross a link.
pub(crate) struct PlaceClaim {
    pub place: PlaceId,
    /// The index of the point that is wanted, or `None` for any.
    pub slot: Option<u16>,
    /// Set if the place is a link that the NPC wants to cross.
    pub link_queue: Option<LinkQueueRequest>,
    pub task: TaskKey,
    /// What began the task.
    pub origin: Origin,
}

/// All of an NPC's claims, granted or not, in the order in which they were made.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct HeldClaims(ThinVec<HeldClaim>);

impl Deref for HeldClaims {
    type Target = [HeldClaim];

    fn deref(&self) -> &[HeldClaim] {
        &self.0
    }
}

/// The agent that grants a claim: the vehicle for one of its seats, and otherwise the place's
/// owner.
fn owner_of(place: PlaceId, token: Option<Token>, turn: &TurnContext) -> AgentId {
    if let Some(Token::Seat(vehicle, _)) = token { vehicle } else { turn.directory().owner(place) }
}

/// Making, using and releasing claims.
impl HeldClaims {
    /// Asks a place for a point, and returns the id under which the answer will come. That is
    /// `claim`, unless the task takes over an earlier claim that is still waiting for its answer.
    pub(crate) fn claim_place(
        &mut self,
        claim: ClaimId,
        PlaceClaim { place, slot, link_queue, task, origin }: PlaceClaim,
        identity: Option<&Identity>,
        turn: &mut TurnContext,
    ) -> Result<ClaimId, Refused> {
        let owner = turn.directory().owner(place);
        let is_kept_there = |held: &HeldClaim| {
            let is_the_slot =
                slot.is_none_or(|slot| held.grant.is_some_and(|grant| grant.slot == slot));
            held.kept_until.is_some() && held.task.is_none() && held.place == place && is_the_slot
        };
        if let Some(index) = self.iter().position(is_kept_there) {
            return self.retake_kept_point(index, claim, task, identity, turn).map(|()| claim);
        }
        let situation = turn.situation(identity);
        let is_allowed = match link_queue {
            Some(queue) => situation.may_pass(intent::passage(place, queue.is_reversed)),
            None => situation.may_use(place),
        };
        if !is_allowed {
            return Err(Refused::Barred);
        }
        // A task that has just ended may already have asked this place. Its grant would block a
        // second claim, so the new task takes over the pending one.
        let is_orphaned = |held: &&mut HeldClaim| {
            (held.place, held.token, held.task, held.grant) == (place, None, None, None)
        };
        if slot.is_none()
            && link_queue.is_none()
            && let Some(pending) = self.0.iter_mut().find(is_orphaned)
        {
            pending.task = Some(task);
            return Ok(pending.claim);
        }
        self.add_pending(claim, place, None, task, turn)?;
        turn.send(owner, Claim { claim, slot, link_queue, origin });
        Ok(claim)
    }

    /// Asks for something that is not a place: a cover spot, a turn to attack, or a vehicle seat.
    pub(crate) fn claim_token(
        &mut self,
        claim: ClaimId,
        token: Token,
        task: TaskKey,
        turn: &mut TurnContext,
    ) -> Result<ClaimId, Refused> {
        self.add_pending(claim, COMMONS, Some(token), task, turn)?;
        turn.send(owner_of(COMMONS, Some(token), turn), Arc::new(TokenClaim { claim, token }));
        Ok(claim)
    }

    /// Lists a claim that is waiting for its answer, unless the NPC has too many claims.
    fn add_pending(
        &mut self,
        claim: ClaimId,
        place: PlaceId,
        token: Option<Token>,
        task: TaskKey,
        turn: &TurnContext,
    ) -> Result<(), Refused> {
        if self.len() >= turn.static_data.world.settings.claims.per_agent {
            return Err(Refused::TooMany);
        }
        self.0.reserve_exact(1);
        self.0.push(HeldClaim {
            claim,
            owner: owner_of(place, token, turn),
            place,
            token,
            task: Some(task),
            grant: None,
            is_occupied: false,
            on_point_since: None,
            is_revoked: false,
            kept_until: None,
        });
        Ok(())
    }

    pub(crate) fn set_grant(&mut self, index: usize, grant: GrantId) {
        self.0[index].grant = Some(grant);
    }

    pub(crate) fn mark_revoked(&mut self, index: usize) {
        self.0[index].is_revoked = true;
    }

    /// Forgets a claim without telling its owner.
    pub(crate) fn remove(&mut self, index: usize) -> HeldClaim {
        self.0.remove(index)
    }

    /// Notes that the NPC is on a granted scenario point. The owner is told the first time.
    pub(crate) fn occupy(&mut self, claim: ClaimId, turn: &mut TurnContext) {
        if let Some(held) = self.0.iter_mut().find(|it| it.claim == claim && it.token.is_none())
            && let Some(grant) = held.grant
        {
            held.on_point_since.get_or_insert(turn.now);
            if !std::mem::replace(&mut held.is_occupied, true) {
                turn.send(held.owner, Occupy { grant });
            }
        }
    }

    /// The place and the index of the scenario point that the NPC is on, and since when.
    pub(crate) fn occupied_point(&self) -> Option<(PlaceId, u16, Tick)> {
        self.iter().find_map(|held| Some((held.place, held.grant?.slot, held.on_point_since?)))
    }

    /// Releases the chosen claims, with three exceptions. A claim that is waiting for its answer
    /// stays listed, with no task. So does a kept point, if only its task is done with it. An
    /// occupied vehicle seat is released only by death, despawning or a revocation.
    pub(crate) fn release(
        &mut self,
        chosen: impl Fn(&HeldClaim) -> bool,
        reason: ClaimEnd,
        turn: &mut TurnContext,
    ) {
        let is_final =
            matches!(reason, ClaimEnd::HolderDespawned | ClaimEnd::HolderDied | ClaimEnd::Revoked);
        let may_keep = matches!(reason, ClaimEnd::Released | ClaimEnd::TaskEnded);
        self.0.retain_mut(|held| {
            if !chosen(held) || held.is_vehicle_seat() && !is_final {
                return true;
            }
            held.task = None;
            let is_kept = may_keep && held.kept_until.is_some() && !held.is_revoked;
            let Some(grant) = held.grant.filter(|_| !is_kept) else { return true };
            let reason = if held.is_revoked { ClaimEnd::Revoked } else { reason };
            turn.send(held.owner, Release { grant, reason });
            false
        });
    }

    /// Ends the claims of an NPC whose tasks have all been closed, and frees the list's memory.
    /// Only a vehicle seat may remain, as in [`release`](Self::release).
    pub(crate) fn shut_down(&mut self, reason: ClaimEnd, turn: &mut TurnContext) {
        self.release_kept_points(Tick::NEVER, reason, turn);
        self.release(HeldClaim::is_vehicle_seat, reason, turn);
        // An answer that is on its way will find no claim, and if it is a grant it will be
        // returned.
        self.0.retain(HeldClaim::is_vehicle_seat);
        if self.is_empty() {
            *self = Self::default();
        }
    }

    /// Gives direct access to the claims, so that the audit's tests can plant violations.
    #[doc(hidden)]
    pub fn entries_mut(&mut self) -> &mut [HeldClaim] {
        &mut self.0
    }
}

/// Kept points.
impl HeldClaims {
    /// The place and the index of a point that is kept while the NPC is away, and until when.
    pub(crate) fn kept_point(&self) -> Option<(PlaceId, u16, Tick)> {
        let mut unused = self.iter().filter(|held| held.task.is_none());
        unused.find_map(|held| Some((held.place, held.grant?.slot, held.kept_until?)))
    }

    /// Keeps the primary channel's points through an interruption, each for the `keep` seconds of
    /// its kind of place.
    pub(crate) fn keep_points_for_resume(&mut self, turn: &TurnContext) {
        let world = &turn.static_data.world;
        for held in &mut self.0 {
            let is_primary = held.task.is_some_and(|task| task.channel() == Channel::Primary);
            if is_primary && held.grant.is_some() && !held.is_revoked {
                let kind = world.settings.scenario.get(&world.places.get(held.place).kind);
                let seconds = kind.map_or(0.0, |kind| kind.keep);
                let until = (seconds > 0.0).then(|| turn.tick_after(seconds));
                held.kept_until = held.kept_until.or(until);
                held.on_point_since = None;
            }
        }
    }

    /// Keeps every granted scenario point until the mission ends. Links and tokens are not kept.
    pub(crate) fn keep_points_for_mission(&mut self, turn: &TurnContext) {
        for held in &mut self.0 {
            let is_a_point = held.grant.is_some()
                && held.token.is_none()
                && turn.static_data.world.places.get(held.place).link.is_none();
            held.kept_until = (is_a_point && !held.is_revoked).then_some(Tick::NEVER);
        }
    }

    /// Stops keeping the points that are kept until `by` or sooner, and releases those that no task
    /// has taken up again. A release names its grant, so a late one cannot harm the next holder.
    pub(crate) fn release_kept_points(
        &mut self,
        by: Tick,
        reason: ClaimEnd,
        turn: &mut TurnContext,
    ) {
        for held in &mut self.0 {
            held.kept_until.take_if(|until| *until <= by);
        }
        self.release(|held| held.task.is_none() && held.kept_until.is_none(), reason, turn);
    }

    /// Stops keeping any point, and releases those that no task has taken up again.
    pub(crate) fn stop_keeping_points(&mut self, turn: &mut TurnContext) {
        self.release_kept_points(Tick::NEVER, ClaimEnd::Released, turn);
    }

    /// Notes that the NPC is going to `target`, and so is no longer on any kept point elsewhere.
    pub(crate) fn leave_kept_points(&mut self, target: Vec3, turn: &TurnContext) {
        for held in self.0.iter_mut().filter(|held| held.kept_until.is_some()) {
            let points = &turn.static_data.world.places.get(held.place).points;
            let point = held.grant.map(|grant| points[usize::from(grant.slot)].position);
            if point.is_some_and(|point| point.distance(target) > ON_POINT_RADIUS) {
                held.on_point_since = None;
            }
        }
    }

    /// Gives a kept point to a task, if the place would admit the NPC as a newcomer now. Otherwise
    /// the point is released.
    fn retake_kept_point(
        &mut self,
        index: usize,
        claim: ClaimId,
        task: TaskKey,
        identity: Option<&Identity>,
        turn: &mut TurnContext,
    ) -> Result<(), Refused> {
        let kept = self.0[index];
        let situation = turn.situation(identity);
        let admission = situation
            .open_points(kept.place)
            .and_then(|_| situation.may_use(kept.place).then_some(()).ok_or(Refused::Barred));
        if admission.is_err() {
            self.0[index].kept_until = None;
            self.release(|held| held.claim == kept.claim, ClaimEnd::Released, turn);
        } else {
            // A point that is kept for a mission stays kept.
            let kept_until = kept.kept_until.filter(|&until| until == Tick::NEVER);
            self.0[index] = HeldClaim { claim, task: Some(task), kept_until, ..kept };
            turn.send(turn.agent, Regrant { claim });
        }
        admission
    }
}

/// Vehicle seats.
impl HeldClaims {
    /// The claims of a new person who takes the place of a stand-in.
    pub(crate) fn of_crew(Seat { vehicle, index }: Seat) -> Self {
        Self(ThinVec::from([HeldClaim {
            claim: ClaimId(0),
            owner: vehicle,
            place: COMMONS,
            token: Some(Token::Seat(vehicle, Some(index))),
            task: None,
            grant: Some(GrantId { slot: index, sequence: CREW_GRANT }),
            is_occupied: true,
            on_point_since: None,
            is_revoked: false,
            kept_until: None,
        }]))
    }

    /// The vehicle seat that the NPC is in.
    pub(crate) fn vehicle_seat(&self) -> Option<Seat> {
        let mut seats = self.iter().filter(|held| held.is_vehicle_seat());
        seats.find_map(|held| Some(Seat { vehicle: held.owner, index: held.grant?.slot }))
    }

    /// The vehicle and the grant of a claim on a seat, if that is granted and not revoked.
    pub(crate) fn seat_grant(&self, claim: ClaimId) -> Option<(AgentId, GrantId)> {
        let mut seats = self.iter().filter(|held| {
            held.claim == claim && !held.is_revoked && matches!(held.token, Some(Token::Seat(..)))
        });
        seats.find_map(|held| Some((held.owner, held.grant?)))
    }

    /// Marks a granted seat as occupied. From then on it belongs to no task.
    pub(crate) fn occupy_vehicle_seat(&mut self, claim: ClaimId) {
        for held in self.0.iter_mut().filter(|held| held.claim == claim) {
            held.is_occupied = true;
            held.task = None;
        }
    }
}
