//! Places with the queue formation, such as a shop counter: the person at the head is served and
//! leaves, and the rest move up.

use townsfolk_messages::{
    Tick,
    claim::Refused,
    ecology::{GatheringStage, QUEUE_ADVANCES},
    note::Note,
};

use super::{Cluster, gathering::RestReason};
use crate::turn::TurnContext;

impl Cluster {
    /// The index of the first point behind everyone in the queue.
    pub(super) fn queue_tail(&self) -> usize {
        self.grant_table.entries.iter().rposition(Option::is_some).map_or(0, |last| last + 1)
    }

    /// Times the stay of the person at the head and dismisses it when that is over. Tells everyone
    /// with a free point ahead to move up.
    pub(super) fn serve_queue(&mut self, turn: &mut TurnContext) {
        match (self.stage(), self.queue_tail()) {
            (GatheringStage::Resting, 0) => return,
            (_, 0) => return self.end_gathering_and_rest(RestReason::QueueEmptied, turn),
            (GatheringStage::Resting, _) => {
                self.enter_stage(GatheringStage::Active, Tick::NEVER, turn)
            }
            _ => {}
        }
        let is_at_the_head = self.grant_table.entries[0]
            .is_some_and(|head| head.is_occupied && head.revoke_by.is_none());
        self.edit_gathering(turn).until = match self.edit_gathering(turn).until {
            _ if !is_at_the_head => Tick::NEVER,
            Tick::NEVER => {
                let stay =
                    turn.static_data.world.places.get(self.place).stay.draw(&mut turn.random);
                turn.tick_after(stay)
            }
            until if until > turn.now => until,
            _ => {
                self.revoke(|slot| slot == 0, Refused::Dispersed, turn);
                Tick::NEVER
            }
        };
        for (ahead, pair) in (0..).zip(self.grant_table.entries.windows(2)) {
            if let [None, Some(next)] = pair
                && next.is_occupied
                && next.revoke_by.is_none()
            {
                turn.send(next.holder, Note { topic: QUEUE_ADVANCES, value: ahead });
            }
        }
    }
}
