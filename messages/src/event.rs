//! What the runtime tells the host.

use glam::Vec2;

use crate::{AgentId, AgentKind, Cause, PlaceId, Tag, Tick, Ticket, claim::ClaimEnd, order::Exit};

#[derive(Clone, Debug)]
pub struct Event {
    pub tick: Tick,
    pub agent: Option<AgentId>,
    pub cause: Cause,
    pub what: What,
}

#[derive(Clone, Debug)]
pub enum What {
    Spawned { kind: AgentKind, reason: &'static str },
    Despawned { kind: AgentKind, reason: &'static str },
    Restarted { kind: AgentKind, reason: String },
    Quarantined { kind: AgentKind, reason: String },
    TaskStarted { task: Tag },
    TaskEnded { task: Tag, exit: Exit },
    ClaimGranted { place: PlaceId, slot: u16 },
    ClaimEnded { place: PlaceId, slot: u16, reason: ClaimEnd },
    Finished { ticket: Ticket, exit: Exit },
    RegionLoaded { centre: Vec2 },
    RegionUnloaded { centre: Vec2 },
    RegionRestarted { centre: Vec2, reason: String },
    Violation { description: String },
    FellBehind,
    Gap { lost: u64 },
}

impl What {
    /// Whether the host must get this even when its queue of events is full.
    pub fn is_lossless(&self) -> bool {
        matches!(self, Self::Finished { .. } | Self::Violation { .. })
    }
}
