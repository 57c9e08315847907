//! The host's commands to one agent. They all travel as one kind of mail, so they arrive in the
//! order in which they were sent.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{
    AgentId, Name, Tag,
    channel::Channel,
    identity::IdentityChange,
    impact::Blow,
    intent::{IntentRevision, ReportedPose},
    order::TaskSpec,
    request::{Answer, RequestId},
    routine::RoutineOverride,
};

/// A command to one agent, together with the mission that gave it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentCommandEnvelope {
    /// The mission in whose name the command is given, if any.
    pub mission: Option<Name>,
    pub command: AgentCommand,
}

/// A command from the host to one agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum AgentCommand {
    /// Runs a task on a channel.
    Order(Arc<TaskSpec>, Channel),
    /// Cancels the task on this channel, or on every channel if none is given.
    Cancel(Option<Channel>),
    /// Deals the person a blow.
    Strike(Box<Blow>),
    /// Sets the person's health, from 0 to 1.
    SetHealth(f32),
    /// Moves the person by an intent that the host supplies.
    Steer(IntentRevision),
    /// Leases the person to a mission.
    TakeControl(LeaseTerms),
    /// Extends the lease to this many seconds from now, or by default to as long as its terms say.
    RenewLease(Option<f32>),
    /// Ends the lease.
    HandBack,
    /// Hands the person's body to the host, which moves it from now on.
    TakeBody,
    /// Hands the body back to the built-in mover.
    ReturnBody,
    /// Reports where the host has moved a body that it has taken.
    ReportPose(ReportedPose),
    /// Puts the body at a position, optionally with a heading in radians.
    Teleport(Vec3, Option<f32>),
    /// Answers one revision of a request that the agent made of the host.
    Answer { request: RequestId, revision: u32, answer: Answer },
    /// Moves a request's deadline to this many seconds from now.
    ExtendRequest { request: RequestId, seconds: f32 },
    /// Changes parts of the person's identity.
    AmendIdentity(IdentityChange),
    /// Replaces parts of the person's routine for a quest.
    OverrideRoutine(Box<RoutineOverride>),
    /// Ends the override of the quest with this name.
    EndOverride(Name),
    /// Adds this many of an item to the person's possessions. A negative number takes some away.
    GiveItem(Name, i32),
    /// Has the person perform the action with this tag, optionally on a victim.
    PerformAction(Tag, Option<AgentId>),
    /// Sets whether the person is stealthy, whether it is crouched, and its visibility, in that
    /// order. An absent value stays as it is.
    SetConcealment(Option<bool>, Option<bool>, Option<f32>),
    /// Returns the person's alertness to neutral. With `forgets`, it also forgets the crimes that
    /// it knows of.
    Calm { forgets: bool },
    /// Sets the agent's wanted level.
    SetWanted(u8),
}

/// The terms on which a mission takes control of a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeaseTerms {
    pub mission: Name,
    /// A mission with a higher priority can take the person from one with a lower priority.
    pub priority: u8,
    /// How long the lease lasts unless it is renewed, in seconds.
    pub seconds: f32,
    /// The stimuli to which the person still responds.
    pub allowed_stimuli: Vec<Tag>,
    /// Whether the person keeps its scenario point reserved during the lease.
    pub keeps_seat: bool,
}

impl AgentCommand {
    /// Whether the command needs the NPC's task runner. Every other command changes only the record
    /// or the body, so it also works on an NPC that is unloaded or waiting to be restarted.
    pub fn needs_task_runner(&self) -> bool {
        matches!(self, Self::Order(..) | Self::Cancel(_) | Self::Steer(_))
    }

    /// Whether the command may give the host a reason to keep an ambient NPC from being despawned.
    pub fn may_retain_agent(&self) -> bool {
        matches!(
            self,
            Self::TakeControl(_)
                | Self::TakeBody
                | Self::AmendIdentity(_)
                | Self::OverrideRoutine(_)
        )
    }

    /// The position to which the command moves the body, if it does.
    pub fn position(&self) -> Option<Vec3> {
        match *self {
            Self::ReportPose(ReportedPose { position, .. }) | Self::Teleport(position, _) => {
                Some(position)
            }
            _ => None,
        }
    }

    /// The command's name in traces and metrics.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Order(..) => "Order",
            Self::Cancel(_) => "Cancel",
            Self::Strike(_) => "Strike",
            Self::SetHealth(_) => "SetHealth",
            Self::Steer(_) => "IntentRevision",
            Self::TakeControl(_) => "TakeControl",
            Self::RenewLease(_) => "Renew",
            Self::HandBack => "HandBack",
            Self::TakeBody => "TakeBody",
            Self::ReturnBody => "ReturnBody",
            Self::ReportPose(_) => "Pose",
            Self::Teleport(..) => "Teleport",
            Self::Answer { .. } => "Answer",
            Self::ExtendRequest { .. } => "Extend",
            Self::AmendIdentity(_) => "Amend",
            Self::OverrideRoutine(_) => "Override",
            Self::EndOverride(_) => "EndOverride",
            Self::GiveItem(..) => "Give",
            Self::PerformAction(..) => "Act",
            Self::SetConcealment(..) => "Conceal",
            Self::Calm { .. } => "Calm",
            Self::SetWanted(_) => "SetWanted",
        }
    }
}
