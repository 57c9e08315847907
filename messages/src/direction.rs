//! The host's commands to one person. They share one kind of mail, and so arrive in their order.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{
    AgentId, Name, Tag,
    channel::Channel,
    identity::Amendment,
    impact::Blow,
    intent::{IntentRevision, PoseReport},
    order::TaskSpec,
    request::{Answer, RequestId},
    routine::Override,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Direction {
    /// The mission in whose name it is given.
    pub mission: Option<Name>,
    pub act: Act,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Act {
    Order(Arc<TaskSpec>, Channel),
    /// What runs on this channel, or on all.
    Cancel(Option<Channel>),
    Strike(Box<Blow>),
    SetHealth(f32),
    Steer(IntentRevision),
    TakeControl(Terms),
    /// For this many seconds from now, or for as long as the terms say.
    Renew(Option<f32>),
    HandBack,
    TakeBody,
    ReturnBody,
    Pose(PoseReport),
    Teleport(Vec3, Option<f32>),
    Answer {
        request: RequestId,
        revision: u32,
        answer: Answer,
    },
    Extend {
        request: RequestId,
        seconds: f32,
    },
    Amend(Amendment),
    Override(Box<Override>),
    EndOverride(Name),
    Give(Name, i32),
    /// It does this, perhaps to someone.
    Do(Tag, Option<AgentId>),
    /// Whether it is stealthy and crouched, and how visible.
    Conceal(Option<bool>, Option<bool>, Option<f32>),
    /// It drops its guard, and perhaps its memories.
    Calm {
        forgets: bool,
    },
}

/// What a mission asks for when it takes a person over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub mission: Name,
    pub priority: u8,
    pub seconds: f32,
    /// The stimuli to which the person still responds.
    pub allows: Vec<Tag>,
    pub keeps_seat: bool,
}

impl Act {
    /// Whether it is work for the mind. Every other act changes the record or the body, and so
    /// also reaches someone who is unloaded or waiting to restart.
    pub fn needs_mind(&self) -> bool {
        matches!(self, Self::Order(..) | Self::Cancel(_) | Self::Steer(_))
    }

    /// Whether it can make the host want a passer-by kept.
    pub fn may_hold(&self) -> bool {
        matches!(self, Self::TakeControl(_) | Self::TakeBody | Self::Amend(_) | Self::Override(_))
    }

    /// Where it puts the body.
    pub fn position(&self) -> Option<Vec3> {
        match *self {
            Self::Pose(PoseReport { position, .. }) | Self::Teleport(position, _) => Some(position),
            _ => None,
        }
    }

    /// For traces.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Order(..) => "Order",
            Self::Cancel(_) => "Cancel",
            Self::Strike(_) => "Strike",
            Self::SetHealth(_) => "SetHealth",
            Self::Steer(_) => "IntentRevision",
            Self::TakeControl(_) => "TakeControl",
            Self::Renew(_) => "Renew",
            Self::HandBack => "HandBack",
            Self::TakeBody => "TakeBody",
            Self::ReturnBody => "ReturnBody",
            Self::Pose(_) => "Pose",
            Self::Teleport(..) => "Teleport",
            Self::Answer { .. } => "Answer",
            Self::Extend { .. } => "Extend",
            Self::Amend(_) => "Amend",
            Self::Override(_) => "Override",
            Self::EndOverride(_) => "EndOverride",
            Self::Give(..) => "Give",
            Self::Do(..) => "Act",
            Self::Conceal(..) => "Conceal",
            Self::Calm { .. } => "Calm",
        }
    }
}
