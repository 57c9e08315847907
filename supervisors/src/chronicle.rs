//! What has happened of late, for whoever asks why. It is no state: nothing in a tick reads it.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use townsfolk_messages::{
    AgentId, Cause, Tick,
    event::{Event, What},
    id::HOST,
    mail::Mail,
};

use crate::Words;

/// Records that are shared, and forgotten, together.
const VOLUME: usize = 1024;
/// The steps of a tick. The middle four are summed over the regions.
pub const PHASES: [&str; 7] =
    ["prepare", "traffic", "deliver", "move", "sense", "publish", "commit"];

#[derive(Clone)]
pub struct Record {
    pub tick: Tick,
    /// The host, if it concerns no agent.
    pub agent: AgentId,
    pub cause: Cause,
    /// How many records back the turn is in which it happened; 0 if it was in none.
    pub turn: u32,
    pub happening: Happening,
}

#[derive(Clone)]
pub enum Happening {
    /// Absent for a change of world, which would keep that alive.
    Command(Option<Words>),
    /// With no mail, a timer has run out.
    Turn {
        from: AgentId,
        mail: Option<Mail>,
    },
    /// What a turn asks of the city is sent to the host.
    Sent {
        to: AgentId,
        message: &'static str,
    },
    Told(What),
}

impl From<&Event> for Record {
    fn from(&Event { tick, agent, cause, ref what }: &Event) -> Self {
        let (agent, happening) = (agent.unwrap_or(HOST), Happening::Told(what.clone()));
        Self { tick, agent, cause, turn: 0, happening }
    }
}

/// What a region, or the whole town, adds in one tick.
#[derive(Default)]
pub struct Annal {
    pub records: Vec<Record>,
    /// The place of the turn in hand.
    pub turn: Option<usize>,
    messages: Vec<(&'static str, u64)>,
    phases: [Duration; PHASES.len()],
}

impl Annal {
    pub fn push(&mut self, record: Record) {
        let turn = self.turn.map_or(0, |at| (self.records.len() - at) as u32);
        self.records.push(Record { turn, ..record });
    }

    pub fn count(&mut self, message: &'static str, more: u64) {
        match self.messages.iter_mut().find(|it| it.0 == message) {
            Some(known) => known.1 += more,
            None => self.messages.push((message, more)),
        }
    }

    pub fn spend(&mut self, phase: &str, time: Duration) {
        let own = PHASES.iter().zip(&mut self.phases).filter(|it| *it.0 == phase);
        own.for_each(|it| *it.1 += time);
    }

    pub fn absorb(&mut self, mut other: Self) {
        self.records.append(&mut other.records);
        other.messages.into_iter().for_each(|(message, count)| self.count(message, count));
        self.phases.iter_mut().zip(other.phases).for_each(|(own, more)| *own += more);
    }
}

/// Sums over the ticks in which a chronicle was kept.
#[derive(Clone, Default)]
pub struct Gauges {
    pub ticks: u64,
    pub phases: [Duration; PHASES.len()],
    pub messages: BTreeMap<&'static str, u64>,
}

/// The agents stand apart as well, so that a search for one reads little memory.
#[derive(Clone, Default)]
struct Volume {
    agents: Vec<AgentId>,
    records: Vec<Record>,
}

/// Records in the order in which they happened, each with a number that is not given again. A copy
/// shares them.
#[derive(Clone, Default)]
pub struct Chronicle {
    first: u64,
    /// All but the last are full.
    volumes: VecDeque<Arc<Volume>>,
    pub gauges: Gauges,
}

impl Chronicle {
    /// Adds to it, and keeps the newest `capacity` records, to the next whole volume.
    pub(crate) fn add(&mut self, annal: Annal, capacity: usize) {
        self.gauges.phases.iter_mut().zip(annal.phases).for_each(|(own, more)| *own += more);
        for (message, count) in annal.messages {
            *self.gauges.messages.entry(message).or_default() += count;
        }
        let mut records = annal.records.into_iter();
        while records.len() > 0 {
            if self.volumes.back().is_none_or(|last| last.records.len() == VOLUME) {
                self.volumes.push_back(Arc::default());
            }
            let last = Arc::make_mut(self.volumes.back_mut().expect("one has just been added"));
            for record in records.by_ref().take(VOLUME - last.records.len()) {
                last.agents.push(record.agent);
                last.records.push(record);
            }
            self.trim(capacity.div_ceil(VOLUME) + 1);
        }
    }

    /// Forgets the oldest volumes, beyond so many.
    pub(crate) fn trim(&mut self, volumes: usize) {
        let surplus = self.volumes.len().saturating_sub(volumes);
        self.first += self.volumes.drain(..surplus).count() as u64 * VOLUME as u64;
    }

    pub fn numbers(&self) -> std::ops::Range<u64> {
        let last = self.volumes.back().map_or(0, |last| last.records.len());
        self.first..self.first + (self.volumes.len().saturating_sub(1) * VOLUME + last) as u64
    }

    pub fn get(&self, number: u64) -> Option<&Record> {
        let at = usize::try_from(number.checked_sub(self.first)?).ok()?;
        self.volumes.get(at / VOLUME)?.records.get(at % VOLUME)
    }

    /// The number of the first record that is later than `tick`.
    pub fn after(&self, tick: Tick) -> u64 {
        let volume =
            self.volumes.partition_point(|it| it.records.last().is_some_and(|it| it.tick <= tick));
        self.volumes.get(volume).map_or(self.numbers().end, |it| {
            self.first + (volume * VOLUME + it.records.partition_point(|it| it.tick <= tick)) as u64
        })
    }

    /// The records among these numbers, or only those of one agent.
    pub fn among(
        &self,
        numbers: std::ops::Range<u64>,
        agent: Option<AgentId>,
    ) -> impl DoubleEndedIterator<Item = (u64, &Record)> {
        self.volumes.iter().enumerate().flat_map(move |(at, volume)| {
            let first = self.first + (at * VOLUME) as u64;
            let [from, to] = [numbers.start, numbers.end].map(|number| {
                number.saturating_sub(first).min(volume.agents.len() as u64) as usize
            });
            let own = (from..to).filter(move |&at| agent.is_none_or(|it| it == volume.agents[at]));
            own.map(move |at| (first + at as u64, &volume.records[at]))
        })
    }
}
