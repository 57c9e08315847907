//! What passes between people, the city and the alert proxies.
//!
//! A proxy is addressed by its target, so all that is meant for one goes by way of the city, which
//! opens it for its first member and closes it after its last.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{
    AgentId, Name, Tag,
    driving::DriveEnd,
    perception::{AlertTarget, Alertness, Clue, Deed},
    vehicle::Helm,
};

/// A member, as its proxy knows it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Membership {
    pub influence: f32,
    pub clue: Clue,
    /// Absent if it has only been told.
    pub voucher: Option<Voucher>,
}

/// Someone who has perceived a threat for itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Voucher {
    pub position: Vec3,
    pub faction: Option<Tag>,
    /// The share of the threat that it passes on.
    pub propagation: f32,
    /// Whether it is alarmed enough to call in those around it.
    pub is_calling: bool,
}

/// Calls in those who are near any of its callers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summons {
    pub clue: Clue,
    pub callers: Vec<Voucher>,
}

/// What a turn asks of the city's commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Dispatch {
    /// Joins the proxy of the clue's target, or tells it more. It leaves any other.
    Join(Membership),
    Leave,
    /// A proxy goes over to another target.
    Retarget(Clue),
    Call(Summons),
    Deed(Deed),
    /// Someone has answered for its crimes.
    Pardon(AgentId),
    /// Offers to speak for all of its faction who have this target.
    Say {
        line: String,
        group: (AlertTarget, Option<Tag>),
        level: Alertness,
        influence: f32,
    },
    /// A witness calls the police.
    Crime {
        culprit: AgentId,
        scene: Vec3,
        is_grave: bool,
    },
    /// A patrol's pursuit of this culprit is over.
    Pursued(AgentId, DriveEnd),
    /// A vehicle's word to the traffic.
    Helm(Arc<Helm>),
    /// Its region's word instead, while it waits to be restarted, with its seats.
    PullUp(Vec<Option<(AgentId, bool)>>),
    /// A vehicle's stand-in driver has been pulled out.
    Eject,
    /// Someone wants a vehicle of its own nearby, if it could park near where it is going.
    Fetch {
        model: Name,
        from: Vec3,
        to: Vec3,
    },
}

/// What the city tells a proxy. It is all from one sender, and so arrives in its order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum News {
    Join(AgentId, Membership),
    /// With the threat that it has gone over to, if any.
    Leave(AgentId, Option<Clue>),
    /// The proxy has another target now.
    Refocus(Clue),
    /// Its target is dead, gone or pardoned.
    Conclude,
}

impl News {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Join(..) => "JoinAlert",
            Self::Leave(..) => "LeaveAlert",
            Self::Refocus(_) => "Refocus",
            Self::Conclude => "Conclude",
        }
    }
}

/// A proxy's word to a member.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Word {
    /// Its threat is what is passed on.
    pub clue: Clue,
    pub is_over: bool,
}

pub type Briefing = Arc<Word>;

messages!(News, Word);
