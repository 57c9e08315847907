//! Follows a history entry back to its causes, and forward to its effects.
//!
//! A message carries only the root of its chain of causes. The links in between are found by
//! searching the history for the turn that sent each message.

use townsfolk_messages::{
    PlaceId,
    alert::AlertNews,
    cause::{RUNTIME, initiative},
    event::EventData,
    id::HOST,
    mail::{Mail, NpcMail},
    perception::PerceptSource,
    token::Token,
};
use townsfolk_supervisors::history::{HistoryRecord, RecordKind, SentMessage};

use super::{Entry, History, history::event_of};
use crate::{AgentId, Cause, Tick};

/// The most links of a chain that are followed. An agent that has been doing one thing for a long
/// time has many more.
const MAX_CHAIN_LENGTH: usize = 48;
/// The most ticks between a turn's request to the city and the mail that the city makes of it.
const MAX_RELAY_TICKS: u64 = 2;
/// The most ticks that a message is assumed to wait before it is handled.
const MAX_MAIL_DELAY_TICKS: u64 = 64;
/// The most effects that are returned for one entry.
const MAX_EFFECTS: usize = 40;
/// The most later records that are tested for being effects of one entry.
const MAX_EFFECT_CANDIDATES: usize = 400;

/// Identifies a slot by its place, its index and its token.
type SlotKey = (PlaceId, u16, Option<Token>);

/// If a record grants a slot or ends a grant, returns that slot, with `true` for a grant.
pub(super) fn claim_change(record: &HistoryRecord) -> Option<(SlotKey, bool)> {
    match *event_of(record)? {
        EventData::ClaimGranted { place, slot, token } => Some(((place, slot, token), true)),
        EventData::ClaimEnded { place, slot, token, .. } => Some(((place, slot, token), false)),
        _ => None,
    }
}

/// For mail that the city sends on behalf of an agent, returns that agent, if it is known, and the
/// request that it made.
fn relayed_request(mail: &Mail) -> Option<(Option<AgentId>, SentMessage)> {
    match mail {
        Mail::Alert(news) => match **news {
            AlertNews::Join(member, _) => Some((Some(member), SentMessage::JoinAlert)),
            AlertNews::Leave(member, _) => Some((Some(member), SentMessage::LeaveAlert)),
            AlertNews::Retarget(_) => Some((None, SentMessage::RetargetAlert)),
            AlertNews::Conclude => Some((None, SentMessage::Pardon)),
        },
        Mail::Npc(NpcMail::Perceived(percept)) => match percept.source {
            PerceptSource::SeenPerson => None,
            PerceptSource::Hearsay => Some((None, SentMessage::CallBackup)),
            _ => Some((percept.threat_info.target.agent(), SentMessage::BroadcastAction)),
        },
        _ => None,
    }
}

impl History {
    /// Returns the chain of causes that led to an entry, across agents, from the root to the entry
    /// itself. The root is a command, something that an agent began by itself, or the oldest link
    /// that the history still has.
    pub fn causes(&self, entry: u64) -> Vec<Entry> {
        let mut chain = vec![entry];
        let mut link = self.parent(entry);
        let mut is_rooted = false;
        while let Some((number, cause)) = link.filter(|_| chain.len() < MAX_CHAIN_LENGTH) {
            chain.push(number);
            // The chain ends at the turn in which an agent began something by itself. Whatever
            // triggered that turn is not a cause of it.
            let is_the_root =
                |it: &HistoryRecord| cause != it.cause && cause == initiative(it.agent, it.tick);
            is_rooted = self.record(number).is_some_and(is_the_root);
            link = self.parent(number).filter(|_| !is_rooted);
        }
        // If the chain was cut short or its start is forgotten, the command is still its root.
        let oldest =
            chain.last().filter(|_| !is_rooted).and_then(|&it| Some((it, self.record(it)?)));
        chain.extend(oldest.and_then(|(number, record)| self.root_command(number, record.cause)));
        chain.into_iter().rev().filter_map(|number| self.entry(number)).collect()
    }

    /// If the entry is the grant of a slot, returns the entry in which the previous grant of that
    /// slot ended.
    pub fn freed_by(&self, entry: u64) -> Option<Entry> {
        let (slot, true) = claim_change(self.record(entry)?)? else { return None };
        let mut earlier = self.log.records_in(self.numbers.start..entry, None).rev();
        self.entry(earlier.find(|it| claim_change(it.1) == Some((slot, false)))?.0)
    }

    /// Returns the first few entries that this entry caused directly. For the end of a claim, that
    /// is the next grant of the same slot.
    pub fn effects(&self, entry: u64) -> Vec<Entry> {
        let Some(record) = self.record(entry) else { return Vec::new() };
        let later =
            |end: u64, agent| self.log.records_in(entry + 1..end.min(self.numbers.end), agent);
        if let Some((slot, false)) = claim_change(record) {
            let next = later(u64::MAX, None).find(|it| claim_change(it.1) == Some((slot, true)));
            return next.and_then(|it| self.entry(it.0)).into_iter().collect();
        }
        let own =
            later(u64::MAX, None).take_while(|it| it.0 - entry == u64::from(it.1.turn_offset));
        let causes: Vec<_> = own.map(|it| it.1.cause).chain([record.cause]).collect();
        let candidates = match record.kind {
            RecordKind::Event(_) => later(u64::MAX, Some(record.agent)),
            _ => later(self.log.first_number_after(record.tick + MAX_MAIL_DELAY_TICKS), None),
        };
        let tried = candidates.filter(|it| causes.contains(&it.1.cause)).filter(|(number, it)| {
            match it.kind {
                RecordKind::Sent { .. } => false,
                _ => it.turn_offset == 0 || number - entry == u64::from(it.turn_offset),
            }
        });
        let effects = tried
            .take(MAX_EFFECT_CANDIDATES)
            .filter(|it| self.parent(it.0).is_some_and(|it| it.0 == entry));
        effects.filter_map(|it| self.entry(it.0)).take(MAX_EFFECTS).collect()
    }

    /// Returns the number of the record that led to this one, and the cause that it passed on.
    fn parent(&self, number: u64) -> Option<(u64, Cause)> {
        let record @ &HistoryRecord { agent, cause, turn_offset: turn, .. } =
            self.record(number)?;
        let found = match &record.kind {
            _ if turn > 0 => number.checked_sub(turn.into()),
            RecordKind::Command(_) | RecordKind::Sent { .. } => return None,
            RecordKind::Turn { from: HOST, mail: Some(Mail::Npc(NpcMail::Driven(_))) } => {
                self.originating_record(number, record)
            }
            RecordKind::Turn { from: HOST, mail: Some(mail) } => {
                relayed_request(mail).and_then(|(sender, request)| {
                    self.sending_turn(number, MAX_RELAY_TICKS, sender, HOST, Some(request))
                })
            }
            RecordKind::Turn { from, mail: Some(mail) } if *from != agent => self.sending_turn(
                number,
                MAX_MAIL_DELAY_TICKS,
                Some(*from),
                agent,
                Some(SentMessage::Mail(mail.name())),
            ),
            RecordKind::Turn { .. } => self.originating_record(number, record),
            RecordKind::Event(EventData::AlertOpened(_)) => {
                self.sending_turn(number, 0, None, HOST, Some(SentMessage::JoinAlert))
            }
            RecordKind::Event(EventData::AlertClosed(..)) => {
                self.sending_turn(number, 0, None, HOST, Some(SentMessage::LeaveAlert))
            }
            RecordKind::Event(_) if cause == RUNTIME => None,
            RecordKind::Event(_) => self
                .sending_turn(number, 0, Some(agent), HOST, None)
                .or_else(|| self.originating_record(number, record)),
        };
        Some((found.or_else(|| self.root_command(number, cause))?, cause))
    }

    /// Finds the turn that sent what the record `number` received, at most `ticks` earlier. `from`
    /// and `wanted` narrow the search if they are given.
    fn sending_turn(
        &self,
        number: u64,
        ticks: u64,
        from: Option<AgentId>,
        to: AgentId,
        wanted: Option<SentMessage>,
    ) -> Option<u64> {
        let received = self.record(number)?;
        let first = self.log.first_number_after(Tick(received.tick.0.saturating_sub(ticks + 1)));
        let mut recent = self.log.records_in(first..number, from).rev();
        let (sent, record) = recent.find(|(_, it)| {
            let is_it = matches!(it.kind, RecordKind::Sent { to: whom, message } if whom == to && wanted.is_none_or(|it| it == message));
            is_it && it.cause == received.cause && (ticks == 0 || it.tick < received.tick)
        })?;
        sent.checked_sub(record.turn_offset.into())
    }

    /// Finds what a timer or a report from a body goes back to. For a person, that is the start of
    /// the task that was waiting for it. For an agent without tasks, it is the last turn in which
    /// it handled a message.
    fn originating_record(&self, number: u64, record: &HistoryRecord) -> Option<u64> {
        let mut ended = Vec::new();
        let mut last_turn = None;
        let is_a_person =
            self.frame.kind(record.agent).is_none_or(|it| it == crate::AgentKind::Person);
        for (earlier, it) in self.records_of(record.agent, number) {
            match &it.kind {
                RecordKind::Event(EventData::TaskEnded { task, .. }) => ended.push(*task),
                RecordKind::Event(EventData::TaskStarted { task, .. }) => {
                    match ended.iter().rposition(|it| it == task) {
                        Some(at) => _ = ended.remove(at),
                        None if it.cause == record.cause => return Some(earlier),
                        None => {}
                    }
                }
                RecordKind::Turn { mail: Some(_), .. }
                    if !is_a_person && (record.cause == RUNTIME || it.cause == record.cause) =>
                {
                    return Some(earlier);
                }
                RecordKind::Turn { mail: Some(_), .. }
                    if it.cause == record.cause && it.cause != RUNTIME =>
                {
                    _ = last_turn.get_or_insert(earlier)
                }
                _ => {}
            }
        }
        last_turn
    }

    /// Finds the record of the command that `cause` refers to, among the records before `before`.
    fn root_command(&self, before: u64, cause: Cause) -> Option<u64> {
        cause.ticket()?;
        self.records_of(HOST, before)
            .find(|it| it.1.cause == cause && matches!(it.1.kind, RecordKind::Command(_)))
            .map(|it| it.0)
    }
}
