//! How an NPC takes the calls of places, and the invitations and whereabouts of other people.

use actix::Handler;
use townsfolk_messages::{
    channel::{self, Channel, Origin},
    contact::{Invite, Located},
    ecology::{Call, Volunteer},
    impact::Footing,
    intent::Intent,
    routine::Venue,
};

use super::Npc;
use crate::{task::Signal, turn::Turn};

/// Ticks within which a place sends for its volunteers. Until then they answer no other call.
const PROMISE: u64 = 4;

impl Npc {
    /// Whether it does nothing but its own behaviour, and that has time to spare.
    fn is_at_leisure(&self) -> bool {
        self.record.rank(Channel::Primary).is_some_and(|rank| rank.origin == Origin::Default)
            && (!self.record.is_held()
                || self.record.appointment().is_some() && self.record.is_its_own())
            && self.mind.primary().all(|task| task.live().is_at_leisure())
    }
}

impl Handler<Call> for Npc {
    type Result = ();

    fn handle(&mut self, Call(place): Call, turn: &mut Turn) {
        let is_promised = self.mind.attention.as_ref().is_some_and(|it| it.promised > turn.now);
        let may_come = !self.record.is_engrossed()
            || self.record.appointment().is_some_and(|it| it.venue == Venue::Place(place));
        if !is_promised
            && may_come
            && self.is_at_leisure()
            && turn.situation(&self.record).may_use(place)
        {
            self.mind.attention().promised = turn.now + PROMISE;
            let metres = turn.position().distance(turn.stage.world.places.get(place).position);
            turn.send(turn.sender, Volunteer((metres * 10.0) as u16));
        }
    }
}

impl Handler<Invite> for Npc {
    type Result = ();

    fn handle(&mut self, Invite { task, origin }: Invite, turn: &mut Turn) {
        let (task, record) = (turn.stage.build(&task), &self.record);
        let origin = if task.live().is_physical() { Origin::Physical } else { origin };
        let is_accepted = match origin {
            Origin::Scenario => self.is_at_leisure(),
            Origin::Physical => {
                record.vitals.footing == Footing::Down
                    && !matches!(record.motion().intent, Intent::Borne { .. })
            }
            _ => {
                let is_free =
                    record.rank(Channel::Primary).is_some_and(|rank| rank.origin < origin);
                is_free
                    && !record.is_engrossed()
                    && !record.is_incapacitated()
                    && record.lease().is_none()
                    && !record.is_player()
            }
        };
        if is_accepted {
            self.displace(channel::rank(origin, 0), "invited", turn);
            self.begin(Channel::Primary, task, channel::rank(origin, 0).into(), turn);
        }
    }
}

impl Handler<Located> for Npc {
    type Result = ();

    fn handle(&mut self, Located(sighting): Located, turn: &mut Turn) {
        let signal = Signal::Located(turn.sender, sighting);
        Channel::ALL
            .into_iter()
            .for_each(|channel| _ = self.offer(Some(channel), || signal.clone(), turn));
    }
}
