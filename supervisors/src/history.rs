//! The log of recent commands, turns and events, from which a debugger explains why something
//! happened.
//!
//! The log is a queue of shared, copy-on-write pages, so a reader can copy it cheaply. It is not
//! part of the simulation's state: no tick reads it.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::AddAssign,
    sync::Arc,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, Cause, Tick,
    city_request::CityRequest,
    event::{EventData, RawEvent},
    id::HOST,
    mail::Mail,
    static_name::{self, StaticName},
};

use crate::OpaquePayload;

/// The number of records in a page. Pages are shared and dropped whole.
const RECORDS_PER_PAGE: usize = 1024;
/// The names of the timed steps of a tick. The regions run those from `deliver` to `publish`, and
/// their times are summed.
pub const PHASES: [&str; 7] =
    ["prepare", "traffic", "deliver", "move", "sense", "publish", "commit"];

/// The real time spent in each of the [`PHASES`].
#[derive(Clone, Copy, Default)]
pub struct PhaseTimes(pub [Duration; PHASES.len()]);

impl PhaseTimes {
    /// Adds time to the phase with this name. If there is no such phase, the time is not counted.
    pub fn add(&mut self, phase: &str, time: Duration) {
        if let Some(index) = PHASES.iter().position(|&name| name == phase) {
            self.0[index] += time;
        }
    }
}

impl AddAssign for PhaseTimes {
    fn add_assign(&mut self, more: Self) {
        self.0.iter_mut().zip(more.0).for_each(|(own, more)| *own += more);
    }
}

/// One thing that happened to one agent.
#[derive(Clone, Serialize, Deserialize)]
pub struct HistoryRecord {
    pub tick: Tick,
    /// The agent that it happened to, or `HOST` if it concerns no agent.
    pub agent: AgentId,
    pub cause: Cause,
    /// How many records earlier the turn is in which it happened, or 0 if it happened in no turn.
    pub turn_offset: u32,
    pub kind: RecordKind,
}

/// What a [`HistoryRecord`] records.
#[derive(Clone, Serialize, Deserialize)]
pub enum RecordKind {
    /// The host sent a command. The payload is absent for a change of world, because it would keep
    /// that whole world in memory. Only the city records commands.
    #[serde(skip)]
    Command(Option<OpaquePayload>),
    /// The agent handled a message, or its timer ran out if there is no `mail`.
    Turn { from: AgentId, mail: Option<Mail> },
    /// The agent sent a message. A request to the city counts as sent to `HOST`.
    Sent { to: AgentId, message: SentMessage },
    /// An event was reported to the host.
    Event(EventData),
}

/// What a turn has sent: mail, or one of the requests to the city that a debugger follows.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SentMessage {
    /// Mail, by its [name](Mail::name).
    Mail(#[serde(deserialize_with = "static_name::deserialize")] StaticName),
    JoinAlert,
    LeaveAlert,
    RetargetAlert,
    Pardon,
    CallBackup,
    BroadcastAction,
    Drive,
    /// A request that a debugger need not tell from others.
    OtherRequest,
}

impl From<&CityRequest> for SentMessage {
    fn from(request: &CityRequest) -> Self {
        match request {
            CityRequest::JoinAlert(_) => Self::JoinAlert,
            CityRequest::LeaveAlert => Self::LeaveAlert,
            CityRequest::RetargetAlert(_) => Self::RetargetAlert,
            CityRequest::Pardon(_) => Self::Pardon,
            CityRequest::CallBackup(_) => Self::CallBackup,
            CityRequest::BroadcastAction(_) => Self::BroadcastAction,
            CityRequest::Drive(_) => Self::Drive,
            _ => Self::OtherRequest,
        }
    }
}

impl From<&RawEvent> for HistoryRecord {
    fn from(&RawEvent { tick, agent, cause, ref data }: &RawEvent) -> Self {
        let agent = agent.unwrap_or(HOST);
        let kind = RecordKind::Event(data.clone());
        Self { tick, agent, cause, turn_offset: 0, kind }
    }
}

/// The records and counts that one region, or the whole town, adds in one tick.
#[derive(Default, Serialize, Deserialize)]
pub struct TickHistory {
    pub records: Vec<HistoryRecord>,
    /// The index in `records` of the turn that is running.
    pub open_turn: Option<usize>,
    /// The number of messages that were delivered, by type.
    message_counts: Vec<MessageCount>,
    /// The real time spent in each phase. A region leaves this empty, because its worker keeps the times.
    #[serde(skip)]
    phase_times: PhaseTimes,
}

/// The number of messages of one type that were delivered.
#[derive(Serialize, Deserialize)]
struct MessageCount {
    #[serde(deserialize_with = "static_name::deserialize")]
    message: StaticName,
    count: u64,
}

impl TickHistory {
    /// Adds a record, and links it to the running turn.
    pub fn push(&mut self, record: HistoryRecord) {
        let turn = self.open_turn.map_or(0, |at| (self.records.len() - at) as u32);
        self.records.push(HistoryRecord { turn_offset: turn, ..record });
    }

    pub fn count_messages(&mut self, message: &'static str, more: u64) {
        match self.message_counts.iter_mut().find(|it| it.message == message) {
            Some(known) => known.count += more,
            None => self.message_counts.push(MessageCount { message, count: more }),
        }
    }

    pub fn add_phase_time(&mut self, phase: &str, time: Duration) {
        self.phase_times.add(phase, time);
    }

    /// Adds the times that the workers have measured.
    pub fn add_phase_times(&mut self, times: PhaseTimes) {
        self.phase_times += times;
    }

    /// Appends another history of the same tick.
    pub fn merge(&mut self, mut other: Self) {
        self.records.append(&mut other.records);
        other.message_counts.into_iter().for_each(|it| self.count_messages(it.message, it.count));
        self.phase_times += other.phase_times;
    }
}

/// Sums over all ticks in which history was kept.
#[derive(Clone, Default)]
pub struct TickMetrics {
    /// The number of those ticks.
    pub ticks: u64,
    /// The real time spent in each phase.
    pub phase_times: PhaseTimes,
    /// The number of messages that were delivered, by type.
    pub message_counts: BTreeMap<&'static str, u64>,
}

/// Up to [`RECORDS_PER_PAGE`] consecutive records.
#[derive(Clone, Default)]
struct HistoryPage {
    /// A copy of each record's agent, so that a search for one agent reads little memory.
    agents: Vec<AgentId>,
    records: Vec<HistoryRecord>,
}

/// The newest records, in the order in which they happened. Each has a number that is never used
/// again. Clones share the pages.
#[derive(Clone, Default)]
pub struct HistoryLog {
    /// The number of the oldest record.
    first_number: u64,
    /// The records. All pages but the last are full.
    pages: VecDeque<Arc<HistoryPage>>,
    pub metrics: TickMetrics,
}

impl HistoryLog {
    /// Adds one tick's history. The log keeps the newest `capacity` records, rounded up to whole
    /// pages.
    pub(crate) fn add(&mut self, tick_history: TickHistory, capacity: usize) {
        self.metrics.phase_times += tick_history.phase_times;
        for MessageCount { message, count } in tick_history.message_counts {
            *self.metrics.message_counts.entry(message).or_default() += count;
        }
        let mut records = tick_history.records.into_iter();
        while records.len() > 0 {
            if self.pages.back().is_none_or(|last| last.records.len() == RECORDS_PER_PAGE) {
                self.pages.push_back(Arc::default());
            }
            let last = Arc::make_mut(self.pages.back_mut().expect("one has just been added"));
            for record in records.by_ref().take(RECORDS_PER_PAGE - last.records.len()) {
                last.agents.push(record.agent);
                last.records.push(record);
            }
            self.keep_newest_pages(capacity.div_ceil(RECORDS_PER_PAGE) + 1);
        }
    }

    /// Drops all but the newest `count` pages.
    pub(crate) fn keep_newest_pages(&mut self, count: usize) {
        let surplus = self.pages.len().saturating_sub(count);
        self.first_number += self.pages.drain(..surplus).count() as u64 * RECORDS_PER_PAGE as u64;
    }

    /// Returns the numbers of the records that the log has.
    pub fn numbers(&self) -> std::ops::Range<u64> {
        let last = self.pages.back().map_or(0, |last| last.records.len());
        self.first_number
            ..self.first_number
                + (self.pages.len().saturating_sub(1) * RECORDS_PER_PAGE + last) as u64
    }

    pub fn get(&self, number: u64) -> Option<&HistoryRecord> {
        let at = usize::try_from(number.checked_sub(self.first_number)?).ok()?;
        self.pages.get(at / RECORDS_PER_PAGE)?.records.get(at % RECORDS_PER_PAGE)
    }

    /// Returns the number of the first record that is later than `tick`.
    pub fn first_number_after(&self, tick: Tick) -> u64 {
        let page =
            self.pages.partition_point(|it| it.records.last().is_some_and(|it| it.tick <= tick));
        self.pages.get(page).map_or(self.numbers().end, |it| {
            self.first_number
                + (page * RECORDS_PER_PAGE + it.records.partition_point(|it| it.tick <= tick))
                    as u64
        })
    }

    /// Returns the records with these numbers, each with its number. If `agent` is given, only that
    /// agent's are returned.
    pub fn records_in(
        &self,
        numbers: std::ops::Range<u64>,
        agent: Option<AgentId>,
    ) -> impl DoubleEndedIterator<Item = (u64, &HistoryRecord)> {
        self.pages.iter().enumerate().flat_map(move |(at, page)| {
            let first = self.first_number + (at * RECORDS_PER_PAGE) as u64;
            let [from, to] = [numbers.start, numbers.end]
                .map(|number| number.saturating_sub(first).min(page.agents.len() as u64) as usize);
            let own = (from..to).filter(move |&at| agent.is_none_or(|it| it == page.agents[at]));
            own.map(move |at| (first + at as u64, &page.records[at]))
        })
    }
}
