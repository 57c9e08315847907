//! Recognises the parts of one network in another.
//!
//! Ids are indices, so they shift when a road comes or goes. Each edge, junction group, sector,
//! signal plan and crossing therefore also has a *key*, which is a hash of what it is. Whatever has
//! the same key in two networks is the same thing, and the traffic on it goes on undisturbed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use townsfolk_world::roads::Roads;
use xxhash_rust::xxh3::Xxh3;

use super::{
    DrivingNetwork, SizeClass,
    conflicts::Conflicts,
    edges::{EdgeId, Edges},
    groups::Sectors,
    signal_plans::SignalPlans,
};

/// Hashes some numbers.
pub(super) fn key_of(words: impl IntoIterator<Item = u64>) -> u64 {
    let mut hasher = Xxh3::new();
    words.into_iter().for_each(|word| hasher.update(&word.to_le_bytes()));
    hasher.digest()
}

pub(super) fn bits(value: f32) -> u64 {
    value.to_bits().into()
}

/// The ids of one kind of part, sorted by their keys.
#[derive(Debug, Serialize, Deserialize)]
struct KeyedIds(Vec<(u64, u32)>);

impl FromIterator<(u64, u32)> for KeyedIds {
    fn from_iter<I: IntoIterator<Item = (u64, u32)>>(parts: I) -> Self {
        let mut parts = Vec::from_iter(parts);
        parts.sort_unstable();
        Self(parts)
    }
}

impl KeyedIds {
    /// Returns, for each of these ids, the id with the same key among the `new` ones.
    fn matched_with(&self, new: &Self) -> Vec<Option<u32>> {
        let count = self.0.iter().map(|it| it.1 as usize + 1).max().unwrap_or(0);
        let mut table = vec![None; count];
        let mut new = new.0.iter().peekable();
        for &(key, id) in &self.0 {
            while new.next_if(|it| it.0 < key).is_some() {}
            table[id as usize] = new.next_if(|it| it.0 == key).map(|it| it.1);
        }
        table
    }
}

/// The keys of all the parts of a network.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct NetworkKeys {
    edges: KeyedIds,
    groups: KeyedIds,
    sectors: KeyedIds,
    plans: KeyedIds,
    crossings: KeyedIds,
}

impl NetworkKeys {
    pub fn new(
        roads: &Roads,
        edges: &Edges,
        conflicts: &Conflicts,
        sectors: &Sectors,
        plans: &SignalPlans,
    ) -> Self {
        let edge_keys = Vec::from_iter((0..).zip(&edges.all).map(|(id, edge)| {
            let lane = roads.stable_id(edge.lane as usize);
            key_of([lane, bits(edge.start), bits(edge.length), edges.is_link(id).into()])
        }));
        let sector_keys =
            Vec::from_iter(sectors.all.iter().map(|it| key_of(it.centre.to_array().map(bits))));
        // A group is the same only if its vehicles meet in the same places.
        let mut groups = BTreeMap::<u32, u64>::new();
        for (id, edge) in (0..).zip(&edges.all) {
            let others = SizeClass::ALL.into_iter().flat_map(|class| conflicts.of(id, class));
            let others = others.flat_map(|it| {
                [edge_keys[it.other as usize], bits(it.span[0]), bits(it.span[1]), bits(it.lead)]
            });
            let own =
                [edge_keys[id as usize], bits(edge.speed), sector_keys[usize::from(edge.sector)]];
            *groups.entry(edge.group).or_default() ^= key_of(own.into_iter().chain(others));
        }
        let crossings = roads
            .crossings
            .iter()
            .map(|crossing| key_of(crossing.ends.iter().flat_map(|end| end.to_array().map(bits))));
        Self {
            groups: groups.into_iter().map(|(group, key)| (key, group)).collect(),
            edges: edge_keys.into_iter().zip(0..).collect(),
            sectors: sector_keys.into_iter().zip(0..).collect(),
            plans: plans.all.iter().map(|it| it.key).zip(0..).collect(),
            crossings: crossings.zip(0..).collect(),
        }
    }
}

/// Gives the ids of one network's parts in another. The default finds none of them.
#[derive(Default)]
pub struct Renumbering {
    edges: Vec<Option<u32>>,
    groups: Vec<Option<u32>>,
    sectors: Vec<Option<u32>>,
    plans: Vec<Option<u32>>,
    crossings: Vec<Option<u32>>,
    /// Whether each junction group of the new network is in the old one too.
    is_old_group: Vec<bool>,
}

fn find(table: &[Option<u32>], id: usize) -> Option<u32> {
    table.get(id).copied().flatten()
}

impl Renumbering {
    pub fn between(old: &DrivingNetwork, new: &DrivingNetwork) -> Self {
        let groups = old.keys.groups.matched_with(&new.keys.groups);
        let mut is_old_group = vec![false; new.edges.all.len()];
        groups.iter().flatten().for_each(|&group| is_old_group[group as usize] = true);
        let [old, new] = [&old.keys, &new.keys];
        Self {
            edges: old.edges.matched_with(&new.edges),
            sectors: old.sectors.matched_with(&new.sectors),
            plans: old.plans.matched_with(&new.plans),
            crossings: old.crossings.matched_with(&new.crossings),
            groups,
            is_old_group,
        }
    }

    pub fn edge(&self, old: EdgeId) -> Option<EdgeId> {
        find(&self.edges, old as usize)
    }

    /// Replaces each of some edges with its new id. Returns `None` at the first that is gone.
    pub fn apply<'a>(&self, edges: impl IntoIterator<Item = &'a mut EdgeId>) -> Option<()> {
        edges.into_iter().try_for_each(|edge| self.edge(*edge).map(|new| *edge = new))
    }

    pub fn group(&self, old: u32) -> Option<u32> {
        find(&self.groups, old as usize)
    }

    /// Whether a junction group of the new network is just as it was in the old one.
    pub fn is_unchanged(&self, new_group: u32) -> bool {
        self.is_old_group.get(new_group as usize) == Some(&true)
    }

    pub fn sector(&self, old: u16) -> Option<u16> {
        find(&self.sectors, old.into()).map(|it| it as u16)
    }

    pub fn plan(&self, old: u32) -> Option<u32> {
        find(&self.plans, old as usize)
    }

    pub fn crossing(&self, old: usize) -> Option<usize> {
        find(&self.crossings, old).map(|it| it as usize)
    }
}
