//! The NPC actor.
//!
//! An NPC has two halves. Its [`NpcRecord`] is durable, and is changed by the [`systems`]. Its task
//! runner holds the state of the running tasks, and is discarded by a failure or an unload. The
//! `handlers` take each message to one half or to both.

mod follow_up;
mod handlers;
mod interrupts;
mod record;
mod runner;
pub mod systems;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

pub use crate::reasons::{CommandError, EndReason};
use actix::{Actor, Supervised};
pub use follow_up::FollowUp;
pub(crate) use interrupts::{ActiveResponse, InterruptState};
pub(crate) use record::Attack;
pub(crate) use record::PlaceClaim;
pub use record::{
    HeldClaims, HostBindings, MissionLease, NpcRecord, NpcSnapshot, OpenRequest, OpenTask,
    OpenTasks, PerceptionMemory, Seat, TaskAuthority, TaskSnapshot, ThreatAwareness,
};
pub(crate) use runner::RETRY_PAUSE;
use runner::TaskRunner;
use serde::{Deserialize, Serialize};
use systems::task_cleanup;
use townsfolk_messages::{
    AgentId, Cause, Tag,
    channel::TaskKey,
    claim::ClaimEnd,
    identity::Identity,
    order::{Exit, Outcome, TaskSpec},
};

use crate::{
    task::{CREW, LostTask, RECOVERING, TaskBox, TaskRegistry},
    turn::TurnContext,
};

/// A person in the town. A player is an NPC whose body the host moves.
#[derive(Serialize, Deserialize)]
pub struct Npc {
    runner: TaskRunner,
    /// Boxed, because most turns never read it, and mail delivery is bound by memory traffic.
    pub record: Box<NpcRecord>,
}

/// Returns the behaviour of a person who is in a vehicle's crew.
pub(crate) fn crew_task(vehicle: AgentId) -> TaskSpec {
    TaskSpec::named(CREW).with("vehicle", vehicle.to_string())
}

impl Npc {
    /// An NPC that has yet to be started.
    pub fn new(identity: Option<Arc<Identity>>) -> Self {
        Self { runner: TaskRunner::default(), record: Box::new(NpcRecord::new(identity)) }
    }

    /// Puts a new NPC in a vehicle's seat, as one of its crew. The vehicle must be told in the same tick.
    pub fn seat_as_crew(&mut self, vehicle: AgentId, index: u16) {
        self.record.behaviour = Some(Arc::new(crew_task(vehicle)));
        self.record.claims = HeldClaims::of_crew(Seat { vehicle, index });
    }

    /// Makes the tasks of a deserialised NPC runnable, and returns those that no longer can run. If
    /// there are any, the NPC must be woken so that it gives them up.
    pub fn restore_tasks(&mut self, registry: &TaskRegistry) -> Vec<LostTask> {
        let lost = self.runner.restore_tasks(registry);
        self.record.tasks.set_names(self.runner.tasks().iter().map(TaskBox::tag));
        lost
    }

    /// The cause of the NPC's primary task.
    pub fn cause(&self) -> Cause {
        self.runner.cause()
    }

    /// Loads the memory that a turn reads first into the processor's cache.
    #[inline]
    pub fn prefetch(&self) {
        if let Some(task) = self.runner.tasks().first() {
            townsfolk_world::packed::prefetch(task.run_state());
        }
    }

    /// What a frame shows of the NPC. It is the same allocation for as long as the NPC has not
    /// changed.
    pub fn snapshot(&self) -> &Arc<NpcSnapshot> {
        self.record.snapshot(|| {
            let describe = |(index, &open): (usize, &OpenTask)| {
                // Looking must change nothing, so a task that panics here is only shown as blank.
                let look = || {
                    let task = self.runner.tasks().get(index)?;
                    Some((task.task().phase(), task.parameters()))
                };
                let (phase, parameters) =
                    catch_unwind(AssertUnwindSafe(look)).ok().flatten().unwrap_or_default();
                TaskSnapshot { open, phase, parameters }
            };
            let tasks = self.record.tasks.iter().enumerate().map(describe).collect();
            let suspended = self.runner.suspended().map(|it| (it.task.tag(), it.interrupted_by));
            NpcSnapshot::new(&self.record, tasks, suspended)
        })
    }

    /// Does the part of a host command or an alarm that runs task code.
    pub fn run_follow_up(&mut self, follow_up: FollowUp, turn: &mut TurnContext) {
        handlers::run_follow_up(self, follow_up, turn);
    }

    /// Puts the record back to how it was before a turn that has failed.
    pub fn roll_back(&mut self, turn: &mut TurnContext) {
        turn.restore::<NpcRecord>(&mut self.record);
    }

    /// Ends every task and releases every claim. This uses only the record, so it cannot fail.
    /// Returns the old task runner for the caller to drop, since a task may panic as it is dropped.
    pub fn shut_down(
        &mut self,
        exit: &Exit,
        claim_end: ClaimEnd,
        turn: &mut TurnContext,
    ) -> impl Sized + use<> {
        task_cleanup::close_all(&mut self.record, exit, claim_end, turn);
        if let Some(post) = self.runner.post_to_return_to()
            && let Some(position) = turn.bodies.pose(turn.agent).map(|it| it.position)
        {
            self.record.edit_perception(turn).left_post = Some((post, position));
        }
        std::mem::take(&mut self.runner)
    }

    /// Shows an NPC that has been shut down as waiting for its restart.
    pub fn show_recovering(&mut self, turn: &mut TurnContext) {
        let tasks = &mut self.record.edit(turn).tasks;
        tasks.open(Tag::new(RECOVERING), TaskKey::PRIMARY, TaskAuthority::default(), turn);
    }
}

impl Actor for Npc {
    type Context = TurnContext;

    fn started(&mut self, turn: &mut TurnContext) {
        self.runner.restart_primary(&EndReason::Started.cancelled(), &mut self.record, turn);
    }
}

impl Supervised for Npc {
    fn restarting(&mut self, turn: &mut TurnContext) {
        let exit = EndReason::Restarted.exit(Outcome::Succeeded);
        self.shut_down(&exit, ClaimEnd::HolderFailed, turn);
    }
}
