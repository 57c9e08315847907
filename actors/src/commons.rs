//! The commons: the one owner of every token. It belongs to no place, and is never unloaded.

use std::collections::BTreeMap;

use actix::{Actor, Handler, Supervised};
use serde::{Deserialize, Serialize};
use townsfolk_content::CombatSettings;
use townsfolk_messages::{
    claim::{Grant, GrantId, Refusal, Refused, Release},
    fault::{self, Fault},
    time::Wake,
    token::{Engagement, Token, TokenClaim},
};

use crate::{
    claims::{Book, Change, LedgerWrite},
    turn::Turn,
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Commons {
    /// Its own working copy. A failure discards it, and the ledger's takes its place.
    pub book: Book,
    /// How many grants each token has.
    lent: BTreeMap<Token, u16>,
}

fn capacity(token: Token, settings: &CombatSettings) -> u16 {
    match token {
        Token::Turn(Engagement::Melee, _) => settings.melee_tokens,
        Token::Turn(Engagement::Ranged, _) => settings.ranged_tokens,
        _ => 1,
    }
}

impl Commons {
    fn choose_slot(&self, token: Token, turn: &Turn) -> Result<u16, Refused> {
        turn.directory().home(turn.sender).ok_or(Refused::Gone)?;
        let has_room = self
            .lent
            .get(&token)
            .is_none_or(|&lent| lent < capacity(token, &turn.stage.world.settings.combat));
        let free = || {
            self.book.entries.iter().position(Option::is_none).unwrap_or(self.book.entries.len())
        };
        has_room.then(free).and_then(|slot| slot.try_into().ok()).ok_or(Refused::Taken)
    }

    fn write(&mut self, grant: GrantId, change: Change, turn: &mut Turn) -> bool {
        let write = LedgerWrite { grant, holder: turn.sender, change };
        self.book.write(write).then(|| turn.write_ledger(write)).is_some()
    }
}

impl Actor for Commons {
    type Context = Turn;

    fn started(&mut self, turn: &mut Turn) {
        self.book = turn.book.take().expect("an owner starts with its ledger");
        for token in self.book.grants().filter_map(|(_, entry)| entry.token) {
            *self.lent.entry(token).or_default() += 1;
        }
    }
}

impl Supervised for Commons {
    fn restarting(&mut self, _: &mut Turn) {
        *self = Self::default();
    }
}

impl Handler<TokenClaim> for Commons {
    type Result = ();

    fn handle(&mut self, TokenClaim { claim, token }: TokenClaim, turn: &mut Turn) {
        match self.choose_slot(token, turn) {
            Ok(slot) => {
                let grant = GrantId { slot, sequence: self.book.last_sequence.wrapping_add(1) };
                self.write(grant, Change::Lend(token), turn);
                *self.lent.entry(token).or_default() += 1;
                turn.send(turn.sender, Grant { claim, grant });
            }
            Err(reason) => turn.send(turn.sender, Refusal { claim, reason }),
        }
    }
}

impl Handler<Release> for Commons {
    type Result = ();

    fn handle(&mut self, Release { grant, reason }: Release, turn: &mut Turn) {
        if let Some(token) = self.book.entry(grant).and_then(|entry| entry.token)
            && self.write(grant, Change::End(reason), turn)
            && let Some(lent @ 2..) = self.lent.remove(&token)
        {
            self.lent.insert(token, lent - 1);
        }
    }
}

/// It sets no timer.
impl Handler<Wake> for Commons {
    type Result = ();

    fn handle(&mut self, _: Wake, _: &mut Turn) {}
}

impl Handler<Fault> for Commons {
    type Result = ();

    fn handle(&mut self, _: Fault, _: &mut Turn) {
        fault::inject();
    }
}
