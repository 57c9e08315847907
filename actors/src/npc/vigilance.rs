//! From awareness to tasks: what a person wants to do about its threat, by way of the response table.

use actix::Handler;
use townsfolk_content::{Crime, Wish};
use townsfolk_messages::{
    Tick,
    alert::Word,
    channel::{Channel, Rank},
    interrupt::Interrupt,
    perception::{Clue, Expose, Percept, Recollection, Sense},
};

use crate::{
    npc::{Npc, Record},
    perception::Onlooker,
    task::{Signal, TaskBox},
    turn::Turn,
};

/// Seconds before a response that has ended by itself may begin again with no new clue.
const SECOND_WIND: f32 = 1.0;

impl Record {
    /// The worst crime that it has yet to tell of, if it is one to tell.
    pub(crate) fn untold(&self, turn: &Turn) -> Option<Recollection> {
        self.wits
            .as_ref()
            .filter(|_| turn.stage.natures.of(self.identity.as_deref()).perception.reports)?;
        self.recollections(&turn.circumstances()).find(|it| !it.is_told).copied()
    }

    pub(crate) fn wish(&self, turn: &Turn) -> Wish {
        let (natures, Some(own)) = (&turn.stage.natures, self.awareness()) else {
            return Wish::Nothing;
        };
        let row = &natures.of(self.identity.as_deref()).perception;
        match [Wish::Nothing, row.on_curious, row.on_suspicious, row.on_alert][own.level as usize] {
            _ if own.marked_by.is_some() => Wish::Nothing,
            Wish::Angry | Wish::Challenge if own.is_lost(turn) || !own.clue.is_identified => {
                Wish::Investigate
            }
            Wish::Angry if row.keeps_order && natures.crime(own.clue.act) == Crime::Petty => {
                Wish::Challenge
            }
            wish => wish,
        }
    }
}

fn as_interrupt(wish: Wish, clue: Clue) -> Option<Interrupt> {
    Some(Interrupt::new(wish.tag()?, clue.position, clue.threat))
}

impl Npc {
    fn onlooker<'a>(&'a self, turn: &'a Turn) -> Option<Onlooker<'a>> {
        Onlooker::new(turn.agent, &self.record, turn.pose(), (&turn.stage, &turn.board, turn.now))
    }

    /// Takes a stimulus that nobody is known to have made.
    pub(super) fn hear(&mut self, interrupt: Interrupt, turn: &mut Turn) {
        match self
            .onlooker(turn)
            .filter(|_| turn.stage.natures.is_alarming(interrupt.kind))
            .map(|it| it.hear(interrupt, None))
        {
            Some(percept) => self.handle(percept, turn),
            None => _ = self.startle(interrupt, turn),
        }
    }

    /// Returns whether the response table has a row for it.
    fn startle(&mut self, interrupt: Interrupt, turn: &mut Turn) -> bool {
        self.feel_blast(&interrupt, turn);
        self.consider(interrupt, turn)
    }

    /// Acts on a clue that it has taken in. A fright that `is_answered` by its stimulus's row needs no other.
    fn heed(&mut self, percept: &Percept, is_answered: bool, turn: &mut Turn) {
        let wish = match self.record.wish(turn) {
            Wish::Nothing if self.record.untold(turn).is_some() => Wish::Report,
            wish => wish,
        };
        let Some(own) = self.record.edit_awareness(turn) else { return };
        let (clue, is_new) = (own.clue, own.wish.is_none_or(|(before, _)| before != wish));
        own.wish = Some((wish, own.wish.map_or(Tick(0), |it| it.1)));
        if own.marked_by.is_some() {
            self.offer(Some(Channel::Primary), || Signal::Provoked, turn);
            return;
        }
        let is_remote = percept.sense == Sense::Hearsay
            && clue.position.distance(turn.position())
                > turn.stage.world.settings.alert.call_radius;
        let is_moot =
            matches!(wish, Wish::Afraid | Wish::Flee) && (is_answered || is_remote && !is_new);
        match as_interrupt(wish, clue).filter(|_| !is_moot) {
            Some(interrupt) if is_new => _ = self.consider(interrupt, turn),
            Some(interrupt) => _ = self.weigh(interrupt, turn),
            None => {}
        }
    }

    /// What it still has to do about a threat or a crime, now that its primary channel is free.
    pub(super) fn next_wish(&mut self, turn: &mut Turn) -> Option<(TaskBox, Rank)> {
        self.record.wits.as_ref()?;
        let breather = turn.stage.world.clock.ticks(SECOND_WIND);
        let (wish, clue) = match (self.record.wish(turn), self.record.awareness()) {
            (wish @ (Wish::Investigate | Wish::Angry | Wish::Challenge), Some(own))
                if own.wish.is_none_or(|(before, began)| {
                    before != wish || turn.now.since(began) >= breather
                }) =>
            {
                (wish, own.clue)
            }
            _ if self
                .mind
                .attention
                .as_ref()
                .is_some_and(|it| turn.now.since(it.reported) < breather) =>
            {
                return None;
            }
            _ => (Wish::Report, self.record.untold(turn)?.clue),
        };
        let interrupt =
            as_interrupt(wish, clue).filter(|it| self.record.may_respond_to(it.kind, turn))?;
        let response = self.take_up(interrupt, turn)?;
        let now = turn.now;
        match self.record.edit_awareness(turn) {
            Some(own) if wish != Wish::Report => own.wish = Some((wish, now)),
            _ => self.mind.attention().reported = now,
        }
        Some(response)
    }

    fn take_word(&mut self, clue: Clue, turn: &mut Turn) {
        let is_in_reach =
            clue.position.distance(turn.position()) <= turn.stage.world.settings.alert.reach;
        if let Some(percept) =
            self.onlooker(turn).filter(|_| is_in_reach).and_then(|it| it.hearsay(clue))
        {
            self.handle(percept, turn);
        }
    }
}

impl Handler<Percept> for Npc {
    type Result = ();

    fn handle(&mut self, percept: Percept, turn: &mut Turn) {
        let is_answered = percept.interrupt.is_some_and(|interrupt| self.startle(interrupt, turn));
        if self.record.perceive(&percept, turn) {
            self.heed(&percept, is_answered, turn);
        }
    }
}

impl Handler<Word> for Npc {
    type Result = ();

    fn handle(&mut self, Word { clue, is_over }: Word, turn: &mut Turn) {
        let target = |npc: &Self| npc.record.awareness().and_then(|own| own.joined);
        if is_over && target(self) == Some(clue.target) {
            self.record.stand_down(turn);
        } else if !is_over && target(self).is_some() {
            self.take_word(clue, turn);
        }
        if target(self).is_some_and(|own| own != clue.target) {
            self.record.insist(turn);
        }
    }
}

impl Handler<Recollection> for Npc {
    type Result = ();

    fn handle(&mut self, told: Recollection, turn: &mut Turn) {
        let is_known = self.record.recollections(&turn.circumstances()).any(|it| {
            (it.clue.target, it.clue.act) == (told.clue.target, told.clue.act)
                && it.clue.since >= told.clue.since
        });
        if let Some(percept) =
            self.onlooker(turn).filter(|_| !is_known).and_then(|it| it.hearsay(told.clue))
        {
            self.handle(percept, turn);
        }
    }
}

impl Handler<Expose> for Npc {
    type Result = ();

    fn handle(&mut self, _: Expose, turn: &mut Turn) {
        self.record.edit_wits(turn).is_noticed = true;
    }
}
