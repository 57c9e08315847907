//! The sets of vehicles that the city asks for often. They follow from the vehicles' records, and
//! are not saved.

use std::collections::BTreeSet;

use rpds::RedBlackTreeSetSync;
use townsfolk_messages::AgentId;
use townsfolk_world::lod::tier::Tier;

use crate::vehicle::{VehicleOwner, VehicleRecord};

/// Some of the town's vehicles.
#[derive(Clone, Copy)]
pub enum VehicleSet {
    /// The vehicles that have people in them.
    Occupied,
    Ambient,
    Police,
    Parked,
    Dispatched,
    /// The vehicles in the near tier that have a stand-in.
    NearWithStandIn,
}

/// The ids of all vehicles, and of those in each set.
#[derive(Default)]
pub struct Roster {
    /// Every vehicle. Frames share this set.
    pub all: RedBlackTreeSetSync<AgentId>,
    /// The members of each [`VehicleSet`].
    pub sets: [BTreeSet<AgentId>; 6],
    /// Each borrower, with a vehicle that it has been lent.
    pub loans: BTreeSet<(AgentId, AgentId)>,
}

impl Roster {
    pub fn add(&mut self, record: &VehicleRecord) {
        self.all.insert_mut(record.id);
        self.classify(record);
    }

    pub fn remove(&mut self, record: &VehicleRecord) {
        self.all.remove_mut(&record.id);
        self.declassify(record);
    }

    /// Enters a vehicle in the sets that it belongs in.
    pub fn classify(&mut self, record: &VehicleRecord) {
        let command = &record.drive_command;
        let belongs = [
            command.occupants().next().is_some(),
            record.owner == VehicleOwner::Ambient,
            record.spec.handling.police,
            record.owner == VehicleOwner::Parked,
            record.owner == VehicleOwner::Dispatched,
            record.tier == Tier::Near && command.crew.stand_ins().next().is_some(),
        ];
        for (set, belongs) in self.sets.iter_mut().zip(belongs) {
            set.extend(belongs.then_some(record.id));
        }
        self.loans.extend(record.owner.borrower().map(|it| (it, record.id)));
    }

    /// Takes a vehicle out of the sets, before its record changes.
    pub fn declassify(&mut self, record: &VehicleRecord) {
        self.sets.iter_mut().for_each(|set| _ = set.remove(&record.id));
        if let Some(borrower) = record.owner.borrower() {
            self.loans.remove(&(borrower, record.id));
        }
    }
}

impl VehicleOwner {
    /// Returns the agent that the vehicle is lent to.
    pub(crate) fn borrower(&self) -> Option<AgentId> {
        if let Self::Lent(borrower) = *self { borrower } else { None }
    }
}
