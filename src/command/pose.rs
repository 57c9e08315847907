//! The report by which a game tells the town where it has moved a body.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::{optional_point, point};

use super::{Command, Subject};

/// The current pose of a body that the game moves.
///
/// If the body would have needed more than `host.top_speed` to get to the position, the report
/// counts as a teleport.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct PoseReport {
    pub(crate) agent: Subject,
    #[serde(deserialize_with = "point")]
    pub(super) position: Vec3,
    pub(super) heading: Option<f32>,
    #[serde(default, deserialize_with = "optional_point")]
    pub(super) velocity: Option<Vec3>,
    pub(super) revision: Option<u32>,
}

impl PoseReport {
    /// Reports that the body of `agent` is at `position`.
    pub fn new(agent: impl Into<Subject>, position: Vec3) -> Self {
        Self { agent: agent.into(), position, heading: None, velocity: None, revision: None }
    }

    /// Sets the heading, in radians anticlockwise from east. By default the body faces the way that
    /// it moves.
    pub fn heading(self, radians: f32) -> Self {
        Self { heading: Some(radians), ..self }
    }

    /// Sets the velocity, in metres a second. By default it is worked out from the reported
    /// positions and their ticks.
    pub fn velocity(self, velocity: Vec3) -> Self {
        Self { velocity: Some(velocity), ..self }
    }

    /// Sets the newest revision that the game has seen for this body, in a `BodyTaken` event or a
    /// request to move. The town then ignores the report if the body has been handed over or
    /// teleported since.
    pub fn revision(self, revision: u32) -> Self {
        Self { revision: Some(revision), ..self }
    }
}

impl From<PoseReport> for Command {
    fn from(report: PoseReport) -> Self {
        Self::Pose(report)
    }
}
