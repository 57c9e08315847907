//! The messages by which one agent finds out where another is, and invites it to run a task.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{AgentId, channel::Origin, intent::Gait, motion::Posture, order::TaskSpec};

/// Asks where the recipient is. The recipient's region replies, whether or not the recipient is
/// running.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Locate;

/// The reply to [`Locate`]. It holds `None` if there is no such person.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Located(pub Option<Sighting>);

/// Where a person was one tick ago, and in what state.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sighting {
    /// The person's position.
    pub position: Vec3,
    /// Whether the person was lying on the ground.
    pub is_down: bool,
    /// Whether the person was dead.
    pub is_dead: bool,
}

/// Builds a [`Sighting`]. This is a free function so that it stays out of the public API.
pub fn sighting(position: Vec3, is_down: bool, is_dead: bool) -> Sighting {
    Sighting { position, is_down, is_dead }
}

/// Asks what the recipient is doing, for someone who goes with it. The recipient's region replies.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Observe {
    /// The seconds for which the recipient is asked to wait, if it is out walking.
    pub wait: f32,
}

/// The reply to [`Observe`]. It holds `None` if there is no such person.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observed(pub Option<Arc<Observation>>);

/// What a person was doing one tick ago.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Observation {
    /// The person's position, or the far end of a link that it was crossing.
    pub position: Vec3,
    /// The person's velocity, in metres a second.
    pub velocity: Vec3,
    /// Where the person was walking to, with the gait and the speed in metres a second.
    pub walk: Option<(Vec3, Gait, f32)>,
    /// How the person held its body.
    pub posture: Posture,
    /// The vehicle that the person was in, or had a seat reserved in.
    pub vehicle: Option<AgentId>,
    /// The name of the place at which the person held a scenario point.
    pub place: Option<String>,
    /// Whether the person was responding to a stimulus or a threat.
    pub is_responding: bool,
    /// Whether the person was dead.
    pub is_dead: bool,
}

/// Asks the recipient to run a task. A recipient with something more urgent to do ignores it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invite {
    pub task: Arc<TaskSpec>,
    /// The priority slot in which the task is to run.
    pub origin: Origin,
}

messages!(Locate, Located, Observed, Invite);
