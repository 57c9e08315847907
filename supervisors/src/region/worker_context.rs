//! The actix context of a region: the buffers and tools that a worker lends to each region it steps.

use std::sync::Arc;

use actix::{ActorContext, ActorState};
use townsfolk_actors::{static_data::StaticData, turn::TurnContext, watchdog_slot::WatchdogSlot};
use townsfolk_messages::RegionId;
use townsfolk_traffic::DrivingNetwork;
use townsfolk_world::nav::Pathfinder;

use super::{TickInputs, pending_work::PendingWork};
use crate::{
    history::PhaseTimes,
    mail::{MailBatch, OutgoingMail},
};

/// What all workers share during one tick: its inputs, and the things that are local to this process.
pub struct SharedTick {
    pub inputs: TickInputs,
    pub static_data: Arc<StaticData>,
    /// The network that the vehicles drive on, unless the town has never had a vehicle.
    pub driving_network: Option<Arc<DrivingNetwork>>,
    /// The tick's span, which is the parent of each region's.
    pub span: tracing::Span,
}

/// The scratch state of one worker. None of it belongs to a region, and none of it is saved.
pub struct WorkerContext {
    /// The current tick, or `None` between ticks.
    pub tick: Option<Arc<SharedTick>>,
    /// The context in which the worker runs agents.
    pub turn: TurnContext,
    pub outgoing_mail: OutgoingMail,
    /// The worker's own path finder.
    pub router: Pathfinder,
    pub pending: PendingWork,
    /// The time that this worker has spent in each phase of this tick, if history is kept.
    pub phase_times: PhaseTimes,
}

impl WorkerContext {
    pub fn new(static_data: Arc<StaticData>, watchdog_slot: Arc<WatchdogSlot>) -> Self {
        let outgoing_mail = OutgoingMail::new(static_data.world.regions.count());
        let router = Pathfinder::default();
        let mut turn = TurnContext::new(static_data);
        turn.watchdog_slot = watchdog_slot;
        Self {
            tick: None,
            turn,
            outgoing_mail,
            router,
            pending: PendingWork::default(),
            phase_times: PhaseTimes::default(),
        }
    }

    /// Moves the context to another world. It keeps its buffers.
    pub fn change_world(&mut self, static_data: Arc<StaticData>) {
        let world = &static_data.world;
        self.outgoing_mail.add_regions(world.regions.count());
        self.turn.static_data = static_data;
    }

    /// Prepares the context for the regions of one tick.
    pub fn begin_tick(&mut self, tick: Arc<SharedTick>) {
        let inputs = &tick.inputs;
        self.turn.static_data = tick.static_data.clone();
        self.turn.open_tick(
            inputs.now,
            inputs.directory.clone(),
            inputs.blackboard.clone(),
            inputs.ghost_bodies.clone(),
            inputs.perception_targets.clone(),
            inputs.fleet.clone(),
        );
        self.phase_times = PhaseTimes::default();
        self.tick = Some(tick);
    }

    /// Drops the tick's inputs, so that the city can change their shared parts without copying
    /// them. Returns the mail that the worker's regions have sent.
    pub fn end_tick(&mut self) -> Vec<(RegionId, MailBatch)> {
        self.turn.close_tick();
        self.tick = None;
        self.outgoing_mail.take_batches()
    }
}

/// A region cannot be stopped by itself. It recovers from its own failures, or else the city stops
/// the whole service.
impl ActorContext for WorkerContext {
    fn stop(&mut self) {}

    fn terminate(&mut self) {}

    fn state(&self) -> ActorState {
        ActorState::Running
    }
}
