//! The requests that an agent makes of the city, for work that reaches beyond the agent's region.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{
    AgentId, Name, Tag,
    alert::{AlertMembership, BackupCall},
    crew::{Crew, Ejection},
    driving::DriveEnd,
    perception::{ActionStimulus, AlertTarget, Alertness, ThreatInfo},
    vehicle::DriveCommand,
};

/// A request from an agent to the city. The city carries it out when it commits the tick.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CityRequest {
    /// Adds the sender to the alert proxy of the threat's target, or updates its membership there.
    /// The sender leaves any other proxy.
    JoinAlert(AlertMembership),
    /// Removes the sender from its alert proxy.
    LeaveAlert,
    /// Switches the sending alert proxy to another target.
    RetargetAlert(ThreatInfo),
    /// Alerts the NPCs that are near an alert's callers.
    CallBackup(BackupCall),
    /// Shows an action to the NPCs that may see or hear it.
    BroadcastAction(ActionStimulus),
    /// Clears this agent of its crimes, because it has paid or been arrested.
    Pardon(AgentId),
    /// Offers a voice line. The city picks one speaker among the NPCs in `group`, which share an
    /// alert target and a faction.
    Say { line: String, group: (AlertTarget, Option<Tag>), level: Alertness, influence: f32 },
    /// Reports a crime that the sender has witnessed to the police.
    ReportCrime { culprit: AgentId, scene: Vec3, is_grave: bool },
    /// Reports that a police vehicle's pursuit of this culprit has ended, and how.
    PursuitEnded(AgentId, DriveEnd),
    /// Gives the traffic simulation the sending vehicle's new drive command.
    Drive(Arc<DriveCommand>),
    /// Stops a vehicle whose actor has failed and is waiting to be restarted. Its region sends this
    /// in the vehicle's name, with the seats as in [`DriveCommand::seats`], and the crew.
    StopFailedVehicle(Vec<Option<(AgentId, bool)>>, Box<Crew>),
    /// Has one of the sending vehicle's stand-ins get out as a frightened person.
    EjectStandIn(Ejection),
    /// Turns the sender, who sits in this vehicle as one of its crew, into a stand-in.
    BecomeStandIn(AgentId),
    /// Reports that the sender has left its crew, and is now a passer-by.
    LeftCrew,
    /// Hands this vehicle's body to the host, for as long as the sender is at its wheel.
    HostBodyForDriver(AgentId),
    /// Sets the wanted level of the sender, who is at this position.
    SetWanted(u8, Vec3),
    /// Reports that the sender has arrested this culprit.
    Arrest(AgentId),
    /// Tells the police that a keeper of order or a patrol sees this culprit here.
    Sighted(AgentId, Vec3),
    /// Asks for a vehicle of this model near `from` for the sender to drive, provided that it could
    /// park near `to`.
    FetchVehicle { model: Name, from: Vec3, to: Vec3 },
}
