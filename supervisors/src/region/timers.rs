//! One timer per agent. Its time is kept with the agent, so it travels and is saved with it.

use std::collections::BTreeSet;

use townsfolk_messages::{AgentId, Tick};

use super::roster::Resident;

#[derive(Default)]
pub struct Timers(BTreeSet<(Tick, AgentId)>);

impl Timers {
    pub fn watch(&mut self, resident: &Resident) {
        if resident.wake != Tick::NEVER {
            self.0.insert((resident.wake, resident.id));
        }
    }

    pub fn forget(&mut self, resident: &Resident) {
        self.0.remove(&(resident.wake, resident.id));
    }

    pub fn set(&mut self, resident: &mut Resident, wake: Tick) {
        self.forget(resident);
        resident.wake = wake;
        self.watch(resident);
    }

    pub fn next(&self) -> Tick {
        self.0.first().map_or(Tick::NEVER, |&(wake, _)| wake)
    }

    pub fn pop_due(&mut self, now: Tick) -> Option<AgentId> {
        if self.next() <= now { self.0.pop_first().map(|(_, id)| id) } else { None }
    }
}
