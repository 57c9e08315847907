//! Who in a region may be looked at, and who looks whatever its tier. It follows from the records.

use std::{collections::BTreeSet, ops::RangeInclusive, sync::Arc};

use townsfolk_actors::{
    perception::{Figure, Figures},
    stage::Stage,
};
use townsfolk_messages::{AgentId, id::HOST, perception::Alertness};
use townsfolk_world::{
    bodies::{Bodies, beat},
    tier::Tier,
};

use crate::region::{Resident, Residents, roster::Roster};

#[derive(Default)]
pub struct Watchlist {
    /// Those with a faction, who are figures while they are near or mid.
    affiliated: BTreeSet<AgentId>,
    /// Players, keepers of order, culprits, and those of a faction who are aware. They are figures in every tier.
    conspicuous: BTreeSet<AgentId>,
    /// Those who mind something, by their beats.
    aware: BTreeSet<(u8, AgentId)>,
}

fn set<T: Ord>(set: &mut BTreeSet<T>, item: T, is_in: bool) {
    if is_in {
        set.insert(item)
    } else {
        set.remove(&item)
    };
}

impl Watchlist {
    pub fn of(roster: &Roster, stage: &Stage) -> Self {
        let mut list = Self::default();
        roster.residents.iter().for_each(|resident| list.follow(resident, stage));
        list
    }

    pub fn follow(&mut self, resident: &Resident, stage: &Stage) {
        let (id, Some(record)) = (resident.id, resident.agent.npc().map(|npc| &npc.record)) else {
            return;
        };
        let identity = record.identity.as_deref();
        let is_aware = record.awareness().is_some_and(|it| it.level > Alertness::Neutral);
        let is_noticed = record.wits.as_ref().is_some_and(|wits| wits.is_noticed);
        let has_a_faction = identity.is_some_and(|who| who.faction.is_some());
        set(&mut self.affiliated, id, has_a_faction);
        set(
            &mut self.conspicuous,
            id,
            is_noticed
                || is_aware && has_a_faction
                || record.is_player()
                || stage.natures.of(identity).perception.keeps_order,
        );
        set(&mut self.aware, (beat(id), id), is_aware);
    }

    pub fn forget(&mut self, id: AgentId) {
        self.affiliated.remove(&id);
        self.conspicuous.remove(&id);
        self.aware.remove(&(beat(id), id));
    }

    pub fn is_aware(&self, id: AgentId) -> bool {
        self.aware.contains(&(beat(id), id))
    }

    pub fn aware_on(&self, beats: RangeInclusive<u8>) -> impl Iterator<Item = AgentId> {
        self.aware
            .range((*beats.start(), AgentId::from_bits(0))..=(*beats.end(), HOST))
            .map(|&(_, id)| id)
    }

    pub fn outlook(&self, residents: &Residents, bodies: &Bodies, stage: &Stage) -> Outlook {
        let ([near, mid, ..], nobody) = (bodies.census(), BTreeSet::new());
        let figure = |&id: &AgentId| {
            let pose = bodies
                .pose(id)
                .filter(|pose| pose.tier <= Tier::Mid || self.conspicuous.contains(&id))?;
            Figure::of(id, &residents.roster.get(id)?.agent.npc()?.record, pose, &stage.natures)
        };
        let listed =
            self.conspicuous.union(if near + mid > 0 { &self.affiliated } else { &nobody });
        Outlook {
            figures: Figures::new(
                listed.filter(|_| !residents.is_unloaded).filter_map(figure).collect(),
            ),
            has_lookers: near > 0 || !self.aware.is_empty(),
        }
    }
}

/// What the others need to know of a region, to sense.
#[derive(Default)]
pub struct Outlook {
    pub figures: Option<Arc<Figures>>,
    pub has_lookers: bool,
}
