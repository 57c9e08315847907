//! The people in a region whom an NPC could take for a threat, indexed by faction on a uniform
//! grid.
//!
//! Each region publishes its targets at the end of a tick. A person who is not among them is never
//! looked at.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::geometry;
use townsfolk_messages::{
    AgentId, Tag,
    identity::Identity,
    perception::{Concealment, FactionMember},
};
use townsfolk_world::bodies::Pose;

/// The width of a grid cell, in metres.
const CELL_SIZE: f32 = 8.0;
/// A search that finds this many enemies in the cells next to the perceiver does not look farther
/// out.
const ENOUGH_CLOSE_ENEMIES: usize = 6;
/// The most targets that a search takes from one row of cells.
const MAX_TARGETS_PER_ROW: usize = 24;

/// The most bodies in one region that can be found. It is no more than an NPC remembers, so that nobody
/// finds the same ones again and again.
const MAX_BODIES: usize = 12;

/// What a perceiver needs to know about a person whom it may see.
#[derive(Serialize, Deserialize)]
pub struct PerceptionTarget {
    pub member: FactionMember,
    pub pose: Pose,
    pub concealment: Concealment,
    pub identity: Option<Arc<Identity>>,
    /// Whether the person is a keeper of order, such as a guard.
    pub keeps_order: bool,
    /// Whether the person lies dead or knocked out.
    #[serde(default)]
    pub is_a_body: bool,
    /// Whether the person has a weapon in hand.
    #[serde(default)]
    pub is_armed: bool,
    #[serde(default)]
    pub has_surrendered: bool,
    /// When the person last wounded another with a weapon, other than in defence.
    #[serde(default)]
    pub last_assault: Option<townsfolk_messages::Tick>,
}

impl PerceptionTarget {
    pub(super) fn is_player(&self) -> bool {
        self.identity.as_ref().is_some_and(|who| who.is_player)
    }
}

/// An entry of the grid index: a faction, a cell's row and column, and an index into the targets.
type FactionIndexEntry = (Tag, [i32; 2], u32);

/// The perception targets of one region.
#[derive(Serialize, Deserialize)]
pub struct PerceptionTargets {
    /// Every target that is conscious, sorted by agent id.
    all: Vec<PerceptionTarget>,
    /// The dead and the knocked out.
    #[serde(default)]
    bodies: Vec<PerceptionTarget>,
    /// The targets that have a faction, sorted by faction, then row, then column.
    by_faction: Vec<FactionIndexEntry>,
    /// The factions that have a target here.
    factions: Vec<Tag>,
    /// The indices in `all` of the players.
    players: Vec<u32>,
    /// The indices in `all` of the keepers of order.
    order_keepers: Vec<u32>,
}

/// The row and the column of the grid cell that contains a position.
fn cell(position: Vec2) -> [i32; 2] {
    [position.y, position.x].map(|metres| (metres / CELL_SIZE).floor() as i32)
}

impl PerceptionTargets {
    /// Indexes the targets, which must be sorted by agent id. Returns `None` if there are none.
    pub fn new(mut all: Vec<PerceptionTarget>) -> Option<Arc<Self>> {
        let bodies: Vec<_> = all.extract_if(.., |it| it.is_a_body).take(MAX_BODIES).collect();
        all.retain(|it| !it.is_a_body);
        let numbered = || all.iter().zip(0..);
        let mut by_faction: Vec<FactionIndexEntry> = numbered()
            .filter_map(|(it, at)| {
                Some((it.member.faction?, cell(it.pose.position.truncate()), at))
            })
            .collect();
        by_faction.sort_unstable();
        let factions = by_faction.chunk_by(|a, b| a.0 == b.0).map(|run| run[0].0).collect();
        let players = numbered().filter(|(it, _)| it.is_player()).map(|(_, at)| at).collect();
        let order_keepers = numbered().filter(|(it, _)| it.keeps_order).map(|(_, at)| at).collect();
        (!all.is_empty() || !bodies.is_empty())
            .then(|| Arc::new(Self { all, bodies, by_faction, factions, players, order_keepers }))
    }

    pub(crate) fn get(&self, agent: AgentId) -> Option<&PerceptionTarget> {
        self.all.binary_search_by_key(&agent, |it| it.member.agent).ok().map(|at| &self.all[at])
    }

    pub fn bodies(&self) -> &[PerceptionTarget] {
        &self.bodies
    }

    pub(crate) fn order_keepers(&self) -> impl Iterator<Item = &PerceptionTarget> {
        self.order_keepers.iter().map(|&at| &self.all[at as usize])
    }

    pub(crate) fn factions(&self) -> impl Iterator<Item = Tag> {
        self.factions.iter().copied()
    }

    pub(super) fn players(&self) -> impl Iterator<Item = &PerceptionTarget> {
        self.players.iter().map(|&at| &self.all[at as usize])
    }

    /// The members of a faction in the cells within `reach` metres of `centre`. A crowded row is
    /// only sampled.
    fn within(
        &self,
        faction: Tag,
        centre: Vec3,
        reach: f32,
    ) -> impl Iterator<Item = &PerceptionTarget> {
        let [low, high] = geometry::bounds([centre.truncate()], reach).map(cell);
        (low[0]..=high[0]).flat_map(move |row| {
            let start = |column| {
                self.by_faction.partition_point(|it| (it.0, it.1) < (faction, [row, column]))
            };
            let first = start(low[1]);
            let end = start(high[1] + 1);
            // If the row has too many targets, sample them evenly along it.
            self.by_faction[first..end]
                .iter()
                .step_by((end - first).div_ceil(MAX_TARGETS_PER_ROW).max(1))
                .map(|it| &self.all[it.2 as usize])
        })
    }

    /// Adds to `found` some members of a faction that are within about `reach` metres and for which
    /// `wanted` is true. It stops at the nearest cells if they hold enough, unless `is_thorough` is
    /// set. The work is bounded however many targets there are.
    pub(crate) fn collect_nearby<'a>(
        &'a self,
        faction: Tag,
        (centre, reach): (Vec3, f32),
        is_thorough: bool,
        wanted: impl Fn(&PerceptionTarget) -> bool,
        found: &mut Vec<&'a PerceptionTarget>,
    ) {
        let before = found.len();
        found.extend(
            self.within(faction, centre, reach.min(CELL_SIZE / 2.0)).filter(|it| wanted(it)),
        );
        if (is_thorough || found.len() - before < ENOUGH_CLOSE_ENEMIES) && reach > CELL_SIZE / 2.0 {
            found.truncate(before);
            found.extend(self.within(faction, centre, reach).filter(|it| wanted(it)));
        }
    }
}
