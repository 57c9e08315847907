//! Follows an entry back to what caused it, and on to what came of it.
//!
//! A message carries only the root of its chain. The links between are found from who sent what to whom.

use townsfolk_messages::{
    PlaceId,
    alert::News,
    cause::{RUNTIME, initiative},
    event::What,
    id::HOST,
    mail::{Mail, NpcMail},
    perception::Sense,
    token::Token,
};
use townsfolk_supervisors::chronicle::{Happening, Record};

use super::{Entry, History, history::told};
use crate::{AgentId, Cause, Tick};

/// The links of a chain that are followed. Someone who has long been at one thing has many.
const LONGEST_CHAIN: usize = 48;
/// Ticks from a turn to what the city makes of it, and for which a message may wait.
const RELAYED: u64 = 2;
const WAITED: u64 = 64;
/// Effects that are given, and later records that are tried as such.
const MOST_EFFECTS: usize = 40;
const MOST_TRIED: usize = 400;

type SlotKey = (PlaceId, u16, Option<Token>);

/// The slot that a record is about, and whether it grants that.
pub(super) fn claim(record: &Record) -> Option<(SlotKey, bool)> {
    match *told(record)? {
        What::ClaimGranted { place, slot, token } => Some(((place, slot, token), true)),
        What::ClaimEnded { place, slot, token, .. } => Some(((place, slot, token), false)),
        _ => None,
    }
}

/// For mail that the city passes on: who may have asked for that, and under which name.
fn relayed(mail: &Mail) -> Option<(Option<AgentId>, &'static str)> {
    match mail {
        Mail::Alert(news) => match **news {
            News::Join(member, _) | News::Leave(member, _) => Some((Some(member), news.name())),
            _ => Some((None, news.name())),
        },
        Mail::Npc(NpcMail::Perceived(percept)) => match percept.sense {
            Sense::Presence => None,
            Sense::Hearsay => Some((None, "Summons")),
            _ => Some((percept.clue.target.agent(), "Deed")),
        },
        _ => None,
    }
}

impl History {
    /// The chain of causes across agents, from its root to this entry. The root is a command, something
    /// that an agent began by itself, or the oldest link that is remembered.
    pub fn causes(&self, entry: u64) -> Vec<Entry> {
        let (mut chain, mut link, mut is_rooted) = (vec![entry], self.parent(entry), false);
        while let Some((number, cause)) = link.filter(|_| chain.len() < LONGEST_CHAIN) {
            chain.push(number);
            // What an agent begins of its own accord has an occasion, and no further cause.
            let is_the_root =
                |it: &Record| cause != it.cause && cause == initiative(it.agent, it.tick);
            is_rooted = self.record(number).is_some_and(is_the_root);
            link = self.parent(number).filter(|_| !is_rooted);
        }
        // Where links are left out or forgotten, the command is still the root.
        let oldest =
            chain.last().filter(|_| !is_rooted).and_then(|&it| Some((it, self.record(it)?)));
        chain.extend(oldest.and_then(|(number, record)| self.command(number, record.cause)));
        chain.into_iter().rev().filter_map(|number| self.entry(number)).collect()
    }

    /// For the grant of a slot, the end of the grant before it.
    pub fn freed_by(&self, entry: u64) -> Option<Entry> {
        let (slot, true) = claim(self.record(entry)?)? else { return None };
        let mut earlier = self.chronicle.among(self.numbers.start..entry, None).rev();
        self.entry(earlier.find(|it| claim(it.1) == Some((slot, false)))?.0)
    }

    /// The first few entries that this one has caused directly; for the end of a claim, the next grant.
    pub fn effects(&self, entry: u64) -> Vec<Entry> {
        let Some(record) = self.record(entry) else { return Vec::new() };
        let later =
            |end: u64, agent| self.chronicle.among(entry + 1..end.min(self.numbers.end), agent);
        if let Some((slot, false)) = claim(record) {
            let next = later(u64::MAX, None).find(|it| claim(it.1) == Some((slot, true)));
            return next.and_then(|it| self.entry(it.0)).into_iter().collect();
        }
        let own = later(u64::MAX, None).take_while(|it| it.0 - entry == u64::from(it.1.turn));
        let causes: Vec<_> = own.map(|it| it.1.cause).chain([record.cause]).collect();
        let candidates = match record.happening {
            Happening::Told(_) => later(u64::MAX, Some(record.agent)),
            _ => later(self.chronicle.after(record.tick + WAITED), None),
        };
        let tried = candidates.filter(|it| causes.contains(&it.1.cause)).filter(|(number, it)| {
            match it.happening {
                Happening::Sent { .. } => false,
                _ => it.turn == 0 || number - entry == u64::from(it.turn),
            }
        });
        let effects =
            tried.take(MOST_TRIED).filter(|it| self.parent(it.0).is_some_and(|it| it.0 == entry));
        effects.filter_map(|it| self.entry(it.0)).take(MOST_EFFECTS).collect()
    }

    /// The record that led to this one, and the cause that it passed on.
    fn parent(&self, number: u64) -> Option<(u64, Cause)> {
        let record @ &Record { agent, cause, turn, .. } = self.record(number)?;
        let found = match &record.happening {
            _ if turn > 0 => number.checked_sub(turn.into()),
            Happening::Command(_) | Happening::Sent { .. } => return None,
            Happening::Turn { from: HOST, mail: Some(Mail::Npc(NpcMail::Driven(_))) } => {
                self.beginning(number, record)
            }
            Happening::Turn { from: HOST, mail: Some(mail) } => relayed(mail)
                .and_then(|(sender, name)| self.sending(number, RELAYED, sender, HOST, Some(name))),
            Happening::Turn { from, mail: Some(mail) } if *from != agent => {
                self.sending(number, WAITED, Some(*from), agent, Some(mail.name()))
            }
            Happening::Turn { .. } => self.beginning(number, record),
            Happening::Told(What::AlertOpened(_)) => {
                self.sending(number, 0, None, HOST, Some("JoinAlert"))
            }
            Happening::Told(What::AlertClosed(..)) => {
                self.sending(number, 0, None, HOST, Some("LeaveAlert"))
            }
            Happening::Told(_) if cause == RUNTIME => None,
            Happening::Told(_) => self
                .sending(number, 0, Some(agent), HOST, None)
                .or_else(|| self.beginning(number, record)),
        };
        Some((found.or_else(|| self.command(number, cause))?, cause))
    }

    /// The turn that sent what a record has received, at most so many ticks before.
    fn sending(
        &self,
        number: u64,
        ticks: u64,
        from: Option<AgentId>,
        to: AgentId,
        name: Option<&str>,
    ) -> Option<u64> {
        let received = self.record(number)?;
        let first = self.chronicle.after(Tick(received.tick.0.saturating_sub(ticks + 1)));
        let mut recent = self.chronicle.among(first..number, from).rev();
        let (sent, record) = recent.find(|(_, it)| {
            let is_it = matches!(it.happening, Happening::Sent { to: whom, message } if whom == to && name.is_none_or(|it| it == message));
            is_it && it.cause == received.cause && (ticks == 0 || it.tick < received.tick)
        })?;
        sent.checked_sub(record.turn.into())
    }

    /// What a timer, or a report from a body, goes back to: the start of the task that awaited it. For an
    /// agent that has no tasks, it is its last turn with a message.
    fn beginning(&self, number: u64, record: &Record) -> Option<u64> {
        let (mut ended, mut last_turn) = (Vec::new(), None);
        let is_a_person =
            self.frame.kind(record.agent).is_none_or(|it| it == crate::AgentKind::Person);
        for (earlier, it) in self.of(record.agent, number) {
            match &it.happening {
                Happening::Told(What::TaskEnded { task, .. }) => ended.push(*task),
                Happening::Told(What::TaskStarted { task, .. }) => {
                    match ended.iter().rposition(|it| it == task) {
                        Some(at) => _ = ended.remove(at),
                        None if it.cause == record.cause => return Some(earlier),
                        None => {}
                    }
                }
                Happening::Turn { mail: Some(_), .. }
                    if !is_a_person && (record.cause == RUNTIME || it.cause == record.cause) =>
                {
                    return Some(earlier);
                }
                Happening::Turn { mail: Some(_), .. }
                    if it.cause == record.cause && it.cause != RUNTIME =>
                {
                    _ = last_turn.get_or_insert(earlier)
                }
                _ => {}
            }
        }
        last_turn
    }

    fn command(&self, before: u64, cause: Cause) -> Option<u64> {
        cause.ticket()?;
        self.of(HOST, before)
            .find(|it| it.1.cause == cause && matches!(it.1.happening, Happening::Command(_)))
            .map(|it| it.0)
    }
}
