//! Each agent's timer, and the alarm for what binds it to the host. Their times are kept with the
//! agent, so they travel and are saved with it.

use std::collections::BTreeSet;

use townsfolk_messages::{AgentId, Tick};
use townsfolk_world::beat::Beat;

use super::roster::Resident;

#[derive(Default)]
pub struct Timers {
    wakes: Queue,
    alarms: Queue,
    /// The alarms that may run late, when a whole city has them at once.
    chores: Queue,
}

#[derive(Default)]
struct Queue(BTreeSet<(Tick, AgentId)>);

impl Queue {
    fn reset(&mut self, id: AgentId, from: Tick, to: Tick) {
        if from != to && from != Tick::NEVER {
            self.0.remove(&(from, id));
        }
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
    fn queue_of(&mut self, resident: &Resident) -> &mut Queue {
        if resident.has_a_chore { &mut self.chores } else { &mut self.alarms }
    }

    pub fn watch(&mut self, resident: &mut Resident) {
        resident.has_a_chore =
            resident.agent.npc().is_some_and(|npc| npc.record.has_only_a_chore());
        self.wakes.reset(resident.id, Tick::NEVER, resident.wake);
        self.queue_of(resident).reset(resident.id, Tick::NEVER, resident.alarm);
    }

    pub fn forget(&mut self, resident: &Resident) {
        self.wakes.reset(resident.id, resident.wake, Tick::NEVER);
        self.queue_of(resident).reset(resident.id, resident.alarm, Tick::NEVER);
    }

    pub fn set(&mut self, resident: &mut Resident, wake: Tick) {
        self.wakes.reset(resident.id, std::mem::replace(&mut resident.wake, wake), wake);
    }

    /// Follows a change to its record.
    pub fn set_alarm(&mut self, resident: &mut Resident) {
        let is_a_chore = resident.agent.npc().is_some_and(|npc| npc.record.has_only_a_chore());
        let alarm = resident.agent.alarm();
        let kept = if is_a_chore == resident.has_a_chore { alarm } else { Tick::NEVER };
        self.queue_of(resident).reset(resident.id, resident.alarm, kept);
        resident.alarm = alarm;
        if std::mem::replace(&mut resident.has_a_chore, is_a_chore) != is_a_chore {
            self.queue_of(resident).reset(resident.id, Tick::NEVER, alarm);
        }
    }

    pub fn next(&self, now: Tick, beat: Beat) -> Tick {
        self.wakes
            .next()
            .min(self.alarms.next())
            .min(beat.next_ration(self.chores.next().max(now + 1)))
    }

    pub fn pop_wake(&mut self, now: Tick) -> Option<AgentId> {
        self.wakes.pop_due(now)
    }

    /// A chore comes last, and out of the `ration`.
    pub fn pop_alarm(&mut self, now: Tick, ration: &mut usize) -> Option<AgentId> {
        self.alarms.pop_due(now).or_else(|| {
            *ration = ration.checked_sub(1)?;
            self.chores.pop_due(now)
        })
    }
}
