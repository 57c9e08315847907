//! The part of an NPC that a failure discards: its running tasks, and the loop that steps them.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_messages::{
    Cause, Tick,
    cause::initiative,
    claim::ClaimEnd,
    interrupt::Interrupt,
    order::{Exit, Outcome},
};

use super::Npc;
use crate::{
    task::{Controlled, Idle, Next, Registry, Signal, TaskBox, TaskContext},
    turn::Turn,
};

/// Steps in one turn. Tasks that take more without waiting are in a loop.
const MAX_STEPS: usize = 64;
/// Tasks that may run one inside another.
const MAX_DEPTH: usize = 16;
/// Seconds to stand when the default behaviour ends in the turn in which it began.
const BREATHER: f32 = 1.0;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Mind {
    /// The tasks that the record lists. Only the innermost has a deadline.
    pub stack: SmallVec<[TaskBox; 2]>,
    /// What set the outermost going.
    pub cause: Cause,
    pub response: Option<Box<Response>>,
}

/// Present while the outermost task is a response to an interrupt.
#[derive(Serialize, Deserialize)]
pub(super) struct Response {
    pub interrupt: Interrupt,
    pub priority: u8,
    /// What to take up afterwards.
    pub resume: Option<TaskBox>,
}

impl Mind {
    /// What to take up after an interruption now: the innermost task that can be.
    pub fn resume(&self) -> Option<TaskBox> {
        self.stack.iter().rev().find_map(|task| task.live().resume())
    }

    pub fn revive(&mut self, registry: &Registry) -> Result<(), String> {
        let resume = self.response.as_mut().and_then(|response| response.resume.as_mut());
        self.stack.iter_mut().chain(resume).try_for_each(|task| task.revive(registry))
    }
}

impl Npc {
    /// Ends every task with `exit`, and opens `task` as the outermost. It has yet to be started.
    pub(super) fn replace(&mut self, exit: &Exit, task: TaskBox, turn: &mut Turn) {
        self.close_from(0, exit, turn);
        self.mind.response = None;
        self.open(task, turn);
    }

    /// Ends every task with `exit`, and starts the default behaviour.
    pub(super) fn fall_back(&mut self, exit: &Exit, turn: &mut Turn) {
        self.close_from(0, exit, turn);
        self.mind.response = None;
        self.open_next(&mut false, turn);
        let next = self.step(0, Signal::Started, turn);
        self.proceed(0, next, true, turn);
    }

    /// Gives the task at `depth` a signal, and runs tasks until one waits. Returns false if the
    /// task let the signal pass.
    #[inline]
    pub(super) fn signal(&mut self, depth: usize, signal: Signal, turn: &mut Turn) -> bool {
        match self.step(depth, signal, turn) {
            Next::KeepWaiting => false,
            next => {
                self.proceed(depth, next, false, turn);
                true
            }
        }
    }

    #[inline]
    fn step(&mut self, depth: usize, signal: Signal, turn: &mut Turn) -> Next {
        let task = self.mind.stack[depth].live_mut();
        let if_ignored = match &signal {
            Signal::Started => Some(None),
            Signal::Deadline => Some(Some(Exit::new(Outcome::Failed, "timed_out"))),
            Signal::ChildEnded(exit) => Some(Some(exit.clone())),
            _ => None,
        };
        let phase = task.phase();
        let interrupt = self.mind.response.as_ref().map(|response| &response.interrupt);
        let mut context =
            TaskContext { turn, record: &mut self.record, depth: depth as u8, interrupt };
        let next = task.step(signal, &mut context).0;
        if !std::ptr::eq(phase, task.phase()) {
            turn.more();
        }
        match (next, if_ignored) {
            (Next::KeepWaiting, Some(Some(exit))) => Next::End(exit),
            (Next::KeepWaiting, Some(None)) => {
                Next::Fault(format!("task `{}` began with no deadline", task.name()))
            }
            (next, _) => next,
        }
    }

    fn proceed(
        &mut self,
        mut depth: usize,
        mut next: Next,
        mut has_defaulted: bool,
        turn: &mut Turn,
    ) {
        for _ in 0..MAX_STEPS {
            self.close_from(depth + 1, &Exit::new(Outcome::Cancelled, "parent_moved_on"), turn);
            let signal = match next {
                Next::KeepWaiting => return,
                Next::Fault(reason) => return turn.report_fault(reason),
                Next::Wait(seconds) => return turn.more().wake = Some(deadline(seconds, turn)),
                Next::Run(_) if depth + 1 == MAX_DEPTH => {
                    return turn.report_fault(format!("tasks are nested over {MAX_DEPTH} deep"));
                }
                Next::Run(child) => {
                    self.open(child, turn);
                    Signal::Started
                }
                Next::End(exit) => {
                    self.close_from(depth, &exit, turn);
                    if depth > 0 {
                        Signal::ChildEnded(exit)
                    } else {
                        self.open_next(&mut has_defaulted, turn);
                        Signal::Started
                    }
                }
            };
            depth = self.mind.stack.len() - 1;
            next = self.step(depth, signal, turn);
        }
        turn.report_fault(format!("tasks took {MAX_STEPS} steps without waiting"));
    }

    /// Opens what follows the outermost task: what it interrupted, or else the default behaviour.
    fn open_next(&mut self, has_defaulted: &mut bool, turn: &mut Turn) {
        if let Some(task) = self.mind.response.take().and_then(|response| response.resume) {
            return self.open(task, turn);
        }
        let stage = &turn.stage;
        let behaviour = self.record.behaviour.as_deref();
        let task = if std::mem::replace(has_defaulted, true) {
            TaskBox::new(Idle { seconds: BREATHER })
        } else if self.record.lease().is_some() || self.record.is_player() && behaviour.is_none() {
            TaskBox::new(Controlled {})
        } else {
            stage.build(behaviour.unwrap_or(&stage.world.settings.population.behaviour))
        };
        turn.cause = initiative(turn.agent, turn.now);
        self.open(task, turn);
    }

    fn open(&mut self, task: TaskBox, turn: &mut Turn) {
        let (name, tag) = (task.live().name(), task.tag());
        if turn.stage.tasks.name(tag) != Some(name) {
            turn.report_fault(format!("task `{name}` is not registered, so it could not be saved"));
        }
        if self.mind.stack.is_empty() {
            self.mind.cause = turn.cause;
        }
        self.record.open_task(tag, turn);

        self.mind.stack.push(task);
    }

    /// Ends the task at `depth` and those inside it, innermost first.
    fn close_from(&mut self, depth: usize, exit: &Exit, turn: &mut Turn) {
        while self.mind.stack.len() > depth {
            self.record.close_task(exit, ClaimEnd::TaskEnded, turn);
            self.mind.stack.pop();
        }
    }
}

/// Even an infinite wait ends, after about thirty years.
fn deadline(seconds: f32, turn: &Turn) -> Tick {
    turn.after(seconds.clamp(0.0, 1e9))
}
