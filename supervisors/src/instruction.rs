//! A host's command, once it has been checked.

use std::sync::Arc;

use glam::Vec3;
use townsfolk_messages::{
    AgentId, ObserverId, PlaceId, Ticket,
    fault::{FaultSite, Phase},
    intent::Intent,
    interrupt::Stimulus,
    note::Note,
    order::TaskSpec,
};

pub const MAX_OBSERVERS: usize = 1024;

#[derive(Debug)]
pub struct Request {
    pub ticket: Ticket,
    pub instruction: Instruction,
}

#[derive(Debug)]
pub enum Instruction {
    Spawn(Spawn),
    Despawn(Target),
    Order(Target, Arc<TaskSpec>),
    Cancel(Target),
    Steer(Target, Intent),
    Note(Target, Note),
    Evict(PlaceId),
    Stimulus(Stimulus),
    Observer(ObserverId, Option<Vec3>),
    SetPeople(u32),
    ForceRegion(Vec3, Option<bool>),
    Fault { target: Target, site: FaultSite, times: u32 },
    FaultRegion(Vec3, Phase),
    SetFaults(u32),
}

impl Instruction {
    /// Whether it is carried out by mail to an agent.
    pub(crate) fn is_mail(&self) -> bool {
        matches!(
            self,
            Self::Order(..) | Self::Cancel(_) | Self::Steer(..) | Self::Note(..) | Self::Evict(_)
        )
    }
}

#[derive(Debug)]
pub struct Spawn {
    pub id: AgentId,
    pub position: Vec3,
    pub is_essential: bool,
    pub behaviour: Option<Arc<TaskSpec>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Agent(AgentId),
    /// The cluster that owns a place.
    Place(PlaceId),
}
