//! The commons: the single actor that owns every cover spot and every turn to attack or challenge
//! someone. It belongs to no place, and is never unloaded.

use std::collections::BTreeMap;

use actix::{Actor, Handler, Supervised};
use serde::{Deserialize, Serialize};
use townsfolk_content::CombatSettings;
use townsfolk_messages::{
    claim::{Grant, GrantId, Refusal, Refused, Release},
    fault::{self, Fault},
    grant_table::{GrantChange, GrantTable, LedgerWrite},
    time::Wake,
    token::{Engagement, Token, TokenClaim},
};

use crate::turn::TurnContext;

/// The actor that owns every cover spot and every attack turn, and grants them first come, first
/// served. An attack turn is an engagement token: the permission to attack or challenge one target.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Commons {
    /// The commons' working copy of its grants. A failure discards it, and the ledger's copy
    /// replaces it.
    pub grant_table: GrantTable,
    /// How many holders each token has.
    grant_counts: BTreeMap<Token, u16>,
}

/// How many agents may hold this token at once.
fn capacity(token: Token, settings: &CombatSettings) -> u16 {
    match token {
        Token::Engagement(Engagement::Melee, _) => settings.melee_tokens,
        Token::Engagement(Engagement::Ranged, _) => settings.ranged_tokens,
        _ => 1,
    }
}

impl Commons {
    /// Finds a slot for a grant of `token`, or refuses if the token has all the holders that it may
    /// have.
    fn decide_cover_or_attack_claim(
        &self,
        token: Token,
        turn: &TurnContext,
    ) -> Result<u16, Refused> {
        turn.directory().holding_region(turn.sender).ok_or(Refused::Gone)?;
        let has_room = self.grant_counts.get(&token).is_none_or(|&holders| {
            holders < capacity(token, &turn.static_data.world.settings.combat)
        });
        let free = || {
            self.grant_table
                .entries
                .iter()
                .position(Option::is_none)
                .unwrap_or(self.grant_table.entries.len())
        };
        has_room.then(free).and_then(|slot| slot.try_into().ok()).ok_or(Refused::Taken)
    }

    /// Changes one of the sender's grants, here and in the ledger. Returns whether the change took
    /// effect.
    fn write_grant(&mut self, grant: GrantId, change: GrantChange, turn: &mut TurnContext) -> bool {
        let write = LedgerWrite { grant, holder: turn.sender, change };
        self.grant_table.write(write).then(|| turn.write_ledger(write)).is_some()
    }
}

impl Actor for Commons {
    type Context = TurnContext;

    fn started(&mut self, turn: &mut TurnContext) {
        self.grant_table = turn.grant_table.take().expect("an owner starts with its ledger");
        for token in self.grant_table.grants().filter_map(|(_, entry)| entry.token) {
            *self.grant_counts.entry(token).or_default() += 1;
        }
    }
}

impl Supervised for Commons {
    fn restarting(&mut self, _: &mut TurnContext) {
        *self = Self::default();
    }
}

impl Handler<TokenClaim> for Commons {
    type Result = ();

    fn handle(&mut self, TokenClaim { claim, token }: TokenClaim, turn: &mut TurnContext) {
        match self.decide_cover_or_attack_claim(token, turn) {
            Ok(slot) => {
                let grant =
                    GrantId { slot, sequence: self.grant_table.last_sequence.wrapping_add(1) };
                self.write_grant(grant, GrantChange::GrantToken(token), turn);
                *self.grant_counts.entry(token).or_default() += 1;
                turn.send(turn.sender, Grant { claim, grant });
            }
            Err(reason) => turn.send(turn.sender, Refusal { claim, reason }),
        }
    }
}

impl Handler<Release> for Commons {
    type Result = ();

    fn handle(&mut self, Release { grant, reason }: Release, turn: &mut TurnContext) {
        if let Some(token) = self.grant_table.entry(grant).and_then(|entry| entry.token)
            && self.write_grant(grant, GrantChange::End(reason), turn)
            && let Some(holders @ 2..) = self.grant_counts.remove(&token)
        {
            self.grant_counts.insert(token, holders - 1);
        }
    }
}

/// The commons never sets a timer, so there is nothing to do.
impl Handler<Wake> for Commons {
    type Result = ();

    fn handle(&mut self, _: Wake, _: &mut TurnContext) {}
}

impl Handler<Fault> for Commons {
    type Result = ();

    fn handle(&mut self, _: Fault, _: &mut TurnContext) {
        fault::inject();
    }
}
