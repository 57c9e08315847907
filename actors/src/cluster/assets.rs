//! What a cluster asks the host to have loaded. Each request ends exactly once, as an NPC's does.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    Tick,
    direction::Act,
    ecology::{GatheringStage as Stage, Generation},
    event::What,
    order::{Exit, Outcome},
    request::{self, Answer, Question, QuestionKind, RequestId},
};

use super::Cluster;
use crate::turn::Turn;

/// More than the assets and models of one gathering, so that a tick gives its requests their numbers.
const PER_TICK: u32 = 128;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Wanted {
    request: RequestId,
    pub asset: String,
    pub deadline: Tick,
    is_model: bool,
}

fn tell_end(request: RequestId, outcome: Outcome, reason: &'static str, turn: &mut Turn) {
    turn.tell_host(What::RequestEnded { request, exit: Exit::new(outcome, reason) });
}

impl Cluster {
    /// With no host to ask, everything is loaded.
    pub(super) fn ask_for_assets(&mut self, turn: &mut Turn) {
        let stage = turn.stage.clone();
        let own = self
            .kind(&stage.world)
            .into_iter()
            .flat_map(|kind| &kind.assets)
            .map(|asset| (false, asset.clone()));
        let gathering = self.edit(turn);
        let assets: BTreeSet<_> = own
            .chain(gathering.models.iter().flatten().map(|model| (true, model.to_string())))
            .collect();
        if assets.is_empty() || !turn.board.served.contains(&QuestionKind::AssetLoaded) {
            return self.send_for_members(turn);
        }
        let deadline = turn.after(stage.world.settings.host.timeout);
        for ((is_model, asset), number) in assets.into_iter().zip(0..) {
            let id = request::id(turn.agent, (turn.now.0 as u32).wrapping_mul(PER_TICK) + number);
            let request =
                request::new(id, 1, deadline, Question::AssetLoaded { asset: asset.clone() });
            turn.tell_host(What::Requested { request: Box::new(request), is_new: true });
            gathering.wanted.push(Wanted { request: id, asset, deadline, is_model });
        }
        self.enter(Stage::WaitingForAssets, Tick::NEVER, turn);
    }

    pub(super) fn check_assets(&mut self, turn: &mut Turn) {
        let (now, gathering) = (turn.now, self.edit(turn));
        if let Some(late) = gathering.wanted.iter().position(|wanted| wanted.deadline <= now) {
            let late = gathering.wanted.remove(late);
            tell_end(late.request, Outcome::Failed, "timed_out", turn);
            self.lack(&late, turn);
        } else if gathering.wanted.is_empty() {
            self.send_for_members(turn);
        }
    }

    fn lack(&mut self, wanted: &Wanted, turn: &mut Turn) {
        self.report(
            if wanted.is_model {
                Generation::ModelUnavailable
            } else {
                Generation::MissingDependencies
            },
            turn,
        );
    }

    pub(super) fn withdraw_requests(&mut self, turn: &mut Turn) {
        for wanted in std::mem::take(&mut self.edit(turn).wanted) {
            tell_end(wanted.request, Outcome::Cancelled, "withdrawn", turn);
        }
    }

    /// Takes the host's answer to a request, or its word for more time. Returns the command's result.
    pub fn hear(&mut self, act: &Act, turn: &mut Turn) -> Exit {
        let (Act::Answer { request, revision: 1, .. } | Act::Extend { request, .. }) = *act else {
            return Exit::new(Outcome::Cancelled, "stale");
        };
        let at = self
            .gathering
            .iter()
            .flat_map(|it| &it.wanted)
            .position(|wanted| wanted.request == request);
        match (at, act) {
            (Some(at), &Act::Extend { seconds, .. }) => {
                self.edit(turn).wanted[at].deadline = turn.after(seconds)
            }
            (
                Some(at),
                &Act::Answer {
                    answer: answer @ (Answer::Yes | Answer::No | Answer::Failed), ..
                },
            ) => {
                let wanted = self.edit(turn).wanted.remove(at);
                tell_end(request, Outcome::Succeeded, "answered", turn);
                if answer == Answer::Yes { self.tell_state(turn) } else { self.lack(&wanted, turn) }
            }
            (Some(_), _) => return Exit::new(Outcome::Failed, "wrong_answer"),
            (None, _) => return Exit::new(Outcome::Cancelled, "stale"),
        }
        self.carry_on(turn);
        Exit::new(Outcome::Succeeded, "done")
    }
}
