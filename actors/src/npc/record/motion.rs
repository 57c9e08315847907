//! Decides which channel's motion intent an NPC's body follows.
//!
//! Each channel has at most one open intent. The one with the highest [priority](motion_priority)
//! has the body, and the others wait until it is closed.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;
use townsfolk_messages::{
    channel::{Channel, TaskKey},
    event::EventData,
    intent::Intent,
    motion::{MotionIntent, Posture},
};

use crate::turn::TurnContext;

/// The motion intent that an NPC's body follows, and the intents that wait behind it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct MotionState {
    /// Goes up with each new intent. A report about the body names the revision that it answers.
    revision: u32,
    /// The newest intent. It is dropped when the NPC is unloaded.
    current: Option<Arc<MotionIntent>>,
    /// The task that made the newest intent, for as long as that intent is open.
    owner: Option<TaskKey>,
    /// The open intents of other channels.
    waiting: ThinVec<MotionRequest>,
}

/// A task's open intent that is waiting for the body.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct MotionRequest {
    task: TaskKey,
    motion: MotionIntent,
}

/// A key by which the greater intent wins the body.
///
/// Nothing interrupts a link crossing, a flight or being carried. Next, the primary and movement
/// channels beat the other two, so a look or a gesture only moves a body that nothing else wants.
/// Then the higher rank wins. At equal rank, movement beats primary, and secondary beats animation.
fn motion_priority(motion: &MotionIntent) -> impl Ord + use<> {
    let is_committed = matches!(
        motion.intent,
        Intent::Cross { .. } | Intent::Thrown { .. } | Intent::Borne { .. }
    );
    let is_primary = motion.channel == Channel::Primary;
    let is_movement = motion.channel == Channel::Movement;
    let is_secondary = motion.channel == Channel::Secondary;
    (is_committed, is_primary || is_movement, motion.rank, is_movement, is_secondary)
}

/// A copy of an intent, or of the default intent if there is none, with the given revision.
pub(super) fn with_revision(motion: Option<&MotionIntent>, revision: u32) -> MotionIntent {
    let mut motion = motion.copied().unwrap_or_default();
    motion.revision = revision;
    motion
}

impl MotionState {
    /// The newest intent, whether open or closed.
    pub fn current(&self) -> MotionIntent {
        with_revision(self.current.as_deref(), self.revision)
    }

    /// The newest intent as it is stored, for a snapshot to share.
    pub(super) fn shared(&self) -> Option<Arc<MotionIntent>> {
        self.current.clone()
    }

    pub fn revision(&self) -> u32 {
        self.revision
    }

    /// The task whose open intent has the body.
    pub fn owner(&self) -> Option<TaskKey> {
        self.owner
    }

    /// Whether the newest intent is anything but standing.
    pub fn is_moving(&self) -> bool {
        !matches!(self.current().intent, Intent::Stand { .. })
    }

    /// Weighs a task's new intent, which replaces any other from its channel. Returns true if the
    /// intent wins the body, and the caller must then [`publish`](Self::publish) it. An open intent
    /// that loses, or that is displaced, waits.
    pub fn arbitrate(&mut self, task: TaskKey, motion: MotionIntent, is_open: bool) -> bool {
        self.waiting.retain(|request| request.task.channel() != task.channel());
        let Some(rival) = self.owner.filter(|owner| owner.channel() != task.channel()) else {
            return true;
        };
        if !is_open {
            return false;
        }
        let current = self.current();
        if motion_priority(&current) > motion_priority(&motion) {
            self.waiting.push(MotionRequest { task, motion });
            return false;
        }
        self.waiting.push(MotionRequest { task: rival, motion: current });
        true
    }

    /// Removes and returns the best waiting intent, if the body is free or that intent beats the
    /// current one, which then waits instead. The caller must [`publish`](Self::publish) it.
    pub fn take_best_waiting(&mut self) -> Option<(TaskKey, MotionIntent)> {
        let priority = |index: usize| motion_priority(&self.waiting[index].motion);
        let best = (0..self.waiting.len()).max_by_key(|&index| priority(index))?;
        if self.owner.is_some() && priority(best) <= motion_priority(&self.current()) {
            return None;
        }
        let MotionRequest { task, motion } = self.waiting.remove(best);
        if let Some(owner) = self.owner {
            self.waiting.push(MotionRequest { task: owner, motion: self.current() });
        }
        Some((task, motion))
    }

    /// Makes an intent the newest, under the next revision. `owner` is `None` if the intent is
    /// closed.
    pub fn publish(
        &mut self,
        owner: Option<TaskKey>,
        mut motion: MotionIntent,
        turn: &mut TurnContext,
    ) {
        self.revision += 1;
        motion.revision = self.revision;
        self.current = Some(Arc::new(motion));
        self.owner = owner;
        if turn.blackboard.reports_motion {
            turn.emit_event(EventData::MotionRevised(Box::new(motion)));
        }
    }

    /// Zeroes the push of a throw, so that issuing the intent again does not push the body again.
    pub fn clear_push(&mut self) {
        if let Some(current) = &mut self.current
            && let Intent::Thrown { push } = &mut Arc::make_mut(current).intent
        {
            *push = Vec3::ZERO;
        }
    }

    /// Removes a task's waiting intent.
    pub fn withdraw_waiting(&mut self, task: TaskKey) {
        self.waiting.retain(|request| request.task != task);
    }

    pub fn clear_waiting(&mut self) {
        self.waiting.clear();
    }

    /// Drops the newest intent, unless it holds the body in a posture other than upright.
    pub(super) fn drop_if_upright(&mut self) {
        self.current.take_if(|motion| motion.posture == Posture::Upright);
    }
}
