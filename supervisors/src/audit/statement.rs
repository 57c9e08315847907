//! What one agent, and the ledger, say of it.

use glam::Vec3;
use townsfolk_actors::{
    claims::{Book, Holding},
    npc::Record,
};
use townsfolk_messages::{AgentId, AgentKind, Tick, channel::TaskKey, perception::AlertTarget};
use townsfolk_world::bodies::{Bodies, Pose};

use crate::{
    ledger::Ledger,
    region::{Agent, Life, Resident, Residents, Traveller},
};

pub struct Statement {
    pub id: AgentId,
    pub life: Life,
    kind: AgentKind,
    /// A proxy's members, or the target of the alert that a person takes itself for a member of.
    pub members: Vec<AgentId>,
    pub joined: Option<AlertTarget>,
    pub wake: Tick,
    pub tasks: Vec<TaskKey>,
    /// The holder's record.
    pub holdings: Vec<Holding>,
    /// The owner's record, if it is an owner.
    pub own_book: Option<Book>,
    /// The ledger's record.
    pub ledger: Option<Book>,
    pub position: Option<Vec3>,
    /// Its claims that wait to be handled.
    pub waiting: usize,
    /// What is wrong with its ties to the host.
    loose_ties: Vec<&'static str>,
    alarm: Tick,
    is_a_chore: bool,
}

impl Statement {
    fn new(
        resident: &Resident,
        ledger: Option<&Book>,
        pose: Option<&Pose>,
        waiting: usize,
    ) -> Self {
        let (tasks, holdings, own_book) = match &resident.agent {
            Agent::Npc(npc) => (
                npc.record.tasks.iter().map(|task| task.key).collect(),
                npc.record.holdings.to_vec(),
                None,
            ),
            Agent::Cluster(cluster) => (Vec::new(), Vec::new(), Some(cluster.book.clone())),
            Agent::Commons(commons) => (Vec::new(), Vec::new(), Some(commons.book.clone())),
            Agent::Vehicle(vehicle) => (Vec::new(), Vec::new(), Some(vehicle.book.clone())),
            Agent::Alert(_) => Default::default(),
        };
        let &Resident { id, life, wake, .. } = resident;
        let position = pose.map(|pose| pose.position);
        let members = if let Agent::Alert(alert) = &resident.agent {
            alert.dossier.members.keys().copied().collect()
        } else {
            Vec::new()
        };
        Self {
            id,
            life,
            kind: resident.agent.kind(),
            members,
            joined: resident.agent.npc().and_then(|npc| npc.record.awareness()?.joined),
            wake,
            tasks,
            holdings,
            own_book,
            ledger: ledger.cloned(),
            position,
            waiting,
            loose_ties: resident
                .agent
                .npc()
                .map(|npc| loose_ties(&npc.record, pose))
                .unwrap_or_default(),
            alarm: resident.agent.alarm(),
            is_a_chore: resident.agent.npc().is_some_and(|npc| npc.record.has_only_a_chore()),
        }
    }

    pub fn of_resident(
        resident: &Resident,
        residents: &Residents,
        ledger: &Ledger,
        bodies: &Bodies,
    ) -> Self {
        let id = resident.id;
        Self::new(resident, ledger.book(id), bodies.pose(id), residents.backlog.waiting(id))
    }

    pub fn of_traveller(Traveller { resident, body, account, waiting }: &Traveller) -> Self {
        let (book, pose) =
            (account.as_ref().map(|a| &a.book), body.as_ref().map(|body| &body.pose));
        Self::new(resident, book, pose, waiting.len())
    }

    pub fn grants_in_ledger(&self) -> u64 {
        self.ledger.iter().flat_map(Book::grants).count() as u64
    }

    /// What is wrong with it, taken by itself at the end of tick `now`. Chores that are rationed may be late.
    pub fn faults(&self, now: Tick, is_rationed: bool) -> impl Iterator<Item = &'static str> {
        let alarm = if is_rationed && self.is_a_chore { Tick::NEVER } else { self.alarm };
        let (is_person, is_awake) = (self.kind == AgentKind::Person, self.life != Life::Dormant);
        let is_orphan = |holding: &Holding| {
            holding.task.map_or(
                holding.grant.is_some() && holding.kept_until.is_none() && !holding.is_berth(),
                |task| !self.tasks.contains(&task),
            )
        };
        [
            (is_person && is_awake && !self.tasks.contains(&TaskKey::PRIMARY), "has no task"),
            (!is_awake && !self.tasks.is_empty(), "runs a task while unloaded"),
            (is_person && is_awake && self.wake == Tick::NEVER, "waits with no deadline"),
            (self.wake.min(alarm) <= now, "missed its timer"),
            (self.holdings.iter().any(is_orphan), "holds a claim for a task that has ended"),
            (
                is_person && !self.position.is_some_and(Vec3::is_finite),
                "has no body at a finite position",
            ),
            (
                self.life == Life::Running && self.own_book != self.ledger,
                "disagrees with its ledger",
            ),
        ]
        .into_iter()
        .filter_map(|(is_wrong, fault)| is_wrong.then_some(fault))
        .chain(self.loose_ties.iter().copied())
    }
}

fn loose_ties(record: &Record, pose: Option<&Pose>) -> Vec<&'static str> {
    let keeps_a_seat =
        record.holdings.iter().any(|holding| holding.kept_until == Some(Tick::NEVER));
    let checks = [
        (record.holdings.iter().filter(|held| held.is_berth()).count() > 1, "is in two seats"),
        (
            record
                .ties
                .as_ref()
                .and_then(|ties| ties.driving)
                .is_some_and(|it| record.task(it.0).is_none()),
            "drives for a task that has ended",
        ),
        (
            record.vitals.is_dead() && record.holdings.iter().any(|held| held.grant.is_some()),
            "holds a claim though it is dead",
        ),
        (keeps_a_seat && record.lease().is_none(), "keeps a seat for a mission that has ended"),
        (
            record.asks().iter().any(|ask| record.task(ask.task).is_none()),
            "has a request for a task that has ended",
        ),
        (
            pose.is_some_and(|pose| pose.is_hosted != record.hosted().is_some()),
            "disagrees with its body about who moves it",
        ),
    ];
    checks.into_iter().filter_map(|(is_wrong, fault)| is_wrong.then_some(fault)).collect()
}
