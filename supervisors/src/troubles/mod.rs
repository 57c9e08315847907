//! Troubles: things that break no invariant, but that would look stupid to a player.
//!
//! Regions and the traffic report *incidents*. Some are troubles at once, and others only when they
//! repeat, which `repeats` counts. The `log` keeps the result. None of this is part of the town's state,
//! so it is not saved, and no agent can read it.

mod log;
mod repeats;

use std::borrow::Cow;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, Name, Tick};
use townsfolk_world::time::clock::Clock;

pub use self::log::{LoggedTrouble, TroubleLog, TroubleTally};
use self::repeats::RepeatCounter;

/// A kind of trouble.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TroubleKind {
    /// A person's centre is inside a wall, an obstacle or a solid building.
    InsideWall,
    /// A person on foot is inside a vehicle's outline.
    InsideVehicle,
    /// A walk has found no route, or has got stuck.
    FailedWalk,
    /// One of a person's tasks has failed five times in a minute, for the same reason.
    RepeatedFailure,
    /// A person has gone through the same door or other link six times in two minutes.
    Loop,
    /// A person's routine has nowhere left to send it, so it stands.
    NothingToDo,
    /// A vehicle has sounded its horn three times in a minute.
    HornStorm,
    /// A vehicle that has somewhere to go has stood for three minutes.
    LongStand,
    /// A person could not do what its routine asks, and does a fallback activity.
    Fallback,
}

impl TroubleKind {
    /// Every kind, the most glaring first.
    pub const ALL: &[Self] = &[
        Self::InsideWall,
        Self::InsideVehicle,
        Self::FailedWalk,
        Self::RepeatedFailure,
        Self::Loop,
        Self::NothingToDo,
        Self::HornStorm,
        Self::LongStand,
        Self::Fallback,
    ];

    /// The word that JSON shows for the kind.
    pub fn name(self) -> &'static str {
        match self {
            Self::InsideWall => "inside_wall",
            Self::InsideVehicle => "inside_vehicle",
            Self::FailedWalk => "failed_walk",
            Self::RepeatedFailure => "repeated_failure",
            Self::Loop => "loop",
            Self::NothingToDo => "nothing_to_do",
            Self::HornStorm => "horn_storm",
            Self::LongStand => "long_stand",
            Self::Fallback => "fallback",
        }
    }
}

/// Something that has happened to an agent, and that is a trouble if it happens often enough.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Incident {
    pub kind: TroubleKind,
    pub agent: AgentId,
    pub name: Option<Name>,
    pub position: Vec3,
    pub reason: Cow<'static, str>,
}

/// Turns incidents into troubles.
#[derive(Default)]
pub struct TroubleWatch {
    repeats: RepeatCounter,
    log: TroubleLog,
}

impl TroubleWatch {
    pub fn note(&mut self, incident: Incident, now: Tick, clock: &Clock) {
        if self.repeats.is_a_trouble(&incident, now, clock) {
            self.log.add(incident, now);
        }
    }

    pub fn log(&self) -> &TroubleLog {
        &self.log
    }
}
