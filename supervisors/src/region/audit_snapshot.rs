//! Copies what the audit needs out of one agent, and checks the invariants that concern only that
//! agent.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::{claims::HeldClaim, npc::NpcRecord};
use townsfolk_messages::{
    AgentId, AgentKind, Tick, channel::TaskKey, grant_table::GrantTable, perception::AlertTarget,
};
use townsfolk_world::bodies::{Bodies, Pose};

use crate::{
    ledger::Ledger,
    mail::ClaimBacklog,
    region::{Agent, AgentSlot, LifecycleState, MigratingAgent},
};

/// An invariant that one agent breaks. Its text follows the agent's id in a `violation` event.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, thiserror::Error)]
pub enum AgentViolation {
    #[error("has no task")]
    NoTask,
    #[error("runs a task while unloaded")]
    TaskWhileUnloaded,
    #[error("waits with no deadline")]
    NoDeadline,
    #[error("missed its timer")]
    MissedTimer,
    #[error("holds a claim for a task that has ended")]
    OrphanedClaim,
    #[error("has no body at a finite position")]
    NoBody,
    #[error("disagrees with its ledger")]
    LedgerMismatch,
    #[error("is in two seats")]
    TwoSeats,
    #[error("drives for a task that has ended")]
    OrphanedDrive,
    #[error("holds a claim though it is dead")]
    ClaimWhileDead,
    #[error("keeps a seat for a mission that has ended")]
    OrphanedKeptSeat,
    #[error("has a request for a task that has ended")]
    OrphanedRequest,
    #[error("disagrees with its body about who moves it")]
    BodyHostMismatch,
}

/// One agent's claims, tasks, timers and position at the end of a tick.
#[derive(Serialize, Deserialize)]
pub struct AuditSnapshot {
    pub id: AgentId,
    pub lifecycle: LifecycleState,
    kind: AgentKind,
    /// The members of the alert, if the agent is an alert proxy.
    pub alert_members: Vec<AgentId>,
    /// The target of the alert that a person believes it is a member of.
    pub joined_alert: Option<AlertTarget>,
    /// When the agent's timer runs out.
    pub wake_at: Tick,
    /// The tasks that the person's record lists as running.
    pub tasks: Vec<TaskKey>,
    /// The claims that the agent holds, according to its own record.
    pub held_claims: Vec<HeldClaim>,
    /// The grants that the agent has made, according to its own table. Only owners have one.
    pub own_grants: Option<GrantTable>,
    /// The grants that the agent has made, according to the ledger.
    pub ledger_grants: Option<GrantTable>,
    /// The position of the agent's body, if it has one.
    pub position: Option<Vec3>,
    /// The number of claims that wait for the agent to handle them.
    pub backlog_len: usize,
    /// The violations that were found in a person's record when the snapshot was taken.
    record_violations: Vec<AgentViolation>,
    /// When the person's alarm is due.
    alarm_at: Tick,
    /// Whether that alarm is only for a look at the person's routine.
    has_routine_alarm: bool,
}

impl AuditSnapshot {
    fn new(
        slot: &AgentSlot,
        ledger: Option<&GrantTable>,
        pose: Option<&Pose>,
        backlog_len: usize,
    ) -> Self {
        let (tasks, held_claims, own_grants) = match &slot.agent {
            Agent::Npc(npc) => (
                npc.record.tasks.iter().map(|task| task.key).collect(),
                npc.record.claims.to_vec(),
                None,
            ),
            Agent::Cluster(cluster) => (Vec::new(), Vec::new(), Some(cluster.grant_table.clone())),
            Agent::Commons(commons) => (Vec::new(), Vec::new(), Some(commons.grant_table.clone())),
            Agent::Vehicle(vehicle) => (Vec::new(), Vec::new(), Some(vehicle.grant_table.clone())),
            Agent::Alert(_) => Default::default(),
        };
        let &AgentSlot { id, lifecycle, wake_at, .. } = slot;
        let position = pose.map(|pose| pose.position);
        let alert_members = if let Agent::Alert(alert) = &slot.agent {
            alert.state.members.keys().copied().collect()
        } else {
            Vec::new()
        };
        Self {
            id,
            lifecycle,
            kind: slot.agent.kind(),
            alert_members,
            joined_alert: slot.agent.npc().and_then(|npc| npc.record.awareness()?.joined_alert),
            wake_at,
            tasks,
            held_claims,
            own_grants,
            ledger_grants: ledger.cloned(),
            position,
            backlog_len,
            record_violations: slot
                .agent
                .npc()
                .map(|npc| record_violations(&npc.record, pose))
                .unwrap_or_default(),
            alarm_at: slot.agent.alarm(),
            has_routine_alarm: slot
                .agent
                .npc()
                .is_some_and(|npc| npc.record.has_only_routine_alarm()),
        }
    }

    pub fn of_agent(
        slot: &AgentSlot,
        backlog: &ClaimBacklog,
        ledger: &Ledger,
        bodies: &Bodies,
    ) -> Self {
        let id = slot.id;
        Self::new(slot, ledger.grants_of(id), bodies.pose(id), backlog.len_of(id))
    }

    pub fn of_migrating_agent(
        MigratingAgent { slot, body, account, backlog }: &MigratingAgent,
    ) -> Self {
        let grants = account.as_ref().map(|account| &account.grants);
        let pose = body.as_ref().map(|body| &body.pose);
        Self::new(slot, grants, pose, backlog.len())
    }

    pub fn grants_in_ledger(&self) -> u64 {
        self.ledger_grants.iter().flat_map(GrantTable::grants).count() as u64
    }

    /// Returns the invariants that this agent breaks at the end of tick `now`. If `is_rationed`, a
    /// routine alarm may be overdue.
    pub fn violations(&self, now: Tick, is_rationed: bool) -> impl Iterator<Item = AgentViolation> {
        let alarm = if is_rationed && self.has_routine_alarm { Tick::NEVER } else { self.alarm_at };
        let is_person = self.kind == AgentKind::Person;
        let is_awake = self.lifecycle != LifecycleState::Dormant;
        let is_orphan = |held: &HeldClaim| {
            held.task.map_or(
                held.grant.is_some() && held.kept_until.is_none() && !held.is_vehicle_seat(),
                |task| !self.tasks.contains(&task),
            )
        };
        [
            (
                is_person && is_awake && !self.tasks.contains(&TaskKey::PRIMARY),
                AgentViolation::NoTask,
            ),
            (!is_awake && !self.tasks.is_empty(), AgentViolation::TaskWhileUnloaded),
            (is_person && is_awake && self.wake_at == Tick::NEVER, AgentViolation::NoDeadline),
            (self.wake_at.min(alarm) <= now, AgentViolation::MissedTimer),
            (self.held_claims.iter().any(is_orphan), AgentViolation::OrphanedClaim),
            (is_person && !self.position.is_some_and(Vec3::is_finite), AgentViolation::NoBody),
            (
                self.lifecycle == LifecycleState::Running && self.own_grants != self.ledger_grants,
                AgentViolation::LedgerMismatch,
            ),
        ]
        .into_iter()
        .filter_map(|(is_wrong, violation)| is_wrong.then_some(violation))
        .chain(self.record_violations.iter().copied())
    }
}

/// Checks a person's seats, leases, requests and body against the rest of its record.
fn record_violations(record: &NpcRecord, pose: Option<&Pose>) -> Vec<AgentViolation> {
    let keeps_a_seat = record.claims.iter().any(|held| held.kept_until == Some(Tick::NEVER));
    let checks = [
        (
            record.claims.iter().filter(|held| held.is_vehicle_seat()).count() > 1,
            AgentViolation::TwoSeats,
        ),
        (
            record
                .host_bindings
                .as_ref()
                .and_then(|bindings| bindings.drive_order)
                .is_some_and(|it| record.task(it.0).is_none()),
            AgentViolation::OrphanedDrive,
        ),
        (
            record.vitals.is_dead() && record.claims.iter().any(|held| held.grant.is_some()),
            AgentViolation::ClaimWhileDead,
        ),
        (keeps_a_seat && record.lease().is_none(), AgentViolation::OrphanedKeptSeat),
        (
            record.requests().iter().any(|request| record.task(request.task).is_none()),
            AgentViolation::OrphanedRequest,
        ),
        (
            pose.is_some_and(|pose| pose.is_hosted != record.hosted_since().is_some()),
            AgentViolation::BodyHostMismatch,
        ),
    ];
    checks.into_iter().filter_map(|(is_wrong, violation)| is_wrong.then_some(violation)).collect()
}
