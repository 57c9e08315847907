//! What a vehicle shows of its driving.

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId,
    driving::{AvoidanceState, Controls, Indicator, JunctionWait, Preview, RouteState},
};

/// The published state of a vehicle's driving layers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DriveStatus {
    pub route: RouteState,
    pub avoidance: AvoidanceState,
    /// Why the vehicle may not enter the junction ahead.
    pub wait: Option<JunctionWait>,
    /// The agent that the vehicle is waiting for.
    pub blocker: Option<AgentId>,
    pub controls: Controls,
    pub preview: Preview,
    /// It is kept up to date only in the near and the mid tier.
    #[serde(default)]
    pub indicator: Indicator,
}

impl DriveStatus {
    pub(crate) fn wait_for(&mut self, who: AgentId, state: AvoidanceState) {
        self.blocker = Some(who);
        self.avoidance = state;
    }
}
