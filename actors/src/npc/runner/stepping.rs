//! The loop that steps an NPC's tasks, and carries out the step that each one answers with.
//!
//! The loop is a trampoline. A task that starts a child, or that ends, returns to the loop, which
//! then signals the next task. It stops as soon as a task waits.

use townsfolk_messages::{
    Tick,
    channel::{Channel, MAX_DEPTH, Origin, TaskKey},
    claim::ClaimEnd,
    impact::Footing,
    order::{Exit, Outcome},
};

use super::{
    TaskRunner,
    selection::{self, RETRY_PAUSE, SelectionState},
};
use crate::{
    npc::{EndReason, NpcRecord, TaskAuthority, systems::task_cleanup},
    task::{NextTask, RunState, Signal, StepKind, TaskBox, TaskContext, TaskRegistry},
    turn::TurnContext,
};

/// The most steps that tasks may take without waiting. More than this counts as an endless loop.
const MAX_STEPS: usize = 64;

/// The most tasks that one turn may start on side channels.
const MAX_SIDE_TASKS: u8 = 16;

/// The index in the stack of the task to step next, and the signal to give it.
type NextStep = (usize, Signal);

impl TaskRunner {
    /// Opens a channel's outermost task, and steps tasks until one waits. The caller must then call
    /// [`finish_steps`](Self::finish_steps).
    pub(super) fn open_and_run(
        &mut self,
        channel: Channel,
        task: TaskBox,
        authority: TaskAuthority,
        selection: SelectionState,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) {
        let key = TaskKey::root(channel);
        let index = self.open_task(key, task, authority, record, turn);
        let step = self.step(index, Signal::Started, record, turn);
        self.run_until_waiting(key, step, selection, record, turn);
    }

    /// Does the work of [`restart_primary`](Self::restart_primary), but leaves
    /// [`finish_steps`](Self::finish_steps) to the caller.
    pub(super) fn replace_primary(
        &mut self,
        exit: &Exit,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) {
        self.end_channel(Channel::Primary, exit, record, turn);
        self.drop_pending_tasks(record, turn);
        let mut state = SelectionState::default();
        let (task, rank) = selection::primary_task(&mut self.interrupts, &mut state, record, turn);
        self.open_and_run(Channel::Primary, task, rank.into(), state, record, turn);
    }

    /// Gives a signal to the task at an index of the stack, and steps tasks until one waits.
    /// Returns false if the task ignored the signal.
    #[inline(always)]
    pub(super) fn signal_at(
        &mut self,
        index: usize,
        signal: Signal,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) -> bool {
        let step = self.step(index, signal, record, turn);
        let is_taken = !matches!(step, StepKind::KeepWaiting);
        if is_taken {
            let key = self.stack[index].run_state().key;
            self.run_until_waiting(key, step, SelectionState::default(), record, turn);
        }
        if turn.effects.is_dirty {
            self.finish_steps(record, turn);
        }
        is_taken
    }

    /// Runs one task's code for one signal.
    ///
    /// After three of the signals a task has nothing left to wait for, so it may not ignore them.
    /// Ignoring its start is a fault, ignoring its deadline fails it, and ignoring its child's end
    /// ends it with the child's exit.
    #[inline(always)]
    fn step(
        &mut self,
        index: usize,
        signal: Signal,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) -> StepKind {
        let Self { stack, interrupts } = self;
        let exit_if_ignored = match &signal {
            Signal::Started => Some(None),
            Signal::Deadline => Some(Some(EndReason::TimedOut.exit(Outcome::Failed))),
            Signal::ChildEnded(exit) => Some(Some(exit.clone())),
            Signal::Hit => {
                stack[index].clear_cached_parameters();
                None
            }
            _ => None,
        };
        turn.watchdog_slot.enter_task(turn.agent, stack[index].tag());
        let key = stack[index].run_state().key;
        let task = stack[index].task_mut();
        let phase = task.phase();
        let step = task.step(signal, &mut TaskContext { turn, record, key, interrupts }).0;
        turn.watchdog_slot.clear();
        if !std::ptr::eq(phase, task.phase()) {
            // Frames show the phase, so the NPC must be published again.
            turn.effects_mut();
        }
        match (step, exit_if_ignored) {
            (StepKind::KeepWaiting, Some(Some(exit))) => StepKind::End(exit, None),
            (StepKind::KeepWaiting, Some(None)) => {
                StepKind::Fault(format!("task `{}` began with no deadline", task.name()))
            }
            (step, _) => step,
        }
    }

    /// Carries out the step that the task `key` has answered with, and all the steps that follow
    /// from it.
    fn run_until_waiting(
        &mut self,
        mut key: TaskKey,
        mut step: StepKind,
        mut selection: SelectionState,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) {
        for _ in 0..MAX_STEPS {
            if let Some(child) = key.child() {
                self.close_tasks_from(child, &EndReason::ParentMovedOn.cancelled(), record, turn);
            }
            let next = match step {
                StepKind::KeepWaiting => None,
                StepKind::Fault(reason) => return turn.report_fault(reason),
                StepKind::Wait(seconds) => return self.set_deadline(key, Some(seconds), turn),
                StepKind::Run(child, within) => self.open_child(key, child, within, record, turn),
                StepKind::End(exit, Some(successor)) => {
                    self.open_successor(key, &exit, successor, record, turn)
                }
                StepKind::End(exit, None) => {
                    self.finish_task(key, exit, &mut selection, record, turn)
                }
            };
            let Some((index, signal)) = next else { return self.set_timer(turn) };
            key = self.stack[index].run_state().key;
            step = self.step(index, signal, record, turn);
        }
        turn.report_fault(format!("tasks took {MAX_STEPS} steps without waiting"));
    }

    /// Opens a child task with its parent's rank. The parent's deadline is `within` seconds, or
    /// never.
    fn open_child(
        &mut self,
        parent: TaskKey,
        child: NextTask,
        within: Option<f32>,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) -> Option<NextStep> {
        let Some(key) = parent.child() else {
            turn.report_fault(format!("tasks are nested over {MAX_DEPTH} deep"));
            return None;
        };
        let mut child = build_next_task(child, turn)?;
        if let Some(interrupts) = self.existing_interrupts_mut() {
            child = interrupts.resumed_or(child);
        }
        let rank = record.task(parent)?.authority.rank;
        self.set_deadline(parent, within, turn);
        Some((self.open_task(key, child, rank.into(), record, turn), Signal::Started))
    }

    /// Ends a task, and opens its successor in its place. If the task was carrying out an order and
    /// has succeeded, the successor takes over the order.
    fn open_successor(
        &mut self,
        key: TaskKey,
        exit: &Exit,
        successor: NextTask,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) -> Option<NextStep> {
        let successor = build_next_task(successor, turn)?;
        let old = &mut record.edit(turn).tasks.find_mut(key)?.authority;
        let authority = TaskAuthority { order: old.order.take_if(|_| exit.succeeded()), ..*old };
        self.close_tasks_from(key, exit, record, turn);
        Some((self.open_task(key, successor, authority, record, turn), Signal::Started))
    }

    /// Ends a task that has no successor. Its parent is stepped next, or if it has none, whichever
    /// task is selected for the channel.
    fn finish_task(
        &mut self,
        key: TaskKey,
        exit: Exit,
        state: &mut SelectionState,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) -> Option<NextStep> {
        let ended = *record.task(key)?;
        let origin = ended.authority.rank.origin;
        // Content may name an ordinary task as a physical reaction. However that task ends, the NPC
        // counts as recovered, so that nobody lies on the ground for ever.
        let is_a_reaction = key == TaskKey::PRIMARY && origin == Origin::Physical;
        state.is_settled = match self.task_mut(key)?.task().is_physical() {
            true => exit.succeeded() || is_a_reaction && record.vitals.is_dead(),
            false => is_a_reaction,
        };
        if state.is_settled && !record.vitals.is_dead() {
            record.edit(turn).vitals.footing = Footing::Steady;
        }
        if let Some(parent) = key.parent() {
            self.close_tasks_from(key, &exit, record, turn);
            return Some((self.index(parent)?, Signal::ChildEnded(exit)));
        }
        self.end_channel(key.channel(), &exit, record, turn);
        let retry_pause = turn.static_data.world.clock.ticks(RETRY_PAUSE);
        let was_brief = turn.now.since(ended.started) < retry_pause;
        state.has_tried_default |= was_brief && !exit.succeeded() && origin == Origin::Default;
        let (task, rank) = match key.channel() {
            Channel::Primary => selection::primary_task(&mut self.interrupts, state, record, turn),
            side => selection::queued_response(&mut self.interrupts, side, record, turn)?,
        };
        Some((self.open_task(key, task, rank.into(), record, turn), Signal::Started))
    }

    /// Does what the steps of this turn have left to do: it starts the tasks that they asked for on
    /// side channels, and stops the tasks of an NPC that has died.
    ///
    /// Nothing that this calls comes back here, so no chain of task endings can recurse. Each run
    /// of steps is bounded by `MAX_STEPS`, and the number of runs by `MAX_SIDE_TASKS`.
    pub(super) fn finish_steps(&mut self, record: &mut NpcRecord, turn: &mut TurnContext) {
        self.start_side_tasks(record, turn);
        if record.vitals.is_dead() && turn.effects.fault.is_none() {
            self.stop_for_death(record, turn);
        }
        self.existing_interrupts_mut().into_iter().for_each(|it| it.resumed_children.clear());
        self.interrupts.take_if(|interrupts| interrupts.is_idle(turn.now));
    }

    /// Ends all of a dead NPC's tasks, except for the physical reaction that brings it to rest.
    fn stop_for_death(&mut self, record: &mut NpcRecord, turn: &mut TurnContext) {
        let exit = EndReason::Died.interrupted();
        self.end_side_channels(|_| true, &exit, record, turn);
        if record.tasks.primary_origin().is_some_and(|origin| origin != Origin::Physical) {
            self.replace_primary(&exit, record, turn);
        }
        turn.effects.side_tasks.clear();
        self.drop_pending_tasks(record, turn);
    }

    /// Starts the tasks that primary tasks have asked for on side channels. Each has the rank of
    /// the task that asked, and is dropped if its channel runs something of higher rank.
    fn start_side_tasks(&mut self, record: &mut NpcRecord, turn: &mut TurnContext) {
        while turn.effects.fault.is_none() && !turn.effects.side_tasks.is_empty() {
            let (owner, channel, spec) = turn.effects.side_tasks.remove(0);
            turn.effects.side_tasks_started += 1;
            if turn.effects.side_tasks_started > MAX_SIDE_TASKS {
                return turn.report_fault("tasks keep starting each other on other channels");
            }
            let Some(rank) = record.task(owner).map(|owner| owner.authority.rank) else { continue };
            if record.tasks.rank(channel) <= Some(rank)
                && let Some(task) = build_next_task(NextTask::Named(spec.into()), turn)
            {
                self.end_channel(channel, &EndReason::Replaced.cancelled(), record, turn);
                let authority = TaskAuthority { owner: Some(owner), ..rank.into() };
                self.open_and_run(channel, task, authority, Default::default(), record, turn);
            }
        }
    }

    /// Sets a task's deadline to `seconds` from now, or to never. An infinite number of seconds is
    /// cut to about thirty years.
    fn set_deadline(&mut self, key: TaskKey, seconds: Option<f32>, turn: &mut TurnContext) {
        let deadline =
            seconds.map_or(Tick::NEVER, |seconds| turn.tick_after(seconds.clamp(0.0, 1e9)));
        if let Some(task) = self.task_mut(key) {
            task.run_state_mut().deadline = deadline;
        }
        self.set_timer(turn);
    }

    /// Sets the NPC's one timer to the earliest deadline of its tasks.
    pub(super) fn set_timer(&self, turn: &mut TurnContext) {
        turn.effects_mut().wake_at = self.stack.iter().map(|task| task.run_state().deadline).min();
    }

    /// Adds a task to the stack and to the record, and returns its index.
    fn open_task(
        &mut self,
        key: TaskKey,
        mut task: TaskBox,
        authority: TaskAuthority,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) -> usize {
        let name = task.task().name();
        let tag = task.tag();
        if TaskRegistry::of(&turn.static_data).name(tag) != Some(name) {
            turn.report_fault(format!("task `{name}` is not registered, so it could not be saved"));
        }
        *task.run_state_mut() = RunState { key, deadline: Tick::NEVER, cause: turn.cause };
        let index = record.edit(turn).tasks.open(tag, key, authority, turn);
        self.stack.insert(index, task);
        index
    }

    /// Ends a task and all the tasks inside it, from the innermost out. Before each one ends, so do
    /// the tasks that it started on side channels.
    pub(super) fn close_tasks_from(
        &mut self,
        key: TaskKey,
        exit: &Exit,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) {
        let is_inside = |other: &TaskKey| *other >= key && other.channel() == key.channel();
        while let Some(innermost) =
            self.stack.iter().map(|task| task.run_state().key).rfind(is_inside)
        {
            while let Some(side) =
                record.tasks.iter().find(|task| task.authority.owner == Some(innermost))
            {
                // A side task shares its owner's interruption, but not its success or failure.
                let moved_on = EndReason::ParentMovedOn.cancelled();
                let ended_itself = matches!(exit.outcome, Outcome::Succeeded | Outcome::Failed);
                let side_exit = if ended_itself { &moved_on } else { exit };
                self.end_channel(side.key.channel(), side_exit, record, turn);
            }
            let Some(index) = self.index(innermost) else { continue };
            task_cleanup::close_task(record, index, exit, ClaimEnd::TaskEnded, turn);
            self.stack.remove(index);
        }
    }
}

/// Returns the child or the successor that a task has asked for. If it cannot be built, this
/// reports a fault and returns `None`.
fn build_next_task(next: NextTask, turn: &mut TurnContext) -> Option<TaskBox> {
    match next {
        NextTask::Typed(task) => Some(task),
        NextTask::Named(spec) => {
            let built = TaskRegistry::of(&turn.static_data).build(&spec);
            built.map_err(|problem| turn.report_fault(problem)).ok()
        }
    }
}
