//! The view through which a task claims scenario points, links, cover and turns to attack.

use townsfolk_messages::channel::Origin;
use townsfolk_messages::{
    AgentId, PlaceId,
    channel::TaskKey,
    claim::{ClaimEnd, ClaimId, LinkQueueRequest, Refused},
    intent::{self, Passage},
    token::{Engagement, Token},
};

use super::Cover;
use crate::{
    npc::{NpcRecord, PlaceClaim},
    turn::TurnContext,
};

/// A task's claims. Whatever the task still holds when it ends is released for it.
pub struct Claims<'a> {
    pub(in crate::task) turn: &'a mut TurnContext,
    pub(in crate::task) record: &'a mut NpcRecord,
    pub(in crate::task) key: TaskKey,
}

impl Claims<'_> {
    /// Asks for one scenario point of the place called `place`, or for any if `point` is `None`.
    /// The answer comes as [`Signal::Granted`](crate::task::Signal::Granted) or
    /// [`Signal::Refused`](crate::task::Signal::Refused).
    ///
    /// # Errors
    /// The claim fails at once if there is no such place, if its kind bars the agent, or if the
    /// agent has too many claims. It also fails if a point there was kept for the agent, but the
    /// place would not admit the agent now.
    pub fn claim(&mut self, place: &str, point: Option<u16>) -> Result<ClaimId, Refused> {
        let place = self.turn.static_data.world.places.named(place).ok_or(Refused::Gone)?;
        self.claim_place(place, point, None)
    }

    /// Asks for a turn to cross a link. Only an agent that is close to the link is granted one.
    /// Until then the answer is [`Refused::Queued`], and asking again within two seconds keeps the
    /// agent's place in the queue.
    ///
    /// # Errors
    /// The claim fails at once if a lock or an access rule bars the agent, or if the agent has too
    /// many claims.
    pub fn queue(&mut self, passage: Passage) -> Result<ClaimId, Refused> {
        let here = self.turn.position();
        let link = self
            .turn
            .static_data
            .world
            .places
            .get(intent::link_of(passage))
            .link
            .as_ref()
            .ok_or(Refused::Gone)?;
        // The distance is sent in decimetres.
        let distance = (here.distance(link.ends[usize::from(passage.is_reversed())]) * 10.0) as u16;
        let link_queue = LinkQueueRequest { is_reversed: passage.is_reversed(), distance };
        self.claim_place(intent::link_of(passage), None, Some(link_queue))
    }

    /// Asks for [cover](crate::task::Ways::cover): a point of its place if it has one, and
    /// otherwise the spot itself.
    ///
    /// # Errors
    /// The claim fails at once for the same reasons as [`claim`](Self::claim).
    pub fn cover(&mut self, cover: &Cover) -> Result<ClaimId, Refused> {
        match &cover.place {
            Some(place) => self.claim(place, None),
            None => self.claim_token(Token::cover_spot(cover.position)),
        }
    }

    /// Asks for one of the few turns to engage `target`, which limit how many do so at once. If all
    /// are in use, the answer is [`Refused::Taken`].
    ///
    /// # Errors
    /// The claim fails at once if the agent has too many claims.
    pub fn turn(&mut self, kind: Engagement, target: AgentId) -> Result<ClaimId, Refused> {
        self.claim_token(Token::Engagement(kind, target))
    }

    /// Tells the owner that the agent has reached the point that it was granted.
    pub fn occupy(&mut self, claim: ClaimId) {
        self.record.edit(self.turn).claims.occupy(claim, self.turn);
    }

    /// Gives up all of the task's claims.
    pub fn release_all(&mut self) {
        let claims = &mut self.record.edit(self.turn).claims;
        claims.release(|held| held.task == Some(self.key), ClaimEnd::Released, self.turn);
    }

    /// Gives up a claim, granted or not. Doing so twice is harmless.
    pub fn release(&mut self, claim: ClaimId) {
        let claims = &mut self.record.edit(self.turn).claims;
        claims.release(|held| held.claim == claim, ClaimEnd::Released, self.turn);
    }

    fn claim_place(
        &mut self,
        place: PlaceId,
        slot: Option<u16>,
        link_queue: Option<LinkQueueRequest>,
    ) -> Result<ClaimId, Refused> {
        let claim = self.record.next_claim_id(self.turn);
        let rank = self.record.task(self.key).map(|task| task.authority.rank).unwrap_or_default();
        let request = PlaceClaim { place, slot, link_queue, task: self.key, origin: rank.origin };
        self.record.claims.claim_place(claim, request, self.record.identity.as_deref(), self.turn)
    }

    /// As [`claim`](Self::claim), for a point that a gathering keeps for the agent, whatever the task's rank.
    ///
    /// # Errors
    /// As for [`claim`](Self::claim).
    pub fn claim_as_member(&mut self, place: &str, point: Option<u16>) -> Result<ClaimId, Refused> {
        let place = self.turn.static_data.world.places.named(place).ok_or(Refused::Gone)?;
        let claim = self.record.next_claim_id(self.turn);
        let request = PlaceClaim {
            place,
            slot: point,
            link_queue: None,
            task: self.key,
            origin: Origin::Scenario,
        };
        self.record.claims.claim_place(claim, request, self.record.identity.as_deref(), self.turn)
    }

    pub(super) fn claim_token(&mut self, token: Token) -> Result<ClaimId, Refused> {
        let claim = self.record.next_claim_id(self.turn);
        self.record.claims.claim_token(claim, token, self.key, self.turn)
    }
}
