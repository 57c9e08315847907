//! Events, in the compact form in which the runtime raises them. The `townsfolk` crate turns them
//! into its public events.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::{
    AgentId, AgentKind, Cause, Name, PlaceId, Tag, Tick, Ticket,
    calendar::Date,
    channel::{Channel, Origin, Verdict},
    claim::ClaimEnd,
    combat::AttackResult,
    driving::{Authority, Pursuit, Remedy},
    ecology::{GatheringState, Generation},
    fault::Supervisor,
    motion::MotionIntent,
    order::Exit,
    perception::{AlertTarget, Alertness},
    reason::{
        AlertEnd, BodyReturn, DespawnReason, LeaseEnd, OverrideEnd, SpawnReason, WantedReason,
    },
    request::{Request, RequestId},
    routine::{Appointment, TravelMode},
    token::Token,
};

/// An event as the runtime raises it, with ids and tags where the public event has names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RawEvent {
    pub tick: Tick,
    /// The agent that the event is about, if any.
    pub agent: Option<AgentId>,
    pub cause: Cause,
    pub data: EventData,
}

/// What happened. Each variant becomes the public `EventKind` of the same name, which documents it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum EventData {
    Spawned { kind: AgentKind, reason: SpawnReason },
    Despawned { kind: AgentKind, reason: DespawnReason },
    Restarted { kind: AgentKind, reason: String },
    Quarantined { kind: AgentKind, reason: String },
    TaskStarted { task: Tag, channel: Channel, origin: Origin },
    TaskEnded { task: Tag, channel: Channel, exit: Exit },
    Adjudicated { stimulus: Tag, verdict: Verdict },
    Resumed { task: Tag, after: Origin, kept: Option<(PlaceId, u16)> },
    MotionRevised(Box<MotionIntent>),
    Hurt { damage: f32, health: f32, attacker: Option<AgentId> },
    Died { attacker: Option<AgentId> },
    Generated { place: PlaceId, result: Generation },
    Gathering { place: PlaceId, state: Arc<GatheringState> },
    BlockBegan { routine: Name, block: Option<Name> },
    Activity(Box<Appointment>),
    OverrideEnded { quest: Name, reason: OverrideEnd },
    Tended { place: PlaceId, is_tended: bool },
    Clock(Date),
    Driving { authority: Authority, pursuit: Option<Pursuit> },
    Seated { vehicle: AgentId, seat: Option<u16> },
    Remedied(Remedy),
    Gridlock(Vec<AgentId>),
    Wanted { level: u8, reason: WantedReason },
    Horn,
    Collided { other: AgentId, position: glam::Vec3, impulse: f32 },
    Damaged { health: f32, attacker: Option<AgentId> },
    Wrecked { attacker: Option<AgentId> },
    ClaimGranted { place: PlaceId, slot: u16, token: Option<Token> },
    ClaimEnded { place: PlaceId, slot: u16, token: Option<Token>, reason: ClaimEnd },
    Awareness { level: Alertness, target: AlertTarget },
    AlertOpened(AlertTarget),
    AlertClosed(AlertTarget, AlertEnd),
    Voice { line: String, target: AlertTarget },
    Acted { act: Tag, victim: Option<AgentId> },
    Witnessed { culprit: AgentId, act: Tag, certainty: f32 },
    CrimeReported { culprit: AgentId, act: Tag, guard: AgentId },
    Challenged { culprit: AgentId, has_submitted: bool },
    Attacked { attacker: AgentId, weapon: String, result: AttackResult },
    Finished { ticket: Ticket, applied: Tick, exit: Exit },
    Requested { request: Box<Request>, is_new: bool },
    RequestEnded { request: RequestId, exit: Exit },
    BodyTaken { position: Vec3, velocity: Vec3, heading: f32, revision: u32 },
    BodyReturned { position: Vec3, reason: BodyReturn },
    ControlEnded { mission: Name, reason: LeaseEnd },
    RegionLoaded { centre: Vec2 },
    RegionUnloaded { centre: Vec2 },
    RegionRestarted { centre: Vec2, reason: String },
    Violation { description: String },
    PopulationRestarted,
    PartRestarted { part: Supervisor, reason: String },
    FellBehind,
    Gap { lost: u64 },
    CommandRefused { ticket: Ticket, problem: String },
    JunctionRestarted { position: Vec3, reason: String },
    BodyFound(AgentId),
    Travelled(TravelMode),
}

impl EventData {
    /// Whether the host must receive this event even when its event queue is full, or after a load.
    pub fn is_lossless(&self) -> bool {
        self.request().is_some()
            || matches!(
                self,
                Self::Finished { .. }
                    | Self::CommandRefused { .. }
                    | Self::BodyTaken { .. }
                    | Self::BodyReturned { .. }
                    | Self::ControlEnded { .. }
                    | Self::Died { .. }
                    | Self::Violation { .. }
            )
    }

    /// The id of the request that this event opens, revises or ends, if any.
    pub fn request(&self) -> Option<RequestId> {
        match self {
            Self::Requested { request, .. } => Some(request.id),
            Self::RequestEnded { request, .. } => Some(*request),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde::Serialize;

    use crate::{claim::ClaimEnd, id::AgentKind, order::Outcome, perception::Alertness};

    fn assert_named_as_in_json<T: Copy + Serialize>(values: &[T], name: fn(T) -> &'static str) {
        for &value in values {
            assert_eq!(serde_json::to_value(value).unwrap(), name(value));
        }
    }

    #[test]
    fn the_words_in_events_are_those_that_json_shows() {
        {
            use AgentKind::*;
            assert_named_as_in_json(&[Person, Cluster, Alert, Commons, Vehicle], AgentKind::name);
        }
        {
            use Alertness::*;
            assert_named_as_in_json(&[Neutral, Curious, Suspicious, Alert], Alertness::name);
        }
        {
            use ClaimEnd::*;
            assert_named_as_in_json(
                &[
                    Released,
                    TaskEnded,
                    Returned,
                    HolderFailed,
                    HolderDespawned,
                    HolderDied,
                    Lapsed,
                    HolderUnloaded,
                    Revoked,
                    RevokeExpired,
                    OwnerDespawned,
                ],
                ClaimEnd::name,
            );
        }
        {
            use Outcome::*;
            assert_named_as_in_json(&[Succeeded, Failed, Cancelled, Interrupted], Outcome::name);
        }
    }
}
