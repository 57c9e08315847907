//! The audit, which checks the simulation's invariants and never changes its state.
//!
//! Every grant is recorded by its holder, by its owner and in the ledger, and the audit compares
//! the three. At every tick it checks the agents that have changed. A full audit also compares the
//! city's tables with the regions, and the running totals with a count of what exists.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use townsfolk_actors::directory::AgentSource;
use townsfolk_messages::{
    AgentId, RegionId, Tick,
    claim::{Grant, GrantId, Revoke},
    driving::Authority,
    mail::{ClusterMail, Envelope, Mail, NpcMail},
};

use crate::{
    city::CityState,
    region::{AuditSnapshot, LifecycleState, RegionCommand},
};

/// The number of ticks between full audits.
pub const FULL_AUDIT_INTERVAL_TICKS: u64 = 300;
/// The ticks for which a holder's record and the ledger may disagree. That is the time that mail
/// about a grant needs to go out and come back.
const GRACE_TICKS: u64 = 2;

/// Identifies a grant by its owner, the owner's id for it, and its holder.
type GrantKey = (AgentId, GrantId, AgentId);

/// Keeps a snapshot of every agent from tick to tick, and finds the violations among them.
#[derive(Default)]
pub struct Auditor {
    /// The newest snapshot of every agent.
    snapshots: BTreeMap<AgentId, AuditSnapshot>,
    /// The agents to check when the tick ends.
    changed_agents: Vec<AgentId>,
    /// The grants to check when the tick ends.
    touched_grants: Vec<GrantKey>,
    /// The grants that only the ledger or only the holder knows of, each with the tick at which
    /// that was first seen.
    one_sided_since: BTreeMap<GrantKey, Tick>,
    /// The violations that have been reported, so that a lasting one is reported only once.
    reported: BTreeSet<String>,
}

/// Returns the grants that an agent has made, according to the ledger, and those that it says it
/// holds.
fn grant_keys(snapshot: &AuditSnapshot) -> impl Iterator<Item = GrantKey> {
    let granted = snapshot.ledger_grants.iter().flat_map(|grants| grants.grants());
    let held =
        snapshot.held_claims.iter().filter_map(|held| Some((held.owner, held.grant?, snapshot.id)));
    granted.map(|(grant, entry)| (snapshot.id, grant, entry.holder)).chain(held)
}

impl Auditor {
    /// Stores new snapshots and drops those of `removed` agents. All that they touch is marked for
    /// the next check.
    pub fn record_snapshots(&mut self, snapshots: Vec<AuditSnapshot>, removed: &[AgentId]) {
        for snapshot in snapshots {
            self.changed_agents.push(snapshot.id);
            self.touched_grants.extend(grant_keys(&snapshot));
            let before = self.snapshots.insert(snapshot.id, snapshot);
            self.touched_grants.extend(before.iter().flat_map(grant_keys));
        }
        for before in removed.iter().filter_map(|id| self.snapshots.remove(id)) {
            self.touched_grants.extend(grant_keys(&before));
        }
    }

    /// Checks the agents and grants that have changed, and returns the new violations.
    /// `is_rationed` says that routine alarms may run late, as they do in a large world.
    pub fn audit_changes(&mut self, now: Tick, is_rationed: bool) -> Vec<String> {
        let mut found = Vec::new();
        for snapshot in self.changed_agents.drain(..).filter_map(|id| self.snapshots.get(&id)) {
            found.extend(
                snapshot
                    .violations(now, is_rationed)
                    .map(|problem| format!("{} {problem}", snapshot.id)),
            );
        }
        for key in std::mem::take(&mut self.touched_grants) {
            found
                .extend((!self.has_consistent_progress(key)).then(|| self.describe_violation(key)));
            if self.is_in_ledger(key) == self.is_held(key) {
                self.one_sided_since.remove(&key);
            } else {
                self.one_sided_since.entry(key).or_insert(now);
            }
        }
        let overdue =
            self.one_sided_since.iter().filter(|&(_, &since)| now.since(since) >= GRACE_TICKS);
        found.extend(overdue.map(|(&key, _)| self.describe_violation(key)));
        self.retain_unreported(found)
    }

    /// Checks the whole town, and returns the new violations. `regions` holds every agent's
    /// snapshot, by region id.
    pub fn audit_all(
        &mut self,
        regions: Vec<Vec<AuditSnapshot>>,
        city: &CityState,
        is_rationed: bool,
    ) -> Vec<String> {
        let mut found = check_directory(&regions, city);
        let snapshots: Vec<_> = regions.into_iter().flatten().collect();
        found.extend(check_totals(&snapshots, city));
        found.extend(check_alert_memberships(&snapshots, city));
        found.extend(check_vehicles(&snapshots, city));
        let present: BTreeSet<_> = snapshots.iter().map(|snapshot| snapshot.id).collect();
        let gone: Vec<_> =
            self.snapshots.keys().copied().filter(|id| !present.contains(id)).collect();
        self.record_snapshots(snapshots, &gone);
        let mut found = self.retain_unreported(found);
        found.extend(self.audit_changes(city.tick, is_rationed));
        let on_the_way = grants_in_the_mail(city);
        let stranded = self.one_sided_since.keys().filter(|key| !on_the_way.contains(key));
        found.extend(
            self.retain_unreported(stranded.map(|&key| self.describe_violation(key)).collect()),
        );
        found
    }

    /// Whether the holder and the ledger agree on how far a grant has got. Mail takes time, so the
    /// holder may be ahead in knowing that it occupies the slot, and the ledger in knowing that the
    /// grant is revoked.
    fn has_consistent_progress(&self, (owner, grant, holder): GrantKey) -> bool {
        let grants = self.snapshots.get(&owner).and_then(|owner| owner.ledger_grants.as_ref());
        let entry = grants.and_then(|grants| grants.entry(grant));
        let mut held_claims =
            self.snapshots.get(&holder).into_iter().flat_map(|holder| &holder.held_claims);
        let held = held_claims.find(|held| (held.owner, held.grant) == (owner, Some(grant)));
        entry.zip(held).is_none_or(|(entry, held)| {
            (held.is_occupied || !entry.is_occupied)
                && (entry.revoke_by.is_some() || !held.is_revoked)
        })
    }

    fn is_in_ledger(&self, key: GrantKey) -> bool {
        self.snapshots
            .get(&key.0)
            .and_then(|owner| owner.ledger_grants.as_ref()?.entry(key.1))
            .is_some_and(|entry| entry.holder == key.2)
    }

    /// Whether the holder's own record has this grant.
    fn is_held(&self, key: GrantKey) -> bool {
        self.snapshots
            .get(&key.2)
            .is_some_and(|holder| grant_keys(holder).any(|other| other == key))
    }

    fn describe_violation(
        &self,
        key @ (owner, GrantId { slot, sequence }, holder): GrantKey,
    ) -> String {
        let problem = match (self.is_in_ledger(key), self.snapshots.contains_key(&holder)) {
            (true, false) => "outlives its holder",
            (true, true) if self.is_held(key) => "is at another stage than its holder says",
            (true, true) => "is unknown to its holder",
            (false, _) => "is held but not in the ledger",
        };
        format!("grant {sequence} of {owner}, slot {slot}, to {holder} {problem}")
    }

    /// Returns the violations that have not been reported before, and marks them as reported.
    fn retain_unreported(&mut self, mut found: Vec<String>) -> Vec<String> {
        found.retain(|violation| self.reported.insert(violation.clone()));
        found
    }
}

/// Returns the grants for which a grant, a revocation or a release is in the mail.
fn grants_in_the_mail(city: &CityState) -> BTreeSet<GrantKey> {
    let mail = city.inbound.iter().flat_map(|inbound| &inbound.mail).flatten();
    mail.filter_map(|&Envelope { to, from, ref mail, .. }| match mail {
        Mail::Npc(NpcMail::Grant(Grant { grant, .. }) | NpcMail::Revoke(Revoke { grant, .. })) => {
            Some((from, *grant, to))
        }
        Mail::Cluster(ClusterMail::Release(release)) => Some((to, release.grant, from)),
        _ => None,
    })
    .collect()
}

/// Checks that every agent is in exactly one region, and that the directory names that region.
fn check_directory(regions: &[Vec<AuditSnapshot>], city: &CityState) -> Vec<String> {
    let mut found = Vec::new();
    let mut present = BTreeSet::new();
    // A load into patched content removes agents from the directory between ticks. Their regions
    // remove them only in the next tick, so until then the two may disagree.
    let commands = city.inbound.iter().flat_map(|inbound| &inbound.commands);
    let despawning: BTreeSet<_> =
        commands
            .filter_map(|it| {
                if let RegionCommand::Despawn { agent, .. } = it { Some(*agent) } else { None }
            })
            .collect();
    for (region, id) in
        regions.iter().enumerate().flat_map(|(r, all)| all.iter().map(move |s| (r, s.id)))
    {
        let is_misplaced = city.directory.holding_region(id).map(RegionId::index) != Some(region);
        if !present.insert(id) || is_misplaced && !despawning.contains(&id) {
            found.push(format!("{id} is in region {region}, and the directory says otherwise"));
        }
    }
    let missing =
        city.directory.ids().filter(|(id, source)| source.is_some() && !present.contains(id));
    found.extend(missing.map(|(id, _)| format!("{id} is in the directory and in no region")));
    found
}

/// Compares the running totals of grants, tasks and messages with a count of those that exist.
fn check_totals(
    snapshots: &[AuditSnapshot],
    city: &CityState,
) -> impl Iterator<Item = String> + use<> {
    let totals = &city.totals;
    let sum = |count: fn(&AuditSnapshot) -> u64| snapshots.iter().map(count).sum::<u64>();
    let in_flight =
        city.inbound.iter().flat_map(|inbound| &inbound.mail).map(Vec::len).sum::<usize>();
    let settled = totals.delivered + totals.merged + totals.dropped + totals.dead;
    [
        (
            "grants",
            totals.claims_granted,
            totals.claims_ended
                + sum(AuditSnapshot::grants_in_ledger)
                + city.parts.traffic.grants(),
        ),
        ("tasks", totals.tasks_started, totals.tasks_ended + sum(|s| s.tasks.len() as u64)),
        ("messages", totals.sent, settled + in_flight as u64 + sum(|s| s.backlog_len as u64)),
    ]
    .into_iter()
    .filter(|(_, begun, found)| begun != found)
    .map(|(name, begun, found)| {
        format!("the count of {name} is out by {}", i128::from(begun) - i128::from(found))
    })
}

/// Compares the city's table of alerts with what each person and each alert proxy has recorded.
fn check_alert_memberships(snapshots: &[AuditSnapshot], city: &CityState) -> Vec<String> {
    let mail = city.inbound.iter().flat_map(|inbound| &inbound.mail).flatten();
    let awaiting_news: BTreeSet<_> =
        mail.filter(|it| matches!(it.mail, Mail::Alert(_))).map(|it| it.to).collect();
    let wrong = snapshots.iter().filter_map(|it| match city.parts.alerts.open().get(&it.id) {
        None if it.joined_alert.is_some() != city.parts.alerts.proxy_of_member(it.id).is_some() => {
            Some((it.id, "disagrees with the city about being in an alert"))
        }
        Some(open)
            if open.members == 0
                || city.parts.alerts.proxy_for_target(open.target) != Some(it.id) =>
        {
            Some((it.id, "is a proxy that has no member, or not the one for its target"))
        }
        Some(open)
            if !awaiting_news.contains(&it.id)
                && (it.alert_members.len() != open.members as usize
                    || it.alert_members.iter().any(|&member| {
                        city.parts.alerts.proxy_of_member(member) != Some(it.id)
                    })) =>
        {
            Some((it.id, "disagrees with the city about its members"))
        }
        _ => None,
    });
    wrong.map(|(id, problem)| format!("{id} {problem}")).collect()
}

/// Checks that the traffic and the directory have the same vehicles, and that each vehicle's seats
/// and driver match its ledger, and its claims those of the junctions.
fn check_vehicles(snapshots: &[AuditSnapshot], city: &CityState) -> Vec<String> {
    let actors: BTreeMap<_, _> = snapshots
        .iter()
        .filter(|it| city.directory.source(it.id) == Some(AgentSource::Vehicle))
        .map(|it| (it.id, it))
        .collect();
    let bodiless = actors
        .keys()
        .filter(|&&id| city.parts.traffic.get(id).is_none())
        .map(|&id| (id, "is a vehicle with no body"));
    let wrong = city.parts.traffic.bodies().map(|it| &it.record).filter_map(|car| {
        let Some(actor) = actors.get(&car.id) else {
            return Some((car.id, "is in the traffic, and is no vehicle"));
        };
        let seats = actor
            .ledger_grants
            .iter()
            .flat_map(|grants| &grants.entries)
            .map(|entry| entry.map(|it| (it.holder, it.is_occupied)));
        let has_a_driver = car.drive_command.has_a_driver();
        let checks = [
            (
                actor.lifecycle == LifecycleState::Running
                    && !seats.eq(car.drive_command.seats.iter().copied()),
                "carries others than its ledger says",
            ),
            (
                car.drive_command.authority == Authority::Driver && !has_a_driver,
                "obeys a driver who is not at the wheel",
            ),
            (!car.kinematics.position.is_finite(), "is at no finite position"),
        ];
        checks.into_iter().find(|it| it.0).map(|it| (car.id, it.1))
    });
    let unmatched = city.parts.traffic.unmatched_claims().into_iter();
    let unmatched = unmatched.map(|id| (id, "disagrees with a junction about its grants"));
    bodiless.chain(wrong).chain(unmatched).map(|(id, problem)| format!("{id} {problem}")).collect()
}
