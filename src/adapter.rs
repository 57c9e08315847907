use std::collections::BTreeMap;

use crate::{AgentId, Event, EventKind, MotionIntent};

/// A consumer of motion intents on the game's side, such as an animation system. The built-in mover
/// gets the very same packages.
///
/// It is only told. It has no way to start, end or rank a task.
pub trait MotionAdapter {
    /// Takes a person's newest intent, and the name of the task that wrote it.
    fn consume(&mut self, agent: AgentId, task: &'static str, motion: &MotionIntent);

    /// The person is gone for good.
    fn forget(&mut self, _agent: AgentId) {}

    /// Takes what concerns it from a town's events. They hold every revision from
    /// [`Command::ReportMotion`](crate::Command::ReportMotion) on.
    fn follow(&mut self, events: &[Event]) {
        for event in events {
            match (&event.kind, event.agent) {
                (EventKind::MotionRevised { task, motion }, Some(agent)) => {
                    self.consume(agent, task, motion)
                }
                (EventKind::Despawned { .. }, Some(agent)) => self.forget(agent),
                _ => {}
            }
        }
    }
}

/// An adapter that plays nothing and remembers each person's latest intent, for testing the seam
/// before any animation is there.
#[derive(Clone, Debug, Default)]
pub struct MotionRecorder(BTreeMap<AgentId, (&'static str, MotionIntent)>);

impl MotionRecorder {
    /// The task that wrote a person's latest intent, and that intent.
    pub fn latest(&self, agent: AgentId) -> Option<(&'static str, MotionIntent)> {
        self.0.get(&agent).copied()
    }
}

impl MotionAdapter for MotionRecorder {
    fn consume(&mut self, agent: AgentId, task: &'static str, motion: &MotionIntent) {
        self.0.insert(agent, (task, *motion));
    }

    fn forget(&mut self, agent: AgentId) {
        self.0.remove(&agent);
    }
}
