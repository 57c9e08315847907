//! A claim, as the agent that made it records it.

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, PlaceId, Tick,
    channel::TaskKey,
    claim::{ClaimId, GrantId},
    token::Token,
};

/// A claim, as its claimant records it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeldClaim {
    pub claim: ClaimId,
    /// The actor that the claim was sent to.
    pub owner: AgentId,
    pub place: PlaceId,
    /// Present if the claim is on a token and not on a place.
    pub token: Option<Token>,
    /// The task that made the claim. It is absent if that task gave the claim up before the reply
    /// came. Such a claim counts against the agent's limit until the reply, and a grant is released
    /// at once.
    pub task: Option<TaskKey>,
    /// Absent until the claim is granted.
    pub grant: Option<GrantId>,
    /// Whether the holder has told the owner that it has reached the slot.
    pub is_occupied: bool,
    /// The tick since which the holder has been on the point. It is absent while the holder is
    /// elsewhere, as when a mission has led it away.
    pub on_point_since: Option<Tick>,
    pub is_revoked: bool,
    /// The tick until which the claim outlasts its task. A claim is kept for a limited time during
    /// an interruption, and indefinitely during a mission.
    pub kept_until: Option<Tick>,
}

impl HeldClaim {
    /// Whether this is the vehicle seat that the holder is sitting in. Such a claim belongs to no
    /// task, and survives a failure of the holder.
    pub fn is_vehicle_seat(&self) -> bool {
        self.is_occupied && matches!(self.token, Some(Token::Seat(..)))
    }
}
