//! The data of daily routines: a person's present appointment, and a quest's override of its
//! routine.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{Name, PlaceId};

/// The activity that a person's routine gives it now, and where it is to do it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Appointment {
    pub routine: Name,
    /// The id of the routine's block. It is absent in a gap between blocks.
    pub block: Option<Name>,
    pub activity: Name,
    pub venue: Venue,
    /// Where the activity comes from: 0 is the block itself, and 1, 2 and 3 are the fallbacks of
    /// the block, the routine and the world. It is 4 if no venue was found.
    pub fallback_level: u8,
    /// How many venues the person has already given up at that fallback level.
    pub venues_tried: u8,
    /// How many times the activity has been drawn again within its block.
    pub redraws: u16,
    /// The position from which the search for a venue began.
    pub search_origin: Vec3,
    /// A hash that identifies one occurrence of one block, under one set of overrides.
    pub block_stamp: u64,
    pub is_interruptible: bool,
}

/// Where an activity takes place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Venue {
    /// Wherever the person happens to be.
    Anywhere,
    /// At a position in the open.
    Spot(Vec3),
    /// At one of a place's scenario points.
    Place(PlaceId),
    /// Inside the building with this name.
    Building(Name),
    /// No venue was found, not even for the last fallback.
    Nowhere,
}

/// The parts of one person's daily life that a quest replaces. An absent part stays as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoutineOverride {
    pub quest: Name,
    /// Of several overrides that replace the same part, the one with the highest priority counts.
    pub priority: u8,
    /// In a command, the override's length in seconds on the game clock. In an NPC's record, the
    /// time on that clock at which it ends.
    pub until: Option<u64>,
    pub routine: Option<Name>,
    pub home: Option<Name>,
    pub work: Option<Name>,
    pub archetype: Option<Name>,
}

/// How a person gets to a venue. A trip that combines several counts as the last in this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TravelMode {
    /// The person walks.
    Foot,
    /// The person takes a bus.
    Bus,
    /// The person drives.
    Car,
}

impl TravelMode {
    /// The mode's name, as JSON gives it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Foot => "foot",
            Self::Bus => "bus",
            Self::Car => "car",
        }
    }
}
