//! Collects a tick's events for the host. While history is kept, it also collects the tick's
//! history: its commands, its events and the time that each phase took.

use std::time::Instant;

use townsfolk_messages::{Tick, event::RawEvent, id::HOST};

use crate::{
    HostChannel, Instruction, QueuedCommand,
    history::{HistoryRecord, PhaseTimes, RecordKind, TickHistory},
};

/// The events and the history that have not been handed to the host yet.
pub struct EventLog {
    events: Vec<RawEvent>,
    /// `Some` while the host keeps history.
    history: Option<TickHistory>,
    /// When the current phase of the tick began.
    phase_start: Instant,
}

impl EventLog {
    pub fn new() -> Self {
        Self { events: Vec::new(), history: None, phase_start: Instant::now() }
    }

    /// Starts or stops keeping history, for the whole of the tick that began at `began`.
    pub fn begin_tick(&mut self, began: Instant, keeps_history: bool) {
        self.phase_start = began;
        self.history = keeps_history.then(|| self.history.take().unwrap_or_default());
    }

    /// Adds the host's commands to the history.
    pub fn record_commands(&mut self, tick: Tick, commands: &[QueuedCommand]) {
        let Some(history) = &mut self.history else { return };
        for QueuedCommand { ticket, instruction, payload } in commands {
            // The payload of a change of world is left out, since it would keep that world alive.
            let is_kept =
                !matches!(instruction, Instruction::ChangeWorld(_) | Instruction::MergedChunk(_));
            let kind = RecordKind::Command(is_kept.then(|| payload.clone()));
            let cause = (*ticket).into();
            history.push(HistoryRecord { tick, agent: HOST, cause, turn_offset: 0, kind });
        }
    }

    /// Adds one of the city's own events.
    pub fn push(&mut self, event: RawEvent) {
        if let Some(history) = &mut self.history {
            history.push((&event).into());
        }
        self.events.push(event);
    }

    /// Adds a region's events, and the history that the region kept of them.
    pub fn append(&mut self, mut events: Vec<RawEvent>, history: Option<Box<TickHistory>>) {
        self.events.append(&mut events);
        if let Some((own, region_history)) = self.history.as_mut().zip(history) {
            own.merge(*region_history);
        }
    }

    pub fn event_count(&self) -> usize {
        self.events.len()
    }

    /// Returns the events from the one with this index on.
    pub fn events_since(&self, first: usize) -> &[RawEvent] {
        &self.events[first..]
    }

    /// Takes the events out, so that the caller can read them while it emits more. The caller must
    /// [put them back](Self::put_back_events).
    pub fn take_events(&mut self) -> Vec<RawEvent> {
        std::mem::take(&mut self.events)
    }

    /// Puts back the events that were taken, ahead of any that have been emitted since.
    pub fn put_back_events(&mut self, mut taken: Vec<RawEvent>) {
        taken.append(&mut self.events);
        self.events = taken;
    }

    /// Counts the time since the last phase ended towards `phase`.
    pub fn end_phase(&mut self, phase: &str) {
        if let Some(history) = &mut self.history {
            let began = std::mem::replace(&mut self.phase_start, Instant::now());
            history.add_phase_time(phase, self.phase_start - began);
        }
    }

    /// Adds the time that the regions have spent in each of their phases.
    pub fn add_region_times(&mut self, times: PhaseTimes) {
        if let Some(history) = &mut self.history {
            history.add_phase_times(times);
        }
    }

    /// Counts the time since the last phase ended towards no phase.
    pub fn skip_phase(&mut self) {
        if self.history.is_some() {
            self.phase_start = Instant::now();
        }
    }

    /// Hands the history so far to the host. `ends_tick` counts one more tick in its metrics.
    pub fn flush_history(&mut self, host_channel: &HostChannel, ends_tick: bool) {
        if let Some(history) = self.history.as_mut().map(std::mem::take) {
            host_channel.add_history(history, ends_tick);
        }
    }

    /// Hands the events and the history so far to the host.
    pub fn flush(&mut self, host_channel: &HostChannel) {
        self.flush_history(host_channel, false);
        host_channel.events.push_or_drop(self.take_events());
    }
}
