//! A cluster's requests to the host to confirm that a gathering's assets and models are loaded.
//! Like an NPC's requests, each one ends exactly once.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    Tick,
    agent_command::AgentCommand,
    ecology::{GatheringStage, Generation},
    event::EventData,
    order::{DONE, Exit},
    request::{self, Answer, Question, QuestionKind, RequestId},
};

use super::Cluster;
use crate::{
    reasons::{CommandError, RequestEnd},
    turn::TurnContext,
};

/// How many request numbers each tick has. This is more than the assets and models of any one
/// gathering, so a cluster can derive its numbers from the tick and needs no counter.
const REQUEST_NUMBERS_PER_TICK: u32 = 128;

/// An open request to the host to confirm that an asset is loaded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct AssetRequest {
    request: RequestId,
    pub asset: String,
    /// The tick at which the request times out.
    pub deadline: Tick,
    /// Whether the asset is a member's model, and not one that the place's kind needs.
    is_model: bool,
}

fn report_request_end(request: RequestId, end: RequestEnd, turn: &mut TurnContext) {
    turn.emit_event(EventData::RequestEnded { request, exit: end.into() });
}

impl Cluster {
    /// Asks the host whether the gathering's assets and models are loaded. If the host does not
    /// answer such questions, they all count as loaded.
    pub(super) fn ask_for_assets(&mut self, turn: &mut TurnContext) {
        let static_data = turn.static_data.clone();
        let own = self
            .kind(&static_data.world)
            .into_iter()
            .flat_map(|kind| &kind.assets)
            .map(|asset| (false, asset.clone()));
        let gathering = self.edit_gathering(turn);
        let assets: BTreeSet<_> = own
            .chain(gathering.models.iter().flatten().map(|model| (true, model.to_string())))
            .collect();
        if assets.is_empty() || !turn.blackboard.host_answers.contains(&QuestionKind::AssetLoaded) {
            return self.send_for_members(turn);
        }
        let deadline = turn.tick_after(static_data.world.settings.host.timeout);
        for ((is_model, asset), number) in assets.into_iter().zip(0..) {
            let id = request::id(
                turn.agent,
                (turn.now.0 as u32).wrapping_mul(REQUEST_NUMBERS_PER_TICK) + number,
            );
            let request =
                request::new(id, 1, deadline, Question::AssetLoaded { asset: asset.clone() });
            turn.emit_event(EventData::Requested { request: Box::new(request), is_new: true });
            gathering.asset_requests.push(AssetRequest { request: id, asset, deadline, is_model });
        }
        self.enter_stage(GatheringStage::WaitingForAssets, Tick::NEVER, turn);
    }

    /// Gives up if a request has timed out, and sends for the members once all are answered.
    pub(super) fn check_assets(&mut self, turn: &mut TurnContext) {
        let now = turn.now;
        let gathering = self.edit_gathering(turn);
        if let Some(late) =
            gathering.asset_requests.iter().position(|pending| pending.deadline <= now)
        {
            let late = gathering.asset_requests.remove(late);
            report_request_end(late.request, RequestEnd::TimedOut, turn);
            self.fail_for_missing_asset(&late, turn);
        } else if gathering.asset_requests.is_empty() {
            self.send_for_members(turn);
        }
    }

    fn fail_for_missing_asset(&mut self, pending: &AssetRequest, turn: &mut TurnContext) {
        self.report_spawn_result(
            if pending.is_model {
                Generation::ModelUnavailable
            } else {
                Generation::MissingDependencies
            },
            turn,
        );
    }

    pub(super) fn withdraw_requests(&mut self, turn: &mut TurnContext) {
        for pending in std::mem::take(&mut self.edit_gathering(turn).asset_requests) {
            report_request_end(pending.request, RequestEnd::Withdrawn, turn);
        }
    }

    /// Handles the host's answer to an asset request, or its extension of the deadline. Returns the
    /// command's result.
    pub fn handle_host_command(&mut self, command: &AgentCommand, turn: &mut TurnContext) -> Exit {
        let (AgentCommand::Answer { request, revision: 1, .. }
        | AgentCommand::ExtendRequest { request, .. }) = *command
        else {
            return CommandError::Stale.into();
        };
        let at = self
            .gathering
            .iter()
            .flat_map(|it| &it.asset_requests)
            .position(|pending| pending.request == request);
        match (at, command) {
            (Some(at), &AgentCommand::ExtendRequest { seconds, .. }) => {
                self.edit_gathering(turn).asset_requests[at].deadline = turn.tick_after(seconds)
            }
            (
                Some(at),
                &AgentCommand::Answer {
                    answer: answer @ (Answer::Yes | Answer::No | Answer::Failed),
                    ..
                },
            ) => {
                let pending = self.edit_gathering(turn).asset_requests.remove(at);
                report_request_end(request, RequestEnd::Answered, turn);
                if answer == Answer::Yes {
                    self.report_state(turn)
                } else {
                    self.fail_for_missing_asset(&pending, turn)
                }
            }
            (Some(_), _) => return CommandError::WrongAnswer.into(),
            (None, _) => return CommandError::Stale.into(),
        }
        self.finish_turn(turn);
        DONE
    }
}
