//! The claim protocol, by which an agent gets exclusive use of a scenario point, a seat or a token.
//!
//! A claimant sends [`Claim`] to the owner, and gets a [`Grant`] or a [`Refusal`]. A granted slot
//! is only reserved until the holder sends [`Occupy`]. The grant ends when the holder sends
//! [`Release`], or after the owner sends [`Revoke`].

use serde::{Deserialize, Serialize};

use crate::channel::Origin;

/// Identifies one claim among those of the same agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClaimId(#[doc(hidden)] pub u32);

/// Identifies one grant among those of the same owner. Sequence numbers never repeat, so a late
/// message about an earlier grant of the same slot has no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GrantId {
    /// The index of the point, seat or token in the owner's grant table.
    pub slot: u16,
    /// The number of the grant, counted over all the owner's slots.
    pub sequence: u32,
}

/// Asks the recipient for one of its slots.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Claim {
    /// The claimant's id for this claim, which the reply repeats.
    pub claim: ClaimId,
    /// The slot that is wanted. If absent, any free slot will do.
    pub slot: Option<u16>,
    /// Present if the claim is for a turn to cross a link.
    pub link_queue: Option<LinkQueueRequest>,
    /// The origin of the claiming task. A gathering keeps its points for the people whom it has
    /// recruited, whose origin is [`Origin::Scenario`].
    pub origin: Origin,
}

/// The part of a claim that asks for a turn to cross a link. Until its turn comes the claim is
/// refused as [`Refused::Queued`], and the claimant keeps its place in the queue by claiming again.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LinkQueueRequest {
    /// Whether the claimant wants to go from the link's second end to its first.
    pub is_reversed: bool,
    /// The claimant's distance from the near end of the link, in decimetres.
    pub distance: u16,
}

/// The owner's reply to a claim that has succeeded.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Grant {
    pub claim: ClaimId,
    pub grant: GrantId,
}

/// The owner's reply to a claim that has failed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Refusal {
    pub claim: ClaimId,
    pub reason: Refused,
}

/// A message from an NPC to itself. It answers a new claim with a grant that the NPC kept while a
/// mission had control of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Regrant {
    pub claim: ClaimId,
}

/// Tells the owner that the holder has reached the slot that it reserved.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Occupy {
    pub grant: GrantId,
}

/// Gives a slot back. It is also how a holder acknowledges a [`Revoke`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Release {
    pub grant: GrantId,
    pub reason: ClaimEnd,
}

/// Tells a holder that the owner wants its slot back.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Revoke {
    pub grant: GrantId,
    /// Whether the grant has already ended, in which case the owner expects no [`Release`].
    pub has_ended: bool,
    pub reason: Refused,
}

/// Tells an owner to revoke all its grants.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Evict;

messages!(Claim, Grant, Regrant, Refusal, Occupy, Release, Revoke, Evict);

/// Why a claim was refused, or why a grant was revoked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Refused {
    /// Others hold every point that was asked for.
    Taken,
    /// The place is outside its opening hours.
    Closed,
    /// The place or the point does not exist, or no longer does.
    Gone,
    /// The claimant does not meet the condition of the place's kind.
    Barred,
    /// The place's region is not loaded.
    Unloaded,
    /// The claimant must wait for a link. The number is its place in the queue, and 0 means at the
    /// link's end itself.
    Queued(u16),
    /// The place's owner has failed and is being restarted.
    Unavailable,
    /// The claimant already has as many claims as one agent may have.
    TooMany,
    /// The place lies in an exclusion volume.
    Excluded,
    /// The place's kind or group is switched off.
    SwitchedOff,
    /// The host has reported the place as damaged, or this point of it as lost.
    Damaged,
    /// The host has reported the place's prop as missing.
    PropUnavailable,
    /// The host has reported that the place's interior is not streamed in.
    InteriorNotStreamed,
    /// The place is only for gatherings, and its cluster chooses their members.
    MembersOnly,
    /// The gathering has come to its normal end.
    Dispersed,
    /// The gathering has lost a member, or never got all its members.
    Disbanded,
    /// The host has evicted the place's users, or has despawned the owner.
    Revoked,
    /// The vehicle is moving, or is in a junction.
    Moving,
    /// Someone has pulled the holder out of its seat.
    Ousted,
}

impl Refused {
    /// The reason as a word, for use in a task's exit.
    pub fn name(self) -> &'static str {
        match self {
            Self::Taken => "taken",
            Self::Closed => "closed",
            Self::Gone => "gone",
            Self::Queued(_) => "queued",
            Self::Barred => "barred",
            Self::Unloaded => "unloaded",
            Self::Unavailable => "unavailable",
            Self::TooMany => "too_many_claims",
            Self::Excluded => "excluded",
            Self::SwitchedOff => "switched_off",
            Self::Damaged => "damaged",
            Self::PropUnavailable => "prop_unavailable",
            Self::InteriorNotStreamed => "interior_not_streamed",
            Self::MembersOnly => "members_only",
            Self::Dispersed => "dispersed",
            Self::Disbanded => "disbanded",
            Self::Revoked => "revoked",
            Self::Moving => "moving",
            Self::Ousted => "ousted",
        }
    }
}

/// Why a grant ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ClaimEnd {
    /// The task released the grant.
    Released,
    /// The task ended while it held the grant.
    TaskEnded,
    /// The grant was sent to a task or an agent that no longer existed.
    Returned,
    /// The holder failed.
    HolderFailed,
    /// The holder was despawned.
    HolderDespawned,
    /// The holder died.
    HolderDied,
    /// The holder was interrupted, and stayed away for longer than the place keeps a point
    /// reserved.
    Lapsed,
    /// The holder's region was unloaded.
    HolderUnloaded,
    /// The owner revoked the grant, and the holder acknowledged that.
    Revoked,
    /// The owner revoked the grant, and the holder did not acknowledge that in time.
    RevokeExpired,
    /// The owner was despawned.
    OwnerDespawned,
}

impl ClaimEnd {
    /// The reason as a word, as JSON shows it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Released => "released",
            Self::TaskEnded => "task_ended",
            Self::Returned => "returned",
            Self::HolderFailed => "holder_failed",
            Self::HolderDespawned => "holder_despawned",
            Self::HolderDied => "holder_died",
            Self::Lapsed => "lapsed",
            Self::HolderUnloaded => "holder_unloaded",
            Self::Revoked => "revoked",
            Self::RevokeExpired => "revoke_expired",
            Self::OwnerDespawned => "owner_despawned",
        }
    }
}
