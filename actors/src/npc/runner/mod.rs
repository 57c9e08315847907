//! Runs an NPC's tasks: a hierarchical state machine, with one stack of tasks for each channel.
//!
//! The runner is the part of an NPC that a failure or an unload discards. This module has the ways
//! in: starting, signalling, interrupting and ending tasks. [`stepping`] has the loop that steps
//! them, and [`selection`] picks the next task for a channel that has come free.

mod selection;
mod stepping;

use super::interrupts::Departure;
pub(crate) use selection::RETRY_PAUSE;
use selection::SelectionState;
pub(super) use selection::{response_rank, response_row_for, threat_interrupt};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_messages::{
    Cause, PlaceId, Tick,
    channel::{Channel, Origin, Rank, TaskKey},
    claim::ClaimEnd,
    order::Exit,
};

use super::{
    interrupts::{InterruptState, SuspendedTask},
    record::{NpcRecord, TaskAuthority},
};
use crate::{
    task::{LostTask, RunState, Signal, TaskBox, TaskRegistry},
    turn::TurnContext,
};

/// The state of an NPC's running tasks, and of its interruptions.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct TaskRunner {
    /// The tasks that the record lists, in the same order.
    stack: SmallVec<[TaskBox; 2]>,
    /// `None` while it would be idle, as it is for most NPCs.
    interrupts: Option<Box<InterruptState>>,
}

/// Access to the state. None of these runs a task's step.
impl TaskRunner {
    /// The running tasks, in the order of the record's list.
    #[inline]
    pub fn tasks(&self) -> &[TaskBox] {
        &self.stack
    }

    /// The tasks of the primary channel, from the outermost in.
    pub fn primary_tasks(&self) -> impl Iterator<Item = &TaskBox> {
        self.stack.iter().filter(|task| task.run_state().key.channel() == Channel::Primary)
    }

    #[inline]
    fn index(&self, key: TaskKey) -> Option<usize> {
        self.stack.iter().position(|task| task.run_state().key == key)
    }

    fn task_mut(&mut self, key: TaskKey) -> Option<&mut TaskBox> {
        self.stack.iter_mut().find(|task| task.run_state().key == key)
    }

    /// The cause of the outermost primary task.
    pub fn cause(&self) -> Cause {
        self.stack.first().map(|task| task.run_state().cause).unwrap_or_default()
    }

    /// Sets the cause that a channel's tasks carry when their deadlines wake them.
    pub fn set_cause(&mut self, channel: Channel, cause: Cause) {
        if let Some(root) = self.task_mut(TaskKey::root(channel)) {
            root.run_state_mut().cause = cause;
        }
    }

    /// Replaces the state of the outermost primary task with that of another task of the same type.
    /// The task does not end, and keeps its deadline and its children.
    pub fn replace_primary_state(&mut self, mut task: TaskBox, cause: Cause) {
        *task.run_state_mut() = RunState { cause, ..*self.stack[0].run_state() };
        self.stack[0] = task;
    }

    pub fn interrupts(&self) -> Option<&InterruptState> {
        self.interrupts.as_deref()
    }

    /// The interrupt state, which is created if there is none.
    pub fn interrupts_mut(&mut self) -> &mut InterruptState {
        self.interrupts.get_or_insert_default()
    }

    /// The interrupt state, if there is one.
    pub fn existing_interrupts_mut(&mut self) -> Option<&mut InterruptState> {
        self.interrupts.as_deref_mut()
    }

    pub fn suspended(&self) -> Option<&SuspendedTask> {
        self.interrupts()?.suspended.as_ref()
    }

    pub fn take_suspended(&mut self) -> Option<SuspendedTask> {
        self.existing_interrupts_mut()?.suspended.take()
    }

    /// The task to run after an interruption that begins now. It comes from the outermost primary
    /// task that can be resumed.
    pub fn task_to_resume(&self) -> Option<TaskBox> {
        self.primary_tasks().find_map(|task| task.task().resume())
    }

    /// The resumed states of the children of [that task](Self::task_to_resume).
    fn children_to_resume(&self) -> Vec<TaskBox> {
        let from_the_first =
            self.primary_tasks().map(|it| it.task().resume()).skip_while(Option::is_none);
        from_the_first.skip(1).map_while(|it| it).collect()
    }

    /// Makes the tasks of a deserialised runner runnable, and returns those that no longer can run.
    pub fn restore_tasks(&mut self, registry: &TaskRegistry) -> Vec<LostTask> {
        let suspended = self.interrupts.as_mut().and_then(|state| state.suspended.as_mut());
        let tasks = self.stack.iter_mut().chain(
            suspended
                .into_iter()
                .flat_map(|it| std::iter::once(&mut it.task).chain(&mut it.children)),
        );
        tasks.filter_map(|task| registry.restore(task)).collect()
    }
}

/// Starting, signalling and ending tasks.
impl TaskRunner {
    /// Starts a task on a channel that is free, and steps tasks until one waits.
    pub fn start_task(
        &mut self,
        channel: Channel,
        task: TaskBox,
        authority: TaskAuthority,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) {
        self.open_and_run(channel, task, authority, SelectionState::default(), record, turn);
        self.finish_steps(record, turn);
    }

    /// Gives a signal to one task, and steps tasks until one waits. Returns false if there is no
    /// such task, or it ignored the signal.
    pub fn signal(
        &mut self,
        key: TaskKey,
        signal: Signal,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) -> bool {
        self.index(key).is_some_and(|index| self.signal_at(index, signal, record, turn))
    }

    /// Offers a signal to the tasks of one channel, or of all, from the outermost in, until a task
    /// takes it. Returns whether one did.
    #[inline]
    pub fn offer_signal(
        &mut self,
        channel: Option<Channel>,
        signal: impl Fn() -> Signal,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) -> bool {
        let mut index = 0;
        while let Some(task) = self.stack.get(index) {
            if channel.is_none_or(|channel| task.run_state().key.channel() == channel)
                && self.signal_at(index, signal(), record, turn)
            {
                return true;
            }
            index += 1;
        }
        false
    }

    /// Signals every task whose deadline has come, and sets the timer for the next deadline.
    pub fn signal_deadlines(&mut self, record: &mut NpcRecord, turn: &mut TurnContext) {
        while turn.effects.fault.is_none()
            && let Some(index) =
                self.stack.iter().position(|task| task.run_state().deadline <= turn.now)
        {
            let root = TaskKey::root(self.stack[index].run_state().key.channel());
            turn.cause = self.task_mut(root).map_or(turn.cause, |root| root.run_state().cause);
            self.stack[index].run_state_mut().deadline = Tick::NEVER;
            self.signal_at(index, Signal::Deadline, record, turn);
        }
        self.set_timer(turn);
    }

    /// Ends every task of a channel. If that is the primary channel, the caller must start another.
    pub fn end_channel(
        &mut self,
        channel: Channel,
        exit: &Exit,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) {
        self.close_tasks_from(TaskKey::root(channel), exit, record, turn);
        if let Some(interrupts) = &mut self.interrupts {
            interrupts.end_response(channel, turn);
        }
    }

    /// Ends the tasks of each channel other than the primary one, if their rank is chosen.
    pub fn end_side_channels(
        &mut self,
        chosen: impl Fn(Rank) -> bool,
        exit: &Exit,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) {
        for &channel in &Channel::ALL[1..] {
            if record.tasks.rank(channel).is_some_and(&chosen) {
                self.end_channel(channel, exit, record, turn);
            }
        }
    }

    /// Ends the primary channel's tasks, drops whatever was suspended or queued, and starts what
    /// the NPC does by default.
    pub fn restart_primary(&mut self, exit: &Exit, record: &mut NpcRecord, turn: &mut TurnContext) {
        self.replace_primary(exit, record, turn);
        self.finish_steps(record, turn);
    }

    /// Ends the primary channel's tasks to make way for a task of `rank`, which the caller must
    /// start.
    ///
    /// The NPC's own activities are suspended, so that it returns to them. The host's orders are
    /// not. A response or a physical reaction also ends the side channels that it outranks. Returns
    /// the place whose scenario point the NPC was on.
    pub fn interrupt_primary(
        &mut self,
        rank: Rank,
        exit: Exit,
        record: &mut NpcRecord,
        turn: &mut TurnContext,
    ) -> Option<PlaceId> {
        let occupied = record.claims.iter().find(|held| held.on_point_since.is_some());
        let left_place = occupied.map(|held| held.place);
        let old_rank = record.tasks.rank(Channel::Primary).unwrap_or_default();
        let may_resume = old_rank.origin < Origin::Order
            && rank.origin > Origin::Scenario
            && !record.vitals.is_dead();
        let was_returning = self.note_departure(rank, old_rank, turn);
        if may_resume
            && !was_returning
            && self.suspended().is_none()
            && let Some(task) = self.task_to_resume()
        {
            record.edit(turn).claims.keep_points_for_resume(turn);
            let children = self.children_to_resume();
            self.interrupts_mut().suspended =
                Some(SuspendedTask { task, children, rank: old_rank, interrupted_by: rank.origin });
        }
        if rank.origin == Origin::Physical {
            let cause = self.cause();
            if let Some(interrupts) = &mut self.interrupts {
                interrupts.requeue_primary_response(cause, turn);
            }
        }
        let is_outranked = |side| rank.origin >= Origin::Response && side < rank;
        self.end_side_channels(is_outranked, &exit, record, turn);
        self.end_channel(Channel::Primary, &exit, record, turn);
        left_place
    }

    /// Notes where a response or a blow has found the NPC. Any other interruption takes it off its post.
    /// Returns whether the NPC was on its way back to one.
    fn note_departure(&mut self, rank: Rank, old_rank: Rank, turn: &TurnContext) -> bool {
        let earlier = self.existing_interrupts_mut().and_then(|it| it.departure.take());
        let was_returning = earlier.as_ref().is_some_and(|it| it.is_returning);
        if matches!(rank.origin, Origin::Response | Origin::Physical) {
            let has_a_post = old_rank.origin < Origin::Order
                && self.primary_tasks().last().is_some_and(|it| it.task().holds_a_post());
            let post_heading = has_a_post.then(|| turn.pose().heading);
            let here = Departure { position: turn.position(), post_heading, is_returning: false };
            self.interrupts_mut().departure =
                Some(earlier.map_or(here, |it| Departure { is_returning: false, ..it }));
        }
        was_returning
    }

    /// The post that the NPC has been called away from, if any.
    pub(crate) fn post_to_return_to(&self) -> Option<Departure> {
        let departure = self.interrupts.as_ref()?.departure.filter(|it| it.post_heading.is_some());
        departure.map(|it| Departure { is_returning: false, ..it })
    }

    /// Drops the queued responses, the suspended task, and the points that were kept for that task.
    pub fn drop_pending_tasks(&mut self, record: &mut NpcRecord, turn: &mut TurnContext) {
        let Some(interrupts) = &mut self.interrupts else { return };
        interrupts.clear_queue();
        interrupts.departure = None;
        if interrupts.suspended.take().is_some() {
            // A mission's points are kept until `Tick::NEVER`, and must stay.
            let before_never = Tick(u64::MAX - 1);
            record.edit(turn).claims.release_kept_points(before_never, ClaimEnd::TaskEnded, turn);
        }
    }
}
