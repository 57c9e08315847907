//! A model of the town that is built from its events alone, as a game would build one.
//!
//! Each event must fit the model, and the model must agree with the town's frames and its audit.

use std::collections::{BTreeMap, BTreeSet};

use townsfolk::{AgentId, AgentKind, Event, EventKind, Frame, RequestId, Ticket};
use townsfolk_messages::{Random, fault::INJECTED};

/// The chance that a randomly drawn id is that of an agent who has been despawned.
const STALE_ID_CHANCE: f32 = 0.03;

/// The agents, commands, requests and claims that exist, according to the events so far.
#[derive(Default)]
pub struct EventModel {
    /// The living agents, by the name of their kind.
    alive: BTreeMap<&'static str, BTreeSet<AgentId>>,
    last_despawned: Option<AgentId>,
    quarantined: BTreeSet<AgentId>,
    /// A description of each command that has no result yet.
    pending_commands: BTreeMap<Ticket, String>,
    open_requests: BTreeSet<RequestId>,
    /// The holders of each slot. A slot with more than one is a violation.
    holders: BTreeMap<String, BTreeSet<AgentId>>,
    /// How many panics there have been, by the kind of actor or supervisor.
    panics: BTreeMap<&'static str, u64>,
}

fn kind_name(kind: AgentKind) -> &'static str {
    match kind {
        AgentKind::Person => "person",
        AgentKind::Cluster => "cluster",
        AgentKind::Alert => "alert",
        AgentKind::Vehicle => "vehicle",
        _ => "commons",
    }
}

impl EventModel {
    /// Notes a command that was sent, which must get exactly one result.
    pub fn expect_result(&mut self, ticket: Ticket, description: String) {
        self.pending_commands.insert(ticket, description);
    }

    pub fn pending_commands(&self) -> &BTreeMap<Ticket, String> {
        &self.pending_commands
    }

    pub fn quarantined(&self) -> &BTreeSet<AgentId> {
        &self.quarantined
    }

    pub fn panics(&self) -> &BTreeMap<&'static str, u64> {
        &self.panics
    }

    pub fn count_panic(&mut self, kind: &'static str) {
        *self.panics.entry(kind).or_default() += 1;
    }

    /// The living people, followed by the living vehicles.
    pub fn people_and_vehicles(&self) -> impl Iterator<Item = AgentId> {
        let kinds = [AgentKind::Person, AgentKind::Vehicle].into_iter();
        kinds.filter_map(|kind| self.alive.get(kind_name(kind))).flatten().copied()
    }

    pub fn open_requests(&self) -> impl Iterator<Item = RequestId> {
        self.open_requests.iter().copied()
    }

    pub fn is_alive(&self, id: AgentId) -> bool {
        self.alive.values().any(|all| all.contains(&id))
    }

    /// Draws a living agent of this kind. Now and then it returns a stale id instead.
    pub fn random_agent(&self, kind: AgentKind, random: &mut Random) -> Option<AgentId> {
        let all = self.alive.get(kind_name(kind)).filter(|all| !all.is_empty())?;
        let stale = self.last_despawned.filter(|_| random.chance(STALE_ID_CHANCE));
        stale.or_else(|| all.iter().nth(random.below(all.len())).copied())
    }

    /// Updates the model with an event. Returns a violation if the event does not fit the model.
    pub fn apply(&mut self, event: &Event) -> Option<String> {
        let problem = self.apply_kind(&event.kind, event.agent.unwrap_or(AgentId::from_bits(0)))?;
        let agent = event.agent.map_or(String::new(), |agent| format!(", {agent}"));
        Some(format!("tick {}{agent}: {problem}", event.tick.0))
    }

    fn apply_kind(&mut self, event: &EventKind, agent: AgentId) -> Option<String> {
        let require = |holds: bool, problem: &str| (!holds).then(|| problem.to_owned());
        match event {
            EventKind::Violation { description, .. } => Some(description.clone()),
            EventKind::Spawned { kind, .. } => {
                let is_new = self.alive.entry(kind_name(*kind)).or_default().insert(agent);
                require(is_new, "it was spawned twice")
            }
            EventKind::Despawned { kind, .. } => {
                self.last_despawned = Some(agent);
                self.quarantined.remove(&agent);
                let was_alive = self.alive.entry(kind_name(*kind)).or_default().remove(&agent);
                require(was_alive, "it went, and was not there")
            }
            EventKind::Restarted { kind, reason, .. } => {
                self.quarantined.remove(&agent);
                self.check_failure((reason == INJECTED).then(|| kind_name(*kind)), reason)
            }
            EventKind::Quarantined { kind, reason, .. } => {
                self.quarantined.insert(agent);
                self.check_failure(Some(kind_name(*kind)), reason)
            }
            EventKind::RegionRestarted { reason, .. } => self.check_failure(Some("region"), reason),
            EventKind::JunctionRestarted { reason, .. } => {
                self.check_failure(Some("junction"), reason)
            }
            EventKind::PartRestarted { reason, .. } => self.check_failure(Some("part"), reason),
            EventKind::PopulationRestarted => self.check_failure(Some("population"), INJECTED),
            EventKind::Finished { ticket, .. } => {
                require(self.pending_commands.remove(ticket).is_some(), "a command ended twice")
            }
            EventKind::Requested { request, .. } => {
                self.open_requests.insert(request.id);
                None
            }
            EventKind::RequestEnded { request, .. } => {
                require(self.open_requests.remove(request), "a request ended twice")
            }
            EventKind::ClaimGranted { slot, .. } => {
                let is_new = self.holders.entry(slot.to_string()).or_default().insert(agent);
                require(is_new, "it was granted what it held")
            }
            EventKind::ClaimEnded { slot, .. } => {
                let (slot, mut holders) =
                    self.holders.remove_entry(&slot.to_string()).unwrap_or_default();
                let was_held = holders.remove(&agent);
                self.holders.extend((!holders.is_empty()).then_some((slot, holders)));
                require(was_held, "a claim ended that was not granted")
            }
            _ => None,
        }
    }

    /// Counts a panic under `kind`, if one is given. Returns a violation if the simulator did not
    /// cause the failure.
    fn check_failure(&mut self, kind: Option<&'static str>, reason: &str) -> Option<String> {
        if let Some(kind) = kind {
            self.count_panic(kind);
        }
        (!reason.ends_with(INJECTED)).then(|| format!("a failure that was not injected: {reason}"))
    }

    /// Lists where the model disagrees with a frame, or with the audit's count of held claims.
    pub fn discrepancies(&self, frame: &Frame, claims_held: u64) -> Vec<String> {
        let present: BTreeSet<_> =
            frame.people().map(|it| it.id).chain(frame.vehicles().map(|it| it.id)).collect();
        let expected: BTreeSet<_> = self.people_and_vehicles().collect();
        let lost = expected.symmetric_difference(&present).map(|id| match present.contains(id) {
            true => format!("{id} is there, though no event says so"),
            false => format!("{id} is lost: it has gone with no event"),
        });
        let shared = self.holders.iter().filter(|it| it.1.len() > 1);
        let shared =
            shared.map(|(slot, holders)| format!("{slot} is granted to all of {holders:?}"));
        let granted = self.holders.values().map(|it| it.len() as u64).sum::<u64>();
        let count = (granted != claims_held).then(|| {
            format!("the events leave {granted} grants standing, and the ledgers {claims_held}")
        });
        lost.chain(shared).chain(count).collect()
    }
}
