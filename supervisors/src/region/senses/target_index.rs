//! Keeps track of which people in a region can be seen by others, and which keep looking around
//! outside the near tier.

use std::{collections::BTreeSet, ops::RangeInclusive};

use townsfolk_actors::{
    perception::{PerceptionTarget, PerceptionTargets},
    static_data::StaticData,
};
use townsfolk_messages::{AgentId, id::HOST, perception::Alertness};
use townsfolk_world::{
    bodies::{Bodies, sense_phase},
    lod::tier::Tier,
};

use crate::region::{AgentSlot, PerceptionSummary, agent::AgentTable};

/// The sets of people who matter to perception. They are derived from the records, and are not
/// saved.
#[derive(Default)]
pub struct PerceptionTargetIndex {
    /// The people who have a faction. They are targets while they are in the near or the mid tier.
    with_faction: BTreeSet<AgentId>,
    /// The people who are targets in every loaded tier: players, keepers of order, culprits, bodies, and
    /// faction members who are aware of a threat.
    always_visible: BTreeSet<AgentId>,
    /// The people who are aware of a threat, sorted by their sense phase.
    aware: BTreeSet<(u8, AgentId)>,
}

fn set_membership<T: Ord>(set: &mut BTreeSet<T>, item: T, is_in: bool) {
    if is_in {
        set.insert(item)
    } else {
        set.remove(&item)
    };
}

impl PerceptionTargetIndex {
    /// Builds the index for all agents in a table.
    pub fn of(table: &AgentTable, static_data: &StaticData) -> Self {
        let mut index = Self::default();
        table.slots.iter().for_each(|slot| index.update_membership(slot, static_data));
        index
    }

    /// Brings an agent's membership of each set up to date with its record.
    pub fn update_membership(&mut self, slot: &AgentSlot, static_data: &StaticData) {
        let Some(npc) = slot.agent.npc() else { return };
        let id = slot.id;
        let record = &npc.record;
        let identity = record.identity.as_deref();
        let is_aware = record.awareness().is_some_and(|it| it.level > Alertness::Neutral);
        let is_noticed =
            record.perception.as_ref().is_some_and(|memory| memory.is_perception_target);
        let has_a_faction = identity.is_some_and(|who| who.faction.is_some());
        set_membership(&mut self.with_faction, id, has_a_faction);
        set_membership(
            &mut self.always_visible,
            id,
            is_noticed
                || record.is_a_body()
                || is_aware && has_a_faction
                || record.is_player()
                || static_data.sense_profiles.of(identity).perception.keeps_order,
        );
        set_membership(&mut self.aware, (sense_phase(id), id), is_aware);
    }

    pub fn remove(&mut self, id: AgentId) {
        self.with_faction.remove(&id);
        self.always_visible.remove(&id);
        self.aware.remove(&(sense_phase(id), id));
    }

    pub fn is_aware(&self, id: AgentId) -> bool {
        self.aware.contains(&(sense_phase(id), id))
    }

    /// Returns the people who are aware of a threat and have one of these sense phases.
    pub fn aware_in_phases(&self, phases: RangeInclusive<u8>) -> impl Iterator<Item = AgentId> {
        self.aware
            .range((*phases.start(), AgentId::from_bits(0))..=(*phases.end(), HOST))
            .map(|&(_, id)| id)
    }

    /// Collects the region's perception targets, for all regions to look at in the next tick.
    pub fn summary(
        &self,
        table: &AgentTable,
        is_unloaded: bool,
        bodies: &Bodies,
        static_data: &StaticData,
    ) -> PerceptionSummary {
        let [near, mid, ..] = bodies.tier_counts();
        let nobody = BTreeSet::new();
        let target = |&id: &AgentId| {
            let pose = bodies
                .pose(id)
                .filter(|pose| pose.tier <= Tier::Mid || self.always_visible.contains(&id))?;
            PerceptionTarget::of(
                id,
                &table.get(id)?.agent.npc()?.record,
                pose,
                &static_data.sense_profiles,
            )
        };
        let listed =
            self.always_visible.union(if near + mid > 0 { &self.with_faction } else { &nobody });
        PerceptionSummary {
            targets: PerceptionTargets::new(
                listed.filter(|_| !is_unloaded).filter_map(target).collect(),
            ),
            has_perceivers: near > 0 || !self.aware.is_empty(),
        }
    }
}
