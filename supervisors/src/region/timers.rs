//! Each agent's timer, and the alarm for what binds it to the host. Their times are kept with the
//! agent, so they travel and are saved with it.

use std::collections::BTreeSet;

use townsfolk_messages::{AgentId, Tick};

use super::roster::Resident;

#[derive(Default)]
pub struct Timers {
    wakes: Queue,
    alarms: Queue,
}

#[derive(Default)]
struct Queue(BTreeSet<(Tick, AgentId)>);

impl Queue {
    fn reset(&mut self, id: AgentId, from: Tick, to: Tick) {
        self.0.remove(&(from, id));
        if to != Tick::NEVER {
            self.0.insert((to, id));
        }
    }

    fn next(&self) -> Tick {
        self.0.first().map_or(Tick::NEVER, |&(tick, _)| tick)
    }

    fn pop_due(&mut self, now: Tick) -> Option<AgentId> {
        if self.next() <= now { self.0.pop_first().map(|(_, id)| id) } else { None }
    }
}

impl Timers {
    pub fn watch(&mut self, resident: &Resident) {
        self.wakes.reset(resident.id, Tick::NEVER, resident.wake);
        self.alarms.reset(resident.id, Tick::NEVER, resident.alarm);
    }

    pub fn forget(&mut self, resident: &Resident) {
        self.wakes.reset(resident.id, resident.wake, Tick::NEVER);
        self.alarms.reset(resident.id, resident.alarm, Tick::NEVER);
    }

    pub fn set(&mut self, resident: &mut Resident, wake: Tick) {
        self.wakes.reset(resident.id, std::mem::replace(&mut resident.wake, wake), wake);
    }

    /// Follows a change to its record.
    pub fn set_alarm(&mut self, resident: &mut Resident) {
        let alarm = resident.agent.alarm();
        self.alarms.reset(resident.id, std::mem::replace(&mut resident.alarm, alarm), alarm);
    }

    pub fn next(&self) -> Tick {
        self.wakes.next().min(self.alarms.next())
    }

    pub fn pop_wake(&mut self, now: Tick) -> Option<AgentId> {
        self.wakes.pop_due(now)
    }

    pub fn pop_alarm(&mut self, now: Tick) -> Option<AgentId> {
        self.alarms.pop_due(now)
    }
}
