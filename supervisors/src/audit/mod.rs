//! The audit: it compares the holder's, the owner's and the ledger's records of every claim, and
//! balances the counts of mail, tasks and agents. It reads the simulation and never changes it.

mod statement;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use townsfolk_actors::directory::Source;
use townsfolk_messages::{
    AgentId, RegionId, Tick,
    claim::{Grant, GrantId, Revoke},
    driving::Authority,
    mail::{ClusterMail, Envelope, Mail, NpcMail},
    vehicle::WHEEL,
};

use crate::{
    city::CityState,
    region::{Directive, Life},
};

pub use statement::Statement;

/// Ticks between audits of everything.
pub const FULL_EVERY: u64 = 300;
/// Ticks by which a holder's record and the ledger must agree: a grant's way out and back.
const GRACE: u64 = 2;

/// A grant: its owner, its id there, and its holder.
type Key = (AgentId, GrantId, AgentId);

#[derive(Default)]
pub struct Auditor {
    /// The newest statement of every agent.
    known: BTreeMap<AgentId, Statement>,
    /// Agents and grants to look at when the tick ends.
    changed: Vec<AgentId>,
    touched: Vec<Key>,
    /// Grants that only one side knows of, and since when.
    one_sided: BTreeMap<Key, Tick>,
    /// What has been reported, so that a lasting violation counts once.
    reported: BTreeSet<String>,
}

fn keys(statement: &Statement) -> impl Iterator<Item = Key> {
    let granted = statement.ledger.iter().flat_map(|book| book.grants());
    let held =
        statement.holdings.iter().filter_map(|held| Some((held.owner, held.grant?, statement.id)));
    granted.map(|(grant, entry)| (statement.id, grant, entry.holder)).chain(held)
}

impl Auditor {
    pub fn note(&mut self, statements: Vec<Statement>, removed: &[AgentId]) {
        for statement in statements {
            self.changed.push(statement.id);
            self.touched.extend(keys(&statement));
            let before = self.known.insert(statement.id, statement);
            self.touched.extend(before.iter().flat_map(keys));
        }
        for before in removed.iter().filter_map(|id| self.known.remove(id)) {
            self.touched.extend(keys(&before));
        }
    }

    /// The new violations among what has changed.
    pub fn review_changes(&mut self, now: Tick, is_rationed: bool) -> Vec<String> {
        let mut found = Vec::new();
        for statement in self.changed.drain(..).filter_map(|id| self.known.get(&id)) {
            found.extend(
                statement.faults(now, is_rationed).map(|fault| format!("{} {fault}", statement.id)),
            );
        }
        for key in std::mem::take(&mut self.touched) {
            found.extend((!self.is_consistent(key)).then(|| self.describe(key)));
            if self.is_in_ledger(key) == self.is_held(key) {
                self.one_sided.remove(&key);
            } else {
                self.one_sided.entry(key).or_insert(now);
            }
        }
        let overdue = self.one_sided.iter().filter(|&(_, &since)| now.since(since) >= GRACE);
        found.extend(overdue.map(|(&key, _)| self.describe(key)));
        self.keep_new(found)
    }

    /// The new violations in the whole town. `regions` holds every agent's statement, by region.
    pub fn review_all(
        &mut self,
        regions: Vec<Vec<Statement>>,
        city: &CityState,
        is_rationed: bool,
    ) -> Vec<String> {
        let mut found = Vec::new();
        let mut present = BTreeSet::new();
        // A load into patched content strikes these out between ticks, and their regions hear in the next.
        let directives = city.inbound.iter().flat_map(|inbound| &inbound.directives);
        let dismissed: BTreeSet<_> = directives
            .filter_map(
                |it| if let Directive::Despawn { agent, .. } = it { Some(*agent) } else { None },
            )
            .collect();
        for (region, id) in
            regions.iter().enumerate().flat_map(|(r, all)| all.iter().map(move |s| (r, s.id)))
        {
            let is_astray = city.directory.home(id).map(RegionId::index) != Some(region);
            if !present.insert(id) || is_astray && !dismissed.contains(&id) {
                found.push(format!("{id} is in region {region}, and the directory says otherwise"));
            }
        }
        let missing =
            city.directory.ids().filter(|(id, source)| source.is_some() && !present.contains(id));
        found.extend(missing.map(|(id, _)| format!("{id} is in the directory and in no region")));
        let statements: Vec<_> = regions.into_iter().flatten().collect();
        found.extend(balance(&statements, city));
        found.extend(memberships(&statements, city));
        found.extend(vehicles(&statements, city));
        let gone: Vec<_> = self.known.keys().copied().filter(|id| !present.contains(id)).collect();
        self.note(statements, &gone);
        let mut found = self.keep_new(found);
        found.extend(self.review_changes(city.tick, is_rationed));
        let on_the_way = grants_in_the_mail(city);
        let stranded = self.one_sided.keys().filter(|key| !on_the_way.contains(key));
        found.extend(self.keep_new(stranded.map(|&key| self.describe(key)).collect()));
        found
    }

    /// The holder is the first to know that it has arrived, and the owner that it has revoked.
    fn is_consistent(&self, (owner, grant, holder): Key) -> bool {
        let book = self.known.get(&owner).and_then(|owner| owner.ledger.as_ref());
        let entry = book.and_then(|book| book.entry(grant));
        let mut holdings = self.known.get(&holder).into_iter().flat_map(|holder| &holder.holdings);
        let held = holdings.find(|held| (held.owner, held.grant) == (owner, Some(grant)));
        entry.zip(held).is_none_or(|(entry, held)| {
            (held.is_occupied || !entry.is_occupied)
                && (entry.revoke_by.is_some() || !held.is_revoked)
        })
    }

    fn is_in_ledger(&self, key: Key) -> bool {
        self.known
            .get(&key.0)
            .and_then(|owner| owner.ledger.as_ref()?.entry(key.1))
            .is_some_and(|entry| entry.holder == key.2)
    }

    fn is_held(&self, key: Key) -> bool {
        self.known.get(&key.2).is_some_and(|holder| keys(holder).any(|other| other == key))
    }

    fn describe(&self, key @ (owner, GrantId { slot, sequence }, holder): Key) -> String {
        let problem = match (self.is_in_ledger(key), self.known.contains_key(&holder)) {
            (true, false) => "outlives its holder",
            (true, true) if self.is_held(key) => "is at another stage than its holder says",
            (true, true) => "is unknown to its holder",
            (false, _) => "is held but not in the ledger",
        };
        format!("grant {sequence} of {owner}, slot {slot}, to {holder} {problem}")
    }

    fn keep_new(&mut self, mut found: Vec<String>) -> Vec<String> {
        found.retain(|violation| self.reported.insert(violation.clone()));
        found
    }
}

/// The grants about which one side's word is on its way to the other.
fn grants_in_the_mail(city: &CityState) -> BTreeSet<Key> {
    let mail = city.inbound.iter().flat_map(|inbound| &inbound.lanes).flatten();
    mail.filter_map(|&Envelope { to, from, ref mail, .. }| match mail {
        Mail::Npc(NpcMail::Grant(Grant { grant, .. }) | NpcMail::Revoke(Revoke { grant, .. })) => {
            Some((from, *grant, to))
        }
        Mail::Cluster(ClusterMail::Release(release)) => Some((to, release.grant, from)),
        _ => None,
    })
    .collect()
}

/// Compares each running total with a count of what is there.
fn balance(statements: &[Statement], city: &CityState) -> impl Iterator<Item = String> + use<> {
    let totals = &city.totals;
    let sum = |count: fn(&Statement) -> u64| statements.iter().map(count).sum::<u64>();
    let in_flight =
        city.inbound.iter().flat_map(|inbound| &inbound.lanes).map(Vec::len).sum::<usize>();
    let settled = totals.delivered + totals.merged + totals.dropped + totals.dead;
    [
        (
            "grants",
            totals.claims_granted,
            totals.claims_ended + sum(Statement::grants_in_ledger) + city.traffic.grants(),
        ),
        ("tasks", totals.tasks_started, totals.tasks_ended + sum(|s| s.tasks.len() as u64)),
        ("messages", totals.sent, settled + in_flight as u64 + sum(|s| s.waiting as u64)),
    ]
    .into_iter()
    .filter(|(_, begun, found)| begun != found)
    .map(|(what, begun, found)| {
        format!("the count of {what} is out by {}", i128::from(begun) - i128::from(found))
    })
}

/// Compares the city's table of alerts with what each person and each proxy says.
fn memberships(statements: &[Statement], city: &CityState) -> Vec<String> {
    let mail = city.inbound.iter().flat_map(|inbound| &inbound.lanes).flatten();
    let awaiting_news: BTreeSet<_> =
        mail.filter(|it| matches!(it.mail, Mail::Alert(_))).map(|it| it.to).collect();
    let wrong = statements.iter().filter_map(|it| match city.alerts.open.get(&it.id) {
        None if it.joined.is_some() != city.alerts.proxy_of(it.id).is_some() => {
            Some((it.id, "disagrees with the city about being in an alert"))
        }
        Some(open) if open.members == 0 || city.alerts.proxy_for(open.target) != Some(it.id) => {
            Some((it.id, "is a proxy that has no member, or not the one for its target"))
        }
        Some(open)
            if !awaiting_news.contains(&it.id)
                && (it.members.len() != open.members as usize
                    || it
                        .members
                        .iter()
                        .any(|&member| city.alerts.proxy_of(member) != Some(it.id))) =>
        {
            Some((it.id, "disagrees with the city about its members"))
        }
        _ => None,
    });
    wrong.map(|(id, fault)| format!("{id} {fault}")).collect()
}

/// Compares the traffic's vehicles with the directory's, and each one's seats and authority with its ledger.
fn vehicles(statements: &[Statement], city: &CityState) -> Vec<String> {
    let actors: BTreeMap<_, _> = statements
        .iter()
        .filter(|it| city.directory.source(it.id) == Some(Source::Vehicle))
        .map(|it| (it.id, it))
        .collect();
    let bodiless = actors
        .keys()
        .filter(|&&id| city.traffic.get(id).is_none())
        .map(|&id| (id, "is a vehicle with no body"));
    let wrong = city.traffic.cars().iter().filter_map(|car| {
        let Some(actor) = actors.get(&car.id) else {
            return Some((car.id, "is in the traffic, and is no vehicle"));
        };
        let seats = actor
            .ledger
            .iter()
            .flat_map(|book| &book.entries)
            .map(|entry| entry.map(|it| (it.holder, it.is_occupied)));
        let has_a_driver = car.helm.has_stand_in || car.helm.occupants().any(|it| it.0 == WHEEL);
        let checks = [
            (
                actor.life == Life::Running && !seats.eq(car.helm.seats.iter().copied()),
                "carries others than its ledger says",
            ),
            (
                car.helm.authority == Authority::Driver && !has_a_driver,
                "obeys a driver who is not at the wheel",
            ),
            (!car.stance.position.is_finite(), "is at no finite position"),
        ];
        checks.into_iter().find(|it| it.0).map(|it| (car.id, it.1))
    });
    bodiless.chain(wrong).map(|(id, fault)| format!("{id} {fault}")).collect()
}
