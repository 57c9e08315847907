//! The scenario cluster: the actor that owns a place's scenario points, or the tokens to cross a
//! link, and answers claims on them.
//!
//! `Cluster::decide_who_gets_slot` decides who gets a point, such as a seat on a bench. Claims
//! are served in the order in which they arrive.

mod assets;
mod gathering;
mod link_queue;
mod queue;
mod recruitment;

use actix::{Actor, Handler, Supervised};
pub use gathering::Gathering;
use link_queue::LinkQueue;
pub use recruitment::scenario_task;
use serde::{Deserialize, Serialize};
use townsfolk_content::{Formation, ScenarioKind};
use townsfolk_messages::TimeOfDay;
use townsfolk_messages::{
    AgentId, PlaceId, Tick,
    claim::{Claim, ClaimEnd, Evict, Grant, GrantId, Occupy, Refusal, Refused, Release, Revoke},
    ecology::Review,
    fault::{self, Fault},
    grant_table::{GrantChange, GrantTable, LedgerWrite},
    time::Wake,
};
use townsfolk_world::World;

use crate::turn::TurnContext;

/// The actor that owns one place or link, and decides who gets a seat on a bench, a spot in a queue
/// or a way through a door.
#[derive(Debug, Serialize, Deserialize)]
pub struct Cluster {
    pub place: PlaceId,
    /// The cluster's working copy of its grants. A failure discards it, and the ledger's copy
    /// replaces it.
    pub grant_table: GrantTable,
    /// The people waiting to cross, if the place is a link.
    link_queue: Option<Box<LinkQueue>>,
    /// The tick until which passers-by may not gather here, because a player is too near.
    no_gathering_until: Tick,
    /// The people who have recently asked for a gathering here, each with the tick at which its
    /// request lapses.
    gathering_requesters: Box<[(AgentId, Tick)]>,
    /// The gathering that is under way, if any. Like an NPC's record, it survives a failure.
    pub gathering: Option<Box<Gathering>>,
}

impl Cluster {
    pub fn new(place: PlaceId) -> Self {
        Self {
            place,
            grant_table: GrantTable::default(),
            link_queue: None,
            no_gathering_until: Tick(0),
            gathering_requesters: Box::default(),
            gathering: None,
        }
    }

    /// The settings of the place's kind. A link has no kind.
    fn kind<'a>(&self, world: &'a World) -> Option<&'a ScenarioKind> {
        world.settings.scenario.get(&world.places.get(self.place).kind)
    }

    fn is_queue(&self, world: &World) -> bool {
        self.kind(world).is_some_and(|kind| kind.formation == Formation::Queue)
    }

    /// Changes a grant in the cluster's own table, and in the ledger if the change took effect.
    fn write_grant(
        &mut self,
        grant: GrantId,
        holder: AgentId,
        change: GrantChange,
        turn: &mut TurnContext,
    ) {
        let write = LedgerWrite { grant, holder, change };
        if self.grant_table.write(write) {
            turn.write_ledger(write);
        }
    }

    /// Whether the place is a queue in which the sender already holds a point.
    fn is_moving_up(&self, turn: &TurnContext) -> bool {
        self.is_queue(&turn.static_data.world)
            && self.grant_table.grants().any(|(_, entry)| entry.holder == turn.sender)
    }

    /// Decides which slot a claim gets, or why it is refused. A claim for any point gets the tail
    /// of a queue, and elsewhere the first free point after a random one.
    fn decide_who_gets_slot(
        &mut self,
        asked @ Claim { slot: wanted, link_queue, .. }: Claim,
        turn: &mut TurnContext,
    ) -> Result<u16, Refused> {
        // People who are already in a queue when the place closes are still served.
        let world = &turn.static_data.world;
        let situation = turn.world_situation();
        let open = if self.is_moving_up(turn) {
            situation.usable_points(self.place)
        } else {
            situation.open_points(self.place)
        }?;
        if turn.directory().holding_region(turn.sender).is_none() {
            return Err(Refused::Gone);
        }
        let entries = &self.grant_table.entries;
        if let Some(link_queue) = link_queue {
            let tokens = [entries.iter().flatten().count(), entries.len()];
            self.link_queue
                .get_or_insert_default()
                .admit(turn.sender, link_queue, tokens, turn.now, world)
                .map_err(Refused::Queued)?;
        }
        self.admit_member(&asked, turn)?;
        let is_free = |slot: usize| {
            entries[slot].is_none() && !self.is_reserved_for_member(slot as u16, &asked)
        };
        if let Some(slot) = wanted {
            return match usize::from(slot) {
                at if at >= entries.len() => Err(Refused::Gone),
                at if at >= open => Err(Refused::Damaged),
                at => is_free(at).then_some(slot).ok_or(Refused::Taken),
            };
        }
        let free = if self.is_queue(world) {
            (self.queue_tail()..open).find(|&slot| is_free(slot))
        } else {
            let first = turn.random.below(open);
            (first..open).chain(0..first).find(|&slot| is_free(slot))
        };
        free.map(|slot| slot as u16).ok_or(Refused::Taken)
    }

    /// Revokes the grants of the slots for which `chosen` is true.
    fn revoke(&mut self, chosen: impl Fn(u16) -> bool, reason: Refused, turn: &mut TurnContext) {
        let by = turn.tick_after(turn.static_data.world.settings.claims.revoke_grace);
        let held: Vec<_> = self
            .grant_table
            .grants()
            .filter(|(grant, entry)| entry.revoke_by.is_none() && chosen(grant.slot))
            .collect();
        for (grant, entry) in held {
            self.write_grant(grant, entry.holder, GrantChange::Revoke { by }, turn);
            turn.send(entry.holder, Revoke { grant, has_ended: false, reason });
        }
    }

    /// Revokes the points that may no longer be used, and breaks up a gathering that needs any of
    /// them.
    fn revoke_unusable_points(&mut self, turn: &mut TurnContext) {
        let usable = turn.world_situation().usable_points(self.place);
        let (first_lost, reason) =
            usable.map_or_else(|reason| (0, reason), |points| (points, Refused::Damaged));
        if self.gathering.as_ref().is_some_and(|it| {
            first_lost == 0 || it.points.iter().any(|&at| usize::from(at) >= first_lost)
        }) {
            self.break_up(reason, turn);
        }
        self.revoke(|slot| usize::from(slot) >= first_lost, reason, turn);
    }

    /// Sends everyone away if the place has closed for the day. Otherwise returns the tick at which it
    /// will, if anyone is using it.
    fn disperse_if_closed(&mut self, turn: &mut TurnContext) -> Option<Tick> {
        self.grant_table.grants().next()?;
        let time = turn.world_situation().time;
        let place = turn.static_data.world.places.get(self.place);
        let left = place.seconds_until_closing(TimeOfDay::from_seconds(time))?;
        if left == 0 {
            self.break_up(Refused::Dispersed, turn);
            self.revoke(|_| true, Refused::Dispersed, turn);
        }
        (left > 0).then(|| turn.blackboard.clock.tick_at(time + u64::from(left)))
    }

    /// Advances the gathering, and sets the timer for the next deadline. Every handler that may
    /// have changed either ends with this.
    fn finish_turn(&mut self, turn: &mut TurnContext) {
        let closes = self.disperse_if_closed(turn);
        self.advance_gathering(turn);
        let deadlines = self.grant_table.grants().filter_map(|(_, entry)| entry.revoke_by);
        let next = deadlines
            .chain(self.gathering.as_ref().map(|it| it.next_deadline(turn.now)))
            .chain(closes)
            .min();
        turn.effects_mut().wake_at = Some(next.map_or(Tick::NEVER, |by| by.max(turn.now + 1)));
    }
}

impl Actor for Cluster {
    type Context = TurnContext;

    fn started(&mut self, turn: &mut TurnContext) {
        self.grant_table = turn.grant_table.take().expect("an owner starts with its ledger");
        self.release_members(Refused::Disbanded, turn);
        if self.grant_table.grants().next().is_some() {
            self.revoke_unusable_points(turn);
        }
        self.finish_turn(turn);
    }
}

impl Supervised for Cluster {
    fn restarting(&mut self, _: &mut TurnContext) {
        self.grant_table = GrantTable::default();
        self.link_queue = None;
    }
}

impl Handler<Claim> for Cluster {
    type Result = ();

    fn handle(&mut self, asked @ Claim { claim, .. }: Claim, turn: &mut TurnContext) {
        match self.decide_who_gets_slot(asked, turn) {
            Ok(slot) => {
                let grant =
                    GrantId { slot, sequence: self.grant_table.last_sequence.wrapping_add(1) };
                self.write_grant(grant, turn.sender, GrantChange::Grant, turn);
                turn.send(turn.sender, Grant { claim, grant });
            }
            Err(reason) => turn.send(turn.sender, Refusal { claim, reason }),
        }
    }
}

impl Handler<Occupy> for Cluster {
    type Result = ();

    fn handle(&mut self, Occupy { grant }: Occupy, turn: &mut TurnContext) {
        self.write_grant(grant, turn.sender, GrantChange::Occupy, turn);
        let world = &turn.static_data.world;
        if self.gathering.is_some()
            || self.is_queue(world)
            || world.places.get(self.place).has_hours()
        {
            self.finish_turn(turn);
        }
    }
}

impl Handler<Release> for Cluster {
    type Result = ();

    fn handle(&mut self, Release { grant, reason }: Release, turn: &mut TurnContext) {
        self.write_grant(grant, turn.sender, GrantChange::End(reason), turn);
        if self.gathering.is_some() {
            self.finish_turn(turn);
        }
    }
}

impl Handler<Evict> for Cluster {
    type Result = ();

    fn handle(&mut self, _: Evict, turn: &mut TurnContext) {
        self.break_up(Refused::Revoked, turn);
        self.revoke(|_| true, Refused::Revoked, turn);
        self.finish_turn(turn);
    }
}

impl Handler<Review> for Cluster {
    type Result = ();

    fn handle(
        &mut self,
        Review { is_near_player: is_under_influence }: Review,
        turn: &mut TurnContext,
    ) {
        if is_under_influence {
            self.no_gathering_until =
                turn.tick_after(turn.static_data.world.settings.ecology.interval) + 1;
            self.break_up(Refused::Excluded, turn);
        }
        self.revoke_unusable_points(turn);
        self.finish_turn(turn);
    }
}

impl Handler<Wake> for Cluster {
    type Result = ();

    fn handle(&mut self, _: Wake, turn: &mut TurnContext) {
        let is_late = |by: Tick| by <= turn.now;
        let late: Vec<_> =
            self.grant_table.grants().filter(|(_, e)| e.revoke_by.is_some_and(is_late)).collect();
        for (grant, entry) in late {
            self.write_grant(grant, entry.holder, GrantChange::End(ClaimEnd::RevokeExpired), turn);
            turn.send(entry.holder, Revoke { grant, has_ended: true, reason: Refused::Revoked });
        }
        self.finish_turn(turn);
    }
}

impl Handler<Fault> for Cluster {
    type Result = ();

    fn handle(&mut self, _: Fault, _: &mut TurnContext) {
        fault::inject();
    }
}
