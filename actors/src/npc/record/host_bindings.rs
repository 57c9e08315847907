//! What ties an NPC to the host: a mission's lease, a body that the host moves, and open requests.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, Tick, agent_command::LeaseTerms, channel::TaskKey, request::RequestId,
};

use super::request::OpenRequest;
use crate::{reasons::RequestEnd, task::SavedTask, turn::TurnContext};

/// An NPC's dealings with the host, and with the vehicle that it drives. Most NPCs have none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HostBindings {
    pub lease: Option<MissionLease>,
    /// While the host moves the body, the oldest motion revision for which its pose reports count.
    pub hosted_since: Option<u32>,
    pub requests: Vec<OpenRequest>,
    /// The open drive order: the task that gave it, the vehicle that has it, and its number.
    pub drive_order: Option<(TaskKey, AgentId, u32)>,
    /// The point that the NPC looks at, and the task that has asked for that.
    #[serde(default)]
    pub gaze: Option<(TaskKey, glam::Vec3)>,
}

/// A mission's control of an NPC, which runs out unless the host renews it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MissionLease {
    pub terms: LeaseTerms,
    /// The last tick in which a renewal can take effect.
    pub until: Tick,
    /// The task that the NPC resumes when the lease ends.
    pub(in crate::npc) parked_task: Option<Arc<SavedTask>>,
}

impl HostBindings {
    pub(crate) fn request_mut(&mut self, id: RequestId) -> Option<&mut OpenRequest> {
        self.requests.iter_mut().find(|request| request.id == id)
    }

    /// Removes a request, and tells the host how it ended.
    pub(crate) fn remove_request(
        &mut self,
        id: RequestId,
        end: RequestEnd,
        turn: &mut TurnContext,
    ) -> Option<OpenRequest> {
        let request = self.requests.extract_if(.., |request| request.id == id).next()?;
        request.announce_end(end, turn);
        Some(request)
    }

    /// Removes the chosen requests, and tells the host that they are withdrawn.
    pub(crate) fn withdraw_requests(
        &mut self,
        chosen: impl Fn(&OpenRequest) -> bool,
        turn: &mut TurnContext,
    ) {
        for request in self.requests.extract_if(.., |request| chosen(request)) {
            request.announce_end(RequestEnd::Withdrawn, turn);
        }
    }
}
