//! What an NPC remembers about interruptions: the responses that are running, queued or cooling
//! down, and the task to resume afterwards.
//!
//! A *response* is the task that a row of the content's response table names for an interrupt.

use crate::task::RETURN_TO_POST;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::order::TaskSpec;
use townsfolk_messages::{
    Cause, PlaceId, Tag, Tick,
    channel::{Channel, Origin, Rank},
    impact::Impact,
    interrupt::Interrupt,
};

use crate::{static_data::ResponseRow, task::TaskBox, turn::TurnContext};

/// The most responses that may wait. Beyond this, the one with the lowest priority is dropped.
const MAX_QUEUED_RESPONSES: usize = 8;

/// An NPC's interruptions. The task runner drops this state whenever it [is idle](Self::is_idle).
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct InterruptState {
    /// At most one for each channel.
    active_responses: Vec<ActiveResponse>,
    /// Sorted from the highest priority to the lowest.
    queued_responses: Vec<QueuedResponse>,
    /// The tags of rows of the response table, each with when that row may begin again.
    cooldowns: Vec<(Tag, Tick)>,
    pub(super) suspended: Option<SuspendedTask>,
    /// Where the NPC was when the present series of interruptions began.
    #[serde(default)]
    pub(crate) departure: Option<Departure>,
    /// The children of the task that has just been resumed, outermost first. They last for one turn.
    #[serde(skip)]
    pub(super) resumed_children: Vec<TaskBox>,
    /// Until when a vehicle that overlaps the NPC is taken for the one that has already struck it.
    #[serde(default)]
    pub(super) run_over_until: Tick,
    /// Until when the NPC waits to be invited by a place that it has volunteered for.
    pub(super) volunteered_until: Tick,
    /// When the NPC last set off to report a crime.
    pub(super) last_crime_report: Tick,
    /// The blow that the NPC is reacting to. It is set only during that turn.
    #[serde(skip)]
    pub impact: Option<Impact>,
}

/// The interrupt that a channel's tasks are responding to.
#[derive(Serialize, Deserialize)]
pub(crate) struct ActiveResponse {
    pub channel: Channel,
    /// The tag of the row of the response table. `None` if a task has set the interrupt itself.
    pub row: Option<Tag>,
    pub interrupt: Interrupt,
    /// The place whose scenario point the NPC left because of the interrupt.
    pub left_place: Option<PlaceId>,
}

/// A response that is waiting for a task of higher rank to end.
#[derive(Serialize, Deserialize)]
pub(super) struct QueuedResponse {
    /// The tag of the row of the response table.
    pub row: Tag,
    pub interrupt: Interrupt,
    /// When the response is dropped, if it has not begun.
    until: Tick,
    pub cause: Cause,
}

/// The task that an NPC resumes when an interruption is over.
#[derive(Serialize, Deserialize)]
pub(super) struct SuspendedTask {
    pub task: TaskBox,
    /// Its children, outermost first, for as far as each can be resumed.
    #[serde(default)]
    pub children: Vec<TaskBox>,
    pub rank: Rank,
    pub interrupted_by: Origin,
}

/// The spot from which an NPC was called away.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Departure {
    pub position: Vec3,
    /// The direction that the NPC faced, if the spot is a post to which it must return.
    pub post_heading: Option<f32>,
    /// Whether the NPC is on its way back.
    pub is_returning: bool,
}

/// An NPC that is within this many metres of its post has not left it.
const AT_THE_POST: f32 = 0.5;

/// Someone who has turned by less than this, in radians, still faces the way of its post.
const FACING_THE_SAME_WAY: f32 = 0.2;

impl InterruptState {
    /// The leader of the group that the suspended task is part of.
    pub(crate) fn group_leader(&self) -> Option<townsfolk_messages::AgentId> {
        self.suspended.as_ref()?.task.task().group_leader()
    }

    /// Returns the task that takes the NPC back to its post, now that its interruptions are over.
    /// Otherwise it forgets the departure.
    pub(super) fn way_back_to_post(&mut self, here: Vec3, facing: f32) -> Option<TaskSpec> {
        let departure = self.departure.take().filter(|it| !it.is_returning)?;
        let heading = departure.post_heading.filter(|heading| {
            departure.position.distance(here) > AT_THE_POST
                || (heading - facing).cos() < FACING_THE_SAME_WAY.cos()
        })?;
        let task =
            TaskSpec::named(RETURN_TO_POST).with("to", departure.position).with("heading", heading);
        self.departure = Some(Departure { is_returning: true, ..departure });
        Some(task)
    }

    /// Returns the resumed state of a child that is being started, if it has one, and otherwise the child.
    pub(super) fn resumed_or(&mut self, child: TaskBox) -> TaskBox {
        let is_the_same =
            |it: &TaskBox| it.tag() == child.tag() && it.parameters() == child.parameters();
        if self.resumed_children.first().is_some_and(is_the_same) {
            return self.resumed_children.remove(0);
        }
        self.resumed_children.clear();
        child
    }

    /// Whether nothing here matters any longer.
    pub(super) fn is_idle(&self, now: Tick) -> bool {
        self.cooldowns.iter().all(|&(_, until)| until <= now)
            && self.volunteered_until <= now
            && self.active_responses.is_empty()
            && self.queued_responses.is_empty()
            && self.suspended.is_none()
            && self.departure.is_none()
            && self.run_over_until <= now
            && self.impact.is_none()
    }

    pub fn active_response(&self, channel: Channel) -> Option<&ActiveResponse> {
        self.active_responses.iter().find(|response| response.channel == channel)
    }

    /// The active response on a row's channel, if it runs the same task as that row would.
    pub(super) fn response_with_same_task(
        &mut self,
        row: &ResponseRow,
        turn: &TurnContext,
    ) -> Option<&mut ActiveResponse> {
        let has_same_task =
            |tag| turn.static_data.response_row(tag).response.task == row.response.task;
        self.active_responses.iter_mut().find(|active| {
            active.channel == row.response.channel && active.row.is_some_and(has_same_task)
        })
    }

    /// Notes that a row's response is beginning on a channel.
    pub(super) fn begin_response(
        &mut self,
        channel: Channel,
        row: Tag,
        interrupt: Interrupt,
        left_place: Option<PlaceId>,
    ) {
        self.active_responses.push(ActiveResponse {
            channel,
            row: Some(row),
            interrupt,
            left_place,
        });
    }

    /// Sets the interrupt that a channel's tasks see, without any row of the response table.
    pub fn attend_to(&mut self, channel: Channel, interrupt: Interrupt) {
        let response = ActiveResponse { channel, row: None, interrupt, left_place: None };
        self.active_responses.retain(|other| other.channel != channel);
        self.active_responses.push(response);
    }

    /// Notes that a channel's response is over, and starts its row's cooldown.
    pub(super) fn end_response(&mut self, channel: Channel, turn: &TurnContext) {
        self.cooldowns.retain(|&(_, until)| until > turn.now);
        let ended = self.active_responses.extract_if(.., |response| response.channel == channel);
        for row in ended.filter_map(|response| response.row) {
            let seconds = turn.static_data.response_row(row).response.cooldown;
            if seconds > 0.0 {
                self.cooldowns.push((row, turn.tick_after(seconds)));
            }
        }
    }

    /// Whether a running response suppresses the stimulus, or the row is still cooling down.
    pub(super) fn suppresses(&self, row: &ResponseRow, stimulus: Tag, turn: &TurnContext) -> bool {
        let running = self.active_responses.iter().filter_map(|response| response.row);
        running
            .flat_map(|tag| &turn.static_data.response_row(tag).suppresses)
            .any(|&tag| turn.static_data.world.tags.is_within(stimulus, tag))
            || self.cooldowns.iter().any(|&(tag, until)| tag == row.tag && until > turn.now)
    }

    /// Queues a response for as long as its row's `waits` says, in place of any other for that row.
    /// Returns false if the row does not wait at all.
    pub(super) fn queue(
        &mut self,
        row: &ResponseRow,
        interrupt: Interrupt,
        cause: Cause,
        turn: &TurnContext,
    ) -> bool {
        self.queued_responses.retain(|other| other.row != row.tag && other.until > turn.now);
        let waits = row.response.waits > 0.0;
        if waits {
            let index = self.queued_responses.partition_point(|other| {
                turn.static_data.response_row(other.row).response.priority >= row.response.priority
            });
            let until = turn.tick_after(row.response.waits);
            let response = QueuedResponse { row: row.tag, interrupt, until, cause };
            self.queued_responses.insert(index, response);
            self.queued_responses.truncate(MAX_QUEUED_RESPONSES);
        }
        waits
    }

    /// Puts the primary channel's response back in the queue, because a physical reaction is taking
    /// over.
    pub(super) fn requeue_primary_response(&mut self, cause: Cause, turn: &TurnContext) {
        let is_primary = |response: &mut ActiveResponse| response.channel == Channel::Primary;
        let primary = self.active_responses.extract_if(.., is_primary).next();
        if let Some(ActiveResponse { row: Some(row), interrupt, .. }) = primary {
            self.queue(turn.static_data.response_row(row), interrupt, cause, turn);
        }
    }

    /// Removes and returns the queued response of the highest priority for a channel. Responses
    /// that have expired, or whose stimulus fails `is_allowed`, are dropped first.
    pub(super) fn dequeue(
        &mut self,
        channel: Channel,
        is_allowed: impl Fn(Tag) -> bool,
        turn: &TurnContext,
    ) -> Option<QueuedResponse> {
        let queue = &mut self.queued_responses;
        queue.retain(|queued| queued.until > turn.now && is_allowed(queued.interrupt.kind));
        let index = queue.iter().position(|queued| {
            turn.static_data.response_row(queued.row).response.channel == channel
        })?;
        Some(queue.remove(index))
    }

    pub(super) fn clear_queue(&mut self) {
        self.queued_responses.clear();
    }
}
