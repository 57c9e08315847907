//! A frame's troubles: what has happened that would look stupid to a player.

use std::{cmp::Reverse, collections::BTreeMap, fmt};

use glam::Vec3;
use serde::Serialize;
use townsfolk_supervisors::troubles::LoggedTrouble;

use super::Frame;
use crate::{AgentId, Tick, TroubleKind};

/// A trouble is said to be at a place within this many metres.
const NEARBY: f32 = 30.0;

/// One thing that has gone wrong for an agent.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trouble {
    /// What kind of thing it is.
    pub kind: TroubleKind,
    /// The person or the vehicle.
    pub agent: AgentId,
    /// The agent's name, if it has one.
    pub name: Option<String>,
    /// Where the agent was.
    pub position: Vec3,
    /// The name of the nearest place within 30 m, if there is one.
    pub place: Option<String>,
    /// When it happened.
    pub tick: Tick,
    /// The cause, in a few words, such as `stuck` or `use_scenario: taken`.
    pub reason: String,
}

/// The troubles of one kind and reason, within one square of 32 m.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TroubleGroup {
    /// How many there have been.
    pub count: u64,
    /// The latest of them.
    pub latest: Trouble,
}

/// The troubles since the town was started or loaded. See [`Frame::troubles`].
#[derive(Clone, Copy)]
pub struct Troubles<'a>(&'a Frame);

impl Frame {
    /// Returns what has gone wrong so far. Looking for troubles does not change the town, and a save
    /// does not keep them.
    pub fn troubles(&self) -> Troubles<'_> {
        Troubles(self)
    }
}

impl Troubles<'_> {
    /// Returns how many troubles of a kind there have been.
    pub fn count(self, kind: TroubleKind) -> u64 {
        self.0.publication.troubles.count(kind)
    }

    /// Returns the count of every kind, by the kind's name.
    pub fn counts(self) -> BTreeMap<&'static str, u64> {
        TroubleKind::ALL.iter().map(|&kind| (kind.name(), self.count(kind))).collect()
    }

    /// Returns the latest 1,000 troubles, the newest first.
    pub fn recent(self) -> Vec<Trouble> {
        let mut all: Vec<_> =
            self.0.publication.troubles.recent().map(|it| self.describe(it)).collect();
        all.reverse();
        all
    }

    /// Returns up to `most` groups of troubles, the largest first. Fallbacks come last, because content
    /// often means them to happen.
    pub fn worst(self, most: usize) -> Vec<TroubleGroup> {
        let mut tallies: Vec<_> = self.0.publication.troubles.tallies().collect();
        tallies.sort_by_key(|(count, it)| (it.0.kind == TroubleKind::Fallback, Reverse(*count)));
        let worst = tallies.into_iter().take(most);
        worst.map(|(count, it)| TroubleGroup { count: *count, latest: self.describe(it) }).collect()
    }

    fn describe(self, logged: &LoggedTrouble) -> Trouble {
        let (incident, tick) = &**logged;
        let places = &self.0.static_data.world.places;
        let nearby = places.around(incident.position, NEARBY).into_iter().map(|id| places.get(id));
        let nearest = nearby.min_by_key(|it| it.position.distance(incident.position).to_bits());
        let name = incident.name.as_deref().or_else(|| self.0.name(incident.agent));
        Trouble {
            kind: incident.kind,
            agent: incident.agent,
            name: name.map(str::to_owned),
            position: incident.position,
            place: nearest.map(|it| it.name.clone()),
            tick: *tick,
            reason: incident.reason.to_string(),
        }
    }
}

impl fmt::Debug for Troubles<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.counts().fmt(f)
    }
}

impl fmt::Display for Trouble {
    /// Writes, for example, `failed_walk (stuck) at 12, -40, near well-bench: smith`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Vec3 { x, y, .. } = self.position;
        write!(f, "{} ({}) at {x:.0}, {y:.0}", self.kind.name(), self.reason)?;
        self.place.iter().try_for_each(|place| write!(f, ", near {place}"))?;
        match &self.name {
            Some(name) => write!(f, ": {name}"),
            None => write!(f, ": {}", self.agent),
        }
    }
}
