//! The part of an NPC that outlives a failure.
//!
//! A turn changes it only through [`Record::edit`], so a failed turn can be undone. It lists the
//! running tasks, the claims and the requests, so all can be ended without running any task's code.

use std::{cell::OnceCell, sync::Arc};

use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;
use townsfolk_messages::{
    AgentId, Tag, Tick, Ticket,
    channel::{Channel, Origin, Rank, TaskKey},
    claim::ClaimEnd,
    event::What,
    identity::Identity,
    impact::{Footing, Vitals},
    motion::{MotionIntent, NotReady},
    order::{Exit, Outcome, TaskSpec},
};

use super::{Ask, Lease, Profile, motion::Bid};
use crate::{claims::Holding, npc::wits::Wits, routine::Living, task::TRAVERSE, turn::Turn};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// Absent for a nameless passer-by.
    pub identity: Option<Arc<Identity>>,
    /// What it does when it has nothing else to do, if not the world's default.
    pub behaviour: Option<Arc<TaskSpec>>,
    /// What the population gave it to do first.
    pub assignment: Option<Arc<TaskSpec>>,
    /// The running tasks, by channel and then outermost first.
    pub tasks: ThinVec<OpenTask>,
    pub holdings: ThinVec<Holding>,
    pub ties: Option<Box<Ties>>,
    pub vitals: Vitals,
    /// Absent for a passer-by.
    pub living: Option<Arc<Living>>,
    pub wits: Option<Arc<Wits>>,
    pub(super) last_claim: u32,
    pub(super) last_request: u32,
    /// The revision of the body's newest intent, that intent unless the person is unloaded, and while it is open the task whose it is.
    pub(super) revision: u32,
    pub(super) motion: Option<Arc<MotionIntent>>,
    pub(super) mover: Option<TaskKey>,
    /// The intents of other channels, which wait for it to close.
    pub(super) outbid: ThinVec<Bid>,
    /// Made when a frame first needs it, and dropped by any change.
    #[serde(skip)]
    pub(super) profile: OnceCell<Arc<Profile>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenTask {
    pub name: Tag,
    pub key: TaskKey,
    pub started: Tick,
    /// When it expects to be done; never, if it has not said.
    pub expected: Tick,
    pub warrant: Warrant,
}

/// By what right a task runs, and for whom. A successor inherits it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Warrant {
    pub rank: Rank,
    /// The order that it carries out, and when that took effect.
    pub order: Option<(Ticket, Tick)>,
    /// The task on another channel that started it, and with which it ends.
    pub owner: Option<TaskKey>,
}

impl From<Rank> for Warrant {
    fn from(rank: Rank) -> Self {
        Self { rank, ..Self::default() }
    }
}

/// What binds an NPC to the host. Most have none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ties {
    pub lease: Option<Lease>,
    /// While the host has the body, the oldest revision for which its reports count.
    pub hosted: Option<u32>,
    pub asks: Vec<Ask>,
    /// The task whose intent a vehicle has, that vehicle, and the intent's number.
    pub driving: Option<(TaskKey, AgentId, u32)>,
}

impl Record {
    pub(crate) fn edit(&mut self, turn: &mut Turn) -> &mut Self {
        if turn.backup.is_none() {
            turn.more();
            turn.backup = Some(self.clone());
        }
        self
    }

    pub(super) fn edit_ties(&mut self, turn: &mut Turn) -> &mut Ties {
        self.edit(turn).ties.get_or_insert_default()
    }

    /// Follows every committed turn that may have changed the NPC.
    pub fn settle(&mut self) {
        self.profile.take();
        self.ties.take_if(|ties| **ties == Ties::default());
        self.wits.take_if(|wits| **wits == Wits::default());
    }

    pub fn is_player(&self) -> bool {
        self.identity.as_ref().is_some_and(|identity| identity.is_player)
    }

    /// Whether the host counts on it, so that the runtime must not remove it.
    pub fn is_held(&self) -> bool {
        let is_essential = self.identity.as_ref().is_some_and(|identity| identity.is_essential);
        let is_in_a_quest =
            self.living.as_ref().is_some_and(|living| !living.overrides().is_empty());
        is_essential
            || is_in_a_quest
            || self.berth().is_some()
            || self.lease().is_some()
            || self.hosted().is_some()
    }

    /// Whether physics, or death, has the say.
    pub(super) fn is_incapacitated(&self) -> bool {
        self.vitals.footing != Footing::Steady
            || self.rank(Channel::Primary).is_some_and(|rank| rank.origin == Origin::Physical)
    }

    /// When its lease, one of its requests or a reservation next runs out, or its routine or the decay of its awareness is due.
    pub fn alarm(&self) -> Tick {
        let deadlines = self.asks().iter().map(|ask| ask.deadline);
        let reservations = self.holdings.iter().filter_map(|holding| holding.kept_until);
        deadlines
            .chain(reservations)
            .chain(self.lease().map(|lease| lease.until))
            .chain(self.living.as_ref().map(|living| living.alarm))
            .chain(self.awareness().map(|it| it.alarm))
            .min()
            .unwrap_or(Tick::NEVER)
    }

    /// Whether its alarm is only for a look at its routine, which nobody awaits.
    pub fn has_only_a_chore(&self) -> bool {
        self.living.is_some()
            && self.ties.is_none()
            && self.awareness().is_none()
            && self.holdings.iter().all(|holding| holding.kept_until.is_none())
            && !self.is_held()
    }

    pub fn task(&self, key: TaskKey) -> Option<&OpenTask> {
        self.tasks.iter().find(|task| task.key == key)
    }

    pub(crate) fn edit_task(&mut self, key: TaskKey, turn: &mut Turn) -> Option<&mut OpenTask> {
        self.edit(turn).tasks.iter_mut().find(|task| task.key == key)
    }

    /// That of whatever runs on a channel.
    pub(super) fn rank(&self, channel: Channel) -> Option<Rank> {
        self.task(TaskKey::root(channel)).map(|task| task.warrant.rank)
    }

    /// Returns its index.
    pub(super) fn open_task(
        &mut self,
        name: Tag,
        key: TaskKey,
        warrant: Warrant,
        turn: &mut Turn,
    ) -> usize {
        let at = self.tasks.partition_point(|task| task.key < key);
        self.edit(turn).tasks.reserve_exact(1);
        self.tasks
            .insert(at, OpenTask { name, key, started: turn.now, expected: Tick::NEVER, warrant });
        turn.tell_host(What::TaskStarted {
            task: name,
            channel: key.channel(),
            origin: warrant.rank.origin,
        });
        at
    }

    /// Ends the task at this index: the one path by which claims, movement, requests and orders
    /// are let go.
    pub(super) fn close_task(&mut self, at: usize, exit: &Exit, claims: ClaimEnd, turn: &mut Turn) {
        let OpenTask { name, key, warrant, .. } = self.edit(turn).tasks.remove(at);
        self.release(|holding| holding.task == Some(key), claims, turn);
        self.close_intent(key, NotReady::Closed, turn);
        self.withdraw(|ask| ask.task == key, turn);
        self.forget_task(key, turn);
        self.stop_driving(key, turn);
        turn.effects.sides.retain(|&(owner, ..)| owner != key);
        // One who is barred goes another way, or fails there.
        let is_turned_back = name == Tag::new(TRAVERSE)
            && exit.outcome == Outcome::Failed
            && exit.reason == "jammed";
        turn.effects.trips[1] += u8::from(is_turned_back);
        turn.tell_host(What::TaskEnded { task: name, channel: key.channel(), exit: exit.clone() });
        if let Some((ticket, applied)) = warrant.order {
            turn.tell_host(What::Finished { ticket, applied, exit: exit.clone() });
        }
    }
}
