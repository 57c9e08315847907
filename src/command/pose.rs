use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::{optional_point, point};

use super::{Command, Subject};

/// Where a body that the host moves is now.
///
/// One that would have needed more than `host.top_speed` to get there is taken as a teleport.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct PoseReport {
    pub(super) agent: Subject,
    #[serde(deserialize_with = "point")]
    pub(super) position: Vec3,
    pub(super) heading: Option<f32>,
    #[serde(default, deserialize_with = "optional_point")]
    pub(super) velocity: Option<Vec3>,
    pub(super) revision: Option<u32>,
}

impl PoseReport {
    /// The body is at `position`.
    pub fn new(agent: impl Into<Subject>, position: Vec3) -> Self {
        Self { agent: agent.into(), position, heading: None, velocity: None, revision: None }
    }

    /// Radians anticlockwise from east. Without it, the body faces the way that it moves.
    pub fn heading(self, radians: f32) -> Self {
        Self { heading: Some(radians), ..self }
    }

    /// Metres a second. Without it, the velocity follows from the positions and their ticks.
    pub fn velocity(self, velocity: Vec3) -> Self {
        Self { velocity: Some(velocity), ..self }
    }

    /// The newest revision that the host knew for this body, from its hand-over or a request to
    /// move. The report is then ignored if the body has been handed over or teleported since.
    pub fn revision(self, revision: u32) -> Self {
        Self { revision: Some(revision), ..self }
    }
}

impl From<PoseReport> for Command {
    fn from(report: PoseReport) -> Self {
        Self::Pose(report)
    }
}
