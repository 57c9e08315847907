//! The commands and the mail that the city has for one region.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, Cause,
    alert::BackupCall,
    fault::{FaultSite, Phase},
    impact::Blow,
    interrupt::Stimulus,
    perception::ActionStimulus,
    reason::DespawnReason,
};
use townsfolk_world::{
    bodies::{AreaSet, PassengerPose, TierReview},
    outline::VehicleOutline,
};

use crate::{mail::MailBatch, region::MigratingAgent};

/// What the city has collected for one region's next tick.
#[derive(Default, Serialize, Deserialize)]
pub struct RegionInput {
    /// The commands, which the region applies in order before it delivers any mail.
    pub commands: Vec<RegionCommand>,
    pub mail: Vec<MailBatch>,
}

impl RegionInput {
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty() && self.mail.is_empty()
    }

    /// Returns the agents that are on their way to the region.
    pub fn arriving_agents(&self) -> impl Iterator<Item = &MigratingAgent> {
        self.commands.iter().filter_map(|command| match command {
            RegionCommand::Admit(migrating) => Some(&**migrating),
            _ => None,
        })
    }
}

/// An instruction from the city to a region.
#[derive(Serialize, Deserialize)]
pub enum RegionCommand {
    /// Takes in an agent that is new or comes from another region.
    Admit(Box<MigratingAgent>),
    /// Removes an agent for good.
    Despawn { agent: AgentId, reason: DespawnReason, cause: Cause },
    /// Removes a person, unless an observer can see it or the host depends on it.
    Recycle { agent: AgentId, reason: DespawnReason },
    /// Loads or unloads the region.
    SetLoaded(bool),
    /// Keeps a person in the near tier, or stops doing so.
    Pin(AgentId, bool),
    /// The game clock runs at another rate, so routine alarms must be recomputed.
    ClockRateChanged,
    /// The game clock has jumped ahead from `since`, which is in seconds of that clock.
    SkipTime { since: u64, cause: Cause },
    /// The town has moved to a world with other settings. If `is_ground_new`, the ground may have
    /// changed anywhere.
    WorldChanged { is_ground_new: bool },
    /// The ground has changed within these areas, so the people there may have to be moved.
    GroundChanged(Arc<AreaSet>),
    /// Replans the walks that lead through these areas, in which the ground has changed.
    ReplanRoutes(Arc<AreaSet>),
    /// Places or buildings may have come or gone within these areas, so the people nearby check
    /// their routines.
    VenuesChanged(Arc<AreaSet>),
    /// Reassigns the tiers of the region's people, for this reason.
    ReviewTiers(TierReview),
    /// Stops and replans the walks that lead through these newly blocked areas. With `None`, it does
    /// so to the walks that lead to a link which the walker may no longer pass.
    RecheckRoutes(Option<Arc<AreaSet>>),
    /// Lets the region's people hear a stimulus.
    Stimulus(Stimulus),
    /// Lets the region's people notice something that a person has done.
    ActionStimulus(Arc<ActionStimulus>),
    /// Lets the region's people hear an alert's call for backup.
    BackupCall(Arc<BackupCall>, Cause),
    /// Runs a pass of the scenario coordinator.
    ActivatePlaces(Arc<CoordinatorInput>),
    /// Makes an agent panic at `site`, this many `times`.
    InjectAgentFault { agent: AgentId, site: FaultSite, times: u32 },
    /// Makes the region itself panic in this phase of the tick.
    InjectRegionFault(Phase),
    /// Moves the body of a person who rides in a vehicle.
    SetPassengerPose(AgentId, PassengerPose),
    /// Deals a blow to everyone whom a vehicle's outline touches.
    RunOver(VehicleOutline, Arc<Blow>, Cause),
    /// Has a person step aside for someone in another region.
    MakeWay(AgentId, Box<townsfolk_world::bodies::Passer>),
    /// Fails the actor of a vehicle whose driving has panicked with this message.
    FailVehicle { vehicle: AgentId, reason: String, cause: Cause },
    /// Makes the member of a vehicle's crew who has this seat a person, or with `None` a stand-in.
    ChangeCrew { vehicle: AgentId, seat: u16, person: Option<AgentId> },
}

/// What a pass of the scenario coordinator needs to know from the city.
#[derive(Serialize, Deserialize)]
pub struct CoordinatorInput {
    /// The number of earlier passes. In pass 0 nobody has seen the town yet, so people may be
    /// spawned in view.
    pub pass: u64,
    /// The position of each player.
    pub players: Vec<Vec3>,
    /// The distance from a player, in metres, within which the host wants no gathering.
    pub influence_radius: f32,
}
