//! The messages between a vehicle and a junction group: a claim, its grant or refusal, and the
//! release. A walker at a red light sends a call.
//!
//! Within a sector, a claim is answered in the step in which it is made. A claim on another
//! sector's junction is answered one tick later.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_messages::{AgentId, Cause, Tick, claim::ClaimEnd, driving::JunctionWait};
use townsfolk_world::roads::Roads;

use crate::{
    network::{DrivingNetwork, EdgeId, Edges, Renumbering, SizeClass},
    shared::SignalState,
};

/// Why a claim is treated differently from the usual.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    /// The usual rules apply.
    Ordinary,
    /// The vehicle has its siren on, or holds up one that has. It passes red lights, and others give way to it.
    Siren,
    /// The vehicle is in a gridlock, and may enter although the link beyond is full.
    Squeezing,
    /// The vehicle must have its way cleared first. It is told what else it waits for, but gets no
    /// grant. The vehicle that is named is in that way.
    Unready(Option<AgentId>),
    /// The vehicle was granted this way in this tick, before the roads changed. It cannot be
    /// refused.
    Inherited(Tick),
}

/// A vehicle's claim on a way from its resting link to the next link that can hold it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PathClaim {
    pub vehicle: AgentId,
    pub cause: Cause,
    /// The vehicle's own number for the claim, from 0 to 7.
    pub number: u8,
    pub standing: Standing,
    /// The link on which the vehicle waits.
    pub from: EdgeId,
    /// The edges in between, each with the metres from the vehicle's front to its start.
    pub via: SmallVec<[(EdgeId, f32); 4]>,
    /// The link on which the vehicle needs room.
    pub to: EdgeId,
    /// The vehicle's odometer at its front.
    pub front: f64,
    pub class: SizeClass,
    /// The vehicle's length, in metres.
    pub length: f32,
    /// The vehicle's speed, in metres a second.
    pub speed: f32,
    /// The vehicle's comfortable acceleration, in metres a second squared.
    pub acceleration: f32,
    /// The seconds for which the vehicle has been refused, not counting red lights.
    pub waited: f32,
    /// Whether the vehicle stands at its stop line.
    pub has_halted: bool,
}

impl actix::Message for PathClaim {
    type Result = Decision;
}

/// An earlier grant that is in the way of a later one. Distances are odometer readings.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GiveWay {
    /// The holder of the earlier grant.
    pub to: AgentId,
    /// The number of that holder's claim.
    pub claim: u8,
    /// The later vehicle's front may always go this far.
    pub hold_at: f64,
    /// It may also go as far as the holder's rear plus this many metres.
    pub lead: f64,
    /// The way is clear once the holder's rear has gone this far.
    pub clear_at: f64,
}

/// A junction group's answer to a claim.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    /// The way is granted, behind these earlier grants.
    Grant(SmallVec<[GiveWay; 2]>),
    /// The way is refused for this reason, and perhaps because of this vehicle.
    Refusal(JunctionWait, Option<AgentId>),
}

/// All that a junction group's turn has decided. Its sector commits this only if the turn returns.
pub struct Decision {
    pub claim: PathClaim,
    pub answer: Answer,
    /// The new state of a signal controller, with its plan.
    pub signal: Option<(u32, SignalState)>,
}

/// Ends the grant of a claim.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PathRelease {
    pub vehicle: AgentId,
    pub cause: Cause,
    pub number: u8,
    /// Any edge of the junction group.
    pub edge: EdgeId,
    pub reason: ClaimEnd,
}

/// Tells a junction group that someone waits at a crossing's red light, as a push button does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CrossingCall {
    pub crossing: usize,
    /// The signal plan that runs the crossing's lights.
    pub plan: u32,
    /// The junction group that runs that plan.
    pub group: u32,
    /// The sector that hosts that group.
    pub sector: u16,
}

impl actix::Message for CrossingCall {
    type Result = Option<(u32, SignalState)>;
}

impl CrossingCall {
    /// Returns the same call on a new network, if that has the same lights.
    pub fn renumbered(self, ids: &Renumbering) -> Option<Self> {
        Some(Self {
            crossing: ids.crossing(self.crossing)?,
            plan: ids.plan(self.plan)?,
            group: ids.group(self.group)?,
            sector: ids.sector(self.sector)?,
        })
    }

    /// Returns the call for a crossing, if a junction's controller runs its lights.
    pub fn at(crossing: usize, roads: &Roads, network: &DrivingNetwork) -> Option<Self> {
        let junction = roads.crossings[crossing].junction?;
        let (plan, _) = network.signal_plans.of_junction[junction]?;
        let connector = *roads.junctions[junction].connectors.first()?;
        let edge = &network.edges[network.edges.at(connector as u32, 0.0).0];
        Some(Self { crossing, plan, group: edge.group, sector: edge.sector })
    }
}

impl PathClaim {
    /// Finds the way on a new network. Returns `None` if any of it is gone.
    pub fn renumber(&mut self, ids: &Renumbering) -> Option<()> {
        ids.apply(self.via.iter_mut().map(|it| &mut it.0).chain([&mut self.from, &mut self.to]))
    }

    pub fn is_inherited(&self) -> bool {
        matches!(self.standing, Standing::Inherited(_))
    }

    /// Returns the links on the way that are too short to hold the vehicle.
    pub fn short_links(&self, edges: &Edges) -> impl Iterator<Item = EdgeId> {
        self.via.iter().map(|it| it.0).filter(|&it| edges.is_link(it))
    }

    /// Returns the message that ends this claim's grant.
    pub fn release(&self, reason: ClaimEnd) -> PathRelease {
        let Self { vehicle, cause, number, .. } = *self;
        PathRelease { vehicle, cause, number, edge: self.via[0].0, reason }
    }
}
