//! The state machine of a gathering, from the activation of a place to the release of all its
//! members together.
//!
//! ```text
//! resting -> recruiting -> waiting_for_assets -> (generating) -> assembling -> active -> releasing
//! ```
//!
//! A place for one person at a time goes through the same stages, but returns to resting as soon as
//! it has sent for someone.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, Name, Tick,
    channel::Origin,
    claim::{Claim, Refused},
    ecology::{GATHERING_BEGINS, GatheringStage, GatheringState, Generation},
    event::EventData,
    note::Note,
};

use super::{Cluster, assets::AssetRequest};
use crate::turn::TurnContext;

/// How many ticks the invited members have to claim their points. It includes a margin.
const CLAIM_TICKS: u64 = 6;

/// The state of a cluster that is not resting: it is finding people for its place, or has them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Gathering {
    pub(super) stage: GatheringStage,
    /// The tick at which the present stage began.
    since: Tick,
    /// The tick at which the present stage times out.
    pub(super) until: Tick,
    /// Whether people could be spawned here without being seen to appear.
    pub(super) may_spawn: bool,
    /// The indices of the members' points.
    pub(super) points: Vec<u16>,
    /// How many points were fit to choose from.
    pub(super) valid_points: u16,
    /// The passers-by who are free to come, each with its distance in decimetres.
    pub(super) volunteers: Vec<(u16, AgentId)>,
    /// The model of each member, if the members are to be spawned. It is empty otherwise.
    pub(super) models: Vec<Option<Name>>,
    /// The requests that the host has yet to answer.
    pub(super) asset_requests: Vec<AssetRequest>,
    /// Why the cluster is releasing its members, as the game sees it.
    reason: String,
}

impl Gathering {
    /// The next tick at which the gathering must be checked, even if no mail comes.
    pub(super) fn next_deadline(&self, now: Tick) -> Tick {
        let claims_due = Some(self.since + CLAIM_TICKS)
            .filter(|&tick| self.stage == GatheringStage::Assembling && tick > now);
        self.asset_requests
            .iter()
            .map(|request| request.deadline)
            .chain(claims_due)
            .fold(self.until, Tick::min)
    }
}

/// Why a cluster returns to resting without having run a gathering to its end.
#[derive(Clone, Copy)]
pub(super) enum RestReason {
    /// The population did not reply to the request for people.
    TimedOut,
    /// Too few passers-by volunteered, and the place may not spawn people.
    TooFewVolunteers,
    /// Too few of the place's points are open and free.
    TooFewPoints,
    /// The place is for one person at a time, and has sent for one.
    SentFor,
    /// The place is a queue, and its last person has left.
    QueueEmptied,
    /// The members could not be spawned.
    SpawnFailed(Generation),
}

impl RestReason {
    /// The word that the game sees in [`GatheringState::reason`].
    fn name(self) -> &'static str {
        match self {
            Self::TimedOut => "timed_out",
            Self::TooFewVolunteers => "too_few",
            Self::TooFewPoints => "too_few_points",
            Self::SentFor => "sent_for",
            Self::QueueEmptied => Refused::Dispersed.name(),
            Self::SpawnFailed(result) => result.name(),
        }
    }
}

impl Cluster {
    /// Whether a gathering is under way here, which counts against `ecology.gatherings_per_region`.
    pub fn is_gathering(&self, turn: &TurnContext) -> bool {
        self.gathering.is_some() && self.is_for_several(turn)
    }

    /// Whether the place is used by a group: a gathering or a queue.
    pub fn is_for_several(&self, turn: &TurnContext) -> bool {
        self.kind(&turn.static_data.world).is_some_and(|kind| kind.gathering.is_some())
            || self.is_queue(&turn.static_data.world)
    }

    pub(super) fn stage(&self) -> GatheringStage {
        self.gathering.as_ref().map(|it| it.stage).unwrap_or_default()
    }

    /// Gives write access to the gathering, which is created if there is none. The first call in a
    /// turn saves a copy, which is restored if the turn fails.
    pub(super) fn edit_gathering(&mut self, turn: &mut TurnContext) -> &mut Gathering {
        turn.back_up(&self.gathering);
        self.gathering.get_or_insert_default()
    }

    /// Puts the gathering back to how it was before a turn that has failed.
    pub fn roll_back(&mut self, turn: &mut TurnContext) {
        turn.restore(&mut self.gathering);
    }

    /// Moves to a stage that lasts until the tick `until`, and tells the host.
    pub(super) fn enter_stage(
        &mut self,
        stage: GatheringStage,
        until: Tick,
        turn: &mut TurnContext,
    ) {
        let gathering = self.edit_gathering(turn);
        gathering.stage = stage;
        gathering.since = turn.now;
        gathering.until = until;
        self.report_state(turn);
    }

    /// Ends the gathering for this reason, and returns to resting.
    pub(super) fn end_gathering_and_rest(&mut self, reason: RestReason, turn: &mut TurnContext) {
        self.end_gathering(reason.name(), turn);
    }

    /// Withdraws any requests, tells the host that the cluster rests, and drops the gathering. The
    /// reason is text because it may come from the exit with which the cluster was stopped.
    fn end_gathering(&mut self, reason: &str, turn: &mut TurnContext) {
        self.withdraw_requests(turn);
        self.edit_gathering(turn).reason = reason.into();
        self.enter_stage(GatheringStage::Resting, Tick::NEVER, turn);
        self.gathering = None;
    }

    /// Raises an event with the gathering's state, if the place is used by a group.
    pub(super) fn report_state(&self, turn: &mut TurnContext) {
        let Some(gathering) = self.gathering.as_ref().filter(|_| self.is_for_several(turn)) else {
            return;
        };
        let mut state = GatheringState::default();
        state.stage = gathering.stage;
        state.reason = gathering.reason.clone();
        state.valid_points = gathering.valid_points;
        state.wanted = gathering.points.len() as u16;
        state.members = self
            .grant_table
            .grants()
            .filter(|(grant, _)| self.is_member_slot(grant.slot, turn))
            .count() as u16;
        state.awaited_assets =
            gathering.asset_requests.iter().map(|request| request.asset.clone()).collect();
        turn.emit_event(EventData::Gathering { place: self.place, state: Arc::new(state) });
    }

    /// Whether this slot belongs to a member of the gathering. Everyone in a queue is a member.
    fn is_member_slot(&self, slot: u16, turn: &TurnContext) -> bool {
        self.gathering.as_ref().is_some_and(|it| it.points.contains(&slot))
            || self.is_queue(&turn.static_data.world)
    }

    /// Refuses a claim on a gathering's place by someone who may not use it now.
    pub(super) fn admit_member(&self, claim: &Claim, turn: &TurnContext) -> Result<(), Refused> {
        let Some(rule) = self.kind(&turn.static_data.world).and_then(|kind| kind.gathering) else {
            return Ok(());
        };

        match claim.origin {
            _ if self.is_moving_up(turn) => Ok(()),
            Origin::Default if turn.now <= self.no_gathering_until => Err(Refused::Excluded),
            Origin::Scenario if self.stage() != GatheringStage::Assembling => {
                Err(Refused::Disbanded)
            }
            Origin::Default if !rule.open => Err(Refused::MembersOnly),
            _ => Ok(()),
        }
    }

    /// Whether the slot is being kept for an invited member, which this claimant is not.
    pub(super) fn is_reserved_for_member(&self, slot: u16, claim: &Claim) -> bool {
        claim.origin != Origin::Scenario
            && self.gathering.as_ref().is_some_and(|it| it.points.contains(&slot))
    }

    /// Moves the state machine on, if its stage is complete or has timed out.
    pub(super) fn advance_gathering(&mut self, turn: &mut TurnContext) {
        if self.is_queue(&turn.static_data.world)
            && matches!(self.stage(), GatheringStage::Resting | GatheringStage::Active)
        {
            return self.serve_queue(turn);
        }
        let Some(gathering) = &self.gathering else { return };
        let entries =
            || gathering.points.iter().map(|&slot| self.grant_table.entries[usize::from(slot)]);
        let has_all_members = entries().all(|entry| entry.is_some());
        let is_due = gathering.until <= turn.now;
        match gathering.stage {
            GatheringStage::Recruiting if is_due => self.recruit_or_spawn(turn),
            GatheringStage::WaitingForAssets => self.check_assets(turn),
            GatheringStage::Generating if is_due => {
                self.end_gathering_and_rest(RestReason::TimedOut, turn)
            }
            GatheringStage::Assembling
                if has_all_members && entries().flatten().all(|entry| entry.is_occupied) =>
            {
                self.begin_gathering(turn)
            }
            GatheringStage::Assembling
                if is_due || !has_all_members && gathering.since + CLAIM_TICKS <= turn.now =>
            {
                self.break_up(Refused::Disbanded, turn);
            }
            GatheringStage::Active if !has_all_members => self.break_up(Refused::Disbanded, turn),
            GatheringStage::Active if is_due => self.break_up(Refused::Dispersed, turn),
            _ => {}
        }
        if self.stage() == GatheringStage::Releasing
            && !self.grant_table.grants().any(|(grant, entry)| {
                entry.revoke_by.is_some() && self.is_member_slot(grant.slot, turn)
            })
        {
            let reason = self.edit_gathering(turn).reason.clone();
            self.end_gathering(&reason, turn);
        }
    }

    /// Starts the gathering once all members are on their points, and tells them so.
    fn begin_gathering(&mut self, turn: &mut TurnContext) {
        if self.is_queue(&turn.static_data.world) {
            self.enter_stage(GatheringStage::Active, Tick::NEVER, turn);
            self.edit_gathering(turn).points.clear();
            return self.serve_queue(turn);
        }
        let stay = turn.static_data.world.places.get(self.place).stay.draw(&mut turn.random);
        self.enter_stage(GatheringStage::Active, turn.tick_after(stay), turn);
        for (_, entry) in self.grant_table.grants().filter(|(grant, _)| {
            self.gathering.as_ref().is_some_and(|it| it.points.contains(&grant.slot))
        }) {
            turn.send(entry.holder, Note { topic: GATHERING_BEGINS, value: stay as u64 });
        }
    }

    /// Dismisses all the members, or gives up recruiting them.
    pub(super) fn break_up(&mut self, reason: Refused, turn: &mut TurnContext) {
        self.wind_down(reason.name(), turn);
        self.release_members(reason, turn);
    }

    /// Revokes the members' grants, if the gathering is at the stage of releasing them.
    pub(super) fn release_members(&mut self, reason: Refused, turn: &mut TurnContext) {
        if self.stage() != GatheringStage::Releasing {
            return;
        }
        let members: Vec<_> = self
            .grant_table
            .grants()
            .map(|(grant, _)| grant.slot)
            .filter(|&slot| self.is_member_slot(slot, turn))
            .collect();
        self.revoke(|slot| members.contains(&slot), reason, turn);
    }

    /// Withdraws the asset requests, or moves to the stage of releasing the members. It revokes no
    /// grant, so it is safe to call when a failure has corrupted the grant table: the cluster then
    /// revokes the members' grants when it next starts.
    pub fn wind_down(&mut self, reason: &str, turn: &mut TurnContext) {
        match self.stage() {
            GatheringStage::Resting | GatheringStage::Releasing => {}
            GatheringStage::Assembling | GatheringStage::Active => {
                self.edit_gathering(turn).reason = reason.into();
                self.enter_stage(GatheringStage::Releasing, Tick::NEVER, turn);
            }
            _ => self.end_gathering(reason, turn),
        }
    }
}
