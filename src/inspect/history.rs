//! The public view of a town's recent history, with each record put into words on demand.

use std::{fmt, ops::Range};

use serde::Serialize;
use townsfolk_messages::{event::EventData, id::HOST};
use townsfolk_supervisors::history::{HistoryLog, HistoryRecord, RecordKind};

use super::wording;
use crate::{AgentId, Cause, Frame, Tick, event::as_text};

/// A town's recent history, up to the end of one frame. It has commands, events, and those turns of
/// agents that had an effect. Get one from [`Window::history`](super::Window::history).
#[derive(Clone)]
pub struct History {
    pub(super) log: HistoryLog,
    pub(super) frame: Frame,
    /// The numbers of the records up to the end of `frame`. The log may also have later ones.
    pub(super) numbers: Range<u64>,
}

/// One command, message, timer or event in a [`History`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// The entry's number. Later entries have higher numbers.
    pub id: u64,
    /// When it happened, in simulated seconds.
    pub time: f64,
    /// The tick in which it happened.
    pub tick: Tick,
    /// The agent that it happened to.
    pub agent: Option<AgentId>,
    /// That agent's name, or else its kind and its id. Without an agent, this is `host` or `town`.
    pub who: String,
    /// One of `command`, `message` and `timer`, or the name of an event such as `task_started`.
    pub kind: String,
    /// The type of the command or the message, or the task or the slot that the event is about.
    pub subject: String,
    /// What happened, in words for people to read.
    pub text: String,
    /// The root of the chain of causes that led to it.
    #[serde(serialize_with = "as_text")]
    pub cause: Cause,
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:9.2} s  {}: {}", self.time, self.who, self.text)
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History").field("numbers", &self.numbers).finish_non_exhaustive()
    }
}

impl History {
    pub(super) fn new(log: HistoryLog, frame: Frame) -> Self {
        Self { numbers: log.numbers().start..log.first_number_after(frame.tick()), log, frame }
    }

    /// Returns the tick of the oldest entry.
    pub fn since(&self) -> Option<Tick> {
        self.record(self.numbers.start).map(|it| it.tick)
    }

    /// Returns the entry with this number, unless the history has dropped it.
    pub fn entry(&self, id: u64) -> Option<Entry> {
        let record = self.record(id)?;
        let (kind, subject, text) = wording::describe(record, &self.frame)?;
        let agent = Some(record.agent).filter(|&it| it != HOST);
        let nobody = || if kind == "command" { "host" } else { "town" }.into();
        let who = agent.map_or_else(nobody, |it| wording::label(it, &self.frame));
        let tick = record.tick;
        let cause = record.cause;
        let time = self.frame.static_data.world.clock.seconds(tick);
        Some(Entry { id, time, tick, agent, who, kind, subject, text, cause })
    }

    /// Returns an agent's entries, the newest first. Timers are left out; they show only in
    /// [`causes`](Self::causes).
    pub fn timeline(&self, agent: AgentId) -> impl Iterator<Item = Entry> {
        let is_shown = |it: &HistoryRecord| !matches!(it.kind, RecordKind::Turn { mail: None, .. });
        self.records_of(agent, self.numbers.end)
            .filter(move |it| is_shown(it.1))
            .filter_map(|it| self.entry(it.0))
    }

    /// Returns every restart, quarantine and audit violation, the newest first.
    pub fn failures(&self) -> impl Iterator<Item = Entry> {
        let all = self.log.records_in(self.numbers.clone(), None).rev();
        all.filter(|it| is_a_failure(it.1)).filter_map(|it| self.entry(it.0))
    }

    pub(super) fn record(&self, number: u64) -> Option<&HistoryRecord> {
        self.log.get(number).filter(|_| self.numbers.contains(&number))
    }

    /// Returns an agent's records with numbers below `before`, the newest first.
    pub(super) fn records_of(
        &self,
        agent: AgentId,
        before: u64,
    ) -> impl Iterator<Item = (u64, &HistoryRecord)> {
        self.log.records_in(self.numbers.start..before, Some(agent)).rev()
    }
}

/// Returns the event in a record, if it is the record of an event.
pub(super) fn event_of(record: &HistoryRecord) -> Option<&EventData> {
    if let RecordKind::Event(what) = &record.kind { Some(what) } else { None }
}

pub(super) fn is_a_failure(record: &HistoryRecord) -> bool {
    use EventData::*;
    matches!(
        event_of(record),
        Some(
            Restarted { .. }
                | Quarantined { .. }
                | RegionRestarted { .. }
                | JunctionRestarted { .. }
                | PopulationRestarted
                | PartRestarted { .. }
                | Violation { .. }
        )
    )
}
